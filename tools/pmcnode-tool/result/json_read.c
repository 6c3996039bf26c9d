// SPDX-License-Identifier: GPL-2.0
/* Reading the document that Documentation/format.md describes. */
#include "result/graph.h"
#include "result/json_get.h"
#include "result/marks.h"
#include "result/result_private.h"
#include "result/spikes.h"

#define MAX_EVENTS	8192
#define MAX_PARTS	16384
#define MAX_BUNDLES	1024
#define MAX_SYSTEM_ROWS	4096
#define MAX_MEMORY_MIB	4096

/* Every node has room for every part, however little the file says of it. */
static bool charge(struct reader *r, size_t size)
{
	r->memory += size;
	return reader_within(r, r->memory >> 20, MAX_MEMORY_MIB, "MiB of figures");
}

static int find_event(struct reader *r, const char *name)
{
	int event = GPOINTER_TO_INT(g_hash_table_lookup(r->events, name)) - 1;

	if (event < 0)
		reader_damaged(r, name, "is not among the result's events");
	return event;
}

static int get_set(struct reader *r, const struct json *object)
{
	const struct json *set = get(r, object, "set");

	return set ? (int)as_count(r, set, PMCNODE_MAX_SETS - 1) : SOFTWARE_SET;
}

/* The count of the event called @name among the "events" of @object. */
static uint64_t get_event(struct reader *r, const struct json *object, const char *name)
{
	return get_counted(r, get(r, object, "events"), name);
}

static void get_events(struct reader *r, const struct json *object, uint64_t *counts)
{
	for (unsigned int i = 0; i < r->result->events->len; i++)
		counts[i] = get_event(r, object, r->result->events->pdata[i]);
}

static void read_figure(struct reader *r, const struct json *object, struct figure *figure)
{
	const struct json *draws = get(r, object, "draws");
	double sums[4] = {};

	get_fields(r, object, figure_fields, figure);
	figure->has_net &= figure->measured;
	figure->has_self &= figure->has_net;
	if (!figure->measured || !draws)
		return;
	for (size_t i = 0; array_length(r, draws) == 4 && i < 4; i++)
		sums[i] = as_real(r, array_element(r, draws, i));
	if (sums[0] >= 1 && sums[0] <= 0x1p64)
		figure->draws = (struct draws){ sums[0], sums[1], sums[2], sums[3] };
	else
		reader_damaged(r, "draws", "is not a count and three sums");
}

static void read_event(struct reader *r, const struct json *object, struct stats *stats)
{
	const struct json *sets = get(r, object, "sets");
	int event = find_event(r, object->key);
	const struct metric *metric;

	if (event < 0)
		return;
	metric = event_metric(r->metrics, event);
	if (metric->nr_parts == 1) {
		read_figure(r, object, &stats->parts[metric->parts[0]]);
	} else if (!metric->ns_per_clock && get(r, object, "count")) {
		if (!metric->nr_parts || array_length(r, sets) != metric->nr_parts)
			reader_damaged(r, object->key, "does not match the result's parts");
		for (unsigned int i = 0; i < metric->nr_parts; i++)
			read_figure(r, array_element(r, sets, i), &stats->parts[metric->parts[i]]);
	}
}

static void read_slow_call(struct reader *r, const struct json *object, struct slow_call *call)
{
	int set = get_set(r, object);

	get_fields(r, object, slow_call_fields, call);
	for (unsigned int i = 0; i < r->result->parts->len; i++) {
		const struct part *part = result_part(r->result, i);

		call->counts[i] = part->set != set && part->set != SOFTWARE_SET ? NOT_COUNTED :
				  get_event(r, object, r->result->events->pdata[part->event]);
	}
}

