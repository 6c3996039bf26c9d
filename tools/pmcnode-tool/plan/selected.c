// SPDX-License-Identifier: GPL-2.0
/* Turns -e and -b into events, and the groups that they form. */
#include "bundle/lookup.h"
#include "plan/selected.h"
#include "util/ranges.h"

/* Return: its events, to add to. */
static GPtrArray *add_group(struct plan *plan, unsigned int targets, enum group_need need)
{
	struct event_group group = { targets, need, g_ptr_array_new() };

	g_array_append_val(plan->groups, group);
	return group.events;
}

static bool same_event(const struct event *a, const struct event *b,
		       unsigned int target)
{
	const struct encoding *x = &a->on[target].encoding;
	const struct encoding *y = &b->on[target].encoding;

	if (a->software != b->software)
		return false;
	return a->on[target].absence || b->on[target].absence ||
	       (x->select == y->select && x->needs.value == y->needs.value &&
		(x->select || x->fixed == y->fixed));
}

/*
 * Adds @event, or what it has for further targets to the one of its key, which then
 * takes its place. That goes in @group, if there is one.
 */
static bool select_event(struct plan *plan, struct event **event, GPtrArray *group,
			 GError **error)
{
	const struct event *added = *event;
	struct event *known = g_hash_table_lookup(plan->by_key, added->key);

	if (!known) {
		known = *event;
		known->place = plan->events->len;
		g_ptr_array_add(plan->events, known);
		g_hash_table_insert(plan->by_key, known->key, known);
	}
	for (unsigned int t = 0; t < plan->names->nr_targets; t++) {
		if (!same_event(known, added, t))
			return fail_usage(error, "two different events are called '%s'",
					  added->key);
		if (known->on[t].absence && added->on[t].absence != absence_not_asked)
			known->on[t] = added->on[t];
	}
	*event = known;
	if (group)
		g_ptr_array_add(group, known);
	return plan->events->len <= MAX_EVENTS ||
	       fail_usage(error, "the limit is %d events, those of bundles included", MAX_EVENTS);
}

static void group_symbols(struct plan *plan, const struct resolved_core *core,
			  unsigned int target, uint64_t symbols, enum group_need need)
{
	GPtrArray *group = add_group(plan, 1U << target, need);

	for (int symbol = -1; next_bit(symbols, &symbol);)
		g_ptr_array_add(group, core->events[symbol]);
}

static void group_columns(struct plan *plan, const struct resolved_core *core,
			  unsigned int target, enum group_need whole)
{
	uint64_t stack = 0;

	for (int i = 0; i < BUNDLE_MAX_COLUMNS; i++) {
		if (!core->variant.columns[i])
			continue;
		for (int view = 0; view < NR_VIEWS; view++)
			group_symbols(plan, core, target, core->columns[i][view],
				      GROUP_IF_FITS);
		if (core->variant.columns[i]->stacked)
			stack |= core->columns[i][VIEW_PLAIN];
	}
	group_symbols(plan, core, target, stack, GROUP_IF_FITS);
	group_symbols(plan, core, target, core->counted, whole);
}

bool select_bundle(struct plan *plan, struct resolved_bundle *resolved,
		   enum group_need whole, GPtrArray *group, GError **error)
{
	for (unsigned int t = 0; t < resolved->nr_cores; t++) {
		struct resolved_core *core = &resolved->on[t];

		for (int symbol = -1; next_bit(core->counted | core->absent, &symbol);)
			if (!select_event(plan, &core->events[symbol], group, error))
				return false;
		plan->metrics |= core->reads_metrics << t;
		group_columns(plan, core, t, whole);
	}
	/* A bundle or ratio that is asked for twice is shown once. */
	for (unsigned int i = 0; i < plan->bundles->len; i++) {
		const struct resolved_bundle *other = plan->bundles->pdata[i];

		if (!strcmp(other->name, resolved->name))
			return !strcmp(other->file->origin, resolved->file->origin) ||
			       fail_usage(error, "-b: %s and %s are both called '%s'",
					  other->file->origin, resolved->file->origin, other->name);
	}
	g_ptr_array_add(plan->bundles, resolved);
	if (resolved->file->scopes == SCOPE_SYSTEM && !plan->system_bundle)
		plan->system_bundle = resolved->name;
	return plan->bundles->len <= MAX_BUNDLES ||
	       fail_usage(error, "-b: the limit is %d bundles", MAX_BUNDLES);
}

static bool require_pmu(const struct plan *plan, const struct event_spec *spec,
			GError **error)
{
	return plan->names->machine.nr_pmus ||
	       fail(error, "event '%s' needs a hardware counter, but %s; " NO_PMU_ADVICE,
		    spec->text, absence_no_pmu);
}

static bool select_ratio(struct plan *plan, const struct event_spec *spec,
			 GPtrArray *group, GError **error)
{
	const struct builtin_event *ratio = find_ratio(spec);
	g_autoptr(GString) text = g_string_new(NULL);
	struct resolved_bundle *resolved;

	if (spec_has_terms(spec))
		return fail_usage(error, "event '%s': a ratio takes no terms", spec->text);
	if (!require_pmu(plan, spec, error))
		return false;
	g_string_printf(text,
			"name %s\nratio\ndescription %s\nevent above %s\nevent below %s\ncolumn ratio \"%s\" decimals %u = above / below\n",
			ratio->name, ratio->description, ratio->above, ratio->below,
			ratio->heading, ratio->decimals);
	resolved = resolved_new(plan->names,
				bundle_file_parse(ratio->name, text, BUNDLE_SAVED, error),
				spec->modes, error);
	return resolved && select_bundle(plan, resolved, GROUP_ALWAYS, group, error);
}

