// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "live/host.h"
#include "live/refusal.h"
#include "live/start.h"
#include "live/watchdog.h"

#define MEMORY_PARAMETER	"/sys/module/pmcnode/parameters/memory_limit_mib"

static void explain_busy(uint32_t cpu, GError **error)
{
	g_autofree char *users = NULL;

	if (watchdog_is_on()) {
		fail(error,
		     "the PMU of CPU %u is busy: the NMI watchdog is on, and holds a counter; add --pause-watchdog, or switch it off with 'sudo sysctl kernel.nmi_watchdog=0'",
		     cpu);
		return;
	}
	users = host_perf_users();
	if (users)
		fail(error,
		     "the PMU of CPU %u is busy: a pinned perf event holds it, and perf events are open in %s; end that with 'kill PID', or choose other CPUs with -C",
		     cpu, users);
	else
		fail(error,
		     "the PMU of CPU %u is busy: a pinned perf event holds it, in the kernel or in a process that this user cannot see; look with 'sudo pmcnode-tool doctor', or choose other CPUs with -C",
		     cpu);
}

static uint64_t latest_measurement(struct device *device, uint64_t id)
{
	g_autoptr(GArray) programs = device_programs(device, NULL);

	for (unsigned int i = 0; programs && i < programs->len; i++) {
		const struct pmcnode_program_info *program =
			&g_array_index(programs, struct pmcnode_program_info, i);

		if (program->id == id)
			return program->measurement;
	}
	return 0;
}

static void explain_already(struct device *device, uint64_t program,
			    GError **error)
{
	uint64_t id = latest_measurement(device, program);
	AUTO_RESULT struct result *first = NULL;
	g_autofree char *starter = NULL;
	g_autofree char *label = NULL;
	g_autofree char *what = NULL;
	struct pmcnode_measurement info;

	if (!device_measurement(device, id, &info, error))
		return;
	first = device_description(device, id, error);
	if (!first)
		return;
	what = describe_selection(first);
	label = program_label(info.out_name, info.out_pid);
	starter = info.out_starter ?
		  g_strdup_printf("process %u", info.out_starter) :
		  g_strdup("'pmcnode-tool start'");
	fail(error,
	     "%s is already being measured, with %s, started by %s %.0f s ago; read that with 'pmcnode-tool show -p %u', or end it with 'pmcnode-tool stop -p %u'",
	     label, what, starter, (double)info.out_elapsed_ns / NSEC_PER_SEC,
	     info.out_pid, info.out_pid);
}

void explain_refusal(struct device *device, const struct pmcnode_start *start,
		     int err, GError **error)
{
	switch (-err) {
	case EBUSY:
		explain_busy(start->out_cpu, error);
		break;
	case EALREADY:
		explain_already(device, start->program, error);
		break;
	case ENXIO:
		fail(error,
		     "programs may not read counters while sysfs has rdpmc at 0; allow it with 'echo 1 | sudo tee %s'",
		     RDPMC_SYSFS);
		break;
	case EACCES:
		fail(error,
		     "the kernel is locked down, which forbids counting kernel mode; leave out :k, or boot without lockdown=confidentiality");
		break;
	case EOPNOTSUPP:
		fail(error,
		     "the module refused a counter that perf keeps switched off on this CPU, and no longer offers it; run the command again");
		break;
	case EIO:
		fail(error,
		     "a counter's MSR faulted on CPU %u, as under a hypervisor that only claims to have a PMU; see 'pmcnode-tool doctor'",
		     start->out_cpu);
		break;
	case ENOSPC:
		fail(error,
		     "the records would take more than %u MiB for a thread or %llu MiB in all; count fewer events at a time, choose threads with -t, or raise the second limit in %s",
		     PMCNODE_BANK_SIZE >> 20, device->info.out_memory_limit >> 20,
		     MEMORY_PARAMETER);
		break;
	default:
		device_fail(err, "start measuring", error);
	}
}

#define add(list, ...)	append_item(list, "; ", __VA_ARGS__)

void explain_losses(const struct pmcnode_track_info *track, GString *text)
{
	if (track->lost & PMCNODE_LOST_EVICTED)
		add(text,
		    "another user of the PMU, such as an older pinned perf event, took the counters of CPU %u, so this thread's hardware counts are void",
		    track->lost_cpu);
	if (track->lost & PMCNODE_LOST_FAULT)
		add(text,
		    "a counter's MSR faulted on CPU %u, so this thread's hardware counts are void",
		    track->lost_cpu);
	if (track->lost & PMCNODE_LOST_BUSY)
		add(text,
		    "the PMU of CPU %u was busy (the NMI watchdog, a pinned perf event or sysfs rdpmc at 0: see 'pmcnode-tool doctor'), so brackets there were dropped",
		    track->lost_cpu);
	if (track->lost & PMCNODE_LOST_MEMORY)
		add(text,
		    "some nodes that it ran are missing, because their records would have passed the memory limit");
	if (track->lost & PMCNODE_LOST_SOFTWARE)
		add(text, "perf would not count its page faults");
}
