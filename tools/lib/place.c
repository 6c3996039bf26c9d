// SPDX-License-Identifier: MIT
/*
 * Keeping the helper thread off the workers' CPUs. A worker is a thread that
 * has attached. One that is pinned to a CPU may be a worker that has yet to.
 */

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

/* The helper itself is pinned if it has been left one CPU. */
static void add_pinned_threads(const struct helper *helper, cpu_set_t *taken)
{
	DIR *tasks = opendir("/proc/self/task");
	const struct dirent *task;
	cpu_set_t cpus;

	if (!tasks)
		return;
	while ((task = readdir(tasks))) {
		pid_t tid = atoi(task->d_name);

		if (tid && tid != READ_ONCE(helper->tid) &&
		    !sched_getaffinity(tid, sizeof(cpus), &cpus) && CPU_COUNT(&cpus) == 1)
			CPU_OR(taken, taken, &cpus);
	}
	closedir(tasks);
}

/* The kernel refuses a set of which the cpuset leaves nothing. */
static bool move(struct helper *helper, const cpu_set_t *offered, const cpu_set_t *taken)
{
	cpu_set_t cpus;

	CPU_AND(&cpus, offered, taken);
	CPU_XOR(&cpus, offered, &cpus);
	return !pthread_setaffinity_np(helper->thread, sizeof(cpus), &cpus);
}

/* Under pmcnode_lock(). */
void pmcnode_place_helper(struct pmcnode *graph)
{
	struct helper *helper = &graph->helper;
	cpu_set_t offered[3], taken[3] = {};

	if (!helper->placeable)
		return;

	/* Best first. Process 1 has the CPUs that are not isolated. */
	offered[0] = helper->home;
	if (sched_getaffinity(1, sizeof(offered[1]), &offered[1]))
		offered[1] = helper->home;
	memset(&offered[2], 0xff, sizeof(offered[2]));

	/* A worker that may run anywhere leaves nothing, and gives way anyhow. */
	pmcnode_worker_cpus(graph, CPU_SETSIZE, &taken[0]);
	add_pinned_threads(helper, &taken[0]);
	pmcnode_worker_cpus(graph, 1, &taken[2]);
	taken[1] = taken[2];
	add_pinned_threads(helper, &taken[1]);

	for (int i = 0; i < 3; i++)
		for (int j = 0; j < 3; j++)
			if (move(helper, &offered[j], &taken[i]))
				return;
}
