// SPDX-License-Identifier: GPL-2.0
/* A table for each bundle. */
#include "output/section.h"

/* A bundle's calls leave out the empty ones, which the runtime table's Calls include. */
static const char *heading_of(const struct bundle_column *column)
{
	return strcmp(column->heading, "Calls") ? column->heading : "Busy Calls";
}

static struct table *bundle_table(const struct bundle *bundle, const char *corner)
{
	g_autofree char *title = g_strconcat(bundle->name,
					     *bundle->description ? ": " : "",
					     bundle->description, NULL);
	struct table *table = table_new(title, corner);

	for (unsigned int i = 0; i < bundle->nr_columns; i++)
		table_add_column(table, heading_of(&bundle->columns[i]));
	for (const char *const *line = bundle->footer; *line; line++)
		table_add_footer(table, *line);
	table->no_figure = "- an event was not measured, or there was nothing to divide by";
	return table;
}

static void add_bundle_row(struct table *table, const struct bundle *bundle,
			   const char *name, const struct bundle_value *values)
{
	table_add_row(table, name);
	for (unsigned int i = 0; i < bundle->nr_columns; i++)
		table_add_value(table, &values[i], bundle->columns[i].decimals);
}

static bool any_known(const struct bundle *bundle, const struct bundle_value *values)
{
	for (unsigned int i = 0; i < bundle->nr_columns; i++)
		if (values[i].known)
			return true;
	return false;
}

static void add_bundle(struct section *section, const struct bundle *bundle)
{
	struct bundle_value values[BUNDLE_MAX_COLUMNS];
	bool by_node = bundle->scopes & SCOPE_NODE;
	struct table *table = bundle_table(bundle, by_node ? "Node" : "Thread");

	for_each_node(section) {
		if (!by_node || !node_was_busy(node))
			continue;
		bundle_node_values(bundle, node, values);
		add_bundle_row(table, bundle, node->name, values);
	}
	if (bundle->scopes & SCOPE_THREAD) {
		bundle_thread_values(bundle, section->thread, values);
		if (!by_node)
			add_bundle_row(table, bundle, section->thread->name, values);
		else if (any_known(bundle, values))
			add_bundle_row(table, bundle, "(whole thread)", values);
	}
	section_add_table(section, table);
}

void add_bundle_tables(struct section *section)
{
	for (unsigned int i = 0; i < section->metrics->bundles->len; i++) {
		const struct bundle *bundle = section->metrics->bundles->pdata[i];

		if (!bundle->ratio)
			add_bundle(section, bundle);
	}
}

void add_system_tables(struct section *section)
{
	const GPtrArray *rows = section->result->system;
	struct bundle_value values[BUNDLE_MAX_COLUMNS];

	for (unsigned int i = 0; i < section->metrics->bundles->len; i++) {
		const struct bundle *bundle = section->metrics->bundles->pdata[i];
		struct table *table;

		if (!(bundle->scopes & SCOPE_SYSTEM))
			continue;
		table = bundle_table(bundle, "Unit");
		for (unsigned int r = 0; r < rows->len; r++) {
			const struct system_row *row = rows->pdata[r];

			if (strcmp(row->bundle, bundle->name))
				continue;
			bundle_system_values(bundle, row, values);
			add_bundle_row(table, bundle, row->unit, values);
		}
		if (!table->names->len)
			notes_add(section->notes, "%s: not measured", bundle->name);
		section_add_table(section, table);
	}
}
