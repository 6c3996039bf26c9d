/* SPDX-License-Identifier: GPL-2.0 */
/* Chrome's trace event JSON: a slice for each spike, and counters for each node. */
#ifndef OUTPUT_TRACE_H
#define OUTPUT_TRACE_H

#include "output/formats.h"

/* The trace's time begins with @first, which is still to be added. */
struct trace *trace_begin(const struct result *first, FILE *out);

/* Adds a whole result, or the next interval. */
void trace_add(struct trace *trace, const struct result *result, const struct style *style);

/* Ends the document, and frees @trace. */
void trace_end(struct trace *trace);

#endif /* OUTPUT_TRACE_H */
