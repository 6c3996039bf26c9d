/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Taking values out of a document that may be damaged or another program's. A
 * member that is missing is taken as null, and one that is unknown is passed
 * over. as_*() take a value and get_*() an object's member; null gives 0 or NULL.
 */
#ifndef RESULT_JSON_GET_H
#define RESULT_JSON_GET_H

#include <json.h>

#include "result/fields.h"
#include "result/metrics.h"
#include "result/result_private.h"

/**
 * struct reader - one document on its way in
 * @result: what has been read
 * @metrics: of @result, once its events, parts and bundles are known
 * @events: an event's name to its index plus one
 * @memory: how much the nodes so far have taken
 * @thread: which is being read, or -1
 * @node: likewise
 * @error: the first fault. Reading goes on to the end of the node.
 */
struct reader {
	struct result *result;
	struct metrics *metrics;
	GHashTable *events;
	uint64_t memory;
	long thread;
	long node;
	GError *error;
};

/* Only the first fault is kept; reader_within() says whether there is none. */
void reader_damaged(struct reader *r, const char *key, const char *fault);
int reader_find_event(struct reader *r, const char *name);
bool reader_within(struct reader *r, uint64_t amount, uint64_t max,
		   const char *what);
bool reader_charge(struct reader *r, size_t size);

struct json_object *as_type(struct reader *r, struct json_object *value,
			    const char *key, enum json_type type);
struct json_object *get_member(struct json_object *object, const char *key);
struct json_object *get_object(struct reader *r,
			       struct json_object *object, const char *key);
struct json_object *get_array(struct reader *r,
			      struct json_object *object, const char *key);
size_t get_length(struct json_object *array);
struct json_object *get_element(struct json_object *array, size_t index);
uint64_t as_count(struct reader *r, struct json_object *value,
		  const char *key, uint64_t max);
uint64_t get_up_to(struct reader *r, struct json_object *object,
		   const char *key, uint64_t max);
uint64_t get_count(struct reader *r, struct json_object *object,
		   const char *key);
uint64_t as_maybe_count(struct reader *r, struct json_object *value,
			const char *key);
const char *as_string(struct reader *r, struct json_object *value,
		      const char *key);
const char *get_name(struct reader *r, struct json_object *object,
		     const char *key);
void get_fields(struct reader *r, struct json_object *object,
		const struct field *table, void *to);
int get_set(struct reader *r, struct json_object *object);

/* In json_spikes.c. @thread has its nodes already. */
void get_spikes(struct reader *r, struct json_object *object, struct thread *thread);

/* json-c's own loop cannot take a null object. The body has each as "entry". */
#define for_each_member(object)						\
	for (struct lh_entry *entry = first_member(object); entry;	\
	     entry = lh_entry_next(entry))

static inline struct lh_entry *first_member(struct json_object *object)
{
	return object ? lh_table_head(json_object_get_object(object)) : NULL;
}

#endif /* RESULT_JSON_GET_H */
