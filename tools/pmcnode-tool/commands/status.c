// SPDX-License-Identifier: GPL-2.0
/* status: attached programs and their threads, standing orders, and ended programs. */

#include <inttypes.h>

#include "commands/commands.h"
#include "live/order.h"
#include "live/outsiders.h"
#include "live/programs.h"
#include "live/refusal.h"
#include "live/saved.h"
#include "measure/process.h"
#include "result/json_put.h"
#include "util/printable.h"

/* @selection is what its latest measurement, @info, counts; or NULL if it has none. */
static void print_status(const struct program_info *program, const GArray *threads,
			 const struct measurement_info *info, const char *selection)
{
	const struct thread_info *thread;

	printf("%s: %u node%s, %u thread%s, ", program->label, program->nr_nodes,
	       plural(program->nr_nodes), threads->len, plural(threads->len));
	if (program->unreadable)
		puts("measured by another user, or by a command that is stopped");
	else if (!selection)
		puts("not measured");
	else
		printf("%s %s for %.1f s\n", info->running ? "measuring" : "stopped after measuring",
		       selection, (double)info->elapsed_ns / NSEC_PER_SEC);

	if (threads->len)
		printf("  %5s  %8s  %4s  %-8s  %s\n", "Index", "TID", "CPU",
		       "Measured", "Thread");
	for_each_element(thread, threads) {
		g_autofree char *name = text_printable(thread->name);

		printf("  %5u  %8u  %4u  %-8s  %s\n", thread->index, thread->tid,
		       task_last_cpu(program->pid, thread->tid), thread->measured ? "yes" : "no",
		       name);
	}
}

static void print_ended(const struct program_info *program, const struct measurement_info *info,
			const char *selection)
{
	g_autoptr(GDateTime) end =
		g_date_time_new_from_unix_local((info->started + info->elapsed_ns) / NSEC_PER_SEC);
	g_autofree char *when = g_date_time_format(end, "%F %T");

	printf("%s: ended; measured %s for %.1f s, until %s\n", program->label,
	       selection, (double)info->elapsed_ns / NSEC_PER_SEC, when);
}

static void put_program(struct writer *json, const struct program_info *program,
			const GArray *threads, const struct measurement_info *info,
			const char *selection)
{
	const struct thread_info *thread;

	put_object(json, NULL);
	put_string(json, "name", program->name);
	put_count(json, "pid", program->pid);
	put_count(json, "nodes", program->nr_nodes);
	if (selection) {
		put_object(json, "measurement");
		put_flag(json, "running", info->running);
		put_string(json, "selection", selection);
		put_flag(json, "by_order", info->order);
		put_count(json, "started_unix_ns", info->started);
		put_count(json, "elapsed_ns", info->elapsed_ns);
		put_end(json);
	} else {
		put_string(json, "measurement", NULL);
	}

	put_array(json, "threads");
	for_each_element(thread, threads) {
		put_object(json, NULL);
		put_string(json, "name", thread->name);
		put_count(json, "index", thread->index);
		put_count(json, "tid", thread->tid);
		put_count(json, "cpu", task_last_cpu(program->pid, thread->tid));
		put_flag(json, "measured", thread->measured);
		put_end(json);
	}
	put_end(json);
	put_end(json);
}

/* As text, unless there is a writer of @json. */
static void list_programs(struct client *client, const GArray *programs, bool ended,
			  struct writer *json)
{
	const struct program_info *program;

	if (json)
		put_array(json, ended ? "ended" : "programs");
	for_each_element(program, programs) {
		const GArray *threads = program_threads(client, program->id);
		g_autofree char *selection = NULL;
		struct measurement_info info;

		if (client_measurement(client, program->measurement, &info, NULL))
			selection = client_selection(client, program->measurement);
		/* It has been removed since it was listed. */
		if (ended && !selection)
			continue;
		if (json)
			put_program(json, program, threads, &info, selection);
		else if (ended)
			print_ended(program, &info, selection);
		else
			print_status(program, threads, &info, selection);
	}
	if (json)
		put_end(json);
}

