// SPDX-License-Identifier: GPL-2.0
// settings: guest=skylake,v2,icelake,v6,hybrid,zen2,zen4,filtered,short,firmware,backward
// settings: core=skylake
/* The model's interrupts, faults and faulty machines, through Linux's own perf. */

#include <cpuid.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <x86intrin.h>

#include "kselftest.h"

#define PAGE		4096
#define RING_PAGES	2
#define ROUNDS		20000
#define PERIOD		1009
#define LEAF_STEP_BACK	0x4f000000
#define BIT_HYPERVISOR	(1U << 31)

struct event {
	int fd;
	volatile struct perf_event_mmap_page *page;
};

static const char *profile;

static bool is(const char *name)
{
	return !strcmp(profile, name);
}

/* Count in user mode, and sample too if there is a @period. */
static struct event open_event(uint64_t config, uint64_t period)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_HARDWARE,
		.config = config,
		.sample_period = period,
		.exclude_kernel = 1,
	};
	struct event event = { .fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0) };

	event.page = mmap(NULL, (1 + RING_PAGES) * PAGE, PROT_READ, MAP_SHARED,
			  event.fd, 0);
	if (event.page == MAP_FAILED)
		ksft_exit_fail_msg("cannot open an event: %s\n", strerror(errno));
	return event;
}

static void close_event(struct event event)
{
	munmap((void *)event.page, (1 + RING_PAGES) * PAGE);
	close(event.fd);
}

static uint64_t count_of(struct event event)
{
	uint64_t count;

	if (read(event.fd, &count, sizeof(count)) != sizeof(count))
		ksft_exit_fail_msg("cannot read an event: %s\n", strerror(errno));
	return count;
}

/* The event's count over @rounds of a loop of three instructions, one an rdpmc. */
static __attribute__((noipa)) uint64_t count_loop(struct event event, unsigned int rounds)
{
	uint64_t before = count_of(event);

	asm volatile("1: rdpmc; decl %0; jnz 1b" : "+r"(rounds) : "c"(0) : "eax", "edx", "cc");
	return count_of(event) - before;
}

/* The same for ROUNDS, less what it takes to read the event. */
static uint64_t count_rounds(struct event event)
{
	uint64_t overhead;

	count_of(event);
	overhead = count_loop(event, 1);
	return count_loop(event, 1 + ROUNDS) - overhead;
}

static void test_sampling(void)
{
	struct event instructions = open_event(PERF_COUNT_HW_INSTRUCTIONS, 0);
	struct event sampler = open_event(PERF_COUNT_HW_BRANCH_INSTRUCTIONS, PERIOD);
	uint64_t counted = count_rounds(instructions);
	uint64_t samples = sampler.page->data_head / sizeof(struct perf_event_header);

	ksft_print_msg("%" PRIu64 " instructions, %" PRIu64 " samples\n", counted, samples);
	ksft_test_result(samples == ROUNDS / PERIOD, "each overflow gives a sample\n");
	ksft_test_result(counted == 3 * ROUNDS, "counts stay exact meanwhile\n");
	close_event(sampler);
	close_event(instructions);
}

/* The event's count over a call of @code with @target. */
static __attribute__((noipa)) uint64_t count_call(struct event event, void *code, char *target)
{
	uint64_t before = count_of(event);

	((void (*)(char *))code)(target);
	return count_of(event) - before;
}

/* As with a shared library, one page of code runs at two addresses. */
static void test_page_faults(void)
{
	/* nop; nop; movb $1, (%rdi); nop; ret */
	static const uint8_t store[] = { 0x90, 0x90, 0xc6, 0x07, 0x01, 0x90, 0xc3 };
	struct event event = open_event(PERF_COUNT_HW_INSTRUCTIONS, 0);
	char *fresh = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int fd = memfd_create("code", 0);
	bool exact = write(fd, store, sizeof(store)) > 0;

	for (unsigned int i = 0; i < 2; i++) {
		void *code = mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_SHARED, fd, 0);
		char mapped;
		uint64_t expected = count_call(event, code, &mapped);

		exact &= count_call(event, code, fresh + i * PAGE) == expected;
	}
	ksft_test_result(exact, "a page fault adds no instruction\n");
	close_event(event);
}

/* Linux sends SIGSEGV for #GP, and SIGILL for #UD. */
static int signal_from_rdpmc(bool allowed, unsigned int counter)
{
	int status;

	if (!fork()) {
		if (allowed)
			open_event(PERF_COUNT_HW_INSTRUCTIONS, 0);
		_exit(__rdpmc(counter) == UINT64_MAX);
	}
	wait(&status);
	return WTERMSIG(status);
}

