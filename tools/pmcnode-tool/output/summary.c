// SPDX-License-Identifier: GPL-2.0
/* The notes on how a result was measured, and on how many of the calls its figures saw. */
#include "events/builtin.h"
#include "output/notes.h"
#include "output/table.h"
#include "result/whole.h"

/* A thread may save up its budget for so long, and spend it all at once. */
#define MIN_COSTED_NS		(100 * NSEC_PER_MSEC)

/* Timers that are slower than this are no measure of a short call. */
#define FINE_TIMER_HZ		500000000

/* The coverage of more events than this is given as a range. */
#define MAX_LISTED_EVENTS	8

static void add_when_and_where(GPtrArray *lines, const struct result *result)
{
	const char *const machine[] = { result->machine.host, result->machine.cpu_name,
				  result->machine.cpu };
	struct name_list clauses = { .most = UINT_MAX };

	if (result->elapsed_ns)
		name_list_add(&clauses, "%.3f s", (double)result->elapsed_ns / NSEC_PER_SEC);
	if (result->nr_runs > 1)
		name_list_add(&clauses, "the sum of %u runs", result->nr_runs);
	if (result->started)
		name_list_add(&clauses, "from %.19s UTC", spell_time(result->started).text);
	if (result->tsc_hz)
		name_list_add(&clauses, "clocks at %.3f GHz", result->tsc_hz / 1e9);
	if (result->running)
		name_list_add(&clauses, "still running");
	name_list_note(&clauses, lines, "Time:");

	for (size_t i = 0; i < G_N_ELEMENTS(machine); i++)
		if (machine[i])
			name_list_add(&clauses, "%s", machine[i]);
	if (result->machine.backend)
		name_list_add(&clauses, "back end %s", result->machine.backend);
	name_list_note(&clauses, lines, "Machine:");
}

static unsigned int count_event_sets(const struct result *result)
{
	int last = SOFTWARE_SET;

	for (unsigned int i = 0; i < result->parts->len; i++)
		last = MAX(last, result_part(result, i)->set);
	return last + 1;
}

static void add_how(GPtrArray *lines, const struct result *result)
{
	struct name_list clauses = { .most = UINT_MAX };

	if (count_event_sets(result) > 1)
		name_list_add(&clauses, "%u sets of events that share the counters, %g ms each",
			      count_event_sets(result),
			      (double)result->selection.rotate_ns / NSEC_PER_MSEC);
	if (result->selection.sample > 1)
		name_list_add(&clauses, "one call in %u", result->selection.sample);
	if (result->selection.budget_ppm)
		name_list_add(&clauses, "as many calls as %g%% of a thread's time pays for",
			      result->selection.budget_ppm / 1e4);
	if (result->selection.profile_hz)
		name_list_add(&clauses, "with %u samples a second of %s",
			      result->selection.profile_hz,
			      result->selection.profile ?: "an unknown event");
	if (result->selection.precise)
		name_list_add(&clauses, "with --precise");
	if (result->selection.cpus)
		name_list_add(&clauses, "on CPUs %s", result->selection.cpus);
	if (result->selection.threads)
		name_list_add(&clauses, "on threads %s", result->selection.threads);
	name_list_note(&clauses, lines, "Counted:");
}

static const char *cost_remedy(const struct result *result)
{
	bool timed = result->selection.histogram || result->selection.slower_than_ns;

	if (!result->selection.budget_ppm && result_sampling_saves(result))
		return "--sample auto would lower that";
	return timed ? "--histogram and --slower-than time every call, whatever --sample is" :
		       "most of that is to count calls; -t spares the threads that it leaves out";
}

static void add_cost(GPtrArray *lines, const struct result *result)
{
	double budget = (result->selection.budget_ppm ?: DEFAULT_BUDGET_PPM) / 1e6, most = 0;

	for_each_thread(result->threads)
		if (thread->overhead && thread->elapsed_ns > MIN_COSTED_NS)
			most = fmax(most, thread_shares(result, thread).measuring);
	/* A budget is spent in full, so it is no news to be a little above it. */
	if (most > budget * (result->selection.budget_ppm ? 2 : 1))
		notes_add(lines, "Cost: measuring took up to %.1f%% of a thread's time, above the budget of %g%%; %s",
			  100 * most, 100 * budget, cost_remedy(result));
	if (result->tsc_hz && result->tsc_hz < FINE_TIMER_HZ)
		notes_add(lines, "Timer: a clock is %.3g ns here, so a call's max, percentiles and net clocks are only that fine; sums of raw clocks are right",
			  clocks_to_ns(result, 1));
}

