/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Streaming JSON. json-c quotes the strings, but a tree of 64,000 nodes would
 * take seconds and most of a gigabyte to build.
 *
 * Each @key is written as it is. It is NULL in an array, and after put_name().
 */
#ifndef RESULT_JSON_PUT_H
#define RESULT_JSON_PUT_H

#include "result/fields.h"
#include "util/append.h"

/**
 * struct writer - one document on its way out
 * @text: what has not been written yet. Every value is followed by a comma, and
 *	  the last one is taken back.
 * @out: where to, or NULL to keep it all in @text
 * @one_line: it has no line breaks
 * @depth: how many objects and arrays are open
 * @closers: the bracket that ends each
 */
struct writer {
	GString *text;
	FILE *out;
	bool one_line;
	unsigned int depth;
	char closers[16];
};

/* These open and close the outermost object. Without a file, the end gives a new string. */
struct writer writer_begin(FILE *out, bool one_line);
char *writer_end(struct writer *w);

/* Passes on all that is final. */
void writer_flush(struct writer *w);

/* Return: where its value goes, with room for a number and a comma. */
static __always_inline char *put_key(struct writer *w, const char *key)
{
	size_t length = key ? strlen(key) + 3 : 0;
	char *to = append_room(w->text, length + NUMBER_SIZE + 1);

	if (key) {
		*to = '"';
		stpcpy(mempcpy(to + 1, key, length - 3), "\":");
	}
	w->text->len += length;
	return to + length;
}

/* A key that may be any bytes. */
void put_name(struct writer *w, const char *name);

void put_opening(struct writer *w, char opener, char closer);
void put_end(struct writer *w);

static __always_inline void put_object(struct writer *w, const char *key)
{
	put_key(w, key);
	put_opening(w, '{', '}');
}

static __always_inline void put_array(struct writer *w, const char *key)
{
	put_key(w, key);
	put_opening(w, '[', ']');
}

/* It is null unless @known. */
static __always_inline void put_known(struct writer *w, const char *key, uint64_t count, bool known)
{
	char *to = put_key(w, key);
	size_t length = known ? format_count(to, count) : (size_t)(stpcpy(to, "null") - to);

	to[length] = ',';
	append_done(w->text, length + 1);
}

/* NOT_COUNTED, a number that is not finite and a NULL string are all null. */
static __always_inline void put_count(struct writer *w, const char *key, uint64_t count)
{
	put_known(w, key, count, count != NOT_COUNTED);
}

void put_real(struct writer *w, const char *key, double real);
void put_string(struct writer *w, const char *key, const char *string);

void put_literal(struct writer *w, const char *key, const char *json);
void put_flag(struct writer *w, const char *key, bool flag);
void put_named_count(struct writer *w, const char *name, uint64_t count);
void put_strings(struct writer *w, const char *key, const GPtrArray *strings);
void put_node_names(struct writer *w, const char *key, const GPtrArray *nodes);
void put_fields(struct writer *w, const struct field *table, const void *object);
void put_figure_fields(struct writer *w, const struct figure *figure);

/* In json_profile.c. The member is there only with --profile. */
void put_profile(struct writer *w, const char *key, const struct result *result,
		 const struct profile *profile);

#endif /* RESULT_JSON_PUT_H */
