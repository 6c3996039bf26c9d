// SPDX-License-Identifier: GPL-2.0
/* A baseline is the elapsed time, and then for each thread its head and the nodes that had run. */
#include "live/baseline.h"
#include "live/decode.h"

struct head {
	struct thread_totals totals;
	uint64_t nr_spikes;
	uint64_t nodes_size;
};

struct cleared_node {
	uint64_t id;
	char copy[];
};

/* A thread at the clear, and how many bytes of its nodes have been subtracted. */
struct earlier {
	const struct head *head;
	size_t done;
};

static size_t node_size(const struct record_reader *reader)
{
	return sizeof(struct cleared_node) + records_node_size(reader);
}

GArray *baseline_new(uint64_t elapsed_ns)
{
	return g_array_append_vals(list_new(LIST_BASELINE), &elapsed_ns, sizeof(elapsed_ns));
}

bool baseline_add(GArray *bytes, struct record_reader *reader, const struct thread_totals *thread)
{
	g_autofree struct cleared_node *node = g_malloc(node_size(reader));
	struct head head = { *thread, ring_count(reader), 0 };
	size_t at = bytes->len;

	g_array_set_size(bytes, at + sizeof(head));
	for (node->id = 0; node->id < thread->nr_nodes && bytes->len <= MAX_LIST; node->id++)
		if (records_copy(reader, node->id, node->copy) == NODE_COPIED)
			g_array_append_vals(bytes, node, node_size(reader));
	head.nodes_size = bytes->len - at - sizeof(head);
	memcpy(bytes->data + at, &head, sizeof(head));
	return bytes->len <= MAX_LIST;
}

static void free_list(void *list)
{
	g_slist_free_full(list, g_free);
}

GPtrArray *baseline_match(const GArray *bytes, const struct record_reader *reader,
			  const GArray *threads, uint64_t *elapsed_ns)
{
	g_autoptr(GHashTable) by_id = g_hash_table_new(g_int64_hash, g_int64_equal);
	g_autoptr(GPtrArray) lists = g_ptr_array_new_with_free_func(free_list);
	struct thread_totals *now = (void *)threads->data;
	void **folded = NULL;
	size_t at = 0;

	g_ptr_array_set_size(lists, threads->len);
	for (uint32_t i = 0; i < threads->len; i++) {
		g_hash_table_insert(by_id, &now[i].id, &lists->pdata[i]);
		if (now[i].nr_folded)
			folded = &lists->pdata[i];
	}
	if (bytes->len >= sizeof(*elapsed_ns)) {
		*elapsed_ns = g_array_index(bytes, uint64_t, 0);
		at = sizeof(*elapsed_ns);
	}
	while (bytes->len - at >= sizeof(struct head)) {
		const struct head *head = (void *)(bytes->data + at);
		void **list = g_hash_table_lookup(by_id, &head->totals.id);

		at += sizeof(*head);
		if (head->nodes_size > bytes->len - at || head->nodes_size % node_size(reader))
			return NULL;
		at += head->nodes_size;
		/* A thread that had not attached at the clear may have since. */
		if (!list && head->totals.other)
			continue;
		list = list ?: folded;
		if (!list)
			return NULL;
		*list = g_slist_prepend(*list, g_memdup2(&(struct earlier){ head, 0 },
							 sizeof(struct earlier)));
	}
	return at == bytes->len ? g_steal_pointer(&lists) : NULL;
}

uint64_t baseline_subtract(const GSList *earlier, struct thread_totals *thread)
{
	uint64_t nr_spikes = 0;

	for (; earlier; earlier = earlier->next) {
		const struct earlier *then = earlier->data;

		totals_subtract(thread, &then->head->totals);
		nr_spikes += then->head->nr_spikes;
	}
	return nr_spikes;
}

enum node_copy baseline_copy_since(const GSList *earlier, struct record_reader *reader,
				   uint32_t id, void *copy)
{
	enum node_copy state = records_copy(reader, id, copy);
	bool has_run = state == NODE_COPIED;

	for (; earlier && state != NODE_GARBAGE; earlier = earlier->next) {
		struct earlier *then = earlier->data;
		const struct cleared_node *node = (void *)((char *)(then->head + 1) + then->done);

		if (then->done == then->head->nodes_size || node->id > id)
			continue;
		then->done += node_size(reader);
		state = has_run ? records_subtract(reader, copy, node->copy) : NODE_GARBAGE;
	}
	return state;
}
