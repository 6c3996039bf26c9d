/* SPDX-License-Identifier: GPL-2.0 */
/* Taking a thread's samples, and the claims of its brackets, in interrupts. */
#ifndef PMCNODE_SAMPLER_H
#define PMCNODE_SAMPLER_H

#include "context.h"

/* A bracket's own samples are all given to it, up to this many. */
#define MAX_UNCLAIMED	8192

#define LOG_SIZE	2048
#define KNOWN_PAGE_BITS	12

enum log_kind {
	LOG_SAMPLE,
	LOG_FURTHER_SAMPLE,	/* no bracket has opened since the one before */
	LOG_CLAIM,
};

/**
 * struct log_entry - a sample or a claim
 * @generation: the one that the sample began, or in which the bracket opened
 * @address: of a sample; 0 if it skidded into the kernel
 * @weight: the events that a sample stands for
 * @node: of a claim
 * @kind: which it is
 */
struct log_entry {
	u64 generation;
	u64 address;
	u64 weight;
	u32 node;
	enum log_kind kind;
};

/**
 * struct unclaimed - samples that an open bracket may yet claim
 * @generation: that the first of them began
 * @place: where they are counted meanwhile, outside any node
 * @samples: how many
 * @weight: their sum
 */
struct unclaimed {
	u64 generation;
	struct place *place;
	u64 samples;
	u64 weight;
};

/**
 * struct sampler - of a running thread context
 * @ctx: whose
 * @progress: that thread's
 * @collect: the measurement's work, which empties @log
 * @clock: the event that samples, unless the anchor does
 * @irq_work: goes on from an NMI, which may take no lock
 * @taken: that is due; the NMI sets this, and @irq_work clears it
 * @sample: the one for it to log
 * @period: the events between two samples, on average
 * @window: the samples since @period was last set, and their weight; the
 *	    context's running time then; and after how many it is set again
 * @lost: samples that found no room
 * @throttled: how often perf has paused the event
 * @known_pages: hashes of the pages that samples have been in
 * @nr_claims: how many of the thread's are in @log, or were
 * @head: where @log is written, under the context's lock
 * @tail: where it is read. This and all below but @log is claims.c's.
 * @bottom: of @stack, which forgets its oldest entries
 * @top: of @stack
 * @run: from here to @top, no bracket opened between the samples
 * @forgotten: the generation of the last entry that @stack forgot
 * @stack: the samples that no bracket has claimed
 * @log: a ring
 */
struct sampler {
	struct thread_context *ctx;
	struct pmcnode_progress *progress;
	struct work_struct *collect;
	struct perf_event *clock;
	struct irq_work irq_work;
	bool taken;
	struct log_entry sample;
	u64 period;
	struct {
		u64 samples;
		u64 weight;
		u64 start_ns;
		u64 length;
	} window;
	atomic64_t lost;
	atomic64_t throttled;
	DECLARE_BITMAP(known_pages, 1 << KNOWN_PAGE_BITS);
	u64 nr_claims;
	u32 head;

	u32 tail;
	u64 bottom;
	u64 top;
	u64 run;
	u64 forgotten;
	struct unclaimed stack[MAX_UNCLAIMED];
	struct log_entry log[LOG_SIZE];
};

int sampler_open(struct thread_context *ctx, struct work_struct *collect);
void sampler_stop(struct sampler *sampler);
u32 sampler_flush(struct sampler *sampler);

#endif /* PMCNODE_SAMPLER_H */
