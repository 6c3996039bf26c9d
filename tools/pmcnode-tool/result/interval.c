// SPDX-License-Identifier: GPL-2.0
/* An interval: what happened between two snapshots of one measurement. */
#include "result/fields.h"
#include "result/result_private.h"

static uint64_t counted_growth(uint64_t now, uint64_t then)
{
	return now == NOT_COUNTED || then == NOT_COUNTED ? NOT_COUNTED : growth(now, then);
}

static void grow_all(uint64_t *to, const uint64_t *now, const uint64_t *then, size_t count)
{
	for (size_t i = 0; i < count; i++)
		to[i] = growth(now[i], then[i]);
}

/* The share of @amount that falls to the brackets of @part among those of @whole. */
static uint64_t share(uint64_t amount, const struct figure *part, const struct figure *whole)
{
	uint64_t brackets = whole->calls + whole->partial_calls;

	return brackets ? (__uint128_t)amount * (part->calls + part->partial_calls) / brackets : 0;
}

static struct figure figure_since(const struct figure *now, const struct figure *then, bool folded)
{
	struct figure delta = *now;

	if (!now->measured || !then || !then->measured)
		return delta;
	fields_subtract(figure_fields, &delta, then);
	if (!delta.calls && !delta.partial_calls)
		return (struct figure){};

	/*
	 * Folded threads have one bracket cost where each had its own, so their
	 * net sums of then and now do not compare.
	 */
	if (folded) {
		delta.has_net = now->has_net;
		delta.net = growth(delta.count, share(growth(now->count, now->net), &delta, now));
		delta.noise = share(now->noise, &delta, now);
	}
	delta.net = delta.has_net ? MIN(delta.net, delta.count) : 0;
	delta.noise = delta.has_net ? delta.noise : 0;
	return delta;
}

static void histograms_since(struct result *result, struct stats *stats,
			     const struct histograms *now, const struct histograms *then)
{
	struct histograms *delta = result_add_histograms(result, stats);
	static const struct histograms nothing;

	/* Sums that had overflowed by then stay void. */
	if (!then || then->sums.brackets)
		delta->sums = now->sums;
	then = then ?: &nothing;
	fields_subtract(regression_fields, &delta->sums, &then->sums);
	grow_all(delta->clocks, now->clocks, then->clocks, PMCNODE_CLOCK_BUCKETS);
	grow_all(delta->sizes, now->sizes, then->sizes, PMCNODE_SIZE_BUCKETS);

	delta->nr_slowest = now->nr_slowest;
	for (unsigned int i = 0; i < now->nr_slowest; i++)
		result_copy_slow_call(result, &delta->slowest[i], &now->slowest[i]);
}

static void stats_since(struct result *result, struct stats *delta, const struct stats *now,
			const struct stats *then, bool folded)
{
	delta->clocks = figure_since(&now->clocks, &then->clocks, folded);
	for (unsigned int i = 0; i < result->parts->len; i++)
		delta->parts[i] = figure_since(&now->parts[i],
					       then->parts ? &then->parts[i] : NULL, folded);
	if (!delta->clocks.measured)
		return;
	delta->max = now->max;
	delta->packets_at_max = now->packets_at_max;
	if (now->histograms)
		histograms_since(result, delta, now->histograms, then->histograms);
}

static void node_since(struct result *result, struct thread *thread,
		       const struct node *now, const struct node *then)
{
	static const struct node nothing;
	struct node *delta;

	then = then ?: &nothing;
	if (now->calls <= then->calls && now->suspends <= then->suspends)
		return;
	delta = result_add_node(result, thread, NULL);
	fields_copy(node_fields, result, delta, now);
	fields_subtract(node_fields, delta, then);
	delta->empty_calls = MIN(delta->empty_calls, delta->calls);
	delta->torn |= then->torn;
	stats_since(result, &delta->busy, &now->busy, &then->busy, thread->nr_folded);
	stats_since(result, &delta->empty, &now->empty, &then->empty, thread->nr_folded);
}

