// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "output/output.h"
#include "output/sink.h"
#include "result/spikes.h"
#include "result/timeline.h"

void output_add_options(GOptionContext *context, struct output *output)
{
	const GOptionEntry entries[] = {
		{ "json", 0, 0, G_OPTION_ARG_NONE, &output->json,
		  "Write JSON, which 'report' and 'diff' read", NULL },
		{ "csv", 0, 0, G_OPTION_ARG_NONE, &output->csv, "Write CSV", NULL },
		{ "html", 0, 0, G_OPTION_ARG_NONE, &output->html,
		  "Write one self-contained page", NULL },
		{ "trace", 0, 0, G_OPTION_ARG_NONE, &output->trace,
		  "Write Chrome's trace event JSON, which Perfetto opens", NULL },
		{ "folded", 0, 0, G_OPTION_ARG_NONE, &output->folded,
		  "Write a profile as lines for flame graph tools", NULL },
		{ "output", 'o', 0, G_OPTION_ARG_FILENAME, &output->file,
		  "Write to FILE; .json, .csv or .html implies that format", "FILE" },
		{ "max", 0, 0, G_OPTION_ARG_NONE, &output->max,
		  "Add each node's slowest calls to the tables", NULL },
		{ "spikes", 0, output->spikes ? G_OPTION_FLAG_HIDDEN : 0, G_OPTION_ARG_NONE,
		  &output->spikes, "In place of the tables or CSV, list each spike", NULL },
		{ "per-thread", 0, 0, G_OPTION_ARG_NONE, &output->per_thread,
		  "Show each thread's tables, as well as their sum", NULL },
		{ "totals", 0, 0, G_OPTION_ARG_NONE, &output->totals,
		  "Give only the sum of all threads, in every format", NULL },
		{ "packets-at", 0, 0, G_OPTION_ARG_FILENAME, &output->packets_at,
		  PACKETS_AT_HELP, "GLOB" },
		{ "width", 0, 0, G_OPTION_ARG_INT, &output->width,
		  "Fit tables to N columns", "N" },
		{}
	};

	g_option_context_add_main_entries(context, entries, NULL);
	node_choice_add_options(context, &output->nodes);
}

bool parse_options_and_files(GOptionContext *context, int *argc, char ***argv,
			     GError **error)
{
	if (!parse_options(context, argc, argv, error))
		return false;

	/* The parser leaves a "--" in if a name after it begins with a dash. */
	for (int i = 1; i < *argc; i++) {
		if (!strcmp((*argv)[i], "--")) {
			memmove(*argv + i, *argv + i + 1, ((*argc)-- - i) * sizeof(**argv));
			break;
		}
	}
	return true;
}

static int count_formats(const struct output *output)
{
	return output->json + output->csv + output->html + output->trace + output->folded;
}

static bool infer_format(struct output *output, GError **error)
{
	static const char *const foreign[] = {
		".svg", ".png", ".jpg", ".jpeg", ".gif", ".pdf", ".xls", ".xlsx", ".ods", ".xml",
		".yaml", ".yml", ".gz", ".xz", ".zst", ".zip", NULL
	};
	const char *dot = output->file ? strrchr(output->file, '.') : NULL;
	g_autofree char *suffix = g_ascii_strdown(dot ?: "", -1);

	if (count_formats(output))
		return true;
	if (g_strv_contains(foreign, suffix))
		return fail_usage(error, "-o: cannot write a %s file; name one that ends in .txt, .json, .csv, .html for charts, or .folded for flame graph tools",
				  suffix);
	output->json = !strcmp(suffix, ".json") || !strcmp(suffix, ".jsonl");
	output->csv = !strcmp(suffix, ".csv");
	output->html = !strcmp(suffix, ".html") || !strcmp(suffix, ".htm");
	output->folded = !strcmp(suffix, ".folded");
	return true;
}

bool output_check(struct output *output, GError **error)
{
	if (count_formats(output) > 1)
		return fail_usage(error, "give only one of --json, --csv, --html, --trace and --folded");
	if (output->per_thread && output->totals)
		return fail_usage(error, "give only one of --per-thread and --totals");
	if (output->width < 0)
		return fail_usage(error, "--width: %d is not a number of columns",
				  output->width);
	if (output->file && !*output->file)
		return fail_usage(error, "-o needs the name of a file");
	return infer_format(output, error) && sink_check(output->file, error);
}

static bool keeps_spikes(const struct result *result)
{
	for_each_thread(result->threads)
		if (thread->keeps_spikes)
			return true;
	return result->selection.slower_than_ns;
}

bool output_check_columns(const struct output *output, const struct result *result,
			  GError **error)
{
	if (output->folded && !result->selection.profile)
		return fail_usage(error, "--folded needs a profile; measure with --profile");
	if (output->spikes && !keeps_spikes(result))
		return fail(error, "this measurement keeps no spikes; start one with an option such as --slower-than 50us");
	return node_choice_check_sort(&output->nodes, result, error);
}

/* A shallow copy that has --packets-at. */
static struct result as_asked(const struct output *output, const struct result *result)
{
	struct result asked = *result;

	asked.selection.packets_at = output->packets_at ?: result->selection.packets_at;
	return asked;
}

bool output_check_result(const struct output *output, const struct result *result,
			 GError **error)
{
	struct result asked = as_asked(output, result);

	return output_check_columns(output, result, error) &&
	       (!output->packets_at || check_packets_at(&asked, error)) &&
	       node_choice_check_globs(&output->nodes, result, error);
}

static void free_view(void *thread)
{
	g_ptr_array_unref(((struct thread *)thread)->nodes);
	g_ptr_array_unref(((struct thread *)thread)->spikes);
	g_free(thread);
}

