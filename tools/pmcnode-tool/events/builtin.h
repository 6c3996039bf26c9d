/* SPDX-License-Identifier: GPL-2.0 */
/* The names that mean the same on every CPU, and perf's spellings of them. */
#ifndef EVENTS_BUILTIN_H
#define EVENTS_BUILTIN_H

#include <linux/pmcnode.h>

#include "events/spec.h"
#include "util/spelling.h"

/**
 * struct builtin_event - a software event, a clock, or a ratio of two hardware events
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

/*
 * The software events by PMCNODE_SW_*, then perf's two clocks, then the ratios.
 * The clocks are the TSC's in nanoseconds, so nothing more is read for them.
 */
#define FIRST_BUILTIN_CLOCK	PMCNODE_NR_SOFTWARE
#define FIRST_BUILTIN_RATIO	(FIRST_BUILTIN_CLOCK + 2)
#define NR_BUILTIN_EVENTS	(FIRST_BUILTIN_RATIO + 2)
extern const struct builtin_event builtin_events[NR_BUILTIN_EVENTS];

const struct builtin_event *find_ratio(const struct event_spec *spec);

/* The place of @name, which may be NULL, in builtin_events[]; or -1. */
int find_builtin(const char *name);

static inline bool builtin_is_clock(int builtin)
{
	return builtin >= FIRST_BUILTIN_CLOCK && builtin < FIRST_BUILTIN_RATIO;
}

/* For one of perf's events that has no counterpart, what to use instead; else NULL. */
const char *builtin_instead(const char *name);

/* Ours, in upper case, for one of perf's spellings; else @name itself. */
const char *canonical_name(const char *name);

/* Offers @nearest the built-in events and perf's spellings. */
void consider_builtin(struct nearest *nearest);

#endif /* EVENTS_BUILTIN_H */
