// SPDX-License-Identifier: GPL-2.0
/* pmcnode-tool diff: what changed between two saved results. */
#include "commands/commands.h"
#include "diff/comparison.h"
#include "output/output.h"
#include "output/sink.h"

#define EXIT_REGRESSION	3

/* Return: whether @text is a number from 0 up, perhaps followed by @unit. */
static bool parse_amount(const char *text, const char *unit, double *amount)
{
	char *end;

	*amount = g_ascii_strtod(text, &end);
	return end != text && (!*end || !strcmp(end, unit)) && isfinite(*amount) && *amount >= 0;
}

/* Leaves the two files in @argv. */
static bool parse(struct gate *gate, struct output *output, int argc, char **argv, GError **error)
{
	g_autofree char *percent = NULL, *floor = NULL;
	g_autoptr(GOptionContext) context = g_option_context_new("OLD NEW");
	const GOptionEntry entries[] = {
		{ "metric", 'm', 0, G_OPTION_ARG_FILENAME, &gate->metric,
		  "Compare this event or column, or clocks; cycles by default", "NAME" },
		{ "fail-above", 0, 0, G_OPTION_ARG_FILENAME, &percent,
		  "Exit 3 if the total or a node got worse by this and the noise", "PERCENT" },
		{ "floor", 0, 0, G_OPTION_ARG_FILENAME, &floor,
		  "Never fail a change of less than this, in the metric's unit", "X" },
		{ "more-is-better", 0, 0, G_OPTION_ARG_NONE, &gate->more_is_better,
		  "Fail on a fall, for a column of your own", NULL },
		{ "packets-at", 0, 0, G_OPTION_ARG_FILENAME, &output->packets_at,
		  PACKETS_AT_HELP, "GLOB" },
		{ "node", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &output->nodes.globs,
		  "Compare only nodes that match, such as 'ip4-*'; may be repeated", "GLOB" },
		{ "per-thread", 0, 0, G_OPTION_ARG_NONE, &output->per_thread,
		  "Show each thread's changes, as well as their sum", NULL },
		{ "html", 0, 0, G_OPTION_ARG_NONE, &output->html,
		  "Write one self-contained page", NULL },
		{ "json", 0, 0, G_OPTION_ARG_NONE, &output->json,
		  "Write JSON", NULL },
		{ "output", 'o', 0, G_OPTION_ARG_FILENAME, &output->file,
		  "Write to FILE; .json or .html implies that format", "FILE" },
		{ "width", 0, 0, G_OPTION_ARG_INT, &output->width,
		  "Fit tables to N columns", "N" },
		{}
	};

	g_option_context_set_summary(context,
				     "Compare two results that were saved with --json, in total and node by node.");
	g_option_context_add_main_entries(context, entries, NULL);
	if (!parse_options_and_files(context, &argc, &argv, error))
		return false;
	if (argc != 3)
		return fail_usage(error, "diff takes two files, OLD and NEW, as saved by 'stat --json -o FILE'");
	if (!strcmp(argv[1], "-") && !strcmp(argv[2], "-"))
		return fail_usage(error, "only one of OLD and NEW can be standard input");
	if (percent && !parse_amount(percent, "%", &gate->percent))
		return fail_usage(error, "--fail-above: '%s' is not a percentage from 0 up; write it as 5%%",
				  percent);
	if (floor && !parse_amount(floor, "", &gate->floor))
		return fail_usage(error, "--floor: '%s' is not a number from 0 up; give it in the metric's unit, as 0.5 for half a cycle a packet",
				  floor);
	if (gate->more_is_better && !gate->metric)
		return fail_usage(error, "--more-is-better needs the --metric of which it is so");
	gate->globs = output->nodes.globs;
	if (!output_check(output, error))
		return false;
	if (output->csv || output->folded)
		return fail_usage(error, "-o: diff writes tables, JSON or HTML, not CSV; name another file than '%s'",
				  output->file);
	return sink_spares(output->file, argv[1], error) &&
	       sink_spares(output->file, argv[2], error);
}

static struct result *load(const char *file, const struct output *output, GError **error)
{
	struct result *result = result_load(file, error);

	if (!result || !output->packets_at)
		return result;
	result->selection.packets_at = output->packets_at;
	if (check_packets_at(result, error))
		return result;
	g_prefix_error(error, "%s: ", file);
	result_free(result);
	return NULL;
}

static bool write_comparison(const struct comparison *c,
			     const struct output *output, GError **error)
{
	struct sink *sink = sink_open(output->file, error);

	if (!sink)
		return false;
	if (output->json) {
		comparison_write_json(c, output->per_thread, sink->out);
	} else {
		const struct thread *all = c->new.totals->threads->pdata[0];
		struct page page = output->html ?
			page_for_browser(sink->out, all->program, "what changed") :
			page_for_terminal(sink->out, output->width);

		comparison_write(c, output->per_thread, &page);
		page_finish(&page);
	}
	return sink_close(sink, error);
}

int cmd_diff(int argc, char **argv)
{
	static struct gate gate = { .percent = NAN };
	static struct output output;
	AUTO_RESULT struct result *old = NULL;
	AUTO_RESULT struct result *new = NULL;
	struct comparison *c = NULL;
	GError *error = NULL;
	bool failed;

	if (parse(&gate, &output, argc, argv, &error))
		old = load(argv[1], &output, &error);
	if (old)
		new = load(argv[2], &output, &error);
	if (new)
		c = comparison_new(old, argv[1], new, argv[2], gate, &error);
	if (!c)
		return report_error(error);
	failed = write_comparison(c, &output, &error) && comparison_count_failures(c);
	comparison_free(c);
	return failed ? EXIT_REGRESSION : exit_status(error);
}
