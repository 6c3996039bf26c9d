// SPDX-License-Identifier: GPL-2.0
#include "result/histogram.h"
#include "serve/exposition.h"
#include "util/append.h"
#include "util/printable.h"

/* The same on every machine, so that histograms can be added up. */
static const struct {
	uint64_t ns;
	const char *label;
} bounds[NR_BUCKETS] = {
	{ 100, "1e-07" }, { 250, "2.5e-07" }, { 500, "5e-07" },
	{ 1000, "1e-06" }, { 2500, "2.5e-06" }, { 5000, "5e-06" },
	{ 10000, "1e-05" }, { 25000, "2.5e-05" }, { 50000, "5e-05" },
	{ 100000, "0.0001" }, { 250000, "0.00025" }, { 500000, "0.0005" },
	{ 1000000, "0.001" }, { 2500000, "0.0025" }, { 5000000, "0.005" },
	{ 10000000, "0.01" }, { 100000000, "0.1" }, { 1000000000, "1" },
	{ UINT64_MAX, "+Inf" },
};

void labels_add(GString *labels, const char *name, const char *value)
{
	g_autofree char *printable = text_distinct(value);

	if (labels->len)
		append(labels, ",");
	append(labels, name);
	append(labels, "=\"");
	for (const char *c = printable; *c; c++) {
		if (*c == '"' || *c == '\\')
			g_string_append_c(labels, '\\');
		g_string_append_c(labels, *c);
	}
	append(labels, "\"");
}

void expose_family(GString *text, const struct family *family)
{
	g_string_append_printf(text, "# HELP %s %s\n# TYPE %s %s\n", family->name,
			       family->help, family->name, family->histogram ? "histogram" :
			       g_str_has_suffix(family->name, "_total") ? "counter" : "gauge");
}

static void put_series(GString *text, const char *name, const char *suffix, const char *labels,
		       uint64_t value)
{
	append(text, name);
	append(text, suffix);
	append(text, *labels ? "{" : "");
	append(text, labels);
	append(text, *labels ? "} " : " ");
	append_count(text, value);
	append(text, "\n");
}

static void put_histogram(GString *text, const char *name, const char *labels,
			  const uint64_t *values)
{
	g_autoptr(GString) with_bound = g_string_new(labels);
	uint64_t calls = 0, ns = values[NR_BUCKETS];

	for (unsigned int i = 0; i < NR_BUCKETS; i++) {
		labels_add(g_string_assign(with_bound, labels), "le", bounds[i].label);
		counter_add(&calls, values[i]);
		put_series(text, name, "_bucket", with_bound->str, calls);
	}
	g_string_append_printf(text, "%s_sum{%s} %" PRIu64 ".%09" PRIu64 "\n", name, labels,
			       ns / NSEC_PER_SEC, ns % NSEC_PER_SEC);
	put_series(text, name, "_count", labels, calls);
}

void expose_sample(GString *text, const struct family *family, const char *labels,
		   const uint64_t *values)
{
	if (family->histogram)
		put_histogram(text, family->name, labels, values);
	else
		put_series(text, family->name, "", labels, *values);
}

void expose_alone(GString *text, const struct family *family, uint64_t value)
{
	expose_family(text, family);
	expose_sample(text, family, "", &value);
}

size_t sample_size(const struct family *family, const char *labels, uint64_t *count)
{
	size_t line = strlen(family->name) + strlen(labels) + strlen("{} 18446744073709551615\n");
	size_t series = family->histogram ? NR_BUCKETS + 2 : 1;

	*count += series;
	return series * (line + (family->histogram ? strlen("_bucket,le=\"0.00025\"") : 0));
}

/* Rounded up. */
static uint64_t to_ns(uint64_t clocks, uint64_t tsc_hz)
{
	__uint128_t ns = ((__uint128_t)clocks * NSEC_PER_SEC + tsc_hz - 1) / MAX(tsc_hz, 1);

	return MIN(ns, UINT64_MAX);
}

/* A call is counted under a bound only if all of its bucket of clocks is. */
void histogram_values(const struct stats *stats, uint64_t tsc_hz, uint64_t values[MAX_VALUES])
{
	unsigned int bound = 0;

	for (unsigned int i = 0; i < PMCNODE_CLOCK_BUCKETS; i++) {
		struct bucket bucket;

		if (!stats->histograms->clocks[i])
			continue;
		bucket = histogram_bucket(stats->histograms, HISTOGRAM_CLOCKS, i);
		while (to_ns(bucket.high, tsc_hz) > bounds[bound].ns)
			bound++;
		counter_add(&values[bound], bucket.count);
	}
	values[NR_BUCKETS] = to_ns(stats->clocks.count, tsc_hz);
}
