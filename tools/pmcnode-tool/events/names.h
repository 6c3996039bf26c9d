/* SPDX-License-Identifier: GPL-2.0 */
/* From an event as it was typed to how each kind of core here counts it. */
#ifndef EVENTS_NAMES_H
#define EVENTS_NAMES_H

#include "events/builtin.h"
#include "events/target.h"

/**
 * struct names - every name that means something on one machine
 * @machine: which
 * @nr_targets: at least 1
 * @targets: by core type
 */
struct names {
	struct machine machine;
	unsigned int nr_targets;
	struct target targets[PMCNODE_MAX_CORE_TYPES];
};

/* @tables may be NULL. If they lack this CPU, that is added to @notices. */
struct names *names_new(const struct machine *machine, const char *tables,
			GPtrArray *notices, GError **error);
void names_free(struct names *names);

/* Whether CPUID says that this architectural event is absent. */
bool target_lacks(const struct target *target, const struct encoding *encoding);

#define NOT_SOFTWARE	(-1)

/**
 * struct placement - where an event may go on one target
 * @encoding: as the CPU defines it
 * @description: what it counts, perhaps empty
 * @general: the general counters that it can use here
 * @dedicated: the fixed counter or the anchor that can count it, as a
 *	       &pmcnode_counter.index, or NO_COUNTER
 * @absence: why it is not measured, or NULL
 */
struct placement {
	struct encoding encoding;
	const char *description;
	uint32_t general;
	uint32_t dedicated;
	const char *absence;
};

#define NO_COUNTER	UINT32_MAX

/**
 * struct event - an event, resolved
 * @key: its canonical name, with its modifiers
 * @modes: PMCNODE_COUNT_*
 * @software: its PMCNODE_SW_*, a clock's place in builtin_events[], or NOT_SOFTWARE
 * @on: for a hardware event, by target
 */
struct event {
	char *key;
	uint32_t modes;
	int software;
	struct placement on[PMCNODE_MAX_CORE_TYPES];
};

static inline bool event_is_measured(const struct event *event,
				     unsigned int target)
{
	return event->software != NOT_SOFTWARE || !event->on[target].absence;
}

/*
 * Resolves @spec on the targets in the mask @targets; it is absent from the
 * rest. A name that only other CPUs have is absent too, and one that no CPU has
 * is an error. The event points into @names.
 */
struct event *names_resolve(struct names *names, const struct event_spec *spec,
			    unsigned int targets, GError **error);
void event_free(struct event *event);

#define ALL_TARGETS	((1U << PMCNODE_MAX_CORE_TYPES) - 1)

/* Absences that a caller tells apart by their address. */
extern const char absence_no_pmu[], absence_not_asked[];

#endif /* EVENTS_NAMES_H */
