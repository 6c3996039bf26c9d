/* SPDX-License-Identifier: GPL-2.0 */
/* Packing events into the fewest sets of general counters. */
#ifndef PLAN_PACK_H
#define PLAN_PACK_H

#include <linux/pmcnode.h>

#include "util/util.h"

#define PACK_COUNTERS	32
#define PACK_IDLE	(-1)

/* Events, by their number, that must share a set. No two are the same. */
struct pack_group {
	unsigned int size;
	unsigned int events[PMCNODE_MAX_COUNTERS];
};

/* The event on each counter, or PACK_IDLE. */
struct packed_set {
	int events[PACK_COUNTERS];
};

/* Whether @group fits in one set. @masks has each event's counters. */
bool pack_fits(const uint32_t *masks, const struct pack_group *group);

/**
 * pack() - put every event on a counter
 * @masks: the counters that each event may use; none is 0
 * @nr_events: entries in @masks
 * @groups: of struct pack_group, each of which fits. They may overlap, and an
 *	    event then runs in more than one set if it must.
 *
 * Loose events always get the fewest sets that there can be. Placing groups is
 * bin packing, so that search gives up after a fixed amount of work and keeps
 * the best that it has found.
 *
 * Return: an array of struct packed_set.
 */
GArray *pack(const uint32_t *masks, unsigned int nr_events, const GArray *groups);

#endif /* PLAN_PACK_H */
