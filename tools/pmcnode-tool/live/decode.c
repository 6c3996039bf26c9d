// SPDX-License-Identifier: GPL-2.0
/* From a copy of a node's records to its figures, raw and net. */

#include <stdlib.h>
#include <string.h>

#include "live/record_layout.h"

/**
 * struct sum - a figure while brackets are added to it
 * @figure: so far; its @net is not set until the end
 * @overhead: what the brackets themselves counted
 * @cost_unknown: for some of them, that is not known
 */
struct sum {
	struct figure figure;
	uint64_t overhead;
	bool cost_unknown;
};

/**
 * struct batch - brackets that were all read the same way
 * @brackets: how many
 * @partial_calls: those that were suspended
 * @packets: their sum
 * @cost: of their set, or NULL if it is not known
 * @opener: how they were opened
 */
struct batch {
	uint64_t brackets;
	uint64_t partial_calls;
	uint64_t packets;
	const struct pmcnode_cost *cost;
	uint32_t opener;
};

static const struct pmcnode_record *record_of(const struct record_reader *reader,
					      const char *stats, uint32_t index)
{
	return (const void *)(stats + record_at(reader, index));
}

static struct batch record_batch(const struct record_reader *reader,
				 const char *stats, uint32_t index)
{
	const struct pmcnode_cost *cost = &reader->costs[index / PMCNODE_NR_FORMS];
	const struct pmcnode_record *record = record_of(reader, stats, index);
	uint64_t partial_calls = *(const uint64_t *)(stats + partial_calls_at(reader, index));

	return (struct batch){
		.brackets = seq_updates(record->brackets),
		.partial_calls = MIN(partial_calls, seq_updates(record->brackets)),
		.packets = record->packets,
		.cost = cost->known ? cost : NULL,
		.opener = index % PMCNODE_NR_FORMS,
	};
}

static void add_batch(struct sum *sum, const struct batch *batch, uint64_t count,
		      uint32_t position)
{
	struct figure *figure = &sum->figure;

	if (!batch->brackets)
		return;
	figure->measured = true;
	figure->count += count;
	figure->calls += batch->brackets - batch->partial_calls;
	figure->partial_calls += batch->partial_calls;
	figure->packets += batch->packets;
	if (!batch->cost) {
		sum->cost_unknown = true;
		return;
	}
	sum->overhead += batch->brackets * batch->cost->typical[batch->opener][position];
	figure->noise += batch->brackets * batch->cost->spread[batch->opener][position];
}

static struct figure finish(const struct sum *sum)
{
	struct figure figure = sum->figure;

	figure.has_net = figure.measured && !sum->cost_unknown;
	if (figure.has_net)
		figure.net = figure.count - MIN(sum->overhead, figure.count);
	else
		figure.noise = 0;
	return figure;
}

/* Dropped brackets keep their clocks, at the cost of the node's usual ones. */
static struct figure decode_clocks(const struct record_reader *reader,
				   const char *stats, struct node *node)
{
	const struct pmcnode_summary *summary = (const void *)stats;
	struct batch batch, dropped = {};
	struct sum sum = {};

	for (uint32_t i = 0; i < nr_records(reader); i++) {
		const struct pmcnode_record *record = record_of(reader, stats, i);

		batch = record_batch(reader, stats, i);
		add_batch(&sum, &batch, record->clocks, PMCNODE_CLOCK_LANE);
		node->torn |= seq_is_open(record->brackets);
		if (batch.cost && (!dropped.cost || batch.brackets > dropped.brackets))
			dropped = batch;
	}
	dropped.brackets = summary->dropped;
	dropped.partial_calls = MIN(summary->dropped_stretches, summary->dropped);
	dropped.packets = summary->dropped_packets;
	add_batch(&sum, &dropped, summary->dropped_clocks, PMCNODE_CLOCK_LANE);
	return finish(&sum);
}

static bool part_is_void(const struct record_reader *reader, const struct part *part)
{
	if (part->set != SOFTWARE_SET)
		return hardware_is_void(reader->lost);
	return software_is_void(reader->lost, part->position);
}

static struct figure decode_part(const struct record_reader *reader,
				 const char *stats, const struct part *part,
				 const struct figure *clocks)
{
	const struct pmcnode_summary *summary = (const void *)stats;
	struct sum sum = {};

	if (part_is_void(reader, part))
		return sum.figure;

	/* Software events are read with the clocks, and a bracket causes none. */
	if (part->set == SOFTWARE_SET) {
		sum.figure = *clocks;
		sum.figure.count = summary->software[part->position];
		sum.figure.noise = 0;
		return finish(&sum);
	}
	for (uint32_t opener = 0; opener < PMCNODE_NR_FORMS; opener++) {
		uint32_t index = pmcnode_record_index(part->set, opener);
		const __u64 *counts = record_of(reader, stats, index)->counts;
		struct batch batch = record_batch(reader, stats, index);

		add_batch(&sum, &batch, counts[first_counter(reader) + part->position],
			  part->position);
	}
	return finish(&sum);
}

static void decode_regression(const struct record_reader *reader, const char *stats,
			      struct histograms *histograms)
{
	uint64_t largest = 1;

