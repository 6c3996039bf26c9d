/* SPDX-License-Identifier: GPL-2.0 */
/* Counting what a way of measuring adds to a dispatch. */
#ifndef BENCH_METER_H
#define BENCH_METER_H

#include <stdbool.h>
#include <linux/pmcnode.h>

#include "forms.h"

/* Event selects. The last two exist only in the model. */
#define METER_INSTRUCTIONS	0x00c0
#define METER_CYCLES		0x003c
#define METER_RDPMC		0x01fe
#define METER_SYSCALLS		0x02fe

/**
 * struct setup - one way of using pmcnode
 * @form: the loop
 * @events: how many counters are read; 0 for measuring off
 * @sample: --sample
 * @flags: PMCNODE_START_*
 * @software_mask: the software events
 * @nested: the loop runs inside another bracket
 * @spike_clocks: --slower-than
 */
struct setup {
	enum form form;
	unsigned int events;
	unsigned int sample;
	uint32_t flags;
	uint32_t software_mask;
	bool nested;
	uint64_t spike_clocks;
};

bool is_modelled(void);
unsigned int empty_node(void);

/* Pins the caller to the CPU that it is on, and returns that. */
int stay_here(void);

/* Measures this process; the first counter counts @meter. Returns its fd. */
int measure_self(const struct setup *setup, uint64_t meter);

/*
 * What @loop adds to @bare for each dispatch, by @read. It is the least of
 * several runs, which leaves interrupts out, unless @average.
 */
double added_cost(void (*loop)(const struct dispatch *),
		  void (*bare)(const struct dispatch *),
		  struct dispatch *dispatch, uint64_t (*read)(void *), void *data,
		  bool average);

/* A perf event of this thread that counts @meter, in the kernel too. */
int perf_meter_open(uint64_t meter);
uint64_t perf_meter_read(void *fd);

/* These give NAN if this CPU has too few counters. */
double pmcnode_cost(const struct compiled *compiled, struct dispatch *dispatch,
		    const struct setup *setup, uint64_t meter);
double perf_mmap_cost(unsigned int events, uint64_t meter);
double perf_read_cost(unsigned int events, uint64_t meter);
double papi_cost(unsigned int events, uint64_t meter);

#endif /* BENCH_METER_H */
