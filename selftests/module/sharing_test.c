// SPDX-License-Identifier: GPL-2.0
// settings: guest=skylake,zen4
/* The machine's other users: perf, the watchdog, hotplug and suspend. */

#include <sys/syscall.h>

#include "support/fixture.h"

TEST_F(module, perf_before_during_and_after)
{
	struct worker *worker = worker_thread("worker", CPU(0), 1000);
	struct job job = { .sets = every_counter() };
	int before, during;
	uint64_t paused;

	need_pmu();
	before = perf_open(0, false, true);
	worker_run(worker, 10);
	EXPECT_GT(perf_count(before), 30000);

	job_start(&job);
	paused = perf_count(before);
	during = perf_open(0, false, true);
	worker_run(worker, 100);
	EXPECT_EQ(paused, perf_count(before));
	EXPECT_EQ(0, perf_count(during));
	expect_worker(&job, worker, 100);

	job_stop(&job);
	close(before);
	eventually((worker_run(worker, 10), perf_count(during) > 30000));
	close(during);
	expect_perf_works(0);
}

/* perf zeroes the counters that it has used, at some later switch of mm. */
TEST_F(module, perf_tidies_up_under_an_open_bracket)
{
	struct worker *worker = worker_process("worker", CPU(0), 1000);
	struct job job = { .sets = every_counter(), .pid = worker->pid };
	int events[3];

	need_pmu();
	pin(0, CPU(0));
	for (int i = 0; i < 3; i++)
		events[i] = perf_open(0, false, true);
	for (int i = 0; i < 3; i++)
		close(events[i]);
	job_start(&job);
	for (int i = 0; i < 10; i++) {
		worker_hold(worker);
		worker_release(worker);
	}
	expect_worker(&job, worker, 10);
}

TEST_F(module, a_pinned_event_refuses_a_start_and_loses_nothing)
{
	struct job job = { .sets = "ib" };
	struct worker *worker;
	uint64_t count;
	int pinned;

	need_pmu();
	need_cpus(2);
	worker = worker_thread("worker", CPU(0) | CPU(1), 100);
	pinned = perf_open(1, true, true);
	EXPECT_EQ(-EBUSY, job_try(&job));
	EXPECT_EQ(1, job.start.out_cpu);
	EXPECT_TRUE(module_is_idle());

	count = perf_count(pinned);
	pin(worker->tid, CPU(1));
	worker_run(worker, 100);
	EXPECT_GE(perf_count(pinned) - count, 100 * 100 * LOOP_INSTRUCTIONS);
	close(pinned);
	job_start(&job);
}

TEST_F(module, the_watchdog_refuses_a_start)
{
	struct job job = { .sets = "ib" };

	need_pmu();
	need_watchdog();
	worker_thread("worker", CPU(0), 100);
	write_number(WATCHDOG, 1);
	EXPECT_EQ(-EBUSY, job_try(&job));
	write_number(WATCHDOG, 0);
	job_start(&job);
}

/* Its event is the younger, so it is the one to go without. */
TEST_F(module, the_watchdog_is_switched_on_in_mid_run)
{
	struct worker *worker = worker_thread("worker", CPU(0), 1000);
	struct job job = { .sets = every_counter() };

	need_watchdog();
	job_start(&job);
	worker_go(worker);
	worker_await(worker, 10);
	write_number(WATCHDOG, 1);
	worker_await(worker, 10);
	write_number(WATCHDOG, 0);
	worker_halt(worker);
	expect_worker(&job, worker, worker->calls);
}

TEST_F(module, an_older_pinned_event_evicts_us)
{
	struct job job = { .sets = every_counter() };
	struct worker *worker;
	uint64_t count;
	int older;

	need_pmu();
	need_cpus(2);
	pin(0, CPU(0));
	worker = worker_thread("worker", CPU(1), 1000);
	older = perf_open(1, true, false);
	job_start(&job);
	worker_go(worker);
	worker_await(worker, 10);
	perf_enable(older, true);
	worker_await(worker, 10);
	worker_halt(worker);
	eventually((worker_run(worker, 1), job_track(&job, 0).lost));
	expect_true_counts(&job, worker);

	/* Nothing that perf now owns may be written, by the stop either. */
	job_stop(&job);
	count = perf_count(older);
	worker_run(worker, 100);
	count = perf_count(older) - count;
	EXPECT_GE(count, 100 * 1000 * LOOP_INSTRUCTIONS);
	EXPECT_LT(count, 100 * 1100 * LOOP_INSTRUCTIONS);
}

