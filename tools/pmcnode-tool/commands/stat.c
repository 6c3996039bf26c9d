// SPDX-License-Identifier: GPL-2.0
/* stat: measure a command or a running program, and report at the end. */

#include <stdlib.h>
#include <string.h>

#include "commands/commands.h"
#include "live/child.h"
#include "live/history.h"
#include "live/host.h"
#include "live/snapshot.h"
#include "live/start.h"
#include "live/uncore.h"
#include "live/unmeasured.h"
#include "output/output.h"

#define NEVER		UINT64_MAX
#define POLL_NS		(100 * NSEC_PER_MSEC)
#define MIN_INTERVAL_NS	(10 * NSEC_PER_MSEC)

/**
 * struct run - one stat
 * @selection: SELECT
 * @output: OUTPUT
 * @pid: -p
 * @duration: --for
 * @interval: -I
 * @dpdk: --dpdk
 * @command: what to run, or NULL
 * @duration_ns: or NEVER
 * @interval_ns: or NEVER
 * @device: which owns the measurements
 * @start: what they count
 * @measurement: with no @command, the one
 * @uncore: the system-wide bundles
 * @child: @command, running
 * @nr_programs: how many had attached at the last snapshot
 * @began_us: on the monotonic clock
 * @began: on the wall clock, in ns
 * @history: for the noise of the final result
 * @streamed: the snapshot that ended the last interval of -I
 */
struct run {
	struct selection selection;
	struct output output;
	char *pid;
	char *duration;
	char *interval;
	gboolean dpdk;
	char **command;
	uint64_t duration_ns;
	uint64_t interval_ns;

	struct device *device;
	struct start start;
	uint64_t measurement;
	struct uncore *uncore;
	struct child child;
	unsigned int nr_programs;
	int64_t began_us;
	uint64_t began;
	struct history history;
	struct result *streamed;
};

static bool check_options(struct run *run, GError **error)
{
	uint32_t pid;

	if (run->command && run->pid)
		return fail_usage(error,
				  "give either -p PID, for a running program, or a command to run, not both");
	if (run->duration &&
	    !parse_duration("--for", run->duration, &run->duration_ns, error))
		return false;
	if (run->interval &&
	    !parse_duration("-I", run->interval, &run->interval_ns, error))
		return false;
	if (run->interval_ns < MIN_INTERVAL_NS)
		return fail_usage(error, "-I: '%s' is less than 10ms", run->interval);
	return parse_pid(run->pid, &pid, error) &&
	       output_check(&run->output, error) &&
	       (!run->interval || output_check_stream(&run->output, error));
}

static bool parse(struct run *run, int argc, char **argv, GError **error)
{
	g_autoptr(GOptionContext) context = g_option_context_new("[-- COMMAND...]");
	const GOptionEntry entries[] = {
		{ "for", 0, 0, G_OPTION_ARG_FILENAME, &run->duration,
		  "Stop after this long, and end a command with SIGTERM", "TIME" },
		{ "interval", 'I', 0, G_OPTION_ARG_FILENAME, &run->interval,
		  "Report each interval of this length, not the whole", "TIME" },
		{ "dpdk", 0, 0, G_OPTION_ARG_NONE, &run->dpdk,
		  "Measure the rte_graph nodes of an unmodified DPDK command", NULL },
		{}
	};

	g_option_context_set_summary(context,
				     "Run a command and measure each program that attaches among its descendants,\n"
				     "or measure a running program until --for, Ctrl-C or its end.");
	g_option_context_set_strict_posix(context, true);
	selection_add_options(context, &run->selection);
	pid_add_option(context, &run->pid);
	g_option_context_add_main_entries(context, entries, NULL);
	output_add_options(context, &run->output);
	if (!parse_options(context, &argc, &argv, error))
		return false;

	/* The parser leaves the "--" in if an option comes after it. */
	argv += argc > 1 && !strcmp(argv[1], "--") ? 2 : 1;
	if (*argv)
		run->command = argv;
	return check_options(run, error);
}

static uint64_t elapsed_ns(const struct run *run)
{
	return (g_get_monotonic_time() - run->began_us) * UINT64_C(1000);
}

static bool begin(struct run *run, GError **error)
{
	struct pmcnode_program_info program = {};

	run->device = start_open_device(&run->selection, error);
	if (!run->device)
		return false;
	if (!run->command && !device_find_program(run->device, run->pid, &program, error))
		return start_prefer_mistake(&run->selection, error);
	if (!start_prepare(&run->start, run->device, &run->selection, program.id, error) ||
	    !output_check_result(&run->output, run->start.description, error))
		return false;
	if (run->command && run->dpdk && !child_preload_dpdk(error))
		return false;

	child_init(&run->child);
	run->uncore = uncore_open(run->start.plan, UNCORE_SYSFS, error);
	if (!run->uncore || !start_submit(&run->start, false, &run->measurement, error))
		return false;
	run->began_us = g_get_monotonic_time();
	run->began = g_get_real_time() * UINT64_C(1000);
	return !run->command || child_spawn(&run->child, run->command, error);
}

