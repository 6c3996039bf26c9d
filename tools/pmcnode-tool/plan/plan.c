// SPDX-License-Identifier: GPL-2.0
/* Making a plan from a request. */
#include "plan/selected.h"

static int by_event_and_set(const void *a, const void *b)
{
	const struct part *x = a, *y = b;

	return (int)x->event - (int)y->event ?: x->set - y->set;
}

static bool add_sets(struct plan *plan, GError **error)
{
	struct plan_private *private = plan->private;
	const struct wants *wants = &private->wants;

	for (unsigned int t = 0; t < wants->names->machine.nr_pmus; t++) {
		if (!layout_target(wants, t, private->sets, private->parts, error))
			return false;
		private->first_set[t + 1] = private->sets->len;
	}
	if (private->sets->len > PMCNODE_MAX_SETS)
		return fail(error,
			    "these events need %u sets, and the limit is %d; measure them in several runs",
			    private->sets->len, PMCNODE_MAX_SETS);

	/* With nothing to count, the PMU is left to others. */
	if (private->parts->len || wants->metrics)
		plan->nr_sets = private->sets->len;
	plan->sets = (struct pmcnode_set *)private->sets->data;
	return true;
}

static void add_software(struct plan *plan)
{
	const GPtrArray *events = plan->private->wants.events;

	for (unsigned int i = 0; i < events->len; i++) {
		const struct event *event = events->pdata[i];
		struct part part = { i, SOFTWARE_SET, event->software };

		if (event->software == NOT_SOFTWARE)
			continue;
		plan->software |= 1U << event->software;
		g_array_append_val(plan->private->parts, part);
	}
}

/* Adds to @offered the bundles that @recipe may suggest and that work here. */
static void check_suggestions(struct names *names, const struct bundle_file *file,
			      GHashTable *checked, GHashTable *offered)
{
	for (unsigned int i = 0; i < file->statements->len; i++) {
		const struct statement *statement = file->statements->pdata[i];

		for (char **name = statement->next; name && *name; name++) {
			struct resolved_bundle *resolved;

			if (!g_hash_table_add(checked, *name))
				continue;
			resolved = resolved_open(names, *name, 0, NULL);
			if (resolved && resolved->available)
				g_hash_table_add(offered, *name);
			resolved_free(resolved);
		}
	}
}

static void add_bundles(struct plan *plan)
{
	g_autoptr(GHashTable) checked = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) offered = g_hash_table_new(g_str_hash, g_str_equal);
	struct plan_private *private = plan->private;
	const struct wants *wants = &private->wants;

	for (unsigned int i = 0; i < wants->bundles->len; i++) {
		const struct resolved_bundle *resolved = wants->bundles->pdata[i];

		check_suggestions(wants->names, resolved->file, checked, offered);
		g_ptr_array_add(private->saved,
				resolved_save(resolved, private->first_set, offered));
		if (resolved->file->scopes == SCOPE_SYSTEM && !plan->system_bundle)
			plan->system_bundle = resolved->name;
	}
}

struct plan *plan_new(const struct machine *machine,
		      const struct request *request, GError **error)
{
	struct plan_private *private = g_new0(struct plan_private, 1);
	struct plan *plan = g_new0(struct plan, 1);

	plan->private = private;
	private->sets = g_array_new(FALSE, FALSE, sizeof(struct pmcnode_set));
	private->parts = g_array_new(FALSE, FALSE, sizeof(struct part));
	private->saved = g_ptr_array_new_with_free_func(g_free);
	if (!wants_init(&private->wants, machine, request, error) ||
	    !add_sets(plan, error)) {
		plan_free(plan);
		return NULL;
	}
	add_software(plan);
	g_array_sort(private->parts, by_event_and_set);
	add_bundles(plan);

	g_ptr_array_add(private->wants.notices, NULL);
	plan->notices = (const char *const *)private->wants.notices->pdata;
	return plan;
}

void plan_free(struct plan *plan)
{
	if (!plan)
		return;
	wants_clear(&plan->private->wants);
	g_array_unref(plan->private->sets);
	g_array_unref(plan->private->parts);
	g_ptr_array_unref(plan->private->saved);
	g_free(plan->private);
	g_free(plan);
}
