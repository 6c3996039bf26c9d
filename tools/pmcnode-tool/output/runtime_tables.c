// SPDX-License-Identifier: GPL-2.0
/* The tables that every measurement has: calls, packets, time and events. */
#include <math.h>

#include "output/number.h"
#include "output/section.h"

static double ratio(double dividend, double divisor)
{
	return divisor > 0 ? dividend / divisor : NAN;
}

/* What figure_per_unit() divides by. */
static const char *item_of(const struct node *node)
{
	if (node->packets)
		return "packet";
	if (node->calls > node->empty_calls)
		return "call";
	return node->suspends ? "suspend" : TEXT_NONE;
}

/* Time, clocks and the events that were asked for by name. */
static void add_cost_columns(const struct section *s, struct table *table,
			     const char *unit)
{
	table_add_unit_column(table, "ns", unit);
	table_add_unit_column(table, "Clocks", unit);
	add_event_columns(table, s->metrics, s->metrics->nr_asked, unit);
}

static void add_cost_cells(const struct section *s, struct table *table,
			   const struct stats *stats, bool ran)
{
	table_add_scaled_figure(table, &stats->clocks, ran, clocks_to_ns(s->result, 1));
	table_add_figure(table, &stats->clocks, ran);
	for (unsigned int i = 0; i < s->metrics->nr_asked; i++) {
		struct figure figure = metrics_event(s->metrics, stats, i);

		table_add_figure(table, &figure, ran);
	}
}