static bool select_spec(struct plan *plan, const struct event_spec *spec,
			GPtrArray *group, GError **error)
{
	const char *idle[2] = { spec->passed_over, spec->precise ? "the precise level" : NULL };
	struct event *event;

	for (size_t i = 0; i < G_N_ELEMENTS(idle); i++)
		if (idle[i])
			add_printf(plan->names->notices,
				   "%s: passing over %s, which means nothing when counting nodes",
				   spec->text, idle[i]);
	if (find_ratio(spec))
		return select_ratio(plan, spec, group, error);
	event = names_resolve(plan->names, spec, ALL_TARGETS, error);
	return event && (event->software != NOT_SOFTWARE || require_pmu(plan, spec, error)) &&
	       select_event(plan, &event, group, error);
}

static bool select_events(struct plan *plan, char *const *lists, GError **error)
{
	g_autoptr(GPtrArray) specs = spec_parse_lists(lists, error);
	unsigned int braces = 0;
	GPtrArray *group = NULL;

	for (unsigned int i = 0; specs && i < specs->len; i++) {
		const struct event_spec *spec = specs->pdata[i];

		if (spec->group && spec->group != braces)
			group = add_group(plan, ALL_TARGETS,
					  spec->weak ? GROUP_IF_FITS : GROUP_ALWAYS);
		braces = spec->group;
		if (!select_spec(plan, spec, braces ? group : NULL, error))
			return false;
	}
	return specs;
}

/* System bundles are left out: they need more privilege, and a running tool. */
static bool select_all(struct plan *plan, uint32_t modes, GError **error)
{
	g_autoptr(GPtrArray) all = resolved_open_all(plan->names, modes);

	for (unsigned int i = 0; i < all->len; i++) {
		struct resolved_bundle *resolved = all->pdata[i];

		if (resolved->file->scopes != SCOPE_SYSTEM &&
		    !select_bundle(plan, resolved, GROUP_IF_FREE, NULL, error))
			return false;
	}
	return true;
}

/* @name may end in a modifier, which is cut off. */
static bool select_named(struct plan *plan, char *name, GError **error)
{
	char *colon = strrchr(name, ':');
	uint32_t modes = colon ? parse_modes(colon + 1) : 0;
	struct resolved_bundle *resolved;

	if (modes)
		*colon = '\0';
	if (!*name)
		return fail_usage(error, "-b: a bundle is missing; look for a stray comma");
	if (!g_ascii_strcasecmp(name, "all"))
		return select_all(plan, modes, error);
	resolved = resolved_open(plan->names, name, modes, error);
	return resolved && select_bundle(plan, resolved, GROUP_IF_FREE, NULL, error);
}

/* Calls @select for each name in the arguments of @option. */
static bool select_each(struct plan *plan, const char *option, char *const *lists,
			bool (*select)(struct plan *, char *, GError **), GError **error)
{
	for (; lists && *lists; lists++) {
		g_auto(GStrv) names = g_strsplit(*lists, ",", 0);

		if (!*names)
			return fail_usage(error, "%s: the list is empty", option);
		for (char **name = names; *name; name++)
			if (!select(plan, g_strstrip(*name), error))
				return false;
	}
	return true;
}

/* It is passed over if this machine cannot count it. */
static bool select_default(struct plan *plan, GError **error)
{
	struct bundle_file *file = bundle_file_open(DEFAULT_BUNDLE, error);
	struct resolved_bundle *resolved = resolved_new(plan->names, file, 0, error);

	return resolved &&
	       (!resolved->available || select_bundle(plan, resolved, GROUP_IF_FREE, NULL, error));
}

static void add_notices(const struct names *names, const struct event *event)
{
	if (builtin_is_clock(event->software))
		add_printf(names->notices,
			   "%s is a node's time by the TSC, so it includes any time off the CPU; context-switches tells whether there was some",
			   event->key);
	for (unsigned int t = 0; t < names->nr_targets; t++) {
		const char *where = on_core_type(names->targets[t].pmu.core_type);
		const struct placement *on = &event->on[t];
		g_autofree char *counters = NULL;

		if (on->absence && on->absence != absence_not_asked)
			add_printf(names->notices, "%s is not measured%s: %s%s", event->key, where,
				   on->absence, g_str_has_prefix(event->key, "topdown-") ?
				   "; -b topdown works it out from others" : "");
		if (on->absence || !on->encoding.guessed || on->encoding.fixed != NO_FIXED)
			continue;
		counters = counters_text(on->general);
		add_printf(names->notices,
			   "%s may miscount%s: counters %s are only a guess for this CPU; give --event-tables, or counters= as in cpu/event=0x3,counters=0-3/",
			   event->key, where, counters);
	}
}

bool select_request(struct plan *plan, const struct request *request, GError **error)
{
	bool empty = !(request->events && *request->events) &&
		     !(request->bundles && *request->bundles) && !request->metrics;

	if (!select_events(plan, request->events, error) ||
	    !select_each(plan, "-b", request->bundles, select_named, error) ||
	    !select_each(plan, "-M", request->metrics, select_metric, error) ||
	    (empty && !select_default(plan, error)))
		return false;
	for (unsigned int i = 0; i < plan->events->len; i++)
		add_notices(plan->names, plan->events->pdata[i]);
	return true;
}
