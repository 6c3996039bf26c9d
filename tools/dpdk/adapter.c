// SPDX-License-Identifier: MIT
/*
 * libpmcnode-dpdk.so measures a program's graphs, or else its ports. It is
 * preloaded, or loaded by EAL as if it were a driver, or by pmcnode-tool.
 *
 * One file serves every release, and LD_PRELOAD also reaches shells. So it has
 * neither DPDK's headers nor its libraries, and does nothing until DPDK starts.
 */
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "adapter.h"
#include "dpdk/hooking.h"

/* DPDK's function, of that @type. */
#define CALL(type, symbol)	((type)symbols[symbol].address)

/* The function that the one named @name here stands in front of. */
#define REAL(name, symbol)	((__typeof__(name) *)find_real(symbol))

#define RTE_PROC_PRIMARY	0
#define MAX_GRAPH_ID		4096

/* Tells pmcnode-dpdk.h, and another copy of this file, to leave it all to us. */
EXPORT bool pmcnode_dpdk_preloaded;

typedef const char *(*text_fn)(void);
typedef const char *(*graph_name_fn)(uint16_t id);
typedef uint32_t (*number_fn)(void);
typedef uintptr_t (*list_fn)(void);

struct images {
	struct elf_image *all;
	size_t count;
};

/* Held to start, and to keep a graph from being destroyed while DPDK's list is read. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

static struct elf_symbol symbols[NR_DPDK_SYMBOLS];
static struct graph_source source;
static uintptr_t graph_list;
static bool preloaded;
/* A thread that finds one of these set may use the above. */
static _Atomic bool want_graphs, want_ports;

static int add_image(struct dl_phdr_info *object, size_t size UNUSED, void *arg)
{
	struct images *images = arg;
	struct elf_image *all = reallocarray(images->all, images->count + 1, sizeof(*all));

	if (!all)
		return -ENOMEM;
	images->all = all;
	for (int i = 0; i < object->dlpi_phnum; i++)
		if (object->dlpi_phdr[i].p_type == PT_DYNAMIC)
			all[images->count++] = (struct elf_image){
				.bias = object->dlpi_addr,
				.dynamic = object->dlpi_addr + object->dlpi_phdr[i].p_vaddr,
				.path = object->dlpi_name,
			};
	return 0;
}

/* Unlike dlsym(), this sees into a plugin that was opened with RTLD_LOCAL. */
static bool find_symbols(struct elf_symbol found[NR_DPDK_SYMBOLS])
{
	struct images images = {};
	bool has_dpdk;

	dl_iterate_phdr(add_image, &images);
	has_dpdk = dpdk_find_symbols(images.all, images.count, found);
	free(images.all);
	return has_dpdk;
}

static void *find_real(enum dpdk_symbol symbol)
{
	void *function = preloaded ? dlsym(RTLD_NEXT, dpdk_symbol_names[symbol]) : NULL;
	struct elf_symbol found[NR_DPDK_SYMBOLS];

	if (function || symbols[symbol].address)
		return function ?: (void *)symbols[symbol].address;
	find_symbols(found);
	if (found[symbol].address)
		return (void *)found[symbol].address;
	fprintf(stderr, "pmcnode: cannot find DPDK's %s; run without the adapter and use pmcnode-dpdk.h\n",
		dpdk_symbol_names[symbol]);
	exit(EXIT_FAILURE);
}

static void complain(const char *what, int err)
{
	static bool done;

	if (!err || pmcnode_error(pmcnode_hooking.graph) == err ||
	    __atomic_exchange_n(&done, true, __ATOMIC_RELAXED))
		return;
	fprintf(stderr, "pmcnode: cannot measure %s: %s\n", what,
		err == -EPROTO ? "it is not laid out as its DPDK's are; use pmcnode-dpdk.h" :
				 strerror(-err));
}

