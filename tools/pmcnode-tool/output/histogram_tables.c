// SPDX-License-Identifier: GPL-2.0
/* The tables that --histogram adds. */
#include "output/section.h"
#include "result/histogram.h"

static void add_percentiles(const struct section *s, struct table *table, const struct node *node)
{
	double clocks[NR_PERCENTILES];

	table_add_row(table, node->name);
	for (unsigned int i = 0; i < NR_PERCENTILES; i++) {
		clocks[i] =
			stats_percentile(&node->busy, HISTOGRAM_CLOCKS, percentiles[i].permille);
		table_add_number(under(table, "%s us", percentiles[i].name),
				 clocks_to_us(s->result, clocks[i]), 2);
	}
	for (unsigned int i = 0; i < NR_PERCENTILES; i++)
		table_add_number(under(table, "%s Clocks", percentiles[i].name), clocks[i], 0);
	table_add_number(under(table, "p50 Packets"),
			 stats_percentile(&node->busy, HISTOGRAM_SIZES, 500), 0);
}

static void add_regression(const struct section *s, struct table *table, const struct node *node)
{
	struct regression line = stats_regression(&node->busy);
	double ns = clocks_to_ns(s->result, 1);

	table_add_row(table, node->name);
	table_add_number(under(table, "Fixed Clocks"), line.per_call.value, 1);
	table_add_number(under(table, "Fixed +/-"), line.per_call.margin, 1);
	table_add_number(under(table, "Each Packet Clocks"), line.per_packet.value, 2);
	table_add_number(under(table, "Each Packet +/-"), line.per_packet.margin, 2);
	table_add_number(under(table, "Fixed ns"), ns * line.per_call.value, 1);
	table_add_number(under(table, "Each Packet ns"), ns * line.per_packet.value, 2);
}

static void add_slow_calls(const struct section *s, struct table *table, const char *name,
			   const struct histograms *histograms, unsigned int limit)
{
	for (unsigned int i = 0; histograms && i < MIN(histograms->nr_slowest, limit); i++) {
		const struct slow_call *call = &histograms->slowest[i];

		table_add_row(table, name);
		table_add_number(under(table, "At Second"), (double)call->time_ns / NSEC_PER_SEC,
				 6);
		table_add_count(under(table, "Packets in Call"), call->packets);
		table_add_number(under(table, "us in Call"), clocks_to_us(s->result, call->clocks),
				 2);
		table_add_count(under(table, "Clocks in Call"), call->clocks);
		for (unsigned int e = 0; e < s->metrics->nr_events; e++) {
			uint64_t count = metrics_call_event(s->metrics, call, e);

			under(table, "%s in Call", event_metric(s->metrics, e)->name);
			if (count == NOT_COUNTED)
				table_add_word(table, TEXT_NOT_MEASURED);
			else
				table_add_count(table, count);
		}
	}
}

void put_histogram_tables(const struct section *s)
{
	struct table *times = table_new("percentiles: how long a call with packets took, raw",
					"Node");
	struct table *lines = table_new("linear regression: a call costs Fixed + Each Packet x its packets",
					"Node");
	struct table *slowest = table_new("slowest calls: raw counts of single calls", "Node");
	bool all = s->output->max || s->page->html;

	for_each_node(s->nodes) {
		if (node->busy.histograms) {
			add_percentiles(s, times, node);
			add_regression(s, lines, node);
		}
		add_slow_calls(s, slowest, node->name, node->busy.histograms, all ? UINT_MAX : 1);
		add_slow_calls(s, slowest, node->name, node->empty.histograms, all ? UINT_MAX : 0);
	}
	table_add_footer(times, PERCENTILE_NOTICE);
	table_add_footer(lines, "+/- is two standard errors, in clocks.");
	lines->no_figure = "- cannot be told from zero, or the packets in a call varied too little";
	page_table(s->page, times);
	page_table(s->page, lines);
	page_table(s->page, slowest);
}
