// SPDX-License-Identifier: GPL-2.0
#include "attach/attach.h"
#include "commands/dpdk_option.h"
#include "live/start.h"
#include "measure/helper.h"

/* GLib gives the callback of a main entry no data of its own. */
static const char **chosen;

static gboolean choose(const char *option, const char *what, void *data G_GNUC_UNUSED,
		       GError **error)
{
	*chosen = g_intern_string(what ?: "");
	return !**chosen || !strcmp(what, "graph") || !strcmp(what, "ports") ||
	       fail_usage(error, "%s: '%s' is neither graph nor ports", option, what);
}

void dpdk_add_option(GOptionContext *context, const char **what)
{
	const GOptionEntry entries[] = {
		{ "dpdk", 0, G_OPTION_FLAG_OPTIONAL_ARG, G_OPTION_ARG_CALLBACK, choose,
		  "Measure an unmodified DPDK program: its graph or its ports. --dpdk alone takes the graph if there is one",
		  "graph|ports" },
		{}
	};

	chosen = what;
	g_option_context_add_main_entries(context, entries, NULL);
}

bool dpdk_prepare(const char *what, const char *pid, const struct selection *selection,
		  GError **error)
{
	g_autoptr(GArray) helpers = NULL;
	g_autoptr(GError) problem = NULL;
	uint32_t number;

	if (!pid)
		return true;
	if (!parse_pid(pid, &number, error))
		return false;
	if (!process_check(number, error))
		return start_prefer_mistake(selection, error);
	helpers = helpers_find(number);
	if (!helpers->len && !what && attach_hint(number))
		notice("process %u has no nodes, but %s", number, attach_hint(number));
	if (helpers->len || !what)
		return true;

	/* A mistake in the command line is no reason to touch the program. */
	start_prefer_mistake(selection, &problem);
	if (!problem && attach_dpdk(number, what, &problem))
		return true;
	if (problem->code == EXIT_USAGE || !attach_hint(number)) {
		g_propagate_error(error, g_steal_pointer(&problem));
		return false;
	}
	return fail(error,
		    "%s. Without --dpdk, 'stat -p %u' gives each thread's totals, and with --profile its profile",
		    problem->message, number);
}
