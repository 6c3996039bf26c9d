// SPDX-License-Identifier: GPL-2.0
/* From a measurer's totals of a thread to all that the thread did. */
#include "live/decode.h"
#include "result/marks.h"

/* In nanoseconds or clocks: an event that was seen for less is not scaled up. */
#define LEAST_SEEN	2e7

/* An event is scaled up by the time for which the sets of its core type that lack it were on. */
static uint64_t event_total(const struct measurement_info *info, const struct thread_totals *totals,
			    const struct part *parts, unsigned int nr_parts)
{
	double sum = 0;

	for (const struct pmcnode_group *group = info->groups;
	     group < info->groups + PMCNODE_MAX_CORE_TYPES; group++) {
		uint32_t end = MIN(group->first + group->count, WHOLE_SETS), nr_found = 0;
		double count = 0, seen = 0, all = 0;

		for (uint32_t set = group->first; set < end; set++)
			all += totals->sets[set].time;
		for (const struct part *part = parts; part < parts + nr_parts; part++) {
			if (part->set < group->first || (uint32_t)part->set >= end)
				continue;
			count += totals->sets[part->set].counts[part->position];
			seen += totals->sets[part->set].time;
			nr_found++;
		}
		if (nr_found && seen < all && seen < LEAST_SEEN)
			return NOT_COUNTED;
		sum += seen ? count * (all / seen) : 0;
	}
	return MIN(sum, (double)INT64_MAX);
}

static uint64_t to_clocks(const struct result *result, uint64_t ns)
{
	return (__uint128_t)ns * result->tsc_hz / NSEC_PER_SEC;
}

static void decode_whole(const struct result *result, const struct measurement_info *info,
			 const struct thread_totals *totals, struct whole *whole)
{
	/* Under -C the nodes are counted on some CPUs, and there is no such whole. */
	bool counted = !(totals->lost & ~LOST_MEMORY) && !totals->nr_gaps &&
		       info->layout.nr_sets <= WHOLE_SETS && !(info->flags & PMCNODE_WITH_CPUS);

	whole->clocks = to_clocks(result, totals->elapsed_ns);
	whole->asleep = to_clocks(result, MIN(totals->asleep_ns, totals->elapsed_ns));
	whole->waiting = to_clocks(result, MIN(totals->waiting_ns, totals->elapsed_ns));
	/* An event's parts are adjacent. */
	for (unsigned int first = 0, end = 1; first < result->parts->len; end++) {
		const struct part *part = result_part(result, first);

		if (end < result->parts->len && result_part(result, end)->event == part->event)
			continue;
		if (part->set == SOFTWARE_SET)
			whole->events[part->event] = totals->software[part->position];
		else if (counted)
			whole->events[part->event] = event_total(info, totals, part, end - first);
		first = end;
	}
}

struct thread *totals_decode(struct result *result, const struct measurement_info *info,
			     const struct thread_totals *totals)
{
	struct thread *thread = result_add_thread(result, totals->name);

	thread->program = result_string(result, info->name);
	thread->pid = info->pid;
	thread->measurement = info->id;
	thread->tid = totals->tid;
	thread->serial = totals->id;
	thread->unattached = totals->other;
	thread->nr_folded = totals->nr_folded;
	thread->elapsed_ns = totals->elapsed_ns;
	thread->overhead = totals->spent;
	thread->profile_faults.lost = totals->samples_lost;
	thread->profile_faults.throttled = totals->throttled;
	thread->profile_faults.overlong = totals->overlong;
	thread->keeps_spikes = info->flags & PMCNODE_WITH_SPIKES;
	memcpy(thread->software, totals->software, sizeof(thread->software));
	decode_whole(result, info, totals, &thread->whole);
	if (totals->stuck_ns)
		result_add_mark(result, &(struct mark){
			MARK_STUCK, thread->name, thread->tid, .amount = totals->stuck_ns,
		});
	if (!hardware_is_void(totals->lost)) {
		thread->slots = totals->slots;
		memcpy(thread->metrics, totals->metrics, sizeof(thread->metrics));
	}
	return thread;
}
