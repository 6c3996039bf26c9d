/* SPDX-License-Identifier: MIT */
/*
 * The bracket's fast path, once for each number of counters. Read reference.c
 * first: it does the same in C, and says why.
 *
 * This is assembly so that it costs the same under every compiler, and so that
 * end and next run the very same instructions up to each reading. The cost to
 * subtract then depends only on how a bracket was opened.
 *
 * %rdi is the handle and %rsi the mark throughout. offsets.c names the offsets.
 */

#include <cet.h>

#include "offsets.h"

#define POSITIONS		0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11
#define DOUBLE_FRACTION_BITS	52
#define DOUBLE_BIAS		1023

	.section pmcnode_text, "ax", @progbits

.macro FUNCTION name
	.p2align 4
	.type	\name, @function
\name:
	.cfi_startproc
	_CET_ENDBR
.endm

.macro ENDFUNCTION name
	.cfi_endproc
	.size	\name, . - \name
.endm

.macro EXPORT name
	.globl	\name
	.hidden	\name
.endm

.macro FENCE precise
	.if \precise
	lfence
	.endif
.endm

/* Copy \size bytes, rounded up to 16. */
.macro COPY size, from, from_base, to, to_base
	.set .Lat, 0
	.rept (\size + 15) / 16
	movups	\from + .Lat(\from_base), %xmm1
	movups	%xmm1, \to + .Lat(\to_base)
	.set .Lat, .Lat + 16
	.endr
.endm

/*
 * Expand \op for each of \n counters. It is given the counter's position, and
 * both names of the register in which a close keeps the low half of its count.
 * The .Llast stays where rdpmc left it. Those between the third and the last
 * are .Lspilled: they wait in the mark, and borrow the third's register.
 */
.macro EACH_COUNTER n, op, args:vararg
	.irp i, POSITIONS
	.if \i < \n
	.set .Llast, \i == \n - 1
	.set .Lspilled, \i > 2 && \i < \n - 1
	.if .Llast
	\op	\i, %eax, %rax, \args
	.elseif \i == 0
	\op	\i, %r8d, %r8, \args
	.elseif \i == 1
	\op	\i, %r9d, %r9, \args
	.else
	\op	\i, %r10d, %r10, \args
	.endif
	.endif
	.endr
.endm

.macro READ_OPENING i, low, wide, self, mark
	movl	SELF_INDEX + 4 * \i(\self), %ecx
	rdpmc
	movl	%eax, MARK_OPENING + 8 * \i(\mark)
	movl	%edx, MARK_OPENING + 8 * \i + 4(\mark)
.endm

/*
 * %rdx is the generation, which the caller has also put in the mark. The thunks
 * need it to change no general register but %rax, %rcx and %rdx.
 */
.macro OPEN n, precise, self, mark, again
	cmpq	SELF_GENERATION + 8 * \n(\self), %rdx
	jne	\again
	COPY	OFFSETS_SIZE, SELF_BEGIN_OFFSETS, \self, MARK_OFFSETS, \mark
	COPY	(8 * \n), SELF_BASE, \self, MARK_BASE, \mark
	FENCE	\precise
	EACH_COUNTER \n, READ_OPENING, \self, \mark
	rdtsc
	movl	%eax, MARK_TSC(\mark)
	movl	%edx, MARK_TSC + 4(\mark)
	movq	STATE_GENERATION(\self), %rax
	cmpq	MARK_GATE(\mark), %rax
	jne	\again
	FENCE	\precise
.endm

.macro BEGIN name, n, precise
FUNCTION \name
	OPEN	\n, \precise, %rdi, %rsi, pmcnode_begin_again
	ret
ENDFUNCTION \name
.endm

.macro READ_CLOSING i, low, wide, unused
	movl	SELF_INDEX + 4 * \i(%rdi), %ecx
	rdpmc
	.if .Llast
	subl	MARK_OPENING + 8 * \i(%rsi), %eax
	sbbl	MARK_OPENING + 8 * \i + 4(%rsi), %edx
	.elseif .Lspilled
	movl	%edx, MARK_CLOSING + 8 * \i + 4(%rsi)
	subl	MARK_OPENING + 8 * \i(%rsi), %eax
	movl	%eax, MARK_CLOSING + 8 * \i(%rsi)
	.else
	movl	%edx, MARK_CLOSING + 8 * \i + 4(%rsi)
	movl	%eax, \low
	.endif
.endm

/* %ecx holds an index, which is not negative, and collects the sign bits. */
.macro CHECK_SPILLED i, low, wide, unused
	.if .Lspilled
	orl	MARK_CLOSING + 8 * \i(%rsi), %ecx
	.endif
.endm

/* A negative count leaves for FINISH_SUBTRACTING, at the same place. */
.macro SUBTRACT i, low, wide, name
	.if !.Lspilled && !.Llast
	subl	MARK_OPENING + 8 * \i(%rsi), \low
	js	.L\name\()_subtracted_\i
	.endif
.endm

