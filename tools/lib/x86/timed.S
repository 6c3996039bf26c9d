/* SPDX-License-Identifier: MIT */
/*
 * A bracket that is timed and not read, where the module's generation vouches for
 * everything. Any other case starts again in unread.c, which says what this does.
 * fast.S includes this file for its macros.
 */

.macro OPEN_TIMED
	movq	STATE_GENERATION(%rdi), %rdx
	addq	PROGRESS_OPEN(%rdi), %rdx
	cmpq	SELF_REFRESHED(%rdi), %rdx
	jne	pmcnode_begin_unread
	subq	$1, SELF_GAP(%rdi)
	js	pmcnode_begin_unread
	subq	%rdx, MARK_GATE(%rsi)
	movq	%rsi, PROGRESS_UNREAD(%rdi)
.endm

ENTRY pmcnode_begin_timed
	OPEN_TIMED
	rdtsc
	movl	%eax, MARK_TSC(%rsi)
	movl	%edx, MARK_TSC + 4(%rsi)
	ret
ENDFUNCTION pmcnode_begin_timed

/* Any other begin, and a stop, would have cleared the note of which mark is open. */
.macro CLOSE_TIMED name, closer, histogram
ENTRY \name
	subq	%rsi, PROGRESS_UNREAD(%rdi)
	jne	1f
	rdtsc
	shlq	$32, %rdx
	orq	%rax, %rdx
	subq	MARK_TSC(%rsi), %rdx
	movl	MARK_NODE(%rsi), %ecx
	cmpq	SELF_NR_UNREAD(%rdi), %rcx
	jae	pmcnode_\closer\()_unread_slowly
	movl	MARK_PACKETS(%rsi), %r8d
	cmpl	$1, %r8d
	adcl	%ecx, %ecx
	imull	SELF_STATS_SIZE(%rdi), %ecx
	addq	SELF_STATS(%rdi), %rcx
	cmpq	RECORD_LIMIT(%rcx), %rdx
	jae	pmcnode_\closer\()_unread_slowly

	incq	RECORD_SEQUENCE(%rcx)
	addq	%r8, RECORD_PACKETS(%rcx)
	addq	$SEQUENCE_STEP - 1, RECORD_SEQUENCE(%rcx)
	.ifc \closer, next
	addq	%rdx, MARK_TSC(%rsi)
	.endif
	.if \histogram
	incq	%rdx
	leaq	1(%r8, %r8), %r8
	ADD_TO_BUCKET %rdx, CLOCK_BUCKET_BITS, CLOCK_HISTOGRAM
	ADD_TO_BUCKET %r8, SIZE_BUCKET_BITS, SIZE_HISTOGRAM
	.endif
	.ifc \closer, next
	movq	%rdi, MARK_GATE(%rsi)
	OPEN_TIMED
	.endif
	ret

1:	movq	$0, PROGRESS_UNREAD(%rdi)
	jmp	pmcnode_\closer\()_unread
ENDFUNCTION \name
.endm

.irp name, end, next
	CLOSE_TIMED pmcnode_\name\()_timed, \name, 0
	CLOSE_TIMED pmcnode_\name\()_timed_histogram, \name, 1
.endr
