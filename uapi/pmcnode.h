/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * /dev/pmcnode: its ioctls and the memory that it maps.
 *
 * Every argument begins with its own size, and may grow at its end. Fields
 * that the module writes begin with out_. Reserved fields must be zero.
 * Documentation/ioctls.md has the order of the calls and every errno.
 */
#ifndef _UAPI_LINUX_PMCNODE_H
#define _UAPI_LINUX_PMCNODE_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define PMCNODE_DEVICE		"/dev/pmcnode"

/* The version of all that is mapped. A program must match it exactly. */
#define PMCNODE_LAYOUT		1

#define PMCNODE_NAME_SIZE	128	/* with the NUL */
#define PMCNODE_MAX_NODES	16384	/* in a program */
#define PMCNODE_MAX_THREADS	1024	/* attached to a program at once */
#define PMCNODE_MAX_TRACKS	4096	/* in a measurement, ended ones too */
#define PMCNODE_MAX_WATCHED	1024	/* programs that one watch measures */
#define PMCNODE_MAX_ORDERS	64	/* standing at once */
#define PMCNODE_MAX_ENDED	16	/* programs whose measurements are kept */
#define PMCNODE_MAX_COUNTERS	12	/* in a set */
#define PMCNODE_MAX_SETS	512
#define PMCNODE_MAX_CORE_TYPES	4
#define PMCNODE_MAX_PROFILE_HZ	20000
#define PMCNODE_MAX_PLACES	(1 << 20)	/* in the profiles of one start */
#define PMCNODE_MAX_OBJECTS	4096	/* in a measurement */
#define PMCNODE_MAX_SELECTORS	1024
#define PMCNODE_MAX_SAMPLE	1000000
#define PMCNODE_MAX_NOTE	(1 << 20)
#define PMCNODE_MIN_ROTATE_NS	1000000ULL
#define PMCNODE_MAX_ROTATE_NS	3600000000000ULL

enum {
	PMCNODE_SW_PAGE_FAULTS,
	PMCNODE_SW_CONTEXT_SWITCHES,
	PMCNODE_SW_CPU_MIGRATIONS,
	PMCNODE_SW_MINOR_FAULTS,
	PMCNODE_SW_MAJOR_FAULTS,
	PMCNODE_SW_EMULATION_FAULTS,
	PMCNODE_NR_SOFTWARE,
};

/* The bytes of IA32_PERF_METRICS. */
#define PMCNODE_NR_METRICS	8

/*
 * Mapped memory
 */

#define PMCNODE_PAGE_SIZE	4096

/* The mmap offset of the slots. Any offset from PMCNODE_OFF_WINDOW is one. */
#define PMCNODE_OFF_SLOTS	0ULL
#define PMCNODE_OFF_WINDOW	(1ULL << 32)

/*
 * A thread's records: a page for &struct pmcnode_progress, then two banks. A
 * measurement gets the bank that the thread cannot still be writing to.
 */
#define PMCNODE_BANK_SIZE	(128U << 20)
#define PMCNODE_RECORDS_SIZE	(PMCNODE_PAGE_SIZE + 2 * PMCNODE_BANK_SIZE)

/**
 * struct pmcnode_slot - what one CPU's counters hold; read-only
 * @nr_counters: how many are counting for the thread that runs there
 * @index: what to give rdpmc for each, in the order of the set
 * @width: how many low bits of a difference of two readings are valid
 * @reserved: zero
 *
 * Written by its own CPU with interrupts off. What a thread reads here holds
 * for it if its generation is the same before and after. An index that was
 * once published does not fault on any CPU, for as long as the slots stay
 * mapped.
 */
struct pmcnode_slot {
	__u32 nr_counters;
	__u32 index[PMCNODE_MAX_COUNTERS];
	__u8 width[PMCNODE_MAX_COUNTERS];
	__u8 reserved[64];
};

/**
 * struct pmcnode_shape - where things are in a bank, in bytes
 * @nodes: from the bank to node 0. The bank begins with a &struct
 *	   pmcnode_cost for each set, and the bracket calibrates itself on a
 *	   spare node that lies just before node 0.
 * @side: the size of a side. A node is its busy side, then its empty side. A
 *	  side begins with its &struct pmcnode_summary, which with
 *	  PMCNODE_START_HISTOGRAM is followed by its &struct pmcnode_tails.
 * @records: from a side to its records, by set and then by form
 * @record: the size of a record
 * @stretches: from a side to a __u64 for each record, which counts the
 *	       suspended stretches among its brackets and is under its guard
 * @nr_sets: sets that have records; 1 when there are no hardware events
 */
struct pmcnode_shape {
	__u32 nodes;
	__u32 side;
	__u32 records;
	__u32 record;
	__u32 stretches;
	__u32 nr_sets;
};

#define PMCNODE_NO_SET		0xffffffffU

/**
 * struct pmcnode_state - what the module tells one thread; read-only
 * @gate: 0 while the thread is not measured, else @generation, negated if
 *	  only a sample of its brackets is to be read
 * @generation: grows whenever anything below changes. It is odd while the
 *		module writes. Each thread's begins at a random place, so that
 *		one thread's mark means nothing to another.
 * @measurement: the id of the measurement
 * @first: the generation at which it began; older brackets are not its own
 * @counting_since: the generation from which @base and the counters have run
 *		    unbroken
 * @clock_since: the same for the TSC, which a system suspend may reset
 * @epoch: how often the measurement has been cleared
 * @turn: grows when the sets rotate
 * @knock: the sets are about to rotate; see &struct pmcnode_progress
 * @flags: the measurement's PMCNODE_START_*
 * @sample: read one bracket in so many
 * @software_mask: the software events that are wanted
 * @cpu: whose slot to read
 * @set: the set that is counting, or PMCNODE_NO_SET if none can just now
 * @bank: the bank of the measurement, 0 or 1
 * @nr_nodes: how many nodes have memory there
 * @shape: of that bank
 * @base: what each counter had counted when it last read zero. A thread's
 *	  count is this plus the reading, to the counter's width.
 * @software: the thread's software events
 * @sampled: the generation that the profile's latest sample began, or 0
 * @sampled_from: from this generation to @sampled, only samples were taken
 * @spike_clocks: a call of more clocks is a spike; 0 if none are kept
 * @tsc_zero_ns: the wall-clock time at which the TSC was 0, in Unix nanoseconds,
 *		 if it had always run at &pmcnode_info.out_tsc_khz. It follows
 *		 the system's clock, and changes with no new generation.
 * @interval: how many intervals readers have begun; likewise
 */
