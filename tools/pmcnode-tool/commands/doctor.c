// SPDX-License-Identifier: GPL-2.0
/* doctor: what can be measured here, and how to get the rest. */

#include "commands/commands.h"
#include "doctor/diagnosis.h"
#include "live/selection.h"

int cmd_doctor(int argc, char **argv)
{
	static const char summary[] =
		"Try each back end, and say what works here and how to get the rest. Exits 1\n"
		"unless hardware events can be counted, or with --backend unless that works.";
	gboolean test = false, pause_watchdog = false;
	g_autofree char *backend = NULL;
	const GOptionEntry entries[] = {
		{ "backend", 0, 0, G_OPTION_ARG_FILENAME, &backend,
		  "Judge or test only this one", "module|perf|clocks" },
		{ "self-test", 0, 0, G_OPTION_ARG_NONE, &test,
		  "Count loops of known length, and report", NULL },
		{ "pause-watchdog", 0, 0, G_OPTION_ARG_NONE, &pause_watchdog,
		  "Switch the NMI watchdog off, to test its counter too", NULL },
		{}
	};
	static struct survey survey = { .root = "/" };
	GError *error = NULL;
	bool well;

	if (command_parse(command_options(summary, entries), argc, argv, "it has only options",
			  &error) && pause_watchdog && !test)
		fail_usage(&error, "--pause-watchdog goes with --self-test");
	if (error || !parse_backend(&survey.wanted, backend, &error))
		return report_error(error);

	if (test) {
		well = self_test(&survey, pause_watchdog, &error);
	} else {
		survey_live(&survey);
		well = !diagnose(&survey, stdout);
	}
	fflush(stdout);
	return exit_status(error) ?: !well;
}
