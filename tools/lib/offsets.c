// SPDX-License-Identifier: MIT
/*
 * Every offset and constant that assembly takes from C. The Makefile compiles
 * this file to assembly and keeps the marked lines as offsets.h, for fast.S.
 */

#include "internal.h"

#define DEFINE(name, value) \
	({ __asm__ __volatile__("\n.ascii \"-> " #name " %c0\"" : : "i" ((int32_t)(value))); })
#define OFFSET(name, type, field)	DEFINE(name, offsetof(struct type, field))

static __attribute__((__used__)) void offsets(void)
{
	/* From the handle */
	DEFINE(STATE_GENERATION, offsetof(struct pmcnode_state, generation) - HANDLE_AT);
	DEFINE(STATE_SOFTWARE, offsetof(struct pmcnode_state, software) - HANDLE_AT);
	OFFSET(SELF_SKIP, handle, fast.call_site.skip);
	OFFSET(SELF_NR_NODES, handle, fast.call_site.nr_nodes);
	OFFSET(SELF_END, handle, fast.call_site.end);
	OFFSET(SELF_THUNK, handle, fast.thunk);
	OFFSET(SELF_OPEN, handle, fast.open);
	OFFSET(SELF_READ, handle, fast.read);
	OFFSET(SELF_NR_GAPS, handle, fast.nr_gaps);
	OFFSET(SELF_STATS_SIZE, handle, fast.stats_size);
	OFFSET(SELF_BEGIN_OFFSETS, handle, fast.offsets[PMCNODE_FORM_BEGIN]);
	OFFSET(SELF_NEXT_OFFSETS, handle, fast.offsets[PMCNODE_FORM_NEXT]);
	OFFSET(SELF_INDEX, handle, fast.index);
	OFFSET(SELF_BASE, handle, fast.base);
	OFFSET(SELF_GENERATION, handle, fast.generation);
	OFFSET(SELF_RANDOM, handle, random);

	OFFSET(MARK_GATE, mark, gate);
	OFFSET(MARK_NODE, mark, node);
	OFFSET(MARK_PACKETS, mark, packets);
	OFFSET(MARK_TSC, mark, tsc);
	OFFSET(MARK_OFFSETS, mark, offsets);
	OFFSET(MARK_RECORD, mark, offsets.record);
	OFFSET(MARK_HISTOGRAMS, mark, offsets.histograms);
	OFFSET(MARK_OPENING, mark, opening);
	OFFSET(MARK_BASE, mark, base);
	OFFSET(MARK_SOFTWARE, mark, software);
	OFFSET(MARK_CLOCKS, mark, clocks);
	OFFSET(MARK_CLOSING, mark, closing);
	OFFSET(MARK_END_GENERATION, mark, end_generation);
	DEFINE(MARK_SIZE, sizeof(struct pmcnode_mark));
	OFFSET(CALLEE_FUNCTION, callee, function);
	OFFSET(CALLEE_NODE, callee, node);
	DEFINE(OFFSETS_SIZE, sizeof(struct record_offsets));
	DEFINE(SOFTWARE_SIZE, sizeof(((struct mark *)0)->software));

	OFFSET(RECORD_SEQUENCE, pmcnode_record, brackets);
	OFFSET(RECORD_PACKETS, pmcnode_record, packets);
	OFFSET(RECORD_CLOCKS, pmcnode_record, clocks);
	OFFSET(RECORD_LIMIT, pmcnode_record, limit);
	OFFSET(RECORD_COUNTS, pmcnode_record, counts);
	OFFSET(CLOCK_HISTOGRAM, pmcnode_tails, clocks);
	OFFSET(SIZE_HISTOGRAM, pmcnode_tails, sizes);

	DEFINE(MAX_COUNTERS, PMCNODE_MAX_COUNTERS);
	DEFINE(SEQUENCE_STEP, PMCNODE_STEP);
	DEFINE(REGRESSION_SUMS, PMCNODE_FIT_SUMS);
	DEFINE(CLOCK_BUCKET_BITS, PMCNODE_CLOCK_BUCKET_BITS);
	DEFINE(SIZE_BUCKET_BITS, PMCNODE_SIZE_BUCKET_BITS);
	DEFINE(RANDOM_HIGH, RANDOM_MULTIPLIER >> 32);
	DEFINE(RANDOM_LOW, RANDOM_MULTIPLIER);
	DEFINE(VARIANT_SIZE, sizeof(struct variant));
	OFFSET(VARIANT_BEGIN, variant, begin);
	OFFSET(VARIANT_END, variant, end);
	OFFSET(VARIANT_NEXT, variant, next);
	OFFSET(VARIANT_SAMPLED_NEXT, variant, sampled_next);
}

/* Programs include pmcnode.h alone, so it spells its numbers out. */
#define ASSERT_AT(type, field, offset) \
	static_assert(offsetof(struct type, field) == (offset), "pmcnode.h finds " #field)

ASSERT_AT(pmcnode_state, gate, HANDLE_AT - PMCNODE_GATE_BEFORE);
ASSERT_AT(pmcnode_progress, tally_gate, HANDLE_AT + PMCNODE_TALLY_GATE_AFTER - RECORDS_AT);
ASSERT_AT(handle, fast.call_site.skip, 0);
ASSERT_AT(mark, gate, offsetof(struct pmcnode_mark, gate));
ASSERT_AT(mark, node, offsetof(struct pmcnode_mark, node));
ASSERT_AT(mark, packets, offsetof(struct pmcnode_mark, packets));
ASSERT_AT(pmcnode_summary, skipped, 0);
ASSERT_AT(pmcnode_summary, skipped_packets, PMCNODE_UNSAMPLED_PACKETS);
static_assert(PMCNODE_SEQUENCE_STEP == PMCNODE_STEP, "pmcnode.h closes a sequence count");
