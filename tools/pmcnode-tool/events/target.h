/* SPDX-License-Identifier: GPL-2.0 */
/* One kind of core of a machine, and the events that it has by name. */
#ifndef EVENTS_TARGET_H
#define EVENTS_TARGET_H

#include "cpu/encoding.h"

enum event_source {
	SOURCE_TABLES,		/* --event-tables */
	SOURCE_PMCNODE,		/* the catalog, and the shipped tables */
	SOURCE_PERF,		/* perf's name for another event */
	SOURCE_LIBPFM,
};

struct named_event {
	const char *name;
	const char *description;
	enum event_source source;
	struct encoding encoding;
};

/**
 * struct target - one kind of core of the machine, and its events
 * @cpu: the machine's
 * @pmu: its counters; all zero if the machine has no PMU
 * @core: what is known of it
 * @events: from a name in upper case to its struct named_event. Those of libpfm4
 *	    are added as they are looked up.
 * @errata: from an event and unit mask to the vendor's errata for them
 * @strings: the texts of both
 * @libpfm_pmu: libpfm4's name for it, or NULL
 * @has_tables: --event-tables had events for it
 * @metrics: of struct json_object *: those of --event-tables; NULL until metrics_load()
 */
struct target {
	const char *cpu;
	struct core_pmu pmu;
	const struct core *core;
	GHashTable *events;
	GHashTable *errata;
	GStringChunk *strings;
	const char *libpfm_pmu;
	bool has_tables;
	GPtrArray *metrics;
};

/* @target has its CPU and its PMU, and the rest is zero. Clear it even on failure. */
bool target_init(struct target *target, const char *tables, GPtrArray *notices, GError **error);
void target_clear(struct target *target);

/* Copies @event, in place of any other of its name. @errata may be NULL. */
void target_add(const struct target *target, struct named_event event, const char *errata);

/* @name is in upper case. */
const struct named_event *target_find(const struct target *target, const char *name);

/* An array of const struct named_event *, sorted: all that a target has. */
GPtrArray *target_events(const struct target *target);

/*
 * Errata go by an event's code and not its name, so that a raw code has them
 * too. They are a list such as "SKL091, SKL044", or NULL.
 */
const char *target_errata(const struct target *target, uint64_t code);

/* How a raw code is counted. */
struct encoding target_encode(const struct target *target, uint64_t select);

/* Why the module could not count @encoding on @target, or NULL. */
const char *target_obstacle(const struct target *target, const struct encoding *encoding);

/* The sources of names. Each adds what it has for @target. */
void catalog_load(const struct target *target, enum event_source source);
bool shipped_load(const struct target *target, GError **error);
bool tables_load(struct target *target, const char *path, GPtrArray *notices, GError **error);
void libpfm_load(const struct target *target);

/* Adds this one event of libpfm4's. If @target has it already, that gets its description. */
void libpfm_add(const struct target *target, const char *name);

/* libpfm4's name for the PMU of @target, or NULL if it has no table for it. */
const char *libpfm_pmu(const struct target *target);

/* Whether a source has @name for any core. The catalog gives its own spelling, or NULL. */
const char *catalog_knows(const char *name);
bool shipped_knows(const char *name);
bool libpfm_knows(const char *name);

#endif /* EVENTS_TARGET_H */
