// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>

#include "fake_module.h"

struct fake_module fake;

static void free_thread(void *thread)
{
	g_free(((struct fake_thread *)thread)->buffer);
	g_free(thread);
}

void fake_start(unsigned int nr_sets, unsigned int nr_counters, bool histogram)
{
	fake = (struct fake_module){
		.info = {
			.id = FAKE_MEASUREMENT,
			.out_flags = histogram ? PMCNODE_START_HISTOGRAM : 0,
			.out_started = NSEC_PER_SEC,
			.out_elapsed_ns = NSEC_PER_SEC,
			.out_shape = pmcnode_shape_for(nr_sets, nr_counters, histogram),
			.out_name = "program",
		},
		.nr_counters = nr_counters,
		.threads = g_ptr_array_new_with_free_func(free_thread),
		.baseline = g_array_new(false, false, 1),
		.next_id = FAKE_MEASUREMENT + 1,
	};
	fake.buffer_size = pmcnode_stats_offset(&fake.info.out_shape, FAKE_NODES, 0);
	for (unsigned int id = 0; id < FAKE_NODES; id++)
		snprintf(fake.names[id], PMCNODE_NAME_SIZE, "node-%u", id);
}

void fake_end(void)
{
	g_ptr_array_unref(fake.threads);
	g_array_unref(fake.baseline);
	fake = (struct fake_module){};
}

struct fake_thread *fake_attach(void)
{
	struct fake_thread *thread = g_new(struct fake_thread, 1);

	thread->info = (struct pmcnode_track_info){
		.id = fake.next_id++,
		.elapsed_ns = NSEC_PER_SEC,
		.nr_nodes = FAKE_NODES,
		.name = "worker",
	};
	thread->buffer = g_malloc0(fake.buffer_size);
	g_ptr_array_add(fake.threads, thread);
	return thread;
}

/* The slowest calls come out as nonsense; every other word is a sum. */
void fake_fold(struct fake_thread *thread)
{
	struct fake_thread *sum = fake.threads->pdata[0];
	size_t nodes = fake.info.out_shape.nodes;

	if (!sum->info.nr_folded) {
		sum = fake_attach();
		sum->info.elapsed_ns = 0;
		g_ptr_array_insert(fake.threads, 0,
				   g_ptr_array_steal_index(fake.threads, fake.threads->len - 1));
	}
	memcpy(sum->buffer, thread->buffer, nodes);
	for (size_t at = nodes; at < fake.buffer_size; at += sizeof(uint64_t))
		*(uint64_t *)(sum->buffer + at) += *(uint64_t *)(thread->buffer + at);
	sum->info.nr_folded++;
	sum->info.elapsed_ns += thread->info.elapsed_ns;
	sum->info.lost |= thread->info.lost;
	g_ptr_array_remove(fake.threads, thread);
}

static bool has_histograms(void)
{
	return fake.info.out_flags & PMCNODE_START_HISTOGRAM;
}

struct pmcnode_cost *fake_cost(const struct fake_thread *thread, uint32_t set)
{
	return (struct pmcnode_cost *)(void *)thread->buffer + set;
}

static char *stats_of(const struct fake_thread *thread, const struct bracket *bracket)
{
	return thread->buffer + pmcnode_stats_offset(&fake.info.out_shape, bracket->node,
						     bracket_is_empty(bracket));
}

static uint32_t record_index(const struct bracket *bracket)
{
	return pmcnode_record_index(bracket->set, bracket->opener);
}

struct pmcnode_summary *fake_summary(const struct fake_thread *thread,
				     const struct bracket *bracket)
{
	return (void *)stats_of(thread, bracket);
}

struct pmcnode_record *fake_record(const struct fake_thread *thread,
				   const struct bracket *bracket)
{
	return (void *)(stats_of(thread, bracket) +
			pmcnode_record_offset(&fake.info.out_shape, record_index(bracket)));
}

static void begin_update(__u64 *seq)
{
	__atomic_fetch_add(seq, 1, __ATOMIC_SEQ_CST);
}

