// SPDX-License-Identifier: MIT
/* Keeping what the fast path has cached in step with the module. */

#include "internal.h"

/*
 * Copy what the module says now. Return false if the thread is not being
 * measured; if it is, @now->buffer stays safe to write until the next snapshot.
 */
__bracket bool pmcnode_snapshot(struct handle *self, struct snapshot *now)
{
	const struct pmcnode_state *state = state_of(self);
	struct pmcnode_progress *progress = progress_of(self);
	uint64_t generation;

	do {
		/* Pairs with the module's release as it ends a change. */
		generation = __atomic_load_n(&state->generation, __ATOMIC_ACQUIRE);
		COPY_WORDS(now->state, *state);
		if (!now->state.gate)
			return false;
		COPY_WORDS(now->slot, self->slots[now->state.cpu]);

		/* Either a restart sees this store, or we see the restart. */
		if (READ_ONCE(progress->bank) != now->state.bank)
			__atomic_store_n(&progress->bank, now->state.bank, __ATOMIC_SEQ_CST);
		pmcnode_barrier();
	} while (generation & 1 || READ_ONCE(state->generation) != generation);

	if (now->state.set == PMCNODE_NO_SET)
		now->slot.nr_counters = 0;
	now->buffer = (char *)self - HANDLE_AT + BUFFERS_AT +
		      (size_t)now->state.bank * PMCNODE_BANK_SIZE;
	return true;
}

static __bracket void clear_generation(struct fast_path *fast)
{
	for (uint32_t i = 0; i <= PMCNODE_MAX_COUNTERS; i++)
		WRITE_ONCE(fast->generation[i], 0);
	WRITE_ONCE(fast->call_site.tally_gate, 0);
	pmcnode_barrier();
}

/* Send the next begin, and the next unsampled call, to the slow path. */
__bracket void pmcnode_invalidate(struct handle *self)
{
	WRITE_ONCE(progress_of(self)->tally_gate, 0);
	clear_generation(&self->fast);
}

static __bracket void stage_offsets(struct handle *self, const struct snapshot *now)
{
	struct fast_path *fast = &self->staged;

	fast->stats_size = now->state.shape.side;
	fast->call_site.node_size = 2 * fast->stats_size;
	fast->call_site.tally[0] = stats_of(now, 0, false);
	fast->call_site.tally[1] = stats_of(now, 0, true);
	for (uint32_t opener = 0; opener < PMCNODE_NR_FORMS; opener++) {
		struct record_offsets *offsets = &fast->offsets[opener];
		uint64_t record = record_offset(now, opener);

		offsets->record = (uint32_t)(stats_of(now, 0, false) - (char *)self + record);
		offsets->opener = opener;
		offsets->histograms = (uintptr_t)self + sizeof(struct pmcnode_summary) - record;
	}

	/*
	 * With no nodes, every bracket closes on the slow path. A rotation
	 * request waits for calibration, which needs the fast path.
	 */
	fast->call_site.nr_nodes = now->state.nr_nodes;
	if (now->state.set == PMCNODE_NO_SET ||
	    (rotation_requested(self, now) && !pmcnode_needs_calibration(now)))
		fast->call_site.nr_nodes = 0;
}

static __bracket void stage_code(struct fast_path *fast, const struct snapshot *now)
{
	const struct pmcnode_state *state = &now->state;
	bool histogram = state->flags & PMCNODE_START_HISTOGRAM;
	bool precise = state->flags & PMCNODE_START_PRECISE;
	const struct variant *variant = &pmcnode_variants[now->slot.nr_counters][precise];
	open_fn *open = state->software_mask ? pmcnode_begin_software : variant->begin;
	bool sampling = state->sample > 1, software = state->software_mask;

	fast->flags = state->flags;
	fast->software_mask = state->software_mask;
	fast->nr_gaps = 2 * state->sample - 1;
	fast->read = variant->begin;
	fast->open = open;
	fast->call_site.begin = sampling ? pmcnode_begin_sample : open;
	fast->call_site.end = variant->end[histogram];
	fast->call_site.next = (sampling ? variant->sampled_next : variant->next)[histogram];

	COPY_WORDS(fast->thunk, pmcnode_thunks[now->slot.nr_counters][precise][software]);
	fast->call_site.call[CALL_DIRECT] =
		sampling ? pmcnode_direct_sampling : fast->thunk[CALL_DIRECT];
	fast->call_site.call[CALL_HOOKED] =
		sampling ? pmcnode_hooked_sampling : fast->thunk[CALL_HOOKED];
}

