/* SPDX-License-Identifier: GPL-2.0 */
/* What an operator asked to have measured. */
#ifndef PMCNODE_CONFIG_H
#define PMCNODE_CONFIG_H

#include <linux/cpumask.h>

#include "event_set.h"

/**
 * struct config - a checked &struct pmcnode_start; constant but for its atomics
 * @ref: held by its watch or order, its measurements and their record buffers
 * @starter: who asked; thread ids are those of its namespace
 * @memcg: the starter's memory cgroup, which pays for the records
 * @flags: PMCNODE_START_*
 * @sample: one bracket in so many is read
 * @software_mask: the software events
 * @rotate_ns: the length of a time slice
 * @spike_clocks: a call of more clocks is a spike; 0 if none are kept
 * @rotates: some core type has more than one set
 * @longest_group: the most sets that any core type has
 * @counts: some set needs hardware counters
 * @metrics: some set sums PERF_METRICS
 * @sets: sorted by core type
 * @nr_sets: how many
 * @groups: the run of @sets that each core type has
 * @selectors: which threads
 * @nr_selectors: how many
 * @cpus: which CPUs
 * @note: for readers
 * @note_size: in bytes
 * @layout: of its record buffers
 * @nr_pages: in all its record buffers
 * @profile: how to sample, with PMCNODE_START_PROFILE
 * @nr_places: in all its profiles
 */
struct config {
	struct kref ref;
	struct pid *starter;
	struct mem_cgroup *memcg;
	u32 flags;
	u32 sample;
	u32 software_mask;
	u64 rotate_ns;
	u64 spike_clocks;
	bool rotates;
	u32 longest_group;
	bool counts;
	bool metrics;
	struct event_set *sets;
	u32 nr_sets;
	struct set_group {
		u32 first;
		u32 count;
	} groups[PMCNODE_MAX_CORE_TYPES];
	struct pmcnode_selector *selectors;
	u32 nr_selectors;
	cpumask_var_t cpus;
	void *note;
	u32 note_size;
	struct pmcnode_shape layout;
	atomic_long_t nr_pages;
	struct pmcnode_profile profile;
	atomic_t nr_places;
};

struct config *config_new(const struct pmcnode_start *cmd);
void config_put(struct config *config);
bool config_selects(const struct config *config, u32 index, struct pid *pid,
		    const char *name);
u32 config_pick_set(const struct config *config, u32 core_type, u32 slice);
int config_check_counters(const struct config *config,
			  const struct cpumask *cpus, u32 *failed);

#endif /* PMCNODE_CONFIG_H */
