// SPDX-License-Identifier: GPL-2.0
#include <sched.h>
#include <string.h>

#include "live/host.h"
#include "live/refusal.h"
#include "live/start.h"
#include "live/watchdog.h"

/* Plans for --cpu, or for CPUID's model, with no word from the module. */
static bool plan_by_name(struct start *start, const struct selection *selection,
			 GError **error)
{
	struct machine machine, here;

	*start = (struct start){ .selection = selection };
	machine_identify(&here);
	if (scope_parse(&start->scope, selection, error) &&
	    machine_from_name(&machine, selection->cpu ?: here.cpu, error))
		start->plan = plan_new(&machine, &selection->request, error);
	return start->plan;
}

bool start_prefer_mistake(const struct selection *selection, GError **error)
{
	g_autoptr(GError) mistake = NULL;
	struct start start;

	plan_by_name(&start, selection, &mistake);
	start_clear(&start);
	if (g_error_matches(mistake, TOOL_ERROR, EXIT_USAGE)) {
		g_clear_error(error);
		g_propagate_error(error, g_steal_pointer(&mistake));
	}
	return false;
}

struct device *start_open_device(const struct selection *selection, GError **error)
{
	struct device *device = device_open(error);

	if (!device)
		start_prefer_mistake(selection, error);
	return device;
}

/* Adds the CPUs on which the program's selected threads may run. */
static bool add_affinities(const struct start *start, struct cpu_mask *cpus,
			   GError **error)
{
	g_autoptr(GArray) threads = NULL;
	bool any_selected = false;

	threads = device_list(start->device, PMCNODE_LIST_THREADS, start->program, error);
	if (!threads)
		return false;
	for (unsigned int i = 0; i < threads->len; i++) {
		const struct pmcnode_thread_info *thread =
			&g_array_index(threads, struct pmcnode_thread_info, i);
		struct cpu_mask allowed;

		if (!scope_selects(&start->scope, thread))
			continue;
		any_selected = true;
		if (!sched_getaffinity(thread->tid, sizeof(allowed), (cpu_set_t *)&allowed))
			cpu_mask_or(cpus, &allowed);
	}

	/* A list that misses every thread is far more often a slip than a plan. */
	return any_selected || !threads->len ||
	       fail_usage(error,
			  "-t: '%s' matches none of the program's threads; 'pmcnode-tool status' lists them",
			  start->selection->threads);
}

static bool find_cpus(const struct start *start, struct cpu_mask *cpus, GError **error)
{
	uint32_t nr_cpus = start->device->info.out_nr_cpus;
	const struct scope *scope = &start->scope;
	struct cpu_mask allowed = {};

	if (scope->nr_cpus > nr_cpus)
		return fail_usage(error, "-C: there is no CPU %u; this machine has 0-%u",
				  scope->nr_cpus - 1, nr_cpus - 1);
	if (start->program && !add_affinities(start, &allowed, error))
		return false;

	if (scope->nr_cpus)
		*cpus = scope->cpus;
	else
		memset(cpus, 0xff, sizeof(*cpus));
	/* A thread that is yet to come may bind itself to any CPU. */
	if (cpu_mask_and(&allowed, cpus))
		*cpus = allowed;
	return true;
}

/* With @if_paused, plans as if the watchdog had been paused already. */
static bool plan_for_cpus(struct start *start, const struct cpu_mask *cpus,
			  bool if_paused, GError **error)
{
	struct machine machine;

	if (!device_machine(start->device, cpus, &machine, error))
		return false;
	if (if_paused)
		machine.taken[TAKEN_BY_WATCHDOG] = (struct taken){};
	plan_free(start->plan);
	start->plan = plan_new(&machine, &start->selection->request, error);
	return start->plan;
}

bool start_prepare(struct start *start, struct device *device,
		   const struct selection *selection, uint64_t program, GError **error)
{
	struct cpu_mask cpus;

	*start = (struct start){ .device = device, .selection = selection, .program = program };
	if (!scope_parse(&start->scope, selection, error) ||
	    !find_cpus(start, &cpus, error) ||
	    !plan_for_cpus(start, &cpus, selection->pause_watchdog, error))
		return false;

	/* The watchdog is left alone by a request that is wrong or needs no counter. */
	if (selection->pause_watchdog && !selection->dry_run && start->plan->nr_sets &&
	    !(watchdog_pause(device, error) && plan_for_cpus(start, &cpus, false, error)))
		return false;

	start->description = result_new();
	start->description->tsc_hz = device->info.out_tsc_khz * UINT64_C(1000);
	host_describe(start->description);
	plan_describe(start->plan, start->description);
	selection_save(selection, &start->scope, start->description);
	return true;
}

void start_clear(struct start *start)
{
	if (start->device)
		watchdog_release(start->device);
	scope_clear(&start->scope);
	plan_free(start->plan);
	result_free(start->description);
}

