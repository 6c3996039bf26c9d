/* SPDX-License-Identifier: GPL-2.0 */
/* What a report says, whether it goes to a terminal or into a page. */
#ifndef OUTPUT_SECTION_H
#define OUTPUT_SECTION_H

#include "output/table.h"
#include "result/metrics.h"

/**
 * struct section - the tables of one thread, or of the system
 * @title: printable, like all the text here
 * @warnings: of char *: what is missing from the figures, and why
 * @tables: of struct table *
 * @notes: of char *: each event's coverage, and the like
 */
struct section {
	char *title;
	GPtrArray *warnings;
	GPtrArray *tables;
	GPtrArray *notes;
};

/* @max adds the slowest calls. */
struct section *section_of_thread(const struct result *result,
				  const struct metrics *metrics,
				  const struct thread *thread, bool max);
struct section *section_of_system(const struct result *result,
				  const struct metrics *metrics);
void section_free(struct section *section);

/* The MARK_* that its tables have. */
unsigned int section_marks(const struct section *section);

/* The rest return, or add to, an array that owns its lines of printable text. */

static inline GPtrArray *notes_new(void)
{
	return g_ptr_array_new_with_free_func(g_free);
}

/* What was measured, where, when and how. */
GPtrArray *notes_summary(const struct result *result);
GPtrArray *notes_findings(const struct result *result,
			  const struct metrics *metrics);

/* How to read tables that have @marks. */
GPtrArray *notes_legend(const struct result *result, unsigned int marks);

void notes_add(GPtrArray *lines, const char *format, ...) G_GNUC_PRINTF(2, 3);
void notes_add_warnings(GPtrArray *lines, const struct thread *thread);
void notes_add_coverage(GPtrArray *lines, const struct result *result,
			const struct metrics *metrics,
			const struct thread *thread);

#define MODELLED_NOTICE \
	"These figures are modelled: they come from an emulated CPU and say nothing about silicon."

#define PERCENTILE_NOTICE \
	"Percentiles are estimates from buckets: clocks are within 7%, and packets are rounded down by up to 20%."

#endif /* OUTPUT_SECTION_H */
