// SPDX-License-Identifier: GPL-2.0
/* The table that every source of names fills. */
#include "events/sources.h"

static void named_event_free(void *data)
{
	struct named_event *event = data;

	g_free(event->name);
	g_free(event->description);
	g_free(event->errata);
	g_free(event);
}

GHashTable *event_table_new(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
				     named_event_free);
}

struct named_event *event_table_add(GHashTable *table, const char *name,
				    const char *description, const char *source)
{
	struct named_event *event = g_new0(struct named_event, 1);

	event->name = g_strdup(name);
	event->description = g_utf8_make_valid(description ?: "", -1);
	for (char *at = event->description; *at; at++)
		if (g_ascii_iscntrl(*at))
			*at = ' ';
	event->source = source;
	g_hash_table_replace(table, g_ascii_strup(name, -1), event);
	return event;
}
