// SPDX-License-Identifier: GPL-2.0
/*
 * A record buffer grows with the program's nodes, and is in the thread's page
 * tables before the thread is told of it.
 */

#include "buffer.h"

#include <linux/memcontrol.h>
#include <linux/moduleparam.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>

#define BATCH		32

static unsigned int memory_limit_mib = 4096;
module_param(memory_limit_mib, uint, 0644);
MODULE_PARM_DESC(memory_limit_mib,
		 "Most memory for the records of one measurement or watch, in MiB");

/*
 * The most bytes of records that a starter in @memcg may have. The program may
 * be in that cgroup too, so most of the cgroup's own limit is left to it.
 */
u64 buffer_memory_limit(struct mem_cgroup *memcg)
{
	u64 limit = (u64)READ_ONCE(memory_limit_mib) * SZ_1M;

#ifdef CONFIG_MEMCG
	for (; memcg; memcg = parent_mem_cgroup(memcg))
		limit = min_t(u64, limit,
			      READ_ONCE(memcg->memory.max) / 4 * PAGE_SIZE);
#endif
	return limit;
}

static u64 size_for(const struct config *config, u32 nr_nodes)
{
	return PAGE_ALIGN(pmcnode_stats_offset(&config->layout, nr_nodes, 0));
}

bool buffers_fit(const struct config *config, u32 nr_buffers, u32 nr_nodes)
{
	u64 size = size_for(config, nr_nodes);

	return !nr_buffers || (size <= PMCNODE_BANK_SIZE &&
			       size * nr_buffers <= buffer_memory_limit(config->memcg));
}

struct record_buffer *buffer_new(struct config *config)
{
	struct record_buffer *buffer = kzalloc(sizeof(*buffer), GFP_PMCNODE);

	if (!buffer)
		return NULL;
	kref_init(&buffer->ref);
	buffer->config = config;
	kref_get(&config->ref);
	xa_init_flags(&buffer->pages, XA_FLAGS_ACCOUNT);
	return buffer;
}

static void free_pages_from(struct record_buffer *buffer, unsigned long first)
{
	struct page *page;
	unsigned long i;

	xa_for_each_start(&buffer->pages, i, page, first) {
		xa_erase(&buffer->pages, i);
		put_page(page);
		cond_resched();
	}
}

static void buffer_free(struct kref *ref)
{
	struct record_buffer *buffer = container_of(ref, struct record_buffer, ref);

	free_pages_from(buffer, 0);
	atomic_long_sub(buffer->nr_pages, &buffer->config->nr_pages);
	config_put(buffer->config);
	kfree(buffer);
}

void buffer_put(struct record_buffer *buffer)
{
	kref_put(&buffer->ref, buffer_free);
}

/* Put pages @first to @end - 1 into a mapping whose byte @start is page 0. */
static int map_pages(struct record_buffer *buffer, unsigned long first,
		     unsigned long end, const struct mapping *mapping,
		     size_t start)
{
	struct page *pages[BATCH];
	unsigned long count;
	int err;

	for (; first < end; first += count) {
		count = xa_extract(&buffer->pages, (void **)pages, first, end - 1,
				   BATCH, XA_PRESENT);
		err = mapping_fill(mapping, start + first * PAGE_SIZE, pages, count);
		if (err)
			return err;
		cond_resched();
	}
	return 0;
}

/* For a reader, who holds a reference and no lock. */
int buffer_show(struct record_buffer *buffer, const struct mapping *mapping)
{
	/* Pairs with the store in buffer_grow(). */
	return map_pages(buffer, 0, smp_load_acquire(&buffer->nr_pages), mapping, 0);
}

static int add_page(struct record_buffer *buffer, unsigned long i, int numa_node)
{
	struct page *page;
	int err;

	if (fatal_signal_pending(current))
		return -EINTR;
	page = alloc_pages_node(numa_node, GFP_MAPPED, 0);
	if (!page)
		return -ENOMEM;
	err = xa_insert(&buffer->pages, i, page, GFP_PMCNODE);
	if (err)
		put_page(page);
	cond_resched();
	return err;
}

/**
 * buffer_grow() - make room for more nodes, or change nothing
 * @buffer: the buffer
 * @nr_nodes: how many in all
 * @numa_node: where the memory should be
 * @mapping: the thread's, which is to show the new pages; or NULL
 * @start: where page 0 is in @mapping
 *
 * Return: 0, -ENOSPC past a limit, or another negative errno.
 */
int buffer_grow(struct record_buffer *buffer, u32 nr_nodes, int numa_node,
		const struct mapping *mapping, size_t start)
{
	struct config *config = buffer->config;
	unsigned long needed = size_for(config, nr_nodes) / PAGE_SIZE;
	unsigned long i, total, had = buffer->nr_pages;
	int err = 0;

	if (needed > PMCNODE_BANK_SIZE / PAGE_SIZE)
		return -ENOSPC;
	total = atomic_long_add_return(needed - had, &config->nr_pages);
	if (needed > had && total > buffer_memory_limit(config->memcg) / PAGE_SIZE)
		err = -ENOSPC;

	for (i = had; !err && i < needed; i++)
		err = add_page(buffer, i, numa_node);
	if (!err && mapping) {
		err = map_pages(buffer, had, needed, mapping, start);
		if (err)
			mapping_clear(mapping, start + had * PAGE_SIZE,
				      (needed - had) * PAGE_SIZE);
	}
	if (err) {
		free_pages_from(buffer, had);
		atomic_long_sub(needed - had, &config->nr_pages);
		return err;
	}
	buffer->nr_nodes = nr_nodes;
	/* Pairs with the load in buffer_show(). */
	smp_store_release(&buffer->nr_pages, needed);
	return 0;
}

static void *address_of(struct record_buffer *buffer, size_t at)
{
	struct page *page = xa_load(&buffer->pages, at / PAGE_SIZE);

	return page_address(page) + offset_in_page(at);
}

void buffer_read(struct record_buffer *buffer, size_t at, void *to, size_t size)
{
	size_t part;

	for (; size; at += part, to += part, size -= part) {
		part = min_t(size_t, size, PAGE_SIZE - offset_in_page(at));
		memcpy(to, address_of(buffer, at), part);
	}
}

void buffer_write(struct record_buffer *buffer, size_t at, const void *from,
		  size_t size)
{
	size_t part;

	for (; size; at += part, from += part, size -= part) {
		part = min_t(size_t, size, PAGE_SIZE - offset_in_page(at));
		memcpy(address_of(buffer, at), from, part);
	}
}

/* Send each record's next bracket to the slow path, which keeps the slowest. */
void buffer_reset_limits(struct record_buffer *buffer)
{
	const struct pmcnode_shape *layout = &buffer->config->layout;
	struct pmcnode_record *record;
	u32 stats, i;
	size_t at;

	for (stats = 0; stats < 2 * buffer->nr_nodes; stats++) {
		at = pmcnode_stats_offset(layout, stats / 2, stats % 2);
		for (i = 0; i < layout->nr_sets * PMCNODE_NR_FORMS; i++) {
			record = address_of(buffer, at + pmcnode_record_offset(layout, i));
			WRITE_ONCE(record->limit, 0);
		}
		cond_resched();
	}
}
