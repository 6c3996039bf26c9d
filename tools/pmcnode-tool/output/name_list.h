/* SPDX-License-Identifier: GPL-2.0 */
/* A list for a sentence, which names its first few items and counts the rest. */
#ifndef OUTPUT_NAME_LIST_H
#define OUTPUT_NAME_LIST_H

#include "util/util.h"

#define MAX_NAMED	4

/**
 * struct name_list - begins as all zero
 * @names: the first MAX_NAMED, or NULL if there is none
 * @count: all of them
 */
struct name_list {
	GString *names;
	unsigned int count;
};

void name_list_add(struct name_list *list, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The names, or NULL if there is none. Empties @list; free the text with g_free(). */
char *name_list_finish(struct name_list *list);

/*
 * Unless @list is empty, adds to @lines a printable sentence that begins as
 * @format says and ends with the names. Frees what @list holds.
 */
void name_list_note(struct name_list *list, GPtrArray *lines,
		    const char *format, ...) G_GNUC_PRINTF(3, 4);

#endif /* OUTPUT_NAME_LIST_H */
