// SPDX-License-Identifier: GPL-2.0
#include "result/fields.h"
#include "result/result_private.h"
#include "result/whole.h"

double node_busy_sum(const struct metrics *metrics, const struct node *node, unsigned int metric)
{
	struct figure figure = metric_figure(metrics, &node->busy, metric);

	return figure_over_node(&figure, node);
}

double node_empty_sum(const struct metrics *metrics, const struct node *node, unsigned int metric)
{
	struct figure figure = metric_figure(metrics, &node->empty, metric);

	return figure_over_brackets(&figure, node->empty_calls);
}

/* A call that sampling skips has no such cost; one that another event set read has. */
static double measuring(const struct figure *figure, const struct stats *stats)
{
	double read = figure_readings(figure);

	if (!figure->has_net || !read)
		return 0;
	return growth(figure->count, figure->net) * (double)figure_readings(&stats->clocks) / read;
}

static double whole_count(const struct result *result, const struct thread *thread,
			  unsigned int metric)
{
	uint64_t count = thread->whole.clocks;

	if (metric != METRIC_CLOCKS)
		count = whole_event(&thread->whole, metric - METRIC_FIRST_EVENT);
	if (count != NOT_COUNTED)
		return count;
	if (metric == METRIC_CLOCKS && thread->elapsed_ns && result->tsc_hz)
		return (double)thread->elapsed_ns * result->tsc_hz / NSEC_PER_SEC;
	return NAN;
}

struct shares thread_divide(const struct result *result, const struct metrics *metrics,
			    const struct thread *thread, unsigned int metric)
{
	/* With --node, the nodes that were not saved would pass for time outside. */
	double whole = result->selection.nodes ? NAN : whole_count(result, thread, metric);
	struct node_sum in_nodes = {};
	struct shares sums = {};

	/* A node that was never read adds nothing, so it is left outside. */
	for (unsigned int i = 0; i < thread->nodes->len; i++) {
		const struct node *node = thread_next_node(thread, i);
		struct figure busy = metric_figure(metrics, &node->busy, metric);
		struct figure empty = metric_figure(metrics, &node->empty, metric);

		sums.busy += node_sum_add(&in_nodes, &busy, figure_over_node(&busy, node));
		sums.empty += node_sum_add(&in_nodes, &empty,
					   figure_over_brackets(&empty, node->empty_calls));
		sums.measuring += (measuring(&busy, &node->busy) +
				   measuring(&empty, &node->empty)) * node_read_share(node);
	}
	sums.thin = node_sum_is_thin(&in_nodes);
	if (metric == METRIC_CLOCKS)
		sums.measuring = fmax(sums.measuring, thread->overhead);
	/* Estimates, and nested nodes with no self figure, can add up to more than the whole. */
	sums.outside = whole - fmin(whole, sums.busy + sums.empty + sums.measuring);
	return sums;
}

struct shares thread_shares(const struct result *result, const struct thread *thread)
{
	struct shares sums = thread_divide(result, NULL, thread, METRIC_CLOCKS);
	double all = sums.busy + sums.empty + sums.outside + sums.measuring;

	return (struct shares){ sums.busy / all, sums.empty / all, sums.outside / all,
				sums.measuring / all, sums.thin };
}

struct node_sum thread_node_clocks(const struct thread *thread, bool empty)
{
	struct node_sum all = {};

	for_each_node(thread->nodes) {
		node_sum_add(&all, &node->busy.clocks, node_busy_clocks(node));
		if (empty)
			node_sum_add(&all, &node->empty.clocks, node_empty_clocks(node));
	}
	return all;
}

struct bundle_value node_percent(const struct node *node, bool empty, const struct node_sum *all)
{
	const struct figure *figure = empty ? &node->empty.clocks : &node->busy.clocks;
	double clocks = empty ? node_empty_clocks(node) : node_busy_clocks(node);
	struct bundle_value value = as_value(figure->measured ? 100 * clocks / all->sum : NAN);

	value.thin = figure_is_thin(figure) || node_sum_is_thin(all);
	return value;
}
