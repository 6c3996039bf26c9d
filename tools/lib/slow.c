// SPDX-License-Identifier: MIT
/*
 * Closing any bracket that the fast path will not: one that is long, slower
 * than the others or a partial call, or in which the thread was switched,
 * faulted or had its counters changed. It trusts only the mark and a snapshot.
 */

#include "internal.h"

/**
 * struct bracket - a closed bracket
 * @call: what it counted; @call.set is PMCNODE_NO_SET if it is dropped
 * @opener: its PMCNODE_FORM_*
 * @partial: the node will resume
 * @stats: the node's busy or empty stats, whichever it belongs in
 */
struct bracket {
	struct pmcnode_call call;
	uint32_t opener;
	bool partial;
	char *stats;
};

/*
 * The low bits of a sequence count are the updates under way. One that a signal
 * handler jumped out of stays there, which tells a reader that the sums are
 * torn. So that such updates do not add up until the bits wrap, we finish one
 * of them in place of our own when there are more than handlers would nest.
 */
static __bracket void begin_update(__u64 *sequence)
{
	add(sequence, READ_ONCE(*sequence) % PMCNODE_STEP < PMCNODE_STEP / 4);
	pmcnode_barrier();
}

static __bracket void end_update(__u64 *sequence)
{
	pmcnode_barrier();
	add(sequence, PMCNODE_STEP - 1);
}

/* Return: false unless the bracket opened at @gate is in a running measurement. */
static __bracket bool snapshot_for(struct handle *self, struct snapshot *now, int64_t gate)
{
	return pmcnode_snapshot(self, now) &&
	       (uint64_t)(gate < 0 ? -gate : gate) > now->state.first;
}

static __bracket bool find_stats(struct handle *self, const struct snapshot *now,
				 uint32_t node, uint32_t packets, struct bracket *bracket)
{
	uint32_t id = node & ~PMCNODE_SUSPENDED;

	if (id >= now->state.nr_nodes) {
		if (id < READ_ONCE(self->graph->nr_nodes))
			WRITE_ONCE(progress_of(self)->unrecorded, now->state.measurement);
		return false;
	}
	bracket->partial = node & PMCNODE_SUSPENDED;
	bracket->call.packets = packets;
	bracket->stats = stats_of(now, id, !packets && !bracket->partial);
	return true;
}

static __bracket void add_unsampled(const struct bracket *bracket)
{
	struct pmcnode_summary *summary = (void *)bracket->stats;

	begin_update(&summary->skipped);
	add(&summary->skipped_packets, bracket->call.packets);
	add(&summary->skipped_stretches, bracket->partial);
	end_update(&summary->skipped);
}

__bracket void pmcnode_close_unread(struct pmcnode_thread *thread, struct pmcnode_mark *mark,
				    uint32_t node, uint32_t packets)
{
	struct handle *self = (struct handle *)thread;
	struct bracket bracket;
	struct snapshot now;

	if (mark == &self->calibration.mark || !snapshot_for(self, &now, mark->gate))
		return;
	if (find_stats(self, &now, node, packets, &bracket)) {
		pmcnode_claim_samples(self, &now, mark->gate, node);
		add_unsampled(&bracket);
	}
	if (pmcnode_tally_gate(thread) != -(int64_t)now.state.generation &&
	    pmcnode_refresh(self, &now) && pmcnode_needs_calibration(&now))
		pmcnode_calibrate(self, &now);
}

/*
 * A sample of a profile leaves the counters alone. But a fast close that sees
 * the generation move twice takes 2^33 or more off its last reading, and only
 * in a short bracket is that sure to show as a step backward.
 */
static __bracket bool kept_still(const struct pmcnode_state *state, const struct mark *mark)
{
	return mark->end_generation == state->generation ||
	       (state->sampled == state->generation && mark->clocks < SHORT_CLOCKS &&
		mark->end_generation >= state->sampled_from);
}

/* Do the two readings and the module's bases give the bracket's counts? */
static __bracket bool readings_hold(const struct handle *self, const struct snapshot *now,
				    const struct mark *mark)
{
	uint64_t opened = (uint64_t)mark->gate;

	/* One event set must have counted throughout, */
	if (now->state.set == PMCNODE_NO_SET || opened < now->state.counting_since)
		return false;
	if (!now->slot.nr_counters)
		return true;
	/* kept still during the closing reading, and been where that looked. */
	return kept_still(&now->state, mark) && reads_right_counters(self, now) &&
	       opened >= READ_ONCE(self->moved_at);
}

