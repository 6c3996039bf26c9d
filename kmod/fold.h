/* SPDX-License-Identifier: GPL-2.0 */
/* Keeping the memory of ended threads within bounds. */
#ifndef PMCNODE_FOLD_H
#define PMCNODE_FOLD_H

#include "context.h"

u32 fold_ended_threads(struct list_head *contexts, struct config *config);

#endif /* PMCNODE_FOLD_H */
