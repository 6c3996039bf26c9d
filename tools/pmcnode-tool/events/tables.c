// SPDX-License-Identifier: GPL-2.0
/* Names from JSON tables: Intel's perfmon tree, or the one in Linux's perf. */
#include <json.h>

#include "events/sources.h"
#include "util/parse.h"
#include "util/ranges.h"

#define ADDRESS_OFFCORE_0	0x1a6
#define ADDRESS_OFFCORE_1	0x1a7
#define ADDRESS_LOAD_LATENCY	0x3f6
#define ADDRESS_FRONTEND	0x3f7

/**
 * struct loader - where events go
 * @table: those so far
 * @core: the kind of core that they are for
 * @pmu: its counters
 */
struct loader {
	GHashTable *table;
	const struct core *core;
	const struct core_pmu *pmu;
};

static const struct {
	const char *key;
	uint64_t field;
} select_keys[] = {
	{ "EventCode", SELECT_EVENT },
	{ "UMask", SELECT_UMASK },
	{ "UMaskExt", SELECT_UMASK & ~0xffff },
	{ "CounterMask", SELECT_CMASK },
	{ "EdgeDetect", SELECT_EDGE },
	{ "Invert", SELECT_INVERT },
	{ "AnyThread", SELECT_ANY_THREAD },
	{ "Equal", SELECT_EQUAL },
};

const char *entry_text(struct json_object *entry, const char *key)
{
	return json_object_get_string(json_object_object_get(entry, key));
}

/* A value that is absent is 0. Of a list of alternatives, take the first or the @last. */
static bool get_choice(struct json_object *entry, const char *key, bool last, uint64_t *value)
{
	const char *text = entry_text(entry, key) ?: "0";
	const char *start = last && strchr(text, ',') ? strrchr(text, ',') + 1 : text;
	g_autofree char *choice = g_strndup(start, strcspn(start, ","));

	return parse_number(g_strstrip(choice), UINT64_MAX, value);
}

static bool get_number(struct json_object *entry, const char *key, uint64_t *value)
{
	return get_choice(entry, key, false, value);
}

/* An offcore event lists a code for each of the two MSRs. */
static bool get_offcore(struct json_object *entry, struct encoding *encoding)
{
	uint64_t msr, event, umask;

	if (!get_choice(entry, "MSRIndex", true, &msr) ||
	    !get_choice(entry, "EventCode", true, &event) ||
	    !get_choice(entry, "UMask", true, &umask))
		return false;
	encoding->needs = (struct needs) {
		.msrs = msr == ADDRESS_OFFCORE_1 ? OFFCORE_MSRS : 1U << MSR_OFFCORE_0,
		.offcore = { encoding->select, umask << 8 | event },
	};
	return true;
}

static bool get_second_msr(struct json_object *entry, struct encoding *encoding)
{
	uint64_t msr, value;

	if (!get_number(entry, "MSRIndex", &msr) || !get_number(entry, "MSRValue", &value))
		return false;
	/* The bare offcore event names no MSR, and counts whatever is in it. */
	if (msr == ADDRESS_OFFCORE_0 ||
	    !strcmp(entry_text(entry, "EventName"), "OFFCORE_RESPONSE")) {
		if (!get_offcore(entry, encoding))
			return false;
	} else if (msr == ADDRESS_FRONTEND) {
		encoding->needs.msrs = 1U << MSR_FRONTEND;
	} else if (msr) {
		encoding->obstacle = msr == ADDRESS_LOAD_LATENCY ? obstacle_pebs :
								   obstacle_other_msr;
	}
	if (msr)
		encoding_set_msr(encoding, value);
	return true;
}

static bool get_select(struct json_object *entry, uint64_t *select,
		       GError **error)
{
	*select = 0;
	for (size_t i = 0; i < G_N_ELEMENTS(select_keys); i++) {
		uint64_t value;

		if (!get_number(entry, select_keys[i].key, &value) ||
		    (value && !field_put(select, select_keys[i].field, value)))
			return fail(error, "its %s is not a number that fits",
				    select_keys[i].key);
	}
	return true;
}

