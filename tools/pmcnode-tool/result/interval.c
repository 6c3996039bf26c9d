// SPDX-License-Identifier: GPL-2.0
/* The difference of two snapshots. */
#include "result/private.h"

/* A program that scribbles on its records can make a sum go back. */
static uint64_t growth(uint64_t now, uint64_t then)
{
	return now > then ? now - then : 0;
}

static uint64_t counted_growth(uint64_t now, uint64_t then)
{
	return now == NOT_COUNTED || then == NOT_COUNTED ? NOT_COUNTED :
							   growth(now, then);
}

static void grow_all(uint64_t *to, const uint64_t *now, const uint64_t *then,
		     size_t count)
{
	for (size_t i = 0; i < count; i++)
		to[i] = growth(now[i], then[i]);
}

static struct figure figure_since(const struct figure *now,
				  const struct figure *then)
{
	struct figure delta;

	if (!now->measured || !then || !then->measured)
		return *now;
	delta = (struct figure){
		.count = growth(now->count, then->count),
		.calls = growth(now->calls, then->calls),
		.packets = growth(now->packets, then->packets),
		.partial_calls = growth(now->partial_calls, then->partial_calls),
		.measured = true,
		.has_net = now->has_net && then->has_net,
	};
	if (!delta.calls && !delta.partial_calls)
		return (struct figure){};
	if (delta.has_net) {
		delta.net = MIN(growth(now->net, then->net), delta.count);
		delta.noise = growth(now->noise, then->noise);
	}
	return delta;
}

static void fit_since(struct histograms *delta, const struct histograms *now,
		      const struct histograms *then)
{
	delta->sums.brackets = growth(now->sums.brackets, then->sums.brackets);
	delta->sums.packets = growth(now->sums.packets, then->sums.packets);
	delta->sums.clocks = growth(now->sums.clocks, then->sums.clocks);
	delta->sums.packets_squared = growth(now->sums.packets_squared,
					    then->sums.packets_squared);
	delta->sums.packets_by_clocks = growth(now->sums.packets_by_clocks,
					      then->sums.packets_by_clocks);
}

static void tails_since(struct result *result, struct stats *stats,
			const struct histograms *now, const struct histograms *then)
{
	static const struct histograms nothing;
	struct histograms *delta = result_add_histograms(result, stats);

	if (!then || then->sums.brackets)
		fit_since(delta, now, then ?: &nothing);
	then = then ?: &nothing;
	grow_all(delta->clocks, now->clocks, then->clocks, PMCNODE_CLOCK_BUCKETS);
	grow_all(delta->sizes, now->sizes, then->sizes, PMCNODE_SIZE_BUCKETS);

	delta->nr_slowest = now->nr_slowest;
	for (unsigned int i = 0; i < now->nr_slowest; i++) {
		uint64_t *counts = delta->slowest[i].counts;

		for (unsigned int part = 0; part < result->parts->len; part++)
			counts[part] = now->slowest[i].counts[part];
		delta->slowest[i] = now->slowest[i];
		delta->slowest[i].counts = counts;
	}
}

static void side_since(struct result *result, struct stats *delta,
		       const struct stats *now, const struct stats *then)
{
	delta->clocks = figure_since(&now->clocks, then ? &then->clocks : NULL);
	for (unsigned int i = 0; i < result->parts->len; i++)
		delta->parts[i] = figure_since(&now->parts[i],
					       then ? &then->parts[i] : NULL);
	if (!delta->clocks.measured)
		return;
	delta->max = now->max;
	delta->packets_at_max = now->packets_at_max;
	if (now->histograms)
		tails_since(result, delta, now->histograms, then ? then->histograms : NULL);
}

