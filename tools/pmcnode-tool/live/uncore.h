/* SPDX-License-Identifier: GPL-2.0 */
/* System-wide bundles, counted through perf's uncore PMUs. */
#ifndef LIVE_UNCORE_H
#define LIVE_UNCORE_H

#include "result/result.h"

#define UNCORE_SYSFS	"/sys/bus/event_source/devices"

/*
 * Starts counting the system-wide bundles of @plan, which may have none, on the PMUs
 * that are described under @sysfs. Return: their units, which count until they are freed.
 */
GPtrArray *uncore_open(const struct plan *plan, const char *sysfs, GError **error);

/* Adds a row for each to @result->system, with its counts so far. */
void uncore_read(const GPtrArray *units, struct result *result);

#endif /* LIVE_UNCORE_H */
