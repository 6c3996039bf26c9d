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
	table->cells = g_array_new(FALSE, FALSE, sizeof(struct cell));
	table->footer = g_ptr_array_new();
	table->no_figure = "- there is no such figure";
	return table;
}

void table_free(struct table *table)
{
	g_ptr_array_unref(table->headings);
	g_ptr_array_unref(table->names);
	g_ptr_array_unref(table->footer);
	g_string_chunk_free(table->strings);
	g_array_unref(table->cells);
	g_free(table);
}

void table_add_column(struct table *table, const char *heading)
{
	g_ptr_array_add(table->headings, keep(table, heading));
}

void table_add_unit_column(struct table *table, const char *name, const char *unit)
{
	g_autofree char *heading = g_strconcat(name, unit, NULL);

	table_add_column(table, heading);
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
	g_array_set_size(table->cells, table->cells->len + 1);
	return &g_array_index(table->cells, struct cell, table->cells->len - 1);
}

void table_add_word(struct table *table, const char *word)
{
	struct cell *cell = next_cell(table);

	cell->length = strnlen(word, sizeof(cell->text));
	memcpy(cell->text, word, cell->length);
	if (!strcmp(word, TEXT_NONE))
		table->marks |= MARK_NONE;
	else if (!strcmp(word, TEXT_NOT_MEASURED))
		table->marks |= MARK_NOT_MEASURED;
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

static void add_marked(struct table *table, const char *prefix, double number,
		       unsigned int decimals)
{
	struct cell *cell;

	if (!isfinite(number)) {
		table_add_word(table, TEXT_NONE);
		return;
	}
	cell = next_cell(table);
	cell->text[0] = *prefix;
	cell->length = !!*prefix;
	cell->length += format_fixed(cell->text + cell->length, number,
				     decimals_to_show(number, decimals));
	if (*prefix == *PREFIX_NOISY)
		table->marks |= MARK_NOISY;
	else if (*prefix == *PREFIX_RAW)
		table->marks |= MARK_RAW;
	else if (*prefix == *PREFIX_THIN)
		table->marks |= MARK_THIN;
}

void table_add_number(struct table *table, double number, unsigned int decimals)
{
	add_marked(table, "", number, decimals);
}

void table_add_signed(struct table *table, double number, unsigned int decimals)
{
	add_marked(table, number > 0 ? "+" : "", number, decimals);
}

const char *value_prefix(const struct bundle_value *value)
{
	if (value->noisy)
		return PREFIX_NOISY;
	return value->thin ? PREFIX_THIN : "";
}

void table_add_value(struct table *table, const struct bundle_value *value,
		     unsigned int decimals)
{
	add_marked(table, value_prefix(value), value->known ? value->number : NAN, decimals);
}

const char *figure_prefix(const struct figure *figure)
{
	if (!figure->has_net && figure->count)
		return PREFIX_RAW;
	if (figure_is_noise(figure))
		return PREFIX_NOISY;
	return figure_is_thin(figure) ? PREFIX_THIN : "";
}

void table_add_scaled_figure(struct table *table, const struct figure *figure, bool ran,
			     double scale)
{
	if (ran && !figure->measured)
		table_add_word(table, TEXT_NOT_MEASURED);
	else
		add_marked(table, figure_prefix(figure), scale * figure_per_unit(figure), 2);
}

void table_add_figure(struct table *table, const struct figure *figure, bool ran)
{
	table_add_scaled_figure(table, figure, ran, 1);
}

GPtrArray *table_legend(const struct table *table)
{
	/* By their bit in MARK_*. */
	const char *const meanings[] = { NOISY_LEGEND, RAW_LEGEND, "n/m not measured",
					 table->no_figure, THIN_LEGEND };
	GPtrArray *lines = g_ptr_array_copy(table->footer, NULL, NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++)
		if (table->marks & 1U << i)
			g_ptr_array_add(lines, (char *)meanings[i]);
	return lines;
}