/* A bar is [lowest, highest, calls]. */
static void read_histograms(struct reader *r, const struct json *object, struct histograms *to)
{
	const struct json *bars = get(r, object, "histogram");

	for_each_item(r, get(r, bars, "clocks"))
		to->clocks[pmcnode_clock_bucket(as_count(r, array_element(r, item, 0),
							 UINT64_MAX))] +=
			as_count(r, array_element(r, item, 2), UINT64_MAX);
	for_each_item(r, get(r, bars, "sizes"))
		to->sizes[pmcnode_size_bucket(as_count(r, array_element(r, item, 0),
						       UINT32_MAX))] +=
			as_count(r, array_element(r, item, 2), UINT64_MAX);
	for_each_item(r, get(r, object, "slowest"))
		if (to->nr_slowest < PMCNODE_SLOWEST)
			read_slow_call(r, item, &to->slowest[to->nr_slowest++]);
	get_fields(r, get(r, object, "fit"), regression_fields, &to->sums);
}

static void read_stats(struct reader *r, const struct json *object, struct stats *stats)
{
	size_t counts = PMCNODE_SLOWEST * r->result->parts->len * sizeof(uint64_t);
	const struct json *clocks = get(r, object, "clocks");

	read_figure(r, clocks, &stats->clocks);
	stats->max = get_count(r, clocks, "max");
	stats->packets_at_max = get_count(r, clocks, "packets_at_max");
	stats->max_at_most = get_count(r, clocks, "max_at_most");
	for_each_member(r, get(r, object, "events"))
		read_event(r, member, stats);
	if (get(r, object, "histogram") && charge(r, sizeof(struct histograms) + counts))
		read_histograms(r, object, result_add_histograms(r->result, stats));
}

static void read_node(struct reader *r, const struct json *object, struct node *node)
{
	get_fields(r, object, node_fields, node);
	read_stats(r, object, &node->busy);
	read_stats(r, get(r, object, "empty"), &node->empty);
	node->profile = get_profile(r, get(r, object, "profile"));
}

static struct call *read_call(struct reader *r, const struct json *object, struct call *call)
{
	get_fields(r, object, call_fields, call);
	get_events(r, object, call->events);
	return call;
}

static void read_spike(struct reader *r, const struct json *object, struct spike *spike)
{
	get_fields(r, object, spike_fields, spike);
	read_call(r, object, spike->call);
	spike->switches = get_event(r, object, SWITCHES_KEY);
	spike->faults = get_event(r, object, FAULTS_KEY);
	if (get(r, object, "usual"))
		spike->usual = read_call(r, get(r, object, "usual"), result_new_call(r->result));
}

static void read_thread_counts(struct reader *r, const struct json *object, struct thread *thread)
{
	const struct json *whole = get(r, object, "whole"), *software = get(r, object, "software");
	const struct json *slots = get(r, object, "slots_by_metric");

	thread->whole.clocks = get_counted(r, whole, "clocks");
	thread->whole.asleep = get_counted(r, whole, "asleep");
	thread->whole.waiting = get_counted(r, whole, "waiting");
	get_events(r, whole, thread->whole.events);
	for (unsigned int i = 0; i < r->result->parts->len; i++) {
		const struct part *part = result_part(r->result, i);

		if (part->set == SOFTWARE_SET)
			thread->software[part->position] =
				get_counted(r, software, r->result->events->pdata[part->event]);
	}
	for (unsigned int i = 0; i < PMCNODE_NR_METRICS; i++)
		thread->metrics[i] = as_count(r, array_element(r, slots, i), UINT64_MAX);
}

static void read_thread(struct reader *r, const struct json *object, struct thread *thread)
{
	size_t parts = r->result->parts->len * sizeof(struct figure);

	get_fields(r, object, thread_fields, thread);
	read_thread_counts(r, object, thread);
	thread->outside = get_profile(r, get(r, object, "outside"));
	if (!get(r, object, "nodes"))
		reader_damaged(r, "nodes", "is missing");
	for_each_item(r, get(r, object, "nodes")) {
		r->node++;
		if (charge(r, sizeof(struct node) + 2 * parts))
			read_node(r, item, result_add_node(r->result, thread, NULL));
	}
	r->node = -1;

	thread->keeps_spikes = get(r, object, "spikes");
	thread->spikes_lost = as_count(r, get(r, object, "spikes_lost"), INT64_MAX);
	for_each_item(r, get(r, object, "spikes"))
		if (charge(r, sizeof(struct spike) + 2 * r->result->events->len * sizeof(uint64_t)))
			read_spike(r, item, result_add_spike(r->result, thread));
	if (!r->error)
		thread_find_usual(r->result, thread);
}

