// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "live/device.h"
#include "live/outsiders.h"
#include "live/watchdog.h"
#include "util/printable.h"

bool device_fail(int err, const char *doing, GError **error)
{
	if (err == -EPERM)
		return fail(error,
			    "cannot %s without CAP_PERFMON; run the tool with sudo, or grant it with 'sudo setcap cap_perfmon+ep %s/pmcnode-tool'",
			    doing, tool_directory());
	if (err == -ESRCH)
		return fail(error,
			    "cannot %s: the program has ended, or its measurement was started afresh; see 'pmcnode-tool status'",
			    doing);
	return fail(error, "cannot %s: %s", doing, g_strerror(-err));
}

static void explain_open(int err, GError **error)
{
	if (err == ENOENT || err == ENODEV || err == ENXIO)
		fail(error,
		     "there is no %s: the module is not loaded; load it with 'sudo modprobe pmcnode' or 'sudo insmod pmcnode.ko', or see 'pmcnode-tool doctor'",
		     PMCNODE_DEVICE);
	else if (err == EACCES || err == EPERM)
		fail(error,
		     "no permission to open %s; run the tool with sudo, or join its group with 'sudo usermod -aG pmcnode %s' and log in again",
		     PMCNODE_DEVICE, g_get_user_name());
	else
		fail(error, "cannot open %s: %s", PMCNODE_DEVICE, g_strerror(err));
}

struct device *device_open(GError **error)
{
	struct device device = { .backend = &module_backend };
	int err = device.backend->open(&device);

	if (err) {
		explain_open(-err, error);
		return NULL;
	}
	if (device.info.out_layout == PMCNODE_LAYOUT)
		return g_memdup2(&device, sizeof(device));
	fail(error,
	     "the loaded module has layout %u and this tool %u; load the one that came with the tool: 'sudo rmmod pmcnode && sudo modprobe pmcnode'",
	     device.info.out_layout, PMCNODE_LAYOUT);
	device.backend->close(&device);
	return NULL;
}

void device_close(struct device *device)
{
	if (!device)
		return;
	device->backend->close(device);
	watchdog_await(device->guardian);
	g_free(device);
}

bool device_machine(struct device *device, const struct cpu_mask *cpus,
		    struct machine *machine, GError **error)
{
	uint32_t nr_cpus = MIN(device->info.out_nr_cpus, MAX_CPUS);

	machine_identify(machine);
	for (uint32_t cpu = 0; cpu < nr_cpus; cpu++) {
		struct pmcnode_pmu pmu = { .size = sizeof(pmu), .cpu = cpu };
		int err;

		if (cpus && !cpu_mask_has(cpus, cpu))
			continue;
		err = device->backend->get_pmu(device, &pmu);
		/* A CPU that is offline, or whose MSRs fault, has no counters to give. */
		if (!err)
			machine_add_cpu(machine, &pmu);
		else if (err != -ENODEV && err != -EIO)
			return device_fail(err, "query the PMU", error);
	}

	/* A thread may move to another kind of core, and needs an event set there. */
	for (uint32_t cpu = 0; cpus && cpu < nr_cpus; cpu++) {
		struct pmcnode_pmu pmu = { .size = sizeof(pmu), .cpu = cpu };

		if (machine_find_pmu(machine, 0))
			break;
		if (!device->backend->get_pmu(device, &pmu) &&
		    !machine_find_pmu(machine, pmu.out_core_type))
			machine_add_cpu(machine, &pmu);
	}
	return true;
}

