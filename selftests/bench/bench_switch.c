// SPDX-License-Identifier: GPL-2.0
/* What measuring adds to a context switch, for a measured thread and a bystander. */

#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "meter.h"
#include "switch_meter.h"

static double measured_cost(unsigned int events)
{
	struct setup setup = { .events = events };
	int fd = measure_self(&setup, METER_INSTRUCTIONS);
	double cost;

	if (fd < 0)
		errx(EXIT_FAILURE, "this CPU has fewer than %u counters", events);
	cost = switch_cost();
	close(fd);
	return cost;
}

static pthread_barrier_t barrier;

static void *attach_and_sleep(void *graph)
{
	struct pmcnode_thread *self = pmcnode_attach(graph, "sleeper");

	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
	pmcnode_detach(self);
	return NULL;
}

/* The threads that switch are not attached; the one that is measured sleeps. */
static double bystander_cost(struct pmcnode *graph)
{
	pthread_t sleeper;
	double cost;

	pthread_barrier_init(&barrier, NULL, 2);
	if (pthread_create(&sleeper, NULL, attach_and_sleep, graph))
		errx(EXIT_FAILURE, "cannot start a thread");
	pthread_barrier_wait(&barrier);
	cost = measured_cost(4);
	pthread_barrier_wait(&barrier);
	pthread_join(sleeper, NULL);
	return cost;
}

int main(void)
{
	struct pmcnode_thread *self;
	struct pmcnode *graph;
	double plain;

	stay_here();
	plain = switch_cost();
	printf("%s added to a context switch of %.0f:\n",
	       is_modelled() ? "Instructions (modelled)" : "Clocks", plain);

	graph = pmcnode_open("bench");
	self = pmcnode_attach(graph, "bench");
	if (pmcnode_error(graph))
		errx(EXIT_FAILURE, "cannot attach; see 'pmcnode-tool doctor'");
	printf("%6.0f  of an attached thread, while no one measures\n",
	       switch_cost() - plain);
	printf("%6.0f  of a measured thread, with 1 event\n", measured_cost(1) - plain);
	printf("%6.0f  of a measured thread, with 4 events\n", measured_cost(4) - plain);
	pmcnode_detach(self);
	printf("%6.0f  of a bystander, while another thread is measured\n",
	       bystander_cost(graph) - plain);
	pmcnode_close(graph);
	return 0;
}
