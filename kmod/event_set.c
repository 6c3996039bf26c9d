// SPDX-License-Identifier: GPL-2.0
/* Checking a user's event set, and finding a counter for each of its events. */

#include "event_set.h"

#include <linux/cpu.h>

#include "cpu.h"

#define ALL_MODES	(PMCNODE_COUNT_USER | PMCNODE_COUNT_KERNEL)

static struct set_event *add_event(struct event_set *set, u32 nr, u32 modes)
{
	struct set_event *event = &set->events[set->nr_events++];
	bool kernel = modes & PMCNODE_COUNT_KERNEL;
	bool user = modes & PMCNODE_COUNT_USER;

	event->home = nr;
	event->allowed = BIT_ULL(nr);
	event->fixed_bits = (user ? FIXED_USER : 0) | (kernel ? FIXED_KERNEL : 0);
	event->select = SELECT_ENABLE | (user ? SELECT_USER : 0) |
			(kernel ? SELECT_KERNEL : 0);
	return event;
}

/* A general counter can stand in for the first two fixed ones. */
static void allow_general(const struct core_pmu *pmu, struct set_event *event)
{
	if (event->home == PMU_FIXED_SHIFT)
		event->select |= SELECT_INSTRUCTIONS;
	else if (event->home == PMU_FIXED_SHIFT + 1)
		event->select |= SELECT_CYCLES;
	else
		return;
	event->allowed |= pmu->counters & PMU_GENERAL;
	event->width = min(pmu->fixed_width, pmu->general_width);
}

static int add_counter(const struct core_pmu *pmu, struct event_set *set,
		       const struct pmcnode_counter *counter, u32 constraint)
{
	bool fixed = counter->index & PMCNODE_FIXED;
	u32 i, nr = counter->index & ~PMCNODE_FIXED;
	struct set_event *event;

	if (nr >= (fixed ? PMU_MAX_FIXED : PMU_MAX_GENERAL) ||
	    counter->modes & ~ALL_MODES || counter->select & ~pmu->select_mask)
		return -EOPNOTSUPP;
	if (fixed)
		nr += PMU_FIXED_SHIFT;
	if (!(cpus_common_counters() & BIT_ULL(nr)))
		return -EOPNOTSUPP;
	if (!counter->modes)
		return -EINVAL;
	for (i = 0; i < set->nr_events; i++)
		if (set->events[i].home == nr)
			return -EINVAL;

	event = add_event(set, nr, counter->modes);
	event->width = fixed ? pmu->fixed_width : pmu->general_width;
	if (nr == pmu->anchor) {
		if (!(pmu->flags & PMCNODE_PMU_ANCHOR) || counter->select ||
		    counter->modes != PMCNODE_COUNT_USER)
			return -EOPNOTSUPP;
		event->allowed = 0;
		/* perf sets it half way round each time that it overflows. */
		event->width--;
		return 0;
	}
	if (fixed) {
		if (counter->select)
			return -EINVAL;
		allow_general(pmu, event);
	} else {
		event->select |= counter->select;
		event->allowed |= constraint & pmu->counters & PMU_GENERAL;
	}
	set->homes |= BIT_ULL(nr);
	set->allowed |= event->allowed;
	return 0;
}

static int add_metrics(const struct core_pmu *pmu, struct event_set *set)
{
	if (!(pmu->counters & PMU_METRICS))
		return -EOPNOTSUPP;
	if (!(set->homes & PMU_SLOTS))
		add_event(set, PMU_NR_SLOTS, PMCNODE_COUNT_USER);
	set->homes |= PMU_SLOTS;
	set->allowed |= PMU_SLOTS;
	set->metrics = true;
	return 0;
}

static int compile(const struct core_pmu *pmu, struct event_set *set,
		   const struct pmcnode_set *from, const u32 *constraints)
{
	/* With no word from the user: only AMD's counters are all alike. */
	u32 fallback = pmu->flags & PMCNODE_PMU_AMD ? U32_MAX : 0;
	u32 i, count = from->nr_counters;
	int err;

	if (from->flags & ~PMCNODE_SET_METRICS)
		return -EOPNOTSUPP;
	if (from->reserved || count > PMCNODE_MAX_COUNTERS ||
	    memchr_inv(from->counters + count, 0,
		       (PMCNODE_MAX_COUNTERS - count) * sizeof(*from->counters)))
		return -EINVAL;

	set->core_type = from->core_type;
	set->nr_read = count;
	for (i = 0; i < count; i++) {
		err = add_counter(pmu, set, &from->counters[i],
				  constraints ? constraints[i] : fallback);
		if (err)
			return err;
	}
	return from->flags & PMCNODE_SET_METRICS ? add_metrics(pmu, set) : 0;
}

/**
 * event_set_compile() - check a user's set, and work out its registers
 * @set: the result; must be zeroed
 * @from: the user's set
 * @constraints: its row of &pmcnode_start.constraints, or NULL
 *
 * Return: 0, -ENODEV with no PMU, -EOPNOTSUPP for what the CPU lacks or we
 * forbid, or -EINVAL.
 */
int event_set_compile(struct event_set *set, const struct pmcnode_set *from,
		      const u32 *constraints)
{
	const struct core_pmu *pmu;
	int cpu, err = -ENODEV;

	cpus_read_lock();
	for_each_possible_cpu(cpu) {
		pmu = &per_cpu(pmcnode_cpus, cpu).pmu;
		if (!pmu->version)
			continue;
		err = -EOPNOTSUPP;
		if (pmu->core_type == from->core_type) {
			err = compile(pmu, set, from, constraints);
			break;
		}
	}
	cpus_read_unlock();
	return err;
}

/**
 * struct matching - a search for a counter for each event
 * @set: the events
 * @counters: the counter of each event that has one
 * @used: mask of those
 * @untried: mask of the free counters that this round has not looked at
 */
struct matching {
	const struct event_set *set;
	u8 *counters;
	u64 used;
	u64 untried;
};

/* Find event @i a counter, moving others aside. Nests once for each of them. */
static bool match(struct matching *m, u32 i)
{
	const struct set_event *event = &m->set->events[i];
	u64 candidates = event->allowed & m->untried & ~m->used;
	const u8 *holder;
	u8 nr;

	if (candidates) {
		nr = candidates & BIT_ULL(event->home) ? event->home :
							 __ffs64(candidates);
		m->used |= BIT_ULL(nr);
		m->counters[i] = nr;
		return true;
	}
	while ((candidates = event->allowed & m->untried)) {
		nr = __ffs64(candidates);
		m->untried &= ~BIT_ULL(nr);
		holder = memchr(m->counters, nr, m->set->nr_events);
		if (match(m, holder - m->counters)) {
			m->counters[i] = nr;
			return true;
		}
	}
	return false;
}

/**
 * event_set_place() - choose a counter for each event
 * @set: the events
 * @free: mask of the counters that no one else uses
 * @anchor: the anchor's counter as a mask, or 0 if it has none
 * @counters: the result, by event
 *
 * Return: false if the set does not fit.
 */
bool event_set_place(const struct event_set *set, u64 free, u64 anchor,
		     u8 *counters)
{
	struct matching m = { .set = set, .counters = counters };
	u32 i;

	memset(counters, U8_MAX, set->nr_events);
	for (i = 0; i < set->nr_events; i++) {
		m.untried = free & ~anchor;
		if (set->events[i].allowed) {
			if (!match(&m, i))
				return false;
		} else if (anchor) {
			counters[i] = __ffs64(anchor);
		} else {
			return false;
		}
	}
	return true;
}
