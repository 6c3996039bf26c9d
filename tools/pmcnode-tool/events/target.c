// SPDX-License-Identifier: GPL-2.0
#include "events/target.h"

#define ERRATA_KEY(code)	GSIZE_TO_POINTER((code) & (SELECT_EVENT | SELECT_UMASK))

void target_add_errata(struct target *target, uint64_t code, const char *errata)
{
	g_hash_table_insert(target->errata, ERRATA_KEY(code), g_strdup(errata));
}

const char *target_errata(const struct target *target, uint64_t code)
{
	return g_hash_table_lookup(target->errata, ERRATA_KEY(code));
}

/* An event that cannot be counted shares its code with others, and not its errata. */
static void add_table_errata(void *name G_GNUC_UNUSED, void *value, void *target)
{
	const struct named_event *event = value;

	if (event->errata && !event->encoding.obstacle)
		target_add_errata(target, encoding_code(&event->encoding), event->errata);
}

bool target_init(struct target *target, const char *cpu, const char *tables,
		 GPtrArray *notices, GError **error)
{
	target->core = core_find(cpu, target->pmu.core_type);
	target->catalog = event_table_new();
	target->libpfm = event_table_new();
	target->errata = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	if (!target->pmu.core_type || target->core->libpfm)
		target->libpfm_pmu = libpfm_pmu(target->core, cpu);
	if (!catalog_load(target, cpu, error))
		return false;
	if (!tables)
		return true;

	target->tables = tables_load(tables, cpu, &target->pmu, error);
	if (!target->tables)
		return false;
	g_hash_table_foreach(target->tables, add_table_errata, target);
	if (!g_hash_table_size(target->tables)) {
		g_clear_pointer(&target->tables, g_hash_table_unref);
		g_ptr_array_add(notices,
				g_strdup_printf("%s has no events for %s; going on without them",
						tables, cpu));
	}
	return true;
}

void target_clear(struct target *target)
{
	g_clear_pointer(&target->tables, g_hash_table_unref);
	g_clear_pointer(&target->catalog, g_hash_table_unref);
	g_clear_pointer(&target->libpfm, g_hash_table_unref);
	g_clear_pointer(&target->errata, g_hash_table_unref);
}

const struct named_event *target_find(const struct target *target,
				      const char *name)
{
	const struct named_event *event;

	event = target->tables ? g_hash_table_lookup(target->tables, name) : NULL;
	if (event)
		return event;
	event = g_hash_table_lookup(target->catalog, name);
	if (event && event->present)
		return event;
	event = g_hash_table_lookup(target->libpfm, name);
	if (event || !target->libpfm_pmu)
		return event;
	return libpfm_find(target->libpfm, target->libpfm_pmu, target->core, name);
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
	g_autoptr(GHashTable) libpfm = event_table_new();
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	GHashTable *tables[] = { target->tables, target->catalog, libpfm };
	GPtrArray *events = g_ptr_array_new();

	if (target->libpfm_pmu)
		libpfm_load(libpfm, target->libpfm_pmu, target->core);

	for (size_t i = !target->tables; i < G_N_ELEMENTS(tables); i++) {
		GHashTableIter iter;
		void *name;

		g_hash_table_iter_init(&iter, tables[i]);
		while (g_hash_table_iter_next(&iter, &name, NULL)) {
			void *event = (void *)target_find(target, name);

			if (event && g_hash_table_add(seen, event))
				g_ptr_array_add(events, event);
		}
	}
	g_ptr_array_sort(events, by_name);
	return events;
}

/* The tables speak for a raw code through their events of its event and umask. */
struct encoding target_encode(const struct target *target, uint64_t select)
{
	struct encoding encoding = core_encode(target->core, select);
	uint32_t same = ANY_COUNTER, kin = ANY_COUNTER;
	bool has_same = false, has_kin = false;
	GHashTableIter iter;
	void *event;

	if (!target->tables || encoding.named_fixed)
		return encoding;
	g_hash_table_iter_init(&iter, target->tables);
	while (g_hash_table_iter_next(&iter, NULL, &event)) {
		const struct encoding *known = &((struct named_event *)event)->encoding;

		if (known->named_fixed || known->guessed ||
		    (known->select ^ select) & (SELECT_EVENT | SELECT_UMASK))
			continue;
		if (known->obstacle) {
			encoding.obstacle = known->obstacle;
			return encoding;
		}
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
	}
	return encoding;
}

const char *target_obstacle(const struct target *target,
			    const struct encoding *encoding)
{
	if (encoding->obstacle)
		return encoding->obstacle;
	if (encoding->select & SELECT_ANY_THREAD)
		return "it would count the other thread of the core too";
	if (encoding->select & ~target->pmu.select_mask)
		return "it sets bits that are not this CPU's event, umask, edge, inv or cmask";
	return NULL;
}
