// SPDX-License-Identifier: GPL-2.0
/* Starting, running and stopping a measurement and its thread contexts. */

#include "measurement.h"

#include <linux/timekeeping.h>

#include "claims.h"
#include "faults.h"
#include "fold.h"
#include "probes.h"
#include "switch.h"

#define TEND_NS		(100 * NSEC_PER_MSEC)

/* How stale a reader's knowledge may be that no firmware took a counter. */
#define VERIFY_NS	NSEC_PER_SEC

/* No event fills 48 bits in this time. */
#define WRAP_NS		(60 * NSEC_PER_SEC)

static DEFINE_XARRAY(measurements);

static void note_unrecorded(struct measurement *m, struct thread_context *ctx)
{
	if (READ_ONCE(ctx->thread->progress->unrecorded) == m->id)
		context_lose(ctx, PMCNODE_LOST_MEMORY);
}

static struct thread_context *add_context(struct measurement *m,
					  struct attached_thread *thread)
{
	struct thread_context *ctx = context_new(m->config, thread);

	if (ctx) {
		list_add_tail(&ctx->node, &m->contexts);
		list_add_tail(&ctx->running_node, &m->running_contexts);
		m->nr_contexts++;
	}
	return ctx;
}

static int open_anchor(struct measurement *m, struct thread_context *ctx)
{
	if (m->config->flags & PMCNODE_START_PROFILE)
		return sampler_open(ctx, &m->work);
	return m->config->counts ? anchor_open(&ctx->anchor, ctx->task, NULL) : 0;
}

static void start_context(struct measurement *m, struct thread_context *ctx)
{
	context_start(ctx, m->id, m->epoch);
	rotation_start(&m->rotation, ctx);
	switch_add(ctx);
	WRITE_ONCE(ctx->thread->measured, true);
	queue_work(pmcnode_wq, &m->work);
}

static void stop_context(struct measurement *m, struct thread_context *ctx)
{
	if (ctx->state) {
		switch_remove(ctx);
		ctx->totals.elapsed_ns = ktime_get_ns() - ctx->start_ns;
		note_unrecorded(m, ctx);
	}
	anchor_close(&ctx->anchor);
	claims_close(ctx, &m->objects, m->graph);
	faults_close(ctx);
	context_unmap_other(ctx);
	list_del(&ctx->running_node);
	WRITE_ONCE(ctx->thread->measured, false);
	ctx->thread = NULL;
}

/*
 * A wrap does not trouble a bracket. But AMD's driver warns of an overflow that
 * is not its own, and PERF_METRICS is a share of slots that did not wrap.
 */
static bool must_not_wrap(const struct config *config)
{
	return config->metrics ||
	       (config->counts && boot_cpu_data.x86_vendor != X86_VENDOR_INTEL);
}

static void tend_context(struct measurement *m, struct thread_context *ctx,
			 u64 now)
{
	if (thread_has_exited(ctx->thread)) {
		stop_context(m, ctx);
		return;
	}
	context_unmap_other(ctx);
	context_follow_clock(ctx);
	anchor_revive(&ctx->anchor);
	if (READ_ONCE(ctx->starved) ||
	    (must_not_wrap(m->config) && now > ctx->reloaded_ns + WRAP_NS))
		switch_reload(ctx);
}

/* Bring the profiles up to date. The caller holds the mutex. */
void measurement_collect(struct measurement *m)
{
	struct thread_context *ctx;

	if (m->config->flags & PMCNODE_START_PROFILE)
		list_for_each_entry(ctx, &m->running_contexts, running_node)
			claims_collect(ctx, &m->objects, m->graph);
}

static void run_work(struct work_struct *work)
{
	struct measurement *m = container_of(work, struct measurement, work);
	struct thread_context *ctx, *next;
	u64 now, delay = TEND_NS;

	mutex_lock(&m->mutex);
	measurement_collect(m);
	now = ktime_get_ns();
	if (now - m->tended_ns >= TEND_NS) {
		list_for_each_entry_safe(ctx, next, &m->running_contexts, running_node)
			tend_context(m, ctx, now);
		m->tended_ns = now;
	}
	if (m->config->rotates)
		delay = min(delay, rotation_advance(&m->rotation, m->config,
						    &m->running_contexts, now));
	if (!list_empty(&m->running_contexts))
		hrtimer_start(&m->timer, ns_to_ktime(delay), HRTIMER_MODE_REL);
	mutex_unlock(&m->mutex);
}

