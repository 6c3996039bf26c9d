// SPDX-License-Identifier: GPL-2.0
#include <json.h>

#include "events/sources.h"
#include "events/vendor_metrics.h"
#include "util/parse.h"

#define PERF_PREFIX	"tma_"

/**
 * struct collector - where metrics go
 * @metrics: those so far
 * @core_type: the kind of core that they are wanted for, or 0
 */
struct collector {
	GPtrArray *metrics;
	uint32_t core_type;
};

static void metric_free(void *data)
{
	struct vendor_metric *metric = data;

	g_free(metric->name);
	g_free(metric->description);
	g_strfreev(metric->groups);
	g_free(metric->formula);
	g_hash_table_unref(metric->aliases);
	g_free(metric);
}

static const char *text_or(struct json_object *entry, const char *key, const char *otherwise)
{
	return entry_text(entry, key) ?: otherwise;
}

static size_t length_of(struct json_object *array)
{
	return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

static void add_aliases(GHashTable *aliases, struct json_object *list)
{
	for (size_t i = 0; i < length_of(list); i++) {
		struct json_object *item = json_object_array_get_idx(list, i);

		g_hash_table_insert(aliases, g_strdup(text_or(item, "Alias", "")),
				    g_strdup(text_or(item, "Name", "")));
	}
}

/* Intel gives a top-down metric a level, where perf has a group for each. */
static char **groups_of(struct json_object *entry)
{
	g_autoptr(GString) groups = g_string_new(text_or(entry, "MetricGroup", ""));

	if (!strcmp(text_or(entry, "Category", ""), "TMA") &&
	    !strcmp(text_or(entry, "UnitOfMeasure", ""), "percent") &&
	    !g_str_has_prefix(text_or(entry, "MetricName", ""), "Bottleneck"))
		g_string_append_printf(groups, ";TopdownL%s", text_or(entry, "Level", ""));
	return g_strsplit_set(groups->str, ";,", 0);
}

static void add_metric(struct collector *collector, struct json_object *entry)
{
	const char *formula = entry_text(entry, "MetricExpr") ?: entry_text(entry, "Formula");
	const char *name = text_or(entry, "MetricName", "");
	struct vendor_metric *metric;
	char *unit;

	if (!formula || !is_name(name, "_-.") || !entry_is_for(entry, collector->core_type))
		return;
	metric = g_new0(struct vendor_metric, 1);
	metric->name = g_strdup(name);
	metric->description = g_utf8_make_valid(text_or(entry, "BriefDescription", ""), -1);
	metric->groups = groups_of(entry);
	metric->formula = g_strdup(formula);
	metric->aliases = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	add_aliases(metric->aliases, json_object_object_get(entry, "Events"));
	add_aliases(metric->aliases, json_object_object_get(entry, "Constants"));
	metric->scale = g_ascii_strtod(text_or(entry, "ScaleUnit", "1"), &unit) ?: 1;
	metric->percent = *unit == '%' || !strcmp(text_or(entry, "UnitOfMeasure", ""), "percent");
	g_ptr_array_add(collector->metrics, metric);
}

static bool add_metrics(struct json_object *root, void *collector, GError **error G_GNUC_UNUSED)
{
	struct json_object *list = json_object_object_get(root, "Metrics") ?: root;

	for (size_t i = 0; i < length_of(list); i++)
		add_metric(collector, json_object_array_get_idx(list, i));
	return true;
}

GPtrArray *vendor_metrics_load(const char *path, const char *cpu, uint32_t core_type,
			       GError **error)
{
	g_autoptr(GPtrArray) metrics = g_ptr_array_new_with_free_func(metric_free);
	struct collector collector = { metrics, core_type };
	struct table_reader reader = { cpu, core_type, true, add_metrics, &collector };

	if (!path) {
		fail_usage(error,
			   "metrics come from the vendor's files; give --event-tables with a checkout of github.com/intel/perfmon, or Linux's tools/perf/pmu-events/arch/x86. The bundles of -b need none");
		return NULL;
	}
	return tables_read(path, &reader, error) ? g_steal_pointer(&metrics) : NULL;
}

static const char *bare(const char *name)
{
	size_t length = strlen(PERF_PREFIX);

	return g_ascii_strncasecmp(name, PERF_PREFIX, length) ? name : name + length;
}

bool vendor_metric_is(const struct vendor_metric *metric, const char *name)
{
	return !g_ascii_strcasecmp(bare(metric->name), bare(name));
}

bool vendor_metric_is_in(const struct vendor_metric *metric, const char *group)
{
	for (char **own = metric->groups; *own; own++)
		if (**own && !g_ascii_strcasecmp(*own, group))
			return true;
	return false;
}
