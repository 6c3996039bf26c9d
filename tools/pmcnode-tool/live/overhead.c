// SPDX-License-Identifier: GPL-2.0
/* How much of a thread's time measuring takes. */
#include <arch.h>
#include <handle.h>

#include "live/decode.h"
#include "measure/record_layout.h"

#define ROUNDS	5
#define CALLS	256

/* Runs a call site's own code, on a handle that will never come to a reading. */
static void *time_unread(void *timed)
{
	g_autofree struct pmcnode_tallies *tallies = g_new0(struct pmcnode_tallies, 1);
	g_autofree struct handle *handle = g_malloc0(2 * PMCNODE_LEAST_PAGE);
	struct pmcnode_thread *self = &handle->fast.call_site;
	double *clocks = g_new(double, 1);
	uint64_t best = UINT64_MAX;
	struct pmcnode_mark mark;

	self->tally[0] = (char *)tallies->busy;
	session_of(handle)->skip = SKIP_OFF;
	session_of(handle)->nr_tallies = PMCNODE_NR_TALLIES;
	for (int round = 0; round < ROUNDS; round++) {
		uint64_t began = read_clock();

		for (int call = 0; call < CALLS; call++) {
			pmcnode_begin(self, &mark);
			for (int i = 0; timed && i < 2; i++)
				read_clock();
			pmcnode_end(self, &mark, call % 8, 1);
		}
		began = read_clock() - began;
		best = MIN(best, began);
	}
	*clocks = (double)best / CALLS;
	return clocks;
}

static double unread_clocks(const struct record_reader *reader)
{
	static GOnce once[2] = { G_ONCE_INIT, G_ONCE_INIT };
	bool timed = reader->flags & PMCNODE_WITH_TIMING;

	return *(double *)g_once(&once[timed], time_unread, GINT_TO_POINTER(timed));
}

/*
 * A chain has no gaps, so what an empty bracket in one counts is all that it costs. A
 * begin and an end read twice as much.
 */
static double stats_overhead(const struct record_reader *reader, const char *stats)
{
	const struct pmcnode_summary *summary = (const void *)stats;
	double clocks = summary->skipped ? seq_updates(summary->skipped) * unread_clocks(reader) :
					   0;

	for (uint32_t i = 0; !(reader->flags & PMCNODE_WITH_BUDGET) && i < nr_records(reader);
	     i++) {
		const struct pmcnode_cost *cost = &reader->costs[i / PMCNODE_NR_OPENERS];
		const struct pmcnode_record *record = (const void *)(stats + record_at(reader, i));

		if (cost->known)
			clocks += (i % PMCNODE_NR_OPENERS == PMCNODE_BY_BEGIN ? 2.0 : 1.0) *
				  cost->typical[PMCNODE_BY_NEXT][PMCNODE_CLOCK_POSITION] *
				  seq_updates(record->brackets);
	}
	return clocks;
}

uint64_t node_overhead(const struct record_reader *reader, const void *copy)
{
	double clocks = stats_overhead(reader, copy) +
			stats_overhead(reader, (const char *)copy + reader->layout.stats);

	/* The program may have written anything there. */
	return MIN(clocks, (double)INT64_MAX);
}
