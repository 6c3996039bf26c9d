/* SPDX-License-Identifier: MIT */
/*
 * What the files of the bracket share. To learn how a bracket works, read the
 * inline calls in pmcnode.h, then reference.c, snapshot.c, open.c and slow.c.
 */
#ifndef PMCNODE_INTERNAL_H
#define PMCNODE_INTERNAL_H

#include <linux/perf_event.h>

#include "arch.h"
#include "handle.h"

/* Calibration runs a begin inside a begin, so what both keep on the stack must be little. */
#define __own_frame	__attribute__((__noinline__))

/*
 * The longest bracket for the fast path: one that cannot add 2^32 to a counter.
 * A counter gains at most 255 in a cycle, and no core runs four times as fast
 * as its TSC.
 */
#define SHORT_CLOCKS		(1U << 22)

/* The generator that draws the gaps between samples. imul takes only 31 bits. */
#define RANDOM_MULTIPLIER	0x6c078965

/* After so many calibrations that were cut short, an event set goes without a net count. */
#define MAX_ATTEMPTS		16

/**
 * struct snapshot - all that a bracket is told, from one generation
 * @generation: moves on whenever the counters, or what is asked of them, change
 * @stillness: a word that changes whenever the thread's counters are stopped
 * @first: see &struct session
 * @counting_since: the generation from which the counters have run unbroken
 * @clock_since: the same for the TSC, which a system suspend may reset
 * @measurement: see &struct pmcnode_settings, as for the next four
 * @spike_clocks: see there
 * @flags: see there
 * @sample: see there
 * @software_mask: see there
 * @slice: the number of the time slice
 * @request: the event sets are about to rotate
 * @epoch: see &struct pmcnode_control, as for the next two
 * @interval: see there
 * @tsc_zero_ns: see there
 * @cpu: that the thread is on, if only some are measured
 * @nr_nodes: how many have memory
 * @set: the event set that is counting, or PMCNODE_NO_SET if none is just now
 * @nr_counters: in that set
 * @signature: without the module, as &session.signature
 * @events: likewise, perf's first page of the set
 * @watched_sum: of the heads of perf's rings
 * @index: for rdpmc, by position
 * @width: how many low bits of a difference of two readings are valid
 * @origin: of the readings
 * @layout: of @buffer
 * @buffer: the thread's records
 */
struct snapshot {
	uint64_t generation;
	uint64_t stillness;
	uint64_t first;
	uint64_t counting_since;
	uint64_t clock_since;
	uint64_t measurement;
	uint64_t spike_clocks;
	uint64_t slice;
	uint64_t tsc_zero_ns;
	uint32_t flags;
	uint32_t sample;
	uint32_t software_mask;
	uint32_t request;
	uint32_t epoch;
	uint32_t interval;
	uint32_t cpu;
	uint32_t nr_nodes;
	uint32_t set;
	uint32_t nr_counters;
	uint32_t signature;
	const char *events;
	uint32_t watched_sum;
	uint32_t index[PMCNODE_MAX_COUNTERS];
	uint8_t width[PMCNODE_MAX_COUNTERS + 4];
	struct origin origin;
	struct pmcnode_layout layout;
	char *buffer;
};

/* Begin and end an update that a reader on another CPU tells by the low bits of @sequence. */
#define open_sequence(sequence)		({ add(sequence, 1); order_stores(); })
#define close_sequence(sequence)	({ order_stores(); add(sequence, PMCNODE_STEP - 1); })

/* The module's generation or the thread's own, with no branch. The other is 0. */
PMCNODE_INLINE uint64_t generation_of(const struct handle *self)
{
	uint64_t module = READ_ONCE(state_of(self)->generation);

	return module | (READ_ONCE(session_of(self)->generation) & if_zero(module));
}

/* A switch moves the lock of every event. This is the leader's, with its index beside it. */
PMCNODE_INLINE uint64_t stillness_of(const struct perf_event_mmap_page *leader)
{
	return READ_ONCE(((const struct word *)(const void *)&leader->lock)->value);
}

/* Without the module, perf's page for the first counter of the event set that is counting. */
PMCNODE_INLINE const struct perf_event_mmap_page *current_leader(const struct handle *self)
{
	return (const void *)((const char *)self + READ_ONCE(session_of(self)->events));
}

