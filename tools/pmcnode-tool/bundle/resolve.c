// SPDX-License-Identifier: GPL-2.0
#include "bundle/lookup.h"
#include "bundle/resolve.h"
#include "util/parse.h"

static uint64_t sections_for(const struct recipe *recipe,
			     const struct target *target, const char *cpu)
{
	uint64_t sections = 1;

	for (unsigned int i = 1; i < recipe->nr_sections; i++)
		for (char **name = recipe->sections[i].cpus; *name; name++)
			if (core_is(target->core, cpu, *name))
				sections |= UINT64_C(1) << i;
	return sections;
}

/* The module sums PERF_METRICS for user mode. */
static unsigned int metrics_on_offer(const struct core_pmu *pmu, uint32_t modes)
{
	if (!(pmu->flags & PMCNODE_PMU_METRICS) || modes & PMCNODE_COUNT_KERNEL)
		return 0;
	return pmu->flags & PMCNODE_PMU_METRICS_L2 ? PMCNODE_NR_METRICS :
						     NR_LEVEL1_METRICS;
}

static struct event *resolve(struct names *names, const char *text,
			     uint32_t modes, unsigned int target, GError **error)
{
	struct event_spec *spec = spec_parse(text, error);
	struct event *event;

	if (!spec)
		return NULL;
	spec->modes = spec->modes ?: modes;
	event = names_resolve(names, spec, 1U << target, error);
	spec_free(spec);
	return event;
}

static bool resolve_events(struct fitting *fitting, struct names *names,
			   unsigned int target, uint32_t modes, GError **error)
{
	struct fit *fit = &fitting->on[target];
	const struct definitions *plain = &fit->variant.views[VIEW_PLAIN];

	for (int symbol = -1; next_bit(plain->events, &symbol);) {
		const struct statement *statement = plain->of[symbol];
		g_autoptr(GError) cause = NULL;

		fit->events[symbol] = resolve(names, statement->text, modes, target,
					      &cause);
		if (!fit->events[symbol])
			return fail_at(error, fitting->recipe->origin,
				       statement->line, "%s", cause->message);
	}
	return true;
}

/* Returns the symbols that the column rests on, or 0 if it has no value here. */
static uint64_t fit_column(struct fit *fit, unsigned int target,
			   unsigned int column, enum view view)
{
	const struct definitions *definitions = &fit->variant.views[view];
	uint64_t needs = definitions_needed(definitions,
					    fit->variant.columns[column]->formula);
	uint64_t absent = 0;

	if (needs & ~definitions->known)
		return 0;
	for (int symbol = -1; next_bit(needs & definitions->events, &symbol);)
		if (!event_is_measured(fit->events[symbol], target))
			absent |= SYMBOL_BIT(symbol);
	fit->absent |= absent;
	if (absent)
		return 0;
	fit->columns[column][view] = needs & definitions->events;
	fit->counted |= needs & definitions->events;
	return needs;
}

static void fit_columns(struct fitting *fitting, unsigned int target)
{
	unsigned int scopes = fitting->recipe->scopes;
	struct fit *fit = &fitting->on[target];
	uint64_t needs = 0;

	for (unsigned int i = 0; i < BUNDLE_MAX_COLUMNS; i++) {
		if (fit->variant.columns[i] && scopes & SCOPE_NODE)
			needs |= fit_column(fit, target, i, VIEW_PLAIN);
		if (fit->variant.columns[i] && scopes & SCOPE_THREAD)
			needs |= fit_column(fit, target, i, VIEW_THREAD);
	}
	fit->reads_metrics = needs & METRIC_SYMBOLS;
	fitting->offered |= fit->counted || fit->reads_metrics;
}

/* A bundle of clocks, calls and packets alone suits any machine. */
static bool counts_nothing(const struct recipe *recipe)
{
	for (unsigned int i = 0; i < recipe->statements->len; i++) {
		const struct statement *statement = recipe->statements->pdata[i];

		if (statement->kind == STATEMENT_EVENT ||
		    (statement->formula && statement->kind != STATEMENT_FINDING &&
		     formula_symbols(statement->formula) & METRIC_SYMBOLS))
			return false;
	}
	return true;
}

static bool fit_target(struct fitting *fitting, struct names *names,
		       unsigned int t, uint32_t modes, GError **error)
{
	const struct target *target = &names->targets[t];
	const struct recipe *recipe = fitting->recipe;
	struct fit *fit = &fitting->on[t];

	fit->nr_metrics = metrics_on_offer(&target->pmu, modes);
	if (!variant_init(&fit->variant, recipe,
			  sections_for(recipe, target, names->machine.cpu),
			  fit->nr_metrics, error))
		return false;
	if (recipe->scopes == SCOPE_SYSTEM) {
		fitting->offered = fit->variant.unit &&
				   fit->variant.views[VIEW_PLAIN].events;
		return true;
	}
	fitting->offered |= counts_nothing(recipe) && fit->variant.columns[0];
	if (!resolve_events(fitting, names, t, modes, error))
		return false;
	fit_columns(fitting, t);
	return true;
}

struct fitting *fitting_new(struct names *names, struct recipe *recipe,
			    uint32_t modes, GError **error)
{
	struct fitting *fitting = g_new0(struct fitting, 1);

	fitting->recipe = recipe;
	fitting->name = g_strconcat(recipe->name, modes_suffix(modes), NULL);
	fitting->nr_fits = recipe->scopes == SCOPE_SYSTEM ? 1 : names->nr_targets;
	for (unsigned int t = 0; t < fitting->nr_fits; t++) {
		if (!fit_target(fitting, names, t, modes, error)) {
			fitting_free(fitting);
			return NULL;
		}
	}
	return fitting;
}

struct fitting *fitting_open(struct names *names, const char *name,
			     uint32_t modes, GError **error)
{
	struct recipe *recipe = library_open(name, error);

	return recipe ? fitting_new(names, recipe, modes, error) : NULL;
}

void fitting_free(struct fitting *fitting)
{
	if (!fitting)
		return;
	for (unsigned int t = 0; t < fitting->nr_fits; t++)
		for (int i = 0; i < FORMULA_MAX_SYMBOLS; i++)
			event_free(fitting->on[t].events[i]);
	recipe_free(fitting->recipe);
	g_free(fitting->name);
	g_free(fitting);
}

bool fitting_refuse(const struct fitting *fitting, const struct names *names,
		    GError **error)
{
	if (!names->machine.nr_pmus && fitting->recipe->scopes != SCOPE_SYSTEM)
		return fail(error,
			    "bundle %s needs hardware counters, but %s; clocks, calls, packets and software events work without one, and 'pmcnode-tool doctor' says how to get one",
			    fitting->name, absence_no_pmu);
	return fail(error,
		    "bundle %s has no events that this CPU (%s) can count; 'pmcnode-tool list bundles' has those that do",
		    fitting->name, names->machine.cpu);
}