.macro FINISH_SUBTRACTING i, low, wide, name
	.if !.Lspilled && !.Llast
	subl	MARK_OPENING + 8 * \i(%rsi), \low
.L\name\()_subtracted_\i:
	.endif
.endm

/* Undo the subtraction, and leave the whole closing reading in the mark. */
.macro SAVE_CLOSING i, low, wide, unused
	.if .Lspilled
	movl	MARK_CLOSING + 8 * \i(%rsi), \low
	.endif
	addl	MARK_OPENING + 8 * \i(%rsi), \low
	movl	\low, MARK_CLOSING + 8 * \i(%rsi)
	.if .Llast
	adcl	MARK_OPENING + 8 * \i + 4(%rsi), %edx
	movl	%edx, MARK_CLOSING + 8 * \i + 4(%rsi)
	.endif
.endm

.macro ACCUMULATE i, low, wide, counts, chain
	.if .Lspilled
	movl	MARK_CLOSING + 8 * \i(%rsi), \low
	.endif
	addq	\wide, \counts + 8 * \i(%rdi, %rcx)
	.if \chain
	addq	\wide, MARK_OPENING + 8 * \i(%rsi)
	.endif
.endm

/*
 * The sums for the linear regression, from the clocks in %r11 and the packets
 * in %rdx. It leaves what the two histograms take in %r8 and %r9.
 */
.macro ADD_REGRESSION
	leaq	1(%r11), %r8
	leaq	1(%rdx, %rdx), %r9
	imulq	%rdx, %r11
	addq	%r11, RECORD_COUNTS(%rdi, %rcx)
	imulq	%rdx, %rdx
	addq	%rdx, RECORD_COUNTS + 8(%rdi, %rcx)
.endm

/* The top bits of a double are pmcnode_log_bucket() plus the exponent's bias. */
.macro ADD_TO_BUCKET value, bits, histogram
	cvtsi2sdq \value, %xmm0
	movq	%xmm0, %rax
	shrq	$DOUBLE_FRACTION_BITS - \bits, %rax
	incq	\histogram - 8 * (DOUBLE_BIAS << \bits)(%rcx, %rax, 8)
.endm

/*
 * With \chain the next bracket opens on this reading; with \reopen, afresh.
 * %r11 holds the clocks, and %rcx the record's offset from the handle.
 */
.macro CLOSE name, n, precise, histogram, chain=0, reopen=0
FUNCTION \name
	FENCE	\precise
	movq	STATE_GENERATION(%rdi), %xmm0
	rdtsc
	shlq	$32, %rdx
	leaq	(%rax, %rdx), %r11
	subq	MARK_TSC(%rsi), %r11
	EACH_COUNTER \n, READ_CLOSING
	.if \n > 4
	EACH_COUNTER \n, CHECK_SPILLED
	js	2f
	.endif
	EACH_COUNTER \n, SUBTRACT, \name

	movl	MARK_NODE(%rsi), %ecx
	cmpl	SELF_NR_NODES(%rdi), %ecx
	jae	3f
	/* 2 * node + !packets, with no branch: its misses would be counted. */
	cmpl	$1, MARK_PACKETS(%rsi)
	adcl	%ecx, %ecx
	imull	SELF_STATS_SIZE(%rdi), %ecx
	addl	MARK_RECORD(%rsi), %ecx

	/*
	 * One compare checks the generation and the last counter. The high half
	 * of that counter's count is 0 in a short bracket, unless it went back.
	 * A generation only grows, so the sum is the gate only if both are well.
	 */
	.if \n
	addq	STATE_GENERATION(%rdi), %rdx
	.else
	movq	STATE_GENERATION(%rdi), %rdx
	.endif
	cmpq	MARK_GATE(%rsi), %rdx
	jne	1f
	cmpq	RECORD_LIMIT(%rdi, %rcx), %r11
	jae	1f

	movl	MARK_PACKETS(%rsi), %edx
	incq	RECORD_SEQUENCE(%rdi, %rcx)
	addq	%rdx, RECORD_PACKETS(%rdi, %rcx)
	addq	%r11, RECORD_CLOCKS(%rdi, %rcx)
	.if \chain
	addq	%r11, MARK_TSC(%rsi)
	.endif
	EACH_COUNTER \n, ACCUMULATE, (RECORD_COUNTS + 8 * REGRESSION_SUMS * \histogram), \chain
	.if \histogram
	ADD_REGRESSION
	.endif
	addq	$SEQUENCE_STEP - 1, RECORD_SEQUENCE(%rdi, %rcx)

	.if \histogram
	addq	MARK_HISTOGRAMS(%rsi), %rcx
	ADD_TO_BUCKET %r8, CLOCK_BUCKET_BITS, CLOCK_HISTOGRAM
	ADD_TO_BUCKET %r9, SIZE_BUCKET_BITS, SIZE_HISTOGRAM
	.endif
	.if \chain
	COPY	OFFSETS_SIZE, SELF_NEXT_OFFSETS, %rdi, MARK_OFFSETS, %rsi
	FENCE	\precise
	.endif
	.if \reopen
	jmp	pmcnode_reopen
	.else
	ret
	.endif

	/*
	 * The ways out to slow.c, which wants the readings in the mark. If the
	 * generation has moved again since it was added, slow.c drops them.
	 */
