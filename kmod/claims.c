// SPDX-License-Identifier: GPL-2.0
/*
 * No one knows whether a bracket is open until it closes. So a sample is first
 * counted outside any node, and put on a stack. A claim pops the samples since
 * its bracket opened and moves them to its node, which leaves an outer bracket
 * those that its inner ones did not take.
 */

#include "claims.h"

#include <linux/sched/mm.h>

static struct unclaimed *entry_at(struct sampler *sampler, u64 index)
{
	return &sampler->stack[index % MAX_UNCLAIMED];
}

/* Samples with no opening between them go together, and need one entry a place. */
static struct unclaimed *find_entry(struct sampler *sampler, struct place *place,
				    u64 generation)
{
	u64 last = place->unclaimed;

	if (last >= max(sampler->run, sampler->bottom) && last < sampler->top &&
	    entry_at(sampler, last)->place == place)
		return entry_at(sampler, last);

	if (sampler->top - sampler->bottom == MAX_UNCLAIMED)
		sampler->forgotten = entry_at(sampler, sampler->bottom++)->generation;
	place->unclaimed = sampler->top++;
	*entry_at(sampler, place->unclaimed) = (struct unclaimed){ generation, place };
	return entry_at(sampler, place->unclaimed);
}

static void add_sample(struct thread_context *ctx, struct objects *objects,
		       struct mm_struct *mm, const struct log_entry *sample)
{
	struct pmcnode_place_info info = {
		.node = PMCNODE_NO_NODE,
		.samples = 1,
		.weight = sample->weight,
	};
	struct sampler *sampler = ctx->sampler;
	u64 offset = sample->address;
	struct unclaimed *entry;
	struct place *place;

	if (sample->kind == LOG_SAMPLE)
		sampler->run = sampler->top;
	info.object = objects_locate(objects, mm, &offset);
	info.offset = offset;
	place = profile_add(&ctx->profile, ctx->buffer->config, &info);
	if (!place)
		return;
	entry = find_entry(sampler, place, sample->generation);
	entry->samples++;
	entry->weight += sample->weight;
}

static void grant(struct thread_context *ctx, const struct log_entry *claim)
{
	struct config *config = ctx->buffer->config;
	struct sampler *sampler = ctx->sampler;
	struct pmcnode_place_info info;
	const struct unclaimed *entry;

	for (; sampler->top > sampler->bottom; sampler->top--) {
		entry = entry_at(sampler, sampler->top - 1);
		if (entry->generation <= claim->generation)
			break;
		info = entry->place->info;
		info.node = claim->node;
		info.samples = entry->samples;
		info.weight = entry->weight;
		profile_take(&ctx->profile, config, entry->place, info.samples, info.weight);
		profile_add(&ctx->profile, config, &info);
	}
	sampler->run = sampler->top;
	if (claim->generation < sampler->forgotten)
		ctx->profile.faults.overlong++;
}

/* After an exec, the thread's addresses are no longer those of the program. */
static struct mm_struct *lock_mm(const struct thread_context *ctx, const struct graph *graph)
{
	struct mm_struct *mm = ctx->thread->records.mm;

	if (graph_has_ended(graph) || !mmget_not_zero(mm))
		return NULL;
	if (!mmap_read_lock_killable(mm))
		return mm;
	mmput(mm);
	return NULL;
}

static void collect_log(struct thread_context *ctx, struct objects *objects,
			const struct graph *graph)
{
	struct sampler *sampler = ctx->sampler;
	u32 tail = sampler->tail, head = sampler_flush(sampler);
	const struct log_entry *entry;
	struct mm_struct *mm;

	if (tail == head && objects->count)
		return;
	mm = lock_mm(ctx, graph);
	if (!objects->count)
		objects_scan(objects, mm);
	for (; tail != head; tail++) {
		entry = &sampler->log[tail % LOG_SIZE];
		if (entry->kind != LOG_CLAIM)
			add_sample(ctx, objects, mm, entry);
		else if (entry->node < graph_nr_nodes(graph))
			grant(ctx, entry);
	}
	/* Pairs with the load in log_room(). */
	smp_store_release(&sampler->tail, tail);
	if (mm) {
		mmap_read_unlock(mm);
		mmput(mm);
	}
}

/* Bring @ctx's profile up to date. Its memory is the starter's to pay for. */
void claims_collect(struct thread_context *ctx, struct objects *objects,
		    const struct graph *graph)
{
	struct pmcnode_profile_info *faults = &ctx->profile.faults;
	struct sampler *sampler = ctx->sampler;
	struct mem_cgroup *own;

	if (!sampler)
		return;
	own = set_task_memcg(ctx->config->memcg);
	collect_log(ctx, objects, graph);
	set_task_memcg(own);

	faults->lost += atomic64_xchg(&sampler->lost, 0);
	faults->throttled += atomic64_xchg(&sampler->throttled, 0);
	if (READ_ONCE(sampler->progress->seen))
		faults->flags |= PMCNODE_PROFILE_CLAIMS;
}

/* Its anchor is closed. */
void claims_close(struct thread_context *ctx, struct objects *objects,
		  const struct graph *graph)
{
	if (!ctx->sampler)
		return;
	sampler_stop(ctx->sampler);
	/* The last claims may have found the log full. */
	claims_collect(ctx, objects, graph);
	claims_collect(ctx, objects, graph);
	kvfree(ctx->sampler);
	ctx->sampler = NULL;
}

/* The caller has just collected. */
void claims_clear(struct thread_context *ctx)
{
	if (ctx->sampler)
		ctx->sampler->top = ctx->sampler->bottom;
	profile_clear(&ctx->profile, ctx->buffer->config);
}
