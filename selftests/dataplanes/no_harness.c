// SPDX-License-Identifier: GPL-2.0
/* For a program that uses the module tests' support and is no test itself. */
#include <err.h>

#include "../module/support/check.h"

void skip_test(const char *reason)
{
	errx(EXIT_FAILURE, "%s", reason);
}
