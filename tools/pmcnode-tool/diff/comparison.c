// SPDX-License-Identifier: GPL-2.0
/* Matching the nodes of two results, and telling a change from noise. */
#include <math.h>

#include "diff/comparison.h"

/* Keeps rounding from tripping a threshold that is met exactly. */
#define ROUNDING	0.000000001

static bool run_load(struct run_totals *run, const char *label, const char *file,
		     GError **error)
{
	AUTO_RESULT struct result *result = result_load(file, error);
	const struct thread *all = NULL;

	if (!result)
		return false;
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

/*
 * The two-sided 95% point of Student's t, by the first terms of its expansion
 * around the normal one. That is within 1% from two degrees of freedom up.
 */
static double student(double freedom)
{
	return 1.96 + 2.372 / freedom + 2.823 / pow(freedom, 2) +
	       2.556 / pow(freedom, 3) + 1.590 / pow(freedom, 4);
}

static double run_margin(const struct run_totals *run, const struct node *node,
			 const char *metric, double value)
{
	struct scatter scatter = result_scatter(run->totals, node->name, metric);

	if (scatter.intervals < MIN_INTERVALS)
		return NAN;
	return student(scatter.intervals - 1) * scatter.error * value;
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
	change.noise = hypot(run_margin(&c->old, change.old_node, metric,
					change.old.number),
			     run_margin(&c->new, change.new_node, metric,
					change.new.number));
	return change;
}

bool change_stands_out(const struct change *change)
{
	const struct bundle_value *larger = change->delta > 0 ? &change->new :
								&change->old;

	return fabs(change->delta) > (isnan(change->noise) ? 0 : change->noise) &&
	       !larger->noisy;
}

bool change_fails(const struct comparison *c, const struct change *change)
{
	return change->percent > c->threshold + ROUNDING && change_stands_out(change);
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
		change = comparison_measure(c, &change, c->metric->name);
		g_array_append_val(c->changes, change);
	}

	for (node = c->old.nodes; *node; node++)
		if (g_hash_table_contains(unmatched, (*node)->name))
			g_ptr_array_add(c->vanished, (void *)*node);
	g_array_sort(c->changes, larger_first);
}

struct comparison *comparison_new(const char *old_file, const char *new_file,
				  const char *metric, double threshold,
				  GError **error)
{
	struct comparison *c = g_new0(struct comparison, 1);

	c->threshold = threshold;
	c->changes = g_array_new(FALSE, FALSE, sizeof(struct change));
	c->added = g_ptr_array_new();
	c->vanished = g_ptr_array_new();
	c->warnings = g_ptr_array_new_with_free_func(g_free);
	if (!run_load(&c->old, "OLD", old_file, error) ||
	    !run_load(&c->new, "NEW", new_file, error) ||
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
