/* SPDX-License-Identifier: GPL-2.0 */
/* The flags of perf stat: those that work here, and what to use for the rest. */
#ifndef COMMANDS_PERF_FLAGS_H
#define COMMANDS_PERF_FLAGS_H

#include "commands/stat_options.h"

/*
 * Adds perf's flags to stat's own in @context, and parses @argv, in which a short
 * option may have its value attached. What follows the options is @options->command.
 */
bool parse_as_perf_does(GOptionContext *context, int argc, char **argv,
			struct stat_options *options, GError **error);

#endif /* COMMANDS_PERF_FLAGS_H */
