// SPDX-License-Identifier: MIT
/* Finding a program's graphs, and describing them to the library. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "adapter.h"
#include "dpdk/hooking.h"

/* Bounds on what memory that has been freed may claim. */
#define MAX_GRAPHS	4096

/* Through the kernel, since the memory may have been unmapped. */
#define PEEK(address, object)	read_memory(gettid(), address, &(object), sizeof(object))

/* A node's context begins a cache line. For arm64, DPDK is built with either size of those. */
#ifdef __aarch64__
#define WIDEST_LINE	128
#else
#define WIDEST_LINE	64
#endif

/* A node begins with a fence, and knows its own offset in the graph. */
static bool describe_nodes(unsigned int context_at, uintptr_t graph,
			   struct pmcnode_hooked_node *nodes, uint32_t nr_nodes)
{
	uint32_t offset, own_offset;
	uint64_t fence;

	if (!PEEK(graph + DPDK_GRAPH_FIRST_NODE, offset))
		return false;
	for (uint32_t i = 0; i < nr_nodes; i++) {
		uintptr_t node = graph + offset, context = node + context_at;

		if (!PEEK(node, fence) || fence != DPDK_NODE_FENCE ||
		    !PEEK(context + DPDK_CONTEXT_OFFSET, own_offset) || own_offset != offset ||
		    !PEEK(node + DPDK_NODE_NEXT, offset))
			return false;
		nodes[i] = (struct pmcnode_hooked_node){
			.name = (const char *)(node + DPDK_NODE_NAME),
			.process = (void *)(context + DPDK_CONTEXT_PROCESS),
			.calls = (const uint64_t *)(context + DPDK_CONTEXT_CALLS),
		};
	}
	return true;
}

/* The offsets of the source nodes come before the start of the queue of pending ones. */
static void name_inputs(uintptr_t graph)
{
	char name[DPDK_NAME_SIZE];
	uintptr_t queue;
	uint32_t offset;
	int32_t head;

	if (!PEEK(graph + DPDK_GRAPH_HEAD, head) || !PEEK(graph + DPDK_GRAPH_QUEUE, queue))
		return;
	for (; head < 0 && PEEK(queue + head * sizeof(offset), offset) &&
	     PEEK(graph + offset + DPDK_NODE_NAME, name) && memchr(name, 0, sizeof(name)); head++)
		pmcnode_hook_input(name);
}

static int describe(const struct graph_source *source, uintptr_t graph, const char *name,
		    int (*hook)(const struct pmcnode_hooked_graph *graph))
{
	struct pmcnode_hooked_graph hooked = {
		.address = (void *)graph, .name = name, .runtime_dir = source->runtime_dir,
	};
	unsigned int context = source->layout->context;
	struct pmcnode_hooked_node *nodes;
	int err = -EPROTO;

	/* It has just been destroyed, or DPDK has ended. */
	if (!PEEK(graph + DPDK_GRAPH_NR_NODES, hooked.nr_nodes) || !hooked.nr_nodes)
		return 0;
	if (hooked.nr_nodes > NR_HOOKS)
		return -EPROTO;
	nodes = calloc(hooked.nr_nodes, sizeof(*nodes));
	if (!nodes)
		return -ENOMEM;
	hooked.nodes = nodes;
	if (describe_nodes(context, graph, nodes, hooked.nr_nodes) ||
	    describe_nodes(context + context % WIDEST_LINE, graph, nodes, hooked.nr_nodes))
		err = hook(&hooked);
	free(nodes);
	if (!err)
		name_inputs(graph);
	return err;
}

int hook_graph(const struct graph_source *source, uintptr_t graph, const char *name)
{
	return describe(source, graph, name, pmcnode_hook_graph);
}

static int hook_entry(const struct graph_source *source, uintptr_t entry)
{
	char name[DPDK_NAME_SIZE];
	uintptr_t memzone, graph;

	if (!PEEK(entry + DPDK_ENTRY_NAME, name) || !PEEK(entry + DPDK_ENTRY_MEMZONE, memzone) ||
	    !PEEK(memzone + DPDK_MEMZONE_ADDRESS, graph) || !graph ||
	    pmcnode_knows_graph((void *)graph))
		return 0;
	name[sizeof(name) - 1] = '\0';
	return describe(source, graph, name, pmcnode_hook_found_graph);
}

int hook_listed_graphs(const struct graph_source *source, uintptr_t link, bool is_head)
{
	int err = is_head ? 0 : hook_entry(source, link);

	for (int i = 0; i < MAX_GRAPHS && PEEK(link, link) && link; i++)
		err = hook_entry(source, link) ?: err;
	return err;
}
