// SPDX-License-Identifier: GPL-2.0
/*
 * How often diff's gate errs, on simulated runs of a graph. An argument gives the
 * number of comparisons, for the figures in Documentation/diff.md.
 */
#include <math.h>
#include <stdlib.h>

#include "diff/comparison.h"
#include "kselftest.h"

#define NR_NODES	100
#define NR_POLLERS	10
#define PACKETS		100000
#define RISE		1.05
#define RISEN_NODE	"node-0"
#define NEW_CLOCKS	360	/* 5% of the total */
#define DEFAULT_TRIALS	200
#define SEED		1

static GRand *dice;

static double normal(void)
{
	return sqrt(-2 * log(1 - g_rand_double(dice))) * cos(2 * G_PI * g_rand_double(dice));
}

/* Each gives a node's error in one run. @shared is a normal variate for the whole run. */
static double independent(unsigned int node G_GNUC_UNUSED, double shared G_GNUC_UNUSED)
{
	return 0.01 * normal();
}

static double unequal(unsigned int node, double shared G_GNUC_UNUSED)
{
	return (node ? 0.001 * node : 0.01) * normal();
}

static double drifting(unsigned int node G_GNUC_UNUSED, double shared)
{
	return 0.008 * shared + 0.006 * normal();
}

static double disturbed(unsigned int node G_GNUC_UNUSED, double shared G_GNUC_UNUSED)
{
	return -0.01 * log(1 - g_rand_double(dice));
}

static double two_layouts(unsigned int node G_GNUC_UNUSED, double shared G_GNUC_UNUSED)
{
	return (g_rand_boolean(dice) ? 0.01 : -0.01) + 0.001 * normal();
}

/**
 * struct load - how runs differ
 * @name: for the report
 * @error: see above
 * @nr_runs: -r
 * @held: the gate must keep its promise; the rest only show where that ends
 */
static const struct load {
	const char *name;
	double (*error)(unsigned int node, double shared);
	unsigned int nr_runs;
	bool held;
} loads[] = {
	{ "normal", independent, 10, true },
	{ "up to 10% in other nodes", unequal, 10, true },
	{ "mostly shared by all nodes", drifting, 10, true },
	{ "exponential", disturbed, 10, true },
	{ "two levels", two_layouts, 10, true },
	{ "normal", independent, 5, false },
	{ "normal", independent, 3, false },
	{ "two levels", two_layouts, 5, false },
	{ "two levels", two_layouts, 20, false },
};

static struct figure clocks_of(double each, uint64_t calls, uint64_t packets)
{
	return (struct figure){
		.count = each * calls, .net = each * calls, .calls = calls, .packets = packets,
		.measured = true, .has_net = true,
	};
}

/* The time outside the nodes and the empty calls vary as the nodes do. @added is a new node. */
static void add_run(struct result *sum, const struct load *load, double rise, double added)
{
	AUTO_RESULT struct result *run = result_new();
	struct thread *thread = result_add_thread(run, "worker");
	uint64_t polls = PACKETS * g_rand_double_range(dice, 1, 2);
	double shared = normal();

	thread->whole.asleep = 0;
	thread->whole.clocks = (500 * PACKETS + 30 * polls) * (1 + load->error(0, shared));
	for (unsigned int i = 0; i < NR_NODES + !!added; i++) {
		double clocks = i == NR_NODES ? added : (20 + i) * (i ? 1 : rise);
		struct node *node;
		char name[16];

		snprintf(name, sizeof(name), "node-%u", i);
		node = result_add_node(run, thread, name);
		node->empty_calls = i < NR_POLLERS ? polls : 0;
		node->calls = PACKETS + node->empty_calls;
		node->packets = PACKETS;
		node->busy.clocks = clocks_of(clocks * (1 + load->error(i, shared)), PACKETS,
					      PACKETS);
		if (node->empty_calls)
			node->empty.clocks = clocks_of(20 * (1 + load->error(i, shared)), polls, 0);
		thread->whole.clocks += node->busy.clocks.count + node->empty.clocks.count;
	}
	result_add_run(sum, run);
}

static struct result *measure(const struct load *load, double rise, double added)
{
	struct result *sum = result_new();

	for (unsigned int i = 0; i < load->nr_runs; i++)
		add_run(sum, load, rise, added);
	return sum;
}

/* Whether the node called @name fails, or with NULL anything. Only the noise stands in the way. */
static bool fails(const struct result *old, const struct result *new, const char *name)
{
	struct comparison *c = comparison_new(old, "old", new, "new",
					      (struct gate){ .metric = "clocks" }, NULL);
	bool failed = !name && comparison_count_failures(c);

	for_each_change(c->changes)
		if (!g_strcmp0(change->new_node->name, name))
			failed = change_fails(c, change);
	comparison_free(c);
	return failed;
}

static void simulate(const struct load *load, unsigned int trials)
{
	unsigned int false_alarms = 0, caught = 0, new_caught = 0;

	for (unsigned int i = 0; i < trials; i++) {
		AUTO_RESULT struct result *old = measure(load, 1, 0);
		AUTO_RESULT struct result *same = measure(load, 1, 0);
		AUTO_RESULT struct result *risen = measure(load, RISE, 0);
		AUTO_RESULT struct result *longer = measure(load, 1, NEW_CLOCKS);

		false_alarms += fails(old, same, NULL);
		caught += fails(old, risen, RISEN_NODE);
		new_caught += fails(old, longer, NULL);
	}
	if (load->held)
		ksft_test_result(20 * false_alarms <= trials &&
				 10 * MIN(caught, new_caught) >= 9 * trials,
				 "%s, -r %u\n", load->name, load->nr_runs);
	ksft_print_msg("%s, -r %u: %.1f%% of builds fail against themselves; %.1f%% of rises and %.1f%% of new nodes are caught\n",
		       load->name, load->nr_runs, 100.0 * false_alarms / trials,
		       100.0 * caught / trials, 100.0 * new_caught / trials);
}

/* From printed tables of the distribution. */
static bool student_is_right(void)
{
	static const double points[][3] = {
		{ 1, 0.05, 12.706 }, { 2, 0.05, 4.303 }, { 9, 0.01, 3.250 }, { 3, 0.001, 12.924 },
		{ 8, 0.001, 5.041 }, { 18, 0.001, 3.922 }, { 120, 0.05, 1.980 },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(points); i++)
		if (fabs(student_point(points[i][0], points[i][1]) - points[i][2]) > 0.001)
			return false;
	return true;
}

int main(int argc, char **argv)
{
	unsigned int nr_tests = 1;

	for (size_t i = 0; i < G_N_ELEMENTS(loads); i++)
		nr_tests += loads[i].held;
	ksft_print_header();
	ksft_set_plan(nr_tests);
	ksft_test_result(student_is_right(), "Student's t\n");

	dice = g_rand_new_with_seed(SEED);
	for (size_t i = 0; i < G_N_ELEMENTS(loads); i++)
		if (loads[i].held || argc > 1)
			simulate(&loads[i], argc > 1 ? atoi(argv[1]) : DEFAULT_TRIALS);
	ksft_finished();
}
