/* SPDX-License-Identifier: MIT */
/*
 * A thunk calls a node in a bracket. It is a begin that leaves the node's
 * arguments in their registers, the call, and an end. fast.S includes this file
 * for its macros, and call.c has the rest.
 *
 * %r9 is the handle. The node is given in one of two ways:
 *
 *		arguments		node id		function	packets
 *	DIRECT	%rdi %rsi %rdx		%ecx		%r8		%eax
 *	HOOKED	%rdi %rsi %rdx %rcx	in the struct callee at %r8	%ax
 *
 * The mark is at the top of the stack, and the handle after it.
 */

#define DIRECT	0
#define HOOKED	1

.macro PUSH value
	pushq	\value
	.cfi_adjust_cfa_offset 8
.endm

.macro GROW_STACK bytes
	subq	$\bytes, %rsp
	.cfi_adjust_cfa_offset \bytes
.endm

/* rdpmc needs %rcx and %rdx. The mark's clocks are not in use until it closes. */
.macro RESTORE_ARGUMENTS way
	movq	%r10, %rdx
	.if \way == HOOKED
	movq	MARK_CLOCKS(%rsp), %rcx
	.endif
.endm

/* From the node's return. \mark has the address of the mark. */
.macro END_CALL way, mark
	.if \way == HOOKED
	movzwl	%ax, %eax
	.endif
	movq	MARK_SIZE(%rsp), %rdi
	movq	\mark, %rsi
	movl	%eax, MARK_PACKETS(%rsi)
	jmp	*SELF_FINISH(%rdi)
.endm

/* A plain close has a variant that does all this. Any other is called as a call site would. */
ENTRY pmcnode_finish_call
	.cfi_adjust_cfa_offset MARK_SIZE + 8
	subq	%rdi, MARK_GATE(%rsi)
	call	*SELF_END(%rdi)
	movl	MARK_PACKETS(%rsp), %eax
	RETURN_FROM_THUNK
ENDFUNCTION pmcnode_finish_call

FUNCTION pmcnode_finish_slow
	.cfi_adjust_cfa_offset MARK_SIZE + 8
	SAVE_THE_REST
	movl	$BY_BEGIN, %edx
	call	pmcnode_close_leaf
	movl	MARK_PACKETS(%rsp), %eax
	RETURN_FROM_THUNK
ENDFUNCTION pmcnode_finish_slow

.macro CALL_NODE way
	.if \way == HOOKED
	call	*CALLEE_FUNCTION(%r8)
	.else
	call	*%r8
	.endif
.endm

.macro THUNK name, n, precise, own, way, prefix
FUNCTION \name
	movq	%rdx, %r10
	PUSH	%r9
	GROW_STACK (MARK_SIZE - MARK_NODE - 8)
	.if \way == HOOKED
	PUSH	CALLEE_NODE(%r8)
	movq	%rcx, MARK_CLOCKS - 8(%rsp)
	.else
	PUSH	%rcx
	.endif
	CHECK_FLAT \n, \own, %r9, \prefix\()_ungated
	PUSH	%r11
	OPEN	\n, \precise, \own, %r9, %rsp, .L\name\()_read, \prefix
	RESTORE_ARGUMENTS \way
	CALL_NODE \way
	END_CALL \way, %rsp
ENDFUNCTION \name
	.pushsection .data.rel.ro, "aw"
	.quad	\name, .L\name\()_read
	.popsection
.endm

.macro THUNKS n, precise, own, suffix
	THUNK	pmcnode_direct_\n\suffix, \n, \precise, \own, DIRECT, pmcnode_direct
	THUNK	pmcnode_hooked_\n\suffix, \n, \precise, \own, HOOKED, pmcnode_hooked
.endm

	.pushsection .data.rel.ro, "aw"
EXPORT pmcnode_thunks
pmcnode_thunks:
	.popsection

.irp count, POSITIONS, MAX_COUNTERS
	THUNKS	\count, 0, 0,
	THUNKS	\count, 0, 1, _perf
	THUNKS	\count, 1, 0, _precise
	THUNKS	\count, 1, 1, _perf_precise
.endr

