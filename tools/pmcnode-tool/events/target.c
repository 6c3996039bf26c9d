// SPDX-License-Identifier: GPL-2.0
#include "events/target.h"

#define ERRATA_KEY(code)	GSIZE_TO_POINTER((code) & (SELECT_EVENT | SELECT_UMASK))

/* A table in which this many names have other codes, and one in ten, is another CPU's. */
#define FOREIGN_NAMES	20

const char *target_errata(const struct target *target, uint64_t code)
{
	return g_hash_table_lookup(target->errata, ERRATA_KEY(code));
}

/* An event that has a second MSR shares its code with others, and not its errata. */
static void add_errata(void *name G_GNUC_UNUSED, void *value, void *errata)
{
	const struct named_event *event = value;

	if (event->errata && !event->encoding.obstacle && !event->encoding.needs.msrs)
		g_hash_table_insert(errata, ERRATA_KEY(encoding_code(&event->encoding)),
				    g_strdup(event->errata));
}

/* A lone file does not say which CPU it is for, but its codes give it away. */
static bool check_table(const struct target *target, GHashTable *table, const char *path,
			const char *cpu, GPtrArray *notices, GError **error)
{
	unsigned int shared = 0, differ = 0;
	const char *example = NULL;
	GHashTableIter iter;
	void *name, *value;

	g_hash_table_iter_init(&iter, table);
	while (g_hash_table_iter_next(&iter, &name, &value)) {
		const struct encoding *theirs = &((struct named_event *)value)->encoding;
		const struct named_event *ours = target_find(target, name);

		shared += !!ours;
		if (!ours || theirs->obstacle ||
		    (encoding_code(&ours->encoding) == encoding_code(theirs) &&
		     ours->encoding.needs.value == theirs->needs.value))
			continue;
		if (!differ++ || strcmp(name, example) < 0)
			example = name;
	}
	if (differ >= FOREIGN_NAMES && differ > shared / 10)
		return fail(error,
			    "--event-tables: %s is for another CPU: %u of its events, such as %s, have other codes on %s; name the directory that has mapfile.csv",
			    path, differ, example, cpu);
	if (differ && target->core->table)
		g_ptr_array_add(notices,
				g_strdup_printf("%s may be for another CPU: its codes are used, but differ from those known for %s in %s and %u more",
						path, cpu, example, differ - 1));
	return true;
}

static bool add_tables(struct target *target, const char *path, const char *cpu,
		       GPtrArray *notices, GError **error)
{
	g_autoptr(GHashTable) table = tables_load(path, cpu, &target->pmu, error);

	if (!table)
		return false;
	if (!g_hash_table_size(table)) {
		g_ptr_array_add(notices,
				g_strdup_printf("%s has no events for %s; going on without them",
						path, cpu));
		return true;
	}
	if (!g_file_test(path, G_FILE_TEST_IS_DIR) &&
	    !check_table(target, table, path, cpu, notices, error))
		return false;
	g_hash_table_foreach(table, add_errata, target->errata);
	target->tables = g_steal_pointer(&table);
	return true;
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
	if (!catalog_load(target, cpu, error) ||
	    !shipped_load(target->catalog, target->core, error))
		return false;
	g_hash_table_foreach(target->catalog, add_errata, target->errata);

	/* No one table is right for a mix of cores. The shipped one has what they agree on. */
	return !tables || target->core->mixed || add_tables(target, tables, cpu, notices, error);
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

/* The shipped tables have no descriptions. */
static void borrow_description(struct named_event *event, const struct named_event *other)
{
	if (*event->description || !other)
		return;
	g_free(event->description);
	event->description = g_strdup(other->description);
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
			struct named_event *event = (void *)target_find(target, name);

			if (!event || !g_hash_table_add(seen, event))
				continue;
			borrow_description(event, g_hash_table_lookup(libpfm, name));
			g_ptr_array_add(events, event);
		}
	}
	g_ptr_array_sort(events, by_name);
	return events;
}

static bool is_kin(const struct named_event *event, uint64_t select)
{
	const struct encoding *known = &event->encoding;
	uint64_t code = select & (SELECT_EVENT | SELECT_UMASK);

	if (!event->present || known->named_fixed || known->guessed)
		return false;
	return code == (known->select & (SELECT_EVENT | SELECT_UMASK)) ||
	       (known->needs.msrs & 1U << MSR_OFFCORE_1 && code == known->needs.offcore[1]);
}

/* The tables speak for a raw code through their events of its event and umask. */
struct encoding target_encode(const struct target *target, uint64_t select)
{
	struct encoding encoding = core_encode(target->core, select);
	GHashTable *table = target->tables ?: target->core->table ? target->catalog : NULL;
	uint32_t same = ANY_COUNTER, kin = ANY_COUNTER;
	bool has_same = false, has_kin = false;
	GHashTableIter iter;
	void *event;

	if (!table || encoding.named_fixed)
		return encoding;
	g_hash_table_iter_init(&iter, table);
	while (g_hash_table_iter_next(&iter, NULL, &event)) {
		const struct encoding *known = &((struct named_event *)event)->encoding;

		if (!is_kin(event, select))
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

const char *target_obstacle(const struct target *target,
			    const struct encoding *encoding)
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
