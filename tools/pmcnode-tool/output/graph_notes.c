// SPDX-License-Identifier: GPL-2.0
/* The graph's figures, with which a report opens. */
#include "output/notes.h"
#include "output/table.h"

char *graph_describe_inputs(const struct graph *graph)
{
	static const char *const reasons[] = {
		[PACKETS_FROM_OPTION] = "by --packets-at",
		[PACKETS_FROM_INPUTS] = "the input nodes",
		[PACKETS_FROM_FIRST] = "the first node with any; see --packets-at",
	};
	struct name_list inputs = {};
	g_autofree char *names = NULL;

	for_each_node(graph->inputs)
		name_list_add(&inputs, "%s", node->name);
	names = name_list_finish(&inputs);
	return g_strdup_printf("%s (%s)", names ?: "no node", reasons[graph->from]);
}

GPtrArray *notes_graph(const struct result *result, const struct metrics *metrics)
{
	AUTO_GRAPH struct graph graph = graph_of(result);
	g_autofree struct bundle_value *values = graph_values(&graph, metrics, graph.nodes);
	g_autofree char *inputs = graph_describe_inputs(&graph);
	double rate = (double)graph.packets * NSEC_PER_SEC / result->elapsed_ns;
	struct name_list costs = { .most = UINT_MAX };
	GPtrArray *lines = notes_new();

	if (!graph.packets)
		return lines;
	if (result->elapsed_ns)
		notes_add(lines, "Packets: %s a second at %s", spell_roughly(rate).text, inputs);
	else
		notes_add(lines, "Packets: those of %s", inputs);

	if (values[METRIC_CLOCKS].known && result->tsc_hz)
		name_list_add(&costs, "%s%s ns", thin_prefix(values->thin),
			      spell(clocks_to_ns(result, values->number), 1).text);
	for (unsigned int i = 0; i < METRIC_FIRST_EVENT + metrics->nr_events; i++) {
		const char *name = metrics->all[i].name;

		/* Of the events that only bundles asked for, these two mean something alone. */
		if (values[i].known && (metrics_shows(metrics, i) || !strcmp(name, "cpu-cycles") ||
					!strcmp(name, "instructions")))
			name_list_add(&costs, "%s%s %s", thin_prefix(values[i].thin),
				      spell(values[i].number, 2).text, name);
	}
	name_list_note(&costs, lines, "Each packet, over all nodes:");
	return lines;
}
