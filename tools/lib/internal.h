/* SPDX-License-Identifier: MIT */
/*
 * The library's private types. To learn how a bracket works, read the inline
 * calls in pmcnode.h, then reference.c, open.c and slow.c.
 */
#ifndef PMCNODE_INTERNAL_H
#define PMCNODE_INTERNAL_H

#include <assert.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stddef.h>
#include <linux/pmcnode.h>

#include "call.h"

/*
 * All that a bracket can run is in one section, which pmcnode_attach() faults
 * in, and calls nothing outside it.
 */
#define __bracket	__attribute__((__section__("pmcnode_text")))

#define READ_ONCE(x)		__atomic_load_n(&(x), __ATOMIC_RELAXED)
#define WRITE_ONCE(x, value)	__atomic_store_n(&(x), value, __ATOMIC_RELAXED)

/*
 * The longest bracket for the fast path: one that cannot add 2^32 to a counter.
 * A counter gains at most 255 in a cycle, and no core runs four times as fast
 * as its TSC.
 */
#define SHORT_CLOCKS		(1U << 22)

/* The generator that draws the gaps between samples. imul takes only 31 bits. */
#define RANDOM_MULTIPLIER	0x6c078965

/* The countdown and &pmcnode_progress.nr_tallies while measuring is off. */
#define SKIP_OFF		(PMCNODE_SKIP_DIVERTED / 2)
#define TALLIES_OFF		INT64_MIN

/**
 * struct record_offsets - where one event set's records are, for one opener
 * @wide: 0. A close sets bits here if a count does not fit in 32 bits.
 * @record: from the handle to the record in node 0's busy stats
 * @histograms: added to any such record's offset, gives the address of the
 *		histograms in the same stats
 */
struct record_offsets {
	uint32_t wide;
	uint32_t record;
	uint64_t histograms;
} __attribute__((__packed__, __aligned__(4)));

/* A tracked mark has no record, and this in @wide, so it closes on the slow path. */
#define TRACKED_WIDE		(1U << 30)

/* What brackets have counted. Software events are few, and kept modulo 2^32. */
struct totals {
	uint64_t counts[PMCNODE_MAX_COUNTERS];
	uint64_t clocks;
	uint32_t software[PMCNODE_NR_SOFTWARE];
};

enum {
	TRACK_OUTERMOST	= 1 << 0,
	TRACK_HOLDS	= 1 << 1,	/* the event sets wait for it */
	TRACK_DROPPED	= 1 << 2,	/* it opened during a rotation request */
	TRACK_UNSAMPLED	= 1 << 3,	/* it is read only for the sake of others */
	TRACK_QUICK	= 1 << 4,	/* leaf.c opened it, and read nothing on entry */
};

/**
 * struct tracking - the rest of a mark that open.c or leaf.c has opened
 * @base: the module's bases for the opening readings
 * @inner: &nesting.inner then
 * @entry: the low halves of the thread's counts as the begin was entered
 * @entry_tsc: likewise
 * @sums: with TRACK_QUICK, in place of that: from the handle to where node 0's
 *	  busy call would be added
 * @software: likewise, at the opening
 * @flags: TRACK_*
 * @tree: &nesting.tree then
 */
struct tracking {
	uint64_t base[PMCNODE_MAX_COUNTERS];
	struct totals inner;
	uint32_t entry[PMCNODE_MAX_COUNTERS];
	union {
		uint32_t entry_tsc;
		uint32_t sums;
	};
	uint32_t software[PMCNODE_NR_SOFTWARE];
	uint32_t flags;
	uint32_t tree;
};

/**
 * struct mark - a &struct pmcnode_mark from the inside
 * @gate: the generation in which it was opened. A begin that must start again,
 *	  because that has moved, inverts its bits.
 * @node: from the call that closes it
 * @offsets: of the records that it belongs in
 * @packets: from the call that closes it
 * @tsc: at the opening
 * @opening: each counter's reading then, by position in the event set
 * @software: the software events then, if any is selected
 * @tracking: in place of that, in a tracked mark
 * @clocks: its length. The fast path leaves this and the rest for slow.c.
 * @end_generation: the generation just before the closing reading
 * @counts: the low half of each closing reading less the opening one
 *
 * The fast path opens a mark only when no other that was read is open. Such a
 * mark is flat, and its bases stay in the handle. All others are tracked.
 */
struct mark {
	int64_t gate;
	uint32_t node;
	struct record_offsets offsets;
	uint32_t packets;
	uint64_t tsc;
	uint64_t opening[PMCNODE_MAX_COUNTERS];
	union {
		uint64_t software[PMCNODE_NR_SOFTWARE];
		struct tracking tracking;
	};

