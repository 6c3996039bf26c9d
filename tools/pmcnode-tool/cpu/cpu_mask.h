/* SPDX-License-Identifier: GPL-2.0 */
/* Masks of CPUs, laid out as the module and sched_getaffinity() have them. */
#ifndef CPU_CPU_MASK_H
#define CPU_CPU_MASK_H

#include "util/util.h"

#define MAX_CPUS	8192

struct cpu_mask {
	uint64_t words[MAX_CPUS / 64];
};

static inline void cpu_mask_add(struct cpu_mask *mask, uint32_t cpu)
{
	mask->words[cpu / 64] |= UINT64_C(1) << cpu % 64;
}

static inline bool cpu_mask_has(const struct cpu_mask *mask, uint32_t cpu)
{
	return mask->words[cpu / 64] >> cpu % 64 & 1;
}

static inline void cpu_mask_or(struct cpu_mask *mask, const struct cpu_mask *other)
{
	for (size_t i = 0; i < G_N_ELEMENTS(mask->words); i++)
		mask->words[i] |= other->words[i];
}

/* Return: whether any CPU is left. */
static inline bool cpu_mask_and(struct cpu_mask *mask, const struct cpu_mask *other)
{
	bool any = false;

	for (size_t i = 0; i < G_N_ELEMENTS(mask->words); i++) {
		mask->words[i] &= other->words[i];
		any = any || mask->words[i];
	}
	return any;
}

#endif /* CPU_CPU_MASK_H */
