// SPDX-License-Identifier: MIT
/*
 * The bracket's fast path in plain C: the version to read. The library runs
 * fast.S, and selftests/lib/reference_test holds that against this file.
 *
 * The fast path handles one case: a short bracket with none inside or around it,
 * no slower than the slowest so far, in which the generation stayed the same and
 * no reading went back. It leaves all else to open.c and slow.c.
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

/* Return: false if the module has changed anything meanwhile. */
static bool read_opening(struct handle *self, struct mark *mark)
{
	const struct fast_path *fast = &self->fast;

	fence(fast);
	for (uint32_t i = 0; i < fast->nr_counters; i++)
		mark->opening[i] = __rdpmc((int)fast->index[i]);
	mark->tsc = __rdtsc();
	if (mark->gate != current_generation(self)) {
		mark->gate = ~mark->gate;
		return false;
	}
	fence(fast);
	return true;
}

/* Return: false if the fast path is out of date, or another mark is open. */
static bool open_flat(struct handle *self, struct mark *mark)
{
	const struct fast_path *fast = &self->fast;
	struct pmcnode_progress *progress = progress_of(self);

	if (fast->software_mask)
		COPY_WORDS(mark->software, state_of(self)->software);
	mark->gate = current_generation(self);
	if (progress->open || mark->gate != (int64_t)fast->generation[fast->nr_counters])
		return false;
	progress->open = (uintptr_t)mark;
	mark->offsets = fast->offsets[PMCNODE_FORM_BEGIN];
	return read_opening(self, mark);
}

static bool is_sampling(const struct handle *self)
{
	return self->fast.nr_gaps > 1;
}

void pmcnode_reference_begin(struct pmcnode_thread *thread, struct pmcnode_mark *opaque)
{
	struct handle *self = (struct handle *)thread;
	struct pmcnode_progress *progress = progress_of(self);
	struct mark *mark = (struct mark *)opaque;
	enum opening opening = OPENING_FLAT;

	while (opening == OPENING_FLAT ? !open_flat(self, mark) :
	       opening == OPENING_TRACKED && !read_opening(self, mark)) {
		/* A chain that was left open is begun again, as is often done. */
		if (progress->open == (uintptr_t)mark && !is_sampling(self)) {
			progress->open = 0;
			opening = OPENING_FLAT;
		} else {
			opening = pmcnode_begin_leaf(self, mark);
		}
	}
}

/*
 * A short bracket cannot add 2^32 to a counter, so only the low half of each
 * count is kept. One that went backward by any distance has a high half.
 */
static void read_closing(const struct handle *self, struct mark *mark)
{
	const struct fast_path *fast = &self->fast;

	fence(fast);
	mark->end_generation = (uint64_t)current_generation(self);
	mark->clocks = __rdtsc() - mark->tsc;
	for (uint32_t i = 0; i < fast->nr_counters; i++) {
		uint64_t count = __rdpmc((int)fast->index[i]) - mark->opening[i];

		mark->counts[i] = (uint32_t)count;
		mark->offsets.wide |= (uint32_t)(count >> 32);
	}
}

/* Return: the offset of the bracket's record, or 0 if it is for the slow path. */
static uint32_t find_record(const struct handle *self, const struct mark *mark)
{
	const struct fast_path *fast = &self->fast;
	const struct pmcnode_record *record;
	uint32_t offset;

	/* This also catches a negative id, a partial call, and all nesting. */
	if (mark->offsets.wide || mark->node >= fast->nr_nodes)
		return 0;
	offset = mark->offsets.record + (2 * mark->node + !mark->packets) * fast->stats_size;

	/* The generation vouches for what was just read, and for whose mark it is. */
	if (mark->gate != current_generation(self))
		return 0;

	/* A TSC that went backward gives more clocks than any limit. */
	record = (const void *)((const char *)self + offset);
	return mark->clocks < READ_ONCE(record->limit) ? offset : 0;
}

static void add_square(const struct handle *self, struct pmcnode_record *record,
		       const __u64 *word, double value, double units)
{
	double *sums = (void *)((char *)record + self->fast.squares);

	sums += 2 * (word - &record->brackets);
	sums[0] += value * value;
	sums[1] += value * units;
}

/* To square every sample would cost too much. */
static void add_squares(const struct handle *self, const struct mark *mark,
			struct pmcnode_record *record, const __u64 *counts)
{
	double units = mark->packets ?: 1;

	if (record->brackets / PMCNODE_STEP % PMCNODE_SQUARES_WEIGHT || !self->fast.squares)
		return;
	add_square(self, record, &record->packets, units, units);
	add_square(self, record, &record->clocks, (double)mark->clocks, units);
	for (uint32_t i = 0; i < self->fast.nr_counters; i++)
		add_square(self, record, &counts[i], mark->counts[i], units);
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
		add(&counts[i], mark->counts[i]);
	if (is_sampling(self))
		add_squares(self, mark, record, counts);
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

/* Draw the gap to the next sample; sampling.c says how. */
static void draw_gap(struct handle *self)
{
	self->random *= RANDOM_MULTIPLIER;
	progress_of(self)->skip = (int64_t)((__uint128_t)self->random * self->fast.nr_gaps >> 64);
}

/* Return: true if the next bracket may open on the closing reading. */
static bool close_bracket(struct handle *self, struct mark *mark, uint32_t closer)
{
	uint32_t offset;

	read_closing(self, mark);
	offset = find_record(self, mark);
	if (!offset) {
		pmcnode_close_leaf(self, mark, closer);
		return false;
	}
	add_bracket(self, mark, offset);
	if (is_sampling(self))
		draw_gap(self);
	else if (closer == PMCNODE_FORM_NEXT)
		return true;
	progress_of(self)->open = 0;
	mark->gate = 0;
	return false;
}

/* The call site has put the node and its packets in the mark, and spoilt its gate. */
void pmcnode_reference_end(struct pmcnode_thread *thread, struct pmcnode_mark *opaque)
{
	opaque->gate += (intptr_t)thread;
	close_bracket((struct handle *)thread, (struct mark *)opaque, PMCNODE_FORM_BEGIN);
}

void pmcnode_reference_next(struct pmcnode_thread *thread, struct pmcnode_mark *opaque)
{
	struct handle *self = (struct handle *)thread;
	struct mark *mark = (struct mark *)opaque;

	if (!close_bracket(self, mark, PMCNODE_FORM_NEXT)) {
		pmcnode_reopen(thread, opaque);
		return;
	}
	/* The closing reading is the next bracket's opening one. */
	mark->tsc += mark->clocks;
	for (uint32_t i = 0; i < self->fast.nr_counters; i++)
		mark->opening[i] += mark->counts[i];
	mark->offsets = self->fast.offsets[PMCNODE_FORM_NEXT];
	fence(&self->fast);
}
