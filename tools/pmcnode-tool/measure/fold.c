// SPDX-License-Identifier: GPL-2.0
/* Keeping the memory of ended threads within bounds. */
#include <sys/resource.h>

#include "measure/measurement.h"
#include "measure/records.h"

/* Past either of these, ended threads are folded until half of it is left. */
#define MAX_ENDED_BYTES		(16 << 20)
#define MAX_ENDED_THREADS	2048

static bool is_foldable(const struct worker *worker)
{
	return !worker->ops && !worker->totals.nr_folded && !worker->totals.other;
}

/* Return: the place after the newest that is to be folded, or 0 if none is. */
static unsigned int find_end(const GPtrArray *workers)
{
	uint64_t bytes = 0, count = 0, most = MAX_ENDED_THREADS;
	unsigned int end = 0;
	struct rlimit files;

	/* Each has one open. */
	if (!getrlimit(RLIMIT_NOFILE, &files))
		most = MIN(most, files.rlim_cur / 4);
	for (unsigned int i = workers->len; i--;) {
		const struct worker *worker = workers->pdata[i];
		uint64_t limit = MIN(MAX_ENDED_BYTES, worker->buffer->budget->limit / 4);

		if (!is_foldable(worker))
			continue;
		bytes += worker->buffer->size;
		count++;
		if (!end && (bytes > limit / 2 || count > most / 2))
			end = i + 1;
		if (bytes > limit || count > most)
			return end;
	}
	return 0;
}

static void add_worker(struct measurement *m, struct worker *sum, struct worker *worker)
{
	g_autofree struct pmcnode_cost *costs = g_new(struct pmcnode_cost, m->info.layout.nr_sets);
	struct record_reader reader = { m->info.layout, m->info.flags, .costs = costs };

	/* Readers know the sum by its id, from one fold to the next. */
	if (worker->totals.nr_folded)
		sum->totals.id = worker->totals.id;
	totals_add(&sum->totals, &worker->totals);
	records_open(&reader, worker->buffer->records, &worker->totals);
	records_add(&reader, worker->buffer->nr_nodes, sum->buffer->records);
	sampler_move(&sum->sampler, &worker->sampler, &m->store);
}

/* The sum is new each time, since a reader may be in the middle of the last one. */
void fold_ended_threads(struct measurement *m)
{
	GPtrArray *workers = m->workers;
	unsigned int end = find_end(workers), kept = 0;
	struct worker *sum;
	uint32_t nr_nodes = 0;

	if (!end)
		return;
	for (unsigned int i = 0; i < end; i++)
		nr_nodes = MAX(nr_nodes, ((struct worker *)workers->pdata[i])->buffer->nr_nodes);
	sum = g_new(struct worker, 1);
	*sum = (struct worker){
		.totals = { .id = new_id(), .lost_cpu = PMCNODE_NO_CPU, .name = "ended threads" },
		.buffer = buffer_new(&m->info.layout, &m->order->budget),
		.cpu = PMCNODE_NO_CPU,
		.start_ns = 1,
	};
	if (!sum->buffer || worker_grow(sum, nr_nodes)) {
		worker_free(sum, &m->store);
		return;
	}

	for (unsigned int i = 0; i < end; i++) {
		struct worker *worker = workers->pdata[i];

		if (worker->ops || worker->totals.other) {
			workers->pdata[kept++] = worker;
			continue;
		}
		add_worker(m, sum, worker);
		worker_free(worker, &m->store);
	}
	g_ptr_array_remove_range(workers, kept, end - kept);
	g_ptr_array_insert(workers, 0, sum);
}
