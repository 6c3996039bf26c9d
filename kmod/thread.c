// SPDX-License-Identifier: GPL-2.0
/* Making and freeing an attached thread. */

#include "thread.h"

#include <linux/random.h>
#include <linux/sched/task.h>

/* Generations begin from here to twice this, and leave room for a claim's node. */
#define FIRST_GENERATION	BIT_ULL(62 - PMCNODE_CLAIM_NODE_BITS)

static void release(struct attached_thread *thread)
{
	free_page((unsigned long)thread->progress);
	free_page((unsigned long)thread->state);
	put_pid(thread->pid);
	put_task_struct(thread->task);
	kfree(thread);
}

void thread_free(struct attached_thread *thread)
{
	mapping_clear(&thread->state_mapping, 0, thread->state_mapping.size);
	mapping_clear(&thread->records, 0, thread->records.size);
	release(thread);
}

static int show_page(const struct mapping *mapping, void *address)
{
	struct page *page = virt_to_page(address);

	return mapping_fill(mapping, 0, &page, 1);
}

/* @task is of the calling process. Return: the thread or an ERR_PTR(). */
struct attached_thread *thread_new(struct mapper *mapper, struct task_struct *task,
				   const struct pmcnode_attach *cmd)
{
	struct attached_thread *thread = kzalloc(sizeof(*thread), GFP_PMCNODE);
	int err = -ENOMEM;

	if (!thread)
		return ERR_PTR(-ENOMEM);
	thread->task = get_task_struct(task);
	thread->pid = get_task_pid(task, PIDTYPE_PID);
	strscpy(thread->name, cmd->name, sizeof(thread->name));
	thread->nesting = cmd->flags & PMCNODE_ATTACH_NESTING;
	thread->state_mapping = (struct mapping){
		.mapper = mapper,
		.address = cmd->state,
		.size = PAGE_SIZE,
	};
	thread->records = (struct mapping){
		.mapper = mapper,
		.address = cmd->records,
		.size = PMCNODE_RECORDS_SIZE,
		.writable = true,
	};

	thread->state = (void *)__get_free_page(GFP_MAPPED);
	thread->progress = (void *)__get_free_page(GFP_MAPPED);
	if (!thread->pid)
		err = -ESRCH;
	else if (thread->state && thread->progress)
		err = mapping_bind(&thread->state_mapping) ?:
		      mapping_bind(&thread->records);
	if (err) {
		release(thread);
		return ERR_PTR(err);
	}

	thread->state->generation = FIRST_GENERATION + (get_random_u64() & (FIRST_GENERATION - 2));
	err = show_page(&thread->state_mapping, thread->state) ?:
	      show_page(&thread->records, thread->progress);
	if (err) {
		thread_free(thread);
		return ERR_PTR(err);
	}
	return thread;
}
