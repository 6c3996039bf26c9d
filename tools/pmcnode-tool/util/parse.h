/* SPDX-License-Identifier: GPL-2.0 */
/* Reading what people type: files of lines, and the words in them. */
#ifndef UTIL_PARSE_H
#define UTIL_PARSE_H

#include "util/util.h"

#define MAX_NAME_LENGTH	127

/* Reads a file or pipe of at most @limit bytes, less its byte order mark. */
GString *read_text_file(const char *path, size_t limit, GError **error);

/* May cut @statement up. It begins on @line. */
typedef bool (*statement_fn)(char *statement, unsigned int line, void *data, GError **error);

/*
 * Calls @parse for each line of @text but blank ones and comments, with lines
 * that end in a backslash joined, and every kind of space made a plain one.
 * Stops at the first error, and puts "@origin:LINE: " before it.
 */
bool parse_statements(const char *origin, const GString *text, statement_fn parse, void *data,
		      GError **error);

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
