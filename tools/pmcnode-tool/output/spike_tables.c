// SPDX-License-Identifier: GPL-2.0
/* Spikes in a report: a table of them by node, and the list of each. */
#include "output/section.h"
#include "util/printable.h"

#define ROW		"%-26s  %10s  %9s  %-17s  %s%*s  %s\n"
#define INDENT		4
#define THREAD_WIDTH	12

/* In HTML. */
#define MAX_ROWS	200
#define MAX_OPEN_ROWS	20

#define USUAL_LEGEND	"A spike's counts are raw; those in brackets are of its node's usual call."

static double spike_us(const struct result *result, const struct spike *spike)
{
	return spike ? clocks_to_us(result, spike->call->clocks) : NAN;
}

static double usual_us(const struct result *result, const struct spike *spike)
{
	return spike && spike->usual ? clocks_to_us(result, spike->usual->clocks) : NAN;
}

static const char *spell_limit(struct page *page, const struct result *result)
{
	if (!result->selection.slower_than_ns)
		return "calls that were slow";
	return page_text(page, "calls of more than %.10g us",
			 result->selection.slower_than_ns / 1e3);
}

void put_spike_table(const struct section *s)
{
	static const char *const headings[NR_CAUSES] = {
		"Preempted", "Page Fault", "More Packets", "More Instr.", "More Misses", "Blocked",
		"Cause Unknown",
	};
	const char *what = spell_limit(s->page, s->result);
	struct table *table = table_new(page_text(s->page, "spikes: %s, and their likely causes",
						  what), "Node");

	for_each_node(s->nodes) {
		struct spike_tally tally = tally_spikes(s->result, s->thread, node->name);

		if (!node->spikes && !tally.kept)
			continue;
		table_add_row(table, node->name);
		table_add_count(under(table, "Spikes"), MAX(node->spikes, tally.kept));
		table_add_count(under(table, "Kept"), tally.kept);
		table_add_number(under(table, "Longest us"), spike_us(s->result, tally.longest), 2);
		table_add_number(under(table, "Usual us"), usual_us(s->result, tally.longest), 2);
		for (int cause = 0; cause < NR_CAUSES; cause++)
			table_add_count(under(table, "%s", headings[cause]), tally.causes[cause]);
	}
	table_add_footer(table, "The columns after Kept are of the kept ones. --spikes lists each.");
	page_table(s->page, table);
	if (s->thread->keeps_spikes && !thread_nr_spikes(s->thread))
		notes_add(s->notes, "Spikes: no %s were seen.", what);
}

static int longest_first(const void *left, const void *right)
{
	const struct listed_spike *a = left, *b = right;

	return larger_first(a->spike->call->clocks, b->spike->call->clocks);
}

void html_spikes(const struct section *s)
{
	g_autoptr(GArray) list = spike_list(s->result, s->output->nodes.globs);
	unsigned int count = list->len;
	struct table *table;

	if (!count)
		return;
	g_array_sort(list, longest_first);
	g_array_set_size(list, MIN(count, MAX_ROWS));
	table = table_new(count == list->len ? "" :
			  page_text(s->page, "These are %u of %u; --spikes lists them all.",
				    list->len, count), "Began (UTC)");
	for_each_listed(list) {
		table_add_row(table, spell_time(each->spike->unix_ns).text);
		table_add_number(under(table, "us"), spike_us(s->result, each->spike), 2);
		table_add_number(under(table, "Usual us"), usual_us(s->result, each->spike), 2);
		table_add_word(under(table, "Node"), each->spike->node);
		table_add_word(under(table, "Thread"), each->thread_name);
		table_add_word(under(table, "Likely Cause"), cause_names[each->cause]);
		table_add_word(under(table, "Counts"),
			       spell_counts(s->page, s->result, each->spike));
	}
	table_add_footer(table, USUAL_LEGEND);
	page_section(s->page, "Spikes, longest first", count <= MAX_OPEN_ROWS);
	html(s->page, "<div class=\"spikes\">");
	page_table(s->page, table);
	html(s->page, "</div>");
	page_end_section(s->page);
}

static void print_spike(struct page *page, const struct result *result,
			const struct listed_spike *each, int thread_width)
{
	const char *thread = page_text(page, "%s", each->thread_name);
	g_autoptr(GString) counts = g_string_new(NULL);

	fprintf(page->out, ROW, spell_time(each->spike->unix_ns).text,
		spell(spike_us(result, each->spike), 2).text,
		spell(usual_us(result, each->spike), 2).text, cause_names[each->cause], thread,
		MAX(thread_width - (int)text_width(thread), 0), "",
		page_text(page, "%s", each->spike->node));
	text_wrap(counts, spell_counts(page, result, each->spike),
		  MAX(page->width, 2 * INDENT) - INDENT);
	for (char *rest = counts->str; *rest;)
		fprintf(page->out, "%*s%s\n", INDENT, "", strsep(&rest, "\n"));
}

void write_spikes(const struct result *result, const struct output *output, FILE *out)
{
	g_autoptr(GArray) list = spike_list(result, output->nodes.globs);
	AUTO_METRICS struct metrics *metrics = metrics_new(result);
	struct page page = page_for_terminal(out, output->width);
	int width = THREAD_WIDTH;

	for_each_thread(result->threads)
		width = MAX(width, (int)strlen(thread->name));
	for_each_listed(list)
		width = MAX(width, (int)strlen(each->thread_name));

	/* The summary of a first interval would not hold for the rest. */
	if (!output->stream)
		page_lines(&page, "note", notes_summary(result));
	if (!output->continued) {
		if (result->machine.modelled)
			page_line(&page, "alert", MODELLED_NOTICE);
		page_line(&page, "note",
			  page_text(&page, "Spikes: %s. " USUAL_LEGEND,
				    spell_limit(&page, result)));
		page_gap(&page);
		if (list->len || output->stream)
			fprintf(out, ROW, "Began (UTC)", "us", "Usual us", "Likely Cause", "Thread",
				width - (int)strlen("Thread"), "", "Node");
		else
			page_line(&page, "", "There is none to list.");
	}
	for_each_listed(list)
		print_spike(&page, result, each, width);
	page_lines(&page, "alert", notes_warnings(result, metrics));
	page_finish(&page);
}
