/* SPDX-License-Identifier: GPL-2.0 */
/* From what a thread has recorded, and the measurer's totals of it, to its part of a result. */
#ifndef LIVE_DECODE_H
#define LIVE_DECODE_H

#include "measure/records.h"

/* decode.c: fills in a new @node of @result from a @copy: raw, net and self. */
void records_decode(const struct record_reader *reader, const void *copy, struct result *result,
		    struct node *node);

/* What @call counted for @part, or NOT_COUNTED. */
uint64_t records_call_part(const struct record_reader *reader, const struct pmcnode_call *call,
			   const struct part *part);

/* overhead.c: the clocks that a node's brackets have cost, but for readings under a budget. */
uint64_t node_overhead(const struct record_reader *reader, const void *copy);

/* ring.c: how many spikes the reader's thread has had since the start. */
uint64_t ring_count(const struct record_reader *reader);

/* Gives @thread its spikes after the first @cleared, and counts those that are gone. */
void ring_read(const struct record_reader *reader, uint64_t cleared, const GArray *names,
	       struct result *result, struct thread *thread);

/* totals.c: adds a thread to @result, with all that it did as a whole and no nodes. */
struct thread *totals_decode(struct result *result, const struct measurement_info *info,
			     const struct thread_totals *totals);

#endif /* LIVE_DECODE_H */
