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

static void note_event(const struct perf_event *event, void *data)
{
	struct survey *survey = data;
	u64 counter;

	/* A top-down metric is on its group's counter, and BTS is on none. */
	if ((u32)event->hw.idx >= PMU_NR_METRICS)
		return;
	counter = BIT_ULL(event->hw.idx) & this_cpu_read(pmcnode_cpus.pmu.counters);
	survey->firmware &= ~counter;
	if (event->ctx->task || !event->group_leader->attr.pinned)
		return;
	if (is_watchdog(event))
		survey->watchdog |= counter;
	else
		survey->pinned |= counter;
}

static void survey_here(void *data)
{
	const struct core_pmu *pmu = &this_cpu_ptr(&pmcnode_cpus)->pmu;
	struct survey *survey = data;

	survey->err = pmu_find_running(pmu, pmu->counters & ~counters_in_use(),
				       &survey->firmware);
	cpu_visit_events(note_event, survey);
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
