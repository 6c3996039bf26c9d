// SPDX-License-Identifier: GPL-2.0
#include <sched.h>

#include "live/config.h"
#include "live/host.h"
#include "live/order.h"
#include "live/refusal.h"
#include "live/start.h"
#include "live/watchdog.h"

static bool start_init(struct start *start, const struct selection *selection, GError **error)
{
	*start = (struct start){
		.selection = selection,
		.passed_over = g_string_new(NULL),
		.config = g_new0(struct config, 1),
		.description = result_new(),
	};
	return selection_parse(selection, start->config, start->description, error);
}

/* Plans for --cpu, or for CPUID's model, with no word from a back end. */
static bool plan_by_name(struct start *start, const struct selection *selection, GError **error)
{
	struct machine machine, here;

	machine_identify(&here);
	if (start_init(start, selection, error) &&
	    machine_from_name(&machine, selection->cpu ?: here.cpu, error))
		start->plan = plan_new(&machine, &selection->request, error);
	return start->plan;
}

bool start_prefer_mistake(const struct selection *selection, GError **error)
{
	g_autoptr(GError) mistake = NULL;
	AUTO_START struct start start = {};

	plan_by_name(&start, selection, &mistake);
	if (g_error_matches(mistake, TOOL_ERROR, EXIT_USAGE)) {
		g_clear_error(error);
		g_propagate_error(error, g_steal_pointer(&mistake));
	}
	return false;
}

