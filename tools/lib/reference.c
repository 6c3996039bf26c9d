// SPDX-License-Identifier: MIT
/*
 * The bracket's fast path in plain C: the version to read. The library runs
 * fast.S, and selftests/lib/reference_test holds that against this file.
 *
 * The fast path handles one case: a short bracket, no slower than the slowest
 * so far, in which the generation stayed the same and no reading went back.
 * It leaves all else to slow.c, with both readings in the mark.
 */

#include <x86intrin.h>

#include "internal.h"

/* rdpmc and rdtsc do not wait for earlier instructions, or hold later ones. */
static void fence(const struct fast_path *fast)
{
	if (fast->flags & PMCNODE_START_PRECISE)
		_mm_lfence();
}

static int64_t current_generation(const struct handle *self)
{
	return (int64_t)READ_ONCE(state_of(self)->generation);
}

/* Return: false if the module has changed anything since the last refresh. */
static bool try_open(struct handle *self, struct mark *mark)
{
	const struct fast_path *fast = &self->fast;

	if (fast->software_mask)
		COPY_WORDS(mark->software, state_of(self)->software);
	if (mark->gate != (int64_t)fast->generation[fast->nr_counters])
		return false;

	mark->offsets = fast->offsets[PMCNODE_FORM_BEGIN];
	for (uint32_t i = 0; i < fast->nr_counters; i++)
		mark->base[i] = fast->base[i];
	fence(fast);
	for (uint32_t i = 0; i < fast->nr_counters; i++)
		mark->opening[i] = __rdpmc((int)fast->index[i]);
	mark->tsc = __rdtsc();
	if (mark->gate != current_generation(self))
		return false;
	fence(fast);
	return true;
}

/*
 * Draw the gap to the next sample evenly from 0 to 2N - 2. Its mean is right,
 * and it cannot fall into step with a walk of the graph.
 */
static void draw_gap(struct handle *self)
{
	self->random = self->random * RANDOM_MULTIPLIER + 1;
	self->fast.call_site.skip = (int64_t)((self->random >> 32) * self->fast.nr_gaps >> 32);
}

static bool is_sampling(const struct handle *self)
{
	return self->fast.nr_gaps > 1;
}

/* The call site has put @gate in the mark. While sampling, it is negative. */
void pmcnode_reference_begin(struct pmcnode_thread *thread, struct pmcnode_mark *opaque,
			     int64_t gate)
{
	struct handle *self = (struct handle *)thread;
	struct mark *mark = (struct mark *)opaque;

	if (is_sampling(self)) {
		draw_gap(self);
		mark->gate = -gate;
	}
	while (!try_open(self, mark)) {
		mark->gate = pmcnode_begin_slow(self, opaque);
		if (!mark->gate)
			return;
	}
}

static void read_closing(const struct handle *self, struct mark *mark)
{
	const struct fast_path *fast = &self->fast;

	fence(fast);
	mark->end_generation = (uint64_t)current_generation(self);
	mark->clocks = __rdtsc() - mark->tsc;
	for (uint32_t i = 0; i < fast->nr_counters; i++)
		mark->closing[i] = __rdpmc((int)fast->index[i]);
}

/* A short bracket cannot add 2^32 to a counter, so the low halves give its count. */
static uint32_t short_count(const struct mark *mark, uint32_t position)
{
	return (uint32_t)(mark->closing[position] - mark->opening[position]);
}

/*
 * A step back of up to 2^31 makes a short count negative. A longer step may
 * not, and comparing whole readings costs more instructions for every counter
 * but the last. A guest's migration moves all counters, so that one tells.
 */
static bool may_have_gone_back(const struct mark *mark, uint32_t nr_counters)
{
	uint32_t last = nr_counters - 1;

	for (uint32_t i = 0; i + 1 < nr_counters; i++)
		if ((int32_t)short_count(mark, i) < 0)
			return true;
	return nr_counters && (mark->closing[last] - mark->opening[last]) >> 32;
}

/* Return: the offset of the bracket's record, or 0 if it is for the slow path. */
static uint32_t find_record(const struct handle *self, const struct mark *mark)
{
	const struct fast_path *fast = &self->fast;
	const struct pmcnode_record *record;
	uint32_t offset;

	if (may_have_gone_back(mark, fast->nr_counters))
		return 0;

	/* This also catches a negative id, and a partial call. */
	if (mark->node >= fast->call_site.nr_nodes)
		return 0;
	offset = mark->offsets.record + (2 * mark->node + !mark->packets) * fast->stats_size;

	/* The generation vouches for what was just read, so it comes second. */
	if (mark->gate != current_generation(self))
		return 0;

	/* A TSC that went backward gives more clocks than any limit. */
	record = (const void *)((const char *)self + offset);
	return mark->clocks < READ_ONCE(record->limit) ? offset : 0;
}

static void add_bracket(struct handle *self, const struct mark *mark, uint32_t offset)
{
	bool histogram = self->fast.flags & PMCNODE_START_HISTOGRAM;
	struct pmcnode_record *record = (void *)((char *)self + offset);
	struct pmcnode_tails *histograms = (void *)(mark->offsets.histograms + offset);
	__u64 *counts = record->counts + (histogram ? PMCNODE_FIT_SUMS : 0);
	uint64_t packets = mark->packets;

	/* The count of brackets is also the record's sequence count. */
	add(&record->brackets, 1);
	add(&record->packets, packets);
	add(&record->clocks, mark->clocks);
	for (uint32_t i = 0; i < self->fast.nr_counters; i++)
		add(&counts[i], short_count(mark, i));
	if (histogram) {
		add(&record->counts[0], packets * mark->clocks);
		add(&record->counts[1], packets * packets);
	}
	add(&record->brackets, PMCNODE_STEP - 1);

	if (histogram) {
		add(&histograms->clocks[pmcnode_clock_bucket(mark->clocks)], 1);
		add(&histograms->sizes[pmcnode_size_bucket(mark->packets)], 1);
	}
}

/* Return: true if the fast path was enough. */
static bool close_bracket(struct handle *self, struct mark *mark)
{
	uint32_t offset;

	read_closing(self, mark);
	offset = find_record(self, mark);
	if (offset)
		add_bracket(self, mark, offset);
	else
		pmcnode_close_slow(self, mark);
	return offset;
}

/* The call site has put the node and its packets in the mark. */
void pmcnode_reference_end(struct pmcnode_thread *thread, struct pmcnode_mark *opaque)
{
	close_bracket((struct handle *)thread, (struct mark *)opaque);
}

void pmcnode_reference_next(struct pmcnode_thread *thread, struct pmcnode_mark *opaque)
{
	struct handle *self = (struct handle *)thread;
	struct mark *mark = (struct mark *)opaque;

	if (!close_bracket(self, mark) || is_sampling(self)) {
		pmcnode_reopen(thread, opaque);
		return;
	}
	/* The closing reading is the next bracket's opening one. */
	mark->tsc += mark->clocks;
	for (uint32_t i = 0; i < self->fast.nr_counters; i++)
		mark->opening[i] += short_count(mark, i);
	mark->offsets = self->fast.offsets[PMCNODE_FORM_NEXT];
	fence(&self->fast);
}
