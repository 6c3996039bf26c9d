// SPDX-License-Identifier: GPL-2.0
/* Names from JSON tables: Intel's perfmon tree, or the one in Linux's perf. */
#include <json.h>

#include "events/sources.h"
#include "util/parse.h"
#include "util/ranges.h"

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

static const char *get_text(struct json_object *entry, const char *key)
{
	return json_object_get_string(json_object_object_get(entry, key));
}

/* A value that is absent is 0. Of a list of alternatives, take the first. */
static bool get_number(struct json_object *entry, const char *key,
		       uint64_t *value)
{
	const char *text = get_text(entry, key) ?: "0";
	g_autofree char *first = g_strndup(text, strcspn(text, ","));

	return parse_number(g_strstrip(first), UINT64_MAX, value);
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
	const char *counters = get_text(entry, "Counter");
	uint64_t select, msr;

	if (!get_select(entry, &select, error))
		return false;
	if (!get_number(entry, "MSRIndex", &msr))
		return fail(error, "its MSRIndex is not a number");
	*encoding = core_encode(core, select);

	/* Cores that share eight counters between threads list them apart. */
	if (pmu->general > 0xf)
		counters = get_text(entry, "CounterHTOff") ?: counters;
	if (counters && select & SELECT_EVENT) {
		if (!parse_counters(counters, ",", &encoding->general))
			return fail(error, "its Counter is not a list of counters");
		encoding->guessed = false;
		encoding->obstacle = NULL;
	}
	/* The bare offcore event names no MSR, and counts whatever is in it. */
	if (msr || !strcmp(get_text(entry, "EventName"), "OFFCORE_RESPONSE"))
		encoding->obstacle = obstacle_second_msr;
	return true;
}

/* Intel's tables spell none as "null" or "0". */
static char *get_errata(struct json_object *entry)
{
	const char *text = get_text(entry, "Errata") ?: "";

	return *text && strcmp(text, "null") && strcmp(text, "0") ? excerpt(text) : NULL;
}

/* perf keeps metrics, uncore events and both kinds of core in one place. */
static bool is_for_core(struct json_object *entry, uint32_t core_type)
{
	const char *unit = get_text(entry, "Unit");

	return get_text(entry, "EventName") &&
	       (get_text(entry, "EventCode") || get_text(entry, "UMask")) &&
	       (!unit ||
		!strcmp(unit, core_type == CORE_TYPE_E ? "cpu_atom" : "cpu_core"));
}

static bool add_events(GHashTable *table, struct json_object *root,
		       const char *cpu, const struct core_pmu *pmu,
		       GError **error)
{
	struct json_object *events = json_object_object_get(root, "Events") ?: root;
	const struct core *core = core_find(cpu, pmu->core_type);

	if (!json_object_is_type(events, json_type_array))
		return fail(error, "it has no list of events");

	for (size_t i = 0; i < json_object_array_length(events); i++) {
		struct json_object *entry = json_object_array_get_idx(events, i);
		const char *name = get_text(entry, "EventName");
		g_autofree char *upper = NULL;
		struct named_event *event;

		/* Some names are templates with terms, and cannot be typed. */
		if (!is_for_core(entry, pmu->core_type) || !is_name(name, "_."))
			continue;
		upper = g_ascii_strup(name, -1);
		event = event_table_add(table, upper,
					get_text(entry, "BriefDescription"), "tables");
		event->present = true;
		event->errata = get_errata(entry);
		if (!get_encoding(entry, core, pmu, &event->encoding, error)) {
			g_prefix_error(error, "event %s: ", name);
			return false;
		}
	}
	return true;
}

bool tables_parse(GHashTable *table, const GString *text, const char *cpu,
		  const struct core_pmu *pmu, GError **error)
{
	enum json_tokener_error cause;
	struct json_object *root = json_tokener_parse_verbose(text->str, &cause);
	bool good;

	if (cause != json_tokener_success)
		return fail(error, "it is not JSON: %s",
			    json_tokener_error_desc(cause));
	good = add_events(table, root, cpu, pmu, error);
	json_object_put(root);
	return good;
}
