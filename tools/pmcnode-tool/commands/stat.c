// SPDX-License-Identifier: GPL-2.0
/* stat: measure a command or a running program, and report at the end. */
#include "attach/attach.h"
#include "commands/commands.h"
#include "commands/dpdk_option.h"
#include "commands/stat_options.h"
#include "live/child.h"
#include "live/host.h"
#include "live/order.h"
#include "live/snapshot.h"
#include "live/start.h"
#include "live/uncore.h"
#include "live/unmeasured.h"
#include "result/marks.h"

#define POLL_NS	(100 * NSEC_PER_MSEC)

/* The first step between the snapshots of a run's history, and the count that doubles it. */
#define HISTORY_NS	(125 * NSEC_PER_MSEC)
#define HISTORY_FULL	16

/* For a command that --for ends to have its last words before the report. */
#define ENDING_NS	(200 * NSEC_PER_MSEC)

/**
 * struct run - one run of a stat, of which -r asks for several
 * @options: the command line
 * @child: the command, if there is one
 * @number: how many runs came before
 * @client: which owns the measurements
 * @programs: those of -p, as &struct program_info
 * @start: what they count
 * @uncore: the system-wide bundles
 * @has_programs: some had attached at the last snapshot
 * @cleared_until: the id of the last measurement that -D has cleared
 * @stopped: the run has stopped its measurements
 * @cut_short: someone else did that to one first
 * @began_ns: on the monotonic clock
 * @began: on the wall clock, in ns
 * @history: snapshots at even steps, whose intervals tell diff how steady each figure was
 * @step_ns: between those
 * @streamed: the snapshot that ended the last interval of -I
 */
struct run {
	struct stat_options *options;
	struct child *child;
	unsigned int number;
	struct client *client;
	GArray *programs;
	struct start start;
	GPtrArray *uncore;
	bool has_programs;
	uint64_t cleared_until;
	bool stopped;
	bool cut_short;
	uint64_t began_ns;
	uint64_t began;
	GPtrArray *history;
	uint64_t step_ns;
	struct result *streamed;
};

static bool is_streamed(const struct run *run)
{
	return run->options->interval_ns != NEVER;
}

static uint64_t elapsed_ns(const struct run *run)
{
	return now_ns() - run->began_ns;
}

static bool start_clock(struct run *run, GError **error)
{
	g_clear_pointer(&run->uncore, g_ptr_array_unref);
	run->uncore = uncore_open(run->start.plan, UNCORE_SYSFS, error);
	run->began_ns = now_ns();
	run->began = wall_ns();
	return run->uncore;
}

static bool find_programs(struct run *run, GError **error)
{
	char *const *pid = run->options->pids ?: (char *[]){ NULL, NULL };
	struct program_info program;
	uint32_t number;

	run->programs = g_array_new(false, false, sizeof(program));
	if (measures_command(run->options))
		return true;
	/* One wrong id is reason to touch none of the programs. */
	for (char *const *each = pid; *each; each++)
		if (!parse_pid(*each, &number, error) || !process_check(number, error))
			return start_prefer_mistake(&run->options->selection, error);
	do {
		if (!dpdk_prepare(run->options->dpdk, *pid, &run->options->selection, error))
			return false;
		if (!process_find(run->client, *pid, &program, error))
			return start_prefer_mistake(&run->options->selection, error);
		g_array_append_val(run->programs, program);
	} while (*++pid);
	return true;
}

/* One plan serves all the programs, or a command's descendants, which are yet to come. */
static bool submit(struct run *run, GError **error)
{
	unsigned int i = 0;
	uint64_t id;

	run->start.quiet = run->number;
	run->start.config->others = true;
	do {
		run->start.program = run->programs->len ? program_at(run->programs, i) : NULL;
		if (!start_submit(&run->start, false, &id, error))
			return false;
	} while (++i < run->programs->len);
	return true;
}

/* If the command turns out to open a graph, the measurer drops this for that. */
static bool run_command(struct run *run, GError **error)
{
	struct program_info process = {};
	uint64_t id;

	if (!child_spawn(run->child, run->options->command, error))
		return false;
	if (measures_command(run->options)) {
		process.pid = run->child->pid;
		run->start.program = &process;
		start_submit(&run->start, false, &id, NULL);
		run->start.program = NULL;
	}
	return true;
}

