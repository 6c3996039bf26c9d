/* SPDX-License-Identifier: GPL-2.0 */
/* From the events and bundles that a user asks for to sets of counters. */
#ifndef PLAN_PLAN_H
#define PLAN_PLAN_H

#include <stdio.h>

#include "cpu/machine.h"

/**
 * struct request - what to count, as the user typed it
 * @events: the arguments of -e, NULL-terminated, or NULL
 * @bundles: the arguments of -b, likewise
 * @event_tables: the argument of --event-tables, or NULL
 */
struct request {
	char **events;
	char **bundles;
	char *event_tables;
};

/**
 * struct part - one event in one set
 * @event: index in the result's events. An event with no part is one that
 *	   this CPU lacks.
 * @set: the set that counts it, or SOFTWARE_SET
 * @position: its place among that set's counters, or its PMCNODE_SW_*
 */
struct part {
	unsigned int event;
	int set;
	unsigned int position;
};

#define SOFTWARE_SET	(-1)

/**
 * struct plan - a request, resolved for one machine
 * @nr_sets: how many sets take turns; 0 when no hardware event is wanted
 * @sets: as the module takes them, sorted by core type
 * @software: mask of the PMCNODE_SW_* events that are wanted
 * @system_bundle: the name of its first system-wide bundle, or NULL. These
 *		   count only while the tool runs; see live/uncore.h.
 * @notices: lines to tell the user before measuring, NULL-terminated: what
 *	     will not be measured, and why
 * @private: the planner's own
 */
struct plan {
	unsigned int nr_sets;
	struct pmcnode_set *sets;
	uint32_t software;
	const char *system_bundle;
	const char *const *notices;
	struct plan_private *private;
};

/* An empty request gives the default selection, which suits any machine. */
struct plan *plan_new(const struct machine *machine,
		      const struct request *request, GError **error);
void plan_free(struct plan *plan);

/* For --dry-run and -v: which event goes on which counter of which set. */
void plan_print(const struct plan *plan, FILE *out);

#endif /* PLAN_PLAN_H */
