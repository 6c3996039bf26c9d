// SPDX-License-Identifier: MIT
/*
 * Choosing the brackets to read. One countdown runs over all of a thread's
 * begins. Call sites have it, in the progress page, while no bracket that was
 * read is open. Otherwise theirs is negative, so that every begin comes here.
 */

#include "internal.h"

/* In &handle.gap: the last begin was a sample, and the next gap is yet to be drawn. */
#define NO_GAP	(-1)

/* Evenly from 0 to 2N - 2, as fast.S does. So samples cannot fall into step with a graph. */
static __bracket int64_t draw_gap(struct handle *self, const struct snapshot *now)
{
	self->random *= RANDOM_MULTIPLIER;
	return (int64_t)((__uint128_t)self->random * (2 * now->state.sample - 1) >> 64);
}

/*
 * Begin as if in the middle of an endless run: what is left of a gap is K as
 * often as a gap is at least K. Then the first bracket, and each one after it,
 * is read with a chance of exactly 1 in N.
 */
__bracket void pmcnode_start_countdown(struct handle *self, const struct snapshot *now)
{
	int64_t gap;

	WRITE_ONCE(progress_of(self)->skip, -1);
	do
		gap = draw_gap(self, now);
	while (draw_gap(self, now) < gap);
	self->gap = gap;
}

/* For a begin, whose call site has already counted down. */
__bracket void pmcnode_take_countdown(struct handle *self)
{
	struct pmcnode_progress *progress = progress_of(self);
	int64_t skip = READ_ONCE(progress->skip);

	WRITE_ONCE(progress->skip, -1);
	if (skip < -PMCNODE_SKIP_DIVERTED / 2)
		self->gap = skip + PMCNODE_SKIP_DIVERTED + 1;
	else if (self->gap < 0 && !READ_ONCE(progress->open))
		self->gap = 0;
}

__bracket bool pmcnode_is_sample(struct handle *self, const struct snapshot *now)
{
	if (self->gap < 0)
		self->gap = draw_gap(self, now);
	return --self->gap == NO_GAP;
}

/* Let call sites count unsampled calls, unless the module has just forbidden it. */
__bracket void pmcnode_allow_tallies(struct handle *self, const struct snapshot *now)
{
	__s64 *limit = &progress_of(self)->nr_tallies;
	uint32_t nr_nodes = now->state.nr_nodes;

	if (nr_nodes > PMCNODE_NR_TALLIES)
		nr_nodes = PMCNODE_NR_TALLIES;
	if (!(now->state.flags & PMCNODE_START_TALLIES) || now->state.sample == 1 ||
	    READ_ONCE(*limit) == nr_nodes)
		return;
	/* The module zeroes it after this store, or we see the generation move. */
	__atomic_store_n(limit, nr_nodes, __ATOMIC_SEQ_CST);
	if (!is_current(self, now))
		WRITE_ONCE(*limit, 0);
}

/* No bracket that was read is open now. */
__bracket void pmcnode_hand_countdown(struct handle *self, const struct snapshot *now)
{
	int64_t gap = self->gap < 0 ? draw_gap(self, now) : self->gap;

	if (now->state.sample == 1 || reads_all(self, now)) {
		self->gap = gap;
		return;
	}
	self->gap = NO_GAP;
	self->handed_in = now->state.generation;
	pmcnode_allow_tallies(self, now);
	WRITE_ONCE(progress_of(self)->skip, gap);

	/* A new measurement may have diverted the countdown that we just replaced. */
	pmcnode_barrier();
	if (READ_ONCE(state_of(self)->measurement) != now->state.measurement)
		WRITE_ONCE(progress_of(self)->skip, -1);
}
