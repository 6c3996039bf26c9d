// SPDX-License-Identifier: GPL-2.0
/* pmcnode-tool list bundles */
#include "bundle/resolve.h"
#include "commands/list.h"

/* The hardware events in full, and the others by name. */
static void put_events(struct listing *listing, const struct resolved_bundle *resolved)
{
	g_autoptr(GPtrArray) software = g_ptr_array_new(), uncore = g_ptr_array_new();
	g_autoptr(GPtrArray) absent = g_ptr_array_new();

	put_array(listing->json, "events");
	for (unsigned int t = 0; t < resolved->nr_cores; t++) {
		const struct resolved_core *core = &resolved->on[t];
		const struct definitions *plain = &core->variant.views[VIEW_PLAIN];

		for (int symbol = -1; next_bit(plain->events, &symbol);) {
			struct event *event = core->events[symbol];

			if (!event) {
				g_ptr_array_add(uncore, plain->of[symbol]->text);
			} else if (core->absent & SYMBOL_BIT(symbol)) {
				g_ptr_array_add(absent, event->key);
			} else if (!(core->counted & SYMBOL_BIT(symbol))) {
				continue;
			} else if (event->software != NOT_SOFTWARE) {
				g_ptr_array_add(software, event->key);
			} else {
				list_open(listing, event->key, event->on[t].description);
				list_put_encoding(listing->json, &listing->names->targets[t],
						  &event->on[t].encoding);
				put_end(listing->json);
			}
		}
	}
	put_end(listing->json);
	put_strings(listing->json, "software", software);
	put_strings(listing->json, "uncore", uncore);
	put_strings(listing->json, "not_measured", absent);
}

static void put_bundle(struct listing *listing, const struct resolved_bundle *resolved)
{
	const struct bundle_file *file = resolved->file;

	list_open(listing, resolved->name, file->description ?: "");
	put_string(listing->json, "scope", scope_name(file->scopes));
	put_string(listing->json, "file", file->origin);
	put_events(listing, resolved);
	if (resolved->on[0].variant.unit)
		put_string(listing->json, "unit", resolved->on[0].variant.unit);

	put_array(listing->json, "columns");
	for (unsigned int i = 0; i < file->columns.count; i++) {
		g_autofree char *metric = g_strjoin(".", resolved->name, file->columns.names[i],
						    NULL);
		const struct statement *column = NULL;

		for (unsigned int t = 0; !column && t < resolved->nr_cores; t++)
			column = resolved->on[t].variant.columns[i];
		if (!column)
			continue;
		list_open(listing, metric, column->text);
		put_end(listing->json);
	}
	put_end(listing->json);
	put_end(listing->json);
}

static void print_event(struct listing *listing, const char *name, const struct event *event,
			unsigned int t)
{
	const struct placement *on = &event->on[t];
	g_autofree char *code = list_encoding_text(&listing->names->targets[t], &on->encoding);

	g_string_append_printf(listing->text, "  event %s %s  [%s]\n", name, event->key,
			       event->software != NOT_SOFTWARE ? "software" :
			       on->absence ? "not measured" : code);
}

/* The statements that hold on one target, as a bundle file would have them. */
static void print_core(struct listing *listing, const struct resolved_bundle *resolved,
		       unsigned int t)
{
	const struct resolved_core *core = &resolved->on[t];
	g_autoptr(GPtrArray) statements = variant_statements(&core->variant, resolved->file);
	const struct target *target = &listing->names->targets[t];

	g_string_append_printf(listing->text, "\nOn %s", target->cpu);
	if (resolved->nr_cores > 1)
		g_string_append_printf(listing->text, ", %ss",
				       core_type_name(target->pmu.core_type));
	g_string_append(listing->text, ":\n");
	if (core->variant.unit)
		g_string_append_printf(listing->text, "  unit %s\n", core->variant.unit);
	for (unsigned int i = 0; i < statements->len; i++) {
		const struct statement *statement = statements->pdata[i];

		if (statement->kind == STATEMENT_EVENT && core->events[statement->symbol])
			print_event(listing, resolved->file->names.names[statement->symbol],
				    core->events[statement->symbol], t);
		else if (statement->kind != STATEMENT_FINDING)
			list_paragraph(listing, 2, statement->source);
	}
}

static void list_bundle(struct listing *listing, const struct resolved_bundle *resolved, bool whole)
{
	const struct bundle_file *file = resolved->file;

	put_bundle(listing, resolved);
	append_item(listing->text, whole ? "\n" : "", "%s (%s)\n", resolved->name,
		    scope_name(file->scopes));
	list_paragraph(listing, whole ? 2 : 4, file->description ?: "");
	if (!whole)
		return;
	list_paragraph(listing, 2, file->origin);
	for (unsigned int t = 0; t < resolved->nr_cores; t++)
		print_core(listing, resolved, t);
}

bool list_bundles(struct listing *listing, GError **error)
{
	if (!*listing->words || !g_ascii_strcasecmp(*listing->words, "all")) {
		g_autoptr(GPtrArray) all = resolved_open_all(listing->names, 0);

		for (unsigned int i = 0; i < all->len; i++)
			list_bundle(listing, all->pdata[i], false);
		return true;
	}
	for (char **name = listing->words; *name; name++) {
		struct resolved_bundle *resolved = resolved_open(listing->names, *name, 0, error);

		if (!resolved)
			return false;
		list_bundle(listing, resolved, true);
	}
	return true;
}
