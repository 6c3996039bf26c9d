// SPDX-License-Identifier: GPL-2.0
/*
 * The threads that ended last keep their own records. Those before them are
 * added up in one context, so memory does not grow with their number.
 *
 * This is the only place where the module reads records. Their bytes are the
 * program's, and are added and compared, never used as a size or an index.
 */

#include "fold.h"

#include <linux/sizes.h>

/* Past either of these, ended threads are folded until half of it is left. */
#define MAX_ENDED_BYTES		SZ_16M
#define MAX_ENDED_THREADS	2048

#define DOUBLE_FRACTION_BITS	52

static_assert(PMCNODE_MAX_THREADS + MAX_ENDED_THREADS + 1 < PMCNODE_MAX_TRACKS);

/* Add the words of @part from @first up to byte @end of it to those of @sum. */
#define add_from(sum, part, first, end) ({				\
	typeof(sum) to__ = (sum);					\
	add_words(to__, part, offsetof(typeof(*to__), first), end);	\
})

static void add_words(void *sum, const void *part, size_t at, size_t end)
{
	for (; at < end; at += sizeof(u64))
		*(u64 *)(sum + at) += *(const u64 *)(part + at);
}

/* A thread that died in an update left its count open. So is the sum's, then. */
static void add_sequence(u64 *sum, u64 part)
{
	*sum += round_down(part, PMCNODE_STEP);
	if (part % PMCNODE_STEP)
		*sum |= 1;
}

/* The bits of two doubles that are not negative. The kernel may not use the FPU for it. */
static void add_double(u64 *sum, u64 part)
{
	const u64 one = BIT_ULL(DOUBLE_FRACTION_BITS);
	u64 large = max(*sum, part), small = min(*sum, part);
	u64 exponent = large / one, shift = exponent - small / one;
	u64 fraction = large % one + one;

	if (small >= one && shift <= DOUBLE_FRACTION_BITS)
		fraction += (small % one + one) >> shift;
	if (fraction >= 2 * one) {
		fraction /= 2;
		exponent++;
	}
	*sum = exponent * one + fraction - one;
}

static void keep_if_slower(struct pmcnode_tails *sum,
			   const struct pmcnode_call *call)
{
	struct pmcnode_call *fastest = sum->slowest;
	u32 i;

	for (i = 1; i < PMCNODE_SLOWEST; i++)
		if (sum->slowest[i].clocks < fastest->clocks)
			fastest = &sum->slowest[i];
	if (call->clocks > fastest->clocks)
		*fastest = *call;
}

/* The slowest calls are those since the last clear that either has seen. */
static void fold_slowest(struct pmcnode_summary *sum,
			 const struct pmcnode_summary *part, bool histogram)
{
	const struct pmcnode_tails *part_tails = (const void *)(part + 1);
	struct pmcnode_tails *tails = (void *)(sum + 1);
	u32 i;

	if (part->epoch < sum->epoch)
		return;
	if (part->epoch > sum->epoch) {
		sum->epoch = part->epoch;
		sum->max = 0;
		if (histogram)
			memset(tails->slowest, 0, sizeof(tails->slowest));
	}
	if (part->max > sum->max) {
		sum->max = part->max;
		sum->packets_at_max = part->packets_at_max;
	}
	for (i = 0; histogram && i < PMCNODE_SLOWEST; i++)
		keep_if_slower(tails, &part_tails->slowest[i]);
}

static void fold_summary(struct pmcnode_summary *sum,
			 const struct pmcnode_summary *part, bool histogram)
{
	add_sequence(&sum->skipped, part->skipped);
	add_from(sum, part, skipped_packets, offsetof(typeof(*sum), guard));
	add_sequence(&sum->guard, part->guard);
	add_from(sum, part, dropped, offsetof(typeof(*sum), max));
	add_from(sum, part, software, sizeof(*sum));
	if (histogram)
		add_words(sum + 1, part + 1, 0,
			  offsetof(struct pmcnode_tails, slowest));
	fold_slowest(sum, part, histogram);
}

