// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "live/baseline.h"
#include "live/host.h"
#include "live/refusal.h"
#include "live/ring.h"
#include "live/samples.h"
#include "live/snapshot.h"
#include "result/spikes.h"

/* For a thread that was preempted in an update; a stopped one never ends it. */
#define PATIENCE_US	1000000

#define MAX_TRIES	100
#define MAX_BASELINE	(2000U << 20)

/**
 * struct snapshot - one pass over a measurement; begins as all zero
 * @device: through which
 * @info: the measurement
 * @cleared: the bytes of @baseline
 * @threads: of &struct pmcnode_track_info
 * @missed: ids of the nodes that lack calls
 * @names: of the nodes
 * @baseline: to subtract; empty for SINCE_START
 * @reader: for the threads' record buffers
 * @copy: room for one node
 */
struct snapshot {
	struct device *device;
	struct pmcnode_measurement info;
	GArray *cleared;
	GArray *threads;
	GArray *missed;
	GArray *names;
	struct baseline baseline;
	struct record_reader reader;
	void *copy;
};

static void snapshot_close(struct snapshot *snapshot)
{
	baseline_close(&snapshot->baseline);
	g_clear_pointer(&snapshot->cleared, g_array_unref);
	g_clear_pointer(&snapshot->threads, g_array_unref);
	g_clear_pointer(&snapshot->missed, g_array_unref);
	g_clear_pointer(&snapshot->names, g_array_unref);
	g_free(snapshot->reader.costs);
	g_free(snapshot->copy);
}

#define AUTO_SNAPSHOT	__attribute__((cleanup(snapshot_close)))

static bool snapshot_open(struct snapshot *snapshot, struct device *device, uint64_t id,
			  enum snapshot_span span, GError **error)
{
	const struct pmcnode_measurement *info = &snapshot->info;
	size_t node_size;

	snapshot->device = device;
	if (!device_measurement(device, id, &snapshot->info, error))
		return false;
	snapshot->reader = (struct record_reader){
		.layout = info->out_shape,
		.histogram = info->out_flags & PMCNODE_START_HISTOGRAM,
		.recent = info->out_flags & PMCNODE_START_RECENT,
		.for_interval = span == FOR_INTERVAL,
		.flags = info->out_flags,
		.epoch = info->out_epoch,
		.costs = g_new(struct pmcnode_cost, info->out_shape.nr_sets),
		.patience_us = PATIENCE_US,
	};
	node_size = records_node_size(&snapshot->reader);
	snapshot->copy = g_malloc(node_size);

	/* Each of these must be no older than the one before. */
	snapshot->cleared = span == SINCE_START ? g_array_new(false, false, 1) :
			    device_list(device, PMCNODE_LIST_BASELINE, id, error);
	if (snapshot->cleared)
		snapshot->threads = device_list(device, PMCNODE_LIST_TRACKS, id, error);
	if (snapshot->threads)
		snapshot->missed = device_list(device, PMCNODE_LIST_MISSED, id, error);
	if (snapshot->missed)
		snapshot->names = device_list(device, PMCNODE_LIST_NODES, id, error);
	if (!snapshot->names)
		return false;

	if (!baseline_open(&snapshot->baseline, snapshot->cleared, node_size,
			   snapshot->threads))
		return fail(error,
			    "another program cleared this measurement, in a way of its own; run 'pmcnode-tool clear'");
	snapshot->reader.origin_tsc = info->out_started_tsc +
		(uint64_t)(snapshot->baseline.elapsed_ns / 1e6 * device->info.out_tsc_khz);
	return true;
}

static struct pmcnode_track_info *thread_at(const GArray *threads, uint32_t index)
{
	return &g_array_index(threads, struct pmcnode_track_info, index);
}

/* Turns the snapshot's reader to the record buffer of one thread. */
static bool open_thread(struct snapshot *snapshot, uint32_t index, GError **error)
{
	const struct pmcnode_track_info *thread = thread_at(snapshot->threads, index);
	struct device *device = snapshot->device;
	struct pmcnode_map map = {
		.size = sizeof(map),
		.track = index,
		.measurement = snapshot->info.id,
		.flags = snapshot->reader.for_interval ? PMCNODE_MAP_NEW_INTERVAL : 0,
	};
	int err = device->backend->map(device, &map);

	if (err)
		return device_fail(err, "map a thread's records", error);
	records_open(&snapshot->reader, device->mapping, thread);
	snapshot->reader.interval = map.out_interval;
	return true;
}

static struct thread *add_thread(struct result *result,
				 const struct pmcnode_measurement *measurement,
				 const struct pmcnode_track_info *info)
{
	struct thread *thread = result_add_thread(result, info->name);

	thread->program = result_string(result, measurement->out_name);
	thread->pid = measurement->out_pid;
	thread->measurement = measurement->id;
	thread->tid = info->tid;
	thread->serial = info->id;
	thread->nr_folded = info->nr_folded;
	thread->elapsed_ns = info->elapsed_ns;
	for (unsigned int i = 0; i < PMCNODE_NR_SOFTWARE; i++)
		thread->software[i] = software_is_void(info->lost, i) ? NOT_COUNTED :
									info->software[i];
	if (!hardware_is_void(info->lost)) {
		thread->slots = info->slots;
		memcpy(thread->metrics, info->metrics, sizeof(thread->metrics));
	}
	return thread;
}

