// SPDX-License-Identifier: GPL-2.0
#include "output/node_choice.h"
#include "output/notes.h"
#include "result/histogram.h"
#include "util/printable.h"

/* The first name of each is the one to suggest; the rest are headings and keys. */
static const char *const sort_names[SORT_FIRST_METRIC][4] = {
	[SORT_BUSY] = { "busy", "% Time" },
	[SORT_CALLS] = { "calls" },
	[SORT_PACKETS] = { "packets" },
	[SORT_VECTOR] = { "packets/call", "packets_per_call" },
	[SORT_NS] = { "ns" },
	[SORT_NAME] = { "node", "name" },
	[SORT_EMPTY] = { "empty", "empty_calls" },
	[SORT_SUSPENDS] = { "suspends" },
	[SORT_MAX] = { "max", "Max Clocks", "Max us" },
	[SORT_P50] = { "p50", "p50 Clocks", "p50 us" },
	[SORT_P99] = { "p99", "p99 Clocks", "p99 us" },
	[SORT_P999] = { "p99.9", "p99.9 Clocks", "p99.9 us" },
};

void node_choice_add_options(GOptionContext *context, struct node_choice *choice)
{
	const GOptionEntry entries[] = {
		{ "node", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &choice->globs,
		  "Show only nodes that match, such as 'ip4-*'; may be repeated", "GLOB" },
		{ "sort", 0, 0, G_OPTION_ARG_FILENAME, &choice->sort,
		  "Sort nodes by a column, such as calls, clocks or IPC", "COLUMN" },
		{}
	};

	g_option_context_add_main_entries(context, entries, NULL);
}

/* Letters and digits only, less a usual unit: "L1 hit/pkt" gives "l1hit". */
static char *essence(const char *name)
{
	static const char *const units[] = { "/packet", "/pkt", "/item", "/s", NULL };
	char *text = g_ascii_strdown(name, -1), *unit = strrchr(text, '/'), *end = text;

	if (unit && g_strv_contains(units, unit))
		*unit = '\0';
	for (const char *c = text; *c; c++)
		if (g_ascii_isalnum(*c))
			*end++ = *c;
	*end = '\0';
	return text;
}

static bool is_like(const char *typed, const char *name)
{
	g_autofree char *a = essence(typed), *b = essence(name);

	return *a && !strcmp(a, b);
}

static bool names_metric(const char *typed, const struct metric *metric)
{
	const char *key = metric->bundle ? strrchr(metric->name, '.') : NULL;

	return is_like(typed, metric->name) || is_like(typed, metric->heading) ||
	       (key && is_like(typed, key)) ||
	       (is_like(typed, "Busy Calls") && !strcmp(metric->heading, "Calls")) ||
	       (is_like(typed, "cycles") && !strcmp(metric->name, "cpu-cycles"));
}

int node_choice_key(const struct node_choice *choice, const struct metrics *metrics)
{
	const char *typed = choice->sort ?: sort_names[SORT_BUSY][0];
	int exact = metrics_find(metrics, typed);

	if (exact >= 0)
		return SORT_FIRST_METRIC + exact;
	for (int key = 0; key < SORT_FIRST_METRIC; key++)
		for (const char *const *name = sort_names[key]; *name; name++)
			if (is_like(typed, *name))
				return key;
	/* The bundles' columns come last, and go before the events that they use. */
	for (int i = metrics->count - 1; i >= 0; i--)
		if (names_metric(typed, &metrics->all[i]))
			return SORT_FIRST_METRIC + i;
	return -1;
}

bool node_choice_check_sort(const struct node_choice *choice,
			    const struct result *result, GError **error)
{
	AUTO_METRICS struct metrics *metrics = metrics_new(result);
	int last = result->selection.histogram ? SORT_P999 : SORT_MAX;
	int key = node_choice_key(choice, metrics);
	struct name_list columns = { .most = UINT_MAX };
	g_autofree char *names = NULL, *typed = NULL;

	if (key >= SORT_FIRST_METRIC || (key >= 0 && key <= last))
		return true;
	for (key = 0; key <= last; key++)
		name_list_add(&columns, "%s", sort_names[key][0]);
	for (unsigned int i = 0; i < metrics->count; i++)
		if (metrics_shows(metrics, i))
			name_list_add(&columns, "%s", metrics->all[i].name);
	names = name_list_finish(&columns);
	typed = text_printable(choice->sort);
	return fail_usage(error, "--sort: there is no column '%s'; give one of %s", typed, names);
}