static void thread_since(struct result *result, const struct thread *now,
			 const struct thread *then)
{
	g_autoptr(GHashTable) before = thread_nodes_by_name(then);
	struct thread *delta = result_add_thread(result, NULL);
	static const struct thread nothing;

	then = then ?: &nothing;
	fields_copy(thread_fields, result, delta, now);
	fields_subtract(thread_fields, delta, then);
	delta->serial = now->serial;
	delta->measurement = now->measurement;
	delta->slots = growth(now->slots, then->slots);
	grow_all(delta->metrics, now->metrics, then->metrics, PMCNODE_NR_METRICS);
	for (unsigned int i = 0; i < PMCNODE_NR_SOFTWARE; i++)
		delta->software[i] = counted_growth(now->software[i], then->software[i]);

	for (unsigned int i = 0; i < now->nodes->len; i++) {
		const struct node *node = now->nodes->pdata[i];

		node_since(result, delta, node, g_hash_table_lookup(before, node->name));
	}
}

static GHashTable *threads_by_serial(const struct result *result)
{
	GHashTable *threads = g_hash_table_new(g_int64_hash, g_int64_equal);

	for (unsigned int i = 0; result && i < result->threads->len; i++) {
		struct thread *thread = result->threads->pdata[i];

		g_hash_table_insert(threads, &thread->serial, thread);
	}
	return threads;
}

/* Then, @folded was its earlier self and each thread of its measurement that has since gone. */
static void folded_since(struct result *result, const struct thread *folded,
			 const struct result *now, const struct result *then)
{
	g_autoptr(GHashTable) present = threads_by_serial(now);
	g_autoptr(GHashTable) nodes = thread_nodes_by_name(NULL);
	AUTO_RESULT struct result *scratch = result_new_like(then);
	struct thread *sum = result_add_thread(scratch, NULL);

	for (unsigned int i = 0; i < then->threads->len; i++) {
		const struct thread *thread = then->threads->pdata[i];

		if (thread->serial == folded->serial ||
		    (thread->measurement == folded->measurement &&
		     !g_hash_table_contains(present, &thread->serial)))
			thread_add(scratch, sum, nodes, thread);
	}
	thread_since(result, folded, sum);
}

static void row_since(struct result *result, const struct system_row *now,
		      const struct result *then)
{
	struct system_row *delta = result_copy_system_row(result, now);

	for (unsigned int i = 0; then && i < then->system->len; i++) {
		const struct system_row *row = then->system->pdata[i];

		if (strcmp(row->bundle, now->bundle) || strcmp(row->unit, now->unit) ||
		    row->nr_counts != now->nr_counts)
			continue;
		delta->elapsed_ns = growth(now->elapsed_ns, row->elapsed_ns);
		for (unsigned int c = 0; c < now->nr_counts; c++)
			delta->counts[c].count = counted_growth(now->counts[c].count,
								row->counts[c].count);
		return;
	}
}

struct result *result_since(const struct result *now, const struct result *then)
{
	struct result *delta = result_new_like(now);

	g_autoptr(GHashTable) before = NULL;

	/* After a clear, @now holds only what came later than @then. */
	if (then && (then->started != now->started || then->parts->len != now->parts->len))
		then = NULL;
	if (then) {
		delta->started += then->elapsed_ns;
		delta->elapsed_ns = growth(now->elapsed_ns, then->elapsed_ns);
	}

	before = threads_by_serial(then);
	for (unsigned int i = 0; i < now->threads->len; i++) {
		const struct thread *thread = now->threads->pdata[i];

		if (then && thread->nr_folded)
			folded_since(delta, thread, now, then);
		else
			thread_since(delta, thread, g_hash_table_lookup(before, &thread->serial));
	}
	for (unsigned int i = 0; i < now->system->len; i++)
		row_since(delta, now->system->pdata[i], then);
	return delta;
}
