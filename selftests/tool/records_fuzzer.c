// SPDX-License-Identifier: GPL-2.0
/*
 * A libFuzzer target: from a program's records, through the tool's reading of
 * them, to every output. Random bytes would nearly all be refused at once, so
 * an input is a list of steps that bracket, clear and scribble.
 */

#include <stdlib.h>
#include <string.h>

#include "../libfuzzer.h"
#include "bank.h"
#include "output/formats.h"

#define MAX_STEPS	200

struct input {
	const uint8_t *at;
	const uint8_t *end;
};

/* Past its end, an input is all zero. */
static uint64_t take(struct input *input, size_t size)
{
	uint64_t value = 0;

	size = MIN(size, (size_t)(input->end - input->at));
	memcpy(&value, input->at, size);
	input->at += size;
	return value;
}

static struct setup {
	const char *cpu;
	const char *bundles;
	const char *events;
	struct plan *plan;
	struct result *description;
} setups[] = {
	{ .cpu = "GenuineIntel-6-55", .bundles = "inst-and-clock" },
	{ .cpu = "GenuineIntel-6-55", .bundles = "load-blocks,cache-hierarchy" },
	{ .cpu = "GenuineIntel-6-8F", .bundles = "topdown,context-switches" },
	{ .cpu = "GenuineIntel-6-97", .bundles = "branch-mispred,page-faults" },
	{ .cpu = "AuthenticAMD-25-11", .events = "{instructions,branches},r00c1" },
	{ .cpu = "AuthenticAMD-25-11", .events = "page-faults" },
};

int LLVMFuzzerInitialize(int *argc G_GNUC_UNUSED, char ***argv G_GNUC_UNUSED)
{
	g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
	for (size_t i = 0; i < G_N_ELEMENTS(setups); i++) {
		struct setup *setup = &setups[i];
		char **list = (char *[]){ (char *)(setup->bundles ?: setup->events), NULL };
		struct request request = {
			.bundles = setup->bundles ? list : NULL,
			.events = setup->events ? list : NULL,
		};
		GError *error = NULL;
		struct machine machine;

		if (machine_from_name(&machine, setup->cpu, &error))
			setup->plan = plan_new(&machine, &request, &error);
		g_assert_no_error(error);
		setup->description = result_new();
		setup->description->tsc_hz = 2500000000;
		setup->description->elapsed_ns = NSEC_PER_SEC;
		plan_describe(setup->plan, setup->description);
	}
	return 0;
}

static void add_brackets(struct bank *bank, struct input *input, GRand *random)
{
	for (int count = take(input, 1) % 16; count >= 0; count--) {
		struct bracket bracket = bank_random_bracket(bank, random);

		bank_add(bank, &bracket);
	}
}

static void scribble(char *bytes, size_t size, struct input *input)
{
	uint64_t *words = (void *)bytes;
	size_t at = take(input, 2);

	if (size >= sizeof(*words))
		words[at % (size / sizeof(*words))] = take(input, sizeof(*words));
}

/* Histograms are most of a bank, so aim at the words that say more. */
static void scribble_on_node(struct bank *bank, struct input *input, GRand *random)
{
	struct bracket bracket = bank_random_bracket(bank, random);

	bank_add(bank, &bracket);
	if (take(input, 1) & 1)
		scribble((char *)bank_record(bank, &bracket), bank->reader.shape.record,
			 input);
	else
		scribble((char *)bank_summary(bank, &bracket),
			 sizeof(struct pmcnode_summary), input);
}

/* Names come from the module, which lets none be empty. */
static void rename_node(struct bank *bank, struct input *input)
{
	char *name = bank->names[take(input, 1) % BANK_NODES];
	size_t length = take(input, 1) % (PMCNODE_NAME_SIZE - 1) + 1;

	for (size_t i = 0; i < length; i++)
		name[i] = take(input, 1) ?: '<';
	name[length] = '\0';
}

