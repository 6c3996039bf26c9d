// SPDX-License-Identifier: GPL-2.0
/*
 * The model as a QEMU plugin: profile=NAME, and cache=on to see memory too.
 * This file instruments each block of the guest's code as QEMU translates it.
 */

#include <string.h>

#include "vcpu.h"

QEMU_PLUGIN_EXPORT int qemu_plugin_version = QEMU_PLUGIN_VERSION;

#define MAX_INSN_SIZE	15

#define PAUSES_PER_NAP	64
#define NAP_US		20

/* One level, direct-mapped by virtual address, for user mode. */
#define CACHE_LINES	16384
#define LINE_SHIFT	6

struct qemu_plugin_scoreboard *vcpus;
static const struct profile *profile;
static bool with_cache;

#define FIELD(member)	qemu_plugin_scoreboard_u64_in_struct(vcpus, struct vcpu, member)

static void on_due(unsigned int index, void *data)
{
	struct vcpu *vcpu = vcpu_of(index);
	const struct block *block = data;

	trap_finish(vcpu, block->start);
	/* After an rdpmc, the sample would be of QEMU's #UD and not of the program. */
	clock_tick(vcpu, block->last != OP_RDPMC);
}

static void on_pending(unsigned int index, void *address)
{
	trap_finish(vcpu_of(index), (uintptr_t)address);
}

/* A plugin cannot read the IDT's address, but it can watch it being loaded. */
static void on_lidt(unsigned int index, qemu_plugin_meminfo_t info,
		    uint64_t address, void *unused)
{
	qemu_plugin_mem_value loaded = qemu_plugin_mem_get_value(info);

	if (loaded.type == QEMU_PLUGIN_MEM_VALUE_U64)
		vcpu_of(index)->idt = loaded.data.u64;
}

/* The kernel spins while it waits for another vCPU, which may need this core. */
static void on_pause(unsigned int index, void *unused)
{
	if (!(++vcpu_of(index)->pauses % PAUSES_PER_NAP))
		g_usleep(NAP_US);
}

static void on_access(unsigned int index, qemu_plugin_meminfo_t info,
		      uint64_t address, void *unused)
{
	struct vcpu *vcpu = vcpu_of(index);
	uint64_t line = address >> LINE_SHIFT;

	if (vcpu->cache[line % CACHE_LINES] == line)
		return;
	vcpu->cache[line % CACHE_LINES] = line;
	vcpu->pmu.seen[USER][MISSES]++;
	/* It may have made a counter overflow. */
	clock_expire(vcpu);
}

static bool is_prefix(uint8_t byte)
{
	static const uint8_t legacy[] = {
		0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65, 0x66, 0x67, 0xf0, 0xf2, 0xf3,
	};

	return (byte & 0xf0) == 0x40 || memchr(legacy, byte, sizeof(legacy));
}

static enum opcode decode(const struct qemu_plugin_insn *insn)
{
	uint8_t bytes[MAX_INSN_SIZE + 3] = {}, *op = bytes;

	qemu_plugin_insn_data(insn, bytes, MAX_INSN_SIZE);
	if (op[0] == 0xf3 && op[1] == 0x90)
		return OP_PAUSE;
	while (is_prefix(*op))
		op++;

	if (op[0] == 0x0f && op[1] == 0x01 && op[2] < 0xc0 && (op[2] >> 3 & 7) == 3)
		return OP_LIDT;
	if (op[0] == 0x0f)
		return (op[1] & 0xf0) == 0x80 ? OP_BRANCH : op[1];
	/* Short jumps, loops, returns, calls and jumps, then the indirect ones. */
	if ((op[0] & 0xf0) == 0x70 || (op[0] & 0xfc) == 0xe0 ||
	    (op[0] & 0xfe) == 0xc2 || (op[0] & 0xfe) == 0xe8 || op[0] == 0xeb ||
	    (op[0] == 0xff && (op[1] >> 3 & 7) >= 2 && (op[1] >> 3 & 7) <= 5))
		return OP_BRANCH;
	return OP_NONE;
}

static void call_before(struct qemu_plugin_insn *insn,
			qemu_plugin_vcpu_udata_cb_t callback, enum mode mode)
{
	qemu_plugin_register_vcpu_insn_exec_cb(insn, callback, QEMU_PLUGIN_CB_RW_REGS,
					       GINT_TO_POINTER(mode));
}

static void call_on_access(struct qemu_plugin_insn *insn,
			   qemu_plugin_vcpu_mem_cb_t callback)
{
	qemu_plugin_register_vcpu_mem_cb(insn, callback, QEMU_PLUGIN_CB_NO_REGS,
					 QEMU_PLUGIN_MEM_RW, NULL);
}

