// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <arch.h>

#include "measure/measurement.h"

#define TEND_NS		(100 * NSEC_PER_MSEC)
#define COLLECT_NS	(20 * NSEC_PER_MSEC)

/* Threads that make records at a start. */
#define MAX_GROWERS	4

/* In a measurement, ended ones too. */
#define MAX_WORKERS	4096

/* Of those that have not attached, so that they leave counters and memory to the others. */
#define MAX_OTHERS	256

static bool is_running(const struct worker *worker)
{
	return worker->ops && worker->start_ns;
}

static bool has_ended(const struct measurement *m, const struct worker *worker)
{
	return tgkill(m->helper.pid, worker->totals.tid, 0) && errno == ESRCH;
}

void measurement_lacks(struct measurement *m, uint32_t nr_threads, int error)
{
	if (!nr_threads || error == ESRCH)
		return;
	m->info.nr_unmeasured += MIN(nr_threads, UINT32_MAX - m->info.nr_unmeasured);
	m->info.why_unmeasured = error;
}

static void remove_worker(struct measurement *m, struct worker *worker)
{
	g_ptr_array_remove(m->workers, worker);
	worker_free(worker, &m->store);
}

/* Return: it, with records for @nr_nodes; or NULL with @err set to a negative errno. */
static struct worker *add_worker(struct measurement *m, const struct thread_info *thread,
				 uint32_t nr_nodes, int *err)
{
	struct buffer *buffer = buffer_new(&m->info.layout, &m->order->budget);
	struct worker *worker;

	if (!buffer) {
		*err = -errno;
		return NULL;
	}
	worker = g_new0(struct worker, 1);
	worker->buffer = buffer;
	worker->totals = (struct thread_totals){
		.id = new_id(),
		.index = thread->index,
		.tid = thread->tid,
		.lost_cpu = PMCNODE_NO_CPU,
		.other = thread->index == UINT32_MAX,
		.writing = true,
	};
	memcpy(worker->totals.name, thread->name, sizeof(thread->name));
	worker->cpu = task_last_cpu(m->helper.pid, thread->tid);

	*err = m->workers->len == MAX_WORKERS ? -EOVERLIMIT :
	       worker_grow(worker, nr_nodes) ?: worker_open(worker, &m->backend, m->config);
	/* Its id may have gone to another's thread, whose counters the program must not get. */
	if (has_ended(m, worker))
		*err = -ESRCH;
	if (*err) {
		worker_free(worker, &m->store);
		return NULL;
	}
	buffer->shared->control.epoch = m->info.epoch;
	worker_request_rotation(worker, m->requesting);
	g_ptr_array_add(m->workers, worker);
	return worker;
}

static void add_other(struct measurement *m, pid_t tid)
{
	g_autofree char *name = task_name(m->helper.pid, tid);
	struct thread_info thread = { .index = UINT32_MAX, .tid = tid };
	struct worker *worker;
	int err;

	if (!name || !strcmp(name, PMCNODE_HELPER_THREAD) || !strcmp(name, PMCNODE_HOOKS_THREAD))
		return;
	g_strlcpy(thread.name, name, sizeof(thread.name));
	worker = config_selects(m->config, &thread) ? add_worker(m, &thread, 0, &err) : NULL;
	if (worker) {
		worker_begin(worker);
		m->nr_others++;
	}
}

void measurement_add_others(struct measurement *m)
{
	g_autoptr(GArray) threads = NULL;
	const pid_t *tid;

	if (!m->config->others)
		return;
	threads = process_threads(m->helper.pid);
	for_each_element(tid, threads)
		if (g_hash_table_add(m->met, GUINT_TO_POINTER(*tid)) && m->nr_others < MAX_OTHERS)
			add_other(m, *tid);
}

/* With some to spare, so that most new nodes need no word with us. */
static uint32_t room_for(const struct measurement *m, uint32_t nr_nodes, uint32_t nr_threads)
{
	uint32_t room = MIN(nr_nodes + nr_nodes / 32 + 8, PMCNODE_MAX_NODES);
	size_t size = buffer_size_for(&m->info.layout, room);

	return size > PMCNODE_MAX_BUFFER ||
	       size * MAX(nr_threads, 1) > m->order->budget.limit / 2 ?
	       nr_nodes : room;
}

