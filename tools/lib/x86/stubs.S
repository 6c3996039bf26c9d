/* SPDX-License-Identifier: MIT */
/*
 * The stubs that go into a program's function pointers, and where they lead.
 * Each leaves the program's four arguments alone, and has its hook in %r8.
 */

#include "linkage.S"
#include "offsets.h"

.macro LOAD_THREAD_LOCAL variable
	movq	\variable@gottpoff(%rip), %r9
	movq	%fs:(%r9), %r9
.endm

	.section pmcnode_text, "ax", @progbits

ENTRY pmcnode_enter_idle
	jmp	*HOOK_FUNCTION(%r8)
ENDFUNCTION pmcnode_enter_idle

ENTRY pmcnode_enter_node
	LOAD_THREAD_LOCAL pmcnode_walker
	jmp	*SELF_CALL_HOOKED(%r9)
ENDFUNCTION pmcnode_enter_node

/* As pmcnode_tally(), with the node's busy tally at %rsi and its packets in %eax. */
.macro TALLY_BUSY
	incq	(%rsi)
	addq	%rax, TALLY_PACKETS(%rsi)
	addq	$SEQUENCE_STEP - 1, (%rsi)
.endm

.macro TALLY_EMPTY
	addq	$SEQUENCE_STEP, -TALLY_PACKETS(%rsi)
.endm

/* The same, with a short way for an unread call. A sample counts down once more, harmlessly. */
ENTRY pmcnode_enter_sampled
	LOAD_THREAD_LOCAL pmcnode_walker
	subq	$1, SESSION_SKIP(%r9)
	js	2f
	pushq	HOOK_TALLY(%r8)
	.cfi_adjust_cfa_offset 8
	call	*HOOK_FUNCTION(%r8)
	popq	%rsi
	.cfi_adjust_cfa_offset -8
	LOAD_THREAD_LOCAL pmcnode_walker
	addq	SESSION_TALLIES(%r9), %rsi
	js	3f
	andl	$0xffff, %eax
	jz	1f
	TALLY_BUSY
	ret
1:	TALLY_EMPTY
	ret
2:	jmp	*SELF_CALL_HOOKED(%r9)
3:	movq	%rsi, %rdi
	movzwl	%ax, %esi
	jmp	pmcnode_count_node
ENDFUNCTION pmcnode_enter_sampled

/* A burst's frame. */
#define POLLER	0(%rsp)
#define HOOK	8(%rsp)
#define COUNT	16(%rsp)
#define BUFFERS	24(%rsp)
#define DATA	32(%rsp)
#define FRAME	40
#define RESULT	COUNT

.macro RESTORE_FRAME
	movq	POLLER, %r9
	movq	HOOK, %r8
	movq	DATA, %rdi
	movq	BUFFERS, %rsi
	movq	COUNT, %rdx
.endm

/* Leaves the queue with the data at %rdi in \queue, unless the table lacks it. */
.macro FIND_QUEUE queue, low, lacking
	movq	HOOK_TAG(%r8), %r11
	addq	%rdi, %r11
	movl	POLLER_MULTIPLIER(%r9), \low
	imull	%r11d, \low
	shrl	$32 - QUEUE_HASH_BITS, \low
	movq	POLLER_TABLE(%r9, \queue, 8), \queue
	cmpq	QUEUE_KEY(\queue), %r11
	jne	\lacking
.endm

/* From the last burst's \packets: the node that has run since, and its packets. */
.macro FIND_PENDING node, packets
	movq	POLLER_QUEUE(%r9), %rcx
	movl	QUEUE_LOOP(%rcx), \node
	andl	QUEUE_MASK(%rcx), \packets
	cmovnzl	QUEUE_WORK(%rcx), \node
.endm

/*
 * A receive or a transmit, with the poller in %r9. Its first step closes the
 * bracket that the last burst left open, and its second closes the driver's.
 *
 * A thread has one cost to subtract. So as many instructions are inside the two
 * steps as outside them, the stub's and pmcnode_enter_burst's included.
 * dataplanes/ports_test holds that.
 */
.macro BURST name, driver:vararg
	.irp register, %rdi, %rsi, %rdx, %r8, %r9
	pushq	\register
	.cfi_adjust_cfa_offset 8
	.endr
	movl	POLLER_PACKETS(%r9), %edx
	testl	%edx, %edx
	js	3f
