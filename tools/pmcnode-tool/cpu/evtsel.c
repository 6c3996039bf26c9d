// SPDX-License-Identifier: GPL-2.0
#include "cpu/evtsel.h"

bool field_put(uint64_t *word, uint64_t field, uint64_t value)
{
	uint64_t bits = 0;

	for (uint64_t rest = field; rest; rest &= rest - 1, value >>= 1)
		if (value & 1)
			bits |= rest & -rest;
	if (value)
		return false;
	*word = (*word & ~field) | bits;
	return true;
}

uint64_t field_get(uint64_t word, uint64_t field)
{
	uint64_t value = 0;

	for (uint64_t bit = 1; field; field &= field - 1, bit <<= 1)
		if (word & field & -field)
			value |= bit;
	return value;
}
