/* SPDX-License-Identifier: GPL-2.0 */
/* A thread's samples, added up by node and address. */
#ifndef PMCNODE_PROFILE_H
#define PMCNODE_PROFILE_H

#include <linux/rbtree.h>

#include "config.h"

/**
 * struct place - the samples of one node at one address
 * @node: in its profile's tree
 * @info: as readers get it, but for the thread's id
 * @unclaimed: where the sampler last put it on its stack
 */
struct place {
	struct rb_node node;
	struct pmcnode_place_info info;
	u64 unclaimed;
};

/**
 * struct profile - of one thread context; under its measurement's mutex
 * @places: of &struct place
 * @nr_places: how many
 * @faults: what is wrong with them
 */
struct profile {
	struct rb_root places;
	u32 nr_places;
	struct pmcnode_profile_info faults;
};

struct place *profile_add(struct profile *profile, struct config *config,
			  const struct pmcnode_place_info *info);
void profile_take(struct profile *profile, struct config *config, struct place *place,
		  u64 samples, u64 weight);
void profile_move(struct profile *to, struct profile *from, struct config *config);
void profile_clear(struct profile *profile, struct config *config);
void profile_describe(const struct profile *profile, u64 track,
		      struct pmcnode_place_info *infos);

#endif /* PMCNODE_PROFILE_H */
