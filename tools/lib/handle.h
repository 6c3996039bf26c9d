/* SPDX-License-Identifier: MIT */
/*
 * An attached thread's memory. It is one range, so that the handle's address
 * finds it all:
 *
 *	0		struct pmcnode_state	the module's; else zeros
 *	HANDLE_AT	struct handle		private
 *	SESSION_AT	struct session		private; zeros in the child of a fork
 *	SHARED_AT	struct pmcnode_shared	shared with the measurer
 *	SCRATCH_AT	struct scratch		private; see scratch.h
 *			zeros			in place of perf's pages
 *
 * At a start and a stop, the helper replaces the state, the session and what is shared.
 */
#ifndef PMCNODE_HANDLE_H
#define PMCNODE_HANDLE_H

#include "call.h"
#include "measurer.h"
#include "mark.h"

#ifdef __aarch64__
/* gcc spends an instruction on the address of an atomic load. */
#define READ_ONCE(x)		(*(const volatile __typeof__(x) *)&(x))
#else
#define READ_ONCE(x)		__atomic_load_n(&(x), __ATOMIC_RELAXED)
#endif
#define WRITE_ONCE(x, value)	__atomic_store_n(&(x), value, __ATOMIC_RELAXED)

/*
 * All that a bracket can run is in one section, which pmcnode_attach() faults
 * in, and calls nothing outside it.
 */
#define __bracket	__attribute__((__section__("pmcnode_text")))

/* The handle is at the end of its page, so that call sites reach the session. */
#define SESSION_AT	(2 * PMCNODE_PAGE_SIZE)
#define HANDLE_AT	(SESSION_AT - PMCNODE_LEAST_PAGE)
#define SHARED_AT	(SESSION_AT + PMCNODE_PAGE_SIZE)
#define SCRATCH_AT	(SHARED_AT + PMCNODE_PAGE_SIZE)
#define SCRATCH_SIZE	(6 * PMCNODE_LEAST_PAGE)
#define THREAD_SIZE	((1 + PMCNODE_MAX_COUNTERS) * PMCNODE_PAGE_SIZE)

/* The countdown and &session.nr_tallies while measuring is off. */
#define SKIP_OFF	(1LL << 61)
#define TALLIES_OFF	INT64_MIN

/* So that to add a node's tally_of() to &session.tallies also tests that. */
#define TALLY_BIAS	(1LL << 62)
#define tally_of(node)	((int64_t)sizeof(__u64) * (node) - TALLY_BIAS)

/* Generations are even, or 0 while measuring is off. So this matches none. */
#define NO_GENERATION	1

/* A profile and each software event may have a word in perf's pages to watch. */
#define MAX_WATCHED	(PMCNODE_NR_SOFTWARE + 1)

/**
 * struct session - one thread's part in one measurement; all zero if there is none
 * @generation: without the module, the thread's own count of the changes that
 *		it has seen in perf's pages and in the measurer's control
 * @events: from the handle to the first page of the event set that is counting
 * @signature: the sum of that set's locks and of the control's sequence count,
 *	       as of @generation
 * @room: how many nodes have memory in @buffer; the helper raises it
 * @unbroken: changes whenever counting is broken off, as of @generation
 * @skip: brackets to pass over before the next one that goes to the library
 * @nr_tallies: call sites count the unsampled calls of ids below this
 * @tallies: while they may, TALLY_BIAS more than the address of the busy ones; else 0
 * @counting_since: the generation in which @unbroken last changed
 * @first: the generation at the start; older marks are not its own. This and
 *	   all below is constant.
 * @buffer: the thread's records
 * @pages: perf's page for each counter of each set
 * @slots: the module's
 * @heads: perf's position in the ring of each software event, and then of the
 *	   profile; NULL for those that have none
 * @layout: of @buffer
 * @settings: the measurer's
 *
 * All that these point to stays mapped for as long as &handle.in_use says so,
 * although it turns to zeros at the stop.
 */
struct session {
	__u64 generation;
	intptr_t events;
	uint32_t signature;
	uint32_t room;
	uint64_t unbroken;
	int64_t skip;
	int64_t nr_tallies;
	int64_t tallies;
	uint64_t counting_since;

	uint64_t first;
	char *buffer;
	const char *pages;
	const struct pmcnode_slot *slots;
	const __u64 *heads[MAX_WATCHED];
	struct pmcnode_layout layout;
	struct pmcnode_settings settings;
};

