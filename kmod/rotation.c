// SPDX-License-Identifier: GPL-2.0
/*
 * A change of set costs any bracket that is open, and a timer alone would hit
 * the longest brackets most. So we make a short rotation request at a random
 * time, and the thread drops each bracket that opens during it, however long.
 * As the request ends, the set changes unless an earlier bracket is still open.
 */

#include "rotation.h"

#include <linux/random.h>

#include "switch.h"

static void set_request(struct thread_context *ctx, bool requested)
{
	if (ctx->state->knock == requested)
		return;
	state_lock(ctx)->knock = requested;
	state_unlock(ctx);
}

/* Before the thread's first load. */
void rotation_start(const struct rotation *rotation, struct thread_context *ctx)
{
	turns_start(&ctx->turns, ctx->config->longest_group, get_random_u32());
	ctx->slice = ctx->turns.slice;
	set_request(ctx, rotation->requesting);
}

static void rotate(struct thread_context *ctx, bool prolong)
{
	struct pmcnode_state *state;

	turns_next(&ctx->turns, ctx->config->longest_group, get_random_u32());
	raw_spin_lock_irq(&ctx->lock);
	ctx->slice = ctx->turns.slice;
	raw_spin_unlock_irq(&ctx->lock);
	switch_reload(ctx);

	/* Only now, or the thread would enter this slice with the old set. */
	state = state_lock(ctx);
	state->turn++;
	state->knock = prolong;
	state_unlock(ctx);
}

static void end_request(struct thread_context *ctx, u64 now)
{
	const struct pmcnode_progress *progress = ctx->thread->progress;
	u64 turn = ctx->state->turn, closed = READ_ONCE(progress->closed);
	bool entered = READ_ONCE(progress->entered) == turn, prolong;

	/* An older library drops nothing, and says when one bracket has closed. */
	if (!ctx->thread->nesting) {
		if (closed == turn || turns_waited(&ctx->turns, now, MAX_WAIT_NS))
			rotate(ctx, false);
		return;
	}
	prolong = turns_prolong_request(&ctx->turns, get_random_u32());
	if (turns_may_rotate(&ctx->turns, entered, READ_ONCE(progress->open), closed, now))
		rotate(ctx, prolong);
	else
		set_request(ctx, prolong);
}

/**
 * rotation_advance() - begin or end the rotation request, if that is due
 * @rotation: a measurement's
 * @config: that measurement's, which rotates
 * @contexts: its running ones
 * @now: monotonic
 *
 * Return: the nanoseconds until the next call is due.
 */
u64 rotation_advance(struct rotation *rotation, const struct config *config,
		     struct list_head *contexts, u64 now)
{
	struct thread_context *ctx;
	u64 delay;

	if (now < rotation->due_ns)
		return rotation->due_ns - now;
	/* The first call only sets the time. */
	rotation->requesting = rotation->due_ns && !rotation->requesting;
	list_for_each_entry(ctx, contexts, running_node) {
		if (rotation->requesting)
			set_request(ctx, true);
		else if (rotation->due_ns)
			end_request(ctx, now);
	}
	delay = rotation->requesting ? turns_request_ns(config->rotate_ns) :
		turns_pause_ns(config->rotate_ns, get_random_u32());
	rotation->due_ns = now + delay;
	return delay;
}
