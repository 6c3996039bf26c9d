// SPDX-License-Identifier: GPL-2.0
/*
 * Functions are matched by name alone, since two builds seldom have the same
 * lines, and often not the same file name.
 */
#include "diff/functions.h"

/* Stands for a node in the run that lacks it. */
static const struct node absent = { .packets = 1 };

const char *comparison_profile_event(const struct comparison *c)
{
	const char *event = c->new.totals->selection.profile;

	return g_strcmp0(event, c->old.totals->selection.profile) ? NULL : event;
}

static bool have_stacks(const struct comparison *c)
{
	return c->old.totals->selection.call_graph && c->new.totals->selection.call_graph;
}

struct callee *compare_calls(const struct comparison *c, const struct change *node, bool stacks)
{
	const struct node *old = node->old_node ?: &absent, *new = node->new_node ?: &absent;

	/* Per packet in one run and per call in the other would not compare. */
	if (!comparison_profile_event(c) || !old->packets != !new->packets)
		return calls_new(NULL, NULL, false);
	return calls_new(new->profile, old->profile, stacks && have_stacks(c));
}

/* A function with no sample may still have had one sample's worth. */
static double standard_error(const struct tally *tally, const struct node *node)
{
	const struct tally *all = node->profile ? &node->profile->tally : NULL;

	if (tally->samples)
		return profile_per_unit(node, tally->weight) / sqrt(tally->samples);
	return all ? profile_per_unit(node, all->weight) / all->samples : 0;
}

struct change callee_change(const struct callee *callee, const struct change *node)
{
	const struct node *old = node->old_node ?: &absent, *new = node->new_node ?: &absent;
	struct change change = { callee->function, .old_node = old, new };
	const struct tally *was = &callee->tally[OLD], *is = &callee->tally[NEW];

	change_set(&change, as_value(profile_per_unit(old, was->weight)),
		   as_value(profile_per_unit(new, is->weight)));
	change.noise = 2 * hypot(standard_error(was, old), standard_error(is, new));
	return change;
}

static struct function_change callers_in(const struct profile_stack *stack)
{
	const struct stack_frame *frames = stack->frames;
	unsigned int start = stack_start(stack), last = stack->depth - 1, at = last;
	struct function_change callers = { .change.name = frames[last].function };

	/* A function that calls itself, or has a part of itself inlined, is not its own caller. */
	while (at && !strcmp(frames[at].function, frames[last].function))
		at--;
	if (strcmp(frames[at].function, frames[last].function) &&
	    strcmp(frames[at].function, TRUNCATED_NAME))
		callers.caller = frames[at].function;

	/* The kernel and the vDSO count as a part of what calls them. */
	for (at = last; at > start && frames[at].object && *frames[at].object == '[';)
		at--;
	while (at > start && !g_strcmp0(frames[at].object, frames[at - 1].object))
		at--;
	if (at > start && frames[at - 1].object) {
		callers.library_call = frames[at].function;
		callers.library_caller = frames[at - 1].function;
	}
	return callers;
}

char *describe_callers(const struct function_change *function)
{
	if (!function->caller)
		return NULL;
	if (!function->library_call || !strcmp(function->library_call, function->change.name))
		return g_strconcat("called from ", function->caller, NULL);
	return g_strdup_printf("called from %s, under %s's call of %s", function->caller,
			       function->library_caller, function->library_call);
}

/* Adds the stacks of @node to @parts, which has a change for each function and its callers. */
static void add_parts(GHashTable *parts, const struct node *node, double sign)
{
	g_autoptr(GPtrArray) stacks = profile_stacks(node->profile);

	for_each_stack(stacks) {
		struct function_change one = callers_in(stack);
		g_autofree char *callers = describe_callers(&one);
		g_autofree char *key = g_strconcat(one.change.name, " ", callers, NULL);
		struct function_change *part = g_hash_table_lookup(parts, key);

		if (!part) {
			part = g_memdup2(&one, sizeof(one));
			g_hash_table_insert(parts, g_steal_pointer(&key), part);
		}
		part->change.delta += sign * profile_per_unit(node, stack->tally.weight);
	}
}

/* The one of @parts that changed most in the direction of @function. */
static struct function_change find_callers(const struct change *function, const GList *parts)
{
	const struct function_change *best = NULL;

	for (; parts; parts = parts->next) {
		const struct function_change *part = parts->data;

		if (!strcmp(part->change.name, function->name) &&
		    (!best || (part->change.delta - best->change.delta) * function->delta > 0))
			best = part;
	}
	return best ? *best : (struct function_change){};
}

GArray *compare_functions(const struct comparison *c, const struct change *node)
{
	g_autoptr(GHashTable) parts =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	GArray *changes = g_array_new(false, false, sizeof(struct function_change));
	AUTO_CALLS struct callee *root = compare_calls(c, node, false);
	g_autoptr(GList) list = NULL;

	if (have_stacks(c)) {
		add_parts(parts, node->new_node ?: &absent, 1);
		add_parts(parts, node->old_node ?: &absent, -1);
		list = g_hash_table_get_values(parts);
	}
	for_each_callee(root->callees) {
		struct change change = callee_change(callee, node);
		struct function_change function = find_callers(&change, list);

		function.change = change;
		function.line = callee->line;
		g_array_append_val(changes, function);
	}
	changes_sort(changes);
	return changes;
}
