// SPDX-License-Identifier: GPL-2.0
/* The event of --profile, and the counter that sampling it takes from a plan. */
#include "plan/selected.h"

/* The one that perf will choose, as a mask. */
static uint64_t counter_for(const struct placement *on, uint64_t taken)
{
	uint64_t general = on->general & ~taken;

	if (on->dedicated != NO_COUNTER && !(taken & counter_bit(on->dedicated)))
		return counter_bit(on->dedicated);
	return general & -general;
}

static bool use_hardware(struct plan *plan, const struct event *event, GError **error)
{
	struct machine *machine = &plan->names->machine;
	const char *absence = "it has no counter of the kind that can sample";
	struct sampled_events *profile = &plan->profile;
	uint64_t taken = machine_taken(machine);

	for (unsigned int t = 0; t < machine->nr_pmus; t++) {
		const struct placement *on = &event->on[t];
		bool fixed = on->dedicated != NO_COUNTER && on->dedicated & PMCNODE_FIXED;

		absence = on->absence ?: absence;
		if (on->absence || !(on->general || fixed))
			continue;
		machine->taken[TAKEN_BY_PROFILE].counters |= counter_for(on, taken);
		profile->events[profile->nr_events++] = (struct sampled_event){
			.core_type = machine->pmus[t].core_type,
			.select = on->general ? on->encoding.select :
				  perf_fixed_select(on->dedicated & ~PMCNODE_FIXED),
			.extra = on->encoding.needs.value,
		};
	}
	if (profile->nr_events && profile->nr_events < machine->nr_pmus)
		add_printf(plan->names->notices,
			   "--profile: only %ss have %s, so no other core is sampled",
			   core_type_name(profile->events[0].core_type), event->key);
	return profile->nr_events ||
	       fail(error, "event '%s' cannot be sampled here: %s; plain --profile needs no counter",
		    event->key, machine->nr_pmus ? absence : absence_no_pmu);
}

static bool use_named(struct plan *plan, char *text, GError **error)
{
	g_autoptr(GPtrArray) specs = spec_parse_lists((char *[]){ text, NULL }, error);
	struct event *event;

	if (!specs)
		return false;
	if (specs->len != 1 || find_ratio(specs->pdata[0]))
		return fail_usage(error, "'%s' is not one event", text);
	plan->profile.precise = ((struct event_spec *)specs->pdata[0])->precise;
	event = names_resolve(plan->names, specs->pdata[0], ALL_TARGETS, error);
	if (!event || builtin_is_clock(event->software))
		return event;
	if (event->software != NOT_SOFTWARE || event->modes != PMCNODE_COUNT_USER)
		return fail_usage(error,
				  "'%s' cannot be sampled; give a hardware event in user mode, such as cache-misses, or cpu-clock",
				  event->key);
	plan->profile_event = event->key;
	return use_hardware(plan, event, error);
}

bool choose_sampled_event(struct plan *plan, const struct request *request, GError **error)
{
	if (request->profile || request->call_graph)
		plan->profile_event = "cpu-clock";
	if (!request->profile || !*request->profile || use_named(plan, request->profile, error))
		return true;
	g_prefix_error(error, "--profile: ");
	return false;
}
