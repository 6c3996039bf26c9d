// SPDX-License-Identifier: GPL-2.0
/*
 * When the model runs. A guest's speed depends on what each block of code has
 * to do, so one word serves three ends. A block adds its branch to the low bits
 * of &vcpu.progress and its instructions to the bits above, and calls the model
 * only once the word has reached PROGRESS_DUE. The word is started as far below
 * that as the guest can run without overflowing a counter.
 */

#include "vcpu.h"

#define BRANCH_BITS	15
#define LONGEST_RUN	BIT(BRANCH_BITS - 1)

/* What a block adds. */
uint64_t clock_progress(unsigned int instructions, bool branches)
{
	return (uint64_t)instructions << BRANCH_BITS | branches;
}

/* Tell the PMU what the vCPU has done. */
void clock_collect(struct vcpu *vcpu)
{
	for (enum mode mode = 0; mode < NR_MODES; mode++) {
		uint64_t news = vcpu->progress[mode] - vcpu->collected[mode];

		if (mode == KERNEL && news) {
			news -= clock_progress(vcpu->unasked, false);
			vcpu->unasked = 0;
		}
		vcpu->pmu.seen[mode][INSTRUCTIONS] += news >> BRANCH_BITS;
		vcpu->pmu.seen[mode][BRANCHES] += news % BIT(BRANCH_BITS);
		vcpu->collected[mode] = vcpu->progress[mode];
	}
}

static void call_after(struct vcpu *vcpu, unsigned int instructions)
{
	clock_collect(vcpu);
	for (enum mode mode = 0; mode < NR_MODES; mode++) {
		vcpu->progress[mode] = PROGRESS_DUE - clock_progress(instructions, false);
		vcpu->collected[mode] = vcpu->progress[mode];
	}
}

/* Have the next block call the model. */
void clock_expire(struct vcpu *vcpu)
{
	call_after(vcpu, 0);
}

/* Raise the interrupt for any overflow, and choose when to look again. */
void clock_tick(struct vcpu *vcpu, bool may_interrupt)
{
	struct pmu *pmu = &vcpu->pmu;
	uint64_t headroom;

	clock_collect(vcpu);
	pmu_settle(pmu);
	if (pmu->interrupts && !may_interrupt) {
		clock_expire(vcpu);
		return;
	}
	if (pmu->interrupts && guest_interrupt(vcpu, !pmu_is_amd(pmu)))
		pmu->interrupts = 0;

	/* Each mode has its own word, and so gets a share. */
	headroom = pmu_headroom(pmu) / NR_MODES;
	call_after(vcpu, MIN(headroom, LONGEST_RUN));
}
