// SPDX-License-Identifier: GPL-2.0
/* Spikes and each interval's max, from the library's brackets to the tool's results. */

#include "backends.h"
#include "live/decode.h"
#include "live/snapshot.h"
#include "result/histogram.h"
#include "result/spikes.h"

enum { UNUSED, NODE, INNER };

#define LIMIT		5000
#define USUAL		100
#define TSC_ZERO_NS	1798000000000000000ULL
#define FAULTS_AND_SWITCHES	(1U << PMCNODE_SW_PAGE_FAULTS | 1U << PMCNODE_SW_CONTEXT_SWITCHES)

static void (*while_reading)(void);

/* The records of NODE, and the count of spikes, at the last clear. */
static void *cleared_node;
static uint64_t cleared_spikes;

static void start_with(uint64_t spike_clocks, uint32_t flags, uint32_t software_mask)
{
	sim_start(&(struct sim_config){
		.nr_counters = { 1, 1 }, .flags = flags, .software_mask = software_mask,
		.spike_clocks = spike_clocks, .calibrated = true,
	});
	sim.control->tsc_zero_ns = TSC_ZERO_NS;
}

static void start(uint64_t spike_clocks, uint32_t flags)
{
	start_with(spike_clocks, flags, 0);
}

static struct record_reader open_reader(void)
{
	static struct pmcnode_cost costs[SIM_SETS];
	struct record_reader reader = {
		.layout = sim.layout,
		.flags = sim.config.flags,
		.software_mask = sim.config.software_mask,
		.epoch = sim.control->epoch,
		.costs = costs,
	};

	records_open(&reader, sim_buffer(), &(struct thread_totals){});
	return reader;
}

static void clear(void)
{
	struct record_reader reader = open_reader();

	cleared_node = g_malloc(records_node_size(&reader));
	records_copy(&reader, NODE, cleared_node);
	cleared_spikes = ring_count(&reader);
	sim_clear();
}

/* As live/snapshot.c, with the spikes of all nodes and the figures of NODE. A clock is 1 ns. */
static struct result *take(enum snapshot_span span)
{
	g_autoptr(GArray) names = list_new(LIST_NODES);
	struct record_reader reader = open_reader();
	g_autofree void *copy = g_malloc(records_node_size(&reader));
	struct result *result = result_new();
	struct thread *thread;

	for (int id = 0; id < SIM_NODES; id++) {
		struct node_info node = {};

		sprintf(node.name, "node-%d", id);
		g_array_append_val(names, node);
	}
	result->tsc_hz = NSEC_PER_SEC;
	result->elapsed_ns = sim.tsc;
	result_add_string(result, result->events, "instructions");
	g_array_append_vals(result->parts, &(struct part){}, 1);
	thread = result_add_thread(result, "thread");
	thread->keeps_spikes = sim.config.spike_clocks;

	reader.for_interval = span == FOR_INTERVAL;
	reader.interval = reader.for_interval ? sim_begin_interval() : 0;
	if (while_reading)
		while_reading();
	if (thread->keeps_spikes)
		ring_read(&reader, span == SINCE_START ? 0 : cleared_spikes, names, result, thread);
	if (records_copy(&reader, NODE, copy) == NODE_COPIED) {
		if (cleared_node && span != SINCE_START)
			records_subtract(&reader, copy, cleared_node);
		records_decode(&reader, copy, result, result_add_node(result, thread, "node-1"));
	}
	thread_find_usual(result, thread);
	return result;
}

static struct thread *thread_of(const struct result *result)
{
	return result->threads->pdata[0];
}

static struct node *node_of(const struct result *result)
{
	return thread_of(result)->nodes->len ? thread_of(result)->nodes->pdata[0] : NULL;
}

static struct spike *spike_at(const struct result *result, unsigned int index)
{
	return thread_of(result)->spikes->pdata[index];
}

/* One call that comes to exactly @clocks. */
static void call(uint64_t clocks)
{
	sim_call(NODE, clocks - SIM_BEGIN_TICKS + 1);
}

