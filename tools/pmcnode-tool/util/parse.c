// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "util/parse.h"

#define BYTE_ORDER_MARK	"\xef\xbb\xbf"
#define EXCERPT_LENGTH	80

GString *read_text_file(const char *path, size_t limit, GError **error)
{
	g_autoptr(GString) text = g_string_new(NULL);
	FILE *file = fopen(path, "re");
	char block[BUFSIZ];
	size_t length;
	int cause;

	if (!file) {
		fail(error, "cannot open %s: %s", path, g_strerror(errno));
		return NULL;
	}
	while (text->len <= limit &&
	       (length = fread(block, 1, sizeof(block), file)))
		g_string_append_len(text, block, length);
	cause = ferror(file) ? errno : 0;
	fclose(file);

	if (cause) {
		fail(error, "cannot read %s: %s", path, g_strerror(cause));
		return NULL;
	}
	if (text->len > limit) {
		fail(error, "%s is larger than the limit of %zu KiB", path,
		     limit >> 10);
		return NULL;
	}
	if (g_str_has_prefix(text->str, BYTE_ORDER_MARK))
		g_string_erase(text, 0, strlen(BYTE_ORDER_MARK));
	return g_steal_pointer(&text);
}

bool fail_at(GError **error, const char *origin, unsigned int line,
	     const char *format, ...)
{
	g_autofree char *message = NULL;
	va_list args;

	va_start(args, format);
	message = g_strdup_vprintf(format, args);
	va_end(args);
	return fail(error, "%s:%u: %s", origin, line, message);
}

void lines_init(struct lines *lines, const char *origin, const GString *text)
{
	*lines = (struct lines) {
		.origin = origin,
		.rest = text->str,
		.end = text->str + text->len,
		.buffer = g_string_new(NULL),
	};
}

void lines_clear(struct lines *lines)
{
	g_string_free(lines->buffer, TRUE);
}

static void trim_end(GString *text, const char *unwanted)
{
	while (text->len && strchr(unwanted, text->str[text->len - 1]))
		g_string_truncate(text, text->len - 1);
}

/* Adds the next line to the buffer, without the spaces at either end. */
static bool append_line(struct lines *lines, GError **error)
{
	size_t start = lines->buffer->len;
	const char *at = lines->rest;

	lines->consumed++;
	for (; at < lines->end && *at != '\n' && *at != '\r';
	     at = g_utf8_next_char(at)) {
		gunichar c = g_utf8_get_char_validated(at, lines->end - at);

		if (!g_unichar_validate(c))
			return fail_at(error, lines->origin, lines->consumed,
				       "this is not UTF-8 text; save the file as UTF-8");
		if (g_unichar_isspace(c))
			c = ' ';
		if (g_unichar_iscntrl(c))
			return fail_at(error, lines->origin, lines->consumed,
				       "remove the control character U+%04X", c);
		if (c != ' ' || lines->buffer->len > start)
			g_string_append_unichar(lines->buffer, c);
	}
	trim_end(lines->buffer, " ");
	if (at[0] == '\r' && at[1] == '\n')
		at++;
	lines->rest = at < lines->end ? at + 1 : at;
	return true;
}

bool lines_next(struct lines *lines, GError **error)
{
	GString *buffer = g_string_truncate(lines->buffer, 0);

	while (lines->rest < lines->end) {
		if (!buffer->len)
			lines->number = lines->consumed + 1;
		if (!append_line(lines, error))
			return false;
		if (buffer->str[0] == '#')
			g_string_truncate(buffer, 0);
		if (!buffer->len)
			continue;
		if (buffer->str[buffer->len - 1] != '\\')
			break;
		/* One that stayed would swallow a line once the statement is saved. */
		trim_end(buffer, " \\");
		if (buffer->len)
			g_string_append_c(buffer, ' ');
	}
	trim_end(buffer, " ");
	lines->statement = buffer->len ? buffer->str : NULL;
	return true;
}

char *take_word(char **text)
{
	char *word = *text + strspn(*text, " ");
	char *end = word + strcspn(word, " ");

	*text = end + strspn(end, " ");
	*end = '\0';
	return word;
}

bool parse_number(const char *text, uint64_t max, uint64_t *value)
{
	bool hex = !g_ascii_strncasecmp(text, "0x", 2);

	return g_ascii_string_to_unsigned(hex ? text + 2 : text, hex ? 16 : 10,
					  0, max, value, NULL);
}

bool is_name(const char *text, const char *others)
{
	size_t length = 0;

	for (; text[length]; length++)
		if (!g_ascii_isalnum(text[length]) &&
		    !strchr(others, text[length]))
			return false;
	return length && length <= MAX_NAME_LENGTH;
}

char *excerpt(const char *text)
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);
	GString *safe = g_string_new(NULL);
	const char *at = valid;

	for (; *at && safe->len < EXCERPT_LENGTH; at = g_utf8_next_char(at)) {
		gunichar c = g_utf8_get_char(at);

		g_string_append_unichar(safe, g_unichar_iscntrl(c) ? '?' : c);
	}
	if (*at)
		g_string_append(safe, "...");
	return g_string_free(safe, FALSE);
}
