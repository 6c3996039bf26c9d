// SPDX-License-Identifier: GPL-2.0
/* loads NAME: one worker under a load whose totals are known. */
#include <pmcnode.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct pmcnode_thread *self;
static unsigned int bystander_rounds;
static int node;

/* Two instructions a turn. */
static void spin(long turns)
{
	asm volatile("1: dec %0; jnz 1b" : "+r" (turns) : : "cc");
}

static void calls(long count, long turns, unsigned int packets, long turns_between)
{
	struct pmcnode_mark mark;

	while (count--) {
		pmcnode_begin(self, &mark);
		spin(turns);
		pmcnode_end(self, &mark, node, packets);
		spin(turns_between);
	}
}

static void sleepy_call(unsigned int us)
{
	struct pmcnode_mark mark;

	pmcnode_begin(self, &mark);
	usleep(us);
	pmcnode_end(self, &mark, node, 1);
}

static void *bystand(void *unused)
{
	for (;;) {
		spin(1000000);
		__atomic_add_fetch(&bystander_rounds, 1, __ATOMIC_RELAXED);
	}
	return unused;
}

static void await_bystander(unsigned int rounds)
{
	__atomic_store_n(&bystander_rounds, 0, __ATOMIC_RELAXED);
	while (__atomic_load_n(&bystander_rounds, __ATOMIC_RELAXED) < rounds)
		sleepy_call(10000);
}

int main(int argc, char **argv)
{
	struct pmcnode *graph;
	pthread_t other;

	if (argc != 2)
		return EXIT_FAILURE;
	if (!strcmp(argv[1], "bystander")) {
		pthread_create(&other, NULL, bystand, NULL);
		pthread_setname_np(other, "bystander");
	}
	graph = pmcnode_open("loads");
	node = pmcnode_node(graph, "node");
	self = pmcnode_attach(graph, "worker");

	if (!strcmp(argv[1], "changing")) {
		calls(1000000, 500, 1, 1);
		calls(3000, 100000, 100, 1);
	} else if (!strcmp(argv[1], "falling")) {
		calls(3000000, 5, 1, 1);
		/* In steps, so that a stall of the machine leaves the measurer its time. */
		for (int i = 0; i < 100; i++)
			usleep(10000);
		node = pmcnode_node(graph, "late");
		calls(10, 5, 1, 1);
	} else if (!strcmp(argv[1], "gaps")) {
		calls(100, 50000, 1, 150000);
	} else if (!strcmp(argv[1], "bystander")) {
		await_bystander(200);
	} else if (!strcmp(argv[1], "stalls")) {
		for (;;) {
			calls(200, 5, 1, 1);
			sleepy_call(2000);
		}
	} else if (!strcmp(argv[1], "stuck")) {
		sleepy_call(600000000);
	} else {
		sleepy_call(300000);
	}
	pmcnode_detach(self);
	return EXIT_SUCCESS;
}