/*
 * Return: false if a counter went backward, as it may when a guest migrates.
 * That gives a count in the upper half of the counter's range.
 */
static __bracket bool subtract_counters(const struct snapshot *now, const struct mark *mark,
					struct pmcnode_call *call)
{
	for (uint32_t i = 0; i < now->slot.nr_counters; i++) {
		uint64_t mask = UINT64_MAX >> (64 - now->slot.width[i]);

		call->counts[i] = ((now->state.base[i] + mark->closing[i]) -
				   (mark->base[i] + mark->opening[i])) & mask;
		if (call->counts[i] > mask / 2)
			return false;
	}
	return true;
}

static __bracket void subtract(const struct handle *self, const struct snapshot *now,
			       const struct mark *mark, struct bracket *bracket)
{
	const struct pmcnode_state *state = &now->state;
	struct pmcnode_call *call = &bracket->call;
	bool counted = readings_hold(self, now, mark) && subtract_counters(now, mark, call);

	call->set = counted ? state->set : PMCNODE_NO_SET;
	for (uint32_t i = counted ? now->slot.nr_counters : 0; i < PMCNODE_MAX_COUNTERS; i++)
		WRITE_ONCE(call->counts[i], 0);
	for (uint32_t i = 0; i < PMCNODE_NR_SOFTWARE; i++)
		call->software[i] = state->software_mask & 1U << i ?
				    state->software[i] - mark->software[i] : 0;
	call->clocks = mark->clocks;
	call->tsc = mark->tsc + mark->clocks;
	bracket->opener = mark->offsets.opener % PMCNODE_NR_FORMS;
}

static __bracket struct pmcnode_record *add_record(const struct snapshot *now,
						   const struct bracket *bracket)
{
	const struct pmcnode_call *call = &bracket->call;
	const struct pmcnode_shape *layout = &now->state.shape;
	uint32_t index = pmcnode_record_index(call->set, bracket->opener);
	struct pmcnode_record *record;
	uint64_t packets = call->packets;
	__u64 *counts;

	record = (void *)(bracket->stats + pmcnode_record_offset(layout, index));
	counts = record->counts;

	begin_update(&record->brackets);
	add(&record->packets, packets);
	if (bracket->partial)
		add((void *)(bracket->stats + pmcnode_partial_offset(layout, index)), 1);
	add(&record->clocks, call->clocks);
	if (now->state.flags & PMCNODE_START_HISTOGRAM) {
		add(&counts[0], packets * call->clocks);
		add(&counts[1], packets * packets);
		counts += PMCNODE_FIT_SUMS;
	}
	for (uint32_t i = 0; i < now->slot.nr_counters; i++)
		add(&counts[i], call->counts[i]);
	end_update(&record->brackets);
	return record;
}

static __bracket struct pmcnode_call *least_slow(struct pmcnode_tails *histograms)
{
	struct pmcnode_call *found = &histograms->slowest[0];

	for (uint32_t i = 1; i < PMCNODE_SLOWEST; i++)
		if (histograms->slowest[i].clocks < found->clocks)
			found = &histograms->slowest[i];
	return found;
}

/* An entry with no clocks is not in use, so they are written last. */
static __bracket void write_call(struct pmcnode_call *entry, const struct pmcnode_call *call)
{
	WRITE_ONCE(entry->clocks, 0);
	pmcnode_barrier();
	entry->tsc = call->tsc;
	entry->packets = call->packets;
	entry->set = call->set;
	COPY_WORDS(entry->counts, call->counts);
	COPY_WORDS(entry->software, call->software);
	pmcnode_barrier();
	WRITE_ONCE(entry->clocks, call->clocks);
}

/* Return: the clocks that a later call must exceed to be worth keeping. */
static __bracket uint64_t keep_slowest(struct pmcnode_summary *summary,
				       struct pmcnode_tails *histograms,
				       const struct pmcnode_call *call, uint32_t epoch)
{
	struct pmcnode_call *entry;
	uint64_t sequence;
	bool slowest;

	if (summary->epoch != epoch) {
		summary->max = 0;
		for (uint32_t i = 0; histograms && i < PMCNODE_SLOWEST; i++)
			histograms->slowest[i].clocks = 0;
		pmcnode_barrier();
		summary->epoch = epoch;
	}
	slowest = call->clocks > summary->max;
	entry = histograms ? least_slow(histograms) : NULL;
	if (entry && call->clocks <= entry->clocks)
		entry = NULL;

	/* If a signal handler wrote there meanwhile, do not leave a mix of two calls. */
	do {
		sequence = READ_ONCE(summary->guard);
		pmcnode_barrier();
		if (slowest) {
			summary->max = call->clocks;
			summary->packets_at_max = call->packets;
		}
		if (entry)
			write_call(entry, call);
		pmcnode_barrier();
	} while (READ_ONCE(summary->guard) != sequence);

	return histograms ? least_slow(histograms)->clocks : summary->max;
}

