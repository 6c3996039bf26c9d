// SPDX-License-Identifier: GPL-2.0
/*
 * Each overflow of the anchor is a sample. It moves the thread's generation on,
 * so the brackets that are open close on the slow path, and leave a claim in
 * the progress page. Claims and samples go into one log in the order in which
 * they were made, and claims.c adds them up later, where it may sleep.
 *
 * The period is ours to tune. perf would do that by stopping the event at each
 * tick, which rewrites the fixed counters' control and costs the open bracket.
 */

#include "sampler.h"

#include <linux/hash.h>
#include <linux/math64.h>
#include <linux/sched/clock.h>
#include <asm/tsc.h>

#include "perf.h"

/* An event of unknown rate starts short, since only a sample can tune it. */
#define FIRST_PERIOD	101
#define MIN_PERIOD	16
#define MAX_PERIOD	(1U << 30)
#define MAX_GROWTH	16
#define MAX_WINDOW	16

/* In &hw_perf_event.interrupts. */
#define THROTTLED	(~0ULL)

static_assert(PMCNODE_MAX_NODES == 1 << PMCNODE_CLAIM_NODE_BITS);

static u64 interval_ns(const struct config *config)
{
	return NSEC_PER_SEC / config->profile.hz;
}

/* A period that never varied could fall in step with the program's loop. */
static u64 vary(u64 period)
{
	return period - period / 16 + hash_64(rdtsc(), 30) % (period / 8 + 1);
}

/* An NMI, or for the clock a hard interrupt. */
static void on_overflow(struct perf_event *event, struct perf_sample_data *data,
			struct pt_regs *regs)
{
	struct sampler *sampler = event->overflow_handler_context;
	u64 weight = is_software_event(event) ? event->hw.sample_period :
						local64_xchg(&event->count, 0);

	event->hw.sample_period = vary(READ_ONCE(sampler->period));
	if (event->hw.interrupts == THROTTLED)
		atomic64_inc(&sampler->throttled);

	/* Pairs with the store in on_irq_work(). */
	if (smp_load_acquire(&sampler->taken)) {
		atomic64_inc(&sampler->lost);
		return;
	}
	sampler->sample.address = user_mode(regs) ? instruction_pointer(regs) : 0;
	sampler->sample.weight = weight;
	sampler->taken = true;
	irq_work_queue(&sampler->irq_work);
}

/* The caller holds the context's lock, from here to log_sample(). */
static void tune_period(struct sampler *sampler, u64 weight)
{
	const struct thread_context *ctx = sampler->ctx;
	u64 now = ctx->ran_ns + (ctx->cpu < 0 ? 0 : local_clock() - ctx->entered_ns);
	u64 elapsed = now - sampler->window.start_ns;
	u64 interval = interval_ns(ctx->config), period;

	sampler->window.weight += weight;
	if (++sampler->window.samples < sampler->window.length &&
	    elapsed < MAX_WINDOW * interval)
		return;
	period = mul_u64_u32_div(min_t(u64, sampler->window.weight, U32_MAX), interval,
				 clamp_t(u64, elapsed, MAX_WINDOW * NSEC_PER_USEC, U32_MAX));
	period = min(period, MAX_GROWTH * sampler->period);
	WRITE_ONCE(sampler->period, clamp_t(u64, period, MIN_PERIOD, MAX_PERIOD));

	sampler->window.samples = 0;
	sampler->window.weight = 0;
	sampler->window.start_ns = now;
	sampler->window.length = min_t(u64, 2 * sampler->window.length, MAX_WINDOW);
}

static u32 log_room(const struct sampler *sampler)
{
	/* Pairs with the store in claims_collect(). */
	return LOG_SIZE - (sampler->head - smp_load_acquire(&sampler->tail));
}

/* The claims are the program's bytes. One that lies spoils only its own profile. */
static void log_claims(struct sampler *sampler)
{
	/* Pairs with the thread's last step in making one. */
	u64 made = smp_load_acquire(&sampler->progress->nr_claims);
	u64 claim, age, latest = sampler->sample.generation;

	if (made - sampler->nr_claims > PMCNODE_MAX_CLAIMS) {
		sampler->nr_claims = made - PMCNODE_MAX_CLAIMS;
		atomic64_inc(&sampler->lost);
	}
	for (; sampler->nr_claims != made && log_room(sampler); sampler->nr_claims++) {
		claim = READ_ONCE(sampler->progress->claims[sampler->nr_claims %
							    PMCNODE_MAX_CLAIMS]);
		/* A claim has only the low bits of its generation. */
		age = (pmcnode_claim(latest, PMCNODE_MAX_NODES - 1) - claim) >>
		      PMCNODE_CLAIM_NODE_BITS;
		if (age > latest)
			continue;
		sampler->log[sampler->head++ % LOG_SIZE] = (struct log_entry){
			.kind = LOG_CLAIM,
			.generation = latest - age,
			.node = claim % PMCNODE_MAX_NODES,
		};
	}
}

