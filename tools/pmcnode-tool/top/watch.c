// SPDX-License-Identifier: GPL-2.0
#include "bundle/lookup.h"
#include "live/snapshot.h"
#include "result/metrics.h"
#include "symbols/symbolizer.h"
#include "top/watch.h"

static bool asks_for_anything(const struct selection *s)
{
	return s->request.events || s->request.bundles || s->request.metrics ||
	       s->request.profile || s->profile_hz || s->backend || s->cpus || s->threads ||
	       s->rotate || s->request.call_graph ||
	       s->sample || s->budget || s->slower_than || s->precise || s->histogram;
}

bool watch_open(struct watch *watch, const struct selection *selection,
		const char *pid, GError **error)
{
	*watch = (struct watch){ .selection = selection };
	watch->client = client_new();
	symbolizer_keep_readers();
	if (!program_find(watch->client, pid, &watch->program, error))
		return start_prefer_mistake(selection, error);
	if (watch->program.running && !asks_for_anything(selection))
		return true;
	watch->own =
		measurement_start(watch->client, selection, &watch->program, NULL, false, error);
	return watch->own;
}

static void forget_readings(struct watch *watch)
{
	g_clear_pointer(&watch->snapshot, result_free);
	g_clear_pointer(&watch->interval, result_free);
}

void watch_close(struct watch *watch)
{
	forget_readings(watch);
	client_free(watch->client);
}

static bool find_program_again(struct watch *watch)
{
	g_autoptr(GArray) programs = programs_find(watch->client, watch->program.pid, NULL);
	const struct program_info *program;

	for_each_element(program, programs) {
		if (program->id != watch->program.id)
			continue;
		if (program->measurement != watch->program.measurement)
			forget_readings(watch);
		watch->program = *program;
		return true;
	}
	return false;
}

/* A node keeps its row through a lull, or the cursor would lose its place. */
static struct result *interval_with_idle_nodes(const struct result *now, const struct result *then)
{
	struct result *interval = result_since(now, then);

	for (unsigned int i = 0; i < now->threads->len; i++) {
		const struct thread *all = now->threads->pdata[i];
		struct thread *thread = interval->threads->pdata[i];

		for_each_node(all->nodes)
			if (thread->elapsed_ns &&
			    !g_hash_table_contains(thread->by_name, node->name))
				result_add_node(interval, thread, node->name);
	}
	return interval;
}

bool watch_update(struct watch *watch)
{
	struct result *now;

	if (!find_program_again(watch))
		return false;

	/* This fails only in a race with a start or an end; the next will tell. */
	now = measurement_read(watch->client, watch->program.measurement, SINCE_START,
			       NULL);
	if (!now)
		return true;
	result_free(watch->interval);
	watch->interval = watch->snapshot ? interval_with_idle_nodes(now, watch->snapshot) : NULL;
	result_free(watch->snapshot);
	watch->snapshot = now;
	return true;
}

bool watch_is_foreign(const struct watch *watch)
{
	return watch->program.running && watch->program.measurement != watch->own;
}

/* Whether it would fill a column of some node on this machine. */
static bool is_worth_showing(const struct start *start)
{
	AUTO_METRICS struct metrics *metrics = metrics_new(start->description);

	return !start->plan->system_bundle && start->description->parts->len &&
	       metrics->count > METRIC_FIRST_EVENT + metrics->nr_events;
}

/* Stops what is running, unless a 'stat' or another top is waiting for it. */
static bool make_way(struct watch *watch, GError **error)
{
	struct measurement_info info;

	if (!watch->program.running)
		return true;
	if (!client_measurement(watch->client, watch->program.measurement, &info, error))
		return false;
	if (watch_is_foreign(watch) && info.starter)
		return fail(error, "process %u is measuring this program; switch when it has finished",
			    info.starter);
	watch->persist = !info.starter && !info.order;
	/* The start borrows it. */
	if (info.order)
		return true;
	if (!client_stop(watch->client, ASK_STOP, info.id, error))
		return false;
	if (!watch->persist)
		client_ask(watch->client,
			   (struct request_message){ ASK_FORGET, info.epoch, info.id }, -1, NULL);
	return true;
}

/* Where in @names the bundle that is measured now stands, or -1. */
static int current_place(const struct watch *watch, char **names)
{
	const char *now = watch->snapshot ? watch->snapshot->selection.bundles : NULL;

	/* A bundle that would not start is passed over by the next key. */
	if (watch->bundle && !watch_is_foreign(watch))
		now = watch->bundle;
	for (int i = 0; now && names[i]; i++)
		if (!g_ascii_strcasecmp(names[i], now))
			return i;
	return -1;
}

/* Tries each name in turn from the one after that of now. */
static bool switch_among(struct watch *watch, struct selection *selection, int step, GError **error)
{
	g_auto(GStrv) names = bundle_names();
	int count = g_strv_length(names), place = current_place(watch, names);

	if (place < 0 && step < 0)
		place = 0;
	for (int tried = 0; tried < count; tried++) {
		AUTO_START struct start start = {};

		place = (place + step + count) % count;
		selection->request.bundles[0] = names[place];
		if (!start_prepare(&start, watch->client, selection, &watch->program, NULL) ||
		    !is_worth_showing(&start))
			continue;
		if (!make_way(watch, error))
			return false;
		watch->bundle = g_intern_string(names[place]);
		start.quiet = true;
		return start_submit(&start, watch->persist, &watch->own, error);
	}
	return fail(error, "no bundle has figures for nodes on this machine; see 'pmcnode-tool list bundles'");
}

bool watch_switch(struct watch *watch, int step, GError **error)
{
	struct selection selection = *watch->selection;
	g_autofree char *sample = NULL, *budget = NULL;
	char *bundle[2] = {};

	if (!watch_update(watch) || !watch->snapshot)
		return fail(error, "the program has ended");

	/* Only the events change; where and how they are counted carries over. */
	sample = g_strdup_printf("%u", MAX(watch->snapshot->selection.sample, 1));
	selection.request.events = NULL;
	selection.request.metrics = NULL;
	selection.request.bundles = bundle;
	selection.cpus = (char *)watch->snapshot->selection.cpus;
	selection.threads = (char *)watch->snapshot->selection.threads;
	budget = g_strdup_printf("%g%%", watch->snapshot->selection.budget_ppm / 1e4);
	selection.sample = watch->snapshot->selection.budget_ppm ? NULL : sample;
	selection.budget = selection.sample ? NULL : budget;
	selection.precise = watch->snapshot->selection.precise;
	selection.histogram = watch->snapshot->selection.histogram;
	return switch_among(watch, &selection, step, error);
}
