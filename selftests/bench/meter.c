// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <fcntl.h>
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <x86intrin.h>
#include <linux/perf_event.h>

#include "internal.h"
#include "meter.h"

#define FILLER_EVENT	0x00c4	/* branches */
#define WARM_UP		256
#define SHORT_RUNS	15
#define LONG_RUN	32768

bool is_modelled(void)
{
	return getenv("PMCNODE_MODEL");
}

unsigned int empty_node(void)
{
	return 1;
}

int stay_here(void)
{
	int cpu = sched_getcpu();
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(EXIT_FAILURE, "sched_setaffinity");
	return cpu;
}

static uint64_t own_program(int fd)
{
	struct pmcnode_program_info programs[64];
	struct pmcnode_list list = {
		.size = sizeof(list),
		.what = PMCNODE_LIST_PROGRAMS,
		.entries = (uintptr_t)programs,
		.entry_size = sizeof(*programs),
		.capacity = sizeof(programs) / sizeof(*programs),
	};

	if (ioctl(fd, PMCNODE_LIST, &list))
		err(EXIT_FAILURE, "PMCNODE_LIST");
	for (uint32_t i = 0; i < list.out_count && i < list.capacity; i++)
		if (programs[i].pid == (uint32_t)getpid())
			return programs[i].id;
	errx(EXIT_FAILURE, "this process is not attached");
}

/* General counters from the lowest, then fixed ones. */
static bool fill_set(int fd, struct pmcnode_set *set, unsigned int events,
		     uint64_t meter)
{
	struct pmcnode_pmu pmu = { .size = sizeof(pmu), .cpu = sched_getcpu() };
	uint64_t free;

	if (ioctl(fd, PMCNODE_GET_PMU, &pmu))
		err(EXIT_FAILURE, "PMCNODE_GET_PMU");
	set->core_type = pmu.out_core_type;
	free = pmu.out_general | (uint64_t)pmu.out_fixed << 32;
	for (; free && set->nr_counters < events; free &= free - 1) {
		struct pmcnode_counter *counter = &set->counters[set->nr_counters];
		uint32_t bit = __builtin_ctzll(free);

		counter->index = bit < 32 ? bit : PMCNODE_FIXED | (bit - 32);
		counter->modes = PMCNODE_COUNT_USER;
		if (bit < 32)
			counter->select = set->nr_counters ? FILLER_EVENT : meter;
		set->nr_counters++;
	}
	return set->nr_counters == events;
}

int measure_self(const struct setup *setup, uint64_t meter)
{
	int fd = open(PMCNODE_DEVICE, O_RDWR | O_CLOEXEC);
	struct pmcnode_set set = {};
	struct pmcnode_start start = {
		.size = sizeof(start),
		/* As the tool asks for. */
		.flags = setup->flags | PMCNODE_START_SELF | PMCNODE_START_RECENT |
			 (setup->sample > 1 ? PMCNODE_START_SQUARES | PMCNODE_START_TALLIES : 0),
		.sets = (uintptr_t)&set,
		.nr_sets = 1,
		.rotate_ns = PMCNODE_MAX_ROTATE_NS,
		.sample = setup->sample ?: 1,
		.software_mask = setup->software_mask,
		.spike_clocks = setup->spike_clocks,
	};

	if (fd < 0)
		err(EXIT_FAILURE, PMCNODE_DEVICE);
	if (!fill_set(fd, &set, setup->events, meter)) {
		close(fd);
		return -1;
	}
	start.program = own_program(fd);
	if (ioctl(fd, PMCNODE_START, &start))
		err(EXIT_FAILURE, "PMCNODE_START (see 'pmcnode-tool doctor')");
	return fd;
}

static uint64_t least(void (*loop)(const struct dispatch *),
		      struct dispatch *dispatch, unsigned long rounds,
		      unsigned int runs, uint64_t (*read)(void *), void *data)
{
	uint64_t best = UINT64_MAX;

	dispatch->rounds = rounds;
	while (runs--) {
		uint64_t before = read(data), count;

		loop(dispatch);
		count = read(data) - before;
		best = count < best ? count : best;
	}
	return best;
}

/*
 * perf's meter counts interrupts too, so some run must fit between two. The
 * model takes an exception for each rdpmc, and a long run of them never does.
 */
static unsigned long short_run(void)
{
	return is_modelled() ? 2 : 32;
}

/* Two lengths of run, so that what comes before and after the loop cancels. */
static double per_round(void (*loop)(const struct dispatch *),
			struct dispatch *dispatch, uint64_t (*read)(void *),
			void *data, bool average)
{
	unsigned long rounds = average ? LONG_RUN : short_run();
	unsigned int runs = average ? 1 : SHORT_RUNS;
	double once, twice;

	least(loop, dispatch, WARM_UP, 1, read, data);
	once = least(loop, dispatch, rounds, runs, read, data);
	twice = least(loop, dispatch, 2 * rounds, runs, read, data);
	return (twice - once) / rounds;
}

static double median_of_three(double a, double b, double c)
{
	return fmax(fmin(a, b), fmin(fmax(a, b), c));
}

double added_cost(void (*loop)(const struct dispatch *),
		  void (*bare)(const struct dispatch *),
		  struct dispatch *dispatch, uint64_t (*read)(void *), void *data,
		  bool average)
{
	double cost = per_round(loop, dispatch, read, data, average);

	if (average)
		cost = median_of_three(cost, per_round(loop, dispatch, read, data, true),
				       per_round(loop, dispatch, read, data, true));
	return cost - per_round(bare, dispatch, read, data, false);
}

int perf_meter_open(uint64_t meter)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_RAW,
		.size = sizeof(attr),
		.config = meter,
		.pinned = 1,
	};
	int fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);

	if (fd < 0)
		err(EXIT_FAILURE, "perf_event_open");
	return fd;
}

uint64_t perf_meter_read(void *fd)
{
	uint64_t count;

	if (read(*(int *)fd, &count, sizeof(count)) != sizeof(count))
		errx(EXIT_FAILURE, "perf lost the meter's counter");
	return count;
}

/* While the module has the PMU, perf cannot be the meter: the set is. */
static uint64_t read_first_counter(void *handle)
{
	const struct handle *self = handle;
	const struct pmcnode_state *state = state_of(self);
	uint64_t generation, count;

	do {
		generation = __atomic_load_n(&state->generation, __ATOMIC_ACQUIRE);
		count = state->base[0] + __rdpmc(self->slots[state->cpu].index[0]);
		pmcnode_barrier();
	} while (generation & 1 || READ_ONCE(state->generation) != generation);
	return count;
}

double pmcnode_cost(const struct compiled *compiled, struct dispatch *dispatch,
		    const struct setup *setup, uint64_t meter)
{
	int fd = setup->events ? measure_self(setup, meter) : perf_meter_open(meter);
	struct pmcnode_mark outer;
	double cost;

	if (fd < 0)
		return NAN;
	if (setup->nested)
		pmcnode_begin(dispatch->self, &outer);
	cost = added_cost(compiled->loops[setup->form], compiled->loops[FORM_BARE],
			  dispatch,
			  setup->events ? read_first_counter : perf_meter_read,
			  setup->events ? (void *)dispatch->self : &fd,
			  setup->sample > 1);
	if (setup->nested)
		pmcnode_end(dispatch->self, &outer, -1, 0);
	close(fd);
	return cost;
}
