// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>

#include "live/host.h"
#include "live/refusal.h"
#include "live/start.h"
#include "live/watchdog.h"
#include "util/printable.h"

static const char *keep_list(struct result *result, char **items)
{
	g_autofree char *list = items ? g_strjoinv(",", items) : NULL;

	return list ? result_string(result, list) : NULL;
}

static struct result *describe(const struct order *order,
			       const struct machine *machine)
{
	const struct selection *selection = order->selection;
	struct result *result = result_new();

	host_describe(machine, result);
	plan_describe(order->plan, result);
	result->selection.events = keep_list(result, selection->request.events);
	result->selection.bundles = keep_list(result, selection->request.bundles);
	if (selection->cpus)
		result->selection.cpus = result_string(result, selection->cpus);
	if (selection->threads)
		result->selection.threads = result_string(result, selection->threads);
	result->selection.rotate_ns = order->scope.rotate_ns;
	result->selection.sample = order->scope.sample;
	result->selection.precise = selection->precise;
	result->selection.histogram = selection->histogram;
	return result;
}

char *describe_selection(const struct result *result)
{
	const struct {
		const char *option;
		const char *value;
	} lists[] = {
		{ "-e", result->selection.events },
		{ "-b", result->selection.bundles },
		{ "-C", result->selection.cpus },
		{ "-t", result->selection.threads },
	};
	g_autoptr(GString) text = g_string_new(NULL);

	if (!result->selection.events && !result->selection.bundles)
		g_string_append(text, " the default events");
	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
		if (lists[i].value)
			g_string_append_printf(text, " %s %s", lists[i].option,
					       lists[i].value);
	if (result->selection.sample > 1)
		g_string_append_printf(text, " --sample %u",
				       result->selection.sample);
	if (result->selection.precise)
		g_string_append(text, " --precise");
	if (result->selection.histogram)
		g_string_append(text, " --histogram");
	return text_printable(text->str + 1);
}

static bool order_plan(struct order *order, const struct machine *machine,
		       const struct selection *selection, GError **error)
{
	*order = (struct order){ .selection = selection };
	if (!scope_parse(&order->scope, selection, error))
		return false;
	order->plan = plan_new(machine, &selection->request, error);
	return order->plan;
}

static void tell_notices(const struct plan *plan)
{
	for (const char *const *line = plan->notices; line && *line; line++)
		notice("%s", *line);
}

bool order_init(struct order *order, struct device *device,
		const struct selection *selection, GError **error)
{
	struct machine machine = {};

	*order = (struct order){};
	if (!device_machine(device, &machine, error) ||
	    !order_plan(order, &machine, selection, error))
		return false;
	if (order->scope.nr_cpus > device->info.out_nr_cpus)
		return fail_usage(error, "-C: there is no CPU %u; this machine has 0-%u",
				  order->scope.nr_cpus - 1,
				  device->info.out_nr_cpus - 1);
	order->description = describe(order, &machine);
	order->description->tsc_hz = device->info.out_tsc_khz * UINT64_C(1000);
	return true;
}

void order_clear(struct order *order)
{
	scope_clear(&order->scope);
	g_clear_pointer(&order->plan, plan_free);
	g_clear_pointer(&order->description, result_free);
}

/* Plans for a CPU by its name, or by CPUID's, with no word from the module. */
static bool plan_unseen(struct order *order, const struct selection *selection,
			GError **error)
{
	struct machine machine = {}, here = {};

	*order = (struct order){};
	machine_identify(&here);
	return machine_from_name(&machine, selection->cpu ?: here.cpu, error) &&
	       order_plan(order, &machine, selection, error);
}

struct device *order_open_device(const struct selection *selection,
				 GError **error)
{
	g_autoptr(GError) mistake = NULL;
	struct device *device;
	struct order order;

	device = device_open(error);
	if (device)
		return device;
	plan_unseen(&order, selection, &mistake);
	if (order.selection && g_error_matches(mistake, TOOL_ERROR, EXIT_USAGE)) {
		g_clear_error(error);
		g_propagate_error(error, g_steal_pointer(&mistake));
	}
	order_clear(&order);
	return NULL;
}

bool order_dry_run(const struct selection *selection, GError **error)
{
	AUTO_DEVICE struct device *device = NULL;
	struct order order;
	bool planned;

	if (!selection->cpu)
		device = device_open(NULL);
	planned = device ? order_init(&order, device, selection, error) :
			   plan_unseen(&order, selection, error);
	if (planned) {
		tell_notices(order.plan);
		plan_print(order.plan, stdout);
	}
	order_clear(&order);
	return planned;
}

