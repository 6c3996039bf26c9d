// SPDX-License-Identifier: GPL-2.0
/* The CPU's counters, and their other users. */

#include <string.h>

#include "cpu/cores.h"
#include "doctor/diagnosis.h"

/* The instruction takes tens of clocks, and an exit to a hypervisor hundreds. */
#define SLOW_RDPMC_CLOCKS	200

static void check_model(const struct survey *survey)
{
	const char *cpu = survey->machine.cpu;
	const struct core *core = core_find(cpu, CORE_TYPE_P);
	int length = strcspn(core->names, " ");

	/* The entry for a family's future members is named after the family. */
	if (core->rules && !g_str_has_prefix(core->names, "zen ")) {
		tell(VERDICT_OK, "model", "%s is %.*s.", cpu, length, core->names);
	} else if (g_str_has_prefix(cpu, "GenuineIntel")) {
		tell(VERDICT_NOTE, "model",
		     "%s is unknown. Generic events and raw codes work, and most bundles do not. For events by name, fetch Intel's tables and add --event-tables perfmon:",
		     cpu);
		remedy("git clone https://github.com/intel/perfmon");
	} else {
		tell(VERDICT_NOTE, "model",
		     "%s is unknown. Generic events work, and most bundles do not. Give other events as raw codes, such as -e r00c1.",
		     cpu);
	}
}

static void tell_counters(const struct survey *survey)
{
	const struct machine *machine = &survey->machine;
	const struct core_pmu *pmu = &machine->pmus[0];
	uint64_t taken = machine_taken(machine);

	tell(VERDICT_OK, "counters", "%d general and %d fixed can be used%s.",
	     __builtin_popcount(pmu->general & ~taken),
	     __builtin_popcount(pmu->fixed & ~(taken >> FIRST_FIXED_BIT)),
	     machine->nr_pmus > 1 ? ", on each type of core" : "");
}

static void check_hypervisor(const struct survey *survey)
{
	double clocks = survey->rdpmc_clocks;

	if (survey->modelled)
		tell(VERDICT_NOTE, "hypervisor",
		     "This CPU is QEMU's emulator, so all counts are modelled.");
	else if (clocks > SLOW_RDPMC_CLOCKS)
		tell(VERDICT_NOTE, "hypervisor",
		     "rdpmc takes %.0f clocks, so a hypervisor traps it, and a bracket of four events will take %.0f. Add --sample 64, or measure on bare metal.",
		     clocks, 8 * clocks);
	else if (clocks > 0)
		tell(VERDICT_OK, "hypervisor", "%s rdpmc takes %.0f clocks.",
		     survey_in_guest(survey) ? "There is one, but" : "There is none;", clocks);
}

/* Return: whether @who has any counter. */
static bool tell_taken(const struct survey *survey, enum taker who, enum verdict verdict,
		       const char *topic, const char *advice)
{
	g_autofree char *text = taken_describe(&survey->machine, who);

	if (text)
		tell(verdict, topic, "%c%s. Measurements work around it. %s",
		     g_ascii_toupper(*text), text + 1, advice);
	return text;
}

static void check_other_users(const struct survey *survey)
{
	const char *users = survey->perf_users;

	tell_taken(survey, TAKEN_BY_WATCHDOG, VERDICT_OK, "watchdog",
		   "--pause-watchdog gains that counter.");
	if (tell_taken(survey, TAKEN_BY_PINNED_EVENT, VERDICT_NOTE, "other users",
		       "It is a process's, or the kernel's, as for a KVM guest.") && !users)
		remedy("sudo find /proc/[0-9]*/fd -lname '*perf_event*'");
	if (users)
		tell(VERDICT_NOTE, "other users", "perf events are open in %s. %s", users,
		     survey->backends[BACKEND_MODULE].works ?
		     "They pause on a CPU while a thread that the module measures runs there." :
		     "They share the counters that a measurement leaves.");
	tell_taken(survey, TAKEN_BY_FIRMWARE, VERDICT_NOTE, "firmware",
		   "Power management is the usual cause, and a BIOS setting may end it.");
	tell_taken(survey, TAKEN_BROKEN, VERDICT_NOTE, "broken",
		   "A hypervisor may give fewer counters than CPUID says.");
}

void check_counters(const struct survey *survey)
{
	if (survey->wanted == BACKEND_CLOCKS)
		return;
	check_model(survey);
	if (counts_hardware(survey)) {
		tell_counters(survey);
		check_hypervisor(survey);
		tell(VERDICT_OK, HOST_IS_ARM ? "user access" : "rdpmc", HOST_IS_ARM ?
		     "Measured programs may read counters, since kernel.perf_user_access is on." :
		     "Measured programs may read counters. Setting sysfs rdpmc to 0 during a measurement will crash the program.");
		if (survey_has(survey, LOCKDOWN_FILE, "\\[(confidentiality)\\]"))
			tell(VERDICT_NOTE, "lockdown",
			     "It forbids counting kernel mode. Leave out :k, or boot with lockdown=integrity.");
	}
	if (survey_has_pmu(survey))
		check_other_users(survey);
}
