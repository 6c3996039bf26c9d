// SPDX-License-Identifier: GPL-2.0
/* The tables that --histogram adds. */
#include "output/builder.h"
#include "result/histogram.h"

static void add_tails(const struct builder *b)
{
	struct table *table = table_new("tails: raw TSC clocks per call", "Node");
	static const unsigned int ranks[] = { 500, 990, 999 };

	table_add_columns(table, COLUMNS("p50", "p99", "p99.9", "Max", "Packets p50"));
	table_add_footer(table, PERCENTILE_NOTICE);
	for_each_node(b) {
		const struct stats *stats = &node->busy;

		if (!stats->histograms)
			continue;
		table_add_row(table, node->name);
		for (size_t i = 0; i < G_N_ELEMENTS(ranks); i++)
			table_add_number(table, stats_percentile(stats, HISTOGRAM_CLOCKS,
								 ranks[i]), 0);
		table_add_maybe_count(table, stats->max, stats->max);
		table_add_number(table, stats_percentile(stats, HISTOGRAM_SIZES, 500), 0);
	}
	keep_if_filled(b->section, table);
}

static void add_fits(const struct builder *b)
{
	struct table *table = table_new("fit: a call's TSC clocks as Fixed/Call + Each Packet x its packets",
					"Node");

	table_add_columns(table, COLUMNS("Fixed/Call", "+/-", "Each Packet", "+/-"));
	table_add_footer(table, "A dash is a part that cannot be told from zero, or vector sizes that varied too little.");
	for_each_node(b) {
		struct regression fit = stats_regression(&node->busy);

		if (!node->busy.histograms)
			continue;
		table_add_row(table, node->name);
		table_add_number(table, fit.per_call.value, 1);
		table_add_number(table, fit.per_call.margin, 1);
		table_add_number(table, fit.per_packet.value, 2);
		table_add_number(table, fit.per_packet.margin, 2);
	}
	keep_if_filled(b->section, table);
}

static void add_slow_rows(const struct builder *b, struct table *table,
			  const char *name, const struct histograms *histograms,
			  unsigned int limit)
{
	for (unsigned int i = 0; histograms && i < MIN(histograms->nr_slowest, limit); i++) {
		const struct slow_call *call = &histograms->slowest[i];

		table_add_row(table, name);
		table_add_number(table, (double)call->time_ns / NSEC_PER_SEC, 6);
		table_add_count(table, call->packets);
		table_add_count(table, call->clocks);
		for (unsigned int e = 0; e < b->metrics->nr_events; e++) {
			uint64_t count = metrics_call_event(b->metrics, call, e);

			if (count == NOT_COUNTED)
				table_add_figure(table, &(struct figure){}, true);
			else
				table_add_count(table, count);
		}
	}
}

static void add_slowest(const struct builder *b, bool all)
{
	struct table *table = table_new("slowest calls: raw counts of the whole call",
					"Node");

	table_add_columns(table, COLUMNS("At Second", "Packets", "TSC Clocks"));
	add_event_columns(table, b->metrics, b->metrics->nr_events);
	for_each_node(b) {
		add_slow_rows(b, table, node->name, node->busy.histograms,
			      all ? PMCNODE_SLOWEST : 1);
		add_slow_rows(b, table, node->name, node->empty.histograms,
			      all ? PMCNODE_SLOWEST : 0);
	}
	keep_if_filled(b->section, table);
}

void add_tails_tables(const struct builder *b, bool max)
{
	add_tails(b);
	add_fits(b);
	add_slowest(b, max);
}
