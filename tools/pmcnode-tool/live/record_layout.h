/* SPDX-License-Identifier: GPL-2.0 */
/* Finding things in a node's busy or empty stats; for records.c and decode.c. */
#ifndef LIVE_RECORD_LAYOUT_H
#define LIVE_RECORD_LAYOUT_H

#include "live/records.h"

static inline uint32_t nr_records(const struct record_reader *reader)
{
	return reader->layout.nr_sets * PMCNODE_NR_FORMS;
}

static inline size_t record_at(const struct record_reader *reader, uint32_t index)
{
	return pmcnode_record_offset(&reader->layout, index);
}

static inline size_t partial_calls_at(const struct record_reader *reader, uint32_t index)
{
	return pmcnode_partial_offset(&reader->layout, index);
}

static inline size_t recent_at(const struct record_reader *reader)
{
	return pmcnode_recent_offset(&reader->layout);
}

/* From a record to its @section, or to where that would be. */
static inline size_t section_at(const struct record_reader *reader, uint32_t section)
{
	return pmcnode_section_offset(&reader->layout, reader->flags, section);
}

static inline size_t extra_at(const struct record_reader *reader)
{
	return pmcnode_extra_offset(&reader->layout);
}

static inline size_t extra_size(const struct record_reader *reader)
{
	return reader->flags & PMCNODE_START_SECTIONS ? sizeof(struct pmcnode_extra) : 0;
}

/* A &struct pmcnode_squares as it is meant. */
struct squares {
	double squares;
	double products;
} __attribute__((may_alias));

/* The squares of the word at @at in a record are so far from the record. */
static inline size_t squares_at(const struct record_reader *reader, size_t at)
{
	return section_at(reader, PMCNODE_START_SQUARES) + 2 * at;
}

/* How many of &pmcnode_record.counts there are, and where the counters' begin. */
static inline uint32_t nr_sums(const struct record_reader *reader)
{
	size_t size = pmcnode_plain_size(&reader->layout, reader->flags);

	return (size - sizeof(struct pmcnode_record)) / sizeof(uint64_t);
}

static inline uint32_t first_counter(const struct record_reader *reader)
{
	return reader->histogram ? PMCNODE_FIT_SUMS : 0;
}

/* A sequence count tells how many updates have ended, and whether one is open. */
static inline uint64_t seq_updates(uint64_t seq)
{
	return seq / PMCNODE_STEP;
}

static inline bool seq_is_open(uint64_t seq)
{
	return seq % PMCNODE_STEP;
}

#endif /* LIVE_RECORD_LAYOUT_H */