struct pmcnode_state {
	__s64 gate;
	__u64 generation;
	__u64 measurement;
	__u64 first;
	__u64 counting_since;
	__u64 clock_since;
	__u64 epoch;
	__u64 turn;
	__u32 knock;
	__u32 flags;
	__u32 sample;
	__u32 software_mask;
	__u32 cpu;
	__u32 set;
	__u32 bank;
	__u32 nr_nodes;
	struct pmcnode_shape shape;
	__u64 base[PMCNODE_MAX_COUNTERS];
	__u64 software[PMCNODE_NR_SOFTWARE];
	__u64 sampled;
	__u64 sampled_from;
	__u64 spike_clocks;
	__u64 tsc_zero_ns;
	__u64 interval;
};

/* How many brackets may be open over one sample of a profile. */
#define PMCNODE_MAX_CLAIMS	128
#define PMCNODE_CLAIM_NODE_BITS	14

/* A bracket of @node has closed, and wants the samples since generation @opened. */
#define pmcnode_claim(opened, node)	((__u64)(opened) << PMCNODE_CLAIM_NODE_BITS | (node))

/**
 * struct pmcnode_progress - what a thread tells the module
 * @bank: the bank that it may be writing to
 * @entered: the last &pmcnode_state.turn in which it opened a bracket
 * @closed: with PMCNODE_ATTACH_NESTING, it changes when a bracket that the sets
 *	    have waited for closes. Without, it is the last turn in which a
 *	    bracket closed after the knock, which lasts until then.
 * @unrecorded: the last measurement in which it ran a node that had no memory
 * @skip: brackets to pass over before the next one that goes to the library.
 *	  When the gate opens, and at each sample of a profile, the module takes
 *	  PMCNODE_SKIP_DIVERTED off it, unless it is negative.
 * @nr_tallies: call sites count the unsampled calls of ids below this, in the
 *		&struct pmcnode_tallies. The module zeroes it when it changes
 *		@skip, and when the gate shuts.
 * @open: with PMCNODE_ATTACH_NESTING, the address of the outermost open mark
 *	  that was read, with PMCNODE_OPEN_*; or 0
 * @seen: the last generation in which it may have opened a bracket that is read.
 *	  A library that is too old to make claims leaves it at 0.
 * @nr_claims: how many it has made
 * @claims: a ring of the latest, from pmcnode_claim()
 *
 * With PMCNODE_ATTACH_NESTING, the thread drops the brackets that open during
 * a knock. As the knock ends, the sets rotate unless any other is open. These
 * are hints: a thread that lies spoils only its own counts.
 */
struct pmcnode_progress {
	__u64 bank;
	__u64 entered;
	__u64 closed;
	__u64 unrecorded;
	__s64 skip;
	__s64 nr_tallies;
	__u64 open;
	__u64 seen;
	__u64 nr_claims;
	__u64 claims[PMCNODE_MAX_CLAIMS];
};

#define PMCNODE_SKIP_DIVERTED	(1LL << 62)

#define PMCNODE_OPEN_FREE	(1U << 0)	/* the sets need not wait */
#define PMCNODE_OPEN_NESTED	(1U << 1)	/* there have been brackets inside it */

/*
 * A guard counts in steps of PMCNODE_STEP. Its low bits are how many updates
 * of the fields under it are under way. A reader takes a copy between two
 * equal readings of the guard whose low bits are zero.
 */
#define PMCNODE_STEP		16

/* What opened a bracket, which decides how much of our own cost is in it. */
enum {
	PMCNODE_FORM_BEGIN,
	PMCNODE_FORM_NEXT,
	PMCNODE_NR_FORMS,
};

/**
 * struct pmcnode_record - the brackets of one node, side, set and form
 * @brackets: a guard that counts them, over all below but @limit
 * @packets: their sum
 * @clocks: their sum
 * @limit: a bracket of this many clocks or more leaves the fast path. The
 *	   module zeroes it on a clear or a new interval, and writes nothing else
 *	   in a bank.
 * @counts: a sum for each counter of the set. With PMCNODE_START_HISTOGRAM,
 *	    the sums of packets * clocks and of packets * packets come first.
 */
struct pmcnode_record {
	__u64 brackets;
	__u64 packets;
	__u64 clocks;
	__u64 limit;
	__u64 counts[];
};

#define PMCNODE_FIT_SUMS	2

/**
 * struct pmcnode_summary - the rest of a side
 * @skipped: a guard that counts brackets in which nothing was read, over the
 *	     next two
 * @skipped_packets: their packets
 * @skipped_stretches: how many of them were suspended stretches
 * @guard: over all below, and over &pmcnode_tails.slowest
 * @dropped: brackets whose hardware reading could not be trusted
 * @dropped_stretches: how many of them were suspended stretches
 * @dropped_packets: their packets
 * @dropped_clocks: their clocks
 * @max: the clocks of the slowest call
 * @packets_at_max: its packets
 * @epoch: the &pmcnode_state.epoch that the slowest calls belong to
 * @software: sums over all brackets but the skipped ones
 */
struct pmcnode_summary {
	__u64 skipped;
	__u64 skipped_packets;
	__u64 skipped_stretches;
	__u64 guard;
	__u64 dropped;
	__u64 dropped_stretches;
	__u64 dropped_packets;
	__u64 dropped_clocks;
	__u64 max;
	__u32 packets_at_max;
	__u32 epoch;
	__u64 software[PMCNODE_NR_SOFTWARE];
};

/*
 * A record may be followed by more sections, which are under its guard and count
 * toward &pmcnode_shape.record. They come in this order.
 *
 * With PMCNODE_START_SELF, a record of what inner brackets, and their cost,
 * added to its clocks and counts. Its brackets are those that had any.
 *
 * With PMCNODE_START_BY_TURN, a copy of the record as its latest turn began.
 *
 * With PMCNODE_START_SQUARES, a &struct pmcnode_squares for each word of the
 * record. The one for its brackets has the number of turns that have ended.
 */

/**
 * struct pmcnode_squares - sums over brackets, or with PMCNODE_START_BY_TURN
 *			    over turns, from which a variance follows
 * @squares: of the word's growth
 * @products: of that and of the packets, or of the brackets if there are none
 *
 * Each is the bits of a double, and is its sum over PMCNODE_SQUARES_WEIGHT:
 * the fast path adds only one bracket in so many.
 */