static void tell_notices(const struct plan *plan)
{
	for (const char *const *line = plan->notices; *line; line++)
		notice("%s", *line);
}

/* What the records need beyond their sums. Sets of one core type are adjacent. */
static uint32_t section_flags(const struct start *start)
{
	uint32_t flags = PMCNODE_START_SELF;
	const struct plan *plan = start->plan;

	if (start->scope.sample > 1)
		flags |= PMCNODE_START_SQUARES | PMCNODE_START_TALLIES;
	for (unsigned int i = 1; i < plan->nr_sets; i++)
		if (plan->sets[i].core_type == plan->sets[i - 1].core_type)
			flags |= PMCNODE_START_SQUARES | PMCNODE_START_BY_TURN;
	return flags;
}

bool start_submit(const struct start *start, bool persist, uint64_t *measurement,
		  GError **error)
{
	g_autofree char *note = result_to_json(start->description);
	const struct selection *selection = start->selection;
	const struct scope *scope = &start->scope;
	struct pmcnode_profile profile = start->plan->profile;
	struct pmcnode_start request = {
		.size = sizeof(request),
		.flags = PMCNODE_START_FOLD | PMCNODE_START_RECENT | section_flags(start) |
			 (persist ? PMCNODE_START_PERSIST | PMCNODE_START_KEEP : 0) |
			 (start->program ? 0 : PMCNODE_START_WATCH) |
			 (scope->selectors->len ? PMCNODE_START_GLOB : 0) |
			 (selection->precise ? PMCNODE_START_PRECISE : 0) |
			 (selection->histogram ? PMCNODE_START_HISTOGRAM : 0),
		.program = start->program,
		.program_name = (uintptr_t)start->order,
		.sets = (uintptr_t)start->plan->sets,
		.constraints = (uintptr_t)start->plan->constraints,
		.extras = (uintptr_t)start->plan->extras,
		.nr_sets = start->plan->nr_sets,
		.selectors = (uintptr_t)scope->selectors->data,
		.nr_selectors = scope->selectors->len,
		.cpus = (uintptr_t)&scope->cpus,
		.cpus_size = (scope->nr_cpus + 7) / 8,
		.note = (uintptr_t)note,
		.note_size = strlen(note),
		.rotate_ns = scope->rotate_ns,
		.sample = scope->sample,
		.spike_clocks = scope_spike_clocks(scope, start->description->tsc_hz),
		.software_mask = start->plan->software,
	};

	if (scope->profile_hz) {
		profile.hz = scope->profile_hz;
		request.flags |= PMCNODE_START_PROFILE;
		request.profile = (uintptr_t)&profile;
	}
	if (request.note_size > PMCNODE_MAX_NOTE)
		return fail_usage(error,
				  "the events and bundles take %u bytes to describe, and the module keeps %u; ask for fewer",
				  request.note_size, PMCNODE_MAX_NOTE);
	if (!device_start(start->device, &request, error))
		return false;
	watchdog_release(start->device);

	tell_notices(start->plan);
	if (selection->verbose)
		plan_print(start->plan, stderr);
	*measurement = request.out_measurement;
	return true;
}

/* For a command that does not stay to count the system's events. Return: the id, or 0. */
static uint64_t submit_for_nodes(const struct start *start, bool persist, GError **error)
{
	uint64_t id = 0;

	if (start->plan->system_bundle)
		fail_usage(error,
			   "%s is counted by the tool itself, and only by 'stat'; run 'pmcnode-tool stat -b %s -p PID --for 5s'",
			   start->plan->system_bundle, start->plan->system_bundle);
	else
		start_submit(start, persist, &id, error);
	return id;
}

uint64_t measurement_start(struct device *device, const struct selection *selection,
			   uint64_t program, bool persist, GError **error)
{
	uint64_t measurement = 0;
	struct start start;

	if (start_prepare(&start, device, selection, program, error))
		measurement = submit_for_nodes(&start, persist, error);
	start_clear(&start);
	return measurement;
}

uint64_t order_start(struct device *device, const struct selection *selection,
		     const char *name, GError **error)
{
	uint64_t order = 0;
	struct start start;

	if (start_prepare(&start, device, selection, 0, error)) {
		start.order = name;
		order = submit_for_nodes(&start, true, error);
	}
	start_clear(&start);
	return order;
}

bool start_dry_run(const struct selection *selection, const char *pid, GError **error)
{
	AUTO_DEVICE struct device *device = selection->cpu ? NULL : device_open(NULL);
	struct pmcnode_program_info program = {};
	struct start start;
	bool planned;

	if (device && pid && !device_find_program(device, pid, &program, NULL))
		program.id = 0;
	planned = device ? start_prepare(&start, device, selection, program.id, error) :
			   plan_by_name(&start, selection, error);
	if (planned) {
		tell_notices(start.plan);
		plan_print(start.plan, stdout);
	}
	start_clear(&start);
	return planned;
}