/* Return: as keep_slowest(). */
static __bracket uint64_t add_summary(struct handle *self, const struct snapshot *now,
				      const struct mark *mark, const struct bracket *bracket)
{
	struct pmcnode_summary *summary = (void *)bracket->stats;
	const struct pmcnode_call *call = &bracket->call;
	struct pmcnode_tails *histograms = NULL;
	uint64_t threshold, recent;

	if (now->state.flags & PMCNODE_START_HISTOGRAM) {
		histograms = (void *)(summary + 1);
		add(&histograms->clocks[pmcnode_clock_bucket(call->clocks)], 1);
		add(&histograms->sizes[pmcnode_size_bucket(call->packets)], 1);
	}

	begin_update(&summary->guard);
	if (call->set == PMCNODE_NO_SET) {
		add(&summary->dropped, 1);
		add(&summary->dropped_stretches, bracket->partial);
		add(&summary->dropped_packets, call->packets);
		add(&summary->dropped_clocks, call->clocks);
	}
	for (uint32_t i = 0; i < PMCNODE_NR_SOFTWARE; i++)
		add(&summary->software[i], call->software[i]);
	threshold = keep_slowest(summary, histograms, call, (uint32_t)now->state.epoch);
	recent = pmcnode_keep_recent(self, now, mark, call, summary);
	end_update(&summary->guard);
	return recent < threshold ? recent : threshold;
}

/* Let the fast path take this record's brackets of up to @threshold clocks. */
static __bracket void raise_limit(struct handle *self, const struct snapshot *now,
				  struct pmcnode_record *record, uint64_t threshold)
{
	uint64_t limit = threshold < SHORT_CLOCKS ? threshold + 1 : SHORT_CLOCKS;

	if (READ_ONCE(record->limit) == limit)
		return;
	/* A clear or a new interval zeroes the limit after this store, or we see it. */
	__atomic_store_n(&record->limit, limit, __ATOMIC_SEQ_CST);
	if (__atomic_load_n(&state_of(self)->epoch, __ATOMIC_SEQ_CST) != now->state.epoch ||
	    READ_ONCE(state_of(self)->interval) != now->state.interval)
		WRITE_ONCE(record->limit, 0);
}

static __bracket void report_calibration(struct calibration *calibration,
					 const struct bracket *bracket)
{
	calibration->set = bracket->call.set;
	calibration->opener = bracket->opener;
	for (uint32_t i = 0; i < PMCNODE_MAX_COUNTERS; i++)
		calibration->counts[i] = (uint32_t)bracket->call.counts[i];
	calibration->counts[PMCNODE_CLOCK_LANE] = (uint32_t)bracket->call.clocks;
}

__bracket void pmcnode_close_slow(struct handle *self, const struct mark *mark)
{
	struct pmcnode_record *record = NULL;
	struct bracket bracket;
	struct snapshot now;
	uint64_t threshold;

	if (!snapshot_for(self, &now, mark->gate))
		return;
	subtract(self, &now, mark, &bracket);
	if (mark == (const struct mark *)&self->calibration.mark) {
		if ((int32_t)mark->node < 0)
			report_calibration(&self->calibration, &bracket);
		return;
	}
	/* A signal handler jumped out of a calibration: the next begin redoes it. */
	if (pmcnode_needs_calibration(&now))
		pmcnode_invalidate(self);
	if (!find_stats(self, &now, mark->node, mark->packets, &bracket))
		return;
	pmcnode_claim_samples(self, &now, mark->gate, mark->node);

	/* The TSC was reset or went backward: only the call itself is sure. */
	if ((uint64_t)mark->gate < now.state.clock_since || (int64_t)mark->clocks < 0) {
		add_unsampled(&bracket);
		return;
	}
	if (bracket.call.set != PMCNODE_NO_SET)
		record = add_record(&now, &bracket);
	threshold = add_summary(self, &now, mark, &bracket);
	if (record)
		raise_limit(self, &now, record, threshold);

	/* The event set has had its bracket, or cannot have one: its time slice may end. */
	if (rotation_requested(self, &now) && bracket.call.set == now.state.set) {
		WRITE_ONCE(progress_of(self)->closed, now.state.turn);
		pmcnode_invalidate(self);
	}
}
