/* SPDX-License-Identifier: GPL-2.0 */
/* A bundle file, resolved for the kinds of core that one machine has. */
#ifndef BUNDLE_RESOLVE_H
#define BUNDLE_RESOLVE_H

#include "bundle/bundle_file.h"
#include "events/names.h"

/**
 * struct resolved_core - a bundle on one target
 * @variant: its statements there
 * @events: by symbol, the events of the variant; none in a system bundle
 * @reads_metrics: a column needs PERF_METRICS
 * @nr_metrics: how many bytes of PERF_METRICS it has
 * @columns: for each column and view, the events to count for it. A column
 *	     that cannot be worked out needs none.
 * @counted: all of @columns together
 * @absent: the events that a column would need, and the target lacks
 */
struct resolved_core {
	struct variant variant;
	struct event *events[FORMULA_MAX_SYMBOLS];
	bool reads_metrics;
	unsigned int nr_metrics;
	uint64_t columns[BUNDLE_MAX_COLUMNS][NR_VIEWS];
	uint64_t counted;
	uint64_t absent;
};

/**
 * struct resolved_bundle - a bundle on one machine
 * @file: its text
 * @name: its name, with the modifier that it was asked for with
 * @available: it has something to show here
 * @nr_cores: as many as there are targets; 1 for a system bundle
 * @on: by target
 */
struct resolved_bundle {
	struct bundle_file *file;
	char name[MAX_NAME_LENGTH + sizeof(":uk")];
	bool available;
	unsigned int nr_cores;
	struct resolved_core on[PMCNODE_MAX_CORE_TYPES];
};

/*
 * Takes @file over, which is NULL after an error. @modes, if not 0, goes on each
 * hardware event that has no modifier of its own. The bundle belongs to @names.
 */
struct resolved_bundle *resolved_new(struct names *names, struct bundle_file *file,
				     uint32_t modes, GError **error);

/* Resolves the bundle of this name or path, which must be available. */
struct resolved_bundle *resolved_open(struct names *names, const char *name,
				      uint32_t modes, GError **error);

struct json_object;

/* Makes a bundle of one column from a vendor's metric, after metrics_load(). */
struct resolved_bundle *resolved_metric(struct names *names, struct json_object *metric,
					GError **error);

/* An array of every bundle that is available. A broken file is only a notice. */
GPtrArray *resolved_open_all(struct names *names, uint32_t modes);

/*
 * An array of the texts that a result saves for @bundles. Target t has the sets from
 * @first_set[t] to before @first_set[t + 1].
 */
GPtrArray *resolved_save(struct names *names, const GPtrArray *bundles,
			 const unsigned int *first_set);

#endif /* BUNDLE_RESOLVE_H */
