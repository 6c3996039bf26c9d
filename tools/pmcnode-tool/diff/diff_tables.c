// SPDX-License-Identifier: GPL-2.0
/* A comparison as tables for a terminal. */
#include <math.h>

#include "diff/comparison.h"
#include "diff/functions.h"
#include "output/name_list.h"
#include "output/section.h"
#include "result/histogram.h"
#include "util/printable.h"

/* So many nodes get a table of all their metrics, if they moved by so much. */
#define MAX_EXPLAINED		3
#define MIN_EXPLAINED_PERCENT	5

/**
 * struct page - one comparison on its way out
 * @c: what it says
 * @text: so far
 * @width: to fit
 */
struct page {
	const struct comparison *c;
	GString *text;
	unsigned int width;
};

/* These two free what they print. */
static void print_lines(struct page *page, GPtrArray *lines)
{
	if (lines->len && page->text->len)
		append(page->text, "\n");
	for (unsigned int i = 0; i < lines->len; i++)
		text_wrap(page->text, lines->pdata[i], page->width);
	g_ptr_array_unref(lines);
}

static void print_table(struct page *page, struct table *table)
{
	if (table->names->len) {
		append(page->text, "\n");
		table_print(table, page->width, page->text);
	}
	table_free(table);
}

static void add_run(GPtrArray *lines, const struct run_totals *run)
{
	const struct result *result = run->totals;
	g_autofree char *runs = g_strdup_printf("%u runs in ", result->nr_runs);

	notes_add(lines, "%s: %s, %s%.3f s on %s%s", run->label, run->file,
		  run_is_repeated(run) ? runs : "",
		  (double)result->elapsed_ns / NSEC_PER_SEC,
		  result->machine.cpu ?: "an unknown CPU",
		  result->machine.modelled ? ", modelled" : "");
}

static GPtrArray *opening(const struct comparison *c)
{
	GPtrArray *lines = notes_new();

	add_run(lines, &c->old);
	add_run(lines, &c->new);
	if (comparison_is_modelled(c))
		notes_add(lines, MODELLED_NOTICE);
	for (unsigned int i = 0; i < c->warnings->len; i++)
		notes_add(lines, "Warning: %s.", (char *)c->warnings->pdata[i]);
	return lines;
}

static struct table *change_table(const char *title, const char *corner)
{
	struct table *table = table_new(title, corner);

	table_add_columns(table, COLUMNS("Old", "New", "Change", "%", "Noise",
					 "Verdict"));
	return table;
}

static const char *verdict(const struct change *change)
{
	if (isnan(change->delta))
		return TEXT_NONE;
	if (!change->delta)
		return "same";
	if (!change_stands_out(change))
		return "noise";
	return change->delta > 0 ? "grew" : "fell";
}

static void add_change(struct table *table, const char *name,
		       const struct change *change, unsigned int decimals,
		       const char *word)
{
	table_add_row(table, name);
	table_add_value(table, &change->old, decimals);
	table_add_value(table, &change->new, decimals);
	table_add_signed(table, change->delta, decimals);
	table_add_signed(table, change->percent, 1);
	table_add_number(table, change->noise, decimals);
	table_add_word(table, word);
}

static struct table *nodes_table(const struct comparison *c)
{
	g_autofree char *title = g_strdup_printf("%s%s, over all threads",
						 c->metric->name,
						 c->metric->bundle ? "" : " per packet");
	struct table *table = change_table(title, "Node");
	struct name_list per_call = {};

	g_autoptr(GPtrArray) footer = notes_new();

	for (unsigned int i = 0; i < c->changes->len; i++) {
		const struct change *change = comparison_change(c, i);
		const struct node *node = change->new_node;

		add_change(table, node->name, change, c->metric->decimals,
			   change_fails(c, change) ? "FAIL" : verdict(change));
		if (!node->packets && !isnan(change->delta) && !c->metric->bundle)
			name_list_add(&per_call, "%s", node->name);
	}
	name_list_note(&per_call, footer, "Per call, for want of packets:");
	if (footer->len)
		table_add_footer(table, footer->pdata[0]);
	return table;
}

static void add_regression_row(struct table *table, const char *name,
			       struct estimate old, struct estimate new)
{
	struct change change = {
		.old = { old.value, true, false },
		.new = { new.value, true, false },
		.delta = new.value - old.value,
		.percent = 100 * (new.value - old.value) / old.value,
		.noise = hypot(old.margin, new.margin),
	};

