// SPDX-License-Identifier: GPL-2.0
/*
 * doctor --self-test. The module tries each counter alone, so that a reading of
 * the wrong one cannot pass; perf chooses for itself. The report names no host or
 * user: it is for pasting.
 */

#include <math.h>
#include <sched.h>
#include <unistd.h>

#include "cpu/cores.h"
#include "doctor/subject.h"
#include "doctor/survey.h"
#include "live/config.h"
#include "live/host.h"
#include "live/refusal.h"
#include "live/snapshot.h"
#include "live/watchdog.h"

/* The call site's own instructions may differ by so many from the calibration's. */
#define CALL_SITE_SLACK	3
/* Silicon counts an instruction and a branch more for each interrupt. */
#define INTERRUPT_SLACK	0.0001
/* A spin takes a cycle or so, but slots and reference cycles are other units. */
#define CYCLE_FACTOR	50

#define COST_COUNTERS	4

#define ROW_START	"  %-10s %-15s"
#define CELL_WIDTH	11

/**
 * struct event - one whose count for a loop is known
 * @name: its generic name
 * @counts: what; cycles, of any clock, are known only roughly
 * @fixed: the index of the fixed counter that has it, or 0
 * @intel: its select on a general counter there, or 0 if no general counter has it
 * @amd: and there
 * @arm: and there
 */
static const struct event {
	const char *name;
	enum { INSTRUCTIONS, BRANCHES, CYCLES } counts;
	uint32_t fixed;
	uint64_t intel;
	uint64_t amd;
	uint64_t arm;
} events[] = {
	{ "instructions", INSTRUCTIONS, PMCNODE_FIXED | 0, 0xc0, 0xc0, ARM_INSTRUCTIONS },
	{ "branches", BRANCHES, 0, 0xc4, 0xc2, 0x21 },
	{ "cpu-cycles", CYCLES, PMCNODE_FIXED | 1, 0x3c, 0x76, ARM_CYCLES },
	{ "ref-cpu-cycles", CYCLES, .fixed = PMCNODE_FIXED | 2 },
	{ "slots", CYCLES, .fixed = PMCNODE_FIXED | 3 },
};

static struct subject subject;
/* Of the CPU that the thread is bound to. */
static struct pmcnode_pmu pmu;
static unsigned int nr_rows, nr_wrong;

static bool names_counters(void)
{
	return subject.backend.kind == BACKEND_MODULE;
}

static void print_header(const struct survey *survey)
{
	g_autofree char *microcode = survey_find(survey, "/proc/cpuinfo", "^microcode\\s*: (\\w+)");
	AUTO_RESULT struct result *host = result_new();

	host_describe(host);
	printf("pmcnode %s self-test of the back end %s\n", VERSION,
	       backend_names[subject.backend.kind]);
	if (host->machine.modelled)
		puts("All figures are modelled: this CPU is QEMU's emulator, not silicon.");
	printf("CPU:     %s\n", host->machine.cpu_name);
	printf("Model:   %s, microcode %s, %u CPUs, TSC %.0f MHz, %s\n", host->machine.cpu,
	       microcode ?: "unknown", subject.backend.nr_cpus,
	       backend_tsc_hz(&subject.backend) / 1e6,
	       survey_in_guest(survey) ? "guest" : "bare metal");
	printf("Kernel:  %s\n", host->machine.kernel);
	taken_print(&subject.machine, "Untried:", stdout);
	if (subject.backend.kind == BACKEND_PERF)
		puts("Untried: counters that perf did not choose");
	if (subject.backend.kind == BACKEND_CLOCKS)
		puts("Judged:  calls and packets exactly; time to lie between its bounds");
	else
		printf("Judged:  fenced readings, to within %d + %g%% a call; cycles to a factor of %d\n",
		       CALL_SITE_SLACK, 100 * INTERRUPT_SLACK, CYCLE_FACTOR);
}

static void print_verdict(bool right)
{
	puts(right ? "  ok" : "  WRONG");
	nr_rows++;
	nr_wrong += !right;
}

static void add_counter(struct pmcnode_set *set, uint32_t index, const struct event *event)
{
	uint64_t select = HOST_IS_ARM ? event->arm :
			  pmu.out_flags & PMCNODE_PMU_AMD ? event->amd : event->intel;

	set->core_type = pmu.out_core_type;
	set->counters[set->nr_counters++] = (struct pmcnode_counter){
		.index = index,
		.modes = PMCNODE_COUNT_USER,
		.select = index == pmu.out_anchor || index & PMCNODE_FIXED ? 0 : select,
	};
}

