/* SPDX-License-Identifier: GPL-2.0 */
/* A measurement as the tool holds it, whether read live or from a file. */
#ifndef RESULT_RESULT_H
#define RESULT_RESULT_H

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <records.h>

#include "plan/plan.h"

/**
 * struct draws - how much a figure's parts differ, if it saw only some brackets
 * @count: the samples, or with rotation the time slices; 0 if it saw them all
 * @squares: the sum over them of the square of what each counted
 * @products: of what each counted times its units, which are packets if it has any
 * @unit_squares: of the square of its units
 *
 * Without rotation, the sums are scaled by the share of brackets that were not
 * seen. They are NAN if they were not kept.
 */
struct draws {
	double count;
	double squares;
	double products;
	double unit_squares;
};

/**
 * struct figure - a sum, with the brackets that it was read in
 * @count: the raw sum
 * @net: @count less the brackets' own cost, and never below 0
 * @self: @net less what inner brackets counted and cost
 * @noise: how far off @net may be because that cost varies
 * @calls: its denominators; whole calls only
 * @packets: likewise
 * @partial_calls: brackets that ended in pmcnode_suspend()
 * @draws: for its standard error
 * @measured: false means null: never read, or not to be trusted
 * @has_net: the brackets' cost is known
 * @has_self: and so is what inner ones added
 *
 * A new member here, or in the structures below, needs a line in fields.c.
 */
struct figure {
	uint64_t count;
	uint64_t net;
	uint64_t self;
	uint64_t noise;
	uint64_t calls;
	uint64_t packets;
	uint64_t partial_calls;
	struct draws draws;
	bool measured;
	bool has_net;
	bool has_self;
};

/**
 * struct slow_call - one of a node's slowest calls, kept whole
 * @time_ns: when it ended, since the measurement began
 * @clocks: raw
 * @packets: what it returned
 * @counts: raw, one for each of the result's parts; NOT_COUNTED where the
 *	    part's set was not running
 */
struct slow_call {
	uint64_t time_ns;
	uint64_t clocks;
	uint64_t packets;
	uint64_t *counts;
};

/* The share of a thread's time that --sample auto takes, in millionths. */
#define DEFAULT_BUDGET_PPM	10000

#define NOT_COUNTED	UINT64_MAX

static inline double count_or_nan(uint64_t count)
{
	return count == NOT_COUNTED ? NAN : (double)count;
}

/* Sums for a linear regression of raw clocks on packets, all over the same brackets. */
struct regression_sums {
	uint64_t brackets;
	uint64_t packets;
	uint64_t clocks;
	uint64_t packets_squared;
	uint64_t packets_by_clocks;
};

/**
 * struct histograms - what --histogram adds
 * @clocks: brackets by raw clocks; see pmcnode_clock_bucket()
 * @sizes: brackets by packets; see pmcnode_size_bucket()
 * @sums: void, with 0 brackets, if one of them may have overflowed
 * @nr_slowest: how many of @slowest are in use
 * @slowest: slowest first
 */
struct histograms {
	uint64_t clocks[PMCNODE_CLOCK_BUCKETS];
	uint64_t sizes[PMCNODE_SIZE_BUCKETS];
	struct regression_sums sums;
	unsigned int nr_slowest;
	struct slow_call slowest[PMCNODE_SLOWEST];
};

/**
 * struct peaks - what tells an interval's max from that of all time
 * @interval: the one that began as this snapshot was taken
 * @forgotten: see &struct pmcnode_summary
 * @calls: likewise; the times are as in &struct slow_call
 */
struct peaks {
	uint32_t interval;
	uint64_t forgotten;
	struct peak {
		uint64_t time_ns;
		uint64_t clocks;
		uint32_t packets;
		uint32_t interval;
	} calls[PMCNODE_NR_PEAKS];
};

/**
 * struct stats - a node's busy calls, which returned packets, or its empty ones
 * @clocks: the TSC
 * @max: raw clocks of the slowest call, or 0 if there was none or it is not known
 * @packets_at_max: what that call returned
 * @max_at_most: 0, or a bound for an interval's @max that is not known
 * @peaks: only in a snapshot that was read FOR_INTERVAL; not saved
 * @parts: one for each of the result's parts
 * @histograms: NULL without --histogram, or if there were no calls
 */