/* Its key is that of its array, which is the bundle's name. */
static void read_system_row(struct reader *r, const struct json *object)
{
	const struct json *events = as_kind(r, get(r, object, "events"), JSON_OBJECT);
	struct system_row *row = result_add_system_row(r->result, object->key,
						       get_name(r, object, "unit"),
						       events ? events->length : 0);

	row->elapsed_ns = get_count(r, object, "elapsed_ns");
	for (unsigned int i = 0; i < row->nr_counts; i++) {
		const struct json *count = &events->children[i];

		row->counts[i].event = result_string(r->result, count->key);
		row->counts[i].count = count->kind == JSON_NULL ? NOT_COUNTED :
				       as_count(r, count, UINT64_MAX);
	}
}

static void read_scatter(struct reader *r, const struct json *object, const char *node)
{
	for_each_member(r, get(r, object, "metrics")) {
		struct scatter *scatter = &result_series(r->result, node, member->key)->scatter;
		double error = as_real(r, array_element(r, member, 1));

		scatter->intervals = as_count(r, array_element(r, member, 0), UINT32_MAX);
		scatter->error = fmax(error, 0);
		if (error < 0)
			reader_damaged(r, member->key, "has an impossible error");
	}
}

/* Returns false if the event was there already, or is one too many. */
static bool add_event(struct reader *r, const char *name)
{
	GPtrArray *events = r->result->events;

	if (g_hash_table_contains(r->events, name) ||
	    !reader_within(r, events->len + 1, MAX_EVENTS, "events"))
		return false;
	result_add_string(r->result, events, name);
	return g_hash_table_insert(r->events, (char *)name, GINT_TO_POINTER(events->len));
}

static void read_events(struct reader *r, const struct json *events, const struct json *parts)
{
	for_each_item(r, events)
		if (!as_string(r, item) || !add_event(r, item->string))
			reader_damaged(r, "events", "has a null, or a name twice");
	if (!reader_within(r, array_length(r, parts), MAX_PARTS, "parts"))
		return;
	for_each_item(r, parts) {
		struct part part = { find_event(r, get_name(r, item, "event")),
				     .set = get_set(r, item) };
		unsigned int positions = part.set == SOFTWARE_SET ? PMCNODE_NR_SOFTWARE :
								    PMCNODE_MAX_COUNTERS;

		part.position = as_count(r, get(r, item, "lane"), positions - 1);
		g_array_append_val(r->result->parts, part);
	}
}

static void infer_from_stats(struct reader *r, const struct json *stats)
{
	for_each_member(r, get(r, stats, "events")) {
		struct part part = { .event = r->result->events->len };

		if (add_event(r, member->key))
			g_array_append_val(r->result->parts, part);
	}
}

/* A script that writes results need not list their events beforehand. */
static void infer_events(struct reader *r, const struct json *thread)
{
	for_each_item(r, get(r, thread, "nodes")) {
		infer_from_stats(r, item);
		infer_from_stats(r, get(r, item, "empty"));
	}
}

/* Those that follow from the counts are worked out afresh. */
static void read_mark(struct reader *r, const struct json *object)
{
	const char *name = get_name(r, object, "cause");
	struct mark mark = {};

	get_fields(r, object, mark_fields, &mark);
	while (mark.cause < NR_MARK_CAUSES && strcmp(name, mark_causes[mark.cause].name))
		mark.cause++;
	if (mark.cause == NR_MARK_CAUSES) {
		mark.cause = MARK_OTHER;
		mark.detail = name;
	}
	if (mark.cause < MARK_FIRST_DERIVED)
		result_add_mark(r->result, &mark);
}

