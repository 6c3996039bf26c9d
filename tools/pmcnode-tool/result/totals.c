// SPDX-License-Identifier: GPL-2.0
/* Summing the threads of a result. */
#include "result/private.h"

/* Keeps @call if it is among the slowest. */
static void add_slow_call(struct histograms *sum, const struct slow_call *call,
			  unsigned int nr_parts)
{
	unsigned int place = 0;
	uint64_t *counts;

	while (place < sum->nr_slowest &&
	       sum->slowest[place].clocks >= call->clocks)
		place++;
	if (place == PMCNODE_SLOWEST)
		return;

	/* The last entry is unused or falls out, so its counts are free. */
	counts = sum->slowest[PMCNODE_SLOWEST - 1].counts;
	memmove(&sum->slowest[place + 1], &sum->slowest[place],
		(PMCNODE_SLOWEST - 1 - place) * sizeof(*call));
	for (unsigned int i = 0; i < nr_parts; i++)
		counts[i] = call->counts[i];
	sum->slowest[place] = *call;
	sum->slowest[place].counts = counts;
	sum->nr_slowest = MIN(sum->nr_slowest + 1, PMCNODE_SLOWEST);
}

static bool add_exactly(uint64_t *sum, uint64_t value)
{
	return !__builtin_add_overflow(*sum, value, sum);
}

/* One void or overflowing sum makes the whole fit void. */
static void add_fit(struct histograms *sum, const struct histograms *other)
{
	if (sum->sums.brackets && other->sums.brackets &&
	    add_exactly(&sum->sums.brackets, other->sums.brackets) &&
	    add_exactly(&sum->sums.packets, other->sums.packets) &&
	    add_exactly(&sum->sums.clocks, other->sums.clocks) &&
	    add_exactly(&sum->sums.packets_squared, other->sums.packets_squared) &&
	    add_exactly(&sum->sums.packets_by_clocks,
			other->sums.packets_by_clocks))
		return;
	memset(&sum->sums, 0, sizeof(sum->sums));
}

static void add_tails(struct result *totals, struct stats *sum,
		      const struct histograms *other)
{
	if (sum->histograms)
		add_fit(sum->histograms, other);
	else
		result_add_histograms(totals, sum)->sums = other->sums;

	for (unsigned int i = 0; i < PMCNODE_CLOCK_BUCKETS; i++)
		sum->histograms->clocks[i] += other->clocks[i];
	for (unsigned int i = 0; i < PMCNODE_SIZE_BUCKETS; i++)
		sum->histograms->sizes[i] += other->sizes[i];
	for (unsigned int i = 0; i < other->nr_slowest; i++)
		add_slow_call(sum->histograms, &other->slowest[i],
			      totals->parts->len);
}

static void add_side(struct result *totals, struct stats *sum,
		     const struct stats *other)
{
	figure_add(&sum->clocks, &other->clocks);
	for (unsigned int i = 0; i < totals->parts->len; i++)
		figure_add(&sum->parts[i], &other->parts[i]);
	if (other->max > sum->max) {
		sum->max = other->max;
		sum->packets_at_max = other->packets_at_max;
	}
	if (other->histograms)
		add_tails(totals, sum, other->histograms);
}

static void add_node(struct result *totals, struct node *sum,
		     const struct node *other)
{
	sum->calls += other->calls;
	sum->empty_calls += other->empty_calls;
	sum->packets += other->packets;
	sum->suspends += other->suspends;
	sum->dropped += other->dropped;
	sum->torn |= other->torn;
	add_side(totals, &sum->busy, &other->busy);
	add_side(totals, &sum->empty, &other->empty);
}

static uint64_t add_counted(uint64_t sum, uint64_t count)
{
	return sum == NOT_COUNTED || count == NOT_COUNTED ? NOT_COUNTED : sum + count;
}

static void add_thread(struct result *totals, struct thread *sum,
		       const struct thread *other, GHashTable *by_name)
{
	if (other->pid != sum->pid) {
		sum->pid = 0;
		sum->program = NULL;
	}
	if (!sum->lost)
		sum->lost = result_string(totals, other->lost);
	sum->elapsed_ns = MAX(sum->elapsed_ns, other->elapsed_ns);
	sum->slots += other->slots;
	for (unsigned int i = 0; i < PMCNODE_NR_METRICS; i++)
		sum->metrics[i] += other->metrics[i];
	for (unsigned int i = 0; i < PMCNODE_NR_SOFTWARE; i++)
		sum->software[i] = add_counted(sum->software[i], other->software[i]);

	for (unsigned int i = 0; i < other->nodes->len; i++) {
		const struct node *node = other->nodes->pdata[i];
		struct node *total = g_hash_table_lookup(by_name, node->name);

		if (!total) {
			total = result_add_node(totals, sum, node->name);
			g_hash_table_insert(by_name, (char *)node->name, total);
		}
		add_node(totals, total, node);
	}
}

static void copy_system(struct result *totals, const struct result *result)
{
	for (unsigned int i = 0; i < result->system->len; i++)
		result_copy_system_row(totals, result->system->pdata[i]);
}

struct result *result_totals(const struct result *result)
{
	g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
	struct result *totals = result_new_like(result);
	const struct thread *first;
	struct thread *sum;

	copy_system(totals, result);
	result_copy_scatter(totals, result);
	if (!result->threads->len)
		return totals;

	first = result->threads->pdata[0];
	sum = result_add_thread(totals, "all threads");
	sum->pid = first->pid;
	sum->program = result_string(totals, first->program);
	for (unsigned int i = 0; i < result->threads->len; i++)
		add_thread(totals, sum, result->threads->pdata[i], by_name);
	return totals;
}
