/* SPDX-License-Identifier: GPL-2.0 */
/* All that a thread did, and how that divides between its nodes and the rest. */
#ifndef RESULT_WHOLE_H
#define RESULT_WHOLE_H

#include "result/metrics.h"

/**
 * struct shares - where a thread's clocks, or its counts of one event, went
 * @busy: to calls with packets and partial calls, less the brackets inside them
 * @empty: to calls with none, likewise
 * @outside: to no node; NAN if the whole is not known
 * @measuring: to the brackets; of an event, only what they count between their two readings
 * @thin: @busy and @empty together rest on too few calls, and so does @outside
 */
struct shares {
	double busy;
	double empty;
	double outside;
	double measuring;
	bool thin;
};

/*
 * In these, @metric is METRIC_CLOCKS, for which @metrics may be NULL, or an
 * event's. What sampling or rotation left unread is estimated from the rest.
 */

/* What all the busy or all the empty calls of @node counted; NAN if none was read. */
double node_busy_sum(const struct metrics *metrics, const struct node *node, unsigned int metric);
double node_empty_sum(const struct metrics *metrics, const struct node *node, unsigned int metric);

/* In the unit of @metric. */
struct shares thread_divide(const struct result *result, const struct metrics *metrics,
			    const struct thread *thread, unsigned int metric);

/* As parts of the thread's time, which sum to 1; or all NAN. */
struct shares thread_shares(const struct result *result, const struct thread *thread);

/* The self clocks of all the busy calls in @thread, and with @empty of the others too. */
struct node_sum thread_node_clocks(const struct thread *thread, bool empty);

/* The busy or the empty calls of @node, as a percentage of @all such clocks. */
struct bundle_value node_percent(const struct node *node, bool empty, const struct node_sum *all);

static inline uint64_t whole_event(const struct whole *whole, unsigned int event)
{
	return event < whole->nr_events ? whole->events[event] : NOT_COUNTED;
}

#endif /* RESULT_WHOLE_H */
