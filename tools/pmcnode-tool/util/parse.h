/* SPDX-License-Identifier: GPL-2.0 */
/* Reading what people type: files of lines, and the words in them. */
#ifndef UTIL_PARSE_H
#define UTIL_PARSE_H

#include "util/util.h"

#define MAX_NAME_LENGTH	127

/* Reads a file or pipe of at most @limit bytes, less its byte order mark. */
GString *read_text_file(const char *path, size_t limit, GError **error);

/**
 * struct lines - a text, taken a statement at a time
 * @origin: what errors call it
 * @number: the line on which the current statement begins
 * @statement: that statement, or NULL at the end
 * @rest: what is left of the text
 * @end: where the text ends
 * @consumed: how many lines have been read
 * @buffer: holds @statement
 */
struct lines {
	const char *origin;
	unsigned int number;
	char *statement;
	const char *rest;
	const char *end;
	unsigned int consumed;
	GString *buffer;
};

void lines_init(struct lines *lines, const char *origin, const GString *text);
void lines_clear(struct lines *lines);

/*
 * Moves to the next statement, past blank lines and comments, and joins lines
 * that end in a backslash. Every kind of space becomes a plain one.
 */
bool lines_next(struct lines *lines, GError **error);

/* Fails with "@origin:@line: " before the message. */
bool fail_at(GError **error, const char *origin, unsigned int line,
	     const char *format, ...) G_GNUC_PRINTF(4, 5);

/* Cuts the first word off @text, in place. Returns "" if there is none. */
char *take_word(char **text);

/* A decimal number, or a hexadecimal one after "0x", of at most @max. */
bool parse_number(const char *text, uint64_t max, uint64_t *value);

/* Whether @text is not empty, and has only letters, digits and @others. */
bool is_name(const char *text, const char *others);

/* The start of @text, safe to quote in a message. Free it with g_free(). */
char *excerpt(const char *text);

#endif /* UTIL_PARSE_H */
