/* SPDX-License-Identifier: GPL-2.0 */
/* A number as a short text, whatever the locale. What is not finite is a dash. */
#ifndef OUTPUT_NUMBER_H
#define OUTPUT_NUMBER_H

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

#endif /* OUTPUT_NUMBER_H */
