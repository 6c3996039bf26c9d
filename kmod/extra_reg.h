/* SPDX-License-Identifier: GPL-2.0 */
/* The second MSR that some of Intel's events need, beside their select. */
#ifndef PMCNODE_EXTRA_REG_H
#define PMCNODE_EXTRA_REG_H

#include "cpu.h"

#define NR_EXTRA_REGS	3

/* An extra register is known by its place here. */
extern const u32 extra_reg_msrs[NR_EXTRA_REGS];

int extra_reg_find(u32 msr);
int extra_reg_for_event(int cpu, u64 select, u64 value);
u32 extra_regs_taken(void);

#endif /* PMCNODE_EXTRA_REG_H */
