// SPDX-License-Identifier: GPL-2.0
// settings: guest=skylake/4 core= debug=skylake/4
/*
 * All that can happen to a measurement, in a seeded order, while nodes of known
 * length run. Every count that is reported must be exact. PMCNODE_STRESS_OPS
 * says how many operations, and PMCNODE_SEED which.
 */

#include <fcntl.h>
#include <sched.h>

#include "support/fixture.h"

#define NR_OWN		2	/* threads of this process, which is one program */
#define NR_WORKERS	4	/* the others are a program each */
#define NR_PROGRAMS	(1 + NR_WORKERS - NR_OWN)
#define HANDLER_LOOPS	77
#define MAX_CALLS	400

enum activity { IDLE, RUNNING, HOLDING };

static struct {
	GRand *random;
	struct worker *workers[NR_WORKERS];
	enum activity activity[NR_WORKERS];
	struct job jobs[NR_PROGRAMS];
	struct pmcnode_thread *self;
	int handler_node;
	int perf_events[4];
	unsigned int offline;
	bool has_watchdog;
	uint64_t checked, dropped, lost, refused;
} world;

static const char *const names[NR_WORKERS] = { "0", "1", "2", "3" };

static uint32_t below(uint32_t bound)
{
	return g_rand_int_range(world.random, 0, bound);
}

static uint32_t loops_of(int worker)
{
	return 500 << worker;
}

static struct job *job_of(int worker)
{
	return &world.jobs[MAX(worker - NR_OWN + 1, 0)];
}

static struct job *any_job(void)
{
	return &world.jobs[below(NR_PROGRAMS)];
}

static void verify(struct job *job)
{
	if (!job->id)
		return;
	job_read(job);
	for (unsigned int i = 0; i < job->result->threads->len; i++) {
		const struct thread *thread = job->result->threads->pdata[i];

		world.lost += !!thread->lost;
		for (unsigned int n = 0; n < thread->nodes->len; n++) {
			const struct node *node = thread->nodes->pdata[n];
			bool handler = strcmp(node->name, WORKER_NODE);

			if (node->torn)
				continue;
			check(node->packets == node->calls * PACKETS);
			world.checked += expect_length(job, node, &node->busy, handler ?
						       HANDLER_LOOPS :
						       loops_of(atoi(thread->name)));
			world.dropped += node->dropped;
		}
	}
}

static void op_read(void)
{
	verify(any_job());
}

static void op_start(void)
{
	static const char *const sets[] = { NULL, "i", "ib", "bib", "i b", "ib b ibi" };
	struct job *job = any_job();
	int err;

	verify(job);
	job_close(job);
	job->id = 0;
	job->sets = below(8) ? sets[below(ARRAY_SIZE(sets))] : every_counter();
	job->software = below(3) ? 0 : below(ALL_SOFTWARE + 1);
	job->flags = below(4) * PMCNODE_START_PRECISE;
	job->sample = below(4) ? 1 : 4;
	job->rotate_ms = 1 << below(6);
	job->cpus = below(8) ? 0 : 1 + below(all_cpus());
	err = job_try(job);
	insist(!err || err == -EBUSY, "a start failed: %s", strerror(-err));
	world.refused += !!err;
}

static void op_second_operator(void)
{
	struct job *job = any_job(), second = *job;

	if (!job->id || !job_info(job).out_running)
		return;
	second.device = NULL;
	second.result = NULL;
	check(job_try(&second) == -EALREADY);
	verify(&second);
	job_close(&second);
}

static void op_stop(void)
{
	struct job *job = any_job();

	if (job->id)
		job_stop(job);
}

/* With the PMU free, others get to it first. */
static void op_stop_all(void)
{
	for (int i = 0; i < NR_PROGRAMS; i++)
		if (world.jobs[i].id)
			job_stop(&world.jobs[i]);
}

static void op_clear(void)
{
	struct job *job = any_job();

	verify(job);
	if (job->id)
		job_clear(job);
}

static void settle(int i)
{
	if (world.activity[i] == RUNNING)
		worker_halt(world.workers[i]);
	else if (world.activity[i] == HOLDING)
		worker_release(world.workers[i]);
	world.activity[i] = IDLE;
}

static void op_work(void)
{
	int i = below(NR_WORKERS);

	settle(i);
	world.activity[i] = below(HOLDING + 1);
	if (world.activity[i] == RUNNING)
		worker_go_for(world.workers[i], 1 + below(MAX_CALLS));
	else if (world.activity[i] == HOLDING)
		worker_hold(world.workers[i]);
	else
		worker_run(world.workers[i], 1 + below(100));
}

static void op_move(void)
{
	int i = below(NR_WORKERS);
	const struct worker *worker = world.workers[i];
	int err = try_pin(i < NR_OWN ? worker->tid : worker->pid, 1 + below(all_cpus()));

	check(!err || (err == -EINVAL && world.offline));
}

