// SPDX-License-Identifier: GPL-2.0
/* What top shows round its table, and what its keys do. */
#include "output/notes.h"
#include "output/table.h"
#include "top/view.h"
#include "util/printable.h"

#define NR_FIGURES	3

/* In a lower window, the graph's figures give way to the nodes. */
#define MIN_LINES_FOR_FIGURES	16

#define KEYS "q quit  b/B bundle  t threads  </> sort  n by name  r reverse  Enter open node"
#define NODE_KEYS "q quit  Enter back  Up/Down scroll"

/* With a row for each thread, that under the cursor; or else the mean of those that ran nodes. */
static char *spell_shares(const struct view *view, const struct result *interval)
{
	g_autofree char *name = NULL;
	struct shares sum = {};
	unsigned int count = 0;
	const char *sign;

	for_each_thread(interval->threads) {
		struct shares shares = thread_shares(interval, thread);

		if (!thread->nodes->len || isnan(shares.outside) ||
		    (view->by_thread && thread->serial != view->thread))
			continue;
		sum.busy += shares.busy;
		sum.empty += shares.empty;
		sum.outside += shares.outside;
		sum.measuring += shares.measuring;
		sum.thin |= shares.thin;
		g_free(name);
		name = count++ ? g_strdup_printf("%u threads", count) :
				 text_printable(thread->name);
	}
	if (!count)
		return g_strdup("");
	sign = thin_prefix(sum.thin);
	return g_strdup_printf("Time of %s: %s%.1f%% busy, %s%.1f%% empty, %s%.1f%% outside, %.1f%% measuring",
			       name, sign, 100 * sum.busy / count, sign, 100 * sum.empty / count,
			       sign, 100 * sum.outside / count, 100 * sum.measuring / count);
}

/* The graph's packets, what each costs, and where the threads' time goes. */
static void put_figures(const struct view *view, const struct result *interval,
			const struct metrics *metrics)
{
	g_autofree char *shares = spell_shares(view, interval);
	g_autoptr(GPtrArray) notes = notes_graph(interval, metrics);

	for (unsigned int i = 0; i < notes->len; i++)
		screen_put(SUMMARY_ROW + 1 + i, A_NORMAL, notes->pdata[i], 1);
	screen_put(SUMMARY_ROW + NR_FIGURES, A_NORMAL, shares, 1);
}

/* Those of a report, in at most @height lines. */
static GString *spell_warnings(const struct result *interval, const struct metrics *metrics,
			       int height)
{
	g_autoptr(GPtrArray) warnings = notes_warnings(interval, metrics);
	GString *text = g_string_new(NULL);
	const char *end;

	for_each_string(warnings)
		if (height)
			text_wrap(text, string, screen_width());
	if (count_lines(text->str) <= height)
		return text;
	for (end = text->str; --height; end = strchr(end, '\n') + 1)
		;
	g_string_truncate(text, end - text->str);
	return g_string_append(text, "'pmcnode-tool show' has the rest of the warnings.\n");
}

static void put_interval(struct view *view, const struct result *interval)
{
	AUTO_METRICS struct metrics *metrics = metrics_new(interval);
	g_autoptr(GString) warnings = spell_warnings(interval, metrics, LINES / 4);
	bool has_figures = !view->open && LINES >= MIN_LINES_FOR_FIGURES;
	int y = SUMMARY_ROW + (has_figures ? NR_FIGURES : 0) + 2;

	view_draw_table(view, interval, y, MAX(LINES - 1 - count_lines(warnings->str) - y, 0));
	if (has_figures)
		put_figures(view, interval, metrics);
	screen_put_low(warnings->str);
}

void view_draw(struct view *view, const struct watch *watch, const char *message)
{
	const struct program_info *program = &watch->program;
	const struct result *snapshot = watch->snapshot;
	g_autofree char *selection = snapshot ? describe_selection(snapshot) : NULL;
	g_autoptr(GString) text = g_string_new(NULL);

	erase();
	g_string_printf(text, "%s%s, %u thread%s: %s%s", program->label,
			snapshot && snapshot->machine.modelled ? ", modelled" : "",
			program->nr_threads, plural(program->nr_threads), selection ?: "",
			program->running ? "" : " (stopped)");
	screen_put(0, A_BOLD, text->str, 1);
	if (program->running && watch->interval)
		put_interval(view, watch->interval);
	else
		screen_put(SUMMARY_ROW, A_NORMAL, program->running ?
			   "Measuring the first interval..." :
			   "Nothing is being measured; b starts a bundle.", 1);
	if (message) {
		text_wrap(g_string_truncate(text, 0), message, COLS);
		screen_put_low(text->str);
	}
	screen_put(LINES - 1, A_REVERSE, view->open ? NODE_KEYS : KEYS, 1);
	refresh();
}

void view_move(struct view *view, int key)
{
	int *row = view->open ? &view->first_line : &view->cursor;

	switch (key) {
	case '\n':
	case KEY_ENTER:
		view->open = !view->open && view->node[0];
		view->first_line = 0;
		break;
	case '\033':
	case KEY_BACKSPACE:
		view->open = false;
		break;
	case 't':
		view->open = false;
		view->by_thread = !view->by_thread;
		break;
	case 'n':
		view->by_name = !view->by_name;
		break;
	case 'r':
		view->reverse = !view->reverse;
		break;
	case '<':
	case KEY_LEFT:
		view->by_name = false;
		view->sort--;
		break;
	case '>':
	case KEY_RIGHT:
		view->by_name = false;
		view->sort++;
		break;
	case KEY_UP:
	case KEY_PPAGE:
		*row -= key == KEY_UP ? 1 : view->page;
		break;
	case KEY_DOWN:
	case KEY_NPAGE:
		*row += key == KEY_DOWN ? 1 : view->page;
		break;
	case KEY_HOME:
		*row = 0;
		break;
	case KEY_END:
		*row = INT_MAX / 2;
		break;
	case '\f':
		screen_invalidate();
		break;
	}
}
