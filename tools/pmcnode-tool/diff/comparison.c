// SPDX-License-Identifier: GPL-2.0
/* Matching the nodes of two results, and telling a change from noise. */
#include "diff/comparison.h"
#include "result/profile.h"

/* Keeps rounding from tripping a threshold that is met exactly. */
#define ROUNDING	0.000000001

/* Fewer are the start or the end of a run, and not its polling. */
#define MIN_EMPTY_CALLS	30

static bool run_init(struct run_totals *run, char **globs, GError **error)
{
	const struct thread *all;

	run->graph = graph_of(run->result);
	run->totals = run->graph.totals;
	run->metrics = metrics_new(run->totals);
	if (!run->graph.nodes->len)
		return fail(error, "%s: no node ran in this result, so there is nothing to compare; measure again",
			    run->file);
	all = run->totals->threads->pdata[0];
	run->outside = (struct node){ .name = OUTSIDE_NAME, .profile = all->outside };
	run->nodes = thread_costliest(all, globs);
	run->unmatched = g_ptr_array_new();
	run_find_sleep(run);
	return run->nodes->len ||
	       fail_usage(error, "--node: no node in %s matches; leave it out to see their names",
			  run->file);
}

static void run_clear(struct run_totals *run)
{
	g_clear_pointer(&run->nodes, g_ptr_array_unref);
	g_clear_pointer(&run->unmatched, g_ptr_array_unref);
	g_clear_pointer(&run->asleep, g_hash_table_unref);
	metrics_free(run->metrics);
	graph_clear(&run->graph);
}

void change_set(struct change *change, struct bundle_value old, struct bundle_value new)
{
	change->old = old;
	change->new = new;
	change->delta = value_or_nan(new) - value_or_nan(old);
	change->percent = change->delta ? 100 * change->delta / old.number : 0;
	change->noise = NAN;
}

static struct bundle_value value_in(const struct run_totals *run, const struct node *node,
				    const char *metric, struct sample *sample)
{
	int index = metrics_find(run->metrics, metric);
	struct bundle_value value = index < 0 ? (struct bundle_value){} :
				    metric_value(run->metrics, node, index);

	*sample = (struct sample){ value.number, result_scatter(run->totals, node->name, metric) };
	return value;
}

struct change comparison_measure(const struct comparison *c,
				 const struct change *like, const char *metric)
{
	struct change change = { like->name, .old_node = like->old_node, like->new_node };
	struct sample old, new;

	change_set(&change, value_in(&c->old, like->old_node, metric, &old),
		   value_in(&c->new, like->new_node, metric, &new));
	/* A node with no packets has figures per call, which are another thing. */
	if (!change.old_node->packets != !change.new_node->packets) {
		change.delta = NAN;
		change.percent = NAN;
	}
	if (!isnan(change.delta))
		change.noise = comparison_noise(c, old, new);
	return change;
}

bool change_stands_out(const struct change *change)
{
	return fabs(change->delta) > fmax(change->noise, 0) &&
	       !(change->delta > 0 ? change->new : change->old).noisy;
}

const char *change_verdict(const struct change *change)
{
	if (isnan(change->delta))
		return TEXT_NONE;
	if (!change->delta)
		return "same";
	if (!change_stands_out(change))
		return "noise";
	return change->excuse ?: change->delta > 0 ? "grew" : "fell";
}

/* A column may have no value by its nature, as a miss rate has with no accesses. */
bool change_is_unchecked(const struct comparison *c, const struct change *change)
{
	return change->new_node && node_was_busy(change->new_node) && !change->new.known &&
	       (change->old.known || !c->metric->bundle);
}

bool change_is_past_threshold(const struct comparison *c, const struct change *change)
{
	double sign = c->gate.more_is_better ? -1 : 1;

	return sign * change->percent > c->gate.percent + ROUNDING &&
	       sign * change->delta >= c->gate.floor - ROUNDING && !change->excuse;
}

bool change_fails(const struct comparison *c, const struct change *change)
{
	if (comparison_is_gate(c) && change_is_unchecked(c, change))
		return true;
	return change_is_past_threshold(c, change) && change_stands_out(change);
}

unsigned int comparison_count_failures(const struct comparison *c)
{
	unsigned int count = change_fails(c, &c->total);

	for_each_change(c->changes)
		count += change_fails(c, change);
	for_each_change(c->empties)
		count += change_fails(c, change);
	return count;
}

