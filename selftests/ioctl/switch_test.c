// SPDX-License-Identifier: GPL-2.0
// settings: guest=icelake core= debug=
/* The instructions that the module adds to a context switch must not grow. */

#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "../bench/switch_meter.h"
#include "kselftest.h"

#define MEASURED	1400
/*
 * While any thread has an event, every switch goes through perf's hook too. What
 * that costs changes between releases of Linux 6.12, so it is measured apart.
 */
#define BYSTANDER	30

static void test_cost(const char *what, double cost, double least, double most)
{
	ksft_test_result(cost >= least && cost <= most, "%s pays %.0f, of %.0f at most\n",
			 what, cost, most);
}

int main(void)
{
	cpu_set_t first = {};
	double plain, with_perf;

	ksft_print_header();
	if (!switch_is_modelled() || strcmp(getenv("PMCNODE_KERNEL") ?: "", "6.12"))
		ksft_exit_skip("the figures are for the model, with Linux 6.12\n");
	CPU_SET(0, &first);
	if (sched_setaffinity(0, sizeof(first), &first))
		ksft_exit_fail_msg("cannot run on CPU 0\n");

	ksft_set_plan(3);
	plain = switch_cost();
	with_perf = bystander_switch_cost(WITH_PERF);
	test_cost("beyond perf's hook, a bystander",
		  bystander_switch_cost(WITH_MODULE) - with_perf, 10, BYSTANDER);
	test_cost("a thread with four events", measured_switch_cost(4) - plain, 100, MEASURED);
	/* The scheduler's own path varies by a few instructions. */
	test_cost("afterwards, that thread", switch_cost() - plain, -5, 5);
	ksft_finished();
}