typedef void bracket_fn(struct pmcnode_thread *self, struct pmcnode_mark *mark);

/**
 * struct variant - the fast path for one number of counters
 * @begin: see &struct pmcnode_thread
 * @read: the end of that, which reads the counters
 * @end: without and with sampling, and then without and with histograms
 * @next: likewise
 * @finish: a plain end that then returns from a thunk
 */
struct variant {
	bracket_fn *begin;
	bracket_fn *read;
	bracket_fn *end[2][2];
	bracket_fn *next[2][2];
	bracket_fn *finish;
};

/* One layer of the code that the members of &struct pmcnode_thread lead through. */
struct entries {
	bracket_fn *begin;
	bracket_fn *end;
	bracket_fn *next;
	pmcnode_thunk_t *call[NR_CALL_WAYS];
};

/**
 * struct fast_path - what the fast path caches of a &struct snapshot
 * @call_site: the part that the inline calls use
 * @variant: the code for this event set
 * @thunk: likewise, for each of @call_site.call
 * @finish: where a thunk goes when its node has returned
 * @reading: where unread.c goes on to
 * @unwatched: where the code that looks at @watched goes on to
 * @countdown: where the gap to the next sample is kept while none is open
 * @watched: the heads that must not move during a bracket; NULL ends the list
 * @watched_sum: what they add up to, modulo 2^32
 * @nr_gaps: how many lengths of gap between samples there are to draw from
 * @nr_nodes: brackets of ids that are below this may close on the fast path
 * @flat_nr_nodes: what that is while no bracket has inner ones
 * @squares: from a record to its squares, or 0 if the fast path adds none
 * @stats: node 0's busy stats
 * @nr_unread: an unread call of an id below this may be added to its summary at once
 * @nr_counters: in the event set
 * @stats_size: bytes in a node's busy stats, and in its empty stats
 * @flags: the measurement's PMCNODE_WITH_*
 * @cpu: that the thread was on, if only some are measured
 * @offsets: by opener
 * @origin: for inner brackets
 * @flat_origin: for flat ones. It is kept while a mark is open.
 * @flat_generation: the one that @flat_origin is from
 * @leaf_sums: for &tracking.sums
 * @leaf_cost: what each inner bracket costs in leaf.c, by closer; see inner_cost_of()
 * @leaf_generation: the one in which leaf.c may take inner brackets
 * @generation: entry @nr_counters has the generation in which flat marks may
 *		open, and the others have none. So a begin that was about to run
 *		the variant for another number of counters finds it out of date.
 * @refreshed: the generation for which all this holds
 */
struct fast_path {
	struct pmcnode_thread call_site;
	const struct variant *variant;
	struct thunk thunk[NR_CALL_WAYS];
	bracket_fn *finish;
	struct entries reading;
	struct entries unwatched;
	int64_t *countdown;
	const __u64 *watched[MAX_WATCHED + 1];
	uint64_t nr_gaps;
	uint64_t nr_nodes;
	uint64_t flat_nr_nodes;
	uint64_t squares;
	char *stats;
	uint64_t nr_unread;
	uint32_t watched_sum;
	uint32_t nr_counters;
	uint32_t stats_size;
	uint32_t flags;
	uint64_t cpu;
	struct record_offsets offsets[PMCNODE_NR_OPENERS];
	struct origin origin;
	struct origin flat_origin;
	uint64_t flat_generation;
	uint64_t leaf_sums;
	const struct pmcnode_record *leaf_cost[PMCNODE_NR_OPENERS];
	uint64_t leaf_generation;
	uint64_t generation[PMCNODE_MAX_COUNTERS + 1];
	uint64_t refreshed;
};

/**
 * struct nesting - the brackets inside the outermost one; see nesting.c
 * @inner: a running sum of those that have closed, each with its whole cost
 * @nr_inner: how many have opened
 * @opened_tsc: when the one that closed last did
 * @closed_tsc: and when it closed
 * @forgot_tsc: when an outermost mark was last taken to be abandoned
 * @overlap_tsc: when a bracket last closed out of its turn, or 0
 * @holder: the tracked mark that the event sets wait for, or NULL
 * @held_in: the generation in which that was opened
 * @tree: changes whenever the outermost bracket is closed or forgotten
 * @seen: the thread has nested brackets in this measurement
 * @last_closed: the stats_number() of the bracket that closed last
 * @ended_by: by @tree, that of the outermost bracket of the latest ones; or 0
 */
