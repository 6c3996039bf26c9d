/* SPDX-License-Identifier: GPL-2.0 */
/* One thread's part in a measurement, as its measurer holds it. */
#ifndef MEASURE_WORKER_H
#define MEASURE_WORKER_H

#include "measure/buffer.h"
#include "measure/sampler.h"
#include "measure/slices.h"

/**
 * struct worker - a measured thread, or the sum of some that have ended
 * @totals: what readers are told of it
 * @buffer: its records
 * @ops: of its back end, until it has stopped
 * @counters: likewise
 * @sampler: its profile
 * @slices: its rotation
 * @slice: what it was last told in &pmcnode_control.slice
 * @interval: likewise
 * @cpu: where it was as it joined
 * @start_ns: when it did; 0 until then
 * @asleep_before: the time then, less all for which it had run or waited to
 * @followed_ns: when its sleep was last looked at
 * @waited_ns: for how long it had waited to run by then
 * @nr_sleeps: how often it had blocked
 * @was_awake: and whether it could run
 * @tended_spent: &pmcnode_progress.spent when it was last tended
 * @nudged: it has been, since its last reading
 * @watched_ns: when it was last looked at for being stuck
 * @watched_sum: what its sequence counts came to
 * @still_ns: since when they have
 */
struct worker {
	struct thread_totals totals;
	struct buffer *buffer;
	const struct backend_ops *ops;
	struct counters counters;
	struct sampler sampler;
	struct slices slices;
	uint64_t slice;
	uint32_t interval;
	uint32_t cpu;
	uint64_t start_ns;
	uint64_t asleep_before;
	uint64_t followed_ns;
	uint64_t waited_ns;
	uint64_t nr_sleeps;
	bool was_awake;
	uint64_t tended_spent;
	bool nudged;
	uint64_t watched_ns;
	uint64_t watched_sum;
	uint64_t still_ns;
};

/* Takes all that can be refused, and disturbs no thread. Return: 0 or a negative errno. */
int worker_open(struct worker *worker, struct backend *backend, const struct config *config);
int worker_grow(struct worker *worker, uint32_t nr_nodes);

/* Appends the descriptors that the thread is to map, in the order of measurer.h. */
void worker_list_files(const struct worker *worker, GArray *files);

/* These are for one that has not stopped. */
void worker_begin(struct worker *worker);
void worker_collect(struct worker *worker, struct profile_store *store);
void worker_read(struct worker *worker);
bool worker_tend(struct worker *worker);	/* true if it has been nudged */
void worker_clear(struct worker *worker, uint32_t epoch);
uint32_t worker_begin_interval(struct worker *worker);
void worker_request_rotation(struct worker *worker, bool requested);
void worker_end_request(struct worker *worker, uint64_t now);

/* Gives its counters back. It may be called again. */
void worker_stop(struct worker *worker, struct profile_store *store);
void worker_free(struct worker *worker, struct profile_store *store);

#endif /* MEASURE_WORKER_H */