static void end_update(__u64 *seq)
{
	__atomic_fetch_add(seq, PMCNODE_STEP - 1, __ATOMIC_SEQ_CST);
}

static void add_to_record(struct fake_thread *thread, const struct bracket *bracket)
{
	uint64_t *partial_calls = (void *)(stats_of(thread, bracket) +
					   fake.info.out_shape.stretches);
	struct pmcnode_record *record = fake_record(thread, bracket);
	__u64 *sum = record->counts;

	begin_update(&record->brackets);
	record->packets += bracket->packets;
	record->clocks += bracket->clocks;
	if (has_histograms()) {
		*sum++ += bracket->packets * bracket->clocks;
		*sum++ += (uint64_t)bracket->packets * bracket->packets;
	}
	for (unsigned int i = 0; i < fake.nr_counters; i++)
		sum[i] += bracket->counts[i];
	partial_calls[record_index(bracket)] += bracket->suspended;
	end_update(&record->brackets);
}

static void keep_slowest(struct fake_thread *thread, const struct bracket *bracket)
{
	struct pmcnode_summary *summary = fake_summary(thread, bracket);
	struct pmcnode_tails *histograms = (void *)(summary + 1);

	if (summary->epoch == fake.info.out_epoch && bracket->clocks <= summary->max)
		return;
	summary->epoch = fake.info.out_epoch;
	summary->max = bracket->clocks;
	summary->packets_at_max = bracket->packets;
	if (!has_histograms())
		return;
	histograms->slowest[0].clocks = bracket->clocks;
	histograms->slowest[0].packets = bracket->packets;
	histograms->slowest[0].set = bracket->set;
	memcpy(histograms->slowest[0].counts, bracket->counts, sizeof(bracket->counts));
}

void fake_run(struct fake_thread *thread, const struct bracket *bracket)
{
	struct pmcnode_summary *summary = fake_summary(thread, bracket);
	struct pmcnode_tails *histograms = (void *)(summary + 1);

	if (bracket->reading == SKIPPED) {
		begin_update(&summary->skipped);
		summary->skipped_packets += bracket->packets;
		summary->skipped_stretches += bracket->suspended;
		end_update(&summary->skipped);
		return;
	}
	if (bracket->reading == READ)
		add_to_record(thread, bracket);
	if (has_histograms()) {
		histograms->clocks[pmcnode_clock_bucket(bracket->clocks)]++;
		histograms->sizes[pmcnode_size_bucket(bracket->packets)]++;
	}

	begin_update(&summary->guard);
	if (bracket->reading == DROPPED) {
		summary->dropped++;
		summary->dropped_stretches += bracket->suspended;
		summary->dropped_packets += bracket->packets;
		summary->dropped_clocks += bracket->clocks;
	}
	for (unsigned int i = 0; i < PMCNODE_NR_SOFTWARE; i++)
		summary->software[i] += bracket->software[i];
	keep_slowest(thread, bracket);
	end_update(&summary->guard);
}

static uint32_t below(GRand *random, uint32_t limit)
{
	return g_rand_int_range(random, 0, limit);
}

/* Of any magnitude up to @bits, so that small values are common too. */
static uint64_t any_size(GRand *random, unsigned int bits)
{
	uint64_t value = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);

	return value >> (63 - below(random, bits));
}

struct bracket random_bracket(GRand *random)
{
	struct bracket bracket = {};

	bracket.node = below(random, FAKE_NODES);
	bracket.set = below(random, fake.info.out_shape.nr_sets);
	bracket.opener = below(random, PMCNODE_NR_FORMS);
	bracket.reading = below(random, 3) ? READ : below(random, SKIPPED + 1);
	bracket.suspended = !below(random, 6);
	bracket.packets = below(random, 4) ? any_size(random, 32) : 0;
	bracket.clocks = any_size(random, 40) + 1;
	for (unsigned int i = 0; i < fake.nr_counters; i++)
		bracket.counts[i] = any_size(random, 48);
	for (unsigned int i = 0; i < PMCNODE_NR_SOFTWARE; i++)
		bracket.software[i] = below(random, 3);
	return bracket;
}

