// SPDX-License-Identifier: GPL-2.0
/* What a comparison says, on a terminal or in a page. */
#include "diff/functions.h"
#include "output/section.h"
#include "result/histogram.h"

/* So many nodes get a table of all their metrics, if they moved by so much. */
#define MAX_EXPLAINED		3
#define MIN_EXPLAINED_PERCENT	5

/* And of so many functions. Those below the first must have this much of its change. */
#define MAX_FUNCTIONS		5
#define MIN_SHARE		0.02

static void put_run(struct page *page, const struct run_totals *run)
{
	const struct result *result = run->totals;

	page_line(page, "note",
		  page_text(page, "%s: %s, %s%.3f s on %s%s%s%.12s", run->label, run->file,
			    run_is_repeated(run) ? page_text(page, "%u runs in ", result->nr_runs) :
			    "",
			    (double)result->elapsed_ns / NSEC_PER_SEC,
			    result->machine.cpu ?: "an unknown CPU",
			    result->machine.modelled ? ", modelled" : "",
			    result->build_id ? ", build id " : "", result->build_id ?: ""));
}

static void add_figures(struct table *table, const char *name, const struct change *change,
			unsigned int decimals, bool percent)
{
	const char *sign = change->delta > 0 ? "+" : "";

	table_add_row(table, name);
	table_add_value(under(table, "Old"), change->old, decimals);
	table_add_value(under(table, "New"), change->new, decimals);
	table_add_prefixed(under(table, "Change"), sign, change->delta, decimals);
	if (percent)
		table_add_prefixed(under(table, "%%"), sign, change->percent, 1);
}

static void add_verdict(struct table *table, const struct change *change, unsigned int decimals,
			bool fails)
{
	table_add_number(under(table, "Noise"), change->noise, decimals);
	table_add_word(under(table, "Verdict"), fails ? "FAIL" : change_verdict(change));
}

static void add_change(struct table *table, const char *name, const struct change *change,
		       unsigned int decimals, bool fails)
{
	add_figures(table, name, change, decimals, true);
	add_verdict(table, change, decimals, fails);
}

static void put_total(struct page *page, const struct comparison *c)
{
	g_autofree char *old = graph_describe_inputs(&c->old.graph);
	g_autofree char *new = graph_describe_inputs(&c->new.graph);
	struct table *table =
		table_new(page_text(page, "%s %s", c->metric->name, c->metric->bundle ?
						  "over the whole graph" :
						  "for each packet of the graph"), "Part");
	unsigned int decimals = c->metric->decimals;

	add_change(table, c->gate.globs ? "total of those chosen" : "total", &c->total, decimals,
		   change_fails(c, &c->total));
	table_add_footer(table,
			 !strcmp(old, new) ? page_text(page, "Packets are those of %s.", new) :
			 page_text(page, "Packets are those of %s in OLD, and of %s in NEW.", old,
				   new));
	if (!isnan(c->outside.delta)) {
		add_change(table, "in nodes", &c->in_nodes, decimals, false);
		add_change(table, "outside", &c->outside, decimals, false);
		table_add_footer(table, "Outside leaves out idling and sleep. Its change counts only beyond its noise.");
	}
	page_table(page, table);
}

static struct table *node_table(struct page *page, const struct comparison *c, const char *where)
{
	return table_new(page_text(page, "%s%s, %s", c->metric->name,
				   c->metric->bundle ? "" : " per packet", where), "Node");
}

static void put_nodes(struct page *page, const struct comparison *c)
{
	struct table *busy = node_table(page, c, "over all threads");
	struct table *empty = table_new(page_text(page, "%s per empty call", c->metric->name), "Node");
	unsigned int decimals = c->metric->decimals;
	struct name_list per_call = {};
	g_autofree char *names = NULL;

	for_each_change(c->changes) {
		const struct node *node = change->new_node;

		if (node_was_busy(node) || node_was_busy(change->old_node))
			add_change(busy, node->name, change, decimals, change_fails(c, change));
		if (!node->packets && !isnan(change->delta) && !c->metric->bundle)
			name_list_add(&per_call, "%s", node->name);
	}
	names = name_list_finish(&per_call);
	if (names)
		table_add_footer(busy, page_text(page, "Per call, for want of packets: %s", names));
	for_each_change(c->empties)
		add_change(empty, change->name, change, decimals, change_fails(c, change));
	page_table(page, busy);
	page_table(page, empty);
}

static void put_thread(struct page *page, const struct comparison *c, unsigned int index)
{
	const struct thread *thread = c->new.result->threads->pdata[index];
	struct table *table = node_table(page, c, page_text(page, "on thread %s", thread->name));
	g_autoptr(GArray) changes = comparison_of_thread(c, index);

	for_each_change(changes)
		add_figures(table, change->name, change, c->metric->decimals, true);
	page_table(page, table);
}

static void put_unmatched(struct page *page, const char *title, const struct run_totals *run)
{
	const struct metric *metric = &run->metrics->all[run->metric];
	struct table *table = table_new(title, "Node");

	for_each_node(run->unmatched) {
		struct bundle_value value = metric_value(run->metrics, node, run->metric);

		table_add_row(table, node->name);
		table_add_count(under(table, "Calls"), node->calls);
		table_add_count(under(table, "Packets"), node->packets);
		table_add_value(under(table, "%s", metric->heading), value, metric->decimals);
	}
	page_table(page, table);
}