static void take_step(struct bank *bank, struct input *input, GRand *random)
{
	switch (take(input, 1) % 9) {
	case 0:
		add_brackets(bank, input, random);
		break;
	case 1:
		bank_clear(bank);
		break;
	case 2:
		scribble(bank->bytes, bank->size, input);
		break;
	case 3:
		scribble_on_node(bank, input, random);
		break;
	case 4:
		scribble(bank->baseline->data, bank->baseline->len, input);
		break;
	case 5:
		g_array_set_size(bank->baseline,
				 take(input, 2) % (bank->baseline->len + 1));
		break;
	case 6:
		scribble(bank->bytes, sizeof(struct pmcnode_cost), input);
		break;
	case 7:
		rename_node(bank, input);
		break;
	default:
		bank->reader.lost = take(input, 1);
	}
}

enum format { TEXT, CSV, HTML, JSON, NR_FORMATS };

static char *render(const struct result *result, enum format format, unsigned int width)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (format == TEXT)
		write_text(result, &(struct style){ .width = width, .max = true,
						    .per_thread = true }, out);
	else if (format == CSV)
		write_csv(result, &(struct style){}, out);
	else if (format == HTML)
		write_html(result, &(struct style){}, out);
	else
		result_write_json(result, out, false);
	fclose(out);
	g_assert_true(g_utf8_validate(text, size, NULL));
	return text;
}

static bool has_word(const char *text, const char *word)
{
	for (const char *at = text; (at = strstr(at, word)); at++)
		if ((at == text || !g_ascii_isalpha(at[-1])) &&
		    !g_ascii_isalpha(at[strlen(word)]))
			return true;
	return false;
}

static bool is_in_a_name(const struct bank *bank, const char *word)
{
	return memmem(bank->names, sizeof(bank->names), word, strlen(word));
}

static void check_output(const struct bank *bank, const struct result *result,
			 enum format format, unsigned int width)
{
	g_autofree char *text = render(result, format, width);
	GError *error = NULL;

	g_assert_null(strpbrk(text, "\a\b\r\033"));
	g_assert_true(!has_word(text, "nan") || is_in_a_name(bank, "nan"));
	g_assert_true(!has_word(text, "inf") || is_in_a_name(bank, "inf"));
	if (format == HTML)
		g_assert_null(strstr(text, "<<"));
	/* What the tool saves, it must be able to load. */
	if (format == JSON)
		result_free(result_from_json(text, strlen(text), &error));
	g_assert_no_error(error);
}

static void open_bank(struct bank *bank, const struct plan *plan, uint8_t options)
{
	unsigned int nr_counters = 0;

	for (unsigned int set = 0; set < plan->nr_sets; set++)
		nr_counters = MAX(nr_counters, plan->sets[set].nr_counters);
	bank_init(bank, MAX(plan->nr_sets, 1), nr_counters, options & 1);
	for (unsigned int set = 0; set < bank->reader.shape.nr_sets; set++)
		bank_cost(bank, set)->known = !(options & 2);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct input input = { data, data + size };
	const struct setup *setup = &setups[take(&input, 1) % G_N_ELEMENTS(setups)];
	AUTO_RESULT struct result *result = result_new_like(setup->description);
	g_autoptr(GRand) random = g_rand_new_with_seed(take(&input, 1));
	enum format format = take(&input, 1) % NR_FORMATS;
	unsigned int width = take(&input, 1) + 1;
	uint8_t options = take(&input, 1);
	struct bank bank;

	open_bank(&bank, setup->plan, options);
	result->selection.histogram = bank.reader.histogram;
	result->selection.sample = options & 4 ? 16 : 1;
	for (int step = 0; step < MAX_STEPS && input.at < input.end; step++)
		take_step(&bank, &input, random);

	/* With a second thread, the outputs have totals too. */
	for (int threads = options & 8 ? 2 : 1; threads; threads--)
		bank_read(&bank, result);
	check_output(&bank, result, format, width);
	bank_free(&bank);
	return 0;
}