struct pmcnode_squares {
	__u64 squares;
	__u64 products;
};

#define PMCNODE_SQUARES_WEIGHT	2

/**
 * struct pmcnode_extra - what those sections add to the summary; under its guard
 * @inner_software: what inner brackets added to &pmcnode_summary.software
 * @inner_dropped_clocks: and to &pmcnode_summary.dropped_clocks
 * @knocked: those of &pmcnode_summary.dropped that opened during a knock
 * @knocked_clocks: their clocks
 * @tangled: brackets of which it is not known what inner ones added
 * @software_squares: sums of the squares of each bracket's software events
 */
struct pmcnode_extra {
	__u64 inner_software[PMCNODE_NR_SOFTWARE];
	__u64 inner_dropped_clocks;
	__u64 knocked;
	__u64 knocked_clocks;
	__u64 tangled;
	__u64 software_squares[PMCNODE_NR_SOFTWARE];
};

/* A line more than 4,096, so that a node's three words are in different cache sets. */
#define PMCNODE_NR_TALLIES	4104

/**
 * struct pmcnode_tallies - with PMCNODE_START_TALLIES, more of the brackets in
 *			    which nothing was read, by node
 * @empty: a guard that counts those with no packets
 * @busy: a guard that counts the others, over @packets
 * @packets: their sum
 */
struct pmcnode_tallies {
	__u64 empty[PMCNODE_NR_TALLIES];
	__u64 busy[PMCNODE_NR_TALLIES];
	__u64 packets[PMCNODE_NR_TALLIES];
};

#define PMCNODE_CLOCK_BUCKETS	288
#define PMCNODE_SIZE_BUCKETS	132
#define PMCNODE_SLOWEST		4

/* A histogram has 1 << BITS buckets to each doubling. */
#define PMCNODE_CLOCK_BUCKET_BITS	3
#define PMCNODE_SIZE_BUCKET_BITS	2

/**
 * struct pmcnode_call - one call, kept whole
 * @tsc: when it ended
 * @clocks: 0 in an entry that is not in use
 * @packets: what it returned
 * @set: whose @counts these are, or PMCNODE_NO_SET
 * @counts: by counter
 * @software: by PMCNODE_SW_*
 */
struct pmcnode_call {
	__u64 tsc;
	__u64 clocks;
	__u32 packets;
	__u32 set;
	__u64 counts[PMCNODE_MAX_COUNTERS];
	__u64 software[PMCNODE_NR_SOFTWARE];
};

/**
 * struct pmcnode_tails - a side's histograms and slowest calls
 * @clocks: brackets by pmcnode_clock_bucket()
 * @sizes: brackets by pmcnode_size_bucket()
 * @slowest: in no order
 * @reserved: zero
 */
struct pmcnode_tails {
	__u64 clocks[PMCNODE_CLOCK_BUCKETS];
	__u64 sizes[PMCNODE_SIZE_BUCKETS];
	struct pmcnode_call slowest[PMCNODE_SLOWEST];
	__u8 reserved[64];
};

#define PMCNODE_NR_PEAKS	6

/**
 * struct pmcnode_peak - the slowest call of an interval
 * @tsc: when it ended
 * @clocks: 0 in an entry that is not in use
 * @packets: what it returned
 * @interval: the low bits of &pmcnode_state.interval then
 */
struct pmcnode_peak {
	__u64 tsc;
	__u64 clocks;
	__u32 packets;
	__u32 interval;
};

/**
 * struct pmcnode_recent - ends a side with PMCNODE_START_RECENT; under the
 *			   summary's guard
 * @spikes: how many of its calls were spikes
 * @forgotten: 0, or 1 more than the last interval whose peak was pushed out
 * @peaks: those that no later call has matched, in no order. So the slowest
 *	   call since any interval began is among them, for any number of readers.
 */
struct pmcnode_recent {
	__u64 spikes;
	__u64 forgotten;
	struct pmcnode_peak peaks[PMCNODE_NR_PEAKS];
};

#define PMCNODE_NR_SPIKES	1024

#define PMCNODE_SPIKE_PARTIAL	(1U << 0)	/* the node suspended itself */
#define PMCNODE_SPIKE_SOFTWARE	(1U << 1)	/* see &pmcnode_spike.call */

/**
 * struct pmcnode_spike - a call that took more than &pmcnode_state.spike_clocks
 * @number: counts from 1; 0 while the rest is being written
 * @tsc_zero_ns: from the state, at its end
 * @node: whose call it was
 * @flags: PMCNODE_SPIKE_*
 * @call: with PMCNODE_SPIKE_SOFTWARE, it has its context switches and page
 *	  faults even if those events are not selected
 */
struct pmcnode_spike {
	__u64 number;
	__u64 tsc_zero_ns;
	__u32 node;
	__u32 flags;
	struct pmcnode_call call;
};

/**
 * struct pmcnode_ring - a thread's latest spikes; only the thread writes
 * @count: how many it has begun to write
 * @in_use: 1 before it reads a bracket, unless its library knows no spikes
 * @reserved: zero
 * @spikes: number N is at (N - 1) % PMCNODE_NR_SPIKES. A reader takes a copy
 *	    between two readings of that number.
 */
struct pmcnode_ring {
	__u64 count;
	__u64 in_use;
	__u8 reserved[48];
	struct pmcnode_spike spikes[PMCNODE_NR_SPIKES];
};

/* The exponent of @value, above 0, and the @bits that follow its top bit. */
static inline __u32 pmcnode_log_bucket(__u64 value, __u32 bits)
{
	__u32 zeros = (__u32)__builtin_clzll(value);

	return (63 - zeros) << bits | (__u32)(value << zeros << 1 >> (64 - bits));
}

/* Eight buckets to each doubling. The last takes all that is longer. */
static inline __u32 pmcnode_clock_bucket(__u64 clocks)
{
	if (clocks >= (1ULL << (PMCNODE_CLOCK_BUCKETS >> PMCNODE_CLOCK_BUCKET_BITS)) - 1)
		return PMCNODE_CLOCK_BUCKETS - 1;
	return pmcnode_log_bucket(clocks + 1, PMCNODE_CLOCK_BUCKET_BITS);
}

