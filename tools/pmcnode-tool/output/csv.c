// SPDX-License-Identifier: GPL-2.0
/*
 * A result as CSV: its nodes, or its spikes. The columns depend on the selection
 * alone, so the rows of many intervals go under one header. One walk writes the
 * header and the rows, which keeps them in step: each field has its column's name.
 */
#include "output/section.h"
#include "result/histogram.h"

/**
 * struct csv - one table on its way out
 * @result: what it holds
 * @metrics: of @result
 * @spikes: it lists those, and not nodes
 * @separator: between fields
 * @out: where to
 * @text: the row so far
 * @header: fields are written as their names
 * @prefix: goes before each name
 * @by_node: from a node's name to a GSList of the marks that have it
 * @wide: the other marks, which have no node or a glob
 * @shown: those that a row has had
 */
struct csv {
	const struct result *result;
	const struct metrics *metrics;
	bool spikes;
	char separator;
	FILE *out;
	GString *text;
	bool header;
	const char *prefix;
	GHashTable *by_node;
	GSList *wide;
	GHashTable *shown;
};

/* What one row is of. @name is a node's, and all from there on may be NULL. */
struct row {
	const char *scope;
	const struct thread *thread;
	const char *name;
	const struct node *node;
	const struct system_row *system;
	const struct spike *spike;
	const struct mark *mark;
};

/* Adds @text, made printable, as a field that no spreadsheet will evaluate. */
static void put_field(struct csv *csv, const char *text)
{
	g_autofree char *printable = text_printable(text);
	char first = printable[strspn(printable, " ")];
	bool quoted = strpbrk(printable, ",;\"") || strchr(printable, csv->separator);

	append(csv->text, quoted ? "\"" : "");
	if (first && strchr("=+-@", first))
		append(csv->text, "'");
	for (const char *c = printable; *c; c++)
		append_bytes(csv->text, *c == '"' ? "\"\"" : c, *c == '"' ? 2 : 1);
	append(csv->text, quoted ? "\"" : "");
}

/* Return: whether the field's value is to follow. */
static bool begin_field(struct csv *csv, const char *name, const char *suffix)
{
	char *joined;

	g_string_append_c(csv->text, csv->separator);
	if (!csv->header)
		return true;
	joined = g_strconcat(csv->prefix, name, suffix, NULL);
	put_field(csv, joined);
	g_free(joined);
	return false;
}

/* NULL, NOT_COUNTED and a number that is not finite are empty fields. */
static void csv_text(struct csv *csv, const char *name, const char *text)
{
	if (begin_field(csv, name, "") && text)
		put_field(csv, text);
}

static void csv_count(struct csv *csv, const char *name, const char *suffix, uint64_t count)
{
	if (begin_field(csv, name, suffix) && count != NOT_COUNTED)
		append_count(csv->text, count);
}

static void csv_real(struct csv *csv, const char *name, const char *suffix, double real)
{
	if (begin_field(csv, name, suffix) && isfinite(real))
		append_real(csv->text, real);
}

static void csv_thread(struct csv *csv, const struct thread *thread, const char *name)
{
	csv_text(csv, "source", csv->result->machine.modelled ? "modelled" : "measured");
	csv_text(csv, "program", thread->program);
	csv_count(csv, "pid", "", thread->pid ?: NOT_COUNTED);
	csv_text(csv, "thread", name);
	csv_count(csv, "tid", "", thread->tid ?: NOT_COUNTED);
}

static uint64_t count_if(bool known, uint64_t count)
{
	return known ? count : NOT_COUNTED;
}

/* @stats is NULL in a row with no node. */
static struct figure figure_of(const struct csv *csv, const struct stats *stats,
			       unsigned int metric)
{
	return stats ? metric_figure(csv->metrics, stats, metric) : (struct figure){};
}

static void put_histograms(struct csv *csv, const struct stats *stats)
{
	struct regression line = stats_regression(stats);

	for (unsigned int i = 0; i < NR_PERCENTILES; i++)
		csv_real(csv, "clocks.", percentiles[i].name,
			 stats_percentile(stats, HISTOGRAM_CLOCKS, percentiles[i].permille));
	csv_real(csv, "fit", ".per_call", line.per_call.value);
	csv_real(csv, "fit", ".per_call_margin", line.per_call.margin);
	csv_real(csv, "fit", ".per_packet", line.per_packet.value);
	csv_real(csv, "fit", ".per_packet_margin", line.per_packet.margin);
}

