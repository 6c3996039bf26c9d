// SPDX-License-Identifier: GPL-2.0
/* /dev/pmcnode: the module's entry points. */

#include "client.h"

#include <linux/capability.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/nospec.h>
#include <linux/poll.h>
#include <linux/uaccess.h>

#include "cpu.h"
#include "ended.h"
#include "perf.h"
#include "probes.h"
#include "switch.h"

union argument {
	struct pmcnode_info info;
	struct pmcnode_pmu pmu;
	struct pmcnode_register reg;
	struct pmcnode_add_node add_node;
	struct pmcnode_attach attach;
	struct pmcnode_detach detach;
	struct pmcnode_missed missed;
	struct pmcnode_start start;
	struct pmcnode_stop stop;
	struct pmcnode_clear clear;
	struct pmcnode_list list;
	struct pmcnode_measurement measurement;
	struct pmcnode_map map;
	struct pmcnode_open_object open_object;
};

#define NEEDS_PERFMON	BIT(0)
#define HAS_OUTPUT	BIT(1)

struct command {
	int (*handler)(struct client *client, void *arg);
	u32 size;
	u32 min_size;
	u32 flags;
};

#define FIRST_COMMAND	PMCNODE_GET_INFO

/* @last is the last field that the struct had when it was first released. */
#define COMMAND(number, function, type, last, how)			\
	[(number) - FIRST_COMMAND] = {					\
		.handler = function,					\
		.size = sizeof(struct type),				\
		.min_size = offsetofend(struct type, last),		\
		.flags = how,						\
	}

static const struct command commands[] = {
	COMMAND(PMCNODE_GET_INFO, query_info, pmcnode_info, out_memory_limit,
		HAS_OUTPUT),
	COMMAND(PMCNODE_GET_PMU, query_pmu, pmcnode_pmu, out_select_mask,
		HAS_OUTPUT),
	COMMAND(PMCNODE_REGISTER, control_register, pmcnode_register, name, 0),
	COMMAND(PMCNODE_ADD_NODE, control_add_node, pmcnode_add_node, name,
		HAS_OUTPUT),
	COMMAND(PMCNODE_ATTACH, control_attach, pmcnode_attach, name,
		HAS_OUTPUT),
	COMMAND(PMCNODE_DETACH, control_detach, pmcnode_detach, index, 0),
	COMMAND(PMCNODE_MISSED, control_missed, pmcnode_missed, node, 0),
	COMMAND(PMCNODE_START, control_start, pmcnode_start, reserved,
		NEEDS_PERFMON | HAS_OUTPUT),
	COMMAND(PMCNODE_STOP, control_stop, pmcnode_stop, measurement,
		NEEDS_PERFMON),
	COMMAND(PMCNODE_CLEAR, control_clear, pmcnode_clear, baseline,
		NEEDS_PERFMON),
	COMMAND(PMCNODE_LIST, query_list, pmcnode_list, reserved,
		NEEDS_PERFMON | HAS_OUTPUT),
	COMMAND(PMCNODE_GET_MEASUREMENT, query_measurement, pmcnode_measurement,
		out_name, NEEDS_PERFMON | HAS_OUTPUT),
	COMMAND(PMCNODE_MAP, query_map, pmcnode_map, window,
		NEEDS_PERFMON | HAS_OUTPUT),
	COMMAND(PMCNODE_OPEN_OBJECT, query_open_object, pmcnode_open_object, path,
		NEEDS_PERFMON),
};

static long pmcnode_ioctl(struct file *file, unsigned int number,
			  unsigned long address)
{
	void __user *user = (void __user *)address;
	unsigned int index = number - FIRST_COMMAND;
	const struct command *command;
	union argument arg;
	u32 size;
	int err;

	if (index >= ARRAY_SIZE(commands))
		return -ENOTTY;
	command = &commands[array_index_nospec(index, ARRAY_SIZE(commands))];
	if (command->flags & NEEDS_PERFMON && !perfmon_capable())
		return -EPERM;

	if (get_user(size, (u32 __user *)user))
		return -EFAULT;
	if (size < command->min_size)
		return -EINVAL;
	if (size > PAGE_SIZE)
		return -E2BIG;
	err = copy_struct_from_user(&arg, command->size, user, size);
	if (err)
		return err;
	if (!(command->flags & HAS_OUTPUT))
		return command->handler(file->private_data, &arg);

	/* Find out now, not once it is done, that the answer has no place. */
	size = min(size, command->size);
	if (copy_to_user(user, &arg, size))
		return -EFAULT;
	err = command->handler(file->private_data, &arg);
	return copy_to_user(user, &arg, size) ? -EFAULT : err;
}

