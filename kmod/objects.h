/* SPDX-License-Identifier: GPL-2.0 */
/* The files that a profiled program has run code from. */
#ifndef PMCNODE_OBJECTS_H
#define PMCNODE_OBJECTS_H

#include <linux/xarray.h>

#include "common.h"

/**
 * struct objects - those of one measurement; changed under its mutex
 * @by_id: of &struct object, only ever added to
 * @count: how many
 * @ranges: where they were last seen mapped, by the number of the last page
 * @nr_ranges: how many
 */
struct objects {
	struct xarray by_id;
	u32 count;
	struct xarray ranges;
	u32 nr_ranges;
};

void objects_init(struct objects *objects);
void objects_destroy(struct objects *objects);

/* The caller holds @mm's mmap lock. It is NULL once the program has ended. */
void objects_scan(struct objects *objects, struct mm_struct *mm);
u32 objects_locate(struct objects *objects, struct mm_struct *mm, u64 *address);

int objects_open(struct objects *objects, const struct pmcnode_open_object *cmd);

#endif /* PMCNODE_OBJECTS_H */