/* A list that misses every thread is far more often a slip than a plan. */
static bool check_threads(const struct order *order, struct device *device,
			  uint64_t program, GError **error)
{
	g_autoptr(GArray) threads = NULL;

	if (!program || !order->selection->threads)
		return true;
	threads = device_list(device, PMCNODE_LIST_THREADS, program,
			      sizeof(struct pmcnode_thread_info), error);
	if (!threads)
		return false;
	for (unsigned int i = 0; i < threads->len; i++)
		if (scope_selects(&order->scope,
				  &g_array_index(threads, struct pmcnode_thread_info, i)))
			return true;
	return !threads->len ||
	       fail_usage(error,
			  "-t: '%s' matches none of the program's threads; 'pmcnode-tool status' lists them",
			  order->selection->threads);
}

static void tell_where(const struct order *order, struct device *device,
		       bool watch)
{
	g_autoptr(GString) cpus = g_string_new(NULL);

	plan_print(order->plan, stderr);
	for (uint32_t cpu = 0; cpu < device->info.out_nr_cpus; cpu++) {
		struct pmcnode_pmu pmu = { .size = sizeof(pmu), .cpu = cpu };

		if (!device_ioctl(device, PMCNODE_GET_PMU, &pmu) &&
		    pmu.out_flags & PMCNODE_PMU_CLAIMED)
			g_string_append_printf(cpus, "%s%u", cpus->len ? "," : "", cpu);
	}
	if (watch)
		notice("the counters are programmed on each CPU that an attached thread runs on");
	else
		notice("the module holds the counters of CPUs: %s",
		       cpus->len ? cpus->str : "none");
}

bool order_start(const struct order *order, struct device *device,
		 uint64_t program, bool persist, uint64_t *measurement,
		 GError **error)
{
	g_autofree char *note = result_to_json(order->description);
	const struct selection *selection = order->selection;
	const struct scope *scope = &order->scope;
	struct pmcnode_start start = {
		.size = sizeof(start),
		.flags = (persist ? PMCNODE_START_PERSIST : 0) |
			 (program ? 0 : PMCNODE_START_WATCH) |
			 (selection->precise ? PMCNODE_START_PRECISE : 0) |
			 (selection->histogram ? PMCNODE_START_HISTOGRAM : 0),
		.program = program,
		.sets = (uintptr_t)order->plan->sets,
		.nr_sets = order->plan->nr_sets,
		.selectors = (uintptr_t)scope->selectors->data,
		.nr_selectors = scope->selectors->len,
		.cpus = (uintptr_t)scope->cpus,
		.cpus_size = (scope->nr_cpus + 7) / 8,
		.note = (uintptr_t)note,
		.note_size = strlen(note),
		.rotate_ns = scope->rotate_ns,
		.sample = scope->sample,
		.software_mask = order->plan->software,
	};
	bool ready = true;
	int err = 0;

	if (start.note_size > PMCNODE_MAX_NOTE)
		return fail_usage(error,
				  "the events and bundles take %u bytes to describe, and the module keeps %u; ask for fewer",
				  start.note_size, PMCNODE_MAX_NOTE);
	if (!check_threads(order, device, program, error))
		return false;

	if (selection->pause_watchdog && start.nr_sets)
		ready = watchdog_pause(device, error);
	if (ready)
		err = device_ioctl(device, PMCNODE_START, &start);
	if (err)
		explain_refusal(device, &start, err, error);
	watchdog_started(device);
	if (!ready || err)
		return false;

	tell_notices(order->plan);
	if (selection->verbose)
		tell_where(order, device, !program);
	*measurement = start.out_measurement;
	return true;
}

uint64_t measurement_start(struct device *device,
			   const struct selection *selection, uint64_t program,
			   bool persist, GError **error)
{
	uint64_t measurement = 0;
	struct order order;

	if (order_init(&order, device, selection, error)) {
		if (order.plan->system_bundle)
			fail_usage(error,
				   "%s is counted by the tool itself, and only by 'stat'; run 'pmcnode-tool stat -b %s -p PID --for 5s'",
				   order.plan->system_bundle,
				   order.plan->system_bundle);
		else
			order_start(&order, device, program, persist,
				    &measurement, error);
	}
	order_clear(&order);
	return measurement;
}

bool measurement_stop(struct device *device, uint64_t measurement,
		      GError **error)
{
	struct pmcnode_stop stop = {
		.size = sizeof(stop),
		.measurement = measurement,
	};
	int err = device_ioctl(device, PMCNODE_STOP, &stop);

	return !err || device_fail(err, "stop measuring", error);
}
