// SPDX-License-Identifier: GPL-2.0
/* Counting and overflow. Counters are brought up to date only when looked at. */

#include <string.h>

#include "model.h"

#define SLOTS_COUNTER	3

/* What a counter counts may depend on an extra register, or on its neighbour. */
void pmu_reweigh(struct pmu *pmu)
{
	for (unsigned int i = 0; i < pmu->core->general; i++)
		if (pmu->general[i].select & SELECT_ENABLE)
			pmu->general[i].weights = event_weights(pmu, i, pmu->general[i].select);
}

void pmu_select(struct pmu *pmu, unsigned int counter, uint64_t select)
{
	pmu->general[counter].select = select;
	pmu_reweigh(pmu);
}

void pmu_reset(struct pmu *pmu, const struct profile *profile, unsigned int vcpu)
{
	memset(pmu, 0, sizeof(*pmu));
	pmu->profile = profile;
	pmu->core = &profile->cores[profile->cores[1].general ? vcpu % 2 : 0];
	pmu->global_ctrl = BIT(pmu->core->general) - 1;
	for (unsigned int i = 0; i < MAX_FIXED; i++)
		pmu->fixed[i].weights = fixed_weights(i);
	if (profile->quirk == FIRMWARE_COUNTS)
		pmu_select(pmu, pmu->core->general - 1, FIRMWARE_SELECT);
}

/* The value, with its fraction, at which a counter wraps. */
static uint64_t limit(const struct pmu *pmu)
{
	return BIT(pmu->profile->width + FRACTION);
}

/* The counters that count in @mode, with the bits of the global control. */
static uint64_t counting(const struct pmu *pmu, enum mode mode)
{
	uint64_t on = SELECT_ENABLE | (mode == USER ? SELECT_USER : SELECT_KERNEL);
	uint64_t bits = 0;

	for (unsigned int i = 0; i < pmu->core->general; i++)
		if ((pmu->general[i].select & on) == on)
			bits |= BIT(i);
	for (unsigned int i = 0; i < pmu->core->fixed; i++)
		if (pmu->fixed_ctrl >> 4 * i & (mode == USER ? FIXED_USER : FIXED_KERNEL))
			bits |= GLOBAL_FIXED(i);
	return bits & pmu->global_ctrl;
}

/* Counters are numbered by their bits in the global control. */
static struct counter *counter_at(struct pmu *pmu, unsigned int n)
{
	return n < 32 ? &pmu->general[n] : &pmu->fixed[n - 32];
}

/* Remove the lowest of @bits, and return its number. */
static unsigned int take_first(uint64_t *bits)
{
	unsigned int n = __builtin_ctzll(*bits);

	*bits &= ~BIT(n);
	return n;
}

static bool interrupts(const struct pmu *pmu, unsigned int n)
{
	if (n < 32)
		return pmu->general[n].select & SELECT_INTERRUPT;
	return pmu->fixed_ctrl >> 4 * (n - 32) & FIXED_INTERRUPT;
}

static void advance(struct pmu *pmu, unsigned int n, const uint64_t *news)
{
	struct counter *counter = counter_at(pmu, n);

	counter->value += weigh(&counter->weights, news);
	if (counter->value < limit(pmu))
		return;
	counter->value %= limit(pmu);
	pmu->status |= BIT(n);
	if (interrupts(pmu, n))
		pmu->interrupts |= BIT(n);
}

static void settle_mode(struct pmu *pmu, enum mode mode)
{
	uint64_t news[NR_QUANTITIES], bits;

	if (!memcmp(pmu->seen[mode], pmu->settled[mode], sizeof(news)))
		return;
	for (unsigned int i = 0; i < NR_QUANTITIES; i++) {
		news[i] = pmu->seen[mode][i] - pmu->settled[mode][i];
		pmu->settled[mode][i] = pmu->seen[mode][i];
	}

	bits = counting(pmu, mode);
	for (uint64_t left = bits; left;)
		advance(pmu, take_first(&left), news);
	if (bits & GLOBAL_FIXED(SLOTS_COUNTER) && pmu->global_ctrl & GLOBAL_METRICS)
		for (unsigned int i = 0; i < NR_QUANTITIES; i++)
			pmu->sliced[i] += news[i];
}

void pmu_settle(struct pmu *pmu)
{
	settle_mode(pmu, USER);
	settle_mode(pmu, KERNEL);
}

/*
 * How many instructions can run before an interrupt is due, even if all are
 * branches. Misses are left out, since each has the next block look again.
 */
uint64_t pmu_headroom(struct pmu *pmu)
{
	static const uint64_t one_branch[NR_QUANTITIES] = {
		[INSTRUCTIONS] = 1, [BRANCHES] = 1,
	};
	uint64_t least = UINT64_MAX;

	for (uint64_t left = counting(pmu, USER) | counting(pmu, KERNEL); left;) {
		unsigned int n = take_first(&left);
		const struct counter *counter = counter_at(pmu, n);
		uint64_t step = weigh(&counter->weights, one_branch);
		uint64_t room = limit(pmu) - counter->value;

		if (step && interrupts(pmu, n) && room / step < least)
			least = room / step;
	}
	return least;
}

/* Counters that interrupt are perf's, and are spared. */
void pmu_step_back(struct pmu *pmu, uint32_t counts)
{
	pmu_settle(pmu);
	for (uint64_t left = counting(pmu, USER); left;) {
		unsigned int n = take_first(&left);
		struct counter *counter = counter_at(pmu, n);

		if (!interrupts(pmu, n))
			counter->value = (counter->value - ((uint64_t)counts << FRACTION)) %
					 limit(pmu);
	}
}
