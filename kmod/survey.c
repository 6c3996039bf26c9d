// SPDX-License-Identifier: GPL-2.0
/*
 * Who holds which counter of a CPU. perf's flexible events give way to the
 * anchor, so they do not count. This is advice for planning: what is free is
 * found out again each time that a set is loaded.
 */

#include "survey.h"

#include <linux/cpu.h>

#include "counters.h"
#include "cpu.h"

/**
 * struct survey - the counters of one CPU, in masks
 * @watchdog: held by the NMI watchdog
 * @pinned: held by other pinned events of the CPU
 * @firmware: running, but neither perf's nor ours
 * @anchor: the one that perf would give to an anchor
 * @free: those that are left
 * @err: 0 or -EIO
 */
struct survey {
	u64 watchdog;
	u64 pinned;
	u64 firmware;
	u64 anchor;
	u64 free;
	int err;
};

/* perf marks the kernel's own events with an owner of -1. */
static bool is_watchdog(const struct perf_event *event)
{
	return IS_ERR(event->owner) && event->attr.sample_period;
}

static void note_events(struct survey *survey, const struct cpu_info *info,
			struct perf_event_context *events)
{
	const struct perf_event *event;
	u64 counter;

	list_for_each_entry_rcu(event, &events->event_list, event_entry) {
		if (event->pmu != info->driver ||
		    event->state != PERF_EVENT_STATE_ACTIVE ||
		    (u32)event->hw.idx >= PMU_NR_METRICS)
			continue;
		counter = BIT_ULL(event->hw.idx) & info->pmu.counters;
		survey->firmware &= ~counter;
		if (events->task || !event->group_leader->attr.pinned)
			continue;
		if (is_watchdog(event))
			survey->watchdog |= counter;
		else
			survey->pinned |= counter;
	}
}

/* With interrupts off, no event comes onto this CPU or leaves it. */
static void survey_here(void *data)
{
	const struct cpu_info *info = this_cpu_ptr(&pmcnode_cpus);
	struct perf_event_context *task_events;
	struct survey *survey = data;

	survey->err = pmu_find_running(&info->pmu,
				       info->pmu.counters & ~counters_in_use(),
				       &survey->firmware);

	rcu_read_lock();
	note_events(survey, info, info->events);
	task_events = container_of(info->events, struct perf_cpu_context,
				   ctx)->task_ctx;
	if (task_events)
		note_events(survey, info, task_events);
	rcu_read_unlock();
}

/* The caller holds the hotplug lock, and @cpu is online and has a PMU. */
static int survey_cpu(struct survey *survey, int cpu)
{
	const struct core_pmu *pmu = &per_cpu(pmcnode_cpus, cpu).pmu;
	u64 free;

	memset(survey, 0, sizeof(*survey));
	smp_call_function_single(cpu, survey_here, survey, true);

	free = pmu->counters &
	       ~(survey->watchdog | survey->pinned | survey->firmware);
	survey->anchor = free & BIT_ULL(pmu->anchor);
	if (!survey->anchor)
		survey->anchor = free & -free & PMU_GENERAL;
	survey->free = free & ~survey->anchor;
	return survey->err;
}

/* Only some CPUs can count reference cycles off their fixed counter. */
static bool anchor_is_readable(const struct core_pmu *pmu,
			       const struct survey *survey)
{
	if (pmu_is_fixed(pmu->anchor))
		return survey->anchor == BIT_ULL(pmu->anchor);
	return survey->anchor;
}

static int describe(struct pmcnode_pmu *cmd)
{
	const struct core_pmu *pmu = &per_cpu(pmcnode_cpus, cmd->cpu).pmu;
	struct survey survey = {};
	u64 offered;

	if (pmu->version && survey_cpu(&survey, cmd->cpu))
		return -EIO;
	offered = survey.free & cpus_common_counters();

	cmd->out_version = pmu->version;
	cmd->out_flags = pmu->flags;
	if (!anchor_is_readable(pmu, &survey))
		cmd->out_flags &= ~PMCNODE_PMU_ANCHOR;
	if (!(survey.free & PMU_SLOTS))
		cmd->out_flags &= ~(PMCNODE_PMU_METRICS | PMCNODE_PMU_METRICS_L2);
	cmd->out_core_type = pmu->core_type;
	cmd->out_general = offered & PMU_GENERAL;
	cmd->out_fixed = (offered & PMU_FIXED) >> PMU_FIXED_SHIFT;
	cmd->out_anchor = pmu_index(pmu->anchor);
	cmd->out_missing_events = pmu->missing_events;
	cmd->out_width = pmu->general_width;
	cmd->out_select_mask = pmu->select_mask;
	cmd->out_watchdog = survey.watchdog;
	cmd->out_pinned = survey.pinned;
	cmd->out_firmware = survey.firmware;
	cmd->out_broken = pmu->broken;
	return 0;
}

int survey_describe(struct pmcnode_pmu *cmd)
{
	int err;

	if (cmd->cpu >= nr_cpu_ids)
		return -EINVAL;
	cpus_read_lock();
	err = cpu_online(cmd->cpu) ? describe(cmd) : -ENODEV;
	cpus_read_unlock();
	return err;
}

static bool fits(const struct event_set *set, const struct core_pmu *pmu,
		 const struct survey *survey)
{
	u64 usable = cpus_common_counters() | (set->metrics ? PMU_SLOTS : 0);
	u64 anchor = anchor_is_readable(pmu, survey) ? survey->anchor : 0;
	u8 counters[MAX_SET_EVENTS];

	return event_set_place(set, survey->free & usable, anchor, counters);
}

/**
 * survey_check_fit() - see that each set fits on some CPU of its core type
 * @sets: the sets
 * @nr_sets: how many
 * @cpus: where they may run
 * @failed: on failure, a CPU on which one did not fit
 *
 * Return: 0, -EBUSY or -EIO.
 */
int survey_check_fit(const struct event_set *sets, u32 nr_sets,
		     const struct cpumask *cpus, u32 *failed)
{
	const struct core_pmu *pmu;
	int cpu, surveyed = -1;
	struct survey survey;
	int err = 0;
	u32 i;

	cpus_read_lock();
	for (i = 0; !err && i < nr_sets; i++) {
		for_each_cpu_and(cpu, cpus, cpu_online_mask) {
			pmu = &per_cpu(pmcnode_cpus, cpu).pmu;
			if (!pmu->version || pmu->core_type != sets[i].core_type)
				continue;
			if (cpu != surveyed)
				survey_cpu(&survey, cpu);
			surveyed = cpu;
			err = survey.err ?: fits(&sets[i], pmu, &survey) ? 0 : -EBUSY;
			if (err != -EBUSY)
				break;
		}
	}
	cpus_read_unlock();
	if (err)
		*failed = surveyed;
	return err;
}
