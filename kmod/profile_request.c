// SPDX-License-Identifier: GPL-2.0
/* A sampled event goes through perf, but may be no more than a counted one may. */

#include "profile_request.h"

#include <linux/uaccess.h>

#include "cpu.h"

static int check_event(const struct pmcnode_profile_event *event)
{
	const struct core_pmu *pmu;
	int cpu;

	if (event->reserved)
		return -EINVAL;
	for_each_possible_cpu(cpu) {
		pmu = &per_cpu(pmcnode_cpus, cpu).pmu;
		if (!pmu->version || pmu->core_type != event->core_type)
			continue;
		if (event->select & ~pmu->select_mask)
			break;
		return 0;
	}
	return -EOPNOTSUPP;
}

/* perf sets the anchor's counter back at each sample, under an open bracket. */
static bool reads_anchor(const struct event_set *sets, u32 nr_sets)
{
	u32 i, j;

	for (i = 0; i < nr_sets; i++)
		for (j = 0; j < sets[i].nr_read; j++)
			if (!sets[i].events[j].allowed)
				return true;
	return false;
}

/* Return: 0, -EFAULT, -EINVAL, -ENODEV with no PMU, or -EOPNOTSUPP. */
int profile_request_read(struct pmcnode_profile *profile, u64 address,
			 const struct event_set *sets, u32 nr_sets)
{
	int err = 0;
	u32 i;

	if (copy_from_user(profile, u64_to_user_ptr(address), sizeof(*profile)))
		return -EFAULT;
	if (profile->source > PMCNODE_PROFILE_CLOCK)
		return -EOPNOTSUPP;
	if (profile->reserved || !profile->hz || profile->hz > PMCNODE_MAX_PROFILE_HZ ||
	    profile->nr_events > PMCNODE_MAX_CORE_TYPES)
		return -EINVAL;
	if (profile->source == PMCNODE_PROFILE_EVENT ? !profile->nr_events : profile->nr_events)
		return -EINVAL;
	if (profile->source == PMCNODE_PROFILE_CLOCK)
		return 0;

	if (cpus_anchor_config(0) == U64_MAX)
		return -ENODEV;
	if (reads_anchor(sets, nr_sets))
		return -EINVAL;
	for (i = 0; !err && i < profile->nr_events; i++)
		err = check_event(&profile->events[i]);
	return err;
}
