/* SPDX-License-Identifier: GPL-2.0 */
/* The back end's operations, with errors that name the cause and its remedy. */
#ifndef LIVE_DEVICE_H
#define LIVE_DEVICE_H

#include "live/backend.h"
#include "result/result.h"

struct device *device_open(GError **error);

/* Stops what was started through @device, unless that was asked to persist. */
void device_close(struct device *device);

/* For "AUTO_DEVICE struct device *device = ...;". */
#define AUTO_DEVICE	__attribute__((cleanup(device_clear)))

static inline void device_clear(struct device **device)
{
	device_close(*device);
}

/* Sets @error for an errno that means the same from any operation. */
bool device_fail(int err, const char *doing, GError **error);

/*
 * Describes @cpus, or with NULL all of them. This interrupts each, so only
 * commands that plan should ask.
 */
bool device_machine(struct device *device, const struct cpu_mask *cpus,
		    struct machine *machine, GError **error);

/* PMCNODE_LIST, into an array of the entries that @what has. */
GArray *device_list(struct device *device, uint32_t what, uint64_t of, GError **error);

/* Every attached program, as struct pmcnode_program_info. */
static inline GArray *device_programs(struct device *device, GError **error)
{
	return device_list(device, PMCNODE_LIST_PROGRAMS, 0, error);
}

static inline const struct pmcnode_program_info *program_at(const GArray *programs,
							    unsigned int index)
{
	return &g_array_index(programs, struct pmcnode_program_info, index);
}

/* Adds the option -p, and checks its argument. NULL gives a @pid of 0. */
void pid_add_option(GOptionContext *context, char **pid);
bool parse_pid(const char *text, uint32_t *pid, GError **error);

/* The program that the argument of -p names; with NULL, the only one. */
bool device_find_program(struct device *device, const char *pid,
			 struct pmcnode_program_info *program, GError **error);

/* Such as "router (pid 812)", safe for a terminal. Free it with g_free(). */
char *program_label(const char *name, uint32_t pid);

/* Adds that to a list with commas. */
void append_program(GString *list, const struct pmcnode_program_info *program);

bool device_measurement(struct device *device, uint64_t id,
			struct pmcnode_measurement *info, GError **error);

/* A measurement's events, selection and machine, with no threads. */
struct result *device_description(struct device *device, uint64_t id,
				  GError **error);

/* With a @measurement of 0, stops all that was started through @device. */
bool measurement_stop(struct device *device, uint64_t measurement, GError **error);

#endif /* LIVE_DEVICE_H */
