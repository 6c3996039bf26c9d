/* SPDX-License-Identifier: GPL-2.0 */
/* The part of a program that its measurements keep after it has ended. */
#ifndef PMCNODE_GRAPH_H
#define PMCNODE_GRAPH_H

#include <linux/wait.h>
#include <linux/xarray.h>

#include "mapping.h"

/**
 * struct graph - a program's name and nodes
 * @ref: held by the program and by its measurements
 * @pid: the process
 * @mapper: of the file that it registered with
 * @nodes: their names, by id; only ever added to, under the program's mutex
 * @nr_nodes: how many; read with graph_nr_nodes()
 * @measured_by: the id of the measurement that is running, or 0
 * @changed: woken when that changes
 * @name: as it registered
 */
struct graph {
	struct kref ref;
	struct pid *pid;
	struct mapper *mapper;
	struct xarray nodes;
	u32 nr_nodes;
	u64 measured_by;
	wait_queue_head_t changed;
	char name[PMCNODE_NAME_SIZE];
};

struct graph *graph_new(struct mapper *mapper, const char *name);
void graph_put(struct graph *graph);
int graph_add_node(struct graph *graph, const char *name);
void graph_set_measured_by(struct graph *graph, u64 id);
void graph_describe(const struct graph *graph, struct pmcnode_program_info *info);

static inline u32 graph_nr_nodes(const struct graph *graph)
{
	/* Pairs with the store in graph_add_node(). */
	return smp_load_acquire(&graph->nr_nodes);
}

static inline bool graph_has_ended(const struct graph *graph)
{
	return READ_ONCE(graph->mapper->unmapped);
}

/* An operator sees only the programs of its own PID namespace. */
static inline bool graph_is_visible(const struct graph *graph)
{
	return pid_vnr(graph->pid);
}

#endif /* PMCNODE_GRAPH_H */
