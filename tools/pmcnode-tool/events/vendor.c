// SPDX-License-Identifier: GPL-2.0
#include "events/vendor.h"
#include "util/parse.h"

#define MAPFILE_LIMIT	(1 << 20)
#define TABLE_LIMIT	(32 << 20)
#define PERF_PREFIX	"tma_"

/* The columns of mapfile.csv. */
enum {
	MAP_CPU,
	MAP_VERSION,
	MAP_FILE,
	MAP_KIND,
	MAP_CORE_TYPE,
};

/**
 * struct query - what is wanted of the files, and what has been found
 * @target: the kind of core
 * @metrics: its metrics, and not its events
 * @entries: those so far
 * @mapped: the file or directory that the mapfile names, or NULL
 * @settled: later rows of the mapfile cannot name another for its events
 * @any_core: some row is for a core of any CPU, as in every true mapfile
 */
struct query {
	const struct target *target;
	bool metrics;
	GPtrArray *entries;
	char *mapped;
	bool settled;
	bool any_core;
};

/* perf keeps events, metrics, the uncore and both kinds of core in one place. */
static bool is_wanted(const struct query *query, struct json_object *entry)
{
	const char *unit = query->target->pmu.core_type == CORE_TYPE_E ? "cpu_atom" : "cpu_core";

	if (strcmp(entry_text(entry, "Unit", unit), unit))
		return false;
	if (query->metrics)
		return metric_formula(entry) && is_name(metric_name(entry), "_-.");
	return entry_text(entry, "EventCode", NULL) || entry_text(entry, "UMask", NULL);
}

static bool read_file(struct query *query, const char *path, GError **error)
{
	g_autoptr(GString) text = read_text_file(path, TABLE_LIMIT, error);
	struct json_object *root, *list;
	enum json_tokener_error cause;
	bool good;

	if (!text)
		return false;
	root = json_tokener_parse_verbose(text->str, &cause);
	if (cause != json_tokener_success)
		return fail(error, "%s: it is not JSON: %s", path, json_tokener_error_desc(cause));

	list = json_object_object_get(root, query->metrics ? "Metrics" : "Events") ?:
	       json_object_object_get(root, query->metrics ? "Events" : "Metrics") ?: root;
	good = json_object_is_type(list, json_type_array);
	for (size_t i = 0; good && i < json_object_array_length(list); i++) {
		struct json_object *entry = json_object_array_get_idx(list, i);

		if (is_wanted(query, entry))
			g_ptr_array_add(query->entries, json_object_get(entry));
	}
	json_object_put(root);
	return good || fail(error, "%s: it has no list of events", path);
}

/* Intel's mapfile names a file, and perf's a directory of them. */
static bool read_mapped(struct query *query, const char *root, GError **error)
{
	g_autofree char *path = g_build_filename(root, query->mapped, NULL);
	g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
	const char *name;

	if (!directory)
		return !g_file_test(path, G_FILE_TEST_EXISTS) || read_file(query, path, error);

	while ((name = g_dir_read_name(directory))) {
		g_autofree char *file = g_build_filename(path, name, NULL);

		if (g_str_has_suffix(name, ".json") && strcmp(name, "metricgroups.json") &&
		    !read_file(query, file, error))
			return false;
	}
	return true;
}

/* A spreadsheet may have quoted the cells, or put semicolons or tabs between them. */
static char **split_row(const char *text)
{
	char **row = g_strsplit_set(text, strpbrk(text, ",;") ? ",;" : " ", 0);

	for (char **cell = row; *cell; cell++)
		g_strstrip(g_strdelimit(*cell, "\"", ' '));
	return row;
}

/* With its E-cores off, a hybrid CPU has no core types. */
static bool row_matches(char **row, const struct target *target)
{
	uint64_t type;

	if (!cpu_matches(row[MAP_CPU], target->cpu))
		return false;
	if (!has_word("core", row[MAP_KIND]) && row[MAP_CORE_TYPE] &&
	    parse_number(row[MAP_CORE_TYPE], UINT8_MAX, &type))
		return type == (target->pmu.core_type ?: CORE_TYPE_P);
	return !has_word("hybridcore", row[MAP_KIND]);
}

