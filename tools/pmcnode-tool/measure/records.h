/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reading a thread's record buffer. Its layout comes from the measurer and is
 * trusted. Its bytes come from the program, may change as we look, and may be
 * anything.
 */
#ifndef MEASURE_RECORDS_H
#define MEASURE_RECORDS_H

#include "measure/requests.h"
#include "result/result.h"

/**
 * struct record_reader - what it takes to make sense of a measurement's buffers
 * @layout: of each
 * @flags: the measurement's PMCNODE_WITH_*
 * @software_mask: its software events
 * @epoch: slowest calls from another are from before a clear
 * @origin_tsc: the TSC at which the result's time begins
 * @patience_us: how much longer to wait, in all, for updates to finish. With
 *		 none left, a record that is being updated is taken as torn.
 * @buffer: the one in hand, from records_open()
 * @costs: a copy of its bracket costs; the caller gives room for each set's
 * @lost: PMCNODE_LOST_* of its thread
 * @writing: that thread is alive, so an update is worth waiting for
 * @for_interval: decode the peaks too
 * @interval: the one that has just begun on that thread
 */
struct record_reader {
	struct pmcnode_layout layout;
	uint32_t flags;
	uint32_t software_mask;
	uint32_t epoch;
	uint64_t origin_tsc;
	uint64_t patience_us;

	const char *buffer;
	struct pmcnode_cost *costs;
	uint32_t lost;
	bool writing;
	bool for_interval;
	uint32_t interval;
};

/* A node is its busy stats, then its empty stats. */
static inline size_t records_node_size(const struct record_reader *reader)
{
	return 2 * (size_t)reader->layout.stats;
}

/* What a thread's PMCNODE_LOST_* leave of its counts. */
static inline bool hardware_is_void(uint32_t lost)
{
	return lost & (PMCNODE_LOST_EVICTED | PMCNODE_LOST_FAULT);
}

/* Whether every part of @result has a place in the reader's layout. */
bool records_have_parts(const struct record_reader *reader, const struct result *result);

/* Turns @reader to the @buffer of @thread. */
void records_open(struct record_reader *reader, const void *buffer,
		  const struct thread_totals *thread);

enum node_copy {
	NODE_IDLE,	/* it has never run; the copy is not made */
	NODE_COPIED,
	NODE_GARBAGE,	/* no bracket wrote that */
};

/* Copies a node, each record whole, to records_node_size() bytes at @copy. */
enum node_copy records_copy(struct record_reader *reader, uint32_t id, void *copy);

/* Takes an earlier copy of a node from a later one. */
enum node_copy records_subtract(const struct record_reader *reader, void *copy,
				const void *earlier);

/* Adds the reader's buffer to another, the @sum of such, and keeps the slowest calls of both. */
void records_add(struct record_reader *reader, uint32_t nr_nodes, char *sum);

/* Adds an ended thread, or a sum of those, to a @sum. */
void totals_add(struct thread_totals *sum, const struct thread_totals *part);

/* Takes away what a thread had at a clear. The measurer has zeroed its profile's faults. */
void totals_subtract(struct thread_totals *totals, const struct thread_totals *earlier);

#endif /* MEASURE_RECORDS_H */
