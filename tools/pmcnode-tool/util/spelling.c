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
	size_t wanted = strlen(nearest->wanted), length = strlen(candidate);
	unsigned int distance;

	if (wanted > MAX_NAME_LENGTH || length > MAX_NAME_LENGTH)
		return;
	distance = edit_distance(nearest->wanted, wanted, candidate, length);

	/* A piece of a longer name is a fair guess, though worse than a slip. */
	if (distance > (wanted + 1) / 2 &&
	    (wanted < 3 || !strcasestr(candidate, nearest->wanted)))
		return;
	if (nearest->best[0] && distance >= nearest->distance)
		return;
	g_strlcpy(nearest->best, candidate, sizeof(nearest->best));
	nearest->distance = distance;
}

char *nearest_hint(const struct nearest *nearest)
{
	if (!nearest->best[0])
		return g_strdup("");
	return g_strdup_printf(" (did you mean '%s'?)", nearest->best);
}
