// SPDX-License-Identifier: GPL-2.0
/* The tables of a profile: under each node its functions and their lines, or its calls. */
#include "output/section.h"
#include "result/calls.h"

#define MIN_PERCENT	1.0

/* Without --node. */
#define MAX_NODES	6

/* Without --node, a node has so many functions and no lines, and calls of this much of it. */
#define FEW_FUNCTIONS	4
#define HEAVY_PERCENT	10.0

/* With it, so many functions with so many lines each. */
#define MAX_FUNCTIONS	12
#define MAX_LINES	6

/**
 * struct listing - a table that is being filled
 * @table: which
 * @close_up: --node was given
 * @all: the weight of the whole thread
 * @unit: of that weight
 * @of: the node whose rows come now
 * @outside: that stands for what is in none
 */
struct listing {
	struct table *table;
	bool close_up;
	double all;
	const char *unit;
	const struct node *of;
	bool outside;
};

static int heaviest_first(const void *left, const void *right)
{
	const struct node *a = *(struct node **)left, *b = *(struct node **)right;

	return larger_first(a->profile->tally.weight, b->profile->tally.weight) ?:
	       strverscmp(a->name, b->name);
}

GPtrArray *list_profiled(const struct thread *thread, char *const *globs)
{
	const struct node outside = { OUTSIDE_NAME, .profile = thread->outside };
	GPtrArray *list = g_ptr_array_new_with_free_func(g_free);

	for (unsigned int i = 0; i <= thread->nodes->len; i++) {
		const struct node *node =
			i < thread->nodes->len ? thread->nodes->pdata[i] : &outside;

		if (node->profile && name_matches(globs, node->name))
			g_ptr_array_add(list, g_memdup2(node, sizeof(*node)));
	}
	g_ptr_array_sort(list, heaviest_first);
	return list;
}

char *line_label(const struct profile_line *line)
{
	if (!line->file)
		return g_strdup("(no line)");
	return g_strdup_printf("%s:%u%s%s", line->file, line->line, line->inlined_in ? " in " : "",
			       line->inlined_in ?: "");
}

const char *plural_event(const struct result *result)
{
	const char *event = result->selection.profile;

	return strcmp(event, "cpu-clock") ? event : "samples of cpu-clock";
}

static double percent_of_node(const struct listing *list, const struct tally *tally)
{
	return 100.0 * tally->weight / list->of->profile->tally.weight;
}

static void add_row(struct listing *list, int depth, const char *label, const struct tally *tally)
{
	g_autofree char *name = g_strdup_printf("%*s%s", 2 * depth, "", label);
	const char *few = tally->samples < FEW_SAMPLES ? PREFIX_THIN : "";
	struct table *table = list->table;

	table_add_row(table, name);
	table_add_count(under(table, "Samples"), tally->samples);
	table_add_prefixed(under(table, "%% of All"), few, 100.0 * tally->weight / list->all, 1);
	under(table, "%% of Node");
	if (depth)
		table_add_prefixed(table, few, percent_of_node(list, tally), 1);
	else
		table_add_word(table, "");
	under(table, "%s/Packet", list->unit);
	if (!list->outside)
		table_add_prefixed(table, few, profile_per_unit(list->of, tally->weight), 2);
	else
		table_add_word(table, "");
}

static void add_function(struct listing *list, const struct profile_function *function)
{
	g_autoptr(GString) label = g_string_new(function->name);

	if (((struct profile_line *)function->lines->pdata[0])->inlined_in)
		append(label, " (inlined)");
	if (list->close_up && function->object && !strstr(label->str, function->object))
		g_string_append_printf(label, " [%s]", function->object);
	add_row(list, 1, label->str, &function->tally);

	for (unsigned int i = 0; list->close_up && i < MIN(function->lines->len, MAX_LINES); i++) {
		const struct profile_line *line = function->lines->pdata[i];
		g_autofree char *place = line_label(line);

		if ((line->file || function->lines->len > 1) &&
		    (!i || percent_of_node(list, &line->tally) >= MIN_PERCENT))
			add_row(list, 2, place, &line->tally);
	}
}

static void add_functions(struct listing *list)
{
	g_autoptr(GPtrArray) functions = profile_functions(list->of->profile);
	struct tally rest = list->of->profile->tally;
	g_autofree char *others = NULL;
	unsigned int shown;

	for (shown = 0; shown < functions->len; shown++) {
		const struct profile_function *function = functions->pdata[shown];

		if (shown && shown + 1 < functions->len &&
		    (shown >= (list->close_up ? MAX_FUNCTIONS : FEW_FUNCTIONS) ||
		     percent_of_node(list, &function->tally) < MIN_PERCENT))
			break;
		add_function(list, function);
		tally_subtract(&rest, &function->tally);
	}
	others = g_strdup_printf("(%u more functions)", functions->len - shown);
	if (shown < functions->len)
		add_row(list, 1, others, &rest);
}

static void add_callees(struct listing *list, const struct callee *caller, int depth)
{
	double least = list->close_up ? MIN_PERCENT : HEAVY_PERCENT;

	for_each_callee(caller->callees) {
		if (percent_of_node(list, callee->tally) < least)
			break;
		add_row(list, depth, callee->function, callee->tally);
		add_callees(list, callee, depth + 1);
	}
}

struct table *profile_table(const struct result *result, const struct thread *thread,
			    char *const *globs, bool calls)
{
	g_autofree char *title = calls ?
		g_strdup_printf("calls: the %s in each function and all that it calls",
				plural_event(result)) :
		g_strdup_printf("profile: where in each node %s fall", plural_event(result));
	g_autoptr(GPtrArray) nodes = list_profiled(thread, globs);
	const char *event = result->selection.profile;
	struct listing list = {
		.table = table_new(title, calls ? "Node, Caller, Callee" :
					  globs ? "Node, Function, Line" : "Node, Function"),
		.close_up = globs,
		.all = thread_tally(thread).weight,
		.unit = strcmp(event, "cpu-clock") ? event : "ns",
	};
	unsigned int shown = 0;

	for_each_node(nodes) {
		AUTO_CALLS struct callee *root =
			calls_new(calls ? node->profile : NULL, NULL, true);

		list.of = node;
		list.outside = node->profile == thread->outside;
		if (!globs && !list.outside &&
		    (shown++ >= MAX_NODES ||
		     100 * node->profile->tally.weight / list.all < MIN_PERCENT))
			continue;
		add_row(&list, 0, node->name, &node->profile->tally);
		if (calls)
			add_callees(&list, root, 1);
		else
			add_functions(&list);
	}
	if (!calls)
		table_add_footer(list.table, SKID_NOTICE);
	if (!globs)
		table_add_footer(list.table, calls ?
				 "--node NAME shows any node, with its lighter calls." :
				 "--node NAME shows any node, with its lines.");
	list.table->thin = FEW_LEGEND;
	return list.table;
}

void put_profile_tables(const struct section *s)
{
	const struct result *result = s->result;
	char **globs = s->output->nodes.globs;
	struct table *table;

	if (!result->selection.profile)
		return;
	table = profile_table(result, s->thread, globs, false);
	if (!table->names->len)
		notes_add(s->notes, "The profile has no sample of %s here; measure for longer.",
			  result->selection.profile);
	page_table(s->page, table);
	if (result->selection.call_graph)
		page_table(s->page, profile_table(result, s->thread, globs, true));
}
