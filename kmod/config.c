// SPDX-License-Identifier: GPL-2.0
/* From an operator's &struct pmcnode_start to something that we can trust. */

#include "config.h"

#include <linux/glob.h>
#include <linux/memcontrol.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/security.h>
#include <linux/string_helpers.h>

#include "perf.h"
#include "profile_request.h"
#include "survey.h"

#define START_FLAGS	(PMCNODE_START_PERSIST | PMCNODE_START_WATCH | \
			 PMCNODE_START_PROFILE | PMCNODE_START_GLOB | \
			 PMCNODE_START_PRECISE | PMCNODE_START_HISTOGRAM | \
			 PMCNODE_START_FOLD | PMCNODE_START_KEEP | \
			 PMCNODE_START_RECENT | PMCNODE_START_SECTIONS | \
			 PMCNODE_START_TALLIES)

/* Enough for a bitmap of more CPUs than Linux can have. */
#define MAX_CPUS_SIZE	PAGE_SIZE

static void config_free(struct kref *ref)
{
	struct config *config = container_of(ref, struct config, ref);

	kvfree(config->note);
	kvfree(config->selectors);
	kvfree(config->sets);
	free_cpumask_var(config->cpus);
	mem_cgroup_put(config->memcg);
	put_pid(config->starter);
	kfree(config);
}

void config_put(struct config *config)
{
	kref_put(&config->ref, config_free);
}

static int check_command(const struct pmcnode_start *cmd)
{
	bool persist = cmd->flags & PMCNODE_START_PERSIST;
	bool watch = cmd->flags & PMCNODE_START_WATCH;

	if (cmd->flags & ~START_FLAGS ||
	    cmd->software_mask >> PMCNODE_NR_SOFTWARE)
		return -EOPNOTSUPP;
	if ((watch && cmd->program) || (watch && persist) != !!cmd->program_name ||
	    (cmd->flags & PMCNODE_START_KEEP && !persist))
		return -EINVAL;
	if (cmd->spike_clocks && !(cmd->flags & PMCNODE_START_RECENT))
		return -EINVAL;
	if (cmd->reserved || cmd->nr_sets > PMCNODE_MAX_SETS ||
	    cmd->nr_selectors > PMCNODE_MAX_SELECTORS ||
	    cmd->cpus_size > MAX_CPUS_SIZE ||
	    cmd->note_size > PMCNODE_MAX_NOTE ||
	    cmd->rotate_ns < PMCNODE_MIN_ROTATE_NS ||
	    cmd->rotate_ns > PMCNODE_MAX_ROTATE_NS ||
	    !cmd->sample || cmd->sample > PMCNODE_MAX_SAMPLE)
		return -EINVAL;
	return 0;
}

static int check_modes(const struct pmcnode_set *set)
{
	u32 i;

	for (i = 0; i < set->nr_counters; i++)
		if (set->counters[i].modes & PMCNODE_COUNT_KERNEL)
			return security_locked_down(LOCKDOWN_PERF) ? -EACCES : 0;
	return 0;
}

static int group_sets(struct config *config)
{
	struct set_group *group = config->groups;
	u32 i;

	for (i = 0; i < config->nr_sets; i++) {
		u32 type = config->sets[i].core_type;
		u32 last = config->sets[group->first].core_type;

		if (type < last)
			return -EINVAL;
		if (type > last) {
			if (++group == config->groups + PMCNODE_MAX_CORE_TYPES)
				return -EINVAL;
			group->first = i;
		}
		if (++group->count > 1)
			config->rotates = true;
		config->longest_group = max(config->longest_group, group->count);
		if (config->sets[i].nr_events)
			config->counts = true;
		if (config->sets[i].metrics)
			config->metrics = true;
	}
	return 0;
}

