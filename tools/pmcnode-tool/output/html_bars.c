// SPDX-License-Identifier: GPL-2.0
/* The page's bars: each node's cost, and what bounds it. */
#include "output/section.h"
#include "result/whole.h"

/* A chart shows the first nodes; the tables have them all. */
#define MAX_BARS	24
#define NR_COLOURS	8

/* A narrower part of a stacked bar has no room for its number. */
#define MIN_LABELLED	4.0

void html_end_chart(const struct section *s, unsigned int shown)
{
	if (s->nodes->len > shown)
		html(s->page, "<p class=\"note\">The first %u of %u nodes; the tables have the rest.</p>\n",
		     shown, s->nodes->len);
	page_end_section(s->page);
}

/* A chart's figures are spelled by a table, which also explains their signs. */
static void end_bars(const struct section *s, struct table *figures)
{
	html(s->page, "</div>\n");
	page_lines(s->page, "note", table_legend(figures));
	table_free(figures);
	html_end_chart(s, MAX_BARS);
}

static void put_cost_bar(const struct section *s, struct table *figures, const struct node *node,
			 double longest, const struct node_sum *all_busy)
{
	double busy = node_busy_clocks(node), idle = MIN(node_empty_clocks(node), longest - busy);
	struct figure clocks = node->busy.clocks.packets ? node->busy.clocks : (struct figure){};
	unsigned int first = figures->cells->len;

	html_name(s->page, "span", node->name);
	html(s->page, "<div class=\"bar\"><span class=\"busy\" style=\"width:%.2f%%\"></span><span class=\"idle\" style=\"width:%.2f%%\"></span></div>",
	     100 * busy / longest, 100 * idle / longest);
	table_add_value(figures, node_percent(node, false, all_busy), 1);
	table_add_figure(figures, &clocks, false, clocks_to_ns(s->result, 1));
	table_add_figure(figures, &clocks, false, 1);
	for (unsigned int i = first; i < figures->cells->len; i++)
		html(s->page, "<span class=\"figure\">%s</span>\n",
		     (char *)figures->cells->pdata[i]);
}

static void put_costs(const struct section *s)
{
	unsigned int count = MIN(s->nodes->len, MAX_BARS);
	struct node **nodes = (struct node **)s->nodes->pdata;
	struct node_sum all_busy = thread_node_clocks(s->thread, false);
	double longest = 0, most_busy = 0;
	struct table *figures;

	for (unsigned int i = 0; i < count; i++) {
		most_busy = MAX(most_busy, node_busy_clocks(nodes[i]));
		longest = MAX(longest, node_busy_clocks(nodes[i]) + node_empty_clocks(nodes[i]));
	}
	if (!longest)
		return;
	/* An idle poller would leave the work no room to be seen. */
	if (most_busy)
		longest = MIN(longest, 1.5 * most_busy);

	page_section(s->page, "Where the time goes", true);
	html_key(s->page, "busy", "time in calls with packets");
	html_key(s->page, "idle", "in empty calls, cut off at the edge");
	html(s->page, "<div class=\"bars\"><span></span><span></span><b>%% Busy</b><b>ns/Packet</b><b>Clocks/Packet</b>\n");
	figures = table_new("", "");
	for (unsigned int i = 0; i < count; i++)
		put_cost_bar(s, figures, nodes[i], longest, &all_busy);
	end_bars(s, figures);
}

static double stacked_sum(const struct bundle *bundle, const struct bundle_value *values)
{
	double sum = 0;

	for (unsigned int i = 0; i < bundle->nr_columns; i++)
		if (bundle->columns[i].stacked)
			sum += values[i].number;
	return sum;
}

static void put_stack(struct page *page, struct table *figures, const struct bundle *bundle,
		      const char *name, const struct bundle_value *values)
{
	/* What was not measured stays a gap, and is not shared out. */
	double sum = stacked_sum(bundle, values), scale = 100 / MAX(sum, 100);
	unsigned int colour = 0;

	if (!sum)
		return;
	html_name(page, "span", name);
	html(page, "<div class=\"bar\">");
	for (unsigned int i = 0; i < bundle->nr_columns; i++) {
		double percent = values[i].number;

		if (!bundle->columns[i].stacked)
			continue;
		html(page, "<span class=\"c%u\" style=\"width:%.2f%%\" title=\"%s: %.1f\">",
		     colour++ % NR_COLOURS, percent * scale, bundle->columns[i].heading, percent);
		if (percent >= MIN_LABELLED) {
			table_add_value(figures, values[i], 0);
			html(page, "%s%%", (char *)figures->cells->pdata[figures->cells->len - 1]);
		}
		html(page, "</span>");
	}
	html(page, "</div>\n");
}

static void put_stacks(const struct section *s, const struct bundle *bundle)
{
	struct bundle_value values[MAX_BARS + 1][BUNDLE_MAX_COLUMNS];
	unsigned int count = MIN(s->nodes->len, MAX_BARS), colour = 0;
	struct node **nodes = (struct node **)s->nodes->pdata;
	struct table *figures;
	double sum;

	bundle_thread_values(bundle, s->thread, values[count]);
	sum = stacked_sum(bundle, values[count]);
	for (unsigned int i = 0; i < count; i++) {
		bundle_node_values(bundle, nodes[i], values[i]);
		sum += stacked_sum(bundle, values[i]);
	}
	if (!sum)
		return;

	page_section(s->page, page_text(s->page, "What bounds each node: %s", bundle->name), true);
	for (unsigned int i = 0; i < bundle->nr_columns; i++)
		if (bundle->columns[i].stacked)
			html_key(s->page, page_text(s->page, "c%u", colour++ % NR_COLOURS),
				 bundle->columns[i].heading);
	html(s->page, "<div class=\"bars stacks\">\n");
	figures = table_new("", "");
	for (unsigned int i = 0; i <= count; i++)
		put_stack(s->page, figures, bundle, i < count ? nodes[i]->name : "(whole thread)",
			  values[i]);
	for (const char *const *line = bundle->footer; *line; line++)
		table_add_footer(figures, *line);
	end_bars(s, figures);
}

void html_bars(const struct section *s)
{
	put_costs(s);
	for_each_bundle(s->metrics->bundles)
		put_stacks(s, bundle);
}
