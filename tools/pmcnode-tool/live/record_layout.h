/* SPDX-License-Identifier: GPL-2.0 */
/* Finding things in one side of a node; for records.c and decode.c. */
#ifndef LIVE_RECORD_LAYOUT_H
#define LIVE_RECORD_LAYOUT_H

#include "live/records.h"

static inline uint32_t nr_records(const struct bank_reader *reader)
{
	return reader->shape.nr_sets * PMCNODE_NR_FORMS;
}

static inline size_t record_at(const struct bank_reader *reader, uint32_t index)
{
	return reader->shape.records + (size_t)index * reader->shape.record;
}

static inline size_t stretches_at(const struct bank_reader *reader,
				  uint32_t index)
{
	return reader->shape.stretches + index * sizeof(uint64_t);
}

/* How many of &pmcnode_record.counts there are, and where the lanes begin. */
static inline uint32_t nr_sums(const struct bank_reader *reader)
{
	return (reader->shape.record - sizeof(struct pmcnode_record)) /
	       sizeof(uint64_t);
}

static inline uint32_t first_lane(const struct bank_reader *reader)
{
	return reader->histogram ? PMCNODE_FIT_SUMS : 0;
}

static inline uint64_t guard_count(uint64_t guard)
{
	return guard / PMCNODE_STEP;
}

static inline bool guard_is_open(uint64_t guard)
{
	return guard % PMCNODE_STEP;
}

#endif /* LIVE_RECORD_LAYOUT_H */
