// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "live/baseline.h"
#include "live/decode.h"
#include "live/host.h"
#include "live/refusal.h"
#include "live/samples.h"
#include "live/saved.h"
#include "live/snapshot.h"
#include "measure/buffer.h"
#include "result/marks.h"
#include "result/spikes.h"

/* For a thread that was preempted in an update; a stopped one never ends it. */
#define PATIENCE_US	1000000

#define MAX_TRIES	100

/**
 * struct snapshot - one pass over a measurement; begins as all zero
 * @client: through which
 * @info: the measurement
 * @baseline: to subtract; empty for SINCE_START
 * @cleared_ns: the elapsed time at which that was left, or 0
 * @threads: of &struct thread_totals
 * @names: of &struct node_info
 * @earlier: from baseline_match()
 * @reader: for the threads' record buffers
 * @mapped: the size of the one in hand
 */
struct snapshot {
	struct client *client;
	struct measurement_info info;
	GArray *baseline;
	uint64_t cleared_ns;
	GArray *threads;
	GArray *names;
	GPtrArray *earlier;
	struct record_reader reader;
	size_t mapped;
};

static void close_thread(struct snapshot *snapshot)
{
	if (snapshot->mapped)
		munmap((void *)snapshot->reader.buffer, snapshot->mapped);
	snapshot->mapped = 0;
}

static void snapshot_close(struct snapshot *snapshot)
{
	g_clear_pointer(&snapshot->earlier, g_ptr_array_unref);
	g_clear_pointer(&snapshot->baseline, g_array_unref);
	g_clear_pointer(&snapshot->threads, g_array_unref);
	close_thread(snapshot);
	g_clear_pointer(&snapshot->names, g_array_unref);
	g_free(snapshot->reader.costs);
}

#define AUTO_SNAPSHOT	__attribute__((cleanup(snapshot_close)))

static bool snapshot_open(struct snapshot *snapshot, struct client *client, uint64_t id,
			  enum snapshot_span span, GError **error)
{
	const struct measurement_info *info = &snapshot->info;

	snapshot->client = client;
	if (!client_measurement(client, id, &snapshot->info, error))
		return false;
	snapshot->reader = (struct record_reader){
		.layout = info->layout,
		.software_mask = info->software_mask,
		.for_interval = span == FOR_INTERVAL,
		.flags = info->flags,
		.epoch = info->epoch,
		.costs = g_new(struct pmcnode_cost, info->layout.nr_sets),
		.patience_us = PATIENCE_US,
	};

	/* Each of these must be no older than the one before. */
	snapshot->baseline = span == SINCE_START ? list_new(LIST_BASELINE) :
			     client_list(client, LIST_BASELINE, id, error);
	if (snapshot->baseline)
		snapshot->threads = client_list(client, LIST_TOTALS, id, error);
	if (snapshot->threads)
		snapshot->names = client_list(client, LIST_NODES, id, error);
	if (!snapshot->names)
		return false;

	snapshot->earlier = baseline_match(snapshot->baseline, &snapshot->reader, snapshot->threads,
					   &snapshot->cleared_ns);
	if (!snapshot->earlier)
		return fail(error, "the last clear of this measurement cannot be read; run 'pmcnode-tool clear'");
	snapshot->reader.origin_tsc = info->started_tsc +
		(uint64_t)(snapshot->cleared_ns / 1e9 * info->tsc_hz);
	return true;
}

static struct thread_totals *thread_at(const GArray *threads, uint32_t index)
{
	return &g_array_index(threads, struct thread_totals, index);
}

/* Return: NULL with errno set. A file that could shrink under us is refused. */
static const void *map_records(int file, size_t size)
{
	int seals = fcntl(file, F_GET_SEALS);
	struct stat status;
	void *records;

	errno = EPROTO;
	if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(file, &status) ||
	    (size_t)status.st_size < PMCNODE_PAGE_SIZE + size)
		return NULL;
	records = mmap(NULL, size, PROT_READ, MAP_SHARED | MAP_POPULATE, file, PMCNODE_PAGE_SIZE);
	return records == MAP_FAILED ? NULL : records;
}

