/* SPDX-License-Identifier: GPL-2.0 */
/* A thread that has attached, and the pages that it shares with us. */
#ifndef PMCNODE_THREAD_H
#define PMCNODE_THREAD_H

#include "mapping.h"

/**
 * struct attached_thread - a thread that can be measured
 * @node: in its program's list
 * @task: held
 * @pid: likewise
 * @index: in the order of attaching
 * @measured: it has a thread context just now
 * @nesting: it attached with PMCNODE_ATTACH_NESTING
 * @state: a page that only we write
 * @progress: a page that only it should write
 * @state_mapping: shows @state
 * @records: shows @progress, then has room for two record buffers
 * @name: as it attached
 */
struct attached_thread {
	struct list_head node;
	struct task_struct *task;
	struct pid *pid;
	u32 index;
	bool measured;
	bool nesting;
	struct pmcnode_state *state;
	struct pmcnode_progress *progress;
	struct mapping state_mapping;
	struct mapping records;
	char name[PMCNODE_NAME_SIZE];
};

struct attached_thread *thread_new(struct mapper *mapper, struct task_struct *task,
				   const struct pmcnode_attach *cmd);
void thread_free(struct attached_thread *thread);

static inline bool thread_has_exited(const struct attached_thread *thread)
{
	return READ_ONCE(thread->task->flags) & PF_EXITING;
}

/* Send its next unsampled close to the library, after a change of its generation. */
static inline void thread_forbid_tallies(struct attached_thread *thread)
{
	/* The thread raises the limit and then checks the generation, with a fence between. */
	smp_mb();
	WRITE_ONCE(thread->progress->nr_tallies, 0);
}

/* And its next begin. The thread counts down with no lock, so it must not be running. */
static inline void thread_divert(struct attached_thread *thread)
{
	s64 skip = READ_ONCE(thread->progress->skip);

	if (skip >= 0)
		WRITE_ONCE(thread->progress->skip, skip - PMCNODE_SKIP_DIVERTED);
	thread_forbid_tallies(thread);
}

/* Which of its two record buffers it may be writing to. */
static inline u32 thread_buffer_in_use(const struct attached_thread *thread)
{
	return READ_ONCE(thread->progress->bank) & 1;
}

/* Where record buffer @index is in its mapping. */
static inline size_t thread_buffer_start(u32 index)
{
	return PAGE_SIZE + (size_t)index * PMCNODE_BANK_SIZE;
}

static inline void thread_unmap_buffer(struct attached_thread *thread, u32 index)
{
	mapping_clear(&thread->records, thread_buffer_start(index),
		      PMCNODE_BANK_SIZE);
}

#endif /* PMCNODE_THREAD_H */
