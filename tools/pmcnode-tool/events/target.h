/* SPDX-License-Identifier: GPL-2.0 */
/* One kind of core of a machine, and the events that it has by name. */
#ifndef EVENTS_TARGET_H
#define EVENTS_TARGET_H

#include "events/sources.h"

/**
 * struct target - one kind of core of the machine, and its events
 * @pmu: its counters; all zero if the machine has no PMU
 * @core: what is known of it
 * @tables: from --event-tables, or NULL. These win.
 * @catalog: the tool's own catalog and tables, which win over libpfm4's
 * @libpfm: those of libpfm4's that have been looked up
 * @errata: from an event and unit mask to the vendor's errata for them
 * @libpfm_pmu: libpfm4's name for it, or NULL
 */
struct target {
	struct core_pmu pmu;
	const struct core *core;
	GHashTable *tables;
	GHashTable *catalog;
	GHashTable *libpfm;
	GHashTable *errata;
	const char *libpfm_pmu;
};

/* @target->pmu is set, and the rest is zero. Clear it even on failure. */
bool target_init(struct target *target, const char *cpu, const char *tables,
		 GPtrArray *notices, GError **error);
void target_clear(struct target *target);

/* Adds the events of the hand-kept catalog: the generic ones, and what no table has. */
bool catalog_load(struct target *target, const char *cpu, GError **error);

/*
 * Errata go by an event's code and not its name, so that a raw code has them
 * too. They are a list such as "SKL091, SKL044", or NULL.
 */
const char *target_errata(const struct target *target, uint64_t code);

/* @name is in upper case. */
const struct named_event *target_find(const struct target *target,
				      const char *name);

/* An array of const struct named_event *, sorted: all that a target has. */
GPtrArray *target_events(const struct target *target);

/* How a raw code is counted. */
struct encoding target_encode(const struct target *target, uint64_t select);

/* Why the module could not count @encoding on @target, or NULL. */
const char *target_obstacle(const struct target *target,
			    const struct encoding *encoding);

#endif /* EVENTS_TARGET_H */