static void read_doubts(struct reader *r, const struct json *root)
{
	for_each_item(r, get(r, root, "suspect_events"))
		if (find_event(r, as_string(r, item) ?: "") >= 0)
			result_add_string(r->result, r->result->suspect_events,
					  as_string(r, item) ?: "");
	for_each_member(r, get(r, root, "errata"))
		if (find_event(r, member->key) >= 0)
			result_set_errata(r->result, member->key, as_string(r, member));
	for_each_item(r, get(r, root, "marks"))
		read_mark(r, item);
	for_each_item(r, get(r, root, "missed_nodes"))
		result_add_mark(r->result,
				&(struct mark){ MARK_MISSED, .node = as_string(r, item) ?: "" });
	for_each_item(r, get(r, root, "unread_objects"))
		result_add_mark(r->result,
				&(struct mark){ MARK_UNREAD, .detail = as_string(r, item) ?: "" });
}

/* Return: whether all is well so far. */
static bool read_bundles(struct reader *r, const struct json *texts)
{
	g_autoptr(GPtrArray) bundles = NULL;

	for_each_item(r, texts)
		result_add_string(r->result, r->result->bundles, as_string(r, item) ?: "");
	if (!reader_within(r, r->result->bundles->len, MAX_BUNDLES, "bundles"))
		return false;
	bundles = bundles_load(r->result, &r->error);
	if (!bundles) {
		g_prefix_error(&r->error, "the result is damaged: ");
		r->error->code = EXIT_FAILURE;
	}
	return bundles;
}

static void read_document(struct reader *r, const struct json *root)
{
	const struct json *threads = get(r, root, "threads"), *intervals = get(r, root, "intervals");

	get_fields(r, root, result_fields, r->result);
	get_fields(r, get(r, root, "machine"), machine_fields, r->result);
	get_fields(r, get(r, root, "selection"), selection_fields, r->result);
	if (get(r, root, "events"))
		read_events(r, get(r, root, "events"), get(r, root, "parts"));
	else
		for_each_item(r, threads)
			infer_events(r, item);
	read_doubts(r, root);
	if (!read_bundles(r, get(r, root, "bundles")))
		return;

	r->metrics = metrics_new(r->result);
	for_each_item(r, threads) {
		r->thread++;
		if (charge(r, r->result->events->len * sizeof(uint64_t)))
			read_thread(r, item, result_add_thread(r->result, NULL));
	}
	r->thread = -1;
	for_each_member(r, get(r, root, "system"))
		for_each_item(r, member)
			if (reader_within(r, r->result->system->len + 1, MAX_SYSTEM_ROWS,
					  "system rows"))
				read_system_row(r, item);

	r->result->private->nr_intervals = get_count(r, intervals, "count");
	for_each_item(r, get(r, intervals, "nodes"))
		read_scatter(r, item, get_name(r, item, "name"));
	read_scatter(r, get(r, intervals, "graph"), SCATTER_GRAPH);
}

struct result *result_from_tree(const struct json *root, GError **error)
{
	g_autoptr(GHashTable) events = g_hash_table_new(g_str_hash, g_str_equal);
	AUTO_RESULT struct result *result = result_new();
	struct reader r = { result, .events = events, .thread = -1, .node = -1 };
	/* Tools that hold every number as a double write 1.0. */
	double version = floor(as_real(&r, get(&r, root, "version")));
	const struct json *threads = get(&r, root, "threads");

	g_clear_error(&r.error);
	if (version > FORMAT_VERSION && threads)
		fail(&r.error, "the result has format version %g, and this pmcnode-tool reads up to %d; use a newer one",
		     version, FORMAT_VERSION);
	else if (version >= 1 && threads && threads->kind == JSON_ARRAY)
		read_document(&r, root);
	else
		fail(&r.error, "this JSON is not a pmcnode result, which has a number as \"version\", and \"threads\"; %s",
		     HOW_TO_SAVE);
	metrics_free(r.metrics);
	if (!r.error)
		return g_steal_pointer(&result);
	g_propagate_error(error, r.error);
	return NULL;
}
