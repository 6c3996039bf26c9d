/* SPDX-License-Identifier: GPL-2.0 */
/* One thread's part in one measurement. */
#ifndef PMCNODE_CONTEXT_H
#define PMCNODE_CONTEXT_H

#include "anchor.h"
#include "buffer.h"
#include "profile.h"
#include "thread.h"
#include "turns.h"

/**
 * struct thread_context - what is counted for a thread, and where it goes
 * @hash: in the table that the context switch looks in, while it runs
 * @task: the key there
 * @config: the measurement's
 * @anchor: open from before it starts until after it stops
 * @lock: over the fields from here to @totals, and over writes to the state
 * @state: the thread's state page; NULL unless the context is running
 * @cpu: where the thread is running now, or -1
 * @last_cpu: where it last ran, or -1
 * @selected: @last_cpu is one that the operator chose
 * @away: the generation is kept odd until the counters are loaded again
 * @loaded: an event set is on the counters of @cpu
 * @starved: the last load found too few counters free
 * @slice: picks its event set
 * @clock_breaks: how many suspends it has been told of
 * @entered_ns: when it came to @cpu; kept only for a profile
 * @ran_ns: for how long it had run until then
 * @totals: what readers are told of the thread as a whole
 * @node: in the measurement's list of all its contexts. This and all below is
 *	  under the measurement's mutex.
 * @running_node: in its list of those that run
 * @thread: NULL once the context has stopped
 * @pid: the thread's, held; NULL in a sum of ended threads
 * @buffer: its records
 * @buffer_index: which of the thread's two places shows them
 * @other_mapped: the other may still show an earlier measurement's
 * @fault_events: perf's, by PMCNODE_SW_*
 * @sampler: while it runs with a profile, or NULL
 * @profile: its samples
 * @turns: its rotation
 * @reloaded_ns: when we last had its counters checked and zeroed
 * @start_ns: monotonic
 * @rcu: for freeing
 */
struct thread_context {
	struct hlist_node hash;
	struct task_struct *task;
	const struct config *config;
	struct anchor anchor;

	raw_spinlock_t lock;	/* see above */
	struct pmcnode_state *state;
	int cpu;
	int last_cpu;
	bool selected;
	bool away;
	bool loaded;
	bool starved;
	u32 slice;
	u32 clock_breaks;
	u64 entered_ns;
	u64 ran_ns;
	struct pmcnode_track_info totals;

	struct list_head node;
	struct list_head running_node;
	struct attached_thread *thread;
	struct pid *pid;
	struct record_buffer *buffer;
	u32 buffer_index;
	bool other_mapped;
	struct perf_event *fault_events[PMCNODE_NR_SOFTWARE];
	struct sampler *sampler;
	struct profile profile;
	struct turns turns;
	u64 reloaded_ns;
	u64 start_ns;
	struct rcu_head rcu;
};

struct thread_context *context_new(struct config *config,
				   struct attached_thread *thread);
void context_free(struct thread_context *ctx);
int context_grow(struct thread_context *ctx, u32 nr_nodes);
void context_unmap_other(struct thread_context *ctx);
void context_start(struct thread_context *ctx, u64 measurement, u64 epoch);
void context_shut(struct thread_context *ctx);
void context_clear(struct thread_context *ctx, u64 epoch);
u32 context_begin_interval(struct thread_context *ctx);
void context_follow_clock(struct thread_context *ctx);
void context_lose(struct thread_context *ctx, u32 reason);

/* The bytes that it keeps once it has stopped. */
static inline u64 context_size(const struct thread_context *ctx)
{
	return ctx->buffer->nr_pages * PAGE_SIZE +
	       ctx->profile.nr_places * sizeof(struct place);
}

/* A change to the state page, under the context's lock. */
void state_write_begin(struct thread_context *ctx);
void state_write_end(struct thread_context *ctx);

/* The same with the locking, for a running context and with interrupts on. */
static inline struct pmcnode_state *state_lock(struct thread_context *ctx)
	__acquires(&ctx->lock)
{
	raw_spin_lock_irq(&ctx->lock);
	state_write_begin(ctx);
	return ctx->state;
}

static inline void state_unlock(struct thread_context *ctx)
	__releases(&ctx->lock)
{
	state_write_end(ctx);
	raw_spin_unlock_irq(&ctx->lock);
}

#endif /* PMCNODE_CONTEXT_H */
