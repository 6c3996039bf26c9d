/* SPDX-License-Identifier: GPL-2.0 */
/* A program that runs up modelled cycles as fast as QEMU can, until killed. */

	.globl	_start
_start:
	.rept	200
	nop
	.endr
	jmp	_start

	.section .note.GNU-stack, "", @progbits
