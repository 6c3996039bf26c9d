// SPDX-License-Identifier: GPL-2.0
/* The tables that every measurement has: calls, packets, time and events. */
#include "output/section.h"
#include "result/whole.h"

/* What figure_per_unit() divides by. */
static const char *item_of(const struct node *node)
{
	if (node->packets)
		return "packet";
	if (node_busy_calls(node))
		return "call";
	return node->suspends ? "suspend" : TEXT_NONE;
}

/* The clocks, and then the events that were asked for by name, are the metrics up to nr_asked. */
static const char *heading_of(const struct section *s, unsigned int metric)
{
	return metric == METRIC_CLOCKS ? "Clocks" : s->metrics->all[metric].name;
}

static void add_costs(const struct section *s, struct table *table, const struct stats *stats,
		      bool ran, const char *unit)
{
	table_add_figure(under(table, "ns/%s", unit), &stats->clocks, ran,
			 clocks_to_ns(s->result, 1));
	for (unsigned int i = 0; i <= s->metrics->nr_asked; i++) {
		struct figure figure = metric_figure(s->metrics, stats, i);

		table_add_figure(under(table, "%s/%s", heading_of(s, i), unit), &figure, ran, 1);
	}
}

static void add_ratios(const struct section *s, struct table *table, const struct node *node)
{
	struct bundle_value values[BUNDLE_MAX_COLUMNS];

	for_each_bundle(s->metrics->bundles) {
		if (!bundle->ratio)
			continue;
		bundle_node_values(bundle, node, values);
		table_add_value(under(table, "%s", bundle->name), values[0],
				bundle->columns[0].decimals);
	}
}

/* Shares are of all the nodes, whichever of them are shown. */
static void put_runtime(const struct section *s)
{
	struct node_sum busy = thread_node_clocks(s->thread, false);
	struct table *table = table_new("runtime: each node's work and what it cost", "Node");
	bool suspends = false, other_items = false;

	for_each_node(s->nodes) {
		suspends |= node->suspends > 0;
		other_items |= node_was_busy(node) && !node->packets;
	}
	for_each_node(s->nodes) {
		table_add_row(table, node->name);
		table_add_count(under(table, "Calls"), node->calls);
		table_add_count(under(table, "Empty"), node->empty_calls);
		table_add_count(under(table, "Packets"), node->packets);
		if (suspends)
			table_add_count(under(table, "Suspends"), node->suspends);
		table_add_number(under(table, "Packets/Call"), node_vector_size(node), 2);
		table_add_value(under(table, "%% Busy"), node_percent(node, false, &busy), 1);
		if (other_items)
			table_add_word(under(table, "Item"), item_of(node));
		add_costs(s, table, &node->busy, node_was_busy(node), other_items ? "Item" : "Packet");
		add_ratios(s, table, node);
	}
	table_add_footer(table, "Calls are busy, or Empty if they had no packets. Costs are of the busy ones.");
	table_add_footer(table, "% Busy is the node's share of the time that all busy calls took.");
	if (other_items)
		table_add_footer(table, "An item is a packet, or for a node with none a call or a suspend.");
	page_table(s->page, table);
}

static void put_empty_calls(const struct section *s)
{
	struct node_sum all = thread_node_clocks(s->thread, true);
	struct table *table = table_new("empty calls: what it cost to find no packets", "Node");

	for_each_node(s->nodes) {
		if (!node->empty_calls)
			continue;
		table_add_row(table, node->name);
		table_add_count(under(table, "Empty"), node->empty_calls);
		table_add_number(under(table, "%% of Calls"),
				 100.0 * node->empty_calls / node->calls, 1);
		table_add_value(under(table, "%% of All Clocks"),
				node_percent(node, true, &all), 1);
		add_costs(s, table, &node->empty, true, "Empty");
	}
	page_table(s->page, table);
}

static void add_nested_row(const struct section *s, struct table *table, const struct node *node,
			   const struct stats *stats)
{
	if (!stats->clocks.has_self || stats->clocks.self == stats->clocks.net)
		return;
	table_add_row(table, page_text(s->page, "%s%s", node->name,
				       stats == &node->empty ? " (empty)" : ""));
	for (unsigned int i = 0; i <= s->metrics->nr_asked; i++) {
		struct figure figure = metric_figure(s->metrics, stats, i);

		table_add_figure(under(table, "%s Self", heading_of(s, i)), &figure, true, 1);
		figure.has_self = false;
		table_add_figure(under(table, "%s Total", heading_of(s, i)), &figure, true, 1);
	}
}

static void put_nested(const struct section *s)
{
	struct table *table = table_new("nested: nodes that have others inside them", "Node");

	for_each_node(s->nodes) {
		add_nested_row(s, table, node, &node->busy);
		add_nested_row(s, table, node, &node->empty);
	}
	table_add_footer(table, "Costs are of a packet, or with none of a call. Other tables show Self.");
	table_add_footer(table, "Total has the nodes inside too, and what it cost to measure them.");
	page_table(s->page, table);
}

