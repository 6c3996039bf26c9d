/* SPDX-License-Identifier: GPL-2.0 */
/* A result in each form but JSON. The caller checks @out for errors. */
#ifndef OUTPUT_FORMATS_H
#define OUTPUT_FORMATS_H

#include "result/result.h"

/**
 * struct text_style - how to print tables
 * @width: of the terminal, or ANY_WIDTH
 * @max: add the slowest calls
 * @brief: leave out the findings and the legend, as between intervals
 */
struct text_style {
	unsigned int width;
	bool max;
	bool brief;
};

void write_text(const struct result *result, const struct text_style *style,
		FILE *out);
void write_csv(const struct result *result, bool header, FILE *out);
void write_html(const struct result *result, FILE *out);

/* Adds @text, made printable, as a field that no spreadsheet will evaluate. */
void csv_append_text(GString *line, const char *text);

#endif /* OUTPUT_FORMATS_H */
