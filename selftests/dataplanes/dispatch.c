// SPDX-License-Identifier: GPL-2.0
/*
 * The instructions of one dispatch in real DPDK: of a node in a graph, or of a
 * stage in a loop that forwards from a null port. If the adapter is preloaded it
 * prints them for four events and for --sample 16, and then for measuring off.
 *
 *	dispatch EAL-OPTION... -- graph|ports
 */
#include <sys/resource.h>

#include <rte_ethdev.h>
#include <rte_graph_worker.h>

#include "../module/support/job.h"
#include "../module/support/machine.h"

#define NR_NODES	4
#define ROUNDS		256
#define RUNS		31
#define SETTLE_US	100000

static struct rte_graph *graph;

static uint16_t empty(struct rte_graph *owner, struct rte_node *node, void **objs, uint16_t count)
{
	return owner && node && objs ? 1 : count;
}

static struct rte_node_register source = {
	.name = "source",
	.flags = RTE_NODE_SOURCE_F,
	.process = empty,
	.nb_edges = 1,
	.next_nodes = { "idle" },
};

RTE_NODE_REGISTER(source);

/* DPDK wants an edge from each source. */
static struct rte_node_register idle = {
	.name = "idle",
	.process = empty,
};

RTE_NODE_REGISTER(idle);

static void make_graph(void)
{
	struct rte_graph_param param = {
		.socket_id = SOCKET_ID_ANY,
		.nb_node_patterns = 1,
		.node_patterns = (const char *[]){ "source*" },
	};

	for (int i = 1; i < NR_NODES; i++)
		rte_node_clone(source.id, (char[]){ 'a' + i, 0 });
	rte_graph_create("bench", &param);
	graph = rte_graph_lookup("bench");
	check(graph && graph->nb_nodes == NR_NODES + 1);
}

static void make_port(void)
{
	struct rte_mempool *pool = rte_pktmbuf_pool_create("pool", 63, 0, 0,
							   RTE_MBUF_DEFAULT_BUF_SIZE, 0);

	check(!rte_eth_dev_configure(0, 1, 1, &(struct rte_eth_conf){}) &&
	      !rte_eth_rx_queue_setup(0, 0, 64, 0, NULL, pool) &&
	      !rte_eth_tx_queue_setup(0, 0, 64, 0, NULL) && !rte_eth_dev_start(0));
}

/* Either way, a round is NR_NODES dispatches: the ports' are rx, work, tx and loop. */
static void run(unsigned int rounds)
{
	struct rte_mbuf *packet;

	while (rounds--) {
		if (graph)
			rte_graph_walk(graph);
		else
			rte_eth_tx_burst(0, 0, &packet, rte_eth_rx_burst(0, 0, &packet, 1));
	}
}

static long nr_switches(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

/* The module zeroes its counters at a context switch, so such a run is made again. */
static uint64_t count(uint64_t (*read)(int), int from, unsigned int rounds)
{
	uint64_t counted;
	long switches;

	do {
		switches = nr_switches();
		counted = read(from);
		run(rounds);
		counted = read(from) - counted;
	} while (nr_switches() != switches);
	return counted;
}

static int compare(const void *a, const void *b)
{
	return *(const int64_t *)a < *(const int64_t *)b ? -1 : 1;
}

/* The median leaves out the runs in which a call was a node's slowest so far. */
static void print_cost(uint64_t (*read)(int), int from)
{
	int64_t costs[RUNS];

	run(ROUNDS);
	usleep(SETTLE_US);
	run(ROUNDS);
	for (int i = 0; i < RUNS; i++)
		costs[i] = count(read, from, ROUNDS) - count(read, from, 0);
	qsort(costs, RUNS, sizeof(*costs), compare);
	printf("cost %f\n", (double)costs[RUNS / 2] / ROUNDS / NR_NODES);
}

static uint64_t read_module(int index)
{
	return read_counter(index);
}

static void print_measured(unsigned int sample)
{
	struct job job = {
		.sets = "fibi",
		.sample = sample,
		.flags = PMCNODE_START_SELF |
			 (sample > 1 ? PMCNODE_START_SQUARES | PMCNODE_START_TALLIES : 0),
	};

	job_start(&job);
	print_cost(read_module, job.compiled[0].counters[0].index);
	check(job_read(&job)->threads->len);
	job_close(&job);
}

int main(int argc, char **argv)
{
	check(rte_eal_init(argc, argv) >= 0);
	if (strcmp(argv[argc - 1], "graph"))
		make_port();
	else
		make_graph();

	if (getenv("LD_PRELOAD")) {
		print_measured(1);
		print_measured(16);
	}
	print_cost(perf_count, perf_open(-1, true, true));
	return 0;
}
