// SPDX-License-Identifier: GPL-2.0
/* The total for each of the graph's packets, and what each node adds to it. */
#include "diff/comparison.h"

/* Work was only moved if the falls match the rises this closely. */
#define MOVED_TOLERANCE		0.1

static double cost_of(const struct comparison *c, const struct run_totals *run,
		      const struct node *node)
{
	if (!node || !node->packets)
		return 0;
	return node_busy_sum(run->metrics, node, c->metric->bundle ? METRIC_CLOCKS : run->metric) /
	       run->graph.packets;
}

/* A node that a run has no figure for is left out of both totals. */
static void add_cost(struct comparison *c, const struct node *old, const struct node *new,
		     bool stands_out)
{
	struct change cost = { (new ?: old)->name, .old_node = old, new };

	change_set(&cost, as_value(cost_of(c, &c->old, old)), as_value(cost_of(c, &c->new, new)));
	cost.noise = stands_out ? 0 : INFINITY;
	if (!isnan(cost.delta) && ((old && old->packets) || (new && new->packets)))
		g_array_append_val(c->costs, cost);
}

/* The nodes' scatter stands in for the graph's if a file lacks that, or --node was given. */
static struct sample sum_nodes(const struct comparison *c, const struct run_totals *run,
			       struct bundle_value *value)
{
	g_autofree struct bundle_value *values = NULL;
	struct scatter scatter = result_scatter(run->totals, SCATTER_GRAPH, c->metric->name);
	g_autoptr(GPtrArray) nodes = g_ptr_array_new();
	struct sample parts = {};

	for_each_change(c->costs) {
		const struct node *node = run == &c->old ? change->old_node : change->new_node;

		if (!node)
			continue;
		g_ptr_array_add(nodes, (void *)node);
		sample_add(&parts, (struct sample){
			cost_of(c, run, node),
			result_scatter(run->totals, node->name, c->metric->name) });
	}
	values = graph_values(&run->graph, run->metrics, nodes);
	*value = values[run->metric];
	if (!scatter.intervals || c->gate.globs || run->totals->selection.nodes)
		scatter = parts.scatter;
	return (struct sample){ value->number, scatter };
}

static void add_outside(struct comparison *c)
{
	/* The noise of an idle worker's polling would hide a new node. */
	bool counts = change_stands_out(&c->outside);

	c->old.outside.packets = c->old.graph.packets;
	c->new.outside.packets = c->new.graph.packets;
	g_array_append_val(c->costs, c->outside);
	c->total.old.number += c->outside.old.number;
	c->total.new.number += counts ? c->outside.new.number : c->outside.old.number;
	change_set(&c->total, c->total.old, c->total.new);
	c->total.noise = hypot(c->in_nodes.noise, counts ? c->outside.noise : 0);
}

/* Nodes that grew by just what others lost took over their work. */
static void excuse_moves(struct comparison *c)
{
	double grown = 0, net = 0;

	for_each_change(c->changes)
		if (change->delta > 0 && change_stands_out(change))
			grown += cost_of(c, &c->new, change->new_node) -
				 cost_of(c, &c->old, change->old_node);
	for_each_change(c->costs)
		net += change_stands_out(change) ? change->delta : 0;
	if (!(fabs(net) < fmin(grown / 2, fmax(MOVED_TOLERANCE * grown, c->total.noise))) ||
	    change_fails(c, &c->total))
		return;
	for_each_change(c->changes)
		if (change->delta > 0 && change->new_node->packets)
			change->excuse = "moved";
}

static bool has_whole(const struct run_totals *run)
{
	return ((struct thread *)run->totals->threads->pdata[0])->whole.clocks != NOT_COUNTED;
}

/* Both totals must be for the same packets. */
static bool agree_on_packets(struct comparison *c, GError **error)
{
	struct graph *old = &c->old.graph, *new = &c->new.graph;

	if (!old->packets != !new->packets)
		return fail(error, "%s: no node had a packet, so there is nothing to compare; measure it under traffic",
			    old->packets ? c->new.file : c->old.file);
	if (!c->changes->len && !(has_whole(&c->old) && has_whole(&c->new) && new->packets) &&
	    (old->from == PACKETS_FROM_FIRST || new->from == PACKETS_FROM_FIRST))
		return fail(error, "%s and %s have no node in common; if they are of one graph, name its input nodes with --packets-at",
			    c->old.file, c->new.file);
	if (old->from < new->from || new->from == PACKETS_FROM_FIRST)
		graph_follow(new, old);
	else if (new->from < old->from)
		graph_follow(old, new);
	return true;
}

bool comparison_set_total(struct comparison *c, GError **error)
{
	struct sample old, new;

	c->outside = (struct change){ c->new.outside.name, .old_node = &c->old.outside,
				      &c->new.outside };
	change_set(&c->outside, as_value(NAN), as_value(NAN));
	change_set(&c->in_nodes, as_value(NAN), as_value(NAN));
	c->total = c->in_nodes;
	if (!agree_on_packets(c, error))
		return false;
	if (!c->new.graph.packets)
		return true;

	for_each_change(c->changes)
		add_cost(c, change->old_node, change->new_node,
			 change_stands_out(change) || change_has_other_visits(c, change));
	for_each_node(c->new.unmatched)
		add_cost(c, NULL, node, true);
	for_each_node(c->old.unmatched)
		add_cost(c, node, NULL, true);
	old = sum_nodes(c, &c->old, &c->in_nodes.old);
	new = sum_nodes(c, &c->new, &c->in_nodes.new);
	change_set(&c->in_nodes, c->in_nodes.old, c->in_nodes.new);
	c->in_nodes.noise = comparison_noise(c, old, new);
	c->total = c->in_nodes;
	if (!c->metric->bundle) {
		comparison_set_outside(c);
		if (c->outside.new.known)
			add_outside(c);
		excuse_moves(c);
		comparison_excuse_sleep(c);
	}
	changes_sort(c->costs);
	return true;
}
