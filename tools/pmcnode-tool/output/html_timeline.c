// SPDX-License-Identifier: GPL-2.0
/* The page's timeline: how long each node's calls took as time went, as inline SVG. */
#include <inttypes.h>

#include "output/html.h"
#include "output/number.h"
#include "output/spike_list.h"
#include "result/timeline.h"
#include "util/printable.h"

/* Of nodes with no spikes; those that have some are all drawn. */
#define MAX_CHARTS	100
#define MAX_TICKS	8

/* The plot of call times, with the packet rate in a strip below it. */
#define LEFT		56
#define WIDTH		1000
#define RIGHT		44
#define TOP		8
#define HEIGHT		84
#define STRIP_TOP	(TOP + HEIGHT + 5)
#define STRIP		18
#define BOTTOM		(STRIP_TOP + STRIP)

/* Intervals that are narrower than this are merged, and spikes that are closer hidden. */
#define GRAIN		4

/**
 * struct chart - one node's plot
 * @out: where it goes
 * @result: the sum of the intervals
 * @start: the time at its left edge, in Unix ns
 * @span: from there to the right edge
 * @low: the power of ten, in ns, at its bottom
 * @high: and at its top
 */
struct chart {
	FILE *out;
	const struct result *result;
	uint64_t start;
	uint64_t span;
	int low;
	int high;
};

static double x_of(const struct chart *chart, uint64_t time)
{
	uint64_t since = time - MIN(time, chart->start);

	return LEFT + (double)WIDTH * MIN(since, chart->span) / chart->span;
}

/* A result that does not say how fast its clocks tick is drawn in clocks. */
static double length_of(const struct chart *chart, double clocks)
{
	return MAX(chart->result->tsc_hz ? clocks_to_ns(chart->result, clocks) : clocks, 1);
}

static double y_of(const struct chart *chart, double length)
{
	return TOP + HEIGHT * (chart->high - log10(length)) / (chart->high - chart->low);
}

static struct spelled spell_length(const struct chart *chart, double length)
{
	static const char *const units[] = { "ns", "\u00b5s", "ms", "s" };
	struct spelled spelled;
	size_t unit = 0;

	if (!chart->result->tsc_hz)
		return spell_roughly(length);
	for (; length >= 999.5 && unit + 1 < G_N_ELEMENTS(units); unit++)
		length /= 1000;
	g_snprintf(spelled.text, sizeof(spelled.text), "%.3g %s", length, units[unit]);
	return spelled;
}

static double mean_of(const struct chart *chart, const struct point *point)
{
	return length_of(chart, (double)point->clocks / point->readings);
}

static double rate_of(const struct point *point)
{
	return (double)point->packets * NSEC_PER_SEC / MAX(point->elapsed_ns, 1);
}

static GArray *merge_narrow(const struct chart *chart, const GArray *points)
{
	GArray *merged = g_array_new(false, false, sizeof(struct point));
	struct point *last = NULL;

	for (unsigned int i = 0; points && i < points->len; i++) {
		const struct point *point = &g_array_index(points, struct point, i);

		if (!last || point->started < last->started ||
		    x_of(chart, point->started) >= x_of(chart, last->started) + GRAIN) {
			g_array_append_vals(merged, point, 1);
			last = &g_array_index(merged, struct point, merged->len - 1);
			continue;
		}
		last->elapsed_ns = point->started + point->elapsed_ns - last->started;
		last->packets += point->packets;
		last->readings += point->readings;
		last->clocks += point->clocks;
		last->max = MAX(last->max, point->max);
		last->max_at_most = MAX(last->max_at_most, point->max_at_most);
	}
	return merged;
}

static void fit(struct chart *chart, double length)
{
	chart->low = MIN(chart->low, (int)floor(log10(length)));
	chart->high = MAX(chart->high, (int)floor(log10(length)) + 1);
}

static void choose_scale(struct chart *chart, const GArray *points, const GArray *spikes)
{
	chart->low = INT_MAX;
	chart->high = 1;
	for (unsigned int i = 0; i < points->len; i++) {
		const struct point *point = &g_array_index(points, struct point, i);

		if (point->readings)
			fit(chart, mean_of(chart, point));
		if (point->max)
			fit(chart, length_of(chart, point->max));
	}
	for_each_spike(spikes)
		fit(chart, length_of(chart, each->spike->call->clocks));
	chart->low = MIN(chart->low, chart->high - 1);
}

static void put_rule(const struct chart *chart, const char *class, double y)
{
	fprintf(chart->out, "<path class=\"%s\" d=\"M%d %.1fh%d\"/>", class, LEFT, y, WIDTH);
}

static void put_label(const struct chart *chart, double y, const char *text)
{
	fprintf(chart->out, "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%s</text>", LEFT - 6,
		y + 3, text);
}

