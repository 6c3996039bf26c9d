/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a command asks of a measurer, and what it is told. A request and its
 * reply are one message each, and what does not fit comes as a file beside it.
 *
 * A daemon may outlive an upgrade. So a release that changes these layouts needs
 * a new number in PMCNODE_MEASURER_PREFIX.
 */
#ifndef MEASURE_REQUESTS_H
#define MEASURE_REQUESTS_H

#include <measurer.h>

#include "plan/plan.h"
#include "util/each.h"

#define MAX_ORDERS		64
#define MAX_MEASUREMENTS	1024	/* of one measurer */
#define MAX_SELECTORS		1024
#define MAX_NOTE		(1 << 20)
#define MAX_LIST		(2000U << 20)	/* bytes; a baseline is one */
#define MAX_PROFILE_HZ		20000
#define MIN_ROTATE_NS		NSEC_PER_MSEC
#define MAX_ROTATE_NS		(3600 * NSEC_PER_SEC)

/* They go on from &enum pmcnode_message_type, since programs use the same socket. */
enum request_type {
	ASK_INFO = 64,		/* the reply has the inode of its PID namespace */
	ASK_LIST,		/* @what of @id; the reply's file has the entries */
	ASK_RECORDS,		/* of the thread at @what in the last LIST_TOTALS of @id */
	ASK_INTERVAL,		/* the same, and the reply has the interval that is begun */
	ASK_OBJECT,		/* the file of object @what of @id */
	ASK_SAVED,		/* the directory of saved runs */
	/* The rest are for the measurer's own user, and root. */
	ASK_START,		/* the request's file has a &struct config; the reply, the id */
	ASK_STOP,		/* a measurement or an order; with an @id of 0, all */
	ASK_BORROW,		/* stop it, and have its order wait until the asker hangs up */
	ASK_CLEAR,		/* the request's file has the baseline */
	ASK_FORGET,		/* a measurement that has been saved, with its epoch in @what */
};

/* What ASK_LIST gives, of what, and in which entries. */
enum list {
	LIST_MEASUREMENTS,	/* 0, or one of them: struct measurement_info */
	LIST_ORDERS,		/* 0: struct order_info */
	LIST_CONFIGS,		/* 0: bytes; each order's struct config, of config_size() */
	LIST_NOTE,		/* a measurement or an order: bytes */
	LIST_TOTALS,		/* a measurement: struct thread_totals */
	LIST_NODES,		/* a measurement: struct node_info */
	LIST_BASELINE,		/* a measurement: bytes */
	LIST_PLACES,		/* a measurement: struct place_info; EAGAIN until all are unwound */
	LIST_FRAMES,		/* a measurement: struct frame_info */
	LIST_OBJECTS,		/* a measurement: struct object_info */
	NR_LISTS,
};

struct request_message {
	uint32_t type;
	uint32_t what;
	uint64_t id;
};

struct reply {
	int32_t error;
	uint32_t reserved;
	uint64_t value;
};

enum backend_kind {
	BACKEND_MODULE,
	BACKEND_PERF,
	BACKEND_CLOCKS,
	NR_BACKENDS,
};

/* Which programs a start is for. */
enum reach {
	REACH_PROGRAM,
	REACH_DESCENDANTS,	/* of the measurer, from now on */
	REACH_PROCESS,		/* one with no graph, until it opens one */
	REACH_NAME,		/* a standing order */
};

/**
 * struct selector - threads to measure
 * @first: with no @name, those whose index or thread id is from this
 * @last: up to this
 * @name: or those that have this name or match it, in any letter case
 */
struct selector {
	uint32_t first;
	uint32_t last;
	char name[PMCNODE_NAME_SIZE];
};

/**
 * struct config - what to measure, and how
 * @backend: to count with
 * @reach: which programs
 * @program: with REACH_PROGRAM, its &program_info.id
 * @pid: and its process
 * @profile_hz: samples in a second of a thread's running time
 * @call_graph: 1 if they have call stacks
 * @others: the threads that do not attach are measured too, each as a whole
 * @name: with REACH_NAME, that of the programs
 * @rotate_ns: the length of a time slice
 * @tsc_hz: the rate of clocks
 * @settings: for the program; the measurer fills in the id
 * @profile: what to sample
 * @sets: sorted by core type
 * @nr_selectors: with none, every thread is measured
 * @selectors: see there
 * @note_size: bytes in @note
 * @note: for readers: a result with no threads, as JSON
 */
