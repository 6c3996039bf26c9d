// SPDX-License-Identifier: GPL-2.0
/* A result's memory. It is carved from a few blocks and freed all at once. */
#include <search.h>
#include <stdalign.h>
#include <sys/mman.h>

#include "result/fields.h"
#include "result/marks.h"
#include "result/result_private.h"

#define FIRST_BLOCK	((size_t)16 << 10)
#define MAX_DOUBLINGS	9
#define HUGE_PAGE	((size_t)2 << 20)

/* A GTree would do, but GLib aborts if there is no memory for one of its nodes. */
struct set {
	void *root;
	GCompareFunc compare;
};

static void keep_value(void *value G_GNUC_UNUSED)
{
}

static void free_set(void *set)
{
	tdestroy(((struct set *)set)->root, keep_value);
}

static void free_thread(void *data)
{
	struct thread *thread = data;

	g_ptr_array_unref(thread->nodes);
	g_clear_pointer(&thread->by_name, g_hash_table_unref);
	g_ptr_array_unref(thread->spikes);
}

struct result *result_new(void)
{
	struct result *result = g_new0(struct result, 1);
	struct result_private *own = g_new0(struct result_private, 1);

	own->strings = g_string_chunk_new(4096);
	own->blocks = g_ptr_array_new_with_free_func(g_free);
	own->sets = g_ptr_array_new_with_free_func(free_set);
	own->marks = g_ptr_array_new();
	result->private = own;
	result->events = g_ptr_array_new();
	result->suspect_events = g_ptr_array_new();
	result->errata = g_hash_table_new(g_str_hash, g_str_equal);
	result->parts = g_array_new(FALSE, TRUE, sizeof(struct part));
	result->bundles = g_ptr_array_new();
	result->threads = g_ptr_array_new_with_free_func(free_thread);
	result->system = g_ptr_array_new();
	return result;
}

void result_free(struct result *result)
{
	if (!result)
		return;
	g_ptr_array_unref(result->events);
	g_ptr_array_unref(result->suspect_events);
	g_hash_table_unref(result->errata);
	g_array_unref(result->parts);
	g_ptr_array_unref(result->bundles);
	g_ptr_array_unref(result->threads);
	g_ptr_array_unref(result->system);
	g_ptr_array_unref(result->private->marks);
	g_ptr_array_unref(result->private->sets);
	g_ptr_array_unref(result->private->blocks);
	g_string_chunk_free(result->private->strings);
	g_free(result->private);
	g_free(result);
}

const char *result_string(struct result *result, const char *text)
{
	return text ? g_string_chunk_insert_const(result->private->strings, text) : NULL;
}

/* In small pages, a large result spends a fifth of its time on faults and page walks. */
static void *new_block(size_t size)
{
	char *block = g_malloc0(size);
	size_t skip = -(uintptr_t)block % HUGE_PAGE;

	if (size >= 2 * HUGE_PAGE)
		madvise(block + skip, (size - skip) & -HUGE_PAGE, MADV_HUGEPAGE);
	return block;
}

void *result_alloc(struct result *result, size_t size)
{
	struct result_private *own = result->private;
	void *memory;

	size += -size % alignof(uint64_t);
	if (!own->next || size > own->room) {
		size_t block = FIRST_BLOCK << MIN(own->blocks->len, MAX_DOUBLINGS);

		own->room = MAX(size, block);
		own->next = new_block(own->room);
		g_ptr_array_add(own->blocks, own->next);
	}
	memory = own->next;
	own->next += size;
	own->room -= size;
	return memory;
}

void *set_add(struct result *result, struct set **set, GCompareFunc compare, const void *value,
	      size_t size)
{
	void *copy = memcpy(result_alloc(result, size), value, size);

	if (!*set) {
		*set = result_alloc(result, sizeof(**set));
		(*set)->compare = compare;
		g_ptr_array_add(result->private->sets, *set);
	}
	if (!tsearch(copy, &(*set)->root, compare))
		out_of_memory();
	return copy;
}

