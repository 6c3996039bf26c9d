// SPDX-License-Identifier: GPL-2.0
#include <json.h>

#include "result/json_put.h"

#define FLUSH_SIZE	(64 << 10)

/* Down to this depth, each object in an array has a line of its own. */
#define LINE_DEPTH	4

struct writer writer_begin(FILE *out, bool one_line)
{
	return (struct writer){ g_string_new("{"), out, one_line, 1, "}" };
}

char *writer_end(struct writer *w)
{
	while (w->depth)
		put_end(w);
	w->text->str[w->text->len - 1] = '\n';
	if (w->out)
		fwrite(w->text->str, 1, w->text->len, w->out);
	return g_string_free(w->text, !!w->out);
}

void writer_flush(struct writer *w)
{
	fwrite(w->text->str, 1, w->text->len - 1, w->out);
	g_string_erase(w->text, 0, w->text->len - 1);
}

void put_opening(struct writer *w, char opener, char closer)
{
	if (opener == '{' && w->depth <= LINE_DEPTH && w->closers[w->depth - 1] == ']') {
		if (w->out && w->text->len >= FLUSH_SIZE)
			writer_flush(w);
		append(w->text, w->one_line ? "" : "\n");
	}
	w->closers[w->depth++] = closer;
	append_bytes(w->text, &opener, 1);
}

void put_end(struct writer *w)
{
	if (w->text->str[w->text->len - 1] == ',')
		w->text->len--;
	append_bytes(w->text, &w->closers[--w->depth], 1);
	append(w->text, ",");
}

void put_literal(struct writer *w, const char *key, const char *json)
{
	put_key(w, key);
	append(w->text, json);
	append(w->text, ",");
}

void put_flag(struct writer *w, const char *key, bool flag)
{
	put_literal(w, key, flag ? "true" : "false");
}

void put_real(struct writer *w, const char *key, double real)
{
	put_key(w, key);
	if (isfinite(real))
		append_real(w->text, real);
	else
		append(w->text, "null");
	append(w->text, ",");
}

/* Return: whether it was UTF-8. Nearly every string needs no escape. */
static bool quote(struct writer *w, const char *string, char after)
{
	g_autofree char *valid = NULL;
	struct json_object *object;
	size_t plain = 0;

	while ((signed char)string[plain] >= ' ' && string[plain] != '"' && string[plain] != '\\')
		plain++;
	if (!string[plain]) {
		append(w->text, "\"");
		append_bytes(w->text, string, plain);
		append(w->text, "\"");
		append_bytes(w->text, &after, 1);
		return true;
	}
	valid = g_utf8_make_valid(string, -1);
	object = json_object_new_string(valid);
	g_string_append_printf(w->text, "%s%c",
			       json_object_to_json_string_ext(object,
							      JSON_C_TO_STRING_NOSLASHESCAPE),
			       after);
	json_object_put(object);
	return !strcmp(valid, string);
}

void put_name(struct writer *w, const char *name)
{
	quote(w, name, ':');
}

void put_named_count(struct writer *w, const char *name, uint64_t count)
{
	put_name(w, name);
	put_count(w, NULL, count);
}

/* JSON cannot hold bytes that are not UTF-8, so those get a second member. */
void put_string(struct writer *w, const char *key, const char *string)
{
	put_key(w, key);
	if (!string) {
		put_literal(w, NULL, "null");
	} else if (!quote(w, string, ',') && key) {
		g_autofree char *bytes = g_base64_encode((const guchar *)string, strlen(string));

		g_string_append_printf(w->text, "\"%s_base64\":\"%s\",", key, bytes);
	}
}

void put_strings(struct writer *w, const char *key, const GPtrArray *strings)
{
	put_array(w, key);
	for_each_string(strings)
		put_string(w, NULL, string);
	put_end(w);
}

void put_node_names(struct writer *w, const char *key, const GPtrArray *nodes)
{
	put_array(w, key);
	for_each_node(nodes)
		put_string(w, NULL, node->name);
	put_end(w);
}

static __always_inline void put_field(struct writer *w, const struct field *field,
				      const void *object)
{
	size_t at = field->offset;
	uint64_t value = field->type == FIELD_U64 ? MEMBER(uint64_t, object, at) :
			 field->type == FIELD_U32 ? MEMBER(uint32_t, object, at) :
			 field->type == FIELD_BOOL ? MEMBER(bool, object, at) :
						     !!MEMBER(const char *, object, at);
	bool known = field_is_known(field, object) && (value || !(field->flags & FIELD_ZERO_NULL));

	if (!value && field->flags & FIELD_OPTIONAL)
		return;
	if (field->type == FIELD_STRING)
		put_string(w, field->key, MEMBER(const char *, object, at));
	else if (field->type == FIELD_BOOL)
		put_flag(w, field->key, value);
	else
		put_known(w, field->key, value, known);
}

void put_figure_fields(struct writer *w, const struct figure *figure)
{
#pragma GCC unroll 16
	for (size_t i = 0; i < NR_FIGURE_FIELDS; i++)
		put_field(w, &figure_fields[i], figure);
}

void put_fields(struct writer *w, const struct field *table, const void *object)
{
	for (const struct field *field = table; field->key; field++)
		put_field(w, field, object);
}
