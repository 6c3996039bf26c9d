// SPDX-License-Identifier: GPL-2.0
/*
 * The module samples with the anchor, which perf sets back at each sample, so it
 * can no longer be read as a count. For another event, the anchor becomes that
 * event, and moves to a counter that can count it.
 */
#include "plan/sampled_event.h"
#include "plan/selected.h"

#define REF_CYCLES_COUNTER	(PMCNODE_FIXED | 2)

static void use(struct plan *plan, uint32_t source, const char *name)
{
	plan->profile.source = source;
	g_free(plan->profile_event);
	plan->profile_event = g_strdup(name);
}

static void use_clock(struct plan *plan)
{
	use(plan, PMCNODE_PROFILE_CLOCK, "cpu-clock");
}

/* Cycles can be counted elsewhere. Reference cycles are left to sampled_event_settle(). */
static void use_anchor(struct plan *plan, struct machine *machine)
{
	bool reference = machine->pmus[0].anchor == REF_CYCLES_COUNTER;

	use(plan, PMCNODE_PROFILE_ANCHOR, reference ? "ref-cpu-cycles" : "cpu-cycles");
	for (unsigned int t = 0; !reference && t < machine->nr_pmus; t++)
		machine->pmus[t].flags &= ~PMCNODE_PMU_ANCHOR;
}

/* The one that perf will choose, as a mask; 0 if the anchor stays where it is. */
static uint64_t counter_for(const struct placement *on, const struct core_pmu *pmu,
			    uint64_t taken)
{
	uint64_t general = on->general & ~taken;

	if (!(pmu->anchor & PMCNODE_FIXED))
		return 0;
	if (on->dedicated != NO_COUNTER && !(taken & counter_bit(on->dedicated)))
		return counter_bit(on->dedicated);
	return general & -general;
}

static bool use_event(struct plan *plan, struct machine *machine, const struct event *event,
		      GError **error)
{
	const char *absence = "it has no counter of the kind that can sample";
	struct pmcnode_profile *profile = &plan->profile;
	uint64_t taken = machine_taken(machine);

	use(plan, PMCNODE_PROFILE_EVENT, event->key);
	for (unsigned int t = 0; t < machine->nr_pmus; t++) {
		const struct placement *on = &event->on[t];
		struct core_pmu *pmu = &machine->pmus[t];

		pmu->flags &= ~PMCNODE_PMU_ANCHOR;
		absence = on->absence ?: absence;
		if (on->absence || !on->general)
			continue;
		machine->taken[TAKEN_BY_PROFILE].counters |= counter_for(on, pmu, taken);
		profile->events[profile->nr_events++] = (struct pmcnode_profile_event){
			.core_type = pmu->core_type,
			.select = on->encoding.select,
		};
	}
	return profile->nr_events ||
	       fail(error, "event '%s' cannot be sampled here: %s; plain --profile works anywhere",
		    event->key, machine->nr_pmus ? absence : absence_no_pmu);
}

static bool is_anchor(const struct event *event, const struct core_pmu *pmu)
{
	return !event->on[0].absence &&
	       (event->on[0].dedicated == pmu->anchor ||
		(!strcmp(event->key, "ref-cpu-cycles") && pmu->anchor == REF_CYCLES_COUNTER));
}

static bool use_resolved(struct plan *plan, struct machine *machine, const struct event *event,
			 GError **error)
{
	if (builtin_is_clock(event->software))
		use_clock(plan);
	else if (event->software != NOT_SOFTWARE || event->modes != PMCNODE_COUNT_USER)
		return fail_usage(error,
				  "'%s' cannot be sampled; give a hardware event in user mode, such as cache-misses, or cpu-clock",
				  event->key);
	else if (machine->nr_pmus && is_anchor(event, &machine->pmus[0]))
		use_anchor(plan, machine);
	else
		return use_event(plan, machine, event, error);
	return true;
}

static bool use_named(struct plan *plan, struct machine *machine, const struct request *request,
		      GError **error)
{
	g_autoptr(GPtrArray) specs = spec_parse_lists((char *[]){ request->profile, NULL }, error);
	g_autoptr(GPtrArray) notices = g_ptr_array_new_with_free_func(g_free);
	struct event *event = NULL;
	struct names *names;
	bool good;

	if (!specs)
		return false;
	if (specs->len != 1 || find_ratio(specs->pdata[0]))
		return fail_usage(error, "'%s' is not one event", request->profile);
	names = names_new(machine, request->event_tables, notices, error);
	if (!names)
		return false;
	event = names_resolve(names, specs->pdata[0], ALL_TARGETS, error);
	good = event && use_resolved(plan, machine, event, error);
	event_free(event);
	names_free(names);
	return good;
}

bool sampled_event_choose(struct plan *plan, struct machine *machine,
			  const struct request *request, GError **error)
{
	if (!request->profile)
		return true;
	if (!*request->profile && machine->nr_pmus) {
		use_anchor(plan, machine);
	} else if (!*request->profile) {
		use_clock(plan);
	} else if (!use_named(plan, machine, request, error)) {
		g_prefix_error(error, "--profile: ");
		return false;
	}
	return true;
}

static bool reads_reference_cycles(const struct plan *plan)
{
	for (unsigned int s = 0; s < plan->nr_sets; s++)
		for (unsigned int i = 0; i < plan->sets[s].nr_counters; i++)
			if (plan->sets[s].counters[i].index == REF_CYCLES_COUNTER)
				return true;
	return false;
}

void sampled_event_settle(struct plan *plan)
{
	const struct pmcnode_profile *profile = &plan->profile;
	GPtrArray *notices = plan->selected->notices;

	if (!plan->profile_event)
		return;
	if (profile->source == PMCNODE_PROFILE_ANCHOR && reads_reference_cycles(plan)) {
		use_clock(plan);
		g_ptr_array_add(notices,
				g_strdup_printf("--profile: sampling on %s, since the one counter of ref-cpu-cycles is counting",
						plan->profile_event));
	}
	if (profile->nr_events && profile->nr_events < plan->selected->names->machine.nr_pmus)
		g_ptr_array_add(notices,
				g_strdup_printf("--profile: only %ss have %s, so no other core is sampled",
						core_type_name(profile->events[0].core_type),
						plan->profile_event));
}
