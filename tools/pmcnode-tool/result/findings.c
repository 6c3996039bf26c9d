// SPDX-License-Identifier: GPL-2.0
/* Says which nodes cost most and why, and tells of spikes and of where else time went. */
#include "result/bundle_load.h"
#include "result/findings.h"
#include "result/graph.h"
#include "result/spikes.h"

/* The nodes to speak of: so many, while each has this share of the clocks. */
#define MAX_NODES	3
#define MIN_PERCENT	5
#define MAX_THREADS	3

/* No core is clocked so far below the TSC for long. */
#define FEW_CYCLES	0.33

/* Time outside the nodes is told from this share on. */
#define MUCH_OUTSIDE	0.25

/* A bracket's own code outside its readings may cost so many times that between them. */
#define BRACKET_SPILL	3

/* One thread's impossible counts spoil the sum, though they may not show in it. */
static bool is_plausible_throughout(const struct bundle *bundle, const struct result *result,
				    const char *name)
{
	for_each_thread(result->threads) {
		for_each_node(thread->nodes) {
			if (strcmp(node->name, name))
				continue;
			for (unsigned int i = 0; i < bundle->nr_columns; i++)
				if (value_is_implausible(&bundle->columns[i],
							 bundle_node_value(bundle, node, i)))
					return false;
		}
	}
	return true;
}

/* The first rule that holds. A value within its noise decides nothing. */
static const struct statement *find_rule(const struct bundle *bundle,
					 const struct bundle_value *values)
{
	const GPtrArray *statements = bundle->private->file->statements;
	double numbers[BUNDLE_MAX_COLUMNS];

	for (unsigned int i = 0; i < bundle->nr_columns; i++) {
		numbers[i] = values[i].noisy ? NAN : value_or_nan(values[i]);
		if (numbers[i] > bundle->columns[i].most)
			return NULL;
	}
	for (unsigned int i = 0; i < statements->len; i++) {
		const struct statement *rule = statements->pdata[i];

		if (rule->kind == STATEMENT_FINDING &&
		    fraction_value(formula_evaluate(rule->formula, numbers)) > 0)
			return rule;
	}
	return NULL;
}

/*
 * The parser has seen to it that each "{key}" is whole and names a column. What
 * follows a semicolon is advice, which modelled counts give no ground for.
 *
 * Return: whether a figure in the phrase rests on too few calls.
 */
static bool append_phrase(GString *line, const struct result *result,
			  const struct bundle *bundle, const char *text,
			  const struct bundle_value *values)
{
	g_autofree char *said = g_strndup(text, strcspn(text, result->machine.modelled ? ";" : ""));
	const char *phrase = said, *open;
	bool thin = false;

	while ((open = strchr(phrase, '{'))) {
		const char *close = strchr(open, '}');
		g_autofree char *key = g_strndup(open + 1, close - open - 1);
		int column = symbols_find(&bundle->private->file->columns, key);

		g_string_append_len(line, phrase, open - phrase);
		if (values[column].known)
			g_string_append_printf(line, "%.*f",
					       (int)bundle->columns[column].decimals,
					       values[column].number);
		else
			g_string_append_c(line, '-');
		thin |= values[column].thin;
		phrase = close + 1;
	}
	g_string_append_printf(line, "%s.", phrase);
	return thin;
}

static bool was_run(const GPtrArray *bundles, const char *name)
{
	for_each_bundle(bundles)
		if (!g_ascii_strcasecmp(bundle->name, name))
			return true;
	return false;
}

/* Adds the best of a rule's suggestions that has not been run to @next, unless it is there. */
static void suggest(GPtrArray *next, const struct statement *rule, const GPtrArray *bundles)
{
	char **name = rule->next;

	while (name && *name && was_run(bundles, *name))
		name++;
	if (name && *name && !strings_contain(next, *name))
		g_ptr_array_add(next, *name);
}

static void append_next(GString *line, const GPtrArray *next)
{
	for (unsigned int i = 0; i < next->len; i++)
		g_string_append_printf(line, "%s%s", i ? "," : " Next: -b ",
				       (char *)next->pdata[i]);
}

/* Return: whether @node's time is not its own code's. */
static bool append_wait(GString *line, const struct result *result, const struct node *node)
{
	int event = result_find_event(result, "cpu-cycles");
	struct figure cycles;
	double share;

	/* A model's cycles have no tie to the clocks. */
	if (event < 0 || result->machine.modelled || figure_is_noise(&node->busy.clocks))
		return false;
	cycles = stats_event(result, &node->busy, event);
	share = figure_per_unit(&cycles) / figure_per_unit(&node->busy.clocks);
	if (!(share > 0 && share < FEW_CYCLES) || figure_is_thin(&cycles))
		return false;
	g_string_append_printf(line, " Its own code runs for only %.0f%% of its time, so the rest is in the kernel or spent waiting. Next: -e context-switches,page-faults",
			       100 * share);
	return true;
}