static enum hrtimer_restart on_timer(struct hrtimer *timer)
{
	queue_work(pmcnode_wq, &container_of(timer, struct measurement, timer)->work);
	return HRTIMER_NORESTART;
}

static struct measurement *measurement_new(struct graph *graph,
					   struct config *config)
{
	struct measurement *m = kzalloc(sizeof(*m), GFP_PMCNODE);

	if (!m)
		return NULL;
	kref_init(&m->ref);
	m->id = pmcnode_new_id();
	m->graph = graph;
	kref_get(&graph->ref);
	m->config = config;
	kref_get(&config->ref);
	hrtimer_setup(&m->timer, on_timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
	INIT_WORK(&m->work, run_work);
	mutex_init(&m->mutex);
	INIT_LIST_HEAD(&m->contexts);
	INIT_LIST_HEAD(&m->running_contexts);
	objects_init(&m->objects);
	return m;
}

/* It has stopped, so its work does not set the timer again. */
static void measurement_free(struct kref *ref)
{
	struct measurement *m = container_of(ref, struct measurement, ref);
	struct thread_context *ctx, *next;

	xa_erase(&measurements, m->id);
	hrtimer_cancel(&m->timer);
	cancel_work_sync(&m->work);
	list_for_each_entry_safe(ctx, next, &m->contexts, node)
		context_free(ctx);
	objects_destroy(&m->objects);
	kvfree(m->baseline);
	config_put(m->config);
	graph_put(m->graph);
	mutex_destroy(&m->mutex);
	kfree(m);
}

void measurement_put(struct measurement *m)
{
	if (m)
		kref_put(&m->ref, measurement_free);
}

bool measurement_exists(u64 id)
{
	return xa_load(&measurements, id);
}

/* Return: a reference to it, or NULL. */
struct measurement *measurement_find(u64 id)
{
	struct measurement *m;

	xa_lock(&measurements);
	m = xa_load(&measurements, id);
	if (m && (!graph_is_visible(m->graph) || !kref_get_unless_zero(&m->ref)))
		m = NULL;
	xa_unlock(&measurements);

	/* The program's own work will see to this too, but perhaps not yet. */
	if (m && graph_has_ended(m->graph))
		measurement_stop(m);
	return m;
}

static void stop_locked(struct measurement *m)
{
	struct thread_context *ctx, *next;

	if (!m->running)
		return;
	list_for_each_entry_safe(ctx, next, &m->running_contexts, running_node)
		stop_context(m, ctx);
	m->stop_ns = ktime_get_ns();
	graph_set_measured_by(m->graph, 0);
	/* Pairs with the loads in prepare_to_measure() and query_measurement(). */
	smp_store_release(&m->running, false);
	probes_put(m->config);
	pr_debug("measurement %llu: stopped\n", m->id);
}

void measurement_stop(struct measurement *m)
{
	mutex_lock(&m->mutex);
	stop_locked(m);
	mutex_unlock(&m->mutex);
}

static bool selects(const struct config *config,
		    const struct attached_thread *thread)
{
	return config_selects(config, thread->index, thread->pid, thread->name);
}

/* Refuse from the sizes and the counters, before anything is allocated. */
static int check_start(struct graph *graph, const struct config *config,
		       struct list_head *threads, u32 *failed)
{
	struct attached_thread *thread;
	cpumask_var_t cpus;
	u32 count = 0;
	int err;

	if (!zalloc_cpumask_var(&cpus, GFP_PMCNODE))
		return -ENOMEM;
	list_for_each_entry(thread, threads, node) {
		if (selects(config, thread)) {
			cpumask_or(cpus, cpus, &thread->task->cpus_mask);
			count++;
		}
	}
	cpumask_and(cpus, cpus, config->cpus);

