/* SPDX-License-Identifier: GPL-2.0 */
/* A node's histogram of clocks, as a Prometheus histogram of seconds. */
#ifndef SERVE_DURATIONS_H
#define SERVE_DURATIONS_H

#include "result/result.h"

#define NR_DURATION_BUCKETS	19

/* The calls in each bucket alone, and then the nanoseconds of them all. */
#define NR_DURATION_VALUES	(NR_DURATION_BUCKETS + 1)

/* With its count and its sum. */
#define NR_DURATION_SERIES	(NR_DURATION_BUCKETS + 2)

/* @stats must have histograms. */
void durations_from(const struct stats *stats, uint64_t tsc_hz,
		    uint64_t values[NR_DURATION_VALUES]);

/* The first must come before the second, as in serve/exposition.h. */
void durations_expose_family(GString *text);
void durations_expose(GString *text, const char *labels,
		      const uint64_t values[NR_DURATION_VALUES]);

/* The most that durations_expose() adds. */
size_t durations_size(const char *labels);

#endif /* SERVE_DURATIONS_H */