static uint64_t slow_closes(void)
{
	return sim_summary(NODE)->sequence / PMCNODE_STEP;
}

TEST_F(backend, only_a_longer_call_is_a_spike_and_leaves_the_fast_path)
{
	AUTO_RESULT struct result *result = NULL;
	uint64_t began, before;

	start(LIMIT, 0);
	call(100 * LIMIT);
	before = slow_closes();
	call(LIMIT);
	call(USUAL);
	EXPECT_EQ(slow_closes(), before);
	began = sim.tsc;
	call(LIMIT + 1);

	result = take(SINCE_CLEAR);
	ASSERT_EQ(thread_of(result)->spikes->len, 2);
	EXPECT_EQ(node_of(result)->spikes, 2);
	EXPECT_STREQ(spike_at(result, 1)->node, "node-1");
	EXPECT_EQ(spike_at(result, 1)->unix_ns, TSC_ZERO_NS + began);
	EXPECT_EQ(spike_at(result, 1)->call->clocks, LIMIT + 1);
	EXPECT_EQ(spike_at(result, 1)->call->packets, 1);
	EXPECT_EQ(spike_at(result, 1)->call->events[0], LIMIT + 2);
	EXPECT_EQ(spike_at(result, 1)->usual->clocks, (LIMIT + USUAL) / 2);
}

TEST_F(backend, keeping_spikes_changes_no_code_that_a_bracket_runs)
{
	struct pmcnode_thread without;

	start(0, 0);
	call(USUAL);
	without = *sim.thread;
	start(LIMIT, 0);
	call(USUAL);
	EXPECT_EQ(sim.thread->begin, without.begin);
	EXPECT_EQ(sim.thread->end, without.end);
	EXPECT_EQ(sim.thread->next, without.next);
}

/* A spike with @switches in it, each followed by an inner bracket. */
static void switched_call(unsigned int switches)
{
	struct pmcnode_mark mark;

	pmcnode_begin(sim.thread, &mark);
	for (unsigned int i = 0; i < switches; i++) {
		for (int fault = 0; fault < 3; fault++)
			sim_page_fault();
		sim_switch();
		sim_call(INNER, 1);
	}
	sim_work(2 * LIMIT);
	pmcnode_end(sim.thread, &mark, NODE, 1);
}

TEST_F(backend, switches_and_faults_are_those_in_the_call_or_unknown)
{
	AUTO_RESULT struct result *result = NULL, *without = NULL;

	start_with(LIMIT, 0, FAULTS_AND_SWITCHES);
	if (sim_backend == SIM_MODULE)
		sim.state->software[PMCNODE_SW_PAGE_FAULTS] = UINT32_MAX - 1;
	sim_switch();
	switched_call(0);
	switched_call(100);
	result = take(SINCE_CLEAR);
	ASSERT_EQ(thread_of(result)->spikes->len, 2);
	EXPECT_EQ(spike_at(result, 0)->switches, 0);
	EXPECT_EQ(spike_at(result, 0)->faults, 0);
	EXPECT_EQ(spike_at(result, 1)->switches, 100);
	EXPECT_EQ(spike_at(result, 1)->faults, 300);

	start(LIMIT, 0);
	switched_call(1);
	without = take(SINCE_CLEAR);
	EXPECT_EQ(spike_at(without, 0)->switches, NOT_COUNTED);
	EXPECT_EQ(spike_at(without, 0)->faults, NOT_COUNTED);
}

/* Each spike's length says which it is. */
static uint64_t planted;

static void plant(unsigned int count)
{
	while (count--)
		call(LIMIT + ++planted);
}

