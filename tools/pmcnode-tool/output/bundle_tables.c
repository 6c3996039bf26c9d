// SPDX-License-Identifier: GPL-2.0
/* A table for each bundle. */
#include "output/builder.h"

static struct table *bundle_table(const struct bundle *bundle, const char *corner)
{
	g_autofree char *title = g_strconcat(bundle->name,
					     *bundle->description ? ": " : "",
					     bundle->description, NULL);
	struct table *table = table_new(title, corner);

	for (unsigned int i = 0; i < bundle->nr_columns; i++)
		table_add_column(table, bundle->columns[i].heading);
	for (const char *const *line = bundle->footer; *line; line++)
		table_add_footer(table, *line);
	return table;
}

static void add_bundle_row(struct table *table, const struct bundle *bundle,
			   const char *name, const struct bundle_value *values)
{
	table_add_row(table, name);
	for (unsigned int i = 0; i < bundle->nr_columns; i++)
		table_add_value(table, &values[i], bundle->columns[i].decimals);
}

static bool any_known(const struct bundle *bundle,
		      const struct bundle_value *values)
{
	for (unsigned int i = 0; i < bundle->nr_columns; i++)
		if (values[i].known)
			return true;
	return false;
}

static void add_bundle(const struct builder *b, const struct bundle *bundle)
{
	struct bundle_value values[BUNDLE_MAX_COLUMNS];
	bool by_node = bundle->scopes & SCOPE_NODE;
	struct table *table = bundle_table(bundle, by_node ? "Node" : "Thread");

	for_each_node(b) {
		if (!by_node || !node_was_busy(node))
			continue;
		bundle_node_values(bundle, node, values);
		add_bundle_row(table, bundle, node->name, values);
	}
	if (bundle->scopes & SCOPE_THREAD) {
		bundle_thread_values(bundle, b->thread, values);
		if (!by_node)
			add_bundle_row(table, bundle, b->thread->name, values);
		else if (any_known(bundle, values))
			add_bundle_row(table, bundle, "(whole thread)", values);
	}
	keep_if_filled(b->section, table);
}

void add_bundle_tables(const struct builder *b)
{
	for (unsigned int i = 0; i < b->metrics->bundles->len; i++) {
		const struct bundle *bundle = b->metrics->bundles->pdata[i];

		if (!bundle->ratio)
			add_bundle(b, bundle);
	}
}

void add_system_tables(struct section *section, const struct result *result,
		       const struct metrics *metrics)
{
	struct bundle_value values[BUNDLE_MAX_COLUMNS];

	for (unsigned int i = 0; i < metrics->bundles->len; i++) {
		const struct bundle *bundle = metrics->bundles->pdata[i];
		struct table *table;

		if (!(bundle->scopes & SCOPE_SYSTEM))
			continue;
		table = bundle_table(bundle, "Unit");
		for (unsigned int r = 0; r < result->system->len; r++) {
			const struct system_row *row = result->system->pdata[r];

			if (strcmp(row->bundle, bundle->name))
				continue;
			bundle_system_values(bundle, row, values);
			add_bundle_row(table, bundle, row->unit, values);
		}
		if (!table->names->len)
			notes_add(section->notes, "%s: not measured", bundle->name);
		keep_if_filled(section, table);
	}
}
