// SPDX-License-Identifier: GPL-2.0
/* stat: measure a command or a running program, and report at the end. */

#include <stdlib.h>
#include <string.h>

#include "commands/commands.h"
#include "commands/stat_options.h"
#include "live/child.h"
#include "live/history.h"
#include "live/host.h"
#include "live/snapshot.h"
#include "live/start.h"
#include "live/uncore.h"
#include "live/unmeasured.h"

#define POLL_NS	(100 * NSEC_PER_MSEC)

/**
 * struct run - one run of a stat, of which -r asks for several
 * @options: the command line
 * @child: the command, if there is one
 * @number: how many runs came before
 * @device: which owns the measurements
 * @start: what they count
 * @uncore: the system-wide bundles
 * @nr_programs: how many had attached at the last snapshot
 * @began_us: on the monotonic clock
 * @began: on the wall clock, in ns
 * @history: for the noise of the final result
 * @streamed: the snapshot that ended the last interval of -I
 */
struct run {
	struct stat_options *options;
	struct child *child;
	unsigned int number;
	struct device *device;
	struct start start;
	struct uncore *uncore;
	unsigned int nr_programs;
	int64_t began_us;
	uint64_t began;
	struct history history;
	struct result *streamed;
};

static bool is_streamed(const struct run *run)
{
	return run->options->interval_ns != NEVER;
}

static uint64_t elapsed_ns(const struct run *run)
{
	return (g_get_monotonic_time() - run->began_us) * UINT64_C(1000);
}

static bool start_clock(struct run *run, GError **error)
{
	uncore_close(run->uncore);
	run->uncore = uncore_open(run->start.plan, UNCORE_SYSFS, error);
	run->began_us = g_get_monotonic_time();
	run->began = g_get_real_time() * UINT64_C(1000);
	return run->uncore;
}

/* Adds their ids to @programs. A command's descendants, which are yet to come, are 0. */
static bool find_programs(const struct run *run, GArray *programs, GError **error)
{
	char *const *pid = run->options->pids ?: (char *[]){ NULL, NULL };
	struct pmcnode_program_info program = {};

	do {
		if (!measures_command(run->options) &&
		    !device_find_program(run->device, *pid, &program, error))
			return start_prefer_mistake(&run->options->selection, error);
		g_array_append_val(programs, program.id);
	} while (*++pid);
	return true;
}

/* One plan serves all the programs. */
static bool submit(struct run *run, const GArray *programs, GError **error)
{
	static const char *const told_already[] = { NULL };
	uint64_t measurement;

	for (unsigned int i = 0; i < programs->len; i++) {
		if (run->number || i) {
			run->start.plan->notices = told_already;
			run->options->selection.verbose = false;
		}
		run->start.program = g_array_index(programs, uint64_t, i);
		if (!start_submit(&run->start, false, &measurement, error))
			return false;
	}
	return true;
}

static bool begin(struct run *run, GError **error)
{
	g_autoptr(GArray) programs = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	const struct stat_options *options = run->options;

	run->device = start_open_device(&options->selection, error);
	if (!run->device || !find_programs(run, programs, error) ||
	    !start_prepare(&run->start, run->device, &options->selection,
			   programs->len == 1 ? g_array_index(programs, uint64_t, 0) : 0, error) ||
	    !output_check_result(&options->output, run->start.description, error))
		return false;
	if (!run->number) {
		if (measures_command(options) && options->dpdk &&
		    !child_preload_dpdk(options->dpdk, error))
			return false;
		child_init(run->child);
	}
	return start_clock(run, error) && submit(run, programs, error) &&
	       (!options->command || child_spawn(run->child, options->command, error));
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
				  g_array_index(owned, uint64_t, i),
				  is_streamed(run) ? FOR_INTERVAL : SINCE_CLEAR, error))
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
	return output_stream(&run->options->output, interval, error);
}

static bool keep_interval(struct run *run, GError **error)
{
	struct result *now;

	run->device->no_samples = true;
	now = take_snapshot(run, error);
	run->device->no_samples = false;
	if (now)
		history_add(&run->history, now, elapsed_ns(run));
	return now;
}

static bool is_any_measured(struct run *run)
{
	g_autoptr(GArray) owned = device_list(run->device, PMCNODE_LIST_OWNED, 0, NULL);
	struct pmcnode_measurement info;

	for (unsigned int i = 0; owned && i < owned->len; i++)
		if (device_measurement(run->device, g_array_index(owned, uint64_t, i), &info,
				       NULL) && info.out_running)
			return true;
	return false;
}

/* Whether there is more to measure, and less than @limit_ns has passed. */
static bool goes_on(struct run *run, uint64_t limit_ns)
{
	if (elapsed_ns(run) >= limit_ns)
		return false;
	if (run->options->command)
		return run->child->pid;
	return !run->child->interrupted && is_any_measured(run);
}

static void wait_until(struct run *run, uint64_t due)
{
	uint64_t now = elapsed_ns(run);

	child_wait(run->child, MIN(due - MIN(due, now), POLL_NS));
}

/* A watch must be there before a program registers, so -D measures and then clears. */
static bool pass_delay(struct run *run, GError **error)
{
	uint64_t delay_ns = run->options->delay_ns;

	g_autoptr(GArray) owned = NULL;

	if (!delay_ns)
		return true;
	while (goes_on(run, delay_ns))
		wait_until(run, delay_ns);
	if (elapsed_ns(run) < delay_ns)
		notice("the run ended before -D had passed, so all of it is left out");

	owned = device_list(run->device, PMCNODE_LIST_OWNED, 0, error);
	for (unsigned int i = 0; owned && i < owned->len; i++)
		if (!measurement_clear(run->device, g_array_index(owned, uint64_t, i), error))
			return false;
	return owned && start_clock(run, error);
}

