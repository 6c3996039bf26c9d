// SPDX-License-Identifier: GPL-2.0
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "doctor/probe.h"
#include "doctor/subject.h"
#include "live/refusal.h"
#include "live/selection.h"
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
	if (!subject->device ||
	    !device_machine(subject->device, &subject->machine, error))
		return false;
	if (pause_watchdog && !watchdog_pause(subject->device, error))
		return false;
	return attach(subject, error);
}

void subject_close(struct subject *subject)
{
	pmcnode_detach(subject->self);
	pmcnode_close(subject->graph);
	/* Not before now, or it would come back between two measurements. */
	if (subject->device)
		watchdog_started(subject->device);
	device_close(subject->device);
}

/* The last CPU is tried first, as the least likely to be taking interrupts. */
bool subject_move(struct subject *subject, uint32_t core_type)
{
	cpu_set_t cpus[MAX_CPUS / CPU_SETSIZE];
	struct pmcnode_pmu *pmu = &subject->pmu;

	for (uint32_t cpu = MIN(subject->device->info.out_nr_cpus, MAX_CPUS); cpu--;) {
		*pmu = (struct pmcnode_pmu){ .size = sizeof(*pmu), .cpu = cpu };
		if (device_ioctl(subject->device, PMCNODE_GET_PMU, pmu) ||
		    pmu->out_core_type != core_type)
			continue;
		CPU_ZERO_S(sizeof(cpus), cpus);
		CPU_SET_S(cpu, sizeof(cpus), cpus);
		if (!sched_setaffinity(0, sizeof(cpus), cpus))
			return true;
	}
	return false;
}

/* Each type of core has a set, and only that of the thread's core will run. */
static struct result *describe(const struct subject *subject,
			       const struct pmcnode_set *set)
{
	struct result *result = result_new();
	struct part part = {};

	while (subject->machine.pmus[part.set].core_type != subject->pmu.out_core_type)
		part.set++;
	for (; part.position < set->nr_counters; part.position++, part.event++) {
		g_ptr_array_add(result->events, (char *)result_string(result, "counter"));
		g_array_append_val(result->parts, part);
	}
	return result;
}

struct result *subject_measure(struct subject *subject,
			       const struct pmcnode_set *set,
			       void (*work)(struct pmcnode_thread *self),
			       GError **error)
{
	struct pmcnode_start start = { .program = subject->program };
	AUTO_RESULT struct result *result = describe(subject, set);
	struct device *device = subject->device;
	int err;

	err = probe_start(device, &subject->machine, set, subject->pmu.cpu, &start);
	if (err) {
		explain_refusal(device, &start, err, error);
		return NULL;
	}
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
