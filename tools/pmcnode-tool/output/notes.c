// SPDX-License-Identifier: GPL-2.0
/* The sentences around a report's tables. */
#include <inttypes.h>
#include <math.h>

#include "result/findings.h"
#include "output/name_list.h"
#include "output/section.h"
#include "util/printable.h"

void notes_add(GPtrArray *lines, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list args;

	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	g_ptr_array_add(lines, text_printable(text));
}

#define add_clause(list, ...)	append_item(list, ", ", __VA_ARGS__)

static void add_when(GPtrArray *lines, const struct result *result)
{
	g_autoptr(GString) text = g_string_new(NULL);
	g_autoptr(GDateTime) start = NULL;
	g_autofree char *date = NULL;

	if (result->elapsed_ns)
		add_clause(text, "%.3f s", (double)result->elapsed_ns / NSEC_PER_SEC);
	if (result->started) {
		start = g_date_time_new_from_unix_utc(result->started / NSEC_PER_SEC);
		date = g_date_time_format(start, "%F %T UTC");
		add_clause(text, "from %s", date);
	}
	if (result->running)
		add_clause(text, "still running");
	if (text->len)
		notes_add(lines, "Time: %s", text->str);
}

static void add_where(GPtrArray *lines, const struct result *result)
{
	g_autoptr(GString) text = g_string_new(NULL);

	if (result->machine.host)
		add_clause(text, "%s", result->machine.host);
	if (result->machine.cpu_name)
		add_clause(text, "%s", result->machine.cpu_name);
	if (result->machine.cpu)
		add_clause(text, "%s", result->machine.cpu);
	if (result->tsc_hz)
		add_clause(text, "TSC at %.3f GHz", result->tsc_hz / 1e9);
	if (text->len)
		notes_add(lines, "Machine: %s", text->str);
}

static unsigned int count_sets(const struct result *result)
{
	int last = SOFTWARE_SET;

	for (unsigned int i = 0; i < result->parts->len; i++)
		last = MAX(last, result_part(result, i)->set);
	return last + 1;
}

static void add_how(GPtrArray *lines, const struct result *result)
{
	g_autoptr(GString) text = g_string_new(NULL);

	if (count_sets(result) > 1)
		add_clause(text, "%u sets of events in turns of %g ms",
			   count_sets(result),
			   (double)result->selection.rotate_ns / NSEC_PER_MSEC);
	if (result->selection.sample > 1)
		add_clause(text, "one call in %u", result->selection.sample);
	if (result->selection.precise)
		add_clause(text, "with fences");
	if (result->selection.cpus)
		add_clause(text, "on CPUs %s", result->selection.cpus);
	if (result->selection.threads)
		add_clause(text, "on threads %s", result->selection.threads);
	if (text->len)
		notes_add(lines, "Counted: %s", text->str);
}

static void add_absent_events(GPtrArray *lines, const struct result *result)
{
	g_autofree bool *present = g_new0(bool, result->events->len);
	g_autoptr(GString) text = g_string_new(NULL);

	for (unsigned int i = 0; i < result->parts->len; i++)
		present[result_part(result, i)->event] = true;
	for (unsigned int i = 0; i < result->events->len; i++)
		if (!present[i])
			add_clause(text, "%s", (char *)result->events->pdata[i]);
	if (text->len)
		notes_add(lines, "Not measured, since this CPU lacks them: %s",
			  text->str);
}

GPtrArray *notes_summary(const struct result *result)
{
	GPtrArray *lines = notes_new();

	add_when(lines, result);
	add_where(lines, result);
	add_how(lines, result);
	add_absent_events(lines, result);
	if (!result->threads->len && !result->system->len)
		notes_add(lines, "No thread was measured.");
	return lines;
}

GPtrArray *notes_findings(const struct result *result,
			  const struct metrics *metrics)
{
	g_autoptr(GPtrArray) findings = bundles_findings(metrics->bundles, result);
	GPtrArray *lines = notes_new();

	for (unsigned int i = 0; i < findings->len; i++)
		g_ptr_array_add(lines, text_printable(findings->pdata[i]));
	return lines;
}

GPtrArray *notes_legend(const struct result *result, unsigned int marks)
{
	GPtrArray *lines = notes_new();

	if (result->threads->len)
		notes_add(lines, "TSC clocks are elapsed time, kernel and preemption included; they are not cycles. Figures are net of the bracket's own cost unless called raw.");
	table_explain_marks(marks, lines);
	return lines;
}

void notes_add_warnings(GPtrArray *lines, const struct thread *thread)
{
	struct name_list dropped = {}, torn = {};
	uint64_t brackets = 0;

	for (unsigned int i = 0; i < thread->nodes->len; i++) {
		const struct node *node = thread->nodes->pdata[i];

		brackets += node->dropped;
		if (node->dropped)
			name_list_add(&dropped, "%" PRIu64 " in %s", node->dropped,
				      node->name);
		if (node->torn)
			name_list_add(&torn, "%s", node->name);
	}
	if (thread->lost)
		notes_add(lines, "Counters lost: %s", thread->lost);
	name_list_note(&dropped, lines,
		       "Dropped: %" PRIu64 " hardware %s that could not be trusted:",
		       brackets, brackets == 1 ? "reading" : "readings");
	name_list_note(&torn, lines,
		       "Torn: the thread stopped while it recorded a call, which is in only some sums of");
}

static double brackets_of(const struct figure *figure)
{
	return figure->measured ? (double)figure->calls + figure->partial_calls : 0;
}

static double coverage(const struct metrics *metrics, const struct thread *thread,
		       unsigned int event)
{
	double seen = 0, all = 0;

	for (unsigned int i = 0; i < thread->nodes->len; i++) {
		const struct node *node = thread->nodes->pdata[i];

		all += (double)node->calls + node->suspends;
		for (unsigned int n = 0; n < metrics_nr_parts(metrics, event); n++) {
			unsigned int part = metrics_part(metrics, event, n);

			seen += brackets_of(&node->busy.parts[part]) +
				brackets_of(&node->empty.parts[part]);
		}
	}
	return all ? 100 * seen / all : 0;
}

void notes_add_coverage(GPtrArray *lines, const struct result *result,
			const struct metrics *metrics,
			const struct thread *thread)
{
	g_autoptr(GString) text = g_string_new(NULL);

	if (count_sets(result) <= 1 && result->selection.sample <= 1)
		return;
	for (unsigned int i = 0; i < metrics->nr_events; i++) {
		const char *name = result->events->pdata[i];
		double percent;

		if (!metrics_nr_parts(metrics, i))
			continue;
		percent = coverage(metrics, thread, i);
		if (percent)
			add_clause(text, "%s %.3g%%", name, percent);
		else
			add_clause(text, "%s not measured", name);
	}
	if (text->len)
		notes_add(lines, "Coverage, as a part of all calls: %s", text->str);
}