static bool measure(struct run *run, GError **error)
{
	uint64_t duration_ns = run->options->duration_ns, interval_ns = run->options->interval_ns;
	uint64_t due = is_streamed(run) ? interval_ns : run->history.due_ns;

	/* Repeated runs have their spread, and need no intervals. */
	if (run->options->nr_runs > 1)
		due = NEVER;
	while (goes_on(run, duration_ns)) {
		if (elapsed_ns(run) < due) {
			wait_until(run, MIN(due, duration_ns));
			continue;
		}
		if (!(is_streamed(run) ? stream_interval : keep_interval)(run, error))
			return false;

		/* If reading is slow, intervals are longer; none piles up. */
		due = is_streamed(run) ? (elapsed_ns(run) / interval_ns + 1) * interval_ns :
					 run->history.due_ns;
		child_wait(run->child, 0);
	}
	return true;
}

/* Ends the measurement, and a command that --for has cut short. */
static struct stat_outcome stop(struct run *run)
{
	const struct stat_options *options = run->options;
	struct stat_outcome outcome = {
		.command = measures_command(options) ? options->command[0] : NULL,
		.status = run->child->pid ? 0 : run->child->status,
		.dpdk = options->dpdk,
	};

	measurement_stop(run->device, 0, NULL);
	if (run->child->pid)
		child_terminate(run->child);
	else if (measures_command(options))
		outcome.daemon = child_left_behind(run->device->guardian);
	return outcome;
}

/* Why @result cannot be added to @sum, or NULL. */
static const char *unfit_run(const struct run *run, const struct result *result,
			     const struct result *sum)
{
	if (run->child->interrupted)
		return "was interrupted";
	if (run->child->status)
		return "failed";
	if (!result->threads->len)
		return "measured nothing";
	if (sum && !result_counts_alike(sum, result))
		return "had other counters, since someone took or freed one";
	return NULL;
}

/* Adds @result to @sum, which it may make. Return: whether the runs can go on. */
static bool keep_run(const struct run *run, struct result *result, struct result **sum)
{
	const char *unfit;

	child_wait(run->child, 0);
	unfit = unfit_run(run, result, *sum);
	if (unfit) {
		notice("run %u of %u %s; reporting %s", run->number + 1, run->options->nr_runs,
		       unfit, *sum ? "those before it" : "it alone");
		return false;
	}
	if (!*sum)
		*sum = result_new_like(run->start.description);
	result_add_run(*sum, result);
	return true;
}

/* @sum is that of the runs so far, or NULL. Return: whether another run is to follow. */
static bool finish(struct run *run, struct result **sum, GError **error)
{
	struct stat_outcome outcome = stop(run);
	AUTO_RESULT struct result *result = NULL;
	unsigned int nr_runs = run->options->nr_runs;

	if (is_streamed(run)) {
		if (!stream_interval(run, error))
			return false;
	} else {
		result = take_snapshot(run, error);
		if (!result)
			return false;
		if (nr_runs > 1 && keep_run(run, result, sum) && run->number + 1 < nr_runs)
			return true;
		history_apply(&run->history, result);
		if (!*sum && !output_write(&run->options->output, result, error))
			return false;
	}
	outcome.result = result ?: run->streamed;
	outcome.nr_programs = run->nr_programs;
	tell_unmeasured(&outcome);
	return false;
}

static void run_clear(struct run *run)
{
	result_free(run->streamed);
	history_clear(&run->history);
	uncore_close(run->uncore);
	start_clear(&run->start);
	device_close(run->device);
}

/* Leaves the last run's clock in @run. */
static void execute(struct run *run, GError **error)
{
	AUTO_RESULT struct result *sum = NULL;
	bool again;

	do {
		history_init(&run->history);
		again = begin(run, error) && pass_delay(run, error) && measure(run, error) &&
			finish(run, &sum, error);
		run_clear(run);
		*run = (struct run){
			run->options, run->child, run->number + 1, .began_us = run->began_us,
		};
	} while (again);

	/* The runs that went well are not lost to an error in a later one. */
	if (sum && host_is_guest())
		mark_suspect_events(sum);
	if (sum)
		output_write(&run->options->output, sum, *error ? NULL : error);
}

/* The tool's own failure is no reason to end the command before its time. */
static void let_command_finish(struct run *run)
{
	if (!run->child->pid)
		return;
	notice("measuring has stopped; the command runs on");
	while (goes_on(run, run->options->duration_ns))
		child_wait(run->child, POLL_NS);
	child_terminate(run->child);
}

int cmd_stat(int argc, char **argv)
{
	struct stat_options options;
	struct child child = {};
	struct run run = { .options = &options, .child = &child };
	GError *error = NULL;
	int status;

	if (stat_options_parse(&options, argc, argv, &error) && options.selection.dry_run)
		start_dry_run(&options.selection, options.pids ? options.pids[0] : NULL, &error);
	else if (!error)
		execute(&run, &error);
	output_close(&options.output, error ? NULL : &error);

	status = error ? report_error(error) : child.status;
	let_command_finish(&run);
	stat_options_clear(&options);
	return status;
}