struct config {
	enum backend_kind backend;
	enum reach reach;
	uint64_t program;
	uint32_t pid;
	uint32_t profile_hz;
	uint32_t call_graph;
	uint32_t others;
	char name[PMCNODE_NAME_SIZE];
	uint64_t rotate_ns;
	uint64_t tsc_hz;
	struct pmcnode_settings settings;
	struct sampled_events profile;
	struct pmcnode_set sets[PMCNODE_MAX_SETS];
	uint32_t nr_selectors;
	struct selector selectors[MAX_SELECTORS];
	uint32_t note_size;
	char note[];
};

/* With its note, and the padding before another. */
static inline size_t config_size(const struct config *config)
{
	return sizeof(*config) + (config->note_size + (size_t)7) / 8 * 8;
}

/**
 * struct thread_info - an attached thread
 * @index: in the order of attaching
 * @tid: in the tool's PID namespace
 * @measured: whether it is
 * @name: as it attached
 */
struct thread_info {
	uint32_t index;
	uint32_t tid;
	bool measured;
	char name[PMCNODE_NAME_SIZE];
};

/**
 * struct measurement_info - one run of counting one program
 * @id: grows with the time of its start, and is below 2^53
 * @program: its &program_info.id, or 0 for a process with no graph
 * @order: the standing order that started it, or 0
 * @started: wall-clock time of its start, in Unix nanoseconds
 * @started_tsc: the TSC then
 * @elapsed_ns: from its start until now or its stop
 * @tsc_hz: the rate of clocks
 * @flags: PMCNODE_WITH_*
 * @software_mask: the software events that its brackets count
 * @epoch: how often it has been cleared
 * @pid: of its program
 * @starter: the stat or top that holds it, or 0 for the daemon
 * @nr_threads: that are attached and measured now
 * @nr_nodes: of its program
 * @nr_unmeasured: threads that it should have had, and lacks
 * @why_unmeasured: the errno for the last of those
 * @counts: it has hardware events
 * @running: it has not stopped
 * @linked: the program has yet to take note of the stop
 * @ended: it stopped because its program did
 * @saved: it is a file by now
 * @layout: of its record buffers
 * @groups: as in its settings
 * @name: of its program
 * @command: and its command line, cut short
 * @build_id: of its executable, in hex; or empty
 */
struct measurement_info {
	uint64_t id;
	uint64_t program;
	uint64_t order;
	uint64_t started;
	uint64_t started_tsc;
	uint64_t elapsed_ns;
	uint64_t tsc_hz;
	uint32_t flags;
	uint32_t software_mask;
	uint32_t epoch;
	uint32_t pid;
	uint32_t starter;
	uint32_t nr_threads;
	uint32_t nr_nodes;
	uint32_t nr_unmeasured;
	uint32_t why_unmeasured;
	bool counts;
	bool running;
	bool linked;
	bool ended;
	bool saved;
	struct pmcnode_layout layout;
	struct pmcnode_group groups[PMCNODE_MAX_CORE_TYPES];
	char name[PMCNODE_NAME_SIZE];
	char command[1024];
	char build_id[72];
};

/* Beside these, each errno means what it says. */
#define EFILTERED	ECANCELED	/* the program has added a seccomp filter */
#define EOVERLIMIT	ENOSPC		/* the records would pass the memory limit */
#define ENOTINGROUP	EKEYREJECTED	/* an order may not measure the program's user */

/**
 * struct order_info - a standing order
 * @id: less than those of its measurements
 * @nr_measured: programs that it has started to measure
 * @nr_failed: those that it could not, and that ran on unmeasured
 * @error: the errno of the last such failure, or 0
 * @counts: it has hardware events
 * @name: of the programs
 */
struct order_info {
	uint64_t id;
	uint64_t nr_measured;
	uint64_t nr_failed;
	uint32_t error;
	bool counts;
	char name[PMCNODE_NAME_SIZE];
};

/* Beside the module's PMCNODE_LOST_*: nodes that it ran had no memory. */
#define LOST_MEMORY	(1U << 16)

/* With more event sets than this, a thread's hardware events are not counted as a whole. */
#define WHOLE_SETS	32

