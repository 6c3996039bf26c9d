// SPDX-License-Identifier: GPL-2.0
/* Gives the events of one kind of core their counters and sets. */
#include "plan/pack.h"
#include "plan/selected.h"
#include "util/ranges.h"

#define NO_TALLY	(-1)

/**
 * struct tally - one thing to count, which may go by several names
 * @counter: its modes and select, and its index if it has a dedicated counter
 * @on: where it may go
 * @packed: its number for pack(), or NO_TALLY on a dedicated counter
 * @events: of unsigned int: the events that it serves
 */
struct tally {
	struct pmcnode_counter counter;
	struct placement on;
	int packed;
	GArray *events;
};

/**
 * struct layout - the work on one target
 * @wants: of the whole plan
 * @target: which
 * @tallies: of struct tally *
 * @tally_of: by event, or NULL where it has none
 * @dedicated: the tallies that are in every set
 * @general: the others, by &tally.packed
 * @masks: of uint32_t, their counters
 */
struct layout {
	const struct wants *wants;
	unsigned int target;
	GPtrArray *tallies;
	struct tally **tally_of;
	GPtrArray *dedicated;
	GPtrArray *general;
	GArray *masks;
};

static void tally_free(void *data)
{
	struct tally *tally = data;

	g_array_unref(tally->events);
	g_free(tally);
}

static struct tally *tally_for(struct layout *layout, const struct event *event)
{
	const struct placement *on = &event->on[layout->target];
	struct tally *tally;

	for (unsigned int i = 0; i < layout->tallies->len; i++) {
		tally = layout->tallies->pdata[i];
		if (tally->counter.select == on->encoding.select &&
		    tally->counter.modes == event->modes &&
		    tally->on.general == on->general &&
		    tally->on.dedicated == on->dedicated)
			return tally;
	}
	tally = g_new0(struct tally, 1);
	tally->counter.select = on->encoding.select;
	tally->counter.modes = event->modes;
	tally->on = *on;
	tally->events = g_array_new(FALSE, FALSE, sizeof(unsigned int));
	g_ptr_array_add(layout->tallies, tally);
	return tally;
}

static void find_tallies(struct layout *layout)
{
	const GPtrArray *events = layout->wants->events;

	for (unsigned int i = 0; i < events->len; i++) {
		const struct event *event = events->pdata[i];

		if (event->software != NOT_SOFTWARE || event->on[layout->target].absence)
			continue;
		layout->tally_of[i] = tally_for(layout, event);
		g_array_append_val(layout->tally_of[i]->events, i);
	}
}

static const char *name_of(const struct layout *layout, const struct tally *tally)
{
	unsigned int first = g_array_index(tally->events, unsigned int, 0);

	return ((struct event *)layout->wants->events->pdata[first])->key;
}

static bool is_taken(const struct layout *layout, uint32_t index)
{
	for (unsigned int i = 0; i < layout->dedicated->len; i++)
		if (((struct tally *)layout->dedicated->pdata[i])->counter.index == index)
			return true;
	return false;
}

/* Only if it is counted in user mode alone, when @user_only. */
static void take_dedicated(struct layout *layout, bool user_only)
{
	for (unsigned int i = 0; i < layout->tallies->len; i++) {
		struct tally *tally = layout->tallies->pdata[i];

		if (tally->on.dedicated == NO_COUNTER ||
		    (user_only && tally->counter.modes != PMCNODE_COUNT_USER) ||
		    is_taken(layout, tally->on.dedicated))
			continue;
		tally->counter.index = tally->on.dedicated;
		tally->counter.select = 0;
		tally->packed = NO_TALLY;
		g_ptr_array_add(layout->dedicated, tally);
	}
}

/* A set cannot read every counter of the widest cores. */
static uint32_t usable_counters(const struct layout *layout)
{
	uint32_t general = layout->wants->names->targets[layout->target].pmu.general;

	while (__builtin_popcount(general) + layout->dedicated->len >
	       PMCNODE_MAX_COUNTERS)
		general &= ~(1U << (31 - __builtin_clz(general)));
	return general;
}

static bool sort_tallies(struct layout *layout, GError **error)
{
	uint32_t usable;

	/* User mode has first choice, which PERF_METRICS relies on. */
	take_dedicated(layout, true);
	take_dedicated(layout, false);
	usable = usable_counters(layout);

	for (unsigned int i = 0; i < layout->tallies->len; i++) {
		struct tally *tally = layout->tallies->pdata[i];
		uint32_t mask = tally->on.general & usable;

		if (tally->packed == NO_TALLY)
			continue;
		if (!mask)
			return fail(error,
				    "the only counter for %s is taken; measure it in a run of its own",
				    name_of(layout, tally));
		tally->packed = layout->general->len;
		g_ptr_array_add(layout->general, tally);
		g_array_append_val(layout->masks, mask);
	}
	return true;
}

/* The distinct tallies of @bond that need a general counter. */
static GPtrArray *general_members(const struct layout *layout,
				  const struct bond *bond)
{
	GPtrArray *members = g_ptr_array_new();

	for (unsigned int i = 0; i < bond->events->len; i++) {
		struct tally *tally =
			layout->tally_of[g_array_index(bond->events, unsigned int, i)];

		if (tally && tally->packed != NO_TALLY &&
		    !g_ptr_array_find(members, tally, NULL))
			g_ptr_array_add(members, tally);
	}
	return members;
}

static uint32_t mask_of(const struct layout *layout, const struct tally *tally)
{
	return g_array_index(layout->masks, uint32_t, tally->packed);
}

