// SPDX-License-Identifier: GPL-2.0
/* A comparison as JSON, which Documentation/diff.md describes. */
#include <json.h>
#include <math.h>

#include "diff/comparison.h"
#include "util/append.h"

#define DIFF_VERSION	1

static struct json_object *new_text(const char *text)
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);

	return json_object_new_string(valid);
}

static void set_number(struct json_object *object, const char *key, double number)
{
	char text[NUMBER_SIZE + 1] = "";

	if (isfinite(number))
		format_real(text, number);
	json_object_object_add(object, key,
			       *text ? json_object_new_double_s(number, text) : NULL);
}

static void set_value(struct json_object *object, const char *key,
		      struct bundle_value value)
{
	set_number(object, key, value.known ? value.number : NAN);
}

static void set_flag(struct json_object *object, const char *key, bool flag)
{
	json_object_object_add(object, key, json_object_new_boolean(flag));
}

static struct json_object *set_array(struct json_object *object, const char *key)
{
	struct json_object *array = json_object_new_array();

	json_object_object_add(object, key, array);
	return array;
}

static struct json_object *add_node(struct json_object *array, const struct node *node)
{
	struct json_object *object = json_object_new_object();

	json_object_object_add(object, "name", new_text(node->name));
	json_object_array_add(array, object);
	return object;
}

static void add_changes(struct json_object *array, const struct comparison *c)
{
	for (unsigned int i = 0; i < c->changes->len; i++) {
		const struct change *change = comparison_change(c, i);
		struct json_object *object = add_node(array, change->new_node);

		set_value(object, "old", change->old);
		set_value(object, "new", change->new);
		set_number(object, "change", change->delta);
		set_number(object, "percent", change->percent);
		set_number(object, "noise", change->noise);
		set_flag(object, "beyond_noise", change_stands_out(change));
		set_flag(object, "failed", change_fails(c, change));
	}
}

static void add_loners(struct json_object *array, const struct comparison *c,
		       const struct run_totals *run, const GPtrArray *nodes)
{
	for (unsigned int i = 0; i < nodes->len; i++)
		set_value(add_node(array, nodes->pdata[i]), "value",
			  run_value(run, nodes->pdata[i], c->metric->name));
}

void comparison_write_json(const struct comparison *c, FILE *out)
{
	struct json_object *root = json_object_new_object(), *warnings;

	set_number(root, "diff_version", DIFF_VERSION);
	json_object_object_add(root, "metric", new_text(c->metric->name));
	set_flag(root, "modelled", comparison_is_modelled(c));
	set_number(root, "fail_above", c->threshold);
	set_flag(root, "failed", comparison_count_failures(c));
	warnings = set_array(root, "warnings");
	for (unsigned int i = 0; i < c->warnings->len; i++)
		json_object_array_add(warnings, new_text(c->warnings->pdata[i]));
	add_changes(set_array(root, "nodes"), c);
	add_loners(set_array(root, "new_nodes"), c, &c->new, c->added);
	add_loners(set_array(root, "vanished_nodes"), c, &c->old, c->vanished);

	fprintf(out, "%s\n",
		json_object_to_json_string_ext(root, JSON_C_TO_STRING_PRETTY |
						     JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(root);
}
