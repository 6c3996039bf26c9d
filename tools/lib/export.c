// SPDX-License-Identifier: MIT
/* The header's inline calls as symbols, for languages that cannot inline. */

#define PMCNODE_CALL	__attribute__((__noinline__, __section__("pmcnode_text")))
#define PMCNODE_PART	PMCNODE_CALL
#include "pmcnode.h"
