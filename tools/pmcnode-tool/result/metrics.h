/* SPDX-License-Identifier: GPL-2.0 */
/* Every figure that can be given for a node of a result, found quickly. */
#ifndef RESULT_METRICS_H
#define RESULT_METRICS_H

#include "result/bundle_values.h"

/* A catalog's metrics are clocks, then the events, then the node columns. */
#define METRIC_CLOCKS		0
#define METRIC_FIRST_EVENT	1

/**
 * struct metric - clocks or an event per packet, or a bundle's column
 * @name: "clocks", the event's name or the column's key
 * @heading: for a table
 * @bundle: whose column it is, or NULL
 * @decimals: how many a table should show
 */
struct metric {
	const char *name;
	const char *heading;
	const struct bundle *bundle;
	unsigned int decimals;
};

/**
 * struct catalog - what a result's selection gives
 * @bundles: of struct bundle *
 * @nr_events: as in the result
 * @nr_metrics: entries in @metrics
 * @metrics: see METRIC_CLOCKS
 * @parts: the result's part numbers, sorted by event
 * @first_part: where each event's begin in @parts, and at the end their count
 * @nr_asked: so many of the events, which come first, are wanted for themselves
 *	      and not just as the makings of a bundle
 */
struct catalog {
	GPtrArray *bundles;
	unsigned int nr_events;
	unsigned int nr_metrics;
	struct metric *metrics;
	unsigned int *parts;
	unsigned int *first_part;
	unsigned int nr_asked;
};

/*
 * A catalog must not outlive @result, and serves for all that is derived from
 * it. The planner and result_from_json() give only bundles that load.
 */
struct catalog *catalog_new(const struct result *result);
void catalog_free(struct catalog *catalog);

#define AUTO_CATALOG	__attribute__((cleanup(catalog_clear)))

static inline void catalog_clear(struct catalog **catalog)
{
	catalog_free(*catalog);
}

static inline unsigned int catalog_nr_parts(const struct catalog *catalog,
					    unsigned int event)
{
	return catalog->first_part[event + 1] - catalog->first_part[event];
}

static inline unsigned int catalog_part(const struct catalog *catalog,
					unsigned int event, unsigned int nth)
{
	return catalog->parts[catalog->first_part[event] + nth];
}

/* The same as side_event(), in a time that does not grow with the parts. */
static inline struct figure catalog_event(const struct catalog *catalog,
					  const struct side *side,
					  unsigned int event)
{
	unsigned int count = catalog_nr_parts(catalog, event);
	struct figure sum = {};

	if (count == 1)
		return side->parts[catalog_part(catalog, event, 0)];
	for (unsigned int i = 0; i < count; i++)
		figure_add(&sum, &side->parts[catalog_part(catalog, event, i)]);
	return sum;
}

/* What @call counted of @event, or NOT_COUNTED. */
uint64_t catalog_call_event(const struct catalog *catalog,
			    const struct slow_call *call, unsigned int event);

/* Fills one of @values for each metric, from @node's busy side. */
void catalog_values(const struct catalog *catalog, const struct node *node,
		    struct bundle_value *values);

/*
 * Whether a metric belongs among figures per packet. The makings of a bundle do
 * not, nor do its columns of calls and packets, which only grow with time.
 */
bool catalog_shows(const struct catalog *catalog, unsigned int index);

/* The index of the metric called exactly @name, or -1. */
int catalog_find(const struct catalog *catalog, const char *name);

#endif /* RESULT_METRICS_H */
