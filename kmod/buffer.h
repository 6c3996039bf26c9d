/* SPDX-License-Identifier: GPL-2.0 */
/* The memory of one thread's records in one measurement. */
#ifndef PMCNODE_BUFFER_H
#define PMCNODE_BUFFER_H

#include <linux/xarray.h>

#include "config.h"
#include "mapping.h"

/**
 * struct record_buffer - pages laid out as &config.layout says
 * @ref: held by its thread context, and by readers that have listed it
 * @config: held
 * @pages: by their place
 * @nr_nodes: that they have room for
 * @nr_pages: how many there are. It only grows, under the measurement's mutex.
 */
struct record_buffer {
	struct kref ref;
	struct config *config;
	struct xarray pages;
	u32 nr_nodes;
	unsigned long nr_pages;
};

u64 buffer_memory_limit(struct mem_cgroup *memcg);
bool buffers_fit(const struct config *config, u32 nr_buffers, u32 nr_nodes);

struct record_buffer *buffer_new(struct config *config);
void buffer_put(struct record_buffer *buffer);
int buffer_grow(struct record_buffer *buffer, u32 nr_nodes, int numa_node,
		const struct mapping *mapping, size_t start);
int buffer_show(struct record_buffer *buffer, const struct mapping *mapping);
void buffer_read(struct record_buffer *buffer, size_t at, void *to, size_t size);
void buffer_write(struct record_buffer *buffer, size_t at, const void *from,
		  size_t size);
void buffer_reset_limits(struct record_buffer *buffer);

#endif /* PMCNODE_BUFFER_H */
