// SPDX-License-Identifier: GPL-2.0
/*
 * What each event counts. Instructions, branches, rdpmc and system calls are
 * true. The rest is made up: to look sane in a table, and so that a wrong code
 * or a wrong counter gives another count than the right one.
 */

#include <stddef.h>

#include "model.h"

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))
#define ONE			(1 << FRACTION)

/* So much of an instruction, a branch and a miss of the model's cache. */
#define MIX(i, b, m)		{ { (i) * ONE, (b) * ONE, (m) * ONE } }

/* There are four slots to a cycle, and level 1 of top-down adds up to them. */
#define CYCLES			MIX(0.5, 1, 20)
#define REFERENCE_CYCLES	MIX(0.375, 0.75, 15)
#define SLOTS			MIX(2, 4, 80)
#define RETIRING		MIX(1.125, 0, 0)
#define BAD_SPECULATION		MIX(0, 0.5, 0)
#define FRONTEND		MIX(0.25, 1, 0)
#define BACKEND			MIX(0.625, 2.5, 80)
#define HEAVY_OPERATIONS	MIX(0.0625, 0, 0)
#define MISPREDICTS		MIX(0, 0.375, 0)
#define FETCH_LATENCY		MIX(0.125, 0.25, 0)
#define MEMORY_BOUND		MIX(0.125, 0, 80)

/* Event, unit mask, edge, invert, counter mask and the bits above them. */
#define SELECT_CODE		0xff0fff84ffffULL

/* This event of AMD's needs an even counter, with the merge event on the next. */
#define ZEN_FLOPS		0x003
#define ZEN_MERGE		0xf000000ffULL
#define ZEN_EVENT		0xf000000ffULL

struct event {
	uint64_t code;
	struct weights weights;
};

static const struct event intel_events[] = {
	{ INTEL_INSTRUCTIONS, MIX(1, 0, 0) },
	{ INTEL_CYCLES, CYCLES },
	{ INTEL_BRANCHES, MIX(0, 1, 0) },
	{ 0x013c, REFERENCE_CYCLES },
	{ 0x20c4, MIX(0, 0.625, 0) },		/* taken */
	{ 0x00c5, MIX(0, 1.0 / 32, 0) },	/* mispredicted */
	{ 0x4f2e, MIX(1.0 / 512, 0, 1) },	/* cache references */
	{ 0x412e, MIX(1.0 / 2048, 0, 0.75) },	/* cache misses */
	{ 0x01d1, MIX(0.25, 0, 0) },		/* loads that hit L1 */
	{ 0x08d1, MIX(1.0 / 256, 0, 1) },	/* that miss L1 */
	{ 0x10d1, MIX(1.0 / 1024, 0, 1) },	/* L2 */
	{ 0x20d1, MIX(1.0 / 4096, 0, 0.75) },	/* L3 */
	{ 0x01a4, SLOTS },
	{ 0x02c2, RETIRING },
	{ 0x04c2, HEAVY_OPERATIONS },
	{ 0x010e, MIX(1.125, 0.5, 0) },		/* micro-ops issued */
	{ 0x01ae, MIX(1.125, 0.5, 0) },
	{ 0x019c, FRONTEND },
	{ 0x02a4, BACKEND },
	{ 0x04a4, BAD_SPECULATION },
	{ 0x08a4, MISPREDICTS },
	{ 0x10a4, MEMORY_BOUND },
	{ 0x01fe, { { [RDPMCS] = ONE } } },
	{ 0x02fe, { { [SYSCALLS] = ONE } } },
};

static const struct event zen_events[] = {
	{ 0x00c0, MIX(1, 0, 0) },
	{ 0x0076, CYCLES },
	{ 0x00c1, RETIRING },
	{ 0x00c2, MIX(0, 1, 0) },
	{ 0x00c3, MIX(0, 1.0 / 32, 0) },	/* mispredicted */
	{ 0x00c4, MIX(0, 0.625, 0) },		/* taken */
	{ 0x01fe, { { [RDPMCS] = ONE } } },
	{ 0x02fe, { { [SYSCALLS] = ONE } } },
};

uint64_t weigh(const struct weights *weights, const uint64_t *quantities)
{
	uint64_t sum = 0;

	for (unsigned int i = 0; i < NR_QUANTITIES; i++)
		sum += weights->of[i] * quantities[i];
	return sum;
}

