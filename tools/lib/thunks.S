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

/* rdpmc needs %rcx and %rdx. */
.macro RESTORE_ARGUMENTS way
	movq	%r10, %rdx
	.if \way == HOOKED
	movq	%r11, %rcx
	.endif
.endm

/* From the node's return. The handle is at \self, and the mark at \mark. */
.macro END_CALL way, self, mark
	.if \way == HOOKED
	movzwl	%ax, %eax
	.endif
	movl	%eax, MARK_PACKETS(\mark)
	movq	\self, %rdi
	movq	\mark, %rsi
	call	*SELF_END(%rdi)
.endm

.macro THUNK name, n, precise, software, way
FUNCTION \name
	PUSH	%r9
	GROW_STACK (MARK_SIZE - MARK_NODE - 8)
	movq	%rdx, %r10
	.if \way == HOOKED
	movq	%rcx, %r11
	PUSH	CALLEE_NODE(%r8)
	.else
	PUSH	%rcx
	.endif
	movq	STATE_GENERATION(%r9), %rdx
	PUSH	%rdx
	.if \software
	COPY	SOFTWARE_SIZE, STATE_SOFTWARE, %r9, MARK_SOFTWARE, %rsp
	.endif
	OPEN	\n, \precise, %r9, %rsp, .L\name\()_again
	RESTORE_ARGUMENTS \way
	.if \way == HOOKED
	call	*CALLEE_FUNCTION(%r8)
	.else
	call	*%r8
	.endif
	END_CALL \way, MARK_SIZE(%rsp), %rsp
	movl	MARK_PACKETS(%rsp), %eax
	.cfi_remember_state
	GROW_STACK (-MARK_SIZE - 8)
	ret

.L\name\()_again:
	.cfi_restore_state
	movl	MARK_NODE(%rsp), %ecx
	RESTORE_ARGUMENTS \way
	GROW_STACK (-MARK_SIZE - 8)
	.if \way == HOOKED
	jmp	pmcnode_hooked_again
	.else
	jmp	pmcnode_direct_again
	.endif
ENDFUNCTION \name
	.pushsection .data.rel.ro, "aw"
	.quad	\name
	.popsection
.endm

.macro THUNKS n, precise, software, suffix
	THUNK	pmcnode_direct_\n\suffix, \n, \precise, \software, DIRECT
	THUNK	pmcnode_hooked_\n\suffix, \n, \precise, \software, HOOKED
.endm

	.pushsection .data.rel.ro, "aw"
EXPORT pmcnode_thunks
pmcnode_thunks:
	.popsection

.irp count, POSITIONS, MAX_COUNTERS
	THUNKS	\count, 0, 0,
	THUNKS	\count, 0, 1, _software
	THUNKS	\count, 1, 0, _precise
	THUNKS	\count, 1, 1, _precise_software
.endr

.macro AROUND_THUNKS prefix, way
/* This call is a sample: draw the gap to the next. */
EXPORT \prefix\()_sample
FUNCTION \prefix\()_sample
	DRAW	%r9
	jmp	*SELF_THUNK + 8 * \way(%r9)
ENDFUNCTION \prefix\()_sample

/*
 * An empty bracket on the mark at %rsi. Between the two readings it runs what a
 * thunk does, with the return from begin in place of the call of the node.
 */
EXPORT \prefix\()_empty
FUNCTION \prefix\()_empty
	PUSH	%rbx
	.cfi_rel_offset %rbx, 0
	PUSH	%rdi
	PUSH	%rdi
	movq	%rsi, %rbx
	movl	%edx, MARK_NODE(%rsi)
	call	pmcnode_begin_again
	RESTORE_ARGUMENTS \way
	END_CALL \way, (%rsp), %rbx
	GROW_STACK -16
	popq	%rbx
	.cfi_adjust_cfa_offset -8
	ret
ENDFUNCTION \prefix\()_empty
.endm

	AROUND_THUNKS pmcnode_direct, DIRECT
	AROUND_THUNKS pmcnode_hooked, HOOKED
