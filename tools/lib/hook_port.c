// SPDX-License-Identifier: MIT
/*
 * Hooks in the receive and transmit functions of DPDK's ports. DPDK rewrites
 * those pointers whenever a port starts or stops. Their table is static, so it
 * may be read at any time; the arrays that it points to may not.
 */

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "hook.h"

enum { RX, TX, NR_DIRECTIONS };

/**
 * struct burst - one direction of a port
 * @place: its function
 * @queues: where its array of each queue's data is named
 * @callbacks: and its array of their callbacks
 */
struct burst {
	struct place place;
	void **const *queues;
	void **const *callbacks;
};

static const char *const direction_names[] = { [RX] = "rx", [TX] = "tx" };

/* By port, and then by direction. */
static struct burst *bursts;
static unsigned int nr_bursts, max_queues;

/* DPDK gives both directions of a stopped port one dummy array. */
static bool is_started(unsigned int port)
{
	const struct burst *burst = &bursts[port * NR_DIRECTIONS];

	return READ_ONCE(*burst[RX].callbacks) != READ_ONCE(*burst[TX].callbacks);
}

/* Only a worker can tell which queues there are, so this names them all. */
static void tell_missed(unsigned int index)
{
	char name[PMCNODE_NAME_SIZE];

	snprintf(name, sizeof(name), "%s-%u-*", direction_names[index % NR_DIRECTIONS],
		 index / NR_DIRECTIONS);
	pmcnode_missed(pmcnode_hooking.graph, pmcnode_node(pmcnode_hooking.graph, name));
}

static void check_burst(unsigned int index, bool late)
{
	struct place *place = &bursts[index].place;
	void *found = READ_ONCE(*place->pointer);
	struct hook *hook;

	if (!pmcnode_hooking.measuring || pmcnode_hooking.has_graph || !found ||
	    !is_started(index / NR_DIRECTIONS)) {
		pmcnode_take_out(place, found);
		return;
	}
	if (pmcnode_is_in(place, found))
		return;
	hook = pmcnode_hook_for(place, found);
	if (hook) {
		/* A port that was set up anew may have its queues at the old addresses. */
		WRITE_ONCE(hook->tag, hook->tag + (1ULL << 32));
		pmcnode_put_in(place, found, hook, pmcnode_enter_burst);
	}
	if (late)
		tell_missed(index);
}

void pmcnode_check_ports(void)
{
	for (unsigned int i = 0; i < nr_bursts; i++)
		check_burst(i, pmcnode_hooking.watching);
}

/* From a worker that is in a burst. Return: false if the port has no such queue. */
bool pmcnode_find_queue(const struct hook *hook, const void *data, struct queue *queue)
{
	const struct burst *burst = (const struct burst *)hook->owner;
	void *const *queues = READ_ONCE(*burst->queues);

	queue->place = &burst->place;
	for (queue->number = 0; queue->number < max_queues; queue->number++)
		if (queues[queue->number] == data)
			return true;
	return false;
}

void pmcnode_name_nodes(struct queue *queue)
{
	unsigned int index = (unsigned int)((const struct burst *)queue->place - bursts);
	unsigned int port = index / NR_DIRECTIONS, direction = index % NR_DIRECTIONS;
	struct pmcnode *graph = pmcnode_hooking.graph;
	char name[PMCNODE_NAME_SIZE];

	snprintf(name, sizeof(name), "%s-%u-%u", direction_names[direction], port, queue->number);
	queue->node = pmcnode_node(graph, name);
	if (direction == RX) {
		snprintf(name, sizeof(name), "work-%u-%u", port, queue->number);
		queue->work = pmcnode_node(graph, name);
		queue->mask = UINT32_MAX;
	}
	queue->loop = pmcnode_node(graph, "loop");
}

static int describe(const struct pmcnode_hooked_ports *ports)
{
	bursts = calloc(ports->nr_ports * NR_DIRECTIONS, sizeof(*bursts));
	if (!bursts)
		return -ENOMEM;
	nr_bursts = ports->nr_ports * NR_DIRECTIONS;
	max_queues = ports->max_queues;
	for (unsigned int i = 0; i < nr_bursts; i++) {
		size_t offset = i / NR_DIRECTIONS * ports->stride;
		unsigned int direction = i % NR_DIRECTIONS;

		bursts[i].place.pointer = (void *)((char *)ports->burst[direction] + offset);
		bursts[i].queues = (void *)((char *)ports->queues[direction] + offset);
		bursts[i].callbacks = (void *)((char *)ports->callbacks[direction] + offset);
	}
	return 0;
}

int pmcnode_hook_ports(const struct pmcnode_hooked_ports *ports)
{
	int err = pmcnode_start_hooking();

	if (err)
		return err;
	if (!bursts)
		err = describe(ports);
	for (unsigned int i = 0; i < nr_bursts; i++)
		check_burst(i, false);
	pmcnode_unlock_hooks();
	return err ?: pmcnode_error(pmcnode_hooking.graph);
}
