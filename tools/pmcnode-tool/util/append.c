// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "util/append.h"

#define MAX_DECIMALS	9

static const uint64_t powers[] = {
	1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000,
	1000000000, 10000000000, 100000000000, 1000000000000, 10000000000000,
	100000000000000, 1000000000000000, 10000000000000000,
	100000000000000000, 1000000000000000000, 10000000000000000000U,
};

static void write_digits(char *to, uint64_t value, size_t count)
{
	for (; count >= 2; count -= 2, value /= 100) {
		unsigned int pair = value % 100;

		to[count - 1] = '0' + pair % 10;
		to[count - 2] = '0' + pair / 10;
	}
	if (count)
		to[0] = '0' + value % 10;
}

size_t format_count(char *to, uint64_t value)
{
	/* 1233 / 4096 is just below log10(2). */
	size_t count = (64 - __builtin_clzll(value | 1)) * 1233 >> 12;

	count += (value | 1) >= powers[count];
	write_digits(to, value, count);
	return count;
}

static size_t format_rare(char *to, const char *format, double value)
{
	return strlen(g_ascii_formatd(to, NUMBER_SIZE, format, value));
}

size_t format_fixed(char *to, double value, unsigned int decimals)
{
	size_t length = 0;
	uint64_t digits;
	double scaled;

	decimals = MIN(decimals, MAX_DECIMALS);
	scaled = fabs(value) * powers[decimals] + 0.5;
	if (!(scaled < 1e18))
		return format_rare(to, "%.3e", value);

	digits = (int64_t)scaled;
	if (value < 0 && digits)
		to[length++] = '-';
	length += format_count(to + length, digits / powers[decimals]);
	if (!decimals)
		return length;
	to[length++] = '.';
	write_digits(to + length, digits, decimals);
	return length + decimals;
}

size_t format_real(char *to, double value)
{
	double size = fabs(value);
	size_t length;

	if (size < 1e18 && size == (int64_t)size)
		return format_fixed(to, value, 0);
	if (size < 0.001 || size >= 1e11)
		return format_rare(to, "%.15g", value);

	length = format_fixed(to, value, size < 1e3 ? MAX_DECIMALS : 4);
	while (to[length - 1] == '0')
		length--;
	return length - (to[length - 1] == '.');
}
