/* SPDX-License-Identifier: GPL-2.0 */
/* The module as Documentation/ioctls.md has it, with no library between. */
#ifndef SUPPORT_RAW_H
#define SUPPORT_RAW_H

#include <sys/mman.h>
#include <linux/pmcnode.h>

#include "check.h"

#define ADDRESS(pointer)	((uint64_t)(uintptr_t)(pointer))

/* The sizes that the structures which have since grown had in version 0.1. */
#define FIRST_PMU_SIZE		48
#define FIRST_START_SIZE	96
#define FIRST_TRACK_INFO_SIZE	288

int open_device(void);

/* Returns 0 or a negative errno. */
int call(int fd, unsigned long request, void *arg);

/* Issues @request with a struct pmcnode_@type of the given fields. */
#define CALL(fd, request, type, ...)					\
	call(fd, request, &(struct pmcnode_##type){			\
		.size = sizeof(struct pmcnode_##type), __VA_ARGS__	\
	})

struct pmcnode_info module_info(void);
struct pmcnode_pmu pmu_of(unsigned int cpu);

/* No measurement or watch wants hardware counters. */
bool module_is_idle(void);

/* How many entries a PMCNODE_LIST has, or a negative errno. */
int count_listed(int fd, uint32_t what, uint64_t of);

/* The program of process @pid; its id is 0 if there is none. */
struct pmcnode_program_info find_program(int fd, pid_t pid);

size_t slots_size(void);
struct pmcnode_slot *map_slots(int fd);
void *map_window(int fd, size_t size, int protection);

/**
 * struct raw - this process as a program, with the calling thread attached
 * @fd: the device
 * @slots: mapped
 * @state: the thread's
 * @records: likewise
 * @program: its id
 */
struct raw {
	int fd;
	struct pmcnode_slot *slots;
	struct pmcnode_state *state;
	char *records;
	uint64_t program;
};

/* Each does all that the one before it does, and one step more. */
void raw_map(struct raw *raw);
void raw_register(struct raw *raw);
void raw_attach(struct raw *raw);

void raw_close(struct raw *raw);

/* Whether rdpmc of counter 0 works in this process, rather than faults. */
bool may_rdpmc(void);

#endif /* SUPPORT_RAW_H */
