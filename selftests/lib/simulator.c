// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <x86intrin.h>

#include "simulator.h"

/* No CPU has these counters, so rdpmc faults even where it is allowed. */
#define FIRST_INDEX	0x1000
#define OTHER_COUNTER	(2ULL << 32 | 12345)

#define FIRST_GENERATION	(1ULL << 48)

#define TRAP_FLAG	0x100
#define RDTSC		"\x0f\x31"
#define RDPMC		"\x0f\x33"
#define LFENCE		"\x0f\xae\xe8"

struct simulator sim;
static void (*volatile on_step)(void);

static void trace(char letter)
{
	size_t length = strlen(sim.trace);

	if (length + 1 < sizeof(sim.trace)) {
		sim.trace[length] = letter;
		sim.trace[length + 1] = 0;
	}
}

static bool is_at(const greg_t *regs, const char *opcode)
{
	return !strncmp((const char *)regs[REG_RIP], opcode, strlen(opcode));
}

static void on_trap(int number, siginfo_t *info, void *context)
{
	greg_t *regs = ((ucontext_t *)context)->uc_mcontext.gregs;

	if (is_at(regs, LFENCE))
		trace('|');
	if (on_step)
		on_step();
	if (!on_step)
		regs[REG_EFL] &= ~TRAP_FLAG;
}

static uint64_t read_counter(uint32_t index)
{
	uint32_t position = index - sim.slot.index[0];

	if (position >= sim.slot.nr_counters) {
		trace('?');
		return OTHER_COUNTER;
	}
	trace('a' + position);
	return sim.counter[position] & (UINT64_MAX >> (64 - sim.slot.width[position]));
}

static void on_fault(int number, siginfo_t *info, void *context)
{
	greg_t *regs = ((ucontext_t *)context)->uc_mcontext.gregs;
	uint64_t value;

	if (is_at(regs, RDPMC)) {
		value = read_counter(regs[REG_RCX]);
	} else if (is_at(regs, RDTSC)) {
		trace('t');
		value = sim.tsc;
		sim_work(1);
	} else {
		signal(number, SIG_DFL);
		return;
	}
	regs[REG_RAX] = (uint32_t)value;
	regs[REG_RDX] = value >> 32;
	regs[REG_RIP] += 2;
	/* The CPU does not trap after an instruction that it never ran. */
	if (regs[REG_EFL] & TRAP_FLAG)
		on_trap(number, info, context);
}

