/* SPDX-License-Identifier: GPL-2.0 */
/* Sentences, tables and sections, on a terminal or as HTML with no script and nothing to fetch. */
#ifndef OUTPUT_PAGE_H
#define OUTPUT_PAGE_H

#include "output/notes.h"
#include "output/table.h"

/**
 * struct page - one on its way out
 * @out: where to
 * @html: or else it is plain text
 * @width: that plain text must fit
 * @strings: what page_text() has made
 */
struct page {
	FILE *out;
	bool html;
	unsigned int width;
	GPtrArray *strings;
};

/* What tables must fit: @asked if not 0, $COLUMNS, the terminal, or ANY_WIDTH. */
unsigned int page_width(FILE *out, unsigned int asked);

/* @width is as for page_width(). HTML is titled by @subject and @program, or NULL. */
struct page page_for_terminal(FILE *out, unsigned int width);
struct page page_for_browser(FILE *out, const char *program, const char *subject);
void page_finish(struct page *page);

/* A printable text that lasts as long as @page. */
const char *page_text(struct page *page, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* In HTML, a line is a paragraph of @class: "", "note" or "alert". Lines must be printable. */
void page_line(struct page *page, const char *class, const char *line);
void page_gap(struct page *page);

/* These free what they are given, and write nothing if it is empty. */
void page_lines(struct page *page, const char *class, GPtrArray *lines);
void page_table(struct page *page, struct table *table);
void page_findings(struct page *page, const char *title, GPtrArray *findings);

/* In HTML a reader can fold a section away, and finds it so unless it is @open. */
void page_section(struct page *page, const char *title, bool open);
void page_end_section(struct page *page);

/* Like printf, but every argument is escaped, and must be printable. For HTML only. */
void html(struct page *page, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* An element that holds @name, which may be any bytes. */
void html_name(struct page *page, const char *tag, const char *name);

/* One entry of a chart's key, with a swatch of @class. */
void html_key(struct page *page, const char *class, const char *meaning);

#endif /* OUTPUT_PAGE_H */
