// SPDX-License-Identifier: GPL-2.0
/* status: attached programs, their threads and what is being measured. */

#include <stdlib.h>

#include "commands/commands.h"
#include "live/device.h"
#include "live/selection.h"
#include "util/json_tree.h"
#include "util/printable.h"

/**
 * struct status - one program
 * @program: from the module
 * @threads: of &struct pmcnode_thread_info
 * @measurement: its latest; valid if @selection is not NULL
 * @selection: what that counts, as options
 */
struct status {
	const struct pmcnode_program_info *program;
	GArray *threads;
	struct pmcnode_measurement measurement;
	char *selection;
};

/* Return: false if the program has ended since it was listed. */
static bool read_status(struct device *device, struct status *status)
{
	uint64_t id = status->program->measurement;
	AUTO_RESULT struct result *description = NULL;

	status->threads = device_list(device, PMCNODE_LIST_THREADS, status->program->id, NULL);
	if (id && device_measurement(device, id, &status->measurement, NULL))
		description = device_description(device, id, NULL);
	if (status->threads && description)
		status->selection = describe_selection(description);
	return status->threads;
}

static const struct pmcnode_thread_info *thread_at(const struct status *status,
						   unsigned int index)
{
	return &g_array_index(status->threads, struct pmcnode_thread_info, index);
}

static void print_status(const struct status *status)
{
	const struct pmcnode_program_info *program = status->program;
	g_autofree char *label = program_label(program->name, program->pid);

	printf("%s: %u node%s, %u thread%s, ", label, program->nr_nodes,
	       plural(program->nr_nodes), status->threads->len, plural(status->threads->len));
	if (!status->selection)
		puts("not measured");
	else
		printf(status->measurement.out_running ?
		       "measuring %s for %.1f s\n" :
		       "stopped after measuring %s for %.1f s\n",
		       status->selection,
		       (double)status->measurement.out_elapsed_ns / NSEC_PER_SEC);

	if (status->threads->len)
		printf("  %5s  %8s  %4s  %-8s  %s\n", "Index", "TID", "CPU",
		       "Measured", "Thread");
	for (unsigned int i = 0; i < status->threads->len; i++) {
		const struct pmcnode_thread_info *thread = thread_at(status, i);
		g_autofree char *name = text_printable(thread->name);

		printf("  %5u  %8u  %4u  %-8s  %s\n", thread->index, thread->tid,
		       thread->cpu, thread->measured ? "yes" : "no", name);
	}
}

static void put_number(json_object *object, const char *key, uint64_t value)
{
	json_object_object_add(object, key, json_object_new_uint64(value));
}

static void add_json(json_object *programs, const struct status *status)
{
	json_object *program = tree_add_named(programs, status->program->name);
	json_object *measurement = status->selection ? json_object_new_object() : NULL;
	json_object *threads;

	put_number(program, "pid", status->program->pid);
	put_number(program, "nodes", status->program->nr_nodes);
	json_object_object_add(program, "measurement", measurement);
	if (measurement) {
		tree_set_flag(measurement, "running", status->measurement.out_running);
		tree_set_string(measurement, "selection", status->selection);
		put_number(measurement, "elapsed_ns", status->measurement.out_elapsed_ns);
	}

	threads = tree_set_array(program, "threads");
	for (unsigned int i = 0; i < status->threads->len; i++) {
		const struct pmcnode_thread_info *info = thread_at(status, i);
		json_object *thread = tree_add_named(threads, info->name);

		put_number(thread, "index", info->index);
		put_number(thread, "tid", info->tid);
		put_number(thread, "cpu", info->cpu);
		tree_set_flag(thread, "measured", info->measured);
	}
}

static void list_programs(struct device *device, const GArray *programs,
			  uint32_t pid, bool json)
{
	json_object *document = json_object_new_object();
	json_object *all = tree_set_array(document, "programs");
	unsigned int shown = 0;

	for (unsigned int i = 0; i < programs->len; i++) {
		struct status status = {
			.program = &g_array_index(programs, struct pmcnode_program_info, i),
		};

		if ((pid && status.program->pid != pid) ||
		    !read_status(device, &status))
			continue;
		if (json)
			add_json(all, &status);
		else
			print_status(&status);
		shown++;
		g_array_unref(status.threads);
		g_free(status.selection);
	}

	if (json)
		puts(json_object_to_json_string(document));
	else if (!shown)
		puts("No program is attached.");
	json_object_put(document);
}

int cmd_status(int argc, char **argv)
{
	g_autoptr(GOptionContext) context = g_option_context_new(NULL);
	AUTO_DEVICE struct device *device = NULL;
	struct pmcnode_program_info chosen = {};
	g_autoptr(GArray) programs = NULL;
	g_autofree char *pid = NULL;
	gboolean json = false;
	GError *error = NULL;
	const GOptionEntry entries[] = {
		{ "pid", 'p', 0, G_OPTION_ARG_FILENAME, &pid, "Only this program",
		  "PID" },
		{ "json", 0, 0, G_OPTION_ARG_NONE, &json, "Write JSON", NULL },
		{}
	};

	g_option_context_set_summary(context,
				     "List attached programs, their threads and what is being measured.");
	g_option_context_add_main_entries(context, entries, NULL);
	if (!parse_options(context, &argc, &argv, &error))
		return report_error(error);
	if (argc > 1) {
		notice("'status' takes no argument such as '%s'; choose a program with -p PID",
		       argv[1]);
		return EXIT_USAGE;
	}

	device = device_open(&error);
	if (device && (!pid || device_find_program(device, pid, &chosen, &error)))
		programs = device_programs(device, &error);
	if (!programs)
		return report_error(error);
	list_programs(device, programs, chosen.pid, json);
	return EXIT_SUCCESS;
}
