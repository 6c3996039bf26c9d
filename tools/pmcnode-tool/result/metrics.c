// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "events/spec.h"
#include "result/metrics.h"

static void index_parts(struct catalog *catalog, const struct result *result)
{
	unsigned int *first = g_new0(unsigned int, catalog->nr_events + 1);
	unsigned int count = result->parts->len;

	catalog->first_part = first;
	catalog->parts = g_new(unsigned int, count);
	for (unsigned int i = 0; i < count; i++)
		first[result_part(result, i)->event]++;
	for (unsigned int i = 0; i < catalog->nr_events; i++)
		first[i + 1] += first[i];
	for (unsigned int i = count; i--;)
		catalog->parts[--first[result_part(result, i)->event]] = i;
}

static void add_metric(GArray *metrics, struct metric metric)
{
	g_array_append_val(metrics, metric);
}

static void list_metrics(struct catalog *catalog, const struct result *result)
{
	GArray *metrics = g_array_new(FALSE, FALSE, sizeof(struct metric));

	add_metric(metrics, (struct metric){ "clocks", "TSC clocks", NULL, 2 });
	for (unsigned int i = 0; i < catalog->nr_events; i++) {
		const char *name = result->events->pdata[i];

		add_metric(metrics, (struct metric){ name, name, NULL, 2 });
	}
	for (unsigned int i = 0; i < catalog->bundles->len; i++) {
		const struct bundle *bundle = catalog->bundles->pdata[i];

		if (!(bundle->scopes & SCOPE_NODE))
			continue;
		for (unsigned int c = 0; c < bundle->nr_columns; c++)
			add_metric(metrics, (struct metric){
				.name = bundle->columns[c].metric,
				.heading = bundle->columns[c].heading,
				.bundle = bundle,
				.decimals = bundle->columns[c].decimals,
			});
	}
	catalog->nr_metrics = metrics->len;
	catalog->metrics = (struct metric *)g_array_free(metrics, FALSE);
}

static bool is_given(const char *option)
{
	return option && *option;
}

/* A ratio stands for two events. One that was typed twice lets another in. */
static unsigned int count_asked(const struct catalog *catalog,
				const struct result *result)
{
	char *list = (char *)result->selection.events;
	unsigned int count;

	g_autoptr(GPtrArray) specs = NULL;

	if (!is_given(result->selection.bundles))
		return catalog->nr_events;
	if (!is_given(result->selection.events))
		return 0;
	specs = spec_parse_lists((char *[]){ list, NULL }, NULL);
	count = specs ? specs->len : catalog->nr_events;
	for (unsigned int i = 0; i < catalog->bundles->len; i++)
		count += ((struct bundle *)catalog->bundles->pdata[i])->ratio;
	return MIN(count, catalog->nr_events);
}

struct catalog *catalog_new(const struct result *result)
{
	struct catalog *catalog = g_new0(struct catalog, 1);
	GError *error = NULL;

	catalog->bundles = bundles_load(result, &error);
	if (!catalog->bundles)
		g_error("%s", error->message);
	catalog->nr_events = result->events->len;
	catalog->nr_asked = count_asked(catalog, result);
	index_parts(catalog, result);
	list_metrics(catalog, result);
	return catalog;
}

void catalog_free(struct catalog *catalog)
{
	if (!catalog)
		return;
	g_ptr_array_unref(catalog->bundles);
	g_free(catalog->metrics);
	g_free(catalog->parts);
	g_free(catalog->first_part);
	g_free(catalog);
}

uint64_t catalog_call_event(const struct catalog *catalog,
			    const struct slow_call *call, unsigned int event)
{
	for (unsigned int i = 0; i < catalog_nr_parts(catalog, event); i++) {
		uint64_t count = call->counts[catalog_part(catalog, event, i)];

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
	return (struct bundle_value){ number, true, figure_is_noise(figure) };
}

void catalog_values(const struct catalog *catalog, const struct node *node,
		    struct bundle_value *values)
{
	*values++ = per_unit(&node->busy.clocks);
	for (unsigned int i = 0; i < catalog->nr_events; i++) {
		struct figure figure = catalog_event(catalog, &node->busy, i);

		*values++ = per_unit(&figure);
	}
	for (unsigned int i = 0; i < catalog->bundles->len; i++) {
		const struct bundle *bundle = catalog->bundles->pdata[i];

		if (bundle->scopes & SCOPE_NODE) {
			bundle_node_values(bundle, node, values);
			values += bundle->nr_columns;
		}
	}
}

bool catalog_shows(const struct catalog *catalog, unsigned int index)
{
	const struct metric *metric = &catalog->metrics[index];

	if (!metric->bundle)
		return index < METRIC_FIRST_EVENT + catalog->nr_asked;
	return !g_str_has_suffix(metric->name, ".calls") &&
	       !g_str_has_suffix(metric->name, ".packets");
}

int catalog_find(const struct catalog *catalog, const char *name)
{
	for (unsigned int i = 0; i < catalog->nr_metrics; i++)
		if (!strcmp(catalog->metrics[i].name, name))
			return i;
	return -1;
}