static void node_since(struct result *result, struct thread *thread,
		       const struct node *now, const struct node *then)
{
	static const struct node nothing;
	const struct node *base = then ?: &nothing;
	struct node *delta;

	if (now->calls <= base->calls && now->suspends <= base->suspends)
		return;
	delta = result_add_node(result, thread, now->name);
	delta->calls = growth(now->calls, base->calls);
	delta->empty_calls = MIN(growth(now->empty_calls, base->empty_calls),
				 delta->calls);
	delta->packets = growth(now->packets, base->packets);
	delta->suspends = growth(now->suspends, base->suspends);
	delta->dropped = growth(now->dropped, base->dropped);
	delta->torn = now->torn || base->torn;
	side_since(result, &delta->busy, &now->busy, then ? &then->busy : NULL);
	side_since(result, &delta->empty, &now->empty,
		   then ? &then->empty : NULL);
}

static void thread_since(struct result *result, const struct thread *now,
			 const struct thread *then)
{
	g_autoptr(GHashTable) before = g_hash_table_new(g_str_hash, g_str_equal);
	struct thread *delta = result_add_thread(result, now->name);
	static const struct thread nothing;

	for (unsigned int i = 0; then && i < then->nodes->len; i++) {
		struct node *node = then->nodes->pdata[i];

		g_hash_table_insert(before, (char *)node->name, node);
	}
	then = then ?: &nothing;

	delta->program = result_string(result, now->program);
	delta->pid = now->pid;
	delta->tid = now->tid;
	delta->serial = now->serial;
	delta->lost = result_string(result, now->lost);
	delta->elapsed_ns = growth(now->elapsed_ns, then->elapsed_ns);
	delta->slots = growth(now->slots, then->slots);
	grow_all(delta->metrics, now->metrics, then->metrics, PMCNODE_NR_METRICS);
	for (unsigned int i = 0; i < PMCNODE_NR_SOFTWARE; i++)
		delta->software[i] = counted_growth(now->software[i],
						    then->software[i]);

	for (unsigned int i = 0; i < now->nodes->len; i++) {
		const struct node *node = now->nodes->pdata[i];

		node_since(result, delta, node,
			   g_hash_table_lookup(before, node->name));
	}
}

static const struct system_row *same_row(const struct result *result,
					 const struct system_row *like)
{
	for (unsigned int i = 0; result && i < result->system->len; i++) {
		const struct system_row *row = result->system->pdata[i];

		if (!strcmp(row->bundle, like->bundle) &&
		    !strcmp(row->unit, like->unit) &&
		    row->nr_counts == like->nr_counts)
			return row;
	}
	return NULL;
}

static void row_since(struct result *result, const struct system_row *now,
		      const struct system_row *then)
{
	struct system_row *delta = result_copy_system_row(result, now);

	if (!then)
		return;
	delta->elapsed_ns = growth(now->elapsed_ns, then->elapsed_ns);
	for (unsigned int i = 0; i < now->nr_counts; i++)
		delta->counts[i].count = counted_growth(now->counts[i].count,
							then->counts[i].count);
}

struct result *result_since(const struct result *now, const struct result *then)
{
	g_autoptr(GHashTable) before = g_hash_table_new(g_int64_hash,
							g_int64_equal);
	struct result *delta = result_new_like(now);

	/* After a clear, @now holds only what came later than @then. */
	if (then && (then->started != now->started ||
		     then->parts->len != now->parts->len))
		then = NULL;
	if (then) {
		delta->started += then->elapsed_ns;
		delta->elapsed_ns = growth(now->elapsed_ns, then->elapsed_ns);
	}

	for (unsigned int i = 0; then && i < then->threads->len; i++) {
		struct thread *thread = then->threads->pdata[i];

		g_hash_table_insert(before, &thread->serial, thread);
	}
	for (unsigned int i = 0; i < now->threads->len; i++) {
		const struct thread *thread = now->threads->pdata[i];

		thread_since(delta, thread,
			     g_hash_table_lookup(before, &thread->serial));
	}
	for (unsigned int i = 0; i < now->system->len; i++)
		row_since(delta, now->system->pdata[i],
			  same_row(then, now->system->pdata[i]));
	return delta;
}
