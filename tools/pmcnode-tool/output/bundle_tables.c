// SPDX-License-Identifier: GPL-2.0
/* A table for each bundle. */
#include "output/section.h"

static struct table *bundle_table(struct page *page, const struct bundle *bundle,
				  const char *corner)
{
	struct table *table = table_new(page_text(page, "%s%s%s", bundle->name,
						  *bundle->description ? ": " : "",
						  bundle->description), corner);

	for (const char *const *line = bundle->footer; *line; line++)
		table_add_footer(table, *line);
	table->no_figure = "- an event was not measured, or there was nothing to divide by";
	return table;
}

static void add_row(struct table *table, const struct bundle *bundle, const char *name,
		    const struct bundle_value *values)
{
	table_add_row(table, name);
	for (unsigned int i = 0; i < bundle->nr_columns; i++) {
		const char *heading = bundle->columns[i].heading;

		/* A bundle's calls leave out the empty ones, which the runtime table's include. */
		table_add_value(under(table, "%s", strcmp(heading, "Calls") ? heading :
				      "Busy Calls"),
				values[i], bundle->columns[i].decimals);
	}
}

static void put_bundle(const struct section *s, const struct bundle *bundle)
{
	struct bundle_value values[BUNDLE_MAX_COLUMNS];
	bool by_node = bundle->scopes & SCOPE_NODE;
	struct table *table = bundle_table(s->page, bundle, by_node ? "Node" : "Thread");

	for_each_node(s->nodes)
		if (node_was_busy(node) && bundle_node_values(bundle, node, values))
			add_row(table, bundle, node->name, values);
	if (bundle_thread_values(bundle, s->thread, values) &&
	    (!by_node || values_any_known(bundle, values)))
		add_row(table, bundle, by_node ? "(whole thread)" : s->thread->name, values);
	page_table(s->page, table);
}

void put_bundle_tables(const struct section *s)
{
	for_each_bundle(s->metrics->bundles)
		if (!bundle->ratio)
			put_bundle(s, bundle);
}

void put_system_tables(const struct section *s)
{
	struct bundle_value values[BUNDLE_MAX_COLUMNS];

	for_each_bundle(s->metrics->bundles) {
		struct table *table = bundle_table(s->page, bundle, "Unit");

		for_each_row(s->result->system)
			if (bundle_system_values(bundle, row, values))
				add_row(table, bundle, row->unit, values);
		if (bundle->scopes & SCOPE_SYSTEM && !table->names->len)
			notes_add(s->notes, "%s: not measured", bundle->name);
		page_table(s->page, table);
	}
}
