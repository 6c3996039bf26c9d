// SPDX-License-Identifier: GPL-2.0
/*
 * A libFuzzer target: from a program's records, through the tool's reading of
 * them, to every output. Random bytes would nearly all be refused at once, so
 * an input is a list of steps that bracket, clear and scribble.
 */

#include <stdlib.h>
#include <string.h>

#include "../libfuzzer.h"
#include "fake_measurer.h"
#include "output/output.h"
#include "result/timeline.h"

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

static void add_brackets(struct fake_thread *thread, struct input *input, GRand *random)
{
	for (int count = take(input, 1) % 16; count >= 0; count--) {
		struct bracket bracket = random_bracket(random);

		fake_run(thread, &bracket);
	}
}

static void scribble(char *bytes, size_t size, struct input *input)
{
	uint64_t *words = (void *)bytes;
	size_t at = take(input, 2);

	if (size >= sizeof(*words))
		words[at % (size / sizeof(*words))] = take(input, sizeof(*words));
}

/* Histograms are most of a buffer, so aim at the words that say more. */
static void scribble_on_node(struct fake_thread *thread, struct input *input, GRand *random)
{
	struct bracket bracket = random_bracket(random);

	fake_run(thread, &bracket);
	if (take(input, 1) & 1)
		scribble((char *)fake_record(thread, &bracket), fake.info.layout.record,
			 input);
	else
		scribble((char *)fake_summary(thread, &bracket),
			 sizeof(struct pmcnode_summary), input);
}

/* A spike and a peak, each with a word that may be anything. */
static void add_spike(struct fake_thread *thread, struct input *input, GRand *random)
{
	const struct pmcnode_layout *layout = &fake.info.layout;
	struct pmcnode_ring *ring = (void *)(thread->buffer + layout->ring);
	struct bracket bracket = random_bracket(random);
	struct pmcnode_spike *spike;

	if (!(fake.info.flags & PMCNODE_WITH_SPIKES))
		return;
	fake_run(thread, &bracket);
	spike = &ring->spikes[ring->count++ % PMCNODE_NR_SPIKES];
	*spike = (struct pmcnode_spike){
		.number = ring->count,
		.node = bracket.node,
		.partial = take(input, 1),
		.call.clocks = bracket.clocks,
		.call.packets = bracket.packets,
		.call.set = bracket.set,
	};
	memcpy(spike->call.counts, bracket.counts, sizeof(bracket.counts));
	scribble((char *)spike, sizeof(*spike), input);
	scribble((char *)fake_summary(thread, &bracket)->peaks,
		 PMCNODE_NR_PEAKS * sizeof(struct pmcnode_peak), input);
	if (take(input, 1) == 1)
		scribble((char *)ring, sizeof(ring->count), input);
}

/* The library lets no name be empty. */
static void rename_node(struct input *input)
{
	char *name = fake.names[take(input, 1) % FAKE_NODES];
	size_t length = take(input, 1) % (PMCNODE_NAME_SIZE - 1) + 1;

	for (size_t i = 0; i < length; i++)
		name[i] = take(input, 1) ?: '<';
	name[length] = '\0';
}

static void take_step(struct fake_thread *thread, struct input *input, GRand *random)
{
	switch (take(input, 1) % 10) {
	case 0:
		add_brackets(thread, input, random);
		break;
	case 1:
		fake_clear();
		break;
	case 2:
		scribble(thread->buffer, fake.buffer_size, input);
		break;
	case 3:
		scribble_on_node(thread, input, random);
		break;
	case 4:
		scribble(fake.baseline->data, fake.baseline->len, input);
		break;
	case 5:
		g_array_set_size(fake.baseline,
				 take(input, 2) % (fake.baseline->len + 1));
		break;
	case 6:
		scribble(thread->buffer, sizeof(struct pmcnode_cost), input);
		break;
	case 7:
		rename_node(input);
		break;
	case 8:
		add_spike(thread, input, random);
		break;
	default:
		thread->info.lost = take(input, 1);
	}
}

