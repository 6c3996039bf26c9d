/* SPDX-License-Identifier: GPL-2.0 */
/* What an operator's open file holds: measurements, and a watch. */
#ifndef PMCNODE_OWNER_H
#define PMCNODE_OWNER_H

#include "measurement.h"

/**
 * struct owner - measurements that stop when their file is closed
 * @ref: held by the file, and by a program that is being adopted
 * @watch: what to measure the descendants of its starter with, or NULL. This
 *	   and all below is under one spinlock that all owners share.
 * @node: in the list of owners that have a watch
 * @measurements: held; only added to, so a walk needs no lock
 * @nr_measurements: how many
 */
struct owner {
	struct kref ref;
	struct config *watch;
	struct list_head node;
	struct list_head measurements;
	u32 nr_measurements;
};

struct owner *owner_new(void);
void owner_put(struct owner *owner);
void owner_stop_all(struct owner *owner);
bool owner_add(struct owner *owner, struct measurement *m);

int owner_start_watch(struct owner *owner, struct config *config, u32 *failed);
struct owner *owner_find_watch(struct config **config);

#endif /* PMCNODE_OWNER_H */
