// SPDX-License-Identifier: GPL-2.0
/* Turns -e and -b into events, and the bonds between them. */
#include "bundle/lookup.h"
#include "plan/selected.h"
#include "util/parse.h"
#include "util/ranges.h"

#define DEFAULT_BUNDLE	"inst-and-clock"

static GArray *new_members(void)
{
	return g_array_new(FALSE, FALSE, sizeof(unsigned int));
}

static void add_bond(struct wants *wants, unsigned int target,
		     enum bond_strength strength, GArray *events)
{
	struct bond bond = { target, strength, g_array_ref(events) };

	g_array_append_val(wants->bonds, bond);
}

static bool same_event(const struct event *a, const struct event *b,
		       unsigned int target)
{
	const struct encoding *x = &a->on[target].encoding;
	const struct encoding *y = &b->on[target].encoding;

	if (a->software != b->software)
		return false;
	return a->on[target].absence || b->on[target].absence ||
	       (x->select == y->select && (x->select || x->fixed == y->fixed));
}

/* Adds @event, or what it has for further targets, and its place to @members. */
static bool want_event(struct wants *wants, const struct event *event,
		       GArray *members, GError **error)
{
	unsigned int place = GPOINTER_TO_UINT(g_hash_table_lookup(wants->by_key,
								  event->key));
	struct event *known;

	if (!place) {
		known = g_memdup2(event, sizeof(*event));
		known->key = g_strdup(event->key);
		g_ptr_array_add(wants->events, known);
		place = wants->events->len;
		g_hash_table_insert(wants->by_key, known->key, GUINT_TO_POINTER(place));
	}
	known = wants->events->pdata[--place];
	for (unsigned int t = 0; t < wants->names->nr_targets; t++) {
		if (!same_event(known, event, t))
			return fail_usage(error, "two different events are called '%s'",
					  event->key);
		if (known->on[t].absence && event->on[t].absence != absence_not_asked)
			known->on[t] = event->on[t];
	}
	if (members)
		g_array_append_val(members, place);
	return wants->events->len <= MAX_EVENTS ||
	       fail_usage(error, "the limit is %d events, those of bundles included",
			  MAX_EVENTS);
}

static bool want_symbols(struct wants *wants, const struct resolved_core *core,
			 uint64_t symbols, GArray *members, GError **error)
{
	for (int symbol = -1; next_bit(symbols, &symbol);)
		if (!want_event(wants, core->events[symbol], members, error))
			return false;
	return true;
}

/* @symbols have all been wanted before, so this cannot fail. */
static void bond_symbols(struct wants *wants, const struct resolved_core *core,
			 unsigned int target, uint64_t symbols,
			 enum bond_strength strength)
{
	g_autoptr(GArray) members = new_members();

	want_symbols(wants, core, symbols, members, NULL);
	add_bond(wants, target, strength, members);
}

static void bond_columns(struct wants *wants, const struct resolved_bundle *resolved,
			 unsigned int target)
{
	const struct resolved_core *core = &resolved->on[target];
	uint64_t stack = 0;

	for (int i = 0; i < BUNDLE_MAX_COLUMNS; i++) {
		if (!core->variant.columns[i])
			continue;
		for (int view = 0; view < NR_VIEWS; view++)
			bond_symbols(wants, core, target, core->columns[i][view],
				     BOND_IF_FITS);
		if (core->variant.columns[i]->stacked)
			stack |= core->columns[i][VIEW_PLAIN];
	}
	bond_symbols(wants, core, target, stack, BOND_IF_FITS);
	bond_symbols(wants, core, target, core->counted,
		     resolved->file->ratio ? BOND_ALWAYS : BOND_WISH);
}