enum format { TEXT, CSV, HTML, JSON, SPIKES, SPIKES_CSV, TIMELINE, TRACE, NR_FORMATS };

static void write_timeline(const struct result *result, FILE *out)
{
	struct timeline *timeline = timeline_new();

	timeline_add(timeline, result);
	timeline_add(timeline, result);
	write_html(timeline->sum, &(struct output){ .timeline = timeline }, out);
	timeline_free(timeline);
}

static char *render(const struct result *result, enum format format, unsigned int width)
{
	struct output output = { .width = width, .max = true, .per_thread = true };
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (format == TEXT)
		write_text(result, &output, out);
	else if (format == CSV)
		write_csv(result, &(struct output){}, out);
	else if (format == HTML)
		write_html(result, &(struct output){}, out);
	else if (format == SPIKES)
		write_spikes(result, &output, out);
	else if (format == SPIKES_CSV)
		write_csv(result, &(struct output){ .spikes = true }, out);
	else if (format == TIMELINE)
		write_timeline(result, out);
	else if (format == TRACE)
		write_trace(result, &(struct output){}, out);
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

static bool is_in_a_name(const char *word)
{
	return memmem(fake.names, sizeof(fake.names), word, strlen(word));
}

static void check_output(const struct result *result,
			 enum format format, unsigned int width)
{
	g_autofree char *text = render(result, format, width);
	GError *error = NULL;

	g_assert_null(strpbrk(text, "\a\b\r\033"));
	g_assert_true(!has_word(text, "nan") || is_in_a_name("nan"));
	g_assert_true(!has_word(text, "inf") || is_in_a_name("inf"));
	if (format == HTML || format == TIMELINE)
		g_assert_null(strstr(text, "<<"));
	/* What the tool saves, it must be able to load. */
	if (format == JSON)
		result_free(result_from_json(text, strlen(text), &error));
	g_assert_no_error(error);
}

static struct fake_thread *attach(const struct plan *plan, uint8_t options)
{
	unsigned int nr_counters = 0;
	struct fake_thread *thread;

	for (unsigned int set = 0; set < plan->nr_sets; set++)
		nr_counters = MAX(nr_counters, plan->sets[set].nr_counters);
	fake_start(plan->nr_sets, nr_counters, (options & 1 ? PMCNODE_WITH_HISTOGRAM : 0) |
					       (options & 16 ? PMCNODE_WITH_SPIKES : 0));
	thread = fake_attach();
	for (unsigned int set = 0; set < fake.info.layout.nr_sets; set++)
		fake_cost(thread, set)->known = !(options & 2);
	return thread;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct input input = { data, data + size };
	const struct setup *setup = &setups[take(&input, 1) % G_N_ELEMENTS(setups)];
	AUTO_RESULT struct result *result = result_new_like(setup->description);
	AUTO_RESULT struct result *then = result_new_like(setup->description), *interval = NULL;
	g_autoptr(GRand) random = g_rand_new_with_seed(take(&input, 1));
	enum format format = take(&input, 1) % NR_FORMATS;
	unsigned int width = take(&input, 1) + 1;
	uint8_t options = take(&input, 1);
	struct fake_thread *thread = attach(setup->plan, options);

	result->selection.histogram = options & 1;
	result->selection.sample = options & 4 ? 16 : 1;
	for (int step = 0; step < MAX_STEPS && input.at < input.end; step++) {
		take_step(thread, &input, random);
		if (options & 32 && step == options >> 6)
			fake_read(then, FOR_INTERVAL);
	}

	/* With a second thread, the outputs have totals too. */
	for (int threads = options & 8 ? 2 : 1; threads; threads--)
		fake_read(result, FOR_INTERVAL);
	if (options & 32)
		interval = result_since(result, then);
	check_output(interval ?: result, format, width);
	fake_end();
	return 0;
}
