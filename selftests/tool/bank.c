// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "bank.h"

#define LINE_SIZE	64

static uint32_t whole_lines(size_t size)
{
	return (size + LINE_SIZE - 1) / LINE_SIZE * LINE_SIZE;
}

void bank_init(struct bank *bank, unsigned int nr_sets, unsigned int nr_counters,
	       bool histogram)
{
	uint32_t sums = nr_counters + (histogram ? PMCNODE_FIT_SUMS : 0);
	struct pmcnode_shape *shape = &bank->reader.shape;
	uint32_t records = nr_sets * PMCNODE_NR_FORMS;

	*bank = (struct bank){ .nr_counters = nr_counters };
	shape->nr_sets = nr_sets;
	shape->records = sizeof(struct pmcnode_summary) +
			 (histogram ? sizeof(struct pmcnode_tails) : 0);
	shape->record = whole_lines(sizeof(struct pmcnode_record) +
				    sums * sizeof(uint64_t));
	shape->stretches = shape->records + records * shape->record;
	shape->side = whole_lines(shape->stretches + records * sizeof(uint64_t));
	shape->nodes = whole_lines(nr_sets * sizeof(struct pmcnode_cost)) +
		       2 * shape->side;

	bank->reader.histogram = histogram;
	bank->reader.costs = g_new(struct pmcnode_cost, nr_sets);
	bank->size = shape->nodes + BANK_NODES * 2 * shape->side;
	bank->bytes = g_malloc0(bank->size);
	bank->baseline = g_array_new(false, false, 1);
	for (unsigned int id = 0; id < BANK_NODES; id++)
		snprintf(bank->names[id], PMCNODE_NAME_SIZE, "node-%u", id);
}

void bank_free(struct bank *bank)
{
	g_free(bank->reader.costs);
	g_free(bank->bytes);
	g_array_unref(bank->baseline);
}

struct pmcnode_cost *bank_cost(const struct bank *bank, uint32_t set)
{
	return (struct pmcnode_cost *)(void *)bank->bytes + set;
}

static char *side_of(const struct bank *bank, const struct bracket *bracket)
{
	const struct pmcnode_shape *shape = &bank->reader.shape;

	return bank->bytes + shape->nodes +
	       (2 * bracket->node + bracket_is_empty(bracket)) * shape->side;
}

static uint32_t record_index(const struct bracket *bracket)
{
	return bracket->set * PMCNODE_NR_FORMS + bracket->form;
}

struct pmcnode_summary *bank_summary(const struct bank *bank,
				     const struct bracket *bracket)
{
	return (void *)side_of(bank, bracket);
}

struct pmcnode_record *bank_record(const struct bank *bank,
				   const struct bracket *bracket)
{
	const struct pmcnode_shape *shape = &bank->reader.shape;

	return (void *)(side_of(bank, bracket) + shape->records +
			record_index(bracket) * shape->record);
}

static void open_guard(__u64 *guard)
{
	__atomic_fetch_add(guard, 1, __ATOMIC_SEQ_CST);
}

static void close_guard(__u64 *guard)
{
	__atomic_fetch_add(guard, PMCNODE_STEP - 1, __ATOMIC_SEQ_CST);
}

static void add_to_record(struct bank *bank, const struct bracket *bracket)
{
	uint64_t *partial_calls = (void *)(side_of(bank, bracket) +
					   bank->reader.shape.stretches);
	struct pmcnode_record *record = bank_record(bank, bracket);
	__u64 *sum = record->counts;

	open_guard(&record->brackets);
	record->packets += bracket->packets;
	record->clocks += bracket->clocks;
	if (bank->reader.histogram) {
		*sum++ += bracket->packets * bracket->clocks;
		*sum++ += (uint64_t)bracket->packets * bracket->packets;
	}
	for (unsigned int lane = 0; lane < bank->nr_counters; lane++)
		sum[lane] += bracket->counts[lane];
	partial_calls[record_index(bracket)] += bracket->suspended;
	close_guard(&record->brackets);
}

