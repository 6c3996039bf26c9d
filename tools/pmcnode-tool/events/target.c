// SPDX-License-Identifier: GPL-2.0
#include "events/target.h"

#define CODE_OF(select)	((select) & (SELECT_EVENT | SELECT_UMASK))

bool target_init(struct target *target, const char *tables, GPtrArray *notices, GError **error)
{
	target->core = core_find(target->cpu, target->pmu.core_type);
	target->events = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	target->errata = g_hash_table_new(NULL, NULL);
	target->strings = g_string_chunk_new(0);
	target->libpfm_pmu = libpfm_pmu(target);

	catalog_load(target, SOURCE_PMCNODE);
	if (!shipped_load(target, error))
		return false;
	/* No one table is right for a mix of cores. The shipped one has what they agree on. */
	if (tables && !target->core->mixed && !tables_load(target, tables, notices, error))
		return false;
	catalog_load(target, SOURCE_PERF);
	return true;
}

void target_clear(struct target *target)
{
	g_hash_table_unref(target->events);
	g_hash_table_unref(target->errata);
	g_string_chunk_free(target->strings);
	g_clear_pointer(&target->metrics, g_ptr_array_unref);
}

void target_add(const struct target *target, struct named_event event, const char *errata)
{
	char *description = g_string_chunk_insert(target->strings, event.description ?: "");

	event.name = g_string_chunk_insert(target->strings, event.name);
	event.description = g_strdelimit(description, "\t\r\n", ' ');
	g_hash_table_insert(target->events, g_ascii_strup(event.name, -1),
			    g_memdup2(&event, sizeof(event)));

	/* An event that has a second MSR shares its code with others, and not its errata. */
	if (errata && !event.encoding.obstacle && !event.encoding.needs.msrs)
		g_hash_table_insert(target->errata,
				    GSIZE_TO_POINTER(CODE_OF(encoding_code(&event.encoding))),
				    g_string_chunk_insert(target->strings, errata));
}

const char *target_errata(const struct target *target, uint64_t code)
{
	return g_hash_table_lookup(target->errata, GSIZE_TO_POINTER(CODE_OF(code)));
}

const struct named_event *target_find(const struct target *target, const char *name)
{
	if (!g_hash_table_contains(target->events, name))
		libpfm_add(target, name);
	return g_hash_table_lookup(target->events, name);
}

/* The generic names, which are in lower case, come first. */
static int by_name(const void *a, const void *b)
{
	const char *x = (*(const struct named_event *const *)a)->name;
	const char *y = (*(const struct named_event *const *)b)->name;

	return g_ascii_islower(*y) - g_ascii_islower(*x) ?: strcmp(x, y);
}

GPtrArray *target_events(const struct target *target)
{
	GPtrArray *events = g_ptr_array_new();
	GHashTableIter iter;
	void *event;

	libpfm_load(target);
	g_hash_table_iter_init(&iter, target->events);
	while (g_hash_table_iter_next(&iter, NULL, &event))
		g_ptr_array_add(events, event);
	g_ptr_array_sort(events, by_name);
	return events;
}

/* --event-tables speak for a raw code through their events of that event and umask. */
static bool is_kin(const struct named_event *event, uint64_t code)
{
	const struct encoding *known = &event->encoding;

	if (event->source != SOURCE_TABLES || known->named_fixed || known->guessed)
		return false;
	return code == CODE_OF(known->select) ||
	       (known->needs.msrs & 1U << MSR_OFFCORE_1 && code == known->needs.offcore[1]);
}

struct encoding target_encode(const struct target *target, uint64_t select)
{
	struct encoding encoding = core_encode(target->core, select);
	uint32_t same = ANY_COUNTER, kin = ANY_COUNTER;
	bool has_same = false, has_kin = false;
	GHashTableIter iter;
	void *event;

	if (!target->has_tables || encoding.named_fixed)
		return encoding;
	g_hash_table_iter_init(&iter, target->events);
	while (g_hash_table_iter_next(&iter, NULL, &event)) {
		const struct encoding *known = &((struct named_event *)event)->encoding;

		if (!is_kin(event, CODE_OF(select)))
			continue;
		if (known->obstacle) {
			encoding.obstacle = known->obstacle;
			return encoding;
		}
		if (!has_kin || known->needs.msrs > encoding.needs.msrs)
			encoding.needs = known->needs;
		has_kin = true;
		kin &= known->general;
		if (known->select == select) {
			has_same = true;
			same &= known->general;
		}
	}
	if (has_kin) {
		encoding.general = has_same ? same : kin;
		encoding.guessed = false;
		encoding.obstacle = NULL;
		encoding.needs.value = 0;
	}
	return encoding;
}

const char *target_obstacle(const struct target *target, const struct encoding *encoding)
{
	const struct needs *needs = &encoding->needs;

	if (encoding->select & SELECT_ANY_THREAD)
		return "it would count the other thread of the core too";
	if (encoding->obstacle)
		return encoding->obstacle;
	if (needs->msrs && !needs->value)
		return needs->msrs & OFFCORE_MSRS ?
		       "it needs a value for its second MSR; add offcore_rsp=, or name a response" :
		       "it needs a value for its second MSR; add frontend=, or give its name";
	if (needs->value && !needs->msrs)
		return "it has no second MSR for that value to go in";
	if (needs->pair && !(target->pmu.flags & PMCNODE_PMU_PAIRS))
		return "it needs two counters to be merged, which is not known to work here";
	if (encoding->select & ~target->pmu.select_mask)
		return "it sets bits that are not this CPU's event, umask, edge, inv or cmask";
	return NULL;
}
