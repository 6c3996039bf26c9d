// SPDX-License-Identifier: GPL-2.0
/* The life of a thread context, and the writing of its thread's state page. */

#include "context.h"

#include <linux/math64.h>
#include <linux/timekeeping.h>
#include <asm/tsc.h>

/* How far off a spike's wall-clock time may be. */
#define CLOCK_SLACK_NS	(20 * NSEC_PER_USEC)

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

	ctx->totals.no_sections = !thread->nesting;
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
	profile_clear(&ctx->profile, ctx->buffer->config);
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

/*
 * A bracket cannot ask for the time, and over days the TSC drifts from the wall
 * clock by seconds. So the thread is told how the two stand, whenever that moves.
 */
void context_follow_clock(struct thread_context *ctx)
{
	u64 before, tsc_ns, after, known = ctx->state->tsc_zero_ns;

	if (!ctx->config->spike_clocks || !tsc_khz)
		return;
	before = ktime_get_real_ns();
	tsc_ns = mul_u64_u32_div(rdtsc_ordered(), NSEC_PER_MSEC, tsc_khz);
	after = ktime_get_real_ns();
	if (known + tsc_ns + CLOCK_SLACK_NS < before || known + tsc_ns > after + CLOCK_SLACK_NS)
		WRITE_ONCE(ctx->state->tsc_zero_ns, before + (s64)(after - before) / 2 - tsc_ns);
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
	state->spike_clocks = config->spike_clocks;
	state->interval = 0;
	context_follow_clock(ctx);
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
	thread_forbid_tallies(ctx->thread);
	ctx->state = NULL;
	raw_spin_unlock_irq(&ctx->lock);
}

static void reset_limits(struct thread_context *ctx)
{
	/*
	 * The thread raises a limit and then checks the epoch and the interval,
	 * with a fence between. So it sees the new one, or we undo what it wrote.
	 */
	smp_mb();
	buffer_reset_limits(ctx->buffer);
}

void context_clear(struct thread_context *ctx, u64 epoch)
{
	state_lock(ctx)->epoch = epoch;
	state_unlock(ctx);
	reset_limits(ctx);
}

/* The generation stays, so a reader costs the thread no reading. */
u32 context_begin_interval(struct thread_context *ctx)
{
	u64 interval = ctx->state->interval + 1;

	WRITE_ONCE(ctx->state->interval, interval);
	reset_limits(ctx);
	return interval;
}
