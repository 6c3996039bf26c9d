// SPDX-License-Identifier: GPL-2.0
/*
 * A DPDK program with no graph, on two lcores. It restarts a port with more
 * queues, adds a port, and polls one whose driver calls another's. It prints
 * what it did, a line "node THREAD NAME CALLS PACKETS" for each queue of each
 * round. With WITH_HEADER it makes the call of pmcnode-dpdk.h.
 *
 *	ports EAL-OPTION...
 */
#include <err.h>
#include <pthread.h>

#include <rte_dev.h>
#include <rte_ethdev.h>

#ifdef WITH_HEADER
#include <pmcnode-dpdk.h>
#endif

#define ROUNDS	100
#define BURST	8

enum { FIRST, ADDED, KNOWN };

static struct rte_mempool *pool;

static void start(uint16_t port, uint16_t nr_queues)
{
	int error = rte_eth_dev_configure(port, nr_queues, nr_queues, &(struct rte_eth_conf){});

	for (uint16_t queue = 0; queue < nr_queues && !error; queue++)
		error = rte_eth_rx_queue_setup(port, queue, 64, SOCKET_ID_ANY, NULL, pool) ?:
			rte_eth_tx_queue_setup(port, queue, 64, SOCKET_ID_ANY, NULL);
	if (error || rte_eth_dev_start(port))
		errx(1, "cannot start port %u", port);
#ifdef WITH_HEADER
	pmcnode_dpdk_measure_ports();
#endif
}

static void add(const char *device)
{
	if (rte_dev_probe(device))
		errx(1, "cannot add %s", device);
}

static void print(const char *stage, uint16_t port, unsigned int queue, unsigned int packets)
{
	char thread[16];

	pthread_getname_np(pthread_self(), thread, sizeof(thread));
	printf("node %s %s-%u-%u %u %u\n", thread, stage, port, queue, ROUNDS, packets);
}

/* The lcores take the port's queues by turns. */
static int forward(void *arg)
{
	uint16_t port = (uintptr_t)arg;
	struct rte_mbuf *packets[BURST];
	struct rte_eth_dev_info info;

	if (rte_eth_dev_info_get(port, &info))
		errx(1, "there is no port %u", port);
	for (uint16_t queue = rte_lcore_index(-1); queue < info.nb_rx_queues; queue += 2) {
		unsigned int received = 0, sent = 0;

		for (int i = 0; i < ROUNDS; i++) {
			uint16_t count = rte_eth_rx_burst(port, queue, packets, 1 + queue);

			received += count;
			sent += rte_eth_tx_burst(port, queue, packets, count);
		}
		print("rx", port, queue, received);
		print("work", port, queue, received);
		print("tx", port, queue, sent);
	}
	return 0;
}

static void forward_on_all(uintptr_t port)
{
	rte_eal_mp_remote_launch(forward, (void *)port, CALL_MAIN);
	rte_eal_mp_wait_lcore();
}

/* As a bond's does. */
static uint16_t receive_from_first(void *data, struct rte_mbuf **packets, uint16_t count)
{
	return data ? rte_eth_rx_burst(FIRST, 0, packets, count) : 0;
}

/* Each driver is two instructions. */
static __attribute__((__naked__)) void take_all(void)
{
	asm("mov %edx, %eax; ret");
}

/*
 * Takes the port's functions, its two queues' data, and the rounds. From a
 * receive's return to the transmit there are three instructions, and from there
 * to the next receive five. The calls are among them.
 */
static __attribute__((__naked__)) void poll_known(void)
{
	asm("	push %rbx; push %rbp; push %r12; push %r13; push %r13\n"
	    "	mov %rdi, %rbx; mov %rsi, %rbp; mov %rdx, %r12; mov %rcx, %r13\n"
	    "1:	mov %rbp, %rdi; mov $1, %edx; call *(%rbx)\n"
	    "	mov %r12, %rdi; mov %eax, %edx; call *64(%rbx)\n"
	    "	dec %r13; jnz 1b\n"
	    "	pop %r13; pop %r13; pop %r12; pop %rbp; pop %rbx; ret");
}

static_assert(offsetof(struct rte_eth_fp_ops, tx_pkt_burst) == 64, "poll_known finds it");

/* To start a port that has started does nothing but bring the hooks back. */
static void change_driver(uint16_t port, eth_rx_burst_t rx, eth_tx_burst_t tx)
{
	rte_eth_fp_ops[port].rx_pkt_burst = rx;
	if (tx)
		rte_eth_fp_ops[port].tx_pkt_burst = tx;
	rte_eth_dev_start(port);
#ifdef WITH_HEADER
	pmcnode_dpdk_measure_ports();
#endif
}

static void *run_known(void *unused)
{
	void (*poll)(void *ops, void *rx, void *tx, long rounds) = (void *)poll_known;
	struct rte_eth_fp_ops *ops = &rte_eth_fp_ops[KNOWN];

	pthread_setname_np(pthread_self(), "known");
	poll(ops, ops->rxq.data[0], ops->txq.data[0], 20 * ROUNDS);
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (rte_eal_init(argc, argv) < 0)
		errx(1, "cannot start DPDK");
	pool = rte_pktmbuf_pool_create("pool", 255, 0, 0, RTE_MBUF_DEFAULT_BUF_SIZE, SOCKET_ID_ANY);

	add("net_null0");
	start(FIRST, 2);
	forward_on_all(FIRST);
	rte_eth_dev_stop(FIRST);
	start(FIRST, BURST);
	forward_on_all(FIRST);

	add("net_null1");
	start(ADDED, 2);
	forward_on_all(ADDED);
	change_driver(ADDED, receive_from_first, NULL);
	forward((void *)ADDED);

	add("net_null2");
	start(KNOWN, 1);
	change_driver(KNOWN, (eth_rx_burst_t)take_all, (eth_tx_burst_t)take_all);
	if (pthread_create(&thread, NULL, run_known, NULL) || pthread_join(thread, NULL))
		errx(1, "cannot run a thread");
	return rte_eal_cleanup();
}
