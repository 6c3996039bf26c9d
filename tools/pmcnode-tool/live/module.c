// SPDX-License-Identifier: GPL-2.0
/* The back end that is pmcnode.ko: each operation is one ioctl. */
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "live/backend.h"

static int call(struct device *device, unsigned long request, void *argument)
{
	return ioctl(device->fd, request, argument) ? -errno : 0;
}

static int module_open(struct device *device)
{
	int err;

	device->fd = open(PMCNODE_DEVICE, O_RDWR | O_CLOEXEC);
	if (device->fd < 0)
		return -errno;
	device->info.size = sizeof(device->info);
	err = call(device, PMCNODE_GET_INFO, &device->info);
	if (err)
		close(device->fd);
	return err;
}

static void module_close(struct device *device)
{
	if (device->mapping)
		munmap(device->mapping, PMCNODE_BANK_SIZE);
	close(device->fd);
}

static int module_get_pmu(struct device *device, struct pmcnode_pmu *pmu)
{
	return call(device, PMCNODE_GET_PMU, pmu);
}

static int module_start(struct device *device, struct pmcnode_start *start)
{
	return call(device, PMCNODE_START, start);
}

static int module_stop(struct device *device, struct pmcnode_stop *stop)
{
	return call(device, PMCNODE_STOP, stop);
}

static int module_clear(struct device *device, struct pmcnode_clear *clear)
{
	return call(device, PMCNODE_CLEAR, clear);
}

static int module_list(struct device *device, struct pmcnode_list *list)
{
	return call(device, PMCNODE_LIST, list);
}

static int module_get_measurement(struct device *device, struct pmcnode_measurement *info)
{
	return call(device, PMCNODE_GET_MEASUREMENT, info);
}

static int module_map(struct device *device, struct pmcnode_map *map)
{
	if (!device->mapping) {
		void *mapping = mmap(NULL, PMCNODE_BANK_SIZE, PROT_READ, MAP_SHARED,
				     device->fd, PMCNODE_OFF_WINDOW);

		if (mapping == MAP_FAILED)
			return -errno;
		/* In a child it would keep the file, and so a measurement, alive. */
		madvise(mapping, PMCNODE_BANK_SIZE, MADV_DONTFORK);
		device->mapping = mapping;
	}
	map->window = (uintptr_t)device->mapping;
	return call(device, PMCNODE_MAP, map);
}

static int module_open_object(struct device *device, struct pmcnode_open_object *object)
{
	int fd = ioctl(device->fd, PMCNODE_OPEN_OBJECT, object);

	return fd < 0 ? -errno : fd;
}

const struct backend module_backend = {
	.open = module_open,
	.close = module_close,
	.get_pmu = module_get_pmu,
	.start = module_start,
	.stop = module_stop,
	.clear = module_clear,
	.list = module_list,
	.get_measurement = module_get_measurement,
	.map = module_map,
	.open_object = module_open_object,
};
