// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "output/name_list.h"
#include "output/spike_list.h"
#include "util/printable.h"

/* Of two that began together, the outer one comes first. */
static int oldest_first(const void *left, const void *right)
{
	const struct spike *a = ((const struct listed_spike *)left)->spike;
	const struct spike *b = ((const struct listed_spike *)right)->spike;

	return (a->unix_ns > b->unix_ns) - (a->unix_ns < b->unix_ns) ?:
	       (a->call->clocks < b->call->clocks) - (a->call->clocks > b->call->clocks);
}

static void add_thread(GArray *list, const struct result *result, const struct thread *thread,
		       char **globs)
{
	for (unsigned int i = 0; i < thread->spikes->len; i++) {
		const struct spike *spike = thread->spikes->pdata[i];
		struct listed_spike listed = { spike, thread, spike->thread ?: thread->name,
					       spike_cause(result, spike) };

		if (name_matches(globs, spike->node))
			g_array_append_val(list, listed);
	}
}

GArray *spike_list(const struct result *result, const struct thread *thread, char **globs)
{
	GArray *list = g_array_new(false, false, sizeof(struct listed_spike));

	if (thread)
		add_thread(list, result, thread, globs);
	for (unsigned int i = 0; !thread && i < result->threads->len; i++)
		add_thread(list, result, result->threads->pdata[i], globs);
	g_array_sort(list, oldest_first);
	return list;
}

char *spell_time(uint64_t unix_ns)
{
	g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(unix_ns / NSEC_PER_SEC);
	g_autofree char *seconds = g_date_time_format(time, "%F %T");

	return g_strdup_printf("%s.%06" PRIu64, seconds, unix_ns % NSEC_PER_SEC / 1000);
}

static void add_count(GString *text, const char *name, uint64_t count, uint64_t usual)
{
	if (count == NOT_COUNTED)
		return;
	append_item(text, ", ", "%s %" PRIu64, name, count);
	if (usual != NOT_COUNTED)
		g_string_append_printf(text, " (%" PRIu64 ")", usual);
}

char *spell_counts(const struct result *result, const struct spike *spike)
{
	g_autoptr(GString) text = g_string_new(NULL);
	const struct call *usual = spike->usual;

	add_count(text, "packets", spike->call->packets, usual ? usual->packets : NOT_COUNTED);
	for (unsigned int i = 0; i < result->events->len; i++)
		add_count(text, result->events->pdata[i], spike->call->events[i],
			  usual ? usual->events[i] : NOT_COUNTED);
	if (result_find_event(result, SWITCHES_KEY) < 0)
		add_count(text, SWITCHES_KEY, spike->switches, NOT_COUNTED);
	if (result_find_event(result, FAULTS_KEY) < 0)
		add_count(text, FAULTS_KEY, spike->faults, NOT_COUNTED);
	if (spike->partial)
		g_string_append(text, ", suspended");
	return text_printable(text->str);
}

/* Whether @thread is @chosen, or @chosen is NULL or the sum of @result's threads. */
static bool is_among(const struct result *result, const struct thread *thread,
		     const struct thread *chosen)
{
	return thread == chosen || !g_ptr_array_find(result->threads, chosen, NULL);
}

void notes_add_lost_spikes(GPtrArray *lines, const struct result *result,
			   const struct thread *chosen)
{
	struct name_list victims = {};
	uint64_t lost = 0;

	for (unsigned int i = 0; i < result->threads->len; i++) {
		const struct thread *thread = result->threads->pdata[i];

		if (!thread->spikes_lost || !is_among(result, thread, chosen))
			continue;
		lost += thread->spikes_lost;
		name_list_add(&victims, "%s", thread->name);
	}
	name_list_note(&victims, lines,
		       "Warning: %" PRIu64 " more spike%s lost, since a thread keeps only its last %u; raise --slower-than, or use 'spikes --follow'. Threads:",
		       lost, lost == 1 ? " was" : "s were", PMCNODE_NR_SPIKES);
}

void notes_add_unseen_spikes(GPtrArray *lines, const struct result *result,
			     const struct thread *chosen)
{
	uint32_t sample = result->selection.sample;
	struct name_list old = {};

	if (!result->selection.slower_than_ns)
		return;
	if (sample > 1)
		notes_add(lines, "Warning: --sample times one call in %u, so about %u of every %u spikes are missed, and not counted as lost",
			  sample, sample - 1, sample);
	for (unsigned int i = 0; i < result->threads->len; i++) {
		const struct thread *thread = result->threads->pdata[i];

		if (!thread->keeps_spikes && thread->nodes->len && is_among(result, thread, chosen))
			name_list_add(&old, "%s", thread->name);
	}
	name_list_note(&old, lines,
		       "Warning: the program's libpmcnode is too old to keep spikes; run it with a newer one. Threads:");
}
