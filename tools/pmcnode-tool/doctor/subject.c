// SPDX-License-Identifier: GPL-2.0
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "doctor/subject.h"
#include "live/refusal.h"
#include "live/snapshot.h"
#include "live/watchdog.h"

static bool attach(struct subject *subject, GError **error)
{
	g_autofree char *pid = g_strdup_printf("%d", getpid());
	struct pmcnode_program_info program;
	int err;

	subject->graph = pmcnode_open("self-test");
	for (unsigned int id = 0; id < NR_NODES; id++)
		pmcnode_node(subject->graph, node_names[id]);
	subject->self = pmcnode_attach(subject->graph, "self-test");
	err = pmcnode_error(subject->graph);
	if (err)
		return device_fail(err, "attach to the module", error);
	if (!device_find_program(subject->device, pid, &program, error))
		return false;
	subject->program = program.id;
	return true;
}

bool subject_open(struct subject *subject, bool pause_watchdog, GError **error)
{
	subject->device = device_open(error);
	return subject->device &&
	       (!pause_watchdog || watchdog_pause(subject->device, error)) &&
	       device_machine(subject->device, NULL, &subject->machine, error) &&
	       attach(subject, error);
}

void subject_close(struct subject *subject)
{
	pmcnode_detach(subject->self);
	pmcnode_close(subject->graph);
	device_close(subject->device);
}

/* The last CPU is tried first, as the least likely to be taking interrupts. */
bool subject_move(struct subject *subject, uint32_t core_type)
{
	struct pmcnode_pmu *pmu = &subject->pmu;

	for (uint32_t cpu = MIN(subject->device->info.out_nr_cpus, MAX_CPUS); cpu--;) {
		struct cpu_mask only = {};

		*pmu = (struct pmcnode_pmu){ .size = sizeof(*pmu), .cpu = cpu };
		if (subject->device->backend->get_pmu(subject->device, pmu) ||
		    pmu->out_core_type != core_type)
			continue;
		cpu_mask_add(&only, cpu);
		if (!sched_setaffinity(0, sizeof(only), (cpu_set_t *)&only))
			return true;
	}
	return false;
}

static struct result *describe(const struct pmcnode_set *set)
{
	struct result *result = result_new();

	for (unsigned int i = 0; i < set->nr_counters; i++) {
		struct part part = { .event = i, .position = i };

		result_add_string(result, result->events, "counter");
		g_array_append_val(result->parts, part);
	}
	return result;
}

struct result *subject_measure(struct subject *subject, const struct pmcnode_set *set,
			       uint32_t flags, void (*work)(struct pmcnode_thread *self),
			       GError **error)
{
	AUTO_RESULT struct result *result = describe(set);
	struct device *device = subject->device;
	struct pmcnode_start start = {
		.size = sizeof(start),
		.flags = flags,
		.program = subject->program,
		.sets = (uintptr_t)set,
		.nr_sets = 1,
		.rotate_ns = PMCNODE_MAX_ROTATE_NS,
		.sample = 1,
	};

	if (!device_start(device, &start, error))
		return NULL;
	work(subject->self);
	if (!measurement_stop(device, start.out_measurement, error) ||
	    !snapshot_add(result, device, start.out_measurement, SINCE_START, error))
		return NULL;
	return g_steal_pointer(&result);
}

const struct node *subject_node(const struct result *result, unsigned int id)
{
	const struct thread *thread;

	if (!result->threads->len)
		return NULL;
	thread = result->threads->pdata[0];
	for (unsigned int i = 0; i < thread->nodes->len; i++) {
		const struct node *node = thread->nodes->pdata[i];

		if (!strcmp(node->name, node_names[id]))
			return node;
	}
	return NULL;
}
