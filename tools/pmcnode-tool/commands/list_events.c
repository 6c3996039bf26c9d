// SPDX-License-Identifier: GPL-2.0
/* pmcnode-tool list events */
#include "commands/list.h"

#define DESCRIPTION_INDENT	6

/**
 * struct chapter - a run of events under one title
 * @listing: where they go
 * @title: to print before the first of them, then NULL
 */
struct chapter {
	struct listing *listing;
	const char *title;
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

static void print_event(struct chapter *chapter, const char *name,
			const char *detail, const char *description)
{
	GString *text = chapter->listing->text;

	if (chapter->title)
		g_string_append_printf(text, "%s%s:\n", text->len ? "\n" : "",
				       g_steal_pointer(&chapter->title));
	if (detail)
		g_string_append_printf(text, "  %s  [%s]\n", name, detail);
	else
		g_string_append_printf(text, "  %s\n", name);
	list_paragraph(chapter->listing, DESCRIPTION_INDENT, description);
}

static void list_builtin(struct listing *listing, const char *title,
			 const char *kind, int first, int end)
{
	struct chapter chapter = { listing, title };

	for (int i = first; i < end; i++) {
		const struct builtin_event *event = &builtin_events[i];

		if (!matches(listing->words, event->name, event->description))
			continue;
		if (listing->json)
			tree_set_string(list_add_object(listing->json, event->name,
							event->description),
					"kind", kind);
		else
			print_event(&chapter, event->name, NULL, event->description);
	}
}

static void list_event(struct chapter *chapter, const struct target *target,
		       const struct named_event *event)
{
	const char *obstacle = target_obstacle(target, &event->encoding);
	g_autofree char *detail = NULL;
	struct json_object *object;

	if (!chapter->listing->json) {
		detail = obstacle ? g_strconcat("refused: ", obstacle, NULL) :
				    list_encoding_text(target, &event->encoding);
		print_event(chapter, event->name, detail, event->description);
		return;
	}
	object = list_add_object(chapter->listing->json, event->name,
				 event->description);
	tree_set_string(object, "kind", "hardware");
	tree_set_string(object, "source", event->source);
	list_set_encoding(object, target, &event->encoding);
	if (obstacle)
		tree_set_string(object, "refused", obstacle);
}

static void list_target(struct listing *listing, const struct target *target)
{
	g_autoptr(GPtrArray) events = target_events(target);
	uint32_t core_type = target->pmu.core_type;
	g_autofree char *title = NULL;
	struct chapter chapter;

	title = g_strdup_printf("Hardware events of %s%s%s", listing->names->machine.cpu,
				core_type ? ", on a " : "",
				core_type ? core_type_name(core_type) : "");
	chapter = (struct chapter) { listing, title };
	for (unsigned int i = 0; i < events->len; i++) {
		const struct named_event *event = events->pdata[i];

		if (matches(listing->words, event->name, event->description) &&
		    !target_lacks(target, &event->encoding))
			list_event(&chapter, target, event);
	}
}

bool list_events(struct listing *listing, GError **error G_GNUC_UNUSED)
{
	const struct names *names = listing->names;
	bool sparse = false;

	list_builtin(listing, "Software events", "software", 0, FIRST_BUILTIN_RATIO);
	if (names->machine.nr_pmus)
		list_builtin(listing, "Ratios", "ratio", FIRST_BUILTIN_RATIO,
			     NR_BUILTIN_EVENTS);
	for (unsigned int t = 0; t < names->machine.nr_pmus; t++) {
		list_target(listing, &names->targets[t]);
		sparse |= !names->targets[t].tables && !names->targets[t].core->table &&
			  !names->targets[t].libpfm_pmu;
	}

	if (!listing->json && !listing->text->len)
		notice("no event matches");
	if (!listing->json && sparse)
		notice("no table of this CPU is built in; --event-tables gives all of its events");
	return true;
}
