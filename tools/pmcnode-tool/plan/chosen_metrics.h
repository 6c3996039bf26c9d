/* SPDX-License-Identifier: GPL-2.0 */
/* From the arguments of -M to bundles. */
#ifndef PLAN_CHOSEN_METRICS_H
#define PLAN_CHOSEN_METRICS_H

#include "bundle/resolve.h"
#include "plan/plan.h"

/*
 * Adds to @bundles a struct resolved_bundle * of one column for each metric that
 * @request names. A group's member that cannot be counted goes to @notices instead.
 */
bool choose_metrics(struct names *names, const struct request *request, GPtrArray *bundles,
		    GPtrArray *notices, GError **error);

#endif /* PLAN_CHOSEN_METRICS_H */
