// SPDX-License-Identifier: GPL-2.0
/* The page's list of spikes. */
#include "output/html.h"
#include "output/number.h"
#include "output/spike_list.h"
#include "util/printable.h"

#define MAX_ROWS	200
#define MAX_OPEN_ROWS	20

static const char *const headings[] = {
	"Began (UTC)", "us", "Usual us", "Node", "Thread", "Likely Cause", "Counts",
};

static int longest_first(const void *left, const void *right)
{
	uint64_t a = ((const struct listed_spike *)left)->spike->call->clocks;
	uint64_t b = ((const struct listed_spike *)right)->spike->call->clocks;

	return (a < b) - (a > b);
}

static void put_spike(FILE *out, const struct result *result, const struct listed_spike *each)
{
	const struct spike *spike = each->spike;
	g_autofree char *counts = spell_counts(result, spike);
	g_autofree char *time = spell_time(spike->unix_ns);

	html_printf(out, "<tr><th>%s</th><td>%s</td><td>%s</td>", time,
		    spell(clocks_to_us(result, spike->call->clocks), 2).text,
		    spell(spike->usual ? clocks_to_us(result, spike->usual->clocks) : NAN, 2).text);
	html_put_name(out, "td", spike->node);
	html_put_name(out, "td", each->thread_name);
	html_printf(out, "<td class=\"key\"><i class=\"dot s%d\"></i>%s</td><td class=\"note\">%s</td></tr>\n",
		    each->cause.kind, cause_names[each->cause.kind], counts);
}

void html_spikes(const struct result *result, char **globs, FILE *out)
{
	g_autoptr(GArray) list = spike_list(result, NULL, globs);
	unsigned int count = list->len;

	if (!count)
		return;
	g_array_sort(list, longest_first);
	g_array_set_size(list, MIN(count, MAX_ROWS));
	fprintf(out, "<details%s><summary>Spikes, longest first</summary>\n",
		count <= MAX_OPEN_ROWS ? " open" : "");
	fputs("<div class=\"scroll\"><table class=\"spikes\">\n<thead><tr>", out);
	for (size_t i = 0; i < G_N_ELEMENTS(headings); i++)
		html_put_name(out, "th", headings[i]);
	fputs("</tr></thead>\n<tbody>\n", out);
	for_each_spike(list)
		put_spike(out, result, each);
	html_printf(out, "</tbody></table></div>\n<p class=\"note\">%s</p>\n", USUAL_LEGEND);
	if (count > list->len)
		fprintf(out, "<p class=\"note\">These are %u of %u; --spikes lists them all.</p>\n",
			list->len, count);
	fputs("</details>\n", out);
}
