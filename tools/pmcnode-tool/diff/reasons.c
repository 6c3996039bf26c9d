// SPDX-License-Identifier: GPL-2.0
/* A comparison's findings: what changed most, and what the other figures say of why. */
#include "diff/functions.h"

#define MAX_FINDINGS	3

/* A smaller change is not worth a sentence. */
#define MIN_PERCENT	2

/* Time is only as steady as the machine, so it takes more where it is not the metric. */
#define MIN_TIME_PERCENT	25

/* Whether @figure rose by less than a quarter of what @time did. */
static bool lags(struct change figure, struct change time)
{
	return figure.percent < time.percent / 4;
}

/* Whether the node's clocks rose without its instructions, and without its cycles if known. */
static bool waited(const struct comparison *c, const struct change *node)
{
	struct change clocks = comparison_measure(c, node, "clocks");
	struct change cycles = comparison_measure(c, node, CYCLES);

	return clocks.percent >= MIN_TIME_PERCENT && change_stands_out(&clocks) &&
	       lags(comparison_measure(c, node, "instructions"), clocks) &&
	       (isnan(cycles.delta) || lags(cycles, clocks));
}

static void append_cause(GString *line, const struct comparison *c, const struct change *node)
{
	struct change instructions = comparison_measure(c, node, "instructions");
	struct change cycles = comparison_measure(c, node, CYCLES);

	if (waited(c, node))
		g_string_append_printf(line, " Its time rose by %.0f%%, far more than its instructions, so look for a system call, a page fault or a wait, as for a lock. Next: -e context-switches,page-faults",
				       comparison_measure(c, node, "clocks").percent);
	else if (cycles.percent >= MIN_PERCENT && change_stands_out(&cycles) &&
		 lags(instructions, cycles))
		g_string_append(line, " Its cycles rose far more than its instructions, so it stalls more. Next: -b topdown");
	else if (instructions.percent >= MIN_PERCENT && change_stands_out(&instructions) &&
		 !c->new.totals->selection.profile)
		g_string_append(line, " It runs more instructions. Next: --profile");
}

static void append_function(GString *line, const struct comparison *c, const struct change *cost)
{
	g_autoptr(GArray) functions = compare_functions(c, cost);
	const struct function_change *first = array_next(functions, NULL);
	g_autofree char *callers = first ? describe_callers(first) : NULL;

	if (!first || !change_stands_out(&first->change) ||
	    first->change.delta * cost->delta < 0)
		return;
	g_string_append_printf(line, " The largest change is in %s", first->change.name);
	if (first->line->file)
		g_string_append_printf(line, " (%s:%u)", first->line->file, first->line->line);
	if (callers)
		g_string_append_printf(line, ", %s", callers);
	else if (first->line->inlined_in)
		g_string_append_printf(line, ", inlined in %s", first->line->inlined_in);
	g_string_append_c(line, '.');
}

static void add_cost(GPtrArray *lines, const struct comparison *c, const struct change *cost)
{
	bool outside = cost->new_node == &c->new.outside;
	bool matched = cost->old_node && cost->new_node && !outside;

	g_autoptr(GString) line = g_string_new(outside ? "Work outside the nodes" : cost->name);

	g_string_append_printf(line, "%s %s %.2f %s for each packet of the graph.",
			       !cost->old_node ? " is new, and" :
			       !cost->new_node ? " is gone, which" : "",
			       cost->delta > 0 ? "adds" : "saves", fabs(cost->delta),
			       c->metric->name);
	if (matched && change_has_other_visits(c, cost))
		g_string_append_printf(line, " For each of those it handles %.2f packets, where it handled %.2f.",
				       run_visits(&c->new, cost->new_node),
				       run_visits(&c->old, cost->old_node));
	append_function(line, c, cost);
	if (matched)
		append_cause(line, c, cost);
	notes_add(lines, "%s", line->str);
}

static void add_change(GPtrArray *lines, const struct comparison *c, const char *where,
		       const struct change *change, bool why)
{
	g_autoptr(GString) line = g_string_new(NULL);

	g_string_printf(line, "In %s%s, %s went from %.*f to %.*f.", where, change->name,
			c->metric->name, (int)c->metric->decimals, change->old.number,
			(int)c->metric->decimals, change->new.number);
	if (why)
		append_cause(line, c, change);
	notes_add(lines, "%s", line->str);
}

static bool is_notable(const struct change *change)
{
	return change_stands_out(change) && fabs(change->percent) >= MIN_PERCENT && !change->excuse;
}

/* Twice as many for each call, and more than chance would give. */
static bool has_more_spikes(const struct comparison *c, const struct change *node)
{
	const struct node *old = node->old_node, *new = node->new_node;
	double expected = (double)old->spikes * new->calls / old->calls;

	return c->old.totals->selection.slower_than_ns == c->new.totals->selection.slower_than_ns &&
	       new->spikes > 2 * expected + 3;
}

GPtrArray *comparison_findings(const struct comparison *c)
{
	g_autoptr(GHashTable) told = g_hash_table_new(NULL, NULL);
	GPtrArray *lines = notes_new();
	unsigned int limit;

	for_each_change(c->costs) {
		if (!c->metric->bundle && change_stands_out(change) && lines->len < MAX_FINDINGS &&
		    100 * fabs(change->delta) > MIN_PERCENT * c->total.old.number) {
			add_cost(lines, c, change);
			g_hash_table_add(told, (void *)change->new_node);
		}
	}
	for_each_change(c->changes)
		if (lines->len < MAX_FINDINGS && !g_hash_table_contains(told, change->new_node) &&
		    (is_notable(change) || waited(c, change)))
			add_change(lines, c, "", change, true);

	limit = lines->len + MAX_FINDINGS;
	for_each_change(c->empties)
		if (lines->len < limit && is_notable(change))
			add_change(lines, c, "an empty call of ", change, false);
	for_each_change(c->changes)
		if (lines->len < limit && has_more_spikes(c, change))
			notes_add(lines, "%s had %" PRIu64 " spikes, where it had %" PRIu64 ". Next: report --spikes",
				  change->name, change->new_node->spikes, change->old_node->spikes);
	return lines;
}