/**
 * struct thread_totals - one thread's part in a measurement
 * @id: as that of a measurement
 * @elapsed_ns: for how long it has been measured. Down to @sets are sums.
 * @asleep_ns: for how much of that it was blocked
 * @waiting_ns: and for how much it waited for a CPU that was busy
 * @spent: under a budget, the clocks that its readings have cost
 * @software: thread-wide, by PMCNODE_SW_*
 * @slots: thread-wide top-down slots, with PMCNODE_SET_METRICS
 * @metrics: @slots as PERF_METRICS split them
 * @nr_gaps: how often it lost some of @sets
 * @sets: for how long each has counted, in any unit, and what
 * @nr_folded: 0, or this entry is the sum of so many ended threads. It is then
 *	       the first, its @id never changes, and its @tid is 0. A thread that
 *	       an earlier list had, and this one has not, is in that sum.
 * @samples_lost: of its profile, since the last clear, as are the next two
 * @throttled: how often perf paused the sampling
 * @overlong: brackets that claimed their samples too late to get them all
 * @stuck_ns: for how long it has been inside one bracket, if that is long
 * @index: in the order of attaching
 * @tid: in the measurer's PID namespace
 * @nr_nodes: how many nodes have memory in its buffer
 * @lost: PMCNODE_LOST_* and LOST_MEMORY
 * @lost_cpu: where it lost the counters, or PMCNODE_NO_CPU
 * @other: it has not attached
 * @writing: the thread is alive, and may still finish an update
 * @name: as it attached
 */
struct thread_totals {
	uint64_t id;
	uint64_t elapsed_ns;
	uint64_t asleep_ns;
	uint64_t waiting_ns;
	uint64_t spent;
	uint64_t software[PMCNODE_NR_SOFTWARE];
	uint64_t slots;
	uint64_t metrics[PMCNODE_NR_METRICS];
	uint64_t nr_gaps;
	struct set_totals {
		uint64_t time;
		uint64_t counts[PMCNODE_MAX_COUNTERS];
	} sets[WHOLE_SETS];
	uint64_t nr_folded;
	uint64_t samples_lost;
	uint64_t throttled;
	uint64_t overlong;
	uint64_t stuck_ns;
	uint32_t index;
	uint32_t tid;
	uint32_t nr_nodes;
	uint32_t lost;
	uint32_t lost_cpu;
	bool other;
	bool writing;
	char name[PMCNODE_NAME_SIZE];
};

struct node_info {
	char name[PMCNODE_NAME_SIZE];
	bool input;
	bool missed;
};

#define NO_NODE		UINT32_MAX
#define NO_FRAME	UINT32_MAX
#define NO_OBJECT	UINT32_MAX

/* In place of an object: all of the kernel, and callers that could not be found. */
#define KERNEL_OBJECT		(NO_OBJECT - 1)
#define TRUNCATED_OBJECT	(NO_OBJECT - 2)

/**
 * struct frame_info - an address, and the calls that led there
 * @caller: an earlier place in LIST_FRAMES, or NO_FRAME
 * @object: its place in LIST_OBJECTS, or one of the above
 * @offset: in that
 */
struct frame_info {
	uint32_t caller;
	uint32_t object;
	uint64_t offset;
};

/**
 * struct place_info - one thread's samples in one node with one stack
 * @node: its id, or NO_NODE while no bracket has claimed them
 * @frame: the innermost, as its place in LIST_FRAMES; or NO_FRAME
 * @thread: the &thread_totals.id
 * @samples: since the last clear
 * @weight: the events that they stand for; nanoseconds with the clock
 */
struct place_info {
	uint32_t node;
	uint32_t frame;
	uint64_t thread;
	uint64_t samples;
	uint64_t weight;
};

/* The path of a file that code has run from, or a name such as "[vdso]". */
struct object_info {
	char path[PATH_MAX];
};

/* Sorts &struct measurement_info: those that run first, and then the newest. */
int measurements_compare(const void *left, const void *right);

/* An empty array for the entries of @what. */
GArray *list_new(enum list what);

/* Ends each string in a @list that has come from a measurer. Return: false if it is unfit. */
bool list_make_safe(enum list what, GArray *list);

/* A file in memory that holds these bytes. Return: it, or a negative errno. */
int bytes_to_file(const void *bytes, size_t size);

/* Reads up to @most bytes of such a file into @array. Return: 0 or likewise. */
int file_to_array(int file, GArray *array, size_t most);

bool config_selects(const struct config *config, const struct thread_info *thread);

/* For a measurement, a thread or an order. */
uint64_t new_id(void);

static inline uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

#define now_ns()	clock_ns(CLOCK_MONOTONIC)
#define wall_ns()	clock_ns(CLOCK_REALTIME)

/* For "AUTO_FD int fd = ...;". A negative one is none. */
#define AUTO_FD		__attribute__((cleanup(fd_close)))

static inline void fd_close(int *fd)
{
	if (*fd >= 0)
		close(g_steal_fd(fd));
}

#endif /* MEASURE_REQUESTS_H */
