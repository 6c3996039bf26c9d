// SPDX-License-Identifier: GPL-2.0
#include "result/graph.h"

static void add_input(struct graph *graph, const struct node *node)
{
	g_ptr_array_add(graph->inputs, (void *)node);
	graph->packets += node->packets;
}

/* A file with no orders lists each thread's nodes as they were registered. */
static void find_inputs(struct graph *graph, enum packets_from from)
{
	char *glob = (char *)graph->totals->selection.packets_at;
	const struct node *first = NULL;

	graph->from = from;
	for_each_node(graph->nodes) {
		if (!node->packets)
			continue;
		if (!first || node->order < first->order)
			first = node;
		if (from != PACKETS_FROM_OPTION ? node->input :
		    glob && name_matches((char *[]){ glob, NULL }, node->name))
			add_input(graph, node);
	}
	if (from == PACKETS_FROM_FIRST && first)
		add_input(graph, first);
}

struct graph graph_of(const struct result *result)
{
	struct graph graph = { result_totals(result), g_ptr_array_new(),
			       .inputs = g_ptr_array_new() };

	for_each_thread(graph.totals->threads)
		g_ptr_array_extend(graph.nodes, thread->nodes, NULL, NULL);
	for (int from = 0; from <= PACKETS_FROM_FIRST && !graph.inputs->len; from++)
		find_inputs(&graph, from);
	return graph;
}

void graph_clear(struct graph *graph)
{
	g_clear_pointer(&graph->inputs, g_ptr_array_unref);
	g_clear_pointer(&graph->nodes, g_ptr_array_unref);
	g_clear_pointer(&graph->totals, result_free);
}

void graph_follow(struct graph *graph, const struct graph *other)
{
	g_autoptr(GHashTable) names =
		thread_nodes_by_name(&(struct thread){ .nodes = other->inputs });
	bool found = false;

	for_each_node(graph->nodes) {
		if (!node->packets || !g_hash_table_contains(names, node->name))
			continue;
		if (!found) {
			g_ptr_array_set_size(graph->inputs, 0);
			graph->packets = 0;
			graph->from = other->from;
		}
		found = true;
		add_input(graph, node);
	}
}

static void pool(struct figure *sum, const struct figure *figure, const struct node *node)
{
	double count = figure_over_node(figure, node);
	struct figure noise = *figure;

	if (isnan(count))
		return;
	noise.has_net = false;
	noise.count = figure->noise;
	sum->measured = true;
	sum->has_net = true;
	sum->net = MIN(sum->net + round(count), 0x1p63);
	sum->noise = MIN(sum->noise + figure_over_node(&noise, node), 0x1p63);
}

/* A node that one event set never saw is taken from the event's other sets. */
static void pool_node(const struct result *result, const struct metrics *metrics,
		      struct stats *sum, const struct node *node)
{
	pool(&sum->clocks, &node->busy.clocks, node);
	for (unsigned int i = 0; i < result->parts->len; i++) {
		struct figure figure = node->busy.parts[i];

		if (!figure.measured)
			figure = metrics_event(metrics, &node->busy, result_part(result, i)->event);
		pool(&sum->parts[i], &figure, node);
	}
}

struct bundle_value *graph_values(const struct graph *graph, const struct metrics *metrics,
				  const GPtrArray *nodes)
{
	const struct result *result = graph->totals;
	struct bundle_value *values = g_new(struct bundle_value, metrics->count);
	g_autofree struct figure *parts = g_new(struct figure, result->parts->len + 1);
	struct node sum = { .packets = graph->packets, .busy.parts = parts };

	for_each_node(graph->inputs)
		sum.calls += node_busy_calls(node);
	sum.busy.clocks = (struct figure){ .calls = sum.calls, .packets = sum.packets };
	for (unsigned int i = 0; i < result->parts->len; i++)
		parts[i] = sum.busy.clocks;
	for_each_node(nodes)
		if (node->packets)
			pool_node(result, metrics, &sum.busy, node);
	for (unsigned int m = 0; m < metrics->count; m++)
		values[m] = metric_value(metrics, &sum, m);

	/* That weighs an event's sets alike, though one kind of core may have run far more. */
	for (unsigned int m = 0; sum.packets && m < METRIC_FIRST_EVENT + metrics->nr_events; m++) {
		struct node_sum all = {};

		for_each_node(nodes) {
			struct figure figure = metric_figure(metrics, &node->busy, m);

			if (node->packets)
				node_sum_add(&all, &figure, figure_over_node(&figure, node));
		}
		values[m].number = all.sum / sum.packets;
		values[m].thin = node_sum_is_thin(&all);
	}
	return values;
}

double graph_outside(const struct result *result, const struct metrics *metrics,
		     unsigned int metric, double sleep_weight)
{
	double sum = 0;

	if (metric != METRIC_CLOCKS && metrics->all[metric].ns_per_clock)
		return NAN;
	for_each_thread(result->threads) {
		double asleep = metric == METRIC_CLOCKS ? count_or_nan(thread->whole.asleep) : 0;
		double awake = thread_divide(result, metrics, thread, metric).outside -
			       sleep_weight * asleep;

		if (thread->nodes->len && !(awake < 0))
			sum += awake;
	}
	return sum;
}

struct waiting graph_waiting(const struct result *result)
{
	double waiting = 0, awake = 0;

	for_each_thread(result->threads) {
		const struct whole *whole = &thread->whole;

		if (!thread->nodes->len)
			continue;
		waiting += count_or_nan(whole->waiting);
		awake += count_or_nan(whole->clocks) - count_or_nan(whole->asleep);
	}
	return (struct waiting){ waiting, awake > 0 ? waiting / fmax(awake, waiting) : NAN };
}
