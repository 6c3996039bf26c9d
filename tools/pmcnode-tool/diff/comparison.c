// SPDX-License-Identifier: GPL-2.0
/* Matching the nodes of two results, and telling a change from noise. */
#include <math.h>

#include "diff/comparison.h"
#include "diff/noise.h"

/* Keeps rounding from tripping a threshold that is met exactly. */
#define ROUNDING	0.000000001

static bool run_init(struct run_totals *run, const char *label, const struct result *result,
		     const char *file, GError **error)
{
	const struct thread *all = NULL;

	run->label = label;
	run->file = file;
	run->totals = result_totals(result);
	run->metrics = metrics_new(run->totals);
	if (run->totals->threads->len)
		all = run->totals->threads->pdata[0];
	if (!all || !all->nodes->len)
		return fail(error, "%s: no node ran in this result, so there is nothing to compare; measure again",
			    file);
	run->nodes = thread_by_cost(all);
	return true;
}

static void run_clear(struct run_totals *run)
{
	g_free(run->nodes);
	metrics_free(run->metrics);
	result_free(run->totals);
}

struct bundle_value run_value(const struct run_totals *run,
			      const struct node *node, const char *metric)
{
	int index = metrics_find(run->metrics, metric);
	g_autofree struct bundle_value *values = NULL;

	if (index < 0)
		return (struct bundle_value){};
	values = g_new(struct bundle_value, run->metrics->count);
	metrics_values(run->metrics, node, values);
	return values[index];
}

static struct sample run_sample(const struct comparison *c, const struct run_totals *run,
				const struct node *node, const char *metric, double value)
{
	struct sample sample = { value, result_scatter(run->totals, node->name, metric) };

	if (comparison_is_repeated(c) && !run_is_repeated(run))
		sample.scatter = (struct scatter){ .intervals = 1 };
	return sample;
}

static double noise_of(const struct comparison *c, const struct change *change, const char *metric)
{
	struct sample old = run_sample(c, &c->old, change->old_node, metric, change->old.number);
	struct sample new = run_sample(c, &c->new, change->new_node, metric, change->new.number);

	return comparison_is_repeated(c) ? noise_between_runs(old, new, c->nr_matched) :
					   noise_within_runs(old, new);
}

struct change comparison_measure(const struct comparison *c,
				 const struct change *like, const char *metric)
{
	struct change change = {
		.old_node = like->old_node,
		.new_node = like->new_node,
		.old = run_value(&c->old, like->old_node, metric),
		.new = run_value(&c->new, like->new_node, metric),
		.delta = NAN,
		.percent = NAN,
		.noise = NAN,
	};

	/* A node with no packets has figures per call, which are another thing. */
	if (!change.old.known || !change.new.known ||
	    !change.old_node->packets != !change.new_node->packets)
		return change;

	change.delta = change.new.number - change.old.number;
	change.percent = change.delta ? 100 * change.delta / change.old.number : 0;
	change.noise = noise_of(c, &change, metric);
	return change;
}

bool change_stands_out(const struct change *change)
{
	const struct bundle_value *larger = change->delta > 0 ? &change->new :
								&change->old;

	return fabs(change->delta) > (isnan(change->noise) ? 0 : change->noise) &&
	       !larger->noisy;
}

/* A column may have no value by its nature, as a miss rate has with no accesses. */
bool change_is_unchecked(const struct comparison *c, const struct change *change)
{
	return node_was_busy(change->new_node) && !change->new.known &&
	       (change->old.known || !c->metric->bundle);
}

bool change_fails(const struct comparison *c, const struct change *change)
{
	if (comparison_is_gate(c) && change_is_unchecked(c, change))
		return true;
	return change->percent > c->gate.percent + ROUNDING &&
	       change->delta >= c->gate.floor - ROUNDING && change_stands_out(change);
}

unsigned int comparison_count_failures(const struct comparison *c)
{
	unsigned int count = 0;

	for (unsigned int i = 0; i < c->changes->len; i++)
		count += change_fails(c, comparison_change(c, i));
	return count;
}

static double size_of(const struct change *change)
{
	return isnan(change->delta) ? -1 : fabs(change->delta);
}

static int larger_first(const void *left, const void *right)
{
	const struct change *a = left, *b = right;

	if (size_of(a) != size_of(b))
		return size_of(a) > size_of(b) ? -1 : 1;
	return strcmp(a->new_node->name, b->new_node->name);
}

static void match_nodes(struct comparison *c)
{
	g_autoptr(GHashTable) unmatched = g_hash_table_new(g_str_hash, g_str_equal);
	const struct node **node;

	for (node = c->old.nodes; *node; node++)
		g_hash_table_insert(unmatched, (char *)(*node)->name, (void *)*node);

	for (node = c->new.nodes; *node; node++) {
		struct change change = {
			.old_node = g_hash_table_lookup(unmatched, (*node)->name),
			.new_node = *node,
		};

		if (!g_hash_table_remove(unmatched, (*node)->name)) {
			g_ptr_array_add(c->added, (void *)*node);
			continue;
		}
		c->nr_matched += node_was_busy(change.old_node) && node_was_busy(change.new_node);
		g_array_append_val(c->changes, change);
	}
	for (unsigned int i = 0; i < c->changes->len; i++) {
		struct change *change = &g_array_index(c->changes, struct change, i);

		*change = comparison_measure(c, change, c->metric->name);
	}

	for (node = c->old.nodes; *node; node++)
		if (g_hash_table_contains(unmatched, (*node)->name))
			g_ptr_array_add(c->vanished, (void *)*node);
	g_array_sort(c->changes, larger_first);
}

struct comparison *comparison_new(const struct result *old, const char *old_file,
				  const struct result *new, const char *new_file,
				  const char *metric, struct gate gate,
				  GError **error)
{
	struct comparison *c = g_new0(struct comparison, 1);

	c->gate = gate;
	c->changes = g_array_new(FALSE, FALSE, sizeof(struct change));
	c->added = g_ptr_array_new();
	c->vanished = g_ptr_array_new();
	c->warnings = g_ptr_array_new_with_free_func(g_free);
	if (!run_init(&c->old, "OLD", old, old_file, error) ||
	    !run_init(&c->new, "NEW", new, new_file, error) ||
	    !comparison_choose_metric(c, metric, error)) {
		comparison_free(c);
		return NULL;
	}
	match_nodes(c);
	comparison_warn(c);
	return c;
}

void comparison_free(struct comparison *c)
{
	g_array_unref(c->changes);
	g_ptr_array_unref(c->added);
	g_ptr_array_unref(c->vanished);
	g_ptr_array_unref(c->warnings);
	run_clear(&c->old);
	run_clear(&c->new);
	g_free(c);
}
