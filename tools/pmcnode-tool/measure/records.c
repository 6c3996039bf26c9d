// SPDX-License-Identifier: GPL-2.0
/* Taking a steady copy of a node, checking that brackets wrote it, and adding such copies. */

#include <string.h>
#include <unistd.h>

#include "measure/record_layout.h"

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
		  const struct thread_totals *thread)
{
	const struct pmcnode_cost *costs = buffer;

	reader->buffer = buffer;
	reader->lost = thread->lost;
	reader->writing = thread->writing;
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

static void add_square(struct pmcnode_squares *sums, double value, double units)
{
	sums->squares += value * value / PMCNODE_SQUARES_WEIGHT;
	sums->products += value * units / PMCNODE_SQUARES_WEIGHT;
}

/* The thread squares a time slice only in a later one. So do that in the copy. */
static void end_last_slice(const struct record_reader *reader, char *record)
{
	char *then = record + reader->layout.slice;
	uint64_t brackets = seq_updates(load(record, 0)) - seq_updates(load(then, 0));
	size_t at = offsetof(struct pmcnode_record, packets);
	uint64_t units = (load(record, at) - load(then, at)) ?: brackets;

	if (!brackets)
		return;
	add_square((void *)(record + squares_at(reader, 0)), 1, 1);
	add_square((void *)(record + squares_at(reader, at)), units, units);
	while ((at += sizeof(uint64_t)) < reader->layout.inner)
		add_square((void *)(record + squares_at(reader, at)),
			   load(record, at) - load(then, at), units);
	memcpy(then, record, reader->layout.inner);
	*(uint64_t *)then -= load(then, 0) % PMCNODE_STEP;
}

static void copy_stats(struct record_reader *reader, const char *stats, char *copy)
{
	size_t seq = offsetof(struct pmcnode_summary, sequence);
	size_t histograms = sizeof(struct pmcnode_summary);
	struct span slowest = {};

	if (has_histograms(reader)) {
		slowest.at = histograms + offsetof(struct pmcnode_histograms, slowest);
		slowest.size = PMCNODE_SLOWEST * sizeof(struct pmcnode_call);
		/* A bucket is one word, which is never half written. */
		for (size_t at = histograms; at < slowest.at; at += sizeof(uint64_t))
			*(uint64_t *)(copy + at) = load(stats, at);
	}
	copy_consistent(reader, stats, copy, &(struct span){ 0, seq }, 1);
	copy_consistent(reader, stats, copy,
			(struct span[]){ { seq, histograms - seq }, slowest }, 2);

	for (uint32_t i = 0; i < nr_records(reader); i++) {
		struct span record = { record_at(reader, i), reader->layout.record };
		struct span partial_calls = { partial_calls_at(reader, i), sizeof(uint64_t) };

		if (!load(stats, record.at))
			continue;
		copy_consistent(reader, stats, copy, (struct span[]){ record, partial_calls }, 2);
		if (reader->flags & PMCNODE_WITH_SLICES)
			end_last_slice(reader, copy + record.at);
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

	if (!(reader->flags & PMCNODE_WITH_TALLIES) || id >= PMCNODE_NR_TALLIES)
		return (struct tally){};
	tallies = reader->buffer + reader->layout.tallies;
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
		     summary->skipped_partial, summary->skipped_packets))
		return false;
	if (!seq_is_open(summary->sequence) &&
	    ((summary->dropped > seq_updates(summary->sequence) &&
	      !(reader->flags & PMCNODE_WITH_BUDGET)) ||
	     !adds_up(empty, 0, summary->dropped, summary->dropped_partial,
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
	    load(stats, offsetof(struct pmcnode_summary, sequence)))
		return false;
	for (uint32_t i = 0; i < nr_records(reader); i++)
		if (load(stats, record_at(reader, i)))
			return false;
	return true;
}

enum node_copy records_copy(struct record_reader *reader, uint32_t id, void *copy)
{
	const char *node = reader->buffer + pmcnode_stats_offset(&reader->layout, id, 0);
	size_t size = reader->layout.stats;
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

/**
 * struct combining - two copies of some stats, of which one is added to the other
 * @to: is changed
 * @from: is added
 * @sign: 1, or -1 to subtract
 */
struct combining {
	char *to;
	const char *from;
	int sign;
};

/* Sums may wrap, and their differences are still right. */
static void combine_sums(const struct combining *both, size_t at, size_t end)
{
	for (; at < end; at += sizeof(uint64_t))
		*(uint64_t *)(both->to + at) += (uint64_t)both->sign * load(both->from, at);
}

static void combine_squares(const struct combining *both, size_t at, size_t end)
{
	for (; at < end; at += sizeof(double))
		*(double *)(both->to + at) += both->sign * *(const double *)(both->from + at);
}

/* The outcome is torn if either was. Return: false if a sequence count has gone back. */
static bool combine_sequence(const struct combining *both, size_t at)
{
	uint64_t to = load(both->to, at), from = load(both->from, at);

	*(uint64_t *)(both->to + at) =
		(seq_updates(to) + (uint64_t)both->sign * seq_updates(from)) * PMCNODE_STEP +
		((both->sign > 0 || to != from) && seq_is_open(to | from));
	return both->sign > 0 || seq_updates(to) >= seq_updates(from);
}

#define SUMMARY(field)	offsetof(struct pmcnode_summary, field)

static bool combine_stats(const struct record_reader *reader, const struct combining *both)
{
	size_t histograms = sizeof(struct pmcnode_summary);
	bool sound = combine_sequence(both, SUMMARY(skipped)) &&
		     combine_sequence(both, SUMMARY(sequence));

	combine_sums(both, SUMMARY(skipped_packets), SUMMARY(limit));
	combine_sums(both, SUMMARY(read), SUMMARY(max));
	if (has_histograms(reader))
		combine_sums(both, histograms,
			     histograms + offsetof(struct pmcnode_histograms, slowest));
	for (uint32_t i = 0; sound && i < nr_records(reader); i++) {
		size_t at = record_at(reader, i);

		sound = combine_sequence(both, at);
		combine_sums(both, at + sizeof(uint64_t), at + reader->layout.squares);
		combine_squares(both, at + reader->layout.squares, at + reader->layout.record);
	}
	combine_sums(both, partial_calls_at(reader, 0),
		     partial_calls_at(reader, nr_records(reader)));
	return sound;
}

enum node_copy records_subtract(const struct record_reader *reader, void *copy,
				const void *earlier)
{
	size_t size = reader->layout.stats;
	bool idle = true;

	for (size_t at = 0; at < 2 * size; at += size) {
		struct combining both = { (char *)copy + at, (const char *)earlier + at, -1 };

		if (!combine_stats(reader, &both))
			return NODE_GARBAGE;
		idle = idle && stats_are_idle(reader, both.to);
	}
	return idle ? NODE_IDLE : NODE_COPIED;
}

static void keep_if_slower(struct pmcnode_histograms *sum, const struct pmcnode_call *call)
{
	struct pmcnode_call *fastest = sum->slowest;

	for (uint32_t i = 1; i < PMCNODE_SLOWEST; i++)
		if (sum->slowest[i].clocks < fastest->clocks)
			fastest = &sum->slowest[i];
	if (call->clocks > fastest->clocks)
		*fastest = *call;
}

/*
 * Those since the last clear that either has seen. The peaks are left out, so a
 * reader knows only a bound for an interval's max.
 */
static void keep_slowest(const struct record_reader *reader, struct pmcnode_summary *sum,
			 const struct pmcnode_summary *part)
{
	const struct pmcnode_histograms *from = (const void *)(part + 1);
	struct pmcnode_histograms *to = (void *)(sum + 1);

	if (part->epoch < sum->epoch)
		return;
	if (part->epoch > sum->epoch) {
		sum->epoch = part->epoch;
		sum->max = 0;
		if (has_histograms(reader))
			memset(to->slowest, 0, sizeof(to->slowest));
	}
	if (part->max > sum->max) {
		sum->max = part->max;
		sum->packets_at_max = part->packets_at_max;
	}
	for (uint32_t i = 0; has_histograms(reader) && i < PMCNODE_SLOWEST; i++)
		keep_if_slower(to, &from->slowest[i]);
}

static void add_node(const struct record_reader *reader, char *sum, const char *copy)
{
	for (size_t at = 0; at < records_node_size(reader); at += reader->layout.stats) {
		combine_stats(reader, &(struct combining){ sum + at, copy + at, 1 });
		keep_slowest(reader, (void *)(sum + at), (const void *)(copy + at));
	}
}

void records_add(struct record_reader *reader, uint32_t nr_nodes, char *sum)
{
	const struct pmcnode_layout *layout = &reader->layout;
	g_autofree void *copy = g_malloc(records_node_size(reader));
	struct pmcnode_cost *costs = (void *)sum;

	/* Every thread runs the same bracket, so the first known cost does for all. */
	for (uint32_t set = 0; set < layout->nr_sets; set++)
		if (!costs[set].known)
			costs[set] = reader->costs[set];
	/* Only the count is kept, so readers take the spikes themselves as lost. */
	if (reader->flags & PMCNODE_WITH_SPIKES)
		((struct pmcnode_ring *)(sum + layout->ring))->count +=
			((const struct pmcnode_ring *)(reader->buffer + layout->ring))->count;
	/* What no bracket wrote is added too, so that readers find the sum spoilt. */
	for (uint32_t id = 0; id < nr_nodes; id++)
		if (records_copy(reader, id, copy) != NODE_IDLE)
			add_node(reader, sum + pmcnode_stats_offset(layout, id, 0), copy);
}

#define TOTALS(field)	offsetof(struct thread_totals, field)

void totals_add(struct thread_totals *sum, const struct thread_totals *part)
{
	combine_sums(&(struct combining){ (char *)sum, (const char *)part, 1 }, TOTALS(elapsed_ns),
		     TOTALS(stuck_ns));
	sum->nr_folded += !part->nr_folded;
	sum->lost |= part->lost;
	if (part->lost_cpu != PMCNODE_NO_CPU)
		sum->lost_cpu = part->lost_cpu;
}

void totals_subtract(struct thread_totals *totals, const struct thread_totals *earlier)
{
	combine_sums(&(struct combining){ (char *)totals, (const char *)earlier, -1 },
		     TOTALS(elapsed_ns), TOTALS(nr_folded));
}
