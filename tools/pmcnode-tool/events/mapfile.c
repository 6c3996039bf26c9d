// SPDX-License-Identifier: GPL-2.0
/* Finds the JSON table of a kind of core, in Intel's tree or in perf's. */
#include <json.h>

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

static bool load_file(const char *path, const struct table_reader *reader, GError **error)
{
	g_autoptr(GString) text = read_text_file(path, TABLE_LIMIT, error);
	enum json_tokener_error cause;
	struct json_object *root;
	bool good;

	if (!text)
		return false;
	root = json_tokener_parse_verbose(text->str, &cause);
	good = cause == json_tokener_success ?
	       reader->take(root, reader->data, error) :
	       fail(error, "it is not JSON: %s", json_tokener_error_desc(cause));
	json_object_put(root);
	if (!good)
		g_prefix_error(error, "%s: ", path);
	return good;
}

/* Intel's mapfile names a file, and perf's a directory of them. */
static bool load_mapped(const char *path, const struct table_reader *reader, GError **error)
{
	g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
	const char *name;

	if (!directory)
		return !g_file_test(path, G_FILE_TEST_EXISTS) ||
		       load_file(path, reader, error);

	while ((name = g_dir_read_name(directory))) {
		g_autofree char *file = g_build_filename(path, name, NULL);

		if (g_str_has_suffix(name, ".json") &&
		    strcmp(name, "metricgroups.json") &&
		    !load_file(file, reader, error))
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

static bool is_of_events(char **row)
{
	return is_of_kind(row, "core") || is_of_kind(row, "hybridcore");
}

/* With its E-cores off, a hybrid CPU has no core types. */
static bool row_matches(char **row, const struct table_reader *reader)
{
	uint64_t type;

	if (!is_of_events(row) && !is_of_kind(row, "metrics"))
		return false;
	if (!is_of_kind(row, "core") && g_strv_length(row) > MAP_CORE_TYPE &&
	    parse_number(row[MAP_CORE_TYPE], UINT8_MAX, &type)) {
		if (type != (reader->core_type ?: CORE_TYPE_P))
			return false;
	} else if (is_of_kind(row, "hybridcore")) {
		return false;
	}
	return cpu_matches(row[MAP_CPU], reader->cpu);
}

/**
 * struct search - for the rows of one kind of core
 * @reader: which
 * @events: what its row names, or NULL while there is none
 * @metrics: likewise. perf has no such row, and keeps them with the events.
 * @settled: the row of @events is for the whole CPU, so later ones do not matter
 * @any_core: some row is for a core of any CPU, as in every true mapfile
 */
struct search {
	const struct table_reader *reader;
	char *events;
	char *metrics;
	bool settled;
	bool any_core;
};

static bool search_row(char *text, unsigned int line G_GNUC_UNUSED, void *data, GError **error)
{
	g_auto(GStrv) row = split_row(text);
	struct search *search = data;

	search->any_core |= is_of_events(row);
	if (!row_matches(row, search->reader))
		return true;
	if (is_of_kind(row, "metrics")) {
		search->metrics = search->metrics ?: g_strdup(row[MAP_FILE]);
		return true;
	}
	if (search->settled || (search->events && search->reader->metrics))
		return true;
	if (search->events)
		return fail(error, "%s has two kinds of %s, which the module cannot tell apart",
			    search->reader->cpu, core_type_name(search->reader->core_type));
	search->events = g_strdup(row[MAP_FILE]);
	search->settled = is_of_kind(row, "core");
	return true;
}

static bool load_tree(const char *root, const struct table_reader *reader, GError **error)
{
	g_autofree char *mapfile = g_build_filename(root, "mapfile.csv", NULL);
	g_autoptr(GString) text = read_text_file(mapfile, MAPFILE_LIMIT, error);
	struct search search = { .reader = reader };
	bool good = text && parse_statements(mapfile, text, search_row, &search, error);
	const char *file = reader->metrics && search.metrics ? search.metrics : search.events;

	if (good && !search.any_core)
		good = fail(error,
			    "%s has no row for a core; its columns must be Family-model, Version, Filename and EventType",
			    mapfile);
	if (good && file) {
		g_autofree char *path = g_build_filename(root, file, NULL);

		good = load_mapped(path, reader, error);
	}
	g_free(search.events);
	g_free(search.metrics);
	return good;
}

bool tables_read(const char *path, const struct table_reader *reader, GError **error)
{
	bool good;

	if (g_file_test(path, G_FILE_TEST_IS_DIR))
		good = load_tree(path, reader, error);
	else if (reader->core_type && g_file_test(path, G_FILE_TEST_EXISTS))
		good = fail(error,
			    "a hybrid CPU needs a table for each kind of core; name the directory that has mapfile.csv");
	else
		good = load_file(path, reader, error);
	if (!good)
		g_prefix_error(error, "--event-tables: ");
	return good;
}
