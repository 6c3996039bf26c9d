// SPDX-License-Identifier: GPL-2.0
/* pmcnode-tool list events */
#include "commands/list.h"

#define DESCRIPTION_INDENT	6

static const char *const source_names[] = {
	[SOURCE_TABLES] = "tables",
	[SOURCE_PMCNODE] = "pmcnode",
	[SOURCE_PERF] = "perf",
	[SOURCE_LIBPFM] = "libpfm4",
};

static bool matches(char *const *words, const char *name, const char *description)
{
	for (; *words; words++) {
		g_autofree char *dotted = g_strdelimit(g_strdup(*words), ":", '.');

		if (!strcasestr(name, dotted) && !strcasestr(description, *words))
			return false;
	}
	return true;
}

/* Its object in the JSON is left open. */
static void open_event(struct listing *listing, const char *kind, const char *name,
		       const char *detail, const char *description)
{
	list_open(listing, name, description);
	put_string(listing->json, "kind", kind);
	if (listing->title)
		append_item(listing->text, "\n", "%s:\n", g_steal_pointer(&listing->title));
	g_string_append_printf(listing->text, "  %s%s\n", name, detail);
	list_paragraph(listing, DESCRIPTION_INDENT, description);
}

static void list_builtin(struct listing *listing, const char *title, const char *kind, int first,
			 int end)
{
	listing->title = title;
	for (int i = first; i < end; i++) {
		const struct builtin_event *event = &builtin_events[i];

		if (!matches(listing->words, event->name, event->description))
			continue;
		open_event(listing, kind, event->name, "", event->description);
		put_end(listing->json);
	}
}

static void list_event(struct listing *listing, const struct target *target,
		       const struct named_event *event)
{
	const char *obstacle = target_obstacle(target, &event->encoding);
	g_autofree char *code = list_encoding_text(target, &event->encoding);
	g_autofree char *detail = g_strdup_printf("  [%s%s]", obstacle ? "refused: " : "",
						  obstacle ?: code);

	open_event(listing, "hardware", event->name, detail, event->description);
	put_string(listing->json, "source", source_names[event->source]);
	list_put_encoding(listing->json, target, &event->encoding);
	if (obstacle)
		put_string(listing->json, "refused", obstacle);
	put_end(listing->json);
}

static void list_target(struct listing *listing, const struct target *target)
{
	g_autoptr(GPtrArray) events = target_events(target);
	uint32_t core_type = target->pmu.core_type;
	g_autofree char *title = g_strdup_printf("Hardware events of %s%s%s", target->cpu,
						 core_type ? ", on a " : "",
						 core_type ? core_type_name(core_type) : "");

	listing->title = title;
	for (unsigned int i = 0; i < events->len; i++) {
		const struct named_event *event = events->pdata[i];

		if (matches(listing->words, event->name, event->description) &&
		    !target_lacks(target, &event->encoding))
			list_event(listing, target, event);
	}
}

bool list_events(struct listing *listing, GError **error G_GNUC_UNUSED)
{
	const struct names *names = listing->names;
	bool sparse = false;

	list_builtin(listing, "Software events", "software", 0, FIRST_BUILTIN_RATIO);
	if (names->machine.nr_pmus)
		list_builtin(listing, "Ratios", "ratio", FIRST_BUILTIN_RATIO, NR_BUILTIN_EVENTS);
	for (unsigned int t = 0; t < names->machine.nr_pmus; t++) {
		const struct target *target = &names->targets[t];

		list_target(listing, target);
		sparse |= !target->has_tables && !target->core->table && !target->libpfm_pmu;
	}
	if (sparse)
		add_printf(names->notices,
			   "no table of this CPU is built in; --event-tables gives all of its events");
	return true;
}
