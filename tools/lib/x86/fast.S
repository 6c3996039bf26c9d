/* SPDX-License-Identifier: MIT */
/*
 * The bracket's fast path, once for each number of counters. Read reference.c
 * first: it does the same in C, and says why.
 *
 * This is assembly so that it costs the same under every compiler, and so that
 * end and next run the very same instructions up to each reading. The cost to
 * subtract then depends only on how a bracket was opened.
 *
 * Each variant is there twice: for the module, and with \own set for a thread
 * that keeps its own generation and checks perf's locks; see snapshot.c.
 *
 * %rdi is the handle and %rsi the mark throughout. offsets.c names the offsets.
 */

#include "linkage.S"
#include "offsets.h"

#define POSITIONS		0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11
#define DOUBLE_FRACTION_BITS	52
#define DOUBLE_BIAS		1023

	.section pmcnode_text, "ax", @progbits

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
 * are .Lspilled: they wait in the mark, and then borrow the first's register.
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

/* \op the generation to \register. */
.macro GENERATION op, own, self, register
	.if \own
	\op	SESSION_GENERATION(\self), \register
	.else
	\op	STATE_GENERATION(\self), \register
	.endif
.endm

.macro SUBTRACT_LOCK i, low, wide, self
	subl	EVENT_LOCK + PAGE_SIZE * \i(\self, %rcx), %edx
.endm

/* Leave 0 in %rdx, and the flags saying so, unless the signature has changed. */
.macro UNSEEN_CHANGES n, self
	.if \n
	movq	SESSION_EVENTS(\self), %rcx
	.endif
	movl	SESSION_SIGNATURE(\self), %edx
	EACH_COUNTER \n, SUBTRACT_LOCK, \self
	subl	CONTROL_SEQUENCE(\self), %edx
.endm

/*
 * Leave the generation in %r11, unless that is new or another mark is open. A
 * generation only grows, so one compare tells both. The thunks need this and
 * OPEN to change no general register but that, %rax, %rcx and %rdx.
 */
.macro CHECK_FLAT n, own, self, again
	GENERATION movq, \own, \self, %r11
	addq	PROGRESS_OPEN(\self), %r11
	cmpq	SELF_GENERATION + 8 * \n(\self), %r11
	jne	\again
.endm

/* The mark has its gate, and so has %r11. A tracked one joins at the label \read. */
.macro OPEN n, precise, own, self, mark, read, prefix
	movq	\mark, PROGRESS_OPEN(\self)
	COPY	OFFSETS_SIZE, SELF_BEGIN_OFFSETS, \self, MARK_OFFSETS, \mark
\read:
	FENCE	\precise
	EACH_COUNTER \n, READ_OPENING, \self, \mark
	rdtsc
	movl	%eax, MARK_TSC(\mark)
	movl	%edx, MARK_TSC + 4(\mark)
	.if \own
	UNSEEN_CHANGES \n, \self
	jnz	\prefix\()_changed
	.endif
	GENERATION cmpq, \own, \self, %r11
	jne	\prefix\()_disturbed
	FENCE	\precise
.endm

/* Make it so that the generation had moved before the begin. */
.macro NOTE_CHANGE self, mark
	addq	$2, SESSION_GENERATION(\self)
	cmpq	PROGRESS_OPEN(\self), \mark
	jne	1f
	movq	$0, PROGRESS_OPEN(\self)
1:
.endm

.macro BEGIN name, n, precise, own
FUNCTION \name
	CHECK_FLAT \n, \own, %rdi, pmcnode_begin_again
	movq	%r11, MARK_GATE(%rsi)
	OPEN	\n, \precise, \own, %rdi, %rsi, .L\name\()_gated, pmcnode_begin
	ret
.L\name\()_read:
	movq	MARK_GATE(%rsi), %r11
	jmp	.L\name\()_gated
ENDFUNCTION \name
.endm

.macro READ_CLOSING i, low, wide, unused
	movl	SELF_INDEX + 4 * \i(%rdi), %ecx
	rdpmc
	subl	MARK_OPENING + 8 * \i(%rsi), %eax
	sbbl	MARK_OPENING + 8 * \i + 4(%rsi), %edx
	.if .Lspilled
	movl	%eax, MARK_COUNTS + 4 * \i(%rsi)
	.elseif !.Llast
	movl	%eax, \low
	.endif
	.if !.Llast
	orl	%edx, MARK_WIDE(%rsi)
	.endif
.endm

.macro SAVE_COUNT i, low, wide, unused
	.if !.Lspilled
	movl	\low, MARK_COUNTS + 4 * \i(%rsi)
	.endif
.endm

