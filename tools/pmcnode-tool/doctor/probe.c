// SPDX-License-Identifier: GPL-2.0
/* The facts that only trying will tell. */

#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <x86intrin.h>

#include "doctor/survey.h"
#include "live/host.h"
#include "live/start.h"

#define ROUNDS		10
#define READINGS	100

static sigjmp_buf faulted;

static void on_fault(int signal)
{
	siglongjmp(faulted, signal);
}

/* The fastest round is the one that nothing interrupted. */
static double time_rdpmc(uint32_t index)
{
	uint64_t best = UINT64_MAX;

	for (int round = 0; round < ROUNDS; round++) {
		uint64_t clocks = __rdtsc();

		for (int i = 0; i < READINGS; i++)
			asm volatile("rdpmc" : : "c" (index) : "rax", "rdx");
		clocks = __rdtsc() - clocks;
		best = MIN(best, clocks);
	}
	return (double)MAX(best, 1) / READINGS;
}

double probe_rdpmc(struct device *device, uint32_t index)
{
	size_t size = device->info.out_nr_cpus * sizeof(struct pmcnode_slot);
	struct sigaction action = { .sa_handler = on_fault }, before;
	double clocks;
	void *slots;

	/* This mapping is what lets a process use the instruction. */
	slots = mmap(NULL, size, PROT_READ, MAP_SHARED, device->fd,
		     PMCNODE_OFF_SLOTS);
	if (slots == MAP_FAILED)
		return -1;
	sigaction(SIGSEGV, &action, &before);
	if (sigsetjmp(faulted, true))
		clocks = 0;
	else
		clocks = time_rdpmc(index);
	sigaction(SIGSEGV, &before, NULL);
	munmap(slots, size);
	return clocks;
}

/* This waits for descendants that never come, and so disturbs no program. */
static void try_default_events(struct survey *survey, struct device *device)
{
	const struct selection selection = {};
	g_autoptr(GError) error = NULL;
	uint64_t measurement;
	struct start start;

	if (!start_prepare(&start, device, &selection, 0, &error) ||
	    (survey->user.perfmon && !start_submit(&start, false, &measurement, &error)))
		survey->pmu.refusal = g_strdup(error->message);
	start_clear(&start);
}

static void survey_counters(struct survey *survey, struct device *device)
{
	const struct machine *machine = &survey->machine;
	uint32_t working = machine->pmus[0].general & ~machine->taken[TAKEN_BROKEN].counters;
	double clocks = working ? probe_rdpmc(device, __builtin_ctz(working)) : -1;

	if (clocks >= 0) {
		survey->pmu.rdpmc_clocks = clocks;
		survey->pmu.rdpmc = clocks > 0 ? YES : NO;
	}
	if (!working)
		survey->pmu.refusal = g_strdup("no general counter counts, as under a hypervisor that only claims to have a PMU");
	else if (survey->pmu.rdpmc != NO && !survey->data_error)
		try_default_events(survey, device);
}

static void survey_device(struct survey *survey)
{
	AUTO_DEVICE struct device *device = NULL;
	g_autoptr(GArray) programs = NULL;
	g_autoptr(GError) error = NULL;

	device = device_open(&error);
	if (!device || !device_machine(device, NULL, &survey->machine, &error)) {
		survey->module.error = g_strdup(error->message);
		return;
	}
	survey->pmu.asked = true;

	/* A capability that was gained in a user namespace does not count. */
	programs = device_programs(device, NULL);
	survey->user.perfmon = programs;
	if (survey->machine.nr_pmus)
		survey_counters(survey, device);
}

void survey_live(struct survey *survey)
{
	g_autoptr(GError) error = NULL;
	struct plan *plan;

	machine_identify(&survey->machine);
	survey->modelled = host_is_modelled();
	survey->pmu.perf_users = host_perf_users();
	plan = plan_new(&survey->machine, &(struct request){}, &error);
	if (!plan)
		survey->data_error = g_strdup(error->message);
	plan_free(plan);
	if (survey->user.may_open)
		survey_device(survey);
}