static bool needs_low_counter(enum family family, uint8_t event)
{
	static const struct {
		enum family family;
		uint8_t first, last;
	} ranges[] = {
		{ ICE_LAKE, 0x03, 0x0a }, { ICE_LAKE, 0x1f, 0x28 },
		{ ICE_LAKE, 0x48, 0x56 }, { ICE_LAKE, 0x60, 0x8b },
		{ ICE_LAKE, 0xd0, 0xe6 },
		{ GOLDEN_COVE, 0x03, 0x2d }, { GOLDEN_COVE, 0x40, 0x72 },
		{ GOLDEN_COVE, 0x79, 0x8f }, { GOLDEN_COVE, 0xd0, 0xdf },
	};

	for (size_t i = 0; i < ARRAY_SIZE(ranges); i++)
		if (ranges[i].family == family && event >= ranges[i].first &&
		    event <= ranges[i].last)
			return true;
	return false;
}

/* Any other code counts from 1 to 127 in every 4,096 instructions. */
static struct weights by_rule(uint64_t code, uint64_t extra)
{
	uint64_t sum = (code & 0xff) + 3 * (code >> 8 & 0xff) +
		       5 * (code >> 24 & 0xff) + 7 * (code >> 18 & 1) +
		       11 * (code >> 23 & 1) + 13 * (code >> 32) + extra % 127;

	return (struct weights){ { [INSTRUCTIONS] = 1 + sum % 127 } };
}

/* Return: the value of the second MSR that @code uses, or NULL if it uses none. */
static const uint64_t *extra_of(const struct pmu *pmu, uint64_t code)
{
	bool golden = pmu->core->family == GOLDEN_COVE;
	uint16_t event = code;

	if (pmu_is_amd(pmu))
		return NULL;
	if (event == (golden ? 0x012a : 0x01b7))
		return &pmu->extra[OFFCORE_0];
	if (golden ? event == 0x012b : event == 0x01bb || event == 0x02b7)
		return &pmu->extra[OFFCORE_1];
	return (uint8_t)event == 0xc6 ? &pmu->extra[FRONTEND_FILTER] : NULL;
}

/* Both offcore events count the same for the same value, and nothing for none. */
static struct weights by_extra(uint64_t value)
{
	return value ? by_rule(0, value) : (struct weights){};
}

static bool is_merged(const struct pmu *pmu, unsigned int counter)
{
	uint64_t next = pmu->general[counter | 1].select;

	return !(counter & 1) && next & SELECT_ENABLE && (next & SELECT_CODE) == ZEN_MERGE;
}

static bool stays_zero(const struct pmu *pmu, unsigned int counter, uint64_t code)
{
	if (pmu->profile->quirk == FILTERS_EVENTS)
		return code != INTEL_INSTRUCTIONS && code != INTEL_CYCLES &&
		       code != INTEL_BRANCHES;
	if (pmu_is_amd(pmu))
		return code == ZEN_MERGE ||
		       ((code & ZEN_EVENT) == ZEN_FLOPS && !is_merged(pmu, counter));
	if (pmu->profile->quirk == LACKS_COUNTER)
		return counter == pmu->core->general - 1;
	return counter > 3 && needs_low_counter(pmu->core->family, code);
}

struct weights event_weights(const struct pmu *pmu, unsigned int counter,
			     uint64_t select)
{
	enum family family = pmu->core->family;
	const struct event *events = family == ZEN ? zen_events : intel_events;
	size_t count = family == ZEN ? ARRAY_SIZE(zen_events) :
				       ARRAY_SIZE(intel_events);
	uint64_t code = select & SELECT_CODE;

	if (stays_zero(pmu, counter, code))
		return (struct weights){};
	if (extra_of(pmu, code))
		return by_extra(*extra_of(pmu, code));
	for (size_t i = 0; i < count; i++)
		if (events[i].code == code)
			return events[i].weights;
	return by_rule(code, 0);
}

struct weights fixed_weights(unsigned int counter)
{
	static const struct weights fixed[MAX_FIXED] = {
		MIX(1, 0, 0), CYCLES, REFERENCE_CYCLES, SLOTS,
	};

	return fixed[counter];
}

uint64_t perf_metrics(const uint64_t *quantities, bool level_2)
{
	static const struct weights shares[] = {
		RETIRING, BAD_SPECULATION, FRONTEND, BACKEND,
		HEAVY_OPERATIONS, MISPREDICTS, FETCH_LATENCY, MEMORY_BOUND,
	};
	uint64_t slots = weigh(&(struct weights)SLOTS, quantities);
	uint64_t metrics = 0;

	for (unsigned int i = 0; slots && i < (level_2 ? 8U : 4U); i++)
		metrics |= (uint64_t)(255.0 * weigh(&shares[i], quantities) / slots +
				      0.5) << 8 * i;
	return metrics;
}
