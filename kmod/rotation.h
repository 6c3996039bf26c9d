/* SPDX-License-Identifier: GPL-2.0 */
/* Giving each event set its time slice on a thread's counters. */
#ifndef PMCNODE_ROTATION_H
#define PMCNODE_ROTATION_H

#include "context.h"

/**
 * struct rotation - the rotation requests that a measurement's threads share
 * @requesting: one is being made
 * @due_ns: when that changes; 0 before the first call
 */
struct rotation {
	bool requesting;
	u64 due_ns;
};

void rotation_start(const struct rotation *rotation, struct thread_context *ctx);
u64 rotation_advance(struct rotation *rotation, const struct config *config,
		     struct list_head *contexts, u64 now);

#endif /* PMCNODE_ROTATION_H */
