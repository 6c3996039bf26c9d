/* SPDX-License-Identifier: GPL-2.0 */
/* Two results, node by node, with each node summed over its threads. */
#ifndef DIFF_COMPARISON_H
#define DIFF_COMPARISON_H

#include <math.h>

#include "result/metrics.h"

/**
 * struct gate - when a node fails
 * @percent: --fail-above, or NAN if none ever does
 * @floor: --floor, or 0
 */
struct gate {
	double percent;
	double floor;
};

/**
 * struct run_totals - one of the two results
 * @label: "OLD" or "NEW"
 * @file: where it came from
 * @totals: the result, with its threads summed
 * @metrics: of @totals
 * @nodes: costliest first, NULL-terminated
 */
struct run_totals {
	const char *label;
	const char *file;
	struct result *totals;
	struct metrics *metrics;
	const struct node **nodes;
};

/**
 * struct change - one metric of a node that ran in both results
 * @old_node: the node in OLD
 * @new_node: and in NEW
 * @old: its figure in OLD
 * @new: and in NEW
 * @delta: @new less @old, or NAN if they cannot be compared
 * @percent: @delta as a part of @old; infinite for growth from nothing
 * @noise: how large @delta may be by chance, or NAN with too few intervals or runs
 */
struct change {
	const struct node *old_node;
	const struct node *new_node;
	struct bundle_value old;
	struct bundle_value new;
	double delta;
	double percent;
	double noise;
};

/**
 * struct comparison - what diff found
 * @old: the first result
 * @new: the second
 * @metric: what is compared, from @new's metrics
 * @gate: what it may do
 * @nr_matched: how many nodes were busy in both results
 * @changes: of struct change, largest first
 * @added: of struct node *: those that ran only in @new
 * @vanished: and only in @old
 * @warnings: of char *, printable: why the two may not be alike
 */
struct comparison {
	struct run_totals old;
	struct run_totals new;
	const struct metric *metric;
	struct gate gate;
	unsigned int nr_matched;
	GArray *changes;
	GPtrArray *added;
	GPtrArray *vanished;
	GPtrArray *warnings;
};

/* @metric is as the user typed it, or NULL. The file names are not copied. */
struct comparison *comparison_new(const struct result *old, const char *old_file,
				  const struct result *new, const char *new_file,
				  const char *metric, struct gate gate,
				  GError **error);
void comparison_free(struct comparison *comparison);

static inline const struct change *comparison_change(const struct comparison *c,
						     unsigned int index)
{
	return &g_array_index(c->changes, struct change, index);
}

static inline bool comparison_is_modelled(const struct comparison *c)
{
	return c->old.totals->machine.modelled || c->new.totals->machine.modelled;
}

static inline bool comparison_is_gate(const struct comparison *c)
{
	return !isnan(c->gate.percent);
}

static inline bool run_is_repeated(const struct run_totals *run)
{
	return run->totals->nr_runs > 1;
}

/* Whether the noise is from the spread between runs, and not from intervals. */
static inline bool comparison_is_repeated(const struct comparison *c)
{
	return run_is_repeated(&c->old) || run_is_repeated(&c->new);
}

/* A metric of one of @run's nodes, by its exact name. */
struct bundle_value run_value(const struct run_totals *run,
			      const struct node *node, const char *metric);

/* Any metric of @like's node, by its exact name. */
struct change comparison_measure(const struct comparison *c,
				 const struct change *like, const char *metric);

/* Whether it is larger than the noise, as far as that is known. */
bool change_stands_out(const struct change *change);

/* Whether the node was busy in NEW, and yet has no figure to hold to the gate. */
bool change_is_unchecked(const struct comparison *c, const struct change *change);

/* Whether it trips --fail-above, or is unchecked. */
bool change_fails(const struct comparison *c, const struct change *change);
unsigned int comparison_count_failures(const struct comparison *c);

/* Sets @c->metric. */
bool comparison_choose_metric(struct comparison *c, const char *asked,
			      GError **error);

/* Adds to @c->warnings, once the changes are known. */
void comparison_warn(struct comparison *c);

/* The two forms of output. The caller checks @out for errors. */
void comparison_write_text(const struct comparison *c, unsigned int width,
			   FILE *out);
void comparison_write_json(const struct comparison *c, FILE *out);

#endif /* DIFF_COMPARISON_H */