.macro ACCUMULATE i, low, wide, counts, chain
	.if .Lspilled
	movl	MARK_COUNTS + 4 * \i(%rsi), %r8d
	addq	%r8, \counts + 8 * \i(%rcx)
	.else
	addq	\wide, \counts + 8 * \i(%rcx)
	.endif
	.if \chain & .Lspilled
	addq	%r8, MARK_OPENING + 8 * \i(%rsi)
	.elseif \chain
	addq	\wide, MARK_OPENING + 8 * \i(%rsi)
	.endif
.endm

/* Add to the squares of the word at \offset. The high half of %xmm2 has the packets. */
.macro ADD_SQUARE value, offset
	.ifnb \value
	cvtsi2sdq \value, %xmm2
	.endif
	pshufd	$0x44, %xmm2, %xmm1
	mulpd	%xmm2, %xmm1
	addpd	2 * (\offset)(%rcx), %xmm1
	movapd	%xmm1, 2 * (\offset)(%rcx)
.endm

.macro ADD_COUNT_SQUARE i, low, wide, counts
	.if .Lspilled
	movl	MARK_COUNTS + 4 * \i(%rsi), %r8d
	ADD_SQUARE %r8, (\counts + 8 * \i)
	.else
	ADD_SQUARE \wide, (\counts + 8 * \i)
	.endif
.endm

.macro ADD_SQUARES n, counts
	testb	$SEQUENCE_STEP * (SQUARES_WEIGHT - 1), RECORD_SEQUENCE(%rcx)
	jnz	4f
	addq	SELF_SQUARES(%rdi), %rcx
	cmpq	$0, SELF_SQUARES(%rdi)
	je	4f
	cvtsi2sdq %rdx, %xmm2
	maxsd	.Lone(%rip), %xmm2
	movlhps	%xmm2, %xmm2
	ADD_SQUARE , RECORD_PACKETS
	ADD_SQUARE %r11, RECORD_CLOCKS
	EACH_COUNTER \n, ADD_COUNT_SQUARE, \counts
	subq	SELF_SQUARES(%rdi), %rcx
4:
.endm

.Lone:	.double	1

/* Draw the gap to the next sample. */
.macro DRAW
	imulq	$RANDOM_MULTIPLIER, SELF_RANDOM(%rdi), %rax
	movq	%rax, SELF_RANDOM(%rdi)
	mulq	SELF_NR_GAPS(%rdi)
	movq	SELF_COUNTDOWN(%rdi), %rax
	movq	%rdx, (%rax)
.endm

/*
 * The sums for the linear regression, from the clocks in %r11 and the packets
 * in %rdx. It leaves what the two histograms take in %r8 and %r9.
 */
.macro ADD_REGRESSION
	leaq	1(%r11), %r8
	leaq	1(%rdx, %rdx), %r9
	imulq	%rdx, %r11
	addq	%r11, RECORD_COUNTS(%rcx)
	imulq	%rdx, %rdx
	addq	%rdx, RECORD_COUNTS + 8(%rcx)
.endm

/* The top bits of a double are pmcnode_log_bucket() plus the exponent's bias. */
.macro ADD_TO_BUCKET value, bits, histogram
	cvtsi2sdq \value, %xmm0
	movq	%xmm0, %rax
	shrq	$DOUBLE_FRACTION_BITS - \bits, %rax
	incq	\histogram - 8 * (DOUBLE_BIAS << \bits)(%rcx, %rax, 8)
.endm

/* From a thunk's frame; see thunks.S. */
.macro RETURN_FROM_THUNK
	addq	$MARK_SIZE + 8, %rsp
	.cfi_adjust_cfa_offset -MARK_SIZE - 8
	ret
	.cfi_adjust_cfa_offset MARK_SIZE + 8
.endm

/*
 * With \next another bracket opens: on this reading, or afresh if \sampled. With
 * \thunk it ends by returning the packets from a thunk.
 * %r11 holds the clocks, and %rcx the record.
 */
