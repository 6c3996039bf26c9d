/* SPDX-License-Identifier: MIT */
/*
 * The library's private types. To learn how a bracket works, read the inline
 * calls in pmcnode.h, then reference.c, refresh.c and slow.c.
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

/* The generator that draws the gaps between samples. */
#define RANDOM_MULTIPLIER	0xd1342543de82ef95

/**
 * struct record_offsets - where one event set's records are, for one opener
 * @record: from the handle to the record in node 0's busy stats
 * @opener: the PMCNODE_FORM_* that they are for
 * @histograms: added to any such record's offset, gives the address of the
 *		histograms in the same stats
 */
struct record_offsets {
	uint32_t record;
	uint32_t opener;
	uint64_t histograms;
};

/**
 * struct mark - a &struct pmcnode_mark from the inside
 * @gate: the generation in which it was opened; negated if nothing was read
 * @node: from the call that closes it
 * @packets: likewise
 * @tsc: at the opening
 * @offsets: of the records that it belongs in
 * @opening: each counter's reading then, by position in the event set
 * @base: the module's bases for those readings
 * @software: the software events at the opening, if any is selected
 * @clocks: its length. The fast path leaves this and the rest for slow.c.
 * @closing: each counter's reading at the close
 * @end_generation: the generation just before the closing reading
 */
struct mark {
	int64_t gate;
	uint32_t node;
	uint32_t packets;
	uint64_t tsc;
	struct record_offsets offsets;
	uint64_t opening[PMCNODE_MAX_COUNTERS];
	uint64_t base[PMCNODE_MAX_COUNTERS];
	uint64_t software[PMCNODE_NR_SOFTWARE];

	uint64_t clocks;
	uint64_t closing[PMCNODE_MAX_COUNTERS];
	uint64_t end_generation;
} __attribute__((__may_alias__));

typedef void open_fn(struct pmcnode_thread *self, struct pmcnode_mark *mark, int64_t gate);
typedef void close_fn(struct pmcnode_thread *self, struct pmcnode_mark *mark);

/**
 * struct variant - the fast path for one number of counters
 * @begin: see &struct pmcnode_thread
 * @end: without and with histograms
 * @next: likewise
 * @sampled_next: as @next while sampling, when the next bracket is seldom read
 */
struct variant {
	open_fn *begin;
	close_fn *end[2];
	close_fn *next[2];
	close_fn *sampled_next[2];
};

/**
 * struct fast_path - what the fast path caches of the module's state
 * @call_site: the part that the inline calls use
 * @open: all of a begin but the drawing of the next sample
 * @read: the part of that which reads the counters
 * @thunk: as @open, for each of @call_site.call
 * @nr_gaps: how many lengths of gap between samples there are to draw from
 * @nr_counters: in the event set
 * @stats_size: bytes in a node's busy stats, and in its empty stats
 * @flags: the measurement's PMCNODE_START_*
 * @software_mask: and its software events
 * @offsets: by opener
 * @index: for rdpmc, by position
 * @base: the module's, by position
 * @generation: entry @nr_counters has the generation for which all this holds,
 *		and the others are 0. So a begin that was about to run the
 *		variant for another number of counters finds it out of date.
 */
struct fast_path {
	struct pmcnode_thread call_site;
	open_fn *open;
	open_fn *read;
	pmcnode_thunk_t *thunk[NR_CALL_WAYS];
	uint64_t nr_gaps;
	uint32_t nr_counters;
	uint32_t stats_size;
	uint32_t flags;
	uint32_t software_mask;
	struct record_offsets offsets[PMCNODE_NR_FORMS];
	uint32_t index[PMCNODE_MAX_COUNTERS];
	uint64_t base[PMCNODE_MAX_COUNTERS];
	uint64_t generation[PMCNODE_MAX_COUNTERS + 1];
};

/**
 * struct calibration - the empty brackets by which a thread learns their cost
 * @run: runs one, as the program's compiler built it
 * @mark: they all use this, and that is how the slow path knows them
 * @set: the event set that the last one was read in, or PMCNODE_NO_SET
 * @opener: what had opened it
 * @counts: what it counted, by position, and then its clocks
 */
struct calibration {
	pmcnode_probe_fn *run;
	struct pmcnode_mark mark;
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
 * @staged: the next @fast, while refresh.c builds it
 * @measurement: the one that the countdown to the next sample is for
 * @moved_at: the generation in which @fast.index last changed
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
	struct fast_path staged;
	uint64_t measurement;
	uint64_t moved_at;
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

/* Does the fast path read the counters on which the event set is now? */
PMCNODE_INLINE bool reads_right_counters(const struct handle *self, const struct snapshot *now)
{
	for (uint32_t i = 0; i < now->slot.nr_counters; i++)
		if (READ_ONCE(self->fast.index[i]) != now->slot.index[i])
			return false;
	return true;
}

/* The module waits for a bracket to close before it rotates the event sets. */
PMCNODE_INLINE bool rotation_requested(struct handle *self, const struct snapshot *now)
{
	return now->state.knock && progress_of(self)->closed != now->state.turn;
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

PMCNODE_INLINE void copy_words(struct word *to, const struct word *from, size_t count)
{
	for (size_t i = 0; i < count; i++)
		to[i].value = READ_ONCE(from[i].value);
}

#pragma GCC visibility push(hidden)

/* The linker provides these, under names that are reserved to it. */
extern const char text_start[] __asm__("__start_pmcnode_text");
extern const char text_stop[] __asm__("__stop_pmcnode_text");

/* fast.S: by number of counters, and then without and with fences. */
extern const struct variant pmcnode_variants[PMCNODE_MAX_COUNTERS + 1][2];
open_fn pmcnode_begin_again, pmcnode_begin_sample, pmcnode_begin_software;

/* reference.c, which only the tests link */
open_fn pmcnode_reference_begin;
close_fn pmcnode_reference_end, pmcnode_reference_next;

/* refresh.c */
bool pmcnode_snapshot(struct handle *self, struct snapshot *now);
bool pmcnode_refresh(struct handle *self, struct snapshot *now);
void pmcnode_invalidate(struct handle *self);
int64_t pmcnode_begin_slow(struct handle *self, const struct pmcnode_mark *mark);
close_fn pmcnode_reopen;

/* slow.c */
void pmcnode_close_slow(struct handle *self, const struct mark *mark);

/* claim.c */
void pmcnode_claim_samples(struct handle *self, const struct snapshot *now, int64_t gate,
			   uint32_t node);

/* recent.c */
void pmcnode_expect_spikes(struct handle *self, const struct snapshot *now);
uint64_t pmcnode_keep_recent(struct handle *self, const struct snapshot *now,
			     const struct mark *mark, const struct pmcnode_call *call,
			     struct pmcnode_summary *summary);

/* calibrate.c */
bool pmcnode_needs_calibration(const struct snapshot *now);
void pmcnode_calibrate(struct handle *self, const struct snapshot *now);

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