TEST_F(backend, each_spike_is_in_one_interval_or_counted_as_lost)
{
	static const unsigned int bursts[] = { 3, 0, PMCNODE_NR_SPIKES, PMCNODE_NR_SPIKES + 7, 1 };
	struct result *then = NULL;

	start(LIMIT, 0);
	for (size_t i = 0; i < G_N_ELEMENTS(bursts); i++) {
		unsigned int kept = MIN(bursts[i], PMCNODE_NR_SPIKES);
		AUTO_RESULT struct result *interval = NULL;
		struct result *now;

		plant(bursts[i]);
		now = take(SINCE_CLEAR);
		EXPECT_EQ(thread_nr_spikes(thread_of(now)), planted);
		EXPECT_EQ(node_of(now)->spikes, planted);
		interval = result_since(now, then);
		ASSERT_EQ(thread_of(interval)->spikes->len, kept);
		EXPECT_EQ(thread_of(interval)->spikes_lost, bursts[i] - kept);
		for (unsigned int n = 0; n < kept; n++)
			ASSERT_EQ(spike_at(interval, n)->call->clocks,
				  LIMIT + planted - kept + 1 + n);
		result_free(then);
		then = now;
	}
	result_free(then);
}

TEST_F(backend, a_clear_forgets_spikes_but_not_for_those_who_count_from_the_start)
{
	AUTO_RESULT struct result *cleared = NULL, *whole = NULL;

	start(LIMIT, 0);
	plant(5);
	clear();
	plant(2);
	cleared = take(SINCE_CLEAR);
	whole = take(SINCE_START);
	ASSERT_EQ(thread_of(cleared)->spikes->len, 2);
	EXPECT_EQ(spike_at(cleared, 0)->call->clocks, LIMIT + 6);
	EXPECT_EQ(thread_of(cleared)->spikes_lost, 0);
	EXPECT_EQ(node_of(cleared)->spikes, 2);
	EXPECT_EQ(node_of(whole)->spikes, 7);
}

TEST_F(backend, a_scribbled_ring_gives_no_spike_of_a_node_that_is_not_there)
{
	AUTO_RESULT struct result *result = NULL;
	struct pmcnode_ring *ring;

	start(LIMIT, 0);
	plant(3);
	ring = (void *)(sim_buffer() + sim.layout.ring);
	ring->spikes[0].node = UINT32_MAX;
	ring->spikes[1].number = 77;
	result = take(SINCE_CLEAR);
	EXPECT_EQ(thread_of(result)->spikes->len, 1);
	EXPECT_EQ(thread_of(result)->spikes_lost, 2);
}

static void interrupt(void)
{
	sim_call(INNER, 3 * LIMIT);
}

static struct pmcnode_mark open_mark;

static void close_spike(void)
{
	pmcnode_end(sim.thread, &open_mark, NODE, 7);
}

TEST_F(backend, a_signal_handlers_spike_spoils_neither)
{
	bool came = true;

	for (unsigned int at = 0; came; at += 13) {
		AUTO_RESULT struct result *result = NULL;

		start(LIMIT, 0);
		pmcnode_begin(sim.thread, &open_mark);
		sim_work(2 * LIMIT);
		came = sim_interrupt(close_spike, at, interrupt);

		result = take(SINCE_CLEAR);
		ASSERT_EQ(thread_of(result)->spikes->len, 1 + came);
		for (unsigned int i = 0; i < thread_of(result)->spikes->len; i++)
			ASSERT_EQ(spike_at(result, i)->call->packets,
				  strcmp(spike_at(result, i)->node, "node-1") ? 1 : 7);
	}
}

/**
 * struct reader - one that watches intervals of its own
 * @period: in rounds
 * @then: its last snapshot
 * @max: the true max since
 * @known: in how many intervals it was told the max
 * @unknown: and in how many only a bound
 */
static struct reader {
	unsigned int period;
	struct result *then;
	uint64_t max;
	unsigned int known;
	unsigned int unknown;
} readers[] = { { .period = 1 }, { .period = 3 }, { .period = 10 } };

