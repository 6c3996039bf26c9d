// SPDX-License-Identifier: GPL-2.0
/*
 * The anchor is a pinned and exclusive perf event of the measured thread. perf
 * schedules the CPU's pinned events, such as the NMI watchdog's, then the
 * anchor, and then nothing more until the thread leaves the CPU. The counters
 * that are left over are ours to program.
 *
 * No count depends on it: counters.c sees any counter being taken. Without the
 * anchor that would just happen more often.
 */

#include "anchor.h"

#include "cpu.h"
#include "perf.h"

/* Turn @attr into the profile's event, if it has one for the cores of a driver. */
static bool choose_event(struct perf_event_attr *attr, u32 driver_nr,
			 const struct pmcnode_profile *profile)
{
	const struct cpu_info *info;
	int cpu;
	u32 i;

	for_each_possible_cpu(cpu) {
		info = &per_cpu(pmcnode_cpus, cpu);
		for (i = 0; i < profile->nr_events; i++) {
			if (!info->pmu.version || info->driver_nr != driver_nr ||
			    info->pmu.core_type != profile->events[i].core_type)
				continue;
			attr->type = info->driver->type;
			attr->config = profile->events[i].select;
			attr->config1 = profile->events[i].extra;
			return true;
		}
	}
	return profile->source == PMCNODE_PROFILE_ANCHOR;
}

/**
 * anchor_open() - give a thread its anchor
 * @anchor: on failure too, the caller goes on to anchor_close()
 * @task: the thread
 * @sampling: how it is also to sample, or NULL
 *
 * Return: 0 or a negative errno.
 */
int anchor_open(struct anchor *anchor, struct task_struct *task,
		const struct anchor_sampling *sampling)
{
	struct perf_event *event;
	u32 i;

	for (i = 0; cpus_anchor_config(i) != U64_MAX; i++) {
		struct perf_event_attr attr = {
			.type = PERF_TYPE_HARDWARE,
			.config = cpus_anchor_config(i),
			.pinned = 1,
			.exclusive = 1,
		};

		if (sampling && choose_event(&attr, i, sampling->profile)) {
			attr.sample_period = sampling->period;
			event = event_create(&attr, -1, task, sampling->handler,
					     sampling->data);
		} else {
			event = event_create(&attr, -1, task, NULL, NULL);
		}
		/* A thread that is exiting has nothing more to count. */
		if (IS_ERR(event))
			return PTR_ERR(event) == -ESRCH ? 0 : PTR_ERR(event);
		anchor->events[i] = event;
	}
	return 0;
}

void anchor_close(struct anchor *anchor)
{
	u32 i;

	for (i = 0; i < PMCNODE_MAX_CORE_TYPES; i++) {
		event_release(anchor->events[i]);
		anchor->events[i] = NULL;
	}
}

/* perf never again tries a pinned event that once did not fit. Have it try. */
void anchor_revive(struct anchor *anchor)
{
	struct perf_event *event;
	u32 i;

	for (i = 0; i < PMCNODE_MAX_CORE_TYPES; i++) {
		event = anchor->events[i];
		if (event && READ_ONCE(event->state) == PERF_EVENT_STATE_ERROR)
			perf_event_enable(event);
	}
}

/* The counter that it has on this CPU, as a mask. Interrupts are off. */
u64 anchor_counter(const struct anchor *anchor)
{
	u32 driver_nr = this_cpu_read(pmcnode_cpus.driver_nr);
	const struct perf_event *event = NULL;

	if (driver_nr < PMCNODE_MAX_CORE_TYPES)
		event = anchor->events[driver_nr];
	if (!event || event->state != PERF_EVENT_STATE_ACTIVE)
		return 0;
	return BIT_ULL(event->hw.idx);
}