/* The cells of @node, or with NULL the headings. */
static void add_ratios(const struct section *s, struct table *table,
		       const struct node *node)
{
	struct bundle_value values[BUNDLE_MAX_COLUMNS];

	for (unsigned int i = 0; i < s->metrics->bundles->len; i++) {
		const struct bundle *bundle = s->metrics->bundles->pdata[i];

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

static void add_runtime(struct section *s, double busy_clocks)
{
	struct table *table = table_new("runtime: each node's work and what it cost", "Node");
	bool suspends = false, other_items = false;

	for_each_node(s) {
		suspends |= node->suspends > 0;
		other_items |= node_was_busy(node) && !node->packets;
	}

	table_add_columns(table, COLUMNS("Calls", "Empty", "Packets"));
	if (suspends)
		table_add_column(table, "Suspends");
	table_add_columns(table, COLUMNS("Packets/Call", "% Busy"));
	if (other_items)
		table_add_column(table, "Item");
	add_cost_columns(s, table, other_items ? "/Item" : "/Packet");
	add_ratios(s, table, NULL);
	table_add_footer(table, "Calls are busy, or Empty if they had no packets. Costs are of the busy ones.");
	table_add_footer(table, "% Busy is the node's share of the time that all busy calls took.");
	if (other_items)
		table_add_footer(table, "An item is a packet, or for a node with none a call or a suspend.");

	for_each_node(s) {
		table_add_row(table, node->name);
		table_add_count(table, node->calls);
		table_add_count(table, node->empty_calls);
		table_add_count(table, node->packets);
		if (suspends)
			table_add_count(table, node->suspends);
		table_add_number(table, node_vector_size(node), 2);
		table_add_number(table, node->busy.clocks.measured ?
				 ratio(100 * node_busy_clocks(node), busy_clocks) : NAN, 1);
		if (other_items)
			table_add_word(table, item_of(node));
		add_cost_cells(s, table, &node->busy, node_was_busy(node));
		add_ratios(s, table, node);
	}
	section_add_table(s, table);
}

static void add_empty_calls(struct section *s, double all_clocks)
{
	struct table *table = table_new("empty calls: what it cost to find no packets", "Node");

	table_add_columns(table, COLUMNS("Empty", "% of Calls", "% of All Clocks"));
	add_cost_columns(s, table, "/Empty");
	for_each_node(s) {
		if (!node->empty_calls)
			continue;
		table_add_row(table, node->name);
		table_add_count(table, node->empty_calls);
		table_add_number(table, ratio(100.0 * node->empty_calls, node->calls), 1);
		table_add_number(table, node->empty.clocks.measured ?
				 ratio(100 * node_empty_clocks(node), all_clocks) : NAN, 1);
		add_cost_cells(s, table, &node->empty, true);
	}
	section_add_table(s, table);
}

/* The clocks for a @column of 0, and then each event that was asked for. */
static struct figure column_figure(const struct section *s, const struct stats *stats,
				   unsigned int column)
{
	return column ? metrics_event(s->metrics, stats, column - 1) : stats->clocks;
}

static const char *column_name(const struct section *s, unsigned int column)
{
	return column ? s->metrics->all[METRIC_FIRST_EVENT + column - 1].name : "Clocks";
}

static void add_nested_row(const struct section *s, struct table *table, const char *name,
			   const struct stats *stats)
{
	if (!stats->clocks.has_self || stats->clocks.self == stats->clocks.net)
		return;
	table_add_row(table, name);
	for (unsigned int i = 0; i <= s->metrics->nr_asked; i++) {
		struct figure self = column_figure(s, stats, i), total = figure_with_inner(&self);

		table_add_figure(table, &self, true);
		table_add_figure(table, &total, true);
	}
}

static void add_nested(struct section *s)
{
	struct table *table = table_new("nested: nodes that have others inside them", "Node");

	for (unsigned int i = 0; i <= s->metrics->nr_asked; i++) {
		table_add_unit_column(table, column_name(s, i), " Self");
		table_add_unit_column(table, column_name(s, i), " Total");
	}
	table_add_footer(table, "Costs are of a packet, or with none of a call. Other tables show Self.");
	table_add_footer(table, "Total has the nodes inside too, and what it cost to measure them.");
	for_each_node(s) {
		g_autofree char *empty = g_strconcat(node->name, " (empty)", NULL);

		add_nested_row(s, table, node->name, &node->busy);
		add_nested_row(s, table, empty, &node->empty);
	}
	section_add_table(s, table);
}

static void add_errors(struct section *s)
{
	struct table *table = table_new("error: the standard error from reading only some calls",
					"Node");

	for (unsigned int i = 0; i <= s->metrics->nr_asked; i++)
		table_add_unit_column(table, column_name(s, i), " +/-%");
	for_each_node(s) {
		bool drawn = false;

		for (unsigned int i = 0; i <= s->metrics->nr_asked; i++)
			drawn |= column_figure(s, &node->busy, i).draws.count > 0;
		if (!drawn)
			continue;
		table_add_row(table, node->name);
		for (unsigned int i = 0; i <= s->metrics->nr_asked; i++) {
			struct figure figure = column_figure(s, &node->busy, i);

			table_add_number(table, ratio(100 * figure_error(&figure),
						      figure_per_unit(&figure)), 1);
		}
	}
	section_add_table(s, table);
}

static void add_max(struct section *s)
{
	struct table *table = table_new("max: the slowest call beside the average, in raw clocks",
					"Node");

	table_add_columns(table, COLUMNS("Max us", "Max Clocks", "Packets at Max", "Max/Packet",
					 "Avg Clocks", "Avg Packets", "Avg/Packet",
					 "Max Empty"));
	for_each_node(s) {
		const struct figure *clocks = &node->busy.clocks;
		double count = clocks->measured ? clocks->count : NAN;
		uint64_t max = node->busy.max;

		table_add_row(table, node->name);
		table_add_number(table, max ? clocks_to_us(s->result, max) : NAN, 2);
		table_add_maybe_count(table, max, max);
		table_add_maybe_count(table, node->busy.packets_at_max, max);
		table_add_number(table, ratio(max, node->busy.packets_at_max), 2);
		table_add_number(table, ratio(count, figure_readings(clocks)), 2);
		table_add_number(table, ratio(clocks->packets, figure_readings(clocks)), 2);
		table_add_number(table, ratio(count, clocks->packets), 2);
		table_add_maybe_count(table, node->empty.max, node->empty.max);
	}
	section_add_table(s, table);
}

void add_runtime_tables(struct section *section, bool max)
{
	const GPtrArray *nodes = section->thread->nodes;
	double busy = 0, empty = 0;

	/* Shares are of all the nodes, whichever of them are shown. */
	for (unsigned int i = 0; i < nodes->len; i++) {
		busy += node_busy_clocks(nodes->pdata[i]);
		empty += node_empty_clocks(nodes->pdata[i]);
	}
	add_runtime(section, busy);
	add_nested(section);
	add_errors(section);
	if (max)
		add_max(section);
	add_empty_calls(section, busy + empty);
}