static void hire(int i)
{
	int home;

	if (i < NR_OWN) {
		world.workers[i] = worker_thread(names[i], 0, loops_of(i));
		return;
	}
	home = open("/proc/self/ns/pid", O_RDONLY);
	if (below(2))
		unshare(CLONE_NEWPID);
	world.workers[i] = worker_process(names[i], 0, loops_of(i));
	setns(home, CLONE_NEWPID);
	close(home);
	job_of(i)->pid = world.workers[i]->pid;
}

static void op_replace(void)
{
	int i = below(NR_WORKERS);

	if (i >= NR_OWN && below(2)) {
		kill_and_reap(world.workers[i]->pid);
		world.activity[i] = IDLE;
	} else {
		settle(i);
		worker_end(world.workers[i], below(2));
	}
	verify(job_of(i));
	worker_free(world.workers[i]);
	hire(i);
}

static void op_fork(void)
{
	bool exec = !below(4);
	pid_t child = spawn();

	if (!child) {
		repeat(world.self, world.handler_node, 9999, 3);
		if (exec)
			execlp("true", "true", NULL);
		_exit(exec);
	}
	reap(child);
}

static void on_signal(int signal)
{
	dispatch(world.self, world.handler_node, HANDLER_LOOPS, PACKETS);
}

static void op_signal(void)
{
	struct pmcnode_mark mark;

	pmcnode_begin(world.self, &mark);
	raise(SIGUSR1);
	pmcnode_end(world.self, &mark, -1, 0);
}

/* An event is opened, is enabled later, and goes. If pinned, it may evict us. */
static void op_perf(void)
{
	int *fd = &world.perf_events[below(ARRAY_SIZE(world.perf_events))];
	unsigned int cpu = below(nr_cpus());

	if (*fd && below(3)) {
		close(*fd);
		*fd = 0;
	} else if (*fd) {
		perf_enable(*fd, true);
	} else if (!(world.offline & CPU(cpu))) {
		bool pinned = !below(3);

		*fd = perf_open(cpu, pinned, !pinned);
	}
}

static void op_watchdog(void)
{
	if (world.has_watchdog)
		write_number(WATCHDOG, !below(4));
}

static void op_hotplug(void)
{
	unsigned int cpu = 1 + below(nr_cpus() - 1);

	if (world.offline)
		cpu = __builtin_ctz(world.offline);
	world.offline ^= CPU(cpu);
	set_online(cpu, !world.offline);
}

static void op_suspend(void)
{
	suspend_and_resume();
}

static void op_rmmod(void)
{
	check(unload_module() == -EWOULDBLOCK);
}

/* The slow ones are rare, so that a debug kernel gets through a long run. */
static const struct operation {
	unsigned int weight;
	void (*run)(void);
} operations[] = {
	{ 280, op_work },
	{ 220, op_move },
	{ 130, op_read },
	{ 170, op_signal },
	{ 30, op_start },
	{ 70, op_perf },
	{ 50, op_clear },
	{ 10, op_second_operator },
	{ 8, op_stop },
	{ 8, op_replace },
	{ 5, op_fork },
	{ 5, op_rmmod },
	{ 5, op_stop_all },
	{ 3, op_watchdog },
	{ 2, op_hotplug },
	{ 1, op_suspend },
};

static void run_any(void)
{
	const struct operation *operation = operations;
	unsigned int total = 0, ticket;

	for (size_t i = 0; i < ARRAY_SIZE(operations); i++)
		total += operations[i].weight;
	for (ticket = below(total); ticket >= operation->weight; operation++)
		ticket -= operation->weight;
	operation->run();
}

TEST_F_TIMEOUT(module, every_count_is_exact_whatever_happens, 36000)
{
	uint64_t count = tunable("PMCNODE_STRESS_OPS", 5000);

	need_pmu();
	need_hotplug(1);
	need_suspend();
	world.has_watchdog = !access(WATCHDOG, W_OK);
	if (world.has_watchdog)
		need_watchdog();
	world.random = seeded_random();
	world.self = attach_self("main");
	world.handler_node = node_id("handler");
	signal(SIGUSR1, on_signal);
	for (int i = 0; i < NR_WORKERS; i++)
		hire(i);

	for (uint64_t done = 1; done <= count; done++) {
		run_any();
		if (done % 10000 == 0)
			note("%lu operations", done);
	}
	for (int i = 0; i < NR_WORKERS; i++) {
		settle(i);
		worker_end(world.workers[i], true);
		verify(job_of(i));
	}
	note("%lu operations: readings of %lu exact brackets and %lu dropped; %lu readings of a lost thread; %lu starts refused",
	     count, world.checked, world.dropped, world.lost, world.refused);
	EXPECT_GT(world.checked, count);
}

TEST_HARNESS_MAIN
