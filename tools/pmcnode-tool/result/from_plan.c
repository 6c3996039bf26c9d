// SPDX-License-Identifier: GPL-2.0
/* Beginning a result with what its plan counts. */
#include "plan/selected.h"
#include "result/result.h"

void plan_describe(const struct plan *plan, struct result *result)
{
	for (unsigned int i = 0; i < plan->selected->events->len; i++) {
		const struct event *event = plan->selected->events->pdata[i];

		g_ptr_array_add(result->events, (char *)result_string(result, event->key));
	}
	g_array_append_vals(result->parts, plan->parts->data, plan->parts->len);
	for (unsigned int i = 0; i < plan->bundle_texts->len; i++)
		g_ptr_array_add(result->bundles,
				(char *)result_string(result, plan->bundle_texts->pdata[i]));
}