TEST_F(module, an_eviction_in_mid_bracket_voids_the_counts)
{
	struct pmcnode_thread *thread = attach_self("main");
	struct job job = { .sets = "ib" };
	struct detour evict = { .number = SYS_ioctl };

	need_pmu();
	pin(0, CPU(0));
	evict.args[0] = perf_open(0, true, false);
	evict.args[1] = PERF_EVENT_IOC_ENABLE;
	job_start(&job);
	dispatch_detour(thread, node_id("node"), 1000, &evict);
	job_read(&job);
	expect_void(&job, "main");
}

/* As a tool does that writes MSRs behind perf's back. */
TEST_F(module, a_rewritten_select_voids_the_counts)
{
	struct pmcnode_thread *thread = attach_self("main");
	struct job job = { .sets = "i" };
	uint32_t select;

	need_pmu();
	need_msrs();
	pin(0, CPU(0));
	select = select_msr(__builtin_ctz(pmu_of(0).out_general));
	job_start(&job);
	repeat(thread, node_id("node"), 1000, 10);
	write_msr(0, select, read_msr(0, select) ^ 0x04);
	repeat(thread, node_id("node"), 1000, 10);
	usleep(1000);
	repeat(thread, node_id("node"), 1000, 10);
	job_read(&job);
	expect_void(&job, "main");
	write_msr(0, select, 0);
}

TEST_F(module, a_thread_strays_to_a_busy_cpu)
{
	struct worker *worker = worker_thread("worker", CPU(0), 100);
	struct job job = { .sets = "ib" };

	need_pmu();
	need_cpus(2);
	perf_open(1, true, true);
	job_start(&job);
	worker_run(worker, 50);
	pin(worker->tid, CPU(1));
	eventually((worker_run(worker, 1), job_track(&job, 0).lost));
	EXPECT_EQ(PMCNODE_LOST_BUSY, job_track(&job, 0).lost);
	EXPECT_EQ(1, job_track(&job, 0).lost_cpu);
	EXPECT_LE(expect_true_counts(&job, worker), 50);
	EXPECT_EQ(worker->calls, node_named(&job, "worker", WORKER_NODE)->calls);
}

TEST_F(module, sysfs_rdpmc_at_0_1_and_2)
{
	struct worker *worker = worker_process("worker", CPU(0), 100);
	struct job job = { .sets = "ib", .pid = worker->pid };

	need_pmu();
	pin(0, CPU(0));
	set_rdpmc("0");
	EXPECT_EQ(-ENXIO, job_try(&job));
	worker_run(worker, 10);

	for (int setting = 2; setting > 0; setting--) {
		set_rdpmc(setting == 2 ? "2" : "1");
		job_start(&job);
		for (int i = 0; i < 5; i++)
			worker_run(worker, 10);
		expect_worker(&job, worker, 50);
		job_stop(&job);
	}
	worker_end(worker, true);
}

TEST_F(module, a_measured_cpu_goes_offline_and_comes_back)
{
	struct job job = { .sets = "ib" };
	struct worker *worker;

	need_hotplug(1);
	worker = worker_thread("worker", CPU(1), 1000);
	job_start(&job);
	worker_run(worker, 50);
	worker_hold(worker);
	set_online(1, false);
	EXPECT_FALSE(claimed_cpus() & CPU(1));
	worker_release(worker);
	worker_go(worker);
	worker_await(worker, 10);
	set_online(1, true);
	pin(worker->tid, CPU(1));
	eventually(claimed_cpus() == CPU(1));
	worker_halt(worker);
	EXPECT_GT(expect_true_counts(&job, worker), 40);
	EXPECT_EQ(worker->calls, node_named(&job, "worker", WORKER_NODE)->calls);

	await_counting(&job, worker);
	worker_run(worker, 50);
	expect_worker(&job, worker, 50);
}

TEST_F(module, no_reading_spans_a_suspend)
{
	struct worker *worker = worker_process("worker", CPU(0), 1000);
	struct job job = { .sets = "ib", .pid = worker->pid };
	const struct node *node;

	need_suspend();
	job_start(&job);
	worker_run(worker, 50);
	worker_hold(worker);
	suspend_and_resume();
	worker_release(worker);
	job_read(&job);
	node = node_named(&job, "worker", WORKER_NODE);
	EXPECT_EQ(51, node->calls);
	EXPECT_EQ(50, node->busy.clocks.calls);

	await_counting(&job, worker);
	worker_run(worker, 50);
	expect_worker(&job, worker, 50);
}

TEST_HARNESS_MAIN
