/* SPDX-License-Identifier: MIT */
/* What the adapter exports, and what its files share. */
#ifndef DPDK_ADAPTER_H
#define DPDK_ADAPTER_H

#include "dpdk_abi.h"

#define EXPORT	__attribute__((__visibility__("default")))

/* These stand in front of DPDK's. */
EXPORT int rte_eal_cleanup(void);
EXPORT int rte_eth_dev_start(uint16_t port);
EXPORT void *rte_graph_lookup(const char *name);
EXPORT int rte_graph_destroy(uint16_t id);

/* For pmcnode-tool. Return: NULL, or why the program cannot be measured. */
EXPORT const char *pmcnode_dpdk_attach(const struct dpdk_request *request);

/**
 * struct graph_source - what holds for all of a program's graphs
 * @layout: its DPDK's
 * @runtime_dir: see &struct pmcnode_hooked_graph
 */
struct graph_source {
	const struct dpdk_layout *layout;
	const char *runtime_dir;
};

/* Return: 0 or a negative errno; -EPROTO if it is not laid out as @source says. */
int hook_graph(const struct graph_source *source, uintptr_t graph, const char *name);

/*
 * Hook each graph that the library does not know yet, from @link on: the head of
 * DPDK's list, or any entry. Another thread may be changing that list.
 */
int hook_listed_graphs(const struct graph_source *source, uintptr_t link, bool is_head);

/*
 * Do after the fact what LD_PRELOAD would have: send the calls that the loaded
 * objects make to a shared library's function @name to @function instead.
 */
void redirect_calls(const char *name, void *function);

#endif /* DPDK_ADAPTER_H */
