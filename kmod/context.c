// SPDX-License-Identifier: GPL-2.0
/* The life of a thread context, and the writing of its thread's state page. */

#include "context.h"

#include <linux/timekeeping.h>

/* With no @thread, it is to hold the sum of threads that have ended. */
struct thread_context *context_new(struct config *config,
				   struct attached_thread *thread)
{
	struct thread_context *ctx = kzalloc(sizeof(*ctx), GFP_PMCNODE);

	if (!ctx)
		return NULL;
	ctx->buffer = buffer_new(config);
	if (!ctx->buffer) {
		kfree(ctx);
		return NULL;
	}
	raw_spin_lock_init(&ctx->lock);
	ctx->config = config;
	ctx->cpu = -1;
	ctx->last_cpu = -1;
	ctx->totals.id = pmcnode_new_id();
	ctx->totals.lost_cpu = PMCNODE_NO_CPU;
	strscpy(ctx->totals.name, thread ? thread->name : "ended threads",
		sizeof(ctx->totals.name));
	if (!thread)
		return ctx;

	ctx->thread = thread;
	ctx->task = thread->task;
	ctx->pid = get_pid(thread->pid);
	/*
	 * The thread may have been preempted in the middle of a record of an
	 * earlier measurement, and will finish it. So use the other place.
	 */
	ctx->buffer_index = !thread_buffer_in_use(thread);
	ctx->other_mapped = true;
	thread_unmap_buffer(thread, ctx->buffer_index);
	return ctx;
}

void context_free(struct thread_context *ctx)
{
	buffer_put(ctx->buffer);
	put_pid(ctx->pid);
	/* A context switch may have found it, and be about to see it stopped. */
	kfree_rcu(ctx, rcu);
}

/* Once the thread has moved over, the earlier measurement's pages can go. */
void context_unmap_other(struct thread_context *ctx)
{
	if (ctx->other_mapped &&
	    thread_buffer_in_use(ctx->thread) == ctx->buffer_index) {
		thread_unmap_buffer(ctx->thread, !ctx->buffer_index);
		ctx->other_mapped = false;
	}
}

void context_lose(struct thread_context *ctx, u32 reason)
{
	raw_spin_lock_irq(&ctx->lock);
	ctx->totals.lost |= reason;
	raw_spin_unlock_irq(&ctx->lock);
}

static void set_gate(struct thread_context *ctx, s64 generation)
{
	s64 gate = ctx->config->sample > 1 ? -generation : generation;

	WRITE_ONCE(ctx->state->gate, ctx->selected ? gate : 0);
}

void state_write_begin(struct thread_context *ctx)
{
	u64 generation = ctx->state->generation | 1;

	WRITE_ONCE(ctx->state->generation, generation);
	/* The thread must see an odd generation before any change. */
	smp_wmb();
	if (ctx->away)
		set_gate(ctx, generation);
}

void state_write_end(struct thread_context *ctx)
{
	struct pmcnode_state *state = ctx->state;
	u64 generation = state->generation + 1;

	if (ctx->away)
		return;
	memcpy(state->software, ctx->totals.software, sizeof(state->software));
	set_gate(ctx, generation);
	/* Pairs with the thread's loads of the generation around its copy. */
	smp_store_release(&state->generation, generation);
}

/* Make room for @nr_nodes. If that fails and matters, the thread will say. */
int context_grow(struct thread_context *ctx, u32 nr_nodes)
{
	int err = buffer_grow(ctx->buffer, nr_nodes,
			      cpu_to_mem(task_cpu(ctx->task)),
			      &ctx->thread->records,
			      thread_buffer_start(ctx->buffer_index));

	if (!err && ctx->state) {
		state_lock(ctx)->nr_nodes = nr_nodes;
		state_unlock(ctx);
	}
	return err;
}

/* Describe the measurement to the thread. Its gate opens with the first load. */
void context_start(struct thread_context *ctx, u64 measurement, u64 epoch)
{
	const struct config *config = ctx->config;
	struct pmcnode_state *state;

	ctx->start_ns = ktime_get_ns();
	ctx->reloaded_ns = ctx->start_ns;
	ctx->state = ctx->thread->state;

	state = state_lock(ctx);
	state->measurement = measurement;
	state->first = state->generation;
	state->epoch = epoch;
	state->turn++;
	state->knock = 0;
	state->flags = config->flags;
	state->sample = config->sample;
	state->software_mask = config->software_mask;
	state->set = PMCNODE_NO_SET;
	state->bank = ctx->buffer_index;
	state->nr_nodes = ctx->buffer->nr_nodes;
	state->shape = config->layout;
	state_unlock(ctx);
}

/* Shut the gate for good, before the counters stop under an open bracket. */
void context_shut(struct thread_context *ctx)
{
	raw_spin_lock_irq(&ctx->lock);
	ctx->selected = false;
	ctx->away = false;
	state_write_begin(ctx);
	state_write_end(ctx);
	ctx->state = NULL;
	raw_spin_unlock_irq(&ctx->lock);
}

void context_clear(struct thread_context *ctx, u64 epoch)
{
	state_lock(ctx)->epoch = epoch;
	state_unlock(ctx);
	/*
	 * The thread raises a limit and then checks the epoch, with a fence
	 * between. So it sees the new epoch, or we undo what it wrote.
	 */
	smp_mb();
	buffer_reset_limits(ctx->buffer);
}
