/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers for people to read. What is not finite is spelled as a dash. */
#ifndef OUTPUT_NUMBER_H
#define OUTPUT_NUMBER_H

#include <math.h>

#include "result/result.h"
#include "util/append.h"

/**
 * struct spelled - a text that can be returned and passed on in one expression
 * @text: with its NUL
 */
struct spelled {
	char text[NUMBER_SIZE + 2];
};

struct spelled spell(double value, unsigned int decimals);

/* Three digits and a prefix, such as 12.3M. */
struct spelled spell_roughly(double value);

/* NAN if @result does not say how fast its clocks tick. */
static inline double clocks_to_ns(const struct result *result, double clocks)
{
	return result->tsc_hz ? clocks * NSEC_PER_SEC / result->tsc_hz : NAN;
}

static inline double clocks_to_us(const struct result *result, double clocks)
{
	return clocks_to_ns(result, clocks) / 1000;
}

/* In how many calls, whole or partial, @figure was read. */
static inline double figure_readings(const struct figure *figure)
{
	return figure->measured ? (double)figure->calls + figure->partial_calls : 0;
}

#endif /* OUTPUT_NUMBER_H */