struct stats {
	struct figure clocks;
	uint64_t max;
	uint64_t packets_at_max;
	uint64_t max_at_most;
	struct peaks *peaks;
	struct figure *parts;
	struct histograms *histograms;
};

/**
 * struct node - one node on one thread
 * @name: any bytes but NUL that the program chose
 * @order: 1 for the first node that its program registered, and so on; 0 if not known
 * @input: its adapter says that packets enter the graph here
 * @calls: all of them, @empty_calls included; exact under --sample too
 * @empty_calls: those that returned no packets
 * @packets: exact under --sample too
 * @unread: under --sample auto, the calls and partial calls that were not read. In
 *	    its figures, each that was read is then there once for each that it stands for.
 * @suspends: partial calls: brackets that ended in pmcnode_suspend()
 * @dropped: brackets whose hardware reading could not be trusted
 * @spikes: how many of its calls were spikes, lost ones too
 * @dropped_by_chance: those of @dropped that opened during a rotation request
 * @dropped_clocks: the raw clocks of the others, which may not be typical
 * @tangled: brackets that overlapped another, so that its self figures are unknown
 * @torn: the thread died or was stopped while it added a bracket here, so
 *	  that one bracket is in some of the sums and not in others
 * @busy: calls with packets, and partial calls
 * @empty: calls with none
 * @profile: where its samples fell, or NULL if it has none
 */
struct node {
	const char *name;
	uint32_t order;
	bool input;
	uint64_t calls;
	uint64_t empty_calls;
	uint64_t packets;
	uint64_t unread;
	uint64_t suspends;
	uint64_t dropped;
	uint64_t spikes;
	uint64_t dropped_by_chance;
	uint64_t dropped_clocks;
	uint64_t tangled;
	bool torn;
	struct stats busy;
	struct stats empty;
	struct profile *profile;
};

/**
 * struct profile_faults - what a thread's profile lacks
 * @lost: samples that there was no room for
 * @throttled: how often perf paused the sampling
 * @overlong: calls that lasted too long to be given all their samples
 * @unclaimed: samples of a library that is too old to give them to nodes
 * @failed: threads that were not sampled at all
 */
struct profile_faults {
	uint64_t lost;
	uint64_t throttled;
	uint64_t overlong;
	uint64_t unclaimed;
	uint64_t failed;
};

/**
 * struct whole - all that a thread did, in nodes or not. Each count may be NOT_COUNTED.
 * @clocks: for how long it was measured
 * @asleep: those of @clocks in which it was blocked
 * @waiting: those in which it could have run, but another thread had the CPU
 * @nr_events: as in the result
 * @events: a count for each of them
 */
struct whole {
	uint64_t clocks;
	uint64_t asleep;
	uint64_t waiting;
	unsigned int nr_events;
	uint64_t *events;
};

/**
 * struct thread - one thread; it has no nodes if it never attached
 * @name: as the program gave it; need not be unique
 * @program: the name given to pmcnode_open()
 * @pid: its process
 * @tid: its kernel thread id
 * @serial: tells it from every other thread of the result, and matches it
 *	    between snapshots; below 2^53, which jq keeps exact
 * @measurement: the id of the one that it belongs to; likewise
 * @nr_folded: if not 0, this is the sum of so many threads that have ended
 * @unattached: it never called pmcnode_attach(), and has only @whole and a profile
 * @lost: why its counters were taken away, or NULL
 * @elapsed_ns: for how long it has been measured
 * @overhead: the clocks of that which measuring took, unread calls too; 0 if not known
 * @whole: see there
 * @software: thread-wide, by PMCNODE_SW_*; valid for the result's events, and
 *	      NOT_COUNTED where perf would not count one
 * @slots: thread-wide top-down slots, 0 without PERF_METRICS
 * @metrics: @slots as PERF_METRICS split them, by its byte
 * @nodes: of struct node *; only nodes that ran
 * @by_name: in a sum, finds those; else NULL
 * @keeps_spikes: --slower-than was given, and its library knows spikes
 * @spikes: of struct spike *, in the order in which they ended
 * @spikes_lost: those that were overwritten before they were read
 * @outside: its samples that are in no node, or NULL
 * @profile_faults: see there
 */