static void put_stats(struct csv *csv, const struct stats *stats, bool busy)
{
	static const struct stats nothing;
	const struct stats *known = stats ?: &nothing;

	csv->prefix = busy ? "" : "empty.";
	for (unsigned int i = 0; i <= csv->metrics->nr_events; i++) {
		const char *name = csv->metrics->all[i].name;
		struct figure figure = figure_of(csv, stats, i);
		bool measured = figure.measured, net = measured && figure.has_net;

		figure.has_self = false;
		csv_count(csv, name, "", count_if(measured, figure.count));
		csv_count(csv, name, ".net", count_if(net, figure.net));
		csv_count(csv, name, ".calls", count_if(measured, figure.calls));
		if (busy) {
			csv_count(csv, name, ".packets", count_if(measured, figure.packets));
			csv_count(csv, name, ".noise", count_if(net, figure.noise));
			csv_real(csv, name, ".per_packet", figure_value(&figure) / figure.packets);
		}
		if (i != METRIC_CLOCKS)
			continue;
		csv_count(csv, name, ".max", count_if(known->max, known->max));
		if (busy)
			csv_count(csv, name, ".packets_at_max",
				  count_if(known->max, known->packets_at_max));
		if (busy && csv->result->selection.histogram)
			put_histograms(csv, known);
	}
	csv->prefix = "";
}

/* These come late in a row, so that no earlier column has moved. */
static void put_selves(struct csv *csv, const struct stats *stats, bool busy)
{
	csv->prefix = busy ? "" : "empty.";
	for (unsigned int i = 0; i <= csv->metrics->nr_events; i++) {
		const char *name = csv->metrics->all[i].name;
		struct figure figure = figure_of(csv, stats, i);

		csv_count(csv, name, ".self", count_if(figure.has_self, figure.self));
		if (busy)
			csv_real(csv, name, ".error", figure.measured ? figure_error(&figure) :
				 NAN);
	}
	csv->prefix = "";
}

static void put_counts(struct csv *csv, const struct row *row)
{
	const struct system_row *system = row->system;
	const struct thread *thread = row->thread;
	const struct node *node = row->node;

	csv_count(csv, "started_ns", "", csv->result->started ?: NOT_COUNTED);
	csv_count(csv, "elapsed_ns", "", csv->result->elapsed_ns);
	csv_thread(csv, thread, thread->name);
	csv_text(csv, "lost", thread->lost);
	csv_text(csv, "node", row->name);
	csv_count(csv, "calls", "", node ? node->calls : NOT_COUNTED);
	csv_count(csv, "empty_calls", "", node ? node->empty_calls : NOT_COUNTED);
	csv_count(csv, "packets", "", node ? node->packets : NOT_COUNTED);
	csv_count(csv, "suspends", "", node ? node->suspends : NOT_COUNTED);
	csv_count(csv, "dropped", "", node ? node->dropped : NOT_COUNTED);
	csv_count(csv, "torn", "", node ? node->torn : NOT_COUNTED);
	put_stats(csv, node ? &node->busy : NULL, true);
	put_stats(csv, node ? &node->empty : NULL, false);
	for_each_bundle(csv->metrics->bundles) {
		struct bundle_value values[BUNDLE_MAX_COLUMNS];
		bool has = node ? bundle_node_values(bundle, node, values) :
			   system ? bundle_system_values(bundle, system, values) :
			   thread->nodes && bundle_thread_values(bundle, thread, values);

		for (unsigned int i = 0; i < bundle->nr_columns; i++)
			csv_real(csv, bundle->columns[i].metric, "", has ? value_or_nan(values[i]) :
				 NAN);
	}
	csv_text(csv, "unit", system ? system->unit : NULL);
	put_selves(csv, node ? &node->busy : NULL, true);
	put_selves(csv, node ? &node->empty : NULL, false);
}

/* With no @spike, it is for a thread that lost some or for a mark. */
static void put_spike(struct csv *csv, const struct row *row)
{
	const struct thread *thread = row->thread;
	const struct spike *spike = row->spike;
	const struct result *result = csv->result;
	const struct call *call = spike ? spike->call : NULL, *usual = spike ? spike->usual : NULL;
	enum cause_kind cause = spike ? spike_cause(result, spike) : CAUSE_UNKNOWN;

	csv_thread(csv, thread, spike && spike->thread ? spike->thread : thread->name);
	csv_count(csv, "lost", "", count_if(!spike && !row->mark, thread->spikes_lost));
	csv_text(csv, "node", row->name);
	csv_count(csv, "unix_ns", "", spike ? spike->unix_ns : NOT_COUNTED);
	csv_text(csv, "time", spike ? spell_time(spike->unix_ns).text : NULL);
	csv_text(csv, "cause", cause == CAUSE_UNKNOWN ? NULL : cause_names[cause]);
	csv_count(csv, "suspended", "", spike ? spike->partial : NOT_COUNTED);
	csv_real(csv, "ns", "", call ? round(clocks_to_ns(result, call->clocks)) : NAN);
	csv_count(csv, SWITCHES_KEY, "", spike ? spike->switches : NOT_COUNTED);
	csv_count(csv, FAULTS_KEY, "", spike ? spike->faults : NOT_COUNTED);
	csv_count(csv, "clocks", "", call ? call->clocks : NOT_COUNTED);
	csv_count(csv, "clocks", ".usual", usual ? usual->clocks : NOT_COUNTED);
	csv_count(csv, "packets", "", call ? call->packets : NOT_COUNTED);
	csv_count(csv, "packets", ".usual", usual ? usual->packets : NOT_COUNTED);
	for (unsigned int i = 0; i < result->events->len; i++) {
		const char *event = result->events->pdata[i];

		/* The two that every spike has are not repeated. */
		if (strcmp(event, SWITCHES_KEY) && strcmp(event, FAULTS_KEY))
			csv_count(csv, event, "", call ? call->events[i] : NOT_COUNTED);
		csv_count(csv, event, ".usual", usual ? usual->events[i] : NOT_COUNTED);
	}
}

