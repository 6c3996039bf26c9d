// SPDX-License-Identifier: GPL-2.0
/* start, stop and clear: a measurement that outlives the tool. */

#include <stdlib.h>

#include "commands/commands.h"
#include "live/snapshot.h"
#include "live/start.h"

static GOptionContext *new_context(const char *summary, char **pid)
{
	GOptionContext *context = g_option_context_new(NULL);

	g_option_context_set_summary(context, summary);
	pid_add_option(context, pid);
	return context;
}

static bool parse(GOptionContext *context, int argc, char **argv,
		  char *const *pid, GError **error)
{
	uint32_t number;

	if (!parse_options(context, &argc, &argv, error))
		return false;
	if (argc > 1)
		return fail_usage(error,
				  "'%s' takes no argument such as '%s'; name the program with -p PID",
				  argv[0], argv[1]);
	return parse_pid(*pid, &number, error);
}

static bool start(const struct selection *selection, const char *pid,
		  GError **error)
{
	AUTO_DEVICE struct device *device = NULL;
	struct pmcnode_program_info program;

	if (selection->dry_run)
		return start_dry_run(selection, pid, error);
	device = start_open_device(selection, error);
	return device && device_find_program(device, pid, &program, error) &&
	       measurement_start(device, selection, program.id, true, error);
}

int cmd_start(int argc, char **argv)
{
	g_autoptr(GOptionContext) context = NULL;
	struct selection selection = {};
	g_autofree char *pid = NULL;
	GError *error = NULL;
	gboolean dpdk = false;
	const GOptionEntry entries[] = {
		{ "dpdk", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &dpdk,
		  "Changes nothing: a running program has its adapter", NULL },
		{}
	};
	bool done;

	context = new_context("Start measuring a running program afresh, until 'stop' or its end.",
			      &pid);
	selection_add_options(context, &selection);
	g_option_context_add_main_entries(context, entries, NULL);
	done = parse(context, argc, argv, &pid, &error) &&
	       start(&selection, pid, &error);
	selection_clear(&selection);
	return done ? EXIT_SUCCESS : report_error(error);
}

static bool stop(const char *pid, GError **error)
{
	AUTO_DEVICE struct device *device = device_open(error);
	uint64_t id = device ? device_find_measurement(device, pid, error) : 0;

	return id && measurement_stop(device, id, error);
}

/* Before anything was started all counts are zero, which is what was asked for. */
static bool clear(const char *pid, GError **error)
{
	AUTO_DEVICE struct device *device = device_open(error);
	g_autoptr(GArray) programs = device ? device_programs(device, error) : NULL;
	struct pmcnode_program_info program = {};

	if (!programs ||
	    ((pid || programs->len) && !device_find_program(device, pid, &program, error)))
		return false;
	if (program.measurement)
		return measurement_clear(device, program.measurement, error);
	notice("nothing has been measured yet, so there is nothing to clear");
	return true;
}

static int act(int argc, char **argv, const char *summary,
	       bool (*action)(const char *pid, GError **error))
{
	g_autofree char *pid = NULL;

	g_autoptr(GOptionContext) context = new_context(summary, &pid);
	GError *error = NULL;

	if (parse(context, argc, argv, &pid, &error) && action(pid, &error))
		return EXIT_SUCCESS;
	return report_error(error);
}

int cmd_stop(int argc, char **argv)
{
	return act(argc, argv,
		   "Stop measuring a program and give the counters back. 'show' still has its counts.",
		   stop);
}

int cmd_clear(int argc, char **argv)
{
	return act(argc, argv,
		   "Count from zero again, and forget the slowest calls. Measuring is not interrupted.",
		   clear);
}
