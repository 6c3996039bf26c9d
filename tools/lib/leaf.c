// SPDX-License-Identifier: MIT
/*
 * A short way for the commonest inner bracket: one with no others inside it, in
 * a generation that open.c has seen. While sampling, it is for those that are not
 * samples. It takes no snapshot and no further reading, so all that it costs is
 * calibrated, and it must run the same instructions every time.
 */

#include "internal.h"

/* However rare samples are, nesting.c must notice an outermost mark that was abandoned. */
#define LOOK_EVERY	1024

/* Cheaper than generation_of(). At worst it is too high, and the slow path is taken. */
PMCNODE_INLINE uint64_t latest_generation(const struct handle *self)
{
	return READ_ONCE(state_of(self)->generation) | READ_ONCE(session_of(self)->generation);
}

/* With no branch, since a slow begin's calibrated cost includes this. */
static __bracket uint64_t needs_slow_begin(const struct handle *self, const struct mark *mark,
					   uint64_t generation, uint64_t open)
{
	uint64_t nr_inner = self->nesting.nr_inner;
	uint64_t due = if_zero(self->gap > 0) | if_zero((nr_inner + 1) % LOOK_EVERY);
	uint64_t left_over = nr_inner & if_zero(open & PMCNODE_OPEN_NESTED);

	return ~if_zero((generation ^ self->fast.leaf_generation) | if_zero(open) |
			(open & PMCNODE_OPEN_FREE) | left_over | unseen_changes(self) |
			is_gone(self, open & ~(uint64_t)PMCNODE_OPEN_NESTED, mark) |
			(due & (self->fast.nr_gaps - 1)));
}

__bracket enum opening pmcnode_begin_leaf(struct handle *self, struct mark *mark)
{
	uint64_t generation = latest_generation(self), open = progress_of(self)->open;
	uintptr_t not_calibration = (uintptr_t)mark ^ (uintptr_t)&self->calibration.inner;
	struct tracking *tracking = &mark->tracking;
	struct fast_path *fast = &self->fast;
	bool sampling = fast->nr_gaps > 1;

	self->stack = (uintptr_t)__builtin_frame_address(0);
	if (needs_slow_begin(self, mark, generation, open))
		return pmcnode_begin_slow(self, mark);

	WRITE_ONCE(progress_of(self)->open, open | PMCNODE_OPEN_NESTED);
	WRITE_ONCE(fast->nr_nodes, 0);
	self->gap -= sampling;
	self->nesting.nr_inner++;

	mark->gate = (int64_t)generation;
	mark->offsets.wide = TRACKED_WIDE;
	mark->offsets.record = 0;
	COPY_WORDS(tracking->origin, fast->origin);
	tracking->origin.flags = TRACK_QUICK | sampling * TRACK_UNSAMPLED;
	tracking->tree = self->nesting.tree;
	/* Calibration's node 0 is the spare one. */
	tracking->sums = (uint32_t)(fast->leaf_sums -
				    (if_zero(not_calibration) & 2 * fast->stats_size));
	COPY_WORDS(tracking->inner, self->nesting.inner);
	return OPENING_TRACKED;
}

/* Add the call to the running sum of inner ones, and if it is a @sample to @record. */
PMCNODE_INLINE void add_call(struct handle *self, const struct mark *mark, uint32_t closer,
			     struct pmcnode_record *record, bool sample)
{
	const struct pmcnode_record *cost = self->fast.leaf_cost[closer];
	struct totals *inner = &self->nesting.inner;

	for (uint32_t i = 0; i < self->fast.nr_counters; i++) {
		uint64_t count = mark->counts[i];

		if (sample)
			add(&record->counts[i], count);
		add((__u64 *)&inner->counts[i], count + cost->counts[i]);
	}
	if (sample)
		add(&record->clocks, mark->clocks);
	add((__u64 *)&inner->clocks, mark->clocks + cost->clocks);
}

__bracket void pmcnode_close_leaf(struct handle *self, struct mark *mark, uint32_t closer)
{
	const struct fast_path *fast = &self->fast;
	uint32_t index = 2 * mark->node + !mark->packets;
	/* The sums are from the spare node on. They are a summary if the call is not a sample. */
	char *stats = fast->stats + ((int64_t)index - 2) * fast->stats_size;
	struct pmcnode_record *record = (void *)(stats + mark->tracking.sums);
	struct nesting *nesting = &self->nesting;

	if (!is_tracked(mark) || mark->offsets.wide != TRACKED_WIDE ||
	    (uint64_t)mark->gate != latest_generation(self) ||
	    (uint64_t)mark->gate != fast->leaf_generation || mark->node >= fast->flat_nr_nodes ||
	    !(mark->tracking.origin.flags & TRACK_QUICK) || mark->tracking.tree != nesting->tree ||
	    nesting->closed_tsc > mark->tsc || mark->clocks >= READ_ONCE(record->limit)) {
		pmcnode_close_slow(self, mark, closer);
		return;
	}
	open_sequence(&record->brackets);
	add(&record->packets, mark->packets);
	if (mark->tracking.origin.flags & TRACK_UNSAMPLED)
		add_call(self, mark, closer, record, false);
	else
		add_call(self, mark, closer, record, true);
	close_sequence(&record->brackets);

	nesting->last_closed = index + 1;
	nesting->opened_tsc = mark->tsc;
	nesting->closed_tsc = mark->tsc + mark->clocks;
	mark->gate = NO_GENERATION;
}