/* Four buckets to each doubling; sizes up to 7 have one each. */
static inline __u32 pmcnode_size_bucket(__u32 packets)
{
	return pmcnode_log_bucket(2ULL * packets + 1, PMCNODE_SIZE_BUCKET_BITS);
}

/* A cost has a lane for each counter, then one for clocks. */
#define PMCNODE_CLOCK_LANE	PMCNODE_MAX_COUNTERS

/**
 * struct pmcnode_cost - what an empty bracket counts, for one set
 * @known: 1 once the rest is written
 * @attempts: how often the thread has set out to find it
 * @typical: the median, by form and lane
 * @spread: the distance between the 10th and the 90th percentile
 */
struct pmcnode_cost {
	__u32 known;
	__u32 attempts;
	__u32 typical[PMCNODE_NR_FORMS][PMCNODE_MAX_COUNTERS + 1];
	__u32 spread[PMCNODE_NR_FORMS][PMCNODE_MAX_COUNTERS + 1];
};

/*
 * The arithmetic of a record buffer, for the module, the library and readers.
 * A bracket uses it and may call nothing, so it is always inlined.
 */
#define PMCNODE_HELPER	static inline __attribute__((__always_inline__))

/* Each record begins on a cache line. */
PMCNODE_HELPER __u32 pmcnode_whole_lines(__u64 size)
{
	return (__u32)(size + 63) & ~63U;
}

/* The layout for @nr_sets event sets, the largest of which has @nr_counters. */
PMCNODE_HELPER struct pmcnode_shape pmcnode_shape_for(__u32 nr_sets, __u32 nr_counters,
						      int histogram)
{
	__u32 nr_sums = nr_counters, nr_records;
	struct pmcnode_shape shape;

	shape.records = sizeof(struct pmcnode_summary);
	if (histogram) {
		shape.records += sizeof(struct pmcnode_tails);
		nr_sums += PMCNODE_FIT_SUMS;
	}
	shape.nr_sets = nr_sets ? nr_sets : 1;
	nr_records = shape.nr_sets * PMCNODE_NR_FORMS;
	shape.record = pmcnode_whole_lines(sizeof(struct pmcnode_record) +
					   nr_sums * sizeof(__u64));
	shape.stretches = shape.records + nr_records * shape.record;
	shape.side = pmcnode_whole_lines(shape.stretches + nr_records * sizeof(__u64));
	shape.nodes = pmcnode_whole_lines(shape.nr_sets * sizeof(struct pmcnode_cost)) +
		      2 * shape.side;
	return shape;
}

/* Makes room in @shape for &struct pmcnode_recent, and perhaps for a ring. */
PMCNODE_HELPER void pmcnode_shape_add_recent(struct pmcnode_shape *shape, int ring)
{
	__u32 more = pmcnode_whole_lines(sizeof(struct pmcnode_recent));

	shape->side += more;
	shape->nodes += 2 * more + (ring ? (__u32)sizeof(struct pmcnode_ring) : 0);
}

/* From busy or empty stats to the one, and from a record buffer to the other. */
PMCNODE_HELPER __u64 pmcnode_recent_offset(const struct pmcnode_shape *shape)
{
	return shape->side - sizeof(struct pmcnode_recent);
}

PMCNODE_HELPER __u64 pmcnode_ring_offset(const struct pmcnode_shape *shape)
{
	return pmcnode_whole_lines(shape->nr_sets * sizeof(struct pmcnode_cost));
}

/*
 * From a record buffer to the busy stats of @node, or with an @empty of 1 to
 * its empty stats. Node -1 is the spare one. A buffer of N nodes ends where
 * node N would begin.
 */
PMCNODE_HELPER __u64 pmcnode_stats_offset(const struct pmcnode_shape *shape, __s64 node,
					  __u32 empty)
{
	return (__u64)(shape->nodes + (2 * node + empty) * shape->side);
}

/* Records are numbered by event set, and then by PMCNODE_FORM_*. */
PMCNODE_HELPER __u32 pmcnode_record_index(__u32 set, __u32 form)
{
	return set * PMCNODE_NR_FORMS + form;
}

/* From busy or empty stats to a record, and to its count of partial calls. */
PMCNODE_HELPER __u64 pmcnode_record_offset(const struct pmcnode_shape *shape, __u32 index)
{
	return shape->records + (__u64)index * shape->record;
}

PMCNODE_HELPER __u64 pmcnode_partial_offset(const struct pmcnode_shape *shape, __u32 index)
{
	return shape->stretches + index * sizeof(__u64);
}

/* In &pmcnode_start.flags: the sections of a record, and the tallies. */
#define PMCNODE_START_SELF	(1U << 8)
#define PMCNODE_START_BY_TURN	(1U << 9)
#define PMCNODE_START_SQUARES	(1U << 10)
#define PMCNODE_START_TALLIES	(1U << 11)

#define PMCNODE_START_SECTIONS	(PMCNODE_START_SELF | PMCNODE_START_BY_TURN | \
				 PMCNODE_START_SQUARES)

/* How many times the size of a plain record one with these sections has. */
PMCNODE_HELPER __u32 pmcnode_record_units(__u32 flags)
{
	return 1U + !!(flags & PMCNODE_START_SELF) + !!(flags & PMCNODE_START_BY_TURN) +
	       2U * !!(flags & PMCNODE_START_SQUARES);
}

/* The size of a record without its sections. */
PMCNODE_HELPER __u32 pmcnode_plain_size(const struct pmcnode_shape *shape, __u32 flags)
{
	return shape->record / pmcnode_record_units(flags);
}

/* From a record to the @section that is named by its flag. */
PMCNODE_HELPER __u32 pmcnode_section_offset(const struct pmcnode_shape *shape, __u32 flags,
					    __u32 section)
{
	return pmcnode_plain_size(shape, flags) * pmcnode_record_units(flags & (section - 1));
}

/* From busy or empty stats to their &struct pmcnode_extra. */
PMCNODE_HELPER __u64 pmcnode_extra_offset(const struct pmcnode_shape *shape)
{
	return pmcnode_partial_offset(shape, shape->nr_sets * PMCNODE_NR_FORMS);
}

/* From a record buffer to its tallies, which end where the spare node begins. */
PMCNODE_HELPER __u64 pmcnode_tallies_offset(const struct pmcnode_shape *shape)
{
	return pmcnode_stats_offset(shape, -1, 0) - sizeof(struct pmcnode_tallies);
}