static int compile_sets(struct config *config, const struct pmcnode_set *sets,
			const u32 *constraints, const u64 *extras)
{
	u32 i;
	int err;

	config->sets = kvcalloc(config->nr_sets, sizeof(*config->sets),
				GFP_PMCNODE);
	if (!config->sets)
		return -ENOMEM;
	for (i = 0; i < config->nr_sets; i++) {
		err = event_set_compile(&config->sets[i], &sets[i], constraints,
					extras) ?: check_modes(&sets[i]);
		if (err)
			return err;
		if (constraints)
			constraints += PMCNODE_MAX_COUNTERS;
		if (extras)
			extras += PMCNODE_MAX_COUNTERS;
	}
	return group_sets(config);
}

/* An optional array that has an entry for each counter of each set. */
static void *copy_by_counter(u64 address, u32 nr_sets, size_t size)
{
	return pmcnode_copy_array(address, address ? nr_sets : 0,
				  PMCNODE_MAX_COUNTERS * size);
}

static int read_sets(struct config *config, const struct pmcnode_start *cmd)
{
	struct pmcnode_set *sets;
	u32 *constraints;
	u64 *extras;
	int err;

	sets = pmcnode_copy_array(cmd->sets, cmd->nr_sets, sizeof(*sets));
	if (IS_ERR_OR_NULL(sets))
		return PTR_ERR_OR_ZERO(sets);
	config->nr_sets = cmd->nr_sets;

	constraints = copy_by_counter(cmd->constraints, cmd->nr_sets, sizeof(u32));
	extras = copy_by_counter(cmd->extras, cmd->nr_sets, sizeof(u64));
	err = PTR_ERR_OR_ZERO(constraints) ?: PTR_ERR_OR_ZERO(extras) ?:
	      compile_sets(config, sets, constraints, extras);
	if (!IS_ERR(extras))
		kvfree(extras);
	if (!IS_ERR(constraints))
		kvfree(constraints);
	kvfree(sets);
	return err;
}

static int read_selectors(struct config *config,
			  const struct pmcnode_start *cmd)
{
	struct pmcnode_selector *selectors;
	u32 i;

	selectors = pmcnode_copy_array(cmd->selectors, cmd->nr_selectors,
				       sizeof(*selectors));
	if (IS_ERR(selectors))
		return PTR_ERR(selectors);
	config->selectors = selectors;
	config->nr_selectors = cmd->nr_selectors;

	for (i = 0; i < cmd->nr_selectors; i++)
		if (selectors[i].first > selectors[i].last ||
		    (selectors[i].name[0] && pmcnode_check_name(selectors[i].name)))
			return -EINVAL;
	return 0;
}

static int read_cpus(struct config *config, const struct pmcnode_start *cmd)
{
	u8 *bits = pmcnode_copy_array(cmd->cpus, cmd->cpus_size, 1);
	int err = 0;
	u32 cpu;

	if (IS_ERR(bits))
		return PTR_ERR(bits);
	if (!bits) {
		cpumask_copy(config->cpus, cpu_possible_mask);
		return 0;
	}
	for (cpu = 0; cpu < cmd->cpus_size * BITS_PER_BYTE; cpu++) {
		if (!(bits[cpu / BITS_PER_BYTE] & BIT(cpu % BITS_PER_BYTE)))
			continue;
		if (cpu < nr_cpu_ids && cpu_possible(cpu))
			cpumask_set_cpu(cpu, config->cpus);
		else
			err = -EINVAL;
	}
	kvfree(bits);
	return cpumask_empty(config->cpus) ? -EINVAL : err;
}

static int read_note(struct config *config, const struct pmcnode_start *cmd)
{
	void *note = pmcnode_copy_array(cmd->note, cmd->note_size, 1);

	if (IS_ERR(note))
		return PTR_ERR(note);
	config->note = note;
	config->note_size = cmd->note_size;
	return 0;
}

static int read_profile(struct config *config, const struct pmcnode_start *cmd)
{
	if (!(cmd->flags & PMCNODE_START_PROFILE))
		return cmd->profile ? -EINVAL : 0;
	return profile_request_read(&config->profile, cmd->profile, config->sets,
				    config->nr_sets);
}

