// SPDX-License-Identifier: GPL-2.0
/* Reading the document, but for its nodes. */
#include <math.h>

#include "result/json_reader.h"

#define MAX_EVENTS	8192
#define MAX_PARTS	16384
#define MAX_BUNDLES	1024
#define MAX_SYSTEM_ROWS	4096

static void read_thread_counts(struct reader *r, struct json_object *object,
			       struct thread *thread)
{
	struct json_object *software = get_object(r, object, "software");
	struct json_object *slots = get_array(r, object, "slots_by_metric");

	for (unsigned int i = 0; i < r->result->parts->len; i++) {
		const struct part *part = result_part(r->result, i);
		const char *name = r->result->events->pdata[part->event];

		if (part->set == SOFTWARE_SET)
			thread->software[part->position] =
				as_maybe_count(r, get_member(software, name), name);
	}
	thread->slots = get_count(r, object, "slots");
	for (unsigned int i = 0; i < PMCNODE_NR_METRICS; i++)
		thread->metrics[i] = as_count(r, get_element(slots, i),
					      "slots_by_metric", UINT64_MAX);
}

static void read_thread(struct reader *r, struct json_object *object)
{
	struct json_object *nodes = get_array(r, object, "nodes");
	struct thread *thread = result_add_thread(r->result,
						  get_name(r, object, "name"));

	thread->tid = get_up_to(r, object, "tid", UINT32_MAX);
	thread->program = get_string(r, object, "program");
	thread->pid = get_up_to(r, object, "pid", UINT32_MAX);
	thread->lost = get_string(r, object, "lost");
	thread->elapsed_ns = get_count(r, object, "elapsed_ns");
	read_thread_counts(r, object, thread);
	if (!nodes)
		reader_damaged(r, "nodes", "is missing");

	for (r->node = 0; !r->error && r->node < (long)get_length(nodes); r->node++)
		read_node(r, get_element(nodes, r->node), thread);
	r->node = -1;
}

static void read_system_row(struct reader *r, struct json_object *object,
			    const char *bundle)
{
	struct json_object *events = get_object(r, object, "events");
	struct system_row *row;
	unsigned int i = 0;

	if (!reader_within(r, r->result->system->len + 1, MAX_SYSTEM_ROWS, "system rows"))
		return;
	row = result_add_system_row(r->result, bundle, get_name(r, object, "unit"),
				    events ? json_object_object_length(events) : 0);
	row->elapsed_ns = get_count(r, object, "elapsed_ns");
	for_each_member(events) {
		row->counts[i].event = result_string(r->result, lh_entry_k(entry));
		row->counts[i++].count = as_maybe_count(r, lh_entry_v(entry),
							lh_entry_k(entry));
	}
}

static void read_system(struct reader *r, struct json_object *system)
{
	for_each_member(system) {
		const char *bundle = lh_entry_k(entry);
		struct json_object *rows = as_type(r, lh_entry_v(entry), bundle,
						   json_type_array);

		for (size_t i = 0; i < get_length(rows); i++)
			read_system_row(r, get_element(rows, i), bundle);
	}
}

static void read_node_scatter(struct reader *r, struct json_object *object)
{
	const char *node = get_name(r, object, "name");

	for_each_member(get_object(r, object, "metrics")) {
		const char *metric = lh_entry_k(entry);
		struct json_object *pair = as_type(r, lh_entry_v(entry), metric,
						   json_type_array);
		struct series *series = result_series(r->result, node, metric);
		double error = json_object_get_double(get_element(pair, 1));

		if (!isfinite(error) || error < 0)
			reader_damaged(r, metric, "has an impossible error");
		series->scatter.error = error;
		series->scatter.intervals = as_count(r, get_element(pair, 0), metric,
						     UINT32_MAX);
	}
}

static void read_intervals(struct reader *r, struct json_object *intervals)
{
	struct json_object *nodes = get_array(r, intervals, "nodes");

	r->result->private->nr_intervals = get_count(r, intervals, "count");
	for (size_t i = 0; i < get_length(nodes); i++)
		read_node_scatter(r, get_element(nodes, i));
}

static void read_settings(struct reader *r, struct json_object *root)
{
	struct json_object *selection = get_object(r, root, "selection");
	struct json_object *machine = get_object(r, root, "machine");
	struct result *result = r->result;

	result->tsc_hz = get_count(r, root, "tsc_hz");
	result->started = get_count(r, root, "started_ns");
	result->elapsed_ns = get_count(r, root, "elapsed_ns");
	result->running = get_flag(r, root, "running");

	result->machine.cpu = get_string(r, machine, "cpu");
	result->machine.cpu_name = get_string(r, machine, "cpu_name");
	result->machine.host = get_string(r, machine, "host");
	result->machine.kernel = get_string(r, machine, "kernel");
	result->machine.modelled = get_flag(r, machine, "modelled");

	result->selection.events = get_string(r, selection, "events");
	result->selection.bundles = get_string(r, selection, "bundles");
	result->selection.cpus = get_string(r, selection, "cpus");
	result->selection.threads = get_string(r, selection, "threads");
	result->selection.rotate_ns = get_count(r, selection, "rotate_ns");
	result->selection.sample = get_up_to(r, selection, "sample", UINT32_MAX);
	result->selection.precise = get_flag(r, selection, "precise");
	result->selection.histogram = get_flag(r, selection, "histogram");
}

