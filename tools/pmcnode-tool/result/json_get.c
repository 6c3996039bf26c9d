// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "result/json_get.h"

#define MAX_MEMORY	(UINT64_C(4) << 30)

void reader_damaged(struct reader *r, const char *key, const char *fault)
{
	g_autoptr(GString) place = NULL;
	g_autofree char *name = NULL;

	if (r->error)
		return;
	place = g_string_new(NULL);
	name = g_strescape(key, NULL);
	if (r->thread >= 0)
		g_string_append_printf(place, " in threads[%ld]", r->thread);
	if (r->node >= 0)
		g_string_append_printf(place, ".nodes[%ld]", r->node);
	fail(&r->error, "the result is damaged: \"%.200s\"%s %s", name,
	     place->str, fault);
}

/* Every node has room for every part, however little the file says of it. */
bool reader_charge(struct reader *r, size_t size)
{
	r->memory += size;
	return reader_within(r, r->memory >> 20, MAX_MEMORY >> 20, "MiB of figures");
}

/* @value if it is of @type. Anything else but null is a fault. */
struct json_object *as_type(struct reader *r, struct json_object *value,
			    const char *key, enum json_type type)
{
	g_autofree char *fault = NULL;

	if (!value || json_object_is_type(value, type))
		return value;
	fault = g_strconcat("is not a JSON ", json_type_to_name(type), NULL);
	reader_damaged(r, key, fault);
	return NULL;
}

struct json_object *get_member(struct json_object *object, const char *key)
{
	return json_object_object_get(object, key);
}

struct json_object *get_object(struct reader *r,
			       struct json_object *object, const char *key)
{
	return as_type(r, get_member(object, key), key, json_type_object);
}

struct json_object *get_array(struct reader *r,
			      struct json_object *object, const char *key)
{
	return as_type(r, get_member(object, key), key, json_type_array);
}

size_t get_length(struct json_object *array)
{
	return array ? json_object_array_length(array) : 0;
}

struct json_object *get_element(struct json_object *array, size_t index)
{
	return array ? json_object_array_get_idx(array, index) : NULL;
}

uint64_t as_count(struct reader *r, struct json_object *value,
		  const char *key, uint64_t max)
{
	double real = json_object_get_double(value);

	if (!value)
		return 0;
	if (json_object_is_type(value, json_type_int) && real >= 0 &&
	    json_object_get_uint64(value) <= max)
		return json_object_get_uint64(value);
	/* jq and others rewrite a large integer with an exponent. */
	if (json_object_is_type(value, json_type_double) && real >= 0 &&
	    real < (double)max && real == floor(real))
		return real;
	reader_damaged(r, key, "is not a whole number within its range");
	return 0;
}

uint64_t get_up_to(struct reader *r, struct json_object *object,
		   const char *key, uint64_t max)
{
	return as_count(r, get_member(object, key), key, max);
}

uint64_t get_count(struct reader *r, struct json_object *object,
		   const char *key)
{
	return get_up_to(r, object, key, UINT64_MAX);
}

uint64_t as_maybe_count(struct reader *r, struct json_object *value,
			const char *key)
{
	return value ? as_count(r, value, key, UINT64_MAX) : NOT_COUNTED;
}

const char *as_string(struct reader *r, struct json_object *value,
		      const char *key)
{
	return json_object_get_string(as_type(r, value, key, json_type_string));
}

/* See put_string() for the second member. */
static const char *get_string(struct reader *r, struct json_object *object, const char *key)
{
	g_autofree char *exact_key = g_strconcat(key, "_base64", NULL);
	const char *encoded = as_string(r, get_member(object, exact_key), exact_key);
	g_autofree guchar *bytes = NULL;
	g_autofree char *exact = NULL;
	size_t size;

	if (!encoded)
		return result_string(r->result,
				     as_string(r, get_member(object, key), key));
	bytes = g_base64_decode(encoded, &size);
	exact = g_strndup((char *)bytes, size);
	return result_string(r->result, exact);
}

const char *get_name(struct reader *r, struct json_object *object,
		     const char *key)
{
	const char *name = get_string(r, object, key);

	if (!name)
		reader_damaged(r, key, "is missing");
	return name ?: "";
}

void get_fields(struct reader *r, struct json_object *object,
		const struct field *table, void *to)
{
	for (const struct field *field = table; field->key; field++) {
		struct json_object *value = get_member(object, field->key);
		const char *key = field->key;
		size_t at = field->offset;
		bool given = value;

		switch (field->type) {
		case FIELD_U64:
			MEMBER(uint64_t, to, at) = as_count(r, value, key, UINT64_MAX);
			break;
		case FIELD_U32:
			MEMBER(uint32_t, to, at) = as_count(r, value, key, UINT32_MAX);
			break;
		case FIELD_BOOL:
			MEMBER(bool, to, at) =
				json_object_get_boolean(as_type(r, value, key, json_type_boolean));
			break;
		case FIELD_STRING:
			MEMBER(const char *, to, at) = get_string(r, object, key);
			given = MEMBER(const char *, to, at);
			break;
		}
		if (field->known)
			MEMBER(bool, to, field->known) = given;
		if (!given && field->flags & FIELD_REQUIRED)
			reader_damaged(r, key, "is missing");
	}
}

int get_set(struct reader *r, struct json_object *object)
{
	if (!get_member(object, "set"))
		return SOFTWARE_SET;
	return get_up_to(r, object, "set", PMCNODE_MAX_SETS - 1);
}

int reader_find_event(struct reader *r, const char *name)
{
	int event = GPOINTER_TO_INT(g_hash_table_lookup(r->events, name)) - 1;

	if (event < 0)
		reader_damaged(r, name, "is not among the result's events");
	return event;
}

bool reader_within(struct reader *r, uint64_t amount, uint64_t max,
		   const char *what)
{
	if (amount > max && !r->error)
		fail(&r->error, "the result has more than %" G_GUINT64_FORMAT " %s",
		     max, what);
	return !r->error;
}
