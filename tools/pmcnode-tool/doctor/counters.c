// SPDX-License-Identifier: GPL-2.0
/* The CPU's counters, and their other users. */

#include <string.h>

#include "cpu/cores.h"
#include "doctor/diagnosis.h"
#include "live/host.h"

/* The instruction takes tens of clocks, and an exit to a hypervisor hundreds. */
#define SLOW_RDPMC_CLOCKS	200

#define STILL_WORKS	"Clocks, calls, packets and software events still work."
#define RDPMC_WARNING	"Setting sysfs rdpmc to 0 during a measurement will crash the program."

static void check_model(struct diagnosis *d)
{
	const char *cpu = d->survey->machine.cpu;
	const struct core *core = core_find(cpu, CORE_TYPE_P);
	int length = strcspn(core->names, " ");

	/* The entry for a family's future members is named after the family. */
	if (core->rules && !g_str_has_prefix(core->names, "zen ")) {
		tell(d, VERDICT_OK, "model", "%s is %.*s.", cpu, length, core->names);
	} else if (g_str_has_prefix(cpu, "GenuineIntel")) {
		tell(d, VERDICT_NOTE, "model",
		     "%s is unknown. Generic events and raw codes work, and most bundles do not. For events by name, fetch Intel's tables and add --event-tables perfmon:",
		     cpu);
		remedy(d, "git clone https://github.com/intel/perfmon");
	} else {
		tell(d, VERDICT_NOTE, "model",
		     "%s is unknown. Generic events work, and most bundles do not. Give other events as raw codes, such as -e r00c1.",
		     cpu);
	}
}

static void tell_counters(struct diagnosis *d)
{
	const struct machine *machine = &d->survey->machine;
	const struct core_pmu *pmu = &machine->pmus[0];
	uint64_t taken = machine_taken(machine);

	tell(d, VERDICT_OK, "counters", "%d general and %d fixed can be used%s.",
	     __builtin_popcount(pmu->general & ~taken),
	     __builtin_popcount(pmu->fixed & ~(taken >> FIRST_FIXED_BIT)),
	     machine->nr_pmus > 1 ? ", on each type of core" : "");
}

/* Return: whether there are counters, and so any point in the other checks. */
static bool check_presence(struct diagnosis *d)
{
	const struct survey *survey = d->survey;
	const struct pmu_facts *pmu = &survey->pmu;

	if (pmu->asked ? survey->machine.nr_pmus : pmu->in_perf) {
		if (pmu->refusal)
			tell(d, VERDICT_PROBLEM, "counters",
			     "The default events cannot be measured: %s.", pmu->refusal);
		else if (pmu->asked)
			tell_counters(d);
		else
			tell(d, VERDICT_OK, "counters", "Linux has found a PMU.");
		return true;
	}

	if (pmu->in_perf) {
		tell(d, VERDICT_PROBLEM, "counters",
		     "This PMU is not one that the module can use: that takes Intel's perfmon 2 or later, or AMD's core counter extension, with MSRs that do not fault (QEMU: -cpu host). "
		     STILL_WORKS);
	} else if (survey->in_guest) {
		tell(d, VERDICT_PROBLEM, "counters",
		     "The hypervisor hides the PMU. Have it expose one (QEMU: -cpu host,pmu=on; libvirt: <pmu state='on'/>; VMware: vpmc.enable; a cloud: a metal or PMU-enabled instance). "
		     STILL_WORKS);
	} else {
		tell(d, VERDICT_PROBLEM, "counters",
		     "Linux has found no PMU. " STILL_WORKS " Its log says why:");
		remedy(d, "sudo dmesg | grep -A3 'Performance Events'");
	}
	return false;
}

static void check_hypervisor(struct diagnosis *d)
{
	const struct survey *survey = d->survey;
	double clocks = survey->pmu.rdpmc_clocks;

	if (survey->modelled)
		tell(d, VERDICT_NOTE, "hypervisor",
		     "This CPU is QEMU's emulator, so all counts are modelled.");
	else if (clocks > SLOW_RDPMC_CLOCKS)
		tell(d, VERDICT_NOTE, "hypervisor",
		     "rdpmc takes %.0f clocks, so a hypervisor traps it, and a bracket of four events will take %.0f. Add --sample 64, or measure on bare metal.",
		     clocks, 8 * clocks);
	else if (clocks > 0)
		tell(d, VERDICT_OK, "hypervisor", "%s rdpmc takes %.0f clocks.",
		     survey->in_guest ? "There is one, but" : "There is none;", clocks);
	else if (survey->in_guest)
		tell(d, VERDICT_NOTE, "hypervisor",
		     "There is one, and most make rdpmc slow; --sample helps then. Run doctor again to time it, once the rest is mended.");
	else
		tell(d, VERDICT_OK, "hypervisor", "There is none.");
}

