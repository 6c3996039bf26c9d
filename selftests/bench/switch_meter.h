/* SPDX-License-Identifier: GPL-2.0 */
/* What the module adds to a context switch. */
#ifndef BENCH_SWITCH_METER_H
#define BENCH_SWITCH_METER_H

#include <stdbool.h>

/* The figures are then instructions, the kernel's too. On a real CPU they are clocks. */
bool switch_is_modelled(void);

/*
 * What one context switch costs on the caller's CPU, as it and a second thread
 * yield to each other. The caller must be pinned.
 */
double switch_cost(void);

/* The same while the caller has counters for @events events. */
double measured_switch_cost(unsigned int events);

enum switch_counting { WITH_PERF, WITH_MODULE };

/*
 * The same while only a third thread counts, and sleeps. Call it first: a thread
 * that has once had counters keeps an empty perf context, which perf then switches.
 */
double bystander_switch_cost(enum switch_counting counting);

#endif /* BENCH_SWITCH_METER_H */
