/* SPDX-License-Identifier: GPL-2.0 */
/* The metrics in Intel's or perf's JSON: named formulas over events. */
#ifndef EVENTS_VENDOR_METRICS_H
#define EVENTS_VENDOR_METRICS_H

#include "util/util.h"

/**
 * struct vendor_metric - one metric, as its file has it
 * @name: only letters, digits, '_', '-' and '.'
 * @description: perhaps empty
 * @groups: the names of the groups that it is in
 * @formula: in Intel's or perf's language
 * @aliases: from a short name in Intel's formula to an event or a constant
 * @scale: what its value is multiplied by to be shown
 * @percent: it is then a percentage
 */
struct vendor_metric {
	char *name;
	char *description;
	char **groups;
	char *formula;
	GHashTable *aliases;
	double scale;
	bool percent;
};

/* Of struct vendor_metric *: those for one kind of core in @path, which is --event-tables. */
GPtrArray *vendor_metrics_load(const char *path, const char *cpu, uint32_t core_type,
			       GError **error);

/* Letter case does not matter, nor the "tma_" that perf puts before Intel's names. */
bool vendor_metric_is(const struct vendor_metric *metric, const char *name);
bool vendor_metric_is_in(const struct vendor_metric *metric, const char *group);

#endif /* EVENTS_VENDOR_METRICS_H */