	for (uint32_t i = 0; i < nr_records(reader); i++) {
		const struct pmcnode_record *record = record_of(reader, stats, i);

		histograms->sums.brackets += seq_updates(record->brackets);
		histograms->sums.packets += record->packets;
		histograms->sums.clocks += record->clocks;
		histograms->sums.packets_by_clocks += record->counts[0];
		histograms->sums.packets_squared += record->counts[1];
	}

	/* Each sum of products is at most the largest vector times a sum. */
	for (uint32_t bucket = 0; bucket < PMCNODE_SIZE_BUCKETS; bucket++)
		if (histograms->sizes[bucket])
			largest = UINT64_C(1) << bucket / 4;
	if (MAX(histograms->sums.clocks, histograms->sums.packets) > UINT64_MAX / largest)
		memset(&histograms->sums, 0, sizeof(histograms->sums));
}

static uint64_t time_of(const struct record_reader *reader, const struct result *result,
			uint64_t tsc)
{
	uint64_t clocks = tsc - MIN(tsc, reader->origin_tsc);

	return MIN((double)clocks * NSEC_PER_SEC / MAX(result->tsc_hz, 1),
		   (double)(UINT64_MAX / 4));
}

uint64_t records_call_part(const struct record_reader *reader, const struct pmcnode_call *call,
			   const struct part *part)
{
	if (part_is_void(reader, part))
		return NOT_COUNTED;
	if (part->set == SOFTWARE_SET)
		return call->software[part->position];
	return (uint32_t)part->set == call->set ? call->counts[part->position] : NOT_COUNTED;
}

static void decode_call(const struct record_reader *reader,
			const struct pmcnode_call *call,
			const struct result *result, struct slow_call *slow)
{
	slow->time_ns = time_of(reader, result, call->tsc);
	slow->clocks = call->clocks;
	slow->packets = call->packets;
	for (unsigned int i = 0; i < result->parts->len; i++)
		slow->counts[i] = records_call_part(reader, call, result_part(result, i));
}

static void decode_recent(const struct record_reader *reader, const char *stats,
			  struct result *result, struct node *node, struct stats *out)
{
	const struct pmcnode_recent *recent = (const void *)(stats + recent_at(reader));

	node->spikes += recent->spikes;
	if (!reader->for_interval)
		return;
	out->peaks = result_alloc(result, sizeof(*out->peaks));
	out->peaks->interval = reader->interval;
	out->peaks->forgotten = recent->forgotten;
	for (unsigned int i = 0; i < PMCNODE_NR_PEAKS; i++) {
		const struct pmcnode_peak *peak = &recent->peaks[i];

		out->peaks->calls[i] = (struct peak){ time_of(reader, result, peak->tsc),
						      peak->clocks, peak->packets, peak->interval };
	}
}

static int slowest_first(const void *a, const void *b)
{
	const struct pmcnode_call *x = a, *y = b;

	return (x->clocks < y->clocks) - (x->clocks > y->clocks);
}

static void decode_histograms(const struct record_reader *reader, const char *stats,
			      struct result *result, struct stats *out)
{
	const struct pmcnode_tails *from =
		(const void *)(stats + sizeof(struct pmcnode_summary));
	struct histograms *histograms = result_add_histograms(result, out);
	struct pmcnode_call calls[PMCNODE_SLOWEST];

	memcpy(histograms->clocks, from->clocks, sizeof(histograms->clocks));
	memcpy(histograms->sizes, from->sizes, sizeof(histograms->sizes));
	decode_regression(reader, stats, histograms);
	if (!out->max)
		return;

	memcpy(calls, from->slowest, sizeof(calls));
	qsort(calls, PMCNODE_SLOWEST, sizeof(*calls), slowest_first);
	for (unsigned int i = 0; i < PMCNODE_SLOWEST && calls[i].clocks; i++)
		decode_call(reader, &calls[i], result,
			    &histograms->slowest[histograms->nr_slowest++]);
}

/* Return: the calls of these stats. The rest of their totals go to @node. */
static uint64_t decode_stats(const struct record_reader *reader, const char *stats,
			     struct result *result, struct node *node,
			     struct stats *out)
{
	const struct pmcnode_summary *summary = (const void *)stats;
	uint64_t skipped = seq_updates(summary->skipped);
	uint64_t partial_calls = MIN(summary->skipped_stretches, skipped);

	out->clocks = decode_clocks(reader, stats, node);
	node->packets += out->clocks.packets + summary->skipped_packets;
	node->suspends += out->clocks.partial_calls + partial_calls;
	node->dropped += summary->dropped;
	node->torn |= seq_is_open(summary->skipped | summary->guard);

	if (out->clocks.measured) {
		for (unsigned int i = 0; i < result->parts->len; i++)
			out->parts[i] = decode_part(reader, stats,
						    result_part(result, i),
						    &out->clocks);
		if (summary->epoch == reader->epoch) {
			out->max = summary->max;
			out->packets_at_max = summary->packets_at_max;
		}
		if (reader->histogram)
			decode_histograms(reader, stats, result, out);
		if (reader->recent)
			decode_recent(reader, stats, result, node, out);
	}
	return out->clocks.calls + skipped - partial_calls;
}

void records_decode(const struct record_reader *reader, const void *copy,
		    struct result *result, struct node *node)
{
	const char *busy = copy, *empty = busy + reader->layout.side;

	node->empty_calls = decode_stats(reader, empty, result, node, &node->empty);
	node->calls = decode_stats(reader, busy, result, node, &node->busy) +
		      node->empty_calls;
}
