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

static const struct statement *column_of(const struct fitting *fitting, int symbol)
{
	for (unsigned int t = 0; t < fitting->nr_fits; t++)
		if (fitting->on[t].variant.columns[symbol])
			return fitting->on[t].variant.columns[symbol];
	return NULL;
}

static void add_columns(struct json_object *columns, const struct fitting *fitting)
{
	const struct symbols *keys = &fitting->recipe->columns;

	for (unsigned int i = 0; i < keys->count; i++) {
		const struct statement *column = column_of(fitting, i);
		g_autofree char *metric = NULL;

		if (!column)
			continue;
		metric = g_strconcat(fitting->name, ".", keys->names[i], NULL);
		list_add_object(columns, metric, column->text);
	}
}

static void add_name(struct json_object *bundle, const char *key, const char *name)
{
	json_object_array_add(json_object_object_get(bundle, key),
			      json_object_new_string(name));
}

static void add_fit(struct json_object *bundle, const struct fit *fit,
		    const struct names *names, unsigned int t)
{
	const struct definitions *plain = &fit->variant.views[VIEW_PLAIN];
	struct json_object *events = json_object_object_get(bundle, "events");

	if (fit->variant.unit) {
		list_set_string(bundle, "unit", fit->variant.unit);
		for (int symbol = -1; next_bit(plain->events, &symbol);)
			add_name(bundle, "uncore", plain->of[symbol]->text);
	}
	for (int symbol = -1; next_bit(fit->absent, &symbol);)
		add_name(bundle, "not_measured", fit->events[symbol]->key);
	for (int symbol = -1; next_bit(fit->counted, &symbol);) {
		const struct event *event = fit->events[symbol];

		if (event->software != NOT_SOFTWARE)
			add_name(bundle, "software", event->key);
		else
			list_set_encoding(list_add_object(events, event->key,
							  event->on[t].description),
					  &names->targets[t], &event->on[t].encoding);
	}
}

static void add_bundle(struct listing *listing, const struct fitting *fitting)
{
	static const char *const arrays[] = {
		"events", "software", "uncore", "not_measured",
	};
	const struct recipe *recipe = fitting->recipe;
	g_autofree char *file = g_utf8_make_valid(recipe->origin, -1);
	struct json_object *bundle;

	bundle = list_add_object(listing->json, fitting->name, recipe->description ?: "");
	list_set_string(bundle, "scope", scope_name(recipe->scopes));
	list_set_string(bundle, "file", file);
	for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
		list_set_array(bundle, arrays[i]);
	for (unsigned int t = 0; t < fitting->nr_fits; t++)
		add_fit(bundle, &fitting->on[t], listing->names, t);
	add_columns(list_set_array(bundle, "columns"), fitting);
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
static void print_fit(struct listing *listing, const struct fitting *fitting,
		      unsigned int t)
{
	const struct recipe *recipe = fitting->recipe;
	const struct fit *fit = &fitting->on[t];
	const struct definitions *views = fit->variant.views;

	if (fit->variant.unit)
		g_string_append_printf(listing->text, "  unit %s\n", fit->variant.unit);
	for (int symbol = -1; next_bit(views[VIEW_PLAIN].events, &symbol);) {
		if (fit->events[symbol])
			print_event(listing, recipe->names.names[symbol],
				    fit->events[symbol], t);
		else
			list_paragraph(listing, 2, views[VIEW_PLAIN].of[symbol]->source);
	}
	for (int view = 0; view < NR_VIEWS; view++)
		for (unsigned int i = 0; i < views[view].nr_lets; i++)
			if (view == VIEW_PLAIN ||
			    views[view].lets[i]->kind == STATEMENT_THREAD)
				list_paragraph(listing, 2, views[view].lets[i]->source);
	for (int i = 0; i < BUNDLE_MAX_COLUMNS; i++)
		if (fit->variant.columns[i])
			list_paragraph(listing, 2, fit->variant.columns[i]->source);

	for (unsigned int i = 0; i < recipe->statements->len; i++) {
		const struct statement *statement = recipe->statements->pdata[i];

		if (statement->kind == STATEMENT_FOOTER &&
		    variant_has(&fit->variant, statement))
			list_paragraph(listing, 2, statement->source);
	}
}

static void print_bundle(struct listing *listing, const struct fitting *fitting)
{
	const struct recipe *recipe = fitting->recipe;
	GString *text = listing->text;

	g_string_append_printf(text, "%s%s (%s)\n", text->len ? "\n" : "",
			       fitting->name, scope_name(recipe->scopes));
	list_paragraph(listing, 2, recipe->description ?: "");
	list_paragraph(listing, 2, recipe->origin);
	for (unsigned int t = 0; t < fitting->nr_fits; t++) {
		uint32_t core_type = listing->names->targets[t].pmu.core_type;

		g_string_append_printf(text, "\nOn %s", listing->names->machine.cpu);
		if (fitting->nr_fits > 1)
			g_string_append_printf(text, ", %ss", core_type_name(core_type));
		g_string_append(text, ":\n");
		print_fit(listing, fitting, t);
	}
}

static void print_summary(struct listing *listing, const struct fitting *fitting)
{
	g_string_append_printf(listing->text, "%s (%s)\n", fitting->name,
			       scope_name(fitting->recipe->scopes));
	list_paragraph(listing, 4, fitting->recipe->description ?: "");
}

/* One broken file must not hide the others. */
static void list_all(struct listing *listing)
{
	g_auto(GStrv) names = library_names();

	for (char **name = names; *name; name++) {
		g_autoptr(GError) cause = NULL;
		struct fitting *fitting = fitting_open(listing->names, *name, 0, &cause);

		if (!fitting)
			notice("%s", cause->message);
		else if (fitting->offered && listing->json)
			add_bundle(listing, fitting);
		else if (fitting->offered)
			print_summary(listing, fitting);
		fitting_free(fitting);
	}
}

static bool list_one(struct listing *listing, const char *name, GError **error)
{
	struct fitting *fitting = fitting_open(listing->names, name, 0, error);
	bool good;

	if (!fitting)
		return false;
	good = fitting->offered || fitting_refuse(fitting, listing->names, error);
	if (good && listing->json)
		add_bundle(listing, fitting);
	else if (good)
		print_bundle(listing, fitting);
	fitting_free(fitting);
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
