// SPDX-License-Identifier: GPL-2.0
/* The charts of a comparison: the runs side by side, and a differential flame graph. */
#include "diff/functions.h"
#include "output/section.h"

#define MAX_BARS	24

/* Of the whole width. A narrower frame could not be seen, and is left as a gap. */
#define MIN_WIDTH	0.001

/* Red for a rise and blue for a fall, the deeper the greater; grey within the noise. */
static const char *colour_of(struct page *page, const struct change *change)
{
	double part = fabs(change->delta) / fmax(change->old.number, change->new.number);

	return page_text(page, "background:hsl(%d %.0f%% 45%%)", change->delta > 0 ? 8 : 215,
			 change_stands_out(change) ? 25 + 55 * sqrt(part) : 0);
}

static void put_bar(struct page *page, double value, double longest, const char *colour)
{
	html(page, "<div class=\"bar\"><span style=\"width:%.2f%%;%s\"></span></div><span class=\"figure\">%s</span>\n",
	     100 * value / longest, colour, spell(value, 2).text);
}

static void put_sides(struct page *page, const struct comparison *c, double longest)
{
	page_section(page, page_text(page, "Side by side: %s for each packet of the graph",
				     c->metric->bundle ? "clocks" : c->metric->name), true);
	html(page, "<div class=\"bars\" style=\"grid-template-columns:fit-content(30%%) 1fr auto 1fr auto\">");
	html(page, "<span></span><b>OLD</b><span></span><b>NEW</b><span></span>\n");
	for (unsigned int i = 0; i < MIN(c->costs->len, MAX_BARS); i++) {
		const struct change *cost = &g_array_index(c->costs, struct change, i);

		html_name(page, "span", cost->name);
		put_bar(page, cost->old.number, longest, colour_of(page, &(struct change){}));
		put_bar(page, cost->new.number, longest, colour_of(page, cost));
	}
	html(page, "</div>\n<p class=\"note\">The largest change comes first%s.</p>\n",
	     c->costs->len > MAX_BARS ? "; the tables have the other nodes" : "");
	page_end_section(page);
}

/* Draws @frame, which has that @share of its parent's @width, and below it what @calls has. */
static void put_frame(struct page *page, const struct change *frame, const struct callee *calls,
		      double share, double width)
{
	const char *name;

	if (!(width * share >= MIN_WIDTH))
		return;
	name = page_text(page, "%s", frame->name);
	html_frame(page, share);
	html(page, "<span style=\"%s\" title=\"%s: %s to %s\">%s%s</span>\n",
	     colour_of(page, frame), name, spell(frame->old.number, 2).text,
	     spell(frame->new.number, 2).text, name, !change_stands_out(frame) ? "" :
	     frame->old.number ? page_text(page, " %+.0f%%", frame->percent) : " (new)");
	for_each_callee(calls->callees) {
		struct change below = callee_change(callee, frame);

		put_frame(page, &below, callee,
			  (double)callee->tally[NEW].weight / calls->tally[NEW].weight,
			  width * share);
	}
	html(page, "</div>");
}

void comparison_draw(const struct comparison *c, struct page *page)
{
	double longest = 0, all = 0;

	for_each_change(c->costs) {
		longest = fmax(longest, fmax(change->old.number, change->new.number));
		all += change->new.number;
	}
	if (!all)
		return;
	put_sides(page, c, longest);
	page_section(page, "Differential flame graph", true);
	page_line(page, "note", "Widths are of NEW: nodes, and with two profiles their functions or stacks. Red grew, blue fell, and grey is within the noise.");
	html(page, "<div class=\"flame\">");
	for_each_change(c->costs) {
		AUTO_CALLS struct callee *calls = compare_calls(c, change, true);

		put_frame(page, change, calls, change->new.number / all, 1);
	}
	html(page, "</div>");
	page_end_section(page);
}