static bool begin(struct run *run, GError **error)
{
	const struct stat_options *options = run->options;

	run->client = client_new();
	run->history = g_ptr_array_new_with_free_func((GDestroyNotify)result_free);
	run->step_ns = HISTORY_NS;
	if (!find_programs(run, error) ||
	    !start_prepare(&run->start, run->client, &options->selection,
			   run->programs->len == 1 ? program_at(run->programs, 0) : NULL, error) ||
	    !output_check_result(&options->output, run->start.description, error))
		return false;
	if (!run->number) {
		if (measures_command(options) && options->dpdk &&
		    !preload_dpdk(options->dpdk, error))
			return false;
		child_init(run->child);
	}
	return start_clock(run, error) && submit(run, error) &&
	       (!options->command || run_command(run, error));
}

/* Anyone who may can clear or stop a stat's measurement, as they can any other. */
static void mark_meddling(struct run *run, const GArray *owned, struct result *result)
{
	for (unsigned int i = 0; i < owned->len; i++) {
		const struct measurement_info *info = measurement_at(owned, i);
		bool cleared_by_us = info->id <= run->cleared_until;

		run->cut_short |= !run->stopped && !info->running && !info->ended;
		if (result && info->epoch > cleared_by_us)
			result_add_mark(result, &(struct mark){ .cause = MARK_CLEARED });
	}
	if (result && run->cut_short)
		result_add_mark(result, &(struct mark){ .cause = MARK_STOPPED });
}

/* Whether @error is only that a command has just opened its graph; see run_command(). */
static bool was_replaced(struct run *run, const struct measurement_info *info, GError **error)
{
	struct measurement_info now;

	if (info->program || client_measurement(run->client, info->id, &now, NULL))
		return false;
	g_clear_error(error);
	return true;
}

static struct result *take_snapshot(struct run *run, GError **error)
{
	AUTO_RESULT struct result *result = result_new_like(run->start.description);
	g_autoptr(GArray) owned = client_own(run->client, LIST_MEASUREMENTS);

	run->has_programs = owned->len && measurement_at(owned, 0)->program;
	for (unsigned int i = 0; i < owned->len; i++)
		if (!snapshot_add(result, run->client, measurement_at(owned, i)->id,
				  is_streamed(run) ? FOR_INTERVAL : SINCE_CLEAR, error))
			return was_replaced(run, measurement_at(owned, i), error) ?
			       take_snapshot(run, error) : NULL;
	mark_meddling(run, owned, result);
	if (!owned->len) {
		result->started = run->began;
		result->elapsed_ns = elapsed_ns(run);
	}
	if (host_is_guest())
		mark_suspect_events(result);
	uncore_read(run->uncore, result);
	return g_steal_pointer(&result);
}

static bool write_interval(struct run *run, GError **error)
{
	struct result *now = take_snapshot(run, error);
	AUTO_RESULT struct result *interval = NULL;

	if (!now)
		return false;
	interval = result_since(now, run->streamed);
	result_free(run->streamed);
	run->streamed = now;
	return output_stream(&run->options->output, interval, error);
}

/* A run's length is not known ahead, so a history that is full loses every other snapshot. */
static bool add_to_history(struct run *run, GError **error)
{
	AUTO_RESULT struct result *now = NULL;

	run->client->no_samples = true;
	now = take_snapshot(run, error);
	run->client->no_samples = false;
	/* The steps begin when there is something to measure. */
	if (!now || !now->threads->len)
		return now;
	g_ptr_array_add(run->history, g_steal_pointer(&now));
	if (run->history->len == HISTORY_FULL) {
		for (unsigned int i = 0; i < HISTORY_FULL / 2; i++)
			g_ptr_array_remove_index(run->history, i);
		run->step_ns *= 2;
	}
	return true;
}

/* Notes each interval of @history in @result, the snapshot that ends the run. */
static void note_history(const GPtrArray *history, struct result *result)
{
	const struct result *then = NULL;

	for (unsigned int i = 0; i <= history->len; i++) {
		const struct result *now = i < history->len ? history->pdata[i] : result;
		AUTO_RESULT struct result *interval = NULL;

		/* What came before a clear is no part of the result. */
		if (now->started != result->started)
			continue;
		interval = result_since(now, then);
		result_add_interval(result, interval);
		then = now;
	}
}

/* Whether there is more to measure, and less than @limit_ns has passed. */
static bool goes_on(struct run *run, uint64_t limit_ns)
{
	g_autoptr(GArray) owned = NULL;
	const struct measurement_info *info;

	if (elapsed_ns(run) >= limit_ns)
		return false;
	if (run->options->command)
		return run->child->pid;
	owned = client_own(run->client, LIST_MEASUREMENTS);
	for_each_element(info, owned)
		if (info->running)
			return !run->child->interrupted;
	return false;
}