	if (buffers_fit(config, count, graph_nr_nodes(graph)))
		err = config_check_counters(config, cpus, failed);
	else
		err = -ENOSPC;
	free_cpumask_var(cpus);
	return err;
}

/* Take all that can be refused, so that a failure disturbs no thread. */
static int prepare_contexts(struct measurement *m, struct list_head *threads)
{
	struct attached_thread *thread;
	struct thread_context *ctx;
	int err;

	list_for_each_entry(thread, threads, node) {
		if (!selects(m->config, thread))
			continue;
		ctx = add_context(m, thread);
		if (!ctx)
			return -ENOMEM;
		err = context_grow(ctx, graph_nr_nodes(m->graph)) ?:
		      faults_open(ctx) ?: open_anchor(m, ctx);
		if (err)
			return err;
	}
	return 0;
}

static int start_contexts(struct measurement *m, u32 *failed)
{
	struct thread_context *ctx;

	m->started = ktime_get_real_ns();
	m->start_ns = ktime_get_ns();
	m->started_tsc = rdtsc_ordered();
	list_for_each_entry(ctx, &m->contexts, node) {
		start_context(m, ctx);
		if (READ_ONCE(ctx->totals.lost) & PMCNODE_LOST_FAULT) {
			*failed = READ_ONCE(ctx->totals.lost_cpu);
			return -EIO;
		}
	}
	return 0;
}

/* A thread's page tables must not keep the memory of a start that failed. */
static void undo_start(struct measurement *m)
{
	struct attached_thread *thread;
	struct thread_context *ctx;

	list_for_each_entry(ctx, &m->contexts, node) {
		thread = ctx->thread;
		stop_context(m, ctx);
		thread_unmap_buffer(thread, ctx->buffer_index);
	}
	stop_locked(m);
}

static void log_start(const struct measurement *m)
{
	const struct event_set *set;
	u32 i, j;

	pr_debug("measurement %llu: started on process %d, %u threads\n", m->id,
		 pid_nr(m->graph->pid), m->nr_contexts);
	for (i = 0; i < m->config->nr_sets; i++)
		for (set = &m->config->sets[i], j = 0; j < set->nr_events; j++)
			pr_debug("measurement %llu: set %u: core type %#x, counter %#x, select %#llx\n",
				 m->id, i, set->core_type,
				 pmu_index(set->events[j].home),
				 set->events[j].select);
}

/**
 * measurement_start() - start measuring a program
 * @graph: the program's
 * @config: how
 * @threads: its list of &struct attached_thread, or NULL if it is registering
 * @failed: on failure, may be set to the CPU that was at fault
 *
 * Return: the measurement, or an ERR_PTR() and nothing has changed.
 */
struct measurement *measurement_start(struct graph *graph, struct config *config,
				      struct list_head *threads, u32 *failed)
{
	struct measurement *m;
	int err;

	err = threads ? check_start(graph, config, threads, failed) : 0;
	if (err)
		return ERR_PTR(err);
	m = measurement_new(graph, config);
	if (!m)
		return ERR_PTR(-ENOMEM);

	mutex_lock(&m->mutex);
	err = xa_reserve(&measurements, m->id, GFP_PMCNODE) ?: probes_get(config);
	if (!err) {
		m->running = true;
		err = (threads ? prepare_contexts(m, threads) : 0) ?:
		      start_contexts(m, failed);
		if (err) {
			undo_start(m);
		} else {
			graph_set_measured_by(graph, m->id);
			log_start(m);
		}
	}
	mutex_unlock(&m->mutex);

