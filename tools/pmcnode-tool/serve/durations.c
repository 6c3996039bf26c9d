// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "result/histogram.h"
#include "serve/durations.h"
#include "serve/exposition.h"
#include "util/append.h"

#define NAME	"pmcnode_call_duration_seconds"
#define SUM	NR_DURATION_BUCKETS

/* The same on every machine, so that histograms can be added up. */
static const struct {
	uint64_t ns;
	const char *label;
} bounds[NR_DURATION_BUCKETS] = {
	{ 100, "1e-07" }, { 250, "2.5e-07" }, { 500, "5e-07" },
	{ 1000, "1e-06" }, { 2500, "2.5e-06" }, { 5000, "5e-06" },
	{ 10000, "1e-05" }, { 25000, "2.5e-05" }, { 50000, "5e-05" },
	{ 100000, "0.0001" }, { 250000, "0.00025" }, { 500000, "0.0005" },
	{ 1000000, "0.001" }, { 2500000, "0.0025" }, { 5000000, "0.005" },
	{ 10000000, "0.01" }, { 100000000, "0.1" }, { 1000000000, "1" },
	{ UINT64_MAX, "+Inf" },
};

static const struct family bucket_family = { .name = NAME "_bucket" };
static const struct family count_family = { .name = NAME "_count" };

/* Rounded up. */
static uint64_t to_ns(uint64_t clocks, uint64_t tsc_hz)
{
	__uint128_t ns = ((__uint128_t)clocks * NSEC_PER_SEC + tsc_hz - 1) / MAX(tsc_hz, 1);

	return MIN(ns, UINT64_MAX);
}

/* A call is counted under a bound only if all of its bucket of clocks is. */
void durations_from(const struct stats *stats, uint64_t tsc_hz,
		    uint64_t values[NR_DURATION_VALUES])
{
	unsigned int bound = 0;

	memset(values, 0, NR_DURATION_VALUES * sizeof(*values));
	for (unsigned int i = 0; i < PMCNODE_CLOCK_BUCKETS; i++) {
		struct bucket bucket;

		if (!stats->histograms->clocks[i])
			continue;
		bucket = histogram_bucket(stats->histograms, HISTOGRAM_CLOCKS, i);
		while (to_ns(bucket.high, tsc_hz) > bounds[bound].ns)
			bound++;
		counter_add(&values[bound], bucket.count);
	}
	values[SUM] = to_ns(stats->clocks.count, tsc_hz);
}

void durations_expose_family(GString *text)
{
	append(text, "# HELP " NAME " How long calls that had packets took.\n");
	append(text, "# TYPE " NAME " histogram\n");
}

void durations_expose(GString *text, const char *labels,
		      const uint64_t values[NR_DURATION_VALUES])
{
	g_autoptr(GString) with_bound = g_string_new(labels);
	size_t length = with_bound->len;
	uint64_t calls = 0;

	for (unsigned int i = 0; i < NR_DURATION_BUCKETS; i++) {
		g_string_truncate(with_bound, length);
		labels_add(with_bound, "le", bounds[i].label);
		counter_add(&calls, values[i]);
		expose_sample(text, &bucket_family, with_bound->str, calls);
	}
	g_string_append_printf(text, NAME "_sum{%s} %" PRIu64 ".%09" PRIu64 "\n", labels,
			       values[SUM] / NSEC_PER_SEC, values[SUM] % NSEC_PER_SEC);
	expose_sample(text, &count_family, labels, calls);
}

size_t durations_size(const char *labels)
{
	return NR_DURATION_SERIES * (sample_size(&bucket_family, labels) +
				     strlen(",le=\"0.00025\""));
}
