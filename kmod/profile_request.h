/* SPDX-License-Identifier: GPL-2.0 */
/* Checking what an operator wants sampled. */
#ifndef PMCNODE_PROFILE_REQUEST_H
#define PMCNODE_PROFILE_REQUEST_H

#include "event_set.h"

int profile_request_read(struct pmcnode_profile *profile, u64 address,
			 const struct event_set *sets, u32 nr_sets);

#endif /* PMCNODE_PROFILE_REQUEST_H */
