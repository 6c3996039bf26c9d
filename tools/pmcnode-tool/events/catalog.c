// SPDX-License-Identifier: GPL-2.0
/* Names and errata from events.catalog, the file that is shipped beside the bundles. */
#include "events/spec.h"
#include "events/target.h"
#include "util/parse.h"
#include "util/search_path.h"

#define CATALOG_FILE	"events.catalog"
#define CATALOG_LIMIT	(1 << 20)

/**
 * struct catalog - the state while the catalog is read
 * @target: whose codes to keep, and where
 * @cpu: its CPU
 * @event: the one that the next codes belong to, or NULL
 * @errata: the errata that they have instead, or NULL
 */
struct catalog {
	struct target *target;
	const char *cpu;
	struct named_event *event;
	char *errata;
};

/* "event=0x03,umask=0x08 on skylake ice-lake" */
static bool parse_code(struct catalog *catalog, const char *terms, char *rest, GError **error)
{
	const struct core *core = catalog->target->core;
	g_autofree char *text = NULL;
	struct event_spec *spec;
	bool ours = false;

	if ((!catalog->event && !catalog->errata) || strcmp(take_word(&rest), "on") || !*rest)
		return fail(error, "expected 'event NAME', 'errata NAMES' or 'CODE on CPU...'");
	while (*rest) {
		const char *name = take_word(&rest);

		if (!core_check_name(name, error))
			return false;
		ours |= core_is(core, catalog->cpu, name);
	}
	if (!ours)
		return true;
	text = g_strconcat("cpu/", terms, "/", NULL);
	spec = spec_parse(text, error);
	if (!spec)
		return false;

	if (catalog->errata) {
		target_add_errata(catalog->target, spec->select, catalog->errata);
	} else {
		catalog->event->present = true;
		catalog->event->encoding = core_encode(core, spec->select);
		/* On an unknown core only the architectural events get here. */
		catalog->event->encoding.guessed = false;
	}
	spec_free(spec);
	return true;
}

static bool parse_entry(char *rest, unsigned int line G_GNUC_UNUSED, void *data, GError **error)
{
	const char *word = take_word(&rest);
	struct catalog *catalog = data;

	if (!strcmp(word, "event")) {
		word = take_word(&rest);
		catalog->event = event_table_add(catalog->target->catalog, word, rest, "pmcnode");
		g_clear_pointer(&catalog->errata, g_free);
	} else if (!strcmp(word, "errata")) {
		g_free(catalog->errata);
		catalog->errata = g_strdup(rest);
	} else {
		return parse_code(catalog, word, rest, error);
	}
	return true;
}

bool catalog_load(struct target *target, const char *cpu, GError **error)
{
	g_autofree char *path = search_path_find(CATALOG_FILE);
	struct catalog catalog = { .target = target, .cpu = cpu };
	g_autoptr(GString) text = NULL;
	bool good;

	if (!path) {
		g_autofree char *shipped = shipped_bundles();

		return fail(error,
			    "cannot find %s in %s; install the tool again, or name its bundles directory in %s",
			    CATALOG_FILE, shipped, BUNDLE_PATH_VARIABLE);
	}
	text = read_text_file(path, CATALOG_LIMIT, error);
	good = text && parse_statements(path, text, parse_entry, &catalog, error);
	g_free(catalog.errata);
	return good;
}
