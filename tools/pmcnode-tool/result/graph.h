/* SPDX-License-Identifier: GPL-2.0 */
/* The graph as one: its packets, and what each costs over all nodes. */
#ifndef RESULT_GRAPH_H
#define RESULT_GRAPH_H

#include "result/whole.h"

/* For result_scatter(): the graph's name, and what goes before a metric's. */
#define SCATTER_GRAPH	""
#define SCATTER_EMPTY	"empty:"
#define SCATTER_OUTSIDE	"outside:"

/* Whose packets are the graph's. The first of these that has any is taken. */
enum packets_from {
	PACKETS_FROM_OPTION,
	PACKETS_FROM_INPUTS,
	PACKETS_FROM_FIRST,
};

/**
 * struct graph - the nodes of a result, each summed over its threads
 * @totals: from result_totals()
 * @nodes: of struct node *: all that ran
 * @inputs: those whose packets are the graph's; none if no node has any
 * @from: why those
 * @packets: their sum
 */
struct graph {
	struct result *totals;
	GPtrArray *nodes;
	GPtrArray *inputs;
	enum packets_from from;
	uint64_t packets;
};

/* @result->selection.packets_at is the option. */
struct graph graph_of(const struct result *result);
void graph_clear(struct graph *graph);

/* For "AUTO_GRAPH struct graph graph = graph_of(result);". */
#define AUTO_GRAPH	__attribute__((cleanup(graph_clear)))

/* Takes the inputs that @other has, if any of them has packets here. */
void graph_follow(struct graph *graph, const struct graph *other);

/*
 * A new array with a value for each metric: what the busy calls of those of
 * @nodes that had packets come to, for each of the graph's packets.
 */
struct bundle_value *graph_values(const struct graph *graph, const struct metrics *metrics,
				  const GPtrArray *nodes);

/*
 * What the threads of @result that ran nodes counted outside them, or NAN.
 * Clocks are less @sleep_weight times those for which each thread slept.
 */
double graph_outside(const struct result *result, const struct metrics *metrics,
		     unsigned int metric, double sleep_weight);

/**
 * struct waiting - for how long those threads waited for a CPU; NAN if that is not known
 * @clocks: in all
 * @share: as a part of their time awake
 */
struct waiting {
	double clocks;
	double share;
};

struct waiting graph_waiting(const struct result *result);

/* From this share on, that spoils the times. */
#define MUCH_WAITING	0.1

#endif /* RESULT_GRAPH_H */
