// SPDX-License-Identifier: GPL-2.0
/* The list of spikes as CSV: a row for each, and one for each thread that lost some. */
#include "output/csv_field.h"
#include "output/formats.h"
#include "output/number.h"
#include "output/spike_list.h"

struct sheet {
	GString *text;
	char separator;
};

/* After those that say which thread it is, and before the events. */
static const char *const spike_columns[] = {
	"node", "unix_ns", "time", "cause", "suspended", "ns", SWITCHES_KEY, FAULTS_KEY,
	"clocks", "clocks.usual", "packets", "packets.usual",
};

static void add_text(struct sheet *sheet, const char *text)
{
	append_bytes(sheet->text, &sheet->separator, 1);
	if (text)
		csv_append_field(sheet->text, sheet->separator, text);
}

static void add_count(struct sheet *sheet, uint64_t count)
{
	add_text(sheet, NULL);
	if (count != NOT_COUNTED)
		append_count(sheet->text, count);
}

/* The two that every spike has are not repeated among the events. */
static bool has_own_column(const char *event)
{
	return !strcmp(event, SWITCHES_KEY) || !strcmp(event, FAULTS_KEY);
}

static void add_header(struct sheet *sheet, const struct result *result)
{
	static const char *const first[] = { "source", "program", "pid", "thread", "tid", "lost" };

	append(sheet->text, "scope");
	for (size_t i = 0; i < G_N_ELEMENTS(first); i++)
		add_text(sheet, first[i]);
	for (size_t i = 0; i < G_N_ELEMENTS(spike_columns); i++)
		add_text(sheet, spike_columns[i]);
	for (unsigned int i = 0; i < result->events->len; i++) {
		const char *event = result->events->pdata[i];
		g_autofree char *usual = g_strconcat(event, ".usual", NULL);

		if (!has_own_column(event))
			add_text(sheet, event);
		add_text(sheet, usual);
	}
	append(sheet->text, "\n");
}

static void begin_row(struct sheet *sheet, const char *scope, const struct result *result,
		      const struct thread *thread, const char *name)
{
	append(sheet->text, scope);
	add_text(sheet, result->machine.modelled ? "modelled" : "measured");
	add_text(sheet, thread->program);
	add_count(sheet, thread->pid ?: NOT_COUNTED);
	add_text(sheet, name);
	add_count(sheet, thread->tid ?: NOT_COUNTED);
}

static void add_spike(struct sheet *sheet, const struct result *result,
		      const struct listed_spike *each)
{
	const struct spike *spike = each->spike;
	const struct call *call = spike->call, *usual = spike->usual;
	g_autofree char *time = spell_time(spike->unix_ns);

	begin_row(sheet, "spike", result, each->thread, each->thread_name);
	add_count(sheet, NOT_COUNTED);
	add_text(sheet, spike->node);
	add_count(sheet, spike->unix_ns);
	add_text(sheet, time);
	add_text(sheet, each->cause.figure ? cause_names[each->cause.kind] : NULL);
	add_count(sheet, spike->partial);
	add_text(sheet, result->tsc_hz ? spell(clocks_to_ns(result, call->clocks), 0).text : NULL);
	add_count(sheet, spike->switches);
	add_count(sheet, spike->faults);
	add_count(sheet, call->clocks);
	add_count(sheet, usual ? usual->clocks : NOT_COUNTED);
	add_count(sheet, call->packets);
	add_count(sheet, usual ? usual->packets : NOT_COUNTED);
	for (unsigned int i = 0; i < result->events->len; i++) {
		if (!has_own_column(result->events->pdata[i]))
			add_count(sheet, call->events[i]);
		add_count(sheet, usual ? usual->events[i] : NOT_COUNTED);
	}
	append(sheet->text, "\n");
}

static void add_lost(struct sheet *sheet, const struct result *result, const struct thread *thread)
{
	size_t blanks = G_N_ELEMENTS(spike_columns);

	begin_row(sheet, "thread", result, thread, thread->name);
	add_count(sheet, thread->spikes_lost);
	for (unsigned int i = 0; i < result->events->len; i++)
		blanks += has_own_column(result->events->pdata[i]) ? 1 : 2;
	while (blanks--)
		add_text(sheet, NULL);
	append(sheet->text, "\n");
}

void write_spikes_csv(const struct result *result, const struct style *style, FILE *out)
{
	g_autoptr(GArray) list = spike_list(result, NULL, style->nodes.globs);
	g_autoptr(GString) text = g_string_new(NULL);
	struct sheet sheet = { text, style->separator ?: ',' };

	if (!style->continued)
		add_header(&sheet, result);
	for_each_spike(list)
		add_spike(&sheet, result, each);
	for (unsigned int i = 0; i < result->threads->len; i++) {
		const struct thread *thread = result->threads->pdata[i];

		if (thread->spikes_lost)
			add_lost(&sheet, result, thread);
	}
	fwrite(text->str, 1, text->len, out);
}