/* Makes room for what @flags ask, in a shape that is fresh from pmcnode_shape_for(). */
PMCNODE_HELPER void pmcnode_shape_add_sections(struct pmcnode_shape *shape, __u32 flags)
{
	__u32 side = shape->side;

	shape->record *= pmcnode_record_units(flags);
	shape->stretches = (__u32)pmcnode_record_offset(shape, shape->nr_sets * PMCNODE_NR_FORMS);
	if (flags & PMCNODE_START_SECTIONS)
		shape->side = pmcnode_whole_lines(pmcnode_extra_offset(shape) +
						  sizeof(struct pmcnode_extra));
	shape->nodes += 2 * (shape->side - side);
	if (flags & PMCNODE_START_TALLIES)
		shape->nodes += (__u32)sizeof(struct pmcnode_tallies);
}

/*
 * ioctls
 */

#define PMCNODE_TYPE		0xB9

#define PMCNODE_GET_INFO	_IO(PMCNODE_TYPE, 0x40)
#define PMCNODE_GET_PMU		_IO(PMCNODE_TYPE, 0x41)
/* For a program, about itself. */
#define PMCNODE_REGISTER	_IO(PMCNODE_TYPE, 0x42)
#define PMCNODE_ADD_NODE	_IO(PMCNODE_TYPE, 0x43)
#define PMCNODE_ATTACH		_IO(PMCNODE_TYPE, 0x44)
#define PMCNODE_DETACH		_IO(PMCNODE_TYPE, 0x45)
#define PMCNODE_MISSED		_IO(PMCNODE_TYPE, 0x4d)
/* For an operator. These need CAP_PERFMON. */
#define PMCNODE_START		_IO(PMCNODE_TYPE, 0x46)
#define PMCNODE_STOP		_IO(PMCNODE_TYPE, 0x47)
#define PMCNODE_CLEAR		_IO(PMCNODE_TYPE, 0x48)
#define PMCNODE_LIST		_IO(PMCNODE_TYPE, 0x49)
#define PMCNODE_GET_MEASUREMENT	_IO(PMCNODE_TYPE, 0x4a)
#define PMCNODE_MAP		_IO(PMCNODE_TYPE, 0x4b)
#define PMCNODE_OPEN_OBJECT	_IO(PMCNODE_TYPE, 0x4c)

/**
 * struct pmcnode_info - PMCNODE_GET_INFO
 * @size: of this struct
 * @out_layout: the module's PMCNODE_LAYOUT
 * @out_nr_cpus: how many slots there are
 * @out_nr_claimed: 0; the module holds no CPU for itself
 * @out_nr_counting: measurements and watches that want hardware counters
 * @out_tsc_khz: the rate of clocks
 * @out_memory_limit: the most bytes of records that a measurement may have
 */
struct pmcnode_info {
	__u32 size;
	__u32 out_layout;
	__u32 out_nr_cpus;
	__u32 out_nr_claimed;
	__u32 out_nr_counting;
	__u32 out_tsc_khz;
	__aligned_u64 out_memory_limit;
};

/* In an index: a fixed counter. An index is what rdpmc takes. */
#define PMCNODE_FIXED		(1U << 30)

#define PMCNODE_PMU_AMD		(1U << 0)	/* else Intel */
#define PMCNODE_PMU_ANCHOR	(1U << 1)	/* the anchor can be read */
#define PMCNODE_PMU_METRICS	(1U << 2)	/* PERF_METRICS, level 1 */
#define PMCNODE_PMU_METRICS_L2	(1U << 3)	/* and level 2 */
#define PMCNODE_PMU_CLAIMED	(1U << 4)	/* never set */
#define PMCNODE_PMU_PAIRS	(1U << 5)	/* for PMCNODE_COUNT_PAIR */

/**
 * struct pmcnode_pmu - PMCNODE_GET_PMU
 * @size: of this struct
 * @cpu: which one
 * @out_version: Intel's perfmon version; on AMD, 2 with PerfMonV2 and else 1;
 *		 0 if there is no PMU, and then all below is 0 too
 * @out_flags: PMCNODE_PMU_*
 * @out_core_type: on a hybrid CPU, bits 31:24 of EAX in CPUID leaf 0x1a
 * @out_general: mask of the general counters that a set may use: those that
 *		 every CPU has, less the anchor's and those that are taken
 * @out_fixed: the same for the fixed counters
 * @out_anchor: the index by which a set names the anchor, the perf event that
 *		keeps other events off a measured thread's counters. It counts
 *		reference cycles on Intel and cycles on AMD.
 * @out_missing_events: mask of Intel's architectural events that are absent
 * @out_width: bits in a general counter
 * @out_select_mask: the bits that &pmcnode_counter.select may have
 * @out_watchdog: the counters that the NMI watchdog has taken on this CPU. Bit
 *		  N is general counter N, and bit 32 + N is fixed counter N.
 * @out_pinned: likewise, those that other pinned perf events have taken
 * @out_firmware: those that run without perf's knowledge, as firmware's do
 * @out_broken: those that CPUID promises, but that did not count when tried
 *
 * The call interrupts that CPU to look at its counters.
 */
struct pmcnode_pmu {
	__u32 size;
	__u32 cpu;
	__u32 out_version;
	__u32 out_flags;
	__u32 out_core_type;
	__u32 out_general;
	__u32 out_fixed;
	__u32 out_anchor;
	__u32 out_missing_events;
	__u32 out_width;
	__aligned_u64 out_select_mask;
	__aligned_u64 out_watchdog;
	__aligned_u64 out_pinned;
	__aligned_u64 out_firmware;
	__aligned_u64 out_broken;
};

/**
 * struct pmcnode_register - PMCNODE_REGISTER: make this process a program
 * @size: of this struct
 * @layout: PMCNODE_LAYOUT
 * @slots: where the slots are mapped. The program ends when they no longer
 *	   are, as on exit and exec.
 * @name: of the program
 */
struct pmcnode_register {
	__u32 size;
	__u32 layout;
	__aligned_u64 slots;
	char name[PMCNODE_NAME_SIZE];
};

/**
 * struct pmcnode_add_node - PMCNODE_ADD_NODE
 * @size: of this struct
 * @out_id: ids count up from 0
 * @name: of the node
 */
struct pmcnode_add_node {
	__u32 size;
	__u32 out_id;
	char name[PMCNODE_NAME_SIZE];
};

/*
 * The thread keeps &pmcnode_progress.open, and fills the sections of a record
 * that a measurement asks for.
 */