static void add_events(GPtrArray *lines, const struct result *result)
{
	struct name_list absent = { .most = UINT_MAX }, doubtful = absent;
	g_autofree bool *present = g_new0(bool, result->events->len);

	for (unsigned int i = 0; i < result->parts->len; i++)
		present[result_part(result, i)->event] = true;
	for (unsigned int i = 0; i < result->events->len; i++) {
		const char *event = result->events->pdata[i];
		const char *errata = g_hash_table_lookup(result->errata, event);

		if (!present[i] && !builtin_is_clock(find_builtin(event)))
			name_list_add(&absent, "%s", event);
		if (errata)
			name_list_add(&doubtful, "%s (%s)", event, errata);
	}
	name_list_note(&absent, lines, "Not measured, since this CPU lacks them:");
	name_list_note(&doubtful, lines, "Errata: the vendor says that this CPU may miscount");
}

GPtrArray *notes_summary(const struct result *result)
{
	GPtrArray *lines = notes_new();

	add_when_and_where(lines, result);
	add_how(lines, result);
	add_cost(lines, result);
	add_events(lines, result);
	if (result->selection.nodes)
		notes_add(lines, "Nodes: only those that match %s were saved, so shares are of those",
			  result->selection.nodes);
	if (!result->threads->len && !result->system->len)
		notes_add(lines, "No thread was measured.");
	return lines;
}

static void add_event_shares(GPtrArray *lines, const struct metrics *metrics,
			     const struct thread *thread, double calls)
{
	g_autoptr(GString) shares = g_string_new(NULL);
	double least = INFINITY, most = 0;
	struct name_list unseen = {};

	for (unsigned int i = 0; i < metrics->nr_events; i++) {
		const struct metric *event = event_metric(metrics, i);
		double readings = 0, percent;

		for_each_node(thread->nodes) {
			struct figure all = metrics_event(metrics, &node->busy, i);
			struct figure empty = metrics_event(metrics, &node->empty, i);

			figure_add(&all, &empty);
			readings += figure_readings(&all) * node_read_share(node);
		}
		percent = 100 * readings / MAX(calls, 1);
		if (percent) {
			append_item(shares, ", ", "%s %.3g%%", event->name, percent);
			least = MIN(least, percent);
			most = MAX(most, percent);
		} else if (event->nr_parts) {
			name_list_add(&unseen, "%s", event->name);
		}
	}
	if (most && metrics->nr_events > MAX_LISTED_EVENTS)
		g_string_printf(shares, "from %.3g%% to %.3g%%; --csv has each", least, most);
	if (most)
		notes_add(lines, "Coverage: each event is averaged over the share of calls that it saw: %s.",
			  shares->str);
	name_list_note(&unseen, lines, "Not measured in any call:");
}

void notes_add_coverage(GPtrArray *lines, const struct result *result,
			const struct metrics *metrics, const struct thread *thread)
{
	uint64_t dropped = 0, unread = 0;
	double calls = 0;

	for_each_node(thread->nodes) {
		calls += (double)node->calls + node->suspends;
		dropped += node->dropped;
		unread += node->unread;
	}
	if (thread->nr_folded)
		notes_add(lines, "This includes %" PRIu64 " ended thread%s, kept only as a sum.",
			  thread->nr_folded, plural(thread->nr_folded));
	if (count_event_sets(result) > 1 || result->selection.sample > 1 || unread)
		add_event_shares(lines, metrics, thread, calls);
	else if (dropped)
		notes_add(lines, "Coverage: hardware events leave out %" PRIu64 " interrupted call%s of %.0f.",
			  dropped, plural(dropped), calls);
}
