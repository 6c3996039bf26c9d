/* SPDX-License-Identifier: GPL-2.0 */
/* Which nodes to show, and in what order: --node and --sort. */
#ifndef OUTPUT_NODE_CHOICE_H
#define OUTPUT_NODE_CHOICE_H

#include "result/metrics.h"

/**
 * struct node_choice - all zero means every node, costliest first
 * @globs: each --node, or NULL
 * @sort: --sort, or NULL
 */
struct node_choice {
	char **globs;
	char *sort;
};

/* What nodes can be sorted by. The result's metrics follow these. */
enum {
	SORT_BUSY,
	SORT_CALLS,
	SORT_PACKETS,
	SORT_VECTOR,
	SORT_NS,
	SORT_NAME,
	SORT_EMPTY,
	SORT_SUSPENDS,
	SORT_MAX,
	SORT_P50,
	SORT_P99,
	SORT_P999,
	SORT_FIRST_METRIC,
};

void node_choice_add_options(GOptionContext *context, struct node_choice *choice);

/* Refuses a column that @result lacks, and lists those that it has. */
bool node_choice_check_sort(const struct node_choice *choice,
			    const struct result *result, GError **error);

bool node_choice_finds_any(const struct node_choice *choice, const struct result *result);

/* Refuses globs that match none of @result's nodes, if it has any. */
bool node_choice_check_globs(const struct node_choice *choice,
			     const struct result *result, GError **error);

#define PACKETS_AT_HELP	"Take the graph's packets from the nodes that match"

/* Refuses a --packets-at that matches no node with packets, if any has some. */
bool check_packets_at(const struct result *result, GError **error);

/* The SORT_* that @choice names, or -1. */
int node_choice_key(const struct node_choice *choice, const struct metrics *metrics);

/* A node of a thread, and the figure that it is sorted by or NAN. */
struct ranked {
	const struct thread *thread;
	struct node *node;
	double value;
};

/* Adds a struct ranked to @ranks for each node of @thread that matches. */
void rank_nodes(GArray *ranks, const struct thread *thread, char **globs, int key,
		const struct metrics *metrics);

/* Largest first, then by name. Nodes with no such figure go last. */
int compare_ranked(const void *left, const void *right);

/* A new array of the chosen nodes of @thread. */
GPtrArray *node_choice_apply(const struct node_choice *choice, const struct metrics *metrics,
			     const struct thread *thread);

#endif /* OUTPUT_NODE_CHOICE_H */
