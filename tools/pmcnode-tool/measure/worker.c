// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <arch.h>

#include "measure/process.h"
#include "measure/worker.h"

/* How far off a spike's wall-clock time may be. */
#define CLOCK_SLACK_NS	20000

/* Even an idle CPU may take so long to wake for a thread. */
#define WAKE_NS		100000

#define SLEEPS		"\nvoluntary_ctxt_switches:"

#define PUT(field, value)	__atomic_store_n(&(field), value, __ATOMIC_RELEASE)
#define GET(field)		__atomic_load_n(&(field), __ATOMIC_RELAXED)

static struct pmcnode_control *control_of(const struct worker *worker)
{
	return &worker->buffer->shared->control;
}

static uint32_t longest_group(const struct worker *worker)
{
	uint32_t longest = 1;

	for (uint32_t i = 0; i < PMCNODE_MAX_CORE_TYPES; i++)
		longest = MAX(longest, worker->counters.config->settings.groups[i].count);
	return longest;
}

/*
 * A bracket cannot ask for the time, and over days the TSC drifts from the wall
 * clock by seconds. So the thread is told how the two stand, whenever that moves.
 */
static void follow_clock(struct worker *worker)
{
	const struct config *config = worker->counters.config;
	uint64_t before, tsc_ns, after, known = GET(control_of(worker)->tsc_zero_ns);

	if (!(config->settings.flags & PMCNODE_WITH_SPIKES))
		return;
	before = wall_ns();
	tsc_ns = (__uint128_t)read_clock() * NSEC_PER_SEC / config->tsc_hz;
	after = wall_ns();
	if (known + tsc_ns + CLOCK_SLACK_NS < before || known + tsc_ns > after + CLOCK_SLACK_NS)
		PUT(control_of(worker)->tsc_zero_ns,
		    before + (int64_t)(after - before) / 2 - tsc_ns);
}

int worker_grow(struct worker *worker, uint32_t nr_nodes)
{
	int err = buffer_grow(worker->buffer, nr_nodes, worker->cpu);

	worker->counters.shared = worker->buffer->shared;
	worker->totals.nr_nodes = worker->buffer->nr_nodes;
	return err;
}

static void set_slice(struct worker *worker, uint64_t slice)
{
	if (worker->slice == slice)
		return;
	worker->slice = slice;
	PUT(control_of(worker)->slice, slice);
	worker->ops->notify(&worker->counters);
}

int worker_open(struct worker *worker, struct backend *backend, const struct config *config)
{
	int err;

	worker->ops = backend->ops;
	worker->counters.config = config;
	worker->counters.backend = backend;
	worker->counters.totals = &worker->totals;
	worker->counters.files = g_array_new(false, false, sizeof(struct counter_file));
	err = worker->ops->start(&worker->counters);
	if (!err && config->settings.flags & PMCNODE_WITH_PROFILE)
		err = sampler_open(&worker->sampler, backend, config, worker->totals.tid);
	if (err)
		return err;

	control_of(worker)->profile_pages = worker->sampler.pages;
	slices_start(&worker->slices, longest_group(worker), g_random_int());
	if (longest_group(worker) > 1)
		worker->ops->select(&worker->counters, worker->slices.slice);
	set_slice(worker, 2);
	follow_clock(worker);
	return 0;
}

void worker_list_files(const struct worker *worker, GArray *files)
{
	const struct counters *counters = &worker->counters;
	const struct counter_file *own = (void *)counters->files->data;

	g_array_append_val(files, worker->buffer->fd);
	for (unsigned int i = 0; i <= counters->files->len; i++) {
		if (i == counters->nr_rings && worker->sampler.nr_events)
			g_array_append_val(files, worker->sampler.events->fd);
		if (i < counters->files->len)
			g_array_append_val(files, own[i].fd);
	}
}

void worker_collect(struct worker *worker, struct profile_store *store)
{
	const struct buffer *buffer = worker->buffer;

	sampler_collect(&worker->sampler, store, (void *)(buffer->records + buffer->layout.claims),
			&worker->totals);
}

/* Whether it may have been blocked since this was last asked. */
static bool has_slept(struct worker *worker)
{
	g_autofree char *status = task_read(worker->totals.tid, worker->totals.tid, "status");
	const char *line = status ? strstr(status, SLEEPS) : NULL;
	uint64_t sleeps = line ? g_ascii_strtoull(line + strlen(SLEEPS), NULL, 10) :
				 worker->nr_sleeps;
	bool awake = line && strstr(status, "\nState:\tR");
	bool slept = !awake || !worker->was_awake || sleeps != worker->nr_sleeps;

	worker->was_awake = awake;
	worker->nr_sleeps = sleeps;
	return slept;
}

/*
 * The scheduler knows for how long a thread has run, or has waited to, and the rest is
 * sleep. It is a little behind for one that is doing either, which must not pass for sleep.
 */
