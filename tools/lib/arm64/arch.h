/* SPDX-License-Identifier: MIT */
/* What the bracket's C code needs of arm64. x86/arch.h says what each is for. */
#ifndef PMCNODE_ARM64_ARCH_H
#define PMCNODE_ARM64_ARCH_H

#include <stddef.h>
#include <sys/rseq.h>
#include <linux/perf_event.h>

#include "pmcnode.h"

#define HAS_MODULE	0

#define READ_REGISTER(name) ({					\
	uint64_t __value;					\
								\
	__asm__ __volatile__("mrs %0, " #name : "=r" (__value));	\
	__value;						\
})

/* In PMUSERENR_EL0, which a program may always read: it may read the counters too. */
#define MAY_READ_BIT	3
#define CYCLE_COUNTER	31

#ifdef __ARM_FEATURE_BTI_DEFAULT
#define LANDING_PAD	"bti j;"
#else
#define LANDING_PAD
#endif

PMCNODE_INLINE uint64_t read_clock(void)
{
	return READ_REGISTER(cntvct_el0);
}

PMCNODE_INLINE uint64_t stated_clock_hz(void)
{
	return READ_REGISTER(cntfrq_el0);
}

PMCNODE_INLINE struct rseq *own_rseq(void)
{
	return (void *)((char *)__builtin_thread_pointer() + __rseq_offset);
}

/*
 * Linux lets a thread read counters only while its events are on them, and else
 * sends SIGILL. A switch may end that at any point, so the check and the reading
 * are a restartable sequence. A reading that is refused has its own address in its
 * high half, so the count looks wide and goes to the slow path, which drops it.
 *
 * Each counter is an instruction of its own, in a table.
 */
PMCNODE_INLINE uint64_t read_counter(uint32_t index)
{
	uint64_t value;

	__asm__ volatile inline(".pushsection .data.rel.ro, \"aw\"\n"
				".balign 32\n"
				"0: .quad 0, 2f, 4f - 2f, 5f\n"
				".popsection\n"
				"1: adrp %[value], 0b\n"
				"add %[value], %[value], :lo12:0b\n"
				"str %[value], %[section]\n"
				"2: mrs %[value], pmuserenr_el0\n"
				"tbz %[value], %[may_read], 6f\n"
				"adr %[value], 3f\n"
				"add %[value], %[value], %w[index], uxtw 4\n"
				"br %[value]\n"
				".balign 16; 3:\n"
				".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30\n"
				".balign 16;" LANDING_PAD "mrs %[value], pmevcntr\\n\\()_el0; b 7f\n"
				".endr\n"
				".balign 16;" LANDING_PAD "mrs %[value], pmccntr_el0; b 7f\n"
				"4: .inst %c[signature]\n"
				"5: b 1b\n"
				"6: adr %[value], 6b\n"
				"lsl %[value], %[value], 32\n"
				"7:"
				: [value] "=&r" (value), [section] "=m" (own_rseq()->rseq_cs)
				: [index] "r" (index), [may_read] "i" (MAY_READ_BIT),
				  [signature] "i" ((uint64_t)RSEQ_SIG_CODE));
	return value;
}

/* No counter is safe to read in a thread that has no restartable sequences. */
PMCNODE_INLINE uint64_t counter_mask(uint32_t index)
{
	return index <= CYCLE_COUNTER && (int32_t)own_rseq()->cpu_id >= 0 &&
	       READ_REGISTER(pmuserenr_el0) >> MAY_READ_BIT & 1 ? 1ULL << index : 0;
}

/* All of them: two reloads of a counter of 32 bits leave the low ones as they were. */
PMCNODE_INLINE uint64_t base_mask(uint64_t counter_bits)
{
	return counter_bits | UINT64_MAX;
}

PMCNODE_INLINE uint32_t perf_page_size(const __u64 *head)
{
	const char *page = (const char *)head - offsetof(struct perf_event_mmap_page, data_head);

	/* A stop puts zeros there. */
	return (uint32_t)((const struct perf_event_mmap_page *)(const void *)page)->data_offset ?:
	       4096;
}

PMCNODE_INLINE uint32_t read_cpu(void)
{
	return __atomic_load_n(&own_rseq()->cpu_id, __ATOMIC_RELAXED);
}

PMCNODE_INLINE void fence_readings(void)
{
	__asm__ __volatile__("isb" : : : "memory");
}

PMCNODE_INLINE void order_stores(void)
{
	__asm__ __volatile__("dmb ishst" : : : "memory");
}

PMCNODE_INLINE void order_accesses(void)
{
	__asm__ __volatile__("dmb ish" : : : "memory");
}

PMCNODE_INLINE void add(__u64 *sum, uint64_t value)
{
	__atomic_fetch_add(sum, value, __ATOMIC_RELAXED);
}

PMCNODE_INLINE uint64_t increment(__u64 *count)
{
	return __atomic_add_fetch(count, 1, __ATOMIC_RELAXED);
}

PMCNODE_INLINE uint64_t if_zero(uint64_t value)
{
	__asm__("cmp %0, 0; csetm %0, eq" : "+r" (value) : : "cc");
	return value;
}

#define gate_before_end(self, mark)	((void)(self), (mark)->gate)

struct word {
	uint64_t value;
} __attribute__((__may_alias__));

PMCNODE_INLINE void copy_words(struct word *to, const struct word *from, size_t count)
{
#pragma GCC unroll 32
	for (size_t i = 0; i < count; i++)
		to[i].value = ((const volatile struct word *)from)[i].value;
}

/* A word that a signal handler changed while it was in a register is copied again. */
PMCNODE_INLINE void move_words(void *to, const void *from, size_t count)
{
	const volatile struct word *source = from;
	volatile struct word *target = to;

	for (size_t i = 0; i < count; i += target[i].value == source[i].value)
		target[i].value = source[i].value;
}

#endif /* PMCNODE_ARM64_ARCH_H */
