/* SPDX-License-Identifier: MIT */
/* What the bracket's C code needs of x86-64. None of it calls anything. */
#ifndef PMCNODE_X86_ARCH_H
#define PMCNODE_X86_ARCH_H

#include <stddef.h>
#include <linux/pmcnode.h>

#include "pmcnode.h"

/* The module runs here, and timed.S has a short way for it. */
#define HAS_MODULE	1

PMCNODE_INLINE uint64_t read_clock(void)
{
	return __builtin_ia32_rdtsc();
}

PMCNODE_INLINE uint64_t read_counter(uint32_t index)
{
	return __builtin_ia32_rdpmc((int)index);
}

/* The bit of counter @index in &pmcnode_settings.readable. */
PMCNODE_INLINE uint64_t counter_mask(uint32_t index)
{
	uint32_t bit = index & PMCNODE_FIXED ? index - PMCNODE_FIXED + 32 : index;

	return bit < 64 ? 1ULL << bit : 0;
}

/* The bits of &origin.base that show a reload of a counter with these valid bits. */
PMCNODE_INLINE uint64_t base_mask(uint64_t counter_bits)
{
	return counter_bits;
}

/* Of the ring that has this @head. */
#define perf_page_size(head)	((void)(head), 4096U)

/* The rate of clocks, or 0 if it must be timed. */
#define stated_clock_hz()	0

/* Other CPUs see stores in their order, and loads are made in theirs, unasked. */
#define order_stores()		do { } while (0)
#define order_accesses()	do { } while (0)

/* Linux keeps the CPU's number in the low bits of TSC_AUX. */
PMCNODE_INLINE uint32_t read_cpu(void)
{
	unsigned int aux;

	__builtin_ia32_rdtscp(&aux);
	return aux & 0xfff;
}

/* The readings above neither wait for earlier instructions nor hold later ones. */
PMCNODE_INLINE void fence_readings(void)
{
	__builtin_ia32_lfence();
}

/*
 * One instruction, so that a signal handler cannot lose it. x86 makes stores
 * visible in order, and the compiler keeps these in theirs.
 */
PMCNODE_INLINE void add(__u64 *sum, uint64_t value)
{
	__asm__ __volatile__("addq %1, %0" : "+m" (*sum) : "er" (value) : "cc");
}

/* Likewise. Return: the new value. */
PMCNODE_INLINE uint64_t increment(__u64 *count)
{
	uint64_t earlier = 1;

	__asm__ __volatile__("xaddq %0, %1" : "+r" (earlier), "+m" (*count) : : "cc");
	return earlier + 1;
}

/* Return: all ones if @value is 0, and else 0, with no branch. */
PMCNODE_INLINE uint64_t if_zero(uint64_t value)
{
	__asm__("cmpq $1, %0; sbbq %0, %0" : "+r" (value) : : "cc");
	return value;
}

/* The call site of an end has taken the handle off the gate. */
PMCNODE_INLINE int64_t gate_before_end(const struct pmcnode_thread *self,
				       const struct pmcnode_mark *mark)
{
	return mark->gate + (intptr_t)self;
}

struct word {
	uint64_t value;
} __attribute__((__may_alias__));

typedef uint64_t two_words __attribute__((__vector_size__(16), __aligned__(8), __may_alias__));

/* For memory that may change meanwhile, and with no call of memcpy(). */
PMCNODE_INLINE void copy_words(struct word *to, const struct word *from, size_t count)
{
#pragma GCC unroll 32
	for (size_t i = 0; i + 1 < count; i += 2) {
		two_words pair;

		__asm__ __volatile__("movups %1, %0" : "=x" (pair) : "m" (*(two_words *)&from[i]));
		*(two_words *)&to[i] = pair;
	}
	if (count % 2)
		to[count - 1].value = __atomic_load_n(&from[count - 1].value, __ATOMIC_RELAXED);
}

/* Each word goes from memory to memory at once, so no signal finds one in a register. */
PMCNODE_INLINE void move_words(void *to, const void *from, size_t count)
{
	__asm__ __volatile__("rep movsq" : "+S" (from), "+D" (to), "+c" (count) : : "memory");
}

#endif /* PMCNODE_X86_ARCH_H */
