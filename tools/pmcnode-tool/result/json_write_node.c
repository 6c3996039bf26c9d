// SPDX-License-Identifier: GPL-2.0
/* Writing one node of the document. */
#include <math.h>

#include "result/histogram.h"
#include "result/json_writer.h"

static void put_figure(struct writer *w, const struct figure *figure)
{
	put_maybe(w, "count", figure->count, figure->measured);
	put_maybe(w, "net", figure->net, figure->measured && figure->has_net);
	put_count(w, "calls", figure->calls);
	put_count(w, "packets", figure->packets);
	if (figure->partial_calls)
		put_count(w, "stretches", figure->partial_calls);
	if (figure->noise)
		put_count(w, "noise", figure->noise);
}

void put_set(struct writer *w, int set)
{
	put_maybe(w, "set", set, set != SOFTWARE_SET);
}

static void put_event_sets(struct writer *w, const struct stats *stats,
			   unsigned int event)
{
	open_with(w, "sets", "[");
	for (unsigned int i = 0; i < metrics_nr_parts(w->metrics, event); i++) {
		unsigned int part = metrics_part(w->metrics, event, i);

		put(w, "{");
		put_set(w, result_part(w->result, part)->set);
		put_figure(w, &stats->parts[part]);
		close_with(w, '}');
	}
	close_with(w, ']');
}

static void put_events(struct writer *w, const struct stats *stats)
{
	open_with(w, "events", "{");
	for (unsigned int i = 0; i < w->metrics->nr_events; i++) {
		struct figure sum = metrics_event(w->metrics, stats, i);

		quoted_key(w, w->keys[METRIC_FIRST_EVENT + i]);
		put(w, "{");
		put_figure(w, &sum);
		if (sum.measured && metrics_nr_parts(w->metrics, i) > 1)
			put_event_sets(w, stats, i);
		close_with(w, '}');
	}
	close_with(w, '}');
}

static void put_histogram(struct writer *w, const char *name,
			  const struct histograms *histograms, enum histogram histogram)
{
	open_with(w, name, "[");
	for (unsigned int i = 0; i < histogram_size(histogram); i++) {
		struct bucket bucket = histogram_bucket(histograms, histogram, i);

		if (!bucket.count)
			continue;
		put(w, "[");
		count_value(w, bucket.low, true);
		count_value(w, bucket.high, bucket.high != UINT64_MAX);
		count_value(w, bucket.count, true);
		close_with(w, ']');
	}
	close_with(w, ']');
}

static int set_of_call(const struct result *result, const struct slow_call *call)
{
	for (unsigned int i = 0; i < result->parts->len; i++)
		if (call->counts[i] != NOT_COUNTED &&
		    result_part(result, i)->set != SOFTWARE_SET)
			return result_part(result, i)->set;
	return SOFTWARE_SET;
}

static void put_slow_call(struct writer *w, const struct slow_call *call)
{
	put(w, "{");
	put_count(w, "time_ns", call->time_ns);
	put_count(w, "clocks", call->clocks);
	put_count(w, "packets", call->packets);
	put_set(w, set_of_call(w->result, call));
	open_with(w, "events", "{");
	for (unsigned int i = 0; i < w->metrics->nr_events; i++) {
		uint64_t count = metrics_call_event(w->metrics, call, i);

		quoted_key(w, w->keys[METRIC_FIRST_EVENT + i]);
		count_value(w, count, count != NOT_COUNTED);
	}
	close_with(w, '}');
	close_with(w, '}');
}

static void put_tails(struct writer *w, const struct stats *stats)
{
	const struct histograms *histograms = stats->histograms;
	struct regression fit = stats_regression(stats);

	open_with(w, "histogram", "{");
	put_histogram(w, "clocks", histograms, HISTOGRAM_CLOCKS);
	put_histogram(w, "sizes", histograms, HISTOGRAM_SIZES);
	close_with(w, '}');

	open_with(w, "slowest", "[");
	for (unsigned int i = 0; i < histograms->nr_slowest; i++)
		put_slow_call(w, &histograms->slowest[i]);
	close_with(w, ']');

	open_with(w, "fit", "{");
	put_real(w, "per_call", fit.per_call.value);
	put_real(w, "per_call_margin", fit.per_call.margin);
	put_real(w, "per_packet", fit.per_packet.value);
	put_real(w, "per_packet_margin", fit.per_packet.margin);
	put_count(w, "brackets", histograms->sums.brackets);
	put_count(w, "packets", histograms->sums.packets);
	put_count(w, "clocks", histograms->sums.clocks);
	put_count(w, "packets_squared", histograms->sums.packets_squared);
	put_count(w, "packets_by_clocks", histograms->sums.packets_by_clocks);
	close_with(w, '}');
}

static void put_side(struct writer *w, const struct stats *stats)
{
	open_with(w, "clocks", "{");
	put_figure(w, &stats->clocks);
	put_maybe(w, "max", stats->max, stats->max);
	put_maybe(w, "packets_at_max", stats->packets_at_max, stats->max);
	if (stats->histograms) {
		put_real(w, "p50", stats_percentile(stats, HISTOGRAM_CLOCKS, 500));
		put_real(w, "p99", stats_percentile(stats, HISTOGRAM_CLOCKS, 990));
		put_real(w, "p99.9", stats_percentile(stats, HISTOGRAM_CLOCKS, 999));
	}
	close_with(w, '}');
	put_events(w, stats);
	if (stats->histograms)
		put_tails(w, stats);
}

static void put_column(struct writer *w, const char *name,
		       const struct bundle_value *value)
{
	quoted_key(w, name);
	real_value(w, value->known ? value->number : NAN);
}

void put_columns(struct writer *w, const struct bundle *bundle,
		 const struct bundle_value *values)
{
	for (unsigned int i = 0; i < bundle->nr_columns; i++)
		put_column(w, writer_quoted(w, bundle->columns[i].metric), &values[i]);
}

void put_node(struct writer *w, const struct node *node)
{
	writer_new_line(w);
	put(w, "{");
	put_string(w, "name", node->name);
	put_count(w, "calls", node->calls);
	put_count(w, "empty_calls", node->empty_calls);
	put_count(w, "packets", node->packets);
	put_count(w, "suspends", node->suspends);
	put_count(w, "dropped", node->dropped);
	if (node->torn)
		put_flag(w, "torn", true);
	put_side(w, &node->busy);
	open_with(w, "empty", "{");
	put_side(w, &node->empty);
	close_with(w, '}');

	open_with(w, "metrics", "{");
	metrics_values(w->metrics, node, w->values);
	for (unsigned int i = METRIC_FIRST_EVENT + w->metrics->nr_events;
	     i < w->metrics->count; i++)
		put_column(w, w->keys[i], &w->values[i]);
	close_with(w, '}');
	close_with(w, '}');
}
