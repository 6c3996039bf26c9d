// SPDX-License-Identifier: GPL-2.0
/* pmcnode-tool list metrics */
#include "commands/list.h"
#include "events/vendor.h"

#define INDENT	4

/* Adds @metric if it has every word. */
static void list_metric(struct listing *listing, struct json_object *metric, uint32_t core_type)
{
	const char *name = metric_name(metric), *about = entry_text(metric, "BriefDescription", "");
	g_autoptr(GString) heading = g_string_append(g_string_new(name), on_core_type(core_type));
	g_autofree char *all = metric_groups(metric);
	g_auto(GStrv) groups = g_strsplit(all, " ", 0);

	for (char **word = listing->words; *word; word++)
		if (!strcasestr(name, *word) && !strcasestr(about, *word) && !has_word(all, *word))
			return;
	list_open(listing, name, about);
	if (core_type)
		put_string(listing->json, "core_type", core_type_name(core_type));
	put_array(listing->json, "groups");
	for (char **group = groups; *group; group++) {
		g_string_append_printf(heading, " [%s]", *group);
		put_string(listing->json, NULL, *group);
	}
	put_end(listing->json);
	put_end(listing->json);
	list_paragraph(listing, 0, heading->str);
	list_paragraph(listing, INDENT, about);
}

bool list_metrics(struct listing *listing, GError **error)
{
	if (!metrics_load(listing->names, error))
		return false;
	for (unsigned int t = 0; t < listing->names->nr_targets; t++) {
		const struct target *target = &listing->names->targets[t];

		for (unsigned int i = 0; i < target->metrics->len; i++)
			list_metric(listing, target->metrics->pdata[i], target->pmu.core_type);
	}
	return true;
}