static void put_errors(const struct section *s)
{
	struct table *table = table_new("error: the standard error from reading only some calls",
					"Node");

	for_each_node(s->nodes) {
		bool drawn = false;

		for (unsigned int i = 0; i <= s->metrics->nr_asked; i++)
			drawn |= metric_figure(s->metrics, &node->busy, i).draws.count > 0;
		if (drawn)
			table_add_row(table, node->name);
		for (unsigned int i = 0; drawn && i <= s->metrics->nr_asked; i++) {
			struct figure figure = metric_figure(s->metrics, &node->busy, i);

			table_add_number(under(table, "%s +/-%%", heading_of(s, i)),
					 100 * figure_error(&figure) / figure_per_unit(&figure), 1);
		}
	}
	page_table(s->page, table);
}

static void put_max(const struct section *s)
{
	struct table *table = table_new("max: the slowest call beside the average, in raw clocks",
					"Node");

	for_each_node(s->nodes) {
		const struct figure *clocks = &node->busy.clocks;
		double count = clocks->measured ? clocks->count : NAN,
			       calls = figure_readings(clocks);
		uint64_t max = node->busy.max, packets = node->busy.packets_at_max;

		table_add_row(table, node->name);
		table_add_number(under(table, "Max us"), max ? clocks_to_us(s->result, max) : NAN,
				 2);
		table_add_count(under(table, "Max Clocks"), max ?: NOT_COUNTED);
		table_add_count(under(table, "Packets at Max"), max ? packets : NOT_COUNTED);
		table_add_number(under(table, "Max/Packet"), (double)max / packets, 2);
		table_add_number(under(table, "Avg Clocks"), count / calls, 2);
		table_add_number(under(table, "Avg Packets"), clocks->packets / calls, 2);
		table_add_number(under(table, "Avg/Packet"), count / clocks->packets, 2);
		table_add_count(under(table, "Max Empty"), node->empty.max ?: NOT_COUNTED);
	}
	page_table(s->page, table);
}

void put_runtime_tables(const struct section *s)
{
	put_runtime(s);
	put_nested(s);
	put_errors(s);
	if (s->output->max || s->page->html)
		put_max(s);
	put_empty_calls(s);
}

void put_spread_table(const struct section *s)
{
	const struct result *result = s->result;
	struct table *table;

	/* The runs' scatter is only of the sum of threads. */
	if (result->nr_runs < 2 ||
	    (result_has_several(result) && g_ptr_array_find(result->threads, s->thread, NULL)))
		return;
	table = table_new(page_text(s->page, "spread: the standard deviation between the %u runs, in %% of each figure",
				    result->nr_runs), "Node");
	for_each_node(s->nodes) {
		if (!node_was_busy(node))
			continue;
		table_add_row(table, node->name);
		for (unsigned int m = 0; m < s->metrics->count; m++) {
			const struct metric *metric = &s->metrics->all[m];
			struct scatter runs = result_scatter(result, node->name, metric->name);

			if (metrics_shows(s->metrics, m))
				table_add_number(under(table, "%s", metric->heading),
						 runs.intervals < 2 ?
						 NAN : 100 * runs.error * sqrt(runs.intervals), 2);
		}
	}
	table->no_figure = "- it had a figure in fewer than two runs";
	page_table(s->page, table);
}

void put_shares_table(const struct section *s)
{
	struct table *table = table_new("threads: where their time goes", "Thread");
	unsigned int nr_events = 0;

	for_each_thread(s->result->threads)
		for (unsigned int i = 0; i < thread->whole.nr_events; i++)
			if (thread->whole.events[i] != NOT_COUNTED)
				nr_events = s->metrics->nr_asked ?: MIN(s->metrics->nr_events, 2);
	for_each_thread(s->result->threads) {
		struct shares shares = thread_shares(s->result, thread);
		const char *sign = thin_prefix(shares.thin);

		if (isnan(shares.outside))
			continue;
		table_add_row(table, thread->name);
		table_add_prefixed(under(table, "%% Busy"), sign, 100 * shares.busy, 1);
		table_add_prefixed(under(table, "%% Empty"), sign, 100 * shares.empty, 1);
		table_add_prefixed(under(table, "%% Outside"), sign, 100 * shares.outside, 1);
		table_add_number(under(table, "%% Measuring"), 100 * shares.measuring, 1);
		for (unsigned int i = 0; i < nr_events; i++)
			table_add_count(under(table, "%s in All",
					      event_metric(s->metrics, i)->name),
					whole_event(&thread->whole, i));
	}
	table_add_footer(table, "Outside is in no node: the loop, other work, or sleep.");
	page_table(s->page, table);
}
