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

struct json_object;

/**
 * struct table_reader - takes the JSON files of one kind of core
 * @cpu: its CPU
 * @core_type: its type there, or 0
 * @metrics: the files of metrics are wanted, where they are apart from the events
 * @take: is called with each file
 * @data: for @take
 */
struct table_reader {
	const char *cpu;
	uint32_t core_type;
	bool metrics;
	bool (*take)(struct json_object *root, void *data, GError **error);
	void *data;
};

/*
 * @path is a directory with a mapfile.csv, either Intel's or that of Linux's perf,
 * or else a single JSON file. The directory may have nothing for this CPU.
 */
bool tables_read(const char *path, const struct table_reader *reader, GError **error);

/* The events in such a @path. */
GHashTable *tables_load(const char *path, const char *cpu,
			const struct core_pmu *pmu, GError **error);

/* A member of an event or a metric in such a file, or NULL. */
const char *entry_text(struct json_object *entry, const char *key);

/* perf keeps uncore events and both kinds of core in one place. */
bool entry_is_for(struct json_object *entry, uint32_t core_type);

/* Adds the events of @core from the tables that come with the tool, if they have it. */
bool shipped_load(GHashTable *table, const struct core *core, GError **error);

/* Whether those tables have @name for any core. */
bool shipped_knows(const char *name);

/* Reads a file that comes with the tool, from beside the bundles. */
GString *shipped_read(const char *file, GError **error);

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