static void put_lengths(const struct chart *chart)
{
	double limit = chart->result->selection.slower_than_ns;
	int step = (chart->high - chart->low) / MAX_TICKS + 1;

	for (int power = chart->low; power <= chart->high; power += step) {
		double length = pow(10, power);

		put_rule(chart, "grid", y_of(chart, length));
		put_label(chart, y_of(chart, length), spell_length(chart, length).text);
	}
	if (chart->result->tsc_hz && limit >= pow(10, chart->low) && limit <= pow(10, chart->high))
		put_rule(chart, "limit", y_of(chart, limit));
}

/* A round time between ticks. */
static uint64_t tick_step(uint64_t span)
{
	static const uint64_t ms[] = { 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10000,
				       30000, 60000, 120000, 300000, 600000, 1800000, 3600000,
				       10800000, 21600000, 43200000, 86400000 };
	uint64_t step = 0;

	for (size_t i = 0; step <= span / MAX_TICKS; i++)
		step = i < G_N_ELEMENTS(ms) ? ms[i] * NSEC_PER_MSEC : 2 * step;
	return step;
}

static void put_times(const struct chart *chart)
{
	uint64_t step = tick_step(chart->span);
	/* Which part of "2026-12-27 03:12:07.123456" to show. */
	int first = step >= 6 * 3600 * NSEC_PER_SEC ? 5 : 11;
	int end = step < NSEC_PER_SEC ? 23 : step < 60 * NSEC_PER_SEC ? 19 : 16;

	for (uint64_t at = (step - chart->start % step) % step; at <= chart->span; at += step) {
		g_autofree char *time = spell_time(chart->start + at);
		double x = x_of(chart, chart->start + at);

		fprintf(chart->out, "<path class=\"grid\" d=\"M%.1f %dV%d\"/>", x, TOP, BOTTOM + 3);
		fprintf(chart->out, "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%.*s</text>",
			x, BOTTOM + 14, end - first, time + first);
	}
}

static void put_point(const struct chart *chart, const struct point *point, double most_rate)
{
	double x = x_of(chart, point->started), rate = STRIP * rate_of(point) / most_rate;
	double width = MAX(x_of(chart, point->started + point->elapsed_ns) - x, 1);
	double mean = mean_of(chart, point), max = length_of(chart, point->max);
	g_autofree char *time = spell_time(point->started);
	FILE *out = chart->out;

	fprintf(out, "<g><title>%.12s: %s packets/s", time + 11,
		spell_roughly(rate_of(point)).text);
	if (point->readings)
		fprintf(out, ", mean %s", spell_length(chart, mean).text);
	if (point->max_at_most > point->max)
		fprintf(out, ", max at most %s",
			spell_length(chart, length_of(chart, point->max_at_most)).text);
	else if (point->max)
		fprintf(out, ", max %s", spell_length(chart, max).text);
	fprintf(out, "</title><path class=\"rate\" d=\"M%.1f %dv-%.1fh%.1fV%d\"/>", x, BOTTOM, rate,
		width, BOTTOM);
	if (point->readings && point->max)
		fprintf(out, "<path class=\"range\" d=\"M%.1f %.1fV%.1fh%.1fV%.1f\"/>", x,
			y_of(chart, mean), y_of(chart, max), width, y_of(chart, mean));
	if (point->readings)
		fprintf(out, "<path class=\"mean\" d=\"M%.1f %.1fh%.1f\"/>", x, y_of(chart, mean),
			width);
	fputs("</g>", out);
}

static void put_points(const struct chart *chart, const GArray *points)
{
	double most_rate = 0;

	for (unsigned int i = 0; i < points->len; i++)
		most_rate = MAX(most_rate, rate_of(&g_array_index(points, struct point, i)));
	for (unsigned int i = 0; i < points->len; i++)
		put_point(chart, &g_array_index(points, struct point, i), most_rate ?: 1);
	if (points->len) {
		g_autofree char *label = g_strconcat(spell_roughly(most_rate).text, "/s", NULL);

		put_label(chart, STRIP_TOP + STRIP / 2, label);
	}
}

static void put_spikes(const struct chart *chart, const GArray *spikes)
{
	g_autoptr(GHashTable) drawn = g_hash_table_new(NULL, NULL);

	for_each_spike(spikes) {
		double length = length_of(chart, each->spike->call->clocks);
		double x = x_of(chart, each->spike->unix_ns), y = y_of(chart, length);
		int spot = (int)x / GRAIN * BOTTOM + (int)y / GRAIN;
		g_autofree char *thread = NULL, *counts = NULL, *time = NULL;

		if (!g_hash_table_add(drawn, GINT_TO_POINTER(spot * NR_CAUSES + each->cause.kind)))
			continue;
		thread = text_printable(each->thread_name);
		counts = spell_counts(chart->result, each->spike);
		time = spell_time(each->spike->unix_ns);
		html_printf(chart->out,
			    "<circle class=\"s%d\" cx=\"%.1f\" cy=\"%.1f\" r=\"3.5\"><title>%s on %s: %s, %s\n%s</title></circle>",
			    each->cause.kind, x, y, time, thread, spell_length(chart, length).text,
			    cause_names[each->cause.kind], counts);
	}
}

