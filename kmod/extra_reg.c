// SPDX-License-Identifier: GPL-2.0
/*
 * User space gives an extra register's value, never its address. perf knows,
 * for each model, which event uses which register and which bits it has, and
 * whether a hypervisor lets it be written. So we ask perf, and then take only
 * the registers listed here.
 */

#include "extra_reg.h"

#include <linux/topology.h>

#include "perf.h"

/* Load latency has a register too, but counts only with PEBS. */
const u32 extra_reg_msrs[NR_EXTRA_REGS] = {
	MSR_OFFCORE_RSP_0, MSR_OFFCORE_RSP_1, MSR_PEBS_FRONTEND,
};

/* Return: the number of the register at @msr, or -EOPNOTSUPP. */
int extra_reg_find(u32 msr)
{
	int i;

	for (i = 0; i < NR_EXTRA_REGS; i++)
		if (extra_reg_msrs[i] == msr)
			return i;
	return -EOPNOTSUPP;
}

/* Before Sandy Bridge, which brought AVX, sibling threads share them. */
static bool are_shared(int cpu)
{
	return !boot_cpu_has(X86_FEATURE_AVX) &&
	       cpumask_weight(topology_sibling_cpumask(cpu)) > 1;
}

/* Return: the register that @select takes @value in on @cpu, or an errno. */
int extra_reg_for_event(int cpu, u64 select, u64 value)
{
	struct perf_event_attr attr = {
		.type = per_cpu(pmcnode_cpus, cpu).driver->type,
		.config = select,
		.config1 = value,
		.disabled = 1,
	};
	struct perf_event *event;
	int reg = -EOPNOTSUPP;

	if (are_shared(cpu))
		return -EOPNOTSUPP;
	event = event_create(&attr, cpu, NULL, NULL, NULL);
	if (IS_ERR(event))
		return PTR_ERR(event) == -ENOMEM ? -ENOMEM : -EOPNOTSUPP;
	if (event->hw.extra_reg.config == value)
		reg = extra_reg_find(event->hw.extra_reg.reg);
	event_release(event);
	return reg;
}

static void note_reg(const struct perf_event *event, void *taken)
{
	int reg = extra_reg_find(event->hw.extra_reg.reg);

	if (reg >= 0)
		*(u32 *)taken |= BIT(reg);
}

/* Mask of those that perf's events use on this CPU. Interrupts are off. */
u32 extra_regs_taken(void)
{
	u32 taken = 0;

	cpu_visit_events(note_reg, &taken);
	return taken;
}
