/* SPDX-License-Identifier: GPL-2.0 */
/* Asking perf for events, and for the right to use rdpmc. */
#ifndef PMCNODE_PERF_H
#define PMCNODE_PERF_H

#include "common.h"

int pmcnode_perf_init(void);
void pmcnode_perf_exit(void);

struct perf_event *event_create(struct perf_event_attr *attr, int cpu,
				struct task_struct *task,
				perf_overflow_handler_t handler, void *data);
struct perf_event *event_create_idle(void);
void event_release(struct perf_event *event);

int rdpmc_check_allowed(void);
void rdpmc_grant(struct mm_struct *mm, bool grant);

#endif /* PMCNODE_PERF_H */
