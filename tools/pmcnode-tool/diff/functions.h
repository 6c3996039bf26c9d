/* SPDX-License-Identifier: GPL-2.0 */
/* Which functions account for a node's change, when both runs have a profile. */
#ifndef DIFF_FUNCTIONS_H
#define DIFF_FUNCTIONS_H

#include "diff/comparison.h"
#include "output/table.h"

struct json_object;

/* Adds a warning if either run has a profile, and the two cannot be compared. */
void functions_warn(struct comparison *c);

/* The table has no rows, and @object gains nothing, unless they can be. */
struct table *functions_table(const struct comparison *c, const struct change *node);
void functions_add_json(const struct comparison *c, const struct change *node,
			struct json_object *object);

#endif /* DIFF_FUNCTIONS_H */