/* perf has no rows for metrics, and keeps them with the events. */
static bool read_row(char *text, unsigned int line G_GNUC_UNUSED, void *data, GError **error)
{
	g_auto(GStrv) row = split_row(text);
	const char *kind = g_strv_length(row) > MAP_KIND ? row[MAP_KIND] : "";
	bool events = has_word("core hybridcore", kind);
	struct query *query = data;

	query->any_core |= events;
	if (query->settled || !(events || (query->metrics && has_word("metrics", kind))) ||
	    !row_matches(row, query->target))
		return true;
	if (events && query->mapped)
		return query->metrics ||
		       fail(error, "%s has two kinds of %s, which the module cannot tell apart",
			    query->target->cpu, core_type_name(query->target->pmu.core_type));
	g_free(query->mapped);
	query->mapped = g_strdup(row[MAP_FILE]);
	query->settled = has_word(query->metrics ? "metrics" : "core", kind);
	return true;
}

static bool read_path(struct query *query, const char *path, GError **error)
{
	g_autofree char *mapfile = g_build_filename(path, "mapfile.csv", NULL);
	g_autoptr(GString) text = NULL;

	if (query->target->pmu.core_type && g_file_test(path, G_FILE_TEST_EXISTS) &&
	    !g_file_test(path, G_FILE_TEST_IS_DIR))
		return fail(error,
			    "a hybrid CPU needs a table for each kind of core; name the directory that has mapfile.csv");
	if (!g_file_test(path, G_FILE_TEST_IS_DIR))
		return read_file(query, path, error);

	text = read_text_file(mapfile, MAPFILE_LIMIT, error);
	if (!text || !parse_statements(mapfile, text, read_row, query, error))
		return false;
	if (query->mapped)
		return read_mapped(query, path, error);
	return query->any_core ||
	       fail(error,
		    "%s has no row for a core; its columns must be Family-model, Version, Filename and EventType",
		    mapfile);
}

static void put_entry(void *entry)
{
	json_object_put(entry);
}

GPtrArray *vendor_read(const struct target *target, const char *path, bool metrics,
		       GError **error)
{
	struct query query = { .target = target, .metrics = metrics };

	query.entries = g_ptr_array_new_with_free_func(put_entry);
	if (!read_path(&query, path, error)) {
		g_prefix_error(error, "--event-tables: ");
		g_clear_pointer(&query.entries, g_ptr_array_unref);
	}
	g_free(query.mapped);
	return query.entries;
}

bool metrics_load(struct names *names, GError **error)
{
	if (!names->tables)
		return fail_usage(error,
				  "metrics come from the vendor's files; give --event-tables with a checkout of github.com/intel/perfmon, or Linux's tools/perf/pmu-events/arch/x86. The bundles of -b need none");
	for (unsigned int t = 0; t < names->nr_targets; t++) {
		struct target *target = &names->targets[t];

		if (!target->metrics)
			target->metrics = vendor_read(target, names->tables, true, error);
		if (!target->metrics)
			return false;
	}
	return true;
}

static const char *bare(const char *name)
{
	size_t length = strlen(PERF_PREFIX);

	return g_ascii_strncasecmp(name, PERF_PREFIX, length) ? name : name + length;
}

struct json_object *find_metric(const GPtrArray *metrics, const char *name)
{
	struct json_object *found = NULL;

	for (unsigned int i = 0; i < metrics->len; i++) {
		if (!g_ascii_strcasecmp(metric_name(metrics->pdata[i]), name))
			return metrics->pdata[i];
		if (!g_ascii_strcasecmp(bare(metric_name(metrics->pdata[i])), bare(name)))
			found = metrics->pdata[i];
	}
	return found;
}

/* Intel gives a top-down metric a level, where perf has a group for each. */
char *metric_groups(struct json_object *metric)
{
	g_auto(GStrv) names = g_strsplit_set(entry_text(metric, "MetricGroup", ""), ";,", 0);
	GString *groups = g_string_new(NULL);

	for (char **name = names; *name; name++)
		if (is_name(*name, "_-."))
			append_item(groups, " ", "%s", *name);
	if (!strcmp(entry_text(metric, "Category", ""), "TMA") &&
	    !strcmp(entry_text(metric, "UnitOfMeasure", ""), "percent") &&
	    !g_str_has_prefix(metric_name(metric), "Bottleneck"))
		append_item(groups, " ", "TopdownL%s", entry_text(metric, "Level", ""));
	return g_string_free(groups, FALSE);
}
