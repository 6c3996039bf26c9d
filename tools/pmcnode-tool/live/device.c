// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "live/device.h"
#include "live/watchdog.h"
#include "util/printable.h"

int device_ioctl(const struct device *device, unsigned long request, void *arg)
{
	return ioctl(device->fd, request, arg) ? -errno : 0;
}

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
	struct device device = { .info.size = sizeof(device.info) };
	int err;

	device.fd = open(PMCNODE_DEVICE, O_RDWR | O_CLOEXEC);
	if (device.fd < 0) {
		explain_open(errno, error);
		return NULL;
	}
	err = device_ioctl(&device, PMCNODE_GET_INFO, &device.info);
	if (err)
		device_fail(err, "query the module", error);
	else if (device.info.out_layout != PMCNODE_LAYOUT)
		fail(error,
		     "the loaded module has layout %u and this tool %u; load the one that came with the tool: 'sudo rmmod pmcnode && sudo modprobe pmcnode'",
		     device.info.out_layout, PMCNODE_LAYOUT);
	else
		return g_memdup2(&device, sizeof(device));
	close(device.fd);
	return NULL;
}

void device_close(struct device *device)
{
	if (!device)
		return;
	if (device->window)
		munmap(device->window, PMCNODE_BANK_SIZE);
	close(device->fd);
	watchdog_await(device->guardian);
	g_free(device);
}

static void add_pmu(struct machine *machine, const struct pmcnode_pmu *pmu)
{
	for (unsigned int i = 0; i < machine->nr_pmus; i++)
		if (machine->pmus[i].core_type == pmu->out_core_type)
			return;
	if (machine->nr_pmus == PMCNODE_MAX_CORE_TYPES)
		return;
	machine->pmus[machine->nr_pmus++] = (struct core_pmu){
		.core_type = pmu->out_core_type,
		.general = pmu->out_general,
		.fixed = pmu->out_fixed,
		.anchor = pmu->out_anchor,
		.missing_events = pmu->out_missing_events,
		.select_mask = pmu->out_select_mask,
		.flags = pmu->out_flags & ~PMCNODE_PMU_CLAIMED,
	};
}

static int compare_core_types(const void *a, const void *b)
{
	return (int)((const struct core_pmu *)a)->core_type -
	       (int)((const struct core_pmu *)b)->core_type;
}

bool device_machine(struct device *device, struct machine *machine,
		    GError **error)
{
	machine_identify(machine);
	for (uint32_t cpu = 0; cpu < device->info.out_nr_cpus; cpu++) {
		struct pmcnode_pmu pmu = { .size = sizeof(pmu), .cpu = cpu };
		int err = device_ioctl(device, PMCNODE_GET_PMU, &pmu);

		if (err && err != -ENODEV)
			return device_fail(err, "query the PMU", error);
		if (!err && pmu.out_version)
			add_pmu(machine, &pmu);
	}
	qsort(machine->pmus, machine->nr_pmus, sizeof(*machine->pmus),
	      compare_core_types);
	return true;
}

GArray *device_list(struct device *device, uint32_t what, uint64_t of,
		    size_t size, GError **error)
{
	g_autoptr(GArray) array = g_array_new(false, false, size);
	struct pmcnode_list list = {
		.size = sizeof(list),
		.what = what,
		.of = of,
		.entry_size = size,
	};
	int err;

	/* It may grow between the calls; leave it room. */
	do {
		g_array_set_size(array, list.out_count + 16);
		list.capacity = array->len;
		list.entries = (uintptr_t)array->data;
		err = device_ioctl(device, PMCNODE_LIST, &list);
	} while (!err && list.out_count > list.capacity);
	if (err) {
		device_fail(err, "read a program's state", error);
		return NULL;
	}
	return g_array_set_size(g_steal_pointer(&array), list.out_count);
}

GArray *device_programs(struct device *device, GError **error)
{
	return device_list(device, PMCNODE_LIST_PROGRAMS, 0,
			   sizeof(struct pmcnode_program_info), error);
}

char *program_label(const char *name, uint32_t pid)
{
	g_autofree char *shown = text_printable(name);

	return g_strdup_printf("%s (pid %u)", shown, pid);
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
	uint32_t pid = 0;

	if (!parse_pid(text, &pid, error))
		return false;
	programs = device_programs(device, error);
	if (!programs)
		return false;

	for (unsigned int i = 0; i < programs->len; i++) {
		g_autofree char *label = NULL;

		*program = g_array_index(programs, struct pmcnode_program_info, i);
		if (pid ? program->pid == pid : programs->len == 1)
			return true;
		label = program_label(program->name, program->pid);
		g_string_append_printf(all, "%s%s", i ? ", " : "", label);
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
	err = device_ioctl(device, PMCNODE_GET_MEASUREMENT, info);
	return !err || device_fail(err, "read the measurement", error);
}

struct result *device_description(struct device *device, uint64_t id,
				  GError **error)
{
	g_autoptr(GArray) note = NULL;
	struct result *result;

	note = device_list(device, PMCNODE_LIST_NOTE, id, 1, error);
	if (!note)
		return NULL;
	/* Another user of the ioctls started it; its clocks can still be read. */
	result = result_from_json(note->data, note->len, NULL) ?: result_new();
	result->tsc_hz = device->info.out_tsc_khz * UINT64_C(1000);
	return result;
}

const void *device_bank(struct device *device, uint64_t measurement,
			uint32_t track, GError **error)
{
	struct pmcnode_map map = {
		.size = sizeof(map),
		.track = track,
		.measurement = measurement,
	};
	int err;

	if (!device->window) {
		void *window = mmap(NULL, PMCNODE_BANK_SIZE, PROT_READ, MAP_SHARED,
				    device->fd, PMCNODE_OFF_WINDOW);

		if (window == MAP_FAILED) {
			device_fail(-errno, "map a thread's records", error);
			return NULL;
		}
		/* In a child it would keep the file, and so a measurement, alive. */
		madvise(window, PMCNODE_BANK_SIZE, MADV_DONTFORK);
		device->window = window;
	}
	map.window = (uintptr_t)device->window;
	err = device_ioctl(device, PMCNODE_MAP, &map);
	if (err) {
		device_fail(err, "map a thread's records", error);
		return NULL;
	}
	return device->window;
}
