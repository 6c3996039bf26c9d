// SPDX-License-Identifier: GPL-2.0
#include "events/builtin.h"
#include "result/metrics.h"

static void add_metric(struct metrics *metrics, struct metric metric)
{
	metrics->all = g_renew(struct metric, metrics->all, metrics->count + 1);
	metrics->all[metrics->count++] = metric;
}

static void list_metrics(struct metrics *metrics, const struct result *result)
{
	add_metric(metrics, (struct metric){ "clocks", "TSC clocks", .decimals = 2 });
	for_each_string(result->events)
		add_metric(metrics, (struct metric){ string, string, .decimals = 2 });
	for (unsigned int i = 0; i < result->parts->len; i++) {
		struct metric *event = &metrics->all[METRIC_FIRST_EVENT +
						     result_part(result, i)->event];

		event->parts = g_renew(unsigned int, event->parts, event->nr_parts + 1);
		event->parts[event->nr_parts++] = i;
	}
	for (unsigned int i = METRIC_FIRST_EVENT; result->tsc_hz && i < metrics->count; i++)
		if (!metrics->all[i].nr_parts &&
		    builtin_is_clock(find_builtin(metrics->all[i].name)))
			metrics->all[i].ns_per_clock = clocks_to_ns(result, 1);

	for_each_bundle(metrics->bundles)
		for (unsigned int i = 0; bundle->scopes & SCOPE_NODE && i < bundle->nr_columns; i++)
			add_metric(metrics, (struct metric){
				bundle->columns[i].metric, bundle->columns[i].heading, bundle, i,
				.decimals = bundle->columns[i].decimals,
			});
}

static bool is_given(const char *option)
{
	return option && *option;
}

/* Adds a text that is the same for every spelling of one event. */
static void add_identity(GHashTable *events, const struct event_spec *spec, const char *name)
{
	g_autofree char *text = NULL;

	if (spec->label || spec->code)
		text = g_strconcat(spec->label ?: spec->code, modes_suffix(spec->modes), NULL);
	else if (find_builtin(name) >= 0)
		text = g_strdup(canonical_name(name));
	else
		text = g_strdup_printf("%s/%x/%" PRIx64 "/%" PRIx64 "/%" PRIx64 "%s",
				       canonical_name(name), spec->core_type, spec->fields,
				       spec->select, spec->second_msr, modes_suffix(spec->modes));
	g_hash_table_add(events, g_ascii_strup(text, -1));
}

/* How many different events -e named. A ratio stands for two. */
static unsigned int count_asked(const struct metrics *metrics, const struct result *result)
{
	g_autoptr(GHashTable) events = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) specs = NULL;

	if (!is_given(result->selection.bundles))
		return metrics->nr_events;
	if (!is_given(result->selection.events))
		return 0;
	specs = spec_parse_lists((char *[]){ (char *)result->selection.events, NULL }, NULL);
	if (!specs)
		return metrics->nr_events;
	for (unsigned int i = 0; i < specs->len; i++) {
		const struct event_spec *spec = specs->pdata[i];
		const struct builtin_event *ratio = find_ratio(spec);

		add_identity(events, spec, ratio ? ratio->above : spec->name);
		if (ratio)
			add_identity(events, spec, ratio->below);
	}
	return MIN(g_hash_table_size(events), metrics->nr_events);
}

struct metrics *metrics_new(const struct result *result)
{
	struct metrics *metrics = g_new0(struct metrics, 1);
	GError *error = NULL;

	metrics->bundles = bundles_load(result, &error);
	if (!metrics->bundles)
		g_error("%s", error->message);
	metrics->nr_events = result->events->len;
	metrics->nr_asked = count_asked(metrics, result);
	list_metrics(metrics, result);
	return metrics;
}

void metrics_free(struct metrics *metrics)
{
	if (!metrics)
		return;
	g_ptr_array_unref(metrics->bundles);
	for (unsigned int i = 0; i < metrics->count; i++)
		g_free(metrics->all[i].parts);
	g_free(metrics->all);
	g_free(metrics);
}

static uint64_t in_ns(const struct metric *metric, uint64_t clocks)
{
	return MIN(round(clocks * metric->ns_per_clock), 0x1p63);
}

struct figure metrics_event(const struct metrics *metrics, const struct stats *stats,
			    unsigned int event)
{
	const struct metric *metric = event_metric(metrics, event);
	struct figure sum = {};

	if (metric->nr_parts == 1)
		return stats->parts[metric->parts[0]];
	for (unsigned int i = 0; i < metric->nr_parts; i++)
		figure_add(&sum, &stats->parts[metric->parts[i]]);
	if (metric->ns_per_clock) {
		sum = stats->clocks;
		sum.count = in_ns(metric, sum.count);
		sum.net = in_ns(metric, sum.net);
		sum.self = in_ns(metric, sum.self);
		sum.noise = in_ns(metric, sum.noise);
		sum.draws.squares *= metric->ns_per_clock * metric->ns_per_clock;
		sum.draws.products *= metric->ns_per_clock;
	}
	return sum;
}

uint64_t metrics_call_event(const struct metrics *metrics, const struct slow_call *call,
			    unsigned int event)
{
	const struct metric *metric = event_metric(metrics, event);

	for (unsigned int i = 0; i < metric->nr_parts; i++)
		if (call->counts[metric->parts[i]] != NOT_COUNTED)
			return call->counts[metric->parts[i]];
	return metric->ns_per_clock ? in_ns(metric, call->clocks) : NOT_COUNTED;
}

struct bundle_value metric_value(const struct metrics *metrics, const struct node *node,
				 unsigned int index)
{
	const struct metric *metric = &metrics->all[index];
	struct figure figure;

	if (metric->bundle)
		return bundle_node_value(metric->bundle, node, metric->column);
	figure = metric_figure(metrics, &node->busy, index);
	if (isnan(figure_per_unit(&figure)))
		return (struct bundle_value){};
	return (struct bundle_value){ figure_per_unit(&figure), true, figure_is_noise(&figure),
				      figure_is_thin(&figure) };
}

bool metrics_shows(const struct metrics *metrics, unsigned int index)
{
	const struct metric *metric = &metrics->all[index];

	if (!metric->bundle)
		return index < METRIC_FIRST_EVENT + metrics->nr_asked;
	return !g_str_has_suffix(metric->name, ".calls") &&
	       !g_str_has_suffix(metric->name, ".packets");
}

int metrics_find(const struct metrics *metrics, const char *name)
{
	for (unsigned int i = 0; i < metrics->count; i++)
		if (!strcmp(metrics->all[i].name, name))
			return i;
	return -1;
}