/* Turns the snapshot's reader to the record buffer of one thread. */
static bool open_thread(struct snapshot *snapshot, uint32_t index, GError **error)
{
	const struct thread_totals *thread = thread_at(snapshot->threads, index);
	size_t size = buffer_size_for(&snapshot->info.layout, thread->nr_nodes) - PMCNODE_PAGE_SIZE;
	struct request_message request = {
		snapshot->reader.for_interval ? ASK_INTERVAL : ASK_RECORDS, index,
		snapshot->info.id,
	};
	uint64_t interval = 0;
	AUTO_FD int file = client_ask(snapshot->client, request, -1, &interval) ?: -EPROTO;
	const void *records = file < 0 ? NULL : map_records(file, size);

	if (!records)
		return client_fail(file < 0 ? file : -errno, "map a thread's records", error);
	close_thread(snapshot);
	snapshot->mapped = size;
	records_open(&snapshot->reader, records, thread);
	snapshot->reader.interval = interval;
	return true;
}

/* Return: false if the buffer holds what no bracket wrote. */
static bool add_nodes(struct snapshot *snapshot, uint32_t index, struct result *result,
		      struct thread *thread)
{
	uint32_t count = MIN(thread_at(snapshot->threads, index)->nr_nodes, snapshot->names->len);
	const struct node_info *nodes = (const void *)snapshot->names->data;
	struct record_reader *reader = &snapshot->reader;
	g_autofree void *copy = g_malloc(records_node_size(reader));
	const GSList *earlier = snapshot->earlier->pdata[index];

	for (uint32_t id = 0; id < count; id++) {
		enum node_copy state = baseline_copy_since(earlier, reader, id, copy);
		struct node *node;

		if (state == NODE_GARBAGE)
			return false;
		if (state != NODE_COPIED)
			continue;
		node = result_add_node(result, thread, nodes[id].name);
		node->order = id + 1;
		node->input = nodes[id].input;
		records_decode(reader, copy, result, node);
		thread->overhead += node_overhead(reader, copy);
	}
	return true;
}

static bool read_thread(struct snapshot *snapshot, uint32_t index, struct result *result,
			GError **error)
{
	struct thread_totals info = *thread_at(snapshot->threads, index);
	uint64_t old_spikes = baseline_subtract(snapshot->earlier->pdata[index], &info);
	g_autoptr(GString) lost = g_string_new(NULL);
	struct thread *thread;

	if (!open_thread(snapshot, index, error))
		return false;
	thread = totals_decode(result, &snapshot->info, &info);
	/* Before the nodes, so that each spike is in their sums. */
	if (thread->keeps_spikes)
		ring_read(&snapshot->reader, old_spikes, snapshot->names, result, thread);
	if (!add_nodes(snapshot, index, result, thread)) {
		/* The rest of its nodes cannot be trusted either. */
		g_ptr_array_set_size(thread->nodes, 0);
		thread->spikes_lost += thread->spikes->len;
		g_ptr_array_set_size(thread->spikes, 0);
		g_string_append(lost,
				"the program overwrote its records, so none is shown; start the measurement afresh");
	}
	thread_find_usual(result, thread);
	explain_losses(&info, lost);
	if (lost->len)
		thread->lost = result_string(result, lost->str);
	return true;
}

/* The entry of @threads that has the thread @id: its own, or the sum of ended ones. */
static const struct thread_totals *find_thread(const GArray *threads, uint64_t id)
{
	for (uint32_t i = threads->len - 1; i; i--)
		if (thread_at(threads, i)->id == id)
			return thread_at(threads, i);
	return thread_at(threads, 0);
}

/* A clear or a loss while we read would have gone into the figures unmarked. */
static bool check_unchanged(const struct snapshot *snapshot, bool *unchanged, GError **error)
{
	const struct thread_totals *then;
	g_autoptr(GArray) now = NULL;
	struct measurement_info info;

	if (!client_measurement(snapshot->client, snapshot->info.id, &info, error))
		return false;
	*unchanged = info.epoch == snapshot->info.epoch;
	/* Only counters that are in use can be lost. */
	if (!snapshot->info.running || !snapshot->info.counts)
		return true;
	now = client_list(snapshot->client, LIST_TOTALS, info.id, error);
	for_each_element(then, snapshot->threads)
		if (now && now->len && then->writing &&
		    find_thread(now, then->id)->lost & ~then->lost)
			*unchanged = false;
	return now;
}

