/* SPDX-License-Identifier: GPL-2.0 */
/* The OUTPUT options, and writing a result as they ask. */
#ifndef OUTPUT_OUTPUT_H
#define OUTPUT_OUTPUT_H

#include "output/node_choice.h"
#include "util/printable.h"

/**
 * struct output - where and how to write; begins as all zero
 * @file: -o, or NULL for standard output
 * @json: --json
 * @csv: --csv
 * @html: --html
 * @trace: --trace
 * @spikes: --spikes
 * @sum: report's --sum
 * @folded: --folded
 * @max: --max
 * @per_thread: --per-thread
 * @totals: --totals
 * @nodes: --node and --sort
 * @packets_at: --packets-at
 * @width: --width, or 0 for the terminal's
 * @separator: stat's -x, or 0 for a comma
 * @from_file: the results are saved already, so none is lost if writing fails.
 *	       A stream of them replaces @file only when it is complete.
 * @matched: --node has matched in some interval of the stream
 * @stream: what output_stream() has open. An interval has no legend and no findings.
 * @continued: that has had an interval, so CSV has its header already
 * @tracing: the document in @stream, with --trace
 * @timeline: the intervals so far, if they are written only at the end
 */
struct output {
	char *file;
	gboolean json;
	gboolean csv;
	gboolean html;
	gboolean trace;
	gboolean spikes;
	gboolean sum;
	gboolean folded;
	gboolean max;
	gboolean per_thread;
	gboolean totals;
	struct node_choice nodes;
	char *packets_at;
	int width;
	char separator;
	bool from_file;
	bool matched;
	struct sink *stream;
	bool continued;
	struct trace *tracing;
	struct timeline *timeline;
};

void output_add_options(GOptionContext *context, struct output *output);

/* parse_options(), which leaves only the names of files after @argv[0]. */
bool parse_options_and_files(GOptionContext *context, int *argc, char ***argv,
			     GError **error);

/* Finds conflicts and an unwritable file before anything is measured. */
bool output_check(struct output *output, GError **error);

/* Refuses a --sort that names no column of @result, and --spikes if it keeps none. */
bool output_check_columns(const struct output *output, const struct result *result,
			  GError **error);

/*
 * The same, and a --node that matches none of its nodes. Before measuring, pass
 * the description, which has no nodes.
 */
bool output_check_result(const struct output *output, const struct result *result,
			 GError **error);

/*
 * A regular file is replaced whole or not at all, and not by a measurement of
 * nothing. A measurement may not be repeatable: if it cannot be written, it is
 * saved elsewhere, and if --node matches nothing, every node is written.
 */
bool output_write(struct output *output, const struct result *result,
		  GError **error);

/*
 * Adds one interval and flushes it: a JSON line, CSV rows, trace events or tables.
 * A page and a sum wait for output_close().
 */
bool output_stream(struct output *output, const struct result *interval,
		   GError **error);

/* Drops a sum and whatever has not reached its file. output_close() must follow. */
void output_discard(struct output *output);

/* Ends a stream, if there is one, and frees what @output holds. */
bool output_close(struct output *output, GError **error);

/* The formats. The caller checks @out for errors. */
void write_text(const struct result *result, const struct output *output, FILE *out);
void write_csv(const struct result *result, const struct output *output, FILE *out);
void write_html(const struct result *result, const struct output *output, FILE *out);
void write_folded(const struct result *result, const struct output *output, FILE *out);
void write_spikes(const struct result *result, const struct output *output, FILE *out);

/* In a stream, the document stays open in @output->tracing until trace_end(). */
void write_trace(const struct result *result, struct output *output, FILE *out);
void trace_end(struct trace *trace);

#endif /* OUTPUT_OUTPUT_H */
