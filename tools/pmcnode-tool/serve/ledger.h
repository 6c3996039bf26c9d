/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The counters that serve exports. They are only ever added to, an interval at
 * a time, so that nothing which happens to a measurement can turn them back.
 */
#ifndef SERVE_LEDGER_H
#define SERVE_LEDGER_H

#include "result/result.h"

/* What is said of each program in every round, whatever room there is. */
enum gauge {
	GAUGE_THREADS,
	GAUGE_MEASURING,
	GAUGE_MODELLED,
	GAUGE_LOST,
	GAUGE_UNREADABLE,
};

/*
 * With @by_thread, series have a thread label. They never take more than
 * @max_bytes of text: one that would not fit is left out, and those that are
 * in stay in.
 */
struct ledger *ledger_new(bool by_thread, size_t max_bytes);
void ledger_free(struct ledger *ledger);

/* A round visits each program that is still there, and then forgets the rest. */
void ledger_end_round(struct ledger *ledger);

/*
 * @program is its labels. @interval is from result_since(), or NULL.
 * Return: its gauges, which begin each round at 0.
 */
uint64_t *ledger_visit(struct ledger *ledger, const char *program, const struct result *interval);

/* Adds the series to @text, and how many did not fit. */
void ledger_write(const struct ledger *ledger, GString *text);

#endif /* SERVE_LEDGER_H */
