// SPDX-License-Identifier: GPL-2.0
/* Owning measurements, and watching for programs to measure. */

#include "owner.h"

#include <linux/sched/signal.h>

#include "probes.h"

static DEFINE_SPINLOCK(owners_lock);
static LIST_HEAD(watchers);

struct owner *owner_new(void)
{
	struct owner *owner = kzalloc(sizeof(*owner), GFP_PMCNODE);

	if (owner) {
		kref_init(&owner->ref);
		INIT_LIST_HEAD(&owner->measurements);
	}
	return owner;
}

static void owner_free(struct kref *ref)
{
	struct owner *owner = container_of(ref, struct owner, ref);
	struct measurement *m, *next;

	list_for_each_entry_safe(m, next, &owner->measurements, owner_node)
		measurement_put(m);
	kfree(owner);
}

void owner_put(struct owner *owner)
{
	kref_put(&owner->ref, owner_free);
}

void owner_stop_all(struct owner *owner)
{
	struct config *watch;
	struct measurement *m;

	spin_lock(&owners_lock);
	watch = owner->watch;
	if (watch)
		list_del(&owner->node);
	owner->watch = NULL;
	spin_unlock(&owners_lock);

	list_for_each_entry_lockless(m, &owner->measurements, owner_node)
		measurement_stop(m);
	if (watch) {
		probes_put(watch);
		config_put(watch);
	}
}

/* Return: false if @m comes of a watch that has stopped or is full by now. */
bool owner_add(struct owner *owner, struct measurement *m)
{
	bool added = true;

	spin_lock(&owners_lock);
	if (m->config->flags & PMCNODE_START_WATCH)
		added = owner->watch == m->config &&
			owner->nr_measurements < PMCNODE_MAX_WATCHED;
	if (added) {
		kref_get(&m->ref);
		list_add_tail_rcu(&m->owner_node, &owner->measurements);
		/* Pairs with the load in list_owned(). */
		smp_store_release(&owner->nr_measurements,
				  owner->nr_measurements + 1);
	}
	spin_unlock(&owners_lock);
	return added;
}

int owner_start_watch(struct owner *owner, struct config *config, u32 *failed)
{
	int err;

	err = config_check_counters(config, config->cpus, failed) ?:
	      probes_get(config);
	if (err)
		return err;

	spin_lock(&owners_lock);
	if (owner->watch) {
		err = -EALREADY;
	} else {
		kref_get(&config->ref);
		owner->watch = config;
		list_add(&owner->node, &watchers);
	}
	spin_unlock(&owners_lock);

	if (err)
		probes_put(config);
	return err;
}

/*
 * Find the watch of the calling process's nearest ancestor that has one.
 *
 * Return: NULL, or a reference to its owner; and then one to it in @config.
 */
struct owner *owner_find_watch(struct config **config)
{
	struct owner *owner, *found = NULL;
	struct task_struct *task = current;

	rcu_read_lock();
	spin_lock(&owners_lock);
	while (!found && task->pid && pid_alive(task)) {
		task = rcu_dereference(task->real_parent);
		list_for_each_entry(owner, &watchers, node)
			if (owner->watch->starter == task_tgid(task))
				found = owner;
	}
	if (found) {
		kref_get(&found->ref);
		*config = found->watch;
		kref_get(&found->watch->ref);
	}
	spin_unlock(&owners_lock);
	rcu_read_unlock();
	return found;
}