void fake_clear(void)
{
	AUTO_DEVICE struct device *device = device_open(NULL);

	g_assert_true(measurement_clear(device, FAKE_MEASUREMENT, NULL));
}

bool fake_read(struct result *result, enum snapshot_span span)
{
	AUTO_DEVICE struct device *device = device_open(NULL);

	return snapshot_add(result, device, FAKE_MEASUREMENT, span, NULL);
}

static int on_open(struct device *device)
{
	device->fd = -1;
	device->info.out_layout = PMCNODE_LAYOUT;
	device->info.out_nr_cpus = MAX(fake.nr_cpus, 1);
	device->info.out_tsc_khz = 2500000;
	return 0;
}

static void on_close(struct device *device G_GNUC_UNUSED)
{
}

static int on_get_pmu(struct device *device G_GNUC_UNUSED, struct pmcnode_pmu *pmu)
{
	uint32_t cpu = pmu->cpu;

	if (cpu >= fake.nr_cpus)
		return -ENODEV;
	fake.interrupted |= UINT64_C(1) << cpu;
	*pmu = fake.pmus[cpu];
	pmu->cpu = cpu;
	return 0;
}

static int on_start(struct device *device G_GNUC_UNUSED, struct pmcnode_start *start)
{
	fake.started = *start;
	return fake.start_error;
}

static int on_stop(struct device *device G_GNUC_UNUSED, struct pmcnode_stop *stop G_GNUC_UNUSED)
{
	return 0;
}

static int on_clear(struct device *device G_GNUC_UNUSED, struct pmcnode_clear *clear)
{
	g_array_set_size(fake.baseline, 0);
	g_array_append_vals(fake.baseline, (void *)(uintptr_t)clear->baseline,
			    clear->baseline_size);
	fake.info.out_epoch++;
	return 0;
}

static int give(struct pmcnode_list *list, const void *entries, uint32_t count)
{
	list->out_count = count;
	if (count && count <= list->capacity)
		memcpy((void *)(uintptr_t)list->entries, entries, count * list->entry_size);
	return 0;
}

static int on_list(struct device *device G_GNUC_UNUSED, struct pmcnode_list *list)
{
	g_autofree struct pmcnode_track_info *threads = NULL;

	switch (list->what) {
	case PMCNODE_LIST_TRACKS:
		threads = g_new(struct pmcnode_track_info, fake.threads->len);
		for (unsigned int i = 0; i < fake.threads->len; i++)
			threads[i] = ((struct fake_thread *)fake.threads->pdata[i])->info;
		return give(list, threads, fake.threads->len);
	case PMCNODE_LIST_THREADS:
		return give(list, fake.program_threads, fake.nr_program_threads);
	case PMCNODE_LIST_NODES:
		return give(list, fake.names, FAKE_NODES);
	case PMCNODE_LIST_BASELINE:
		return give(list, fake.baseline->data, fake.baseline->len);
	default:
		return give(list, NULL, 0);
	}
}

static int on_get_measurement(struct device *device G_GNUC_UNUSED,
			      struct pmcnode_measurement *info)
{
	*info = fake.info;
	return 0;
}

static int on_map(struct device *device, struct pmcnode_map *map)
{
	device->mapping = ((struct fake_thread *)fake.threads->pdata[map->track])->buffer;
	fake.map_flags = map->flags;
	if (fake.on_map)
		fake.on_map();
	map->out_interval = fake.interval;
	return 0;
}

const struct backend module_backend = {
	.open = on_open,
	.close = on_close,
	.get_pmu = on_get_pmu,
	.start = on_start,
	.stop = on_stop,
	.clear = on_clear,
	.list = on_list,
	.get_measurement = on_get_measurement,
	.map = on_map,
};
