// SPDX-License-Identifier: GPL-2.0
/* The page's histograms, as inline SVG. */
#include <inttypes.h>

#include "output/html.h"
#include "output/number.h"
#include "result/histogram.h"

#define MAX_PLOTS	12
#define PLOT_WIDTH	240
#define PLOT_HEIGHT	56
#define MIN_PLOT_BARS	16

/* The buckets to draw: those in use, and a few around them if they are few. */
static GArray *plot_buckets(const struct histograms *histograms, enum histogram histogram)
{
	GArray *buckets = g_array_new(FALSE, FALSE, sizeof(struct bucket));
	int size = histogram_size(histogram), first = size, last = -1, margin;

	for (int i = 0; i < size; i++) {
		if (histogram_bucket(histograms, histogram, i).count) {
			first = MIN(first, i);
			last = i;
		}
	}
	if (last < 0)
		return buckets;
	margin = MAX(MIN_PLOT_BARS - (last - first), 0) / 2;
	for (int i = MAX(first - margin, 0); i <= MIN(last + margin, size - 1); i++) {
		struct bucket bucket = histogram_bucket(histograms, histogram, i);

		if (bucket.low <= bucket.high)
			g_array_append_val(buckets, bucket);
	}
	return buckets;
}

static void put_tick(FILE *out, int x, const char *anchor, const struct bucket *bucket)
{
	fprintf(out, "<text x=\"%d\" y=\"%d\" text-anchor=\"%s\">%s</text>", x,
		PLOT_HEIGHT + 11, anchor, spell_roughly(bucket->low).text);
}

/* Heights are logarithmic too, or the rare slow call could not be seen. */
static void put_plot(FILE *out, const struct histograms *histograms, enum histogram histogram)
{
	g_autoptr(GArray) array = plot_buckets(histograms, histogram);
	const struct bucket *buckets = (struct bucket *)array->data;
	double step = (double)PLOT_WIDTH / MAX(array->len, 1), tallest = 0;

	if (!array->len)
		return;
	for (unsigned int i = 0; i < array->len; i++)
		tallest = MAX(tallest, log1p(buckets[i].count));

	fprintf(out, "<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"histogram\">",
		PLOT_WIDTH, PLOT_HEIGHT + 14);
	for (unsigned int i = 0; i < array->len; i++) {
		double height = PLOT_HEIGHT * log1p(buckets[i].count) / tallest;

		if (!buckets[i].count)
			continue;
		fprintf(out, "<rect x=\"%s\" y=\"%s\" width=\"%s\" height=\"%s\">",
			spell(i * step, 2).text, spell(PLOT_HEIGHT - height, 2).text,
			spell(0.85 * step, 2).text, spell(height, 2).text);
		fprintf(out, "<title>from %" PRIu64 ": %" PRIu64 " call%s</title></rect>",
			buckets[i].low, buckets[i].count, plural(buckets[i].count));
	}
	fprintf(out, "<line x1=\"0\" x2=\"%d\" y1=\"%d\" y2=\"%d\"/>", PLOT_WIDTH,
		PLOT_HEIGHT, PLOT_HEIGHT);
	put_tick(out, 0, "start", &buckets[0]);
	put_tick(out, PLOT_WIDTH / 2, "middle", &buckets[array->len / 2]);
	put_tick(out, PLOT_WIDTH, "end", &buckets[array->len - 1]);
	fputs("</svg>", out);
}

static void put_percentiles(FILE *out, const struct result *result,
			    const struct stats *stats, enum histogram histogram)
{
	double p50 = stats_percentile(stats, histogram, 500);
	double p99 = stats_percentile(stats, histogram, 990);
	double p999 = stats_percentile(stats, histogram, 999);

	fprintf(out, "<p class=\"note\">p50 %s &middot; p99 %s &middot; p99.9 %s</p>",
		spell_roughly(p50).text, spell_roughly(p99).text, spell_roughly(p999).text);
	if (histogram == HISTOGRAM_CLOCKS)
		fprintf(out, "<p class=\"note\">in &micro;s: %s &middot; %s &middot; %s</p>",
			spell(clocks_to_us(result, p50), 1).text,
			spell(clocks_to_us(result, p99), 1).text,
			spell(clocks_to_us(result, p999), 1).text);
}

static void put_plots(FILE *out, const struct section *sum,
		      enum histogram histogram, const char *title)
{
	const struct node **nodes = sum->nodes;
	unsigned int shown = 0;

	for (unsigned int i = 0; nodes[i] && i < MAX_PLOTS; i++) {
		const struct stats *stats = &nodes[i]->busy;

		if (!stats->histograms)
			continue;
		if (!shown++)
			fprintf(out, "<section><h2>%s</h2>\n<p class=\"note\">Both axes are logarithmic. %s</p>\n<div class=\"plots\">\n",
				title, PERCENTILE_NOTICE);
		fputs("<figure>", out);
		html_put_name(out, "figcaption", nodes[i]->name);
		put_plot(out, stats->histograms, histogram);
		put_percentiles(out, sum->result, stats, histogram);
		fputs("</figure>\n", out);
	}
	if (!shown)
		return;
	fputs("</div>\n", out);
	html_put_rest(out, nodes, MAX_PLOTS);
	fputs("</section>\n", out);
}

void html_histograms(const struct section *sum, FILE *out)
{
	put_plots(out, sum, HISTOGRAM_CLOCKS, "Raw clocks per call");
	put_plots(out, sum, HISTOGRAM_SIZES, "Packets per call");
}
