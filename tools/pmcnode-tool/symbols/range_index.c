// SPDX-License-Identifier: GPL-2.0
#include <search.h>

#include "symbols/reading.h"

/* What is left of a range that began at @origin. */
struct range {
	uint64_t start;
	uint64_t end;
	uint64_t origin;
	void *item;
};

/* Ranges that overlap are equal. Those in the tree never do. */
static int compare(const void *left, const void *right)
{
	const struct range *a = left, *b = right;

	return a->end <= b->start ? -1 : a->start >= b->end;
}

static void add_part(void **tree, struct range part)
{
	struct range *added, *found, other;

	if (part.start >= part.end)
		return;
	added = xmemdup(&part, sizeof(part), sizeof(part));
	found = *(struct range **)tsearch(added, tree, compare);
	if (found == added)
		return;
	free(added);
	other = *found;
	if (part.origin > other.origin) {
		tdelete(found, tree, compare);
		free(found);
		add_part(tree, part);
		add_part(tree, other);
		return;
	}
	add_part(tree, (struct range){ part.start, other.start, part.origin, part.item });
	add_part(tree, (struct range){ other.end, part.end, part.origin, part.item });
}

void ranges_add(struct ranges *ranges, uint64_t start, uint64_t end, void *item)
{
	add_part(&ranges->tree, (struct range){ start, end, start, item });
}

void *ranges_find(const struct ranges *ranges, uint64_t address)
{
	const struct range key = { address, .end = address + 1 };
	struct range **found = tfind(&key, &ranges->tree, compare);

	return found ? (*found)->item : NULL;
}
