// SPDX-License-Identifier: GPL-2.0
/* The page's timeline: how long each node's calls took as time went, as inline SVG. */
#include "output/section.h"
#include "result/timeline.h"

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
 * @page: where it goes
 * @result: the sum of the intervals
 * @start: the time at its left edge, in Unix ns
 * @span: from there to the right edge
 * @low: the power of ten, in ns, at its bottom
 * @high: and at its top
 */
struct chart {
	struct page *page;
	const struct result *result;
	uint64_t start;
	uint64_t span;
	int low;
	int high;
};

#define for_each_point(points) \
	for (const struct point *point = NULL; (point = array_next(points, point));)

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
	for_each_point(points) {
		if (point->readings)
			fit(chart, mean_of(chart, point));
		if (point->max)
			fit(chart, length_of(chart, point->max));
	}
	for_each_listed(spikes)
		fit(chart, length_of(chart, each->spike->call->clocks));
	chart->low = MIN(chart->low, chart->high - 1);
}

static void put_rule(const struct chart *chart, const char *class, double y)
{
	html(chart->page, "<path class=\"%s\" d=\"M%d %.1fh%d\"/>", class, LEFT, y, WIDTH);
}

static void put_label(const struct chart *chart, double y, const char *text)
{
	html(chart->page, "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%s</text>", LEFT - 6,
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
		struct spelled time = spell_time(chart->start + at);
		double x = x_of(chart, chart->start + at);

		time.text[end] = '\0';
		html(chart->page, "<path class=\"grid\" d=\"M%.1f %dV%d\"/>", x, TOP, BOTTOM + 3);
		html(chart->page, "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%s</text>",
		     x, BOTTOM + 14, time.text + first);
	}
}

static void put_point(const struct chart *chart, const struct point *point, double most_rate)
{
	double x = x_of(chart, point->started), rate = STRIP * rate_of(point) / most_rate;
	double width = MAX(x_of(chart, point->started + point->elapsed_ns) - x, 1);
	double mean = mean_of(chart, point), bound = MAX(point->max, point->max_at_most);
	struct page *page = chart->page;

	html(page, "<g><title>%.12s: %s packets/s", spell_time(point->started).text + 11,
	     spell_roughly(rate_of(point)).text);
	if (point->readings)
		html(page, ", mean %s", spell_length(chart, mean).text);
	if (bound)
		html(page, ", max %s%s", bound > point->max ? "at most " : "",
		     spell_length(chart, length_of(chart, bound)).text);
	html(page, "</title><path class=\"rate\" d=\"M%.1f %dv-%.1fh%.1fV%d\"/>", x, BOTTOM, rate,
	     width, BOTTOM);
	if (point->readings && point->max)
		html(page, "<path class=\"range\" d=\"M%.1f %.1fV%.1fh%.1fV%.1f\"/>", x,
		     y_of(chart, mean), y_of(chart, length_of(chart, point->max)), width,
		     y_of(chart, mean));
	if (point->readings)
		html(page, "<path class=\"mean\" d=\"M%.1f %.1fh%.1f\"/>", x, y_of(chart, mean),
		     width);
	html(page, "</g>");
}

static void put_spikes(const struct chart *chart, const GArray *spikes)
{
	g_autoptr(GHashTable) drawn = g_hash_table_new(NULL, NULL);
	struct page *page = chart->page;

	for_each_listed(spikes) {
		double length = length_of(chart, each->spike->call->clocks);
		double x = x_of(chart, each->spike->unix_ns), y = y_of(chart, length);
		int spot = (int)x / GRAIN * BOTTOM + (int)y / GRAIN;

		if (g_hash_table_add(drawn, GINT_TO_POINTER(spot * NR_CAUSES + each->cause)))
			html(page, "<circle class=\"s%d\" cx=\"%.1f\" cy=\"%.1f\" r=\"3.5\"><title>%s on %s: %s, %s\n%s</title></circle>",
			     each->cause, x, y, spell_time(each->spike->unix_ns).text,
			     page_text(page, "%s", each->thread_name),
			     spell_length(chart, length).text, cause_names[each->cause],
			     spell_counts(page, chart->result, each->spike));
	}
}

static void put_chart(struct chart *chart, const struct node *node, const GArray *all_points,
		      const GArray *spikes)
{
	g_autoptr(GArray) points = merge_narrow(chart, all_points);
	uint64_t count = MAX(node->spikes, spikes->len);
	struct page *page = chart->page;
	double most_rate = 0;

	choose_scale(chart, points, spikes);
	html(page, "<figure><figcaption>%s", page_text(page, "%s", node->name));
	if (count)
		html(page, " <span class=\"note\">%" PRIu64 " spike%s</span>", count,
		     plural(count));
	html(page, "</figcaption><svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"timeline\">",
	     LEFT + WIDTH + RIGHT, BOTTOM + 18);
	put_lengths(chart);
	put_times(chart);
	for_each_point(points)
		most_rate = MAX(most_rate, rate_of(point));
	for_each_point(points)
		put_point(chart, point, most_rate ?: 1);
	if (points->len)
		put_label(chart, STRIP_TOP + STRIP / 2,
			  page_text(page, "%s/s", spell_roughly(most_rate).text));
	put_spikes(chart, spikes);
	html(page, "</svg></figure>\n");
}

static void put_opening(const struct chart *chart, const struct timeline *timeline, bool spikes)
{
	struct page *page = chart->page;

	page_section(page, "Timeline", true);
	html(page, "<p class=\"note\">How long a call took, raw%s, on a logarithmic scale; from %.19s UTC",
	     chart->result->tsc_hz ? "" : " and in clocks", spell_time(chart->start).text);
	if (timeline)
		html(page, ", in %" PRIu64 " interval%s", timeline->count, plural(timeline->count));
	html(page, ". Point at a mark for its figures.</p>\n");
	if (timeline) {
		html_key(page, "busy", "mean");
		html_key(page, "busy range", "up to the max");
		html_key(page, "idle", "packets/s");
	}
	for (int cause = 0; spikes && cause < NR_CAUSES; cause++)
		html_key(page, page_text(page, "dot s%d", cause),
			 page_text(page, "spike: %s", cause_names[cause]));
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

void html_timeline(const struct section *s)
{
	const struct timeline *timeline = s->output->timeline;
	g_autoptr(GArray) spikes = spike_list(s->result, NULL);
	struct chart chart = { s->page, .result = s->result };
	unsigned int seen = 0;

	if (!timeline && !spikes->len)
		return;
	choose_span(&chart, timeline, spikes);
	put_opening(&chart, timeline, spikes->len);
	html(s->page, "<div class=\"scroll timeline\">\n");
	for_each_node(s->nodes) {
		g_autoptr(GArray) own = g_array_new(false, false, sizeof(struct listed_spike));

		for_each_listed(spikes)
			if (!strcmp(each->spike->node, node->name))
				g_array_append_vals(own, each, 1);
		if (own->len || (timeline && seen++ < MAX_CHARTS))
			put_chart(&chart, node,
				  timeline ? g_hash_table_lookup(timeline->points, node->name) :
				  NULL,
				  own);
	}
	html(s->page, "</div>\n");
	if (seen > MAX_CHARTS)
		html(s->page, "<p class=\"note\">%u more node%s had no spike; --node draws any of them.</p>\n",
		     seen - MAX_CHARTS, plural(seen - MAX_CHARTS));
	page_end_section(s->page);
}
