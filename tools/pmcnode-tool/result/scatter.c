// SPDX-License-Identifier: GPL-2.0
/* A run's own estimate of its noise, from how its intervals differ. */
#include "result/graph.h"
#include "result/result_private.h"

static int by_names(const void *left, const void *right)
{
	const struct series *a = left, *b = right;

	return strcmp(a->node, b->node) ?: strcmp(a->metric, b->metric);
}

struct series *result_series(struct result *result, const char *node, const char *metric)
{
	struct series series = { result_string(result, node),
				 .metric = result_string(result, metric) };

	return set_find(result->private->scatter, &series) ?:
	       set_add(result, &result->private->scatter, by_names, &series, sizeof(series));
}

struct scatter result_scatter(const struct result *result, const char *node, const char *metric)
{
	const struct series *series = set_find(result->private->scatter,
					       &(struct series){ node, .metric = metric });

	return series ? series->scatter : (struct scatter){};
}

/*
 * A run's figure is a ratio of sums, which is the mean of the intervals'
 * figures weighted by their denominators. The variance of such an estimate is
 * n / (n - 1) * sum(weight^2 * (value - mean)^2) / sum(weight)^2.
 */
static void series_add(struct series *series, double value, double weight)
{
	double count = ++series->scatter.intervals;
	double mean, deviation, error;

	series->weights += weight;
	series->weighted += weight * value;
	series->squares[0] += weight * weight;
	series->squares[1] += weight * weight * value;
	series->squares[2] += weight * weight * value * value;

	mean = series->weighted / series->weights;
	deviation = series->squares[2] - 2 * mean * series->squares[1] +
		    mean * mean * series->squares[0];
	error = sqrt(deviation * count / (count - 1)) / series->weighted;
	series->scatter.error = isfinite(error) ? error : 0;
}

static void note(struct result *result, const char *node, const char *prefix,
		 const struct metric *metric, double value, double weight)
{
	g_autofree char *name = g_strconcat(prefix, metric->name, NULL);

	if (weight && !isnan(value))
		series_add(result_series(result, node, name), value, weight);
}

static void note_node(struct result *result, const struct metrics *metrics,
		      const struct node *node)
{
	for (unsigned int m = 0; m < metrics->count; m++) {
		const struct metric *metric = &metrics->all[m];
		struct figure figure = metric_figure(metrics, &node->busy,
						     metric->bundle ? METRIC_CLOCKS : m);

		note(result, node->name, "", metric, value_or_nan(metric_value(metrics, node, m)),
		     figure_units(&figure));
		if (!metric->bundle)
			note(result, node->name, SCATTER_EMPTY, metric,
			     node_empty_sum(metrics, node, m) / node->empty_calls,
			     node->empty_calls);
	}
}

void result_add_interval(struct result *result, const struct result *interval)
{
	AUTO_METRICS struct metrics *metrics = metrics_new(interval);
	AUTO_GRAPH struct graph graph = graph_of(interval);
	g_autofree struct bundle_value *values = graph_values(&graph, metrics, graph.nodes);

	result->private->nr_intervals += !!interval->threads->len;
	for_each_node(graph.nodes)
		note_node(result, metrics, node);
	for (unsigned int m = 0; m < metrics->count; m++) {
		const struct metric *metric = &metrics->all[m];

		note(result, SCATTER_GRAPH, "", metric, value_or_nan(values[m]), graph.packets);
		if (!metric->bundle)
			note(result, SCATTER_GRAPH, SCATTER_OUTSIDE, metric,
			     graph_outside(interval, metrics, m, 1) / graph.packets, graph.packets);
	}
}
