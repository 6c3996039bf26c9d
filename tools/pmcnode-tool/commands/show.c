// SPDX-License-Identifier: GPL-2.0
/* show: reading a measurement that another command started. */

#include <stdlib.h>

#include "commands/commands.h"
#include "live/snapshot.h"
#include "output/output.h"

static bool parse(GOptionContext *context, int argc, char **argv, char *const *pid,
		  GError **error)
{
	uint32_t number;

	if (!parse_options(context, &argc, &argv, error))
		return false;
	if (argc > 1)
		return fail_usage(error,
				  "'%s' takes no argument such as '%s'; name the program with -p PID, or read a file with 'report'",
				  argv[0], argv[1]);
	return parse_pid(*pid, &number, error);
}

static bool show(struct output *output, const char *pid, GError **error)
{
	AUTO_DEVICE struct device *device = device_open(error);
	AUTO_RESULT struct result *result = NULL;
	uint64_t id = device ? device_find_measurement(device, pid, error) : 0;

	if (id)
		result = measurement_read(device, id, SINCE_CLEAR, error);
	return result && output_check_result(output, result, error) &&
	       output_write(output, result, error);
}

int cmd_show(int argc, char **argv)
{
	g_autoptr(GOptionContext) context = g_option_context_new(NULL);
	g_autofree char *pid = NULL;
	struct output output = {};
	GError *error = NULL;

	g_option_context_set_summary(context,
				     "Print a program's counts since the last 'clear', running or stopped.");
	pid_add_option(context, &pid);
	output_add_options(context, &output);
	if (parse(context, argc, argv, &pid, &error) && output_check(&output, &error))
		show(&output, pid, &error);
	output_close(&output, error ? NULL : &error);
	return error ? report_error(error) : EXIT_SUCCESS;
}
