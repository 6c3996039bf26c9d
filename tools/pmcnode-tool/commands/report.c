// SPDX-License-Identifier: GPL-2.0
/* pmcnode-tool report: a saved result, on any machine. */
#include <stdlib.h>

#include "commands/commands.h"
#include "output/output.h"
#include "output/sink.h"

static bool report(struct output *output, int argc, char **argv, GError **error)
{
	g_autoptr(GOptionContext) context = g_option_context_new("FILE");
	AUTO_RESULT struct result *result = NULL;

	g_option_context_set_summary(context,
				     "Print a result that was saved with --json. A FILE of - is standard input.");
	output_add_options(context, output);
	if (!parse_options_and_files(context, &argc, &argv, error))
		return false;
	if (argc != 2)
		return fail_usage(error, "report takes one FILE, as saved by 'stat --json -o FILE'");
	if (!output_check(output, error) ||
	    !sink_spares(output->file, argv[1], error))
		return false;

	result = result_load(argv[1], error);
	return result && output_check_result(output, result, error) &&
	       output_write(output, result, error);
}

int cmd_report(int argc, char **argv)
{
	struct output output = {};
	GError *error = NULL;
	bool ok = report(&output, argc, argv, &error);

	output_close(&output, NULL);
	return ok ? EXIT_SUCCESS : report_error(error);
}
