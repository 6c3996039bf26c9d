/* SPDX-License-Identifier: GPL-2.0 */
/* A table of figures, each row under a name, for the terminal and for HTML. */
#ifndef OUTPUT_TABLE_H
#define OUTPUT_TABLE_H

#include "result/bundle_values.h"
#include "util/append.h"

/* What stands in or before a cell. */
#define TEXT_NONE		"-"
#define TEXT_NOT_MEASURED	"n/m"
#define PREFIX_NOISY		"~"
#define PREFIX_RAW		"<"
#define PREFIX_THIN		"?"

#define MAX_HEADING_LINES	3

static inline const char *thin_prefix(bool thin)
{
	return thin ? PREFIX_THIN : "";
}

/**
 * struct spelled - a text that can be returned and passed on in one expression
 * @text: with its NUL
 */
struct spelled {
	char text[NUMBER_SIZE + 2];
};

/* What is not finite is spelled as a dash. */
struct spelled spell(double value, unsigned int decimals);

/* Three digits and a prefix, such as 12.3M. */
struct spelled spell_roughly(double value);

/* Such as "2026-12-27 03:12:07.123456", in UTC. */
struct spelled spell_time(uint64_t unix_ns);

static inline double clocks_to_us(const struct result *result, double clocks)
{
	return clocks_to_ns(result, clocks) / 1000;
}

/**
 * struct table - rows of cells. All of its text is printable.
 * @title: above it
 * @corner: the heading of the rows' names
 * @headings: of char *, one for each column
 * @names: of char *, one for each row
 * @cells: of char *, row by row. For a terminal they must be ASCII.
 * @footer: of char *: lines under it
 * @no_figure: explains TEXT_NONE
 * @thin: explains PREFIX_THIN
 * @strings: its copies of texts
 */
struct table {
	const char *title;
	const char *corner;
	GPtrArray *headings;
	GPtrArray *names;
	GPtrArray *cells;
	GPtrArray *footer;
	const char *no_figure;
	const char *thin;
	GStringChunk *strings;
};

/* Any text may be passed in: the table keeps a printable copy. */
struct table *table_new(const char *title, const char *corner);
void table_free(struct table *table);
void table_add_column(struct table *table, const char *heading);
void table_add_footer(struct table *table, const char *line);

/* Add each row and then all of its cells. */
void table_add_row(struct table *table, const char *name);
void table_add_word(struct table *table, const char *word);

/* For "table_add_count(under(table, "Calls"), calls);". The first row makes the columns. */
struct table *under(struct table *table, const char *heading, ...) G_GNUC_PRINTF(2, 3);

/* A dash for NOT_COUNTED, and for a number that is not finite. */
void table_add_count(struct table *table, uint64_t count);
void table_add_number(struct table *table, double number, unsigned int decimals);
void table_add_prefixed(struct table *table, const char *prefix, double number,
			unsigned int decimals);
void table_add_value(struct table *table, struct bundle_value value, unsigned int decimals);

/* @figure per packet or the like, times @scale; @ran says that there was something to read. */
void table_add_figure(struct table *table, const struct figure *figure, bool ran, double scale);

static inline const char *table_cell(const struct table *table, unsigned int row,
				     unsigned int column)
{
	return table->cells->pdata[row * table->headings->len + column];
}

/* The lines under @table: its footer, then what its signs mean. Free the array. */
GPtrArray *table_legend(const struct table *table);

/*
 * Adds the headings and rows of the columns that fit in @width from @first on,
 * and says how many: at least one. Headings wrap; a number is never cut.
 */
unsigned int table_print_band(const struct table *table, unsigned int width,
			      unsigned int first, GString *out);

#endif /* OUTPUT_TABLE_H */
