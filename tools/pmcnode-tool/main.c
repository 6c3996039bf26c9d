// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "commands/commands.h"
#include "util/printable.h"
#include "util/spelling.h"
#include "util/util.h"

static const struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
} commands[] = {
	{ "stat", cmd_stat, "measure a command, or a running program for a while" },
	{ "start", cmd_start, "start measuring a running program, and return" },
	{ "stop", cmd_stop, "stop measuring it; the counts stay" },
	{ "clear", cmd_clear, "count from zero again" },
	{ "show", cmd_show, "print the counts since the last clear" },
	{ "spikes", cmd_spikes, "list the calls that were slower than --slower-than" },
	{ "status", cmd_status, "list attached programs and their threads" },
	{ "top", cmd_top, "watch a program's nodes live" },
	{ "report", cmd_report, "print a saved result" },
	{ "diff", cmd_diff, "compare two saved results" },
	{ "serve", cmd_serve, "export all attached programs to Prometheus" },
	{ "daemon", cmd_daemon, "hold what 'start' starts; it is run on demand" },
	{ "list", cmd_list, "list events or bundles" },
	{ "doctor", cmd_doctor, "find what stands in the way of measuring" },
};

static void usage(FILE *out)
{
	fputs("Usage: pmcnode-tool COMMAND [OPTION...]\n\n"
	      "Hardware counters for each node of a packet graph.\n\n"
	      "Commands:\n", out);
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
		fprintf(out, "  %-8s %s\n", commands[i].name, commands[i].summary);
	fputs("\n'pmcnode-tool COMMAND --help' gives a command's options.\n", out);
}

static int dispatch(int argc, char **argv)
{
	const char *name = argv[0];
	struct nearest nearest = { .typed = name };
	g_autofree char *shown = NULL;

	if (!strcmp(name, "--version") || !strcmp(name, "version")) {
		puts("pmcnode-tool " VERSION);
		return EXIT_SUCCESS;
	}
	if (!strcmp(name, "help") && argc > 1)
		return dispatch(2, (char *[]){ argv[1], (char []){ "--help" }, NULL });
	if (!strcmp(name, "--help") || !strcmp(name, "-h") ||
	    !strcmp(name, "help")) {
		usage(stdout);
		return EXIT_SUCCESS;
	}
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
		if (!strcmp(name, commands[i].name))
			return commands[i].run(argc, argv);
		nearest_consider(&nearest, commands[i].name);
	}

	shown = text_printable(name);
	notice("'%s' is not a command%s; see 'pmcnode-tool --help'", shown, nearest.hint);
	return EXIT_USAGE;
}

int main(int argc, char **argv)
{
	int status;

	/* Names follow the user's locale; numbers never do. */
	setlocale(LC_CTYPE, "");
	if (argc < 2) {
		usage(stderr);
		return EXIT_USAGE;
	}
	status = dispatch(argc - 1, argv + 1);
	if ((fflush(stdout) || ferror(stdout)) && !status) {
		notice("cannot write to standard output: %s", g_strerror(errno));
		return EXIT_FAILURE;
	}
	return status;
}
