// SPDX-License-Identifier: GPL-2.0
#include "util/spelling.h"

/* Letter case and the choice of separator count for nothing. */
static bool alike(char a, char b)
{
	return g_ascii_tolower(a) == g_ascii_tolower(b) ||
	       (strchr("-_.:", a) && strchr("-_.:", b));
}

/* How many insertions, deletions, changes and swaps turn @a into @b. */
static unsigned int edit_distance(const char *a, size_t a_length,
				  const char *b, size_t b_length)
{
	unsigned int cost[MAX_NAME_LENGTH + 1][MAX_NAME_LENGTH + 1];

	for (size_t j = 0; j <= b_length; j++)
		cost[0][j] = j;
	for (size_t i = 1; i <= a_length; i++) {
		cost[i][0] = i;
		for (size_t j = 1; j <= b_length; j++) {
			unsigned int best = cost[i - 1][j - 1] +
					    !alike(a[i - 1], b[j - 1]);

			best = MIN(best, cost[i - 1][j] + 1);
			best = MIN(best, cost[i][j - 1] + 1);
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
	unsigned int distance;

	if (typed > MAX_NAME_LENGTH || length > MAX_NAME_LENGTH)
		return;
	distance = edit_distance(nearest->typed, typed, candidate, length);

	/* A piece of a longer name is a fair guess, though worse than a slip. */
	if (distance > (typed + 1) / 2 &&
	    (typed < 3 || !strcasestr(candidate, nearest->typed)))
		return;
	if (nearest->hint[0] && distance >= nearest->distance)
		return;
	g_snprintf(nearest->hint, sizeof(nearest->hint), " (did you mean '%s'?)", candidate);
	nearest->distance = distance;
}
