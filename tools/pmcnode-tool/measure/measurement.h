/* SPDX-License-Identifier: GPL-2.0 */
/* One run of counting one program. Nothing here waits for that program. */
#ifndef MEASURE_MEASUREMENT_H
#define MEASURE_MEASUREMENT_H

#include "measure/helper.h"
#include "measure/worker.h"

/**
 * struct order - a start, which is given to programs as they are met; a g_rc_box
 * @info: what readers are told of it, if it is a standing order
 * @budget: for the records of all its measurements
 * @config: with its note
 */
struct order {
	struct order_info info;
	struct budget budget;
	struct config config;
};

/**
 * struct measurement - an order at work on a program
 * @info: what readers are told of it
 * @order: held
 * @config: its
 * @backend: open until it stops
 * @helper: the program's
 * @workers: of &struct worker, in the order in which they joined
 * @met: the ids of the threads that have had one, or were not to
 * @nr_others: how many of @workers have not attached
 * @room: for how many nodes they have memory
 * @nr_grown: at the start, how many of them some thread has begun to give that
 * @store: for a profile
 * @baseline: for readers, from the last clear; or NULL
 * @start_ns: monotonic
 * @tended_ns: when the workers were last looked after
 * @collected_ns: and their profiles read
 * @request_ns: when the next rotation request is to begin or end
 * @requesting: one is being made
 * @nudged: a worker has been, and the helper is yet to be told
 * @announced: the server has passed on that it has finished
 * @link: the socket to the program, or -1. This and all below is link.c's.
 * @file: the graph's, mapped
 * @file_fd: and open
 * @starting: the program has yet to answer START
 * @error: the errno for which it would not
 * @deadline_ns: 0, or by when the program must have finished answering
 * @asked: &pmcnode_graph_file.asked as the last START or SYNC was sent
 * @nr_offered: and its count of threads
 * @joining: the worker whose files are being sent, or NULL
 * @files: those that are left
 * @bell: the thread that waits for the program's threads to ask, or NULL
 * @bell_fd: the eventfd by which it passes that on
 */
struct measurement {
	struct measurement_info info;
	struct order *order;
	const struct config *config;
	struct backend backend;
	struct helper helper;
	GPtrArray *workers;
	GHashTable *met;
	uint32_t nr_others;
	uint32_t room;
	int nr_grown;
	struct profile_store store;
	GArray *baseline;
	uint64_t start_ns;
	uint64_t tended_ns;
	uint64_t collected_ns;
	uint64_t request_ns;
	bool requesting;
	bool nudged;
	bool announced;

	int link;
	struct pmcnode_graph_file *file;
	int file_fd;
	bool starting;
	int error;
	uint64_t deadline_ns;
	uint32_t asked;
	uint32_t nr_offered;
	struct worker *joining;
	GArray *files;
	GThread *bell;
	int bell_fd;
};

/* measurement.c */

/* Makes ready for the threads that there are. Return: NULL with @err set to a negative errno. */
struct measurement *measurement_new(struct order *order, const struct helper *helper,
				    const struct introduction *said, int *err);
void measurement_free(struct measurement *m);

/* Return: the worker for a thread that asks to join; NULL if it is not to be measured. */
struct worker *measurement_admit(struct measurement *m, const struct thread_info *thread);

/* The thread has mapped its files, or has failed to with the errno @error. */
void measurement_joined(struct measurement *m, struct worker *worker, int error);

/* Drops the workers that were made ready, and whose threads have not come. */
void measurement_drop_absent(struct measurement *m);

/* If the config asks for that, adds the threads that are new and have not attached. */
void measurement_add_others(struct measurement *m);

void measurement_lacks(struct measurement *m, uint32_t nr_threads, int error);
void measurement_grow(struct measurement *m, uint32_t nr_nodes);

/* Stops the workers whose threads have detached, or with @thoroughly have ended. */
void measurement_reap(struct measurement *m, bool thoroughly);

/* Rotates, reads profiles and tends the workers. Return: when it is next due. */
uint64_t measurement_tick(struct measurement *m, uint64_t now);

void measurement_collect(struct measurement *m);
void measurement_halt(struct measurement *m);

/* Takes over @baseline. */
void measurement_take_baseline(struct measurement *m, GArray *baseline);

/* fold.c: replaces the oldest workers that have stopped by their sum, if there are too many. */
void fold_ended_threads(struct measurement *m);

/* link.c: the measurer's side of measurer.h. */

/* Sends START on @link, which it takes over. */
void link_start(struct measurement *m, int link, int bell_fd);

/* Takes the messages that are waiting, and sees what the program's threads have asked. */
void link_serve(struct measurement *m);

/* Stops @m, and has its program let go. Without @patience it does not wait to see that. */
void link_stop(struct measurement *m, bool patience);

#endif /* MEASURE_MEASUREMENT_H */
