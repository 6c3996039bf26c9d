// SPDX-License-Identifier: GPL-2.0
/* Writing the document that Documentation/format.md describes, but for its nodes. */
#include "result/findings.h"
#include "result/json_writer.h"

static void put_thread_counts(struct writer *w, const struct thread *thread)
{
	open_with(w, "software", "{");
	for (unsigned int i = 0; i < w->result->parts->len; i++) {
		const struct part *part = result_part(w->result, i);

		if (part->set != SOFTWARE_SET)
			continue;
		quoted_key(w, w->keys[METRIC_FIRST_EVENT + part->event]);
		count_value(w, thread->software[part->position],
			    thread->software[part->position] != NOT_COUNTED);
	}
	close_with(w, '}');

	if (!thread->slots)
		return;
	put_count(w, "slots", thread->slots);
	open_with(w, "slots_by_metric", "[");
	for (unsigned int i = 0; i < PMCNODE_NR_METRICS; i++)
		count_value(w, thread->metrics[i], true);
	close_with(w, ']');
}

static void put_thread(struct writer *w, const struct thread *thread)
{
	struct bundle_value values[BUNDLE_MAX_COLUMNS];

	writer_new_line(w);
	put(w, "{");
	put_string(w, "name", thread->name);
	put_maybe(w, "tid", thread->tid, thread->tid);
	put_string(w, "program", thread->program);
	put_maybe(w, "pid", thread->pid, thread->pid);
	put_string(w, "lost", thread->lost);
	put_count(w, "elapsed_ns", thread->elapsed_ns);
	put_thread_counts(w, thread);

	open_with(w, "metrics", "{");
	for (unsigned int i = 0; i < w->metrics->bundles->len; i++) {
		const struct bundle *bundle = w->metrics->bundles->pdata[i];

		if (bundle->scopes & SCOPE_THREAD) {
			bundle_thread_values(bundle, thread, values);
			put_columns(w, bundle, values);
		}
	}
	close_with(w, '}');

	open_with(w, "nodes", "[");
	for (unsigned int i = 0; i < thread->nodes->len; i++)
		put_node(w, thread->nodes->pdata[i]);
	close_with(w, ']');
	close_with(w, '}');
}

static void put_system_row(struct writer *w, const struct system_row *row)
{
	struct bundle_value values[BUNDLE_MAX_COLUMNS];

	writer_new_line(w);
	put(w, "{");
	put_string(w, "unit", row->unit);
	put_count(w, "elapsed_ns", row->elapsed_ns);
	open_with(w, "events", "{");
	for (unsigned int i = 0; i < row->nr_counts; i++) {
		quoted_key(w, writer_quoted(w, row->counts[i].event));
		count_value(w, row->counts[i].count,
			    row->counts[i].count != NOT_COUNTED);
	}
	close_with(w, '}');

	open_with(w, "metrics", "{");
	for (unsigned int i = 0; i < w->metrics->bundles->len; i++) {
		const struct bundle *bundle = w->metrics->bundles->pdata[i];

		if (!strcmp(bundle->name, row->bundle)) {
			bundle_system_values(bundle, row, values);
			put_columns(w, bundle, values);
		}
	}
	close_with(w, '}');
	close_with(w, '}');
}

static void put_system(struct writer *w)
{
	g_autoptr(GHashTable) done = g_hash_table_new(g_str_hash, g_str_equal);
	const GPtrArray *rows = w->result->system;

	open_with(w, "system", "{");
	for (unsigned int first = 0; first < rows->len; first++) {
		const char *name = ((struct system_row *)rows->pdata[first])->bundle;

		if (!g_hash_table_add(done, (char *)name))
			continue;
		quoted_key(w, writer_quoted(w, name));
		put(w, "[");
		for (unsigned int i = first; i < rows->len; i++) {
			const struct system_row *row = rows->pdata[i];

			if (!strcmp(row->bundle, name))
				put_system_row(w, row);
		}
		close_with(w, ']');
	}
	close_with(w, '}');
}

static GList *sorted_keys(GHashTable *table)
{
	return g_list_sort(g_hash_table_get_keys(table), (GCompareFunc)strcmp);
}

static void put_node_scatter(struct writer *w, const char *node,
			     GHashTable *table)
{
	g_autoptr(GList) names = sorted_keys(table);

	writer_new_line(w);
	put(w, "{");
	put_string(w, "name", node);
	open_with(w, "metrics", "{");
	for (GList *name = names; name; name = name->next) {
		const struct series *series = g_hash_table_lookup(table,
								  name->data);

		quoted_key(w, writer_quoted(w, name->data));
		put(w, "[");
		count_value(w, series->scatter.intervals, true);
		real_value(w, series->scatter.error);
		close_with(w, ']');
	}
	close_with(w, '}');
	close_with(w, '}');
}

