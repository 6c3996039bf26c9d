// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/mman.h>

#include "fake_measurer.h"
#include "measure/buffer.h"
#include "measure/records.h"

struct fake_measurer fake;

static void free_thread(void *data)
{
	struct fake_thread *thread = data;

	munmap(thread->buffer, fake.buffer_size);
	close(thread->file);
	g_free(thread);
}

void fake_start(unsigned int nr_sets, unsigned int nr_counters, uint32_t flags)
{
	fake = (struct fake_measurer){
		.info = {
			.id = FAKE_MEASUREMENT,
			.flags = flags,
			.software_mask = (1U << PMCNODE_NR_SOFTWARE) - 1,
			.started = NSEC_PER_SEC,
			.elapsed_ns = NSEC_PER_SEC,
			.layout = pmcnode_layout_for(flags, nr_sets, nr_counters),
			.name = "program",
		},
		.nr_counters = nr_counters,
		.threads = g_ptr_array_new_with_free_func(free_thread),
		.baseline = g_array_new(false, false, 1),
		.next_id = FAKE_MEASUREMENT + 1,
	};
	fake.buffer_size = pmcnode_stats_offset(&fake.info.layout, FAKE_NODES, 0);
	for (unsigned int id = 0; id < FAKE_NODES; id++)
		snprintf(fake.names[id], PMCNODE_NAME_SIZE, "node-%u", id);
}

void fake_end(void)
{
	g_ptr_array_unref(fake.threads);
	g_array_unref(fake.baseline);
	fake = (struct fake_measurer){};
}

struct fake_thread *fake_attach(void)
{
	struct fake_thread *thread = g_new(struct fake_thread, 1);

	thread->info = (struct thread_totals){
		.id = fake.next_id++,
		.elapsed_ns = NSEC_PER_SEC,
		.nr_nodes = FAKE_NODES,
		.name = "worker",
	};
	thread->file = sealed_file("records", buffer_size_for(&fake.info.layout, FAKE_NODES));
	thread->buffer = mmap(NULL, fake.buffer_size, PROT_READ | PROT_WRITE, MAP_SHARED,
			      thread->file, PMCNODE_PAGE_SIZE);
	g_assert_true(thread->buffer != MAP_FAILED);
	g_ptr_array_add(fake.threads, thread);
	return thread;
}

void fake_fold(struct fake_thread *thread)
{
	struct fake_thread *sum = fake.threads->pdata[0];
	g_autofree struct pmcnode_cost *costs =
		g_new(struct pmcnode_cost, fake.info.layout.nr_sets);
	struct record_reader reader = { fake.info.layout, fake.info.flags, .costs = costs };

	if (!sum->info.nr_folded) {
		sum = fake_attach();
		sum->info.elapsed_ns = 0;
		g_ptr_array_insert(fake.threads, 0,
				   g_ptr_array_steal_index(fake.threads, fake.threads->len - 1));
	}
	records_open(&reader, thread->buffer, &thread->info);
	records_add(&reader, FAKE_NODES, sum->buffer);
	totals_add(&sum->info, &thread->info);
	g_ptr_array_remove(fake.threads, thread);
}

static bool has_histograms(void)
{
	return fake.info.flags & PMCNODE_WITH_HISTOGRAM;
}

struct pmcnode_cost *fake_cost(const struct fake_thread *thread, uint32_t set)
{
	return (struct pmcnode_cost *)(void *)thread->buffer + set;
}

static char *stats_of(const struct fake_thread *thread, const struct bracket *bracket)
{
	return thread->buffer + pmcnode_stats_offset(&fake.info.layout, bracket->node,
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
			pmcnode_record_offset(&fake.info.layout, record_index(bracket)));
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
					   fake.info.layout.partial);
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
	struct pmcnode_histograms *histograms = (void *)(summary + 1);

	if (summary->epoch == fake.info.epoch && bracket->clocks <= summary->max)
		return;
	summary->epoch = fake.info.epoch;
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
	struct pmcnode_histograms *histograms = (void *)(summary + 1);

	if (bracket->reading == SKIPPED) {
		begin_update(&summary->skipped);
		summary->skipped_packets += bracket->packets;
		summary->skipped_partial += bracket->suspended;
		end_update(&summary->skipped);
		return;
	}
	if (bracket->reading == READ)
		add_to_record(thread, bracket);
	if (has_histograms()) {
		histograms->clocks[pmcnode_clock_bucket(bracket->clocks)]++;
		histograms->sizes[pmcnode_size_bucket(bracket->packets)]++;
	}

	begin_update(&summary->sequence);
	if (bracket->reading == DROPPED) {
		summary->dropped++;
		summary->dropped_partial += bracket->suspended;
		summary->dropped_packets += bracket->packets;
		summary->dropped_clocks += bracket->clocks;
	}
	for (unsigned int i = 0; i < PMCNODE_NR_SOFTWARE; i++)
		summary->software[i] += bracket->software[i];
	keep_slowest(thread, bracket);
	end_update(&summary->sequence);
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
	bracket.set = below(random, fake.info.layout.nr_sets);
	bracket.opener = below(random, PMCNODE_NR_OPENERS);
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

static struct client client;

void fake_clear(void)
{
	g_assert_true(measurement_clear(&client, FAKE_MEASUREMENT, NULL));
}

bool fake_read(struct result *result, enum snapshot_span span)
{
	return snapshot_add(result, &client, FAKE_MEASUREMENT, span, NULL);
}

typeof(client_ask) __wrap_client_ask;
typeof(client_list) __wrap_client_list;
typeof(client_measurement) __wrap_client_measurement;

int __wrap_client_ask(struct client *unused G_GNUC_UNUSED, struct request_message request,
		      int file, uint64_t *value)
{
	if (request.type == ASK_CLEAR) {
		fake.info.epoch++;
		g_array_set_size(fake.baseline, 0);
		return file_to_array(file, fake.baseline, SIZE_MAX);
	}
	fake.for_interval = request.type == ASK_INTERVAL;
	if (fake.on_map)
		fake.on_map();
	*value = fake.interval;
	return dup(((struct fake_thread *)fake.threads->pdata[request.what])->file);
}

GArray *__wrap_client_list(struct client *unused G_GNUC_UNUSED, enum list what,
			   uint64_t id G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
	GArray *list = list_new(what);

	for (unsigned int i = 0; what == LIST_TOTALS && i < fake.threads->len; i++)
		g_array_append_val(list, ((struct fake_thread *)fake.threads->pdata[i])->info);
	for (unsigned int i = 0; what == LIST_NODES && i < FAKE_NODES; i++) {
		struct node_info node = {};

		memcpy(node.name, fake.names[i], sizeof(node.name));
		g_array_append_val(list, node);
	}
	if (what == LIST_BASELINE)
		g_array_append_vals(list, fake.baseline->data, fake.baseline->len);
	return list;
}

bool __wrap_client_measurement(struct client *unused G_GNUC_UNUSED, uint64_t id G_GNUC_UNUSED,
			       struct measurement_info *info, GError **error G_GNUC_UNUSED)
{
	*info = fake.info;
	return true;
}