1:	FIND_PENDING %esi, %edx
	movq	%r9, %rdi
	call	pmcnode_step

	RESTORE_FRAME
	FIND_QUEUE %rax, %eax, 2f
	movq	%rax, POLLER_QUEUE(%r9)
	movl	$-1, POLLER_PACKETS(%r9)
	.rept 3				/* to even the two */
	nop
	.endr
	\driver
.L\name\()_returned:
	movzwl	%ax, %edx
	movl	%edx, RESULT
	movq	POLLER, %rdi
	movl	%edx, POLLER_PACKETS(%rdi)
	movq	POLLER_QUEUE(%rdi), %rax
	movl	QUEUE_NODE(%rax), %esi
	call	pmcnode_step

	movl	RESULT, %eax
	.cfi_remember_state
	addq	$FRAME, %rsp
	.cfi_adjust_cfa_offset -FRAME
	ret

	/* Learn the queue, and open the bracket anew so that this is in no node. */
	.cfi_restore_state
2:	movq	%rdi, %rdx
	movq	%r8, %rsi
	movq	%r9, %rdi
	call	pmcnode_learn_queue
	movq	POLLER, %r9
	xorl	%edx, %edx
	testb	%al, %al
	jnz	1b

3:	RESTORE_FRAME
	addq	$FRAME, %rsp
	.cfi_adjust_cfa_offset -FRAME
	jmp	pmcnode_burst_aside
.endm

ENTRY pmcnode_enter_burst
	LOAD_THREAD_LOCAL pmcnode_poller
	shrl	POLLER_COUNTED(%r9)
	jc	.Lunread
	movq	POLLER_SELF(%r9), %r10
	cmpq	POLLER_OWN_MARK + MARK_GATE(%r9), %r10
	je	pmcnode_count_ahead
.Lread:
	BURST	real, call *HOOK_FUNCTION(%r8)

	/* Most bursts while sampling: neither the driver nor the stage after it is read. */
.Lunread:
	FIND_QUEUE %rcx, %ecx, .Lunknown
	movq	POLLER_SELF(%r9), %r10
	subq	$2, SESSION_SKIP(%r10)
	js	.Ldue
	pushq	%rcx
	.cfi_adjust_cfa_offset 8
	call	*HOOK_FUNCTION(%r8)
	popq	%rdi
	.cfi_adjust_cfa_offset -8

	movq	QUEUE_POLLER(%rdi), %r9
	movl	$1, POLLER_COUNTED(%r9)
	movq	QUEUE_SELF(%rdi), %r10
	movq	QUEUE_TALLY(%rdi), %rsi
	addq	SESSION_TALLIES(%r10), %rsi
	js	.Lforbidden
	andl	$0xffff, %eax
	jz	.Lempty
	TALLY_BUSY
	addq	QUEUE_TO_WORK(%rdi), %rsi
	js	.Lloop
	TALLY_BUSY
	ret
.Lempty:
	TALLY_EMPTY
	addq	QUEUE_TO_WORK(%rdi), %rsi
.Lloop:
	addq	QUEUE_TO_LOOP(%rdi), %rsi
	TALLY_EMPTY
	ret
.Lforbidden:
	movzwl	%ax, %esi
	jmp	pmcnode_count_burst

.Ldue:
	addq	$2, SESSION_SKIP(%r10)
.Lunknown:
	movl	$0, POLLER_PACKETS(%r9)
	jmp	.Lread
ENDFUNCTION pmcnode_enter_burst

/* For the probe. */
ENTRY pmcnode_empty_burst
	BURST	empty, jmp .Lempty_returned
ENDFUNCTION pmcnode_empty_burst

	/* Most are never used, so they are not in the section that is faulted in. */
	.text
	.p2align 4
	.globl	pmcnode_stubs
	.hidden	pmcnode_stubs
	.type	pmcnode_stubs, @function
pmcnode_stubs:
	.cfi_startproc
	.set .Lindex, 0
	.rept NR_HOOKS
	_CET_ENDBR
	leaq	pmcnode_hooks + .Lindex * HOOK_SIZE(%rip), %r8
	jmp	*HOOK_ENTER(%r8)
	.set .Lindex, .Lindex + 1
	.org	pmcnode_stubs + .Lindex * STUB_SIZE, 0xcc
	.endr
ENDFUNCTION pmcnode_stubs

	.hidden	pmcnode_hooks
	.comm	pmcnode_hooks, NR_HOOKS * HOOK_SIZE, 64

	.section .note.GNU-stack, "", @progbits