struct nesting {
	struct totals inner;
	uint64_t nr_inner;
	uint64_t opened_tsc;
	uint64_t closed_tsc;
	uint64_t forgot_tsc;
	uint64_t overlap_tsc;
	const struct mark *holder;
	uint64_t held_in;
	uint32_t tree;
	uint32_t seen;
	uint64_t last_closed;
	uint32_t ended_by[8];
};

/**
 * struct calibration - the empty brackets by which a thread learns their cost
 * @run: runs one, as the program's compiler built it
 * @mark: they all use this, and that is how the slow path knows them
 * @inner: for the brackets inside those
 * @set: the event set that the last one was read in, or PMCNODE_NO_SET
 * @opener: what had opened it
 * @counts: what it counted but for inner ones, by position, and then its clocks
 */
struct calibration {
	pmcnode_probe_fn *run;
	struct pmcnode_mark mark;
	struct pmcnode_mark inner;
	uint32_t set;
	uint32_t opener;
	uint32_t counts[PMCNODE_MAX_COUNTERS + 1];
};

/**
 * struct pace - how many brackets are read under a budget; see pace.c
 * @period: one in so many
 * @favoured: or in so many, for the outermost that is open; see pmcnode_favour()
 * @nudges: &pmcnode_control.nudges as the thread last saw it
 * @credit: the clocks that it has saved up, as of the window's start
 * @usual: what a reading costs
 * @window_tsc: when the window began
 * @window_cost: what its readings have cost
 * @window_readings: how many they are
 */
struct pace {
	uint32_t period;
	uint32_t favoured;
	uint32_t nudges;
	int64_t credit;
	uint64_t usual;
	uint64_t window_tsc;
	uint64_t window_cost;
	uint64_t window_readings;
};

/* In &handle.gap: the last begin was a sample, and the next gap is yet to be drawn. */
#define NO_GAP	(-1)

/**
 * struct handle - all that an attached thread's brackets need
 * @fast: what they run with
 * @random: the state of the sampler's generator
 * @gap: the countdown to the next sample while the library has it, or NO_GAP
 * @staged: the next @fast, while refresh.c builds it
 * @measurement: the one that the countdown, @nesting and @touched are for, or 0
 * @in_use: the last two measurements whose memory the thread has looked at,
 *	    the later one first. The helper leaves that mapped.
 * @pace: see there
 * @nesting: see there
 * @stack: just below the frame of the function that last began on the slow path
 * @scratch: the number of the last slot that was taken
 * @slice: the time slice that @touched is for
 * @touched: the head of a list of the records that have had brackets in it
 * @drop_before: a bracket that opened before this generation is dropped, as when
 *		 its events have moved to other counters since
 * @nr_nodes: the graph's count of them
 * @calibration: see there
 *
 * Only the thread and its signal handlers write it. A handler may interrupt the
 * library anywhere, and may never return, so there is no "busy" flag here.
 */
struct handle {
	struct fast_path fast;
	uint64_t random;
	int64_t gap;
	struct fast_path staged;
	uint64_t measurement;
	uint64_t in_use[2];
	struct pace pace;
	struct nesting nesting;
	uintptr_t stack;
	__u64 scratch;
	uint64_t slice;
	uint64_t touched;
	uint64_t drop_before;
	const uint32_t *nr_nodes;
	struct calibration calibration;
};

static_assert(sizeof(struct handle) <= PMCNODE_LEAST_PAGE, "the handle has a page");
static_assert(sizeof(struct session) <= PMCNODE_LEAST_PAGE, "so has the session");

PMCNODE_INLINE void *thread_page(const struct handle *self, uintptr_t at)
{
	return (void *)((uintptr_t)self - HANDLE_AT + at);
}

PMCNODE_INLINE const struct pmcnode_state *state_of(const struct handle *self)
{
	return thread_page(self, 0);
}

PMCNODE_INLINE struct session *session_of(const struct handle *self)
{
	return thread_page(self, SESSION_AT);
}

PMCNODE_INLINE const struct pmcnode_control *control_of(const struct handle *self)
{
	return &((struct pmcnode_shared *)thread_page(self, SHARED_AT))->control;
}

PMCNODE_INLINE struct pmcnode_progress *progress_of(const struct handle *self)
{
	return &((struct pmcnode_shared *)thread_page(self, SHARED_AT))->progress;
}

#endif /* PMCNODE_HANDLE_H */
