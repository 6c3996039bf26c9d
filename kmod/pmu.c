// SPDX-License-Identifier: GPL-2.0
/* Reaching a PMU's registers, and finding out which of its counters work. */

#include "pmu.h"

#include <linux/delay.h>
#include <linux/error-injection.h>

noinline int pmcnode_read_msr(u32 msr, u64 *value)
{
	return rdmsrq_safe(msr, value) ? -EIO : 0;
}
ALLOW_ERROR_INJECTION(pmcnode_read_msr, ERRNO);

noinline int pmcnode_write_msr(u32 msr, u64 value)
{
	return wrmsrq_safe(msr, value) ? -EIO : 0;
}
ALLOW_ERROR_INJECTION(pmcnode_write_msr, ERRNO);

static u32 msr_at(const struct msr_array *array, u32 n)
{
	return array->base + array->step * n;
}

u32 pmu_select_msr(const struct core_pmu *pmu, u32 nr)
{
	return msr_at(&pmu->selects, nr);
}

u32 pmu_counter_msr(const struct core_pmu *pmu, u32 nr)
{
	if (pmu_is_fixed(nr))
		return msr_at(&pmu->fixed, nr - PMU_FIXED_SHIFT);
	return msr_at(&pmu->general, nr);
}

/* Return: bit N if @msr is entry N of @array, else 0. */
static u64 bit_in(const struct msr_array *array, u32 msr)
{
	u32 offset = msr - array->base;

	if (offset >= array->step * PMU_MAX_GENERAL || offset % array->step)
		return 0;
	return BIT_ULL(offset / array->step);
}

/* The counters whose event or modes a write to @msr may change. */
u64 pmu_controlled_by(const struct core_pmu *pmu, u32 msr)
{
	if (msr == MSR_CORE_PERF_FIXED_CTR_CTRL)
		return pmu->counters & PMU_FIXED;
	return pmu->counters & bit_in(&pmu->selects, msr);
}

/* The counter whose value a write to @msr changes, as a mask. */
u64 pmu_stored_in(const struct core_pmu *pmu, u32 msr)
{
	if (msr == MSR_PERF_METRICS)
		return pmu->counters & PMU_METRICS;
	return pmu->counters & (bit_in(&pmu->general, msr) |
				bit_in(&pmu->full_width, msr) |
				bit_in(&pmu->fixed, msr) << PMU_FIXED_SHIFT);
}

/* Set @running to those of the counters @among that are enabled. */
int pmu_find_running(const struct core_pmu *pmu, u64 among, u64 *running)
{
	unsigned long counters = among;
	u64 select, fixed_ctrl = 0;
	unsigned int nr;

	*running = 0;
	if (among & PMU_FIXED &&
	    pmcnode_read_msr(MSR_CORE_PERF_FIXED_CTR_CTRL, &fixed_ctrl))
		return -EIO;

	for_each_set_bit(nr, &counters, PMU_NR_METRICS) {
		if (pmu_is_fixed(nr)) {
			if (fixed_ctrl & FIXED_FIELD(nr, FIXED_USER | FIXED_KERNEL))
				*running |= BIT_ULL(nr);
			continue;
		}
		if (pmcnode_read_msr(pmu_select_msr(pmu, nr), &select))
			return -EIO;
		if (select & SELECT_ENABLE)
			*running |= BIT_ULL(nr);
	}
	return 0;
}

/*
 * Write to idle counter @nr and read it back. A general one counts
 * instructions in between.
 *
 * Return: 1 if it moved, 0 if it kept the value, or -EIO if it is not there.
 */
static int try_counter(const struct core_pmu *pmu, u32 nr)
{
	u32 msr = pmu_counter_msr(pmu, nr);
	u64 found, value;
	int err;

	if (pmcnode_read_msr(msr, &found) || pmcnode_write_msr(msr, 1))
		return -EIO;
	if (!pmu_is_fixed(nr)) {
		pmcnode_write_msr(pmu_select_msr(pmu, nr), SELECT_INSTRUCTIONS |
				  SELECT_KERNEL | SELECT_ENABLE);
		udelay(1);
		pmcnode_write_msr(pmu_select_msr(pmu, nr), 0);
	}
	err = pmcnode_read_msr(msr, &value);
	pmcnode_write_msr(msr, pmu_value_to_leave(pmu, nr, found));
	return err || !value ? -EIO : value > 1;
}

/**
 * pmu_try_counters() - keep only the counters that perf enables and that work
 * @pmu: as CPUID describes it. A hypervisor may promise more than it has.
 *
 * perf must have run an event on this CPU, which sets the global control.
 *
 * Return: 0, or -EIO if the global control cannot be read.
 */
int pmu_try_counters(struct core_pmu *pmu)
{
	u64 enabled = U64_MAX, moved = 0, still = 0, running;
	unsigned long counters;
	unsigned int nr;
	int ret;

	if (pmu->global_ctrl && pmcnode_read_msr(pmu->global_ctrl, &enabled))
		return -EIO;
	counters = pmu->counters & enabled;

	for_each_set_bit(nr, &counters, PMU_NR_METRICS) {
		ret = pmu_find_running(pmu, BIT_ULL(nr), &running);
		if (!ret && running)
			continue;
		ret = ret ?: try_counter(pmu, nr);
		if (ret < 0)
			pmu->broken |= BIT_ULL(nr);
		else if (ret)
			moved |= BIT_ULL(nr);
		else
			still |= BIT_ULL(nr) & PMU_GENERAL;
	}
	/* If none moved, the host filters the event, and that proves nothing. */
	if (moved)
		pmu->broken |= still;

	pmu->counters = counters & ~pmu->broken;
	if (~pmu->counters & (PMU_SLOTS | PMU_METRICS)) {
		pmu->counters &= ~PMU_METRICS;
		pmu->flags &= ~(PMCNODE_PMU_METRICS | PMCNODE_PMU_METRICS_L2);
	}
	return 0;
}