static unsigned int count_confined(const struct layout *layout,
				   const GPtrArray *members, uint32_t mask)
{
	unsigned int count = 0;

	for (unsigned int i = 0; i < members->len; i++)
		count += !(mask_of(layout, members->pdata[i]) & ~mask);
	return count;
}

/* Some set of counters has more of the members confined to it than it holds. */
static bool refuse_group(const struct layout *layout, const GPtrArray *members,
			 GError **error)
{
	g_autofree char *counters = NULL;
	uint32_t all = 0, crowded;

	for (unsigned int i = 0; i < members->len; i++)
		all |= mask_of(layout, members->pdata[i]);
	for (crowded = all; crowded; crowded = (crowded - 1) & all)
		if (count_confined(layout, members, crowded) >
		    (unsigned int)__builtin_popcount(crowded))
			break;

	counters = counters_text(crowded);
	return fail(error,
		    "the group with %s needs %u counters at once, but only %d %s available for those events (%s); split the group, or leave out the braces to let its events take turns",
		    name_of(layout, members->pdata[0]),
		    count_confined(layout, members, crowded),
		    __builtin_popcount(crowded), crowded & (crowded - 1) ? "are" : "is",
		    counters);
}

/* The bonds of at least @strength that fit in a set, as struct pack_group. */
static GArray *find_groups(const struct layout *layout,
			   enum bond_strength strength, GError **error)
{
	g_autoptr(GArray) groups = g_array_new(FALSE, FALSE, sizeof(struct pack_group));
	const GArray *bonds = layout->wants->bonds;

	for (unsigned int i = 0; i < bonds->len; i++) {
		const struct bond *bond = &g_array_index(bonds, struct bond, i);
		g_autoptr(GPtrArray) members = NULL;
		struct pack_group group = { };

		if (bond->target != layout->target || bond->strength < strength)
			continue;
		members = general_members(layout, bond);
		for (; group.size < MIN(members->len, PMCNODE_MAX_COUNTERS); group.size++)
			group.events[group.size] =
				((struct tally *)members->pdata[group.size])->packed;

		if (group.size == members->len &&
		    pack_fits((uint32_t *)layout->masks->data, &group)) {
			g_array_append_val(groups, group);
		} else if (bond->strength == BOND_ALWAYS) {
			refuse_group(layout, members, error);
			return NULL;
		}
	}
	return g_steal_pointer(&groups);
}

static GArray *pack_bonds(const struct layout *layout,
			  enum bond_strength strength, GError **error)
{
	g_autoptr(GArray) groups = find_groups(layout, strength, error);

	if (!groups)
		return NULL;
	return pack((uint32_t *)layout->masks->data, layout->masks->len, groups);
}

/* Bundles stay whole if that takes no more sets than splitting them does. */
static GArray *pack_general(const struct layout *layout, GError **error)
{
	g_autoptr(GArray) split = pack_bonds(layout, BOND_IF_FITS, error);
	g_autoptr(GArray) whole = NULL;

	if (!split || !layout->wants->bundles->len)
		return g_steal_pointer(&split);
	whole = pack_bonds(layout, BOND_WISH, NULL);
	return g_array_ref(whole->len <= split->len ? whole : split);
}

static void add_lane(struct pmcnode_set *set, unsigned int number,
		     const struct tally *tally, uint32_t index, GArray *parts)
{
	for (unsigned int i = 0; i < tally->events->len; i++) {
		struct part part = {
			.event = g_array_index(tally->events, unsigned int, i),
			.set = number,
			.position = set->nr_counters,
		};

		g_array_append_val(parts, part);
	}
	set->counters[set->nr_counters] = tally->counter;
	set->counters[set->nr_counters++].index = index;
}

/* @packed is NULL for a set that has no general counter. */
static void add_set(const struct layout *layout, const struct packed_set *packed,
		    GArray *sets, GArray *parts)
{
	const struct wants *wants = layout->wants;
	struct pmcnode_set set = {
		.core_type = wants->names->targets[layout->target].pmu.core_type,
		.flags = wants->metrics >> layout->target & 1 ? PMCNODE_SET_METRICS : 0,
	};

	for (unsigned int i = 0; i < layout->dedicated->len; i++) {
		const struct tally *tally = layout->dedicated->pdata[i];

		add_lane(&set, sets->len, tally, tally->counter.index, parts);
	}
	for (int i = 0; packed && i < PACK_COUNTERS; i++)
		if (packed->events[i] != PACK_IDLE)
			add_lane(&set, sets->len,
				 layout->general->pdata[packed->events[i]], i, parts);
	g_array_append_val(sets, set);
}

bool layout_target(const struct wants *wants, unsigned int target, GArray *sets,
		   GArray *parts, GError **error)
{
	g_autofree struct tally **tally_of = g_new0(struct tally *, wants->events->len);
	g_autoptr(GPtrArray) tallies = g_ptr_array_new_with_free_func(tally_free);
	g_autoptr(GArray) masks = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	g_autoptr(GPtrArray) dedicated = g_ptr_array_new();
	g_autoptr(GPtrArray) general = g_ptr_array_new();
	struct layout layout = {
		wants, target, tallies, tally_of, dedicated, general, masks,
	};
	g_autoptr(GArray) packed = NULL;

	find_tallies(&layout);
	if (!sort_tallies(&layout, error))
		return false;
	packed = pack_general(&layout, error);
	if (!packed)
		return false;

	if (!packed->len)
		add_set(&layout, NULL, sets, parts);
	for (unsigned int i = 0; i < packed->len; i++)
		add_set(&layout, &g_array_index(packed, struct packed_set, i), sets,
			parts);
	return true;
}
