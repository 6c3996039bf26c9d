/* SPDX-License-Identifier: GPL-2.0 */
/* Making the counters follow their thread. */
#ifndef PMCNODE_SWITCH_H
#define PMCNODE_SWITCH_H

#include "context.h"

int pmcnode_switch_init(void);
void pmcnode_switch_exit(void);

void switch_add(struct thread_context *ctx);
void switch_remove(struct thread_context *ctx);
void switch_reload(struct thread_context *ctx);

/* For the tracepoint probes. */
void switch_tasks(struct task_struct *next);
void switch_note_msr_write(u32 msr);

#endif /* PMCNODE_SWITCH_H */