static void keep_slowest(struct bank *bank, const struct bracket *bracket)
{
	struct pmcnode_summary *summary = bank_summary(bank, bracket);
	struct pmcnode_tails *histograms = (void *)(summary + 1);

	if (summary->epoch == bank->reader.epoch && bracket->clocks <= summary->max)
		return;
	summary->epoch = bank->reader.epoch;
	summary->max = bracket->clocks;
	summary->packets_at_max = bracket->packets;
	if (!bank->reader.histogram)
		return;
	histograms->slowest[0].clocks = bracket->clocks;
	histograms->slowest[0].packets = bracket->packets;
	histograms->slowest[0].set = bracket->set;
	memcpy(histograms->slowest[0].counts, bracket->counts, sizeof(bracket->counts));
}

void bank_add(struct bank *bank, const struct bracket *bracket)
{
	struct pmcnode_summary *summary = bank_summary(bank, bracket);
	struct pmcnode_tails *histograms = (void *)(summary + 1);

	if (bracket->reading == SKIPPED) {
		open_guard(&summary->skipped);
		summary->skipped_packets += bracket->packets;
		summary->skipped_stretches += bracket->suspended;
		close_guard(&summary->skipped);
		return;
	}
	if (bracket->reading == READ)
		add_to_record(bank, bracket);
	if (bank->reader.histogram) {
		histograms->clocks[pmcnode_clock_bucket(bracket->clocks)]++;
		histograms->sizes[pmcnode_size_bucket(bracket->packets)]++;
	}

	open_guard(&summary->guard);
	if (bracket->reading == DROPPED) {
		summary->dropped++;
		summary->dropped_stretches += bracket->suspended;
		summary->dropped_packets += bracket->packets;
		summary->dropped_clocks += bracket->clocks;
	}
	for (unsigned int i = 0; i < PMCNODE_NR_SOFTWARE; i++)
		summary->software[i] += bracket->software[i];
	keep_slowest(bank, bracket);
	close_guard(&summary->guard);
}

static uint32_t below(GRand *random, uint32_t limit)
{
	return g_rand_int_range(random, 0, limit);
}

/* Of any magnitude up to @bits, so that small values are common too. */
static uint64_t any_size(GRand *random, unsigned int bits)
{
	uint64_t value = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);

	return value >> (63 - below(random, bits));
}

struct bracket bank_random_bracket(const struct bank *bank, GRand *random)
{
	struct bracket bracket = {};

	bracket.node = below(random, BANK_NODES);
	bracket.set = below(random, bank->reader.shape.nr_sets);
	bracket.form = below(random, PMCNODE_NR_FORMS);
	bracket.reading = below(random, 3) ? READ : below(random, SKIPPED + 1);
	bracket.suspended = !below(random, 6);
	bracket.packets = below(random, 4) ? any_size(random, 32) : 0;
	bracket.clocks = any_size(random, 40) + 1;
	for (unsigned int lane = 0; lane < bank->nr_counters; lane++)
		bracket.counts[lane] = any_size(random, 48);
	for (unsigned int i = 0; i < PMCNODE_NR_SOFTWARE; i++)
		bracket.software[i] = below(random, 3);
	return bracket;
}

void bank_clear(struct bank *bank)
{
	size_t size = records_node_size(&bank->reader);
	g_autofree void *copy = g_malloc(size);

	g_array_unref(bank->baseline);
	bank->baseline = baseline_new(0);
	baseline_add_track(bank->baseline, &(struct pmcnode_track_info){});
	for (uint32_t id = 0; id < BANK_NODES; id++)
		if (records_copy(&bank->reader, bank->bytes, id, copy) == NODE_COPIED)
			baseline_add_node(bank->baseline, id, copy, size);
	bank->reader.epoch++;
}

bool bank_read(struct bank *bank, struct result *result)
{
	struct pmcnode_track_info track = { .elapsed_ns = NSEC_PER_SEC };
	struct thread *thread = result_add_thread(result, "worker");
	struct baseline baseline;

	g_assert_true(records_fit(&bank->reader, result));
	if (!baseline_open(&baseline, bank->baseline, records_node_size(&bank->reader)))
		return false;
	baseline_subtract_track(&baseline, &track);
	thread->program = "program";
	thread->elapsed_ns = track.elapsed_ns;
	thread->slots = track.slots;
	memcpy(thread->software, track.software, sizeof(thread->software));
	memcpy(thread->metrics, track.metrics, sizeof(thread->metrics));
	return snapshot_nodes(&bank->reader, bank->bytes, bank->names, BANK_NODES,
			      &baseline, result, thread);
}
