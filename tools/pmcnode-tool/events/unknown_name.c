// SPDX-License-Identifier: GPL-2.0
#include "events/unknown_name.h"

#define MAX_MASKS_SHOWN	12

/* Every name of every kind of core. The strings are those of @names. */
static GPtrArray *all_names(const struct names *names)
{
	GPtrArray *all = g_ptr_array_new();

	for (unsigned int t = 0; t < names->nr_targets; t++) {
		g_autoptr(GPtrArray) events = target_events(&names->targets[t]);

		for (unsigned int i = 0; i < events->len; i++)
			g_ptr_array_add(all, ((struct named_event *)events->pdata[i])->name);
	}
	return all;
}

static bool has_mask(GPtrArray *masks, const char *mask)
{
	return g_ptr_array_find_with_equal_func(masks, mask, g_str_equal, NULL);
}

/* The unit masks of the event that @name begins with. */
static GPtrArray *unit_masks(const GPtrArray *all, const char *name)
{
	size_t length = strcspn(name, ".");
	GPtrArray *masks = g_ptr_array_new();

	for (unsigned int i = 0; i < all->len; i++) {
		char *other = all->pdata[i];

		if (!g_ascii_strncasecmp(other, name, length) && other[length] == '.' &&
		    !has_mask(masks, other + length + 1))
			g_ptr_array_add(masks, other + length + 1);
	}
	return masks;
}

static bool fail_with_masks(const struct event_spec *spec, const char *fault,
			    const GPtrArray *masks, GError **error)
{
	int length = strcspn(spec->name, ".");

	g_autoptr(GString) list = g_string_new(NULL);

	for (unsigned int i = 0; i < MIN(masks->len, MAX_MASKS_SHOWN); i++)
		append_item(list, ", ", ".%s", (char *)masks->pdata[i]);
	if (masks->len > MAX_MASKS_SHOWN)
		append_item(list, " ", "and %u more", masks->len - MAX_MASKS_SHOWN);
	return fail_usage(error,
			  "event '%s' %s; %.*s has %s, which 'pmcnode-tool list events %.*s' describes",
			  spec->text, fault, length, spec->name, list->str, length, spec->name);
}

bool add_unit_mask(const struct names *names, const struct event_spec *spec, char **whole,
		   GError **error)
{
	static const char *const covering[] = { "ANY", "ALL", "ALL_BRANCHES", "THREAD", "CORE" };
	g_autoptr(GPtrArray) masks = NULL;
	g_autoptr(GPtrArray) all = NULL;
	const char *mask = NULL;

	if (strpbrk(canonical_name(spec->name), ".-"))
		return true;
	for (unsigned int t = 0; t < names->nr_targets; t++)
		if (target_find(&names->targets[t], canonical_name(spec->name)))
			return true;

	all = all_names(names);
	masks = unit_masks(all, spec->name);
	if (!masks->len)
		return true;
	if (masks->len == 1)
		mask = masks->pdata[0];
	for (size_t i = 0; !mask && i < G_N_ELEMENTS(covering); i++)
		if (has_mask(masks, covering[i]))
			mask = covering[i];
	if (!mask)
		return fail_with_masks(spec, "needs a unit mask", masks, error);
	*whole = g_strconcat(spec->name, ".", mask, NULL);
	return true;
}

bool unknown_event(const struct names *names, const struct event_spec *spec, GError **error)
{
	g_autoptr(GPtrArray) all = all_names(names);
	g_autoptr(GPtrArray) masks = unit_masks(all, spec->name);
	const char *instead = builtin_instead(spec->name);
	struct nearest nearest = { .typed = spec->name };
	const char *colon = strrchr(spec->text, ':');

	if (instead)
		return fail_usage(error, "event '%s' is not counted for a node; %s", spec->text,
				  instead);
	for (unsigned int i = 0; i < all->len; i++)
		nearest_consider(&nearest, all->pdata[i]);
	consider_builtin(&nearest);

	/* A modifier that is not known has been taken for a unit mask. */
	if (colon && strlen(colon) <= 4 && !parse_modes(colon + 1) && is_name(colon + 1, "") &&
	    strchr(spec->name, '.') && !strchr(spec->text, '=') &&
	    (!masks->len || strchr(spec->text, '.')))
		return fail_usage(error, "event '%s': unknown modifier or unit mask '%s'; %s",
				  spec->text, colon + 1, MODIFIERS_HINT);
	if (masks->len && !nearest.hint[0])
		return fail_with_masks(spec, "is unknown", masks, error);
	return fail_usage(error,
			  "unknown event '%s'%s; 'pmcnode-tool list events' has the names, and --event-tables adds more",
			  spec->text, nearest.hint);
}
