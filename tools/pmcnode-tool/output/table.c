// SPDX-License-Identifier: GPL-2.0
/* Filling a table. */
#include <math.h>

#include "output/table.h"
#include "util/printable.h"

static char *keep(struct table *table, const char *text)
{
	g_autofree char *printable = NULL;

	if (!text_is_plain(text))
		printable = text_printable(text);
	return g_string_chunk_insert(table->strings, printable ?: text);
}

struct table *table_new(const char *title, const char *corner)
{
	struct table *table = g_new0(struct table, 1);

	table->strings = g_string_chunk_new(4096);
	table->title = keep(table, title);
	table->corner = keep(table, corner);
	table->headings = g_ptr_array_new();
	table->names = g_ptr_array_new();
	table->footer = g_ptr_array_new();
	return table;
}

void table_free(struct table *table)
{
	if (!table)
		return;
	g_ptr_array_unref(table->headings);
	g_ptr_array_unref(table->names);
	g_ptr_array_unref(table->footer);
	g_string_chunk_free(table->strings);
	g_free(table->cells);
	g_free(table);
}

void table_add_column(struct table *table, const char *heading)
{
	g_ptr_array_add(table->headings, keep(table, heading));
}

void table_add_columns(struct table *table, const char *const *headings)
{
	while (*headings)
		table_add_column(table, *headings++);
}

void table_add_footer(struct table *table, const char *line)
{
	g_ptr_array_add(table->footer, keep(table, line));
}

void table_add_row(struct table *table, const char *name)
{
	g_ptr_array_add(table->names, keep(table, name));
}

static struct cell *next_cell(struct table *table)
{
	if (table->nr_cells == table->room) {
		table->room = MAX(2 * table->room, 256);
		table->cells = g_renew(struct cell, table->cells, table->room);
	}
	return &table->cells[table->nr_cells++];
}

void table_add_word(struct table *table, const char *word)
{
	struct cell *cell = next_cell(table);

	cell->length = strnlen(word, sizeof(cell->text));
	memcpy(cell->text, word, cell->length);
}

void table_add_count(struct table *table, uint64_t count)
{
	struct cell *cell = next_cell(table);

	cell->length = format_count(cell->text, count);
}

void table_add_maybe_count(struct table *table, uint64_t count, bool known)
{
	if (known)
		table_add_count(table, count);
	else
		table_add_word(table, TEXT_NONE);
}

/* A rare event, such as a page fault, must not be rounded to none. */
static unsigned int decimals_to_show(double number, unsigned int decimals)
{
	if (decimals < 2 || !number)
		return decimals;
	if (fabs(number) >= 0.005)
		return decimals;
	return MAX(decimals, MIN(ceil(-log10(fabs(number))), 9));
}

static void add_marked(struct table *table, char prefix, double number,
		       unsigned int decimals)
{
	struct cell *cell;

	if (!isfinite(number)) {
		table_add_word(table, TEXT_NONE);
		return;
	}
	cell = next_cell(table);
	cell->text[0] = prefix;
	cell->length = !!prefix;
	cell->length += format_fixed(cell->text + cell->length, number,
				     decimals_to_show(number, decimals));
	if (prefix == PREFIX_NOISY)
		table->marks |= MARK_NOISY;
	else if (prefix == PREFIX_RAW)
		table->marks |= MARK_RAW;
}

void table_add_number(struct table *table, double number, unsigned int decimals)
{
	add_marked(table, 0, number, decimals);
}

void table_add_signed(struct table *table, double number, unsigned int decimals)
{
	add_marked(table, number > 0 ? '+' : 0, number, decimals);
}

void table_add_value(struct table *table, const struct bundle_value *value,
		     unsigned int decimals)
{
	add_marked(table, value->noisy ? PREFIX_NOISY : 0,
		   value->known ? value->number : NAN, decimals);
}

void table_add_figure(struct table *table, const struct figure *figure, bool ran)
{
	char prefix = 0;

	if (ran && !figure->measured) {
		table_add_word(table, TEXT_NOT_MEASURED);
		table->marks |= MARK_NOT_MEASURED;
		return;
	}
	if (!figure->has_net && figure->count)
		prefix = PREFIX_RAW;
	else if (figure_is_noise(figure))
		prefix = PREFIX_NOISY;
	add_marked(table, prefix, figure_per_unit(figure), 2);
}

void table_explain_marks(unsigned int marks, GPtrArray *lines)
{
	/* By their bit in MARK_*. */
	static const char *const meanings[] = {
		"~ too close to the noise in the bracket's own cost to mean anything",
		"< includes the bracket's own cost, which was not known",
		"n/m not measured",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++)
		if (marks & 1U << i)
			g_ptr_array_add(lines, g_strdup(meanings[i]));
}
