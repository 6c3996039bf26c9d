// SPDX-License-Identifier: GPL-2.0
/* What measuring adds to a context switch, for a measured thread and a bystander. */

#include <err.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "switch_meter.h"

int main(void)
{
	cpu_set_t here = {};
	double plain;

	CPU_SET(sched_getcpu(), &here);
	if (sched_setaffinity(0, sizeof(here), &here))
		err(EXIT_FAILURE, "cannot stay on this CPU");
	plain = switch_cost();
	printf("%s added to a context switch of %.0f:\n",
	       switch_is_modelled() ? "Instructions (modelled)" : "Clocks", plain);
	printf("%6.0f  of a bystander, while another thread is measured\n",
	       bystander_switch_cost(WITH_MODULE) - plain);
	printf("%6.0f  of a bystander, while another thread has any perf event\n",
	       bystander_switch_cost(WITH_PERF) - plain);
	printf("%6.0f  of a measured thread, with 1 event\n", measured_switch_cost(1) - plain);
	printf("%6.0f  of a measured thread, with 4 events\n", measured_switch_cost(4) - plain);
	printf("%6.0f  of any thread, while none is measured\n", switch_cost() - plain);
	return 0;
}