static void put_chart(struct chart *chart, const struct node *node, const GArray *all_points,
		      const GArray *spikes)
{
	g_autoptr(GArray) points = merge_narrow(chart, all_points);
	uint64_t count = MAX(node->spikes, spikes->len);
	g_autofree char *name = text_printable(node->name);
	FILE *out = chart->out;

	choose_scale(chart, points, spikes);
	html_printf(out, "<figure><figcaption>%s", name);
	if (count)
		fprintf(out, " <span class=\"note\">%" PRIu64 " spike%s</span>", count,
			plural(count));
	fprintf(out, "</figcaption><svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"timeline\">",
		LEFT + WIDTH + RIGHT, BOTTOM + 18);
	put_lengths(chart);
	put_times(chart);
	put_points(chart, points);
	put_spikes(chart, spikes);
	fputs("</svg></figure>\n", out);
}

static void put_key(const struct chart *chart, const struct timeline *timeline, bool spikes)
{
	static const char *const marks[][2] = {
		{ "busy", "mean" }, { "busy range", "up to the max" }, { "idle", "packets/s" },
	};
	g_autofree char *start = spell_time(chart->start);
	FILE *out = chart->out;

	fprintf(out, "<section><h2>Timeline</h2>\n<p class=\"note\">How long a call took, raw%s, on a logarithmic scale; from %.19s UTC",
		chart->result->tsc_hz ? "" : " and in clocks", start);
	if (timeline)
		fprintf(out, ", in %" PRIu64 " interval%s", timeline->count,
			plural(timeline->count));
	fputs(". Point at a mark for its figures.</p>\n<p class=\"note\">", out);
	for (size_t i = 0; timeline && i < G_N_ELEMENTS(marks); i++)
		fprintf(out, "<span class=\"key\"><i class=\"%s\"></i>%s</span>", marks[i][0],
			marks[i][1]);
	for (int kind = 0; spikes && kind < NR_CAUSES; kind++)
		fprintf(out, "<span class=\"key\"><i class=\"dot s%d\"></i>spike: %s</span>", kind,
			cause_names[kind]);
	fputs("</p>\n<div class=\"scroll timeline\">\n", out);
}

/* From a node's name to its part of @list. */
static GHashTable *split_by_node(const GArray *list)
{
	GHashTable *lists = g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
						  (GDestroyNotify)g_array_unref);

	for_each_spike(list) {
		char *node = (char *)each->spike->node;

		if (!g_hash_table_contains(lists, node))
			g_hash_table_insert(lists, node, g_array_new(false, false, sizeof(*each)));
		g_array_append_vals(g_hash_table_lookup(lists, node), each, 1);
	}
	return lists;
}

static void choose_span(struct chart *chart, const struct timeline *timeline, const GArray *spikes)
{
	const struct result *result = chart->result;
	uint64_t end = timeline ? timeline->ended : result->started + result->elapsed_ns;

	chart->start = result->started;
	if (spikes->len && (result->started || !timeline)) {
		const struct listed_spike *all = (void *)spikes->data;

		chart->start = MIN(result->started ?: UINT64_MAX, all->spike->unix_ns);
		end = MAX(end, all[spikes->len - 1].spike->unix_ns);
	}
	chart->span = CLAMP(end - MIN(end, chart->start), NSEC_PER_MSEC, INT64_MAX);
}

void html_timeline(const struct section *sum, const struct timeline *timeline, FILE *out)
{
	g_autoptr(GArray) spikes = spike_list(sum->result, NULL, NULL);
	g_autoptr(GArray) none = g_array_new(false, false, sizeof(struct listed_spike));
	g_autoptr(GHashTable) by_node = split_by_node(spikes);
	struct chart chart = { .out = out, .result = sum->result };
	unsigned int seen = 0, left_out = 0;

	if (!timeline && !spikes->len)
		return;
	choose_span(&chart, timeline, spikes);
	put_key(&chart, timeline, spikes->len);
	for_each_node(sum) {
		const GArray *own = g_hash_table_lookup(by_node, node->name);
		const GArray *points = timeline ? g_hash_table_lookup(timeline->points,
								      node->name) : NULL;

		if (own || (timeline && seen++ < MAX_CHARTS))
			put_chart(&chart, node, points, own ?: none);
		else
			left_out++;
	}
	fputs("</div>\n", out);
	if (timeline && left_out)
		fprintf(out, "<p class=\"note\">%u more node%s had no spike; --node draws any of them.</p>\n",
			left_out, plural(left_out));
	fputs("</section>\n", out);
}