/* Return: false if there was no more to measure before @due. */
static bool wait_until(struct run *run, uint64_t due)
{
	/* A signal is taken even if reading is so slow that this is overdue. */
	do {
		uint64_t now = elapsed_ns(run);

		child_wait(run->child, MIN(due - MIN(due, now), POLL_NS));
	} while (goes_on(run, due));
	return goes_on(run, NEVER);
}

/* The measurer must be there before a program opens, so -D measures and then clears. */
static bool pass_delay(struct run *run, GError **error)
{
	g_autoptr(GArray) owned = NULL;
	const struct measurement_info *info;

	if (!run->options->delay_ns)
		return true;
	wait_until(run, run->options->delay_ns);
	if (elapsed_ns(run) < run->options->delay_ns)
		notice("the run ended before -D had passed, so all of it is left out");

	owned = client_own(run->client, LIST_MEASUREMENTS);
	for_each_element(info, owned) {
		run->cleared_until = info->id;
		if (!measurement_clear(run->client, info->id, error) &&
		    !was_replaced(run, info, error))
			return false;
	}
	return start_clock(run, error);
}

/* If reading is slow, intervals are longer; none piles up. */
static uint64_t next_interval(const struct run *run)
{
	uint64_t step = run->options->interval_ns;

	if (is_streamed(run))
		return (elapsed_ns(run) / step + 1) * step;
	/* Repeated runs have their spread, and need no intervals. */
	return run->options->nr_runs > 1 ? NEVER : elapsed_ns(run) + run->step_ns;
}

static bool measure(struct run *run, GError **error)
{
	uint64_t duration_ns = run->options->duration_ns;

	while (goes_on(run, duration_ns)) {
		uint64_t due = next_interval(run);

		if (wait_until(run, MIN(due, duration_ns)) && elapsed_ns(run) < duration_ns &&
		    !(is_streamed(run) ? write_interval : add_to_history)(run, error))
			return false;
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
	g_autoptr(GArray) owned = client_own(run->client, LIST_MEASUREMENTS);
	g_autoptr(GArray) orders = client_own(run->client, LIST_ORDERS);

	if (orders->len)
		outcome.order = *order_at(orders, 0);
	mark_meddling(run, owned, NULL);
	run->stopped = true;
	client_stop(run->client, ASK_STOP, 0, NULL);
	if (run->child->pid)
		child_terminate(run->child, run->number + 1 < options->nr_runs ? NEVER : ENDING_NS);
	else if (measures_command(options))
		outcome.daemon = child_left_behind(run->client->guardian);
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
	if (!result_nr_attached(result))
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
		if (!write_interval(run, error))
			return false;
	} else {
		result = take_snapshot(run, error);
		if (!result)
			return false;
		if (nr_runs > 1 && keep_run(run, result, sum) && run->number + 1 < nr_runs)
			return true;
		note_history(run->history, result);
		if (!*sum && !output_write(&run->options->output, result, error))
			return false;
	}
	outcome.result = result ?: run->streamed;
	outcome.has_programs = run->has_programs;
	tell_unmeasured(&outcome);
	return false;
}

static void run_clear(struct run *run)
{
	result_free(run->streamed);
	g_ptr_array_unref(run->history);
	g_clear_pointer(&run->uncore, g_ptr_array_unref);
	start_clear(&run->start);
	g_clear_pointer(&run->programs, g_array_unref);
	client_free(run->client);
}

/* Leaves the last run's clock in @run. */
static void execute(struct run *run, GError **error)
{
	AUTO_RESULT struct result *sum = NULL;
	bool again;

	do {
		again = begin(run, error) && pass_delay(run, error) && measure(run, error) &&
			finish(run, &sum, error);
		run_clear(run);
		*run = (struct run){
			run->options, run->child, run->number + 1, .began_ns = run->began_ns,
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
	if (run->child->terminated)
		notice("waiting for the command, process %d, which SIGTERM has not ended yet",
		       run->child->pid);
	else
		notice("measuring has stopped; the command runs on");
	while (goes_on(run, run->options->duration_ns))
		child_wait(run->child, POLL_NS);
	child_terminate(run->child, NEVER);
}

int cmd_stat(int argc, char **argv)
{
	static struct stat_options options;
	struct child child = {};
	struct run run = { .options = &options, .child = &child };
	GError *error = NULL;
	int status;

	if (stat_options_parse(&options, argc, argv, &error) && options.selection.dry_run)
		start_dry_run(&options.selection, options.pids ? options.pids[0] : NULL, &error);
	else if (!error)
		execute(&run, &error);
	output_close(&options.output, error ? NULL : &error);

	status = exit_status(error);
	let_command_finish(&run);
	return status ?: child.status;
}
