// SPDX-License-Identifier: GPL-2.0
/* A comparison as JSON, which Documentation/diff.md describes. */
#include "diff/functions.h"
#include "result/json_put.h"

#define DIFF_VERSION	1

/* Opens an object: a member called @key, or an element that has the name of @change. */
static void open_figures(struct writer *w, const char *key, const struct change *change)
{
	put_object(w, key);
	if (!key)
		put_string(w, "name", change->name);
	put_real(w, "old", value_or_nan(change->old));
	put_real(w, "new", value_or_nan(change->new));
	put_real(w, "change", change->delta);
	put_real(w, "percent", change->percent);
}

static void open_change(struct writer *w, const char *key, const struct change *change)
{
	open_figures(w, key, change);
	put_real(w, "noise", change->noise);
	put_flag(w, "beyond_noise", change_stands_out(change));
	if (change->excuse)
		put_string(w, "excuse", change->excuse);
}

static void put_functions(struct writer *w, const struct comparison *c, const struct change *node)
{
	g_autoptr(GArray) functions = compare_functions(c, node);

	put_string(w, "profile_event", comparison_profile_event(c));
	put_array(w, "functions");
	for_each_function_change(functions) {
		open_change(w, NULL, &each->change);
		if (each->line->file) {
			put_string(w, "file", each->line->file);
			put_count(w, "line", each->line->line);
		}
		if (each->caller)
			put_string(w, "caller", each->caller);
		if (each->library_call) {
			put_string(w, "library_call", each->library_call);
			put_string(w, "library_caller", each->library_caller);
		}
		put_end(w);
	}
	put_end(w);
}

static void put_changes(struct writer *w, const char *key, const struct comparison *c,
			const GArray *changes)
{
	put_array(w, key);
	for_each_change(changes) {
		open_change(w, NULL, change);
		put_flag(w, "failed", change_fails(c, change));
		if (changes == c->changes && comparison_profile_event(c))
			put_functions(w, c, change);
		put_end(w);
	}
	put_end(w);
}

static void put_unmatched(struct writer *w, const char *key, const struct run_totals *run)
{
	put_array(w, key);
	for_each_node(run->unmatched) {
		put_object(w, NULL);
		put_string(w, "name", node->name);
		put_real(w, "value", value_or_nan(metric_value(run->metrics, node, run->metric)));
		put_end(w);
	}
	put_end(w);
}

static void put_thread(struct writer *w, const struct comparison *c, unsigned int index)
{
	const struct thread *thread = c->new.result->threads->pdata[index];
	g_autoptr(GArray) changes = comparison_of_thread(c, index);

	put_object(w, NULL);
	put_string(w, "name", thread->name);
	put_array(w, "nodes");
	for_each_change(changes) {
		open_figures(w, NULL, change);
		put_end(w);
	}
	put_end(w);
	put_end(w);
}

void comparison_write_json(const struct comparison *c, bool per_thread, FILE *out)
{
	g_autoptr(GPtrArray) findings = comparison_findings(c);
	struct writer writer = writer_begin(out, false), *w = &writer;

	put_count(w, "diff_version", DIFF_VERSION);
	put_string(w, "metric", c->metric->name);
	put_flag(w, "more_is_better", c->gate.more_is_better);
	put_flag(w, "modelled", comparison_is_modelled(c));
	put_real(w, "fail_above", c->gate.percent);
	put_real(w, "floor", c->gate.floor);
	put_count(w, "old_runs", MAX(c->old.totals->nr_runs, 1));
	put_count(w, "new_runs", MAX(c->new.totals->nr_runs, 1));
	put_flag(w, "failed", comparison_count_failures(c));
	put_strings(w, "warnings", c->warnings);
	put_strings(w, "findings", findings);

	open_change(w, "total", &c->total);
	put_flag(w, "failed", change_fails(c, &c->total));
	open_change(w, "in_nodes", &c->in_nodes);
	put_end(w);
	open_change(w, "outside", &c->outside);
	put_end(w);
	put_node_names(w, "packets_at", c->new.graph.inputs);
	put_end(w);

	put_changes(w, "nodes", c, c->changes);
	put_changes(w, "empty_calls", c, c->empties);
	put_unmatched(w, "new_nodes", &c->new);
	put_unmatched(w, "vanished_nodes", &c->old);
	if (per_thread)
		put_array(w, "threads");
	for (unsigned int i = 0; per_thread && i < c->new.result->threads->len; i++)
		put_thread(w, c, i);
	writer_end(w);
}
