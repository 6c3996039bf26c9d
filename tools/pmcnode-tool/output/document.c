// SPDX-License-Identifier: GPL-2.0
/* A whole report, for a terminal and as HTML. */
#include "output/section.h"
#include "result/findings.h"

#define CLOCKS_LEGEND \
	"Clocks are ticks of the time-stamp counter (TSC): elapsed time, not core cycles. " \
	"The cost of measuring is subtracted, except from figures that are called raw."

static const char *title_of(const struct section *s, const char *name)
{
	return page_text(s->page, "%s%s", name, s->result->machine.modelled ? ", modelled" : "");
}

static void end_section(const struct section *s)
{
	if (s->notes->len)
		page_gap(s->page);
	page_lines(s->page, "note", s->notes);
	page_end_section(s->page);
}

static void put_thread(struct section s, const struct thread *thread, bool open)
{
	g_autoptr(GPtrArray) nodes = node_choice_apply(&s.output->nodes, s.metrics, thread);
	g_autoptr(GString) name = g_string_new(thread->name);

	if (thread->tid)
		g_string_append_printf(name, " (tid %u)", thread->tid);
	if (thread->program)
		g_string_append_printf(name, " of %s", thread->program);
	if (thread->pid)
		g_string_append_printf(name, " (pid %u)", thread->pid);
	s.thread = thread;
	s.nodes = nodes;
	s.notes = notes_new();

	page_section(s.page, title_of(&s, name->str), open);
	put_runtime_tables(&s);
	put_spike_table(&s);
	put_bundle_tables(&s);
	put_histogram_tables(&s);
	put_profile_tables(&s);
	put_spread_table(&s);
	if (nodes->len)
		notes_add_coverage(s.notes, s.result, s.metrics, thread);
	else
		notes_add(s.notes, "No node%s ran.", thread->nodes->len ? " that matches --node" : "");
	end_section(&s);
}

static void put_system(struct section s)
{
	bool any = false;

	for_each_bundle(s.metrics->bundles)
		any |= !!(bundle->scopes & SCOPE_SYSTEM);
	if (!any)
		return;
	s.notes = notes_new();
	page_section(s.page, title_of(&s, "system"), true);
	put_system_tables(&s);
	end_section(&s);
}

static void put_opening(const struct section *s)
{
	if (s->result->command)
		page_line(s->page, "", page_text(s->page, "Command: %s", s->result->command));
	if (s->result->build_id)
		page_line(s->page, "", page_text(s->page, "Build id: %s", s->result->build_id));
	page_lines(s->page, "", notes_graph(s->result, s->metrics));
	page_lines(s->page, "note", notes_summary(s->result));
	if (!s->page->html && result_has_several(s->result) && !s->output->per_thread &&
	    !s->output->continued)
		page_line(s->page, "note", "Threads: summed below; --per-thread shows each");
	if (s->result->machine.modelled)
		page_line(s->page, "alert", MODELLED_NOTICE);
	page_lines(s->page, "alert", notes_warnings(s->result, s->metrics));
	put_shares_table(s);
}

static void put_findings(const struct section *s, const struct result *totals)
{
	page_findings(s->page, s->page->html ? "Findings" : title_of(s, "Findings"),
		      findings_with_totals(s->metrics->bundles, s->result, totals,
					   s->output->nodes.globs));
}

void write_text(const struct result *result, const struct output *output, FILE *out)
{
	AUTO_METRICS struct metrics *metrics = metrics_new(result);
	AUTO_RESULT struct result *totals = result_totals(result);
	struct page page = page_for_terminal(out, output->width);
	struct section s = { &page, result, metrics, .output = output };
	bool several = result_has_several(result);

	put_opening(&s);
	for_each_thread(result->threads)
		if ((output->per_thread || !several) && (!thread->unattached || thread->outside))
			put_thread(s, thread, true);
	if (several)
		put_thread(s, totals->threads->pdata[0], true);
	put_system(s);
	if (result->threads->len || output->stream)
		page_gap(&page);
	if (result->threads->len && !output->stream)
		page_line(&page, "note", CLOCKS_LEGEND);
	if (!output->stream)
		put_findings(&s, totals);
	page_finish(&page);
}

static void put_charts(struct section s, const struct result *totals, const struct thread *sum)
{
	g_autoptr(GPtrArray) nodes = node_choice_apply(&s.output->nodes, s.metrics, sum);

	s.thread = sum;
	s.nodes = nodes;
	html_bars(&s);
	put_findings(&s, totals);
	html_timeline(&s);
	html_spikes(&s);
	html_flame_graph(&s);
	html_histograms(&s);
	put_thread(s, sum, true);
}

void write_html(const struct result *result, const struct output *output, FILE *out)
{
	AUTO_METRICS struct metrics *metrics = metrics_new(result);
	AUTO_RESULT struct result *totals = result_totals(result);
	const struct thread *all = totals->threads->len ? totals->threads->pdata[0] : NULL;
	struct page page = page_for_browser(out, all ? all->program : NULL, "cost by node");
	struct section s = { &page, result, metrics, .output = output };
	bool several = result_has_several(result);

	page_section(&page, "Summary", true);
	put_opening(&s);
	page_end_section(&page);
	if (all)
		put_charts(s, totals, several ? all : result->threads->pdata[0]);
	for_each_thread(result->threads)
		if (several)
			put_thread(s, thread, output->per_thread);
	put_system(s);
	if (all)
		page_line(&page, "note", CLOCKS_LEGEND);
	page_finish(&page);
}
