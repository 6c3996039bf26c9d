/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of a report, and what its formats share. */
#ifndef OUTPUT_SECTION_H
#define OUTPUT_SECTION_H

#include "output/output.h"
#include "output/page.h"
#include "result/profile.h"
#include "result/spikes.h"

/* With fewer, a share's standard error is over a fifth of it. */
#define FEW_SAMPLES	25
#define FEW_LEGEND	PREFIX_THIN " rests on fewer than " G_STRINGIFY(FEW_SAMPLES) " samples"

#define SKID_NOTICE \
	"Samples skid: each lands some instructions after its cause, often on the next line."

#define PERCENTILE_NOTICE \
	"Percentiles are estimates from a histogram: clocks are within 7%, " \
	"and packets are rounded down by up to 20%."

/**
 * struct section - the part of a report that is on one thread, or on their sum
 * @page: where it goes
 * @result: what it is made from
 * @metrics: of @result
 * @output: what to print of it
 * @thread: one of @result's, or their sum from result_totals()
 * @nodes: those of @thread to show, in order
 * @notes: of char *: lines for its end, such as how many of the calls each event saw
 */
struct section {
	struct page *page;
	const struct result *result;
	const struct metrics *metrics;
	const struct output *output;
	const struct thread *thread;
	GPtrArray *nodes;
	GPtrArray *notes;
};

/* Each writes those of its tables that have something to show. */
void put_runtime_tables(const struct section *s);
void put_spike_table(const struct section *s);
void put_bundle_tables(const struct section *s);
void put_histogram_tables(const struct section *s);
void put_profile_tables(const struct section *s);
void put_spread_table(const struct section *s);

/* These are on the whole result, and need no thread. */
void put_shares_table(const struct section *s);
void put_system_tables(const struct section *s);

/* Only in HTML, for the sum of all threads. Each is a section of the page. */
void html_bars(const struct section *s);
void html_timeline(const struct section *s);
void html_spikes(const struct section *s);
void html_flame_graph(const struct section *s);
void html_histograms(const struct section *s);

/* Ends the section of a chart that has at most @shown of the nodes. */
void html_end_chart(const struct section *s, unsigned int shown);

/* Opens a frame of a flame graph, which takes up that @share of its parent. */
void html_frame(struct page *page, double share);

/* Copies of the nodes that match and have samples, heaviest first. One stands for OUTSIDE_NAME. */
GPtrArray *list_profiled(const struct thread *thread, char *const *globs);

/* Such as "fib.c:88". Free it with g_free(). */
char *line_label(const struct profile_line *line);

/* The sampled event, for a sentence such as "where cache-misses fall". */
const char *plural_event(const struct result *result);

/* The functions or @calls of the costliest nodes; with @globs, of those in more detail. */
struct table *profile_table(const struct result *result, const struct thread *thread,
			    char *const *globs, bool calls);

/**
 * struct listed_spike - a spike, with all that is said of it
 * @spike: of the result
 * @thread: which has it; perhaps a sum of threads
 * @thread_name: of the thread that it happened in
 * @cause: its likely one
 */
struct listed_spike {
	const struct spike *spike;
	const struct thread *thread;
	const char *thread_name;
	enum cause_kind cause;
};

/* A new array of struct listed_spike, oldest first. The macro's body has each as "each". */
GArray *spike_list(const struct result *result, char **globs);

#define for_each_listed(list) \
	for (const struct listed_spike *each = NULL; (each = array_next(list, each));)

/* Such as "packets 32 (8), instructions 40377 (9100)", as a page_text(). */
const char *spell_counts(struct page *page, const struct result *result, const struct spike *spike);

#endif /* OUTPUT_SECTION_H */
