// SPDX-License-Identifier: GPL-2.0
/* The page's bars: each node's cost, and what bounds it. */
#include <math.h>

#include "output/html.h"
#include "output/number.h"

/* A chart shows the costliest nodes; the tables have them all. */
#define MAX_BARS	24
#define NR_COLOURS	8

/* A narrower part of a stacked bar has no room for its number. */
#define MIN_LABELLED	4.0

static void put_key(FILE *out, const char *class, const char *meaning)
{
	html_printf(out, "<span class=\"key\"><i class=\"%s\"></i>%s</span>", class, meaning);
}

static void put_cost_bar(FILE *out, const struct node *node, double longest,
			 double all_busy)
{
	const struct figure *clocks = &node->busy.clocks;
	double busy = node_busy_clocks(node), idle = node_empty_clocks(node);

	html_put_name(out, "span", node->name);
	fprintf(out, "<div class=\"bar\"><span class=\"busy\" style=\"width:%s%%\"></span>",
		spell(100 * busy / longest, 2).text);
	fprintf(out, "<span class=\"idle\" style=\"width:%s%%\"></span></div>",
		spell(MIN(100 * idle, 100 * (longest - busy)) / longest, 2).text);
	fprintf(out, "<span class=\"figure\">%s</span>",
		spell(clocks->measured ? 100 * busy / all_busy : NAN, 1).text);
	fprintf(out, "<span class=\"figure\">%s%s</span>\n",
		figure_is_noise(clocks) ? "~" : "",
		spell(figure_value(clocks) / clocks->packets, 1).text);
}

static void put_costs(FILE *out, const struct node **nodes)
{
	double longest = 0, all_busy = 0, most_busy = node_busy_clocks(nodes[0]);

	for (unsigned int i = 0; nodes[i]; i++) {
		double busy = node_busy_clocks(nodes[i]);

		all_busy += busy;
		if (i < MAX_BARS)
			longest = MAX(longest, busy + node_empty_clocks(nodes[i]));
	}
	if (!longest)
		return;
	/* An idle poller would leave the work no room to be seen. */
	if (most_busy)
		longest = MIN(longest, 1.5 * most_busy);

	fputs("<section><h2>Where the time goes</h2>\n<p class=\"note\">", out);
	put_key(out, "busy", "TSC clocks in calls with packets");
	put_key(out, "idle", "in empty calls, cut off at the edge");
	fputs("</p>\n<div class=\"bars\"><span></span><span></span>", out);
	fputs("<span class=\"note figure\">% busy</span>", out);
	fputs("<span class=\"note figure\">clocks/packet</span>\n", out);
	for (unsigned int i = 0; nodes[i] && i < MAX_BARS; i++)
		put_cost_bar(out, nodes[i], longest, all_busy);
	fputs("</div>\n", out);
	html_put_rest(out, nodes, MAX_BARS);
	fputs("</section>\n", out);
}

static double stacked_sum(const struct bundle *bundle,
			  const struct bundle_value *values)
{
	double sum = 0;

	for (unsigned int i = 0; i < bundle->nr_columns; i++)
		if (bundle->columns[i].stacked)
			sum += values[i].number;
	return sum;
}

static void put_stack(FILE *out, const struct bundle *bundle, const char *name,
		      const struct bundle_value *values)
{
	/* What was not measured stays a gap, and is not shared out. */
	double sum = stacked_sum(bundle, values), scale = 100 / MAX(sum, 100);
	unsigned int colour = 0;

	if (!sum)
		return;
	html_put_name(out, "span", name);
	fputs("<div class=\"bar\">", out);
	for (unsigned int i = 0; i < bundle->nr_columns; i++) {
		double percent = values[i].number;

		if (!bundle->columns[i].stacked)
			continue;
		html_printf(out, "<span class=\"c%u\" style=\"width:%s%%\" title=\"%s: %s\">",
			    colour++ % NR_COLOURS, spell(percent * scale, 2).text,
			    bundle->columns[i].heading, spell(percent, 1).text);
		if (percent >= MIN_LABELLED)
			fprintf(out, "%s%s%%", values[i].noisy ? "~" : "",
				spell(percent, 0).text);
		fputs("</span>", out);
	}
	fputs("</div>\n", out);
}

static void put_stacks(FILE *out, const struct bundle *bundle,
		       const struct thread *thread, const struct node **nodes)
{
	struct bundle_value values[MAX_BARS + 1][BUNDLE_MAX_COLUMNS];
	unsigned int count, colour = 0;
	double sum = 0;

	for (count = 0; nodes[count] && count < MAX_BARS; count++)
		bundle_node_values(bundle, nodes[count], values[count]);
	bundle_thread_values(bundle, thread, values[count]);
	for (unsigned int i = 0; i <= count; i++)
		sum += stacked_sum(bundle, values[i]);
	if (!sum)
		return;

	html_printf(out, "<section><h2>What bounds each node: %s</h2>\n<p class=\"note\">",
		    bundle->name);
	for (unsigned int i = 0; i < bundle->nr_columns; i++)
		if (bundle->columns[i].stacked)
			html_printf(out, "<span class=\"key\"><i class=\"c%u\"></i>%s</span>",
				    colour++ % NR_COLOURS, bundle->columns[i].heading);
	fputs("</p>\n<div class=\"bars stacks\">\n", out);
	for (unsigned int i = 0; i <= count; i++)
		put_stack(out, bundle, i < count ? nodes[i]->name : "(whole threads)",
			  values[i]);
	fputs("</div>\n<p class=\"note\">", out);
	for (const char *const *line = bundle->footer; *line; line++)
		html_printf(out, "<span class=\"key\">%s</span>", *line);
	fputs("</p>\n", out);
	html_put_rest(out, nodes, MAX_BARS);
	fputs("</section>\n", out);
}

void html_bars(const struct metrics *metrics, const struct thread *thread, FILE *out)
{
	g_autofree const struct node **nodes = thread_by_cost(thread);

	if (nodes[0])
		put_costs(out, nodes);
	for (unsigned int i = 0; i < metrics->bundles->len; i++)
		put_stacks(out, metrics->bundles->pdata[i], thread, nodes);
}
