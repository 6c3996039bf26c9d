/* SPDX-License-Identifier: GPL-2.0 */
/* The event of --profile, and the counter that sampling it takes from a plan. */
#ifndef PLAN_SAMPLED_EVENT_H
#define PLAN_SAMPLED_EVENT_H

#include "plan/plan.h"

/* Before the events are resolved: this takes its counter out of @machine. */
bool sampled_event_choose(struct plan *plan, struct machine *machine,
			  const struct request *request, GError **error);

/* After they have their counters. */
void sampled_event_settle(struct plan *plan);

#endif /* PLAN_SAMPLED_EVENT_H */
