// SPDX-License-Identifier: GPL-2.0
/* The page's flame graph: nodes, and below them call stacks, or else functions and lines. */
#include "output/section.h"
#include "result/calls.h"

/* Of the whole width. A narrower frame could not be seen, and is left as a gap. */
#define MIN_PERCENT	0.1
#define NR_COLOURS	7

/**
 * struct flame - a graph that is being drawn
 * @page: where
 * @all: the weight of its whole width
 * @colour: of the node that is being drawn
 * @has_few: some frame has been marked
 */
struct flame {
	struct page *page;
	double all;
	unsigned int colour;
	bool has_few;
};

/* Return: false if it is too narrow. Else the caller draws its parts, and closes it. */
static bool open_frame(struct flame *flame, const char *label, const struct tally *tally,
		       const struct tally *parent, unsigned int depth)
{
	double percent = 100 * tally->weight / flame->all;
	const char *mark = tally->samples < FEW_SAMPLES ? PREFIX_THIN : "", *name;

	if (!(percent >= MIN_PERCENT))
		return false;
	flame->has_few |= !!*mark;
	name = page_text(flame->page, "%s", label);
	html_frame(flame->page, (double)tally->weight / parent->weight);
	html(flame->page, "<span class=\"c%u d%u\" title=\"%s: %s%s%% of all, %" PRIu64 " sample%s\">%s %s%s%%</span>\n",
	     flame->colour, depth, name, mark, spell(percent, 1).text, tally->samples,
	     plural(tally->samples), name, mark, spell(percent, 0).text);
	return true;
}

/* Rounded down, so that the last of a row is never pushed onto the next. */
void html_frame(struct page *page, double share)
{
	html(page, "<div style=\"width:%s%%\">",
	     spell(floor(1e4 * share + 0.000001) / 100, 2).text);
}

static void put_function(struct flame *flame, const struct profile_function *function,
			 const struct tally *node)
{
	if (!open_frame(flame, function->name, &function->tally, node, 1))
		return;
	for_each_line(function->lines) {
		g_autofree char *label = line_label(line);

		if (line->file && open_frame(flame, label, &line->tally, &function->tally, 2))
			html(flame->page, "</div>");
	}
	html(flame->page, "</div>");
}

static void put_callees(struct flame *flame, const struct callee *caller, unsigned int depth)
{
	for_each_callee(caller->callees) {
		if (!open_frame(flame, callee->function, callee->tally, caller->tally,
				1 + depth % 2))
			continue;
		put_callees(flame, callee, depth + 1);
		html(flame->page, "</div>");
	}
}

static void put_node(struct flame *flame, const struct profile *profile)
{
	g_autoptr(GPtrArray) functions = profile_functions(profile->stacks ? NULL : profile);
	AUTO_CALLS struct callee *root = calls_new(profile, NULL, true);

	put_callees(flame, root, 0);
	for_each_function(functions)
		put_function(flame, function, &profile->tally);
	html(flame->page, "</div>");
}

void html_flame_graph(const struct section *s)
{
	g_autoptr(GPtrArray) nodes = list_profiled(s->thread, s->output->nodes.globs);
	struct flame flame = { .page = s->page };
	struct tally all = {};
	unsigned int count = 0;

	for_each_node(nodes)
		tally_add(&all, &node->profile->tally);
	if (!all.weight)
		return;
	flame.all = all.weight;
	page_section(s->page, page_text(s->page, "Flame graph: where %s fall",
					plural_event(s->result)), true);
	html(s->page, "<p class=\"note\">Nodes, then %s. Point at one for its whole name.</p>\n<div class=\"flame\">",
	     s->result->selection.call_graph ? "each function above those that it calls" :
	     "their functions, then lines");
	for_each_node(nodes) {
		flame.colour = node->profile != s->thread->outside ?
			       count++ % NR_COLOURS : NR_COLOURS;
		if (open_frame(&flame, node->name, &node->profile->tally, &all, 0))
			put_node(&flame, node->profile);
	}
	html(s->page, "</div>\n");
	page_line(s->page, "note", SKID_NOTICE);
	if (flame.has_few)
		page_line(s->page, "note", FEW_LEGEND);
	page_end_section(s->page);
}
