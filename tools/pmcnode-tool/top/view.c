// SPDX-License-Identifier: GPL-2.0
/* top's table of nodes, and the profile of the one that Enter has opened. */
#include "output/section.h"
#include "result/whole.h"
#include "top/view.h"

/* The columns that every interval has, by SORT_*. The result's metrics follow. */
#define NR_RATES	(SORT_NS + 1)

static const char *const rate_headings[NR_RATES] = {
	[SORT_BUSY] = "% Time",
	[SORT_CALLS] = "Calls/s",
	[SORT_PACKETS] = "Packets/s",
	[SORT_VECTOR] = "Packets/Call",
	[SORT_NS] = "ns/Packet",
};

/**
 * struct sheet - all the rows and columns of an interval
 * @view: of them
 * @result: the interval, or its totals
 * @metrics: of @result
 * @nr_threads: that each of @result's stands for
 * @columns: of int: the SORT_* of each
 * @rows: of struct ranked
 */
struct sheet {
	const struct view *view;
	const struct result *result;
	struct metrics *metrics;
	unsigned int nr_threads;
	GArray *columns;
	GArray *rows;
};

static int key_of(const struct sheet *sheet, int column)
{
	return g_array_index(sheet->columns, int, column);
}

static const char *heading_of(const struct sheet *sheet, int column)
{
	int metric = key_of(sheet, column) - SORT_FIRST_METRIC;

	if (metric < 0)
		return rate_headings[column];
	return metric == METRIC_CLOCKS ? "Clocks/Packet" : sheet->metrics->all[metric].heading;
}

static GArray *choose_columns(const struct metrics *metrics)
{
	GArray *columns = g_array_new(FALSE, FALSE, sizeof(int));

	for (int key = 0; key < NR_RATES; key++)
		g_array_append_val(columns, key);
	for (unsigned int i = 0; i < metrics->count; i++)
		if (metrics_shows(metrics, i) &&
		    strcmp(metrics->all[i].heading, rate_headings[SORT_VECTOR]))
			g_array_append_vals(columns, &(int){ SORT_FIRST_METRIC + i }, 1);
	return columns;
}

/* Rows with no figure go last, in either direction. */
static int compare_reversed(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;

	return !!isnan(a->value) - !!isnan(b->value) ?: compare_ranked(b, a);
}

static void add_metric(struct table *table, const struct metrics *metrics, const struct node *node,
		       unsigned int index)
{
	if (metrics->all[index].bundle) {
		table_add_value(table, metric_value(metrics, node, index),
				metrics->all[index].decimals);
	} else {
		struct figure figure = metric_figure(metrics, &node->busy, index);

		table_add_figure(table, &figure, node_was_busy(node), 1);
	}
}

/* One stall in a sampled call can put the estimates above all the time that there was. */
static struct bundle_value time_percent(const struct sheet *sheet, const struct ranked *row)
{
	struct node_sum all = thread_node_clocks(row->thread, true);
	double elapsed = sheet->result->elapsed_ns / clocks_to_ns(sheet->result, 1) *
			 sheet->nr_threads;

	if (all.sum <= elapsed)
		all = (struct node_sum){ .sum = elapsed };
	return node_percent(row->node, false, &all);
}

static void add_row(const struct sheet *sheet, struct table *table, const struct ranked *row)
{
	g_autofree char *name = g_strconcat(row->thread->name, " ", row->node->name, NULL);
	double seconds = (double)sheet->result->elapsed_ns / NSEC_PER_SEC;
	const struct node *node = row->node;

	table_add_row(table, sheet->view->by_thread ? name : node->name);
	table_add_value(table, time_percent(sheet, row), 1);
	table_add_word(table, spell_roughly(node->calls / seconds).text);
	table_add_word(table, spell_roughly(node->packets / seconds).text);
	table_add_number(table, node_vector_size(node), 1);
	table_add_figure(table, &node->busy.clocks, node_was_busy(node),
			 clocks_to_ns(sheet->result, 1));
	for (int column = NR_RATES; column < (int)sheet->columns->len; column++)
		add_metric(table, sheet->metrics, node, key_of(sheet, column) - SORT_FIRST_METRIC);
}

/* Scrolls sideways as far as the sorted column needs. Returns how many fit. */
static int print_band(struct view *view, const struct table *table, GString *text)
{
	view->first_column = MIN(view->first_column, view->sort);
	for (;; view->first_column++) {
		int fitting;

		g_string_truncate(text, 0);
		fitting = table_print_band(table, screen_width(), view->first_column, text);
		if (view->first_column + fitting > view->sort)
			return fitting;
	}
}

static void put_summary(const struct sheet *sheet, int nr_rows, int fitting)
{
	const struct view *view = sheet->view;
	g_autoptr(GString) text = g_string_new(NULL);

	g_string_printf(text, "By %s%s; rows %d-%d of %u",
			view->by_name ? "name" : heading_of(sheet, view->sort),
			view->reverse ? ", reversed" : "", view->first_row + !!nr_rows,
			view->first_row + nr_rows, sheet->rows->len);
	if (view->nodes.globs && !nr_rows)
		append(text, "; no node that ran matches --node");
	if (fitting < (int)sheet->columns->len)
		g_string_append_printf(text, "; columns %d-%d of %d",
				       view->first_column + 1,
				       view->first_column + fitting, (int)sheet->columns->len);
	screen_put(SUMMARY_ROW, A_NORMAL, text->str, 1);
}

static GString *legend_of(const struct table *table)
{
	g_autoptr(GPtrArray) lines = table_legend(table);
	GString *text = g_string_new("\n");

	for_each_string(lines)
		text_wrap(text, string, screen_width());
	return text;
}

