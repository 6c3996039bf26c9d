/* SPDX-License-Identifier: GPL-2.0 */
/* From the events and bundles that a user asks for to sets of counters. */
#ifndef PLAN_PLAN_H
#define PLAN_PLAN_H

#include <stdio.h>

#include "cpu/machine.h"

#define DEFAULT_BUNDLE	"inst-and-clock"

/**
 * struct request - what to count, as the user typed it
 * @events: the arguments of -e, NULL-terminated, or NULL
 * @bundles: the arguments of -b, likewise
 * @metrics: the arguments of -M, likewise
 * @event_tables: the argument of --event-tables, or NULL
 * @profile: the argument of --profile, "" if it had none, or NULL
 * @call_graph: -g, which implies --profile
 */
struct request {
	char **events;
	char **bundles;
	char **metrics;
	char *event_tables;
	char *profile;
	gboolean call_graph;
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
 * struct sampled_events - what a profile samples
 * @nr_events: one for each kind of core that has the event; 0 for cpu-clock
 * @precise: perf's precise_ip
 * @events: in the form of a &struct pmcnode_counter
 */
struct sampled_events {
	uint32_t nr_events;
	uint32_t precise;
	struct sampled_event {
		uint32_t core_type;
		uint64_t select;
		uint64_t extra;
	} events[PMCNODE_MAX_CORE_TYPES];
};

/**
 * struct plan - a request, resolved for one machine
 * @nr_sets: how many event sets rotate; 0 when no hardware event is selected
 * @sets: sorted by core type
 * @software: mask of the PMCNODE_SW_* events that are selected
 * @parts: of struct part, by event and then by set
 * @bundle_texts: of char *: what a result saves of each bundle
 * @system_bundle: the name of its first system-wide bundle, or NULL. These
 *		   count only while the tool runs; see live/uncore.h.
 * @notices: lines to tell the user before measuring, NULL-terminated: what
 *	     will not be measured, and why
 * @profile_event: the name of the event that --profile samples, or NULL
 * @profile: its codes
 * @names: of the machine; the events and bundles belong to them
 * @events: of struct event *, in the order to show them; no key is there twice
 * @by_key: from an event's key to that event
 * @groups: of struct event_group
 * @bundles: of struct resolved_bundle *; ratios too
 * @metrics: mask of the targets that read PERF_METRICS
 */
struct plan {
	unsigned int nr_sets;
	struct pmcnode_set *sets;
	uint32_t software;
	GArray *parts;
	GPtrArray *bundle_texts;
	const char *system_bundle;
	const char *const *notices;
	const char *profile_event;
	struct sampled_events profile;
	struct names *names;
	GPtrArray *events;
	GHashTable *by_key;
	GArray *groups;
	GPtrArray *bundles;
	unsigned int metrics;
};

/* An empty request gives the default selection, which suits any machine. */
struct plan *plan_new(const struct machine *machine,
		      const struct request *request, GError **error);
void plan_free(struct plan *plan);

/* For --dry-run and -v: which counters are taken, and which event gets which. */
void plan_print(const struct plan *plan, FILE *out);

#endif /* PLAN_PLAN_H */
