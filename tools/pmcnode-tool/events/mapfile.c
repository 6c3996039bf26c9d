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

/* A spreadsheet may have quoted the cells, or put semicolons or tabs between them. */
static char **split_row(const char *text)
{
	char **row = g_strsplit_set(text, strpbrk(text, ",;") ? ",;" : " ", 0);

	for (char **cell = row; *cell; cell++)
		g_strstrip(g_strdelimit(*cell, "\"", ' '));
	return row;
}

static bool is_of_kind(char **row, const char *kind)
{
	return g_strv_length(row) > MAP_KIND && !g_ascii_strcasecmp(row[MAP_KIND], kind);
}

static bool row_matches(char **row, const char *cpu, uint32_t core_type)
{
	unsigned int length = g_strv_length(row);
	uint64_t type;

	if (is_of_kind(row, "hybridcore")) {
		/* With its E-cores off, a hybrid CPU has no core types. */
		if (length <= MAP_CORE_TYPE ||
		    !parse_number(row[MAP_CORE_TYPE], UINT8_MAX, &type) ||
		    type != (core_type ?: CORE_TYPE_P))
			return false;
	} else if (!is_of_kind(row, "core")) {
		return false;
	}
	return cpu_matches(row[MAP_CPU], cpu);
}

/**
 * struct search - for the row of one kind of core
 * @cpu: its CPU
 * @core_type: its type there, or 0
 * @file: what the row names, or NULL while there is none
 * @settled: that row is for the whole CPU, so later ones do not matter
 * @any_core: some row is for a core of any CPU, as in every true mapfile
 */
struct search {
	const char *cpu;
	uint32_t core_type;
	char *file;
	bool settled;
	bool any_core;
};

static bool search_row(char *text, unsigned int line G_GNUC_UNUSED, void *data, GError **error)
{
	g_auto(GStrv) row = split_row(text);
	struct search *search = data;

	search->any_core |= is_of_kind(row, "core") || is_of_kind(row, "hybridcore");
	if (search->settled || !row_matches(row, search->cpu, search->core_type))
		return true;
	if (search->file)
		return fail(error, "%s has two kinds of %s, which the module cannot tell apart",
			    search->cpu, core_type_name(search->core_type));
	search->file = g_strdup(row[MAP_FILE]);
	search->settled = is_of_kind(row, "core");
	return true;
}

static bool load_tree(GHashTable *table, const char *root, const char *cpu,
		      const struct core_pmu *pmu, GError **error)
{
	g_autofree char *mapfile = g_build_filename(root, "mapfile.csv", NULL);
	g_autoptr(GString) text = read_text_file(mapfile, MAPFILE_LIMIT, error);
	struct search search = { .cpu = cpu, .core_type = pmu->core_type };
	bool good = text && parse_statements(mapfile, text, search_row, &search, error);

	if (good && !search.any_core)
		good = fail(error,
			    "%s has no row for a core; its columns must be Family-model, Version, Filename and EventType",
			    mapfile);
	if (good && search.file) {
		g_autofree char *path = g_build_filename(root, search.file, NULL);

		good = load_mapped(table, path, cpu, pmu, error);
	}
	g_free(search.file);
	return good;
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