static void follow_sleep(struct worker *worker)
{
	struct thread_totals *totals = &worker->totals;
	uint64_t sleeps_before = worker->nr_sleeps;
	bool slept = has_slept(worker);
	g_autofree char *stat = task_read(totals->tid, totals->tid, "schedstat");
	uint64_t running = 0, waiting = 0, asleep, excused;

	worker->followed_ns = now_ns();
	if (!stat || sscanf(stat, "%" SCNu64 " %" SCNu64, &running, &waiting) != 2 || !running)
		return;
	asleep = worker->followed_ns - running - waiting;
	excused = worker->waited_ns + (worker->nr_sleeps - sleeps_before) * WAKE_NS;
	if (!worker->asleep_before)
		worker->asleep_before = asleep;
	else if ((int64_t)(waiting - excused) > 0)
		totals->waiting_ns += waiting - excused;
	worker->waited_ns = waiting;
	if (slept && (int64_t)(asleep - worker->asleep_before) > (int64_t)totals->asleep_ns)
		totals->asleep_ns = asleep - worker->asleep_before;
}

void worker_begin(struct worker *worker)
{
	worker->start_ns = now_ns();
	sampler_begin(&worker->sampler);
	follow_sleep(worker);
}

static void take_totals(struct worker *worker)
{
	struct thread_totals *totals = &worker->totals;

	if (worker->start_ns)
		follow_sleep(worker);
	totals->elapsed_ns = worker->start_ns ? now_ns() - worker->start_ns : 0;
	/* It may have got out since it was last looked at. */
	if (totals->stuck_ns && buffer_sequences(worker->buffer) + 1 == worker->watched_sum)
		totals->stuck_ns = now_ns() - worker->still_ns;
	else
		totals->stuck_ns = 0;
	totals->spent = GET(worker->buffer->shared->progress.spent);
	if (GET(worker->buffer->shared->progress.unrecorded))
		totals->lost |= LOST_MEMORY;
}

void worker_read(struct worker *worker)
{
	worker->ops->read(&worker->counters);
	take_totals(worker);
}

/* A countdown that suited many calls a second could last for hours once they are few. */
static bool nudge(struct worker *worker)
{
	const struct pmcnode_progress *progress = &worker->buffer->shared->progress;
	uint64_t spent = GET(progress->spent);
	bool was_nudged = worker->nudged;

	worker->nudged = spent == worker->tended_spent && GET(progress->period) > 1;
	worker->tended_spent = spent;
	if (!worker->nudged || was_nudged)
		return false;
	PUT(control_of(worker)->nudges, GET(control_of(worker)->nudges) + 1);
	worker->ops->notify(&worker->counters);
	return true;
}

/* A thread that has a bracket open, and has closed none from one second to the next. */
static void watch_for_stall(struct worker *worker)
{
	uint64_t now = now_ns(), sum;

	if (now - worker->watched_ns < NSEC_PER_SEC)
		return;
	worker->watched_ns = now;
	sum = GET(worker->buffer->shared->progress.open) |
	      GET(worker->buffer->shared->progress.unread) ? buffer_sequences(worker->buffer) + 1 :
	      0;
	if (!sum || sum != worker->watched_sum)
		worker->still_ns = now;
	worker->watched_sum = sum;
	worker->totals.stuck_ns = now - worker->still_ns;
}

bool worker_tend(struct worker *worker)
{
	follow_clock(worker);
	watch_for_stall(worker);
	/* It may be gone before we hear of its end. That loses at most 1% of a long life. */
	if (100 * (now_ns() - worker->followed_ns) > now_ns() - worker->start_ns)
		follow_sleep(worker);
	if (worker->ops->tend)
		worker->ops->tend(&worker->counters);
	return nudge(worker);
}

void worker_clear(struct worker *worker, uint32_t epoch)
{
	PUT(control_of(worker)->epoch, epoch);
	buffer_reset_limits(worker->buffer);
}

/* The generation stays, so a reader costs the thread no reading. */
uint32_t worker_begin_interval(struct worker *worker)
{
	PUT(control_of(worker)->interval, ++worker->interval);
	buffer_reset_limits(worker->buffer);
	return worker->interval;
}

void worker_request_rotation(struct worker *worker, bool requested)
{
	set_slice(worker, (worker->slice & ~UINT64_C(1)) | requested);
}

/* The set changes, unless a bracket from before the request is still open. */
void worker_end_request(struct worker *worker, uint64_t now)
{
	const struct pmcnode_progress *progress = &worker->buffer->shared->progress;
	bool prolong = slices_prolong_request(&worker->slices, g_random_int());

	if (!slices_may_rotate(&worker->slices, worker->totals.other ||
			       GET(progress->entered) == worker->slice / 2,
			       GET(progress->open), GET(progress->closed), now)) {
		worker_request_rotation(worker, prolong);
		return;
	}
	slices_next(&worker->slices, longest_group(worker), g_random_int());
	worker->ops->select(&worker->counters, worker->slices.slice);
	/* Only now, or the thread would enter this slice with the old set. */
	set_slice(worker, (worker->slice / 2 + 1) * 2 + prolong);
}

void worker_stop(struct worker *worker, struct profile_store *store)
{
	if (!worker->ops)
		return;
	/* Before the counters stop under an open bracket. */
	PUT(control_of(worker)->stopped, 1);
	worker->ops->notify(&worker->counters);
	worker->ops->stop(&worker->counters);
	take_totals(worker);
	if (worker->start_ns)
		worker_collect(worker, store);
	sampler_close(&worker->sampler);
	g_clear_pointer(&worker->counters.files, g_array_unref);
	worker->ops = NULL;
}

void worker_free(struct worker *worker, struct profile_store *store)
{
	worker_stop(worker, store);
	sampler_clear(&worker->sampler, store);
	buffer_put(worker->buffer);
	g_free(worker);
}
