// SPDX-License-Identifier: GPL-2.0
/* A plan as --dry-run and -v show it. */
#include <inttypes.h>

#include "plan/selected.h"

/* Ends a line with the names of the events at one position of a set. */
static void print_events(const struct plan *plan, int set, unsigned int position,
			 FILE *out)
{
	const char *separator = "";

	for (unsigned int i = 0; i < plan->parts->len; i++) {
		const struct part *part = &g_array_index(plan->parts, struct part, i);
		const struct event *event = plan->events->pdata[part->event];

		if (part->set == set && part->position == position) {
			fprintf(out, "%s%s", separator, event->key);
			separator = " = ";
		}
	}
	fputc('\n', out);
}

static void print_set(const struct plan *plan, unsigned int number, FILE *out)
{
	const struct pmcnode_set *set = &plan->sets[number];

	fprintf(out, "set %u%s%s%s\n", number, set->core_type ? "," : "",
		on_core_type(set->core_type),
		set->flags & PMCNODE_SET_METRICS ? ", with PERF_METRICS" : "");

	for (unsigned int position = 0; position < set->nr_counters; position++) {
		const struct pmcnode_counter *counter = &set->counters[position];
		char select[24] = "";

		if (counter->select)
			snprintf(select, sizeof(select), "r%04" PRIx64,
				 (uint64_t)counter->select);
		/* Only the anchor can have the index of a taken counter. */
		if (machine_taken(&plan->names->machine) & counter_bit(counter->index))
			strcpy(select, "(moved)");
		fprintf(out, "  %-7s %-2u %-11s ",
			counter->index & PMCNODE_FIXED ? "fixed" : "general",
			counter->index & ~PMCNODE_FIXED, select);
		print_events(plan, number, position, out);
		if (counter->extra)
			fprintf(out, "%13swith %#llx in its second MSR\n", "",
				counter->extra);
		if (counter->modes & PMCNODE_COUNT_PAIR)
			fprintf(out, "%13smerged with counter %u\n", "", counter->index + 1);
	}
}

static bool is_absent(const struct event *event, const struct names *names)
{
	for (unsigned int t = 0; t < names->nr_targets; t++)
		if (event_is_measured(event, t))
			return false;
	return true;
}

void plan_print(const struct plan *plan, FILE *out)
{
	fprintf(out, "%s: ", plan->names->machine.cpu);
	if (plan->nr_sets)
		fprintf(out, "%u set%s\n", plan->nr_sets, plural(plan->nr_sets));
	else
		fputs("no hardware counters\n", out);
	taken_print(&plan->names->machine, "taken:", out);
	for (unsigned int i = 0; i < plan->nr_sets; i++)
		print_set(plan, i, out);
	if (plan->profile_event)
		fprintf(out, "profile: %s\n", plan->profile_event);

	for (unsigned int i = 0; i < plan->events->len; i++) {
		const struct event *event = plan->events->pdata[i];

		if (event->software != NOT_SOFTWARE)
			fprintf(out, "software: %s\n", event->key);
		else if (is_absent(event, plan->names))
			fprintf(out, "not measured: %s\n", event->key);
	}
	for (unsigned int i = 0; i < plan->bundles->len; i++) {
		const struct resolved_bundle *resolved = plan->bundles->pdata[i];

		if (resolved->file->scopes == SCOPE_SYSTEM)
			fprintf(out, "system-wide: %s, on perf's %s\n", resolved->name,
				resolved->on[0].variant.unit);
	}
}
