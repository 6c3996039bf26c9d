// SPDX-License-Identifier: GPL-2.0
/*
 * A change of set costs the bracket that is open, and a timer alone would hit
 * the longest brackets most. So a time slice begins with the thread's first
 * bracket in it. At its end we request a rotation, and wait for the bracket
 * that was open to close.
 */

#include "rotation.h"

#include "switch.h"

#define TICKS_PER_SLICE	8
#define MIN_TICK_NS	(250 * NSEC_PER_USEC)
#define MAX_TICK_NS	(100 * NSEC_PER_MSEC)

/* The longest that a slice waits for its thread, at either end. */
#define MAX_WAIT_NS	(10 * NSEC_PER_SEC)

/* How often rotation_advance() is to be called. */
u64 rotation_tick_ns(const struct config *config)
{
	if (!config->rotates)
		return MAX_TICK_NS;
	return clamp_t(u64, config->rotate_ns / TICKS_PER_SLICE, MIN_TICK_NS,
		       MAX_TICK_NS);
}

void rotation_start(struct thread_context *ctx)
{
	ctx->phase = SLICE_LOADED;
	ctx->deadline = ctx->start_ns + MAX_WAIT_NS;
}

static void rotate(struct thread_context *ctx)
{
	struct pmcnode_state *state;

	raw_spin_lock_irq(&ctx->lock);
	ctx->slice++;
	raw_spin_unlock_irq(&ctx->lock);
	switch_reload(ctx);

	/* Only now, or the thread would enter this slice with the old set. */
	state = state_lock(ctx);
	state->turn++;
	state->knock = 0;
	state_unlock(ctx);
}

void rotation_advance(struct thread_context *ctx, u64 now)
{
	const struct pmcnode_progress *progress = ctx->thread->progress;
	const struct config *config = ctx->config;
	bool due = now >= ctx->deadline;
	u64 slice = ctx->state->turn;

	switch (ctx->phase) {
	case SLICE_LOADED:
		if (READ_ONCE(progress->entered) != slice && !due)
			break;
		/* Noticing each end of the slice takes a tick. */
		ctx->deadline = now + config->rotate_ns -
				2 * rotation_tick_ns(config);
		ctx->phase = SLICE_ENTERED;
		break;
	case SLICE_ENTERED:
		if (!due)
			break;
		state_lock(ctx)->knock = 1;
		state_unlock(ctx);
		ctx->deadline = now + MAX_WAIT_NS;
		ctx->phase = SLICE_REQUESTED;
		break;
	case SLICE_REQUESTED:
		if (READ_ONCE(progress->closed) != slice && !due)
			break;
		rotate(ctx);
		ctx->deadline = now + MAX_WAIT_NS;
		ctx->phase = SLICE_LOADED;
		break;
	}
}
