// SPDX-License-Identifier: GPL-2.0
/* Fitting a table to a terminal. */
#include "output/table.h"
#include "util/printable.h"

#define GAP	2

/**
 * struct column - how one is laid out
 * @width: without the gap before it
 * @cells: the width of its widest cell
 * @lines: its heading, broken into lines
 * @nr_lines: how many
 */
struct column {
	unsigned int width;
	unsigned int cells;
	char **lines;
	unsigned int nr_lines;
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

static char *take_line(const char **text, unsigned int width)
{
	const char *start = *text, *end = next_break(start);

	while (*end && next_break(end) - start <= width)
		end = next_break(end);
	*text = end + strspn(end, " ");
	return g_strndup(start, end - start);
}

/* Breaks @heading for @width if that takes few enough lines. */
static bool break_heading(struct column *column, const char *heading,
			  unsigned int width)
{
	g_strfreev(column->lines);
	column->lines = g_new0(char *, MAX_HEADING_LINES + 1);
	column->width = column->cells;
	column->nr_lines = 0;
	while (*heading && column->nr_lines < MAX_HEADING_LINES) {
		char *line = take_line(&heading, width);

		column->lines[column->nr_lines++] = line;
		column->width = MAX(column->width, text_width(line));
	}
	return !*heading;
}

static void narrow_heading(struct column *column, const char *heading,
			   unsigned int room)
{
	g_autofree char *brief = text_shorten(heading, 3 * 40);
	unsigned int width = column->cells;

	while (!break_heading(column, brief, width))
		width++;
	/* Now that its width is settled, use no more lines than that needs. */
	break_heading(column, brief, MAX(column->width, width));

	if (column->width <= room)
		return;
	column->width = MAX(room, column->cells);
	for (unsigned int i = 0; i < column->nr_lines; i++) {
		g_autofree char *line = column->lines[i];

		column->lines[i] = text_shorten(line, MAX(column->width, 3));
		column->width = MAX(column->width, text_width(column->lines[i]));
	}
}

static unsigned int measure_names(const struct table *table)
{
	unsigned int width = text_width(table->corner);

	for (unsigned int i = 0; i < table->names->len; i++)
		width = MAX(width, text_width(table->names->pdata[i]));
	return width;
}

/* Returns the width of all the columns, with one-line headings. */
static size_t measure_columns(const struct table *table, struct column *columns)
{
	unsigned int count = table->headings->len;
	const struct cell *cell = table->cells;
	size_t total = 0;

	for (unsigned int row = 0; row < table->names->len; row++)
		for (unsigned int i = 0; i < count; i++, cell++)
			columns[i].cells = MAX(columns[i].cells, cell->length);
	for (unsigned int i = 0; i < count; i++) {
		break_heading(&columns[i], table->headings->pdata[i], UINT_MAX);
		total += GAP + columns[i].width;
	}
	return total;
}

static void print_name(GString *out, const char *name, unsigned int width)
{
	g_autofree char *shortened = NULL;
	unsigned int used = text_width(name);

	if (used > width) {
		shortened = text_shorten(name, width);
		used = MIN(text_width(shortened), width);
	}
	append(out, shortened ?: name);
	text_pad(out, width - used);
}

static void end_line(GString *out)
{
	while (out->len && out->str[out->len - 1] == ' ')
		out->len--;
	append(out, "\n");
}

/* Headings stand on the bottom line. */
static void print_headings(const struct table *table, unsigned int names,
			   const struct column *columns, unsigned int count,
			   GString *out)
{
	unsigned int height = 1;

	for (unsigned int i = 0; i < count; i++)
		height = MAX(height, columns[i].nr_lines);
	for (; height; height--) {
		print_name(out, height == 1 ? table->corner : "", names);
		for (unsigned int i = 0; i < count; i++) {
			const struct column *column = &columns[i];
			const char *line = "";

			if (height <= column->nr_lines)
				line = column->lines[column->nr_lines - height];
			text_pad(out, GAP + column->width - text_width(line));
			append(out, line);
		}
		end_line(out);
	}
}

static void print_rows(const struct table *table, unsigned int names,
		       const struct column *columns, unsigned int first,
		       unsigned int count, GString *out)
{
	size_t width = 0;

	for (unsigned int i = first; i < first + count; i++)
		width += GAP + columns[i].width;

	for (unsigned int row = 0; row < table->names->len; row++) {
		char *end;

		print_name(out, table->names->pdata[row], names);
		end = memset(append_room(out, width + 1), ' ', width);
		for (unsigned int i = first; i < first + count; i++) {
			const struct cell *cell = table_cell(table, row, i);

			end += GAP + columns[i].width;
			memcpy(end - cell->length, cell->text, cell->length);
		}
		*end = '\n';
		append_done(out, width + 1);
	}
}

static unsigned int count_fitting(const struct column *columns,
				  unsigned int count, unsigned int room)
{
	unsigned int used = GAP + columns[0].width, fitting = 1;

	while (fitting < count && used + GAP + columns[fitting].width <= room)
		used += GAP + columns[fitting++].width;
	return fitting;
}

/**
 * struct layout - a table, measured for a width
 * @table: which one
 * @width: to fit
 * @names: the width of the rows' names
 * @columns: one for each of the table's
 */
struct layout {
	const struct table *table;
	unsigned int width;
	unsigned int names;
	struct column *columns;
};

static struct layout lay_out(const struct table *table, unsigned int width)
{
	struct column *columns = g_new0(struct column, table->headings->len);
	unsigned int names = measure_names(table);

	if (names + measure_columns(table, columns) > width) {
		names = MIN(names, width / 2);
		for (unsigned int i = 0; i < table->headings->len; i++)
			narrow_heading(&columns[i], table->headings->pdata[i],
				       MAX(width - names, GAP) - GAP);
	}
	return (struct layout){ table, width, names, columns };
}

static void layout_clear(struct layout *layout)
{
	for (unsigned int i = 0; i < layout->table->headings->len; i++)
		g_strfreev(layout->columns[i].lines);
	g_free(layout->columns);
}

static unsigned int print_band(const struct layout *layout, unsigned int first,
			       GString *out)
{
	const struct table *table = layout->table;
	unsigned int fitting = count_fitting(layout->columns + first,
					      table->headings->len - first,
					      layout->width - layout->names);

	print_headings(table, layout->names, layout->columns + first, fitting, out);
	print_rows(table, layout->names, layout->columns, first, fitting, out);
	return fitting;
}

unsigned int table_print_band(const struct table *table, unsigned int width,
			      unsigned int first, GString *out)
{
	struct layout layout = lay_out(table, width);
	unsigned int fitting = print_band(&layout, first, out);

	layout_clear(&layout);
	return fitting;
}

void table_print(const struct table *table, unsigned int width, GString *out)
{
	struct layout layout = lay_out(table, width);
	unsigned int first = 0;

	g_autoptr(GPtrArray) legend = table_legend(table);

	if (*table->title)
		text_wrap(out, table->title, width);
	while (first < table->headings->len) {
		if (first)
			append(out, "\n");
		first += print_band(&layout, first, out);
	}
	for (unsigned int i = 0; i < legend->len; i++)
		text_wrap(out, legend->pdata[i], width);
	layout_clear(&layout);
}