static struct pmcnode_shape layout_for(const struct config *config)
{
	struct pmcnode_shape layout;
	u32 i, nr_counters = 0;

	for (i = 0; i < config->nr_sets; i++)
		nr_counters = max(nr_counters, config->sets[i].nr_read);
	layout = pmcnode_shape_for(config->nr_sets, nr_counters,
				   config->flags & PMCNODE_START_HISTOGRAM);
	pmcnode_shape_add_sections(&layout, config->flags);
	return layout;
}

struct config *config_new(const struct pmcnode_start *cmd)
{
	struct config *config;
	int err;

	err = check_command(cmd);
	if (err)
		return ERR_PTR(err);
	config = kzalloc(sizeof(*config), GFP_PMCNODE);
	if (!config)
		return ERR_PTR(-ENOMEM);
	kref_init(&config->ref);
	config->starter = get_pid(task_tgid(current));
	config->memcg = get_mem_cgroup_from_mm(current->mm);
	config->flags = cmd->flags;
	config->sample = cmd->sample;
	config->software_mask = cmd->software_mask;
	config->rotate_ns = cmd->rotate_ns;
	config->spike_clocks = cmd->spike_clocks;

	if (!zalloc_cpumask_var(&config->cpus, GFP_PMCNODE))
		err = -ENOMEM;
	else
		err = read_cpus(config, cmd) ?: read_sets(config, cmd) ?:
		      read_selectors(config, cmd) ?: read_note(config, cmd) ?:
		      read_profile(config, cmd);
	if (err) {
		config_put(config);
		return ERR_PTR(err);
	}
	config->layout = layout_for(config);
	if (config->flags & PMCNODE_START_RECENT)
		pmcnode_shape_add_recent(&config->layout, !!config->spike_clocks);
	return config;
}

static bool in_selector(const struct pmcnode_selector *selector, u32 number)
{
	return number >= selector->first && number <= selector->last;
}

/* Both names have passed pmcnode_check_name(), so they fit. */
static bool name_selects(const struct config *config, const char *selector,
			 const char *name)
{
	char pattern[PMCNODE_NAME_SIZE], lower[PMCNODE_NAME_SIZE];

	string_lower(pattern, selector);
	string_lower(lower, name);
	return !strcmp(pattern, lower) ||
	       (config->flags & PMCNODE_START_GLOB && glob_match(pattern, lower));
}

/* Is the thread that attached as @index and @name to be measured? */
bool config_selects(const struct config *config, u32 index, struct pid *pid,
		    const char *name)
{
	u32 tid = pid_nr_ns(pid, ns_of_pid(config->starter));
	u32 i;

	for (i = 0; i < config->nr_selectors; i++) {
		const struct pmcnode_selector *selector = &config->selectors[i];

		if (selector->name[0] ? name_selects(config, selector->name, name) :
		    in_selector(selector, index) || in_selector(selector, tid))
			return true;
	}
	return !config->nr_selectors;
}

/* The set for time slice number @slice on a core of @core_type, or PMCNODE_NO_SET. */
u32 config_pick_set(const struct config *config, u32 core_type, u32 slice)
{
	u32 i;

	for (i = 0; i < PMCNODE_MAX_CORE_TYPES; i++) {
		const struct set_group *group = &config->groups[i];

		if (group->count &&
		    config->sets[group->first].core_type == core_type)
			return group->first + slice % group->count;
	}
	return PMCNODE_NO_SET;
}

/* Refuse a start that could count nothing on @cpus as they are now. */
int config_check_counters(const struct config *config,
			  const struct cpumask *cpus, u32 *failed)
{
	if (!config->counts)
		return 0;
	return rdpmc_check_allowed() ?:
	       survey_check_fit(config->sets, config->nr_sets, cpus, failed);
}