	uint64_t clocks;
	uint64_t end_generation;
	uint32_t counts[PMCNODE_MAX_COUNTERS];
} __attribute__((__may_alias__));

typedef void bracket_fn(struct pmcnode_thread *self, struct pmcnode_mark *mark);

/**
 * struct variant - the fast path for one number of counters
 * @begin: see &struct pmcnode_thread
 * @read: the end of that, which reads the counters
 * @end: without and with sampling, and then without and with histograms
 * @next: likewise
 */
struct variant {
	bracket_fn *begin;
	bracket_fn *read;
	bracket_fn *end[2][2];
	bracket_fn *next[2][2];
};

/**
 * struct fast_path - what the fast path caches of the module's state
 * @call_site: the part that the inline calls use
 * @variant: the code for this event set
 * @thunk: likewise, for each of @call_site.call
 * @nr_gaps: how many lengths of gap between samples there are to draw from
 * @nr_nodes: brackets of ids that are below this may close on the fast path
 * @flat_nr_nodes: what that is while no bracket has inner ones
 * @squares: from a record to its squares, or 0 if the fast path adds none
 * @stats: node 0's busy stats
 * @nr_unread: an unread call of an id below this may be added to its summary at once
 * @nr_counters: in the event set
 * @stats_size: bytes in a node's busy stats, and in its empty stats
 * @flags: the measurement's PMCNODE_START_*
 * @software_mask: and its software events
 * @offsets: by opener
 * @index: for rdpmc, by position
 * @base: the module's, by position. They are kept while a mark is open.
 * @base_generation: the one that they are from
 * @generation: entry @nr_counters has the generation in which flat marks may
 *		open, and the others are 0. So a begin that was about to run
 *		the variant for another number of counters finds it out of date.
 * @leaf_sums: for &tracking.sums
 * @leaf_generation: the one in which leaf.c may take inner brackets, or 0
 * @leaf_cost: what each then costs, by closer; see inner_cost_of()
 * @refreshed: the generation for which all this holds
 */