static void pay_for_names(const struct measurement *m)
{
	(void)!fallocate(m->file_fd, 0, 0,
			 offsetof(struct pmcnode_graph_file, names) + m->room * PMCNODE_NAME_SIZE);
}

/* An order may be older than that setting. Only this CPU is asked, so no worker is disturbed. */
static bool rdpmc_is_forbidden(struct measurement *m)
{
	struct cpu_mask here = {};
	uint32_t cpu;

	cpu_mask_add(&here, MAX(sched_getcpu(), 0));
	return m->info.counts &&
	       m->backend.ops->check(&m->backend, m->config, &here, &cpu) == -ENXIO;
}

/* Each thread that does this takes the next worker that none has. */
static void *grow_some(void *data)
{
	struct measurement *m = data;
	unsigned int i;

	while ((i = g_atomic_int_add(&m->nr_grown, 1)) < m->workers->len)
		worker_grow(m->workers->pdata[i], m->room);
	return NULL;
}

/* Most of a large start is the kernel's finding pages. A GThreadPool would not survive a fork. */
static int grow_together(struct measurement *m)
{
	unsigned int count = MIN(MIN(g_get_num_processors(), m->workers->len), MAX_GROWERS);
	GThread *threads[MAX_GROWERS] = {};
	struct worker *worker;
	int err = 0;

	for (unsigned int i = 1; i < count; i++)
		threads[i] = g_thread_try_new("grower", grow_some, m, NULL);
	grow_some(m);
	for (unsigned int i = 1; i < count; i++)
		g_clear_pointer(&threads[i], g_thread_join);
	/* Where that has failed, this says why. */
	for_each_pointer(worker, m->workers)
		err = err ?: worker_grow(worker, m->room);
	return err;
}

static int make_ready(struct measurement *m, const struct introduction *said)
{
	const struct budget *budget = &m->order->budget;
	const struct thread_info *thread;
	uint32_t count = 0;
	int err;

	m->file_fd = sealed_file("pmcnode-graph", sizeof(*m->file));
	if (m->file_fd < 0)
		return m->file_fd;
	m->file = mmap(NULL, sizeof(*m->file), PROT_READ | PROT_WRITE, MAP_SHARED, m->file_fd, 0);
	if (m->file == MAP_FAILED) {
		m->file = NULL;
		return -errno;
	}
	for_each_element(thread, said->threads)
		count += config_selects(m->config, thread);
	m->room = room_for(m, said->hello.count, count);
	if (budget->used + count * buffer_size_for(&m->info.layout, m->room) > budget->limit)
		return -EOVERLIMIT;
	pay_for_names(m);

	err = backend_open(&m->backend, m->config->backend);
	if (!err && !count && rdpmc_is_forbidden(m))
		err = -ENXIO;
	for_each_element(thread, said->threads) {
		if (!err && config_selects(m->config, thread))
			add_worker(m, thread, 0, &err);
		err = err == -ESRCH ? 0 : err;
	}
	err = err ?: grow_together(m);
	if (!err && m->info.flags & PMCNODE_WITH_PROFILE)
		err = store_open(&m->store, m->config, m->helper.pid, m->helper.tid);
	return err;
}

