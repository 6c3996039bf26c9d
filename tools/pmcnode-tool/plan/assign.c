// SPDX-License-Identifier: GPL-2.0
/*
 * Gives the events of one kind of core their counters and sets. An event that
 * gets a dedicated counter, a fixed one or the anchor, is in every set. The
 * others are packed onto the general counters.
 */
#include "plan/pack.h"
#include "plan/selected.h"
#include "util/ranges.h"

#define EVEN_COUNTERS	0x55555555U

/**
 * struct assignment - the work on one target. Events go by their place in the plan.
 * @plan: where the sets go
 * @target: which
 * @pmu: its counters
 * @taken: the counters that others or dedicated events have, by counter_bit()
 * @events: those of the plan
 * @nr_events: how many there are
 * @first: by event, the first that counts the same thing here; or -1 for no counter
 * @packing: by event; only those that need a general counter of their own have a mask
 * @dedicated: the events that are in every set
 */
struct assignment {
	struct plan *plan;
	unsigned int target;
	const struct core_pmu *pmu;
	uint64_t taken;
	struct event **events;
	unsigned int nr_events;
	int *first;
	struct pack_event *packing;
	struct pack_group dedicated;
};

static const struct placement *placement_of(const struct assignment *work, unsigned int event)
{
	return &work->events[event]->on[work->target];
}

static bool count_the_same(const struct assignment *work, unsigned int a, unsigned int b)
{
	const struct placement *x = placement_of(work, a), *y = placement_of(work, b);

	return x->encoding.select == y->encoding.select &&
	       x->encoding.needs.value == y->encoding.needs.value && x->general == y->general &&
	       x->dedicated == y->dedicated && work->events[a]->modes == work->events[b]->modes;
}

/* Two names for one thing share a counter. */
static void find_distinct_events(struct assignment *work)
{
	for (unsigned int i = 0, j; i < work->nr_events; i++) {
		work->first[i] = -1;
		if (work->events[i]->software != NOT_SOFTWARE || placement_of(work, i)->absence)
			continue;
		for (j = 0; j < i; j++)
			if (work->packing[j].mask && count_the_same(work, i, j))
				break;
		work->first[i] = j;
		work->packing[j].mask = ANY_COUNTER;
	}
}

/* With @user_only, only to events that are counted in user mode alone. */
static void give_dedicated_counters(struct assignment *work, bool user_only)
{
	for (unsigned int i = 0; i < work->nr_events; i++) {
		uint32_t index = placement_of(work, i)->dedicated;

		if (!work->packing[i].mask || index == NO_COUNTER ||
		    (user_only && work->events[i]->modes != PMCNODE_COUNT_USER) ||
		    work->taken & counter_bit(index))
			continue;
		work->taken |= counter_bit(index);
		work->packing[i].mask = 0;
		work->dedicated.events[work->dedicated.size++] = i;
	}
}

/* Finds the free general counters that each of the other events may use. */
static bool find_masks(struct assignment *work, GError **error)
{
	uint32_t usable = work->pmu->general & ~work->taken;

	/* A set cannot read every counter of the widest cores. */
	while (__builtin_popcount(usable) + work->dedicated.size > PMCNODE_MAX_COUNTERS)
		usable &= ~(1U << (31 - __builtin_clz(usable)));

	for (unsigned int i = 0; i < work->nr_events; i++) {
		const struct placement *on = placement_of(work, i);
		struct pack_event *event = &work->packing[i];

		if (!event->mask)
			continue;
		*event = (struct pack_event) { on->general & usable, on->encoding.needs };
		if (event->needs.pair)
			event->mask &= EVEN_COUNTERS & (usable >> 1);
		if (!event->mask)
			return fail(error,
				    "no counter is left that can count %s; leave it out, or measure it in a run of its own",
				    work->events[i]->key);
	}
	return true;
}

/* Puts the distinct members of @group that need a general counter in @members, and counts them. */
static unsigned int find_members(const struct assignment *work, const struct event_group *group,
				 unsigned int *members)
{
	unsigned int count = 0;

	for (unsigned int i = 0; i < group->events->len; i++) {
		int event = work->first[((struct event *)group->events->pdata[i])->place];
		bool fresh = event >= 0 && work->packing[event].mask;

		for (unsigned int j = 0; fresh && j < count; j++)
			fresh = (int)members[j] != event;
		if (fresh)
			members[count++] = event;
	}
	return count;
}

/* Most often some set of counters has more of the members confined to it than it holds. */
static char *find_shortage(const struct assignment *work, const unsigned int *members,
			   unsigned int count)
{
	bool pairs = false;
	uint32_t all = 0;

	for (unsigned int i = 0; i < count; i++) {
		all |= work->packing[members[i]].mask;
		pairs |= work->packing[members[i]].needs.pair;
	}
	for (uint32_t some = all; some; some = (some - 1) & all) {
		int confined = 0, room = __builtin_popcount(some);
		g_autofree char *counters = counters_text(some);

		for (unsigned int i = 0; i < count; i++)
			confined += !(work->packing[members[i]].mask & ~some);
		if (confined > room)
			return g_strdup_printf("%d counters at once, but only %d %s available for those events (%s)",
					       confined, room, room > 1 ? "are" : "is", counters);
	}
	return g_strdup(pairs ? "more counters than there are, since some events take a pair" :
			"more second MSRs than a core has: two offcore ones and one frontend one");
}

