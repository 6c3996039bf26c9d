/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Tables of the plain members of a result's structures. Writing and reading
 * JSON, copying, summing threads and taking an interval all go by these, so a
 * new member needs only its line in fields.c.
 */
#ifndef RESULT_FIELDS_H
#define RESULT_FIELDS_H

#include "result/result.h"

/* That of a number or a flag is its size. */
enum field_type {
	FIELD_STRING,
	FIELD_BOOL = sizeof(bool),
	FIELD_U32 = sizeof(uint32_t),
	FIELD_U64 = sizeof(uint64_t),
};

#define FIELD_SUM	(1U << 0)	/* a 64-bit count that only grows */
#define FIELD_OPTIONAL	(1U << 1)	/* left out of JSON when 0, false or NULL */
#define FIELD_ZERO_NULL	(1U << 2)	/* 0 stands for unknown, and is null in JSON */
#define FIELD_REQUIRED	(1U << 3)	/* a document without it is damaged */

/**
 * struct field - one member of a structure
 * @key: its name in JSON; NULL ends a table
 * @type: its C type
 * @offset: where it is
 * @flags: FIELD_SUM and the others
 * @known: the offset of a bool without which it is null; 0 if there is none
 */
struct field {
	const char *key;
	enum field_type type;
	size_t offset;
	unsigned int flags;
	size_t known;
};

#define TYPE_OF(type, ...) \
	_Generic(((type *)0)->__VA_ARGS__, uint64_t : FIELD_U64, uint32_t : FIELD_U32, \
		 bool : FIELD_BOOL, const char * : FIELD_STRING)

/* FIELD(key, structure, member) gives a field its key, type and offset. */
#define FIELD(name, ...) \
	.key = (name), .type = TYPE_OF(__VA_ARGS__), .offset = offsetof(__VA_ARGS__)

/*
 * Each table is in the order of the document. A large result has millions of
 * figures, so theirs is here, where the compiler can unroll each walk over it.
 */
static const struct field figure_fields[] = {
	{ FIELD("count", struct figure, count), FIELD_SUM, offsetof(struct figure, measured) },
	{ FIELD("net", struct figure, net), FIELD_SUM, offsetof(struct figure, has_net) },
	{ FIELD("self", struct figure, self), FIELD_SUM, offsetof(struct figure, has_self) },
	{ FIELD("calls", struct figure, calls), FIELD_SUM },
	{ FIELD("packets", struct figure, packets), FIELD_SUM },
	{ FIELD("stretches", struct figure, partial_calls), FIELD_SUM | FIELD_OPTIONAL },
	{ FIELD("noise", struct figure, noise), FIELD_SUM | FIELD_OPTIONAL },
	{ }
};

extern const struct field regression_fields[], slow_call_fields[], node_fields[], thread_fields[],
	result_fields[], machine_fields[], selection_fields[];
extern const struct field spike_fields[], call_fields[], mark_fields[];

#define NR_FIGURE_FIELDS	(G_N_ELEMENTS(figure_fields) - 1)

/* The member of type @type at @offset in @object. */
#define MEMBER(type, object, offset)	G_STRUCT_MEMBER(type, object, offset)

static inline bool field_is_known(const struct field *field, const void *object)
{
	return !field->known || MEMBER(bool, object, field->known);
}

/* A program that scribbles on its records can make a sum go back. */
static inline uint64_t growth(uint64_t now, uint64_t then)
{
	return now > then ? now - then : 0;
}

/* Copies every field but the sums. @owner is the result that @to belongs to. */
void fields_copy(const struct field *table, struct result *owner, void *to, const void *from);

/* As fields_add(), for one of them. */
static __always_inline bool field_add(const struct field *field, void *sum, const void *now,
				      const void *then)
{
	uint64_t *count = G_STRUCT_MEMBER_P(sum, field->offset);
	uint64_t more = growth(MEMBER(uint64_t, now, field->offset),
			       then ? MEMBER(uint64_t, then, field->offset) : 0);

	if (!field_is_known(field, now) || (then && !field_is_known(field, then)))
		MEMBER(bool, sum, field->known) = false;
	return !__builtin_add_overflow(*count, more, count);
}

/*
 * Adds to each FIELD_SUM field of @sum what it grew by from @then, which may be
 * NULL, to @now. It stays known only if it is known in those too.
 * Return: false if one overflowed.
 */
bool fields_add(const struct field *table, void *sum, const void *now, const void *then);

#endif /* RESULT_FIELDS_H */