static bool get_encoding(struct json_object *entry, const struct core *core,
			 const struct core_pmu *pmu, struct encoding *encoding,
			 GError **error)
{
	const char *counters = entry_text(entry, "Counter");
	uint64_t select;

	if (!get_select(entry, &select, error))
		return false;
	*encoding = core_encode(core, select);

	/* Cores that share eight counters between threads list them apart. */
	if (pmu->general > 0xf)
		counters = entry_text(entry, "CounterHTOff") ?: counters;
	if (counters && select & SELECT_EVENT) {
		if (!parse_counters(counters, ",", &encoding->general))
			return fail(error, "its Counter is not a list of counters");
		encoding->guessed = false;
		encoding->obstacle = NULL;
		encoding->needs.msrs = 0;
	}
	return get_second_msr(entry, encoding) ||
	       fail(error, "its MSRIndex or MSRValue is not a number");
}

/* Intel's tables spell none as "null" or "0". */
static char *get_errata(struct json_object *entry)
{
	const char *text = entry_text(entry, "Errata") ?: "";

	return *text && strcmp(text, "null") && strcmp(text, "0") ? excerpt(text) : NULL;
}

bool entry_is_for(struct json_object *entry, uint32_t core_type)
{
	const char *unit = entry_text(entry, "Unit");

	return !unit || !strcmp(unit, core_type == CORE_TYPE_E ? "cpu_atom" : "cpu_core");
}

static bool is_event(struct json_object *entry)
{
	return entry_text(entry, "EventName") &&
	       (entry_text(entry, "EventCode") || entry_text(entry, "UMask"));
}

/* In upper case. "OFFCORE_RESPONSE:request=A:response=B" is "OFFCORE_RESPONSE.A.B", as in perf. */
static char *spell_name(const char *name)
{
	GString *text = g_string_ascii_up(g_string_new(name));

	g_string_replace(text, ":REQUEST=", ".", 1);
	g_string_replace(text, ":RESPONSE=", ".", 1);
	return g_string_free(text, FALSE);
}

static bool add_events(struct json_object *root, void *data, GError **error)
{
	struct json_object *events = json_object_object_get(root, "Events") ?:
				     json_object_object_get(root, "Metrics") ?: root;
	const struct loader *loader = data;
	const struct core_pmu *pmu = loader->pmu;

	if (!json_object_is_type(events, json_type_array))
		return fail(error, "it has no list of events");

	for (size_t i = 0; i < json_object_array_length(events); i++) {
		struct json_object *entry = json_object_array_get_idx(events, i);
		const char *name = entry_text(entry, "EventName");
		g_autofree char *upper = NULL;
		struct named_event *event;

		if (!is_event(entry) || !entry_is_for(entry, pmu->core_type))
			continue;
		upper = spell_name(name);
		/* Some names are templates with terms, and cannot be typed. */
		if (!is_name(upper, "_."))
			continue;
		event = event_table_add(loader->table, upper,
					entry_text(entry, "BriefDescription"), "tables");
		event->present = true;
		event->errata = get_errata(entry);
		if (!get_encoding(entry, loader->core, pmu, &event->encoding, error)) {
			g_prefix_error(error, "event %s: ", name);
			return false;
		}
	}
	return true;
}

GHashTable *tables_load(const char *path, const char *cpu,
			const struct core_pmu *pmu, GError **error)
{
	g_autoptr(GHashTable) table = event_table_new();
	struct loader loader = { table, core_find(cpu, pmu->core_type), pmu };
	struct table_reader reader = { cpu, pmu->core_type, false, add_events, &loader };

	return tables_read(path, &reader, error) ? g_steal_pointer(&table) : NULL;
}
