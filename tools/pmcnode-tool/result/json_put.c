// SPDX-License-Identifier: GPL-2.0
#include <json.h>
#include <math.h>

#include "result/json_put.h"

#define FLUSH_SIZE	(64 << 10)

static char *quote_string(const char *string)
{
	g_autofree char *valid = g_utf8_make_valid(string, -1);
	struct json_object *object = json_object_new_string(valid);
	char *quoted;

	quoted = g_strdup(json_object_to_json_string_ext(object,
							 JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(object);
	return quoted;
}

const char *writer_quoted(struct writer *w, const char *string)
{
	char *known = g_hash_table_lookup(w->quoted, string);

	if (!known) {
		known = quote_string(string);
		g_hash_table_insert(w->quoted, (char *)string, known);
	}
	return known;
}

void real_value(struct writer *w, double value)
{
	if (isfinite(value))
		append_real(w->text, value);
	else
		put(w, "null");
	put(w, ",");
}

void quoted_key(struct writer *w, const char *name)
{
	put(w, name);
	put(w, ":");
}

void put_real(struct writer *w, const char *name, double value)
{
	key(w, name);
	real_value(w, value);
}

/* JSON cannot hold bytes that are not UTF-8, so those get a second member. */
void put_string(struct writer *w, const char *name, const char *string)
{
	g_autofree char *bytes = NULL;

	key(w, name);
	put(w, string ? writer_quoted(w, string) : "null");
	put(w, ",");
	if (!string || g_utf8_validate(string, -1, NULL))
		return;
	bytes = g_base64_encode((const guchar *)string, strlen(string));
	g_string_append_printf(w->text, "\"%s_base64\":\"%s\",", name, bytes);
}

void put_strings(struct writer *w, const char *name,
		 const GPtrArray *strings)
{
	open_with(w, name, "[");
	for (unsigned int i = 0; i < strings->len; i++) {
		g_autofree char *string = quote_string(strings->pdata[i]);

		put(w, string);
		put(w, ",");
	}
	close_with(w, ']');
}

static void put_number(struct writer *w, const struct field *field, uint64_t value, bool known)
{
	if (value || !(field->flags & FIELD_OPTIONAL))
		put_maybe(w, field->key, value,
			  known && (value || !(field->flags & FIELD_ZERO_NULL)));
}

void put_fields(struct writer *w, const struct field *table, const void *object)
{
	for (const struct field *field = table; field->key; field++) {
		bool always = !(field->flags & FIELD_OPTIONAL);
		bool known = field_is_known(field, object);
		size_t at = field->offset;

		switch (field->type) {
		case FIELD_U64:
			put_number(w, field, MEMBER(uint64_t, object, at), known);
			break;
		case FIELD_U32:
			put_number(w, field, MEMBER(uint32_t, object, at), known);
			break;
		case FIELD_BOOL:
			if (always || MEMBER(bool, object, at)) {
				key(w, field->key);
				put(w, MEMBER(bool, object, at) ? "true," : "false,");
			}
			break;
		case FIELD_STRING:
			if (always || MEMBER(const char *, object, at))
				put_string(w, field->key, MEMBER(const char *, object, at));
			break;
		}
	}
}

void writer_flush(struct writer *w)
{
	fwrite(w->text->str, 1, w->text->len, w->out);
	g_string_truncate(w->text, 0);
}

/* Call this only where a value follows, for the sake of close_with(). */
void writer_new_line(struct writer *w)
{
	if (w->out && w->text->len >= FLUSH_SIZE)
		writer_flush(w);
	put(w, w->line);
}
