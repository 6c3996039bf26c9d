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
 * @stretches: those that were suspended
 * @packets: their sum
 * @cost: of their set, or NULL if it is not known
 * @form: how they were opened
 */
struct batch {
	uint64_t brackets;
	uint64_t stretches;
	uint64_t packets;
	const struct pmcnode_cost *cost;
	uint32_t form;
};

static const struct pmcnode_record *record_of(const struct bank_reader *reader,
					      const char *side, uint32_t index)
{
	return (const void *)(side + record_at(reader, index));
}

static struct batch record_batch(const struct bank_reader *reader,
				 const char *side, uint32_t index)
{
	const struct pmcnode_cost *cost = &reader->costs[index / PMCNODE_NR_FORMS];
	const struct pmcnode_record *record = record_of(reader, side, index);
	uint64_t stretches = *(const uint64_t *)(side + stretches_at(reader, index));

	return (struct batch){
		.brackets = guard_count(record->brackets),
		.stretches = MIN(stretches, guard_count(record->brackets)),
		.packets = record->packets,
		.cost = cost->known ? cost : NULL,
		.form = index % PMCNODE_NR_FORMS,
	};
}

static void add_batch(struct sum *sum, const struct batch *batch, uint64_t count,
		      uint32_t lane)
{
	struct figure *figure = &sum->figure;

	if (!batch->brackets)
		return;
	figure->measured = true;
	figure->count += count;
	figure->calls += batch->brackets - batch->stretches;
	figure->stretches += batch->stretches;
	figure->packets += batch->packets;
	if (!batch->cost) {
		sum->cost_unknown = true;
		return;
	}
	sum->overhead += batch->brackets * batch->cost->typical[batch->form][lane];
	figure->noise += batch->brackets * batch->cost->spread[batch->form][lane];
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

/* Dropped brackets keep their clocks, at the cost of the side's usual ones. */
static struct figure decode_clocks(const struct bank_reader *reader,
				   const char *side, struct node *node)
{
	const struct pmcnode_summary *summary = (const void *)side;
	struct batch batch, dropped = {};
	struct sum sum = {};

	for (uint32_t i = 0; i < nr_records(reader); i++) {
		const struct pmcnode_record *record = record_of(reader, side, i);

		batch = record_batch(reader, side, i);
		add_batch(&sum, &batch, record->clocks, PMCNODE_CLOCK_LANE);
		node->torn |= guard_is_open(record->brackets);
		if (batch.cost && (!dropped.cost || batch.brackets > dropped.brackets))
			dropped = batch;
	}
	dropped.brackets = summary->dropped;
	dropped.stretches = MIN(summary->dropped_stretches, summary->dropped);
	dropped.packets = summary->dropped_packets;
	add_batch(&sum, &dropped, summary->dropped_clocks, PMCNODE_CLOCK_LANE);
	return finish(&sum);
}

static bool part_is_void(const struct bank_reader *reader, const struct part *part)
{
	if (part->set != SOFTWARE_SET)
		return hardware_is_void(reader->lost);
	return software_is_void(reader->lost, part->lane);
}

static struct figure decode_part(const struct bank_reader *reader,
				 const char *side, const struct part *part,
				 const struct figure *clocks)
{
	const struct pmcnode_summary *summary = (const void *)side;
	struct sum sum = {};

	if (part_is_void(reader, part))
		return sum.figure;

	/* Software events are read with the clocks, and a bracket causes none. */
	if (part->set == SOFTWARE_SET) {
		sum.figure = *clocks;
		sum.figure.count = summary->software[part->lane];
		sum.figure.noise = 0;
		return finish(&sum);
	}
	for (uint32_t form = 0; form < PMCNODE_NR_FORMS; form++) {
		uint32_t index = part->set * PMCNODE_NR_FORMS + form;
		const __u64 *counts = record_of(reader, side, index)->counts;
		struct batch batch = record_batch(reader, side, index);

		add_batch(&sum, &batch, counts[first_lane(reader) + part->lane],
			  part->lane);
	}
	return finish(&sum);
}

static void decode_fit(const struct bank_reader *reader, const char *side,
		       struct tails *tails)
{
	uint64_t largest = 1;

	for (uint32_t i = 0; i < nr_records(reader); i++) {
		const struct pmcnode_record *record = record_of(reader, side, i);

		tails->fit.brackets += guard_count(record->brackets);
		tails->fit.packets += record->packets;
		tails->fit.clocks += record->clocks;
		tails->fit.packets_by_clocks += record->counts[0];
		tails->fit.packets_squared += record->counts[1];
	}

	/* Each sum of products is at most the largest vector times a sum. */
	for (uint32_t bucket = 0; bucket < PMCNODE_SIZE_BUCKETS; bucket++)
		if (tails->sizes[bucket])
			largest = UINT64_C(1) << bucket / 4;
	if (MAX(tails->fit.clocks, tails->fit.packets) > UINT64_MAX / largest)
		memset(&tails->fit, 0, sizeof(tails->fit));
}

static void decode_call(const struct bank_reader *reader,
			const struct pmcnode_call *call,
			const struct result *result, struct slow_call *slow)
{
	uint64_t clocks = call->tsc - MIN(call->tsc, reader->origin_tsc);

	slow->time_ns = MIN((double)clocks * NSEC_PER_SEC / MAX(result->tsc_hz, 1),
			    (double)(UINT64_MAX / 4));
	slow->clocks = call->clocks;
	slow->packets = call->packets;
	for (unsigned int i = 0; i < result->parts->len; i++) {
		const struct part *part = result_part(result, i);

		if (part_is_void(reader, part))
			slow->counts[i] = NOT_COUNTED;
		else if (part->set == SOFTWARE_SET)
			slow->counts[i] = call->software[part->lane];
		else
			slow->counts[i] = (uint32_t)part->set == call->set ?
					  call->counts[part->lane] : NOT_COUNTED;
	}
}

static int slowest_first(const void *a, const void *b)
{
	const struct pmcnode_call *x = a, *y = b;

	return (x->clocks < y->clocks) - (x->clocks > y->clocks);
}

static void decode_tails(const struct bank_reader *reader, const char *side,
			 struct result *result, struct side *out)
{
	const struct pmcnode_tails *from =
		(const void *)(side + sizeof(struct pmcnode_summary));
	struct tails *tails = result_add_tails(result, out);
	struct pmcnode_call calls[PMCNODE_SLOWEST];

	memcpy(tails->clocks, from->clocks, sizeof(tails->clocks));
	memcpy(tails->sizes, from->sizes, sizeof(tails->sizes));
	decode_fit(reader, side, tails);
	if (!out->max)
		return;

	memcpy(calls, from->slowest, sizeof(calls));
	qsort(calls, PMCNODE_SLOWEST, sizeof(*calls), slowest_first);
	for (unsigned int i = 0; i < PMCNODE_SLOWEST && calls[i].clocks; i++)
		decode_call(reader, &calls[i], result,
			    &tails->slowest[tails->nr_slowest++]);
}

/* Return: the side's calls. The rest of its totals go to @node. */
static uint64_t decode_side(const struct bank_reader *reader, const char *side,
			    struct result *result, struct node *node,
			    struct side *out)
{
	const struct pmcnode_summary *summary = (const void *)side;
	uint64_t skipped = guard_count(summary->skipped);
	uint64_t stretches = MIN(summary->skipped_stretches, skipped);

	out->clocks = decode_clocks(reader, side, node);
	node->packets += out->clocks.packets + summary->skipped_packets;
	node->suspends += out->clocks.stretches + stretches;
	node->dropped += summary->dropped;
	node->torn |= guard_is_open(summary->skipped | summary->guard);

	if (out->clocks.measured) {
		for (unsigned int i = 0; i < result->parts->len; i++)
			out->parts[i] = decode_part(reader, side,
						    result_part(result, i),
						    &out->clocks);
		if (summary->epoch == reader->epoch) {
			out->max = summary->max;
			out->packets_at_max = summary->packets_at_max;
		}
		if (reader->histogram)
			decode_tails(reader, side, result, out);
	}
	return out->clocks.calls + skipped - stretches;
}

void records_decode(const struct bank_reader *reader, const void *copy,
		    struct result *result, struct node *node)
{
	const char *busy = copy, *empty = busy + reader->shape.side;

	node->empty_calls = decode_side(reader, empty, result, node, &node->empty);
	node->calls = decode_side(reader, busy, result, node, &node->busy) +
		      node->empty_calls;
}
