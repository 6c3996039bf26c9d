// SPDX-License-Identifier: GPL-2.0
/* Putting a section together from its tables and notes. */
#include "output/builder.h"
#include "util/printable.h"

static struct section *section_new(char *title)
{
	struct section *section = g_new0(struct section, 1);

	section->title = text_printable(title);
	section->warnings = notes_new();
	section->tables = g_ptr_array_new_with_free_func((GDestroyNotify)table_free);
	section->notes = notes_new();
	g_free(title);
	return section;
}

void section_free(struct section *section)
{
	g_ptr_array_unref(section->warnings);
	g_ptr_array_unref(section->tables);
	g_ptr_array_unref(section->notes);
	g_free(section->title);
	g_free(section);
}

unsigned int section_marks(const struct section *section)
{
	unsigned int marks = 0;

	for (unsigned int i = 0; i < section->tables->len; i++)
		marks |= ((struct table *)section->tables->pdata[i])->marks;
	return marks;
}

void keep_if_filled(struct section *section, struct table *table)
{
	if (table->names->len)
		g_ptr_array_add(section->tables, table);
	else
		table_free(table);
}

void add_event_columns(struct table *table, const struct metrics *metrics,
		       unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		table_add_column(table, metrics->all[METRIC_FIRST_EVENT + i].name);
}

static char *title_of(const struct result *result, const struct thread *thread)
{
	GString *title = g_string_new(thread->name);

	if (thread->tid)
		g_string_append_printf(title, " (tid %u)", thread->tid);
	if (thread->program)
		g_string_append_printf(title, " of %s", thread->program);
	if (thread->pid)
		g_string_append_printf(title, " (pid %u)", thread->pid);
	if (result->machine.modelled)
		append(title, ", modelled");
	return g_string_free(title, FALSE);
}

struct section *section_of_thread(const struct result *result,
				  const struct metrics *metrics,
				  const struct thread *thread, bool max)
{
	struct builder b = {
		.section = section_new(title_of(result, thread)),
		.metrics = metrics,
		.thread = thread,
		.nodes = thread_by_cost(thread),
		.nr_events = metrics->nr_asked,
	};

	notes_add_warnings(b.section->warnings, thread);
	add_runtime_tables(&b, max);
	add_bundle_tables(&b);
	add_tails_tables(&b, max);

	if (thread->nodes->len)
		notes_add_coverage(b.section->notes, result, metrics, thread);
	else
		notes_add(b.section->notes, "No node ran.");
	g_free(b.nodes);
	return b.section;
}

struct section *section_of_system(const struct result *result,
				  const struct metrics *metrics)
{
	struct section *section = section_new(g_strdup(result->machine.modelled ?
						       "system, modelled" : "system"));

	add_system_tables(section, result, metrics);
	return section;
}
