/* SPDX-License-Identifier: GPL-2.0 */
/* The steps that make a plan: selecting what to count, and then giving it counters. */
#ifndef PLAN_SELECTED_H
#define PLAN_SELECTED_H

#include "bundle/resolve.h"
#include "plan/plan.h"

#define MAX_BUNDLES	128

/* When a group's events must be in one event set. */
enum group_need {
	GROUP_IF_FREE,	/* a whole bundle: only if that costs no further set */
	GROUP_IF_FITS,	/* a column, a top-down stack, or {events}:W */
	GROUP_ALWAYS,	/* a ratio, or events in {braces} */
};

/**
 * struct event_group - events that should be counted together
 * @targets: mask of the kinds of core on which
 * @need: how badly
 * @events: of struct event *, each one of &plan.events
 */
struct event_group {
	unsigned int targets;
	enum group_need need;
	GPtrArray *events;
};

/* Gives @plan the events and bundles of @request, and the groups that they form. */
bool select_request(struct plan *plan, const struct request *request, GError **error);

/* All the events of @resolved form a group of the need @whole, and go in @group if it is given. */
bool select_bundle(struct plan *plan, struct resolved_bundle *resolved, enum group_need whole,
		   GPtrArray *group, GError **error);

/* Adds a bundle of one column for the metric @name, or for each one in that group. */
bool select_metric(struct plan *plan, char *name, GError **error);

/* Gives @plan the event that @request samples, and takes a counter for it from the machine. */
bool choose_sampled_event(struct plan *plan, const struct request *request, GError **error);

/*
 * Adds the event sets of one target to @plan, and the parts in them. They leave
 * alone the counters in @taken, a mask of counter_bit().
 */
bool assign_counters(struct plan *plan, unsigned int target, uint64_t taken,
		     GError **error);

#endif /* PLAN_SELECTED_H */
