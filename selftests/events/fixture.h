/* SPDX-License-Identifier: GPL-2.0 */
/* Plans for CPUs that are not here, and results with counts that were made up. */
#ifndef FIXTURE_H
#define FIXTURE_H

#include "plan/plan.h"
#include "result/bundle_values.h"

#define SKYLAKE		"GenuineIntel-6-55-1"
#define ICE_LAKE	"GenuineIntel-6-6A"
#define SAPPHIRE_RAPIDS	"GenuineIntel-6-8F"
#define GRANITE_RAPIDS	"GenuineIntel-6-AD"
#define SIERRA_FOREST	"GenuineIntel-6-AF"
#define ALDER_LAKE	"GenuineIntel-6-97"
#define ZEN4		"AuthenticAMD-25-11"
#define ZEN5		"AuthenticAMD-26-2"

/* @events and @bundles are as -e and -b take them, or NULL. */
struct plan *plan_on(const struct machine *machine, const char *events,
		     const char *bundles, GError **error);
struct plan *plan_for(const char *cpu, const char *events, const char *bundles,
		      GError **error);

/* A path for -b, good until the next call, of a file that holds @text. */
const char *bundle_file(const char *text);

/**
 * struct run - a measurement with one thread
 * @result: all of it
 * @thread: that thread, which has run for two seconds
 * @bundles: from bundles_load()
 */
struct run {
	struct result *result;
	struct thread *thread;
	GPtrArray *bundles;
};

/* Both abort on failure. The first frees @plan. */
struct run run_plan(struct plan *plan);
struct run run_new(const char *cpu, const char *events, const char *bundles);
void run_clear(struct run *run);

#define AUTO_RUN	__attribute__((cleanup(run_clear)))

/* A node none of whose events has been read yet. */
struct node *run_node(struct run *run, const char *name, uint64_t calls,
		      uint64_t packets, uint64_t clocks);

#define EVERY_SET	(-2)

/* In @set, @event counted @count while it saw one in @share of the calls. */
void run_count_in(struct run *run, struct node *node, int set, const char *event,
		  uint64_t count, unsigned int share);

/* Wherever it ran, @event counted @count and saw every call. */
void run_count(struct run *run, struct node *node, const char *event,
	       uint64_t count);

/* The sentences that end its report. */
GPtrArray *run_findings(const struct run *run);

/*
 * Gives the thread one node of random counts, many of them 0 or 2^64 - 1. Aborts
 * unless each value is null, or finite and not negative, and each finding text.
 * Returns how many values were not null.
 */
unsigned int run_try_extremes(struct run *run, uint32_t seed);

#endif /* FIXTURE_H */
