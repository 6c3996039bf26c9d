// SPDX-License-Identifier: GPL-2.0
#include "util/spelling.h"

#define MAX_SLIPS		2
#define LETTERS_PER_SLIP	4
#define PIECE			(MAX_SLIPS + 1)

/* Letter case and the choice of separator count for nothing. */
static bool alike(char a, char b)
{
	return g_ascii_tolower(a) == g_ascii_tolower(b) ||
	       (strchr("-_.:", a) && strchr("-_.:", b));
}

/* L1 is not a slip for L2. */
static unsigned int weight(char c)
{
	return g_ascii_isdigit(c) ? MAX_SLIPS + 1 : 1;
}

/* How many insertions, deletions, changes and swaps turn @a into @b. */
static unsigned int edit_distance(const char *a, size_t a_length,
				  const char *b, size_t b_length)
{
	unsigned int cost[MAX_NAME_LENGTH + 1][MAX_NAME_LENGTH + 1];

	cost[0][0] = 0;
	for (size_t j = 1; j <= b_length; j++)
		cost[0][j] = cost[0][j - 1] + weight(b[j - 1]);
	for (size_t i = 1; i <= a_length; i++) {
		cost[i][0] = cost[i - 1][0] + weight(a[i - 1]);
		for (size_t j = 1; j <= b_length; j++) {
			unsigned int best = cost[i - 1][j - 1];

			if (!alike(a[i - 1], b[j - 1]))
				best += MAX(weight(a[i - 1]), weight(b[j - 1]));
			best = MIN(best, cost[i - 1][j] + weight(a[i - 1]));
			best = MIN(best, cost[i][j - 1] + weight(b[j - 1]));
			if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) &&
			    alike(a[i - 2], b[j - 1]))
				best = MIN(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = best;
		}
	}
	return cost[a_length][b_length];
}

void nearest_consider(struct nearest *nearest, const char *candidate)
{
	size_t typed = strlen(nearest->typed), length = strlen(candidate);
	char hint[sizeof(nearest->hint)];
	unsigned int distance;

	if (typed > MAX_NAME_LENGTH || length > MAX_NAME_LENGTH)
		return;
	distance = edit_distance(nearest->typed, typed, candidate, length);

	/* A piece of a longer name is a fair guess, though worse than a slip. */
	if (distance > MIN(typed / LETTERS_PER_SLIP, MAX_SLIPS)) {
		if (typed < 3 || !strcasestr(candidate, nearest->typed))
			return;
		distance = PIECE;
	}
	if (nearest->found && distance > nearest->distance)
		return;

	/* Of two that are as near, neither is a guess worth making. */
	g_snprintf(hint, sizeof(hint), " (did you mean '%s'?)", candidate);
	if (!nearest->found || distance < nearest->distance)
		memcpy(nearest->hint, hint, sizeof(hint));
	else if (g_ascii_strcasecmp(nearest->hint, hint))
		nearest->hint[0] = '\0';
	nearest->distance = distance;
	nearest->found = true;
}