struct thread {
	const char *name;
	const char *program;
	uint32_t pid;
	uint32_t tid;
	uint64_t serial;
	uint64_t measurement;
	uint64_t nr_folded;
	bool unattached;
	const char *lost;
	uint64_t elapsed_ns;
	uint64_t overhead;
	struct whole whole;
	uint64_t software[PMCNODE_NR_SOFTWARE];
	uint64_t slots;
	uint64_t metrics[PMCNODE_NR_METRICS];
	GPtrArray *nodes;
	GHashTable *by_name;
	bool keeps_spikes;
	GPtrArray *spikes;
	uint64_t spikes_lost;
	struct profile *outside;
	struct profile_faults profile_faults;
};

/**
 * struct result - a whole measurement
 * @tsc_hz: the rate of clocks
 * @machine: where it was made. @machine.modelled says that the CPU is an
 *	     emulator's, which every output must say too. @machine.backend is
 *	     "module", "perf" or "clocks", or NULL if a file does not say.
 * @selection: how it was asked for
 * @command: that of the program, or NULL
 * @build_id: of its executable, in hex, or NULL
 * @started: wall-clock time at which these counts begin, in Unix ns
 * @elapsed_ns: how long they cover
 * @nr_runs: with stat -r, how many runs it sums; each is then one interval. Else 0.
 * @running: it had not stopped when this was read
 * @events: of char *: canonical names, in the order to show them
 * @suspect_events: of char *: those that a hypervisor may not be counting
 * @errata: from an event's name to the vendor's errata for it, as "SKL057, SKL091"
 * @parts: of struct part; complete before the first node is added
 * @bundles: of char *: for each bundle and ratio, a text that stands alone,
 *	     from which result/bundle_values.h computes its columns on any machine
 * @threads: of struct thread *
 * @system: of struct system_row *: system-wide bundles
 * @private: its memory, its marks (see marks.h), and the scatter of its intervals
 */
struct result {
	uint64_t tsc_hz;
	struct {
		const char *cpu;
		const char *cpu_name;
		const char *host;
		const char *kernel;
		const char *backend;
		bool modelled;
	} machine;
	struct {
		const char *events;
		const char *bundles;
		const char *cpus;
		const char *threads;
		const char *nodes;
		const char *packets_at;
		uint64_t rotate_ns;
		uint64_t slower_than_ns;
		uint32_t sample;
		uint32_t budget_ppm;
		bool precise;
		bool histogram;
		const char *profile;
		uint32_t profile_hz;
		bool call_graph;
	} selection;
	const char *command;
	const char *build_id;
	uint64_t started;
	uint64_t elapsed_ns;
	uint32_t nr_runs;
	bool running;
	GPtrArray *events;
	GPtrArray *suspect_events;
	GHashTable *errata;
	GArray *parts;
	GPtrArray *bundles;
	GPtrArray *threads;
	GPtrArray *system;
	struct result_private *private;
};

/**
 * struct system_row - one unit, such as a memory channel, of a system bundle
 * @bundle: the bundle's name
 * @unit: such as "socket0/imc2"
 * @elapsed_ns: for how long it counted
 * @nr_counts: how many events it has
 * @counts: their names and sums; NOT_COUNTED where one could not be read
 */
struct system_row {
	const char *bundle;
	const char *unit;
	uint64_t elapsed_ns;
	unsigned int nr_counts;
	struct {
		const char *event;
		uint64_t count;
	} *counts;
};

/* The slot of @array after @slot, or with NULL the first; NULL at the end. */
static inline void *slot_after(const GPtrArray *array, const void *slot)
{
	size_t next = slot ? (void *const *)slot - array->pdata + 1 : 0;

	return next < array->len ? &array->pdata[next] : NULL;
}