/* Not 0 if perf or the measurer has made a change that the thread's own generation lacks. */
PMCNODE_INLINE uint32_t unseen_in_set(const struct handle *self, uint32_t nr_counters)
{
	const struct perf_event_mmap_page *event = current_leader(self);
	uint32_t left = READ_ONCE(session_of(self)->signature);

	left -= READ_ONCE(control_of(self)->sequence);
	for (uint32_t i = 0; i < nr_counters; i++) {
		left -= READ_ONCE(event->lock);
		event = (const void *)((const char *)event + PMCNODE_PAGE_SIZE);
	}
	return left;
}

PMCNODE_INLINE uint32_t unseen_changes(const struct handle *self)
{
	if (self->fast.flags & PMCNODE_WITH_MODULE)
		return 0;
	return unseen_in_set(self, self->fast.nr_counters);
}

/* The busy or empty stats of @node; -1 is the spare node. */
PMCNODE_INLINE char *stats_of(const struct snapshot *now, int64_t node, bool empty)
{
	return now->buffer + pmcnode_stats_offset(&now->layout, node, empty);
}

/* From any stats to the record of the event set that is counting. */
PMCNODE_INLINE uint64_t record_offset(const struct snapshot *now, uint32_t opener)
{
	return pmcnode_record_offset(&now->layout,
				     pmcnode_record_index(now->set, opener));
}

PMCNODE_INLINE struct pmcnode_cost *cost_of(const struct snapshot *now)
{
	return (struct pmcnode_cost *)(void *)now->buffer + now->set;
}

PMCNODE_INLINE bool needs_calibration(const struct snapshot *now)
{
	return now->set != PMCNODE_NO_SET && now->nr_nodes && !cost_of(now)->known &&
	       cost_of(now)->attempts < MAX_ATTEMPTS;
}

/* The section of @record that is so many bytes on, by the layout. */
PMCNODE_INLINE void *section_of(void *record, uint32_t section)
{
	return (char *)record + section;
}

/* The ways in which an inner bracket is opened and closed, which differ in cost. */
enum inner_way {
	INNER_SLOW,
	INNER_QUICK_BEGIN,
	INNER_QUICK,
	NR_INNER_WAYS,
};

/*
 * What an inner bracket costs its outer one, beyond what it reads of that itself.
 * The spare node keeps it in the @clocks and @counts of records and sections that
 * have no other use. The @brackets of the first is 1 once they are all known.
 */
PMCNODE_INLINE struct pmcnode_record *inner_cost_of(const struct snapshot *now,
						    enum inner_way way, uint32_t closer)
{
	void *record = stats_of(now, -1, way != INNER_QUICK) + record_offset(now, closer);

	return way == INNER_SLOW ? record : section_of(record, now->layout.inner);
}

/* Does the fast path read the counters on which the event set is now? */
PMCNODE_INLINE bool reads_right_counters(const struct handle *self, const struct snapshot *now)
{
	for (uint32_t i = 0; i < now->nr_counters; i++)
		if (READ_ONCE(self->fast.call_site.index[i]) != now->index[i])
			return false;
	return true;
}

/* A sum that takes one bracket in N, N times, has a variance of N(N - 1) of its squares. */
PMCNODE_INLINE uint64_t square_weight(const struct snapshot *now, const struct closed *bracket)
{
	return now->flags & PMCNODE_WITH_BUDGET ? bracket->weight * (bracket->weight - 1) : 1;
}

/* The sums of the counters in @record, or in a section of the same layout. */
PMCNODE_INLINE __u64 *counts_of(const struct snapshot *now, struct pmcnode_record *record)
{
	return record->counts + (now->flags & PMCNODE_WITH_HISTOGRAM ? PMCNODE_FIT_SUMS : 0);
}

/* The bits of a difference of two readings that are valid. */
PMCNODE_INLINE uint64_t mask_of(const struct snapshot *now, uint32_t position)
{
	return UINT64_MAX >> (64 - now->width[position]);
}

/* A mark that is at most so far below the stack pointer is of a call that has returned. */
#define DEAD_STACK	8192

/*
 * Is the mark at @address overlaid by the new @mark, or gone with its stack frame?
 * Where brackets have overlapped, what is below the stack may be another coroutine's.
 */
PMCNODE_INLINE bool is_gone(const struct handle *self, uintptr_t address, const struct mark *mark)
{
	bool overlaid = address - (uintptr_t)mark + sizeof(struct pmcnode_mark) - 1 <
			2 * sizeof(struct pmcnode_mark) - 1;

	return overlaid |
	       (self->stack - address < (DEAD_STACK & if_zero(self->nesting.overlap_tsc)));
}

