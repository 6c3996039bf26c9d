/* SPDX-License-Identifier: GPL-2.0 */
/* The sentences around a report's tables, as arrays of printable lines. */
#ifndef OUTPUT_NOTES_H
#define OUTPUT_NOTES_H

#include "result/graph.h"
#include "result/marks.h"

#define MODELLED_NOTICE \
	"These figures are modelled by an emulated CPU, and say nothing about silicon."

static inline GPtrArray *notes_new(void)
{
	return g_ptr_array_new_with_free_func(g_free);
}

char *printable_vprintf(const char *format, va_list args) G_GNUC_PRINTF(1, 0);
void notes_add(GPtrArray *lines, const char *format, ...) G_GNUC_PRINTF(2, 3);

/**
 * struct name_list - for a sentence, which names its first few items and counts the rest
 * @most: how many it names; 0 means four
 * @count: all of them
 * @names: NULL if there is none
 */
struct name_list {
	unsigned int most;
	unsigned int count;
	GString *names;
};

void name_list_add(struct name_list *list, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The names, printable, or NULL if there is none. Empties @list; free the text with g_free(). */
char *name_list_finish(struct name_list *list);

/* Unless @list is empty, adds a line that begins as @format says, and ends with its names. */
void name_list_note(struct name_list *list, GPtrArray *lines, const char *format, ...)
	G_GNUC_PRINTF(3, 4);

/* Such as "rx-0-0, rx-1-0 (the input nodes)". Free it with g_free(). */
char *graph_describe_inputs(const struct graph *graph);

/* The rate of packets and what each costs. */
GPtrArray *notes_graph(const struct result *result, const struct metrics *metrics);

/* What was measured, where, when and how. */
GPtrArray *notes_summary(const struct result *result);

/* What rotation and sampling left out by design. @thread is one of @result's or their sum. */
void notes_add_coverage(GPtrArray *lines, const struct result *result,
			const struct metrics *metrics, const struct thread *thread);

/**
 * struct mark_note - what is said of the marks of one cause, or of one reason for it
 * @mark: the first of them
 * @text: printable, with no capital and no full stop
 */
struct mark_note {
	struct mark mark;
	char *text;
};

/* A new array of those, which owns their texts. The macro's body has each as "note". */
GArray *mark_notes(const struct result *result, const struct metrics *metrics);

#define for_each_mark_note(notes) \
	for (const struct mark_note *note = NULL; (note = array_next(notes, note));)

/* A line for each of those: what was really lost, or is in doubt. */
GPtrArray *notes_warnings(const struct result *result, const struct metrics *metrics);

#endif /* OUTPUT_NOTES_H */
