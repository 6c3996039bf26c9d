// SPDX-License-Identifier: GPL-2.0
/* The ioctls that change something. */

#include "client.h"

int control_register(struct client *client, void *arg)
{
	struct program *program = ERR_PTR(-EEXIST);
	struct pmcnode_register *cmd = arg;

	if (pmcnode_check_name(cmd->name))
		return -EINVAL;
	if (cmd->layout != PMCNODE_LAYOUT)
		return -EPROTO;

	if (mutex_lock_killable(&client->mutex))
		return -EINTR;
	if (!client->program)
		program = program_register(client->mapper, cmd);
	if (!IS_ERR(program))
		/* Pairs with the load in client_program(). */
		smp_store_release(&client->program, program);
	mutex_unlock(&client->mutex);
	return PTR_ERR_OR_ZERO(program);
}

int control_add_node(struct client *client, void *arg)
{
	return program_add_node(client_program(client), arg);
}

int control_attach(struct client *client, void *arg)
{
	return program_attach(client_program(client), arg);
}

int control_detach(struct client *client, void *arg)
{
	struct pmcnode_detach *cmd = arg;

	return program_detach(client_program(client), cmd->index);
}

int control_missed(struct client *client, void *arg)
{
	struct pmcnode_missed *cmd = arg;

	return program_note_missed(client_program(client), cmd->node);
}

static int start_program(struct client *client, struct config *config,
			 struct pmcnode_start *cmd)
{
	struct program *program = program_find(cmd->program);
	bool persist = cmd->flags & PMCNODE_START_PERSIST;
	int err;

	if (!program)
		return -ESRCH;
	err = program_measure(program, config, persist ? NULL : client->owner, cmd);
	program_put(program);
	return err;
}

static int start_order(struct config *config, struct pmcnode_start *cmd)
{
	struct order *order = order_place(config, cmd);

	if (IS_ERR(order))
		return PTR_ERR(order);
	cmd->out_measurement = order->id;
	programs_obey(order);
	order_put(order);
	return 0;
}

int control_start(struct client *client, void *arg)
{
	struct pmcnode_start *cmd = arg;
	struct config *config;
	int err;

	cmd->out_measurement = 0;
	cmd->out_cpu = PMCNODE_NO_CPU;
	config = config_new(cmd);
	if (IS_ERR(config))
		return PTR_ERR(config);

	if (cmd->program_name)
		err = start_order(config, cmd);
	else if (cmd->flags & PMCNODE_START_WATCH)
		err = owner_start_watch(client->owner, config, &cmd->out_cpu);
	else
		err = start_program(client, config, cmd);
	config_put(config);
	return err;
}

static int stop_order(u64 id)
{
	struct order *order = order_find(id);

	if (!order)
		return -ESRCH;
	order_withdraw(order);
	programs_obey(order);
	order_put(order);
	return 0;
}

int control_stop(struct client *client, void *arg)
{
	struct pmcnode_stop *cmd = arg;
	struct measurement *m;

	if (cmd->reserved)
		return -EINVAL;
	if (!cmd->measurement) {
		owner_stop_all(client->owner);
		return 0;
	}
	m = measurement_find(cmd->measurement);
	if (!m)
		return stop_order(cmd->measurement);
	measurement_stop(m);
	measurement_put(m);
	return 0;
}

int control_clear(struct client *client, void *arg)
{
	struct pmcnode_clear *cmd = arg;
	struct measurement *m;
	void *baseline;

	if (cmd->baseline_size > min_t(u64, buffer_memory_limit(NULL), INT_MAX))
		return -EINVAL;
	baseline = pmcnode_copy_array(cmd->baseline, cmd->baseline_size, 1);
	if (IS_ERR(baseline))
		return PTR_ERR(baseline);

	m = measurement_find(cmd->measurement);
	if (!m) {
		kvfree(baseline);
		return -ESRCH;
	}
	measurement_clear(m, baseline, cmd->baseline_size);
	measurement_put(m);
	return 0;
}