/* How many of @nr_rows fit in @height, between the headings and the legend of @table. */
static int rows_that_fit(const struct table *table, int nr_rows, int height)
{
	g_autoptr(GString) legend = legend_of(table);
	int room = height - MAX_HEADING_LINES - MIN(count_lines(legend->str) + 1, height / 3);

	return MIN(nr_rows, MAX(room, 1));
}

/* Shows @count of the rows in @band, from @first on. Return: where on the screen they begin. */
static int put_band(const struct table *table, const char *band, int y, int first, int count)
{
	int nr_headings = count_lines(band) - table->names->len;
	g_autoptr(GString) legend = legend_of(table);

	band = screen_put(y, A_REVERSE, band, nr_headings);
	while (first--)
		band = strchr(band, '\n') + 1;
	screen_put(y + nr_headings, A_NORMAL, band, count);
	screen_put(y + nr_headings + count, A_NORMAL, legend->str, LINES);
	return y + nr_headings;
}

/* Scrolls as far as the cursor needs, and notes what it is on. */
static void place_cursor(struct view *view, const GArray *rows)
{
	const struct ranked *row;

	view->cursor = MAX(MIN(view->cursor, (int)rows->len - 1), 0);
	view->first_row = CLAMP(view->first_row, view->cursor - view->page + 1, view->cursor);
	view->first_row = CLAMP(view->first_row, 0, (int)rows->len - view->page);
	view->node[0] = '\0';
	if (!rows->len)
		return;
	row = &g_array_index(rows, struct ranked, view->cursor);
	g_strlcpy(view->node, row->node->name, sizeof(view->node));
	view->thread = row->thread->serial;
}

static void put_sheet(struct view *view, const struct sheet *sheet, int y, int height)
{
	struct table *table = table_new("", view->by_thread ? "Thread and Node" : "Node");
	g_autoptr(GString) band = g_string_new(NULL);

	/* Some bundles' columns mean nothing without their footers. */
	for_each_bundle(sheet->metrics->bundles)
		for (const char *const *line = bundle->footer; *line; line++)
			table_add_footer(table, *line);
	view->page = rows_that_fit(table, sheet->rows->len, height);
	place_cursor(view, sheet->rows);
	for (unsigned int column = 0; column < sheet->columns->len; column++)
		table_add_column(table, heading_of(sheet, column));
	for (int row = view->first_row; row < view->first_row + view->page; row++)
		add_row(sheet, table, &g_array_index(sheet->rows, struct ranked, row));
	put_summary(sheet, view->page, print_band(view, table, band));
	y = put_band(table, band->str, y, 0, view->page) + view->cursor - view->first_row;
	if (view->page)
		mvchgat(y, 0, -1, A_BOLD | A_UNDERLINE, 0, NULL);
	table_free(table);
}

/* Return: whether the node has samples in @thread. */
static bool put_profile(struct view *view, const struct result *result, const struct thread *thread,
			int y, int height)
{
	struct table *table = profile_table(result, thread, (char *[]){ view->node, NULL }, false);
	g_autoptr(GString) band = g_string_new(NULL);
	int nr_rows = table->names->len;

	if (nr_rows) {
		view->page = rows_that_fit(table, nr_rows, height);
		view->first_line = CLAMP(view->first_line, 0, nr_rows - view->page);
		table_print_band(table, screen_width(), 0, band);
		put_band(table, band->str, y, view->first_line, view->page);
	}
	table_free(table);
	return nr_rows;
}

static void put_node(struct view *view, const struct result *result, int y, int height)
{
	g_autofree char *name = text_printable(view->node), *summary = NULL;
	bool profiled = result->selection.profile, found = false;

	for_each_thread(result->threads)
		if (profiled && !found && thread->serial == view->thread)
			found = put_profile(view, result, thread, y, height);
	summary = g_strdup_printf(found ? "Inside %s, in the last interval" :
				  profiled ? "%s had no sample in the last interval" :
				  "To see inside %s, run top or start with --profile", name);
	screen_put(SUMMARY_ROW, A_NORMAL, summary, 1);
}

bool view_check(struct view *view, const struct result *snapshot, GError **error)
{
	AUTO_METRICS struct metrics *metrics = metrics_new(snapshot);
	g_autoptr(GArray) columns = choose_columns(metrics);
	int key = node_choice_key(&view->nodes, metrics);

	if (!node_choice_check_sort(&view->nodes, snapshot, error))
		return false;
	view->by_name = key == SORT_NAME;
	if (view->by_name)
		return true;
	for (view->sort = 0; view->sort < (int)columns->len; view->sort++)
		if (key == g_array_index(columns, int, view->sort))
			return true;
	return fail_usage(error, "--sort: top does not show that column; use 'pmcnode-tool show'");
}

void view_draw_table(struct view *view, const struct result *interval, int y, int height)
{
	AUTO_RESULT struct result *totals = view->by_thread ? NULL : result_totals(interval);
	AUTO_METRICS struct metrics *metrics = metrics_new(interval);
	g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(struct ranked));
	g_autoptr(GArray) columns = choose_columns(metrics);
	struct sheet sheet = { view, totals ?: interval, metrics, !totals, columns, rows };

	/* Threads that have ended stay in a measurement, but take no time. */
	for_each_thread(interval->threads)
		sheet.nr_threads += totals && thread->elapsed_ns;
	view->sort = CLAMP(view->sort, 0, (int)columns->len - 1);
	for_each_thread(sheet.result->threads)
		rank_nodes(rows, thread, view->nodes.globs,
			   view->by_name ? SORT_NAME : key_of(&sheet, view->sort), metrics);
	g_array_sort(rows, view->reverse ? compare_reversed : compare_ranked);
	if (view->open)
		put_node(view, sheet.result, y, height);
	else
		put_sheet(view, &sheet, y, height);
}