struct fast_path {
	struct pmcnode_thread call_site;
	const struct variant *variant;
	struct thunk thunk[NR_CALL_WAYS];
	uint64_t nr_gaps;
	uint64_t nr_nodes;
	uint64_t flat_nr_nodes;
	uint64_t squares;
	char *stats;
	uint64_t nr_unread;
	uint32_t nr_counters;
	uint32_t stats_size;
	uint32_t flags;
	uint32_t software_mask;
	struct record_offsets offsets[PMCNODE_NR_FORMS];
	uint32_t index[PMCNODE_MAX_COUNTERS];
	uint64_t base[PMCNODE_MAX_COUNTERS];
	uint64_t base_generation;
	uint64_t leaf_sums;
	const struct pmcnode_record *leaf_cost[PMCNODE_NR_FORMS];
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
 * @holder: the tracked mark that the event sets wait for, or NULL
 * @held_in: the generation in which that was opened
 * @tree: changes whenever the outermost bracket is closed or forgotten
 * @seen: the thread has nested brackets in this measurement
 * @nr_first: how many are left of its first NR_FIRST_READ outermost brackets
 */
struct nesting {
	struct totals inner;
	uint64_t nr_inner;
	uint64_t opened_tsc;
	uint64_t closed_tsc;
	uint64_t forgot_tsc;
	const struct mark *holder;
	uint64_t held_in;
	uint32_t tree;
	uint16_t seen;
	uint16_t nr_first;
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

/* A thread's switches and page faults in one generation, modulo 2^32. */
struct software_then {
	uint64_t generation;
	uint32_t switches;
	uint32_t faults;
};

#define HISTORY_SIZE	64

/**
 * struct handle - all that an attached thread's brackets need
 * @fast: what they run with
 * @random: the state of the sampler's generator
 * @gap: the countdown to the next sample while the library has it, or NO_GAP
 * @handed_in: the generation in which call sites last got the countdown
 * @staged: the next @fast, while refresh.c builds it
 * @measurement: the one that the countdown, @nesting and @touched are for, or 0
 * @nesting: see there
 * @stack: just below the frame of the function that last began on the slow path
 * @turn: the time slice that @touched is for
 * @touched: the head of a list of the records that have had brackets in it
 * @drop_before: a bracket that opened before this generation is dropped, as when
 *		 @fast.index has changed since
 * @slots: the module's, by CPU
 * @graph: that it is attached to
 * @calibration: see there
 * @history: for spikes; see recent.c
 *
 * Only the thread and its signal handlers use it. A handler may interrupt the
 * library anywhere, and may never return, so there is no "busy" flag here.
 */
struct handle {
	struct fast_path fast;
	uint64_t random;
	int64_t gap;
	uint64_t handed_in;
	struct fast_path staged;
	uint64_t measurement;
	struct nesting nesting;
	uintptr_t stack;
	uint64_t turn;
	uint64_t touched;
	uint64_t drop_before;
	const struct pmcnode_slot *slots;
	const struct pmcnode *graph;
	struct calibration calibration;
	struct software_then history[HISTORY_SIZE];
};

/**
 * struct snapshot - all that the module says, from one generation
 * @state: the thread's
 * @slot: that of its CPU
 * @buffer: the measurement's record buffer
 */
struct snapshot {
	struct pmcnode_state state;
	struct pmcnode_slot slot;
	char *buffer;
};

/**
 * struct closed - a closed bracket
 * @call: what it counted; @call.set is PMCNODE_NO_SET if it is dropped
 * @inner: how much of that was in inner brackets, if @nested
 * @opener: its PMCNODE_FORM_*
 * @partial: the node will resume
 * @nested: it had inner brackets
 * @tangled: what they counted is not known
 * @stats: the node's busy or empty stats, whichever it belongs in
 */
struct closed {
	struct pmcnode_call call;
	struct totals inner;
	uint32_t opener;
	bool partial;
	bool nested;
	bool tangled;
	char *stats;
};

/**
 * struct helper - the thread that tells subscribers of starts and stops
 * @setup: held to add or remove a subscriber, and so to start or end @thread
 * @calls: held to call one, and over the next two. Taken after @setup, and
 *	   before pmcnode_lock().
 * @subscribers: a list; there is a thread while it is not empty
 * @measurement: the id of the one that is running, or 0
 * @wake: an eventfd that ends the thread's sleep
 * @thread: the helper
 * @tid: its id
 * @placeable: it has not ended; under pmcnode_lock()
 * @home: the CPUs of the thread that started it
 */
struct helper {
	pthread_mutex_t setup;
	pthread_mutex_t calls;
	struct subscriber *subscribers;
	uint64_t measurement;
	int wake;
	pthread_t thread;
	pid_t tid;
	bool placeable;
	cpu_set_t home;
};

/**
 * struct pmcnode - the process's graph, under pmcnode_lock()
 * @fd: the device, or -1 if inert
 * @error: for pmcnode_error()
 * @references: opens less closes, and one for each handle
 * @slots: the mapping that lets this process use rdpmc, or NULL
 * @slots_size: in bytes
 * @nodes: a tsearch() tree, by name
 * @nr_nodes: how many
 * @first: the nodes again, as a list in the order of their ids
 * @last: the end of that list
 * @waiting: the device could not be opened, but may be later
 * @marker: while waiting, a mapping by which the tool can see that; or NULL
 * @helper: see there
 * @name: the program's
 */
struct pmcnode {
	int fd;
	int error;
	unsigned int references;
	struct pmcnode_slot *slots;
	size_t slots_size;
	void *nodes;
	uint32_t nr_nodes;
	struct graph_node *first;
	struct graph_node *last;
	bool waiting;
	void *marker;
	struct helper helper;
	char name[PMCNODE_NAME_SIZE];
};

/*
 * A thread's memory is one range, so that the handle's address finds it all:
 *
 *	0		struct pmcnode_state	the module's; read-only
 *	HANDLE_AT	struct handle		private
 *	RECORDS_AT	struct pmcnode_progress	shared with the module
 *	BUFFERS_AT	two record buffers	likewise
 */
#define HANDLE_AT	PMCNODE_PAGE_SIZE
#define RECORDS_AT	(HANDLE_AT + PMCNODE_PAGE_SIZE)
#define BUFFERS_AT	(RECORDS_AT + PMCNODE_PAGE_SIZE)
#define THREAD_SIZE	((size_t)RECORDS_AT + PMCNODE_RECORDS_SIZE)

static_assert(sizeof(struct handle) <= RECORDS_AT - HANDLE_AT, "the handle has a page");
static_assert(sizeof(struct mark) <= sizeof(struct pmcnode_mark), "the mark fits");

PMCNODE_INLINE const struct pmcnode_state *state_of(const struct handle *self)
{
	return (const void *)((uintptr_t)self - HANDLE_AT);
}

PMCNODE_INLINE struct pmcnode_progress *progress_of(struct handle *self)
{
	return (void *)((uintptr_t)self - HANDLE_AT + RECORDS_AT);
}

/* The busy or empty stats of @node; -1 is the spare node. */
PMCNODE_INLINE char *stats_of(const struct snapshot *now, int64_t node, bool empty)
{
	return now->buffer + pmcnode_stats_offset(&now->state.shape, node, empty);
}

/* From any stats to the record of the event set that is counting. */
PMCNODE_INLINE uint64_t record_offset(const struct snapshot *now, uint32_t opener)
{
	return pmcnode_record_offset(&now->state.shape,
				     pmcnode_record_index(now->state.set, opener));
}

/* What &record_offsets.record is for @opener. */
PMCNODE_INLINE uint32_t flat_record(const struct handle *self, const struct snapshot *now,
				    uint32_t opener)
{
	return (uint32_t)(stats_of(now, 0, false) + record_offset(now, opener) - (char *)self);
}

PMCNODE_INLINE struct pmcnode_cost *cost_of(const struct snapshot *now)
{
	return (struct pmcnode_cost *)(void *)now->buffer + now->state.set;
}

/* The @section of @record that is named by its PMCNODE_START_* flag. */
PMCNODE_INLINE void *section_of(const struct snapshot *now, void *record, uint32_t section)
{
	return (char *)record +
	       pmcnode_section_offset(&now->state.shape, now->state.flags, section);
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

	return way == INNER_SLOW ? record : section_of(now, record, PMCNODE_START_SELF);
}

/* Does the fast path read the counters on which the event set is now? */
PMCNODE_INLINE bool reads_right_counters(const struct handle *self, const struct snapshot *now)
{
	for (uint32_t i = 0; i < now->slot.nr_counters; i++)
		if (READ_ONCE(self->fast.index[i]) != now->slot.index[i])
			return false;
	return true;
}

/* The sums of the counters in @record, or in a section of the same layout. */
PMCNODE_INLINE __u64 *counts_of(const struct snapshot *now, struct pmcnode_record *record)
{
	return record->counts + (now->state.flags & PMCNODE_START_HISTOGRAM ? PMCNODE_FIT_SUMS : 0);
}

/* The bits of a difference of two readings that are valid. */
PMCNODE_INLINE uint64_t mask_of(const struct snapshot *now, uint32_t position)
{
	return UINT64_MAX >> (64 - now->slot.width[position]);
}

PMCNODE_INLINE bool is_tracked(const struct mark *mark)
{
	return !mark->offsets.record;
}

PMCNODE_INLINE uint32_t track_flags(const struct mark *mark)
{
	return is_tracked(mark) ? mark->tracking.flags : 0;
}

/* A mark that is at most so far below the stack pointer is of a call that has returned. */
#define DEAD_STACK	8192

/* Is the mark at @address overlaid by the new @mark, or gone with its stack frame? */
PMCNODE_INLINE bool is_gone(const struct handle *self, uintptr_t address, const struct mark *mark)
{
	bool overlaid = address - (uintptr_t)mark + sizeof(struct pmcnode_mark) - 1 <
			2 * sizeof(struct pmcnode_mark) - 1;

	return overlaid | (self->stack - address < DEAD_STACK);
}

PMCNODE_INLINE bool is_calibration(const struct handle *self, const void *mark)
{
	return mark == &self->calibration.mark || mark == &self->calibration.inner;
}

/* Is all that was read since @now was taken from its generation? */
PMCNODE_INLINE bool is_current(const struct handle *self, const struct snapshot *now)
{
	__asm__ __volatile__("" : : : "memory");
	return READ_ONCE(state_of(self)->generation) == now->state.generation;
}

#define NR_FIRST_READ	64

/*
 * An unsampled outer bracket cannot tell which samples of a profile are its own.
 * So a thread that nests then reads every bracket, and keeps only its sample.
 * Unread brackets do not show that they nest, so the first few are all read too.
 */
PMCNODE_INLINE bool reads_all(const struct handle *self, const struct snapshot *now)
{
	return now->state.sample > 1 && now->state.flags & PMCNODE_START_PROFILE &&
	       (self->nesting.seen || self->nesting.nr_first);
}

/*
 * One instruction, so that a signal handler cannot lose it. x86 makes stores
 * visible in order, and the compiler keeps these in theirs.
 */
PMCNODE_INLINE void add(__u64 *sum, uint64_t value)
{
	__asm__ __volatile__("addq %1, %0" : "+m" (*sum) : "er" (value) : "cc");
}

/* For a struct that may change meanwhile, and with no call of memcpy(). */
#define COPY_WORDS(to, from) \
	copy_words((void *)&(to), (const void *)&(from), sizeof(to) / 8)

struct word {
	uint64_t value;
} __attribute__((__may_alias__));

typedef uint64_t two_words __attribute__((__vector_size__(16), __aligned__(8), __may_alias__));

PMCNODE_INLINE void copy_words(struct word *to, const struct word *from, size_t count)
{
#pragma GCC unroll 32
	for (size_t i = 0; i + 1 < count; i += 2) {
		two_words pair;

		__asm__ __volatile__("movups %1, %0" : "=x" (pair) : "m" (*(two_words *)&from[i]));
		*(two_words *)&to[i] = pair;
	}
	if (count % 2)
		to[count - 1].value = READ_ONCE(from[count - 1].value);
}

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
	OPENING_FLAT,		/* the fast path will take it now */
	OPENING_TRACKED,	/* only the counters have yet to be read */
};

/* layout1.c exports these. */
void pmcnode_close_unread(struct pmcnode_thread *self, struct pmcnode_mark *mark, uint32_t node,
			  uint32_t packets);
void pmcnode_next_unread(struct pmcnode_thread *self, struct pmcnode_mark *mark, int node,
			 unsigned int packets);

#pragma GCC visibility push(hidden)

/* The linker provides these, under names that are reserved to it. */
extern const char text_start[] __asm__("__start_pmcnode_text");
extern const char text_stop[] __asm__("__stop_pmcnode_text");

/* fast.S: by number of counters, and then without and with fences. */
extern const struct variant pmcnode_variants[PMCNODE_MAX_COUNTERS + 1][2];
bracket_fn pmcnode_begin_again, pmcnode_begin_software;

/* reference.c, which only the tests link */
bracket_fn pmcnode_reference_begin, pmcnode_reference_end, pmcnode_reference_next;

/* refresh.c */
void pmcnode_set_up(struct handle *self, uint64_t seed);
bool pmcnode_snapshot(struct handle *self, struct snapshot *now);
bool pmcnode_refresh(struct handle *self, struct snapshot *now);
void pmcnode_invalidate(struct handle *self);
bool pmcnode_tracks_all(const struct handle *self, const struct snapshot *now);

/* open.c */
enum opening pmcnode_begin_slow(struct handle *self, struct mark *mark);
void pmcnode_rest(struct handle *self);
bracket_fn pmcnode_reopen;

/* leaf.c: these two fall back on the slow path. */
enum opening pmcnode_begin_leaf(struct handle *self, struct mark *mark);
void pmcnode_close_leaf(struct handle *self, struct mark *mark, uint32_t closer);
void pmcnode_allow_leaves(struct handle *self, const struct snapshot *now);

/* slow.c */
void pmcnode_close_slow(struct handle *self, struct mark *mark, uint32_t closer);

/* sampling.c */
void pmcnode_start_countdown(struct handle *self, const struct snapshot *now);
void pmcnode_take_countdown(struct handle *self);
bool pmcnode_is_sample(struct handle *self, const struct snapshot *now);
void pmcnode_hand_countdown(struct handle *self, const struct snapshot *now);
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

/* squares.c */
void pmcnode_add_squares(struct handle *self, const struct snapshot *now,
			 struct pmcnode_record *record, const struct pmcnode_call *call);
void pmcnode_end_turn(struct handle *self, const struct snapshot *now);

/* layout1.c */
void pmcnode_serve_layout_1(struct pmcnode_thread *self);

/* claim.c */
void pmcnode_claim_samples(struct handle *self, const struct snapshot *now, uint64_t opened,
			   uint32_t node);

/* recent.c */
void pmcnode_expect_spikes(struct handle *self, const struct snapshot *now);
uint64_t pmcnode_keep_recent(struct handle *self, const struct snapshot *now,
			     const struct mark *mark, const struct pmcnode_call *call,
			     struct pmcnode_summary *summary);

/* calibrate.c */
bool pmcnode_needs_calibration(const struct snapshot *now);
void pmcnode_calibrate(struct handle *self, const struct snapshot *now);
bool pmcnode_needs_inner_cost(const struct snapshot *now);
void pmcnode_calibrate_inner(struct handle *self, const struct snapshot *now);

/* graph.c */
void pmcnode_lock(void);
void pmcnode_unlock(void);
void pmcnode_release(struct pmcnode *graph);
bool pmcnode_layout_matches(unsigned int layout);
bool pmcnode_connect_late(struct pmcnode *graph);
void pmcnode_mark_waiting(struct pmcnode *graph);

/* thread.c */
void pmcnode_connect_threads(struct pmcnode *graph);
void pmcnode_worker_cpus(const struct pmcnode *graph, int most, cpu_set_t *all);

/* place.c */
void pmcnode_place_helper(struct pmcnode *graph);

#pragma GCC visibility pop

#endif /* PMCNODE_INTERNAL_H */