/* Numbers the busy and empty stats of all nodes from 1, for a closed @mark. */
PMCNODE_INLINE uint32_t stats_number(const struct mark *mark)
{
	return 2 * (mark->node & ~PMCNODE_SUSPENDED) + 1 +
	       (!mark->packets & !(mark->node & PMCNODE_SUSPENDED));
}

PMCNODE_INLINE bool is_calibration(const struct handle *self, const void *mark)
{
	return mark == &self->calibration.mark || mark == &self->calibration.inner;
}

PMCNODE_INLINE bool times_all(uint32_t flags)
{
	return flags & PMCNODE_WITH_TIMING;
}

/*
 * Call sites know nothing of the time, a profile's samples or the CPU. So where those
 * matter, the library keeps the countdown and sees every begin and every close.
 */
PMCNODE_INLINE bool keeps_countdown(uint32_t flags)
{
	return flags & PMCNODE_WITH_TALLIES &&
	       flags & (PMCNODE_WITH_TIMING | PMCNODE_WITH_PROFILE | PMCNODE_WITH_CPUS);
}

/* Only the module's generation tells of a move to another CPU. */
PMCNODE_INLINE bool must_read_cpu(uint32_t flags)
{
	return (flags & (PMCNODE_WITH_CPUS | PMCNODE_WITH_MODULE)) == PMCNODE_WITH_CPUS;
}

/*
 * An unsampled outer bracket cannot tell which samples of a profile are its own.
 * So a thread that nests then reads every bracket, and keeps only its sample.
 */
PMCNODE_INLINE bool reads_all(const struct handle *self, uint32_t flags)
{
	return flags & PMCNODE_WITH_TALLIES && flags & PMCNODE_WITH_PROFILE && self->nesting.seen;
}

/* Is no mark to be flat just now? Calibration comes first, since it needs flat ones. */
PMCNODE_INLINE bool tracks_all(const struct handle *self, const struct snapshot *now)
{
	return (now->request || reads_all(self, now->flags) || must_read_cpu(now->flags)) &&
	       !needs_calibration(now);
}

/* Has nothing that an unread bracket depends on changed since the last refresh? */
PMCNODE_INLINE bool is_fresh(const struct handle *self)
{
	const __u64 *head;
	uint32_t sum = 0;

	if (generation_of(self) != READ_ONCE(self->fast.refreshed) ||
	    (must_read_cpu(self->fast.flags) && read_cpu() != self->fast.cpu))
		return false;
	for (uint32_t i = 0; (head = READ_ONCE(self->fast.watched[i])); i++)
		sum += (uint32_t)READ_ONCE(*head);
	return sum == self->fast.watched_sum;
}

/* Return: where to count an unread call with no snapshot, or NULL. */
PMCNODE_INLINE struct pmcnode_summary *unread_summary(const struct handle *self, uint32_t node,
						      uint32_t packets)
{
	const struct fast_path *fast = &self->fast;

	if (node >= fast->nr_unread)
		return NULL;
	return (void *)(fast->stats + (2 * node + !packets) * fast->stats_size);
}

PMCNODE_INLINE void add_unread(struct pmcnode_summary *summary, uint32_t packets)
{
	open_sequence(&summary->skipped);
	add(&summary->skipped_packets, packets);
	close_sequence(&summary->skipped);
}

PMCNODE_INLINE void add_to_histograms(struct pmcnode_summary *summary, uint64_t clocks,
				      uint32_t packets)
{
	struct pmcnode_histograms *histograms = (void *)(summary + 1);

	add(&histograms->clocks[pmcnode_clock_bucket(clocks)], 1);
	add(&histograms->sizes[pmcnode_size_bucket(packets)], 1);
}

#define COPY_WORDS(to, from) \
	copy_words((void *)&(to), (const void *)&(from), sizeof(to) / 8)

/* With no call of memset(), and no constant on a page that may have to be faulted in. */
#define ZERO_WORDS(object)	zero_words((void *)&(object), sizeof(object) / 8)

PMCNODE_INLINE void zero_words(struct word *to, size_t count)
{
#pragma GCC unroll 32
	for (size_t i = 0; i < count; i++)
		to[i].value = 0;
}

/* What open.c made of a begin. */
enum opening {
	OPENING_UNREAD,		/* nothing is left to do */
	OPENING_FLAT,		/* the fast path, or unread.c, will take it now */
	OPENING_TRACKED,	/* only the counters have yet to be read */
};

#pragma GCC visibility push(hidden)

/* The linker provides these, under names that are reserved to it. */
extern const char text_start[] __asm__("__start_pmcnode_text");
extern const char text_stop[] __asm__("__stop_pmcnode_text");

