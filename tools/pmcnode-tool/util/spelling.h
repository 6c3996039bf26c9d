/* SPDX-License-Identifier: GPL-2.0 */
/* What a misspelt name was meant to be. */
#ifndef UTIL_SPELLING_H
#define UTIL_SPELLING_H

#include "util/parse.h"

/**
 * struct nearest - the search for it
 * @wanted: as it was typed; the rest starts as zero
 * @best: the nearest candidate so far, or empty
 * @distance: how far that is
 */
struct nearest {
	const char *wanted;
	char best[MAX_NAME_LENGTH + 1];
	unsigned int distance;
};

void nearest_consider(struct nearest *nearest, const char *candidate);

/* " (did you mean 'x'?)", or "" with nothing near. Free it with g_free(). */
char *nearest_hint(const struct nearest *nearest);

#endif /* UTIL_SPELLING_H */
