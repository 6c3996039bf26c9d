// SPDX-License-Identifier: GPL-2.0
/* pmcnode-tool list: what a CPU can count. It needs no module. */
#include <inttypes.h>

#include "commands/commands.h"
#include "commands/list.h"
#include "measure/backend.h"
#include "output/page.h"
#include "util/printable.h"
#include "util/ranges.h"

void list_open(struct listing *listing, const char *name, const char *description)
{
	put_object(listing->json, NULL);
	put_string(listing->json, "name", name);
	put_string(listing->json, "description", description);
}

/* Those of the core, even if the module cannot use them all. */
static uint32_t general_counters(const struct target *target,
				 const struct encoding *encoding)
{
	if (encoding->named_fixed)
		return 0;
	return encoding->general & (target->pmu.general | target->core->general);
}

void list_put_encoding(struct writer *json, const struct target *target,
		       const struct encoding *encoding)
{
	uint64_t select = encoding_code(encoding);
	const char *errata = target_errata(target, select);
	uint32_t general = general_counters(target, encoding);

	if (target->pmu.core_type)
		put_string(json, "core_type", core_type_name(target->pmu.core_type));
	put_count(json, "event", field_get(select, SELECT_EVENT));
	put_count(json, "umask", field_get(select, SELECT_UMASK));
	put_count(json, "cmask", field_get(select, SELECT_CMASK));
	put_count(json, "edge", field_get(select, SELECT_EDGE));
	put_count(json, "inv", field_get(select, SELECT_INVERT));
	put_array(json, "counters");
	for (int counter = -1; next_bit(general, &counter);)
		put_count(json, NULL, counter);
	put_end(json);
	if (encoding->fixed != NO_FIXED)
		put_count(json, "fixed", encoding->fixed);
	if (encoding->needs.value) {
		g_autofree char *value = g_strdup_printf("%#" PRIx64, encoding->needs.value);

		put_string(json, "second_msr", value);
	}
	if (encoding->needs.pair)
		put_flag(json, "pair", true);
	if (errata)
		put_string(json, "errata", errata);
}

char *list_encoding_text(const struct target *target,
			 const struct encoding *encoding)
{
	uint32_t general = general_counters(target, encoding);
	g_autofree char *counters = counters_text(general);
	GString *text = g_string_new(NULL);

	if (general)
		g_string_printf(text, "r%04" PRIx64 " on %s%s", encoding->select,
				counters, encoding->guessed ? " (a guess)" : "");
	if (encoding->needs.value)
		g_string_append_printf(text, ", with %#" PRIx64 " in a second MSR",
				       encoding->needs.value);
	if (encoding->needs.pair)
		g_string_append(text, " and the next");
	if (encoding->fixed != NO_FIXED)
		g_string_append_printf(text, "%sfixed %d", general ? ", or " : "",
				       encoding->fixed);
	return g_string_free(text, FALSE);
}

void list_paragraph(struct listing *listing, unsigned int indent, const char *text)
{
	g_autofree char *printable = g_strstrip(text_printable(text));

	if (*printable)
		text_wrap_at(listing->text, printable, listing->width, indent, indent);
}

/* A back end knows best; without one, go by what this model is known to have. */
static bool find_machine(struct machine *machine, const char *cpu, GError **error)
{
	if (cpu)
		return machine_from_name(machine, cpu, error);
	if (backend_survey(machine)) {
		if (!machine->nr_pmus)
			notice("%s; --cpu %s lists what this model has with one",
			       absence_no_pmu, machine->cpu);
		return true;
	}
	machine_identify(machine);
	/* Another vendor's CPU is left with no PMU. */
	machine_from_name(machine, machine->cpu, NULL);
	return true;
}

static const struct kind {
	const char *name;
	bool (*list)(struct listing *listing, GError **error);
} kinds[] = {
	{ "events", list_events }, { "bundles", list_bundles }, { "metrics", list_metrics },
};

static bool print_listing(struct names *names, char **words, bool json, GError **error)
{
	struct writer writer = writer_begin(NULL, false);
	g_autoptr(GString) text = g_string_new(NULL);
	struct listing listing = {
		.names = names, .words = words, .json = &writer, .text = text,
		.width = page_width(stdout, 0),
	};
	const struct kind *kind = kinds;
	g_autofree char *document = NULL;
	bool good;

	for (size_t i = 0; *words && i < G_N_ELEMENTS(kinds); i++) {
		if (!g_ascii_strcasecmp(*words, kinds[i].name)) {
			kind = &kinds[i];
			listing.words++;
		}
	}
	put_string(&writer, "cpu", names->machine.cpu);
	put_array(&writer, kind->name);
	good = kind->list(&listing, error);
	document = writer_end(&writer);
	for (unsigned int i = 0; i < names->notices->len; i++)
		notice("%s", (char *)names->notices->pdata[i]);
	if (good && (json || text->len))
		fputs(json ? document : text->str, stdout);
	else if (good)
		notice("no %.*s matches", (int)strlen(kind->name) - 1, kind->name);
	return good;
}

static bool run(int argc, char **argv, GError **error)
{
	g_autoptr(GOptionContext) context = NULL;
	g_autofree char *tables = NULL;
	g_autofree char *cpu = NULL;
	gboolean json = FALSE;
	const GOptionEntry options[] = {
		{ "cpu", 0, 0, G_OPTION_ARG_FILENAME, &cpu,
		  "Describe another CPU, such as zen4 or GenuineIntel-6-8F", "CPU" },
		{ "event-tables", 0, 0, G_OPTION_ARG_FILENAME, &tables,
		  "Take events from Intel's or perf's JSON tables", "DIR" },
		{ "json", 0, 0, G_OPTION_ARG_NONE, &json, "Print JSON", NULL },
		{ }
	};
	struct machine machine;
	struct names *names;
	bool good;

	context = g_option_context_new("[events] [WORD...] | bundles [NAME...] | metrics [WORD...]");
	g_option_context_set_summary(context,
				     "List the events whose name or description has every WORD, or the bundles.\n"
				     "A bundle's NAME, or the path of its file, shows its events and columns.\n"
				     "Metrics, for -M, need --event-tables.");
	g_option_context_add_main_entries(context, options, NULL);
	if (!parse_options(context, &argc, &argv, error))
		return false;
	if (argc > 1 && !g_ascii_strcasecmp(argv[1], "bundle"))
		return fail_usage(error, "say what to list: 'list events' or 'list bundles'");
	if (!find_machine(&machine, cpu, error))
		return false;

	names = names_new(&machine, tables, error);
	if (!names)
		return false;
	good = print_listing(names, argv + 1, json, error);
	names_free(names);
	return good;
}

int cmd_list(int argc, char **argv)
{
	GError *error = NULL;

	return run(argc, argv, &error) ? EXIT_SUCCESS : report_error(error);
}
