// SPDX-License-Identifier: GPL-2.0
/* How large the change between two figures may be by chance. */
#include "diff/comparison.h"

/* With fewer intervals, a run says nothing about its own noise. */
#define MIN_INTERVALS	3

#define FALSE_ALARMS	0.05

/* Beyond this, t changes by less than 1%. */
#define MAX_FREEDOM	300
#define BISECTIONS	40

/*
 * The chance that |t| is below sqrt(@freedom) * tan(@angle). For a whole number
 * of degrees of freedom, that is a finite series in the angle's cosine.
 */
static double student_within(unsigned int freedom, double angle)
{
	double cosine = cos(angle), term = freedom % 2 ? cosine : 1, sum = 0;

	for (unsigned int power = freedom % 2; power + 2 <= freedom; power += 2) {
		sum += term;
		term *= cosine * cosine * (power + 1) / (power + 2);
	}
	return freedom % 2 ? (angle + sin(angle) * sum) * 2 / G_PI : sin(angle) * sum;
}

double student_point(uint64_t freedom, double chance)
{
	double low = 0, high = G_PI / 2;

	freedom = MIN(freedom, MAX_FREEDOM);
	for (int i = 0; i < BISECTIONS; i++) {
		double angle = (low + high) / 2;

		if (student_within(freedom, angle) < 1 - chance)
			low = angle;
		else
			high = angle;
	}
	return sqrt(freedom) * tan(high);
}

void sample_add(struct sample *sum, struct sample part)
{
	double error = sum->scatter.error * sum->value + part.scatter.error * part.value;

	if (isnan(part.value))
		return;
	sum->value += part.value;
	sum->scatter.error = sum->value ? error / sum->value : 0;
	sum->scatter.intervals = MAX(sum->scatter.intervals, part.scatter.intervals);
}

/* From a run's own intervals: a 95% margin for one node; or NAN. */
static double margin(struct sample sample)
{
	if (sample.scatter.intervals < MIN_INTERVALS)
		return NAN;
	return student_point(sample.scatter.intervals - 1, FALSE_ALARMS) *
	       sample.scatter.error * sample.value;
}

/* The sum of the squares of the runs' deviations from their mean. */
static double squares(struct sample sample, double runs)
{
	return runs == 1 ? 0 : pow(sample.scatter.error * sample.value, 2) * runs * (runs - 1);
}

/*
 * A node that has not changed has the same spread on both sides, so the two are
 * pooled. Each figure gets an equal share of the false alarms, which bounds their
 * sum however the nodes depend on one another. Only half of them are shared out,
 * since runs are seldom as normal as t assumes.
 */
double comparison_noise(const struct comparison *c, struct sample old, struct sample new)
{
	uint64_t old_runs = run_is_repeated(&c->old) ? old.scatter.intervals : 1;
	uint64_t new_runs = run_is_repeated(&c->new) ? new.scatter.intervals : 1;
	uint64_t freedom = old_runs + new_runs - 2;

	if (!comparison_is_repeated(c))
		return hypot(margin(old), margin(new));
	if (!old_runs || !new_runs || !freedom)
		return NAN;
	return student_point(freedom, FALSE_ALARMS / 2 / c->nr_judged) *
	       sqrt((squares(old, old_runs) + squares(new, new_runs)) / freedom *
		    (1.0 / old_runs + 1.0 / new_runs));
}