static __bracket void stage(struct handle *self, const struct snapshot *now)
{
	struct fast_path *fast = &self->staged;

	clear_generation(fast);
	stage_offsets(self, now);
	stage_code(fast, now);

	/* Later positions keep their indexes: an open bracket may read them. */
	fast->nr_counters = now->slot.nr_counters;
	for (uint32_t i = 0; i < now->slot.nr_counters; i++) {
		fast->index[i] = now->slot.index[i];
		fast->base[i] = now->state.base[i];
	}

	pmcnode_barrier();
	fast->generation[now->slot.nr_counters] = now->state.generation;
	fast->call_site.tally_gate = -(int64_t)now->state.generation;
	pmcnode_barrier();
}

/*
 * Copy the bytes from @start to @end of the staged fast path. Each word goes
 * from memory to memory at once, so no signal finds an old word waiting in a
 * register.
 */
static __bracket void publish(struct handle *self, void *to, size_t start, size_t end)
{
	const char *from = (const char *)&self->staged + start;
	size_t words = (end - start) / 8;

	__asm__ __volatile__("rep movsq" : "+S" (from), "+D" (to), "+c" (words) : : "memory");
}

#define FAST_AT(field)	offsetof(struct fast_path, field)

/* A sample of a profile zeroes the gate in the progress page, but not the handle's. */
static __bracket void publish_tally_gate(struct handle *self, const struct snapshot *now)
{
	size_t start = FAST_AT(call_site.tally_gate), end = FAST_AT(call_site.tally);
	__s64 *gate = &progress_of(self)->tally_gate;

	publish(self, gate, start, end);
	if (!(now->state.flags & PMCNODE_START_PROFILE))
		publish(self, &self->fast.call_site.tally_gate, start, end);
	else if (READ_ONCE(state_of(self)->generation) != now->state.generation)
		WRITE_ONCE(*gate, 0);
}

/*
 * Take a snapshot, and set the fast path up for it. Return false if the thread
 * is not being measured.
 *
 * A signal handler may refresh too, at any point. If it saw our generation, it
 * wrote what we write. If it saw a later one while we staged, we stage again;
 * and if while we published, the rest of what we copy is what it staged. If it
 * never returns, the generations, which are copied last, are still clear.
 */
__bracket bool pmcnode_refresh(struct handle *self, struct snapshot *now)
{
	const struct pmcnode_state *state = state_of(self);

	do {
		if (!pmcnode_snapshot(self, now))
			return false;
		if (self->measurement != now->state.measurement) {
			self->fast.call_site.skip = 0;
			self->measurement = now->state.measurement;
		}
		if (!reads_right_counters(self, now))
			self->moved_at = now->state.generation;
		WRITE_ONCE(progress_of(self)->entered, now->state.turn);
		WRITE_ONCE(progress_of(self)->seen, now->state.generation);
		if (now->state.spike_clocks)
			pmcnode_expect_spikes(self, now);
		stage(self, now);
	} while (READ_ONCE(state->generation) != now->state.generation);

	pmcnode_invalidate(self);
	publish(self, self->fast.call_site.tally, FAST_AT(call_site.tally),
		sizeof(struct fast_path));
	publish_tally_gate(self, now);
	return true;
}

/* Return: the generation in which to open @mark, or 0 if measuring is off. */
__bracket int64_t pmcnode_begin_slow(struct handle *self, const struct pmcnode_mark *mark)
{
	struct snapshot now;

	while (pmcnode_refresh(self, &now)) {
		if (mark == &self->calibration.mark || !pmcnode_needs_calibration(&now))
			return (int64_t)now.state.generation;
		pmcnode_calibrate(self, &now);
	}
	return 0;
}

/* These end in tail calls, so the new bracket costs what begin's would. */
__bracket void pmcnode_reopen(struct pmcnode_thread *self, struct pmcnode_mark *mark)
{
	pmcnode_begin(self, mark);
}

__bracket void pmcnode_next_unread(struct pmcnode_thread *self, struct pmcnode_mark *mark,
				   int node, unsigned int packets)
{
	pmcnode_end(self, mark, node, packets);
	pmcnode_begin(self, mark);
}