#define PMCNODE_ATTACH_NESTING	(1U << 0)

/**
 * struct pmcnode_missed - PMCNODE_MISSED: a node ran outside any bracket
 * @size: of this struct
 * @node: its id
 */
struct pmcnode_missed {
	__u32 size;
	__u32 node;
};

/**
 * struct pmcnode_attach - PMCNODE_ATTACH: make a thread measurable
 * @size: of this struct
 * @out_index: threads count up from 0 in the order in which they attach
 * @state: a read-only window of one page, for its &struct pmcnode_state
 * @records: a writable window of PMCNODE_RECORDS_SIZE bytes
 * @name: of the thread
 * @tid: a thread of the caller's process, or 0 for the caller
 * @flags: PMCNODE_ATTACH_*
 */
struct pmcnode_attach {
	__u32 size;
	__u32 out_index;
	__aligned_u64 state;
	__aligned_u64 records;
	char name[PMCNODE_NAME_SIZE];
	__u32 tid;
	__u32 flags;
};

/*
 * A program may read() its file, or poll() it, to learn when it is measured.
 * A read gives a __u64: the id of the measurement that is running, or 0. It
 * waits until that differs from what the last read gave, which was 0 at first.
 */

/**
 * struct pmcnode_detach - PMCNODE_DETACH
 * @size: of this struct
 * @index: from PMCNODE_ATTACH
 */
struct pmcnode_detach {
	__u32 size;
	__u32 index;
};

#define PMCNODE_COUNT_USER	(1U << 0)
#define PMCNODE_COUNT_KERNEL	(1U << 1)
/* On AMD: an even counter, merged with the next, which the set must leave free. */
#define PMCNODE_COUNT_PAIR	(1U << 2)

/**
 * struct pmcnode_counter - one event on one counter
 * @index: the counter's number, with PMCNODE_FIXED for a fixed one
 * @modes: PMCNODE_COUNT_*; user mode alone for the anchor
 * @select: event, unit mask, edge, invert and counter mask, in their places
 *	    in the event select register; 0 for a fixed counter or the anchor
 */
struct pmcnode_counter {
	__u32 index;
	__u32 modes;
	__aligned_u64 select;
};

/*
 * Sum PERF_METRICS for the thread while this set runs. That takes fixed counter
 * 3, which counts in user mode unless the set has it too.
 */
#define PMCNODE_SET_METRICS	(1U << 0)

/**
 * struct pmcnode_set - events that are counted together
 * @core_type: it runs on cores of this &pmcnode_pmu.out_core_type, in turn
 *	       with the other sets of that type
 * @flags: PMCNODE_SET_*
 * @nr_counters: how many of @counters are in use; may be 0
 * @reserved: zero
 * @counters: in the order in which they are read; the rest are zero
 */
struct pmcnode_set {
	__u32 core_type;
	__u32 flags;
	__u32 nr_counters;
	__u32 reserved;
	struct pmcnode_counter counters[PMCNODE_MAX_COUNTERS];
};

/**
 * struct pmcnode_selector - threads to measure
 * @first: with no @name, those whose index or thread id is from this
 * @last: up to this
 * @name: or those of this name, in any letter case
 */
struct pmcnode_selector {
	__u32 first;
	__u32 last;
	char name[PMCNODE_NAME_SIZE];
};

/* Go on after the file is closed. */
#define PMCNODE_START_PERSIST	(1U << 0)
/* Measure each descendant of the caller that registers from now on. */
#define PMCNODE_START_WATCH	(1U << 1)
#define PMCNODE_START_PRECISE	(1U << 2)
#define PMCNODE_START_HISTOGRAM	(1U << 3)
/*
 * Bound the memory of ended threads: add the sums of the oldest to one entry of
 * PMCNODE_LIST_TRACKS, and drop their own. See &pmcnode_track_info.nr_folded.
 */
#define PMCNODE_START_FOLD	(1U << 4)
/* With PMCNODE_START_PERSIST: stay in PMCNODE_LIST_ENDED after the program. */
#define PMCNODE_START_KEEP	(1U << 5)
/* Keep each interval's slowest call. &pmcnode_start.spike_clocks needs this too. */
#define PMCNODE_START_RECENT	(1U << 6)
/* Sample the instruction pointer, and give each sample to a node. */
#define PMCNODE_START_PROFILE	(1U << 7)
/* A selector's name is also a pattern, with *, ? and [...] as in the shell. */
#define PMCNODE_START_GLOB	(1U << 12)

#define PMCNODE_NO_CPU		0xffffffffU

/* What a profile samples. With the first two, no set may read the anchor. */
enum {
	PMCNODE_PROFILE_ANCHOR,	/* the anchor's own event */
	PMCNODE_PROFILE_EVENT,	/* another, which perf puts on a counter that it fits */
	PMCNODE_PROFILE_CLOCK,	/* a timer; this needs no PMU */
};

/**
 * struct pmcnode_profile_event - a hardware event to sample in user mode
 * @core_type: on which cores
 * @reserved: zero
 * @select: as in &struct pmcnode_counter
 * @extra: as in &pmcnode_start.extras
 */
struct pmcnode_profile_event {
	__u32 core_type;
	__u32 reserved;
	__aligned_u64 select;
	__aligned_u64 extra;
};

/**
 * struct pmcnode_profile - how to sample each thread's instruction pointer
 * @source: PMCNODE_PROFILE_*
 * @hz: samples in a second of the thread's running time
 * @nr_events: how many of @events are in use; 0 unless PMCNODE_PROFILE_EVENT
 * @reserved: zero
 * @events: a type of core that has none is not sampled
 */
struct pmcnode_profile {
	__u32 source;
	__u32 hz;
	__u32 nr_events;
	__u32 reserved;
	struct pmcnode_profile_event events[PMCNODE_MAX_CORE_TYPES];
};

