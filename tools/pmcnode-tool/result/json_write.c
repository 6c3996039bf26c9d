// SPDX-License-Identifier: GPL-2.0
/* Writing the document that Documentation/format.md describes. */
#include "result/findings.h"
#include "result/graph.h"
#include "result/histogram.h"
#include "result/json_put.h"
#include "result/marks.h"
#include "result/result_private.h"
#include "result/spikes.h"
#include "util/replace.h"

/**
 * struct source - what a document is made from
 * @result: what it holds
 * @metrics: of @result
 * @blank: the text of stats that have nothing, once there have been some
 */
struct source {
	const struct result *result;
	const struct metrics *metrics;
	GString *blank;
};

static void put_figure(struct writer *w, const struct figure *figure)
{
	const struct draws *draws = &figure->draws;
	const double sums[] = { draws->count, draws->squares, draws->products,
				draws->unit_squares };
	char text[G_ASCII_DTOSTR_BUF_SIZE];

	put_figure_fields(w, figure);
	if (!draws->count)
		return;
	put_real(w, "error", figure_error(figure));
	/* The sums nearly cancel, so they need every digit. */
	put_array(w, "draws");
	for (size_t i = 0; i < G_N_ELEMENTS(sums); i++)
		put_literal(w, NULL,
			    isfinite(sums[i]) ? g_ascii_dtostr(text, sizeof(text), sums[i]) : "null");
	put_end(w);
}

static void put_set(struct writer *w, int set)
{
	put_count(w, "set", set == SOFTWARE_SET ? NOT_COUNTED : (uint64_t)set);
}

static void put_event(struct writer *w, const struct source *s, const struct stats *stats,
		      unsigned int event)
{
	const struct metric *metric = event_metric(s->metrics, event);
	struct figure sum = metrics_event(s->metrics, stats, event);

	put_name(w, metric->name);
	put_object(w, NULL);
	put_figure(w, &sum);
	if (sum.measured && metric->nr_parts > 1) {
		put_array(w, "sets");
		for (unsigned int i = 0; i < metric->nr_parts; i++) {
			put_object(w, NULL);
			put_set(w, result_part(s->result, metric->parts[i])->set);
			put_figure(w, &stats->parts[metric->parts[i]]);
			put_end(w);
		}
		put_end(w);
	}
	put_end(w);
}

static void put_bars(struct writer *w, const char *key, const struct histograms *histograms,
		     enum histogram histogram)
{
	put_array(w, key);
	for (unsigned int i = 0; i < histogram_size(histogram); i++) {
		struct bucket bucket = histogram_bucket(histograms, histogram, i);

		if (!bucket.count)
			continue;
		put_array(w, NULL);
		put_count(w, NULL, bucket.low);
		put_count(w, NULL, bucket.high);
		put_count(w, NULL, bucket.count);
		put_end(w);
	}
	put_end(w);
}

static void put_slow_call(struct writer *w, const struct source *s, const struct slow_call *call)
{
	int set = SOFTWARE_SET;

	for (unsigned int i = 0; set == SOFTWARE_SET && i < s->result->parts->len; i++)
		if (call->counts[i] != NOT_COUNTED)
			set = result_part(s->result, i)->set;
	put_object(w, NULL);
	put_fields(w, slow_call_fields, call);
	put_set(w, set);
	put_object(w, "events");
	for (unsigned int i = 0; i < s->metrics->nr_events; i++)
		put_named_count(w, s->result->events->pdata[i],
				metrics_call_event(s->metrics, call, i));
	put_end(w);
	put_end(w);
}

static void put_histograms(struct writer *w, const struct source *s, const struct stats *stats)
{
	const struct histograms *histograms = stats->histograms;
	struct regression line = stats_regression(stats);

	put_object(w, "histogram");
	put_bars(w, "clocks", histograms, HISTOGRAM_CLOCKS);
	put_bars(w, "sizes", histograms, HISTOGRAM_SIZES);
	put_end(w);

	put_array(w, "slowest");
	for (unsigned int i = 0; i < histograms->nr_slowest; i++)
		put_slow_call(w, s, &histograms->slowest[i]);
	put_end(w);

	put_object(w, "fit");
	put_real(w, "per_call", line.per_call.value);
	put_real(w, "per_call_margin", line.per_call.margin);
	put_real(w, "per_packet", line.per_packet.value);
	put_real(w, "per_packet_margin", line.per_packet.margin);
	put_fields(w, regression_fields, &histograms->sums);
	put_end(w);
}

