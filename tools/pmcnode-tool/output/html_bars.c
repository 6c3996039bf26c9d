// SPDX-License-Identifier: GPL-2.0
/* The page's bars: each node's cost, and what bounds it. */
#include "output/html.h"
#include "output/number.h"

/* A chart shows the first nodes; the tables have them all. */
#define MAX_BARS	24
#define NR_COLOURS	8

/* A narrower part of a stacked bar has no room for its number. */
#define MIN_LABELLED	4.0

static void put_key(FILE *out, const char *class, const char *meaning)
{
	html_printf(out, "<span class=\"key\"><i class=\"%s\"></i>%s</span>", class, meaning);
}

static void put_legend(FILE *out, bool needed, const char *line)
{
	if (needed)
		html_printf(out, "<p class=\"note\">%s</p>\n", line);
}

static void put_cost_bar(FILE *out, const struct result *result, const struct node *node,
			 double longest, double all_busy)
{
	const struct figure *clocks = &node->busy.clocks;
	double busy = node_busy_clocks(node), idle = node_empty_clocks(node);
	double each = figure_value(clocks) / clocks->packets;

	html_put_name(out, "span", node->name);
	fprintf(out, "<div class=\"bar\"><span class=\"busy\" style=\"width:%s%%\"></span>",
		spell(100 * busy / longest, 2).text);
	fprintf(out, "<span class=\"idle\" style=\"width:%s%%\"></span></div>",
		spell(MIN(100 * idle, 100 * (longest - busy)) / longest, 2).text);
	fprintf(out, "<span class=\"figure\">%s</span>",
		spell(clocks->measured ? 100 * busy / all_busy : NAN, 1).text);
	html_printf(out, "<span class=\"figure\">%s%s</span><span class=\"figure\">%s%s</span>\n",
		    figure_prefix(clocks), spell(clocks_to_ns(result, each), 1).text,
		    figure_prefix(clocks), spell(each, 1).text);
}

static void put_costs(FILE *out, const struct section *sum)
{
	const struct node **nodes = sum->nodes;
	double longest = 0, all_busy = 0, most_busy = 0;
	bool noisy = false, raw = false, thin = false;

	for (unsigned int i = 0; i < sum->thread->nodes->len; i++)
		all_busy += node_busy_clocks(sum->thread->nodes->pdata[i]);
	for (unsigned int i = 0; nodes[i] && i < MAX_BARS; i++) {
		const char *prefix = figure_prefix(&nodes[i]->busy.clocks);
		double busy = node_busy_clocks(nodes[i]);

		most_busy = MAX(most_busy, busy);
		longest = MAX(longest, busy + node_empty_clocks(nodes[i]));
		noisy |= !strcmp(prefix, PREFIX_NOISY);
		raw |= !strcmp(prefix, PREFIX_RAW);
		thin |= !strcmp(prefix, PREFIX_THIN);
	}
	if (!longest)
		return;
	/* An idle poller would leave the work no room to be seen. */
	if (most_busy)
		longest = MIN(longest, 1.5 * most_busy);

	fputs("<section><h2>Where the time goes</h2>\n<p class=\"note\">", out);
	put_key(out, "busy", "time in calls with packets");
	put_key(out, "idle", "in empty calls, cut off at the edge");
	fputs("</p>\n<div class=\"bars\"><span></span><span></span>", out);
	fputs("<span class=\"note figure\">% Busy</span>", out);
	fputs("<span class=\"note figure\">ns/Packet</span>", out);
	fputs("<span class=\"note figure\">Clocks/Packet</span>\n", out);
	for (unsigned int i = 0; nodes[i] && i < MAX_BARS; i++)
		put_cost_bar(out, sum->result, nodes[i], longest, all_busy);
	fputs("</div>\n", out);
	put_legend(out, noisy, NOISY_LEGEND);
	put_legend(out, raw, RAW_LEGEND);
	put_legend(out, thin, THIN_LEGEND);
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

/* Returns the MARK_* of its parts. */
static unsigned int put_stack(FILE *out, const struct bundle *bundle, const char *name,
			      const struct bundle_value *values)
{
	/* What was not measured stays a gap, and is not shared out. */
	double sum = stacked_sum(bundle, values), scale = 100 / MAX(sum, 100);
	unsigned int colour = 0;
	unsigned int marks = 0;

	if (!sum)
		return false;
	html_put_name(out, "span", name);
	fputs("<div class=\"bar\">", out);
	for (unsigned int i = 0; i < bundle->nr_columns; i++) {
		double percent = values[i].number;

		if (!bundle->columns[i].stacked)
			continue;
		html_printf(out, "<span class=\"c%u\" style=\"width:%s%%\" title=\"%s: %s\">",
			    colour++ % NR_COLOURS, spell(percent * scale, 2).text,
			    bundle->columns[i].heading, spell(percent, 1).text);
		if (percent >= MIN_LABELLED) {
			fprintf(out, "%s%s%%", value_prefix(&values[i]),
				spell(percent, 0).text);
			marks |= values[i].noisy ? MARK_NOISY : values[i].thin * MARK_THIN;
		}
		fputs("</span>", out);
	}
	fputs("</div>\n", out);
	return marks;
}

static void put_stacks(FILE *out, const struct bundle *bundle,
		       const struct thread *thread, const struct node **nodes)
{
	struct bundle_value values[MAX_BARS + 1][BUNDLE_MAX_COLUMNS];
	unsigned int count, colour = 0;
	unsigned int marks = 0;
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
		marks |= put_stack(out, bundle, i < count ? nodes[i]->name : "(whole thread)",
				   values[i]);
	fputs("</div>\n<p class=\"note\">", out);
	for (const char *const *line = bundle->footer; *line; line++)
		html_printf(out, "<span class=\"key\">%s</span>", *line);
	fputs("</p>\n", out);
	put_legend(out, marks & MARK_NOISY, NOISY_LEGEND);
	put_legend(out, marks & MARK_THIN, THIN_LEGEND);
	html_put_rest(out, nodes, MAX_BARS);
	fputs("</section>\n", out);
}

void html_bars(const struct section *sum, FILE *out)
{
	put_costs(out, sum);
	for (unsigned int i = 0; i < sum->metrics->bundles->len; i++)
		put_stacks(out, sum->metrics->bundles->pdata[i], sum->thread, sum->nodes);
}
