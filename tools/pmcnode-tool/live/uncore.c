// SPDX-License-Identifier: GPL-2.0
/* Opens and reads a system bundle's perf events, on each of its units. */
#include "events/sysfs.h"
#include "live/uncore.h"
#include "measure/requests.h"
#include "plan/selected.h"
#include "util/parse.h"
#include "util/ranges.h"

#define PACKAGE_FILE	"/sys/devices/system/cpu/cpu%u/topology/physical_package_id"

/* Debian's level 3 takes CAP_SYS_ADMIN. */
#define NEEDS_ROOT	"; run as root, or with CAP_PERFMON if perf_event_paranoid is below 3"

/**
 * struct unit - one PMU on one socket, for one bundle; its strings are interned
 * @bundle: the bundle's name
 * @label: its name in reports
 * @opened_ns: when it began to count
 * @nr_events: how many of the rest are in use
 * @names: the events' names in the bundle's formulas
 * @fds: their perf events
 */
struct unit {
	const char *bundle;
	const char *label;
	uint64_t opened_ns;
	unsigned int nr_events;
	const char *names[FORMULA_MAX_SYMBOLS];
	int fds[FORMULA_MAX_SYMBOLS];
};

static void unit_free(void *data)
{
	struct unit *unit = data;

	for (unsigned int i = 0; i < unit->nr_events; i++)
		close(unit->fds[i]);
	g_free(unit);
}

static bool open_event(struct unit *unit, const char *pmu, unsigned int cpu,
		       const char *name, const char *event, GError **error)
{
	struct perf_event_attr attr;
	int fd;

	if (!sysfs_encode(&attr, pmu, event, error))
		return false;
	fd = syscall(SYS_perf_event_open, &attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
	if (fd < 0)
		return fail(error, "cannot count %s on %s: %s%s", event, unit->label,
			    g_strerror(errno),
			    errno == EMFILE ? "; raise 'ulimit -n'" :
			    errno == EACCES || errno == EPERM ? NEEDS_ROOT : "");
	unit->names[unit->nr_events] = g_intern_string(name);
	unit->fds[unit->nr_events++] = fd;
	return true;
}

/* A socket of several dies has the PMU once on each. */
static const char *label_for(const GPtrArray *units, const char *bundle, const char *pmu,
			     unsigned int cpu)
{
	g_autofree char *path = g_strdup_printf(PACKAGE_FILE, cpu);
	g_autofree char *package = sysfs_read(path, NULL, NULL);
	g_autoptr(GString) label = g_string_new(NULL);
	const struct unit *unit;

	g_string_printf(label, "socket%s%s", package ?: "?", strrchr(pmu, '/'));
	g_string_replace(label, "/uncore_", "/", 1);
	for_each_pointer(unit, units)
		if (!strcmp(unit->bundle, bundle) && !strcmp(unit->label, label->str))
			g_string_append_printf(label, "@cpu%u", cpu);
	return g_intern_string(label->str);
}

static bool open_unit(GPtrArray *units, const struct resolved_bundle *resolved,
		      const char *pmu, unsigned int cpu, GError **error)
{
	const struct definitions *plain = &resolved->on[0].variant.views[VIEW_PLAIN];
	struct unit *unit = g_new0(struct unit, 1);

	unit->bundle = g_intern_string(resolved->name);
	unit->label = label_for(units, resolved->name, pmu, cpu);
	g_ptr_array_add(units, unit);

	for (int symbol = -1; next_bit(plain->events, &symbol);) {
		if (open_event(unit, pmu, cpu, resolved->file->names.names[symbol],
			       plain->of[symbol]->text, error))
			continue;
		g_prefix_error(error, "%s:%u: ", resolved->file->origin,
			       plain->of[symbol]->line);
		return false;
	}
	unit->opened_ns = now_ns();
	return true;
}

/* perf names one CPU of each socket through which to count. */
static bool open_pmu(GPtrArray *units, const struct resolved_bundle *resolved,
		     const char *pmu, GError **error)
{
	g_autofree char *mask = sysfs_read(pmu, ".", "cpumask");
	g_autoptr(GArray) cpus = mask ? parse_ranges(mask, ",", MAX_CPUS - 1) : NULL;

	if (!cpus)
		return fail(error, "%s names no CPU in its cpumask", pmu);
	for (unsigned int i = 0; i < cpus->len; i++)
		if (!open_unit(units, resolved, pmu,
			       g_array_index(cpus, unsigned int, i), error))
			return false;
	return true;
}

/* "uncore_imc" stands for itself and for "uncore_imc_3". */
static bool is_instance(const char *name, const char *unit)
{
	uint64_t number;

	if (!g_str_has_prefix(name, unit))
		return false;
	name += strlen(unit);
	return !*name || (*name == '_' && parse_number(name + 1, UINT32_MAX, &number));
}

static int by_label(const void *a, const void *b)
{
	const struct unit *x = *(struct unit *const *)a, *y = *(struct unit *const *)b;

	return strcmp(x->bundle, y->bundle) ?: strverscmp(x->label, y->label);
}

static bool open_bundle(GPtrArray *units, const struct resolved_bundle *resolved,
			const char *sysfs, GError **error)
{
	g_autoptr(GDir) directory = g_dir_open(sysfs, 0, NULL);
	const char *unit = resolved->on[0].variant.unit, *name;
	unsigned int before = units->len;

	while (directory && (name = g_dir_read_name(directory))) {
		g_autofree char *pmu = g_build_filename(sysfs, name, NULL);

		if (is_instance(name, unit) && !open_pmu(units, resolved, pmu, error))
			return false;
	}
	return units->len > before ||
	       fail(error,
		    "bundle %s needs perf's %s PMUs, and %s has none; a virtual machine has no uncore, and a server may need 'modprobe %s'",
		    resolved->name, unit, sysfs,
		    g_str_has_prefix(unit, "amd") ? "amd_uncore" : "intel_uncore");
}

GPtrArray *uncore_open(const struct plan *plan, const char *sysfs, GError **error)
{
	g_autoptr(GPtrArray) units = g_ptr_array_new_with_free_func(unit_free);
	const struct resolved_bundle *resolved;

	for_each_pointer(resolved, plan->bundles)
		if (resolved->file->scopes == SCOPE_SYSTEM &&
		    !open_bundle(units, resolved, sysfs, error))
			return NULL;
	g_ptr_array_sort(units, by_label);
	return g_steal_pointer(&units);
}

/* perf rotates a unit's events if they outnumber its counters. */
static uint64_t read_count(int fd)
{
	struct {
		uint64_t count;
		uint64_t enabled;
		uint64_t running;
	} reading;

	if (read(fd, &reading, sizeof(reading)) != sizeof(reading) || !reading.running)
		return NOT_COUNTED;
	return (__uint128_t)reading.count * reading.enabled / reading.running;
}

void uncore_read(const GPtrArray *units, struct result *result)
{
	for (unsigned int i = 0; i < units->len; i++) {
		const struct unit *unit = units->pdata[i];
		struct system_row *row = result_add_system_row(result, unit->bundle,
							       unit->label,
							       unit->nr_events);

		row->elapsed_ns = now_ns() - unit->opened_ns;
		for (unsigned int j = 0; j < unit->nr_events; j++) {
			row->counts[j].event = result_string(result, unit->names[j]);
			row->counts[j].count = read_count(unit->fds[j]);
		}
	}
}
