// SPDX-License-Identifier: MIT
/*
 * Opening any bracket that the fast path will not: the first in a generation,
 * one inside another, or one during a rotation request.
 */

#include "internal.h"

/* Measuring is off: let call sites pass over every bracket, until it is on. */
__bracket void pmcnode_rest(struct handle *self)
{
	struct pmcnode_progress *progress = progress_of(self);

	self->measurement = 0;
	pmcnode_invalidate(self);
	self->fast.call_site.call[CALL_DIRECT] = pmcnode_direct_sampling;
	self->fast.call_site.call[CALL_HOOKED] = pmcnode_hooked_sampling;
	WRITE_ONCE(progress->nr_tallies, TALLIES_OFF);
	WRITE_ONCE(progress->skip, SKIP_OFF);

	/* The gate opens on our CPU. Either that undoes the above, or we see it. */
	pmcnode_barrier();
	if (pmcnode_gate(&self->fast.call_site)) {
		WRITE_ONCE(progress->skip, -1);
		WRITE_ONCE(progress->nr_tallies, 0);
	}
}

static __bracket void join_measurement(struct handle *self, const struct snapshot *now)
{
	WRITE_ONCE(progress_of(self)->nr_tallies, 0);
	pmcnode_forget_marks(self);
	pmcnode_start_countdown(self, now);
	self->nesting.seen = false;
	self->nesting.nr_first = NR_FIRST_READ;
	self->touched = 0;
	self->handed_in = now->state.generation;
}

/* Bring the fast path up to date with @now, or with a later snapshot. */
static __bracket bool catch_up(struct handle *self, struct snapshot *now, const struct mark *mark)
{
	for (;;) {
		uint64_t measurement = now->state.measurement;
		bool inner;

		if (self->measurement != measurement)
			join_measurement(self, now);
		inner = READ_ONCE(progress_of(self)->open);
		if (self->fast.refreshed != now->state.generation ||
		    !(inner || pmcnode_tracks_all(self, now) ||
		      self->fast.generation[now->slot.nr_counters])) {
			if (!pmcnode_refresh(self, now))
				return false;
			if (now->state.measurement != measurement)
				continue;
		}
		/* Only now may an unsampled call be counted, in the new tallies. */
		self->measurement = measurement;

		if (is_calibration(self, mark))
			return true;
		if (inner)
			pmcnode_nest(self);
		if (pmcnode_needs_calibration(now))
			pmcnode_calibrate(self, now);
		else if (inner && pmcnode_needs_inner_cost(now))
			pmcnode_calibrate_inner(self, now);
		else
			return true;
		if (!pmcnode_snapshot(self, now))
			return false;
	}
}

/* Is this a begin's second try, after a first that read the counters as it was entered? */
static __bracket bool has_entry(const struct snapshot *now, const struct mark *mark, int64_t gate)
{
	uint64_t first = now->state.first;

	/* One comparison, so that a first try runs the same instructions whatever @gate is. */
	if (~(uint64_t)gate - first >= now->state.generation - first)
		return false;
	return is_tracked(mark) && !(mark->tracking.flags & TRACK_QUICK);
}

/* Take @now, and an inner begin's entry reading in its generation. Return: false if off. */
static __bracket bool enter(struct handle *self, struct snapshot *now, struct mark *mark)
{
	int64_t gate = mark->gate;

	mark->gate = (intptr_t)self;
	do {
		if (!pmcnode_snapshot(self, now))
			return false;
		if (!READ_ONCE(progress_of(self)->open) || has_entry(now, mark, gate))
			break;
		/* Up to here every inner begin that is not disturbed runs the same instructions. */
		pmcnode_read_entry(now, mark);
	} while (!is_current(self, now));
	return true;
}

__bracket enum opening pmcnode_begin_slow(struct handle *self, struct mark *mark)
{
	struct pmcnode_progress *progress = progress_of(self);
	bool calibrating = is_calibration(self, mark), inner;
	struct snapshot now;
	uint32_t flags = 0;

	if (!enter(self, &now, mark))
		goto off;
	if (!calibrating) {
		pmcnode_take_countdown(self);
		if (READ_ONCE(progress->open))
			pmcnode_forget_abandoned(self, &now, mark);
		else if (self->nesting.nr_first)
			self->nesting.nr_first--;
	}
	if (!catch_up(self, &now, mark))
		goto off;

	inner = READ_ONCE(progress->open);
	if (!calibrating && now.state.sample > 1 && !pmcnode_is_sample(self, &now)) {
		if (!inner && !reads_all(self, &now)) {
			pmcnode_hand_countdown(self, &now);
			return OPENING_UNREAD;
		}
		flags = TRACK_UNSAMPLED;
	}
	/* A signal handler may have handed the countdown back meanwhile. */
	WRITE_ONCE(progress->skip, -1);
	self->handed_in = now.state.generation;
	if (!calibrating) {
		pmcnode_allow_tallies(self, &now);
		if (now.state.knock)
			flags |= TRACK_DROPPED;
		else
			WRITE_ONCE(progress->entered, now.state.turn);
	}
	if (!inner && !pmcnode_tracks_all(self, &now))
		return OPENING_FLAT;
	pmcnode_track(self, &now, mark, flags | (inner ? 0 : TRACK_OUTERMOST));
	if (inner && !calibrating)
		pmcnode_allow_leaves(self, &now);
	return OPENING_TRACKED;
off:
	pmcnode_rest(self);
	return OPENING_UNREAD;
}

/* This ends in a tail call, so the new bracket costs what begin's would. */
__bracket void pmcnode_reopen(struct pmcnode_thread *self, struct pmcnode_mark *mark)
{
	pmcnode_begin(self, mark);
}
