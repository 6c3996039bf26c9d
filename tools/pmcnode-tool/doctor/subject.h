/* SPDX-License-Identifier: GPL-2.0 */
/* The tool as a program that it measures itself, with nodes of known length. */
#ifndef DOCTOR_SUBJECT_H
#define DOCTOR_SUBJECT_H

#include <pmcnode.h>

#include "live/programs.h"
#include "measure/backend.h"
#include "result/result.h"

#define LOOP_CALLS	20
#define LOOP_PACKETS	3
#define NAP_NS		200000

/* The nodes' ids. LOOP_SLEEP is two short loops, with the thread switched out between. */
enum { LOOP_SHORT, LOOP_LONG, LOOP_SLEEP, NR_LOOPS, NODE_EMPTY = NR_LOOPS, NR_NODES };

/* What one call of each node does. A spin has one branch, and takes a cycle or so. */
extern const struct known_node {
	const char *name;
	unsigned int spins;
	unsigned int instructions;
} known_nodes[NR_NODES];

/**
 * struct subject - this process; begins as all zero
 * @client: the operator's side
 * @backend: that is tested
 * @machine: as that sees it
 * @graph: the program's side
 * @self: its one thread
 * @program: as an operator sees it
 */
struct subject {
	struct client *client;
	struct backend backend;
	struct machine machine;
	struct pmcnode *graph;
	struct pmcnode_thread *self;
	struct program_info program;
};

/* Call subject_close() whether this succeeds or not. */
bool subject_open(struct subject *subject, GError **error);
void subject_close(struct subject *subject);

/* Opens that back end. Unless it is clocks, it must have counters. */
bool subject_choose(struct subject *subject, enum backend_kind kind, GError **error);

/* Makes LOOP_CALLS calls of each loop, or a long chain of calls of NODE_EMPTY. */
void run_loops(struct pmcnode_thread *self);
void run_empty_brackets(struct pmcnode_thread *self);

/* A node of their result by its id, or NULL if it was not recorded. */
const struct node *subject_node(const struct result *result, unsigned int id);

#endif /* DOCTOR_SUBJECT_H */