static u64 next_generation(struct sampler *sampler)
{
	struct thread_context *ctx = sampler->ctx;
	struct pmcnode_state *state = ctx->state;
	u64 before = state->generation, after = (before | 1) + 1;

	state_write_begin(ctx);
	if (ctx->away)
		state->sampled_from = after;
	else if (state->sampled != before)
		state->sampled_from = before;
	state->sampled = after;
	state_write_end(ctx);
	thread_divert(ctx->thread);
	return after;
}

/* Return: whether the log should be collected now. */
static bool log_sample(struct sampler *sampler)
{
	struct log_entry *sample = &sampler->sample;
	u32 page = hash_64(sample->address / PAGE_SIZE, KNOWN_PAGE_BITS);
	/* An unsampled bracket opens without a word to anyone. */
	bool opened = sampler->ctx->config->sample > 1 ||
		      READ_ONCE(sampler->progress->seen) >= sample->generation;

	log_claims(sampler);
	if (!log_room(sampler)) {
		atomic64_inc(&sampler->lost);
		return true;
	}
	sample->kind = opened ? LOG_SAMPLE : LOG_FURTHER_SAMPLE;
	sample->generation = next_generation(sampler);
	sampler->log[sampler->head++ % LOG_SIZE] = *sample;

	/* New code may be from a library that will soon be gone again. */
	return !__test_and_set_bit(page, sampler->known_pages) ||
	       log_room(sampler) < LOG_SIZE / 2;
}

static void on_irq_work(struct irq_work *work)
{
	struct sampler *sampler = container_of(work, struct sampler, irq_work);
	struct thread_context *ctx = sampler->ctx;
	bool collect = false;

	raw_spin_lock(&ctx->lock);
	if (ctx->config->profile.source != PMCNODE_PROFILE_CLOCK)
		tune_period(sampler, sampler->sample.weight);
	if (ctx->state && ctx->selected)
		collect = log_sample(sampler);
	raw_spin_unlock(&ctx->lock);
	/* Pairs with the load in on_overflow(). */
	smp_store_release(&sampler->taken, false);
	if (collect)
		queue_work(pmcnode_wq, sampler->collect);
}

static u64 first_period(const struct config *config)
{
	switch (config->profile.source) {
	case PMCNODE_PROFILE_CLOCK:
		return interval_ns(config);
	case PMCNODE_PROFILE_ANCHOR:
		return (u64)tsc_khz * MSEC_PER_SEC / config->profile.hz / MAX_GROWTH + MIN_PERIOD;
	default:
		return FIRST_PERIOD;
	}
}

/* The clock is an event of its own, beside an anchor that only keeps others off. */
static int open_clock(struct sampler *sampler)
{
	struct thread_context *ctx = sampler->ctx;
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = sampler->period,
	};
	struct perf_event *event = event_create(&attr, -1, ctx->task, on_overflow, sampler);

	/* A thread that is exiting has nothing more to sample. */
	if (IS_ERR(event))
		return PTR_ERR(event) == -ESRCH ? 0 : PTR_ERR(event);
	sampler->clock = event;
	return ctx->config->counts ? anchor_open(&ctx->anchor, ctx->task, NULL) : 0;
}

/**
 * sampler_open() - open a context's anchor, and start sampling
 * @ctx: yet to start. On failure too, the caller goes on to close it.
 * @collect: is queued when there is a reason to call claims_collect() soon
 *
 * Return: 0 or a negative errno.
 */
int sampler_open(struct thread_context *ctx, struct work_struct *collect)
{
	struct sampler *sampler = kvzalloc(sizeof(*sampler), GFP_PMCNODE);
	const struct config *config = ctx->config;

	if (!sampler)
		return -ENOMEM;
	sampler->ctx = ctx;
	sampler->progress = ctx->thread->progress;
	sampler->nr_claims = READ_ONCE(sampler->progress->nr_claims);
	sampler->collect = collect;
	sampler->irq_work = IRQ_WORK_INIT_HARD(on_irq_work);
	sampler->period = first_period(config);
	sampler->window.length = 2;
	ctx->sampler = sampler;

	if (config->profile.source == PMCNODE_PROFILE_CLOCK)
		return open_clock(sampler);
	return anchor_open(&ctx->anchor, ctx->task, &(struct anchor_sampling){
		&config->profile, sampler->period, on_overflow, sampler,
	});
}

/* Its anchor is closed. */
void sampler_stop(struct sampler *sampler)
{
	event_release(sampler->clock);
	irq_work_sync(&sampler->irq_work);
}

/* Log the claims since the last sample. Return: the head of the log. */
u32 sampler_flush(struct sampler *sampler)
{
	u32 head;

	raw_spin_lock_irq(&sampler->ctx->lock);
	log_claims(sampler);
	head = sampler->head;
	raw_spin_unlock_irq(&sampler->ctx->lock);
	return head;
}
