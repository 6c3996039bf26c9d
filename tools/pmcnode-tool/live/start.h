/* SPDX-License-Identifier: GPL-2.0 */
/* Starting a measurement: planning a selection for this machine, and handing it over. */
#ifndef LIVE_START_H
#define LIVE_START_H

#include "live/device.h"
#include "live/selection.h"

/**
 * struct start - a measurement that is planned, and not yet running
 * @device: through which it will be
 * @selection: the caller's
 * @program: a &pmcnode_program_info.id, or 0 for the tool's future descendants
 * @order: with no @program, the name that makes it a standing order; or NULL
 * @scope: parsed from @selection
 * @plan: its events, on their counters
 * @description: a result with no threads, which the module keeps for readers
 */
struct start {
	struct device *device;
	const struct selection *selection;
	uint64_t program;
	const char *order;
	struct scope scope;
	struct plan *plan;
	struct result *description;
};

/*
 * Replaces @error with what is wrong with @selection itself, if anything is, so
 * that no one loads a module only to hear of a typing mistake. Returns false.
 */
bool start_prefer_mistake(const struct selection *selection, GError **error);

/* device_open(), with a failure passed through the function above. */
struct device *start_open_device(const struct selection *selection, GError **error);

/*
 * Plans for the CPUs on which @program's selected threads may run, and pauses
 * the watchdog if that is asked for. Call start_clear() even if this fails.
 */
bool start_prepare(struct start *start, struct device *device,
		   const struct selection *selection, uint64_t program, GError **error);
void start_clear(struct start *start);

/*
 * Begins measuring. With @persist, that goes on after the device is closed, and
 * its counts outlive the program.
 * @measurement gets the new id, or 0 if there is no program yet.
 */
bool start_submit(const struct start *start, bool persist, uint64_t *measurement,
		  GError **error);

/* Both steps, for a running program. Return: the measurement's id, or 0. */
uint64_t measurement_start(struct device *device, const struct selection *selection,
			   uint64_t program, bool persist, GError **error);

/* The same for each program called @name, now and later. Return: the order's id, or 0. */
uint64_t order_start(struct device *device, const struct selection *selection,
		     const char *name, GError **error);

/* Prints the plan, with or without the module. @pid is -p's argument, or NULL. */
bool start_dry_run(const struct selection *selection, const char *pid, GError **error);

#endif /* LIVE_START_H */