/* fast.S: by number of counters, without and with fences, and with and without the module. */
extern const struct variant pmcnode_variants[PMCNODE_MAX_COUNTERS + 1][2][2];
bracket_fn pmcnode_begin_again, pmcnode_begin_watching, pmcnode_end_watching,
	pmcnode_next_watching, pmcnode_finish_call, pmcnode_begin_timed, pmcnode_end_timed,
	pmcnode_next_timed, pmcnode_end_timed_histogram, pmcnode_next_timed_histogram;

/* reference.c, which on x86 only the tests link */
bracket_fn pmcnode_reference_begin, pmcnode_reference_end, pmcnode_reference_next;

/* From here on, each file calls only those above it. */

/* snapshot.c */
bool pmcnode_snapshot(struct handle *self, struct snapshot *now);
bool pmcnode_is_current(const struct handle *self, const struct snapshot *now);

/* squares.c */
void pmcnode_add_squares(struct handle *self, const struct snapshot *now,
			 struct pmcnode_record *record, const struct closed *bracket);
void pmcnode_end_slice(struct handle *self, const struct snapshot *now);

/* refresh.c */
void pmcnode_set_up(struct handle *self, uint64_t seed);
bool pmcnode_refresh(struct handle *self, struct snapshot *now);
void pmcnode_invalidate(struct handle *self);
void pmcnode_rest(struct handle *self);

/* pace.c */
void pmcnode_start_pace(struct handle *self, const struct snapshot *now);
int64_t pmcnode_paced_gap(uint32_t period, uint64_t random);
void pmcnode_pay(struct handle *self, const struct snapshot *now, const struct mark *mark);

/* sampling.c */
void pmcnode_start_countdown(struct handle *self, const struct snapshot *now);
void pmcnode_take_countdown(struct handle *self);
bool pmcnode_is_sample(struct handle *self, const struct snapshot *now);
void pmcnode_hand_countdown(struct handle *self, const struct snapshot *now);
void pmcnode_forbid_tallies(struct handle *self);
void pmcnode_allow_tallies(struct handle *self, const struct snapshot *now);

/* nesting.c */
void pmcnode_read_entry(const struct snapshot *now, struct mark *mark);
void pmcnode_forget_marks(struct handle *self);
void pmcnode_forget_abandoned(struct handle *self, const struct snapshot *now,
			      const struct mark *mark);
void pmcnode_nest(struct handle *self);
void pmcnode_track(struct handle *self, const struct snapshot *now, struct mark *mark,
		   uint32_t flags);
void pmcnode_find_inner(struct handle *self, const struct snapshot *now,
			const struct mark *mark, struct closed *bracket);
void pmcnode_leave(struct handle *self, struct snapshot *now, const struct mark *mark,
		   const struct closed *bracket, uint32_t closer);

/* claim.c */
void pmcnode_claim_samples(const struct snapshot *now, uint32_t opened, uint32_t node);

/* recent.c */
uint64_t pmcnode_keep_recent(const struct handle *self, const struct snapshot *now,
			     const struct mark *mark, const struct pmcnode_call *call,
			     struct pmcnode_summary *summary);

/* calibrate.c */
void pmcnode_calibrate(struct handle *self, const struct snapshot *now);
bool pmcnode_needs_inner_cost(const struct snapshot *now);
void pmcnode_calibrate_inner(struct handle *self, const struct snapshot *now);

/* open.c */
enum opening pmcnode_begin_slow(struct handle *self, struct mark *mark);
bracket_fn pmcnode_reopen;

/* slow.c */
void pmcnode_close_slow(struct handle *self, struct mark *mark, uint32_t closer);

/* unread.c */
bracket_fn pmcnode_begin_unread, pmcnode_end_unread, pmcnode_next_unread;
pmcnode_thunk_t pmcnode_direct_unread, pmcnode_hooked_unread;
void pmcnode_end_unread_slowly(struct pmcnode_thread *self, struct pmcnode_mark *mark,
			       uint64_t clocks);
void pmcnode_next_unread_slowly(struct pmcnode_thread *self, struct pmcnode_mark *mark,
				uint64_t clocks);

/* leaf.c: these two fall back on the slow path. */
enum opening pmcnode_begin_leaf(struct handle *self, struct mark *mark);
void pmcnode_close_leaf(struct handle *self, struct mark *mark, uint32_t closer);

#pragma GCC visibility pop

#endif /* PMCNODE_INTERNAL_H */
