// SPDX-License-Identifier: GPL-2.0
/* The sentences under a report. */
#include "result/findings.h"
#include "fixture.h"

static void assert_findings(const struct run *run, const char *expected)
{
	g_autoptr(GPtrArray) findings = run_findings(run);
	g_autofree char *text = NULL;

	g_ptr_array_add(findings, NULL);
	text = g_strjoinv("\n", (char **)findings->pdata);
	g_assert_cmpstr(text, ==, expected);
}

static void only_the_costliest_nodes_are_named(void)
{
	AUTO_RUN struct run run = run_new(SKYLAKE, "cs", NULL);

	assert_findings(&run, "");
	run_node(&run, "idle", 0, 0, 0);
	assert_findings(&run, "");
	run_node(&run, "small", 10, 100, 40);
	run_node(&run, "%s{x}", 10, 100, 960);
	assert_findings(&run, "%s{x} takes 96% of the busy time, 9.6 clocks a packet.");

	run.thread = result_add_thread(run.result, "second");
	run_node(&run, "small", 10, 100, 1960);
	run_node(&run, "third", 10, 100, 540);
	run_node(&run, "fourth", 10, 100, 500);
	assert_findings(&run,
			"small takes 50% of the busy time, 10.0 clocks a packet.\n"
			"%s{x} takes 24% of the busy time, 9.6 clocks a packet.\n"
			"third takes 14% of the busy time, 5.4 clocks a packet.");
}

#define COST	"node takes 100% of the busy time, 10.0 clocks a packet."

static void assert_stalled(const char *cpu, const char *bundles, const char *expected)
{
	AUTO_RUN struct run run = run_new(cpu, NULL, bundles);
	struct node *node = run_node(&run, "node", 10, 100, 1000);

	run_count(&run, node, "instructions", 500);
	run_count(&run, node, "cpu-cycles", 1000);
	assert_findings(&run, expected);
}

#define WAITS	COST " It mostly waits, at 0.50 instructions a cycle."

static void the_next_bundle_is_new_and_works_here(void)
{
	assert_stalled(SKYLAKE, "inst-and-clock", WAITS " Next: -b cache-hierarchy");
	assert_stalled(SKYLAKE, "inst-and-clock,cache-hierarchy", WAITS " Next: -b topdown");
	assert_stalled("AuthenticAMD-25-1", "inst-and-clock", WAITS " Next: -b cache-hierarchy");
	assert_stalled("AuthenticAMD-25-1", "inst-and-clock,cache-hierarchy", WAITS);
	assert_stalled("GenuineIntel-6-FE", "inst-and-clock", WAITS);
}

static void the_next_bundle_follows_from_the_counts(void)
{
	static const struct {
		uint64_t calls, instructions, cycles;
		const char *next;
	} cases[] = {
		{ 50, 1500, 1000, "Next: -b td-frontend-lat" },
		{ 10, 500, 1000, "Next: -b cache-hierarchy" },
		{ 10, 3000, 1000, "Next: -b td-backend-core" },
		{ 10, 15000, 10000, "Next: -b branch-mispred" },
		{ 10, 1500, 1000, "Next: -b topdown" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		AUTO_RUN struct run run = run_new(SKYLAKE, NULL, "inst-and-clock");
		struct node *node = run_node(&run, "node", cases[i].calls, 100, 1000);

		g_autoptr(GPtrArray) findings = NULL;

		run_count(&run, node, "instructions", cases[i].instructions);
		run_count(&run, node, "cpu-cycles", cases[i].cycles);
		findings = run_findings(&run);
		g_assert_cmpstr(strstr(findings->pdata[0], "Next:"), ==, cases[i].next);
	}
}

static void misses_of_each_kind_are_named(void)
{
	static const struct {
		const char *bundle, *event, *finding;
	} cases[] = {
		{ "tlb", "LS_L1_D_TLB_MISS.ALL_L2_MISS", "walks page tables 0.500 times" },
		{ "numa", "LS_DMND_FILLS_FROM_SYS.FAR_CACHE", "from a remote cache 0.500 times" },
		{ "sharing", "LS_DMND_FILLS_FROM_SYS.NEAR_CACHE", "takes 0.500 lines a packet" },
		{ "frontend", "IC_CACHE_FILL_SYS", "from beyond L2 0.500 times" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		AUTO_RUN struct run run = run_new(ZEN4, NULL, cases[i].bundle);
		struct node *node = run_node(&run, "node", 10, 100, 1000);

		g_autoptr(GPtrArray) findings = NULL;

		run_count(&run, node, cases[i].event, 1);
		assert_findings(&run, COST);
		run_count(&run, node, cases[i].event, 50);
		findings = run_findings(&run);
		g_assert_nonnull(strstr(findings->pdata[0], cases[i].finding));
	}
}

static void the_first_rule_that_holds_speaks(void)
{
	const char *text = "name mine\n"
		"event i instructions\nevent c cycles\nevent lacked stall-backend\n"
		"column ipc \"IPC\" decimals 1 = i / c\ncolumn null \"Null\" = lacked / c\n"
		"finding \"is fast\" if ipc > 1\n"
		"finding \"has no stalls\" if null < 1\n"
		"finding \"runs at {IPC}, with {null} stalls\" if ipc < 1 next Load-Blocks\n"
		"finding \"is slow\" if ipc < 1\n";

	assert_stalled(SKYLAKE, bundle_file(text),
		       COST " It runs at 0.5, with - stalls. Next: -b load-blocks");
}

static void noise_decides_nothing(void)
{
	AUTO_RUN struct run run = run_new(SKYLAKE, NULL, "inst-and-clock");
	struct node *node = run_node(&run, "node", 10, 100, 1000);

	run_count(&run, node, "instructions", 500);
	run_count(&run, node, "cpu-cycles", 1000);
	node->busy.parts[0].has_net = true;
	node->busy.parts[0].net = 5;
	node->busy.parts[0].noise = 10;
	assert_findings(&run, COST);
}

static void a_thread_bundle_speaks_of_threads(void)
{
	AUTO_RUN struct run run = run_new(SKYLAKE, NULL, "context-switches");

	run.thread->software[PMCNODE_SW_CONTEXT_SWITCHES] = 20;
	assert_findings(&run, "");
	run.thread->software[PMCNODE_SW_CONTEXT_SWITCHES] = 200;
	assert_findings(&run,
			"Thread worker leaves its CPU 100.00 times a second; one that polls needs a CPU to itself.");
	run.result->machine.modelled = true;
	assert_findings(&run, "Thread worker leaves its CPU 100.00 times a second.");
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/only-the-costliest-nodes-are-named", only_the_costliest_nodes_are_named);
	g_test_add_func("/the-next-bundle-is-new-and-works-here",
			the_next_bundle_is_new_and_works_here);
	g_test_add_func("/the-next-bundle-follows-from-the-counts",
			the_next_bundle_follows_from_the_counts);
	g_test_add_func("/the-first-rule-that-holds-speaks", the_first_rule_that_holds_speaks);
	g_test_add_func("/noise-decides-nothing", noise_decides_nothing);
	g_test_add_func("/a-thread-bundle-speaks-of-threads", a_thread_bundle_speaks_of_threads);
	g_test_add_func("/misses-of-each-kind-are-named", misses_of_each_kind_are_named);
	return g_test_run();
}
