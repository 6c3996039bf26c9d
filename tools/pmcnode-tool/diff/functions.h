/* SPDX-License-Identifier: GPL-2.0 */
/* Which functions account for a node's change, when both runs have a profile. */
#ifndef DIFF_FUNCTIONS_H
#define DIFF_FUNCTIONS_H

#include "diff/comparison.h"
#include "result/calls.h"

/* NEW is first, so that callees are sorted by it. */
enum { NEW, OLD, NR_RUNS };

/**
 * struct function_change - one function of a node
 * @change: in the sampled event per packet. Its noise is two standard errors.
 * @line: its heaviest in NEW, or else in OLD
 * @caller: with two runs of -g, its nearest where it changed most; or NULL
 * @library_call: the function by which that stack entered the library that it ends in, or NULL
 * @library_caller: and what called that
 */
struct function_change {
	struct change change;
	const struct profile_line *line;
	const char *caller;
	const char *library_call;
	const char *library_caller;
};

/* The event of both profiles, or NULL. */
const char *comparison_profile_event(const struct comparison *c);

/* A new array of those, largest first, which is empty if they cannot be compared. */
GArray *compare_functions(const struct comparison *c, const struct change *node);

#define for_each_function_change(array) \
	for (const struct function_change *each = NULL; (each = array_next(array, each));)

/* The calls of a node in both runs; without @stacks or two runs of -g, just its functions. */
struct callee *compare_calls(const struct comparison *c, const struct change *node, bool stacks);

/* For one of those, with all that it calls. */
struct change callee_change(const struct callee *callee, const struct change *node);

/* Such as "called from a, under b's call of snprintf", or NULL. Free it. */
char *describe_callers(const struct function_change *function);

#endif /* DIFF_FUNCTIONS_H */
