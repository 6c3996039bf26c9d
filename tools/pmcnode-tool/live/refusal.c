// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "live/host.h"
#include "live/order.h"
#include "live/refusal.h"
#include "live/selection.h"

#define MEMORY_PARAMETER	"/sys/module/pmcnode/parameters/memory_limit_mib"

/* The plan fitted when it was made, so the counters were taken since. */
static bool explain_busy(struct device *device, uint32_t cpu, GError **error)
{
	struct pmcnode_pmu pmu = { .size = sizeof(pmu), .cpu = cpu };
	g_autofree char *takers = NULL;
	struct machine machine = {};

	if (!device->backend->get_pmu(device, &pmu))
		machine_add_cpu(&machine, &pmu);
	takers = taken_explain(&machine);
	return fail(error, "CPU %u has too few free counters for these events: %s", cpu,
		    *takers ? takers : "another user had them for a moment; try again");
}

static uint64_t latest_measurement(struct device *device, uint64_t id)
{
	g_autoptr(GArray) programs = device_programs(device, NULL);

	for (unsigned int i = 0; programs && i < programs->len; i++) {
		const struct pmcnode_program_info *program = program_at(programs, i);

		if (program->id == id)
			return program->measurement;
	}
	return 0;
}

static bool explain_already(struct device *device, uint64_t program, GError **error)
{
	uint64_t id = latest_measurement(device, program);
	AUTO_RESULT struct result *first = NULL;
	g_autofree char *starter = NULL;
	g_autofree char *label = NULL;
	g_autofree char *what = NULL;
	struct pmcnode_measurement info;

	if (device_measurement(device, id, &info, error))
		first = device_description(device, id, error);
	if (!first)
		return false;
	what = describe_selection(first);
	label = program_label(info.out_name, info.out_pid);
	if (info.out_starter)
		starter = g_strdup_printf("process %u", info.out_starter);
	else
		starter = g_strdup(is_by_order(&info) ? "a standing order" : "'pmcnode-tool start'");
	return fail(error,
		    "%s is already being measured, with %s, started by %s %.0f s ago; read that with 'pmcnode-tool show -p %u', or end it with 'pmcnode-tool stop -p %u'",
		    label, what, starter, (double)info.out_elapsed_ns / NSEC_PER_SEC,
		    info.out_pid, info.out_pid);
}

/* The sums for standard errors are over half of a record, and worth less than the rest. */
static int start_to_fit(struct device *device, struct pmcnode_start *request)
{
	int err = device->backend->start(device, request);

	if (err != -ENOSPC || !(request->flags & PMCNODE_START_SQUARES))
		return err;
	request->flags &= ~(PMCNODE_START_SQUARES | PMCNODE_START_BY_TURN);
	err = device->backend->start(device, request);
	if (!err)
		notice("standard errors are left out, since the records would not fit with them");
	return err;
}

static bool needs_second_msr(const struct pmcnode_start *request)
{
	const uint64_t *extras = (const uint64_t *)(uintptr_t)request->extras;

	for (size_t i = 0; extras && i < (size_t)request->nr_sets * PMCNODE_MAX_COUNTERS; i++)
		if (extras[i])
			return true;
	return false;
}

bool device_start(struct device *device, struct pmcnode_start *request, GError **error)
{
	const char *order = (const char *)(uintptr_t)request->program_name;
	int err = start_to_fit(device, request);

	switch (-err) {
	case 0:
		return true;
	case EBUSY:
		return explain_busy(device, request->out_cpu, error);
	case EALREADY:
		return order ? order_explain_already(device, order, error) :
			       explain_already(device, request->program, error);
	case EMFILE:
		return fail(error,
			    "the module has its limit of %u standing orders; see them with 'pmcnode-tool status', and end one with 'pmcnode-tool stop --program NAME'",
			    PMCNODE_MAX_ORDERS);
	case ENXIO:
		return fail(error,
			    "programs may not read counters while sysfs has rdpmc at 0; allow it with 'echo 1 | sudo tee %s'",
			    RDPMC_SYSFS);
	case EACCES:
		return fail(error,
			    "the kernel is locked down, which forbids counting kernel mode; leave out :k, or boot without lockdown=confidentiality");
	case E2BIG:
	case EOPNOTSUPP:
		if (err == -EOPNOTSUPP && needs_second_msr(request))
			return fail(error,
				    "the kernel refuses an event's second MSR: the value has bits that this CPU lacks, the kernel is older than the CPU, or a hypervisor keeps the MSR; leave out the events for which --dry-run shows one");
		return fail(error,
			    "the module does not support this request, and is probably older than the tool; load the one that came with it: 'sudo rmmod pmcnode && sudo modprobe pmcnode'");
	case EIO:
		return fail(error,
			    "a counter's MSR faulted on CPU %u, as under a hypervisor that only claims to have a PMU; have it pass the PMU through (QEMU: -cpu host,pmu=on), or measure on bare metal",
			    request->out_cpu);
	case ENOSPC:
		return fail(error,
			    "the records would take more than %u MiB for a thread or %llu MiB in all; count fewer events at a time, or choose threads with -t. The second limit is %s or a quarter of the tool's memory.max, whichever is less",
			    PMCNODE_BANK_SIZE >> 20, device->info.out_memory_limit >> 20,
			    MEMORY_PARAMETER);
	default:
		return device_fail(err, "start measuring", error);
	}
}

#define add(text, ...)	append_item(text, "; ", __VA_ARGS__)

void explain_losses(const struct pmcnode_track_info *thread, GString *text)
{
	if (thread->lost & PMCNODE_LOST_EVICTED)
		add(text,
		    "something that bypasses the kernel changed the counters of CPU %u, so the hardware counts are void",
		    thread->lost_cpu);
	if (thread->lost & PMCNODE_LOST_FAULT)
		add(text, "a counter's MSR faulted on CPU %u, so the hardware counts are void",
		    thread->lost_cpu);
	if (thread->lost & PMCNODE_LOST_BUSY)
		add(text,
		    "for a while too few counters were free on CPU %u (see 'pmcnode-tool doctor'), so the hardware counts leave out the calls of that time",
		    thread->lost_cpu);
	if (thread->lost & PMCNODE_LOST_MEMORY)
		add(text,
		    "some nodes that ran are missing, because their records would have passed the memory limit");
	if (thread->lost & PMCNODE_LOST_SOFTWARE)
		add(text, "perf would not count page faults");
}
