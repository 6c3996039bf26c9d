// SPDX-License-Identifier: MIT
/*
 * libpmcnode-dpdk.so: preloaded, or loaded by EAL as if it were a driver, it
 * measures a program's graphs or else its ports.
 *
 * LD_PRELOAD also reaches shells and other wrappers, so this library does not
 * link DPDK, and does nothing until DPDK starts.
 */
#include <stdio.h>
#include <string.h>

#include <rte_version.h>

#include "pmcnode-dpdk.h"
#include "redirect.h"

#define EXPORT		__attribute__((__visibility__("default")))
#define CALLER		__builtin_return_address(0)

/* DPDK's own symbol, as @caller would have found it without us. */
#define REAL(name, caller)	((__typeof__(name) *)find_real(#name, caller))

/* Tells pmcnode-dpdk.h, and another copy of this file, to leave it all to us. */
EXPORT bool pmcnode_dpdk_preloaded;

static bool loaded_by_eal, want_graphs;
static struct rte_eth_fp_ops *ports;

/* Unlike RTLD_DEFAULT, this does not look in a library that EAL has loaded. */
static void *find_global(const char *name)
{
	return dlsym(dlopen(NULL, RTLD_LAZY), name);
}

static bool is_ours(const void *address)
{
	Dl_info ours, theirs;

	return dladdr(&ports, &ours) && dladdr(address, &theirs) &&
	       ours.dli_fbase == theirs.dli_fbase;
}

/* The program itself may have a copy of a library's data, so it comes first. */
static void *find(const char *name, const void *caller)
{
	void *symbol = find_global(name);
	Dl_info object;

	if (is_ours(symbol))
		symbol = dlsym(RTLD_NEXT, name);
	/* A plugin that was opened with RTLD_LOCAL keeps DPDK to itself. */
	if (!symbol && dladdr(caller, &object)) {
		void *plugin = dlopen(object.dli_fname, RTLD_LAZY | RTLD_NOLOAD);

		if (plugin) {
			symbol = dlsym(plugin, name);
			dlclose(plugin);
		}
	}
	return is_ours(symbol) ? NULL : symbol;
}

static void *find_real(const char *name, const void *caller)
{
	void *function = find(name, caller);

	if (!function) {
		fprintf(stderr, "pmcnode: cannot find DPDK's %s; run without the adapter and use pmcnode-dpdk.h\n",
			name);
		exit(EXIT_FAILURE);
	}
	return function;
}

/* With another release's layout, a hook would corrupt the program. */
static bool same_release(const void *caller)
{
	__typeof__(rte_version) *version = find("rte_version", caller);
	char release[16];

	if (!version)
		return false;
	snprintf(release, sizeof(release), " %d.%02d", RTE_VER_YEAR, RTE_VER_MONTH);
	if (strstr(version(), release))
		return true;

	fprintf(stderr, "pmcnode: not measuring: the adapter is for DPDK%s and the program has %s; rebuild the adapter with the program's libdpdk\n",
		release, version());
	return false;
}

/* The library waits for a module, and in a driver folder no one has asked for us. */
static void complain(const char *what, int error)
{
	static bool done;

	if (!error || error == -ENOENT || done ||
	    (loaded_by_eal && (error == -EACCES || error == -EEXIST)))
		return;
	done = true;
	fprintf(stderr, "pmcnode: cannot measure %s (%s); see \"pmcnode-tool doctor\"\n", what,
		strerror(-error));
}

static void hook_ports(void)
{
	if (ports)
		complain("the ports", pmcnode_dpdk_hook_ports(ports));
}

/* Return: false if nothing is to be measured. */
static bool set_up(const void *caller)
{
	const char *mode = getenv("PMCNODE_DPDK") ?: "";
	bool want_ports = !*mode || !strcmp(mode, "ports");
	bool graphs = !*mode || !strcmp(mode, "graph");

	if (!want_ports && !graphs) {
		if (strcmp(mode, "off"))
			fprintf(stderr, "pmcnode: not measuring: PMCNODE_DPDK must be graph, ports, off or empty\n");
		return false;
	}
	if (!same_release(caller))
		return false;
	pmcnode_dpdk_preloaded = true;
	want_graphs = graphs;
	ports = want_ports ? find("rte_eth_fp_ops", caller) : NULL;
	hook_ports();
	return true;
}

/* Not before: a daemon forks first, and a thread would not survive that. */
EXPORT int rte_eal_init(int argc, char **argv)
{
	int result = REAL(rte_eal_init, CALLER)(argc, argv);

	if (result >= 0 && !loaded_by_eal)
		set_up(CALLER);
	return result;
}

EXPORT int rte_eal_cleanup(void)
{
	pmcnode_unhook_graph(NULL);
	return REAL(rte_eal_cleanup, CALLER)();
}

/* DPDK has just rewritten the port's functions. */
EXPORT int rte_eth_dev_start(uint16_t port)
{
	int result = REAL(rte_eth_dev_start, CALLER)(port);

	hook_ports();
	return result;
}

/* A graph is walked by the process that looks it up, not the one that made it. */
EXPORT struct rte_graph *rte_graph_lookup(const char *name)
{
	struct rte_graph *graph = REAL(rte_graph_lookup, CALLER)(name);

	if (graph && want_graphs) {
		bool primary = REAL(rte_eal_process_type, CALLER)() == RTE_PROC_PRIMARY;
		const char *directory = REAL(rte_eal_get_runtime_dir, CALLER)();

		complain(name, pmcnode_dpdk_hook_graph(graph, primary ? directory : NULL));
	}
	return graph;
}

EXPORT int rte_graph_destroy(rte_graph_t id)
{
	if (want_graphs && REAL(rte_eal_process_type, CALLER)() == RTE_PROC_PRIMARY) {
		const char *name = REAL(rte_graph_id_to_name, CALLER)(id);
		struct rte_graph *graph = name ? REAL(rte_graph_lookup, CALLER)(name) : NULL;

		if (graph)
			pmcnode_unhook_graph(graph);
	}
	return REAL(rte_graph_destroy, CALLER)(id);
}

/*
 * EAL loads us too late for the loader to bind the program's calls to the
 * functions above. A program with libpmcnode of its own measures itself.
 */
static __attribute__((__constructor__)) void on_load(void)
{
	const void *init = find_global("rte_eal_init");

	if (!init || is_ours(init) || find_global("pmcnode_open_layout"))
		return;
	if (find_global("pmcnode_dpdk_preloaded") &&
	    !is_ours(find_global("pmcnode_dpdk_preloaded")))
		return;
	loaded_by_eal = true;
	if (!set_up(NULL))
		return;
	redirect_calls("rte_eal_cleanup", rte_eal_cleanup);
	redirect_calls("rte_eth_dev_start", rte_eth_dev_start);
	redirect_calls("rte_graph_destroy", rte_graph_destroy);
	redirect_calls("rte_graph_lookup", rte_graph_lookup);
}
