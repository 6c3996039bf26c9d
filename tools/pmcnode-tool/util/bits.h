/* SPDX-License-Identifier: GPL-2.0 */
/* Running through a mask. */
#ifndef UTIL_BITS_H
#define UTIL_BITS_H

#include "util/util.h"

/* For "for (int bit = -1; next_bit(mask, &bit);)": its set bits, lowest first. */
static inline bool next_bit(uint64_t mask, int *bit)
{
	int from = *bit + 1;

	if (from == 64 || !(mask >> from))
		return false;
	*bit = from + __builtin_ctzll(mask >> from);
	return true;
}

#endif /* UTIL_BITS_H */