/* Adds the CPUs on which the program's selected threads may run. */
static bool add_affinities(const struct start *start, struct cpu_mask *cpus, GError **error)
{
	const GArray *threads = program_threads(start->client, start->program->id);
	const struct thread_info *thread;
	bool any_selected = false;

	for_each_element(thread, threads) {
		struct cpu_mask allowed;

		if (!config_selects(start->config, thread))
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
	uint32_t nr_cpus = start->backend.nr_cpus;
	struct cpu_mask allowed = {};

	*cpus = start->backend.cpus;
	if (start->selection->cpus)
		memcpy(cpus, start->config->settings.cpus, sizeof(*cpus));
	for (uint32_t cpu = MAX_CPUS; cpu-- > nr_cpus;)
		if (cpu_mask_has(cpus, cpu))
			return fail_usage(error, "-C: there is no CPU %u; this machine has 0-%u",
					  cpu, nr_cpus - 1);
	if (start->program && !add_affinities(start, &allowed, error))
		return false;
	/* A thread that is yet to come may bind itself to any CPU. */
	if (cpu_mask_and(&allowed, cpus))
		*cpus = allowed;
	return true;
}

/* With @if_paused, plans as if the watchdog had been paused already. */
static bool plan_for_cpus(struct start *start, const struct cpu_mask *cpus, bool if_paused,
			  GError **error)
{
	struct machine machine;
	int err = backend_machine(&start->backend, cpus, &machine);

	if (err)
		return client_fail(err, "query the PMU", error);
	if (if_paused)
		machine.taken[TAKEN_BY_WATCHDOG] = (struct taken){};
	plan_free(start->plan);
	start->plan = plan_new(&machine, &start->selection->request, error);
	return start->plan;
}

static bool make_plan(struct start *start, struct cpu_mask *cpus, GError **error)
{
	const struct selection *selection = start->selection;
	enum backend_kind kind = start->backend.kind;
	int err;

	if (!find_cpus(start, cpus, error) ||
	    !plan_for_cpus(start, cpus, selection->pause_watchdog, error))
		return false;
	/* The watchdog is left alone by a request that is wrong or needs no counter. */
	if (!selection->pause_watchdog || selection->dry_run || !start->plan->nr_sets)
		return true;
	if (!watchdog_pause(start->client, error))
		return false;
	backend_close(&start->backend);
	err = backend_open(&start->backend, kind);
	return err ? client_fail(err, "query the PMU", error) :
		     plan_for_cpus(start, cpus, false, error);
}

/* Return: as &backend_ops.check. */
static int make_config(struct start *start, const struct cpu_mask *cpus, uint32_t *cpu)
{
	struct backend *backend = &start->backend;
	const struct plan *plan = start->plan;
	struct config *config = start->config;

	config_set_counters(config, backend, plan->sets, plan->nr_sets);
	config->profile = plan->profile;

	/* These tell why a spike happened, where they can be had. */
	config->settings.software_mask = plan->software | 1U << PMCNODE_SW_CONTEXT_SWITCHES |
					 1U << PMCNODE_SW_PAGE_FAULTS;
	if (start->selection->slower_than && !backend_check(backend, config, cpus, cpu))
		return 0;
	config->settings.software_mask = plan->software;
	return backend_check(backend, config, cpus, cpu);
}

/* Return: whether the next back end may be tried. */
static bool pass_over(struct start *start, int err, GError **error)
{
	g_autofree char *why = backend_explain(start->backend.kind, err);

	if (start->selection->backend)
		return fail(error, "--backend %s: %s", backend_names[start->backend.kind], why);
	/* The module would find none either. */
	if (start->backend.kind == BACKEND_PERF && (err == -ENODEV || err == -ENOENT))
		g_string_truncate(start->passed_over, 0);
	append_item(start->passed_over, ", and ", "%s", why);
	return true;
}

static bool choose_backend(struct start *start, GError **error)
{
	enum backend_kind kind = start->config->backend % NR_BACKENDS;
	struct cpu_mask cpus;
	uint32_t cpu;
	int err;

	do {
		backend_close(&start->backend);
		err = backend_open(&start->backend, kind++);
		if (err)
			continue;
		if (!make_plan(start, &cpus, error))
			return explain_no_counters(start, error);
		err = make_config(start, &cpus, &cpu);
		if (!err || (start->selection->dry_run && err != -EOPNOTSUPP))
			return true;
		if (start->backend.kind != BACKEND_MODULE || (err != -EOPNOTSUPP && err != -EPERM))
			return explain_check(&start->backend, start->config, err, cpu, error);
	} while (pass_over(start, err, error));
	return false;
}

bool start_prepare(struct start *start, struct client *client, const struct selection *selection,
		   const struct program_info *program, GError **error)
{
	if (!start_init(start, selection, error))
		return false;
	start->client = client;
	start->program = program;
	if (!choose_backend(start, error))
		return start->backend.kind == BACKEND_CLOCKS || !start->plan ?
		       start_prefer_mistake(selection, error) : false;
	backend_close(&start->backend);

	plan_describe(start->plan, start->description);
	if (!result_sampling_saves(start->description))
		start->description->selection.budget_ppm = 0;
	config_set_limits(start->config, start->description);
	start->description->tsc_hz = start->config->tsc_hz;
	start->description->machine.backend = backend_names[start->backend.kind];
	host_describe(start->description);
	return config_set_description(&start->config, start->description, error);
}

void start_clear(struct start *start)
{
	if (start->client)
		watchdog_release(start->client);
	backend_close(&start->backend);
	if (start->passed_over)
		g_string_free(start->passed_over, true);
	plan_free(start->plan);
	g_free(start->config);
	result_free(start->description);
}

static void tell_notices(const struct start *start)
{
	const struct request *request = &start->selection->request;

	/* Whoever names what to count gets that, or an error. */
	if (start->backend.kind == BACKEND_CLOCKS && start->passed_over->len &&
	    !request->events && !request->bundles && !request->metrics)
		notice("counting no hardware events: %s", start->passed_over->str);
	for (const char *const *line = start->plan->notices; *line; line++)
		notice("%s", *line);
}

/* A standing order gives way to a command, and takes the program back afterwards. */
static void borrow(const struct start *start)
{
	struct measurement_info info;

	if (start->program->running &&
	    client_measurement(start->client, start->program->measurement, &info, NULL) &&
	    info.order && client_stop(start->client, ASK_BORROW, info.id, NULL))
		notice("the standing order for this program waits until this measurement is over");
}

bool start_submit(struct start *start, bool persist, uint64_t *id, GError **error)
{
	struct config *config = start->config;
	int err = 0;

	config->reach = start->order ? REACH_NAME : REACH_DESCENDANTS;
	if (start->program) {
		config->reach = start->program->id ? REACH_PROGRAM : REACH_PROCESS;
		config->program = start->program->id;
		config->pid = start->program->pid;
		if (!persist)
			borrow(start);
	} else if (start->order) {
		g_strlcpy(config->name, start->order, sizeof(config->name));
		err = order_find(start->client, start->order).id ? -EALREADY : 0;
	}
	err = err ?: client_start(start->client, config, persist, id, error);
	/* The sums for standard errors are over half of a record, and worth less than the rest. */
	if (err == -EOVERLIMIT && config->settings.flags & PMCNODE_WITH_SQUARES) {
		config->settings.flags &= ~(PMCNODE_WITH_SQUARES | PMCNODE_WITH_SLICES);
		err = client_start(start->client, config, persist, id, error);
		if (!err)
			notice("standard errors are left out, since the records would not fit with them");
	}
	if (err)
		return explain_start(start, err, error);
	watchdog_release(start->client);

	if (!start->quiet)
		tell_notices(start);
	if (!start->quiet && start->selection->verbose)
		plan_print(start->plan, stderr);
	start->quiet = true;
	return true;
}

uint64_t measurement_start(struct client *client, const struct selection *selection,
			   const struct program_info *program, const char *order, bool persist,
			   GError **error)
{
	AUTO_START struct start start = {};
	uint64_t id;

	if (!start_prepare(&start, client, selection, program, error))
		return 0;
	if (start.plan->system_bundle)
		return fail_usage(error,
				  "%s is counted by the tool itself, and only by 'stat'; run 'pmcnode-tool stat -b %s -p PID --for 5s'",
				  start.plan->system_bundle, start.plan->system_bundle);
	start.order = order;
	return start_submit(&start, persist, &id, error) ? id : 0;
}

bool start_dry_run(const struct selection *selection, const char *pid, GError **error)
{
	AUTO_CLIENT struct client *client = client_new();
	AUTO_START struct start start = {};
	struct program_info program;
	struct machine machine;
	bool planned;

	if (!selection->cpu && (selection->backend || backend_survey(&machine)))
		planned = start_prepare(&start, client, selection,
					pid && program_find(client, pid, &program, NULL) ?
					&program : NULL, error);
	else
		planned = plan_by_name(&start, selection, error);
	if (planned) {
		tell_notices(&start);
		plan_print(start.plan, stdout);
	}
	return planned;
}