static void hook_ports(void)
{
	const struct dpdk_layout *layout = source.layout;
	char *table = (char *)symbols[SYM_PORTS].address;
	struct pmcnode_hooked_ports ports = {
		.stride = DPDK_PORT_SIZE,
		.nr_ports = (uint32_t)(symbols[SYM_PORTS].size / DPDK_PORT_SIZE),
	};

	if (!want_ports)
		return;
	for (int i = 0; i < 2; i++) {
		ports.burst[i] = table + layout->burst[i];
		ports.queues[i] = table + layout->queues[i];
		ports.callbacks[i] = table + layout->queues[i] + sizeof(void *);
	}
	complain("the ports", pmcnode_hook_ports(&ports));
}

/* DPDK has just rewritten the port's functions. */
int rte_eth_dev_start(uint16_t port)
{
	int result = REAL(rte_eth_dev_start, SYM_PORT_START)(port);

	hook_ports();
	return result;
}

/* A graph is walked by the process that looks it up, not the one that made it. */
void *rte_graph_lookup(const char *name)
{
	void *graph = REAL(rte_graph_lookup, SYM_GRAPH_LOOKUP)(name);

	if (graph && want_graphs)
		complain(name, hook_graph(&source, (uintptr_t)graph, name));
	return graph;
}

int rte_graph_destroy(uint16_t id)
{
	__typeof__(rte_graph_destroy) *destroy = REAL(rte_graph_destroy, SYM_GRAPH_DESTROY);
	const char *name = NULL;
	void *graph;
	int result;

	pthread_mutex_lock(&lock);
	if (want_graphs && source.runtime_dir && symbols[SYM_GRAPH_NAME].address)
		name = CALL(graph_name_fn, SYM_GRAPH_NAME)(id);
	graph = name ? REAL(rte_graph_lookup, SYM_GRAPH_LOOKUP)(name) : NULL;
	if (graph)
		pmcnode_unhook_graph(graph);
	result = destroy(id);
	pthread_mutex_unlock(&lock);
	return result;
}

int rte_eal_cleanup(void)
{
	pmcnode_unhook_graph(NULL);
	return REAL(rte_eal_cleanup, SYM_CLEANUP)();
}

/* With DPDK linked in, none of the above is called. Its list shows a new graph. */
static void find_graphs(void)
{
	complain("a graph", hook_listed_graphs(&source, graph_list, true));
}

/* A shared DPDK hides the head of that list, but gives out the names in its entries. */
static void find_earlier_graphs(void)
{
	for (uint16_t id = 0; symbols[SYM_GRAPH_NAME].address && id < MAX_GRAPH_ID; id++) {
		uintptr_t name = (uintptr_t)CALL(graph_name_fn, SYM_GRAPH_NAME)(id);

		if (name)
			complain("a graph",
				 hook_listed_graphs(&source, name - DPDK_ENTRY_NAME, false));
	}
}

/* The helper thread reads the table of ports for good, so a plugin with DPDK has to stay. */
static void keep_loaded(enum dpdk_symbol symbol)
{
	Dl_info object;

	if (dladdr((void *)symbols[symbol].address, &object) &&
	    !dlopen(object.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE))
		dlerror();
}

/* Return: NULL, or why it cannot be measured. */
static const char *start(const char *what)
{
	bool graphs = !*what || !strcmp(what, "graph"), ports = !*what || !strcmp(what, "ports");
	static char why[DPDK_WHY_SIZE];
	int err;

	if (!graphs && !ports)
		return "PMCNODE_DPDK must be graph, ports, off or empty";
	source.layout = dpdk_check_layout(0, CALL(text_fn, SYM_VERSION)(),
					  &symbols[SYM_PORTS], why);
	if (!source.layout)
		return why;
	if (symbols[SYM_PROCESS_TYPE].address && symbols[SYM_RUNTIME_DIR].address &&
	    CALL(number_fn, SYM_PROCESS_TYPE)() == RTE_PROC_PRIMARY)
		source.runtime_dir = CALL(text_fn, SYM_RUNTIME_DIR)();
	graph_list = symbols[SYM_GET_GRAPH_LIST].address ?
		     CALL(list_fn, SYM_GET_GRAPH_LIST)() : symbols[SYM_GRAPH_LIST].address;
	graphs &= symbols[SYM_GRAPH_LOOKUP].address != 0;
	err = pmcnode_follow_graphs(graphs && graph_list ? find_graphs : NULL);
	if (err) {
		snprintf(why, sizeof(why), "libpmcnode did not start there: %s", strerror(-err));
		return why;
	}

	pmcnode_dpdk_preloaded = true;
	want_graphs = graphs;
	want_ports = ports && symbols[SYM_PORTS].address;
	keep_loaded(SYM_PORTS);
	keep_loaded(SYM_GRAPH_LOOKUP);
	if (!preloaded) {
		redirect_calls("rte_eal_cleanup", rte_eal_cleanup);
		redirect_calls("rte_eth_dev_start", rte_eth_dev_start);
		redirect_calls("rte_graph_destroy", rte_graph_destroy);
		redirect_calls("rte_graph_lookup", rte_graph_lookup);
	}
	if (graphs && !graph_list)
		find_earlier_graphs();
	hook_ports();
	return NULL;
}

