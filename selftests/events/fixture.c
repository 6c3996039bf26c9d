// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bundle/lookup.h"
#include "result/findings.h"
#include "fixture.h"

/* The shipped bundles, and none of the user's. */
static void __attribute__((constructor)) find_bundles(void)
{
	g_autofree char *path = g_build_filename(tool_directory(),
						 "../../tools/pmcnode-tool/bundles", NULL);

	g_setenv(BUNDLE_PATH_VARIABLE, path, TRUE);
	g_setenv("XDG_CONFIG_HOME", "/nonexistent", TRUE);
}

struct plan *plan_on(const struct machine *machine, const char *events,
		     const char *bundles, GError **error)
{
	struct request request = {
		.events = (char *[]){ (char *)events, NULL },
		.bundles = (char *[]){ (char *)bundles, NULL },
	};

	return plan_new(machine, &request, error);
}

struct plan *plan_for(const char *cpu, const char *events, const char *bundles,
		      GError **error)
{
	struct machine machine;

	g_assert_true(machine_from_name(&machine, cpu, NULL));
	return plan_on(&machine, events, bundles, error);
}

const char *bundle_file(const char *text)
{
	static char path[32];
	static int fd = -1;

	if (fd < 0)
		fd = memfd_create("bundle", MFD_CLOEXEC);
	g_assert_cmpint(ftruncate(fd, 0), ==, 0);
	g_assert_cmpint(pwrite(fd, text, strlen(text), 0), ==, strlen(text));
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return path;
}

struct run run_plan(struct plan *plan)
{
	struct run run = { .result = result_new() };
	GError *error = NULL;

	plan_describe(plan, run.result);
	plan_free(plan);
	run.bundles = bundles_load(run.result, &error);
	g_assert_no_error(error);
	run.thread = result_add_thread(run.result, "worker");
	run.thread->elapsed_ns = 2 * NSEC_PER_SEC;
	return run;
}

struct run run_new(const char *cpu, const char *events, const char *bundles)
{
	GError *error = NULL;
	struct plan *plan = plan_for(cpu, events, bundles, &error);

	g_assert_no_error(error);
	return run_plan(plan);
}

void run_clear(struct run *run)
{
	g_clear_pointer(&run->bundles, g_ptr_array_unref);
	result_free(run->result);
}

static struct figure figure_of(const struct node *node, uint64_t count,
			       unsigned int share)
{
	return (struct figure) {
		.count = count,
		.calls = node->calls / share,
		.packets = node->packets / share,
		.measured = true,
	};
}

struct node *run_node(struct run *run, const char *name, uint64_t calls,
		      uint64_t packets, uint64_t clocks)
{
	struct node *node = result_add_node(run->result, run->thread, name);

	node->calls = calls;
	node->packets = packets;
	node->busy.clocks = figure_of(node, clocks, 1);
	return node;
}

void run_count_in(struct run *run, struct node *node, int set, const char *event,
		  uint64_t count, unsigned int share)
{
	int index = result_find_event(run->result, event);
	bool found = false;

	for (unsigned int i = 0; i < run->result->parts->len; i++) {
		const struct part *part = result_part(run->result, i);

		if ((int)part->event == index && (set == EVERY_SET || part->set == set)) {
			node->busy.parts[i] = figure_of(node, count, share);
			found = true;
		}
	}
	if (!found)
		g_error("%s is not counted in set %d", event, set);
}

void run_count(struct run *run, struct node *node, const char *event,
	       uint64_t count)
{
	run_count_in(run, node, EVERY_SET, event, count, 1);
}

GPtrArray *run_findings(const struct run *run)
{
	AUTO_RESULT struct result *totals = result_totals(run->result);

	return findings_with_totals(run->bundles, run->result, totals, NULL);
}

static uint64_t extreme(GRand *rand)
{
	static const uint64_t counts[] = { 0, 0, 1, 100, 103, 1000000, UINT64_MAX };

	return counts[g_rand_int_range(rand, 0, G_N_ELEMENTS(counts))];
}

static void fill_stats(struct stats *stats, unsigned int nr_parts, GRand *rand)
{
	for (unsigned int i = 0; i <= nr_parts; i++) {
		struct figure *figure = i < nr_parts ? &stats->parts[i] : &stats->clocks;

		figure->count = extreme(rand);
		figure->net = extreme(rand);
		figure->noise = extreme(rand);
		figure->calls = extreme(rand);
		figure->packets = extreme(rand);
		figure->partial_calls = extreme(rand);
		figure->measured = g_rand_int_range(rand, 0, 8);
		figure->has_net = g_rand_boolean(rand);
	}
}

/* Returns how many are known. */
static unsigned int check_values(const struct bundle *bundle, const struct bundle_value *values)
{
	unsigned int known = 0;

	for (unsigned int i = 0; i < bundle->nr_columns; i++) {
		g_assert_true(g_utf8_validate(bundle->columns[i].heading, -1, NULL));
		g_assert_true(isfinite(values[i].number));
		g_assert_false(signbit(values[i].number));
		g_assert_true(values[i].known || !values[i].number);
		known += values[i].known;
	}
	return known;
}

unsigned int run_try_extremes(struct run *run, uint32_t seed)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(seed);
	struct bundle_value values[BUNDLE_MAX_COLUMNS];
	g_autoptr(GPtrArray) findings = NULL;
	struct thread *thread = run->thread;
	unsigned int known = 0;
	struct node *node;

	g_ptr_array_set_size(thread->nodes, 0);
	node = result_add_node(run->result, thread, "node");
	node->calls = extreme(rand);
	node->empty_calls = extreme(rand);
	node->packets = extreme(rand);
	node->suspends = extreme(rand);
	fill_stats(&node->busy, run->result->parts->len, rand);
	fill_stats(&node->empty, run->result->parts->len, rand);
	thread->elapsed_ns = extreme(rand);
	thread->slots = extreme(rand);
	for (int i = 0; i < PMCNODE_NR_METRICS; i++)
		thread->metrics[i] = extreme(rand);
	for (int i = 0; i < PMCNODE_NR_SOFTWARE; i++)
		thread->software[i] = extreme(rand);

	for (unsigned int i = 0; i < run->bundles->len; i++) {
		bundle_node_values(run->bundles->pdata[i], node, values);
		known += check_values(run->bundles->pdata[i], values);
		bundle_thread_values(run->bundles->pdata[i], thread, values);
		known += check_values(run->bundles->pdata[i], values);
	}
	findings = run_findings(run);
	for (unsigned int i = 0; i < findings->len; i++)
		g_assert_true(g_utf8_validate(findings->pdata[i], -1, NULL));
	return known;
}
