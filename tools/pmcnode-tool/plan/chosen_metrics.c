// SPDX-License-Identifier: GPL-2.0
/* From the names after -M to bundles. */
#include "events/vendor.h"
#include "plan/selected.h"

/* The metric that @nearest has as typed, or else those of that @group. */
static GPtrArray *find_members(const struct names *names, struct nearest *nearest, bool *group)
{
	const struct target *target, *end = names->targets + names->nr_targets;
	GPtrArray *members = g_ptr_array_new();

	for (target = names->targets; target < end; target++) {
		struct json_object *metric = find_metric(target->metrics, nearest->typed);

		if (metric) {
			g_ptr_array_add(members, metric);
			return members;
		}
	}
	*group = true;
	for (target = names->targets; target < end; target++) {
		for (unsigned int i = 0; i < target->metrics->len; i++) {
			struct json_object *metric = target->metrics->pdata[i];
			g_autofree char *groups = metric_groups(metric);

			nearest_consider(nearest, metric_name(metric));
			if (has_word(groups, nearest->typed) &&
			    !find_metric(members, metric_name(metric)))
				g_ptr_array_add(members, metric);
		}
	}
	return members;
}

static bool require_metrics(struct names *names, GError **error)
{
	if (!names->machine.nr_pmus)
		return fail(error, "-M needs hardware counters, but %s", absence_no_pmu);
	if (!metrics_load(names, error))
		return false;
	for (unsigned int t = 0; t < names->nr_targets; t++)
		if (names->targets[t].metrics->len)
			return true;
	return fail(error, "-M: those tables have no metrics for %s", names->machine.cpu);
}

/* A group's member that cannot be counted is left out, with a notice. */
bool select_metric(struct plan *plan, char *name, GError **error)
{
	struct nearest nearest = { .typed = name };
	g_autofree char *shown = excerpt(name);
	g_autoptr(GPtrArray) members = NULL;
	g_autoptr(GError) cause = NULL;
	bool group = false, any = false;

	if (!require_metrics(plan->names, error))
		return false;
	members = find_members(plan->names, &nearest, &group);
	if (!members->len)
		return fail_usage(error,
				  "unknown metric '%s'%s; 'pmcnode-tool list metrics' has the names and groups",
				  shown, nearest.hint);
	for (unsigned int i = 0; i < members->len; i++) {
		struct resolved_bundle *resolved;

		g_clear_error(&cause);
		resolved = resolved_metric(plan->names, members->pdata[i], &cause);
		g_prefix_error(&cause, "metric %s: ", metric_name(members->pdata[i]));
		if (!resolved)
			add_printf(plan->names->notices, "leaving out %s", cause->message);
		else if (!select_bundle(plan, resolved, GROUP_IF_FITS, NULL, error))
			return false;
		any |= !!resolved;
	}
	if (!any && group)
		return fail(error, "-M: nothing of %s can be counted; %s", name, cause->message);
	return any || fail(error, "%s", cause->message);
}