static char *set_up(void)
{
	struct sigaction action = { .sa_flags = SA_SIGINFO | SA_NODEFER };
	char *memory = mmap(NULL, THREAD_SIZE, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (memory == MAP_FAILED)
		err(EXIT_FAILURE, "mmap");
	madvise(memory, THREAD_SIZE, MADV_NOHUGEPAGE);
	action.sa_sigaction = on_fault;
	sigaction(SIGSEGV, &action, NULL);
	action.sa_sigaction = on_trap;
	sigaction(SIGTRAP, &action, NULL);
	if (prctl(PR_SET_TSC, PR_TSC_SIGSEGV))
		err(EXIT_FAILURE, "PR_SET_TSC");
	return memory;
}

static void next_generation(void)
{
	int64_t generation = sim.state->generation += 2;

	sim.state->gate = sim.state->sample > 1 ? -generation : generation;
}

/* As when the gate opens. */
static void divert(void)
{
	if (sim.progress->skip >= 0)
		sim.progress->skip -= PMCNODE_SKIP_DIVERTED;
	sim.progress->nr_tallies = 0;
}

static void place_counters(uint32_t first_index)
{
	sim.slot.nr_counters = sim.config.nr_counters[sim.state->set];
	for (uint32_t i = 0; i < PMCNODE_MAX_COUNTERS; i++) {
		sim.slot.index[i] = first_index + i;
		sim.slot.width[i] = 48;
	}
}

void sim_start(const struct sim_config *config)
{
	static char *memory;
	uint32_t most = config->nr_counters[config->nr_counters[1] > config->nr_counters[0]];

	if (memory)
		memset(memory, 0, BUFFERS_AT + sim_buffer_size());
	else
		memory = set_up();
	sim = (struct simulator){
		.state = (void *)memory,
		.handle = (void *)(memory + HANDLE_AT),
		.thread = (void *)(memory + HANDLE_AT),
		.progress = (void *)(memory + RECORDS_AT),
		.config = *config,
		.graph.nr_nodes = SIM_NODES,
	};
	*sim.state = (struct pmcnode_state){
		.generation = FIRST_GENERATION,
		.first = FIRST_GENERATION - 1,
		.measurement = 1,
		.turn = 1,
		.flags = config->flags,
		.sample = config->sample ?: 1,
		.software_mask = config->software_mask,
		.spike_clocks = config->spike_clocks,
		.nr_nodes = SIM_NODES,
		.shape = pmcnode_shape_for(SIM_SETS, most, config->flags & PMCNODE_START_HISTOGRAM),
	};
	pmcnode_shape_add_sections(&sim.state->shape, config->flags);
	sim.state->set = config->first_set;
	if (config->flags & PMCNODE_START_RECENT)
		pmcnode_shape_add_recent(&sim.state->shape, !!config->spike_clocks);
	place_counters(FIRST_INDEX);
	next_generation();
	for (uint32_t set = 0; set < SIM_SETS; set++)
		sim_cost(set)->known = config->calibrated;

	pmcnode_set_up(sim.handle, config->seed);
	sim.handle->slots = &sim.slot;
	sim.handle->graph = &sim.graph;
	sim.handle->calibration.run = pmcnode_probe;
}

void sim_work(uint64_t ticks)
{
	sim.tsc += ticks;
	for (uint32_t i = 0; i < PMCNODE_MAX_COUNTERS; i++)
		sim.counter[i] += ticks * (i + 1);
}

void sim_switch(void)
{
	for (uint32_t i = 0; i < PMCNODE_MAX_COUNTERS; i++) {
		sim.state->base[i] += sim.counter[i] & SIM_COUNTER_MASK;
		sim.counter[i] = 0;
	}
	sim.state->software[PMCNODE_SW_CONTEXT_SWITCHES]++;
	next_generation();
}

void sim_move_counters(void)
{
	place_counters(sim.slot.index[0] + PMCNODE_MAX_COUNTERS);
	sim_switch();
}

void sim_rotate_to(uint32_t set)
{
	if (set != sim.state->set)
		sim.state->counting_since = sim.state->generation + 1;
	sim.state->set = set;
	sim.state->turn++;
	sim.state->knock = 0;
	place_counters(sim.slot.index[0]);
	sim_switch();
}

void sim_rotate(void)
{
	sim_rotate_to((sim.state->set + 1) % SIM_SETS);
}

void sim_set_request(bool requested)
{
	if (sim.state->knock == requested)
		return;
	sim.state->knock = requested;
	next_generation();
}

void sim_request_rotation(void)
{
	sim_set_request(true);
}

void sim_stop(void)
{
	next_generation();
	sim.state->gate = 0;
	sim.progress->nr_tallies = 0;
}

void sim_restart(void)
{
	sim.state->measurement++;
	sim.state->first = sim.state->generation + 1;
	memset(sim_cost(SIM_SETS), 0, sim_buffer_size() - SIM_SETS * sizeof(struct pmcnode_cost));
	next_generation();
	divert();
}

void sim_profile_sample(void)
{
	sim.state->sampled_from = sim.state->generation;
	next_generation();
	sim.state->sampled = sim.state->generation;
	divert();
}

static void reset_limits(void)
{
	for (int node = 0; node < SIM_NODES; node++)
		for (uint32_t i = 0; i < SIM_SETS * PMCNODE_NR_FORMS; i++)
			sim_record(node, i / PMCNODE_NR_FORMS, i % PMCNODE_NR_FORMS)->limit = 0;
}

void sim_clear(void)
{
	sim.state->epoch++;
	reset_limits();
	next_generation();
}

uint32_t sim_begin_interval(void)
{
	reset_limits();
	return ++sim.state->interval;
}

void sim_call(int node, uint64_t ticks)
{
	struct pmcnode_mark mark;

	pmcnode_begin(sim.thread, &mark);
	sim_work(ticks);
	pmcnode_end(sim.thread, &mark, node, 1);
}

void sim_single_step(void (*code)(void), void (*step)(void))
{
	on_step = step;
	__writeeflags(__readeflags() | TRAP_FLAG);
	code();
	sim_stop_stepping();
}

void sim_stop_stepping(void)
{
	on_step = NULL;
}

static volatile unsigned int steps_left;
static void (*volatile pending_event)(void);

static void count_down(void)
{
	if (steps_left--)
		return;
	sim_stop_stepping();
	pending_event();
	pending_event = NULL;
}

bool sim_interrupt(void (*code)(void), unsigned int at, void (*event)(void))
{
	steps_left = at;
	pending_event = event;
	sim_single_step(code, count_down);
	return !pending_event;
}

char *sim_buffer(void)
{
	return (char *)sim.state + BUFFERS_AT;
}

size_t sim_buffer_size(void)
{
	return pmcnode_stats_offset(&sim.state->shape, SIM_NODES, false);
}

struct pmcnode_cost *sim_cost(uint32_t set)
{
	return (struct pmcnode_cost *)sim_buffer() + set;
}

struct pmcnode_summary *sim_summary(int node)
{
	return (void *)(sim_buffer() + pmcnode_stats_offset(&sim.state->shape, node, false));
}

struct pmcnode_record *sim_record(int node, uint32_t set, uint32_t opener)
{
	uint32_t index = pmcnode_record_index(set, opener);

	return (void *)((char *)sim_summary(node) +
			pmcnode_record_offset(&sim.state->shape, index));
}

struct pmcnode_record *sim_inner(int node, uint32_t set)
{
	return (void *)((char *)sim_record(node, set, PMCNODE_FORM_BEGIN) +
			pmcnode_section_offset(&sim.state->shape, sim.state->flags,
					       PMCNODE_START_SELF));
}

struct pmcnode_extra *sim_extra(int node)
{
	return (void *)((char *)sim_summary(node) + pmcnode_extra_offset(&sim.state->shape));
}

uint64_t sim_read_calls(int node)
{
	uint64_t calls = sim_summary(node)->dropped;

	for (uint32_t i = 0; i < SIM_SETS * PMCNODE_NR_FORMS; i++)
		calls += sim_record(node, i / PMCNODE_NR_FORMS, i % PMCNODE_NR_FORMS)->brackets /
			 PMCNODE_STEP;
	return calls;
}

uint64_t sim_unread_calls(int node)
{
	const struct pmcnode_tallies *tallies =
		(void *)(sim_buffer() + pmcnode_tallies_offset(&sim.state->shape));
	uint64_t tally = sim.state->flags & PMCNODE_START_TALLIES ? tallies->busy[node] : 0;

	return (sim_summary(node)->skipped + tally) / PMCNODE_STEP;
}

__u64 *sim_counts(struct pmcnode_record *record)
{
	return record->counts + (sim.config.flags & PMCNODE_START_HISTOGRAM ? PMCNODE_FIT_SUMS : 0);
}