.macro CLOSE name, n, precise, own, next, sampled, histogram, thunk=0
FUNCTION \name
	.cfi_adjust_cfa_offset \thunk * (MARK_SIZE + 8)
	.set .Lchain, \next && !\sampled
	.set .Lcounts, RECORD_COUNTS + 8 * REGRESSION_SUMS * \histogram
	FENCE	\precise
	.if !\own
	movq	STATE_GENERATION(%rdi), %xmm0
	.elseif \n
	movq	SESSION_EVENTS(%rdi), %rcx
	movq	EVENT_LOCK(%rdi, %rcx), %xmm0
	.endif
	rdtsc
	shlq	$32, %rdx
	leaq	(%rax, %rdx), %r11
	subq	MARK_TSC(%rsi), %r11
	EACH_COUNTER \n, READ_CLOSING
	.if \own
	.if \n
	orl	%edx, MARK_WIDE(%rsi)
	.endif
	UNSEEN_CHANGES \n, %rdi
	.elseif !\n
	xorl	%edx, %edx
	.endif
	/* The call site of an end has taken the handle off the gate. */
	.if !(\next | \thunk)
	subq	%rdi, %rdx
	.endif

	/* The high half is MARK_WIDE, so this checks all counters but the last too. */
	movq	MARK_NODE(%rsi), %rcx
	cmpq	SELF_NR_NODES(%rdi), %rcx
	jae	2f
	/* 2 * node + !packets, with no branch: its misses would be counted. */
	cmpl	$1, MARK_PACKETS(%rsi)
	adcl	%ecx, %ecx
	imull	SELF_STATS_SIZE(%rdi), %ecx
	addq	MARK_RECORD(%rsi), %rcx

	/*
	 * One compare checks the generation and %rdx. That has the unseen changes,
	 * or else the high half of the last count, which is 0 in a short bracket
	 * unless the counter went back. A generation only grows, so the sum is the
	 * gate only if both are well.
	 */
	GENERATION addq, \own, %rdi, %rdx
	cmpq	MARK_GATE(%rsi), %rdx
	jne	1f
	cmpq	RECORD_LIMIT(%rcx), %r11
	jae	1f

	incq	RECORD_SEQUENCE(%rcx)
	addq	%r11, RECORD_CLOCKS(%rcx)
	.if .Lchain
	addq	%r11, MARK_TSC(%rsi)
	.endif
	.if \sampled && \n > 4
	movl	%r8d, MARK_COUNTS(%rsi)
	.endif
	EACH_COUNTER \n, ACCUMULATE, .Lcounts, .Lchain
	.if \thunk
	movl	MARK_PACKETS(%rsi), %eax
	addq	%rax, RECORD_PACKETS(%rcx)
	.else
	movl	MARK_PACKETS(%rsi), %edx
	addq	%rdx, RECORD_PACKETS(%rcx)
	.endif
	.if \sampled
	.if \n > 4
	movl	MARK_COUNTS(%rsi), %r8d
	.endif
	ADD_SQUARES \n, .Lcounts
	.endif
	.if \histogram
	ADD_REGRESSION
	.endif
	addq	$SEQUENCE_STEP - 1, RECORD_SEQUENCE(%rcx)

	.if \histogram
	movl	MARK_IN_STATS(%rsi), %eax
	subq	%rax, %rcx
	ADD_TO_BUCKET %r8, CLOCK_BUCKET_BITS, CLOCK_HISTOGRAM
	ADD_TO_BUCKET %r9, SIZE_BUCKET_BITS, SIZE_HISTOGRAM
	.endif
	.if \sampled
	DRAW
	.endif
	.if .Lchain
	COPY	OFFSETS_SIZE, SELF_NEXT_OFFSETS, %rdi, MARK_OFFSETS, %rsi
	FENCE	\precise
	.else
	movq	$0, PROGRESS_OPEN(%rdi)
	.endif
	.if \next & \sampled
	jmp	pmcnode_reopen
	.elseif \thunk
	RETURN_FROM_THUNK
	.else
	ret
	.endif

	/*
	 * The ways out to slow.c, which wants the counts in the mark. If the
	 * generation has moved again since it was added, they only look wide.
	 */
1:	GENERATION subq, \own, %rdi, %rdx
2:	EACH_COUNTER \n, SAVE_COUNT
	.if \next
	jmp	pmcnode_next_slow
	.elseif \thunk
	jmp	pmcnode_finish_slow
	.else
	jmp	pmcnode_end_slow
	.endif
ENDFUNCTION \name
.endm

.macro SAVE_THE_REST
	orl	%edx, MARK_WIDE(%rsi)
	movq	%r11, MARK_CLOCKS(%rsi)
	movq	%xmm0, MARK_BEFORE_CLOSING(%rsi)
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

FUNCTION pmcnode_begin_changed
	NOTE_CHANGE %rdi, %rsi
	jmp	pmcnode_begin_disturbed
ENDFUNCTION pmcnode_begin_changed

/* The generation moved during the opening reading; see &mark.gate. */
FUNCTION pmcnode_begin_disturbed
	notq	MARK_GATE(%rsi)
	jmp	pmcnode_begin_again
ENDFUNCTION pmcnode_begin_disturbed

/*
 * Whatever comes before a bracket's opening reading jumps to it, so that the
 * same instructions always follow that reading.
 */
ENTRY pmcnode_begin_again
	/* A chain that was left open is begun again, as is often done. */
	cmpq	PROGRESS_OPEN(%rdi), %rsi
	jne	1f
	cmpq	$1, SELF_NR_GAPS(%rdi)
	jne	1f
	movq	$0, PROGRESS_OPEN(%rdi)
	jmp	*SELF_BEGIN(%rdi)

