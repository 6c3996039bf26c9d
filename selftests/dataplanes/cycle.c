// SPDX-License-Identifier: GPL-2.0
/*
 * Start and stop measuring a busy program, again and again. Most measurements
 * last from nothing to a few milliseconds, so that a stop can come at any point
 * of putting the hooks in. Every so often one must see packets.
 *
 *	cycle PID COUNT
 */
#include "../module/support/job.h"

#define CHECK_EVERY	50
#define MAX_PAUSE_US	2000

static bool saw_packets(struct job *job)
{
	const struct result *result = job_read(job);

	for (unsigned int t = 0; t < result->threads->len; t++) {
		const struct thread *thread = result->threads->pdata[t];

		for (unsigned int n = 0; n < thread->nodes->len; n++)
			if (((const struct node *)thread->nodes->pdata[n])->packets)
				return true;
	}
	return false;
}

static void pause_at_random(GRand *random)
{
	if (g_rand_boolean(random))
		g_usleep(g_rand_int_range(random, 0, MAX_PAUSE_US));
}

int main(int argc, char **argv)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	struct job job = {};

	insist(argc == 3, "usage: cycle PID COUNT");
	job.pid = atoi(argv[1]);
	for (int i = 0; i < atoi(argv[2]); i++) {
		job.sets = i % 3 ? "ib" : "i";
		job.sample = i % 4 ? 1 : 16;
		job.flags = PMCNODE_START_SELF |
			    (job.sample > 1 ? PMCNODE_START_SQUARES | PMCNODE_START_TALLIES : 0);
		job_start(&job);
		if (i % CHECK_EVERY)
			pause_at_random(random);
		else
			eventually(saw_packets(&job));
		job_stop(&job);
		pause_at_random(random);
	}
	job_close(&job);
	return 0;
}
