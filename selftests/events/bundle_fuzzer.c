// SPDX-License-Identifier: GPL-2.0
/* The input is a bundle file, and also a bundle in a saved result. */
#include "bundle/bundle_file.h"
#include "fuzzer.h"

static void try_as_file(const GString *text)
{
	g_autoptr(GError) error = NULL;
	struct plan *plan = NULL;
	struct bundle_file *file;

	file = bundle_file_parse("input", text, BUNDLE_WRITTEN, &error);
	if (file)
		plan = plan_for(cpu_for(text->len), NULL, bundle_file(text->str), &error);
	bundle_file_free(file);
	if (plan)
		check_plan(plan, text->len);
	else
		check_refusal(error);
}

static void try_as_saved(const GString *text)
{
	static const char *const events[] = { "instructions", "cpu-cycles", "page-faults" };
	static const struct part parts[] = {
		{ 0, 0, 0 }, { 0, 1, 0 }, { 1, 1, 1 }, { 2, SOFTWARE_SET, 0 },
	};
	AUTO_RUN struct run run = { .result = result_new() };
	g_autoptr(GError) error = NULL;

	for (size_t i = 0; i < G_N_ELEMENTS(events); i++)
		g_ptr_array_add(run.result->events, (char *)events[i]);
	g_array_append_vals(run.result->parts, parts, G_N_ELEMENTS(parts));
	g_ptr_array_add(run.result->bundles, text->str);
	run.thread = result_add_thread(run.result, "worker");
	run.bundles = bundles_load(run.result, &error);
	if (run.bundles)
		run_try_extremes(&run, text->len);
	else
		check_refusal(error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GString) text = g_string_new_len((const char *)data, size);

	try_as_file(text);
	try_as_saved(text);
	return 0;
}
