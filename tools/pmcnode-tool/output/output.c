// SPDX-License-Identifier: GPL-2.0
#include "output/formats.h"
#include "output/output.h"
#include "output/sink.h"

void output_add_options(GOptionContext *context, struct output *output)
{
	const GOptionEntry entries[] = {
		{ "json", 0, 0, G_OPTION_ARG_NONE, &output->json,
		  "Write JSON, which 'report' and 'diff' read", NULL },
		{ "csv", 0, 0, G_OPTION_ARG_NONE, &output->csv, "Write CSV", NULL },
		{ "html", 0, 0, G_OPTION_ARG_NONE, &output->html,
		  "Write one self-contained page", NULL },
		{ "output", 'o', 0, G_OPTION_ARG_FILENAME, &output->file,
		  "Write to FILE; .json, .csv or .html implies that format", "FILE" },
		{ "max", 0, 0, G_OPTION_ARG_NONE, &output->max,
		  "Add each node's slowest calls to the tables", NULL },
		{ "totals", 0, 0, G_OPTION_ARG_NONE, &output->totals,
		  "Give only the sum of all threads", NULL },
		{ "width", 0, 0, G_OPTION_ARG_INT, &output->width,
		  "Fit tables to N columns", "N" },
		{}
	};

	g_option_context_add_main_entries(context, entries, NULL);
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

static void infer_format(struct output *output)
{
	const char *suffix = output->file ? strrchr(output->file, '.') : NULL;

	if (!suffix || output->json || output->csv || output->html)
		return;
	output->json = !g_ascii_strcasecmp(suffix, ".json") ||
		       !g_ascii_strcasecmp(suffix, ".jsonl");
	output->csv = !g_ascii_strcasecmp(suffix, ".csv");
	output->html = !g_ascii_strcasecmp(suffix, ".html");
}

bool output_check(struct output *output, GError **error)
{
	if (output->json + output->csv + output->html > 1)
		return fail_usage(error, "give only one of --json, --csv and --html");
	if (output->width < 0)
		return fail_usage(error, "--width: %d is not a number of columns",
				  output->width);
	if (output->file && !*output->file)
		return fail_usage(error, "-o needs the name of a file");
	infer_format(output);
	return sink_check(output->file, error);
}

enum place {
	ALONE,
	FIRST_INTERVAL,
	LATER_INTERVAL,
};

static void write_result(const struct output *output, struct sink *sink,
			 const struct result *result, enum place place)
{
	AUTO_RESULT struct result *totals = NULL;
	struct text_style style = {
		.width = sink_width(sink, output->width),
		.max = output->max,
		.brief = place != ALONE,
	};

	if (output->totals) {
		totals = result_totals(result);
		result = totals;
	}
	if (output->json)
		result_write_json(result, sink->out, place != ALONE);
	else if (output->csv)
		write_csv(result, place != LATER_INTERVAL, sink->out);
	else if (output->html)
		write_html(result, sink->out);
	else
		write_text(result, &style, sink->out);
}

bool output_write(struct output *output, const struct result *result,
		  GError **error)
{
	struct sink *sink;

	if (output->stream)
		return output_stream(output, result, error);
	sink = sink_open(output->file, true, error);
	if (!sink)
		return false;
	write_result(output, sink, result, ALONE);
	return sink_close(sink, error);
}

bool output_check_stream(const struct output *output, GError **error)
{
	if (output->html)
		return fail_usage(error, "a page cannot hold intervals; use -I with --json or --csv");
	return true;
}

bool output_stream(struct output *output, const struct result *interval,
		   GError **error)
{
	enum place place = output->stream ? LATER_INTERVAL : FIRST_INTERVAL;

	if (!output_check_stream(output, error))
		return false;
	if (!output->stream)
		output->stream = sink_open(output->file, false, error);
	if (!output->stream)
		return false;
	write_result(output, output->stream, interval, place);
	return sink_flush(output->stream, error);
}

bool output_close(struct output *output, GError **error)
{
	struct sink *stream = g_steal_pointer(&output->stream);

	g_clear_pointer(&output->file, g_free);
	return !stream || sink_close(stream, error);
}