static void check_rdpmc(struct diagnosis *d)
{
	switch (d->survey->pmu.rdpmc) {
	case YES:
		tell(d, VERDICT_OK, "rdpmc",
		     "Attached programs may read counters. " RDPMC_WARNING);
		break;
	case NO:
		tell(d, VERDICT_PROBLEM, "rdpmc",
		     "Programs may not read counters while sysfs has rdpmc at 0.");
		remedy(d, "echo 1 | sudo tee %s", RDPMC_SYSFS);
		break;
	case UNKNOWN:
		tell(d, VERDICT_NOTE, "rdpmc",
		     "Only root can see this setting, which must not be 0. " RDPMC_WARNING);
		remedy(d, "sudo cat %s", RDPMC_SYSFS);
		break;
	}
}

/* taken_describe(), as the start of a sentence. */
static char *taken_sentence(const struct diagnosis *d, enum taker taker)
{
	char *text = taken_describe(&d->survey->machine, taker);

	if (text)
		*text = g_ascii_toupper(*text);
	return text;
}

static void check_watchdog(struct diagnosis *d)
{
	g_autofree char *taken = taken_sentence(d, TAKEN_BY_WATCHDOG);
	const struct pmu_facts *pmu = &d->survey->pmu;

	if (taken || (pmu->watchdog && !pmu->asked))
		tell(d, VERDICT_OK, "watchdog",
		     "%s. Measurements work around it; --pause-watchdog gains that counter.",
		     taken ?: "The NMI watchdog has a counter");
	else
		tell(d, VERDICT_OK, "watchdog", "The NMI watchdog is %s.",
		     pmu->watchdog ? "on, but holds no counter" : "off");
}

static void check_perf(struct diagnosis *d)
{
	g_autofree char *taken = taken_sentence(d, TAKEN_BY_PINNED_EVENT);
	const struct pmu_facts *pmu = &d->survey->pmu;

	if (taken && pmu->perf_users) {
		tell(d, VERDICT_NOTE, "other users",
		     "%s. Measurements work around it. Its process is among these: %s.",
		     taken, pmu->perf_users);
	} else if (taken) {
		tell(d, VERDICT_NOTE, "other users",
		     "%s. Measurements work around it. It is the kernel's, as for a KVM guest, or a process's that cannot be seen from here:",
		     taken);
		remedy(d, "sudo find /proc/[0-9]*/fd -lname '*perf_event*'");
	} else if (pmu->perf_users) {
		tell(d, VERDICT_NOTE, "other users",
		     "perf events are open in %s. They pause on a CPU while a measured thread runs there.",
		     pmu->perf_users);
	} else if (pmu->asked) {
		tell(d, VERDICT_OK, "other users", "No pinned perf event has a counter.");
	} else {
		tell(d, VERDICT_NOTE, "other users",
		     "None is in sight. Run doctor again to be sure, once the rest is mended.");
	}
}

static void check_unusable(struct diagnosis *d)
{
	g_autofree char *firmware = taken_sentence(d, TAKEN_BY_FIRMWARE);
	g_autofree char *broken = taken_sentence(d, TAKEN_BROKEN);

	if (firmware)
		tell(d, VERDICT_NOTE, "firmware",
		     "%s. Measurements work around it. Power management is the usual cause, and a BIOS setting may end it.",
		     firmware);
	if (broken)
		tell(d, VERDICT_NOTE, "broken",
		     "%s, as when a hypervisor gives fewer counters than CPUID says. Measurements use the others.",
		     broken);
}

void check_counters(struct diagnosis *d)
{
	check_model(d);
	if (!check_presence(d))
		return;
	check_hypervisor(d);
	check_rdpmc(d);
	check_watchdog(d);
	check_perf(d);
	check_unusable(d);
}