static void add_estimates(struct table *table, const char *name, struct estimate old,
			  struct estimate new)
{
	struct change change = {};

	change_set(&change, as_value(old.value), as_value(new.value));
	change.noise = hypot(old.margin, new.margin);
	if (!isnan(change.delta))
		add_change(table, name, &change, 2, false);
}

/* What else moved in a node is the first hint at why. */
static void put_metrics(struct page *page, const struct comparison *c, const struct change *node)
{
	struct table *table = table_new(page_text(page, "%s: its other figures",
						  node->name), "Per packet, or column");
	struct regression old = stats_regression(&node->old_node->busy);
	struct regression new = stats_regression(&node->new_node->busy);

	for (unsigned int i = 0; i < c->new.metrics->count; i++) {
		const struct metric *metric = &c->new.metrics->all[i];
		struct change change = comparison_measure(c, node, metric->name);

		if (i != c->new.metric && !isnan(change.delta) && metrics_shows(c->new.metrics, i))
			add_change(table, metric->bundle ? metric->heading : metric->name, &change,
				   metric->decimals, false);
	}
	add_estimates(table, "regression: fixed clocks", old.per_call, new.per_call);
	add_estimates(table, "regression: clocks for each packet", old.per_packet, new.per_packet);
	page_table(page, table);
}

static void put_functions(struct page *page, const struct comparison *c, const struct change *node)
{
	g_autoptr(GArray) functions = compare_functions(c, node);
	const struct function_change *first = array_next(functions, NULL);
	struct table *table = table_new(page_text(page, "%s: its functions, in sampled %s per %s",
						  node->name,
						  comparison_profile_event(c) ?: "",
						  node->new_node->packets ? "packet" : "call"),
					"Function, hottest line");

	for_each_function_change(functions) {
		g_autofree char *callers = describe_callers(each);
		const struct profile_line *line = each->line;

		if (each != first &&
		    (table->names->len == MAX_FUNCTIONS || !change_stands_out(&each->change) ||
		     fabs(each->change.delta / first->change.delta) < MIN_SHARE))
			continue;
		add_figures(table, !line->file ? each->change.name :
			    page_text(page, "%s, %s:%u", each->change.name, line->file, line->line),
			    &each->change, 2, false);
		add_verdict(table, &each->change, 2, false);
		if (callers)
			table_add_footer(table, page_text(page, "%s is %s.", each->change.name,
							  callers));
	}
	table_add_footer(table, SKID_NOTICE);
	page_table(page, table);
}

static void put_outcome(struct page *page, const struct comparison *c)
{
	struct name_list worse = {}, unchecked = {};
	GPtrArray *lines = notes_new();

	if (change_fails(c, &c->total))
		name_list_add(&worse, "the total");
	for_each_change(c->changes)
		if (change_fails(c, change))
			name_list_add(change_is_unchecked(c, change) ? &unchecked : &worse, "%s",
				      change->name);
	for_each_change(c->empties)
		if (change_fails(c, change))
			name_list_add(&worse, "the empty calls of %s", change->name);
	name_list_note(&worse, lines, "Failed: %s %s by more than %g%% in", c->metric->name,
		       c->gate.more_is_better ? "fell" : "grew", c->gate.percent);
	name_list_note(&unchecked, lines,
		       "Failed: NEW has no figure for %s (see why with 'pmcnode-tool report', or measure for longer) in",
		       c->metric->name);
	page_gap(page);
	if (!lines->len)
		page_line(page, "", page_text(page, "Passed: nothing got worse in %s by more than %g%%%s and the noise",
					      c->metric->name, c->gate.percent,
					      !c->gate.floor ? "" :
					      page_text(page, ", the floor of %g", c->gate.floor)));
	page_lines(page, "alert", lines);
}

static void put_details(struct page *page, const struct comparison *c, bool per_thread)
{
	unsigned int explained = 0;

	put_nodes(page, c);
	put_unmatched(page, "new nodes: only in NEW", &c->new);
	put_unmatched(page, "vanished nodes: only in OLD", &c->old);
	for_each_change(c->changes) {
		if (change_stands_out(change) && fabs(change->percent) >= MIN_EXPLAINED_PERCENT &&
		    explained++ < MAX_EXPLAINED) {
			put_metrics(page, c, change);
			put_functions(page, c, change);
		}
	}
	for (unsigned int i = 0; per_thread && i < c->new.result->threads->len; i++)
		put_thread(page, c, i);
}

/* A page is read from its top, and a terminal from its bottom. */
void comparison_write(const struct comparison *c, bool per_thread, struct page *page)
{
	GPtrArray *findings = comparison_findings(c);

	put_run(page, &c->old);
	put_run(page, &c->new);
	if (comparison_is_modelled(c))
		page_line(page, "alert", MODELLED_NOTICE);
	for_each_string(c->warnings)
		page_line(page, "alert", page_text(page, "Warning: %s.", string));
	if (page->html && comparison_is_gate(c))
		put_outcome(page, c);
	if (c->total.new.known)
		put_total(page, c);
	if (page->html) {
		page_findings(page, "Findings", findings);
		comparison_draw(c, page);
		put_details(page, c, per_thread);
		return;
	}
	put_details(page, c, per_thread);
	if (findings->len)
		fputs("\nFindings:\n", page->out);
	page_lines(page, "", findings);
	if (comparison_is_gate(c))
		put_outcome(page, c);
}
