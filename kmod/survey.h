/* SPDX-License-Identifier: GPL-2.0 */
/* Which counters of a CPU would be left for a measured thread. */
#ifndef PMCNODE_SURVEY_H
#define PMCNODE_SURVEY_H

#include "event_set.h"

int survey_describe(struct pmcnode_pmu *cmd);
int survey_check_fit(const struct event_set *sets, u32 nr_sets,
		     const struct cpumask *cpus, u32 *failed);

#endif /* PMCNODE_SURVEY_H */
