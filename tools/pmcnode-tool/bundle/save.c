// SPDX-License-Identifier: GPL-2.0
/* Writes a fitted bundle as the text that a result carries. */
#include "bundle/resolve.h"

static void save_finding(GString *text, const struct statement *finding,
			 GHashTable *offered)
{
	const char *lead = " next";

	g_string_append(text, finding->source);
	for (char **name = finding->next; name && *name; name++) {
		if (g_hash_table_contains(offered, *name)) {
			g_string_append_printf(text, "%s %s", lead, *name);
			lead = "";
		}
	}
	g_string_append_c(text, '\n');
}

/* Whether the variant has every column that @finding may name. */
static bool has_columns(const struct variant *variant,
			const struct statement *finding)
{
	for (int column = -1; next_bit(finding->columns, &column);)
		if (!variant->columns[column])
			return false;
	return true;
}

static void save_names(GString *text, const struct recipe *recipe,
		       const struct fit *fit)
{
	const struct definitions *views = fit->variant.views;

	for (unsigned int i = 0; i < recipe->names.count; i++) {
		const struct statement *plain = views[VIEW_PLAIN].of[i];
		const struct statement *thread = views[VIEW_THREAD].of[i];

		if (plain && plain->kind == STATEMENT_EVENT)
			g_string_append_printf(text, "event %s = %s\n",
					       recipe->names.names[i],
					       fit->events[i] ? fit->events[i]->key :
								plain->text);
		else if (plain)
			g_string_append_printf(text, "%s\n", plain->source);
		if (thread != plain)
			g_string_append_printf(text, "%s\n", thread->source);
	}
}

static void save_fit(GString *text, const struct recipe *recipe,
		     const struct fit *fit, GHashTable *offered)
{
	const struct variant *variant = &fit->variant;

	if (fit->reads_metrics)
		g_string_append_printf(text, "metrics %u\n", fit->nr_metrics);
	save_names(text, recipe, fit);
	for (int i = 0; i < BUNDLE_MAX_COLUMNS; i++)
		if (variant->columns[i])
			g_string_append_printf(text, "%s\n", variant->columns[i]->source);

	for (unsigned int i = 0; i < recipe->statements->len; i++) {
		const struct statement *statement = recipe->statements->pdata[i];

		if (!variant_has(variant, statement))
			continue;
		if (statement->kind == STATEMENT_FOOTER)
			g_string_append_printf(text, "%s\n", statement->source);
		if (statement->kind == STATEMENT_FINDING &&
		    has_columns(variant, statement))
			save_finding(text, statement, offered);
	}
}

char *fitting_save(const struct fitting *fitting, const unsigned int *first_set,
		   GHashTable *offered)
{
	const struct recipe *recipe = fitting->recipe;
	GString *text = g_string_new(NULL);

	g_string_printf(text, "format %d\nname %s\n%sdescription %s\nscope%s%s%s\n",
			RECIPE_FORMAT, fitting->name, recipe->ratio ? "ratio\n" : "",
			recipe->description ?: "",
			recipe->scopes & SCOPE_NODE ? " node" : "",
			recipe->scopes & SCOPE_THREAD ? " thread" : "",
			recipe->scopes & SCOPE_SYSTEM ? " system" : "");
	for (unsigned int t = 0; t < fitting->nr_fits; t++) {
		if (fitting->nr_fits > 1)
			g_string_append_printf(text, "sets %u %u\n", first_set[t],
					       MAX(first_set[t + 1], 1) - 1);
		save_fit(text, recipe, &fitting->on[t], offered);
	}
	return g_string_free(text, FALSE);
}
