// SPDX-License-Identifier: GPL-2.0
/* pmcnode-tool list metrics */
#include "commands/list.h"
#include "events/vendor_metrics.h"
#include "util/parse.h"

#define INDENT	4

static bool has_words(const struct vendor_metric *metric, char *const *words)
{
	for (; *words; words++)
		if (!strcasestr(metric->name, *words) && !strcasestr(metric->description, *words) &&
		    !vendor_metric_is_in(metric, *words))
			return false;
	return true;
}

static void list_metric(struct listing *listing, const struct vendor_metric *metric,
			uint32_t core_type)
{
	g_autoptr(GString) heading = g_string_new(metric->name);
	struct json_object *groups = NULL;

	if (listing->json) {
		struct json_object *object = list_add_object(listing->json, metric->name,
							     metric->description);

		if (core_type)
			tree_set_string(object, "core_type", core_type_name(core_type));
		groups = tree_set_array(object, "groups");
	}
	if (core_type)
		g_string_append_printf(heading, " on %ss", core_type_name(core_type));
	for (char **group = metric->groups; *group; group++) {
		if (!is_name(*group, "_-."))
			continue;
		g_string_append_printf(heading, " [%s]", *group);
		if (groups)
			tree_add_string(groups, *group);
	}
	list_paragraph(listing, 0, heading->str);
	list_paragraph(listing, INDENT, metric->description);
}

bool list_metrics(struct listing *listing, GError **error)
{
	const struct names *names = listing->names;

	for (unsigned int t = 0; t < names->nr_targets; t++) {
		uint32_t core_type = names->targets[t].pmu.core_type;
		g_autoptr(GPtrArray) metrics = vendor_metrics_load(listing->tables,
								   names->machine.cpu, core_type,
								   error);

		if (!metrics)
			return false;
		for (unsigned int i = 0; i < metrics->len; i++)
			if (has_words(metrics->pdata[i], listing->words))
				list_metric(listing, metrics->pdata[i], core_type);
	}
	if (!listing->json && !listing->text->len)
		notice("no metric matches");
	return true;
}
