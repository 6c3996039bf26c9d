// SPDX-License-Identifier: GPL-2.0
#include "output/number.h"
#include "output/table.h"
#include "top/view.h"
#include "util/printable.h"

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
 * struct row - one node
 * @thread: which it ran on, or the sum of all
 * @node: in that thread
 * @key: its figure in the column that is sorted by, or NAN
 */
struct row {
	const struct thread *thread;
	const struct node *node;
	double key;
};

/**
 * struct sheet - all the rows and columns of an interval
 * @view: of them
 * @result: the interval, or its totals
 * @metrics: of @result
 * @nr_threads: that each of @result's stands for
 * @columns: of int: the SORT_* of each
 * @values: room for one row's metrics
 * @rows: of struct row
 */
struct sheet {
	const struct view *view;
	const struct result *result;
	struct metrics *metrics;
	unsigned int nr_threads;
	GArray *columns;
	struct bundle_value *values;
	GArray *rows;
};

static int nr_columns(const struct sheet *sheet)
{
	return sheet->columns->len;
}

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
static int compare_rows(const void *left, const void *right, void *data)
{
	const struct row *a = left, *b = right;
	const struct view *view = data;
	int order = 0;

	if (!view->by_name && isnan(a->key) != isnan(b->key))
		return isnan(a->key) ? 1 : -1;
	if (!view->by_name)
		order = (a->key < b->key) - (a->key > b->key);
	order = order ?: strverscmp(a->thread->name, b->thread->name) ?:
		strverscmp(a->node->name, b->node->name);
	return view->reverse ? -order : order;
}

static void sort_rows(struct sheet *sheet)
{
	for (unsigned int t = 0; t < sheet->result->threads->len; t++) {
		struct row row = { .thread = sheet->result->threads->pdata[t] };

		for (unsigned int i = 0; i < row.thread->nodes->len; i++) {
			row.node = row.thread->nodes->pdata[i];
			if (!name_matches(sheet->view->nodes.globs, row.node->name))
				continue;
			row.key = sort_value(key_of(sheet, sheet->view->sort), sheet->metrics,
					     row.node, sheet->values);
			g_array_append_val(sheet->rows, row);
		}
	}
	g_array_sort_with_data(sheet->rows, compare_rows, (void *)sheet->view);
}

static void add_metric(const struct sheet *sheet, struct table *table,
		       const struct node *node, unsigned int index)
{
	const struct metric *metric = &sheet->metrics->all[index];
	struct figure figure = node->busy.clocks;

	if (metric->bundle) {
		table_add_value(table, &sheet->values[index], metric->decimals);
		return;
	}
	if (index != METRIC_CLOCKS)
		figure = metrics_event(sheet->metrics, &node->busy,
				       index - METRIC_FIRST_EVENT);
	table_add_figure(table, &figure, node_was_busy(node));
}

static void add_row(const struct sheet *sheet, struct table *table,
		    const struct row *row)
{
	g_autofree char *name = g_strconcat(row->thread->name, " ", row->node->name, NULL);
	double seconds = (double)sheet->result->elapsed_ns / NSEC_PER_SEC;
	const struct node *node = row->node;

	table_add_row(table, sheet->view->by_thread ? name : node->name);
	table_add_number(table, 100 * node_busy_clocks(node) /
			 (seconds * sheet->result->tsc_hz * sheet->nr_threads), 1);
	table_add_word(table, spell_roughly(node->calls / seconds).text);
	table_add_word(table, spell_roughly(node->packets / seconds).text);
	table_add_number(table, node_vector_size(node), 1);
	table_add_scaled_figure(table, &node->busy.clocks, node_was_busy(node),
				clocks_to_ns(sheet->result, 1));
	metrics_values(sheet->metrics, node, sheet->values);
	for (int column = NR_RATES; column < nr_columns(sheet); column++)
		add_metric(sheet, table, node, key_of(sheet, column) - SORT_FIRST_METRIC);
}

static struct table *visible_table(const struct sheet *sheet, unsigned int nr_rows)
{
	const struct view *view = sheet->view;
	struct table *table = table_new("", view->by_thread ? "Thread and Node" : "Node");

	for (int column = 0; column < nr_columns(sheet); column++)
		table_add_column(table, heading_of(sheet, column));
	for (unsigned int i = 0; i < nr_rows; i++)
		add_row(sheet, table,
			&g_array_index(sheet->rows, struct row, view->first_row + i));
	return table;
}

/* Scrolls sideways as far as the sorted column needs. Returns how many fit. */
static int print_band(struct view *view, const struct table *table,
		      unsigned int width, GString *text)
{
	view->first_column = MIN(view->first_column, view->sort);
	for (;; view->first_column++) {
		int fitting;

		g_string_truncate(text, 0);
		fitting = table_print_band(table, width, view->first_column, text);
		if (view->first_column + fitting > view->sort)
			return fitting;
	}
}

