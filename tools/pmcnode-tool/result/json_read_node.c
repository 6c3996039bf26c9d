// SPDX-License-Identifier: GPL-2.0
/* Reading one node of the document. */
#include "result/histogram.h"
#include "result/json_reader.h"

#define MAX_MEMORY	(UINT64_C(4) << 30)

/* Every node has room for every part, however little the file says of it. */
static bool charge(struct reader *r, size_t size)
{
	r->memory += size;
	return reader_within(r, r->memory >> 20, MAX_MEMORY >> 20, "MiB of figures");
}

static void read_figure(struct reader *r, struct json_object *object,
			struct figure *figure)
{
	figure->measured = get_member(object, "count");
	figure->has_net = figure->measured && get_member(object, "net");
	figure->count = get_count(r, object, "count");
	figure->net = get_count(r, object, "net");
	figure->noise = get_count(r, object, "noise");
	figure->calls = get_count(r, object, "calls");
	figure->packets = get_count(r, object, "packets");
	figure->partial_calls = get_count(r, object, "stretches");
}

static void read_event(struct reader *r, struct json_object *object,
		       const char *name, struct stats *stats)
{
	struct json_object *sets = get_array(r, object, "sets");
	int event = reader_find_event(r, name);
	unsigned int nr_parts;

	if (event < 0)
		return;
	nr_parts = metrics_nr_parts(r->metrics, event);
	if (nr_parts == 1) {
		read_figure(r, object,
			    &stats->parts[metrics_part(r->metrics, event, 0)]);
		return;
	}
	if (!get_member(object, "count"))
		return;
	if (!nr_parts || get_length(sets) != nr_parts) {
		reader_damaged(r, name, "does not match the result's parts");
		return;
	}
	for (unsigned int i = 0; i < nr_parts; i++)
		read_figure(r, as_type(r, get_element(sets, i), "sets", json_type_object),
			    &stats->parts[metrics_part(r->metrics, event, i)]);
}

static void read_histogram(struct reader *r, struct json_object *bars,
			   enum histogram histogram, struct histograms *histograms)
{
	bool clocks = histogram == HISTOGRAM_CLOCKS;
	const char *key = "histogram";

	for (size_t i = 0; i < get_length(bars); i++) {
		struct json_object *bar = as_type(r, get_element(bars, i), key, json_type_array);
		uint64_t low = as_count(r, get_element(bar, 0), key,
					clocks ? UINT64_MAX : UINT32_MAX);
		uint64_t count = as_count(r, get_element(bar, 2), key, UINT64_MAX);

		if (clocks)
			histograms->clocks[pmcnode_clock_bucket(low)] += count;
		else
			histograms->sizes[pmcnode_size_bucket(low)] += count;
	}
}

static void read_slow_call(struct reader *r, struct json_object *object,
			   struct slow_call *call)
{
	struct json_object *events = get_object(r, object, "events");
	int set = get_set(r, object);

	call->time_ns = get_count(r, object, "time_ns");
	call->clocks = get_count(r, object, "clocks");
	call->packets = get_count(r, object, "packets");
	for (unsigned int i = 0; i < r->result->parts->len; i++) {
		const struct part *part = result_part(r->result, i);
		const char *name = r->result->events->pdata[part->event];

		if (part->set == set || part->set == SOFTWARE_SET)
			call->counts[i] = as_maybe_count(r, get_member(events, name),
							 name);
		else
			call->counts[i] = NOT_COUNTED;
	}
}

static void read_tails(struct reader *r, struct json_object *object,
		       struct stats *stats)
{
	struct json_object *histogram = get_object(r, object, "histogram");
	struct json_object *slowest = get_array(r, object, "slowest");
	struct json_object *fit = get_object(r, object, "fit");
	size_t counts = PMCNODE_SLOWEST * r->result->parts->len * sizeof(uint64_t);
	struct histograms *histograms;

	if (!histogram || !charge(r, sizeof(*histograms) + counts))
		return;
	histograms = result_add_histograms(r->result, stats);
	read_histogram(r, get_array(r, histogram, "clocks"), HISTOGRAM_CLOCKS, histograms);
	read_histogram(r, get_array(r, histogram, "sizes"), HISTOGRAM_SIZES, histograms);

	histograms->nr_slowest = MIN(get_length(slowest), PMCNODE_SLOWEST);
	for (unsigned int i = 0; i < histograms->nr_slowest; i++)
		read_slow_call(r, as_type(r, get_element(slowest, i), "slowest",
					  json_type_object), &histograms->slowest[i]);

	histograms->sums.brackets = get_count(r, fit, "brackets");
	histograms->sums.packets = get_count(r, fit, "packets");
	histograms->sums.clocks = get_count(r, fit, "clocks");
	histograms->sums.packets_squared = get_count(r, fit, "packets_squared");
	histograms->sums.packets_by_clocks = get_count(r, fit, "packets_by_clocks");
}

static void read_side(struct reader *r, struct json_object *object,
		      struct stats *stats)
{
	struct json_object *clocks = get_object(r, object, "clocks");

	read_figure(r, clocks, &stats->clocks);
	stats->max = get_count(r, clocks, "max");
	stats->packets_at_max = get_count(r, clocks, "packets_at_max");
	for_each_member(get_object(r, object, "events")) {
		const char *name = lh_entry_k(entry);

		read_event(r, as_type(r, lh_entry_v(entry), name, json_type_object),
			   name, stats);
	}
	read_tails(r, object, stats);
}

void read_node(struct reader *r, struct json_object *object,
	       struct thread *thread)
{
	size_t parts = 2 * r->result->parts->len * sizeof(struct figure);
	struct node *node;

	if (!charge(r, sizeof(*node) + parts))
		return;
	node = result_add_node(r->result, thread, get_name(r, object, "name"));
	if (!get_member(object, "calls"))
		reader_damaged(r, "calls", "is missing");
	node->calls = get_count(r, object, "calls");
	node->empty_calls = get_count(r, object, "empty_calls");
	node->packets = get_count(r, object, "packets");
	node->suspends = get_count(r, object, "suspends");
	node->dropped = get_count(r, object, "dropped");
	node->torn = get_flag(r, object, "torn");
	read_side(r, object, &node->busy);
	read_side(r, get_object(r, object, "empty"), &node->empty);
}
