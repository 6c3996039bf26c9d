// SPDX-License-Identifier: GPL-2.0
/* A run's own estimate of its noise, from how its intervals differ. */
#include <math.h>

#include "result/metrics.h"
#include "result/result_private.h"

struct series *result_series(struct result *result, const char *node,
			     const char *metric)
{
	GHashTable *metrics = g_hash_table_lookup(result->private->scatter, node);
	struct series *series;

	if (!metrics) {
		metrics = g_hash_table_new(g_str_hash, g_str_equal);
		g_hash_table_insert(result->private->scatter,
				    (char *)result_string(result, node), metrics);
	}
	series = g_hash_table_lookup(metrics, metric);
	if (!series) {
		series = result_alloc(result, sizeof(*series));
		g_hash_table_insert(metrics, (char *)result_string(result, metric),
				    series);
	}
	return series;
}

struct scatter result_scatter(const struct result *result, const char *node,
			      const char *metric)
{
	GHashTable *metrics = g_hash_table_lookup(result->private->scatter, node);
	const struct series *series;

	series = metrics ? g_hash_table_lookup(metrics, metric) : NULL;
	return series ? series->scatter : (struct scatter){};
}

void result_copy_scatter(struct result *to, const struct result *from)
{
	GHashTableIter nodes, metrics;
	void *node, *table, *metric, *series;

	to->private->nr_intervals = from->private->nr_intervals;
	g_hash_table_iter_init(&nodes, from->private->scatter);
	while (g_hash_table_iter_next(&nodes, &node, &table)) {
		g_hash_table_iter_init(&metrics, table);
		while (g_hash_table_iter_next(&metrics, &metric, &series))
			*result_series(to, node, metric) = *(struct series *)series;
	}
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

static double weight_of(const struct metrics *metrics, const struct node *node,
			unsigned int metric)
{
	struct figure figure = node->busy.clocks;

	if (metric != METRIC_CLOCKS && !metrics->all[metric].bundle)
		figure = metrics_event(metrics, &node->busy,
				       metric - METRIC_FIRST_EVENT);
	return figure.packets ?: figure.calls ?: figure.partial_calls;
}

void result_add_interval(struct result *result, const struct result *interval)
{
	AUTO_RESULT struct result *totals = result_totals(interval);
	AUTO_METRICS struct metrics *metrics = metrics_new(totals);
	g_autofree struct bundle_value *values = NULL;
	const struct thread *all;

	if (!totals->threads->len)
		return;
	all = totals->threads->pdata[0];
	values = g_new(struct bundle_value, metrics->count);
	result->private->nr_intervals++;

	for (unsigned int i = 0; i < all->nodes->len; i++) {
		const struct node *node = all->nodes->pdata[i];

		metrics_values(metrics, node, values);
		for (unsigned int m = 0; m < metrics->count; m++) {
			double weight = weight_of(metrics, node, m);

			if (values[m].known && weight)
				series_add(result_series(result, node->name,
							 metrics->all[m].name),
					   values[m].number, weight);
		}
	}
}
