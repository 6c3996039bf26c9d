// SPDX-License-Identifier: GPL-2.0
/* pmcnode-tool list bundles */
#include "bundle/lookup.h"
#include "bundle/resolve.h"
#include "commands/list.h"

static const char *scope_name(unsigned int scopes)
{
	if (scopes == (SCOPE_NODE | SCOPE_THREAD))
		return "node, thread";
	if (scopes == SCOPE_NODE)
		return "node";
	return scopes == SCOPE_THREAD ? "thread" : "system";
}

static const struct statement *column_of(const struct resolved_bundle *resolved, int symbol)
{
	for (unsigned int t = 0; t < resolved->nr_cores; t++)
		if (resolved->on[t].variant.columns[symbol])
			return resolved->on[t].variant.columns[symbol];
	return NULL;
}

static void add_columns(struct json_object *columns, const struct resolved_bundle *resolved)
{
	const struct symbols *keys = &resolved->file->columns;

	for (unsigned int i = 0; i < keys->count; i++) {
		const struct statement *column = column_of(resolved, i);
		g_autofree char *metric = NULL;

		if (!column)
			continue;
		metric = g_strconcat(resolved->name, ".", keys->names[i], NULL);
		list_add_object(columns, metric, column->text);
	}
}

static void add_name(struct json_object *bundle, const char *key, const char *name)
{
	tree_add_string(json_object_object_get(bundle, key), name);
}

static void add_core(struct json_object *bundle, const struct resolved_core *core,
		     const struct names *names, unsigned int t)
{
	const struct definitions *plain = &core->variant.views[VIEW_PLAIN];
	struct json_object *events = json_object_object_get(bundle, "events");

	if (core->variant.unit) {
		tree_set_string(bundle, "unit", core->variant.unit);
		for (int symbol = -1; next_bit(plain->events, &symbol);)
			add_name(bundle, "uncore", plain->of[symbol]->text);
	}
	for (int symbol = -1; next_bit(core->absent, &symbol);)
		add_name(bundle, "not_measured", core->events[symbol]->key);
	for (int symbol = -1; next_bit(core->counted, &symbol);) {
		const struct event *event = core->events[symbol];

		if (event->software != NOT_SOFTWARE)
			add_name(bundle, "software", event->key);
		else
			list_set_encoding(list_add_object(events, event->key,
							  event->on[t].description),
					  &names->targets[t], &event->on[t].encoding);
	}
}

static void add_bundle(struct listing *listing, const struct resolved_bundle *resolved)
{
	static const char *const arrays[] = {
		"events", "software", "uncore", "not_measured",
	};
	const struct bundle_file *file = resolved->file;
	struct json_object *bundle;

	bundle = list_add_object(listing->json, resolved->name, file->description ?: "");
	tree_set_string(bundle, "scope", scope_name(file->scopes));
	tree_set_string(bundle, "file", file->origin);
	for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
		tree_set_array(bundle, arrays[i]);
	for (unsigned int t = 0; t < resolved->nr_cores; t++)
		add_core(bundle, &resolved->on[t], listing->names, t);
	add_columns(tree_set_array(bundle, "columns"), resolved);
}

static void print_event(struct listing *listing, const char *name,
			const struct event *event, unsigned int t)
{
	const struct placement *on = &event->on[t];
	g_autofree char *detail = NULL;

	if (event->software != NOT_SOFTWARE)
		detail = g_strdup("software");
	else if (on->absence)
		detail = g_strdup("not measured");
	else
		detail = list_encoding_text(&listing->names->targets[t], &on->encoding);
	g_string_append_printf(listing->text, "  event %s %s  [%s]\n", name,
			       event->key, detail);
}

/* The statements that hold on one target, as a bundle file would have them. */
static void print_core(struct listing *listing, const struct resolved_bundle *resolved,
		       unsigned int t)
{
	const struct bundle_file *file = resolved->file;
	const struct resolved_core *core = &resolved->on[t];
	const struct definitions *views = core->variant.views;

	if (core->variant.unit)
		g_string_append_printf(listing->text, "  unit %s\n", core->variant.unit);
	for (int symbol = -1; next_bit(views[VIEW_PLAIN].events, &symbol);) {
		if (core->events[symbol])
			print_event(listing, file->names.names[symbol],
				    core->events[symbol], t);
		else
			list_paragraph(listing, 2, views[VIEW_PLAIN].of[symbol]->source);
	}
	for (int view = 0; view < NR_VIEWS; view++)
		for (unsigned int i = 0; i < views[view].nr_lets; i++)
			if (view == VIEW_PLAIN ||
			    views[view].lets[i]->kind == STATEMENT_THREAD)
				list_paragraph(listing, 2, views[view].lets[i]->source);
	for (int i = 0; i < BUNDLE_MAX_COLUMNS; i++)
		if (core->variant.columns[i])
			list_paragraph(listing, 2, core->variant.columns[i]->source);

	for (unsigned int i = 0; i < file->statements->len; i++) {
		const struct statement *statement = file->statements->pdata[i];

		if (statement->kind == STATEMENT_FOOTER &&
		    variant_has(&core->variant, statement))
			list_paragraph(listing, 2, statement->source);
	}
}

static void print_bundle(struct listing *listing, const struct resolved_bundle *resolved)
{
	const struct bundle_file *file = resolved->file;
	GString *text = listing->text;

	g_string_append_printf(text, "%s%s (%s)\n", text->len ? "\n" : "",
			       resolved->name, scope_name(file->scopes));
	list_paragraph(listing, 2, file->description ?: "");
	list_paragraph(listing, 2, file->origin);
	for (unsigned int t = 0; t < resolved->nr_cores; t++) {
		uint32_t core_type = listing->names->targets[t].pmu.core_type;

		g_string_append_printf(text, "\nOn %s", listing->names->machine.cpu);
		if (resolved->nr_cores > 1)
			g_string_append_printf(text, ", %ss", core_type_name(core_type));
		g_string_append(text, ":\n");
		print_core(listing, resolved, t);
	}
}

static void print_summary(struct listing *listing, const struct resolved_bundle *resolved)
{
	g_string_append_printf(listing->text, "%s (%s)\n", resolved->name,
			       scope_name(resolved->file->scopes));
	list_paragraph(listing, 4, resolved->file->description ?: "");
}

/* One broken file must not hide the others. */
static void list_all(struct listing *listing)
{
	g_auto(GStrv) names = bundle_names();

	for (char **name = names; *name; name++) {
		g_autoptr(GError) cause = NULL;
		struct resolved_bundle *resolved = resolved_open(listing->names, *name, 0, &cause);

		if (!resolved)
			notice("%s", cause->message);
		else if (resolved->available && listing->json)
			add_bundle(listing, resolved);
		else if (resolved->available)
			print_summary(listing, resolved);
		resolved_free(resolved);
	}
}

static bool list_one(struct listing *listing, const char *name, GError **error)
{
	struct resolved_bundle *resolved = resolved_open(listing->names, name, 0, error);
	bool good;

	if (!resolved)
		return false;
	good = resolved->available || resolved_refuse(resolved, listing->names, error);
	if (good && listing->json)
		add_bundle(listing, resolved);
	else if (good)
		print_bundle(listing, resolved);
	resolved_free(resolved);
	return good;
}

bool list_bundles(struct listing *listing, GError **error)
{
	if (!*listing->words || !g_ascii_strcasecmp(*listing->words, "all")) {
		list_all(listing);
		return true;
	}
	for (char **name = listing->words; *name; name++)
		if (!list_one(listing, *name, error))
			return false;
	return true;
}