/* Returns false if the event was there already, or is one too many. */
static bool add_event(struct reader *r, const char *name)
{
	GPtrArray *events = r->result->events;
	char *copy;

	if (g_hash_table_contains(r->events, name) ||
	    !reader_within(r, events->len + 1, MAX_EVENTS, "events"))
		return false;
	copy = (char *)result_string(r->result, name);
	g_ptr_array_add(events, copy);
	g_hash_table_insert(r->events, copy, GINT_TO_POINTER(events->len));
	return true;
}

static void read_events(struct reader *r, struct json_object *events,
			struct json_object *parts)
{
	for (size_t i = 0; i < get_length(events); i++) {
		const char *name = as_string(r, get_element(events, i), "events");

		if (!name || !add_event(r, name))
			reader_damaged(r, "events", "has a null, or a name twice");
	}
	if (!reader_within(r, get_length(parts), MAX_PARTS, "parts"))
		return;
	for (size_t i = 0; i < get_length(parts); i++) {
		struct json_object *object = get_element(parts, i);
		struct part part = {
			.event = reader_find_event(r, get_name(r, object, "event")),
			.set = get_set(r, object),
		};
		unsigned int lanes = part.set == SOFTWARE_SET ?
				     PMCNODE_NR_SOFTWARE : PMCNODE_MAX_COUNTERS;

		part.position = get_up_to(r, object, "lane", lanes - 1);
		g_array_append_val(r->result->parts, part);
	}
}

static void infer_side_events(struct reader *r, struct json_object *stats)
{
	for_each_member(get_object(r, stats, "events")) {
		struct part part = { .event = r->result->events->len };

		if (add_event(r, lh_entry_k(entry)))
			g_array_append_val(r->result->parts, part);
	}
}

/* A script that writes results need not list their events beforehand. */
static void infer_events(struct reader *r, struct json_object *threads)
{
	for (size_t t = 0; t < get_length(threads); t++) {
		struct json_object *nodes = get_array(r, get_element(threads, t),
						      "nodes");

		for (size_t n = 0; n < get_length(nodes); n++) {
			infer_side_events(r, get_element(nodes, n));
			infer_side_events(r, get_member(get_element(nodes, n), "empty"));
		}
	}
}

static void read_bundles(struct reader *r, struct json_object *texts)
{
	GPtrArray *bundles;

	if (!reader_within(r, get_length(texts), MAX_BUNDLES, "bundles"))
		return;
	for (size_t i = 0; i < get_length(texts); i++) {
		const char *text = as_string(r, get_element(texts, i), "bundles");

		g_ptr_array_add(r->result->bundles,
				(char *)result_string(r->result, text ?: ""));
	}
	if (r->error)
		return;
	bundles = bundles_load(r->result, &r->error);
	if (bundles) {
		g_ptr_array_unref(bundles);
	} else {
		g_prefix_error(&r->error, "the result is damaged: ");
		r->error->code = EXIT_FAILURE;
	}
}

static void read_document(struct reader *r, struct json_object *root)
{
	struct json_object *threads = get_member(root, "threads");

	read_settings(r, root);
	if (get_member(root, "events"))
		read_events(r, get_array(r, root, "events"),
			    get_array(r, root, "parts"));
	else
		infer_events(r, threads);
	read_bundles(r, get_array(r, root, "bundles"));
	if (r->error)
		return;

	r->metrics = metrics_new(r->result);
	for (r->thread = 0; !r->error && r->thread < (long)get_length(threads);
	     r->thread++)
		read_thread(r, get_element(threads, r->thread));
	r->thread = -1;
	read_system(r, get_object(r, root, "system"));
	read_intervals(r, get_object(r, root, "intervals"));
}

static bool check_version(struct json_object *root, GError **error)
{
	struct json_object *version = get_member(root, "version");
	int64_t number = json_object_is_type(version, json_type_int) ?
			 json_object_get_int64(version) : 0;

	if (number > FORMAT_VERSION && get_member(root, "threads"))
		return fail(error,
			    "the result has format version %" G_GINT64_FORMAT ", and this pmcnode-tool reads up to %d; use a newer one",
			    number, FORMAT_VERSION);
	if (number < 1 ||
	    !json_object_is_type(get_member(root, "threads"), json_type_array))
		return fail(error,
			    "this JSON is not a pmcnode result, which has \"version\" and \"threads\"; save one with 'stat --json -o FILE'");
	return true;
}

struct result *result_from_tree(struct json_object *root, GError **error)
{
	struct reader r = { .thread = -1, .node = -1 };

	if (!check_version(root, error))
		return NULL;
	r.result = result_new();
	r.events = g_hash_table_new(g_str_hash, g_str_equal);
	read_document(&r, root);
	metrics_free(r.metrics);
	g_hash_table_unref(r.events);
	if (!r.error)
		return r.result;
	g_propagate_error(error, r.error);
	result_free(r.result);
	return NULL;
}
