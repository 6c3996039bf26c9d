/* SPDX-License-Identifier: GPL-2.0 */
/* One run of counting one program. */
#ifndef PMCNODE_MEASUREMENT_H
#define PMCNODE_MEASUREMENT_H

#include <linux/mutex.h>

#include "graph.h"
#include "objects.h"
#include "rotation.h"

/**
 * struct measurement - a config at work on a program
 * @ref: held by its program while it is the latest, by its owner and by readers
 * @id: its key in the table of measurements
 * @graph: held
 * @config: held
 * @owner_node: in its owner's list, if it has one
 * @timer: queues @work while any context runs
 * @work: rotates the sets, and does what no one asks for
 * @missed_nodes: those that the program says ran unbracketed, since the last clear
 * @mutex: over changes to all below. A holder may wait for the program's mmap
 *	   lock, so PMCNODE_GET_MEASUREMENT reads without it.
 * @running: from its start to its stop.
 * @started: wall-clock
 * @started_tsc: the TSC then
 * @start_ns: monotonic
 * @stop_ns: likewise
 * @tended_ns: when @work last looked after the contexts
 * @rotation: see there
 * @epoch: how often it has been cleared
 * @contexts: in the order in which they began; a sum of ended ones is first
 * @nr_contexts: how many
 * @running_contexts: those that have not stopped
 * @nr_missed: threads that got no context
 * @baseline: for readers
 * @baseline_size: in bytes
 * @objects: the files that its samples are in
 */
struct measurement {
	struct kref ref;
	u64 id;
	struct graph *graph;
	struct config *config;
	struct list_head owner_node;
	struct hrtimer timer;
	struct work_struct work;
	DECLARE_BITMAP(missed_nodes, PMCNODE_MAX_NODES);

	struct mutex mutex;	/* see above */
	bool running;
	u64 started;
	u64 started_tsc;
	u64 start_ns;
	u64 stop_ns;
	u64 tended_ns;
	struct rotation rotation;
	u64 epoch;
	struct list_head contexts;
	u32 nr_contexts;
	struct list_head running_contexts;
	u32 nr_missed;
	void *baseline;
	u32 baseline_size;
	struct objects objects;
};

struct measurement *measurement_find(u64 id);
bool measurement_exists(u64 id);
void measurement_put(struct measurement *m);
void measurement_stop(struct measurement *m);
void measurement_clear(struct measurement *m, void *baseline, u32 size);
int measurement_begin_interval(struct measurement *m, struct record_buffer *buffer,
			       u32 *interval);

/* For its program, which holds its own mutex. */
struct measurement *measurement_start(struct graph *graph, struct config *config,
				      struct list_head *threads, u32 *failed);
void measurement_add_thread(struct measurement *m, struct attached_thread *thread);
void measurement_remove_thread(struct measurement *m,
			       struct attached_thread *thread);
void measurement_add_node(struct measurement *m);

/* For a reader, who holds the measurement's mutex. */
void measurement_collect(struct measurement *m);
void measurement_describe_thread(struct measurement *m, struct thread_context *ctx,
				 struct pmcnode_track_info *info);

#endif /* PMCNODE_MEASUREMENT_H */
