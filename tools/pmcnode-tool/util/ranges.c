// SPDX-License-Identifier: GPL-2.0
#include "util/parse.h"
#include "util/ranges.h"

GArray *parse_ranges(const char *text, const char *separator, unsigned int max)
{
	g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(unsigned int));
	g_auto(GStrv) ranges = g_strsplit(text, separator, 0);

	for (char **range = ranges; *range; range++) {
		g_auto(GStrv) ends = g_strsplit(g_strstrip(*range), "-", 2);
		uint64_t first, last;

		if (!ends[0] || !parse_number(ends[0], max, &first) ||
		    !parse_number(ends[1] ?: ends[0], max, &last) || first > last)
			return NULL;
		for (unsigned int number = first; number <= last; number++)
			g_array_append_val(numbers, number);
	}
	return numbers->len ? g_steal_pointer(&numbers) : NULL;
}

bool parse_counters(const char *text, const char *separator, uint32_t *mask)
{
	g_autoptr(GArray) counters = parse_ranges(text, separator, 31);

	*mask = 0;
	for (unsigned int i = 0; counters && i < counters->len; i++)
		*mask |= 1U << g_array_index(counters, unsigned int, i);
	return *mask;
}

static bool has_bit(const uint64_t *mask, size_t size, size_t bit)
{
	return bit / 64 < size && mask[bit / 64] >> bit % 64 & 1;
}

char *ranges_text(const uint64_t *mask, size_t size)
{
	GString *text = g_string_new(NULL);

	for (size_t bit = 0; bit < 64 * size; bit++) {
		if (!has_bit(mask, size, bit))
			continue;
		if (!bit || !has_bit(mask, size, bit - 1))
			append_item(text, ",", "%zu", bit);
		else if (!has_bit(mask, size, bit + 1))
			g_string_append_printf(text, "-%zu", bit);
	}
	return g_string_free(text, FALSE);
}

char *counters_text(uint32_t mask)
{
	return ranges_text(&(uint64_t){ mask }, 1);
}
