// SPDX-License-Identifier: GPL-2.0
/*
 * A program that plants spikes, for the soak. Each line of its input is
 *
 *   CALLS SPIKES MICROSECONDS
 *
 * It makes so many calls in all, of which so many last that long, and answers
 * with a line. Planted spike number N returns FIRST_SPIKE + N packets.
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <pmcnode.h>

#define FIRST_SPIKE	1000
#define PACKETS		4

static const char *const names[] = { "input", "lookup", "output" };
#define NR_NODES	(sizeof(names) / sizeof(*names))

static long now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void spin_for(long microseconds)
{
	long end = now_us() + microseconds;

	while (now_us() < end)
		;
}

int main(void)
{
	struct pmcnode *graph = pmcnode_open("planter");
	struct pmcnode_thread *self = pmcnode_attach(graph, "worker");
	unsigned int planted = 0;
	long calls, spikes, length;
	struct pmcnode_mark mark;
	int nodes[NR_NODES];

	for (size_t i = 0; i < NR_NODES; i++)
		nodes[i] = pmcnode_node(graph, names[i]);
	setlinebuf(stdout);
	while (scanf("%ld %ld %ld", &calls, &spikes, &length) == 3) {
		for (long i = 0; i < calls; i++) {
			unsigned int packets = PACKETS;
			int node = nodes[i % NR_NODES];

			/* Spread evenly, and each in the next node. */
			if ((i + 1) * spikes / calls > i * spikes / calls) {
				node = nodes[planted % NR_NODES];
				packets = FIRST_SPIKE + planted++;
			}
			pmcnode_begin(self, &mark);
			if (packets != PACKETS)
				spin_for(length);
			pmcnode_end(self, &mark, node, packets);
		}
		puts("done");
	}
	return EXIT_SUCCESS;
}
