// SPDX-License-Identifier: GPL-2.0
/* The list of standing orders. program.c applies them. */

#include "order.h"

#include <linux/pid_namespace.h>
#include <linux/uaccess.h>

#include "perf.h"
#include "probes.h"

static DEFINE_SPINLOCK(orders_lock);
static LIST_HEAD(orders);

static void order_free(struct kref *ref)
{
	struct order *order = container_of(ref, struct order, ref);

	config_put(order->config);
	kfree(order);
}

void order_put(struct order *order)
{
	kref_put(&order->ref, order_free);
}

static struct pid_namespace *namespace_of(const struct order *order)
{
	return ns_of_pid(order->config->starter);
}

/* An operator sees the orders of its own PID namespace, and of those below. */
static bool is_visible(const struct order *order)
{
	return pid_vnr(order->config->starter);
}

static int read_name(struct order *order, u64 address)
{
	if (strncpy_from_user(order->name, u64_to_user_ptr(address),
			      sizeof(order->name)) < 0)
		return -EFAULT;
	return pmcnode_check_name(order->name);
}

static int add_to_list(struct order *order)
{
	struct order *other;
	u32 count = 0;
	int err = 0;

	spin_lock(&orders_lock);
	list_for_each_entry(other, &orders, node) {
		if (namespace_of(other) == namespace_of(order) &&
		    !strcmp(other->name, order->name))
			err = -EALREADY;
		count++;
	}
	if (!err && count == PMCNODE_MAX_ORDERS)
		err = -EMFILE;
	if (!err) {
		kref_get(&order->ref);
		list_add_tail(&order->node, &orders);
	}
	spin_unlock(&orders_lock);
	return err;
}

/* Return: the order, or an ERR_PTR() and nothing has changed. */
struct order *order_place(struct config *config, struct pmcnode_start *cmd)
{
	struct order *order = kzalloc(sizeof(*order), GFP_PMCNODE);
	int err;

	if (!order)
		return ERR_PTR(-ENOMEM);
	kref_init(&order->ref);
	order->id = pmcnode_new_id();
	order->config = config;
	kref_get(&config->ref);

	err = read_name(order, cmd->program_name) ?:
	      config_check_counters(config, config->cpus, &cmd->out_cpu) ?:
	      probes_get(config);
	if (err)
		goto err_order;
	err = add_to_list(order);
	if (err)
		goto err_probes;
	return order;

err_probes:
	probes_put(config);
err_order:
	order_put(order);
	return ERR_PTR(err);
}

struct order *order_find(u64 id)
{
	struct order *order, *found = NULL;

	spin_lock(&orders_lock);
	list_for_each_entry(order, &orders, node)
		if (order->id == id && is_visible(order))
			found = order;
	if (found)
		kref_get(&found->ref);
	spin_unlock(&orders_lock);
	return found;
}

/* No more programs get it. The measurements that it has started go on. */
void order_withdraw(struct order *order)
{
	bool stood;

	spin_lock(&orders_lock);
	stood = !list_empty(&order->node);
	list_del_init(&order->node);
	spin_unlock(&orders_lock);
	if (stood) {
		probes_put(order->config);
		order_put(order);
	}
}

/* Return: how many orders there are. The first @room of them are described. */
u32 orders_describe(struct pmcnode_order_info *infos, u32 room)
{
	struct pmcnode_order_info *info;
	struct order *order;
	u32 count = 0;

	spin_lock(&orders_lock);
	list_for_each_entry(order, &orders, node) {
		if (!is_visible(order) || count++ >= room)
			continue;
		info = &infos[count - 1];
		info->id = order->id;
		info->nr_measured = order->nr_measured;
		info->nr_failed = order->nr_failed;
		info->error = -order->error;
		info->nested = namespace_of(order) != task_active_pid_ns(current);
		memcpy(info->name, order->name, sizeof(info->name));
	}
	spin_unlock(&orders_lock);
	return count;
}

bool order_stands(const struct order *order)
{
	bool stands;

	spin_lock(&orders_lock);
	stands = !list_empty(&order->node);
	spin_unlock(&orders_lock);
	return stands;
}

/* Its giver could have started a measurement of that program by hand. */
bool order_covers(const struct order *order, const struct graph *graph)
{
	return !strcmp(order->name, graph->name) &&
	       pid_nr_ns(graph->pid, namespace_of(order));
}

/* Return: the order from the nearest PID namespace that has one, or NULL. */
struct order *order_for(const struct graph *graph)
{
	struct order *order, *found = NULL;

	spin_lock(&orders_lock);
	list_for_each_entry(order, &orders, node)
		if (order_covers(order, graph) &&
		    (!found || namespace_of(order)->level > namespace_of(found)->level))
			found = order;
	if (found)
		kref_get(&found->ref);
	spin_unlock(&orders_lock);
	return found;
}

/*
 * Start measuring a program, at the expense of the order's giver. No one is
 * there to be told of a failure, so the order counts it.
 *
 * Return: the measurement, or NULL.
 */
struct measurement *order_carry_out(struct order *order, struct graph *graph,
				    struct list_head *threads)
{
	struct config *config = order->config;
	struct mem_cgroup *own = set_task_memcg(config->memcg);
	struct measurement *m;
	u32 failed;
	int err;

	/* Root may have forbidden rdpmc since, and a bracket would then fault. */
	err = config->counts ? rdpmc_check_allowed() : 0;
	m = err ? ERR_PTR(err) : measurement_start(graph, config, threads, &failed);
	set_task_memcg(own);

	spin_lock(&orders_lock);
	if (IS_ERR(m)) {
		order->nr_failed++;
		order->error = PTR_ERR(m);
	} else {
		order->nr_measured++;
	}
	spin_unlock(&orders_lock);
	return IS_ERR(m) ? NULL : m;
}

/* An order does not keep the module loaded. */
void pmcnode_orders_exit(void)
{
	while (!list_empty(&orders))
		order_withdraw(list_first_entry(&orders, struct order, node));
}
