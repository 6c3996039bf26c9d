// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <x86intrin.h>
#include <linux/perf_event.h>
#include <linux/pmcnode.h>

#include "switch_meter.h"

/*
 * A perf event would add to the switch, and the module's counters stop at the
 * very switch that we want to count. So the model's last general counter is
 * programmed by hand. The event sets that are measured here leave it alone.
 */
#define MSR_SELECT_7	0x18d
#define MSR_COUNTER_7	0xc8
#define COUNT_ALL	0x430000
#define INSTRUCTIONS	0xc0

#define YIELDS		8
#define RUNS		101

static bool done;

bool switch_is_modelled(void)
{
	return getenv("PMCNODE_MODEL");
}

static void *yielder(void *unused)
{
	while (!__atomic_load_n(&done, __ATOMIC_RELAXED))
		sched_yield();
	return unused;
}

static void write_msr(int fd, uint32_t msr, uint64_t value)
{
	if (pwrite(fd, &value, sizeof(value), msr) != sizeof(value))
		err(EXIT_FAILURE, "wrmsr %#x", msr);
}

static uint64_t now(int msr_fd)
{
	uint64_t count;

	if (msr_fd < 0)
		return __rdtsc();
	if (pread(msr_fd, &count, sizeof(count), MSR_COUNTER_7) != sizeof(count))
		err(EXIT_FAILURE, "rdmsr");
	return count;
}

static uint64_t least(int msr_fd, unsigned int yields)
{
	uint64_t best = UINT64_MAX;

	for (unsigned int run = 0; run < RUNS; run++) {
		uint64_t before = now(msr_fd), count;

		for (unsigned int i = 0; i < yields; i++)
			sched_yield();
		count = now(msr_fd) - before;
		best = count < best ? count : best;
	}
	return best;
}

static int open_counter(void)
{
	char path[32];
	int fd;

	snprintf(path, sizeof(path), "/dev/cpu/%d/msr", sched_getcpu());
	fd = open(path, O_RDWR | O_CLOEXEC);
	if (fd < 0)
		err(EXIT_FAILURE, "%s", path);
	write_msr(fd, MSR_SELECT_7, COUNT_ALL | INSTRUCTIONS);
	return fd;
}

double switch_cost(void)
{
	int msr_fd = switch_is_modelled() ? open_counter() : -1;
	struct sched_param first = { .sched_priority = 1 }, normal = {};
	pthread_t other;
	double cost;

	/* perf keeps its own hook in the switch for a second after its last use. */
	usleep(1200000);

	/* Only under this policy is each yield a switch. The other inherits it. */
	if (pthread_setschedparam(pthread_self(), SCHED_FIFO, &first))
		errx(EXIT_FAILURE, "cannot run with SCHED_FIFO");
	done = false;
	if (pthread_create(&other, NULL, yielder, NULL))
		errx(EXIT_FAILURE, "cannot start a thread");

	cost = ((double)least(msr_fd, 2 * YIELDS) - least(msr_fd, YIELDS)) /
	       (2 * YIELDS);

	__atomic_store_n(&done, true, __ATOMIC_RELAXED);
	pthread_join(other, NULL);
	pthread_setschedparam(pthread_self(), SCHED_OTHER, &normal);
	if (msr_fd >= 0) {
		write_msr(msr_fd, MSR_SELECT_7, 0);
		write_msr(msr_fd, MSR_COUNTER_7, 0);
		close(msr_fd);
	}
	return cost;
}

/* Counts instructions on the first @events general counters that are free. */
static int open_counters(pid_t tid, unsigned int events)
{
	struct pmcnode_pmu pmu = { .size = sizeof(pmu), .cpu = sched_getcpu() };
	int fd, device = open(PMCNODE_DEVICE, O_RDONLY | O_CLOEXEC);
	struct pmcnode_set set = {};
	struct pmcnode_request request = {
		.size = sizeof(request),
		.tid = tid,
		.sets = (uintptr_t)&set,
		.nr_sets = 1,
	};

	if (device < 0 || ioctl(device, PMCNODE_GET_PMU, &pmu))
		err(EXIT_FAILURE, PMCNODE_DEVICE);
	set.core_type = pmu.out_core_type;
	for (uint32_t free = pmu.out_general; set.nr_counters < events; free &= free - 1) {
		if (!free)
			errx(EXIT_FAILURE, "this CPU has fewer than %u free counters", events);
		set.counters[set.nr_counters++] = (struct pmcnode_counter){
			.index = __builtin_ctz(free),
			.modes = PMCNODE_COUNT_USER,
			.select = INSTRUCTIONS,
		};
	}
	fd = ioctl(device, PMCNODE_OPEN, &request);
	if (fd < 0)
		err(EXIT_FAILURE, "PMCNODE_OPEN");
	close(device);
	return fd;
}

double measured_switch_cost(unsigned int events)
{
	int fd = open_counters(0, events);
	struct pmcnode_totals totals = { .size = sizeof(totals) };
	double cost = switch_cost();

	if (ioctl(fd, PMCNODE_READ, &totals) || totals.out_lost)
		errx(EXIT_FAILURE, "the thread lost its counters, so the figure is of no use");
	close(fd);
	return cost;
}

static int open_perf_event(void)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
	};
	int fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		err(EXIT_FAILURE, "perf_event_open");
	return fd;
}

struct sleeper {
	enum switch_counting counting;
	pthread_barrier_t barrier;
};

static void *count_and_sleep(void *arg)
{
	struct sleeper *sleeper = arg;
	int fd = sleeper->counting == WITH_PERF ? open_perf_event() : open_counters(0, 4);

	pthread_barrier_wait(&sleeper->barrier);
	pthread_barrier_wait(&sleeper->barrier);
	close(fd);
	return NULL;
}

double bystander_switch_cost(enum switch_counting counting)
{
	struct sleeper sleeper = { .counting = counting };
	pthread_t thread;
	double cost;

	pthread_barrier_init(&sleeper.barrier, NULL, 2);
	if (pthread_create(&thread, NULL, count_and_sleep, &sleeper))
		errx(EXIT_FAILURE, "cannot start a thread");
	pthread_barrier_wait(&sleeper.barrier);
	cost = switch_cost();
	pthread_barrier_wait(&sleeper.barrier);
	pthread_join(thread, NULL);
	return cost;
}
