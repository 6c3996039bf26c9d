// SPDX-License-Identifier: GPL-2.0
/* doctor: what stands between this machine and a measurement. */

#include <stdlib.h>

#include "commands/commands.h"
#include "doctor/diagnosis.h"

static bool parse(int argc, char **argv, gboolean *test, gboolean *pause_watchdog,
		  GError **error)
{
	g_autoptr(GOptionContext) context = g_option_context_new(NULL);
	const GOptionEntry entries[] = {
		{ "self-test", 0, 0, G_OPTION_ARG_NONE, test,
		  "Count loops of known length on each counter, and report", NULL },
		{ "pause-watchdog", 0, 0, G_OPTION_ARG_NONE, pause_watchdog,
		  "Switch the NMI watchdog off, to test its counter too", NULL },
		{}
	};

	g_option_context_set_summary(context,
				     "Find what stands between this machine and a measurement, and the command\n"
				     "that mends each thing. Exits 1 if something does.");
	g_option_context_add_main_entries(context, entries, NULL);
	if (!parse_options(context, &argc, &argv, error))
		return false;
	if (argc > 1)
		return fail_usage(error, "'doctor' takes no argument such as '%s'",
				  argv[1]);
	if (*pause_watchdog && !*test)
		return fail_usage(error, "--pause-watchdog goes with --self-test");
	return true;
}

int cmd_doctor(int argc, char **argv)
{
	gboolean test = false, pause_watchdog = false;
	struct survey survey = {};
	GError *error = NULL;
	bool well;

	if (!parse(argc, argv, &test, &pause_watchdog, &error))
		return report_error(error);

	survey_files(&survey, "/", g_get_user_name());
	if (test) {
		well = self_test(&survey, pause_watchdog, &error);
	} else {
		survey_live(&survey);
		well = !diagnose(&survey, stdout);
	}
	survey_clear(&survey);
	fflush(stdout);
	if (error)
		return report_error(error);
	return well ? EXIT_SUCCESS : EXIT_FAILURE;
}