struct measurement *measurement_new(struct order *order, const struct helper *helper,
				    const struct introduction *said, int *err)
{
	const struct config *config = &order->config;
	const struct pmcnode_settings *settings = &config->settings;
	struct measurement *m = g_new(struct measurement, 1);

	*m = (struct measurement){
		.info = {
			.id = new_id(),
			.program = said->hello.id,
			.order = config->reach == REACH_NAME ? order->info.id : 0,
			.tsc_hz = config->tsc_hz,
			.flags = settings->flags,
			.software_mask = settings->software_mask,
			.pid = helper->pid,
			.counts = settings->nr_sets,
			.running = true,
			.layout = pmcnode_layout_for(settings->flags, settings->nr_sets,
						     settings->nr_counters),
		},
		.order = g_rc_box_acquire(order),
		.config = config,
		.helper = *helper,
		.workers = g_ptr_array_new(),
		.met = g_hash_table_new(NULL, NULL),
		.link = -1,
		.files = g_array_new(false, false, sizeof(int)),
	};
	memcpy(m->info.name, said->hello.name, sizeof(m->info.name));
	memcpy(m->info.groups, settings->groups, sizeof(m->info.groups));
	process_describe(&m->info);
	*err = make_ready(m, said);
	if (*err) {
		measurement_free(m);
		return NULL;
	}
	m->info.started = wall_ns();
	m->info.started_tsc = read_clock();
	m->start_ns = now_ns();
	return m;
}

void measurement_free(struct measurement *m)
{
	struct worker *worker;

	for_each_pointer(worker, m->workers)
		worker_free(worker, &m->store);
	g_ptr_array_unref(m->workers);
	store_close(&m->store);
	g_hash_table_unref(m->met);
	g_clear_pointer(&m->baseline, g_array_unref);
	g_array_unref(m->files);
	if (m->file)
		munmap(m->file, sizeof(*m->file));
	fd_close(&m->file_fd);
	backend_close(&m->backend);
	g_rc_box_release(m->order);
	g_free(m);
}

static void retire(struct measurement *m, struct worker *worker)
{
	worker_stop(worker, &m->store);
	worker->totals.writing = false;
}

struct worker *measurement_admit(struct measurement *m, const struct thread_info *thread)
{
	struct worker *worker;
	int err;

	/* A thread that attaches is measured from then on, and as that alone. */
	g_hash_table_add(m->met, GUINT_TO_POINTER(thread->tid));
	for_each_pointer(worker, m->workers) {
		if (worker->totals.other && worker->ops && worker->totals.tid == thread->tid) {
			remove_worker(m, worker);
			m->nr_others--;
			break;
		}
	}
	if (!thread->tid || !config_selects(m->config, thread))
		return NULL;
	for_each_pointer(worker, m->workers)
		if (worker->ops && !worker->start_ns && worker->totals.index == thread->index)
			return worker;

	/* An id has one set of counters, whether its thread attaches again or it is reused. */
	for_each_pointer(worker, m->workers)
		if (is_running(worker) && worker->totals.tid == thread->tid)
			retire(m, worker);
	measurement_reap(m, true);
	fold_ended_threads(m);
	worker = add_worker(m, thread, m->room, &err);
	measurement_lacks(m, !worker, -err);
	return worker;
}

void measurement_joined(struct measurement *m, struct worker *worker, int error)
{
	measurement_lacks(m, !!error, error);
	if (error)
		remove_worker(m, worker);
	else
		worker_begin(worker);
}

void measurement_drop_absent(struct measurement *m)
{
	for (unsigned int i = m->workers->len; i--;)
		if (!((struct worker *)m->workers->pdata[i])->start_ns)
			worker_free(g_ptr_array_remove_index(m->workers, i), &m->store);
}

/* If any worker cannot have more, none is told of it, and those that need it will say. */
void measurement_grow(struct measurement *m, uint32_t nr_nodes)
{
	struct worker *worker;
	uint32_t room = room_for(m, MIN(nr_nodes, PMCNODE_MAX_NODES), m->workers->len);

	for_each_pointer(worker, m->workers)
		if (worker->ops && !worker->totals.other && worker_grow(worker, room))
			return;
	m->room = MAX(m->room, room);
	pay_for_names(m);
}

void measurement_reap(struct measurement *m, bool thoroughly)
{
	struct worker *worker;

	for_each_pointer(worker, m->workers) {
		if (worker->totals.writing && worker->start_ns &&
		    (__atomic_load_n(&worker->buffer->shared->progress.detached,
				     __ATOMIC_ACQUIRE) ||
		     (thoroughly && has_ended(m, worker))))
			retire(m, worker);
	}
}