/**
 * struct pmcnode_start - PMCNODE_START
 * @size: of this struct
 * @flags: PMCNODE_START_*
 * @program: a &pmcnode_program_info.id, or 0 for a watch
 * @sets: array of &struct pmcnode_set, sorted by core type
 * @selectors: array of &struct pmcnode_selector; with none, every thread
 * @cpus: bitmap of the CPUs to measure on; with none, every CPU
 * @note: bytes that the module keeps for readers, and does not look at
 * @nr_sets: entries in @sets; may be 0
 * @nr_selectors: entries in @selectors
 * @cpus_size: bytes in @cpus
 * @note_size: bytes in @note
 * @rotate_ns: how long a set's turn lasts
 * @sample: read one bracket in so many; 1 for all
 * @software_mask: a bit for each PMCNODE_SW_* that is wanted
 * @out_measurement: the new measurement or standing order; 0 for a watch
 * @out_cpu: on failure, the CPU on which a set did not fit, or PMCNODE_NO_CPU
 * @reserved: zero
 * @constraints: 0, or for each set an array of PMCNODE_MAX_COUNTERS __u32: the
 *		 mask of general counters that can count each of its events. The
 *		 module moves an event to one of them while its own is taken.
 * @extras: 0, or for each set an array of PMCNODE_MAX_COUNTERS __u64: what each
 *	    of its events needs in a second MSR, as perf's config1, or 0
 * @program_name: 0, or a string that makes a watch a standing order: measure each
 *		  program of this name, now and later. It goes with both
 *		  PMCNODE_START_WATCH and PMCNODE_START_PERSIST.
 * @spike_clocks: keep each call of more clocks in its thread's ring; 0 for none
 * @profile: a &struct pmcnode_profile with PMCNODE_START_PROFILE, else 0
 */
struct pmcnode_start {
	__u32 size;
	__u32 flags;
	__aligned_u64 program;
	__aligned_u64 sets;
	__aligned_u64 selectors;
	__aligned_u64 cpus;
	__aligned_u64 note;
	__u32 nr_sets;
	__u32 nr_selectors;
	__u32 cpus_size;
	__u32 note_size;
	__aligned_u64 rotate_ns;
	__u32 sample;
	__u32 software_mask;
	__aligned_u64 out_measurement;
	__u32 out_cpu;
	__u32 reserved;
	__aligned_u64 constraints;
	__aligned_u64 extras;
	__aligned_u64 program_name;
	__aligned_u64 spike_clocks;
	__aligned_u64 profile;
};

/**
 * struct pmcnode_stop - PMCNODE_STOP
 * @size: of this struct
 * @reserved: zero
 * @measurement: which one, or which standing order; 0 for this file's watch. The
 *		 last two stop all that they started.
 */
struct pmcnode_stop {
	__u32 size;
	__u32 reserved;
	__aligned_u64 measurement;
};

/**
 * struct pmcnode_clear - PMCNODE_CLEAR: forget the slowest calls
 * @size: of this struct
 * @baseline_size: bytes in @baseline
 * @measurement: which one
 * @baseline: bytes that the module keeps for readers, and does not look at.
 *	      Sums never go back, so a reader subtracts what they were.
 */
struct pmcnode_clear {
	__u32 size;
	__u32 baseline_size;
	__aligned_u64 measurement;
	__aligned_u64 baseline;
};

/* What PMCNODE_LIST gives, of what, and in which entries. */
enum {
	PMCNODE_LIST_PROGRAMS,	/* 0: struct pmcnode_program_info */
	PMCNODE_LIST_THREADS,	/* a program: struct pmcnode_thread_info */
	PMCNODE_LIST_OWNED,	/* 0: __u64, measurements that this file holds */
	PMCNODE_LIST_TRACKS,	/* a measurement: struct pmcnode_track_info */
	PMCNODE_LIST_NODES,	/* a measurement: char [PMCNODE_NAME_SIZE] */
	PMCNODE_LIST_NOTE,	/* a measurement or a standing order: bytes */
	PMCNODE_LIST_BASELINE,	/* a measurement: bytes */
	PMCNODE_LIST_ORDERS,	/* 0: struct pmcnode_order_info */
	PMCNODE_LIST_ENDED,	/* 0: struct pmcnode_program_info, newest first */
	PMCNODE_LIST_PLACES,	/* a measurement: struct pmcnode_place_info */
	PMCNODE_LIST_PROFILES,	/* a measurement: struct pmcnode_profile_info */
	PMCNODE_LIST_MISSED,	/* a measurement: __u32, nodes from PMCNODE_MISSED */
};

/**
 * struct pmcnode_list - PMCNODE_LIST
 * @size: of this struct
 * @what: PMCNODE_LIST_*
 * @of: the id of a program or a measurement, or 0
 * @entries: where to put them
 * @entry_size: the size that the caller knows an entry to have
 * @capacity: room in @entries
 * @out_count: how many there are. If that is above @capacity, none is copied.
 * @reserved: zero
 */
struct pmcnode_list {
	__u32 size;
	__u32 what;
	__aligned_u64 of;
	__aligned_u64 entries;
	__u32 entry_size;
	__u32 capacity;
	__u32 out_count;
	__u32 reserved;
};

/**
 * struct pmcnode_program_info - a program
 * @id: never used again while the module is loaded
 * @measurement: its latest, or 0
 * @pid: in the caller's namespace
 * @running: 1 if @measurement is
 * @nr_threads: attached now
 * @nr_nodes: registered
 * @name: as it registered
 */
struct pmcnode_program_info {
	__aligned_u64 id;
	__aligned_u64 measurement;
	__u32 pid;
	__u32 running;
	__u32 nr_threads;
	__u32 nr_nodes;
	char name[PMCNODE_NAME_SIZE];
};

/**
 * struct pmcnode_order_info - a standing order
 * @id: never used again while the module is loaded; its measurements' are greater
 * @nr_measured: programs that it has started to measure
 * @nr_failed: those that it could not, and that ran on unmeasured
 * @error: the errno of the last such failure, as PMCNODE_START has them, or 0
 * @nested: 1 if it was given in a PID namespace below the caller's
 * @name: of the programs
 */
struct pmcnode_order_info {
	__aligned_u64 id;
	__aligned_u64 nr_measured;
	__aligned_u64 nr_failed;
	__u32 error;
	__u32 nested;
	char name[PMCNODE_NAME_SIZE];
};

/**
 * struct pmcnode_thread_info - an attached thread
 * @index: from PMCNODE_ATTACH
 * @tid: in the caller's namespace
 * @cpu: where it last ran
 * @measured: 1 if it is
 * @name: as it attached
 */
struct pmcnode_thread_info {
	__u32 index;
	__u32 tid;
	__u32 cpu;
	__u32 measured;
	char name[PMCNODE_NAME_SIZE];
};