static bool has_news(struct client *client, const struct graph *graph)
{
	return READ_ONCE(graph->measured_by) != atomic64_read(&client->last_read);
}

static ssize_t pmcnode_read(struct file *file, char __user *to, size_t size,
			    loff_t *offset)
{
	struct client *client = file->private_data;
	struct program *program = client_program(client);
	u64 id;

	if (!program)
		return -ESRCH;
	if (size < sizeof(id))
		return -EINVAL;
	if (file->f_flags & O_NONBLOCK && !has_news(client, program->graph))
		return -EAGAIN;
	if (wait_event_interruptible(program->graph->changed,
				     has_news(client, program->graph)))
		return -ERESTARTSYS;

	id = READ_ONCE(program->graph->measured_by);
	if (copy_to_user(to, &id, sizeof(id)))
		return -EFAULT;
	atomic64_set(&client->last_read, id);
	return sizeof(id);
}

static __poll_t pmcnode_poll(struct file *file, poll_table *wait)
{
	struct client *client = file->private_data;
	struct program *program = client_program(client);

	if (!program)
		return EPOLLERR;
	poll_wait(file, &program->graph->changed, wait);
	return has_news(client, program->graph) ? EPOLLIN | EPOLLRDNORM : 0;
}

static int pmcnode_open(struct inode *inode, struct file *file)
{
	struct client *client = kzalloc(sizeof(*client), GFP_PMCNODE);

	if (!client)
		return -ENOMEM;
	client->mapper = mapper_new(inode);
	if (!client->mapper)
		goto err_client;
	client->owner = owner_new();
	if (!client->owner)
		goto err_mapper;
	mutex_init(&client->mutex);

	file->f_mapping = &client->mapper->space;
	file->private_data = client;
	return nonseekable_open(inode, file);

err_mapper:
	mapper_put(client->mapper);
err_client:
	kfree(client);
	return -ENOMEM;
}

static int pmcnode_release(struct inode *inode, struct file *file)
{
	struct client *client = file->private_data;

	if (client->program)
		program_close(client->program);
	owner_stop_all(client->owner);
	owner_put(client->owner);
	query_release(client);

	file->f_mapping = inode->i_mapping;
	mapper_put(client->mapper);
	mutex_destroy(&client->mutex);
	kfree(client);
	return 0;
}

static const struct file_operations pmcnode_fops = {
	.owner = THIS_MODULE,
	.open = pmcnode_open,
	.release = pmcnode_release,
	.read = pmcnode_read,
	.poll = pmcnode_poll,
	.unlocked_ioctl = pmcnode_ioctl,
	.mmap = mapper_mmap,
};

static struct miscdevice pmcnode_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = KBUILD_MODNAME,
	.fops = &pmcnode_fops,
	.mode = 0600,
};

static int __init pmcnode_init(void)
{
	int err;

	pmcnode_wq = alloc_workqueue(KBUILD_MODNAME, WQ_UNBOUND | WQ_HIGHPRI, 0);
	if (!pmcnode_wq)
		return -ENOMEM;
	err = pmcnode_probes_init() ?: pmcnode_perf_init();
	if (err)
		goto err_workqueue;
	err = pmcnode_cpus_init();
	if (err)
		goto err_perf;
	err = pmcnode_mapping_init();
	if (err)
		goto err_cpus;
	err = pmcnode_switch_init();
	if (err)
		goto err_mapping;
	err = misc_register(&pmcnode_device);
	if (err)
		goto err_switch;
	return 0;

err_switch:
	pmcnode_switch_exit();
err_mapping:
	pmcnode_mapping_exit();
err_cpus:
	pmcnode_cpus_exit();
err_perf:
	pmcnode_perf_exit();
err_workqueue:
	destroy_workqueue(pmcnode_wq);
	return err;
}

/* Every measurement that runs hangs from an open file, so there is none by now. */
static void __exit pmcnode_exit(void)
{
	misc_deregister(&pmcnode_device);
	pmcnode_orders_exit();
	pmcnode_ended_exit();
	pmcnode_probes_exit();
	pmcnode_switch_exit();
	pmcnode_mapping_exit();
	pmcnode_cpus_exit();
	pmcnode_perf_exit();
	destroy_workqueue(pmcnode_wq);
}

module_init(pmcnode_init);
module_exit(pmcnode_exit);

MODULE_DESCRIPTION("Hardware counters for each node of a packet graph");
MODULE_LICENSE("GPL");