/* Packs the events, keeping together each group of at least @need that fits. */
static GArray *pack_groups(const struct assignment *work, enum group_need need, GError **error)
{
	g_autoptr(GArray) kept = g_array_new(FALSE, FALSE, sizeof(struct pack_group));
	const GArray *groups = work->plan->groups;
	unsigned int members[MAX_EVENTS];

	for (const struct event_group *group = NULL; (group = array_next(groups, group));) {
		struct pack_group packed = { };
		unsigned int count;

		if (!(group->targets >> work->target & 1) || group->need < need)
			continue;
		count = find_members(work, group, members);
		packed.size = MIN(count, PMCNODE_MAX_COUNTERS);
		memcpy(packed.events, members, packed.size * sizeof(*members));
		if (packed.size == count && pack_fits(work->packing, &packed)) {
			g_array_append_val(kept, packed);
		} else if (group->need == GROUP_ALWAYS) {
			g_autofree char *shortage = find_shortage(work, members, count);

			fail(error,
			     "the group with %s needs %s; split the group, or leave out the braces to let its events rotate",
			     work->events[members[0]]->key, shortage);
			return NULL;
		}
	}
	return pack(work->packing, work->nr_events, kept);
}

/* Bundles stay whole if that takes no more sets than splitting them does. */
static GArray *pack_general(const struct assignment *work, GError **error)
{
	g_autoptr(GArray) split = pack_groups(work, GROUP_IF_FITS, error);
	g_autoptr(GArray) whole = NULL;

	if (!split || !work->plan->bundles->len)
		return g_steal_pointer(&split);
	whole = pack_groups(work, GROUP_IF_FREE, NULL);
	return g_array_ref(whole->len <= split->len ? whole : split);
}

/* Puts @event on counter @index in the last set of the plan. */
static struct pmcnode_counter *add_counter(const struct assignment *work, int event, uint32_t index)
{
	struct pmcnode_set *set = &work->plan->sets[work->plan->nr_sets - 1];
	struct part part = { event, work->plan->nr_sets - 1, set->nr_counters++ };

	for (; part.event < work->nr_events; part.event++)
		if (work->first[part.event] == event)
			g_array_append_val(work->plan->parts, part);
	set->counters[part.position].index = index;
	set->counters[part.position].modes = work->events[event]->modes;
	return &set->counters[part.position];
}

static void add_general(const struct assignment *work, int event, uint32_t index,
			enum second_msr msr)
{
	struct pmcnode_counter *counter = add_counter(work, event, index);
	const struct placement *on = placement_of(work, event);
	const struct needs *needs = &on->encoding.needs;

	counter->select = on->encoding.select;
	counter->allowed = on->general;
	counter->extra = needs->value;
	if (needs->msrs & OFFCORE_MSRS)
		counter->select = (counter->select & ~UINT64_C(0xffff)) | needs->offcore[msr];
	if (needs->pair)
		counter->modes |= PMCNODE_COUNT_PAIR;
}

/* @packed is NULL for a set that has no general counter. */
static void add_set(const struct assignment *work, const struct packed_set *packed)
{
	struct plan *plan = work->plan;

	plan->sets = g_renew(struct pmcnode_set, plan->sets, plan->nr_sets + 1);
	plan->sets[plan->nr_sets++] = (struct pmcnode_set){
		.core_type = work->pmu->core_type,
		.flags = plan->metrics >> work->target & 1 ? PMCNODE_SET_METRICS : 0,
	};
	for (unsigned int i = 0; i < work->dedicated.size; i++)
		add_counter(work, work->dedicated.events[i],
			    placement_of(work, work->dedicated.events[i])->dedicated);
	for (int i = 0; packed && i < PACK_COUNTERS; i++)
		if (packed->events[i] != PACK_IDLE)
			add_general(work, packed->events[i], i, packed->msrs[i]);
}

bool assign_counters(struct plan *plan, unsigned int target, uint64_t taken, GError **error)
{
	const struct core_pmu *pmu = &plan->names->targets[target].pmu;
	const GPtrArray *events = plan->events;
	g_autofree struct pack_event *packing = g_new0(struct pack_event, events->len);
	g_autofree int *first = g_new(int, events->len);
	struct assignment work = {
		plan, target, pmu, taken, (struct event **)events->pdata, events->len,
		.first = first, .packing = packing,
	};
	g_autoptr(GArray) sets = NULL;

	/* On AMD a set reads the anchor by the same index, wherever that has moved. */
	if (pmu->flags & PMCNODE_PMU_AMD)
		work.taken &= ~counter_bit(pmu->anchor);
	find_distinct_events(&work);
	/* User mode has first choice, which PERF_METRICS relies on. */
	give_dedicated_counters(&work, true);
	give_dedicated_counters(&work, false);
	if (find_masks(&work, error))
		sets = pack_general(&work, error);
	if (!sets)
		return false;

	if (!sets->len)
		add_set(&work, NULL);
	for (const struct packed_set *set = NULL; (set = array_next(sets, set));)
		add_set(&work, set);
	return true;
}
