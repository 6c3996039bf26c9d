// SPDX-License-Identifier: GPL-2.0
/* Names from events.catalog, the file that is shipped beside the bundles. */
#include "events/spec.h"
#include "events/target.h"
#include "util/parse.h"

#define CATALOG_FILE	"events.catalog"

/**
 * struct catalog - the state while the catalog is read
 * @target: whose codes to keep, and where
 * @cpu: its CPU
 * @event: the one that the next codes belong to, or NULL
 */
struct catalog {
	struct target *target;
	const char *cpu;
	struct named_event *event;
};

/* "event=0x03,umask=0x08 on skylake ice-lake" */
static bool parse_code(struct catalog *catalog, const char *terms, char *rest, GError **error)
{
	const struct core *core = catalog->target->core;
	g_autofree char *text = NULL;
	struct event_spec *spec;
	bool ours = false;

	if (!catalog->event || strcmp(take_word(&rest), "on") || !*rest)
		return fail(error, "expected 'event NAME' or 'CODE on CPU...'");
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

	catalog->event->present = true;
	catalog->event->encoding = core_encode(core, spec->select);
	/* On an unknown core only the architectural events get here. */
	catalog->event->encoding.guessed = false;
	spec_free(spec);
	return true;
}

static bool parse_entry(char *rest, unsigned int line G_GNUC_UNUSED, void *data, GError **error)
{
	const char *word = take_word(&rest);
	struct catalog *catalog = data;

	if (strcmp(word, "event"))
		return parse_code(catalog, word, rest, error);
	word = take_word(&rest);
	catalog->event = event_table_add(catalog->target->catalog, word, rest, "pmcnode");
	return true;
}

bool catalog_load(struct target *target, const char *cpu, GError **error)
{
	g_autoptr(GString) text = shipped_read(CATALOG_FILE, error);
	struct catalog catalog = { .target = target, .cpu = cpu };

	return text && parse_statements(CATALOG_FILE, text, parse_entry, &catalog, error);
}
