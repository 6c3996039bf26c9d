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
 * @decimals: how many a table should show
 * @ns_per_clock: for cpu-clock and task-clock, which have no parts; else 0
 */
struct metric {
	const char *name;
	const char *heading;
	const struct bundle *bundle;
	unsigned int decimals;
	double ns_per_clock;
};

/**
 * struct metrics - what a result's selection gives
 * @bundles: of struct bundle *
 * @nr_events: as in the result
 * @count: entries in @all
 * @all: see METRIC_CLOCKS
 * @parts: the result's part numbers, sorted by event
 * @first_part: where each event's begin in @parts, and at the end their count
 * @nr_asked: so many of the events, which come first, were selected for themselves
 *	      and not just as the makings of a bundle
 */
struct metrics {
	GPtrArray *bundles;
	unsigned int nr_events;
	unsigned int count;
	struct metric *all;
	unsigned int *parts;
	unsigned int *first_part;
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

static inline unsigned int metrics_nr_parts(const struct metrics *metrics,
					    unsigned int event)
{
	return metrics->first_part[event + 1] - metrics->first_part[event];
}

static inline unsigned int metrics_part(const struct metrics *metrics,
					unsigned int event, unsigned int nth)
{
	return metrics->parts[metrics->first_part[event] + nth];
}

/* Whether @event is the clocks in nanoseconds. */
static inline bool metrics_is_time(const struct metrics *metrics, unsigned int event)
{
	return metrics->all[METRIC_FIRST_EVENT + event].ns_per_clock;
}

struct figure metrics_time(const struct metrics *metrics, const struct stats *stats,
			   unsigned int event);

/* As stats_event(), in a time that does not grow with the parts, and with cpu-clock. */
static inline struct figure metrics_event(const struct metrics *metrics,
					  const struct stats *stats,
					  unsigned int event)
{
	unsigned int count = metrics_nr_parts(metrics, event);
	struct figure sum = {};

	if (metrics_is_time(metrics, event))
		return metrics_time(metrics, stats, event);
	if (count == 1)
		return stats->parts[metrics_part(metrics, event, 0)];
	for (unsigned int i = 0; i < count; i++)
		figure_add(&sum, &stats->parts[metrics_part(metrics, event, i)]);
	return sum;
}

/* What @call counted of @event, or NOT_COUNTED. */
uint64_t metrics_call_event(const struct metrics *metrics,
			    const struct slow_call *call, unsigned int event);

/* Fills one of @values for each metric, from @node's busy stats. */
void metrics_values(const struct metrics *metrics, const struct node *node,
		    struct bundle_value *values);

/*
 * Whether a metric belongs among figures per packet. The makings of a bundle do
 * not, nor do its columns of calls and packets, which only grow with time.
 */
bool metrics_shows(const struct metrics *metrics, unsigned int index);

/* The index of the metric called exactly @name, or -1. */
int metrics_find(const struct metrics *metrics, const char *name);

#endif /* RESULT_METRICS_H */
