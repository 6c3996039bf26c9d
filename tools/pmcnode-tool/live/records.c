// SPDX-License-Identifier: GPL-2.0
/* Taking a steady copy of a node, and checking that brackets wrote it. */

#include <string.h>
#include <unistd.h>

#include "live/record_layout.h"

#define SPINS		1000
#define NAP_US		500

bool records_have_parts(const struct record_reader *reader, const struct result *result)
{
	uint32_t positions = MIN(nr_sums(reader) - first_counter(reader),
				 PMCNODE_MAX_COUNTERS);

	for (unsigned int i = 0; i < result->parts->len; i++) {
		const struct part *part = result_part(result, i);

		if (part->set == SOFTWARE_SET ? part->position >= PMCNODE_NR_SOFTWARE :
		    (uint32_t)part->set >= reader->layout.nr_sets ||
		    part->position >= positions)
			return false;
	}
	return true;
}

void records_open(struct record_reader *reader, const void *buffer,
		  const struct pmcnode_track_info *thread)
{
	const struct pmcnode_cost *costs = buffer;

	reader->buffer = buffer;
	reader->lost = thread->lost;
	reader->writing = thread->writing;
	reader->no_sections = thread->no_sections;
	for (uint32_t set = 0; set < reader->layout.nr_sets; set++) {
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
 * Copies @count spans that are under one sequence count, the first word of the
 * first. If the update that is under way does not end, the copy's sequence
 * count is left open.
 */
static void copy_consistent(struct record_reader *reader, const char *stats,
			    char *copy, const struct span *spans, size_t count)
{
	struct span first = spans[0];
	uint64_t seq, waited;
	int64_t since = 0;

	for (unsigned int tries = 1;; tries++) {
		seq = load(stats, first.at);
		for (size_t i = 0; i < count; i++)
			memcpy(copy + spans[i].at, stats + spans[i].at, spans[i].size);
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
		if (load(stats, first.at) != seq)
			seq |= 1;
		if (!seq_is_open(seq))
			break;

		/* The thread may be waiting for this very CPU. */
		if (tries % SPINS)
			continue;
		if (!reader->writing || !reader->patience_us)
			break;
		since = since ?: g_get_monotonic_time();
		usleep(NAP_US);
		waited = g_get_monotonic_time() - since;
		since += waited;
		reader->patience_us -= MIN(waited, reader->patience_us);
	}
	memcpy(copy + first.at, &seq, sizeof(seq));
}

static void add_square(struct squares *sums, double value, double units)
{
	sums->squares += value * value / PMCNODE_SQUARES_WEIGHT;
	sums->products += value * units / PMCNODE_SQUARES_WEIGHT;
}

/* The thread squares a time slice only in a later one. So do that in the copy. */
static void end_last_turn(const struct record_reader *reader, char *record)
{
	const char *then = record + section_at(reader, PMCNODE_START_BY_TURN);
	uint64_t brackets = seq_updates(load(record, 0)) - seq_updates(load(then, 0));
	size_t at = offsetof(struct pmcnode_record, packets);
	uint64_t units = (load(record, at) - load(then, at)) ?: brackets;

	if (!brackets)
		return;
	add_square((void *)(record + squares_at(reader, 0)), 1, 1);
	add_square((void *)(record + squares_at(reader, at)), units, units);
	while ((at += sizeof(uint64_t)) < pmcnode_plain_size(&reader->layout, reader->flags))
		add_square((void *)(record + squares_at(reader, at)),
			   load(record, at) - load(then, at), units);
}

static void copy_stats(struct record_reader *reader, const char *stats, char *copy)
{
	size_t seq = offsetof(struct pmcnode_summary, guard);
	size_t histograms = sizeof(struct pmcnode_summary);
	struct span slowest = {}, recent = {}, extra = { extra_at(reader), extra_size(reader) };
	uint32_t by_turn = PMCNODE_START_SQUARES | PMCNODE_START_BY_TURN;

	if (reader->histogram) {
		slowest.at = histograms + offsetof(struct pmcnode_tails, slowest);
		slowest.size = PMCNODE_SLOWEST * sizeof(struct pmcnode_call);
		/* A bucket is one word, which is never half written. */
		for (size_t at = histograms; at < slowest.at; at += sizeof(uint64_t))
			*(uint64_t *)(copy + at) = load(stats, at);
	}
	if (reader->recent)
		recent = (struct span){ recent_at(reader), sizeof(struct pmcnode_recent) };
	copy_consistent(reader, stats, copy, &(struct span){ 0, seq }, 1);
	copy_consistent(reader, stats, copy,
			(struct span[]){ { seq, histograms - seq }, slowest, recent, extra }, 4);

	for (uint32_t i = 0; i < nr_records(reader); i++) {
		struct span record = { record_at(reader, i), reader->layout.record };
		struct span partial_calls = { partial_calls_at(reader, i), sizeof(uint64_t) };

		if (!load(stats, record.at))
			continue;
		copy_consistent(reader, stats, copy, (struct span[]){ record, partial_calls }, 2);
		if ((reader->flags & by_turn) == by_turn)
			end_last_turn(reader, copy + record.at);
	}
}

/* Unsampled calls that the call sites of one node have counted. */
struct tally {
	uint64_t seq;
	uint64_t packets;
};

static struct tally copy_tally(struct record_reader *reader, uint32_t id, bool empty)
{
	struct span spans[] = {
		{ empty ? offsetof(struct pmcnode_tallies, empty) :
			  offsetof(struct pmcnode_tallies, busy), sizeof(uint64_t) },
		{ offsetof(struct pmcnode_tallies, packets), sizeof(uint64_t) },
	};
	struct pmcnode_tallies copy;
	const char *tallies;

	if (!(reader->flags & PMCNODE_START_TALLIES) || id >= PMCNODE_NR_TALLIES)
		return (struct tally){};
	tallies = reader->buffer + pmcnode_tallies_offset(&reader->layout);
	copy_consistent(reader, tallies + id * sizeof(uint64_t), (char *)&copy, spans, 2);
	return empty ? (struct tally){ copy.empty[0], 0 } :
		       (struct tally){ copy.busy[0], copy.packets[0] };
}

static void add_tally(struct pmcnode_summary *summary, struct tally tally)
{
	summary->skipped += seq_updates(tally.seq) * PMCNODE_STEP;
	summary->skipped |= tally.seq % PMCNODE_STEP;
	summary->skipped_packets += tally.packets;
}

/* A bracket with no packets is in the empty stats, unless it is a partial call. */
static bool adds_up(bool empty, uint64_t seq, uint64_t brackets,
		    uint64_t partial_calls, uint64_t packets)
{
	/* A torn update may have added its bracket to any sum but the count. */
	uint64_t most = brackets + seq % PMCNODE_STEP;

	if (empty)
		return !packets && !partial_calls;
	return partial_calls <= most && packets + partial_calls >= brackets &&
	       packets / UINT32_MAX <= most;
}

static bool stats_add_up(const struct record_reader *reader, const char *stats,
			 bool empty)
{
	const struct pmcnode_summary *summary = (const void *)stats;

	if (!adds_up(empty, summary->skipped, seq_updates(summary->skipped),
		     summary->skipped_stretches, summary->skipped_packets))
		return false;
	if (!seq_is_open(summary->guard) &&
	    (summary->dropped > seq_updates(summary->guard) ||
	     !adds_up(empty, 0, summary->dropped, summary->dropped_stretches,
		      summary->dropped_packets)))
		return false;

	for (uint32_t i = 0; i < nr_records(reader); i++) {
		const struct pmcnode_record *record =
			(const void *)(stats + record_at(reader, i));

		if (!adds_up(empty, record->brackets, seq_updates(record->brackets),
			     load(stats, partial_calls_at(reader, i)), record->packets))
			return false;
	}
	return true;
}

static bool stats_are_idle(const struct record_reader *reader, const char *stats)
{
	if (load(stats, offsetof(struct pmcnode_summary, skipped)) ||
	    load(stats, offsetof(struct pmcnode_summary, guard)))
		return false;
	for (uint32_t i = 0; i < nr_records(reader); i++)
		if (load(stats, record_at(reader, i)))
			return false;
	return true;
}

enum node_copy records_copy(struct record_reader *reader, uint32_t id, void *copy)
{
	const char *node = reader->buffer + pmcnode_stats_offset(&reader->layout, id, 0);
	size_t size = reader->layout.side;
	struct tally tallies[2] = { copy_tally(reader, id, false), copy_tally(reader, id, true) };
	bool ran[2];

	ran[0] = tallies[0].seq || !stats_are_idle(reader, node);
	ran[1] = tallies[1].seq || !stats_are_idle(reader, node + size);
	if (!ran[0] && !ran[1])
		return NODE_IDLE;

	memset(copy, 0, 2 * size);
	for (size_t empty = 0; empty < 2; empty++) {
		char *stats = (char *)copy + empty * size;

		if (!ran[empty])
			continue;
		copy_stats(reader, node + empty * size, stats);
		add_tally((void *)stats, tallies[empty]);
		if (!stats_add_up(reader, stats, empty))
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

static void subtract_squares(char *stats, const char *earlier, size_t from, size_t to)
{
	for (size_t at = from; at < to; at += sizeof(struct squares)) {
		const struct squares *then = (const void *)(earlier + at);
		struct squares *now = (void *)(stats + at);

		now->squares -= then->squares;
		now->products -= then->products;
	}
}

/* A sequence count never goes back. The difference is torn if either end was. */
static bool subtract_seq(char *stats, const char *earlier, size_t at)
{
	uint64_t now = load(stats, at), then = load(earlier, at);

	*(uint64_t *)(stats + at) =
		(seq_updates(now) - seq_updates(then)) * PMCNODE_STEP +
		(now != then && seq_is_open(now | then));
	return seq_updates(now) >= seq_updates(then);
}

#define SUMMARY(field)	offsetof(struct pmcnode_summary, field)
#define RECORD(field)	offsetof(struct pmcnode_record, field)

static bool subtract_stats(const struct record_reader *reader, char *stats,
			   const char *earlier)
{
	size_t histograms = sizeof(struct pmcnode_summary);
	bool sound = subtract_seq(stats, earlier, SUMMARY(skipped)) &&
		     subtract_seq(stats, earlier, SUMMARY(guard));

	subtract_sums(stats, earlier, SUMMARY(skipped_packets), SUMMARY(guard));
	subtract_sums(stats, earlier, SUMMARY(dropped), SUMMARY(max));
	subtract_sums(stats, earlier, SUMMARY(software), histograms);
	if (reader->histogram)
		subtract_sums(stats, earlier, histograms,
			      histograms + offsetof(struct pmcnode_tails, slowest));

	for (uint32_t i = 0; sound && i < nr_records(reader); i++) {
		size_t at = record_at(reader, i);

		sound = subtract_seq(stats, earlier, at);
		subtract_sums(stats, earlier, at + RECORD(packets), at + squares_at(reader, 0));
		subtract_squares(stats, earlier, at + squares_at(reader, 0),
				 at + reader->layout.record);
	}
	subtract_sums(stats, earlier, partial_calls_at(reader, 0),
		      extra_at(reader) + extra_size(reader));
	if (reader->recent)
		subtract_sums(stats, earlier, recent_at(reader),
			      recent_at(reader) + offsetof(struct pmcnode_recent, forgotten));
	return sound;
}

enum node_copy records_subtract(const struct record_reader *reader, void *copy,
				const void *earlier)
{
	size_t size = reader->layout.side;
	bool idle = true;

	for (size_t at = 0; at < 2 * size; at += size) {
		if (!subtract_stats(reader, (char *)copy + at,
				    (const char *)earlier + at))
			return NODE_GARBAGE;
		idle = idle && stats_are_idle(reader, (char *)copy + at);
	}
	return idle ? NODE_IDLE : NODE_COPIED;
}
