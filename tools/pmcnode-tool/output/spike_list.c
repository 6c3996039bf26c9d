// SPDX-License-Identifier: GPL-2.0
/* The spikes of a result as one list, for each format to print. */
#include "output/section.h"

/* Of two that began together, the outer one comes first. */
static int oldest_first(const void *left, const void *right)
{
	const struct spike *a = ((const struct listed_spike *)left)->spike;
	const struct spike *b = ((const struct listed_spike *)right)->spike;

	return (a->unix_ns > b->unix_ns) - (a->unix_ns < b->unix_ns) ?:
	       larger_first(a->call->clocks, b->call->clocks);
}

GArray *spike_list(const struct result *result, char **globs)
{
	GArray *list = g_array_new(false, false, sizeof(struct listed_spike));

	for_each_thread(result->threads) {
		for_each_spike(thread->spikes) {
			struct listed_spike listed = { spike, thread, spike->thread ?: thread->name,
						       spike_cause(result, spike) };

			if (name_matches(globs, spike->node))
				g_array_append_val(list, listed);
		}
	}
	g_array_sort(list, oldest_first);
	return list;
}

static void add_count(GString *text, struct spike_count event)
{
	if (event.count == NOT_COUNTED)
		return;
	append_item(text, ", ", "%s %" PRIu64, event.name, event.count);
	if (event.usual != NOT_COUNTED)
		g_string_append_printf(text, " (%" PRIu64 ")", event.usual);
}

const char *spell_counts(struct page *page, const struct result *result, const struct spike *spike)
{
	g_autoptr(GString) text = g_string_new(NULL);
	struct spike_count event = { "packets", spike->call->packets,
				     spike->usual ? spike->usual->packets : NOT_COUNTED };
	bool had_counters = false, was_read = false;

	for (unsigned int i = 0; event.name; event = spike_count(result, spike, i++))
		add_count(text, event);
	for (unsigned int i = 0; i < result->parts->len; i++) {
		const struct part *part = result_part(result, i);

		had_counters |= part->set != SOFTWARE_SET;
		was_read |= part->set != SOFTWARE_SET &&
			spike->call->events[part->event] != NOT_COUNTED;
	}
	return page_text(page, "%s%s%s", text->str, spike->partial ? ", suspended" : "",
			 had_counters && !was_read ? ", counters not read" : "");
}
