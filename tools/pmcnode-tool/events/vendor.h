/* SPDX-License-Identifier: GPL-2.0 */
/* The vendors' JSON files of events and metrics: Intel's perfmon tree, or that of Linux's perf. */
#ifndef EVENTS_VENDOR_H
#define EVENTS_VENDOR_H

#include <json.h>

#include "events/names.h"

/*
 * An array of struct json_object *: the events, or else the @metrics, of @target.
 * @path is the argument of --event-tables: a directory with a mapfile.csv, which
 * may have nothing for this CPU, or a single file.
 */
GPtrArray *vendor_read(const struct target *target, const char *path, bool metrics,
		       GError **error);

/* Gives each target its metrics, unless it has them. */
bool metrics_load(struct names *names, GError **error);

/* Letter case does not matter, nor the "tma_" that perf puts before Intel's names. */
struct json_object *find_metric(const GPtrArray *metrics, const char *name);

/* A member of an event or a metric, or @otherwise if it has none. */
static inline const char *entry_text(struct json_object *entry, const char *key,
				     const char *otherwise)
{
	return json_object_get_string(json_object_object_get(entry, key)) ?: otherwise;
}

/* It has only letters, digits, '_', '-' and '.'. */
static inline const char *metric_name(struct json_object *metric)
{
	return entry_text(metric, "MetricName", "");
}

/* In perf's language, or in Intel's. */
static inline const char *metric_formula(struct json_object *metric)
{
	return entry_text(metric, "MetricExpr", entry_text(metric, "Formula", NULL));
}

/* The names of its groups, with spaces between them. Free it with g_free(). */
char *metric_groups(struct json_object *metric);

#endif /* EVENTS_VENDOR_H */