static void index_marks(struct csv *csv, const GArray *marks)
{
	for (unsigned int i = marks->len; i--;) {
		struct mark *mark = &g_array_index(marks, struct mark, i);
		void *later = NULL;

		if (!mark->node || (mark->cause == MARK_MISSED && strpbrk(mark->node, "*?["))) {
			csv->wide = g_slist_prepend(csv->wide, mark);
			continue;
		}
		g_hash_table_steal_extended(csv->by_node, mark->node, NULL, &later);
		g_hash_table_insert(csv->by_node, (char *)mark->node,
				    g_slist_prepend(later, mark));
	}
}

static void show_mark(struct csv *csv, GString *cell, const struct mark *mark)
{
	append_item(cell, " ", "%s", mark_causes[mark->cause].name);
	if (mark->amount)
		g_string_append_printf(cell, "=%" PRIu64, mark->amount);
	g_hash_table_add(csv->shown, (void *)mark);
}

/* Those that touch the row's node, or with no node its thread. */
static void put_marks(struct csv *csv, const struct row *row)
{
	GSList *lists[] = { csv->wide,
			    row->name ? g_hash_table_lookup(csv->by_node, row->name) : NULL };
	g_autoptr(GString) cell = g_string_new(NULL);

	if (row->mark)
		show_mark(csv, cell, row->mark);
	for (size_t i = 0; !row->mark && row->thread->name && i < G_N_ELEMENTS(lists); i++)
		for (GSList *link = lists[i]; link; link = link->next)
			if (mark_touches(link->data, row->thread, row->name))
				show_mark(csv, cell, link->data);
	csv_text(csv, "marks", cell->str);
}

static void put_row(struct csv *csv, struct row row)
{
	g_string_assign(csv->text, row.scope);
	(csv->spikes ? put_spike : put_counts)(csv, &row);
	put_marks(csv, &row);
	append(csv->text, "\n");
	fwrite(csv->text->str, 1, csv->text->len, csv->out);
}

static void put_nodes(struct csv *csv, const struct node_choice *choice)
{
	struct bundle_value values[BUNDLE_MAX_COLUMNS];

	for_each_thread(csv->result->threads) {
		g_autoptr(GPtrArray) nodes = node_choice_apply(choice, csv->metrics, thread);
		bool own_row = thread->lost && !nodes->len;

		for_each_node(nodes)
			put_row(csv, (struct row){ "node", thread, node->name, .node = node });
		for_each_bundle(csv->metrics->bundles)
			own_row |= bundle_thread_values(bundle, thread, values) &&
				   values_any_known(bundle, values);
		if (own_row)
			put_row(csv, (struct row){ "thread", .thread = thread });
	}
	for_each_row(csv->result->system)
		put_row(csv, (struct row){ "system", &(struct thread){}, .system = row });
}

static void put_spikes(struct csv *csv, const struct node_choice *choice)
{
	g_autoptr(GArray) list = spike_list(csv->result, choice->globs);

	for_each_listed(list)
		put_row(csv, (struct row){
			"spike", each->thread, each->spike->node, .spike = each->spike });
	for_each_thread(csv->result->threads)
		if (thread->spikes_lost)
			put_row(csv, (struct row){ "thread", .thread = thread });
}

void write_csv(const struct result *result, const struct output *output, FILE *out)
{
	AUTO_METRICS struct metrics *metrics = metrics_new(result);
	g_autoptr(GArray) marks = result_marks(result, metrics);
	g_autoptr(GHashTable) shown = g_hash_table_new(NULL, NULL), by_node =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_slist_free);
	g_autoptr(GString) text = g_string_new(NULL);
	struct csv csv = { result, metrics, output->spikes, output->separator ?: ',', out, text,
			   .header = true, .prefix = "", .by_node = by_node, .shown = shown };

	index_marks(&csv, marks);
	if (!output->continued)
		put_row(&csv, (struct row){ "scope", .thread = &(struct thread){} });
	csv.header = false;
	(output->spikes ? put_spikes : put_nodes)(&csv, &output->nodes);
	for_each_mark(marks) {
		struct thread thread = { mark->thread, .tid = mark->tid };

		if (!g_hash_table_contains(shown, mark) &&
		    (!mark->node || name_matches(output->nodes.globs, mark->node)))
			put_row(&csv, (struct row){ "mark", &thread, mark->node, .mark = mark });
	}
	g_slist_free(csv.wide);
}
