// SPDX-License-Identifier: GPL-2.0
/*
 * Empty calls, and what is outside the nodes. Both grow when a worker merely has
 * less to do, so neither can be compared for each packet as it stands.
 */
#include "diff/comparison.h"

/* Outside the nodes, an empty poll is taken to cost at most so many busy ones. */
#define DEAREST_POLL	100

/* Where a result does not say who slept, an empty call of this length did. */
#define SLEEP_NS	10000

/* A thread that never sleeps may seem to for this part of a run, as under a hypervisor. */
#define STRAY_SLEEP	0.1

/* The caches that go cold in a sleep are taken to cost at most this part of it. */
#define COLD_SHARE	0.01

void run_find_sleep(struct run_totals *run)
{
	run->asleep = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	for_each_node(run->graph.nodes)
		g_hash_table_insert(run->asleep, (char *)node->name, g_new0(double, 1));
	for_each_thread(run->result->threads) {
		double clocks = count_or_nan(thread->whole.asleep);

		run->all_asleep += thread->nodes->len ? clocks : 0;
		for_each_node(thread->nodes) {
			double *sum = g_hash_table_lookup(run->asleep, node->name);

			if (sum)
				*sum += clocks;
		}
	}
}

static double asleep(const struct run_totals *run, const char *node)
{
	return *(double *)g_hash_table_lookup(run->asleep, node);
}

/* Clocks in one unit of the metric, or 0 if it does not measure time. */
static double clocks_in_unit(const struct comparison *c)
{
	if (c->metric->ns_per_clock)
		return 1 / c->metric->ns_per_clock;
	return c->new.metric == METRIC_CLOCKS || !strcmp(c->metric->name, CYCLES);
}

/*
 * Whether the added sleep was in these calls, or was long enough to leave them cold.
 * It also costs time to begin and end, which is taken to be at most its own length.
 */
static bool only_slept(const struct comparison *c, const struct change *change)
{
	const struct node *old = change->old_node, *new = change->new_node;
	double slept = asleep(&c->new, new->name), rise = change->delta * clocks_in_unit(c);
	double more = slept / new->empty_calls -
		      fmax(asleep(&c->old, old->name), 0) / old->empty_calls;

	if (!clocks_in_unit(c))
		return false;
	if (isnan(more))
		return strcmp(c->metric->name, CYCLES) &&
		       clocks_to_ns(c->new.totals, figure_per_unit(&new->empty.clocks)) > SLEEP_NS;
	return rise <= 2 * more &&
	       (2 * rise >= more || clocks_to_ns(c->new.totals, slept) >
				    STRAY_SLEEP * c->new.totals->elapsed_ns);
}

/* Whether the node's threads slept at least twice as much, and that can account for its rise. */
static bool woke_cold(const struct comparison *c, const struct change *node)
{
	double old = asleep(&c->old, node->old_node->name) / node->old_node->packets;
	double new = asleep(&c->new, node->new_node->name) / node->new_node->packets;
	struct change instructions;

	if (!(node->delta > 0 && new > 2 * old &&
	      node->delta * clocks_in_unit(c) <= COLD_SHARE * (new - old)))
		return false;
	instructions = comparison_measure(c, node, "instructions");
	return !change_is_past_threshold(c, &instructions) || !change_stands_out(&instructions);
}

void comparison_excuse_sleep(struct comparison *c)
{
	struct bundle_value new = c->total.new;
	struct change rest = {};

	for_each_change(c->changes) {
		if (!clocks_in_unit(c) || !woke_cold(c, change))
			continue;
		change->excuse = "slept";
		new.number -= change->delta * run_visits(&c->new, change->new_node);
	}
	change_set(&rest, c->total.old, new);
	rest.noise = c->total.noise;
	if (change_fails(c, &c->total) && !change_fails(c, &rest))
		c->total.excuse = "slept";
}

/* A file that has no scatter for empty calls lends that of the node's busy ones. */
static struct sample empty_sample(const struct comparison *c, const struct run_totals *run,
				  const struct node *node, double value)
{
	g_autofree char *name = g_strconcat(SCATTER_EMPTY, c->metric->name, NULL);
	struct sample sample = { value, result_scatter(run->totals, node->name, name) };

	if (!sample.scatter.intervals)
		sample.scatter = result_scatter(run->totals, node->name, c->metric->name);
	return sample;
}

static struct bundle_value empty_value(const struct run_totals *run, const struct node *node)
{
	return metric_value(run->metrics, &(struct node){ .busy = node->empty }, run->metric);
}

void comparison_add_empties(struct comparison *c, const struct change *node)
{
	const struct node *old = node->old_node, *new = node->new_node;
	struct change change = *node;
	struct figure figure = metric_figure(c->old.metrics, &old->empty, c->old.metric);

	change_set(&change, empty_value(&c->old, old), empty_value(&c->new, new));
	change.noise = comparison_noise(c, empty_sample(c, &c->old, old, change.old.number),
					empty_sample(c, &c->new, new, change.new.number));
	/* A poll is often shorter than the doubt about its bracket's cost. */
	if (change.old.noisy)
		change.noise = fmax(change.noise, (double)figure.noise / figure.calls);
	if (change.delta > 0 && only_slept(c, &change))
		change.excuse = "slept";
	if (!isnan(change.delta))
		g_array_append_val(c->empties, change);
}

