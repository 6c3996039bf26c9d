// SPDX-License-Identifier: GPL-2.0
/*
 * How often diff's gate errs, on simulated runs of a graph. An argument gives the
 * number of comparisons, for the figures in Documentation/diff.md.
 */
#include <math.h>
#include <stdlib.h>

#include "diff/comparison.h"
#include "diff/noise.h"
#include "kselftest.h"

#define NR_NODES	100
#define PACKETS		100000
#define RISE		1.05
#define RISEN_NODE	"node-0"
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
	{ "normal", independent, 5, false },
	{ "normal", independent, 3, false },
	{ "two levels", two_layouts, 5, false },
	{ "two levels", two_layouts, 10, false },
	{ "two levels", two_layouts, 20, false },
};

static void add_run(struct result *sum, const struct load *load, double rise)
{
	AUTO_RESULT struct result *run = result_new();
	struct thread *thread = result_add_thread(run, "worker");
	double shared = normal();

	for (unsigned int i = 0; i < NR_NODES; i++) {
		double clocks = (20 + i) * (i ? 1 : rise) * (1 + load->error(i, shared));
		struct node *node;
		char name[16];

		snprintf(name, sizeof(name), "node-%u", i);
		node = result_add_node(run, thread, name);
		node->calls = PACKETS;
		node->packets = PACKETS;
		node->busy.clocks = (struct figure){
			.count = clocks * PACKETS, .net = clocks * PACKETS, .calls = PACKETS,
			.packets = PACKETS, .measured = true, .has_net = true,
		};
	}
	result_add_run(sum, run);
}

static struct result *measure(const struct load *load, double rise)
{
	struct result *sum = result_new();

	for (unsigned int i = 0; i < load->nr_runs; i++)
		add_run(sum, load, rise);
	return sum;
}

/* Whether the node called @name fails, or with NULL any. Only the noise stands in the way. */
static bool fails(const struct result *old, const struct result *new, const char *name)
{
	struct comparison *c = comparison_new(old, "old", new, "new", "clocks", (struct gate){},
					      NULL);
	bool failed = false;

	for (unsigned int i = 0; i < c->changes->len; i++) {
		const struct change *change = comparison_change(c, i);

		if (!name || !strcmp(change->new_node->name, name))
			failed |= change_fails(c, change);
	}
	comparison_free(c);
	return failed;
}

static void simulate(const struct load *load, unsigned int trials)
{
	unsigned int false_alarms = 0, caught = 0;

	for (unsigned int i = 0; i < trials; i++) {
		AUTO_RESULT struct result *old = measure(load, 1);
		AUTO_RESULT struct result *same = measure(load, 1);
		AUTO_RESULT struct result *risen = measure(load, RISE);

		false_alarms += fails(old, same, NULL);
		caught += fails(old, risen, RISEN_NODE);
	}
	if (load->held)
		ksft_test_result(20 * false_alarms <= trials && 10 * caught >= 9 * trials,
				 "%s, -r %u\n", load->name, load->nr_runs);
	ksft_print_msg("%s, -r %u: %.1f%% of builds fail against themselves; %.1f%% of rises are caught\n",
		       load->name, load->nr_runs, 100.0 * false_alarms / trials,
		       100.0 * caught / trials);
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