static void count_at(struct qemu_plugin_insn *insn, qemu_plugin_u64 entry)
{
	enum qemu_plugin_op add = QEMU_PLUGIN_INLINE_ADD_U64;

	qemu_plugin_register_vcpu_insn_exec_inline_per_vcpu(insn, add, entry, 1);
}

static void finish_pending_at(struct qemu_plugin_insn *insn)
{
	void *address = (void *)(uintptr_t)qemu_plugin_insn_vaddr(insn);

	qemu_plugin_register_vcpu_insn_exec_cond_cb(insn, on_pending,
						    QEMU_PLUGIN_CB_RW_REGS,
						    QEMU_PLUGIN_COND_NE, FIELD(pending),
						    PENDING_NONE, address);
}

static void hook(struct qemu_plugin_insn *insn, enum opcode opcode, enum mode mode)
{
	if (opcode == OP_CPUID)
		call_before(insn, on_cpuid, mode);
	else if (opcode == OP_RDPMC)
		call_before(insn, on_rdpmc, mode);
	else if (opcode == OP_RDMSR && mode == KERNEL)
		call_before(insn, on_rdmsr, mode);
	else if (opcode == OP_WRMSR && mode == KERNEL)
		call_before(insn, on_wrmsr, mode);
	else if (opcode == OP_PAUSE && mode == KERNEL)
		call_before(insn, on_pause, mode);
	else if (opcode == OP_LIDT)
		call_on_access(insn, on_lidt);
	else if (opcode == OP_SYSCALL)
		count_at(insn, FIELD(pmu.seen[mode][SYSCALLS]));

	if (with_cache && mode == USER)
		call_on_access(insn, on_access);
}

static void at_start(struct qemu_plugin_tb *tb, enum qemu_plugin_op op,
		     qemu_plugin_u64 entry, uint64_t value)
{
	qemu_plugin_register_vcpu_tb_exec_inline_per_vcpu(tb, op, entry, value);
}

static void on_translate(struct qemu_plugin_tb *tb, void *unused)
{
	size_t count = qemu_plugin_tb_n_insns(tb);
	struct block *block = g_malloc(sizeof(*block) + count * sizeof(uint16_t));
	enum mode mode = mode_at(qemu_plugin_tb_vaddr(tb));
	qemu_plugin_u64 progress = FIELD(progress[mode]);
	enum opcode opcode = OP_NONE;

	block->start = qemu_plugin_tb_vaddr(tb);
	block->count = count;
	for (size_t i = 0; i < count; i++) {
		struct qemu_plugin_insn *insn = qemu_plugin_tb_get_insn(tb, i);

		block->offsets[i] = qemu_plugin_insn_vaddr(insn) - block->start;
		if (opcode == OP_CPUID || opcode == OP_RDMSR)
			finish_pending_at(insn);
		opcode = decode(insn);
		hook(insn, opcode, mode);
	}
	block->last = opcode;

	/* First, so that a handler which is not to run is not counted. */
	qemu_plugin_register_vcpu_tb_exec_cond_cb(tb, on_due, QEMU_PLUGIN_CB_RW_REGS_PC,
						  QEMU_PLUGIN_COND_GE, progress,
						  PROGRESS_DUE, block);
	at_start(tb, QEMU_PLUGIN_INLINE_STORE_U64, FIELD(block), (uintptr_t)block);
	at_start(tb, QEMU_PLUGIN_INLINE_ADD_U64, progress,
		 clock_progress(count, opcode == OP_BRANCH));
}

static void on_new_vcpu(unsigned int index, void *unused)
{
	struct vcpu *vcpu = vcpu_of(index);

	pmu_reset(&vcpu->pmu, profile, index);
	guest_find_registers(vcpu);
	clock_expire(vcpu);
	vcpu->cache = g_new0(uint64_t, CACHE_LINES);
}

QEMU_PLUGIN_EXPORT int qemu_plugin_install(qemu_plugin_id_t id,
					   const qemu_info_t *info, int argc,
					   char **argv)
{
	for (int i = 0; i < argc; i++) {
		if (g_str_has_prefix(argv[i], "profile="))
			profile = profile_find(argv[i] + strlen("profile="));
		with_cache |= !strcmp(argv[i], "cache=on");
	}
	if (!profile)
		give_up("no such profile");

	vcpus = qemu_plugin_scoreboard_new(sizeof(struct vcpu));
	qemu_plugin_register_vcpu_init_cb(id, on_new_vcpu, NULL);
	qemu_plugin_register_vcpu_tb_trans_cb(id, on_translate, NULL);
	qemu_plugin_register_vcpu_discon_cb(id, QEMU_PLUGIN_DISCON_EXCEPTION,
					    on_exception, NULL);
	return 0;
}
