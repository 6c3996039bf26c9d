// SPDX-License-Identifier: GPL-2.0
/* pmcnode-tool report: a saved result or a file of intervals, on any machine. */
#include "commands/commands.h"
#include "output/output.h"
#include "output/sink.h"
#include "result/json_lines.h"

static bool report_result(struct output *output, struct saved_file *saved, GError **error)
{
	AUTO_RESULT struct result *result = saved_next(saved, error);

	return result && output_check_result(output, result, error) &&
	       output_write(output, result, error);
}

/* Only one interval is in memory at a time. */
static bool report_intervals(struct output *output, struct saved_file *saved, GError **error)
{
	for (bool first = true;; first = false) {
		AUTO_RESULT struct result *interval = saved_next(saved, error);

		if (!interval)
			return !*error;
		if ((first && !output_check_columns(output, interval, error)) ||
		    !output_stream(output, interval, error))
			return false;
	}
}

static bool report(struct output *output, int argc, char **argv, GError **error)
{
	g_autoptr(GOptionContext) context = g_option_context_new("FILE");
	const GOptionEntry entries[] = {
		{ "sum", 0, 0, G_OPTION_ARG_NONE, &output->sum,
		  "Add a file's intervals up into one result", NULL },
		{}
	};
	struct saved_file *saved;
	bool done;

	g_option_context_set_summary(context,
				     "Print a result, or the intervals of -I, that were saved with --json.\n"
				     "A FILE of - is standard input.");
	g_option_context_add_main_entries(context, entries, NULL);
	output_add_options(context, output);
	if (!parse_options_and_files(context, &argc, &argv, error))
		return false;
	if (argc != 2)
		return fail_usage(error, "report takes one FILE, as saved by 'stat --json -o FILE'");
	if (!output_check(output, error) ||
	    !sink_spares(output->file, argv[1], error))
		return false;

	saved = saved_open(argv[1], error);
	if (!saved)
		return false;
	done = saved_has_intervals(saved) ? report_intervals(output, saved, error) :
					    report_result(output, saved, error);
	saved_close(saved);
	return done;
}

int cmd_report(int argc, char **argv)
{
	struct output output = { .from_file = true };
	GError *error = NULL;

	if (!report(&output, argc, argv, &error))
		output_discard(&output);
	output_close(&output, error ? NULL : &error);
	return exit_status(error);
}
