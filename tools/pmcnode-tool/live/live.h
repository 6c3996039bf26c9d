/* SPDX-License-Identifier: GPL-2.0 */
/* Measuring through the module: what the commands are made of. */
#ifndef LIVE_LIVE_H
#define LIVE_LIVE_H

#include "plan/plan.h"
#include "result/result.h"

/**
 * struct selection - the SELECT options
 * @request: -e, -b and --event-tables
 * @cpus: -C
 * @threads: -t
 * @rotate: --rotate
 * @sample: --sample
 * @precise: --precise
 * @histogram: --histogram
 * @pause_watchdog: --pause-watchdog
 * @dry_run: --dry-run
 * @cpu: --cpu, for --dry-run
 * @verbose: -v
 */
struct selection {
	struct request request;
	char *cpus;
	char *threads;
	char *rotate;
	char *sample;
	gboolean precise;
	gboolean histogram;
	gboolean pause_watchdog;
	gboolean dry_run;
	char *cpu;
	gboolean verbose;
};

void selection_add_options(GOptionContext *context,
			   struct selection *selection);

/* Frees what the options' parser put in @selection. */
void selection_clear(struct selection *selection);

/*
 * An open /dev/pmcnode. A failure names the cause and its remedy. Closing it
 * stops what was started through it, unless that was asked to persist.
 */
struct device *device_open(GError **error);
void device_close(struct device *device);

/* For "AUTO_DEVICE struct device *device = ...;". */
#define AUTO_DEVICE	__attribute__((cleanup(device_clear)))

static inline void device_clear(struct device **device)
{
	device_close(*device);
}

/* This machine's CPU and the counters that the module offers on it. */
bool device_machine(struct device *device, struct machine *machine,
		    GError **error);

/* Every attached program, as struct pmcnode_program_info. */
GArray *device_programs(struct device *device, GError **error);

/* The program that the argument of -p names; with NULL, the only one. */
bool device_find_program(struct device *device, const char *pid,
			 struct pmcnode_program_info *program, GError **error);

/**
 * measurement_start() - start measuring a program
 * @device: through which
 * @selection: what to count, and how
 * @program: a &pmcnode_program_info.id
 * @persist: go on after @device is closed
 * @error: why not
 *
 * Return: the measurement's id, or 0.
 */
uint64_t measurement_start(struct device *device,
			   const struct selection *selection, uint64_t program,
			   bool persist, GError **error);
bool measurement_stop(struct device *device, uint64_t measurement,
		      GError **error);
bool measurement_clear(struct device *device, uint64_t measurement,
		       GError **error);

enum snapshot_span {
	SINCE_CLEAR,
	SINCE_START,
};

/*
 * Reads a measurement, running or stopped, without holding its threads up.
 * This fails once the program has gone, unless @device started it.
 */
struct result *measurement_read(struct device *device, uint64_t measurement,
				enum snapshot_span span, GError **error);

#endif /* LIVE_LIVE_H */
