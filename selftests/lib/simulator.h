/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The module and a PMU, played in ordinary memory for one thread, so that the
 * library's own machine code runs on any host. rdpmc and rdtsc are made to
 * fault, and a signal handler gives their results.
 */
#ifndef LIB_SIMULATOR_H
#define LIB_SIMULATOR_H

#include "internal.h"

#define SIM_NODES	4
#define SIM_SETS	2

/*
 * Time passes in ticks: in sim_work(), and one at each rdtsc. A tick is one
 * clock, and N + 1 counts of the event in position N. So an empty bracket counts
 * a known number of ticks.
 */
#define SIM_BEGIN_TICKS	2
#define SIM_NEXT_TICKS	1

/**
 * struct sim_config - a measurement
 * @nr_counters: in each event set
 * @flags: PMCNODE_START_*
 * @sample: 0 for every bracket
 * @software_mask: its software events
 * @spike_clocks: with PMCNODE_START_RECENT
 * @calibrated: the cost of a bracket is marked as known from the start
 * @first_set: the event set to begin with
 * @seed: for the sampler
 */
struct sim_config {
	uint32_t nr_counters[SIM_SETS];
	uint32_t flags;
	uint32_t sample;
	uint32_t software_mask;
	uint64_t spike_clocks;
	bool calibrated;
	uint32_t first_set;
	uint64_t seed;
};

/**
 * struct simulator - the whole machine
 * @state: the thread's
 * @handle: likewise
 * @thread: that, for the inline calls
 * @progress: the thread's
 * @slot: of the one CPU
 * @counter: by position; 48 bits wide
 * @tsc: the clock
 * @config: as started
 * @graph: for the handle
 * @trace: a letter for each rdpmc (a to l, or ? for a counter that is not ours),
 *	   rdtsc (t) and, while stepping, lfence (|)
 */
struct simulator {
	struct pmcnode_state *state;
	struct handle *handle;
	struct pmcnode_thread *thread;
	struct pmcnode_progress *progress;
	struct pmcnode_slot slot;
	uint64_t counter[PMCNODE_MAX_COUNTERS];
	uint64_t tsc;
	struct sim_config config;
	struct pmcnode graph;
	char trace[256];
};

extern struct simulator sim;

#define SIM_COUNTER_MASK	((1ULL << 48) - 1)

/* A new thread, at the same address each time, that is being measured. */
void sim_start(const struct sim_config *config);
void sim_work(uint64_t ticks);

/* Each of these moves the generation on, as the module would. */
void sim_switch(void);
void sim_move_counters(void);
void sim_rotate(void);
void sim_rotate_to(uint32_t set);
void sim_request_rotation(void);
void sim_set_request(bool requested);
void sim_profile_sample(void);
void sim_stop(void);
/* Another measurement like the last, with its records zeroed. */
void sim_restart(void);
void sim_clear(void);

/* As PMCNODE_MAP_NEW_INTERVAL does. */
uint32_t sim_begin_interval(void);

/* One call of @node that takes @ticks, with one packet. */
void sim_call(int node, uint64_t ticks);

/* Calls @step in a signal handler, between any two instructions of @code. */
void sim_single_step(void (*code)(void), void (*step)(void));
/* From @step: let the rest of the code run freely. */
void sim_stop_stepping(void);
/* Calls @event likewise, once, at step @at from 0. Return: false if @code ended first. */
bool sim_interrupt(void (*code)(void), unsigned int at, void (*event)(void));

char *sim_buffer(void);
size_t sim_buffer_size(void);
struct pmcnode_cost *sim_cost(uint32_t set);

/* In the busy stats of @node. */
struct pmcnode_summary *sim_summary(int node);
struct pmcnode_record *sim_record(int node, uint32_t set, uint32_t opener);
struct pmcnode_record *sim_inner(int node, uint32_t set);
struct pmcnode_extra *sim_extra(int node);
uint64_t sim_read_calls(int node);
uint64_t sim_unread_calls(int node);
__u64 *sim_counts(struct pmcnode_record *record);

#endif /* LIB_SIMULATOR_H */
