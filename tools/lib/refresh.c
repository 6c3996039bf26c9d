// SPDX-License-Identifier: MIT
/* Keeping what the fast path has cached in step with the counters and the measurer. */

#include "internal.h"

static __bracket void clear_generation(struct fast_path *fast)
{
	WRITE_ONCE(fast->refreshed, NO_GENERATION);
	WRITE_ONCE(fast->leaf_generation, NO_GENERATION);
	for (uint32_t i = 0; i <= PMCNODE_MAX_COUNTERS; i++)
		WRITE_ONCE(fast->generation[i], NO_GENERATION);
	pmcnode_barrier();
}

/* Send the next begin that is read to the slow path. */
__bracket void pmcnode_invalidate(struct handle *self)
{
	clear_generation(&self->fast);
}

/* Measuring is off: let call sites pass over every bracket, until it is on. */
__bracket void pmcnode_rest(struct handle *self)
{
	struct session *session = session_of(self);

	self->measurement = 0;
	pmcnode_invalidate(self);
	self->fast.call_site.call[CALL_DIRECT] = pmcnode_direct_sampling;
	self->fast.call_site.call[CALL_HOOKED] = pmcnode_hooked_sampling;
	WRITE_ONCE(session->nr_tallies, TALLIES_OFF);
	WRITE_ONCE(session->tallies, 0);
	WRITE_ONCE(session->skip, SKIP_OFF);

	/*
	 * A start replaces the page, so either that undoes the above or we see it.
	 * A thread that is merely on the wrong CPU must go on asking.
	 */
	pmcnode_barrier();
	order_accesses();
	if (READ_ONCE(session->settings.measurement) && !READ_ONCE(control_of(self)->stopped)) {
		WRITE_ONCE(session->skip, -1);
		WRITE_ONCE(session->nr_tallies, 0);
	}
}

static __bracket void stage_offsets(struct handle *self, const struct snapshot *now)
{
	uint32_t squares = now->flags & (PMCNODE_WITH_SQUARES | PMCNODE_WITH_SLICES);
	char *tallies = now->buffer + now->layout.tallies;
	struct fast_path *fast = &self->staged;

	fast->stats_size = now->layout.stats;
	fast->stats = stats_of(now, 0, false);
	fast->nr_unread = now->sample > 1 ? now->nr_nodes : 0;
	fast->countdown = keeps_countdown(now->flags) ? &self->gap : &session_of(self)->skip;
	fast->cpu = now->cpu;
	fast->call_site.tally[0] = tallies + offsetof(struct pmcnode_tallies, busy);
	fast->call_site.tally[1] = tallies + offsetof(struct pmcnode_tallies, empty);
	fast->squares = squares == PMCNODE_WITH_SQUARES ? now->layout.squares : 0;
	for (uint32_t opener = 0; opener < PMCNODE_NR_OPENERS; opener++) {
		struct record_offsets *offsets = &fast->offsets[opener];

		offsets->in_stats = (uint32_t)record_offset(now, opener);
		offsets->record = (uintptr_t)fast->stats + offsets->in_stats;
		fast->leaf_cost[opener] = inner_cost_of(now, INNER_QUICK, opener);
	}
	fast->leaf_sums = 2 * fast->stats_size +
			  (now->sample > 1 ? 0 : fast->offsets[PMCNODE_BY_BEGIN].in_stats);

	/* With no nodes, every bracket closes on the slow path. */
	fast->flat_nr_nodes = now->set == PMCNODE_NO_SET ? 0 : now->nr_nodes;
	fast->nr_nodes = READ_ONCE(progress_of(self)->open) & PMCNODE_OPEN_NESTED ?
			 0 : fast->flat_nr_nodes;
}

/* If the session is replaced meanwhile, these are staged again before they are used. */
static __bracket void stage_watched(struct handle *self, const struct snapshot *now)
{
	struct fast_path *fast = &self->staged;
	uint32_t count = 0;

	for (uint32_t i = 0; i < MAX_WATCHED; i++) {
		const __u64 *head = READ_ONCE(session_of(self)->heads[i]);

		if (head)
			fast->watched[count++] = head;
	}
	fast->watched[count] = NULL;
	fast->watched_sum = now->watched_sum;
}

