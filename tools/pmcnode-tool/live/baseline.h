/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a measurement had counted at its last clear. Sums only grow, so that no
 * thread has to stop and zero them. A clear leaves a copy of them with the
 * measurer, and each reader subtracts that copy.
 */
#ifndef LIVE_BASELINE_H
#define LIVE_BASELINE_H

#include "measure/records.h"

/* To write one, add each thread with @reader turned to it. That fails past MAX_LIST bytes. */
GArray *baseline_new(uint64_t elapsed_ns);
bool baseline_add(GArray *bytes, struct record_reader *reader, const struct thread_totals *thread);

/**
 * baseline_match() - find out what each thread was at the clear
 * @bytes: as the measurer keeps them, and empty before the first clear
 * @reader: for their layout
 * @threads: of &struct thread_totals, listed after @bytes were
 * @elapsed_ns: gets that of the measurement then, if it has been cleared
 *
 * Return: for each of @threads a GSList, which is empty for a later thread, and for the sum
 * of ended threads has all that are now in it. NULL if @bytes are not of these threads.
 */
GPtrArray *baseline_match(const GArray *bytes, const struct record_reader *reader,
			  const GArray *threads, uint64_t *elapsed_ns);

/* Takes one such list from a @thread's totals. Return: its count of spikes at the clear. */
uint64_t baseline_subtract(const GSList *earlier, struct thread_totals *thread);

/* As records_copy(), less what that list has of the node. Ask by rising @id. */
enum node_copy baseline_copy_since(const GSList *earlier, struct record_reader *reader,
				   uint32_t id, void *copy);

#endif /* LIVE_BASELINE_H */
