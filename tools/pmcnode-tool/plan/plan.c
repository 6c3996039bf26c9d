// SPDX-License-Identifier: GPL-2.0
/* Making a plan from a request. */
#include "plan/selected.h"

static int by_event_and_set(const void *a, const void *b)
{
	const struct part *x = a, *y = b;

	return (int)x->event - (int)y->event ?: x->set - y->set;
}

/* @first_set gets the number of each target's first set, and then their count. */
static bool add_sets(struct plan *plan, unsigned int *first_set, GError **error)
{
	const struct machine *machine = &plan->names->machine;

	for (unsigned int t = 0; t < machine->nr_pmus; t++) {
		if (!assign_counters(plan, t, machine_taken(machine), error)) {
			g_autofree char *takers = taken_explain(machine);

			/* The counters' other users are to blame if all would fit without them. */
			if (assign_counters(plan, t, 0, NULL))
				g_prefix_error(error, "%s, so ", takers);
			return false;
		}
		first_set[t + 1] = plan->nr_sets;
	}
	if (plan->nr_sets > PMCNODE_MAX_SETS)
		return fail(error,
			    "these events need %u sets, and the limit is %d; measure them in several runs",
			    plan->nr_sets, PMCNODE_MAX_SETS);

	/* With nothing to count, the PMU is left to others. */
	if (!plan->parts->len && !plan->metrics)
		plan->nr_sets = 0;
	return true;
}

static void add_software(struct plan *plan)
{
	const GPtrArray *events = plan->events;

	for (unsigned int i = 0; i < events->len; i++) {
		const struct event *event = events->pdata[i];
		struct part part = { i, SOFTWARE_SET, event->software };

		if (event->software == NOT_SOFTWARE || builtin_is_clock(event->software))
			continue;
		plan->software |= 1U << event->software;
		g_array_append_val(plan->parts, part);
	}
}

static bool fill_plan(struct plan *plan, const struct request *request, GError **error)
{
	unsigned int first_set[PMCNODE_MAX_CORE_TYPES + 1] = {};

	if (!select_request(plan, request, error) || !choose_sampled_event(plan, request, error) ||
	    !add_sets(plan, first_set, error))
		return false;
	add_software(plan);
	g_array_sort(plan->parts, by_event_and_set);
	plan->bundle_texts = resolved_save(plan->names, plan->bundles, first_set);
	g_ptr_array_add(plan->names->notices, NULL);
	plan->notices = (const char *const *)plan->names->notices->pdata;
	return true;
}

struct plan *plan_new(const struct machine *machine, const struct request *request, GError **error)
{
	struct plan *plan = g_new0(struct plan, 1);

	plan->events = g_ptr_array_new();
	plan->by_key = g_hash_table_new(g_str_hash, g_str_equal);
	plan->groups = g_array_new(FALSE, FALSE, sizeof(struct event_group));
	plan->bundles = g_ptr_array_new();
	plan->parts = g_array_new(FALSE, FALSE, sizeof(struct part));
	plan->names = names_new(machine, request->event_tables, error);
	if (!plan->names || !fill_plan(plan, request, error))
		g_clear_pointer(&plan, plan_free);
	return plan;
}

void plan_free(struct plan *plan)
{
	if (!plan)
		return;
	for (const struct event_group *group = NULL; (group = array_next(plan->groups, group));)
		g_ptr_array_unref(group->events);
	g_ptr_array_unref(plan->events);
	g_hash_table_unref(plan->by_key);
	g_array_unref(plan->groups);
	g_ptr_array_unref(plan->bundles);
	g_array_unref(plan->parts);
	g_clear_pointer(&plan->bundle_texts, g_ptr_array_unref);
	g_clear_pointer(&plan->names, names_free);
	g_free(plan->sets);
	g_free(plan);
}