bool node_choice_finds_any(const struct node_choice *choice, const struct result *result)
{
	for_each_thread(result->threads)
		for_each_node(thread->nodes)
			if (name_matches(choice->globs, node->name))
				return true;
	return false;
}

/* Fails with the names of the nodes that @glob could have matched, unless there is none. */
static bool refuse_glob(const struct graph *graph, const char *glob, bool packets, GError **error)
{
	g_autofree char *typed = text_printable(glob), *names = NULL;
	struct name_list list = {};

	for_each_node(graph->nodes)
		if (node->packets || !packets)
			name_list_add(&list, "%s", node->name);
	names = name_list_finish(&list);
	return !names || fail_usage(error, packets ?
		"--packets-at: no node with packets matches '%s'; those that had some are %s" :
		"--node: no node matches '%s'; those that ran are %s", typed, names);
}

bool node_choice_check_globs(const struct node_choice *choice,
			     const struct result *result, GError **error)
{
	AUTO_GRAPH struct graph graph = {};
	g_autofree char *globs = NULL;

	if (!choice->globs || node_choice_finds_any(choice, result))
		return true;
	graph = graph_of(result);
	globs = g_strjoinv("' or '", choice->globs);
	return refuse_glob(&graph, globs, false, error);
}

bool check_packets_at(const struct result *result, GError **error)
{
	AUTO_GRAPH struct graph graph = {};

	if (!result->selection.packets_at)
		return true;
	graph = graph_of(result);
	return graph.from == PACKETS_FROM_OPTION ||
	       refuse_glob(&graph, result->selection.packets_at, true, error);
}

static double sort_value(int key, const struct metrics *metrics, const struct node *node)
{
	switch (key) {
	case SORT_BUSY:
		return node_busy_clocks(node);
	case SORT_CALLS:
		return node->calls;
	case SORT_PACKETS:
		return node->packets;
	case SORT_VECTOR:
		return node_vector_size(node);
	case SORT_NS:
		return figure_per_unit(&node->busy.clocks);
	case SORT_NAME:
		return 0;
	case SORT_EMPTY:
		return node->empty_calls;
	case SORT_SUSPENDS:
		return node->suspends;
	case SORT_MAX:
		return node->busy.max;
	case SORT_P50 ... SORT_P999:
		return stats_percentile(&node->busy, HISTOGRAM_CLOCKS,
					percentiles[key - SORT_P50].permille);
	}
	return value_or_nan(metric_value(metrics, node, key - SORT_FIRST_METRIC));
}

void rank_nodes(GArray *ranks, const struct thread *thread, char **globs, int key,
		const struct metrics *metrics)
{
	for_each_node(thread->nodes) {
		struct ranked ranked = { thread, node, sort_value(key, metrics, node) };

		if (name_matches(globs, node->name))
			g_array_append_val(ranks, ranked);
	}
}

int compare_ranked(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;

	return larger_first(a->value, b->value) ?: strverscmp(a->thread->name, b->thread->name) ?:
	       strverscmp(a->node->name, b->node->name);
}

GPtrArray *node_choice_apply(const struct node_choice *choice, const struct metrics *metrics,
			     const struct thread *thread)
{
	g_autoptr(GArray) ranks = g_array_new(false, false, sizeof(struct ranked));
	int key = node_choice_key(choice, metrics);
	GPtrArray *nodes;

	if (key <= SORT_BUSY)
		return thread_costliest(thread, choice->globs);
	rank_nodes(ranks, thread, choice->globs, key, metrics);
	g_array_sort(ranks, compare_ranked);
	nodes = g_ptr_array_new();
	for (unsigned int i = 0; i < ranks->len; i++)
		g_ptr_array_add(nodes, g_array_index(ranks, struct ranked, i).node);
	return nodes;
}
