// SPDX-License-Identifier: GPL-2.0
/* Taking a steady copy of a node, and checking that brackets wrote it. */

#include <string.h>
#include <unistd.h>

#include "live/record_layout.h"

#define SPINS		1000
#define NAP_US		500

bool records_fit(const struct bank_reader *reader, const struct result *result)
{
	uint32_t lanes = MIN(nr_sums(reader) - first_lane(reader),
			     PMCNODE_MAX_COUNTERS);

	for (unsigned int i = 0; i < result->parts->len; i++) {
		const struct part *part = result_part(result, i);

		if (part->set == SOFTWARE_SET ? part->position >= PMCNODE_NR_SOFTWARE :
		    (uint32_t)part->set >= reader->shape.nr_sets ||
		    part->position >= lanes)
			return false;
	}
	return true;
}

void records_read_costs(struct bank_reader *reader, const void *bank)
{
	const struct pmcnode_cost *costs = bank;

	for (uint32_t set = 0; set < reader->shape.nr_sets; set++) {
		/* Pairs with the thread's release once it has written one. */
		uint32_t known = __atomic_load_n(&costs[set].known, __ATOMIC_ACQUIRE);

		reader->costs[set] = costs[set];
		reader->costs[set].known = known == 1;
	}
}

static uint64_t load(const char *stats, size_t at)
{
	return __atomic_load_n((const uint64_t *)(stats + at), __ATOMIC_ACQUIRE);
}

struct span {
	size_t at;
	size_t size;
};

/*
 * Copy two spans of a side that are under one guard, the first word of the
 * first. If the update that is under way does not end, the copy's guard is
 * left open.
 */
static void copy_guarded(struct bank_reader *reader, const char *stats,
			 char *copy, struct span first, struct span second)
{
	uint64_t guard, waited;
	int64_t since = 0;

	for (unsigned int tries = 1;; tries++) {
		guard = load(stats, first.at);
		memcpy(copy + first.at, stats + first.at, first.size);
		memcpy(copy + second.at, stats + second.at, second.size);
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
		if (load(stats, first.at) != guard)
			guard |= 1;
		if (!guard_is_open(guard))
			break;

		/* The thread may be waiting for this very CPU. */
		if (tries % SPINS)
			continue;
		if (!reader->patience_us)
			break;
		since = since ?: g_get_monotonic_time();
		usleep(NAP_US);
		waited = g_get_monotonic_time() - since;
		since += waited;
		reader->patience_us -= MIN(waited, reader->patience_us);
	}
	memcpy(copy + first.at, &guard, sizeof(guard));
}

static void copy_side(struct bank_reader *reader, const char *stats, char *copy)
{
	size_t guard = offsetof(struct pmcnode_summary, guard);
	size_t histograms = sizeof(struct pmcnode_summary);
	struct span slowest = {}, none = {};

	if (reader->histogram) {
		slowest.at = histograms + offsetof(struct pmcnode_tails, slowest);
		slowest.size = PMCNODE_SLOWEST * sizeof(struct pmcnode_call);
		/* A bucket is one word, which is never half written. */
		for (size_t at = histograms; at < slowest.at; at += sizeof(uint64_t))
			*(uint64_t *)(copy + at) = load(stats, at);
	}
	copy_guarded(reader, stats, copy, (struct span){ 0, guard }, none);
	copy_guarded(reader, stats, copy, (struct span){ guard, histograms - guard },
		     slowest);

	for (uint32_t i = 0; i < nr_records(reader); i++) {
		struct span record = { record_at(reader, i), reader->shape.record };
		struct span partial_calls = { stretches_at(reader, i), sizeof(uint64_t) };

		if (load(stats, record.at))
			copy_guarded(reader, stats, copy, record, partial_calls);
	}
}

/* A bracket with no packets is on the empty side, unless it is a stretch. */
static bool adds_up(bool empty, uint64_t guard, uint64_t brackets,
		    uint64_t partial_calls, uint64_t packets)
{
	/* A torn update may have added its bracket to any sum but the count. */
	uint64_t most = brackets + guard % PMCNODE_STEP;

	if (empty)
		return !packets && !partial_calls;
	return partial_calls <= most && packets + partial_calls >= brackets &&
	       packets / UINT32_MAX <= most;
}

