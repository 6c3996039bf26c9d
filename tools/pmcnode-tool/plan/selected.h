/* SPDX-License-Identifier: GPL-2.0 */
/* A request once its names are resolved, before anything has a counter. */
#ifndef PLAN_SELECTED_H
#define PLAN_SELECTED_H

#include "bundle/resolve.h"
#include "plan/plan.h"

#define MAX_BUNDLES	128

enum bond_strength {
	BOND_WISH,	/* a whole bundle: only if it costs no further set */
	BOND_IF_FITS,	/* a column, or a top-down stack */
	BOND_ALWAYS,	/* a ratio or a {group} */
};

/**
 * struct bond - events that should run together on one target
 * @target: which
 * @strength: how badly
 * @events: of unsigned int, their places in &wants.events
 */
struct bond {
	unsigned int target;
	enum bond_strength strength;
	GArray *events;
};

/**
 * struct wants - all that is to be counted
 * @names: of the machine
 * @events: of struct event *, in the order to show them; no key is there twice
 * @by_key: from an event's key to its place in @events, plus one
 * @bonds: of struct bond
 * @fittings: of struct fitting *: the bundles and ratios
 * @notices: of char *
 * @metrics: mask of the targets that read PERF_METRICS
 */
struct wants {
	struct names *names;
	GPtrArray *events;
	GHashTable *by_key;
	GArray *bonds;
	GPtrArray *bundles;
	GPtrArray *notices;
	unsigned int metrics;
};

/* @wants must be cleared whether or not this succeeds. */
bool wants_init(struct wants *wants, const struct machine *machine,
		const struct request *request, GError **error);
void wants_clear(struct wants *wants);

/**
 * struct plan_private - the rest of a struct plan
 * @wants: what it counts
 * @first_set: for each target and one more, the number of its first set
 * @sets: of struct pmcnode_set: the array behind &plan.sets
 * @parts: of struct part, by event and then by set
 * @saved: of char *: the text to save for each of the fittings
 */
struct plan_private {
	struct wants wants;
	unsigned int first_set[PMCNODE_MAX_CORE_TYPES + 1];
	GArray *sets;
	GArray *parts;
	GPtrArray *saved;
};

/* Appends one target's sets to @sets, and the parts in them to @parts. */
bool layout_target(const struct wants *wants, unsigned int target, GArray *sets,
		   GArray *parts, GError **error);

#endif /* PLAN_SELECTED_H */
