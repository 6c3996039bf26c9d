/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All that the tool asks of whatever does the counting. The module is the one
 * back end so far. Another would answer the same requests, which are the
 * structs of <linux/pmcnode.h>, and keep its records in the same layout.
 */
#ifndef LIVE_BACKEND_H
#define LIVE_BACKEND_H

#include <stdbool.h>
#include <sys/types.h>
#include <linux/pmcnode.h>

/**
 * struct device - an open back end
 * @backend: its operations
 * @info: as it was at the open
 * @fd: a file that all its users share, and so can flock()
 * @mapping: the record buffer from the last &backend.map
 * @guardian: the process that will restore the NMI watchdog, or 0
 * @no_samples: leave profiles out of snapshots, since naming functions takes time
 */
struct device {
	const struct backend *backend;
	struct pmcnode_info info;
	int fd;
	void *mapping;
	pid_t guardian;
	bool no_samples;
};

/**
 * struct backend - operations that return 0 or a negative errno
 * @open: fills in the device's @info and @fd
 * @close: also stops what was started through it, unless that is to persist
 * @get_pmu: PMCNODE_GET_PMU
 * @start: PMCNODE_START
 * @stop: PMCNODE_STOP
 * @clear: PMCNODE_CLEAR
 * @list: PMCNODE_LIST
 * @get_measurement: PMCNODE_GET_MEASUREMENT
 * @map: points the device's @mapping at a thread's record buffer
 * @open_object: PMCNODE_OPEN_OBJECT; returns a file descriptor in place of 0
 */
struct backend {
	int (*open)(struct device *device);
	void (*close)(struct device *device);
	int (*get_pmu)(struct device *device, struct pmcnode_pmu *pmu);
	int (*start)(struct device *device, struct pmcnode_start *start);
	int (*stop)(struct device *device, struct pmcnode_stop *stop);
	int (*clear)(struct device *device, struct pmcnode_clear *clear);
	int (*list)(struct device *device, struct pmcnode_list *list);
	int (*get_measurement)(struct device *device, struct pmcnode_measurement *info);
	int (*map)(struct device *device, struct pmcnode_map *map);
	int (*open_object)(struct device *device, struct pmcnode_open_object *object);
};

extern const struct backend module_backend;

#endif /* LIVE_BACKEND_H */
