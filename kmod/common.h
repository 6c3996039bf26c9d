/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What every file of the module needs. Documentation/design.md has the objects,
 * the order of their locks and a glossary.
 */
#ifndef PMCNODE_COMMON_H
#define PMCNODE_COMMON_H

#undef pr_fmt
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/kref.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "../uapi/pmcnode.h"
#include "compat.h"

/* Charged to a memory cgroup, with an error rather than the OOM killer. */
#define GFP_PMCNODE	(GFP_KERNEL_ACCOUNT | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)
/* For a page that user space will see. */
#define GFP_MAPPED	((GFP_PMCNODE & ~GFP_UNMAPPABLE) | __GFP_ZERO)

/* Unbound, so that its work stays off isolated CPUs. */
extern struct workqueue_struct *pmcnode_wq;

u64 pmcnode_new_id(void);
int pmcnode_check_name(const char *name);
void *pmcnode_copy_array(u64 address, size_t count, size_t size);

#endif /* PMCNODE_COMMON_H */