static void put_stats(struct writer *w, const struct source *s, const struct stats *stats)
{
	put_object(w, "clocks");
	put_figure(w, &stats->clocks);
	put_count(w, "max", stats->max ?: NOT_COUNTED);
	put_count(w, "packets_at_max", stats->max ? stats->packets_at_max : NOT_COUNTED);
	if (stats->max_at_most)
		put_count(w, "max_at_most", stats->max_at_most);
	for (unsigned int i = 0; stats->histograms && i < NR_PERCENTILES; i++)
		put_real(w, percentiles[i].name,
			 stats_percentile(stats, HISTOGRAM_CLOCKS, percentiles[i].permille));
	put_end(w);
	put_object(w, "events");
	for (unsigned int i = 0; i < s->metrics->nr_events; i++)
		put_event(w, s, stats, i);
	put_end(w);
	if (stats->histograms)
		put_histograms(w, s, stats);
}

static bool stats_are_blank(const struct result *result, const struct stats *stats)
{
	static const struct figure nothing;

	for (unsigned int i = 0; i < result->parts->len; i++)
		if (memcmp(&stats->parts[i], &nothing, sizeof(nothing)))
			return false;
	return !memcmp(&stats->clocks, &nothing, sizeof(nothing)) && !stats->max &&
	       !stats->max_at_most && !stats->histograms;
}

/* Most nodes have no empty calls, and the same text says so for each. */
static void put_empty(struct writer *w, const struct source *s, const struct stats *stats)
{
	bool blank = stats_are_blank(s->result, stats);
	size_t start = w->text->len;

	if (blank && s->blank->len) {
		append_bytes(w->text, s->blank->str, s->blank->len);
		return;
	}
	put_object(w, "empty");
	put_stats(w, s, stats);
	put_end(w);
	if (blank)
		append_bytes(s->blank, w->text->str + start, w->text->len - start);
}

/* The columns of each bundle that has @node, or else @thread, or else @row. */
static void put_columns(struct writer *w, const struct source *s, const struct node *node,
			const struct thread *thread, const struct system_row *row)
{
	struct bundle_value values[BUNDLE_MAX_COLUMNS];

	put_object(w, "metrics");
	for_each_bundle(s->metrics->bundles) {
		if (!(node ? bundle_node_values(bundle, node, values) :
		      thread ? bundle_thread_values(bundle, thread, values) :
			       bundle_system_values(bundle, row, values)))
			continue;
		for (unsigned int i = 0; i < bundle->nr_columns; i++) {
			put_name(w, bundle->columns[i].metric);
			put_real(w, NULL, value_or_nan(values[i]));
		}
	}
	put_end(w);
}

static void put_node(struct writer *w, const struct source *s, const struct node *node)
{
	put_object(w, NULL);
	put_fields(w, node_fields, node);
	put_stats(w, s, &node->busy);
	put_empty(w, s, &node->empty);
	put_profile(w, "profile", s->result, node->profile);
	put_columns(w, s, node, NULL, NULL);
	put_end(w);
}

static void put_counts(struct writer *w, const struct result *result, const uint64_t *counts)
{
	put_object(w, "events");
	for_each_string(result->events)
		put_named_count(w, string, *counts++);
	put_end(w);
}

static void put_spike(struct writer *w, const struct result *result, const struct spike *spike)
{
	enum cause_kind cause = spike_cause(result, spike);
	struct spike_count event;

	put_object(w, NULL);
	put_fields(w, spike_fields, spike);
	put_fields(w, call_fields, spike->call);
	put_object(w, "events");
	for (unsigned int i = 0; (event = spike_count(result, spike, i)).name; i++)
		put_named_count(w, event.name, event.count);
	put_end(w);
	put_string(w, "cause", cause == CAUSE_UNKNOWN ? NULL : cause_names[cause]);
	if (spike->usual) {
		put_object(w, "usual");
		put_fields(w, call_fields, spike->usual);
		put_counts(w, result, spike->usual->events);
		put_end(w);
	}
	put_end(w);
}