static void random_call(void)
{
	uint64_t clocks = USUAL + lrand48() % (lrand48() % 8 ? 50 : 100000);

	call(clocks);
	for (size_t i = 0; i < G_N_ELEMENTS(readers); i++)
		readers[i].max = MAX(readers[i].max, clocks);
}

static void check_interval(struct __test_metadata *_metadata, struct reader *reader)
{
	struct result *now = take(FOR_INTERVAL);
	AUTO_RESULT struct result *interval = result_since(now, reader->then);
	const struct stats *stats = &node_of(interval)->busy;

	if (stats->max) {
		ASSERT_EQ(stats->max, reader->max);
		reader->known++;
	} else {
		ASSERT_GE(stats->max_at_most, reader->max);
		reader->unknown++;
	}
	if (stats->max && stats->histograms) {
		ASSERT_EQ(stats->histograms->slowest[0].clocks, reader->max);
		ASSERT_LE(stats_percentile(stats, HISTOGRAM_CLOCKS, 999), reader->max);
	}
	result_free(reader->then);
	reader->then = now;
	reader->max = 0;
}

static void watch(struct __test_metadata *_metadata, uint32_t flags)
{
	srand48(1);
	start(0, flags);
	for (unsigned int round = 1; round <= 600; round++) {
		for (int i = 0; i < 6; i++)
			random_call();
		if (round % 50 == 0)
			sim_switch();
		for (size_t i = 0; i < G_N_ELEMENTS(readers); i++) {
			if (round % readers[i].period)
				continue;
			check_interval(_metadata, &readers[i]);
			random_call();
		}
	}
}

TEST_F(backend, each_reader_gets_the_max_of_its_own_interval)
{
	watch(_metadata, PMCNODE_WITH_HISTOGRAM);
	EXPECT_EQ(readers[0].unknown, 0);
	EXPECT_EQ(readers[1].unknown, 0);
	EXPECT_GT(readers[2].known, 9 * readers[2].unknown);
}

TEST_F(backend, a_call_that_ends_during_a_reading_never_makes_a_max_wrong)
{
	while_reading = random_call;
	watch(_metadata, 0);
	EXPECT_GT(readers[0].unknown, 0);
	EXPECT_GT(readers[0].known, 4 * readers[0].unknown);
}

TEST_F(backend, a_reader_whose_peak_was_pushed_out_gets_only_a_bound)
{
	AUTO_RESULT struct result *then = NULL, *now = NULL, *interval = NULL;

	start(0, 0);
	call(9000);
	then = take(FOR_INTERVAL);
	for (unsigned int i = 0; i <= PMCNODE_NR_PEAKS; i++) {
		call(8000 - 1000 * i);
		sim_begin_interval();
	}
	now = take(FOR_INTERVAL);
	interval = result_since(now, then);
	EXPECT_EQ(node_of(interval)->busy.max, 0);
	EXPECT_EQ(node_of(interval)->busy.max_at_most, 9000);
}

TEST_F(backend, the_slowest_calls_of_an_interval_are_timed_from_its_start)
{
	AUTO_RESULT struct result *then = NULL;

	start(0, PMCNODE_WITH_HISTOGRAM);
	for (int i = 0; i < PMCNODE_SLOWEST; i++)
		call(10000);
	then = take(FOR_INTERVAL);

	/* The first is among the slowest of all time, and the second is not. */
	for (uint64_t clocks = 20000; clocks >= 2000; clocks /= 10) {
		AUTO_RESULT struct result *interval = NULL;
		const struct histograms *histograms;
		struct result *now;

		sim_work(500);
		call(clocks);
		sim_work(700);
		now = take(FOR_INTERVAL);
		interval = result_since(now, then);
		histograms = node_of(interval)->busy.histograms;
		ASSERT_EQ(histograms->nr_slowest, 1);
		EXPECT_EQ(histograms->slowest[0].clocks, clocks);
		EXPECT_EQ(histograms->slowest[0].time_ns, 500 + clocks);
		result_free(then);
		then = now;
	}
}

TEST_HARNESS_MAIN
