/* SPDX-License-Identifier: GPL-2.0 */
/* What the files that fill a section with tables share. */
#ifndef OUTPUT_BUILDER_H
#define OUTPUT_BUILDER_H

#include "output/section.h"

/**
 * struct builder - one thread's section, while it is made
 * @section: so far
 * @catalog: of the result
 * @thread: which one
 * @nodes: its nodes, costliest first, NULL-terminated
 * @nr_events: how many of the events get columns of their own
 */
struct builder {
	struct section *section;
	const struct metrics *metrics;
	const struct thread *thread;
	const struct node **nodes;
	unsigned int nr_events;
};

/* The body has each in turn as "node". */
#define for_each_node(b)						\
	for (const struct node **next_ = (b)->nodes, *node; (node = *next_++);)

/* Gives @table to @section, or frees it if it has no row. */
void keep_if_filled(struct section *section, struct table *table);

/* A column for each of the first @count events. */
void add_event_columns(struct table *table, const struct metrics *metrics,
		       unsigned int count);

/* @max adds the slowest calls. */
void add_runtime_tables(const struct builder *b, bool max);
void add_tails_tables(const struct builder *b, bool max);
void add_bundle_tables(const struct builder *b);
void add_system_tables(struct section *section, const struct result *result,
		       const struct metrics *metrics);

#endif /* OUTPUT_BUILDER_H */