/* Takes @fitting over. The places of its events go in @members, if given. */
static bool want_fitting(struct wants *wants, struct resolved_bundle *resolved,
			 GArray *members, GError **error)
{
	g_ptr_array_add(wants->bundles, resolved);
	if (wants->bundles->len > MAX_BUNDLES)
		return fail_usage(error, "-b: the limit is %d bundles", MAX_BUNDLES);

	for (unsigned int t = 0; t < resolved->nr_cores; t++) {
		const struct resolved_core *core = &resolved->on[t];

		if (!want_symbols(wants, core, core->counted | core->absent, members, error))
			return false;
		wants->metrics |= core->reads_metrics << t;
		bond_columns(wants, resolved, t);
	}
	/* A bundle or ratio that is asked for twice is shown once. */
	for (unsigned int i = 0; i < wants->bundles->len - 1; i++) {
		const struct resolved_bundle *other = wants->bundles->pdata[i];

		if (strcmp(other->name, resolved->name))
			continue;
		if (strcmp(other->file->origin, resolved->file->origin))
			return fail_usage(error, "-b: %s and %s are both called '%s'",
					  other->file->origin,
					  resolved->file->origin, resolved->name);
		g_ptr_array_remove(wants->bundles, resolved);
		break;
	}
	return true;
}

static bool refuse_without_pmu(const struct wants *wants,
			       const struct event_spec *spec, GError **error)
{
	return wants->names->machine.nr_pmus ||
	       fail(error,
		    "event '%s' needs a hardware counter, but %s; clocks, calls, packets and software events work without one, and 'pmcnode-tool doctor' says how to get one",
		    spec->text, absence_no_pmu);
}

static bool want_ratio(struct wants *wants, const struct event_spec *spec,
		       GArray *members, GError **error)
{
	const struct builtin_event *ratio = find_ratio(spec);
	g_autoptr(GString) text = g_string_new(NULL);
	struct resolved_bundle *resolved;
	struct bundle_file *file;

	if (spec->fields || spec->core_type || spec->counters || spec->label)
		return fail_usage(error, "event '%s': a ratio takes no terms",
				  spec->text);
	if (!refuse_without_pmu(wants, spec, error))
		return false;
	g_string_printf(text,
			"name %s\nratio\ndescription %s\nevent above %s\nevent below %s\ncolumn ratio \"%s\" decimals %u = above / below\n",
			ratio->name, ratio->description, ratio->above, ratio->below,
			ratio->heading, ratio->decimals);
	file = bundle_file_parse(ratio->name, text, BUNDLE_SAVED, error);
	resolved = file ? resolved_new(wants->names, file, spec->modes, error) : NULL;
	return resolved && want_fitting(wants, resolved, members, error);
}

static bool want_spec(struct wants *wants, const struct event_spec *spec,
		      GArray *members, GError **error)
{
	struct event *event;
	bool good;

	if (find_ratio(spec))
		return want_ratio(wants, spec, members, error);
	event = names_resolve(wants->names, spec, ALL_TARGETS, error);
	good = event &&
	       (event->software != NOT_SOFTWARE ||
		refuse_without_pmu(wants, spec, error)) &&
	       want_event(wants, event, members, error);
	event_free(event);
	return good;
}

static bool want_events(struct wants *wants, char *const *lists, GError **error)
{
	g_autoptr(GPtrArray) specs = spec_parse_lists(lists, error);
	g_autoptr(GArray) members = NULL;
	unsigned int group = 0;

	for (unsigned int i = 0; specs && i < specs->len; i++) {
		const struct event_spec *spec = specs->pdata[i];

		if (spec->group != group)
			g_clear_pointer(&members, g_array_unref);
		group = spec->group;
		if (group && !members) {
			members = new_members();
			for (unsigned int t = 0; t < wants->names->nr_targets; t++)
				add_bond(wants, t, BOND_ALWAYS, members);
		}
		if (!want_spec(wants, spec, members, error))
			return false;
	}
	return specs;
}

/* System bundles are left out: they need more privilege, and a running tool. */
static bool want_all(struct wants *wants, uint32_t modes, GError **error)
{
	g_auto(GStrv) names = bundle_names();

	for (char **name = names; *name; name++) {
		g_autoptr(GError) cause = NULL;
		struct resolved_bundle *resolved = resolved_open(wants->names, *name, modes,
								 &cause);

		if (!resolved)
			g_ptr_array_add(wants->notices,
					g_strdup_printf("leaving out bundle %s: %s",
							*name, cause->message));
		else if (!resolved->available || resolved->file->scopes == SCOPE_SYSTEM)
			resolved_free(resolved);
		else if (!want_fitting(wants, resolved, NULL, error))
			return false;
	}
	return true;
}

