/* SPDX-License-Identifier: GPL-2.0 */
/* Two results, in total and node by node, with each node summed over its threads. */
#ifndef DIFF_COMPARISON_H
#define DIFF_COMPARISON_H

#include "output/page.h"
#include "result/graph.h"

#define CYCLES	"cpu-cycles"

/* A node's share of the graph's packets may differ by this much, and still be the same. */
#define VISITS_TOLERANCE	0.05

/**
 * struct gate - what is compared, and when that fails
 * @metric: --metric, or NULL
 * @globs: each --node, or NULL
 * @percent: --fail-above, or NAN if nothing ever fails
 * @floor: --floor, or 0
 * @more_is_better: as the option or the metric says
 */
struct gate {
	const char *metric;
	char **globs;
	double percent;
	double floor;
	gboolean more_is_better;
};

/**
 * struct run_totals - one of the two results
 * @label: "OLD" or "NEW"
 * @file: where it came from
 * @result: as it was read
 * @graph: of @result
 * @totals: of @graph
 * @metrics: of @totals
 * @metric: the index in those of what is compared
 * @nodes: those that --node leaves, costliest first
 * @unmatched: those of them that did not run in the other
 * @asleep: from a node's name to the clocks for which its threads slept: a double, or NAN
 * @all_asleep: the same for all the threads that ran nodes
 * @outside: stands for what is in no node, and has that profile
 */
struct run_totals {
	const char *label;
	const char *file;
	const struct result *result;
	struct graph graph;
	struct result *totals;
	struct metrics *metrics;
	unsigned int metric;
	GPtrArray *nodes;
	GPtrArray *unmatched;
	GHashTable *asleep;
	double all_asleep;
	struct node outside;
};

/**
 * struct change - one figure in both results: of the total, a node or a function
 * @name: of that
 * @old_node: the node in OLD, if it has one
 * @new_node: and in NEW
 * @old: its figure in OLD
 * @new: and in NEW
 * @delta: @new less @old, or NAN if they cannot be compared
 * @percent: @delta as a part of @old; infinite for growth from nothing
 * @noise: how large @delta may be by chance, or NAN with too few intervals or runs
 * @excuse: why it does not fail however large it is, in a word; or NULL
 */
struct change {
	const char *name;
	const struct node *old_node;
	const struct node *new_node;
	struct bundle_value old;
	struct bundle_value new;
	double delta;
	double percent;
	double noise;
	const char *excuse;
};

/**
 * struct comparison - what diff found
 * @old: the first result
 * @new: the second
 * @metric: what is compared, from @new's metrics
 * @gate: what it may do
 * @nr_judged: how many figures share the false alarms
 * @total: for each of the graph's packets: the sum of the next two
 * @in_nodes: the busy calls of all nodes
 * @outside: the rest, as far as idling and sleep do not account for it
 * @costs: of struct change, largest first: what each node, new and vanished ones too,
 *	   and @outside add to @total. If @metric is a column, they are in clocks.
 * @changes: likewise, for each of a node's own packets
 * @empties: likewise, for one empty call
 * @warnings: of char *, printable: why the two may not be alike
 */
struct comparison {
	struct run_totals old;
	struct run_totals new;
	const struct metric *metric;
	struct gate gate;
	unsigned int nr_judged;
	struct change total;
	struct change in_nodes;
	struct change outside;
	GArray *costs;
	GArray *changes;
	GArray *empties;
	GPtrArray *warnings;
};

/* Nothing is copied, so the arguments must outlive the comparison. */
struct comparison *comparison_new(const struct result *old, const char *old_file,
				  const struct result *new, const char *new_file,
				  struct gate gate, GError **error);
void comparison_free(struct comparison *comparison);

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

/* The body has each of @array in turn as "change". */
#define for_each_change(array) \
	for (struct change *change = NULL; (change = (void *)array_next(array, change));)

/* Its elements begin with a struct change. The largest comes first. */
void changes_sort(GArray *array);

/* Any metric of @like's node, by its exact name. */
struct change comparison_measure(const struct comparison *c,
				 const struct change *like, const char *metric);

/* Sets the two values and what follows from them, with no noise. */
void change_set(struct change *change, struct bundle_value old, struct bundle_value new);

/**
 * struct sample - one node's figure in one result
 * @value: over the whole of it
 * @scatter: over its intervals, or its runs
 */
struct sample {
	double value;
	struct scatter scatter;
};

/* Adds the value of @part to @sum. At worst the two vary together, so their errors add too. */
void sample_add(struct sample *sum, struct sample part);

/* The value that Student's t passes, in either direction, with this @chance. */
double student_point(uint64_t freedom, double chance);

/* How large the change between two figures may be by chance, or NAN. */
double comparison_noise(const struct comparison *c, struct sample old, struct sample new);

/* In idle.c. */
void run_find_sleep(struct run_totals *run);
void comparison_add_empties(struct comparison *c, const struct change *node);
void comparison_set_outside(struct comparison *c);
void comparison_excuse_sleep(struct comparison *c);

/* In total.c: the total and its costs, once the changes are known. */
bool comparison_set_total(struct comparison *c, GError **error);

/* How many packets @node has for each of the graph's. */
static inline double run_visits(const struct run_totals *run, const struct node *node)
{
	return (double)node->packets / run->graph.packets;
}

static inline bool change_has_other_visits(const struct comparison *c, const struct change *node)
{
	double old = run_visits(&c->old, node->old_node);

	return fabs(run_visits(&c->new, node->new_node) - old) > VISITS_TOLERANCE * old;
}

/* "same", "noise", "grew", "fell" or its excuse. */
const char *change_verdict(const struct change *change);

/* Whether it is larger than the noise, as far as that is known. */
bool change_stands_out(const struct change *change);

/* Whether it is worse by both --fail-above and --floor. */
bool change_is_past_threshold(const struct comparison *c, const struct change *change);

/* Whether the node was busy in NEW, and yet has no figure to hold to the gate. */
bool change_is_unchecked(const struct comparison *c, const struct change *change);

/* Whether it trips --fail-above, or is unchecked. */
bool change_fails(const struct comparison *c, const struct change *change);
unsigned int comparison_count_failures(const struct comparison *c);

/* Sets @c->metric, and whether more of it is better. */
bool comparison_choose_metric(struct comparison *c, GError **error);

/* Adds to @c->warnings, once the changes are known. */
void comparison_warn(struct comparison *c);

/* Printable lines: what changed most, and why. */
GPtrArray *comparison_findings(const struct comparison *c);

/* The forms of output. The caller checks for errors in writing. */
void comparison_write(const struct comparison *c, bool per_thread, struct page *page);
void comparison_write_json(const struct comparison *c, bool per_thread, FILE *out);

/* In diff_html.c: the runs side by side, and a differential flame graph. */
void comparison_draw(const struct comparison *c, struct page *page);

/*
 * The changes of the nodes of NEW's thread @index, against the thread of that
 * name in OLD. Their noise is not known. Free the array.
 */
GArray *comparison_of_thread(const struct comparison *c, unsigned int index);

#endif /* DIFF_COMPARISON_H */