/* Runs @work under @set, if it has counters. Part n of the result is counter n. */
static struct result *measure(const struct pmcnode_set *set,
			      void (*work)(struct pmcnode_thread *self), GError **error)
{
	g_autofree struct config *config = config_new(&subject.backend, set, !!set->nr_counters);
	AUTO_RESULT struct result *result = result_new();
	uint64_t id;
	int err;

	for (unsigned int i = 0; i < set->nr_counters; i++) {
		struct part part = { .event = i, .position = i };

		result_add_string(result, result->events, "counter");
		g_array_append_val(result->parts, part);
	}
	config->program = subject.program.id;
	config->pid = getpid();
	/* Unfenced, an out-of-order CPU reads before a loop is over. */
	if (work == run_loops)
		config->settings.flags |= PMCNODE_WITH_PRECISE;
	err = client_start(subject.client, config, false, &id, error);
	if (err && err != -ECHILD)
		fail(error, "cannot start measuring: %s", why_unmeasured(-err));
	if (err)
		return NULL;
	work(subject.self);
	if (!client_stop(subject.client, ASK_STOP, id, error) ||
	    !snapshot_add(result, subject.client, id, SINCE_START, error))
		return NULL;
	return g_steal_pointer(&result);
}

/* NAN unless every call was recorded, and most were read: a preemption may drop one. */
static double per_call(const struct node *node, const struct figure *figure)
{
	if (node->calls != LOOP_CALLS || node->packets != LOOP_CALLS * LOOP_PACKETS ||
	    figure->calls + node->dropped != LOOP_CALLS || node->dropped > LOOP_CALLS / 4)
		return NAN;
	return figure_value(figure) / figure->calls;
}

static double expected(const struct event *event, unsigned int id)
{
	return event->counts == INSTRUCTIONS ? known_nodes[id].instructions : known_nodes[id].spins;
}

static bool is_right(const struct event *event, double counted, double wanted)
{
	if (event->counts == CYCLES)
		return counted >= wanted / CYCLE_FACTOR && counted <= wanted * CYCLE_FACTOR;
	return fabs(counted - wanted) <= CALL_SITE_SLACK + wanted * INTERRUPT_SLACK;
}

/* Prints a row, if that counter is free. */
static bool try_counter(const struct event *event, uint32_t index, GError **error)
{
	uint64_t offered = pmu.out_general | (uint64_t)pmu.out_fixed << FIRST_FIXED_BIT;
	g_autofree char *name = g_strdup_printf("%s %u", index & PMCNODE_FIXED ? "fixed" : "general",
						index & ~PMCNODE_FIXED);
	AUTO_RESULT struct result *result = NULL;
	const struct thread *thread;
	struct pmcnode_set set = {};
	bool right = true;

	if (!(index == pmu.out_anchor ? pmu.out_flags & PMCNODE_PMU_ANCHOR :
					offered & counter_bit(index)))
		return true;
	add_counter(&set, index, event);
	result = measure(&set, run_loops, error);
	if (!result)
		return false;

	printf(ROW_START, names_counters() ? name : "any", event->name);
	for (unsigned int id = 0; id < NR_LOOPS; id++) {
		const struct node *node = subject_node(result, id);
		double counted = node ? per_call(node, &node->busy.parts[0]) : NAN;

		printf("%*.1f", CELL_WIDTH, counted);
		right &= is_right(event, counted, expected(event, id));
	}
	print_verdict(right);
	thread = result->threads->len ? result->threads->pdata[0] : NULL;
	if (thread && thread->lost)
		printf("    lost: %s\n", thread->lost);
	return true;
}

/* Cycles prove less than the others, so one general counter tries them. */
static bool is_worth_trying(const struct event *event, uint32_t general)
{
	if (general == pmu.out_anchor)
		return event->counts == CYCLES;
	return (event->counts != CYCLES && names_counters()) ||
	       (int)general == g_bit_nth_lsf(pmu.out_general, -1);
}

static bool try_event(const struct event *event, GError **error)
{
	if (!event->intel)
		return try_counter(event, event->fixed, error);
	if (subject.machine.absent_common >> event->arm & 1)
		return true;
	printf(ROW_START, "expected", event->counts == CYCLES ? "(roughly)" : event->name);
	for (unsigned int id = 0; id < NR_LOOPS; id++)
		printf("%*.1f", CELL_WIDTH, expected(event, id));
	putchar('\n');
	for (uint32_t index = 0; index < FIRST_FIXED_BIT; index++)
		if (is_worth_trying(event, index) && !try_counter(event, index, error))
			return false;
	/* To perf, that would be the same event again. */
	return !event->fixed || !names_counters() || try_counter(event, event->fixed, error);
}

/* A chain has no gaps, so its raw counts are all that it costs. */
static bool print_cost(GError **error)
{
	AUTO_RESULT struct result *result = NULL;
	struct pmcnode_set set = {};
	const struct node *empty;

	for (int index = -1; set.nr_counters < COST_COUNTERS && next_bit(pmu.out_general, &index);)
		add_counter(&set, index, &events[0]);
	if (!set.nr_counters)
		return true;
	result = measure(&set, run_empty_brackets, error);
	empty = result ? subject_node(result, NODE_EMPTY) : NULL;
	if (empty && empty->busy.parts[0].calls)
		printf("  A loop of pmcnode_next() on %u counter%s takes %.0f instructions and %.0f clocks a turn.\n",
		       set.nr_counters, plural(set.nr_counters),
		       (double)empty->busy.parts[0].count / empty->busy.parts[0].calls,
		       (double)empty->busy.clocks.count / empty->busy.clocks.calls);
	if (result && !HOST_IS_ARM)
		printf("  rdpmc takes %.0f clocks.\n",
		       probe_rdpmc(&subject.backend, set.counters[0].index));
	return result;
}