static struct result *take_snapshot(struct run *run, GError **error)
{
	AUTO_RESULT struct result *result = result_new_like(run->start.description);
	g_autoptr(GArray) owned = NULL;

	owned = device_list(run->device, PMCNODE_LIST_OWNED, 0, error);
	if (!owned)
		return NULL;
	run->nr_programs = owned->len;
	for (unsigned int i = 0; i < owned->len; i++)
		if (!snapshot_add(result, run->device,
				  g_array_index(owned, uint64_t, i), SINCE_CLEAR,
				  error))
			return NULL;
	if (!owned->len) {
		result->started = run->began;
		result->elapsed_ns = elapsed_ns(run);
	}
	if (host_is_guest())
		mark_suspect_events(result);
	uncore_read(run->uncore, result);
	return g_steal_pointer(&result);
}

static bool stream_interval(struct run *run, GError **error)
{
	AUTO_RESULT struct result *interval = NULL;
	struct result *now = take_snapshot(run, error);

	if (!now)
		return false;
	interval = result_since(now, run->streamed);
	result_free(run->streamed);
	run->streamed = now;
	return output_stream(&run->output, interval, error);
}

static bool keep_interval(struct run *run, GError **error)
{
	struct result *now = take_snapshot(run, error);

	if (now)
		history_add(&run->history, now, elapsed_ns(run));
	return now;
}

static bool goes_on(struct run *run)
{
	struct pmcnode_measurement info;

	if (elapsed_ns(run) >= run->duration_ns)
		return false;
	if (run->command)
		return run->child.pid;
	return !run->child.interrupted &&
	       device_measurement(run->device, run->measurement, &info, NULL) &&
	       info.out_running;
}

static bool measure(struct run *run, GError **error)
{
	uint64_t due = run->interval ? run->interval_ns : run->history.due_ns;
	uint64_t now, wake;

	while (goes_on(run)) {
		now = elapsed_ns(run);
		if (now < due) {
			wake = MIN(MIN(due, run->duration_ns), now + POLL_NS);
			child_wait(&run->child, wake - MIN(wake, now));
			continue;
		}
		if (!(run->interval ? stream_interval : keep_interval)(run, error))
			return false;

		/* If reading is slow, intervals are longer; none piles up. */
		now = elapsed_ns(run);
		due = run->interval ? (now / run->interval_ns + 1) * run->interval_ns :
				      run->history.due_ns;
		child_wait(&run->child, 0);
	}
	return true;
}

static bool finish(struct run *run, GError **error)
{
	AUTO_RESULT struct result *result = NULL;
	struct stat_outcome outcome = {
		.command = run->command ? run->command[0] : NULL,
		.status = run->child.status,
		.dpdk = run->dpdk,
	};

	measurement_stop(run->device, 0, NULL);
	if (run->child.pid)
		child_terminate(&run->child);
	else if (run->command)
		outcome.daemon = child_left_behind(run->device->guardian);

	if (run->interval) {
		if (!stream_interval(run, error))
			return false;
	} else {
		result = take_snapshot(run, error);
		if (!result)
			return false;
		history_apply(&run->history, result);
		if (!output_write(&run->output, result, error))
			return false;
	}
	outcome.result = result ?: run->streamed;
	outcome.nr_programs = run->nr_programs;
	tell_unmeasured(&outcome);
	return true;
}

/* The tool's own failure is no reason to end the command before its time. */
static void let_command_finish(struct run *run)
{
	if (!run->child.pid)
		return;
	notice("measuring has stopped; the command runs on");
	while (goes_on(run))
		child_wait(&run->child, POLL_NS);
	child_terminate(&run->child);
}

static bool execute(struct run *run, GError **error)
{
	if (run->selection.dry_run)
		return start_dry_run(&run->selection, run->pid, error);
	return begin(run, error) && measure(run, error) && finish(run, error);
}

int cmd_stat(int argc, char **argv)
{
	struct run run = { .duration_ns = NEVER, .interval_ns = NEVER };
	GError *error = NULL;
	int status;

	history_init(&run.history);
	if (parse(&run, argc, argv, &error))
		execute(&run, &error);
	output_close(&run.output, error ? NULL : &error);

	result_free(run.streamed);
	history_clear(&run.history);
	uncore_close(run.uncore);
	start_clear(&run.start);
	device_close(run.device);
	selection_clear(&run.selection);
	g_free(run.pid);
	g_free(run.duration);
	g_free(run.interval);

	status = error ? report_error(error) : run.child.status;
	let_command_finish(&run);
	return status;
}
