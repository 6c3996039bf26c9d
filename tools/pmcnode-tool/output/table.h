/* SPDX-License-Identifier: GPL-2.0 */
/* A table of figures, each row under a name, for the terminal and for HTML. */
#ifndef OUTPUT_TABLE_H
#define OUTPUT_TABLE_H

#include "result/bundle_values.h"
#include "util/append.h"

/* What stands in or before a cell, and which of them a table has used. */
#define TEXT_NONE		"-"
#define TEXT_NOT_MEASURED	"n/m"
#define PREFIX_NOISY		"~"
#define PREFIX_RAW		"<"
#define PREFIX_THIN		"?"

#define NOISY_LEGEND	"~ too close to the noise of measuring to mean anything"
#define RAW_LEGEND	"< includes the cost of measuring, which was not known"
#define THIN_LEGEND	"? rests on too few calls; measure for longer"

#define MARK_NOISY		(1U << 0)
#define MARK_RAW		(1U << 1)
#define MARK_NOT_MEASURED	(1U << 2)
#define MARK_NONE		(1U << 3)
#define MARK_THIN		(1U << 4)

#define MAX_HEADING_LINES	3

/**
 * struct cell - a number or a short word, in ASCII
 * @text: with no NUL
 * @length: of @text
 */
struct cell {
	char text[NUMBER_SIZE + 3];
	uint8_t length;
};

/**
 * struct table - rows of cells. All of its text is printable.
 * @title: above it
 * @corner: the heading of the rows' names
 * @headings: of char *, one for each column
 * @names: of char *, one for each row
 * @cells: of struct cell, row by row
 * @footer: of char *: lines under it
 * @marks: the MARK_* that its cells have
 * @no_figure: explains TEXT_NONE
 * @strings: its copies of texts
 */
struct table {
	const char *title;
	const char *corner;
	GPtrArray *headings;
	GPtrArray *names;
	GArray *cells;
	GPtrArray *footer;
	unsigned int marks;
	const char *no_figure;
	GStringChunk *strings;
};

/* Any text may be passed in: the table keeps a printable copy. */
struct table *table_new(const char *title, const char *corner);
void table_free(struct table *table);
void table_add_column(struct table *table, const char *heading);
void table_add_unit_column(struct table *table, const char *name, const char *unit);
void table_add_columns(struct table *table, const char *const *headings);
void table_add_footer(struct table *table, const char *line);

/* For "table_add_columns(table, COLUMNS("Calls", "Packets"));". */
#define COLUMNS(...)	((const char *const []){ __VA_ARGS__, NULL })

/* After the columns, add each row and then all of its cells. */
void table_add_row(struct table *table, const char *name);
void table_add_word(struct table *table, const char *word);
void table_add_count(struct table *table, uint64_t count);
void table_add_maybe_count(struct table *table, uint64_t count, bool known);

/* A dash if @number is not finite. */
void table_add_number(struct table *table, double number, unsigned int decimals);
void table_add_signed(struct table *table, double number, unsigned int decimals);
void table_add_value(struct table *table, const struct bundle_value *value,
		     unsigned int decimals);

/* @figure per packet or the like; @ran says that there was something to read. */
void table_add_figure(struct table *table, const struct figure *figure, bool ran);
void table_add_scaled_figure(struct table *table, const struct figure *figure, bool ran,
			     double scale);

/* A PREFIX_* or "". */
const char *figure_prefix(const struct figure *figure);
const char *value_prefix(const struct bundle_value *value);

static inline const struct cell *table_cell(const struct table *table,
					    unsigned int row, unsigned int column)
{
	return &g_array_index(table->cells, struct cell, row * table->headings->len + column);
}

/* The lines under @table: its footer, then what its marks mean. Free the array. */
GPtrArray *table_legend(const struct table *table);

/*
 * Lays @table out within @width. Headings wrap first; columns that still do not
 * fit go on below, under the same names. A number is never cut.
 */
void table_print(const struct table *table, unsigned int width, GString *out);

/* Only the headings and rows of the columns that fit from @first on; says how many. */
unsigned int table_print_band(const struct table *table, unsigned int width,
			      unsigned int first, GString *out);

#endif /* OUTPUT_TABLE_H */
