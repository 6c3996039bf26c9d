/* SPDX-License-Identifier: GPL-2.0 */
/* Events of perf's other PMUs, as sysfs describes them. */
#ifndef EVENTS_SYSFS_H
#define EVENTS_SYSFS_H

#include <linux/perf_event.h>

#include "util/util.h"

/* The text of @directory/@file under @pmu, or NULL. Free it with g_free(). */
char *sysfs_read(const char *pmu, const char *directory, const char *file);

/* Fills @attr for @event, a name or a list of terms, on the PMU at path @pmu. */
bool sysfs_encode(struct perf_event_attr *attr, const char *pmu,
		  const char *event, GError **error);

#endif /* EVENTS_SYSFS_H */