static bool is_off(void)
{
	return !strcmp(getenv("PMCNODE_DPDK") ?: "", "off") ||
	       !strcmp(getenv("PMCNODE") ?: "", "off");
}

/*
 * A program with libpmcnode of its own measures itself, unless pmcnode-dpdk.h
 * can see us and our wrappers can see its calls.
 *
 * Return: false if DPDK is not starting in this process.
 */
static bool start_if_dpdk(void)
{
	struct elf_symbol found[NR_DPDK_SYMBOLS];
	const char *why;

	if (is_off() || !find_symbols(found) || found[SYM_ADAPTER_AT_WORK].address)
		return false;
	if (found[SYM_LIBRARY].address && !(preloaded && dlsym(RTLD_NEXT, "rte_eal_cleanup")))
		return false;
	memcpy(symbols, found, sizeof(symbols));
	if (symbols[SYM_LCORE_COUNT].address && !CALL(number_fn, SYM_LCORE_COUNT)())
		return false;
	why = start(getenv("PMCNODE_DPDK") ?: "");
	if (why)
		fprintf(stderr, "pmcnode: not measuring: %s\n", why);
	return true;
}

/*
 * A preloaded adapter has to start with DPDK and no sooner: a daemon forks
 * first, and a thread would not survive that. rte_eal_init() cannot be wrapped
 * where it is linked in. But it makes this call, once it has loaded its drivers.
 */
EXPORT int timerfd_create(int clock, int flags)
{
	static const void *last_caller;
	static bool started;
	int saved = errno;

	if (preloaded && !READ_ONCE(started) && !pthread_mutex_trylock(&lock)) {
		if (!started && last_caller != __builtin_return_address(0))
			WRITE_ONCE(started, start_if_dpdk());
		last_caller = __builtin_return_address(0);
		pthread_mutex_unlock(&lock);
	}
	errno = saved;
	return (int)syscall(SYS_timerfd_create, clock, flags);
}

const char *pmcnode_dpdk_attach(const struct dpdk_request *request)
{
	const char *why = NULL;

	if (request->size != sizeof(*request))
		return "it has the adapter of another pmcnode; use that one's tool";
	if (is_off())
		return "its environment has PMCNODE or PMCNODE_DPDK set to off; restart it without";
	pthread_mutex_lock(&lock);
	if (!pmcnode_dpdk_preloaded) {
		memcpy(symbols, request->symbols, sizeof(symbols));
		why = start(request->what);
	}
	pthread_mutex_unlock(&lock);
	return why;
}

static __attribute__((__constructor__)) void on_load(void)
{
	/* Only a preloaded library is in the global scope while it starts. */
	void *first = dlsym(dlopen(NULL, RTLD_LAZY), "pmcnode_dpdk_attach");
	Dl_info self;

	dlerror();
	preloaded = first == pmcnode_dpdk_attach;
	if (!first && dladdr(&lock, &self) &&
	    strncmp(self.dli_fname, DPDK_ATTACH_PATH, strlen(DPDK_ATTACH_PATH)))
		start_if_dpdk();
}
