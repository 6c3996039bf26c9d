/* SPDX-License-Identifier: GPL-2.0 */
/* An event select: its fields, and which counters of a kind of core count it right. */
#ifndef CPU_ENCODING_H
#define CPU_ENCODING_H

#include "cpu/cores.h"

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

#define ANY_COUNTER	UINT32_MAX
#define NO_FIXED	(-1)

/* The second MSRs that the module programs, one of each in a core. */
enum second_msr {
	MSR_OFFCORE_0,
	MSR_OFFCORE_1,
	MSR_FRONTEND,
	NR_SECOND_MSRS,
};

#define OFFCORE_MSRS	(1U << MSR_OFFCORE_0 | 1U << MSR_OFFCORE_1)

/**
 * struct needs - what an event takes beside one counter
 * @value: for a second MSR
 * @msrs: mask of the second MSRs, any one of which will do; or 0
 * @offcore: the event and unit mask that go with each offcore MSR
 * @pair: it takes an even counter and the next
 */
struct needs {
	uint64_t value;
	uint8_t msrs;
	uint16_t offcore[2];
	bool pair;
};

/**
 * struct counter_rule - the counters for some selects; the first match holds
 * @mask: the bits of a select to look at
 * @first: the lowest value of them that matches
 * @last: the highest, or 0 if no other does
 * @general: the counters
 * @needs: what else they take
 * @obstacle: why they cannot be counted, or NULL
 */
struct counter_rule {
	uint64_t mask;
	uint64_t first;
	uint64_t last;
	uint32_t general;
	struct needs needs;
	const char *obstacle;
};

extern const struct counter_rule sandy_bridge_rules[], ivy_bridge_rules[], skylake_rules[],
	ice_lake_rules[], golden_cove_rules[], lion_cove_rules[], coyote_cove_rules[],
	panther_cove_rules[], atom_rules[], arctic_wolf_rules[], zen_rules[], zen3_rules[],
	arm_rules[];

/**
 * struct encoding - how one kind of core counts an event
 * @select: for a general counter
 * @general: mask of the general counters that count it right
 * @fixed: the fixed counter that counts it too, or NO_FIXED
 * @named_fixed: its name is that of @fixed, and @select only stands in
 * @guessed: @general is only the likeliest choice
 * @needs: what it takes beside a counter
 * @obstacle: why the module cannot count it at all, or NULL
 */
struct encoding {
	uint64_t select;
	uint32_t general;
	int fixed;
	bool named_fixed;
	bool guessed;
	struct needs needs;
	const char *obstacle;
};

/* Its code as the vendor's tables have it: fixed counter N is event 0, unit mask N + 1. */
static inline uint64_t fixed_counter_code(unsigned int number)
{
	return (number + 1U) << 8;
}

static inline uint64_t encoding_code(const struct encoding *encoding)
{
	return encoding->named_fixed ? fixed_counter_code(encoding->fixed) : encoding->select;
}

/* Obstacles that a caller tells apart by their address. */
extern const char obstacle_pebs[], obstacle_other_msr[], obstacle_second_msr_elsewhere[];

/* Event 0 with unit mask N + 1 stands for Intel's fixed counter N. */
struct encoding core_encode(const struct core *core, uint64_t select);

/* Gives an event the value for its second MSR. */
void encoding_set_msr(struct encoding *encoding, uint64_t value);

#endif /* CPU_ENCODING_H */