/**
 * struct load - what may drive the cost outside the nodes, for each packet of the graph
 * @busy: calls with packets
 * @empty: calls with none, of the nodes that sometimes have some
 * @once: 1, for what a run does once
 */
struct load {
	double busy;
	double empty;
	double once;
};

static struct load load_of(const struct graph *graph)
{
	struct load load = { .once = 1.0 / graph->packets };

	for_each_node(graph->nodes) {
		if (!node->packets)
			continue;
		load.busy += load.once * node_busy_calls(node);
		load.empty += load.once * node->empty_calls;
	}
	return load;
}

static double outside_of(const struct comparison *c, const struct run_totals *run,
			 double sleep_weight)
{
	if (c->gate.globs)
		return NAN;
	return graph_outside(run->result, run->metrics, run->metric, sleep_weight) /
	       run->graph.packets;
}

/* The empty calls of @unmatched have nothing to be compared with, so they count here. */
static struct sample outside_sample(const struct comparison *c, const struct run_totals *run,
				    bool known, const GPtrArray *unmatched)
{
	g_autofree char *name = g_strconcat(SCATTER_OUTSIDE, c->metric->name, NULL);
	struct sample sum = {};

	if (known)
		sum = (struct sample){ outside_of(c, run, 1),
				       result_scatter(run->totals, SCATTER_GRAPH, name) };
	for (unsigned int i = 0; unmatched && i < unmatched->len; i++) {
		double count = node_empty_sum(run->metrics, unmatched->pdata[i], run->metric);

		if (count)
			sample_add(&sum, empty_sample(c, run, unmatched->pdata[i],
						      count / run->graph.packets));
	}
	return sum;
}

/* The most clocks for each packet that @run can have spent on sleeping more than @other. */
static double cost_of_sleep(const struct comparison *c, const struct run_totals *run,
			    const struct run_totals *other)
{
	double more = run->all_asleep / run->graph.packets -
		      other->all_asleep / other->graph.packets;
	double most = outside_of(c, run, 1) - outside_of(c, run, 2);

	return more > 0 && most > 0 ? fmin(more, most) : 0;
}

/* Likewise on waiting for a CPU, which is no work of the program's. */
static double cost_of_waiting(const struct run_totals *run, const struct run_totals *other)
{
	double more = graph_waiting(run->result).clocks / run->graph.packets -
		      graph_waiting(other->result).clocks / other->graph.packets;

	return run->metric == METRIC_CLOCKS && more > 0 ? more : 0;
}

/*
 * One run cannot show how much of the cost goes with packets, with calls, with
 * idle polls or with none of them. Each way gives a cost that OLD would have had
 * under NEW's load, and only what lies beyond them all is a change. A rise is
 * scaled back to OLD's load, lest more polls magnify it.
 */
static double unexplained(double old, struct load was, double new, struct load is)
{
	double ratios[] = { is.busy / was.busy, is.once / was.once,
			    (DEAREST_POLL * is.empty + is.busy) /
			    (DEAREST_POLL * was.empty + was.busy) };
	double least = old, most = old;

	for (size_t i = 0; i < G_N_ELEMENTS(ratios); i++) {
		least = fmin(least, old * ratios[i]);
		most = fmax(most, old * ratios[i]);
	}
	if (new > most && old)
		return (new - most) * old / most;
	return new - CLAMP(new, least, most);
}

void comparison_set_outside(struct comparison *c)
{
	struct load was = load_of(&c->old.graph), is = load_of(&c->new.graph);
	bool known = !isnan(outside_of(c, &c->old, 1) + outside_of(c, &c->new, 1));
	/* If only NEW was ever idle, it may be the first to show a node that runs then. */
	struct sample new = outside_sample(c, &c->new, known,
					   was.empty || !is.empty ? c->new.unmatched : NULL);
	struct sample old = outside_sample(c, &c->old, known, c->old.unmatched);
	double delta = unexplained(old.value, was, new.value, is);
	/* Idle polls would swell the total, and so hide a change in it. */
	double base = old.value * was.busy / fmax(was.busy + was.empty, DBL_MIN);

	if (!known && !c->gate.globs && comparison_is_gate(c))
		notes_add(c->warnings, "a run does not have the %s of its whole threads, so work between the nodes is not judged",
			  c->metric->name);
	if (!known && !old.value && !new.value)
		return;
	delta -= CLAMP(delta, -cost_of_sleep(c, &c->old, &c->new),
		       cost_of_sleep(c, &c->new, &c->old));
	delta -= CLAMP(delta, -cost_of_waiting(&c->old, &c->new),
		       cost_of_waiting(&c->new, &c->old));
	base = fmax(base, -delta);
	change_set(&c->outside, as_value(base), as_value(base + delta));

	/* With no such calls in a run, there was no scatter to note. */
	old.scatter.intervals = old.scatter.intervals ?: new.scatter.intervals;
	new.scatter.intervals = new.scatter.intervals ?: old.scatter.intervals;
	c->outside.noise = comparison_noise(c, old, new);
}