/* Several programs make one result, from the first start to the last stop. */
static void add_time(struct result *result, const struct snapshot *snapshot)
{
	const struct measurement_info *info = &snapshot->info;
	uint64_t start = info->started + snapshot->cleared_ns;
	uint64_t end = info->started + info->elapsed_ns;

	if (!result->started) {
		result->command = *info->command ? result_string(result, info->command) : NULL;
		result->build_id = *info->build_id ? result_string(result, info->build_id) : NULL;
	} else {
		end = MAX(end, result->started + result->elapsed_ns);
		start = MIN(start, result->started);
	}
	result->started = start;
	result->elapsed_ns = end - MIN(start, end);
	result->running |= snapshot->info.running;
}

static void add_gaps(struct result *result, const struct snapshot *snapshot)
{
	const struct measurement_info *info = &snapshot->info;
	const struct node_info *node;

	if (info->nr_unmeasured)
		result_add_mark(result, &(struct mark){
			MARK_UNMEASURED,
			.detail = why_unmeasured(info->why_unmeasured),
			.amount = info->nr_unmeasured,
		});
	for_each_element(node, snapshot->names)
		if (node->missed)
			result_add_mark(result, &(struct mark){ MARK_MISSED, .node = node->name });
}

bool snapshot_add(struct result *result, struct client *client, uint64_t measurement,
		  enum snapshot_span span, GError **error)
{
	unsigned int had = result->threads->len;

	for (int tries = 0; tries < MAX_TRIES; tries++) {
		AUTO_SNAPSHOT struct snapshot snapshot = {};
		bool unchanged;

		if (!snapshot_open(&snapshot, client, measurement, span, error))
			return false;
		if (!records_have_parts(&snapshot.reader, result))
			return fail(error,
				    "the measurement's description does not match its counters; stop it and start afresh");
		for (uint32_t i = 0; i < snapshot.threads->len; i++)
			if (!read_thread(&snapshot, i, result, error))
				return false;
		if (!samples_add(result, client, &snapshot.info, error) ||
		    !check_unchanged(&snapshot, &unchanged, error))
			return false;
		if (unchanged) {
			add_time(result, &snapshot);
			add_gaps(result, &snapshot);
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
	const struct thread *thread;
	const struct node *node;
	bool was_read = false;

	for_each_pointer(thread, result->threads) {
		for_each_pointer(node, thread->nodes) {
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

/* The daemon may save a run at any moment, and a request for it then fails. */
static bool is_saved(struct client *client, uint64_t id, GError **error)
{
	struct measurement_info info;

	if (!client_measurement(client, id, &info, NULL) || !info.saved)
		return false;
	g_clear_error(error);
	return true;
}

struct result *measurement_read(struct client *client, uint64_t measurement,
				enum snapshot_span span, GError **error)
{
	AUTO_RESULT struct result *result = client_description(client, measurement, error);

	if (!result || !snapshot_add(result, client, measurement, span, error))
		return is_saved(client, measurement, error) ?
		       saved_load(client->saved, measurement, span == SINCE_START, error) : NULL;
	if (host_is_guest())
		mark_suspect_events(result);
	return g_steal_pointer(&result);
}

static bool clear_held(struct client *client, uint64_t measurement, GError **error)
{
	struct request_message request = { .type = ASK_CLEAR, .id = measurement };
	AUTO_SNAPSHOT struct snapshot snapshot = {};
	g_autoptr(GArray) baseline = NULL;
	AUTO_FD int file = -1;
	int err;

	if (!snapshot_open(&snapshot, client, measurement, SINCE_START, error))
		return false;
	baseline = baseline_new(snapshot.info.elapsed_ns);
	for (uint32_t i = 0; i < snapshot.threads->len; i++) {
		if (!open_thread(&snapshot, i, error))
			return false;
		if (!baseline_add(baseline, &snapshot.reader, thread_at(snapshot.threads, i)))
			return fail(error,
				    "the records are over %u MiB, too many to clear; stop and start instead",
				    MAX_LIST >> 20);
	}

	file = bytes_to_file(baseline->data, baseline->len);
	err = file < 0 ? file : client_ask(client, request, file, NULL);
	return !err || client_fail(err, "clear the measurement", error);
}

bool measurement_clear(struct client *client, uint64_t measurement, GError **error)
{
	return clear_held(client, measurement, error) ||
	       (is_saved(client, measurement, error) &&
		saved_clear(client->saved, measurement, error));
}
