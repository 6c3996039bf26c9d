/* SPDX-License-Identifier: GPL-2.0 */
/* What a misspelt name was meant to be. */
#ifndef UTIL_SPELLING_H
#define UTIL_SPELLING_H

#include "util/parse.h"

/**
 * struct nearest - the search for it
 * @typed: as it was typed; the rest starts as zero
 * @found: some candidate was near enough
 * @distance: how far the nearest one so far is
 * @hint: " (did you mean 'x'?)" for that one, to add to a message; or empty
 */
struct nearest {
	const char *typed;
	bool found;
	unsigned int distance;
	char hint[MAX_NAME_LENGTH + sizeof(" (did you mean ''?)")];
};

void nearest_consider(struct nearest *nearest, const char *candidate);

#endif /* UTIL_SPELLING_H */