/* Its counters were changed at an unknown time: its hardware counts are void. */
#define PMCNODE_LOST_EVICTED	(1U << 0)
/* Others had taken its counters for a while; those brackets are dropped. */
#define PMCNODE_LOST_BUSY	(1U << 1)
/* An MSR access faulted: its hardware counts are void. */
#define PMCNODE_LOST_FAULT	(1U << 2)
/* Nodes that it ran, or all of them, had no memory and were not recorded. */
#define PMCNODE_LOST_MEMORY	(1U << 3)
/* Its page faults could not be counted. */
#define PMCNODE_LOST_SOFTWARE	(1U << 4)

/**
 * struct pmcnode_track_info - one thread's part in a measurement
 * @id: never used again while the module is loaded
 * @elapsed_ns: for how long it has been measured
 * @software: thread-wide, by PMCNODE_SW_*
 * @slots: thread-wide top-down slots, with PMCNODE_SET_METRICS
 * @metrics: @slots as PERF_METRICS split them
 * @tid: in the caller's namespace
 * @nr_nodes: how many nodes have memory in its bank
 * @lost: PMCNODE_LOST_*
 * @lost_cpu: where it lost the counters, or PMCNODE_NO_CPU
 * @writing: 1 if the thread is alive and may still finish an update
 * @no_sections: 1 if it attached without PMCNODE_ATTACH_NESTING
 * @name: as it attached
 * @nr_folded: 0, or this entry is the sum of so many ended threads. It is then
 *	       the first, its @id never changes, and its @tid is 0. A thread that
 *	       an earlier list had, and this one has not, is in that sum.
 *
 * PMCNODE_MAP goes by the list that its file was last given, so a reader sees
 * each thread once, whatever is folded meanwhile.
 */
struct pmcnode_track_info {
	__aligned_u64 id;
	__aligned_u64 elapsed_ns;
	__aligned_u64 software[PMCNODE_NR_SOFTWARE];
	__aligned_u64 slots;
	__aligned_u64 metrics[PMCNODE_NR_METRICS];
	__u32 tid;
	__u32 nr_nodes;
	__u32 lost;
	__u32 lost_cpu;
	__u32 writing;
	__u32 no_sections;
	char name[PMCNODE_NAME_SIZE];
	__aligned_u64 nr_folded;
};

/**
 * struct pmcnode_measurement - PMCNODE_GET_MEASUREMENT
 * @size: of this struct
 * @out_flags: its PMCNODE_START_*
 * @id: which one
 * @out_started: wall-clock time of its start, in Unix nanoseconds
 * @out_started_tsc: the TSC then
 * @out_elapsed_ns: from its start until now or its stop
 * @out_epoch: how often it has been cleared
 * @out_pid: of its program, in the caller's namespace
 * @out_starter: the process that started it, likewise, or 0
 * @out_running: 1 until it stops
 * @out_nr_missed: threads that it left out for want of room
 * @out_shape: of its banks
 * @out_name: of its program
 * @out_spike_clocks: its &pmcnode_start.spike_clocks
 */
struct pmcnode_measurement {
	__u32 size;
	__u32 out_flags;
	__aligned_u64 id;
	__aligned_u64 out_started;
	__aligned_u64 out_started_tsc;
	__aligned_u64 out_elapsed_ns;
	__aligned_u64 out_epoch;
	__u32 out_pid;
	__u32 out_starter;
	__u32 out_running;
	__u32 out_nr_missed;
	struct pmcnode_shape out_shape;
	char out_name[PMCNODE_NAME_SIZE];
	__aligned_u64 out_spike_clocks;
};

/* Begin a new interval on that thread. No other reader is disturbed. */
#define PMCNODE_MAP_NEW_INTERVAL	(1U << 0)

/**
 * struct pmcnode_map - PMCNODE_MAP: show a track's bank in a window
 * @size: of this struct
 * @track: its place in PMCNODE_LIST_TRACKS
 * @measurement: which one
 * @window: a read-only window of PMCNODE_BANK_SIZE bytes
 * @flags: PMCNODE_MAP_*
 * @out_interval: the low bits of the interval that was begun, or 0
 */
struct pmcnode_map {
	__u32 size;
	__u32 track;
	__aligned_u64 measurement;
	__aligned_u64 window;
	__u32 flags;
	__u32 out_interval;
};

#define PMCNODE_NO_NODE		0xffffffffU
#define PMCNODE_NO_OBJECT	0xffffffffU

/**
 * struct pmcnode_place_info - one thread's samples in one node at one address
 * @track: the thread's &pmcnode_track_info.id
 * @node: its id, or PMCNODE_NO_NODE while no bracket has claimed them
 * @object: for PMCNODE_OPEN_OBJECT, or PMCNODE_NO_OBJECT
 * @offset: in that
 * @samples: since the last clear
 * @weight: the events that they stand for; nanoseconds with the clock
 */
struct pmcnode_place_info {
	__aligned_u64 track;
	__u32 node;
	__u32 object;
	__aligned_u64 offset;
	__aligned_u64 samples;
	__aligned_u64 weight;
};

/* The thread has bracketed with a library that claims samples. */
#define PMCNODE_PROFILE_CLAIMS	(1U << 0)
/* It attached after the start, and there was no memory or no event to sample it. */
#define PMCNODE_PROFILE_FAILED	(1U << 1)

/**
 * struct pmcnode_profile_info - what one thread's profile lacks, since the last clear
 * @track: the thread's &pmcnode_track_info.id
 * @lost: samples or claims that found no room
 * @throttled: how often perf paused the sampling
 * @overlong: brackets that claimed their samples too late to get them all
 * @flags: the two above
 * @reserved: zero
 */
struct pmcnode_profile_info {
	__aligned_u64 track;
	__aligned_u64 lost;
	__aligned_u64 throttled;
	__aligned_u64 overlong;
	__u32 flags;
	__u32 reserved;
};

#define PMCNODE_PATH_SIZE	4096

/**
 * struct pmcnode_open_object - PMCNODE_OPEN_OBJECT: open a file that samples are in
 * @size: of this struct
 * @object: from &struct pmcnode_place_info
 * @measurement: which one
 * @path: room for PMCNODE_PATH_SIZE bytes. It gets the file's path, or a name
 *	  such as "[vdso]", even if the object cannot be opened.
 *
 * The call returns a read-only file descriptor, with close-on-exec set.
 */
struct pmcnode_open_object {
	__u32 size;
	__u32 object;
	__aligned_u64 measurement;
	__aligned_u64 path;
};

#endif /* _UAPI_LINUX_PMCNODE_H */