/* Return: false if the buffer holds what no bracket wrote. */
static bool add_nodes(struct snapshot *snapshot, uint32_t index, struct result *result,
		      struct thread *thread)
{
	uint32_t count = MIN(thread_at(snapshot->threads, index)->nr_nodes, snapshot->names->len);
	const char (*names)[PMCNODE_NAME_SIZE] = (const void *)snapshot->names->data;
	struct record_reader *reader = &snapshot->reader;

	for (uint32_t id = 0; id < count; id++) {
		enum node_copy state = records_copy(reader, id, snapshot->copy);

		state = baseline_subtract_node(&snapshot->baseline, index, reader, id,
					       snapshot->copy, state);
		if (state == NODE_GARBAGE)
			return false;
		if (state == NODE_COPIED)
			records_decode(reader, snapshot->copy, result,
				       result_add_node(result, thread, names[id]));
	}
	return true;
}

static bool has_ring(const struct snapshot *snapshot, uint32_t index)
{
	return snapshot->info.out_spike_clocks && thread_at(snapshot->threads, index)->nr_nodes;
}

/* A library that is older than spikes reads its calls, and leaves the ring alone. */
static bool library_keeps_spikes(const struct record_reader *reader, const struct thread *thread)
{
	for (unsigned int i = 0; i < thread->nodes->len; i++) {
		const struct node *node = thread->nodes->pdata[i];

		if (node->busy.clocks.measured || node->empty.clocks.measured)
			return ring_is_in_use(reader);
	}
	return true;
}

static bool read_thread(struct snapshot *snapshot, uint32_t index, struct result *result,
			GError **error)
{
	struct pmcnode_track_info info = *thread_at(snapshot->threads, index);
	g_autoptr(GString) lost = g_string_new(NULL);
	struct thread *thread;

	if (!open_thread(snapshot, index, error))
		return false;
	baseline_subtract_thread(&snapshot->baseline, index, &info);
	thread = add_thread(result, &snapshot->info, &info);
	/* Before the nodes, so that each spike is in their sums. */
	if (has_ring(snapshot, index))
		ring_read(&snapshot->reader, baseline_spikes(&snapshot->baseline, index),
			  snapshot->names, result, thread);
	if (!add_nodes(snapshot, index, result, thread)) {
		/* The rest of its nodes cannot be trusted either. */
		g_ptr_array_set_size(thread->nodes, 0);
		thread->spikes_lost += thread->spikes->len;
		g_ptr_array_set_size(thread->spikes, 0);
		g_string_append(lost,
				"the program overwrote its records, so none is shown; start the measurement afresh");
	}
	thread->keeps_spikes = snapshot->info.out_spike_clocks &&
			       library_keeps_spikes(&snapshot->reader, thread);
	thread_find_usual(result, thread);
	explain_losses(&info, lost);
	if (lost->len)
		thread->lost = result_string(result, lost->str);
	return true;
}

/* The entry of @threads that has the thread @id: its own, or the sum of ended ones. */
static const struct pmcnode_track_info *find_thread(const GArray *threads, uint64_t id)
{
	for (uint32_t i = threads->len - 1; i; i--)
		if (thread_at(threads, i)->id == id)
			return thread_at(threads, i);
	return thread_at(threads, 0);
}

/* A clear or a loss while we read would have gone into the figures unmarked. */
static bool check_unchanged(const struct snapshot *snapshot, bool *unchanged,
			    GError **error)
{
	g_autoptr(GArray) now = NULL;
	struct pmcnode_measurement info;

	now = device_list(snapshot->device, PMCNODE_LIST_TRACKS, snapshot->info.id, error);
	if (!now || !device_measurement(snapshot->device, snapshot->info.id, &info, error))
		return false;
	*unchanged = info.out_epoch == snapshot->info.out_epoch;
	for (uint32_t i = 0; i < snapshot->threads->len; i++) {
		const struct pmcnode_track_info *then = thread_at(snapshot->threads, i);

		if (then->writing && find_thread(now, then->id)->lost & ~then->lost)
			*unchanged = false;
	}
	return true;
}

/* Several programs make one result, from the first start to the last stop. */
static void add_time(struct result *result, const struct snapshot *snapshot)
{
	uint64_t start = snapshot->info.out_started + snapshot->baseline.elapsed_ns;
	uint64_t end = snapshot->info.out_started + snapshot->info.out_elapsed_ns;

	if (result->started) {
		end = MAX(end, result->started + result->elapsed_ns);
		start = MIN(start, result->started);
	}
	result->started = start;
	result->elapsed_ns = end - MIN(start, end);
	result->running |= snapshot->info.out_running;
}