1:	CALL_KEEPING pmcnode_begin_leaf
	cmpl	$OPENING_FLAT, %eax
	jb	2f
	ja	3f
	jmp	*SELF_BEGIN(%rdi)
2:	ret
3:	movq	SELF_VARIANT(%rdi), %rax
	notrack jmp *VARIANT_READ(%rax)
ENDFUNCTION pmcnode_begin_again

FUNCTION pmcnode_end_slow
	addq	%rdi, %rdx
	addq	%rdi, MARK_GATE(%rsi)
	SAVE_THE_REST
	movl	$BY_BEGIN, %edx
	jmp	pmcnode_close_leaf
ENDFUNCTION pmcnode_end_slow

FUNCTION pmcnode_next_slow
	SAVE_THE_REST
	movl	$BY_NEXT, %edx
	CALL_KEEPING pmcnode_close_leaf
	jmp	pmcnode_reopen
ENDFUNCTION pmcnode_next_slow

/*
 * Leave 0 in %eax, and the flags saying so, unless a head of perf's rings has
 * moved since the refresh. The child of a fork has no session, and no rings.
 */
.macro MOVED_HEADS self
	xorl	%eax, %eax
	cmpq	%rax, SESSION_MEASUREMENT(\self)
	je	3f
	leaq	SELF_WATCHED(\self), %r10
	jmp	2f
1:	addl	(%r11), %eax
	addq	$8, %r10
2:	movq	(%r10), %r11
	testq	%r11, %r11
	jnz	1b
	subl	SELF_WATCHED_SUM(\self), %eax
3:
.endm

/* Before a begin: if one has, send it to the slow path for a new origin. */
.macro WATCH_HEADS self
	MOVED_HEADS \self
	jz	4f
	movl	SELF_NR_COUNTERS(\self), %eax
	movq	$NO_GENERATION, SELF_GENERATION(\self, %rax, 8)
	movq	$NO_GENERATION, SELF_LEAF_GENERATION(\self)
4:
.endm

ENTRY pmcnode_begin_watching
	WATCH_HEADS %rdi
	movq	SELF_VARIANT(%rdi), %rax
	jmp	*VARIANT_BEGIN(%rax)
ENDFUNCTION pmcnode_begin_watching

.macro CLOSE_WATCHING name, unwatched
ENTRY \name
	MOVED_HEADS %rdi
	orl	%eax, MARK_WIDE(%rsi)
	jmp	*\unwatched(%rdi)
ENDFUNCTION \name
.endm

	CLOSE_WATCHING pmcnode_end_watching, SELF_UNWATCHED_END
	CLOSE_WATCHING pmcnode_next_watching, SELF_UNWATCHED_NEXT

/* A member of a struct variant. .org fails if the table has passed its place. */
.macro MEMBER place, offset, functions:vararg
	.pushsection .data.rel.ro, "aw"
	.org	pmcnode_variants + \place * VARIANT_SIZE + \offset
	.quad	\functions
	.popsection
.endm

.macro CLOSES offset, name, n, precise, own, next
	CLOSE	\name, \n, \precise, \own, \next, 0, 0
	CLOSE	\name\()_histogram, \n, \precise, \own, \next, 0, 1
	CLOSE	\name\()_sampled, \n, \precise, \own, \next, 1, 0
	CLOSE	\name\()_sampled_histogram, \n, \precise, \own, \next, 1, 1
	MEMBER	.Lplace, \offset, \name, \name\()_histogram
	MEMBER	.Lplace, (\offset + 16), \name\()_sampled, \name\()_sampled_histogram
.endm

.macro VARIANT n, precise, own, suffix
	.set .Lplace, 4 * \n + 2 * \precise + \own
	BEGIN	pmcnode_begin_\n\suffix, \n, \precise, \own
	MEMBER	.Lplace, VARIANT_BEGIN, pmcnode_begin_\n\suffix
	MEMBER	.Lplace, VARIANT_READ, .Lpmcnode_begin_\n\suffix\()_read
	CLOSES	VARIANT_END, pmcnode_end_\n\suffix, \n, \precise, \own, 0
	CLOSES	VARIANT_NEXT, pmcnode_next_\n\suffix, \n, \precise, \own, 1
	CLOSE	pmcnode_finish_\n\suffix, \n, \precise, \own, 0, 0, 0, 1
	MEMBER	.Lplace, VARIANT_FINISH, pmcnode_finish_\n\suffix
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
	VARIANT	\count, 0, 0,
	VARIANT	\count, 0, 1, _perf
	VARIANT	\count, 1, 0, _precise
	VARIANT	\count, 1, 1, _perf_precise
.endr

#include "thunks.S"
#include "timed.S"

	.section .note.GNU-stack, "", @progbits
