// SPDX-License-Identifier: MIT
/*
 * Every offset and constant that assembly takes from C. The Makefile compiles
 * this file to assembly and keeps the marked lines as offsets.h.
 */

#include "dpdk/poller.h"
#include "internal.h"

#define DEFINE(name, value) \
	({ __asm__ __volatile__("\n.ascii \"-> " #name " %c0\"" : : "i" ((int32_t)(value))); })
#define OFFSET(name, type, field)	DEFINE(name, offsetof(struct type, field))
#define FROM_HANDLE(name, page, type, field) \
	DEFINE(name, (page) - HANDLE_AT + offsetof(struct type, field))

static __attribute__((__used__)) void offsets(void)
{
	/* From the handle */
	FROM_HANDLE(STATE_GENERATION, 0, pmcnode_state, generation);
	FROM_HANDLE(SESSION_GENERATION, SESSION_AT, session, generation);
	FROM_HANDLE(SESSION_EVENTS, SESSION_AT, session, events);
	FROM_HANDLE(SESSION_SIGNATURE, SESSION_AT, session, signature);
	FROM_HANDLE(SESSION_SKIP, SESSION_AT, session, skip);
	FROM_HANDLE(SESSION_NR_TALLIES, SESSION_AT, session, nr_tallies);
	FROM_HANDLE(SESSION_TALLIES, SESSION_AT, session, tallies);
	FROM_HANDLE(SESSION_MEASUREMENT, SESSION_AT, session, settings.measurement);
	FROM_HANDLE(CONTROL_SEQUENCE, SHARED_AT, pmcnode_shared, control.sequence);
	FROM_HANDLE(PROGRESS_OPEN, SHARED_AT, pmcnode_shared, progress.open);
	FROM_HANDLE(PROGRESS_UNREAD, SHARED_AT, pmcnode_shared, progress.unread);
	OFFSET(SELF_UNWATCHED_END, handle, fast.unwatched.end);
	OFFSET(SELF_UNWATCHED_NEXT, handle, fast.unwatched.next);
	OFFSET(SELF_UNWATCHED_CALL, handle, fast.unwatched.call);
	OFFSET(SELF_WATCHED, handle, fast.watched);
	OFFSET(SELF_WATCHED_SUM, handle, fast.watched_sum);
	OFFSET(SELF_NR_COUNTERS, handle, fast.nr_counters);
	OFFSET(SELF_LEAF_GENERATION, handle, fast.leaf_generation);
	OFFSET(SELF_TALLY, handle, fast.call_site.tally);
	OFFSET(SELF_BEGIN, handle, fast.call_site.begin);
	OFFSET(SELF_END, handle, fast.call_site.end);
	OFFSET(SELF_CALL_HOOKED, handle, fast.call_site.call[CALL_HOOKED]);
	OFFSET(SELF_VARIANT, handle, fast.variant);
	OFFSET(SELF_THUNK, handle, fast.thunk);
	OFFSET(SELF_NR_NODES, handle, fast.nr_nodes);
	OFFSET(SELF_SQUARES, handle, fast.squares);
	OFFSET(SELF_NR_GAPS, handle, fast.nr_gaps);
	OFFSET(SELF_STATS_SIZE, handle, fast.stats_size);
	OFFSET(SELF_BEGIN_OFFSETS, handle, fast.offsets[PMCNODE_BY_BEGIN]);
	OFFSET(SELF_NEXT_OFFSETS, handle, fast.offsets[PMCNODE_BY_NEXT]);
	OFFSET(SELF_INDEX, handle, fast.call_site.index);
	OFFSET(SELF_GENERATION, handle, fast.generation);
	OFFSET(SELF_REFRESHED, handle, fast.refreshed);
	OFFSET(SELF_FINISH, handle, fast.finish);
	OFFSET(SELF_COUNTDOWN, handle, fast.countdown);
	OFFSET(SELF_NR_UNREAD, handle, fast.nr_unread);
	OFFSET(SELF_STATS, handle, fast.stats);
	OFFSET(SELF_GAP, handle, gap);
	OFFSET(SELF_RANDOM, handle, random);

	OFFSET(MARK_GATE, mark, gate);
	OFFSET(MARK_NODE, mark, node);
	OFFSET(MARK_PACKETS, mark, packets);
	OFFSET(MARK_TSC, mark, tsc);
	OFFSET(MARK_OFFSETS, mark, offsets);
	OFFSET(MARK_RECORD, mark, offsets.record);
	OFFSET(MARK_IN_STATS, mark, offsets.in_stats);
	OFFSET(MARK_OPENING, mark, opening);
	OFFSET(MARK_WIDE, mark, offsets.wide);
	OFFSET(MARK_CLOCKS, mark, clocks);
	OFFSET(MARK_COUNTS, mark, counts);
	OFFSET(MARK_BEFORE_CLOSING, mark, before_closing);
	DEFINE(MARK_SIZE, sizeof(struct pmcnode_mark));
	OFFSET(CALLEE_FUNCTION, callee, function);
	OFFSET(CALLEE_NODE, callee, node);
	DEFINE(OFFSETS_SIZE, sizeof(struct record_offsets));
	OFFSET(EVENT_LOCK, perf_event_mmap_page, lock);

	OFFSET(RECORD_SEQUENCE, pmcnode_record, brackets);
	OFFSET(RECORD_PACKETS, pmcnode_record, packets);
	OFFSET(RECORD_CLOCKS, pmcnode_record, clocks);
	OFFSET(RECORD_LIMIT, pmcnode_record, limit);
	OFFSET(RECORD_COUNTS, pmcnode_record, counts);
	DEFINE(CLOCK_HISTOGRAM,
	       sizeof(struct pmcnode_summary) + offsetof(struct pmcnode_histograms, clocks));
	DEFINE(SIZE_HISTOGRAM,
	       sizeof(struct pmcnode_summary) + offsetof(struct pmcnode_histograms, sizes));

	DEFINE(PAGE_SIZE, PMCNODE_PAGE_SIZE);
	DEFINE(NO_GENERATION, NO_GENERATION);
	DEFINE(MAX_COUNTERS, PMCNODE_MAX_COUNTERS);
	DEFINE(SEQUENCE_STEP, PMCNODE_STEP);
	DEFINE(REGRESSION_SUMS, PMCNODE_FIT_SUMS);
	DEFINE(CLOCK_BUCKET_BITS, PMCNODE_CLOCK_BUCKET_BITS);
	DEFINE(SIZE_BUCKET_BITS, PMCNODE_SIZE_BUCKET_BITS);
	DEFINE(SQUARES_WEIGHT, PMCNODE_SQUARES_WEIGHT);
	DEFINE(TALLY_PACKETS, PMCNODE_TALLY_PACKETS);
	DEFINE(RANDOM_MULTIPLIER, RANDOM_MULTIPLIER);
	DEFINE(BY_BEGIN, PMCNODE_BY_BEGIN);
	DEFINE(BY_NEXT, PMCNODE_BY_NEXT);
	DEFINE(OPENING_FLAT, OPENING_FLAT);
	DEFINE(THUNK_SIZE, sizeof(struct thunk));
	OFFSET(THUNK_READ, thunk, read);
	DEFINE(VARIANT_SIZE, sizeof(struct variant));
	OFFSET(VARIANT_BEGIN, variant, begin);
	OFFSET(VARIANT_READ, variant, read);
	OFFSET(VARIANT_END, variant, end);
	OFFSET(VARIANT_NEXT, variant, next);
	OFFSET(VARIANT_FINISH, variant, finish);

	/* For stubs.S */
	DEFINE(NR_HOOKS, NR_HOOKS);
	DEFINE(STUB_SIZE, STUB_SIZE);
	DEFINE(HOOK_SIZE, sizeof(struct hook));
	DEFINE(QUEUE_HASH_BITS, QUEUE_HASH_BITS);
	OFFSET(HOOK_FUNCTION, hook, callee.function);
	OFFSET(HOOK_ENTER, hook, enter);
	OFFSET(HOOK_TAG, hook, tag);
	OFFSET(HOOK_TALLY, hook, tally);
	OFFSET(POLLER_PACKETS, poller, packets);
	OFFSET(POLLER_COUNTED, poller, counted);
	OFFSET(POLLER_MULTIPLIER, poller, multiplier);
	OFFSET(POLLER_QUEUE, poller, queue);
	OFFSET(POLLER_SELF, poller, self);
	OFFSET(POLLER_OWN_MARK, poller, own_mark);
	OFFSET(POLLER_TABLE, poller, table);
	OFFSET(QUEUE_KEY, queue, key);
	OFFSET(QUEUE_NODE, queue, node);
	OFFSET(QUEUE_WORK, queue, work);
	OFFSET(QUEUE_LOOP, queue, loop);
	OFFSET(QUEUE_MASK, queue, mask);
	OFFSET(QUEUE_TALLY, queue, tally);
	OFFSET(QUEUE_TO_WORK, queue, to_work);
	OFFSET(QUEUE_TO_LOOP, queue, to_loop);
	OFFSET(QUEUE_POLLER, queue, poller);
	OFFSET(QUEUE_SELF, queue, self);
}

/* Programs include pmcnode.h alone, so it spells its numbers out. */
#define ASSERT_AT(type, field, offset) \
	static_assert(offsetof(struct type, field) == (offset), "pmcnode.h finds " #field)

ASSERT_AT(session, skip, HANDLE_AT + PMCNODE_SKIP_AFTER - SESSION_AT);
ASSERT_AT(session, nr_tallies, HANDLE_AT + PMCNODE_NR_TALLIES_AFTER - SESSION_AT);
ASSERT_AT(mark, gate, offsetof(struct pmcnode_mark, gate));
ASSERT_AT(mark, node, offsetof(struct pmcnode_mark, node));
ASSERT_AT(mark, packets, offsetof(struct pmcnode_mark, packets));
ASSERT_AT(pmcnode_summary, limit, offsetof(struct pmcnode_record, limit));
/* An empty call adds its 0 packets to the count of busy ones. */
ASSERT_AT(pmcnode_tallies, busy, PMCNODE_TALLY_PACKETS);
ASSERT_AT(pmcnode_tallies, packets, 2 * PMCNODE_TALLY_PACKETS);
static_assert(PMCNODE_SEQUENCE_STEP == PMCNODE_STEP, "pmcnode.h closes a sequence count");