static void put_intervals(struct writer *w)
{
	const struct result_private *own = w->result->private;
	g_autoptr(GList) nodes = sorted_keys(own->scatter);

	open_with(w, "intervals", "{");
	put_count(w, "count", own->nr_intervals);
	open_with(w, "nodes", "[");
	for (GList *node = nodes; node; node = node->next)
		put_node_scatter(w, node->data,
				 g_hash_table_lookup(own->scatter, node->data));
	close_with(w, ']');
	close_with(w, '}');
}

static void put_machine(struct writer *w, const struct result *result)
{
	open_with(w, "machine", "{");
	put_string(w, "cpu", result->machine.cpu);
	put_string(w, "cpu_name", result->machine.cpu_name);
	put_string(w, "host", result->machine.host);
	put_string(w, "kernel", result->machine.kernel);
	put_flag(w, "modelled", result->machine.modelled);
	close_with(w, '}');
}

static void put_selection(struct writer *w, const struct result *result)
{
	open_with(w, "selection", "{");
	put_string(w, "events", result->selection.events);
	put_string(w, "bundles", result->selection.bundles);
	put_string(w, "cpus", result->selection.cpus);
	put_string(w, "threads", result->selection.threads);
	put_count(w, "rotate_ns", result->selection.rotate_ns);
	put_count(w, "sample", result->selection.sample);
	put_flag(w, "precise", result->selection.precise);
	put_flag(w, "histogram", result->selection.histogram);
	close_with(w, '}');
}

static void put_parts(struct writer *w, const struct result *result)
{
	open_with(w, "parts", "[");
	for (unsigned int i = 0; i < result->parts->len; i++) {
		const struct part *part = result_part(result, i);

		put(w, "{");
		put_string(w, "event", result->events->pdata[part->event]);
		put_set(w, part->set);
		put_count(w, "lane", part->position);
		close_with(w, '}');
	}
	close_with(w, ']');
}

static void put_document(struct writer *w, const struct result *result)
{
	g_autoptr(GPtrArray) findings = bundles_findings(w->metrics->bundles,
							 result);

	put(w, "{");
	put_count(w, "version", FORMAT_VERSION);
	put_maybe(w, "tsc_hz", result->tsc_hz, result->tsc_hz);
	put_maybe(w, "started_ns", result->started, result->started);
	put_count(w, "elapsed_ns", result->elapsed_ns);
	put_flag(w, "running", result->running);
	writer_new_line(w);
	put_machine(w, result);
	writer_new_line(w);
	put_selection(w, result);
	writer_new_line(w);
	put_strings(w, "events", result->events);
	writer_new_line(w);
	put_parts(w, result);
	writer_new_line(w);
	put_strings(w, "bundles", result->bundles);
	writer_new_line(w);
	open_with(w, "threads", "[");
	for (unsigned int i = 0; i < result->threads->len; i++)
		put_thread(w, result->threads->pdata[i]);
	close_with(w, ']');
	writer_new_line(w);
	put_system(w);
	writer_new_line(w);
	put_intervals(w);
	writer_new_line(w);
	put_strings(w, "findings", findings);
	close_with(w, '}');
	w->text->str[w->text->len - 1] = '\n';
}

static GString *write_document(const struct result *result, FILE *out,
			       bool one_line)
{
	struct writer w = {
		.result = result,
		.metrics = metrics_new(result),
		.text = g_string_new(NULL),
		.out = out,
		.line = one_line ? "" : "\n",
		.quoted = g_hash_table_new_full(NULL, NULL, NULL, g_free),
	};

	w.values = g_new(struct bundle_value, w.metrics->count);
	w.keys = g_new(const char *, w.metrics->count);
	for (unsigned int i = 0; i < w.metrics->count; i++)
		w.keys[i] = writer_quoted(&w, w.metrics->all[i].name);

	put_document(&w, result);
	if (out)
		writer_flush(&w);

	g_free(w.keys);
	g_free(w.values);
	g_hash_table_unref(w.quoted);
	metrics_free(w.metrics);
	return w.text;
}

void result_write_json(const struct result *result, FILE *out, bool one_line)
{
	g_string_free(write_document(result, out, one_line), TRUE);
}

char *result_to_json(const struct result *result)
{
	return g_string_free(write_document(result, NULL, false), FALSE);
}
