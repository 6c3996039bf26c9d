/* SPDX-License-Identifier: GPL-2.0 */
/* A selection, planned for this machine and ready to hand to the module. */
#ifndef LIVE_START_H
#define LIVE_START_H

#include "live/device.h"
#include "live/selection.h"

/**
 * struct order - all that PMCNODE_START needs
 * @selection: the caller's
 * @scope: parsed from it
 * @plan: its events
 * @description: a result with no threads, which the module keeps for readers
 */
struct order {
	const struct selection *selection;
	struct scope scope;
	struct plan *plan;
	struct result *description;
};

/* Call order_clear() whether this succeeds or not. */
bool order_init(struct order *order, struct device *device,
		const struct selection *selection, GError **error);
void order_clear(struct order *order);

/**
 * order_start() - give an order to the module
 * @order: what to count
 * @device: through which
 * @program: a &pmcnode_program_info.id, or 0 to watch for descendants
 * @persist: go on after @device is closed
 * @measurement: gets its id, or 0 for a watch
 * @error: why not
 *
 * Return: whether it started.
 */
bool order_start(const struct order *order, struct device *device,
		 uint64_t program, bool persist, uint64_t *measurement,
		 GError **error);

/*
 * Opens the device for @selection. What is wrong with the selection itself is
 * told first, so that no one loads a module only to hear of a typing mistake.
 */
struct device *order_open_device(const struct selection *selection,
				 GError **error);

/* Prints the plan, with or without the module. */
bool order_dry_run(const struct selection *selection, GError **error);

/* What a result counts, as the options that would ask for it. */
char *describe_selection(const struct result *result);

#endif /* LIVE_START_H */
