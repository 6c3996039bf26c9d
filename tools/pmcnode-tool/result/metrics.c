// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <math.h>

#include "events/builtin.h"
#include "result/metrics.h"

static void index_parts(struct metrics *metrics, const struct result *result)
{
	unsigned int *first = g_new0(unsigned int, metrics->nr_events + 1);
	unsigned int count = result->parts->len;

	metrics->first_part = first;
	metrics->parts = g_new(unsigned int, count);
	for (unsigned int i = 0; i < count; i++)
		first[result_part(result, i)->event]++;
	for (unsigned int i = 0; i < metrics->nr_events; i++)
		first[i + 1] += first[i];
	for (unsigned int i = count; i--;)
		metrics->parts[--first[result_part(result, i)->event]] = i;
}

static void add_metric(GArray *all, struct metric metric)
{
	g_array_append_val(all, metric);
}

static void list_metrics(struct metrics *metrics, const struct result *result)
{
	GArray *all = g_array_new(FALSE, FALSE, sizeof(struct metric));

	add_metric(all, (struct metric){ "clocks", "TSC clocks", NULL, 2, 0 });
	for (unsigned int i = 0; i < metrics->nr_events; i++) {
		const char *name = result->events->pdata[i];
		struct metric metric = { name, name, NULL, 2, 0 };

		if (result->tsc_hz && !metrics_nr_parts(metrics, i) &&
		    builtin_is_clock(find_builtin(name)))
			metric.ns_per_clock = (double)NSEC_PER_SEC / result->tsc_hz;
		add_metric(all, metric);
	}
	for (unsigned int i = 0; i < metrics->bundles->len; i++) {
		const struct bundle *bundle = metrics->bundles->pdata[i];

		if (!(bundle->scopes & SCOPE_NODE))
			continue;
		for (unsigned int c = 0; c < bundle->nr_columns; c++)
			add_metric(all, (struct metric){
				.name = bundle->columns[c].metric,
				.heading = bundle->columns[c].heading,
				.bundle = bundle,
				.decimals = bundle->columns[c].decimals,
			});
	}
	metrics->count = all->len;
	metrics->all = (struct metric *)g_array_free(all, FALSE);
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
	index_parts(metrics, result);
	list_metrics(metrics, result);
	return metrics;
}

void metrics_free(struct metrics *metrics)
{
	if (!metrics)
		return;
	g_ptr_array_unref(metrics->bundles);
	g_free(metrics->all);
	g_free(metrics->parts);
	g_free(metrics->first_part);
	g_free(metrics);
}

static uint64_t in_ns(const struct metrics *metrics, unsigned int event, uint64_t clocks)
{
	return MIN(round(clocks * metrics->all[METRIC_FIRST_EVENT + event].ns_per_clock), 0x1p63);
}

struct figure metrics_time(const struct metrics *metrics, const struct stats *stats,
			   unsigned int event)
{
	double scale = metrics->all[METRIC_FIRST_EVENT + event].ns_per_clock;
	struct figure time = stats->clocks;

	time.count = in_ns(metrics, event, time.count);
	time.net = in_ns(metrics, event, time.net);
	time.self = in_ns(metrics, event, time.self);
	time.noise = in_ns(metrics, event, time.noise);
	time.draws.squares *= scale * scale;
	time.draws.products *= scale;
	return time;
}

uint64_t metrics_call_event(const struct metrics *metrics,
			    const struct slow_call *call, unsigned int event)
{
	if (metrics_is_time(metrics, event))
		return in_ns(metrics, event, call->clocks);
	for (unsigned int i = 0; i < metrics_nr_parts(metrics, event); i++) {
		uint64_t count = call->counts[metrics_part(metrics, event, i)];

		if (count != NOT_COUNTED)
			return count;
	}
	return NOT_COUNTED;
}

static struct bundle_value per_unit(const struct figure *figure)
{
	double number = figure_per_unit(figure);

	if (isnan(number))
		return (struct bundle_value){};
	return (struct bundle_value){ number, true, figure_is_noise(figure),
				      figure_is_thin(figure) };
}

void metrics_values(const struct metrics *metrics, const struct node *node,
		    struct bundle_value *values)
{
	*values++ = per_unit(&node->busy.clocks);
	for (unsigned int i = 0; i < metrics->nr_events; i++) {
		struct figure figure = metrics_event(metrics, &node->busy, i);

		*values++ = per_unit(&figure);
	}
	for (unsigned int i = 0; i < metrics->bundles->len; i++) {
		const struct bundle *bundle = metrics->bundles->pdata[i];

		if (bundle->scopes & SCOPE_NODE) {
			bundle_node_values(bundle, node, values);
			values += bundle->nr_columns;
		}
	}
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
