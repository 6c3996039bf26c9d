/* SPDX-License-Identifier: GPL-2.0 */
/* The side of the model that faces QEMU. */
#ifndef VCPU_H
#define VCPU_H

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <qemu-plugin.h>

#include "model.h"

#define PAGE_SIZE	4096

/* The second byte of the two-byte opcodes that matter, and some other kinds. */
enum opcode {
	OP_NONE,
	OP_SYSCALL = 0x05,
	OP_WRMSR = 0x30,
	OP_RDMSR = 0x32,
	OP_RDPMC = 0x33,
	OP_CPUID = 0xa2,
	OP_BRANCH = 0x100,
	OP_LIDT,
	OP_PAUSE,
};

/* A block is counted whole as it begins; this says what a fault takes back. */
struct block {
	uint64_t start;
	enum opcode last;
	uint16_t count;
	uint16_t offsets[];
};

static inline enum mode mode_at(uint64_t address)
{
	return address >> 63 ? KERNEL : USER;
}

enum reg { RAX, RBX, RCX, RDX, RSP, CR4, NR_REGS };

/* An instruction that QEMU is running, and whose outcome is to be replaced. */
enum pending {
	PENDING_NONE,
	PENDING_CPUID,
	PENDING_RDMSR,
	PENDING_BAD_MSR,
	PENDING_RDPMC,
	PENDING_BAD_RDPMC,
	PENDING_FAULT,
};

/**
 * struct vcpu - all that is kept for one virtual CPU
 * @progress: for each mode, the word that translated code adds to; see clock.c
 * @block: the &struct block that it last began
 * @pending: an &enum pending
 * @collected: @progress when @pmu was last given it
 * @unasked: kernel instructions in @progress that are the model's own
 * @pmu: its counters
 * @result: of the pending rdmsr or rdpmc
 * @faulted: the block of the pending fault
 * @eax: as the pending instruction found it
 * @ecx: likewise
 * @idt: the address of the interrupt descriptor table
 * @iretq: the address of such an instruction, near the handler of #UD
 * @pauses: how many pause instructions the kernel has run
 * @regs: QEMU's handles
 * @buffer: for registers and memory
 * @cache: the line that each slot of the modelled cache holds
 */
struct vcpu {
	uint64_t progress[NR_MODES];
	uint64_t block;
	uint64_t pending;
	uint64_t collected[NR_MODES];
	uint64_t unasked;
	struct pmu pmu;
	uint64_t result;
	const struct block *faulted;
	uint32_t eax;
	uint32_t ecx;
	uint64_t idt;
	uint64_t iretq;
	unsigned int pauses;
	struct qemu_plugin_register *regs[NR_REGS];
	GByteArray *buffer;
	uint64_t *cache;
};

extern struct qemu_plugin_scoreboard *vcpus;

static inline struct vcpu *vcpu_of(unsigned int index)
{
	return qemu_plugin_scoreboard_find(vcpus, index);
}

#define give_up(format, ...) \
	(fprintf(stderr, "model: " format "\n", ##__VA_ARGS__), _exit(EXIT_FAILURE))

/* guest.c */
void guest_find_registers(struct vcpu *vcpu);
uint64_t guest_get(struct vcpu *vcpu, enum reg reg);
void guest_put(struct vcpu *vcpu, enum reg reg, uint64_t value);
uint64_t guest_peek(struct vcpu *vcpu, uint64_t address);
void guest_poke(struct vcpu *vcpu, uint64_t address, uint64_t value);
bool guest_interrupt(struct vcpu *vcpu, bool then_mask);

/* clock.c */
#define PROGRESS_DUE	BIT(30)

uint64_t clock_progress(unsigned int instructions, bool branches);
void clock_collect(struct vcpu *vcpu);
void clock_expire(struct vcpu *vcpu);
void clock_tick(struct vcpu *vcpu, bool may_interrupt);

/* traps.c. The first four run just before their instructions. */
void on_cpuid(unsigned int index, void *unused);
void on_rdmsr(unsigned int index, void *unused);
void on_wrmsr(unsigned int index, void *unused);
void on_rdpmc(unsigned int index, void *mode);
void on_exception(unsigned int index, enum qemu_plugin_discon_type type, uint64_t from,
		  uint64_t to, void *unused);
void trap_finish(struct vcpu *vcpu, uint64_t next);

#endif /* VCPU_H */
