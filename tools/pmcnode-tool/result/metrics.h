/* SPDX-License-Identifier: GPL-2.0 */
/* Every figure that can be given for a node of a result, found quickly. */
#ifndef RESULT_METRICS_H
#define RESULT_METRICS_H

#include "result/bundle_values.h"

/* The metrics are clocks, then the events, then the node columns. */
#define METRIC_CLOCKS		0
#define METRIC_FIRST_EVENT	1

/**
 * struct metric - clocks or an event per packet, or a bundle's column
 * @name: "clocks", the event's name or the column's key
 * @heading: for a table
 * @bundle: whose column it is, or NULL
 * @column: which of those
 * @decimals: how many a table should show
 * @parts: of an event, their numbers in the result
 * @nr_parts: how many
 * @ns_per_clock: for cpu-clock and task-clock, which have no parts; else 0
 */
struct metric {
	const char *name;
	const char *heading;
	const struct bundle *bundle;
	unsigned int column;
	unsigned int decimals;
	unsigned int *parts;
	unsigned int nr_parts;
	double ns_per_clock;
};

/**
 * struct metrics - what a result's selection gives
 * @bundles: of struct bundle *
 * @nr_events: as in the result
 * @count: entries in @all
 * @all: see METRIC_CLOCKS
 * @nr_asked: so many of the events, which come first, were selected for themselves
 *	      and not just as the makings of a bundle
 */
struct metrics {
	GPtrArray *bundles;
	unsigned int nr_events;
	unsigned int count;
	struct metric *all;
	unsigned int nr_asked;
};

/*
 * The metrics must not outlive @result, and serve for all that is derived from
 * it. The planner and result_from_json() give only bundles that load.
 */
struct metrics *metrics_new(const struct result *result);
void metrics_free(struct metrics *metrics);

#define AUTO_METRICS	__attribute__((cleanup(metrics_clear)))

static inline void metrics_clear(struct metrics **metrics)
{
	metrics_free(*metrics);
}

static inline const struct metric *event_metric(const struct metrics *metrics, unsigned int event)
{
	return &metrics->all[METRIC_FIRST_EVENT + event];
}

/* As stats_event(), in a time that does not grow with the parts, and with cpu-clock. */
struct figure metrics_event(const struct metrics *metrics, const struct stats *stats,
			    unsigned int event);

/* @metric is an event's, or METRIC_CLOCKS, for which @metrics may be NULL. */
static inline struct figure metric_figure(const struct metrics *metrics, const struct stats *stats,
					  unsigned int metric)
{
	return metric == METRIC_CLOCKS ? stats->clocks :
					 metrics_event(metrics, stats, metric - METRIC_FIRST_EVENT);
}

/* What @call counted of @event, or NOT_COUNTED. */
uint64_t metrics_call_event(const struct metrics *metrics,
			    const struct slow_call *call, unsigned int event);

/* From @node's busy stats. */
struct bundle_value metric_value(const struct metrics *metrics, const struct node *node,
				 unsigned int index);

/*
 * Whether a metric belongs among figures per packet. The makings of a bundle do
 * not, nor do its columns of calls and packets, which only grow with time.
 */
bool metrics_shows(const struct metrics *metrics, unsigned int index);

/* The index of the metric called exactly @name, or -1. */
int metrics_find(const struct metrics *metrics, const char *name);

#endif /* RESULT_METRICS_H */
