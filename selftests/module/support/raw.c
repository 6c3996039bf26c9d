// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/ioctl.h>

#include "machine.h"
#include "raw.h"

#define MAX_PROGRAMS	64

int open_device(void)
{
	int fd = open(PMCNODE_DEVICE, O_RDWR | O_CLOEXEC);

	check(fd >= 0);
	return fd;
}

int call(int fd, unsigned long request, void *arg)
{
	return ioctl(fd, request, arg) < 0 ? -errno : 0;
}

static void ask(unsigned long request, void *arg)
{
	int fd = open_device();

	check(!call(fd, request, arg));
	close(fd);
}

struct pmcnode_info module_info(void)
{
	struct pmcnode_info info = { .size = sizeof(info) };

	ask(PMCNODE_GET_INFO, &info);
	return info;
}

struct pmcnode_pmu pmu_of(unsigned int cpu)
{
	struct pmcnode_pmu pmu = { .size = sizeof(pmu), .cpu = cpu };

	ask(PMCNODE_GET_PMU, &pmu);
	return pmu;
}

bool module_is_idle(void)
{
	return !module_info().out_nr_counting;
}

int count_listed(int fd, uint32_t what, uint64_t of)
{
	bool bytes = what == PMCNODE_LIST_NOTE || what == PMCNODE_LIST_BASELINE;
	struct pmcnode_list list = {
		.size = sizeof(list),
		.what = what,
		.of = of,
		.entry_size = bytes ? 1 : PMCNODE_PAGE_SIZE,
	};

	return call(fd, PMCNODE_LIST, &list) ?: (int)list.out_count;
}

struct pmcnode_program_info find_program(int fd, pid_t pid)
{
	struct pmcnode_program_info programs[MAX_PROGRAMS], none = {};
	struct pmcnode_list list = {
		.size = sizeof(list),
		.what = PMCNODE_LIST_PROGRAMS,
		.entries = ADDRESS(programs),
		.entry_size = sizeof(*programs),
		.capacity = MAX_PROGRAMS,
	};

	check(!call(fd, PMCNODE_LIST, &list) && list.out_count <= MAX_PROGRAMS);
	for (uint32_t i = 0; i < list.out_count; i++)
		if ((pid_t)programs[i].pid == pid)
			return programs[i];
	return none;
}

size_t slots_size(void)
{
	static size_t size;

	if (!size)
		size = module_info().out_nr_cpus * sizeof(struct pmcnode_slot);
	return size;
}

struct pmcnode_slot *map_slots(int fd)
{
	void *slots = mmap(NULL, slots_size(), PROT_READ, MAP_SHARED, fd,
			   PMCNODE_OFF_SLOTS);

	check(slots != MAP_FAILED);
	return slots;
}

void *map_window(int fd, size_t size, int protection)
{
	static uint64_t offset = PMCNODE_OFF_WINDOW;
	void *window = mmap(NULL, size, protection, MAP_SHARED, fd, offset);

	check(window != MAP_FAILED);
	offset += size;
	return window;
}

void raw_map(struct raw *raw)
{
	raw->fd = open_device();
	raw->slots = map_slots(raw->fd);
	raw->state = map_window(raw->fd, PMCNODE_PAGE_SIZE, PROT_READ);
	raw->records = map_window(raw->fd, PMCNODE_RECORDS_SIZE,
				  PROT_READ | PROT_WRITE);
}

void raw_register(struct raw *raw)
{
	raw_map(raw);
	check(!CALL(raw->fd, PMCNODE_REGISTER, register, .layout = PMCNODE_LAYOUT,
		    .slots = ADDRESS(raw->slots), .name = "raw"));
	raw->program = geteuid() ? 0 : find_program(raw->fd, getpid()).id;
}

void raw_attach(struct raw *raw)
{
	raw_register(raw);
	check(!CALL(raw->fd, PMCNODE_ADD_NODE, add_node, .name = "node"));
	check(!CALL(raw->fd, PMCNODE_ATTACH, attach, .state = ADDRESS(raw->state),
		    .records = ADDRESS(raw->records), .name = "thread"));
}

void raw_close(struct raw *raw)
{
	check(!munmap(raw->records, PMCNODE_RECORDS_SIZE));
	check(!munmap(raw->state, PMCNODE_PAGE_SIZE));
	check(!munmap(raw->slots, slots_size()));
	close(raw->fd);
}

static sigjmp_buf after_fault;

static void on_fault(int signal)
{
	siglongjmp(after_fault, signal);
}

bool may_rdpmc(void)
{
	bool faulted = true;

	/* The model's refusal comes as an invalid opcode. */
	signal(SIGSEGV, on_fault);
	signal(SIGILL, on_fault);
	if (!sigsetjmp(after_fault, 1)) {
		read_counter(0);
		faulted = false;
	}
	signal(SIGSEGV, SIG_DFL);
	signal(SIGILL, SIG_DFL);
	return !faulted;
}
