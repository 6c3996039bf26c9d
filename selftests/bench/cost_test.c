// SPDX-License-Identifier: GPL-2.0
// settings: guest=icelake
/* Instruction counts are exact, so these keep the cost from creeping back. */

#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "kselftest.h"
#include "measure/backend.h"
#include "meter.h"

#define MANY_NODES	4096

static const struct budget {
	const char *name;
	struct setup setup;
	/* Under the module, and under perf. */
	double instructions[2];
	double reads;
} budgets[] = {
	{ "measuring off", { .form = FORM_PAIR, .off = true }, { 8, 8 }, 0 },
	{ "begin and end", { .form = FORM_PAIR }, { 95, 112 }, 8 },
	{ "next", { .form = FORM_NEXT }, { 64, 73 }, 4 },
	{ "--sample 16", { .form = FORM_PAIR, .sample = 16 }, { 20, 21.5 }, 0.5 },
	{ "next, --sample 16", { .form = FORM_NEXT, .sample = 16 }, { 20, 21.5 }, 0.5 },
	{ "timing alone", { .form = FORM_PAIR, .sample = PMCNODE_MAX_SAMPLE,
			    .spike_clocks = UINT32_MAX }, { 46, 128 }, 0 },
	{ "inside another", { .form = FORM_PAIR, .nested = true }, { 348, 398 }, 8 },
};

static enum backend_kind backend;

static const struct compiled *const compilers[] = { &forms_gcc, &forms_clang };

/* With four events. */
static double added(const struct compiled *compiled, struct dispatch *dispatch,
		    struct setup setup, uint64_t meter)
{
	setup.backend = backend;
	setup.events = 4;
	return pmcnode_cost(compiled, dispatch, &setup, meter);
}

static double instructions(const struct compiled *compiled,
			   struct dispatch *dispatch, const struct setup *setup)
{
	double cost = added(compiled, dispatch, *setup, METER_INSTRUCTIONS);

	/* Real counters may add an instruction for an interrupt. */
	return setup->sample && setup->sample < PMCNODE_MAX_SAMPLE ? cost : round(cost);
}

static void test_budget(const struct compiled *compiled, struct dispatch *dispatch,
			const struct budget *budget)
{
	double cost = instructions(compiled, dispatch, &budget->setup);

	ksft_test_result(cost > 0 && cost <= budget->instructions[backend],
			 "%s: %s: %.1f instructions, at most %g\n",
			 compiled->compiler, budget->name, cost, budget->instructions[backend]);
}

static void test_reads(struct dispatch *dispatch, const struct budget *budget)
{
	double reads, calls;

	if (!is_modelled()) {
		ksft_test_result_skip("%s: only the model counts rdpmc\n", budget->name);
		return;
	}
	reads = added(&forms_gcc, dispatch, budget->setup, METER_RDPMC);
	calls = added(&forms_gcc, dispatch, budget->setup, METER_SYSCALLS);
	/* A sample is drawn by chance. */
	ksft_test_result(fabs(reads - budget->reads) <= (budget->reads / 16 ?: 0.01) && !calls,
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
	struct setup on = { .form = FORM_PAIR }, off = { .form = FORM_PAIR, .off = true };

	if (!is_modelled()) {
		ksft_test_result_skip("only the model counts system calls\n");
		return;
	}
	ksft_test_result(added(&control, dispatch, on, METER_SYSCALLS) == 1 &&
			 added(&control, dispatch, off, METER_SYSCALLS) == 1,
			 "the meter sees a system call\n");
}

static void test_histogram(struct dispatch *dispatch, enum form form)
{
	struct setup setup = { .form = form };
	double more = -instructions(&forms_gcc, dispatch, &setup);

	setup.flags = PMCNODE_WITH_HISTOGRAM;
	more += instructions(&forms_gcc, dispatch, &setup);
	ksft_test_result(more > 0 && more <= 16,
			 "--histogram adds %.0f instructions to %s, at most 16\n",
			 more, form == FORM_NEXT ? "next" : "end");
}

static void test_spikes(struct dispatch *dispatch)
{
	struct setup setup = { .form = FORM_PAIR };
	double more = -instructions(&forms_gcc, dispatch, &setup);

	setup.spike_clocks = UINT32_MAX;
	more += instructions(&forms_gcc, dispatch, &setup);
	ksft_test_result(!more, "--slower-than adds %.0f instructions to a shorter call\n", more);
}

static void test_many_nodes(struct pmcnode *graph, struct dispatch *dispatch)
{
	struct setup setup = { .form = FORM_PAIR };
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

int main(void)
{
	struct dispatch dispatch = meter_open();

	ksft_print_header();
	if (isnan(instructions(&forms_gcc, &dispatch, &budgets[1].setup)))
		ksft_exit_skip("this CPU has fewer than four counters\n");

	ksft_set_plan(2 * (ARRAY_SIZE(budgets) * (ARRAY_SIZE(compilers) + 1) + 4) + 1);
	for (backend = BACKEND_MODULE; backend <= BACKEND_PERF; backend++) {
		ksft_print_msg("under %s\n", backend_names[backend]);
		for (size_t i = 0; i < ARRAY_SIZE(budgets); i++) {
			for (size_t c = 0; c < ARRAY_SIZE(compilers); c++)
				test_budget(compilers[c], &dispatch, &budgets[i]);
			test_reads(&dispatch, &budgets[i]);
		}
		test_system_call_meter(&dispatch);
		test_histogram(&dispatch, FORM_PAIR);
		test_histogram(&dispatch, FORM_NEXT);
		test_spikes(&dispatch);
	}
	backend = BACKEND_PERF;
	test_many_nodes(pmcnode_open("bench"), &dispatch);
	ksft_finished();
}