/* The peaks are left out. A reader then knows only a bound for an interval's max. */
static size_t sums_end(const struct config *config)
{
	if (!(config->flags & PMCNODE_START_RECENT))
		return config->layout.side;
	return pmcnode_recent_offset(&config->layout) +
	       offsetofend(struct pmcnode_recent, spikes);
}

/* A node's busy or empty stats. */
static void fold_stats(const struct config *config, void *sum, const void *part)
{
	const struct pmcnode_shape *layout = &config->layout;
	const struct pmcnode_record *from;
	u32 squares = pmcnode_section_offset(layout, config->flags, PMCNODE_START_SQUARES);
	struct pmcnode_record *to;
	u32 i, at;

	fold_summary(sum, part, config->flags & PMCNODE_START_HISTOGRAM);
	for (i = 0; i < layout->nr_sets * PMCNODE_NR_FORMS; i++) {
		to = sum + pmcnode_record_offset(layout, i);
		from = part + pmcnode_record_offset(layout, i);
		add_sequence(&to->brackets, from->brackets);
		to->packets += from->packets;
		to->clocks += from->clocks;
		add_from(to, from, counts, squares);
		for (at = squares; at < layout->record; at += sizeof(u64))
			add_double((void *)to + at, *(const u64 *)((const void *)from + at));
	}
	add_words(sum, part, pmcnode_partial_offset(layout, 0), sums_end(config));
}

/* Every thread runs the same bracket, so the first known cost does for all. */
static void fold_costs(struct record_buffer *sum, struct record_buffer *part)
{
	struct pmcnode_cost cost;
	size_t at = 0;
	u32 i;

	for (i = 0; i < sum->config->layout.nr_sets; i++, at += sizeof(cost)) {
		buffer_read(sum, at, &cost, sizeof(cost));
		if (cost.known)
			continue;
		buffer_read(part, at, &cost, sizeof(cost));
		buffer_write(sum, at, &cost, sizeof(cost));
	}
}

/* Only the count is kept, so readers take the spikes themselves as lost. */
static void fold_ring(struct record_buffer *sum, struct record_buffer *part)
{
	size_t at = pmcnode_ring_offset(&sum->config->layout);
	u64 to[2], from[2];	/* the ring's count and in_use */

	buffer_read(sum, at, to, sizeof(to));
	buffer_read(part, at, from, sizeof(from));
	to[0] += from[0];
	to[1] |= from[1];
	buffer_write(sum, at, to, sizeof(to));
}

static void fold_tally(struct record_buffer *sum, struct record_buffer *part, size_t at,
		       bool sequence)
{
	u64 to, from;

	buffer_read(sum, at, &to, sizeof(to));
	buffer_read(part, at, &from, sizeof(from));
	if (sequence)
		add_sequence(&to, from);
	else
		to += from;
	buffer_write(sum, at, &to, sizeof(to));
}

static void fold_tallies(struct record_buffer *sum, struct record_buffer *part)
{
	size_t at = pmcnode_tallies_offset(&sum->config->layout);
	u32 i;

	for (i = 0; i < min_t(u32, part->nr_nodes, PMCNODE_NR_TALLIES); i++, at += sizeof(u64)) {
		fold_tally(sum, part, at + offsetof(struct pmcnode_tallies, empty), true);
		fold_tally(sum, part, at + offsetof(struct pmcnode_tallies, busy), true);
		fold_tally(sum, part, at + offsetof(struct pmcnode_tallies, packets), false);
	}
}