void *set_find(const struct set *set, const void *like)
{
	void **found = set ? tfind(like, &set->root, set->compare) : NULL;

	return found ? *found : NULL;
}

static void list_value(const void *node, VISIT visit, void *values)
{
	if (visit == postorder || visit == leaf)
		g_ptr_array_add(values, *(void **)node);
}

GPtrArray *set_values(const struct set *set)
{
	GPtrArray *values = g_ptr_array_new();

	twalk_r(set ? set->root : NULL, list_value, values);
	return values;
}

void result_add_string(struct result *result, GPtrArray *list, const char *text)
{
	g_ptr_array_add(list, (char *)result_string(result, text));
}

void result_set_errata(struct result *result, const char *event, const char *errata)
{
	if (errata)
		g_hash_table_insert(result->errata, (char *)result_string(result, event),
				    (char *)result_string(result, errata));
}

struct result *result_new_like(const struct result *model)
{
	struct result *result = result_new();

	fields_copy(result_fields, result, result, model);
	fields_copy(machine_fields, result, result, model);
	fields_copy(selection_fields, result, result, model);
	for_each_string(model->events) {
		result_add_string(result, result->events, string);
		result_set_errata(result, string, g_hash_table_lookup(model->errata, string));
	}
	for_each_string(model->suspect_events)
		result_add_string(result, result->suspect_events, string);
	for_each_string(model->bundles)
		result_add_string(result, result->bundles, string);
	result_add_marks(result, model);
	g_array_append_vals(result->parts, model->parts->data, model->parts->len);
	return result;
}

uint64_t *result_new_counts(struct result *result)
{
	uint64_t *counts = result_alloc(result, result->events->len * sizeof(*counts));

	for (unsigned int i = 0; i < result->events->len; i++)
		counts[i] = NOT_COUNTED;
	return counts;
}

struct thread *result_add_thread(struct result *result, const char *name)
{
	struct thread *thread = result_alloc(result, sizeof(*thread));

	thread->name = result_string(result, name);
	thread->whole = (struct whole){ NOT_COUNTED, NOT_COUNTED, NOT_COUNTED, result->events->len,
					result_new_counts(result) };
	thread->nodes = g_ptr_array_new();
	thread->spikes = g_ptr_array_new();
	g_ptr_array_add(result->threads, thread);
	return thread;
}

struct node *result_add_node(struct result *result, struct thread *thread,
			     const char *name)
{
	size_t parts = result->parts->len * sizeof(struct figure);
	struct node *node = result_alloc(result, sizeof(*node));

	node->name = result_string(result, name);
	node->busy.parts = result_alloc(result, parts);
	node->empty.parts = result_alloc(result, parts);
	g_ptr_array_add(thread->nodes, node);
	return node;
}

struct histograms *result_add_histograms(struct result *result, struct stats *stats)
{
	size_t counts = result->parts->len * sizeof(uint64_t);

	stats->histograms = result_alloc(result, sizeof(*stats->histograms));
	for (unsigned int i = 0; i < PMCNODE_SLOWEST; i++)
		stats->histograms->slowest[i].counts = result_alloc(result, counts);
	return stats->histograms;
}

GHashTable *thread_nodes_by_name(const struct thread *thread)
{
	GHashTable *nodes = g_hash_table_new(g_str_hash, g_str_equal);

	if (thread)
		for_each_node(thread->nodes)
			g_hash_table_insert(nodes, (char *)node->name, node);
	return nodes;
}

struct system_row *result_add_system_row(struct result *result,
					 const char *bundle, const char *unit,
					 unsigned int nr_counts)
{
	struct system_row *row = result_alloc(result, sizeof(*row));

	row->bundle = result_string(result, bundle);
	row->unit = result_string(result, unit);
	row->nr_counts = nr_counts;
	row->counts = result_alloc(result, nr_counts * sizeof(*row->counts));
	g_ptr_array_add(result->system, row);
	return row;
}

int result_find_event(const struct result *result, const char *name)
{
	for (unsigned int i = 0; i < result->events->len; i++)
		if (!g_ascii_strcasecmp(result->events->pdata[i], name))
			return i;
	return -1;
}