#define STEP_TO(each, array) \
	((each##_slot = slot_after(array, each##_slot)) && ((each) = *each##_slot))

/* The body of for_each_X() has each X of a GPtrArray in turn, under that name. */
#define for_each_thread(threads) \
	for (struct thread *thread, **thread_slot = NULL; STEP_TO(thread, threads);)
#define for_each_node(nodes) \
	for (struct node *node, **node_slot = NULL; STEP_TO(node, nodes);)
#define for_each_row(rows) \
	for (struct system_row *row, **row_slot = NULL; STEP_TO(row, rows);)
#define for_each_string(strings) \
	for (char *string, **string_slot = NULL; STEP_TO(string, strings);)

static inline bool strings_contain(GPtrArray *strings, const char *string)
{
	return g_ptr_array_find_with_equal_func(strings, string, g_str_equal, NULL);
}

/* Everything that a result points to is its own, and goes with it. */
struct result *result_new(void);
void result_free(struct result *result);
const char *result_string(struct result *result, const char *text);
void *result_alloc(struct result *result, size_t size);	/* zeroed */

/* Adds a copy of @text to @list, which is one of the arrays of @result. */
void result_add_string(struct result *result, GPtrArray *list, const char *text);

void result_set_errata(struct result *result, const char *event, const char *errata);

/* For "AUTO_RESULT struct result *result = ...;". */
#define AUTO_RESULT	__attribute__((cleanup(result_clear)))

static inline void result_clear(struct result **result)
{
	result_free(*result);
}

/* These copy @name. A new node is all zero and has its parts. */
struct thread *result_add_thread(struct result *result, const char *name);
struct node *result_add_node(struct result *result, struct thread *thread,
			     const char *name);

/* Fills in the events, sets, parts and bundles of an empty @result. */
void plan_describe(const struct plan *plan, struct result *result);

/* The same measurement and marks, with no threads and no system rows. */
struct result *result_new_like(const struct result *model);

/* These copy their strings. A new row's counts are all zero and unnamed. */
struct system_row *result_add_system_row(struct result *result,
					 const char *bundle, const char *unit,
					 unsigned int nr_counts);

/* Gives @stats its histograms, all zero, with room for the slowest calls' counts. */
struct histograms *result_add_histograms(struct result *result, struct stats *stats);

static inline const struct part *result_part(const struct result *result,
					     unsigned int index)
{
	return &g_array_index(result->parts, struct part, index);
}

/* NAN if @result does not say how fast its clocks tick. */
static inline double clocks_to_ns(const struct result *result, double clocks)
{
	return result->tsc_hz ? clocks * NSEC_PER_SEC / result->tsc_hz : NAN;
}

/* The index of the event called @name, in any letter case, or -1. */
int result_find_event(const struct result *result, const char *name);

/* Adds @other to @sum. What was not measured adds no denominators either. */
void figure_add(struct figure *sum, const struct figure *other);

/* An event's figure: the sum of its parts. */
struct figure stats_event(const struct result *result, const struct stats *stats,
			  unsigned int event);

/* The self sum, or as far as that is unknown the net or the raw one; or NAN. */
static inline double figure_value(const struct figure *figure)
{
	if (!figure->measured)
		return NAN;
	if (!figure->has_net)
		return figure->count;
	return figure->has_self ? figure->self : figure->net;
}

/* In how many calls, whole or partial, @figure was read. */
static inline uint64_t figure_readings(const struct figure *figure)
{
	return figure->measured ? figure->calls + figure->partial_calls : 0;
}

/* What it is divided by: its packets; with none its calls, else its partial calls. */
static inline uint64_t figure_units(const struct figure *figure)
{
	return figure->packets ?: figure->calls ?: figure->partial_calls;
}

/* Its value for each of those, or NAN. */
double figure_per_unit(const struct figure *figure);

/* Adds @other to @sum, @times times. */
void draws_add(struct draws *sum, const struct draws *other, double times);

/* The standard error of figure_per_unit(): 0 if it saw every bracket, NAN if unknown. */
double figure_error(const struct figure *figure);

/* Whether it saw too few of the brackets, or too few for how much they differ. */
bool figure_is_thin(const struct figure *figure);

/**
 * struct node_sum - a sum over nodes, whose figures may have seen only some brackets
 * @sum: of what they would be had they seen them all
 * @variance: of that
 */
struct node_sum {
	double sum;
	double variance;
};

/* Adds and returns @count, which was worked out from @figure; NAN is taken as 0. */
double node_sum_add(struct node_sum *all, const struct figure *figure, double count);
bool node_sum_is_thin(const struct node_sum *all);

/* Whether its value is too close to the brackets' noise to mean anything. */
static inline bool figure_is_noise(const struct figure *figure)
{
	return figure->measured && figure->has_net && figure->noise &&
	       figure_value(figure) <= figure->noise;
}

static inline uint64_t node_busy_calls(const struct node *node)
{
	return node->calls - MIN(node->empty_calls, node->calls);
}

/* Whether it has anything in its busy stats. */
static inline bool node_was_busy(const struct node *node)
{
	return node_busy_calls(node) || node->suspends;
}

/* The part of its figures' calls that were truly read; less than 1 only under --sample auto. */
double node_read_share(const struct node *node);

/* The mean packets of the calls that were not empty, or NAN. */
double node_vector_size(const struct node *node);

/* What @figure would be had it seen so many @brackets; NAN if it saw none. */
double figure_over_brackets(const struct figure *figure, double brackets);

/* Likewise for all the busy calls of @node; by their packets, if they have any. */
double figure_over_node(const struct figure *figure, const struct node *node);

/* The self clocks of all its busy or empty brackets, scaled up if they were sampled. */
double node_busy_clocks(const struct node *node);
double node_empty_clocks(const struct node *node);

/* How many of its threads are not &thread.unattached. */
unsigned int result_nr_attached(const struct result *result);

/* Whether it has more threads than one to sum. Those that never attached count if all are such. */
static inline bool result_has_several(const struct result *result)
{
	return (result_nr_attached(result) ?: result->threads->len) > 1;
}

/* Whether --sample lowers its cost. If every call is timed anyway, that takes a counter to skip. */
bool result_sampling_saves(const struct result *result);

/* A new table from name to struct node; empty if @thread is NULL. */
GHashTable *thread_nodes_by_name(const struct thread *thread);

/* For sorting. NAN comes last. */
static inline int larger_first(double a, double b)
{
	return (a < b) - (a > b) ?: !!isnan(a) - !!isnan(b);
}

/* A new array of its nodes that match @globs, most busy clocks first. */
GPtrArray *thread_costliest(const struct thread *thread, char *const *globs);

#define ALL_THREADS	"all threads"

/*
 * A result with one thread, ALL_THREADS, in which nodes of one name are summed
 * over all the threads of @result. It has no thread if @result has none.
 */
struct result *result_totals(const struct result *result);

/*
 * What happened between two snapshots of one measurement, with the threads of @now in
 * its order. They match by serial, and folded ones with all that they have taken in.
 * If @then is NULL or began at another time, as it does after a clear, this is
 * a copy of @now. To know each max, both must have been read FOR_INTERVAL.
 */
struct result *result_since(const struct result *now,
			    const struct result *then);

/* Notes one interval of @result, from result_since(), for diff's noise. */
void result_add_interval(struct result *result, const struct result *interval);

/* Whether two results of one selection had each event in the same place. */
bool result_counts_alike(const struct result *a, const struct result *b);

/*
 * Adds @run to @sum, which began as result_new_like() of a description, and counts
 * alike. Threads match by name. The times in @run become times since @sum began.
 */
void result_add_run(struct result *sum, struct result *run);

/* The same, but each thread stays apart. @all began no later than @run. */
void result_join(struct result *all, struct result *run);

/**
 * struct scatter - how steady one metric of one node was, within a run or between runs
 * @intervals: in how many it had a value
 * @error: the standard error of their weighted mean, as a part of that mean
 */
struct scatter {
	uint64_t intervals;
	double error;
};

/* @metric is a &struct metric's name. Nodes are summed over all threads. */
struct scatter result_scatter(const struct result *result, const char *node,
			      const char *metric);

/* Writes the document: a line to each node, or with @one_line just one. */
void result_write_json(const struct result *result, FILE *out, bool one_line);

/* Saves the document as @path, which is replaced whole or not at all. */
bool result_save(const struct result *result, const char *path, GError **error);

/* Reads a saved document; "-" is standard input. Errors name the file. */
struct result *result_load(const char *file, GError **error);

/* The saved document. Free the text with g_free(). */
char *result_to_json(const struct result *result);
struct result *result_from_json(const char *text, size_t length,
				GError **error);

#endif /* RESULT_RESULT_H */
