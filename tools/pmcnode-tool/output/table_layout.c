// SPDX-License-Identifier: GPL-2.0
/* Fitting a table to a terminal. */
#include "output/table.h"
#include "util/printable.h"

#define GAP			2
#define MAX_HEADING_WIDTH	120

/**
 * struct column - how one is laid out
 * @cells: the width of its widest cell
 * @width: with its heading, but without the gap before it
 * @lines: its heading, broken into lines
 * @nr_lines: how many
 */
struct column {
	unsigned int cells;
	unsigned int width;
	const char *lines[MAX_HEADING_LINES];
	unsigned int nr_lines;
};

/**
 * struct layout - a table, measured for a width
 * @table: which one
 * @width: to fit
 * @names: the width of the rows' names
 * @columns: one for each of the table's
 * @strings: owns the lines of their headings
 */
struct layout {
	const struct table *table;
	unsigned int width;
	unsigned int names;
	struct column *columns;
	GStringChunk *strings;
};

/* Where @text may next be broken: at a space, or after a word's joiner. */
static const char *next_break(const char *text)
{
	const char *end = text + strspn(text, " %");

	end += strcspn(end, " /._-,");
	if (!*end || *end == ' ')
		return end;
	/* One letter, as of "Calls/s", is not worth a line. */
	return end[1] && !end[2] ? end + 2 : end + 1;
}

/* Breaks @heading for @width. Returns false if that takes too many lines. */
static bool break_heading(const struct layout *layout, struct column *column,
			  const char *heading, unsigned int width)
{
	column->width = column->cells;
	for (column->nr_lines = 0; *heading && column->nr_lines < MAX_HEADING_LINES;) {
		const char *end = next_break(heading);
		g_autofree char *whole = NULL, *line = NULL;

		while (*end && next_break(end) - heading <= width)
			end = next_break(end);
		whole = g_strndup(heading, end - heading);
		line = text_shorten(whole, MAX(layout->width - layout->names, GAP + 3) - GAP);
		column->lines[column->nr_lines++] = g_string_chunk_insert(layout->strings, line);
		column->width = MAX(column->width, text_width(line));
		heading = end + strspn(end, " ");
	}
	return !*heading;
}

static void narrow_heading(const struct layout *layout, struct column *column,
			   const char *heading)
{
	g_autofree char *brief = text_shorten(heading, MAX_HEADING_WIDTH);
	unsigned int width = column->cells;

	while (!break_heading(layout, column, brief, width))
		width++;
	/* Now that its width is settled, use no more lines than that needs. */
	break_heading(layout, column, brief, MAX(column->width, width));
}

static struct layout lay_out(const struct table *table, unsigned int width)
{
	struct layout layout = {
		table, width, text_width(table->corner),
		g_new0(struct column, table->headings->len), g_string_chunk_new(256),
	};
	size_t total = 0;

	for (unsigned int row = 0; row < table->names->len; row++)
		layout.names = MAX(layout.names, text_width(table->names->pdata[row]));
	for (unsigned int i = 0; i < table->headings->len; i++) {
		struct column *column = &layout.columns[i];

		for (unsigned int row = 0; row < table->names->len; row++)
			column->cells = MAX(column->cells, table_cell(table, row, i)->length);
		column->lines[column->nr_lines++] = table->headings->pdata[i];
		column->width = MAX(column->cells, text_width(column->lines[0]));
		total += GAP + column->width;
	}
	if (layout.names + total <= width)
		return layout;

	layout.names = MIN(layout.names, width / 2);
	for (unsigned int i = 0; i < table->headings->len; i++)
		narrow_heading(&layout, &layout.columns[i], table->headings->pdata[i]);
	return layout;
}

static void layout_clear(struct layout *layout)
{
	g_string_chunk_free(layout->strings);
	g_free(layout->columns);
}

#define AUTO_LAYOUT	__attribute__((cleanup(layout_clear)))

static void print_name(GString *out, const char *name, unsigned int width)
{
	g_autofree char *shown = text_shorten(name, width);

	append(out, shown);
	text_pad(out, width - MIN(text_width(shown), width));
}

/* Headings stand on the bottom line. */
static void print_headings(const struct layout *layout, unsigned int first,
			   unsigned int end, GString *out)
{
	unsigned int height = 1;

	for (unsigned int i = first; i < end; i++)
		height = MAX(height, layout->columns[i].nr_lines);
	for (; height; height--) {
		print_name(out, height == 1 ? layout->table->corner : "", layout->names);
		for (unsigned int i = first; i < end; i++) {
			const struct column *column = &layout->columns[i];
			const char *line = height > column->nr_lines ? "" :
					   column->lines[column->nr_lines - height];

			text_pad(out, GAP + column->width - text_width(line));
			append(out, line);
		}
		while (out->len && out->str[out->len - 1] == ' ')
			out->len--;
		append(out, "\n");
	}
}

/* Prints the columns that fit from @first on, at least one, and says how many. */
static unsigned int print_band(const struct layout *layout, unsigned int first, GString *out)
{
	const struct table *table = layout->table;
	unsigned int used = layout->names + GAP + layout->columns[first].width, end = first + 1;

	while (end < table->headings->len &&
	       used + GAP + layout->columns[end].width <= layout->width)
		used += GAP + layout->columns[end++].width;

	print_headings(layout, first, end, out);
	for (unsigned int row = 0; row < table->names->len; row++) {
		print_name(out, table->names->pdata[row], layout->names);
		for (unsigned int i = first; i < end; i++) {
			const struct cell *cell = table_cell(table, row, i);

			text_pad(out, GAP + layout->columns[i].width - cell->length);
			append_bytes(out, cell->text, cell->length);
		}
		append(out, "\n");
	}
	return end - first;
}

unsigned int table_print_band(const struct table *table, unsigned int width,
			      unsigned int first, GString *out)
{
	AUTO_LAYOUT struct layout layout = lay_out(table, width);

	return print_band(&layout, first, out);
}

void table_print(const struct table *table, unsigned int width, GString *out)
{
	AUTO_LAYOUT struct layout layout = lay_out(table, width);
	g_autoptr(GPtrArray) legend = table_legend(table);

	text_wrap(out, table->title, width);
	for (unsigned int first = 0; first < table->headings->len;) {
		if (first)
			append(out, "\n");
		first += print_band(&layout, first, out);
	}
	for (unsigned int i = 0; i < legend->len; i++)
		text_wrap(out, legend->pdata[i], width);
}
