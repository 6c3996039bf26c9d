// SPDX-License-Identifier: GPL-2.0
/* A comparison as JSON, which Documentation/diff.md describes. */
#include <math.h>

#include "diff/comparison.h"
#include "diff/functions.h"
#include "util/json_tree.h"

#define DIFF_VERSION	1

static void set_value(struct json_object *object, const char *key,
		      struct bundle_value value)
{
	tree_set_number(object, key, value.known ? value.number : NAN);
}

static void add_changes(struct json_object *array, const struct comparison *c)
{
	for (unsigned int i = 0; i < c->changes->len; i++) {
		const struct change *change = comparison_change(c, i);
		struct json_object *object = tree_add_named(array, change->new_node->name);

		set_value(object, "old", change->old);
		set_value(object, "new", change->new);
		tree_set_number(object, "change", change->delta);
		tree_set_number(object, "percent", change->percent);
		tree_set_number(object, "noise", change->noise);
		tree_set_flag(object, "beyond_noise", change_stands_out(change));
		tree_set_flag(object, "failed", change_fails(c, change));
		functions_add_json(c, change, object);
	}
}

static void add_unmatched(struct json_object *array, const struct comparison *c,
			  const struct run_totals *run, const GPtrArray *nodes)
{
	for (unsigned int i = 0; i < nodes->len; i++) {
		const struct node *node = nodes->pdata[i];

		set_value(tree_add_named(array, node->name), "value",
			  run_value(run, node, c->metric->name));
	}
}

void comparison_write_json(const struct comparison *c, FILE *out)
{
	struct json_object *root = json_object_new_object(), *warnings;

	tree_set_number(root, "diff_version", DIFF_VERSION);
	tree_set_string(root, "metric", c->metric->name);
	tree_set_flag(root, "modelled", comparison_is_modelled(c));
	tree_set_number(root, "fail_above", c->gate.percent);
	tree_set_number(root, "floor", c->gate.floor);
	tree_set_number(root, "old_runs", MAX(c->old.totals->nr_runs, 1));
	tree_set_number(root, "new_runs", MAX(c->new.totals->nr_runs, 1));
	tree_set_flag(root, "failed", comparison_count_failures(c));
	warnings = tree_set_array(root, "warnings");
	for (unsigned int i = 0; i < c->warnings->len; i++)
		tree_add_string(warnings, c->warnings->pdata[i]);
	add_changes(tree_set_array(root, "nodes"), c);
	add_unmatched(tree_set_array(root, "new_nodes"), c, &c->new, c->added);
	add_unmatched(tree_set_array(root, "vanished_nodes"), c, &c->old, c->vanished);

	fprintf(out, "%s\n",
		json_object_to_json_string_ext(root, JSON_C_TO_STRING_PRETTY |
						     JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(root);
}
