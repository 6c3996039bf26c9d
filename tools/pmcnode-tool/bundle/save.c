// SPDX-License-Identifier: GPL-2.0
/* Writes a resolved bundle as the text that a result carries. */
#include "bundle/resolve.h"

static void save_finding(GString *text, const struct statement *finding,
			 GHashTable *available)
{
	const char *lead = " next";

	g_string_append(text, finding->source);
	for (char **name = finding->next; name && *name; name++) {
		if (g_hash_table_contains(available, *name)) {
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

static void save_names(GString *text, const struct bundle_file *file,
		       const struct resolved_core *core)
{
	const struct definitions *views = core->variant.views;

	for (unsigned int i = 0; i < file->names.count; i++) {
		const struct statement *plain = views[VIEW_PLAIN].of[i];
		const struct statement *thread = views[VIEW_THREAD].of[i];

		if (plain && plain->kind == STATEMENT_EVENT)
			g_string_append_printf(text, "event %s = %s\n",
					       file->names.names[i],
					       core->events[i] ? core->events[i]->key :
								plain->text);
		else if (plain)
			g_string_append_printf(text, "%s\n", plain->source);
		if (thread != plain)
			g_string_append_printf(text, "%s\n", thread->source);
	}
}

static void save_core(GString *text, const struct bundle_file *file,
		      const struct resolved_core *core, GHashTable *available)
{
	const struct variant *variant = &core->variant;

	if (core->reads_metrics)
		g_string_append_printf(text, "metrics %u\n", core->nr_metrics);
	save_names(text, file, core);
	for (int i = 0; i < BUNDLE_MAX_COLUMNS; i++)
		if (variant->columns[i])
			g_string_append_printf(text, "%s\n", variant->columns[i]->source);

	for (unsigned int i = 0; i < file->statements->len; i++) {
		const struct statement *statement = file->statements->pdata[i];

		if (!variant_has(variant, statement))
			continue;
		if (statement->kind == STATEMENT_FOOTER)
			g_string_append_printf(text, "%s\n", statement->source);
		if (statement->kind == STATEMENT_FINDING &&
		    has_columns(variant, statement))
			save_finding(text, statement, available);
	}
}

char *resolved_save(const struct resolved_bundle *resolved, const unsigned int *first_set,
		    GHashTable *available)
{
	const struct bundle_file *file = resolved->file;
	GString *text = g_string_new(NULL);

	g_string_printf(text, "format %d\nname %s\n%sdescription %s\nscope%s%s%s\n",
			BUNDLE_FORMAT, resolved->name, file->ratio ? "ratio\n" : "",
			file->description ?: "",
			file->scopes & SCOPE_NODE ? " node" : "",
			file->scopes & SCOPE_THREAD ? " thread" : "",
			file->scopes & SCOPE_SYSTEM ? " system" : "");
	for (unsigned int t = 0; t < resolved->nr_cores; t++) {
		if (resolved->nr_cores > 1)
			g_string_append_printf(text, "sets %u %u\n", first_set[t],
					       MAX(first_set[t + 1], 1) - 1);
		save_core(text, file, &resolved->on[t], available);
	}
	return g_string_free(text, FALSE);
}
