/* SPDX-License-Identifier: GPL-2.0 */
/* Prometheus's text format. */
#ifndef SERVE_EXPOSITION_H
#define SERVE_EXPOSITION_H

#include "result/result.h"

#define EXPOSITION_TYPE	"text/plain; version=0.0.4; charset=utf-8"

#define NR_BUCKETS	19

/* Those of a histogram: the calls in each bucket alone, and then the nanoseconds of them all. */
#define MAX_VALUES	(NR_BUCKETS + 1)

/**
 * struct family - a metric's name, and what it means
 * @name: a counter's ends in "_total"; the rest are gauges
 * @help: one line
 * @histogram: it is one of seconds instead
 */
struct family {
	const char *name;
	const char *help;
	bool histogram;
};

/* A program may claim any count, and a sum that wrapped would run backwards. */
static inline void counter_add(uint64_t *counter, uint64_t amount)
{
	*counter += MIN(amount, UINT64_MAX - *counter);
}

/* Adds to a list of labels. @value may be any bytes, and keeps a label of its own. */
void labels_add(GString *labels, const char *name, const char *value);

/* Must come before the family's samples, which must stay together. */
void expose_family(GString *text, const struct family *family);

/* @labels may be empty. Only a histogram has more @values than one. */
void expose_sample(GString *text, const struct family *family, const char *labels,
		   const uint64_t *values);

/* A family of one sample with no labels. */
void expose_alone(GString *text, const struct family *family, uint64_t value);

/* The most bytes that expose_sample() adds. It adds its series to @count. */
size_t sample_size(const struct family *family, const char *labels, uint64_t *count);

/* Fills in the @values of a histogram, which begin as 0, from that of clocks in @stats. */
void histogram_values(const struct stats *stats, uint64_t tsc_hz, uint64_t values[MAX_VALUES]);

#endif /* SERVE_EXPOSITION_H */
