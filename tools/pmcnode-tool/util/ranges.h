/* SPDX-License-Identifier: GPL-2.0 */
/* Lists of numbers such as "0-3,6", read and written. */
#ifndef UTIL_RANGES_H
#define UTIL_RANGES_H

#include "util/util.h"

/* An array of unsigned int, or NULL. @separator stands for the comma. */
GArray *parse_ranges(const char *text, const char *separator, unsigned int max);

/* The same as a mask of counters. */
bool parse_counters(const char *text, const char *separator, uint32_t *mask);

/* A mask of @size words, or of counters, as "0-3,6". Free it with g_free(). */
char *ranges_text(const uint64_t *mask, size_t size);
char *counters_text(uint32_t mask);

#endif /* UTIL_RANGES_H */
