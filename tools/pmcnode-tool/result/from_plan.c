// SPDX-License-Identifier: GPL-2.0
/* Beginning a result with what its plan counts. */
#include "plan/selected.h"
#include "result/result.h"

/* An event may have errata on a general counter, and none on its fixed one. */
static const char *errata_of(const struct plan *plan, const struct part *part)
{
	const struct pmcnode_set *set = &plan->sets[part->set];
	const struct pmcnode_counter *counter = &set->counters[part->position];
	const struct target *target = plan->names->targets;

	while (target->pmu.core_type != set->core_type)
		target++;
	if (counter->index & PMCNODE_FIXED)
		return target_errata(target, fixed_counter_code(counter->index & ~PMCNODE_FIXED));
	return target_errata(target, counter->select);
}

void plan_describe(const struct plan *plan, struct result *result)
{
	for (unsigned int i = 0; i < plan->events->len; i++) {
		const struct event *event = plan->events->pdata[i];

		result_add_string(result, result->events, event->key);
	}
	for (unsigned int i = 0; i < plan->bundle_texts->len; i++)
		result_add_string(result, result->bundles, plan->bundle_texts->pdata[i]);

	result->selection.profile = result_string(result, plan->profile_event);
	g_array_append_vals(result->parts, plan->parts->data, plan->parts->len);
	for (unsigned int i = 0; i < result->parts->len; i++) {
		const struct part *part = result_part(result, i);

		if (part->set != SOFTWARE_SET)
			result_set_errata(result, result->events->pdata[part->event],
					  errata_of(plan, part));
	}
}