void measurement_collect(struct measurement *m)
{
	struct worker *worker;
	uint32_t hz;

	if (!m->store.objects)
		return;
	/* Linux lowers its limit whenever samples take too long. */
	hz = sampler_safe_rate(m->config);
	objects_expect_changes(m->store.objects);
	for_each_pointer(worker, m->workers) {
		if (is_running(worker)) {
			worker_collect(worker, &m->store);
			sampler_set_rate(&worker->sampler, hz);
		}
	}
	samplers_unwind(&m->store, m->info.running);
	m->collected_ns = now_ns();
}

/*
 * A change of set costs any bracket that is open, and a timer alone would hit the
 * longest brackets most. So we make a short rotation request at a random time, and
 * each thread drops each bracket that opens during it, however long.
 */
static void rotate(struct measurement *m, uint64_t now)
{
	struct worker *worker;

	/* The first call only sets the time. */
	m->requesting = m->request_ns && !m->requesting;
	for_each_pointer(worker, m->workers) {
		if (worker->ops && m->requesting)
			worker_request_rotation(worker, true);
		else if (worker->ops && m->request_ns)
			worker_end_request(worker, now);
	}
	m->request_ns = now_ns() + (m->requesting ? slices_request_ns(m->config->rotate_ns) :
				    slices_pause_ns(m->config->rotate_ns, g_random_int()));
}

static bool rotates(const struct config *config)
{
	for (uint32_t i = 0; i < PMCNODE_MAX_CORE_TYPES; i++)
		if (config->settings.groups[i].count > 1)
			return true;
	return false;
}

/* The shortest ring holds only three samples with their stacks. */
static uint64_t collect_step(const struct measurement *m)
{
	return !m->store.unwinder ? COLLECT_NS :
	       CLAMP(2 * NSEC_PER_SEC / m->config->profile_hz, NSEC_PER_MSEC, COLLECT_NS);
}

uint64_t measurement_tick(struct measurement *m, uint64_t now)
{
	struct worker *worker;
	uint64_t step = collect_step(m), due;

	if (!m->info.running && m->store.unwinder)
		measurement_collect(m);
	if (!m->info.running)
		return m->store.unwinder ? now + COLLECT_NS : UINT64_MAX;
	if (rotates(m->config) && now >= m->request_ns)
		rotate(m, now);
	if (m->store.objects && now >= m->collected_ns + step && !m->requesting)
		measurement_collect(m);
	if (now - m->tended_ns >= TEND_NS && !m->requesting) {
		measurement_reap(m, true);
		for_each_pointer(worker, m->workers)
			if (is_running(worker))
				m->nudged |= worker_tend(worker);
		if (!m->deadline_ns)
			measurement_add_others(m);
		m->tended_ns = now;
	}
	if (m->nudged && !m->deadline_ns)
		return now;
	due = MIN(m->tended_ns + TEND_NS, m->store.objects ? m->collected_ns + step : UINT64_MAX);
	return m->requesting ? m->request_ns : MIN(due, m->request_ns ?: UINT64_MAX);
}

void measurement_halt(struct measurement *m)
{
	struct worker *worker;

	if (!m->info.running)
		return;
	measurement_collect(m);
	for_each_pointer(worker, m->workers)
		worker_stop(worker, &m->store);
	backend_close(&m->backend);
	m->info.elapsed_ns = now_ns() - m->start_ns;
	m->info.running = false;
}

void measurement_take_baseline(struct measurement *m, GArray *baseline)
{
	struct worker *worker;

	g_clear_pointer(&m->baseline, g_array_unref);
	m->baseline = baseline;
	m->info.epoch++;
	m->announced = false;
	memset(m->file->missed, 0, sizeof(m->file->missed));
	measurement_collect(m);
	for_each_pointer(worker, m->workers) {
		if (worker->ops)
			worker_clear(worker, m->info.epoch);
		sampler_clear(&worker->sampler, &m->store);
		worker->totals.samples_lost = 0;
		worker->totals.throttled = 0;
		worker->totals.overlong = 0;
	}
}
