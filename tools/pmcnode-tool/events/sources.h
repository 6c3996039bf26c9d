/* SPDX-License-Identifier: GPL-2.0 */
/* Where the names of hardware events come from. */
#ifndef EVENTS_SOURCES_H
#define EVENTS_SOURCES_H

#include "cpu/encoding.h"

/**
 * struct named_event - an event of one kind of core
 * @name: its canonical name
 * @description: perhaps empty
 * @errata: in a table, the vendor's errata for it; else NULL
 * @source: "pmcnode", "tables" or "libpfm4"
 * @present: false in the catalog for an event that only other cores have
 * @encoding: how it is counted, if @present
 */
struct named_event {
	char *name;
	char *description;
	char *errata;
	const char *source;
	bool present;
	struct encoding encoding;
};

/* Its code as the vendor's tables have it: fixed counter N is event 0, unit mask N + 1. */
static inline uint64_t fixed_counter_code(unsigned int number)
{
	return (number + 1U) << 8;
}

static inline uint64_t encoding_code(const struct encoding *encoding)
{
	return encoding->named_fixed ? fixed_counter_code(encoding->fixed) : encoding->select;
}

/* A table owns its events, and finds them by name in upper case. */
GHashTable *event_table_new(void);
struct named_event *event_table_add(GHashTable *table, const char *name,
				    const char *description, const char *source);

/*
 * The events for one kind of core in @path: a directory with a mapfile.csv,
 * either Intel's or that of Linux's perf, or else a single JSON file. If the
 * directory has nothing for this CPU the table is empty.
 */
GHashTable *tables_load(const char *path, const char *cpu,
			const struct core_pmu *pmu, GError **error);

/* Adds the events of one JSON table to @table. */
bool tables_parse(GHashTable *table, const GString *text, const char *cpu,
		  const struct core_pmu *pmu, GError **error);

/* libpfm4's name for the PMU of @core, or NULL if it has no table for it. */
const char *libpfm_pmu(const struct core *core, const char *cpu);

/* Adds the event @name of @pmu to @table and returns it, or returns NULL. */
struct named_event *libpfm_find(GHashTable *table, const char *pmu,
				const struct core *core, const char *name);

/* Adds every event of @pmu to @table. */
void libpfm_load(GHashTable *table, const char *pmu, const struct core *core);

/* Whether libpfm4 has @name for any known core. */
bool libpfm_knows(const char *name);

#endif /* EVENTS_SOURCES_H */