/* Threads that were left out stand in the result as one, with the reason. */
static void add_missed(struct result *result, const struct pmcnode_measurement *info)
{
	struct pmcnode_track_info none = { .id = info->id, .name = "(others)" };
	g_autofree char *why = NULL;

	if (!info->out_nr_missed)
		return;
	why = g_strdup_printf("%u more %s not measured, for want of memory or because a measurement holds %u at a time",
			      info->out_nr_missed,
			      info->out_nr_missed == 1 ? "thread was" : "threads were",
			      PMCNODE_MAX_TRACKS);
	add_thread(result, info, &none)->lost = result_string(result, why);
}

static void add_missed_nodes(struct result *result, const struct snapshot *snapshot)
{
	const char (*names)[PMCNODE_NAME_SIZE] = (const void *)snapshot->names->data;

	for (unsigned int i = 0; i < snapshot->missed->len; i++)
		result_add_missed(result, names[g_array_index(snapshot->missed, uint32_t, i)]);
}

bool snapshot_add(struct result *result, struct device *device, uint64_t measurement,
		  enum snapshot_span span, GError **error)
{
	unsigned int had = result->threads->len;

	for (int tries = 0; tries < MAX_TRIES; tries++) {
		AUTO_SNAPSHOT struct snapshot snapshot = {};
		bool unchanged;

		if (!snapshot_open(&snapshot, device, measurement, span, error))
			return false;
		if (!records_have_parts(&snapshot.reader, result))
			return fail(error,
				    "the measurement's description does not match its counters; stop it and start afresh");
		for (uint32_t i = 0; i < snapshot.threads->len; i++)
			if (!read_thread(&snapshot, i, result, error))
				return false;
		if (!samples_add(result, device, &snapshot.info, snapshot.names, error) ||
		    !check_unchanged(&snapshot, &unchanged, error))
			return false;
		if (unchanged) {
			add_time(result, &snapshot);
			add_missed_nodes(result, &snapshot);
			add_missed(result, &snapshot.info);
			return true;
		}
		g_ptr_array_set_size(result->threads, had);
	}
	return fail(error,
		    "the measurement is being cleared faster than it can be read; try again");
}

/* Whether @event was read in some bracket, and was 0 in all. */
static bool never_moved(const struct result *result, unsigned int event)
{
	bool was_read = false;

	for (unsigned int t = 0; t < result->threads->len; t++) {
		const struct thread *thread = result->threads->pdata[t];

		for (unsigned int n = 0; n < thread->nodes->len; n++) {
			const struct node *node = thread->nodes->pdata[n];
			struct figure busy = stats_event(result, &node->busy, event);
			struct figure empty = stats_event(result, &node->empty, event);

			if (busy.count || empty.count)
				return false;
			was_read |= busy.measured || empty.measured;
		}
	}
	return was_read;
}

void mark_suspect_events(struct result *result)
{
	for (unsigned int i = 0; i < result->parts->len; i++) {
		const struct part *part = result_part(result, i);

		/* An event's parts are adjacent. */
		if (part->set == SOFTWARE_SET || (i && part[-1].event == part->event))
			continue;
		if (never_moved(result, part->event))
			result_add_string(result, result->suspect_events,
					  result->events->pdata[part->event]);
	}
}

struct result *measurement_read(struct device *device, uint64_t measurement,
				enum snapshot_span span, GError **error)
{
	AUTO_RESULT struct result *result = device_description(device, measurement, error);

	if (!result || !snapshot_add(result, device, measurement, span, error))
		return NULL;
	if (host_is_guest())
		mark_suspect_events(result);
	return g_steal_pointer(&result);
}

static bool save_thread(struct snapshot *snapshot, uint32_t index, GArray *baseline,
			GError **error)
{
	const struct pmcnode_track_info *thread = thread_at(snapshot->threads, index);
	size_t size = records_node_size(&snapshot->reader);

	if (!open_thread(snapshot, index, error))
		return false;
	baseline_add_thread(baseline, thread);
	if (has_ring(snapshot, index))
		baseline_add_spikes(baseline, ring_count(&snapshot->reader));
	for (uint32_t id = 0; id < thread->nr_nodes; id++) {
		if (baseline->len + size > MAX_BASELINE)
			return fail(error,
				    "the records are over %u MiB, too many to clear; stop and start instead",
				    MAX_BASELINE >> 20);
		if (records_copy(&snapshot->reader, id, snapshot->copy) == NODE_COPIED)
			baseline_add_node(baseline, id, snapshot->copy, size);
	}
	return true;
}

bool measurement_clear(struct device *device, uint64_t measurement, GError **error)
{
	struct pmcnode_clear clear = { .size = sizeof(clear), .measurement = measurement };
	AUTO_SNAPSHOT struct snapshot snapshot = {};
	g_autoptr(GArray) baseline = NULL;
	int err;

	if (!snapshot_open(&snapshot, device, measurement, SINCE_START, error))
		return false;
	baseline = baseline_new(snapshot.info.out_elapsed_ns);
	for (uint32_t i = 0; i < snapshot.threads->len; i++)
		if (!save_thread(&snapshot, i, baseline, error))
			return false;

	clear.baseline = (uintptr_t)baseline->data;
	clear.baseline_size = baseline->len;
	err = device->backend->clear(device, &clear);
	return !err || device_fail(err, "clear the measurement", error);
}