/* The last CPU is tried first, as the least likely to be taking interrupts. */
static bool move_to(uint32_t core_type, GError **error)
{
	for (uint32_t cpu = subject.backend.nr_cpus; cpu--;) {
		struct cpu_mask only = {};

		pmu = (struct pmcnode_pmu){ .size = sizeof(pmu), .cpu = cpu };
		cpu_mask_add(&only, cpu);
		if (!subject.backend.ops->get_pmu(&subject.backend, &pmu) &&
		    pmu.out_core_type == core_type &&
		    !sched_setaffinity(0, sizeof(only), (cpu_set_t *)&only))
			return true;
	}
	return fail(error, "this process may run on no %s; run the self-test outside its cpuset",
		    core_type ? core_type_name(core_type) : "CPU that has a PMU");
}

static bool try_pmu(GError **error)
{
	printf("\nCPU %u", pmu.cpu);
	if (pmu.out_core_type)
		printf(" (%s)", core_type_name(pmu.out_core_type));
	printf(": %s", HOST_IS_ARM ? "Arm" : pmu.out_flags & PMCNODE_PMU_AMD ? "AMD" : "Intel");
	if (names_counters())
		printf(" perfmon %u", pmu.out_version);
	printf(", %u bits; general 0x%x, fixed 0x%x, flags 0x%x\n", pmu.out_width,
	       pmu.out_general, pmu.out_fixed, pmu.out_flags);
	printf(ROW_START, "Counter", "Event");
	for (unsigned int id = 0; id < NR_LOOPS; id++)
		printf("%*s", CELL_WIDTH, known_nodes[id].name);
	putchar('\n');

	for (size_t i = 0; i < G_N_ELEMENTS(events); i++)
		if (!try_event(&events[i], error))
			return false;
	return print_cost(error);
}

/* No CPU spins faster than this, and no loop took longer than the run. */
static bool try_clocks(GError **error)
{
	double ns_per_clock = (double)NSEC_PER_SEC / backend_tsc_hz(&subject.backend);
	uint64_t began = now_ns();
	AUTO_RESULT struct result *result = measure(&(struct pmcnode_set){}, run_loops, error);
	double most = (double)(now_ns() - began) / LOOP_CALLS;

	if (result)
		printf("\n  %-10s %15s %15s %15s\n", "Loop", "ns a call", "at least", "at most");
	for (unsigned int id = 0; result && id < NR_LOOPS; id++) {
		const struct node *node = subject_node(result, id);
		double ns = node ? per_call(node, &node->busy.clocks) * ns_per_clock : NAN;
		double least = id == LOOP_SLEEP ? NAP_NS :
			       known_nodes[id].spins * ns_per_clock / CYCLE_FACTOR;

		printf("  %-10s %15.0f %15.0f %15.0f", known_nodes[id].name, ns, least, most);
		print_verdict(ns >= least && ns <= most);
	}
	return result;
}

static bool try_machine(const struct survey *survey, GError **error)
{
	print_header(survey);
	if (!subject.machine.nr_pmus && !try_clocks(error))
		return false;
	for (unsigned int i = 0; i < subject.machine.nr_pmus; i++)
		if (!move_to(subject.machine.pmus[i].core_type, error) || !try_pmu(error))
			return false;

	if (!nr_rows)
		return fail(error, "no counter is free to test; see 'pmcnode-tool doctor'");
	if (nr_wrong)
		printf("\nFAILED: %u of %u rows %s wrong. Please put this report in a bug.\n",
		       nr_wrong, nr_rows, nr_wrong == 1 ? "is" : "are");
	else
		printf("\nPassed: all %u rows are right.\n", nr_rows);
	return !nr_wrong;
}

/* Clocks must be asked for, since a pass is taken to vouch for the counters. */
static bool choose_backend(enum backend_kind wanted, GError **error)
{
	if (wanted != NR_BACKENDS)
		return subject_choose(&subject, wanted, error);
	if (subject_choose(&subject, BACKEND_MODULE, NULL) ||
	    subject_choose(&subject, BACKEND_PERF, error))
		return true;
	g_prefix_error(error, "there is no counter to test, and --backend clocks tests the rest: ");
	return false;
}

bool self_test(const struct survey *survey, bool pause_watchdog, GError **error)
{
	bool passed = subject_open(&subject, error) &&
		      (!pause_watchdog || watchdog_pause(subject.client, error)) &&
		      choose_backend(survey->wanted, error) && try_machine(survey, error);

	subject_close(&subject);
	return passed;
}
