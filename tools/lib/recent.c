// SPDX-License-Identifier: MIT
/*
 * Spikes, and the slowest call of each interval. The fast path knows of neither:
 * a record's limit is kept low enough that such a call leaves it.
 */

#include "internal.h"

static __bracket struct pmcnode_ring *ring_of(const struct snapshot *now)
{
	return (void *)(now->buffer + pmcnode_ring_offset(&now->state.shape));
}

static __bracket struct software_then *software_at(struct handle *self, uint64_t generation)
{
	return &self->history[generation / 2 % HISTORY_SIZE];
}

/*
 * A thread refreshes in each generation in which it opens a bracket. Noting its
 * switches and faults then spares every begin from copying them to its mark.
 */
__bracket void pmcnode_expect_spikes(struct handle *self, const struct snapshot *now)
{
	const struct pmcnode_state *state = &now->state;
	struct software_then *then = software_at(self, state->generation);

	if (state->nr_nodes && !READ_ONCE(ring_of(now)->in_use))
		WRITE_ONCE(ring_of(now)->in_use, 1);

	WRITE_ONCE(then->generation, 0);
	pmcnode_barrier();
	WRITE_ONCE(then->switches, (uint32_t)state->software[PMCNODE_SW_CONTEXT_SWITCHES]);
	WRITE_ONCE(then->faults, (uint32_t)state->software[PMCNODE_SW_PAGE_FAULTS]);
	pmcnode_barrier();
	WRITE_ONCE(then->generation, state->generation);
}

/* Return: false if inner brackets have pushed the opening out of the history. */
static __bracket bool find_software(struct handle *self, const struct pmcnode_state *state,
				    uint64_t opened, __u64 *software)
{
	const struct software_then *then = software_at(self, opened);
	uint32_t switches = READ_ONCE(then->switches), faults = READ_ONCE(then->faults);

	pmcnode_barrier();
	if (READ_ONCE(then->generation) != opened)
		return false;
	software[PMCNODE_SW_CONTEXT_SWITCHES] =
		(uint32_t)state->software[PMCNODE_SW_CONTEXT_SWITCHES] - switches;
	software[PMCNODE_SW_PAGE_FAULTS] =
		(uint32_t)state->software[PMCNODE_SW_PAGE_FAULTS] - faults;
	return true;
}

/* One instruction, so that a signal handler's spike gets a number of its own. */
static __bracket uint64_t take_number(struct pmcnode_ring *ring)
{
	uint64_t earlier = 1;

	__asm__ __volatile__("xaddq %0, %1" : "+r" (earlier), "+m" (ring->count) : : "cc");
	return earlier + 1;
}

static __bracket void keep_spike(struct handle *self, const struct snapshot *now,
				 const struct mark *mark, const struct pmcnode_call *call)
{
	struct pmcnode_ring *ring = ring_of(now);
	uint64_t number = take_number(ring);
	struct pmcnode_spike *spike = &ring->spikes[(number - 1) % PMCNODE_NR_SPIKES];

	WRITE_ONCE(spike->number, 0);
	pmcnode_barrier();
	spike->tsc_zero_ns = now->state.tsc_zero_ns;
	spike->node = mark->node & ~PMCNODE_SUSPENDED;
	spike->flags = mark->node & PMCNODE_SUSPENDED ? PMCNODE_SPIKE_PARTIAL : 0;
	COPY_WORDS(spike->call, *call);
	pmcnode_barrier();
	if (find_software(self, &now->state, (uint64_t)mark->gate, spike->call.software))
		spike->flags |= PMCNODE_SPIKE_SOFTWARE;
	pmcnode_barrier();
	WRITE_ONCE(spike->number, number);
}

/* An entry that is free, or that @clocks matches; else the oldest, which is forgotten. */
static __bracket struct pmcnode_peak *place_for(struct pmcnode_recent *recent, uint64_t clocks)
{
	struct pmcnode_peak *place = NULL, *oldest = recent->peaks;

	for (uint32_t i = 0; i < PMCNODE_NR_PEAKS; i++) {
		struct pmcnode_peak *peak = &recent->peaks[i];

		if (peak->clocks <= clocks) {
			WRITE_ONCE(peak->clocks, 0);
			place = peak;
		} else if (peak->clocks > oldest->clocks) {
			oldest = peak;
		}
	}
	if (place)
		return place;
	recent->forgotten = oldest->interval + 1ULL;
	WRITE_ONCE(oldest->clocks, 0);
	return oldest;
}

/* Return: the clocks of the slowest call of this interval. */
static __bracket uint64_t keep_peak(struct pmcnode_recent *recent, const __u64 *guard,
				    const struct pmcnode_call *call, uint32_t interval)
{
	struct pmcnode_peak *peak;
	uint64_t sequence;

	for (peak = recent->peaks; peak < recent->peaks + PMCNODE_NR_PEAKS; peak++)
		if (peak->interval == interval && peak->clocks >= call->clocks)
			return peak->clocks;

	/* If a signal handler wrote there meanwhile, do not leave a mix of two calls. */
	do {
		sequence = READ_ONCE(*guard);
		pmcnode_barrier();
		peak = place_for(recent, call->clocks);
		pmcnode_barrier();
		peak->tsc = call->tsc;
		peak->packets = call->packets;
		peak->interval = interval;
		pmcnode_barrier();
		WRITE_ONCE(peak->clocks, call->clocks);
		pmcnode_barrier();
	} while (READ_ONCE(*guard) != sequence);
	return call->clocks;
}

/*
 * The caller has begun an update of @summary.
 *
 * Return: the clocks that a later call must exceed to be worth keeping.
 */
__bracket uint64_t pmcnode_keep_recent(struct handle *self, const struct snapshot *now,
				       const struct mark *mark, const struct pmcnode_call *call,
				       struct pmcnode_summary *summary)
{
	const struct pmcnode_state *state = &now->state;
	struct pmcnode_recent *recent;
	uint64_t peak;

	if (!(state->flags & PMCNODE_START_RECENT))
		return UINT64_MAX;
	recent = (void *)((char *)summary + pmcnode_recent_offset(&state->shape));
	peak = keep_peak(recent, &summary->guard, call, (uint32_t)state->interval);
	if (!state->spike_clocks)
		return peak;
	if (call->clocks > state->spike_clocks) {
		add(&recent->spikes, 1);
		keep_spike(self, now, mark, call);
	}
	return peak < state->spike_clocks ? peak : state->spike_clocks;
}
