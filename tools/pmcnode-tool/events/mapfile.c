// SPDX-License-Identifier: GPL-2.0
/* Finds the JSON table of a kind of core, in Intel's tree or in perf's. */
#include "events/sources.h"
#include "util/parse.h"

#define MAPFILE_LIMIT	(1 << 20)
#define TABLE_LIMIT	(32 << 20)

/* The columns of mapfile.csv. */
enum {
	MAP_CPU,
	MAP_VERSION,
	MAP_FILE,
	MAP_KIND,
	MAP_CORE_TYPE,
};

static bool load_file(GHashTable *table, const char *path, const char *cpu,
		      const struct core_pmu *pmu, GError **error)
{
	g_autoptr(GString) text = read_text_file(path, TABLE_LIMIT, error);

	if (!text)
		return false;
	if (tables_parse(table, text, cpu, pmu, error))
		return true;
	g_prefix_error(error, "%s: ", path);
	return false;
}

/* Intel's mapfile names a file, and perf's a directory of them. */
static bool load_mapped(GHashTable *table, const char *path, const char *cpu,
			const struct core_pmu *pmu, GError **error)
{
	g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
	const char *name;

	if (!directory)
		return !g_file_test(path, G_FILE_TEST_EXISTS) ||
		       load_file(table, path, cpu, pmu, error);

	while ((name = g_dir_read_name(directory))) {
		g_autofree char *file = g_build_filename(path, name, NULL);

		if (g_str_has_suffix(name, ".json") &&
		    strcmp(name, "metricgroups.json") &&
		    !load_file(table, file, cpu, pmu, error))
			return false;
	}
	return true;
}

static bool row_matches(char **row, const char *cpu, uint32_t core_type)
{
	unsigned int length = g_strv_length(row);
	uint64_t type;

	if (length <= MAP_KIND)
		return false;
	if (!strcmp(row[MAP_KIND], "hybridcore")) {
		/* With its E-cores off, a hybrid CPU has no core types. */
		if (length <= MAP_CORE_TYPE ||
		    !parse_number(row[MAP_CORE_TYPE], UINT8_MAX, &type) ||
		    type != (core_type ?: CORE_TYPE_P))
			return false;
	} else if (strcmp(row[MAP_KIND], "core")) {
		return false;
	}
	return cpu_matches(row[MAP_CPU], cpu);
}

/* Leaves @file NULL if no row is for this core. */
static bool search_mapfile(struct lines *lines, const char *cpu,
			   uint32_t core_type, char **file, GError **error)
{
	while (lines_next(lines, error)) {
		g_auto(GStrv) row = NULL;

		if (!lines->statement)
			return true;
		row = g_strsplit(lines->statement, ",", 0);
		if (!row_matches(row, cpu, core_type))
			continue;
		if (*file)
			return fail_at(error, lines->origin, lines->number,
				       "%s has two kinds of %s, which the module cannot tell apart",
				       cpu, core_type_name(core_type));
		*file = g_strdup(row[MAP_FILE]);
		if (!strcmp(row[MAP_KIND], "core"))
			return true;
	}
	return false;
}

static bool load_tree(GHashTable *table, const char *root, const char *cpu,
		      const struct core_pmu *pmu, GError **error)
{
	g_autofree char *mapfile = g_build_filename(root, "mapfile.csv", NULL);
	g_autoptr(GString) text = read_text_file(mapfile, MAPFILE_LIMIT, error);
	g_autofree char *file = NULL;
	g_autofree char *path = NULL;
	struct lines lines;
	bool good;

	if (!text)
		return false;
	lines_init(&lines, mapfile, text);
	good = search_mapfile(&lines, cpu, pmu->core_type, &file, error);
	lines_clear(&lines);
	if (!good || !file)
		return good;
	path = g_build_filename(root, file, NULL);
	return load_mapped(table, path, cpu, pmu, error);
}

GHashTable *tables_load(const char *path, const char *cpu,
			const struct core_pmu *pmu, GError **error)
{
	g_autoptr(GHashTable) table = event_table_new();
	bool good;

	if (g_file_test(path, G_FILE_TEST_IS_DIR))
		good = load_tree(table, path, cpu, pmu, error);
	else if (pmu->core_type && g_file_test(path, G_FILE_TEST_EXISTS))
		good = fail(error,
			    "a hybrid CPU needs a table for each kind of core; name the directory that has mapfile.csv");
	else
		good = load_file(table, path, cpu, pmu, error);
	if (good)
		return g_steal_pointer(&table);
	g_prefix_error(error, "--event-tables: ");
	return NULL;
}
