// SPDX-License-Identifier: GPL-2.0
/* Names from the file that is shipped beside the bundles. */
#include "events/sources.h"
#include "events/spec.h"
#include "util/parse.h"
#include "util/search_path.h"

#define CATALOG_FILE	"events.catalog"
#define CATALOG_LIMIT	(1 << 20)

/**
 * struct catalog - the state while the catalog is read
 * @table: so far
 * @core: whose codes to keep
 * @cpu: likewise
 * @event: the one that the next codes belong to
 */
struct catalog {
	GHashTable *table;
	const struct core *core;
	const char *cpu;
	struct named_event *event;
};

/* "event=0x03,umask=0x08 on skylake ice-lake" */
static bool parse_code(struct catalog *catalog, const char *terms, char *rest,
		       GError **error)
{
	g_autofree char *text = g_strconcat("cpu/", terms, "/", NULL);
	struct event_spec *spec;
	bool ours = false;
	uint64_t select;

	if (!catalog->event || strcmp(take_word(&rest), "on") || !*rest)
		return fail(error, "expected 'event NAME' or 'CODE on CPU...'");
	while (*rest) {
		const char *name = take_word(&rest);

		if (!core_check_name(name, error))
			return false;
		ours |= core_is(catalog->core, catalog->cpu, name);
	}
	spec = spec_parse(text, error);
	if (!spec)
		return false;
	select = spec->select;
	spec_free(spec);

	if (ours) {
		catalog->event->present = true;
		catalog->event->encoding = core_encode(catalog->core, select);
		/* On an unknown core only the architectural events get here. */
		catalog->event->encoding.guessed = false;
	}
	return true;
}

static bool parse_catalog(struct catalog *catalog, struct lines *lines,
			  GError **error)
{
	while (lines_next(lines, error)) {
		char *rest = lines->statement, *word;

		if (!rest)
			return true;
		word = take_word(&rest);
		if (!strcmp(word, "event")) {
			word = take_word(&rest);
			catalog->event = event_table_add(catalog->table, word,
							 rest, "pmcnode");
		} else if (!parse_code(catalog, word, rest, error)) {
			g_prefix_error(error, "%s:%u: ", lines->origin,
				       lines->number);
			return false;
		}
	}
	return false;
}

GHashTable *catalog_load(const struct core *core, const char *cpu,
			 GError **error)
{
	g_autofree char *path = search_path_find(CATALOG_FILE);
	g_autoptr(GHashTable) table = event_table_new();
	struct catalog catalog = { table, core, cpu, NULL };
	g_autoptr(GString) text = NULL;
	struct lines lines;
	bool good;

	if (!path) {
		g_autofree char *shipped = shipped_bundles();

		fail(error,
		     "cannot find %s in %s; install the tool again, or name its bundles directory in %s",
		     CATALOG_FILE, shipped, BUNDLE_PATH_VARIABLE);
		return NULL;
	}
	text = read_text_file(path, CATALOG_LIMIT, error);
	if (!text)
		return NULL;
	lines_init(&lines, path, text);
	good = parse_catalog(&catalog, &lines, error);
	lines_clear(&lines);
	return good ? g_steal_pointer(&table) : NULL;
}