/* One that is @optional is passed over if this machine cannot count it. */
static bool want_bundle(struct wants *wants, const char *name, uint32_t modes,
			bool optional, GError **error)
{
	struct resolved_bundle *resolved = resolved_open(wants->names, name, modes, error);

	if (!resolved)
		return false;
	if (resolved->available)
		return want_fitting(wants, resolved, NULL, error);
	if (!optional)
		resolved_refuse(resolved, wants->names, error);
	resolved_free(resolved);
	return optional;
}

static bool want_bundles(struct wants *wants, const char *list, GError **error)
{
	g_auto(GStrv) names = g_strsplit(list, ",", 0);

	if (!*names)
		return fail_usage(error, "-b: the list is empty");
	for (char **name = names; *name; name++) {
		char *colon = strrchr(g_strstrip(*name), ':');
		uint32_t modes = colon ? parse_modes(colon + 1) : 0;

		if (modes)
			*colon = '\0';
		if (!**name)
			return fail_usage(error,
					  "-b: a bundle is missing; look for a stray comma");
		if (g_ascii_strcasecmp(*name, "all") ?
		    !want_bundle(wants, *name, modes, false, error) :
		    !want_all(wants, modes, error))
			return false;
	}
	return true;
}

static void add_notices(struct wants *wants, const struct event *event)
{
	for (unsigned int t = 0; t < wants->names->nr_targets; t++) {
		uint32_t core_type = wants->names->targets[t].pmu.core_type;
		const struct placement *on = &event->on[t];
		g_autofree char *where = NULL;
		g_autofree char *counters = NULL;

		where = core_type ? g_strdup_printf(" on %ss", core_type_name(core_type)) :
				    g_strdup("");
		if (on->absence && on->absence != absence_not_asked)
			g_ptr_array_add(wants->notices,
					g_strdup_printf("%s is not measured%s: %s",
							event->key, where, on->absence));
		if (on->absence || !on->encoding.guessed ||
		    on->encoding.fixed != NO_FIXED)
			continue;
		counters = counters_text(on->general);
		g_ptr_array_add(wants->notices,
				g_strdup_printf("%s may miscount%s: counters %s are only a guess for this CPU; give --event-tables, or counters= as in cpu/event=0x3,counters=0-3/",
						event->key, where, counters));
	}
}

static void clear_bond(void *data)
{
	g_array_unref(((struct bond *)data)->events);
}

static void free_event(void *event)
{
	event_free(event);
}

static void free_fitting(void *resolved)
{
	resolved_free(resolved);
}

bool wants_init(struct wants *wants, const struct machine *machine,
		const struct request *request, GError **error)
{
	bool empty = !(request->events && *request->events) &&
		     !(request->bundles && *request->bundles);

	*wants = (struct wants) {
		.events = g_ptr_array_new_with_free_func(free_event),
		.by_key = g_hash_table_new(g_str_hash, g_str_equal),
		.bonds = g_array_new(FALSE, FALSE, sizeof(struct bond)),
		.bundles = g_ptr_array_new_with_free_func(free_fitting),
		.notices = g_ptr_array_new_with_free_func(g_free),
	};
	g_array_set_clear_func(wants->bonds, clear_bond);
	wants->names = names_new(machine, request->event_tables, wants->notices,
				 error);
	if (!wants->names || !want_events(wants, request->events, error))
		return false;
	for (char **list = request->bundles; list && *list; list++)
		if (!want_bundles(wants, *list, error))
			return false;
	if (empty && !want_bundle(wants, DEFAULT_BUNDLE, 0, true, error))
		return false;

	for (unsigned int i = 0; i < wants->events->len; i++)
		add_notices(wants, wants->events->pdata[i]);
	return true;
}

void wants_clear(struct wants *wants)
{
	g_ptr_array_unref(wants->events);
	g_hash_table_unref(wants->by_key);
	g_array_unref(wants->bonds);
	g_ptr_array_unref(wants->bundles);
	g_ptr_array_unref(wants->notices);
	names_free(wants->names);
}
