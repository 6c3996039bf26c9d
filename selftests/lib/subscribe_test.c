// SPDX-License-Identifier: GPL-2.0
// settings: guest=skylake debug=skylake
/* The helper thread: starts and stops, its CPUs and signals, and a late module. */

#include <sys/syscall.h>

#include "../module/support/fixture.h"

#define LOOPS	300

struct told {
	int calls;
	int measuring;
	pid_t tid;
	unsigned int again_ms;
};

static unsigned int tell(void *arg, int measuring)
{
	struct told *told = arg;

	g_atomic_int_set(&told->tid, gettid());
	g_atomic_int_set(&told->measuring, measuring);
	g_atomic_int_inc(&told->calls);
	return told->again_ms;
}

static bool maps_have(const char *text)
{
	g_autofree char *maps = NULL;

	check(g_file_get_contents("/proc/self/maps", &maps, NULL, NULL));
	return strstr(maps, text);
}

static uint64_t cpus_of(pid_t tid)
{
	uint64_t cpus[16] = {};

	check(!sched_getaffinity(tid, sizeof(cpus), (cpu_set_t *)cpus));
	return cpus[0];
}

TEST_F(module, each_subscriber_is_told_of_each_start_and_stop)
{
	struct pmcnode *graph = pmcnode_open("selftest");
	struct told first = {}, second = {};
	struct job job = {};

	EXPECT_EQ(-EINVAL, pmcnode_subscribe(graph, NULL, NULL));
	ASSERT_EQ(0, pmcnode_subscribe(graph, tell, &first));
	EXPECT_EQ(1, first.calls);
	job_start(&job);
	ASSERT_EQ(0, pmcnode_subscribe(graph, tell, &second));
	EXPECT_EQ(1, second.measuring);
	eventually(g_atomic_int_get(&first.measuring));
	EXPECT_NE(gettid(), first.tid);
	job_stop(&job);
	eventually(g_atomic_int_get(&first.calls) == 3 && g_atomic_int_get(&second.calls) == 2);
	EXPECT_EQ(0, first.measuring + second.measuring);

	job_start(&job);
	eventually(g_atomic_int_get(&first.measuring) && g_atomic_int_get(&second.measuring));
	pmcnode_unsubscribe(graph, tell, &second);
	EXPECT_EQ(0, second.measuring);
	job_stop(&job);
	eventually(g_atomic_int_get(&first.calls) == 5);
	EXPECT_EQ(4, second.calls);
	pmcnode_unsubscribe(graph, tell, &first);
	eventually(tgkill(getpid(), first.tid, 0));
	pmcnode_close(graph);
	EXPECT_FALSE(maps_have(PMCNODE_DEVICE));
}

TEST_F(module, a_watched_program_is_told_before_subscribe_returns)
{
	struct job job = { .flags = PMCNODE_START_WATCH };
	struct told told = {};
	pid_t child;

	job_start(&job);
	child = spawn();
	if (!child)
		_exit(pmcnode_subscribe(pmcnode_open("child"), tell, &told) || !told.measuring);
	reap(child);
}

TEST_F(module, the_helper_avoids_workers_and_signals_and_is_not_inherited)
{
	struct pmcnode *graph = pmcnode_open("selftest");
	struct told told = { .again_ms = 1 };
	sigset_t usr1;
	pid_t child;

	need_cpus(2);
	pin(0, CPU(0));
	ASSERT_EQ(0, pmcnode_subscribe(graph, tell, &told));
	eventually(g_atomic_int_get(&told.calls) > 3);
	EXPECT_EQ(0, cpus_of(told.tid) & CPU(0));
	pin(0, CPU(1));
	attach_self("main");
	EXPECT_EQ(0, cpus_of(told.tid) & CPU(1));

	/* If the helper took it, it would kill us. */
	sigemptyset(&usr1);
	sigaddset(&usr1, SIGUSR1);
	sigprocmask(SIG_BLOCK, &usr1, NULL);
	kill(getpid(), SIGUSR1);
	EXPECT_EQ(SIGUSR1, sigwaitinfo(&usr1, NULL));

	child = spawn();
	if (!child) {
		check(pmcnode_subscribe(graph, tell, &told) == -ECHILD);
		pmcnode_unsubscribe(graph, tell, &told);
		told.calls = 0;
		check(!pmcnode_subscribe(pmcnode_open("child"), tell, &told));
		eventually(g_atomic_int_get(&told.calls) > 3);
		_exit(0);
	}
	reap(child);
}

static int running;

/* It reads its gate all the while that the helper attaches it. */
static void *work(void *graph)
{
	struct pmcnode_thread *self = pmcnode_attach(graph, "early");
	int node = pmcnode_node(graph, "second");
	struct pmcnode_mark mark;

	g_atomic_int_set(&running, 1);
	while (g_atomic_int_get(&running)) {
		pmcnode_begin(self, &mark);
		pmcnode_end(self, &mark, -1, 0);
	}
	repeat(self, node, LOOPS, 100);
	return NULL;
}

TEST_F(module, the_module_may_come_after_the_program)
{
	struct job job = { .sets = "ib" };
	struct told told = {};
	struct pmcnode *graph;
	GThread *worker;

	need_module_file();
	eventually(!unload_module());
	graph = pmcnode_open("selftest");
	pmcnode_node(graph, "first");
	worker = g_thread_new(NULL, work, graph);
	eventually(g_atomic_int_get(&running));
	EXPECT_TRUE(maps_have("memfd:pmcnode-inert"));
	EXPECT_EQ(0, pmcnode_subscribe(graph, tell, &told));
	EXPECT_TRUE(maps_have("memfd:pmcnode-waiting"));
	EXPECT_EQ(-ENOENT, pmcnode_error(graph));

	check(!load_module());
	eventually(g_atomic_int_get(&told.calls) == 2);
	EXPECT_EQ(0, pmcnode_error(graph));
	EXPECT_FALSE(maps_have("memfd:pmcnode"));
	job_start(&job);
	eventually(g_atomic_int_get(&told.measuring));
	g_atomic_int_set(&running, 0);
	g_thread_join(worker);
	job_read(&job);
	expect_node(&job, "early", "second", LOOPS, 100);
}

static int attach_tid(struct raw *raw, pid_t tid, uint32_t flags)
{
	return CALL(raw->fd, PMCNODE_ATTACH, attach, .state = ADDRESS(raw->state),
		    .records = ADDRESS(raw->records), .name = "thread", .tid = tid,
		    .flags = flags);
}

TEST_F(module, only_a_thread_of_the_caller_is_attached_by_its_id)
{
	struct raw raw;

	raw_register(&raw);
	EXPECT_EQ(-ESRCH, attach_tid(&raw, getppid(), 0));
	EXPECT_EQ(-ESRCH, attach_tid(&raw, -1, 0));
	EXPECT_EQ(-EINVAL, attach_tid(&raw, gettid(), ~PMCNODE_ATTACH_NESTING));
	EXPECT_EQ(0, attach_tid(&raw, gettid(), 0));
	EXPECT_EQ(-EEXIST, attach_tid(&raw, 0, 0));
}

TEST_HARNESS_MAIN