static void put_thread_counts(struct writer *w, const struct result *result,
			      const struct thread *thread)
{
	struct shares shares = thread_shares(result, thread);

	put_object(w, "whole");
	put_count(w, "clocks", thread->whole.clocks);
	put_count(w, "asleep", thread->whole.asleep);
	put_count(w, "waiting", thread->whole.waiting);
	put_object(w, "events");
	for (unsigned int i = 0; i < result->events->len; i++)
		put_named_count(w, result->events->pdata[i], whole_event(&thread->whole, i));
	put_end(w);
	put_end(w);

	put_object(w, "shares");
	put_real(w, "busy", shares.busy);
	put_real(w, "empty", shares.empty);
	put_real(w, "outside", shares.outside);
	put_real(w, "measuring", shares.measuring);
	put_end(w);

	put_object(w, "software");
	for (unsigned int i = 0; i < result->parts->len; i++) {
		const struct part *part = result_part(result, i);

		if (part->set == SOFTWARE_SET)
			put_named_count(w, result->events->pdata[part->event],
					thread->software[part->position]);
	}
	put_end(w);

	if (!thread->slots)
		return;
	put_array(w, "slots_by_metric");
	for (unsigned int i = 0; i < PMCNODE_NR_METRICS; i++)
		put_count(w, NULL, thread->metrics[i]);
	put_end(w);
}

static void put_thread(struct writer *w, const struct source *s, const struct thread *thread)
{
	put_object(w, NULL);
	put_fields(w, thread_fields, thread);
	put_thread_counts(w, s->result, thread);
	put_profile(w, "outside", s->result, thread->outside);
	put_columns(w, s, NULL, thread, NULL);
	if (thread->keeps_spikes) {
		put_array(w, "spikes");
		for_each_spike(thread->spikes)
			put_spike(w, s->result, spike);
		put_end(w);
		put_count(w, "spikes_lost", thread->spikes_lost);
	} else if (s->result->selection.slower_than_ns) {
		put_literal(w, "spikes", "null");
		put_literal(w, "spikes_lost", "null");
	}
	put_array(w, "nodes");
	for_each_node(thread->nodes)
		put_node(w, s, node);
	put_end(w);
	put_end(w);
}

static void put_system_rows(struct writer *w, const struct source *s, const char *bundle)
{
	put_name(w, bundle);
	put_array(w, NULL);
	for_each_row(s->result->system) {
		if (strcmp(row->bundle, bundle))
			continue;
		put_object(w, NULL);
		put_string(w, "unit", row->unit);
		put_count(w, "elapsed_ns", row->elapsed_ns);
		put_object(w, "events");
		for (unsigned int i = 0; i < row->nr_counts; i++)
			put_named_count(w, row->counts[i].event, row->counts[i].count);
		put_end(w);
		put_columns(w, s, NULL, NULL, row);
		put_end(w);
	}
	put_end(w);
}

/* Takes the series of one node from the start of @all, and returns how many there were. */
static unsigned int put_scatter(struct writer *w, const char *key, struct series **all,
				unsigned int length)
{
	unsigned int i;

	put_object(w, key);
	if (!key)
		put_string(w, "name", all[0]->node);
	put_object(w, "metrics");
	for (i = 0; i < length && all[i]->node == all[0]->node; i++) {
		put_name(w, all[i]->metric);
		put_array(w, NULL);
		put_count(w, NULL, all[i]->scatter.intervals);
		put_real(w, NULL, all[i]->scatter.error);
		put_end(w);
	}
	put_end(w);
	put_end(w);
	return i;
}

static void put_intervals(struct writer *w, const struct result *result)
{
	g_autoptr(GPtrArray) list = set_values(result->private->scatter);
	struct series **all = (struct series **)list->pdata;
	unsigned int done = 0;

	put_object(w, "intervals");
	put_count(w, "count", result->private->nr_intervals);
	if (list->len && !strcmp(all[0]->node, SCATTER_GRAPH))
		done = put_scatter(w, "graph", all, list->len);
	put_array(w, "nodes");
	while (done < list->len)
		done += put_scatter(w, NULL, all + done, list->len - done);
	put_end(w);
	put_end(w);
}