static void print_order(const struct order_info *order, const char *selection)
{
	g_autofree char *name = text_printable(order->name);

	printf("Standing order for %s: %s; %" PRIu64 " program%s measured so far\n", name,
	       selection, order->nr_measured, plural(order->nr_measured));
	if (order->nr_failed)
		printf("  %" PRIu64 " could not be measured; the last time, %s\n", order->nr_failed,
		       why_unmeasured(order->error));
}

static void put_order(struct writer *json, const struct order_info *order, const char *selection)
{
	put_object(json, NULL);
	put_string(json, "name", order->name);
	put_string(json, "selection", selection);
	put_flag(json, "in_container", false);
	put_count(json, "measured", order->nr_measured);
	put_count(json, "failed", order->nr_failed);
	put_end(json);
}

static void list_orders(struct client *client, struct writer *json)
{
	g_autoptr(GArray) orders = orders_list(client);
	const struct order_info *order;

	if (json)
		put_array(json, "orders");
	for_each_element(order, orders) {
		g_autofree char *selection = client_selection(client, order->id);

		if (selection && json)
			put_order(json, order, selection);
		else if (selection)
			print_order(order, selection);
	}
	if (json)
		put_end(json);
}

/* All that -p leaves out. Outsiders go to standard error, which keeps --json whole. */
static void list_rest(struct client *client, const GArray *programs, GArray *outsiders,
		      struct writer *json)
{
	g_autoptr(GArray) ended = programs_ended(client, 0, programs);
	uint64_t nr_removed = saved_nr_removed(client->saved);
	const struct outsider *outsider;

	outsiders_search(outsiders, 0);
	for_each_element(outsider, outsiders) {
		g_autofree char *advice = outsider_advice(outsider);

		notice("%s", advice);
	}
	list_orders(client, json);
	list_programs(client, ended, true, json);
	if (json)
		put_count(json, "ended_removed", nr_removed);
	else if (nr_removed)
		printf("%" PRIu64 " older run%s removed, to keep to %u of a name, %u in all and %u MiB\n",
		       nr_removed, nr_removed == 1 ? " was" : "s were", SAVED_PER_NAME, SAVED_RUNS,
		       SAVED_MIB);
}

static void list_all(const char *pid, bool as_json, GError **error)
{
	AUTO_CLIENT struct client *client = client_new();
	g_autoptr(GArray) outsiders = outsiders_new(), programs = NULL;
	struct program_info chosen = {};
	struct writer writer, *json = as_json ? &writer : NULL;

	if (pid && !program_find(client, pid, &chosen, error))
		return;
	programs = programs_find(client, chosen.pid, outsiders);
	if (json)
		writer = writer_begin(stdout, true);
	list_programs(client, programs, false, json);
	if (!programs->len && !json)
		puts(geteuid() ? "No program of this user is attached; sudo lists everyone's." :
				 "No program is attached.");
	if (!pid)
		list_rest(client, programs, outsiders, json);
	if (json)
		writer_end(json);
}

int cmd_status(int argc, char **argv)
{
	g_autofree char *pid = NULL;
	gboolean json = false;
	GError *error = NULL;
	const GOptionEntry entries[] = {
		{ "pid", 'p', 0, G_OPTION_ARG_FILENAME, &pid, "Only this program", "PID" },
		{ "json", 0, 0, G_OPTION_ARG_NONE, &json, "Write JSON", NULL },
		{}
	};
	GOptionContext *context =
		command_options("List attached programs, their threads and what is being measured;\n"
				"then the standing orders, and the ended programs that 'show' can read.",
				entries);

	if (command_parse(context, argc, argv, "choose a program with -p PID", &error))
		list_all(pid, json, &error);
	return exit_status(error);
}