static __bracket void stage_reading(struct fast_path *fast, const struct snapshot *now)
{
	bool precise = now->flags & PMCNODE_WITH_PRECISE;
	bool no_module = !(now->flags & PMCNODE_WITH_MODULE);
	const struct variant *variant = &pmcnode_variants[now->nr_counters][precise][no_module];
	bool histogram = now->flags & PMCNODE_WITH_HISTOGRAM, sampling = now->sample > 1;

	fast->variant = variant;
	COPY_WORDS(fast->thunk, pmcnode_thunks[now->nr_counters][precise][no_module]);
	fast->finish = sampling || histogram || fast->watched[0] ? pmcnode_finish_call :
								   variant->finish;
	fast->unwatched = (struct entries){
		variant->begin, variant->end[sampling][histogram],
		variant->next[sampling][histogram],
		{ fast->thunk[CALL_DIRECT].entry, fast->thunk[CALL_HOOKED].entry },
	};
}

/* The counters are read behind up to two layers: unread.c, and the watching of rings. */
static __bracket void stage_code(struct fast_path *fast, const struct snapshot *now)
{
	bool tallying = now->sample > 1 && !keeps_countdown(now->flags);
	struct entries outer;

	fast->flags = now->flags;
	fast->nr_gaps = 2 * now->sample - 1;
	stage_reading(fast, now);
	outer = fast->unwatched;
	if (fast->watched[0])
		outer = (struct entries){
			pmcnode_begin_watching, pmcnode_end_watching, pmcnode_next_watching,
			{ pmcnode_direct_watching, pmcnode_hooked_watching },
		};
	fast->reading = outer;
	if (keeps_countdown(now->flags))
		outer = (struct entries){
			pmcnode_begin_unread, pmcnode_end_unread, pmcnode_next_unread,
			{ pmcnode_direct_unread, pmcnode_hooked_unread },
		};
	if (HAS_MODULE && keeps_countdown(now->flags) && !fast->watched[0] &&
	    (now->flags & (PMCNODE_WITH_MODULE | PMCNODE_WITH_CPUS)) == PMCNODE_WITH_MODULE) {
		bool histogram = now->flags & PMCNODE_WITH_HISTOGRAM;

		outer.begin = pmcnode_begin_timed;
		outer.end = histogram ? pmcnode_end_timed_histogram : pmcnode_end_timed;
		outer.next = histogram ? pmcnode_next_timed_histogram : pmcnode_next_timed;
	}
	fast->call_site.begin = outer.begin;
	fast->call_site.end = outer.end;
	fast->call_site.next = outer.next;
	fast->thunk[CALL_DIRECT].entry = outer.call[CALL_DIRECT];
	fast->thunk[CALL_HOOKED].entry = outer.call[CALL_HOOKED];
	fast->call_site.call[CALL_DIRECT] =
		tallying ? pmcnode_direct_sampling : outer.call[CALL_DIRECT];
	fast->call_site.call[CALL_HOOKED] =
		tallying ? pmcnode_hooked_sampling : outer.call[CALL_HOOKED];
}

static __bracket __own_frame void stage(struct handle *self, const struct snapshot *now)
{
	struct fast_path *fast = &self->staged;

	clear_generation(fast);
	stage_offsets(self, now);
	stage_watched(self, now);
	stage_code(fast, now);

	/* Later positions keep their indexes: an open bracket may read them. */
	fast->nr_counters = now->nr_counters;
	for (uint32_t i = 0; i < now->nr_counters; i++)
		fast->call_site.index[i] = now->index[i];
	COPY_WORDS(fast->origin, now->origin);

	pmcnode_barrier();
	if (!READ_ONCE(progress_of(self)->open) && !tracks_all(self, now)) {
		COPY_WORDS(fast->flat_origin, now->origin);
		fast->flat_generation = now->generation;
		pmcnode_barrier();
		fast->generation[now->nr_counters] = now->generation;
	}
	fast->refreshed = now->generation;
	pmcnode_barrier();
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
	do {
		if (!pmcnode_snapshot(self, now))
			return false;
		if (!reads_right_counters(self, now))
			self->drop_before = now->generation;
		pmcnode_end_slice(self, now);
		stage(self, now);
	} while (generation_of(self) != now->generation);

	pmcnode_invalidate(self);
	move_words(&self->fast, &self->staged, sizeof(self->fast) / 8);
	return true;
}

/* Make a zeroed handle ready for its first bracket. */
void pmcnode_set_up(struct handle *self, uint64_t seed)
{
	stage_code(&self->fast, &(struct snapshot){ .sample = 1 });
	pmcnode_rest(self);

	/* Seeds that are close must give unrelated gaps, and the generator needs an odd one. */
	for (int round = 0; round < 3; round++)
		seed = (seed ^ seed >> 32 ^ RANDOM_MULTIPLIER) * 0xd1342543de82ef95;
	self->random = seed | 1;
}
