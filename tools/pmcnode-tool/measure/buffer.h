/* SPDX-License-Identifier: GPL-2.0 */
/* The memory that the measurer makes for a program, and pays for. */
#ifndef MEASURE_BUFFER_H
#define MEASURE_BUFFER_H

#include "measure/requests.h"

/**
 * struct budget - the records of one start, over all its programs
 * @limit: the most bytes
 * @used: so far
 */
struct budget {
	uint64_t limit;
	uint64_t used;
};

#define MEMORY_VARIABLE	"PMCNODE_MEMORY_LIMIT_MIB"

/* That variable, or 4 GiB; but no more than the machine and the measurer's cgroups can spare. */
uint64_t memory_limit(void);

/**
 * struct buffer - a thread's shared page and its records; counted by g_rc_box
 * @fd: their file, which no one can shrink
 * @layout: of the records
 * @shared: our mapping of that file
 * @records: the page after it
 * @size: the bytes of both that have memory
 * @nr_nodes: that those have room for
 * @budget: which must outlast it
 */
struct buffer {
	int fd;
	struct pmcnode_layout layout;
	struct pmcnode_shared *shared;
	char *records;
	size_t size;
	uint32_t nr_nodes;
	struct budget *budget;
};

/* A file of @size bytes with no memory yet, that no one can resize; or a negative errno. */
int sealed_file(const char *name, size_t size);

size_t buffer_size_for(const struct pmcnode_layout *layout, uint32_t nr_nodes);

/* Return: NULL with errno set. */
struct buffer *buffer_new(const struct pmcnode_layout *layout, struct budget *budget);
void buffer_put(struct buffer *buffer);

/*
 * Makes room, near @cpu unless that is PMCNODE_NO_CPU. Several buffers may grow at
 * once, if their budget is known to hold them all. Return: 0 or a negative errno.
 */
int buffer_grow(struct buffer *buffer, uint32_t nr_nodes, uint32_t cpu);

/* Sends each record's next bracket to the slow path, which keeps the slowest. */
void buffer_reset_limits(struct buffer *buffer);

/* A number that changes whenever a bracket that the library sees closes. */
uint64_t buffer_sequences(const struct buffer *buffer);

/* A descriptor for a reader, or a negative errno. */
int buffer_open_read_only(const struct buffer *buffer);

#endif /* MEASURE_BUFFER_H */
