/* SPDX-License-Identifier: GPL-2.0 */
/* The names that mean the same on every CPU, and perf's spellings of them. */
#ifndef EVENTS_BUILTIN_H
#define EVENTS_BUILTIN_H

#include <linux/pmcnode.h>

#include "events/spec.h"
#include "util/spelling.h"

/**
 * struct builtin_event - a software event, or a ratio of two hardware events
 * @name: canonical
 * @description: one line
 * @above: a ratio's numerator, else NULL
 * @below: its denominator
 * @heading: its heading in tables
 * @decimals: how many it shows
 */
struct builtin_event {
	const char *name;
	const char *description;
	const char *above;
	const char *below;
	const char *heading;
	unsigned int decimals;
};

/* The software events by PMCNODE_SW_*, then the ratios. */
#define NR_BUILTIN_EVENTS	(PMCNODE_NR_SOFTWARE + 2)
extern const struct builtin_event builtin_events[NR_BUILTIN_EVENTS];

const struct builtin_event *find_ratio(const struct event_spec *spec);

/* The place of @name, which may be NULL, in builtin_events[]; or -1. */
int find_builtin(const char *name);

/* Ours, in upper case, for one of perf's spellings; else @name itself. */
const char *canonical_name(const char *name);

/* Offers @nearest the built-in events and perf's spellings. */
void consider_builtin(struct nearest *nearest);

#endif /* EVENTS_BUILTIN_H */
