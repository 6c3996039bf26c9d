// SPDX-License-Identifier: GPL-2.0
/* Filling a table. */
#include "output/table.h"
#include "util/printable.h"

static char *keep(struct table *table, const char *text)
{
	g_autofree char *printable = text_is_plain(text) ? NULL : text_printable(text);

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
	table->cells = g_ptr_array_new();
	table->footer = g_ptr_array_new();
	table->no_figure = "- there is no such figure";
	table->thin = "? rests on too few calls; measure for longer";
	return table;
}

void table_free(struct table *table)
{
	g_ptr_array_unref(table->headings);
	g_ptr_array_unref(table->names);
	g_ptr_array_unref(table->footer);
	g_string_chunk_free(table->strings);
	g_ptr_array_unref(table->cells);
	g_free(table);
}

void table_add_column(struct table *table, const char *heading)
{
	g_ptr_array_add(table->headings, keep(table, heading));
}

struct table *under(struct table *table, const char *heading, ...)
{
	g_autofree char *text = NULL;
	va_list args;

	if (table->names->len > 1)
		return table;
	va_start(args, heading);
	text = g_strdup_vprintf(heading, args);
	va_end(args);
	table_add_column(table, text);
	return table;
}

void table_add_footer(struct table *table, const char *line)
{
	g_ptr_array_add(table->footer, keep(table, line));
}

void table_add_row(struct table *table, const char *name)
{
	g_ptr_array_add(table->names, keep(table, name));
}

void table_add_word(struct table *table, const char *word)
{
	g_ptr_array_add(table->cells, keep(table, word));
}

void table_add_count(struct table *table, uint64_t count)
{
	char text[NUMBER_SIZE + 1];

	text[format_count(text, count)] = '\0';
	table_add_word(table, count == NOT_COUNTED ? TEXT_NONE : text);
}

void table_add_prefixed(struct table *table, const char *prefix, double number,
			unsigned int decimals)
{
	char text[NUMBER_SIZE + 2];

	/* A rare event, such as a page fault, must not be rounded to none. */
	if (decimals >= 2 && number && fabs(number) < 0.005)
		decimals = MAX(decimals, MIN(ceil(-log10(fabs(number))), 9));
	strcpy(stpcpy(text, isfinite(number) ? prefix : ""), spell(number, decimals).text);
	table_add_word(table, text);
}

void table_add_number(struct table *table, double number, unsigned int decimals)
{
	table_add_prefixed(table, "", number, decimals);
}

void table_add_value(struct table *table, struct bundle_value value, unsigned int decimals)
{
	table_add_prefixed(table, value.noisy ? PREFIX_NOISY : thin_prefix(value.thin),
			   value_or_nan(value), decimals);
}

void table_add_figure(struct table *table, const struct figure *figure, bool ran, double scale)
{
	const char *prefix = !figure->has_net && figure->count ? PREFIX_RAW :
			     figure_is_noise(figure) ? PREFIX_NOISY :
			     thin_prefix(figure_is_thin(figure));

	if (ran && !figure->measured)
		table_add_word(table, TEXT_NOT_MEASURED);
	else
		table_add_prefixed(table, prefix, scale * figure_per_unit(figure), 2);
}

/* Whether some cell is the first word of @meaning, alone or before a number. */
static bool has_sign(const struct table *table, const char *meaning)
{
	size_t length = strcspn(meaning, " ");

	for_each_string(table->cells)
		if (*string == *meaning && !strncmp(string, meaning, length) &&
		    (!string[length] || (*string != '-' && g_ascii_isdigit(string[length]))))
			return true;
	return false;
}

GPtrArray *table_legend(const struct table *table)
{
	const char *const meanings[] = {
		PREFIX_NOISY " too close to the noise of measuring to mean anything",
		PREFIX_RAW " includes the cost of measuring, which was not known",
		TEXT_NOT_MEASURED " not measured", table->no_figure, table->thin,
	};
	GPtrArray *lines = g_ptr_array_copy(table->footer, NULL, NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++)
		if (has_sign(table, meanings[i]))
			g_ptr_array_add(lines, (char *)meanings[i]);
	return lines;
}