	if (!isnan(change.delta))
		add_change(table, name, &change, 2, verdict(&change));
}

/* What else moved in a node is the first hint at why. */
static struct table *metrics_table(const struct comparison *c,
				   const struct change *node)
{
	g_autofree char *title = g_strconcat(node->new_node->name,
					     ": its other figures", NULL);
	struct table *table = change_table(title, "Per packet, or column");
	struct regression old = stats_regression(&node->old_node->busy);
	struct regression new = stats_regression(&node->new_node->busy);

	for (unsigned int i = 0; i < c->new.metrics->count; i++) {
		const struct metric *metric = &c->new.metrics->all[i];
		struct change change = comparison_measure(c, node, metric->name);

		if (!isnan(change.delta) && metrics_shows(c->new.metrics, i))
			add_change(table, metric->bundle ? metric->heading : metric->name,
				   &change, metric->decimals, verdict(&change));
	}
	add_regression_row(table, "regression: fixed clocks", old.per_call, new.per_call);
	add_regression_row(table, "regression: clocks for each packet", old.per_packet,
			   new.per_packet);
	return table;
}

static void print_explanations(struct page *page)
{
	const struct comparison *c = page->c;
	unsigned int shown = 0;

	for (unsigned int i = 0; i < c->changes->len && shown < MAX_EXPLAINED; i++) {
		const struct change *change = comparison_change(c, i);

		if (change_stands_out(change) &&
		    fabs(change->percent) >= MIN_EXPLAINED_PERCENT) {
			print_table(page, metrics_table(c, change));
			print_table(page, functions_table(c, change));
			shown++;
		}
	}
}

static struct table *unmatched_table(const struct comparison *c, const char *title,
				     const struct run_totals *run, const GPtrArray *nodes)
{
	struct table *table = table_new(title, "Node");

	table_add_columns(table, COLUMNS("Calls", "Packets", c->metric->heading));
	for (unsigned int i = 0; i < nodes->len; i++) {
		const struct node *node = nodes->pdata[i];
		struct bundle_value value = run_value(run, node, c->metric->name);

		table_add_row(table, node->name);
		table_add_count(table, node->calls);
		table_add_count(table, node->packets);
		table_add_value(table, &value, c->metric->decimals);
	}
	return table;
}

static GPtrArray *findings(const struct comparison *c)
{
	GPtrArray *lines = notes_findings(c->new.totals, c->new.metrics, NULL);

	if (lines->len)
		g_ptr_array_insert(lines, 0, g_strdup("Findings in NEW:"));
	return lines;
}

static GPtrArray *ending(const struct comparison *c)
{
	GPtrArray *lines = notes_new();
	struct name_list grown = {}, unchecked = {};
	g_autofree char *floor = NULL;

	if (!comparison_is_gate(c))
		return lines;
	for (unsigned int i = 0; i < c->changes->len; i++) {
		const struct change *change = comparison_change(c, i);

		if (change_fails(c, change))
			name_list_add(change_is_unchecked(c, change) ? &unchecked : &grown, "%s",
				      change->new_node->name);
	}
	name_list_note(&grown, lines, "Failed: %s grew by more than %g%% in",
		       c->metric->name, c->gate.percent);
	name_list_note(&unchecked, lines,
		       "Failed: NEW has no figure for %s (see why with 'pmcnode-tool report', or measure for longer) in",
		       c->metric->name);
	if (c->gate.floor)
		floor = g_strdup_printf(", the floor of %g", c->gate.floor);
	if (!lines->len)
		notes_add(lines, "Passed: in no node did %s grow by more than %g%%%s and the noise",
			  c->metric->name, c->gate.percent, floor ?: "");
	return lines;
}

void comparison_write_text(const struct comparison *c, unsigned int width,
			   FILE *out)
{
	g_autoptr(GString) text = g_string_new(NULL);
	struct page page = { c, text, width };

	print_lines(&page, opening(c));
	print_table(&page, nodes_table(c));
	print_table(&page, unmatched_table(c, "new nodes: only in NEW", &c->new,
					   c->added));
	print_table(&page, unmatched_table(c, "vanished nodes: only in OLD", &c->old,
					   c->vanished));
	print_explanations(&page);
	print_lines(&page, findings(c));
	print_lines(&page, ending(c));
	fwrite(text->str, 1, text->len, out);
}
