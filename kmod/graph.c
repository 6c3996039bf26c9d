// SPDX-License-Identifier: GPL-2.0
/* A program's name and nodes. */

#include "graph.h"

#include <linux/sched/signal.h>

/* Of the calling process. */
struct graph *graph_new(struct mapper *mapper, const char *name)
{
	struct graph *graph = kzalloc(sizeof(*graph), GFP_PMCNODE);

	if (!graph)
		return NULL;
	kref_init(&graph->ref);
	graph->pid = get_pid(task_tgid(current));
	graph->mapper = mapper;
	kref_get(&mapper->ref);
	xa_init_flags(&graph->nodes, XA_FLAGS_ACCOUNT);
	init_waitqueue_head(&graph->changed);
	strscpy(graph->name, name, sizeof(graph->name));
	return graph;
}

static void graph_free(struct kref *ref)
{
	struct graph *graph = container_of(ref, struct graph, ref);
	unsigned long id;
	char *name;

	xa_for_each(&graph->nodes, id, name)
		kfree(name);
	xa_destroy(&graph->nodes);
	mapper_put(graph->mapper);
	put_pid(graph->pid);
	kfree(graph);
}

void graph_put(struct graph *graph)
{
	kref_put(&graph->ref, graph_free);
}

/* Return: the node's id, or a negative errno. */
int graph_add_node(struct graph *graph, const char *name)
{
	u32 id = graph->nr_nodes;
	char *copy;
	int err;

	if (id == PMCNODE_MAX_NODES)
		return -ENOSPC;
	copy = kstrdup(name, GFP_PMCNODE);
	if (!copy)
		return -ENOMEM;
	err = xa_insert(&graph->nodes, id, copy, GFP_PMCNODE);
	if (err) {
		kfree(copy);
		return err;
	}
	/* Pairs with the load in graph_nr_nodes(). */
	smp_store_release(&graph->nr_nodes, id + 1);
	return id;
}

void graph_set_measured_by(struct graph *graph, u64 id)
{
	WRITE_ONCE(graph->measured_by, id);
	wake_up_interruptible(&graph->changed);
}

void graph_describe(const struct graph *graph, struct pmcnode_program_info *info)
{
	info->pid = pid_vnr(graph->pid);
	info->nr_nodes = graph_nr_nodes(graph);
	memcpy(info->name, graph->name, sizeof(info->name));
}
