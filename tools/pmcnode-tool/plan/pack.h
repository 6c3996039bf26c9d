/* SPDX-License-Identifier: GPL-2.0 */
/* Packing events into the fewest sets of general counters. */
#ifndef PLAN_PACK_H
#define PLAN_PACK_H

#include <linux/pmcnode.h>

#include "cpu/encoding.h"

#define PACK_COUNTERS	32
#define PACK_IDLE	(-1)

/* Events, by their number, that must share a set. No two are the same. */
struct pack_group {
	unsigned int size;
	unsigned int events[PMCNODE_MAX_COUNTERS];
};

/* The event on each counter, or PACK_IDLE. A pair's odd counter is idle. */
struct packed_set {
	int events[PACK_COUNTERS];
};

/* Whether @group fits in one set. @masks and @needs are by event. */
bool pack_fits(const uint32_t *masks, const struct needs *needs, const struct pack_group *group);

/* Which second MSR the event on each counter of @set gets. False if they are too few. */
bool pack_msrs(const struct needs *needs, const struct packed_set *set,
	       enum second_msr msrs[PACK_COUNTERS]);

/**
 * pack() - put every event on a counter
 * @masks: the counters that each event may use; none is 0. For a pair, those
 *	   whose next is there to be used too.
 * @needs: what else each event takes
 * @nr_events: entries in @masks and @needs
 * @groups: of struct pack_group, each of which fits. They may overlap, and an
 *	    event then runs in more than one set if it must.
 *
 * Loose events always get the fewest sets that there can be. Placing groups is
 * bin packing, so that search gives up after a fixed amount of work and keeps
 * the best that it has found. An event with @needs is placed as a group is.
 *
 * Return: an array of struct packed_set.
 */
GArray *pack(const uint32_t *masks, const struct needs *needs, unsigned int nr_events,
	     const GArray *groups);

#endif /* PLAN_PACK_H */