/* What casts doubt on the counts. Only "marks" is there when there is nothing to say. */
static void put_doubts(struct writer *w, const struct source *s)
{
	g_autoptr(GPtrArray) missed = g_ptr_array_new(), unread = g_ptr_array_new();
	g_autoptr(GArray) marks = result_marks(s->result, s->metrics);
	const struct result *result = s->result;

	put_array(w, "marks");
	for_each_mark(marks) {
		put_object(w, NULL);
		put_string(w, "cause", mark_causes[mark->cause].name);
		put_fields(w, mark_fields, mark);
		put_end(w);
		if (mark->cause == MARK_MISSED && mark->node)
			g_ptr_array_add(missed, (char *)mark->node);
		if (mark->cause == MARK_UNREAD && mark->detail)
			g_ptr_array_add(unread, (char *)mark->detail);
	}
	put_end(w);
	if (missed->len)
		put_strings(w, "missed_nodes", missed);
	if (unread->len)
		put_strings(w, "unread_objects", unread);
	if (result->suspect_events->len)
		put_strings(w, "suspect_events", result->suspect_events);
	if (!g_hash_table_size(result->errata))
		return;
	put_object(w, "errata");
	for_each_string(result->events) {
		if (g_hash_table_contains(result->errata, string)) {
			put_name(w, string);
			put_string(w, NULL, g_hash_table_lookup(result->errata, string));
		}
	}
	put_end(w);
}

static void put_description(struct writer *w, const struct result *result)
{
	put_count(w, "version", FORMAT_VERSION);
	put_fields(w, result_fields, result);
	put_object(w, "machine");
	put_fields(w, machine_fields, result);
	put_end(w);
	put_object(w, "selection");
	put_fields(w, selection_fields, result);
	put_end(w);
	put_strings(w, "events", result->events);
	put_array(w, "parts");
	for (unsigned int i = 0; i < result->parts->len; i++) {
		const struct part *part = result_part(result, i);

		put_object(w, NULL);
		put_string(w, "event", result->events->pdata[part->event]);
		put_set(w, part->set);
		put_count(w, "lane", part->position);
		put_end(w);
	}
	put_end(w);
	put_strings(w, "bundles", result->bundles);
}

static void put_graph(struct writer *w, const struct metrics *metrics, const struct graph *graph)
{
	g_autofree struct bundle_value *values = graph_values(graph, metrics, graph->nodes);

	put_object(w, "graph");
	put_node_names(w, "packets_at", graph->inputs);
	put_count(w, "packets", graph->packets);
	put_real(w, "packets_per_second",
		 (double)graph->packets * NSEC_PER_SEC / graph->totals->elapsed_ns);
	put_object(w, "per_packet");
	for (unsigned int i = 0; i < METRIC_FIRST_EVENT + metrics->nr_events; i++) {
		put_name(w, metrics->all[i].name);
		put_real(w, NULL, value_or_nan(values[i]));
	}
	put_end(w);
	put_end(w);
}

static char *write_document(const struct result *result, FILE *out, bool one_line)
{
	AUTO_METRICS struct metrics *metrics = metrics_new(result);
	AUTO_GRAPH struct graph graph = graph_of(result);
	g_autoptr(GPtrArray) findings = findings_with_totals(metrics->bundles, result,
							     graph.totals, NULL);
	g_autoptr(GHashTable) done = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GString) blank = g_string_new(NULL);
	struct source source = { result, metrics, blank };
	struct writer w = writer_begin(out, one_line);

	put_description(&w, result);
	put_doubts(&w, &source);
	put_graph(&w, metrics, &graph);
	put_array(&w, "threads");
	for_each_thread(result->threads)
		put_thread(&w, &source, thread);
	put_end(&w);
	put_object(&w, "system");
	for_each_row(result->system)
		if (g_hash_table_add(done, (char *)row->bundle))
			put_system_rows(&w, &source, row->bundle);
	put_end(&w);
	put_intervals(&w, result);
	put_strings(&w, "findings", findings);
	return writer_end(&w);
}

void result_write_json(const struct result *result, FILE *out, bool one_line)
{
	write_document(result, out, one_line);
}

bool result_save(const struct result *result, const char *path, GError **error)
{
	struct replacement *file = replacement_open(path, error);
	bool done;

	if (!file)
		return false;
	result_write_json(result, file->out, false);
	done = replacement_commit(file, error);
	replacement_free(file);
	return done;
}

char *result_to_json(const struct result *result)
{
	return write_document(result, NULL, false);
}