static bool side_adds_up(const struct bank_reader *reader, const char *stats,
			 bool empty)
{
	const struct pmcnode_summary *summary = (const void *)stats;

	if (!adds_up(empty, summary->skipped, guard_count(summary->skipped),
		     summary->skipped_stretches, summary->skipped_packets))
		return false;
	if (!guard_is_open(summary->guard) &&
	    (summary->dropped > guard_count(summary->guard) ||
	     !adds_up(empty, 0, summary->dropped, summary->dropped_stretches,
		      summary->dropped_packets)))
		return false;

	for (uint32_t i = 0; i < nr_records(reader); i++) {
		const struct pmcnode_record *record =
			(const void *)(stats + record_at(reader, i));

		if (!adds_up(empty, record->brackets, guard_count(record->brackets),
			     load(stats, stretches_at(reader, i)), record->packets))
			return false;
	}
	return true;
}

static bool side_is_idle(const struct bank_reader *reader, const char *stats)
{
	if (load(stats, offsetof(struct pmcnode_summary, skipped)) ||
	    load(stats, offsetof(struct pmcnode_summary, guard)))
		return false;
	for (uint32_t i = 0; i < nr_records(reader); i++)
		if (load(stats, record_at(reader, i)))
			return false;
	return true;
}

enum node_copy records_copy(struct bank_reader *reader, const void *bank,
			    uint32_t id, void *copy)
{
	const char *node = (const char *)bank + reader->shape.nodes +
			   id * records_node_size(reader);
	size_t size = reader->shape.side;
	bool ran[2];

	ran[0] = !side_is_idle(reader, node);
	ran[1] = !side_is_idle(reader, node + size);
	if (!ran[0] && !ran[1])
		return NODE_IDLE;

	memset(copy, 0, 2 * size);
	for (size_t empty = 0; empty < 2; empty++) {
		char *stats = (char *)copy + empty * size;

		if (!ran[empty])
			continue;
		copy_side(reader, node + empty * size, stats);
		if (!side_adds_up(reader, stats, empty))
			return NODE_GARBAGE;
	}
	return NODE_COPIED;
}

/* Sums may wrap, and their differences are still right. */
static void subtract_sums(char *stats, const char *earlier, size_t from, size_t to)
{
	for (size_t at = from; at < to; at += sizeof(uint64_t))
		*(uint64_t *)(stats + at) -= *(const uint64_t *)(earlier + at);
}

/* A guard never goes back. The difference is torn if either end was. */
static bool subtract_guard(char *stats, const char *earlier, size_t at)
{
	uint64_t now = load(stats, at), then = load(earlier, at);

	*(uint64_t *)(stats + at) =
		(guard_count(now) - guard_count(then)) * PMCNODE_STEP +
		(now != then && guard_is_open(now | then));
	return guard_count(now) >= guard_count(then);
}

#define SUMMARY(field)	offsetof(struct pmcnode_summary, field)
#define RECORD(field)	offsetof(struct pmcnode_record, field)

static bool subtract_side(const struct bank_reader *reader, char *stats,
			  const char *earlier)
{
	size_t histograms = sizeof(struct pmcnode_summary);
	bool sound = subtract_guard(stats, earlier, SUMMARY(skipped)) &&
		     subtract_guard(stats, earlier, SUMMARY(guard));

	subtract_sums(stats, earlier, SUMMARY(skipped_packets), SUMMARY(guard));
	subtract_sums(stats, earlier, SUMMARY(dropped), SUMMARY(max));
	subtract_sums(stats, earlier, SUMMARY(software), histograms);
	if (reader->histogram)
		subtract_sums(stats, earlier, histograms,
			      histograms + offsetof(struct pmcnode_tails, slowest));

	for (uint32_t i = 0; sound && i < nr_records(reader); i++) {
		size_t at = record_at(reader, i);

		sound = subtract_guard(stats, earlier, at);
		subtract_sums(stats, earlier, at + RECORD(packets),
			      at + reader->shape.record);
	}
	subtract_sums(stats, earlier, stretches_at(reader, 0),
		      stretches_at(reader, nr_records(reader)));
	return sound;
}

enum node_copy records_subtract(const struct bank_reader *reader, void *copy,
				const void *earlier)
{
	size_t size = reader->shape.side;
	bool idle = true;

	for (size_t at = 0; at < 2 * size; at += size) {
		if (!subtract_side(reader, (char *)copy + at,
				   (const char *)earlier + at))
			return NODE_GARBAGE;
		idle = idle && side_is_idle(reader, (char *)copy + at);
	}
	return idle ? NODE_IDLE : NODE_COPIED;
}
