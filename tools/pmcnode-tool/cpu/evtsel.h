/* SPDX-License-Identifier: GPL-2.0 */
/* The fields of an event select. */
#ifndef CPU_EVTSEL_H
#define CPU_EVTSEL_H

#include "util/util.h"

/* AMD has four more bits of event. */
#define SELECT_EVENT		UINT64_C(0xf000000ff)
#define SELECT_UMASK		UINT64_C(0xff000000ff00)
#define SELECT_EDGE		(UINT64_C(1) << 18)
#define SELECT_ANY_THREAD	(UINT64_C(1) << 21)
#define SELECT_INVERT		(UINT64_C(1) << 23)
#define SELECT_CMASK		UINT64_C(0xff000000)
#define SELECT_EQUAL		(UINT64_C(1) << 36)

/* Puts @value in @field, whose bits need not be adjacent, if it fits. */
bool field_put(uint64_t *word, uint64_t field, uint64_t value);
uint64_t field_get(uint64_t word, uint64_t field);

#endif /* CPU_EVTSEL_H */