/* Ties go by the name of the node, so the functions of one keep their order. */
static int largest_change_first(const void *left, const void *right)
{
	const struct change *a = left, *b = right;

	return larger_first(fabs(a->delta), fabs(b->delta)) ?:
	       g_strcmp0((a->new_node ?: a->old_node)->name, (b->new_node ?: b->old_node)->name);
}

void changes_sort(GArray *array)
{
	g_array_sort(array, largest_change_first);
}

static bool has_empties(const struct comparison *c, const struct change *node)
{
	return !c->metric->bundle &&
	       MIN(node->old_node->empty_calls, node->new_node->empty_calls) >= MIN_EMPTY_CALLS;
}

static void match_nodes(struct comparison *c)
{
	g_autoptr(GHashTable) old = thread_nodes_by_name(&(struct thread){ .nodes = c->old.nodes });

	/* The total has two parts, each with its own noise. */
	c->nr_judged = 2;
	for_each_node(c->new.nodes) {
		struct change change = { node->name, g_hash_table_lookup(old, node->name),
					 .new_node = node };

		if (!g_hash_table_remove(old, node->name)) {
			g_ptr_array_add(c->new.unmatched, node);
			continue;
		}
		c->nr_judged += node_was_busy(change.old_node) && node_was_busy(node);
		c->nr_judged += has_empties(c, &change);
		g_array_append_val(c->changes, change);
	}
	for_each_node(c->old.nodes)
		if (g_hash_table_contains(old, node->name))
			g_ptr_array_add(c->old.unmatched, node);
	for_each_change(c->changes) {
		*change = comparison_measure(c, change, c->metric->name);
		if (has_empties(c, change))
			comparison_add_empties(c, change);
	}
	changes_sort(c->changes);
	changes_sort(c->empties);
}

/* Threads of one name are paired in their order. */
static const struct thread *old_thread(const struct comparison *c, unsigned int index)
{
	struct thread **new = (void *)c->new.result->threads->pdata;
	unsigned int earlier = 0;

	for (unsigned int i = 0; i < index; i++)
		earlier += !strcmp(new[i]->name, new[index]->name);
	for_each_thread(c->old.result->threads)
		if (!strcmp(thread->name, new[index]->name) && !earlier--)
			return thread;
	return NULL;
}

GArray *comparison_of_thread(const struct comparison *c, unsigned int index)
{
	g_autoptr(GHashTable) old = thread_nodes_by_name(old_thread(c, index));
	const struct thread *new = c->new.result->threads->pdata[index];
	GArray *changes = g_array_new(FALSE, FALSE, sizeof(struct change));

	for_each_node(new->nodes) {
		struct change change = { node->name, g_hash_table_lookup(old, node->name),
					 .new_node = node };

		if (!change.old_node || !name_matches(c->gate.globs, node->name))
			continue;
		change = comparison_measure(c, &change, c->metric->name);
		change.noise = NAN;
		g_array_append_val(changes, change);
	}
	changes_sort(changes);
	return changes;
}

struct comparison *comparison_new(const struct result *old, const char *old_file,
				  const struct result *new, const char *new_file,
				  struct gate gate, GError **error)
{
	struct comparison *c = g_new0(struct comparison, 1);

	c->gate = gate;
	c->old = (struct run_totals){ .label = "OLD", .file = old_file, .result = old };
	c->new = (struct run_totals){ .label = "NEW", .file = new_file, .result = new };
	c->costs = g_array_new(FALSE, FALSE, sizeof(struct change));
	c->changes = g_array_new(FALSE, FALSE, sizeof(struct change));
	c->empties = g_array_new(FALSE, FALSE, sizeof(struct change));
	c->warnings = notes_new();
	if (run_init(&c->old, gate.globs, error) && run_init(&c->new, gate.globs, error) &&
	    comparison_choose_metric(c, error)) {
		match_nodes(c);
		if (comparison_set_total(c, error)) {
			comparison_warn(c);
			return c;
		}
	}
	comparison_free(c);
	return NULL;
}

void comparison_free(struct comparison *c)
{
	g_array_unref(c->costs);
	g_array_unref(c->empties);
	g_array_unref(c->changes);
	g_ptr_array_unref(c->warnings);
	run_clear(&c->old);
	run_clear(&c->new);
	g_free(c);
}
