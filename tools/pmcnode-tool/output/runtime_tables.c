// SPDX-License-Identifier: GPL-2.0
/* The tables that every measurement has: calls, packets, clocks and events. */
#include <math.h>

#include "output/builder.h"

static double ratio(double dividend, double divisor)
{
	return divisor > 0 ? dividend / divisor : NAN;
}

/* What figure_per_unit() divides by. */
static const char *unit_of(const struct node *node)
{
	if (node->packets)
		return "packet";
	if (node->calls > node->empty_calls)
		return "call";
	return node->suspends ? "suspend" : TEXT_NONE;
}

static void add_event_cells(const struct builder *b, struct table *table,
			    const struct stats *stats, bool ran)
{
	for (unsigned int i = 0; i < b->nr_events; i++) {
		struct figure figure = metrics_event(b->metrics, stats, i);

		table_add_figure(table, &figure, ran);
	}
}

static void add_ratios(const struct builder *b, struct table *table,
		       const struct node *node)
{
	struct bundle_value values[BUNDLE_MAX_COLUMNS];

	for (unsigned int i = 0; i < b->metrics->bundles->len; i++) {
		const struct bundle *bundle = b->metrics->bundles->pdata[i];

		if (!bundle->ratio || !bundle->nr_columns)
			continue;
		if (node) {
			bundle_node_values(bundle, node, values);
			table_add_value(table, values, bundle->columns[0].decimals);
		} else {
			table_add_column(table, bundle->name);
		}
	}
}

static void add_runtime(const struct builder *b)
{
	struct table *table = table_new(b->nr_events ?
					"runtime: clocks and events per packet" :
					"runtime: clocks per packet", "Node");
	bool suspends = false, other_units = false;
	double clocks = 0;

	for_each_node(b) {
		clocks += node_busy_clocks(node);
		suspends |= node->suspends > 0;
		other_units |= node_was_busy(node) && !node->packets;
	}

	table_add_columns(table, COLUMNS("Calls", "Empty", "Packets"));
	if (suspends)
		table_add_column(table, "Suspends");
	table_add_columns(table, COLUMNS("Packets/Call", "% Busy"));
	if (other_units)
		table_add_column(table, "Per");
	table_add_column(table, "TSC Clocks");
	add_event_columns(table, b->metrics, b->nr_events);
	add_ratios(b, table, NULL);

	for_each_node(b) {
		table_add_row(table, node->name);
		table_add_count(table, node->calls);
		table_add_count(table, node->empty_calls);
		table_add_count(table, node->packets);
		if (suspends)
			table_add_count(table, node->suspends);
		table_add_number(table, node_vector_size(node), 2);
		table_add_number(table, node->busy.clocks.measured ?
				 ratio(100 * node_busy_clocks(node), clocks) : NAN, 1);
		if (other_units)
			table_add_word(table, unit_of(node));
		table_add_figure(table, &node->busy.clocks, node_was_busy(node));
		add_event_cells(b, table, &node->busy, node_was_busy(node));
		add_ratios(b, table, node);
	}
	keep_if_filled(b->section, table);
}

static void add_empty_calls(const struct builder *b)
{
	struct table *table = table_new("empty calls: per call that returned no packets",
					"Node");
	double clocks = 0;

	for_each_node(b)
		clocks += node_busy_clocks(node) + node_empty_clocks(node);

	table_add_columns(table, COLUMNS("Empty", "% of Calls", "% of All Clocks",
					 "TSC Clocks"));
	add_event_columns(table, b->metrics, b->nr_events);
	for_each_node(b) {
		if (!node->empty_calls)
			continue;
		table_add_row(table, node->name);
		table_add_count(table, node->empty_calls);
		table_add_number(table, ratio(100.0 * node->empty_calls, node->calls), 1);
		table_add_number(table, node->empty.clocks.measured ?
				 ratio(100 * node_empty_clocks(node), clocks) : NAN, 1);
		table_add_figure(table, &node->empty.clocks, true);
		add_event_cells(b, table, &node->empty, true);
	}
	keep_if_filled(b->section, table);
}

static void add_max(const struct builder *b)
{
	struct table *table = table_new("max: the slowest call beside the average, in raw TSC clocks",
					"Node");

	table_add_columns(table, COLUMNS("Max Clocks", "Packets at Max", "Max/Packet",
					 "Avg Clocks", "Avg Packets", "Avg/Packet",
					 "Max Empty"));
	for_each_node(b) {
		const struct figure *clocks = &node->busy.clocks;
		double brackets = (double)clocks->calls + clocks->partial_calls;
		double count = clocks->measured ? clocks->count : NAN;
		uint64_t max = node->busy.max;

		table_add_row(table, node->name);
		table_add_maybe_count(table, max, max);
		table_add_maybe_count(table, node->busy.packets_at_max, max);
		table_add_number(table, ratio(max, node->busy.packets_at_max), 2);
		table_add_number(table, ratio(count, brackets), 2);
		table_add_number(table, ratio(clocks->packets, brackets), 2);
		table_add_number(table, ratio(count, clocks->packets), 2);
		table_add_maybe_count(table, node->empty.max, node->empty.max);
	}
	keep_if_filled(b->section, table);
}

void add_runtime_tables(const struct builder *b, bool max)
{
	add_runtime(b);
	if (max)
		add_max(b);
	add_empty_calls(b);
}