GArray *device_list(struct device *device, uint32_t what, uint64_t of, GError **error)
{
	static const size_t entry_sizes[] = {
		[PMCNODE_LIST_PROGRAMS] = sizeof(struct pmcnode_program_info),
		[PMCNODE_LIST_THREADS] = sizeof(struct pmcnode_thread_info),
		[PMCNODE_LIST_OWNED] = sizeof(uint64_t),
		[PMCNODE_LIST_TRACKS] = sizeof(struct pmcnode_track_info),
		[PMCNODE_LIST_NODES] = PMCNODE_NAME_SIZE,
		[PMCNODE_LIST_MISSED] = sizeof(uint32_t),
		[PMCNODE_LIST_NOTE] = 1,
		[PMCNODE_LIST_BASELINE] = 1,
		[PMCNODE_LIST_PLACES] = sizeof(struct pmcnode_place_info),
		[PMCNODE_LIST_PROFILES] = sizeof(struct pmcnode_profile_info),
		[PMCNODE_LIST_ORDERS] = sizeof(struct pmcnode_order_info),
		[PMCNODE_LIST_ENDED] = sizeof(struct pmcnode_program_info),
	};
	g_autoptr(GArray) array = g_array_new(false, false, entry_sizes[what]);
	struct pmcnode_list list = {
		.size = sizeof(list),
		.what = what,
		.of = of,
		.entry_size = entry_sizes[what],
	};
	int err;

	/* It may grow between the calls; leave it room. */
	do {
		g_array_set_size(array, list.out_count + 16);
		list.capacity = array->len;
		list.entries = (uintptr_t)array->data;
		err = device->backend->list(device, &list);
	} while (!err && list.out_count > list.capacity);
	if (err) {
		device_fail(err, "read a program's state", error);
		return NULL;
	}
	return g_array_set_size(g_steal_pointer(&array), list.out_count);
}

char *program_label(const char *name, uint32_t pid)
{
	g_autofree char *shown = text_printable(name);

	return g_strdup_printf("%s (pid %u)", shown, pid);
}

void append_program(GString *list, const struct pmcnode_program_info *program)
{
	g_autofree char *label = program_label(program->name, program->pid);

	append_item(list, ", ", "%s", label);
}

void pid_add_option(GOptionContext *context, char **pid)
{
	const GOptionEntry entries[] = {
		{ "pid", 'p', 0, G_OPTION_ARG_FILENAME, pid,
		  "The running program; needless if only one is attached", "PID" },
		{}
	};

	g_option_context_add_main_entries(context, entries, NULL);
}

bool parse_pid(const char *text, uint32_t *pid, GError **error)
{
	guint64 value = 0;

	if (text &&
	    !g_ascii_string_to_unsigned(text, 10, 1, INT32_MAX, &value, NULL))
		return fail_usage(error,
				  "-p: '%s' is not a process id; 'pmcnode-tool status' lists the attached programs",
				  text);
	*pid = value;
	return true;
}

bool device_find_program(struct device *device, const char *text,
			 struct pmcnode_program_info *program, GError **error)
{
	g_autoptr(GString) all = g_string_new(NULL);
	g_autoptr(GArray) programs = NULL;
	struct outsider outsider;
	uint32_t pid = 0;

	if (!parse_pid(text, &pid, error))
		return false;
	programs = device_programs(device, error);
	if (!programs)
		return false;

	for (unsigned int i = 0; i < programs->len; i++) {
		*program = *program_at(programs, i);
		if (pid ? program->pid == pid : programs->len == 1)
			return true;
		append_program(all, program);
	}

	if (pid && outsider_read("/", pid, &outsider)) {
		g_autofree char *advice = outsider_advice(&outsider);

		return fail(error, "%s", advice);
	}
	if (!programs->len)
		return fail(error,
			    "no program is attached; a program attaches by calling pmcnode_open() while the module is loaded, as a user who may open %s",
			    PMCNODE_DEVICE);
	if (pid)
		return fail(error, "process %u is not attached; these are: %s",
			    pid, all->str);
	return fail_usage(error, "several programs are attached: %s; choose one with -p",
			  all->str);
}

bool device_measurement(struct device *device, uint64_t id,
			struct pmcnode_measurement *info, GError **error)
{
	int err;

	*info = (struct pmcnode_measurement){ .size = sizeof(*info), .id = id };
	err = device->backend->get_measurement(device, info);
	return !err || device_fail(err, "read the measurement", error);
}

struct result *device_description(struct device *device, uint64_t id,
				  GError **error)
{
	g_autoptr(GArray) note = NULL;
	struct result *result;

	note = device_list(device, PMCNODE_LIST_NOTE, id, error);
	if (!note)
		return NULL;
	/* Another user of the ioctls started it; its clocks can still be read. */
	result = result_from_json(note->data, note->len, NULL) ?: result_new();
	result->tsc_hz = device->info.out_tsc_khz * UINT64_C(1000);
	return result;
}

bool measurement_stop(struct device *device, uint64_t measurement, GError **error)
{
	struct pmcnode_stop stop = { .size = sizeof(stop), .measurement = measurement };
	int err = device->backend->stop(device, &stop);

	return !err || device_fail(err, "stop measuring", error);
}
