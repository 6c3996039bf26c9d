/* SPDX-License-Identifier: GPL-2.0 */
/* The perf event that keeps other events off a measured thread's counters. */
#ifndef PMCNODE_ANCHOR_H
#define PMCNODE_ANCHOR_H

#include "common.h"

/**
 * struct anchor - a thread's anchor
 * @events: one for each of perf's drivers, so one unless the CPU is hybrid
 */
struct anchor {
	struct perf_event *events[PMCNODE_MAX_CORE_TYPES];
};

/**
 * struct anchor_sampling - what makes an anchor take a profile's samples
 * @profile: its event; not the clock
 * @period: the first
 * @handler: runs in an NMI for each sample
 * @data: for that
 */
struct anchor_sampling {
	const struct pmcnode_profile *profile;
	u64 period;
	perf_overflow_handler_t handler;
	void *data;
};

int anchor_open(struct anchor *anchor, struct task_struct *task,
		const struct anchor_sampling *sampling);
void anchor_close(struct anchor *anchor);
void anchor_revive(struct anchor *anchor);
u64 anchor_counter(const struct anchor *anchor);

#endif /* PMCNODE_ANCHOR_H */
