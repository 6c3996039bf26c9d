// SPDX-License-Identifier: GPL-2.0
#include <search.h>

#include "symbols/reading.h"

struct range {
	uint64_t start;
	uint64_t end;
	void *item;
};

/* Ranges that overlap are equal. Those in the tree never do. */
static int compare(const void *left, const void *right)
{
	const struct range *a = left, *b = right;

	return a->end <= b->start ? -1 : a->start >= b->end;
}

void ranges_add(struct ranges *ranges, uint64_t start, uint64_t end, void *item)
{
	struct range *range, *found;

	if (start >= end)
		return;
	range = XNEW(struct range);
	*range = (struct range){ start, end, item };
	found = *(struct range **)tsearch(range, &ranges->tree, compare);
	if (found == range)
		return;
	free(range);
	ranges_add(ranges, start, found->start, item);
	ranges_add(ranges, found->end, end, item);
}

void *ranges_find(const struct ranges *ranges, uint64_t address)
{
	struct range **found = tfind(&(struct range){ address, address + 1, NULL }, &ranges->tree,
				     compare);

	return found ? (*found)->item : NULL;
}