/* @sum has room for all the nodes of @part, and no one else can see it yet. */
static int fold_records(struct record_buffer *sum, struct record_buffer *part)
{
	const struct pmcnode_shape *layout = &sum->config->layout;
	size_t at, size = layout->side;
	void *to, *from;
	u32 i;

	if (!part->nr_pages)
		return 0;
	to = kvmalloc_array(2, size, GFP_PMCNODE);
	if (!to)
		return -ENOMEM;
	from = to + size;

	fold_costs(sum, part);
	if (sum->config->spike_clocks)
		fold_ring(sum, part);
	if (sum->config->flags & PMCNODE_START_TALLIES)
		fold_tallies(sum, part);
	for (i = 0; i < 2 * part->nr_nodes; i++) {
		at = pmcnode_stats_offset(layout, i / 2, i % 2);
		buffer_read(part, at, from, size);
		if (memchr_inv(from, 0, size)) {
			buffer_read(sum, at, to, size);
			fold_stats(sum->config, to, from);
			buffer_write(sum, at, to, size);
		}
		cond_resched();
	}
	kvfree(to);
	return 0;
}

static void fold_totals(struct pmcnode_track_info *sum,
			const struct pmcnode_track_info *part)
{
	add_from(sum, part, elapsed_ns, offsetof(typeof(*sum), tid));
	sum->nr_folded += part->nr_folded ?: 1;
	sum->lost |= part->lost;
	sum->no_sections |= part->no_sections;
	if (part->lost_cpu != PMCNODE_NO_CPU)
		sum->lost_cpu = part->lost_cpu;
}

static bool is_sum(const struct thread_context *ctx)
{
	return ctx->totals.nr_folded;
}

/* Return: the newest context that is to be folded, or NULL if none is. */
static struct thread_context *find_last(struct list_head *contexts,
					const struct config *config)
{
	u64 limit = min_t(u64, MAX_ENDED_BYTES,
			  buffer_memory_limit(config->memcg) / 4);
	struct thread_context *ctx, *last = NULL;
	u64 bytes = 0, count = 0;

	list_for_each_entry_reverse(ctx, contexts, node) {
		if (ctx->thread || is_sum(ctx))
			continue;
		bytes += context_size(ctx);
		count++;
		if (!last && (bytes > limit / 2 || count > MAX_ENDED_THREADS / 2))
			last = ctx;
		if (bytes > limit || count > MAX_ENDED_THREADS)
			return last;
	}
	return NULL;
}

static int add_up(struct thread_context *sum, struct thread_context *ctx)
{
	u32 nr_nodes = max(sum->buffer->nr_nodes, ctx->buffer->nr_nodes);

	/* Readers know the sum by its id, from one fold to the next. */
	if (is_sum(ctx))
		sum->totals.id = ctx->totals.id;
	fold_totals(&sum->totals, &ctx->totals);
	return buffer_grow(sum->buffer, nr_nodes, NUMA_NO_NODE, NULL, 0) ?:
	       fold_records(sum->buffer, ctx->buffer);
}

/**
 * fold_ended_threads() - replace the oldest ended contexts by their sum
 * @contexts: a measurement's, whose mutex the caller holds
 * @config: that measurement's
 *
 * The sum is a new context each time, since a reader may be in the middle of
 * the earlier one and of its parts. With no memory for it, nothing changes.
 *
 * Return: by how many contexts the list is shorter.
 */
u32 fold_ended_threads(struct list_head *contexts, struct config *config)
{
	struct thread_context *last = find_last(contexts, config);
	struct thread_context *sum, *ctx, *next, *end;
	u32 removed = 0;

	sum = last ? context_new(config, NULL) : NULL;
	if (!sum)
		return 0;
	end = list_next_entry(last, node);

	list_for_each_entry(ctx, contexts, node) {
		if (ctx == end)
			break;
		if (!ctx->thread && add_up(sum, ctx)) {
			context_free(sum);
			return 0;
		}
	}
	list_for_each_entry_safe(ctx, next, contexts, node) {
		if (ctx == end)
			break;
		if (!ctx->thread) {
			profile_move(&sum->profile, &ctx->profile, config);
			list_del(&ctx->node);
			context_free(ctx);
			removed++;
		}
	}
	list_add(&sum->node, contexts);
	return removed - 1;
}
