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
	WRITE_ONCE(fast->refreshed, 0);
	WRITE_ONCE(fast->leaf_generation, 0);
	for (uint32_t i = 0; i <= PMCNODE_MAX_COUNTERS; i++)
		WRITE_ONCE(fast->generation[i], 0);
	pmcnode_barrier();
}

/* Send the next begin that is read to the slow path. */
__bracket void pmcnode_invalidate(struct handle *self)
{
	clear_generation(&self->fast);
}

/* Is no mark to be flat just now? Calibration comes first, since it needs flat ones. */
__bracket bool pmcnode_tracks_all(const struct handle *self, const struct snapshot *now)
{
	return (now->state.knock || reads_all(self, now)) && !pmcnode_needs_calibration(now);
}

static __bracket void stage_offsets(struct handle *self, const struct snapshot *now)
{
	const struct pmcnode_state *state = &now->state;
	char *tallies = now->buffer + pmcnode_tallies_offset(&state->shape);
	uint32_t squares = state->flags & (PMCNODE_START_SQUARES | PMCNODE_START_BY_TURN);
	struct fast_path *fast = &self->staged;

	fast->stats_size = state->shape.side;
	fast->stats = stats_of(now, 0, false);
	fast->nr_unread = state->sample > 1 && !(state->flags & PMCNODE_START_PROFILE) ?
			  state->nr_nodes : 0;
	fast->call_site.tally[0] = tallies + offsetof(struct pmcnode_tallies, busy);
	fast->call_site.tally[1] = tallies + offsetof(struct pmcnode_tallies, empty);
	fast->squares = squares == PMCNODE_START_SQUARES ?
			pmcnode_section_offset(&state->shape, state->flags, squares) : 0;
	for (uint32_t opener = 0; opener < PMCNODE_NR_FORMS; opener++) {
		struct record_offsets *offsets = &fast->offsets[opener];

		offsets->record = flat_record(self, now, opener);
		offsets->histograms = (uintptr_t)self + sizeof(struct pmcnode_summary) -
				      record_offset(now, opener);
	}

	fast->leaf_sums = state->sample > 1 ? (uint64_t)(fast->stats - (char *)self) :
			  fast->offsets[PMCNODE_FORM_BEGIN].record;
	for (uint32_t closer = 0; closer < PMCNODE_NR_FORMS; closer++)
		fast->leaf_cost[closer] = inner_cost_of(now, INNER_QUICK, closer);

	/* With no nodes, every bracket closes on the slow path. */
	fast->flat_nr_nodes = state->set == PMCNODE_NO_SET ? 0 : state->nr_nodes;
	fast->nr_nodes = READ_ONCE(progress_of(self)->open) & PMCNODE_OPEN_NESTED ?
			 0 : fast->flat_nr_nodes;
}

static __bracket void stage_code(struct fast_path *fast, const struct snapshot *now)
{
	const struct pmcnode_state *state = &now->state;
	bool histogram = state->flags & PMCNODE_START_HISTOGRAM;
	bool precise = state->flags & PMCNODE_START_PRECISE;
	const struct variant *variant = &pmcnode_variants[now->slot.nr_counters][precise];
	bool sampling = state->sample > 1, software = state->software_mask;

	fast->flags = state->flags;
	fast->software_mask = state->software_mask;
	fast->nr_gaps = 2 * state->sample - 1;
	fast->variant = variant;
	fast->call_site.begin = software ? pmcnode_begin_software : variant->begin;
	fast->call_site.end = variant->end[sampling][histogram];
	fast->call_site.next = variant->next[sampling][histogram];

	COPY_WORDS(fast->thunk, pmcnode_thunks[now->slot.nr_counters][precise][software]);
	fast->call_site.call[CALL_DIRECT] =
		sampling ? pmcnode_direct_sampling : fast->thunk[CALL_DIRECT].entry;
	fast->call_site.call[CALL_HOOKED] =
		sampling ? pmcnode_hooked_sampling : fast->thunk[CALL_HOOKED].entry;
}

static __bracket void stage(struct handle *self, const struct snapshot *now)
{
	struct fast_path *fast = &self->staged;

	clear_generation(fast);
	stage_offsets(self, now);
	stage_code(fast, now);

	/* Later positions keep their indexes: an open bracket may read them. */
	fast->nr_counters = now->slot.nr_counters;
	for (uint32_t i = 0; i < now->slot.nr_counters; i++)
		fast->index[i] = now->slot.index[i];

	pmcnode_barrier();
	if (!READ_ONCE(progress_of(self)->open) && !pmcnode_tracks_all(self, now)) {
		COPY_WORDS(fast->base, now->state.base);
		fast->base_generation = now->state.generation;
		pmcnode_barrier();
		fast->generation[now->slot.nr_counters] = now->state.generation;
	}
	fast->refreshed = now->state.generation;
	pmcnode_barrier();
}

/*
 * Copy the staged fast path to the live one. Each word goes from memory to memory
 * at once, so no signal finds an old word waiting in a register.
 */
static __bracket void publish(struct handle *self)
{
	const void *from = self->staged.call_site.tally;
	void *to = self->fast.call_site.tally;
	size_t words = (sizeof(struct fast_path) - offsetof(struct fast_path, call_site.tally)) / 8;

	__asm__ __volatile__("rep movsq" : "+S" (from), "+D" (to), "+c" (words) : : "memory");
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
		if (!reads_right_counters(self, now))
			self->drop_before = now->state.generation;
		pmcnode_end_turn(self, now);
		WRITE_ONCE(progress_of(self)->seen, now->state.generation);
		if (now->state.spike_clocks)
			pmcnode_expect_spikes(self, now);
		stage(self, now);
	} while (READ_ONCE(state->generation) != now->state.generation);

	pmcnode_invalidate(self);
	publish(self);
	return true;
}

/* Make a zeroed handle ready for its first bracket. */
void pmcnode_set_up(struct handle *self, uint64_t seed)
{
	struct snapshot off = { .state.sample = 1 };

	stage_code(&self->fast, &off);
	self->fast.call_site.call[CALL_DIRECT] = pmcnode_direct_sampling;
	self->fast.call_site.call[CALL_HOOKED] = pmcnode_hooked_sampling;
	pmcnode_serve_layout_1(&self->fast.call_site);

	/* Seeds that are close must give unrelated gaps, and the generator needs an odd one. */
	for (int round = 0; round < 3; round++)
		seed = (seed ^ seed >> 32 ^ RANDOM_MULTIPLIER) * 0xd1342543de82ef95;
	self->random = seed | 1;
}