static char *node_finding(const GPtrArray *bundles, const struct result *result,
			  const struct node *node, struct bundle_value percent)
{
	g_autoptr(GPtrArray) next = g_ptr_array_new();
	double clocks = figure_per_unit(&node->busy.clocks);
	GString *line = g_string_new(node->name);
	bool thin = percent.thin;

	g_string_append_printf(line, " takes %.0f%% of the busy time", percent.number);
	if (node->busy.clocks.measured && node->busy.clocks.packets) {
		g_string_append_printf(line, ", %.1f clocks", clocks);
		if (result->tsc_hz)
			g_string_append_printf(line, " (%.1f ns)", clocks_to_ns(result, clocks));
		g_string_append(line, " a packet");
	}
	g_string_append_c(line, '.');

	for_each_bundle(bundles) {
		struct bundle_value values[BUNDLE_MAX_COLUMNS];
		const struct statement *rule;

		rule = bundle_node_values(bundle, node, values) ? find_rule(bundle, values) : NULL;
		if (!rule || !is_plausible_throughout(bundle, result, node->name))
			continue;
		g_string_append(line, " It ");
		thin |= append_phrase(line, result, bundle, rule->text, values);
		suggest(next, rule, bundles);
	}
	if (thin)
		g_string_append(line, " That rests on too few calls; measure for longer.");
	if (!append_wait(line, result, node))
		append_next(line, next);
	return g_string_free(line, FALSE);
}

static void add_node_findings(GPtrArray *findings, const GPtrArray *bundles,
			      const struct result *result, const struct thread *all, char **globs)
{
	g_autoptr(GPtrArray) nodes = thread_costliest(all, globs);
	struct node_sum busy = thread_node_clocks(all, false);

	for_each_node(nodes) {
		struct bundle_value percent = node_percent(node, false, &busy);

		if (busy.sum && findings->len < MAX_NODES && node_was_busy(node) &&
		    (!findings->len || percent.number >= MIN_PERCENT))
			g_ptr_array_add(findings, node_finding(bundles, result, node, percent));
	}
}

static void add_spike_finding(GPtrArray *findings, const struct result *result,
			      const struct thread *all, char **globs)
{
	const struct node *worst = NULL;
	struct spike_tally tally;
	GString *line;

	for_each_node(all->nodes)
		if (name_matches(globs, node->name) && node->spikes > (worst ? worst->spikes : 0))
			worst = node;
	if (!worst)
		return;
	tally = tally_spikes(result, all, worst->name);
	line = g_string_new(NULL);
	g_string_printf(line, "%s has the most spikes: %" PRIu64 ".", worst->name, worst->spikes);
	if (tally.kept && tally.commonest != CAUSE_UNKNOWN)
		g_string_append_printf(line, " The likely cause in %u of the %u kept: %s.",
				       tally.causes[tally.commonest], tally.kept,
				       cause_names[tally.commonest]);
	g_string_append(line, " Next: --spikes");
	g_ptr_array_add(findings, g_string_free(line, FALSE));
}

static void add_outside_finding(GPtrArray *findings, const struct result *result)
{
	double outside = graph_outside(result, NULL, METRIC_CLOCKS, 1);
	double in_nodes = 0, measuring = 0, waiting = graph_waiting(result).share, share;

	/* Nothing tells how much of such a wait was inside a node. */
	if (waiting >= MUCH_WAITING) {
		g_ptr_array_add(findings,
				g_strdup_printf("The workers wait for a CPU for %.0f%% of the time that they are awake, which adds to the time in nodes and outside them. Give each a CPU of its own.",
						100 * waiting));
		return;
	}
	for_each_thread(result->threads) {
		struct shares sums = thread_divide(result, NULL, thread, METRIC_CLOCKS);

		if (sums.thin)
			return;
		in_nodes += sums.busy + sums.empty;
		measuring += sums.measuring;
	}
	share = outside / (outside + in_nodes + measuring);
	if (share >= MUCH_OUTSIDE && outside > BRACKET_SPILL * measuring)
		g_ptr_array_add(findings,
				g_strdup_printf("%.0f%% of the time that the workers are awake is outside any node.%s",
						100 * share, result->selection.profile ? "" :
						" Next: --profile"));
}

static void add_thread_findings(GPtrArray *findings, const GPtrArray *bundles,
				const struct bundle *bundle,
				const struct result *result)
{
	unsigned int found = 0;

	for_each_thread(result->threads) {
		struct bundle_value values[BUNDLE_MAX_COLUMNS];
		g_autoptr(GPtrArray) next = g_ptr_array_new();
		const struct statement *rule;
		GString *line;

		bundle_thread_values(bundle, thread, values);
		rule = find_rule(bundle, values);
		if (!rule || found++ >= MAX_THREADS)
			continue;
		line = g_string_new(NULL);
		g_string_printf(line, "Thread %s ", thread->name);
		append_phrase(line, result, bundle, rule->text, values);
		suggest(next, rule, bundles);
		append_next(line, next);
		g_ptr_array_add(findings, g_string_free(line, FALSE));
	}
	if (found > MAX_THREADS)
		g_ptr_array_add(findings,
				g_strdup_printf("With --per-thread, %s shows %u more like these.",
						bundle->name, found - MAX_THREADS));
}

GPtrArray *findings_with_totals(const GPtrArray *bundles, const struct result *result,
				const struct result *totals, char **globs)
{
	GPtrArray *findings = g_ptr_array_new_with_free_func(g_free);

	for_each_thread(totals->threads) {
		add_node_findings(findings, bundles, result, thread, globs);
		add_spike_finding(findings, result, thread, globs);
		add_outside_finding(findings, result);
	}
	for_each_bundle(bundles)
		if (bundle->scopes == SCOPE_THREAD)
			add_thread_findings(findings, bundles, bundle, result);
	return findings;
}
