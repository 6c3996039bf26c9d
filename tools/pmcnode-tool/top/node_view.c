// SPDX-License-Identifier: GPL-2.0
/* The node that Enter has opened in top: its functions and their lines. */
#include "output/profile_tables.h"
#include "top/view.h"
#include "util/printable.h"

static const struct thread *find_thread(const struct result *result, uint64_t serial)
{
	static GPtrArray no_nodes;
	static const struct thread gone = { .nodes = &no_nodes };

	for (unsigned int i = 0; i < result->threads->len; i++)
		if (((const struct thread *)result->threads->pdata[i])->serial == serial)
			return result->threads->pdata[i];
	return &gone;
}

static void show_table(struct view *view, const struct table *table, unsigned int width,
		       int height, struct frame *frame)
{
	g_autoptr(GString) text = g_string_new(NULL), legend = g_string_new("\n");
	g_auto(GStrv) lines = NULL;
	int nr_rows = table->names->len, first;

	for (unsigned int i = 0; i < table->footer->len; i++)
		text_wrap(legend, table->footer->pdata[i], width);
	table_print_band(table, width, 0, text);
	lines = g_strsplit(text->str, "\n", 0);
	frame->nr_headings = g_strv_length(lines) - 1 - nr_rows;

	view->page = CLAMP(height - (int)frame->nr_headings - 1 - (int)table->footer->len * 2,
			   1, nr_rows);
	view->first_line = CLAMP(view->first_line, 0, nr_rows - view->page);
	first = frame->nr_headings + view->first_line;
	g_string_truncate(text, 0);
	for (int i = 0; i < first + view->page; i++)
		if (i < (int)frame->nr_headings || i >= first)
			g_string_append_printf(text, "%s\n", lines[i]);
	append(text, legend->str);
	frame->lines = g_strsplit(text->str, "\n", 0);
}

void view_render_node(struct view *view, const struct result *result, unsigned int width,
		      unsigned int height, struct frame *frame)
{
	const struct thread *thread = find_thread(result, view->thread);
	g_autofree char *name = text_printable(view->node);
	struct table *table;

	*frame = (struct frame){ .cursor = -1 };
	if (!result->selection.profile) {
		frame->summary = g_strdup_printf("To see inside %s, run top or start with --profile",
						 name);
		frame->lines = g_new0(char *, 1);
		return;
	}
	table = profile_table(result, thread, (char *[]){ view->node, NULL });
	frame->summary = g_strdup_printf(table->names->len ? "Inside %s, in the last interval" :
					 "%s had no sample in the last interval", name);
	if (table->names->len)
		show_table(view, table, width, height, frame);
	else
		frame->lines = g_new0(char *, 1);
	table_free(table);
}