1:	subq	STATE_GENERATION(%rdi), %rdx
	jmp	3f
2:	EACH_COUNTER \n, FINISH_SUBTRACTING, \name
3:	EACH_COUNTER \n, SAVE_CLOSING
	movq	%r11, MARK_CLOCKS(%rsi)
	movq	%xmm0, MARK_END_GENERATION(%rsi)
	.if \chain | \reopen
	jmp	pmcnode_next_slow
	.else
	jmp	pmcnode_close_slow
	.endif
ENDFUNCTION \name
.endm

/* Calls \function and keeps the handle and the mark. */
.macro CALL_KEEPING function
	pushq	%rdi
	.cfi_adjust_cfa_offset 8
	pushq	%rsi
	.cfi_adjust_cfa_offset 8
	pushq	%rsi
	.cfi_adjust_cfa_offset 8
	call	\function
	popq	%rsi
	.cfi_adjust_cfa_offset -8
	popq	%rsi
	.cfi_adjust_cfa_offset -8
	popq	%rdi
	.cfi_adjust_cfa_offset -8
.endm

/*
 * Whatever comes before a bracket's opening reading jumps to it, so that the
 * same instructions always follow that reading.
 */
EXPORT pmcnode_begin_again
FUNCTION pmcnode_begin_again
	CALL_KEEPING pmcnode_begin_slow
	movq	%rax, %rdx
	movq	%rax, MARK_GATE(%rsi)
	testq	%rax, %rax
	jz	1f
	jmp	*SELF_OPEN(%rdi)
1:	ret
ENDFUNCTION pmcnode_begin_again

FUNCTION pmcnode_next_slow
	CALL_KEEPING pmcnode_close_slow
	jmp	pmcnode_reopen
ENDFUNCTION pmcnode_next_slow

/* Draw the gap to the next sample, with no register but %rax. */
.macro DRAW self
	movabsq	$(RANDOM_HIGH << 32) | (RANDOM_LOW & 0xffffffff), %rax
	imulq	SELF_RANDOM(\self), %rax
	incq	%rax
	movq	%rax, SELF_RANDOM(\self)
	shrq	$32, %rax
	imulq	SELF_NR_GAPS(\self), %rax
	shrq	$32, %rax
	movq	%rax, SELF_SKIP(\self)
.endm

EXPORT pmcnode_begin_sample
FUNCTION pmcnode_begin_sample
	DRAW	%rdi
	negq	%rdx
	movq	%rdx, MARK_GATE(%rsi)
	jmp	*SELF_OPEN(%rdi)
ENDFUNCTION pmcnode_begin_sample

/* A software event changes the generation, so only slow.c needs these. */
EXPORT pmcnode_begin_software
FUNCTION pmcnode_begin_software
	COPY	SOFTWARE_SIZE, STATE_SOFTWARE, %rdi, MARK_SOFTWARE, %rsi
	jmp	*SELF_READ(%rdi)
ENDFUNCTION pmcnode_begin_software

/* A member of a struct variant. .org fails if the table has passed its place. */
.macro MEMBER n, precise, offset, functions:vararg
	.pushsection .data.rel.ro, "aw"
	.org	pmcnode_variants + (2 * \n + \precise) * VARIANT_SIZE + \offset
	.quad	\functions
	.popsection
.endm

.macro CLOSES offset, name, n, precise, args:vararg
	CLOSE	\name, \n, \precise, 0, \args
	CLOSE	\name\()_histogram, \n, \precise, 1, \args
	MEMBER	\n, \precise, \offset, \name, \name\()_histogram
.endm

.macro VARIANT n, precise, suffix
	BEGIN	pmcnode_begin_\n\suffix, \n, \precise
	MEMBER	\n, \precise, VARIANT_BEGIN, pmcnode_begin_\n\suffix
	CLOSES	VARIANT_END, pmcnode_end_\n\suffix, \n, \precise, 0, 0
	CLOSES	VARIANT_NEXT, pmcnode_next_\n\suffix, \n, \precise, 1, 0
	CLOSES	VARIANT_SAMPLED_NEXT, pmcnode_sampled_next_\n\suffix, \n, \precise, 0, 1
.endm

	.pushsection .data.rel.ro, "aw"
	.p2align 3
EXPORT pmcnode_variants
pmcnode_variants:
	.popsection

.set .Lexpected, 0
.irp count, POSITIONS, MAX_COUNTERS
	.if \count != .Lexpected
	.error "POSITIONS must run from 0 to MAX_COUNTERS - 1"
	.endif
	.set .Lexpected, .Lexpected + 1
	VARIANT	\count, 0,
	VARIANT	\count, 1, _precise
.endr

#include "thunks.S"

	.section .note.GNU-stack, "", @progbits
