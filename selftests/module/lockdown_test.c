// SPDX-License-Identifier: GPL-2.0
// settings: guest=v3 core= debug= alone=yes
/* Lockdown cannot be undone, so this is the last test of its guest. */

#include "support/fixture.h"

#define LOCKDOWN	"/sys/kernel/security/lockdown"

TEST_F(module, lockdown_forbids_counting_the_kernel)
{
	struct worker *worker = worker_thread("worker", CPU(0), 100);
	struct job job = { .sets = "ik" };

	need_model("lockdown would last until the next boot");
	need_file(LOCKDOWN, "this kernel has no lockdown");
	ASSERT_EQ(0, try_write(LOCKDOWN, "confidentiality"));
	EXPECT_EQ(-EACCES, job_try(&job));
	job.sets = "ib";
	job_start(&job);
	worker_run(worker, 10);
	expect_worker(&job, worker, 10);
}

TEST_HARNESS_MAIN
