/* SPDX-License-Identifier: GPL-2.0 */
/* A process that has registered. */
#ifndef PMCNODE_PROGRAM_H
#define PMCNODE_PROGRAM_H

#include "order.h"
#include "owner.h"

/**
 * struct program - a process that can be measured
 * @ref: held by its file, and by an operator's call
 * @node: in the list of programs, until it ends
 * @id: for operators
 * @graph: held
 * @mm: its address space
 * @idle_event: see event_create_idle()
 * @end_work: ends it, once it no longer maps the slots
 * @mutex: over all below. A holder may wait for the program's mmap lock.
 * @lock: also taken to change @threads and @measurement, so that a listing
 *	  need not wait for @mutex
 * @ended: it has exited, closed its file or unmapped the slots
 * @threads: those attached
 * @nr_threads: how many
 * @next_index: for the next one
 * @measurement: the latest, or NULL
 */
struct program {
	struct kref ref;
	struct list_head node;
	u64 id;
	struct graph *graph;
	struct mm_struct *mm;
	struct perf_event *idle_event;
	struct work_struct end_work;

	struct mutex mutex;	/* see above */
	spinlock_t lock;	/* see above */
	bool ended;
	struct list_head threads;
	u32 nr_threads;
	u32 next_index;
	struct measurement *measurement;
};

/* For the process itself. */
struct program *program_register(struct mapper *mapper,
				 const struct pmcnode_register *cmd);
void program_close(struct program *program);
int program_add_node(struct program *program, struct pmcnode_add_node *cmd);
int program_note_missed(struct program *program, u32 node);
int program_attach(struct program *program, struct pmcnode_attach *cmd);
int program_detach(struct program *program, u32 index);

/* For an operator. */
struct program *program_find(u64 id);
void program_put(struct program *program);
int program_measure(struct program *program, struct config *config,
		    struct owner *owner, struct pmcnode_start *cmd);
void programs_obey(struct order *order);
u32 programs_describe(struct pmcnode_program_info *infos, u32 room);
u32 programs_describe_ended(struct pmcnode_program_info *infos, u32 room);
u32 program_describe_threads(struct program *program,
			     struct pmcnode_thread_info *infos, u32 room);

#endif /* PMCNODE_PROGRAM_H */
