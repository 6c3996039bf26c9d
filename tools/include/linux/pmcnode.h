/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/* Lets programs in this tree include the ABI by its installed name. */
#include "../../../uapi/pmcnode.h"
