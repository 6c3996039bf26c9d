/* SPDX-License-Identifier: GPL-2.0 */
/* perf's cache and top-down events, such as LLC-load-misses. */
#ifndef EVENTS_PERF_NAMES_H
#define EVENTS_PERF_NAMES_H

#include "events/target.h"

/* Adds them to the catalog of @target, which has all its other names by now. */
void perf_names_add(struct target *target);

#endif /* EVENTS_PERF_NAMES_H */
