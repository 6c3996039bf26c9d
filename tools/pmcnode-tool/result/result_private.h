/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of result/ share and the rest of the tool does not see. */
#ifndef RESULT_RESULT_PRIVATE_H
#define RESULT_RESULT_PRIVATE_H

#include "result/result.h"

/* Grows only when a reader of an older version would misread a document. */
#define FORMAT_VERSION	1

/**
 * struct series - a metric's values over the intervals
 * @node: whose they are, or SCATTER_GRAPH
 * @metric: its name
 * @scatter: what follows from the rest, and all that is saved
 * @weights: the sum of the weights
 * @weighted: the sum of weight * value
 * @squares: the sums of weight^2 * value^n, by n
 */
struct series {
	const char *node;
	const char *metric;
	struct scatter scatter;
	double weights;
	double weighted;
	double squares[3];
};

/**
 * struct result_private - a result's own
 * @strings: each of its strings, once, so that equal ones share an address
 * @blocks: what result_alloc() carves up
 * @next: the unused end of the last block
 * @room: its size
 * @sets: each that set_add() made
 * @nr_intervals: how many intervals were noted
 * @scatter: a set of &struct series, by node and metric; or NULL
 * @marks: of struct mark *: those that it keeps
 * @mark_set: the same as a set, or NULL
 */
struct result_private {
	GStringChunk *strings;
	GPtrArray *blocks;
	char *next;
	size_t room;
	GPtrArray *sets;
	uint64_t nr_intervals;
	struct set *scatter;
	GPtrArray *marks;
	struct set *mark_set;
};

/*
 * Adds a copy of the @size bytes at @value to a sorted set that goes with @result,
 * and is made if *@set is NULL. The copy's strings must be made those of @result.
 */
void *set_add(struct result *result, struct set **set, GCompareFunc compare, const void *value,
	      size_t size);

/* Both take NULL for an empty set. set_values() gives a new array, in the set's order. */
void *set_find(const struct set *set, const void *like);
GPtrArray *set_values(const struct set *set);

/* One for each of its events, all NOT_COUNTED. */
uint64_t *result_new_counts(struct result *result);

/* The entry for @metric of @node, made if need be. */
struct series *result_series(struct result *result, const char *node, const char *metric);

/*
 * The one way in which counts are added and subtracted. Each call adds to a sum
 * what has grown from @then to @now. With no @then that is all of @now, as for a
 * sum of threads, runs or intervals. With an empty sum it makes an interval.
 */
void thread_add(struct result *result, struct thread *sum, const struct thread *now,
		const struct thread *then);
void result_add_system_rows(struct result *sum, const struct result *now,
			    const struct result *then);

/* In slowest.c. No call since @then can have taken over @most clocks. */
void stats_add_slowest(const struct result *result, struct stats *sum, const struct stats *now,
		       const struct stats *then, uint64_t most);

/* Adds @interval, which began so much @later than @sum. Threads match by their ids. */
void result_extend(struct result *sum, const struct result *interval, uint64_t later);

/* The node of @thread at @index, in a walk over them all, which would wait for memory. */
static inline const struct node *thread_next_node(const struct thread *thread, unsigned int index)
{
	const struct node *ahead = thread->nodes->pdata[MIN(index + 8, thread->nodes->len - 1)];

	__builtin_prefetch(&ahead->calls);
	__builtin_prefetch(&ahead->busy.clocks.calls);
	__builtin_prefetch(&ahead->busy.clocks.measured);
	__builtin_prefetch(&ahead->empty.clocks.calls);
	__builtin_prefetch(&ahead->empty.clocks.measured);
	return thread->nodes->pdata[index];
}

#endif /* RESULT_RESULT_PRIVATE_H */