	if (err) {
		measurement_put(m);
		return ERR_PTR(err);
	}
	/* Readers find it only once it has started. Its place is reserved. */
	xa_store(&measurements, m->id, m, GFP_PMCNODE);
	return m;
}

/*
 * What follows runs in the program's own calls. Being measured must not make
 * one fail, so a loss goes in the report; nor cost the program memory, so the
 * starter is charged.
 */
static struct mem_cgroup *lock_and_charge_starter(struct measurement *m)
{
	mutex_lock(&m->mutex);
	return set_task_memcg(m->config->memcg);
}

static void unlock_and_charge(struct measurement *m, struct mem_cgroup *memcg)
{
	set_task_memcg(memcg);
	mutex_unlock(&m->mutex);
}

static void join(struct measurement *m, struct attached_thread *thread)
{
	struct thread_context *ctx = NULL;

	if (m->config->flags & PMCNODE_START_FOLD)
		m->nr_contexts -= fold_ended_threads(&m->contexts, m->config);
	if (m->nr_contexts < PMCNODE_MAX_TRACKS)
		ctx = add_context(m, thread);
	if (!ctx) {
		WRITE_ONCE(m->nr_missed, m->nr_missed + 1);
		return;
	}
	context_grow(ctx, graph_nr_nodes(m->graph));
	if (faults_open(ctx))
		context_lose(ctx, PMCNODE_LOST_SOFTWARE);
	if (open_anchor(m, ctx))
		ctx->profile.faults.flags |= PMCNODE_PROFILE_FAILED;
	start_context(m, ctx);
}

void measurement_add_thread(struct measurement *m, struct attached_thread *thread)
{
	struct mem_cgroup *own = lock_and_charge_starter(m);

	if (m->running && selects(m->config, thread))
		join(m, thread);
	unlock_and_charge(m, own);
}

void measurement_add_node(struct measurement *m)
{
	struct mem_cgroup *own = lock_and_charge_starter(m);
	struct thread_context *ctx;

	list_for_each_entry(ctx, &m->running_contexts, running_node)
		context_grow(ctx, graph_nr_nodes(m->graph));
	unlock_and_charge(m, own);
}

void measurement_remove_thread(struct measurement *m,
			       struct attached_thread *thread)
{
	struct thread_context *ctx;

	mutex_lock(&m->mutex);
	list_for_each_entry(ctx, &m->running_contexts, running_node) {
		if (ctx->thread == thread) {
			stop_context(m, ctx);
			break;
		}
	}
	mutex_unlock(&m->mutex);
}

/* Takes over @baseline. */
void measurement_clear(struct measurement *m, void *baseline, u32 size)
{
	struct thread_context *ctx;

	mutex_lock(&m->mutex);
	bitmap_zero(m->missed_nodes, PMCNODE_MAX_NODES);
	swap(m->baseline, baseline);
	m->baseline_size = size;
	WRITE_ONCE(m->epoch, m->epoch + 1);
	list_for_each_entry(ctx, &m->running_contexts, running_node)
		context_clear(ctx, m->epoch);
	measurement_collect(m);
	list_for_each_entry(ctx, &m->contexts, node)
		claims_clear(ctx);
	mutex_unlock(&m->mutex);
	kvfree(baseline);
}

/* On the thread whose records are in @buffer, unless it has stopped. */
int measurement_begin_interval(struct measurement *m, struct record_buffer *buffer,
			       u32 *interval)
{
	struct thread_context *ctx;

	if (mutex_lock_killable(&m->mutex))
		return -EINTR;
	list_for_each_entry(ctx, &m->running_contexts, running_node)
		if (ctx->buffer == buffer)
			*interval = context_begin_interval(ctx);
	mutex_unlock(&m->mutex);
	return 0;
}

/*
 * A reader interrupts the thread where there is no other way to bring its
 * totals up to date, and else now and then, to have its controls read back.
 */
static void refresh(struct measurement *m, struct thread_context *ctx)
{
	u64 now = ktime_get_ns();

	if (thread_has_exited(ctx->thread)) {
		stop_context(m, ctx);
		return;
	}
	if (READ_ONCE(ctx->loaded) &&
	    (m->config->metrics || now - ctx->reloaded_ns >= VERIFY_NS))
		switch_reload(ctx);
	note_unrecorded(m, ctx);
	ctx->totals.elapsed_ns = now - ctx->start_ns;
}

void measurement_describe_thread(struct measurement *m, struct thread_context *ctx,
				 struct pmcnode_track_info *info)
{
	lockdep_assert_held(&m->mutex);
	if (ctx->thread)
		refresh(m, ctx);

	raw_spin_lock_irq(&ctx->lock);
	*info = ctx->totals;
	raw_spin_unlock_irq(&ctx->lock);
	info->tid = pid_vnr(ctx->pid);
	info->nr_nodes = ctx->buffer->nr_nodes;
	info->writing = ctx->pid && pid_has_task(ctx->pid, PIDTYPE_PID) &&
			!graph_has_ended(m->graph);
}
