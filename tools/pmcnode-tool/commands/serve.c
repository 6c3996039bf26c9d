// SPDX-License-Identifier: GPL-2.0
/* pmcnode-tool serve: every attached program, as Prometheus metrics over HTTP. */
#include <malloc.h>

#include "commands/commands.h"
#include "serve/scrape.h"

#define DEFAULT_MAX_MIB		16
#define LARGEST_MAX_MIB		1024

static bool serve(const char *address, bool by_thread, int max_mib, GError **error)
{
	if (max_mib < 1 || max_mib > LARGEST_MAX_MIB)
		return fail_usage(error, "--max-size: %d is not from 1 to %d MiB", max_mib,
				  LARGEST_MAX_MIB);
	/* Left to itself malloc raises this, and then keeps the memory of its largest scrape. */
	mallopt(M_MMAP_THRESHOLD, 128 << 10);
	return http_serve(address, collector_new(by_thread, (size_t)max_mib << 20), error);
}

int cmd_serve(int argc, char **argv)
{
	g_autofree char *address = NULL;
	int max_mib = DEFAULT_MAX_MIB;
	gboolean by_thread = false;
	const GOptionEntry entries[] = {
		{ "listen", 'l', 0, G_OPTION_ARG_FILENAME, &address,
		  "Listen here; " DEFAULT_HOST ":" DEFAULT_PORT " by default", "[ADDRESS:]PORT" },
		{ "by-thread", 0, 0, G_OPTION_ARG_NONE, &by_thread,
		  "Give each thread its own series, and not their sum", NULL },
		{ "max-size", 0, 0, G_OPTION_ARG_INT, &max_mib,
		  "Keep a scrape to N MiB; " G_STRINGIFY(DEFAULT_MAX_MIB) " by default", "N" },
		{}
	};
	GOptionContext *context =
		command_options("Export the counts of every attached program to Prometheus, at /metrics.\n"
				"This only reads; begin measuring with 'pmcnode-tool start'.",
				entries);
	GError *error = NULL;

	if (command_parse(context, argc, argv, "give the port with --listen", &error))
		serve(address ?: DEFAULT_PORT, by_thread, max_mib, &error);
	return exit_status(error);
}
