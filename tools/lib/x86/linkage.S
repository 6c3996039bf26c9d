/* SPDX-License-Identifier: MIT */
/* For assembly files: the start and the end of a function, and sharing its name. */

#include <cet.h>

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

.macro ENTRY name
	EXPORT	\name
	FUNCTION \name
.endm
