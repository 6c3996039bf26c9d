/* SPDX-License-Identifier: GPL-2.0 */
/* Giving each event set its time slice on a thread's counters. */
#ifndef PMCNODE_ROTATION_H
#define PMCNODE_ROTATION_H

#include "context.h"

u64 rotation_tick_ns(const struct config *config);
void rotation_start(struct thread_context *ctx);
void rotation_advance(struct thread_context *ctx, u64 now);

#endif /* PMCNODE_ROTATION_H */
