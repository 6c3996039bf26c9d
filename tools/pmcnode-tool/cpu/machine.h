/* SPDX-License-Identifier: GPL-2.0 */
/* The CPU that is measured, and the counters that it has. */
#ifndef CPU_MACHINE_H
#define CPU_MACHINE_H

#include <linux/pmcnode.h>

#include "util/util.h"

/**
 * struct core_pmu - what one kind of core offers
 * @core_type: 0, or on a hybrid CPU 0x20 (E-core) or 0x40 (P-core)
 * @general: mask of the general counters that a set may use
 * @fixed: the same for the fixed counters
 * @anchor: the counter through which the module holds the PMU, as a
 *	    &pmcnode_counter.index. It is in neither mask. With
 *	    PMCNODE_PMU_ANCHOR a set may read it, in user mode alone:
 *	    ref-cpu-cycles on Intel, cpu-cycles on AMD.
 * @missing_events: CPUID's mask of architectural events that are absent
 * @select_mask: the bits that an event's select may have
 * @flags: PMCNODE_PMU_*
 */
struct core_pmu {
	uint32_t core_type;
	uint32_t general;
	uint32_t fixed;
	uint32_t anchor;
	uint32_t missing_events;
	uint64_t select_mask;
	uint32_t flags;
};

/**
 * struct machine - the CPU that a plan is made for
 * @cpu: its identity in Intel's mapfile form, such as "GenuineIntel-6-8F-8"
 * @nr_pmus: kinds of core; 0 when there is no PMU
 * @pmus: what each offers
 */
struct machine {
	char cpu[48];
	unsigned int nr_pmus;
	struct core_pmu pmus[PMCNODE_MAX_CORE_TYPES];
};

/* Fills @machine->cpu from CPUID, and leaves it with no PMU. */
void machine_identify(struct machine *machine);

/* Describes the model that @cpu names by what such a CPU is known to have. */
bool machine_from_name(struct machine *machine, const char *cpu,
		       GError **error);

#endif /* CPU_MACHINE_H */