static bool read_msr(uint32_t msr, uint64_t *value)
{
	int fd = open("/dev/cpu/0/msr", O_RDONLY);
	bool done = pread(fd, value, sizeof(*value), msr) == sizeof(*value);

	close(fd);
	return done;
}

static void test_faults(void)
{
	bool amd = !strncmp(profile, "zen", 3);
	uint64_t value;

	ksft_test_result(signal_from_rdpmc(true, 20) == SIGSEGV && !signal_from_rdpmc(true, 0),
			 "rdpmc of a counter that is not there raises #GP\n");
	ksft_test_result(signal_from_rdpmc(false, 0) == SIGSEGV,
			 "rdpmc without permission raises #GP\n");
	ksft_test_result(read_msr(amd ? 0xc0010200 : 0x186, &value) &&
			 !read_msr(amd ? 0xc0010212 : 0x18f, &value),
			 "rdmsr of a counter that is not there raises #GP\n");
}

static bool filters_events(void)
{
	struct event branches = open_event(PERF_COUNT_HW_BRANCH_INSTRUCTIONS, 0);
	struct event misses = open_event(PERF_COUNT_HW_BRANCH_MISSES, 0);
	bool filters = count_rounds(branches) == ROUNDS && !count_rounds(misses);

	close_event(misses);
	close_event(branches);
	return filters;
}

static bool lacks_counter(void)
{
	struct event events[4];
	unsigned int dead = 0;

	for (unsigned int i = 0; i < ARRAY_SIZE(events); i++)
		events[i] = open_event(PERF_COUNT_HW_BRANCH_INSTRUCTIONS, 0);
	for (unsigned int i = 0; i < ARRAY_SIZE(events); i++)
		dead += !count_rounds(events[i]);
	for (unsigned int i = 0; i < ARRAY_SIZE(events); i++)
		close_event(events[i]);
	return dead == 1;
}

static bool firmware_counts(void)
{
	uint64_t select, count;

	return read_msr(0x189, &select) && select == 0x43003c &&
	       read_msr(0xc4, &count) && count;
}

/* perf's own counters are spared, so this borrows one that it is not using. */
static bool steps_back(void)
{
	uint64_t select = 0x4100c0, before, after, off = 0;
	int fd = open("/dev/cpu/0/msr", O_WRONLY);
	uint32_t eax, ebx, ecx, edx;
	bool done = pwrite(fd, &select, sizeof(select), 0x189) > 0 && read_msr(0xc4, &before);

	__cpuid_count(LEAF_STEP_BACK, 1000000000, eax, ebx, ecx, edx);
	done = done && read_msr(0xc4, &after) && pwrite(fd, &off, sizeof(off), 0x189) > 0;
	close(fd);
	return done && (int32_t)(after - before) < 0;
}

static bool has_hypervisor(void)
{
	uint32_t eax, ebx, ecx, edx;

	__cpuid(1, eax, ebx, ecx, edx);
	return ecx & BIT_HYPERVISOR;
}

/* Each fault shows on its own profile, and on no other Skylake. */
static void test_quirks(void)
{
	bool virtual = is("filtered") || is("short") || is("backward");

	ksft_test_result(has_hypervisor() == virtual, "CPUID says if there is a hypervisor\n");
	if (!virtual && !is("firmware") && !is("skylake"))
		return;
	ksft_test_result(firmware_counts() == is("firmware"), "only 'firmware' holds a counter\n");
	ksft_test_result(filters_events() == is("filtered"), "only 'filtered' filters events\n");
	ksft_test_result(lacks_counter() == is("short"), "only 'short' has a dead counter\n");
	/* Elsewhere the last counter is not free to borrow. */
	if (is("skylake") || is("backward"))
		ksft_test_result(steps_back(), "a counter steps back when asked\n");
}

int main(void)
{
	cpu_set_t first = {};

	ksft_print_header();
	profile = getenv("PMCNODE_MODEL");
	if (!profile)
		ksft_exit_skip("it tests the model\n");
	CPU_SET(0, &first);
	sched_setaffinity(0, sizeof(first), &first);

	test_sampling();
	test_page_faults();
	test_faults();
	test_quirks();
	ksft_set_plan(ksft_test_num());
	ksft_finished();
}
