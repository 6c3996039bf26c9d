// SPDX-License-Identifier: GPL-2.0
/* Beginning a result with what its plan counts. */
#include "plan/selected.h"
#include "result/result.h"

void plan_describe(const struct plan *plan, struct result *result)
{
	const struct plan_private *private = plan->private;

	for (unsigned int i = 0; i < private->wants.events->len; i++) {
		const struct event *event = private->wants.events->pdata[i];

		g_ptr_array_add(result->events, (char *)result_string(result, event->key));
	}
	g_array_append_vals(result->parts, private->parts->data, private->parts->len);
	for (unsigned int i = 0; i < private->saved->len; i++)
		g_ptr_array_add(result->bundles,
				(char *)result_string(result, private->saved->pdata[i]));
}