.macro POP register
	popq	\register
	.cfi_adjust_cfa_offset -8
.endm

.macro AROUND_THUNKS prefix, way
/* As pmcnode_begin_again, in the frame of a thunk. That may lack the gate yet. */
FUNCTION \prefix\()_ungated
	.cfi_adjust_cfa_offset MARK_SIZE
	PUSH	%r9
\prefix\()_again:
	.irp register, %rdi, %rsi, %r8, %r9, %r10, %r11
	PUSH	\register
	.endr
	movq	%r9, %rdi
	leaq	6 * 8(%rsp), %rsi
	call	pmcnode_begin_leaf
	.irp register, %r11, %r10, %r9, %r8, %rsi, %rdi
	POP	\register
	.endr
	cmpl	$OPENING_FLAT, %eax
	movq	MARK_GATE(%rsp), %r11
	jbe	1f
	notrack jmp *SELF_THUNK + THUNK_SIZE * \way + THUNK_READ(%r9)

1:	movl	MARK_NODE(%rsp), %ecx
	RESTORE_ARGUMENTS \way
	leaq	MARK_SIZE + 8(%rsp), %rsp
	.cfi_adjust_cfa_offset -MARK_SIZE - 8
	jb	.L\prefix\()_unread
.L\prefix\()_read:
	jmp	*SELF_THUNK + THUNK_SIZE * \way(%r9)
ENDFUNCTION \prefix\()_ungated

FUNCTION \prefix\()_disturbed
	.cfi_adjust_cfa_offset MARK_SIZE + 8
	notq	MARK_GATE(%rsp)
	jmp	\prefix\()_again
ENDFUNCTION \prefix\()_disturbed

FUNCTION \prefix\()_changed
	.cfi_adjust_cfa_offset MARK_SIZE + 8
	NOTE_CHANGE %r9, %rsp
	jmp	\prefix\()_disturbed
ENDFUNCTION \prefix\()_changed

ENTRY \prefix\()_watching
	WATCH_HEADS %r9
	jmp	*SELF_UNWATCHED_CALL + 8 * \way(%r9)
ENDFUNCTION \prefix\()_watching

/* While sampling, or off: pmcnode_count_down(), the node, and pmcnode_tally(). */
ENTRY \prefix\()_sampling
	subq	$1, SESSION_SKIP(%r9)
	js	.L\prefix\()_read
.L\prefix\()_unread:
	PUSH	%r9
	GROW_STACK 8
	.if \way == HOOKED
	PUSH	CALLEE_NODE(%r8)
	.else
	PUSH	%rcx
	.endif
	CALL_NODE \way
	.if \way == HOOKED
	movzwl	%ax, %eax
	.endif
	movl	(%rsp), %esi
	GROW_STACK -16
	POP	%rdi
	cmpq	SESSION_NR_TALLIES(%rdi), %rsi
	jge	1f
	movq	SELF_TALLY(%rdi), %rcx
	andl	%eax, %eax
	cmovzq	SELF_TALLY + 8(%rdi), %rcx
	incq	(%rcx, %rsi, 8)
	addq	%rax, TALLY_PACKETS(%rcx, %rsi, 8)
	addq	$SEQUENCE_STEP - 1, (%rcx, %rsi, 8)
	ret

1:	movl	%eax, %eax
	jb	2f
	movl	%eax, %edx
	PUSH	%rax
	call	*pmcnode_count_unread@GOTPCREL(%rip)
	POP	%rax
2:	ret
ENDFUNCTION \prefix\()_sampling

/*
 * An empty bracket on the mark at %rsi. Between the two readings it runs what a
 * thunk does, with the return from begin in place of the call of the node.
 */
ENTRY \prefix\()_empty
	PUSH	%rdi
	GROW_STACK (MARK_SIZE - 8)
	PUSH	%rsi
	movl	%edx, MARK_NODE(%rsi)
	call	*SELF_BEGIN(%rdi)
	RESTORE_ARGUMENTS \way
	END_CALL \way, (%rsp)
ENDFUNCTION \prefix\()_empty
.endm

	AROUND_THUNKS pmcnode_direct, DIRECT
	AROUND_THUNKS pmcnode_hooked, HOOKED