static char *summarize(const struct sheet *sheet, int nr_rows, int fitting)
{
	const struct view *view = sheet->view;
	GString *text = g_string_new(NULL);

	g_string_printf(text, "By %s%s; rows %d-%d of %u",
			view->by_name ? "name" : heading_of(sheet, view->sort),
			view->reverse ? ", reversed" : "", view->first_row + !!nr_rows,
			view->first_row + nr_rows, sheet->rows->len);
	if (view->nodes.globs && !nr_rows)
		append(text, "; no node that ran matches --node");
	if (fitting < nr_columns(sheet))
		g_string_append_printf(text, "; columns %d-%d of %d",
				       view->first_column + 1,
				       view->first_column + fitting, nr_columns(sheet));
	return g_string_free(text, FALSE);
}

static int count_lines(const GString *text)
{
	int count = 0;

	for (size_t i = 0; i < text->len; i++)
		count += text->str[i] == '\n';
	return count;
}

/* Some bundles' columns mean nothing without them. */
static GString *footers(const struct sheet *sheet, unsigned int width)
{
	GString *text = g_string_new("\n");

	for (unsigned int i = 0; i < sheet->metrics->bundles->len; i++) {
		const struct bundle *bundle = sheet->metrics->bundles->pdata[i];

		for (const char *const *line = bundle->footer; *line; line++)
			text_wrap(text, *line, width);
	}
	return text;
}

/* Scrolls as far as the cursor needs, and notes what it is on. */
static void place_cursor(struct view *view, const GArray *rows)
{
	const struct row *row;

	view->cursor = MAX(MIN(view->cursor, (int)rows->len - 1), 0);
	view->first_row = CLAMP(view->first_row, view->cursor - view->page + 1, view->cursor);
	view->first_row = CLAMP(view->first_row, 0, (int)rows->len - view->page);
	view->node[0] = '\0';
	if (!rows->len)
		return;
	row = &g_array_index(rows, struct row, view->cursor);
	g_strlcpy(view->node, row->node->name, sizeof(view->node));
	view->thread = row->thread->serial;
}

static void fill_frame(struct view *view, const struct sheet *sheet,
		       unsigned int width, int height, struct frame *frame)
{
	g_autoptr(GString) footer = footers(sheet, width);
	g_autoptr(GString) text = g_string_new(NULL);
	g_autoptr(GPtrArray) marks = NULL;
	int room = height - MAX_HEADING_LINES - MIN(count_lines(footer) + 1, height / 3);
	int nr_rows = MIN((int)sheet->rows->len, MAX(room, 1)), fitting;
	struct table *table;

	view->page = nr_rows;
	place_cursor(view, sheet->rows);
	table = visible_table(sheet, nr_rows);
	fitting = print_band(view, table, width, text);
	frame->nr_headings = count_lines(text) - nr_rows;
	frame->cursor = nr_rows ? (int)frame->nr_headings + view->cursor - view->first_row : -1;
	frame->summary = summarize(sheet, nr_rows, fitting);

	append(text, footer->str);
	marks = table_legend(table);
	for (unsigned int i = 0; i < marks->len; i++)
		text_wrap(text, marks->pdata[i], width);
	frame->lines = g_strsplit(text->str, "\n", 0);
	table_free(table);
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

void view_render(struct view *view, const struct result *interval,
		 unsigned int width, unsigned int height, struct frame *frame)
{
	AUTO_RESULT struct result *totals = view->by_thread ? NULL : result_totals(interval);
	struct sheet sheet = {
		.view = view,
		.result = totals ?: interval,
		.metrics = metrics_new(interval),
		.nr_threads = !totals,
		.rows = g_array_new(FALSE, FALSE, sizeof(struct row)),
	};

	/* Threads that have ended stay in a measurement, but take no time. */
	for (unsigned int i = 0; totals && i < interval->threads->len; i++)
		sheet.nr_threads += !!((struct thread *)interval->threads->pdata[i])->elapsed_ns;
	sheet.values = g_new(struct bundle_value, sheet.metrics->count);
	sheet.columns = choose_columns(sheet.metrics);
	view->sort = CLAMP(view->sort, 0, nr_columns(&sheet) - 1);
	sort_rows(&sheet);
	if (view->open)
		view_render_node(view, sheet.result, width, height, frame);
	else
		fill_frame(view, &sheet, width, height, frame);

	g_array_unref(sheet.rows);
	g_array_unref(sheet.columns);
	g_free(sheet.values);
	metrics_free(sheet.metrics);
}

void frame_clear(struct frame *frame)
{
	g_strfreev(frame->lines);
	g_free(frame->summary);
}
