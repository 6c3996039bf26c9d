/* SPDX-License-Identifier: GPL-2.0 */
/* A result in each format but JSON. The caller checks @out for errors. */
#ifndef OUTPUT_FORMATS_H
#define OUTPUT_FORMATS_H

#include "output/node_choice.h"

/**
 * struct style - what to print of a result
 * @nodes: which nodes, in what order
 * @per_thread: each thread's tables, as well as their sum
 * @max: add the slowest calls
 * @width: of the terminal, or ANY_WIDTH
 * @separator: between the fields of CSV, or 0 for a comma
 * @timeline: the intervals that it is the sum of, or NULL
 * @interval: it is one of a stream, so leave out the legend and the findings
 * @continued: and it is not the first, so CSV has its header already
 */
struct style {
	struct node_choice nodes;
	bool per_thread;
	bool max;
	unsigned int width;
	char separator;
	const struct timeline *timeline;
	bool interval;
	bool continued;
};

void write_text(const struct result *result, const struct style *style, FILE *out);
void write_csv(const struct result *result, const struct style *style, FILE *out);
void write_html(const struct result *result, const struct style *style, FILE *out);
void write_folded(const struct result *result, const struct style *style, FILE *out);

/* Only its spikes, for a terminal or as CSV. */
void write_spikes(const struct result *result, const struct style *style, FILE *out);
void write_spikes_csv(const struct result *result, const struct style *style, FILE *out);

#endif /* OUTPUT_FORMATS_H */
