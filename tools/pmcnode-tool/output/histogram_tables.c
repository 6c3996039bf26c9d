// SPDX-License-Identifier: GPL-2.0
/* The tables that --histogram adds. */
#include "output/number.h"
#include "output/section.h"
#include "result/histogram.h"

static void add_percentiles(struct section *s)
{
	struct table *table = table_new("percentiles: how long a call with packets took, raw",
					"Node");
	static const unsigned int permille[] = { 500, 990, 999 };

	table_add_columns(table, COLUMNS("p50 us", "p99 us", "p99.9 us", "p50 Clocks",
					 "p99 Clocks", "p99.9 Clocks", "p50 Packets"));
	table_add_footer(table, PERCENTILE_NOTICE);
	for_each_node(s) {
		double clocks[G_N_ELEMENTS(permille)];

		if (!node->busy.histograms)
			continue;
		table_add_row(table, node->name);
		for (size_t i = 0; i < G_N_ELEMENTS(permille); i++) {
			clocks[i] = stats_percentile(&node->busy, HISTOGRAM_CLOCKS, permille[i]);
			table_add_number(table, clocks_to_us(s->result, clocks[i]), 2);
		}
		for (size_t i = 0; i < G_N_ELEMENTS(permille); i++)
			table_add_number(table, clocks[i], 0);
		table_add_number(table, stats_percentile(&node->busy, HISTOGRAM_SIZES, 500), 0);
	}
	section_add_table(s, table);
}

static void add_regression(struct section *s)
{
	struct table *table = table_new("linear regression: a call costs Fixed + Each Packet x its packets",
					"Node");

	table_add_columns(table, COLUMNS("Fixed Clocks", "Fixed +/-", "Each Packet Clocks",
					 "Each Packet +/-", "Fixed ns", "Each Packet ns"));
	table_add_footer(table, "+/- is two standard errors, in clocks.");
	table->no_figure = "- cannot be told from zero, or the packets in a call varied too little";
	for_each_node(s) {
		struct regression line = stats_regression(&node->busy);

		if (!node->busy.histograms)
			continue;
		table_add_row(table, node->name);
		table_add_number(table, line.per_call.value, 1);
		table_add_number(table, line.per_call.margin, 1);
		table_add_number(table, line.per_packet.value, 2);
		table_add_number(table, line.per_packet.margin, 2);
		table_add_number(table, clocks_to_ns(s->result, line.per_call.value), 1);
		table_add_number(table, clocks_to_ns(s->result, line.per_packet.value), 2);
	}
	section_add_table(s, table);
}

static void add_slow_rows(const struct section *s, struct table *table, const char *name,
			  const struct stats *stats, unsigned int limit)
{
	unsigned int kept = stats->histograms ? stats->histograms->nr_slowest : 0;

	for (unsigned int i = 0; i < MIN(kept, limit); i++) {
		const struct slow_call *call = &stats->histograms->slowest[i];

		table_add_row(table, name);
		table_add_number(table, (double)call->time_ns / NSEC_PER_SEC, 6);
		table_add_count(table, call->packets);
		table_add_number(table, clocks_to_us(s->result, call->clocks), 2);
		table_add_count(table, call->clocks);
		for (unsigned int e = 0; e < s->metrics->nr_events; e++) {
			uint64_t count = metrics_call_event(s->metrics, call, e);

			if (count == NOT_COUNTED)
				table_add_word(table, TEXT_NOT_MEASURED);
			else
				table_add_count(table, count);
		}
	}
}

static void add_slowest(struct section *s, bool all)
{
	struct table *table = table_new("slowest calls: raw counts of single calls", "Node");

	table_add_columns(table, COLUMNS("At Second", "Packets in Call", "us in Call",
					 "Clocks in Call"));
	add_event_columns(table, s->metrics, s->metrics->nr_events, " in Call");
	for_each_node(s) {
		add_slow_rows(s, table, node->name, &node->busy, all ? PMCNODE_SLOWEST : 1);
		add_slow_rows(s, table, node->name, &node->empty, all ? PMCNODE_SLOWEST : 0);
	}
	section_add_table(s, table);
}

void add_histogram_tables(struct section *section, bool max)
{
	add_percentiles(section);
	add_regression(section);
	add_slowest(section, max);
}