/* Writes a shallow copy, whose threads list the chosen nodes. */
static void write_chosen_json(const struct result *result, const struct output *output, FILE *out)
{
	g_autofree char *globs = output->nodes.globs ? g_strjoinv(" ", output->nodes.globs) : NULL;
	g_autoptr(GPtrArray) views = g_ptr_array_new_with_free_func(free_view);
	AUTO_METRICS struct metrics *metrics = metrics_new(result);
	struct result chosen = *result;

	for_each_thread(result->threads) {
		struct thread *view = g_memdup2(thread, sizeof(*thread));

		view->nodes = node_choice_apply(&output->nodes, metrics, thread);
		view->spikes = g_ptr_array_new();
		for_each_spike(thread->spikes)
			if (name_matches(output->nodes.globs, spike->node))
				g_ptr_array_add(view->spikes, spike);
		g_ptr_array_add(views, view);
	}
	chosen.selection.nodes = globs ?: result->selection.nodes;
	chosen.threads = views;
	result_write_json(&chosen, out, output->stream);
}

static void write_result(const struct result *result, struct output *output, FILE *out)
{
	/* Tables are summed anyway, and can then name the threads in every warning. */
	bool sum = output->totals && count_formats(output);
	struct result asked = as_asked(output, result);
	AUTO_RESULT struct result *totals = sum ? result_totals(&asked) : NULL;

	result = totals ?: &asked;
	if (output->json && !output->nodes.globs && !output->nodes.sort)
		result_write_json(result, out, output->stream);
	else if (output->json)
		write_chosen_json(result, output, out);
	else if (output->csv)
		write_csv(result, output, out);
	else if (output->folded)
		write_folded(result, output, out);
	else if (output->html)
		write_html(result, output, out);
	else if (output->trace)
		write_trace(result, output, out);
	else
		(output->spikes ? write_spikes : write_text)(result, output, out);
}

/* Keeps a measurement that did not reach its place, and says where. Return: false. */
static bool rescue(const struct output *output, const struct result *result)
{
	g_autofree char *path = NULL;
	int fd;

	if (output->from_file)
		return false;
	fd = g_file_open_tmp("pmcnode-XXXXXX.json", &path, NULL);
	if (fd >= 0) {
		close(fd);
		if (result_save(result, path, NULL)) {
			notice("the result is saved as '%s' instead, for 'pmcnode-tool report'",
			       path);
			return false;
		}
		unlink(path);
	}
	notice("the result follows on standard %s instead, as JSON",
	       ferror(stdout) ? "error" : "output");
	result_write_json(result, ferror(stdout) ? stderr : stdout, false);
	return false;
}

/* Whether @result has no figures, and @sink would put it in the place of some. */
static bool would_erase(const struct output *output, const struct sink *sink,
			const struct result *result)
{
	return !node_choice_finds_any(&(struct node_choice){}, result) && !result->system->len &&
	       !output->from_file && sink_would_replace(sink);
}

static void spare_old_file(struct sink *sink)
{
	notice("no node ran, so %s is left as it was", sink->name);
	sink_discard(sink);
}

bool output_write(struct output *output, const struct result *result,
		  GError **error)
{
	struct result asked = as_asked(output, result);
	struct sink *sink;

	g_autoptr(GError) no_match = NULL;

	if (!node_choice_check_globs(&output->nodes, result, &no_match)) {
		notice("%s; reporting them all", no_match->message);
		g_clear_pointer(&output->nodes.globs, g_strfreev);
	}
	g_clear_error(&no_match);
	if (!check_packets_at(&asked, &no_match))
		notice("%s", no_match->message);
	sink = sink_open(output->file, error);
	if (!sink)
		return rescue(output, result);
	if (would_erase(output, sink, result)) {
		spare_old_file(sink);
		if (result->threads->len)
			rescue(output, result);
		return true;
	}
	write_result(result, output, sink->out);
	return sink_close(sink, error) || rescue(output, result);
}

bool output_stream(struct output *output, const struct result *interval,
		   GError **error)
{
	bool held;

	if (output->html || output->sum) {
		output->timeline = output->timeline ?: timeline_new();
		timeline_add(output->timeline, interval);
		return true;
	}
	if (!output->stream)
		output->stream = sink_open(output->file, error);
	if (!output->stream)
		return false;
	output->matched = output->matched || node_choice_finds_any(&output->nodes, interval);
	write_result(interval, output, output->stream->out);
	output->continued = true;
	held = output->from_file || would_erase(output, output->stream, interval);
	if ((held ? sink_flush : sink_commit)(output->stream, error))
		return true;
	output_discard(output);
	return false;
}

void output_discard(struct output *output)
{
	g_clear_pointer(&output->timeline, timeline_free);
	g_clear_pointer(&output->tracing, trace_end);
	g_clear_pointer(&output->stream, sink_discard);
}

bool output_close(struct output *output, GError **error)
{
	struct sink *stream = g_steal_pointer(&output->stream);
	bool written = !output->timeline || output_write(output, output->timeline->sum, error);

	output_discard(output);
	if (stream && output->nodes.globs && !output->matched)
		notice("--node: no node that ran matched; leave it out to see their names");
	g_clear_pointer(&output->nodes.globs, g_strfreev);
	g_clear_pointer(&output->nodes.sort, g_free);
	g_clear_pointer(&output->packets_at, g_free);
	g_clear_pointer(&output->file, g_free);
	if (stream && !output->from_file && sink_would_replace(stream))
		g_clear_pointer(&stream, spare_old_file);
	return stream ? sink_close(stream, error) : written;
}
