// SPDX-License-Identifier: GPL-2.0
/* What a thread's figures lack: warnings of real loss, and notes on coverage. */
#include <inttypes.h>

#include "output/name_list.h"
#include "output/notes.h"
#include "output/number.h"

/*
 * Now and then a context switch voids the counters' reading of one call, and a
 * rotation that of a fair sample. That is a loss only if a node has no reading
 * left, or if the former are this many and this share, or had this share of its time.
 */
#define MANY_DROPPED		10
#define MANY_DROPPED_PERCENT	10
#define LONG_DROPPED_PERCENT	25

#define MAX_REASONS		4

/* The coverage of more events than this is given as a range. */
#define MAX_LISTED_EVENTS	8

static bool is_sum(const struct result *result, const struct thread *thread)
{
	return !g_ptr_array_find(result->threads, thread, NULL);
}

static double node_readings(const struct node *node)
{
	return figure_readings(&node->busy.clocks) + figure_readings(&node->empty.clocks);
}

static bool dropped_many(const struct node *node)
{
	double clocks = (double)node->busy.clocks.count + node->empty.clocks.count;
	uint64_t unfair = node->dropped - MIN(node->dropped_by_chance, node->dropped);
	double readings = node_readings(node);

	return (node->dropped && node->dropped >= readings) ||
	       node->dropped_clocks > clocks * LONG_DROPPED_PERCENT / 100 ||
	       (unfair >= MANY_DROPPED && unfair > readings * MANY_DROPPED_PERCENT / 100);
}

/* One warning for each reason, which names the threads that it befell. */
static void add_lost_threads(GPtrArray *lines, const GPtrArray *threads)
{
	struct name_list victims[MAX_REASONS] = {};
	const char *reasons[MAX_REASONS + 1] = {};
	unsigned int untold = 0;

	for (unsigned int i = 0; i < threads->len; i++) {
		const struct thread *thread = threads->pdata[i];
		unsigned int r = 0;

		if (!thread->lost)
			continue;
		while (reasons[r] && strcmp(reasons[r], thread->lost))
			r++;
		if (r == MAX_REASONS) {
			untold++;
			continue;
		}
		reasons[r] = thread->lost;
		name_list_add(&victims[r], "%s", thread->name);
	}
	for (unsigned int r = 0; reasons[r]; r++) {
		g_autofree char *names = name_list_finish(&victims[r]);

		notes_add(lines, "Warning: counts were lost in %s: %s", names, reasons[r]);
	}
	if (untold)
		notes_add(lines, "Warning: %u more thread%s lost counts; --per-thread says why",
			  untold, plural(untold));
}

void notes_add_warnings(GPtrArray *lines, const struct result *result,
			const struct thread *thread)
{
	struct name_list dropped = {}, torn = {}, tangled = {}, missed = {};

	g_autoptr(GString) suspects = g_string_new(NULL);

	if (is_sum(result, thread))
		add_lost_threads(lines, result->threads);
	else if (thread->lost)
		notes_add(lines, "Warning: counts were lost: %s", thread->lost);

	for (unsigned int i = 0; i < result->suspect_events->len; i++)
		append_item(suspects, ", ", "%s", (char *)result->suspect_events->pdata[i]);
	if (suspects->len)
		notes_add(lines, "Warning: the hypervisor may be filtering events that never counted: %s",
			  suspects->str);

	for (unsigned int i = 0; i < result->missed_nodes->len; i++)
		name_list_add(&missed, "%s", (char *)result->missed_nodes->pdata[i]);
	name_list_note(&missed, lines,
		       "Warning: calls were missed while a hook was out, so the counts may be too low for:");

	for (unsigned int i = 0; i < thread->nodes->len; i++) {
		const struct node *node = thread->nodes->pdata[i];

		if (dropped_many(node))
			name_list_add(&dropped, "%s (%" PRIu64 " of %.0f)", node->name,
				      node->dropped, node_readings(node));
		if (node->torn)
			name_list_add(&torn, "%s", node->name);
		if (node->tangled)
			name_list_add(&tangled, "%s", node->name);
	}
	name_list_note(&tangled, lines,
		       "Warning: brackets overlapped or were left open, so inner ones may be counted again in");
	name_list_note(&dropped, lines,
		       "Warning: hardware events may not be typical, since the counters could not be read for many calls of");
	name_list_note(&torn, lines,
		       "Warning: a thread stopped while it recorded a call, which is in only some sums of");
}

static double event_readings(const struct metrics *metrics, const struct thread *thread,
			     unsigned int event)
{
	double readings = 0;

	for (unsigned int i = 0; i < thread->nodes->len; i++) {
		const struct node *node = thread->nodes->pdata[i];
		struct figure busy = metrics_event(metrics, &node->busy, event);
		struct figure empty = metrics_event(metrics, &node->empty, event);

		readings += figure_readings(&busy) + figure_readings(&empty);
	}
	return readings;
}

static void add_event_shares(GPtrArray *lines, const struct metrics *metrics,
			     const struct thread *thread, double calls)
{
	g_autoptr(GString) shares = g_string_new(NULL);
	double least = INFINITY, most = 0;
	struct name_list unseen = {};

	for (unsigned int i = 0; i < metrics->nr_events; i++) {
		const char *name = metrics->all[METRIC_FIRST_EVENT + i].name;
		double percent = 100 * event_readings(metrics, thread, i) / MAX(calls, 1);

		if (percent) {
			append_item(shares, ", ", "%s %.3g%%", name, percent);
			least = MIN(least, percent);
			most = MAX(most, percent);
		} else if (metrics_nr_parts(metrics, i)) {
			name_list_add(&unseen, "%s", name);
		}
	}
	if (most && metrics->nr_events > MAX_LISTED_EVENTS)
		g_string_printf(shares, "from %.3g%% to %.3g%%; --csv has each", least, most);
	if (most)
		notes_add(lines, "Coverage: each event is averaged over the share of calls that it saw: %s.",
			  shares->str);
	name_list_note(&unseen, lines, "Not measured in any call:");
}

static void add_ended_threads(GPtrArray *lines, const struct result *result,
			      const struct thread *thread)
{
	bool sum = is_sum(result, thread);
	uint64_t ended = sum ? 0 : thread->nr_folded;

	for (unsigned int i = 0; sum && i < result->threads->len; i++)
		ended += ((struct thread *)result->threads->pdata[i])->nr_folded;
	if (ended)
		notes_add(lines, "This includes %" PRIu64 " ended thread%s, kept only as a sum.",
			  ended, plural(ended));
}

void notes_add_coverage(GPtrArray *lines, const struct result *result,
			const struct metrics *metrics, const struct thread *thread)
{
	uint64_t dropped = 0;
	double calls = 0;

	for (unsigned int i = 0; i < thread->nodes->len; i++) {
		const struct node *node = thread->nodes->pdata[i];

		calls += (double)node->calls + node->suspends;
		dropped += node->dropped;
	}
	add_ended_threads(lines, result, thread);
	if (count_event_sets(result) > 1 || result->selection.sample > 1)
		add_event_shares(lines, metrics, thread, calls);
	else if (dropped)
		notes_add(lines, "Coverage: hardware events leave out %" PRIu64 " interrupted call%s of %.0f.",
			  dropped, plural(dropped), calls);
}
