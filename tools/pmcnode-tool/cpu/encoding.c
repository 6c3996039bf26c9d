// SPDX-License-Identifier: GPL-2.0
#include "cpu/encoding.h"

#define EVENTS(first, last, general)	{ SELECT_EVENT, first, last, general }
#define EVENT(event, general)		EVENTS(event, 0, general)
#define UMASK(code, general)		{ 0xffff, code, 0, general }
#define OTHERS(general)			{ 0, 0, 0, general }

#define LOW_FOUR	0x0f
#define AMD_MERGE	UINT64_C(0xf000000ff)

const char obstacle_second_msr[] =
	"it needs a second MSR, which the module does not program";
const char obstacle_second_msr_elsewhere[] =
	"on other Intel CPUs it needs a second MSR; give --event-tables to tell for this one";
static const char obstacle_merge[] =
	"it needs two counters to be merged, which the module does not do";

/* Sandy Bridge to Broadwell: each rule is the strictest of the four. */
const struct counter_rule sandy_bridge_rules[] = {
	EVENT(0xb7, 0), EVENT(0xbb, 0), UMASK(0x01cd, 0),
	UMASK(0x0148, 0x4), EVENT(0xa3, 0x4), UMASK(0x01c0, 0x2),
	EVENT(0xcd, 0x8),
	OTHERS(LOW_FOUR)
};

/* There are eight counters with SMT off. */
const struct counter_rule skylake_rules[] = {
	EVENT(0xb7, 0), EVENT(0xbb, 0), EVENT(0xc6, 0), EVENT(0xcd, 0),
	{ SELECT_CMASK | 0xffff, 0x01c0, 0x01c0, 0x2 }, UMASK(0x01c0, 0xd),
	UMASK(0x14a3, LOW_FOUR), UMASK(0x04c4, LOW_FOUR),
	UMASK(0x04c5, LOW_FOUR), EVENTS(0xd0, 0xd4, LOW_FOUR),
	OTHERS(ANY_COUNTER)
};

const struct counter_rule ice_lake_rules[] = {
	EVENT(0xb7, 0), EVENT(0xbb, 0), EVENT(0xc6, 0), EVENT(0xcd, 0),
	EVENTS(0x0d, 0x0e, ANY_COUNTER), EVENT(0x14, ANY_COUNTER),
	EVENT(0x2e, ANY_COUNTER), EVENT(0x3c, ANY_COUNTER),
	EVENTS(0x5d, 0x5e, ANY_COUNTER), EVENTS(0x9c, 0xa2, ANY_COUNTER),
	UMASK(0x04a3, ANY_COUNTER), UMASK(0x10a3, ANY_COUNTER),
	UMASK(0x14a3, ANY_COUNTER), EVENTS(0xa4, 0xa6, ANY_COUNTER),
	EVENT(0xb1, ANY_COUNTER), EVENTS(0xc0, 0xcf, ANY_COUNTER),
	EVENT(0xec, ANY_COUNTER),
	OTHERS(LOW_FOUR)
};

const struct counter_rule golden_cove_rules[] = {
	EVENTS(0x2a, 0x2b, 0), UMASK(0x40ad, 0), UMASK(0x04c2, 0),
	EVENT(0xc6, 0), UMASK(0x01cd, 0),
	UMASK(0x04a4, 0x1), UMASK(0x08a4, 0x1), EVENTS(0xcd, 0xce, 0x1),
	EVENT(0x2e, ANY_COUNTER), EVENT(0x3c, ANY_COUNTER),
	UMASK(0x04a3, ANY_COUNTER), UMASK(0x10a3, ANY_COUNTER),
	EVENTS(0x00, 0x8f, LOW_FOUR), EVENT(0xa3, LOW_FOUR),
	EVENTS(0xd0, 0xdf, LOW_FOUR),
	OTHERS(ANY_COUNTER)
};

const struct counter_rule atom_rules[] = {
	EVENT(0xb7, 0), UMASK(0x05d0, 0),
	OTHERS(ANY_COUNTER)
};

/* The count of FLOPs can pass 15 a cycle, which takes two merged counters. */
const struct counter_rule zen_rules[] = {
	EVENT(0x003, 0), EVENT(AMD_MERGE, 0),
	OTHERS(ANY_COUNTER)
};

/* On one counter, the count of misses in flight is a quarter of the truth. */
const struct counter_rule zen3_rules[] = {
	EVENT(0x003, 0), EVENT(0x05f, 0), EVENT(AMD_MERGE, 0),
	OTHERS(ANY_COUNTER)
};

/* For an unknown Intel core: each code that needs a second MSR on some other. */
static const struct counter_rule unknown_intel_rules[] = {
	UMASK(0x012a, 0), UMASK(0x012b, 0), UMASK(0x01b7, 0), UMASK(0x02b7, 0),
	UMASK(0x01bb, 0), UMASK(0x100b, 0), UMASK(0x01cd, 0), UMASK(0x05d0, 0),
	UMASK(0x40ad, 0), UMASK(0x04c2, 0), EVENT(0xc6, 0),
	OTHERS(ANY_COUNTER)
};

/* What a general counter needs to count the same as a fixed one, or 0. */
static uint64_t twin_of_fixed(const struct core *core, int fixed)
{
	switch (fixed) {
	case 0:
		return 0x00c0;
	case 1:
		return 0x003c;
	case FIXED_SLOTS:
		return core->fixed >> FIXED_SLOTS & 1 ? 0x01a4 : 0;
	default:
		/* Event 0x3c/1 counts a slower clock on most cores. */
		return 0;
	}
}

static void apply_rules(const struct core *core, struct encoding *encoding)
{
	const struct counter_rule *rule = core->rules;
	bool amd = core->flags & PMCNODE_PMU_AMD;
	uint64_t select = encoding->select;

	if (!rule)
		rule = amd ? zen_rules : unknown_intel_rules;
	while ((select & rule->mask) < rule->first ||
	       (select & rule->mask) > (rule->last ?: rule->first))
		rule++;
	encoding->guessed = !core->rules;
	encoding->general = core->rules ? rule->general : core->general;
	if (rule->general)
		return;
	if (amd)
		encoding->obstacle = obstacle_merge;
	else if (core->rules)
		encoding->obstacle = obstacle_second_msr;
	else
		encoding->obstacle = obstacle_second_msr_elsewhere;
}

struct encoding core_encode(const struct core *core, uint64_t select)
{
	struct encoding encoding = { .select = select, .fixed = NO_FIXED };

	if (core->flags & PMCNODE_PMU_AMD) {
		apply_rules(core, &encoding);
		return encoding;
	}
	if (!(select & SELECT_EVENT)) {
		if (!select || select > 0x700) {
			encoding.obstacle = "event 0 is no event of a general counter";
			return encoding;
		}
		encoding.fixed = (select >> 8) - 1;
		encoding.named_fixed = true;
		encoding.select = twin_of_fixed(core, encoding.fixed);
		if (!encoding.select)
			return encoding;
	}
	for (int fixed = 0; fixed <= FIXED_SLOTS; fixed++)
		if (encoding.select == twin_of_fixed(core, fixed))
			encoding.fixed = fixed;
	apply_rules(core, &encoding);
	return encoding;
}
