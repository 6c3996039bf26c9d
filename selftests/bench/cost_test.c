// SPDX-License-Identifier: GPL-2.0
// settings: guest=icelake
/* Instruction counts are exact, so these keep the cost from creeping back. */

#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "kselftest.h"
#include "meter.h"
#include "switch_meter.h"

#define MANY_NODES	4096

static const struct budget {
	const char *name;
	struct setup setup;
	double instructions;
	double reads;
} budgets[] = {
	{ "measuring off", { .form = FORM_PAIR }, 8, 0 },
	{ "begin and end", { .form = FORM_PAIR, .events = 4 }, 96, 8 },
	{ "next", { .form = FORM_NEXT, .events = 4 }, 64, 4 },
	{ "--sample 16", { .form = FORM_PAIR, .events = 4, .sample = 16 }, 20, 0.5 },
	{ "next, --sample 16", { .form = FORM_NEXT, .events = 4, .sample = 16 }, 20, 0.5 },
	{ "inside another", { .form = FORM_PAIR, .events = 4, .nested = true }, 360, 8 },
};

static const struct compiled *const compilers[] = { &forms_gcc, &forms_clang };

static double instructions(const struct compiled *compiled,
			   struct dispatch *dispatch, const struct setup *setup)
{
	double cost = pmcnode_cost(compiled, dispatch, setup, METER_INSTRUCTIONS);

	/* Real counters may add an instruction for an interrupt. */
	return setup->sample ? cost : round(cost);
}

static void test_budget(const struct compiled *compiled, struct dispatch *dispatch,
			const struct budget *budget)
{
	double cost = instructions(compiled, dispatch, &budget->setup);

	ksft_test_result(cost > 0 && cost <= budget->instructions,
			 "%s: %s: %.1f instructions, at most %g\n",
			 compiled->compiler, budget->name, cost, budget->instructions);
}

static void test_reads(struct dispatch *dispatch, const struct budget *budget)
{
	double reads, calls;

	if (!is_modelled()) {
		ksft_test_result_skip("%s: only the model counts rdpmc\n", budget->name);
		return;
	}
	reads = pmcnode_cost(&forms_gcc, dispatch, &budget->setup, METER_RDPMC);
	calls = pmcnode_cost(&forms_gcc, dispatch, &budget->setup, METER_SYSCALLS);
	/* A sample is drawn by chance. */
	ksft_test_result(fabs(reads - budget->reads) <= budget->reads / 16 && !calls,
			 "%s: %.2f rdpmc and %.0f system calls\n", budget->name,
			 reads, calls);
}

static void call_the_kernel(const struct dispatch *dispatch)
{
	for (unsigned long left = dispatch->rounds; left; left--)
		getppid();
}

/* A meter that saw nothing would pass every "0 system calls" above. */
static void test_system_call_meter(struct dispatch *dispatch)
{
	struct compiled control = { .loops = { forms_gcc.loops[FORM_BARE], call_the_kernel } };
	struct setup on = { .form = FORM_PAIR, .events = 4 }, off = { .form = FORM_PAIR };

	if (!is_modelled()) {
		ksft_test_result_skip("only the model counts system calls\n");
		return;
	}
	ksft_test_result(pmcnode_cost(&control, dispatch, &on, METER_SYSCALLS) == 1 &&
			 pmcnode_cost(&control, dispatch, &off, METER_SYSCALLS) == 1,
			 "the meter sees a system call\n");
}

static void test_histogram(struct dispatch *dispatch, enum form form)
{
	struct setup setup = { .form = form, .events = 4 };
	double added = -instructions(&forms_gcc, dispatch, &setup);

	setup.flags = PMCNODE_START_HISTOGRAM;
	added += instructions(&forms_gcc, dispatch, &setup);
	ksft_test_result(added > 0 && added <= 15,
			 "--histogram adds %.0f instructions to %s, at most 15\n",
			 added, form == FORM_NEXT ? "next" : "end");
}

static void test_spikes(struct dispatch *dispatch)
{
	struct setup setup = { .form = FORM_PAIR, .events = 4 };
	double added = -instructions(&forms_gcc, dispatch, &setup);

	setup.spike_clocks = UINT32_MAX;
	added += instructions(&forms_gcc, dispatch, &setup);
	ksft_test_result(!added, "--slower-than adds %.0f instructions to a shorter call\n", added);
}

static void test_many_nodes(struct pmcnode *graph, struct dispatch *dispatch)
{
	struct setup setup = { .form = FORM_PAIR, .events = 4 };
	double first = instructions(&forms_gcc, dispatch, &setup), last;
	char name[16];

	for (int i = 1; i < MANY_NODES; i++) {
		snprintf(name, sizeof(name), "node-%d", i);
		dispatch->node = pmcnode_node(graph, name);
	}
	last = instructions(&forms_gcc, dispatch, &setup);
	ksft_test_result(dispatch->node == MANY_NODES - 1 && first == last,
			 "the last of %d nodes costs %.0f, a lone one %.0f\n",
			 MANY_NODES, last, first);
}

/* The scheduler's own path varies by a few instructions. */
static void test_switch(double before)
{
	struct setup setup = { .events = 4 };
	double during, after;
	int fd;

	if (!is_modelled()) {
		ksft_test_result_skip("only the model counts a switch's instructions\n");
		return;
	}
	fd = measure_self(&setup, METER_INSTRUCTIONS);
	during = switch_cost() - before;
	close(fd);
	after = switch_cost() - before;
	ksft_test_result(during > 100 && fabs(after) <= 5,
			 "a switch costs %.0f more while measuring, %.0f after\n",
			 during, after);
}

int main(void)
{
	struct pmcnode *graph = pmcnode_open("cost");
	struct dispatch dispatch = {
		.node = pmcnode_node(graph, "empty"),
		.function = empty_node,
	};
	struct setup four = { .events = 4 };
	double plain_switch;
	int fd;

	ksft_print_header();
	stay_here();
	plain_switch = is_modelled() ? switch_cost() : 0;
	dispatch.self = pmcnode_attach(graph, "cost");
	if (pmcnode_error(graph))
		ksft_exit_fail_msg("cannot attach: %d\n", pmcnode_error(graph));
	fd = measure_self(&four, METER_INSTRUCTIONS);
	if (fd < 0)
		ksft_exit_skip("this CPU has fewer than four counters\n");
	close(fd);

	ksft_set_plan(ARRAY_SIZE(budgets) * (ARRAY_SIZE(compilers) + 1) + 6);
	for (size_t i = 0; i < ARRAY_SIZE(budgets); i++) {
		for (size_t c = 0; c < ARRAY_SIZE(compilers); c++)
			test_budget(compilers[c], &dispatch, &budgets[i]);
		test_reads(&dispatch, &budgets[i]);
	}
	test_system_call_meter(&dispatch);
	test_histogram(&dispatch, FORM_PAIR);
	test_histogram(&dispatch, FORM_NEXT);
	test_spikes(&dispatch);
	test_many_nodes(graph, &dispatch);
	test_switch(plain_switch);
	ksft_finished();
}
