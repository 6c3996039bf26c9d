// SPDX-License-Identifier: GPL-2.0
/*
 * Keeping a measurement after its program has gone, so that a crash leaves its
 * counts to be read. Their number and size are bounded, and the oldest go first.
 */

#include "ended.h"

#include <linux/module.h>
#include <linux/sizes.h>

/**
 * struct ended_program - what is left of one
 * @id: that it had
 * @measurement: held; it has stopped
 * @size: the bytes of that one's records and baseline
 */
struct ended_program {
	u64 id;
	struct measurement *measurement;
	u64 size;
};

static DEFINE_SPINLOCK(ended_lock);
/* Newest first. */
static struct ended_program ended[PMCNODE_MAX_ENDED];
static u32 nr_ended;

static unsigned int ended_limit_mib = 256;

/* Is there room for @program beside the first @count? */
static bool fits(const struct ended_program *program, u32 count)
{
	const struct config *config = program->measurement->config;
	u64 all = program->size, of_config = program->size;
	u32 i;

	for (i = 0; i < count; i++) {
		all += ended[i].size;
		if (ended[i].measurement->config == config)
			of_config += ended[i].size;
	}
	/* Most of a standing order's own limit is left to its running programs. */
	return count < PMCNODE_MAX_ENDED &&
	       all <= (u64)READ_ONCE(ended_limit_mib) * SZ_1M &&
	       of_config <= buffer_memory_limit(config->memcg) / 4;
}

/* Add @newest, if there is one, and let go of those that no longer fit. */
static void update(const struct ended_program *newest)
{
	struct ended_program all[PMCNODE_MAX_ENDED + 1];
	u32 i, count = 0;

	if (newest)
		all[count++] = *newest;
	spin_lock(&ended_lock);
	for (i = 0; i < nr_ended; i++)
		all[count++] = ended[i];
	nr_ended = 0;
	for (i = 0; i < count; i++) {
		if (fits(&all[i], nr_ended)) {
			ended[nr_ended++] = all[i];
			all[i].measurement = NULL;
		}
	}
	spin_unlock(&ended_lock);

	for (i = 0; i < count; i++)
		measurement_put(all[i].measurement);
}

/* @m has stopped, and was the last measurement of the program with that id. */
void ended_keep(struct measurement *m, u64 program)
{
	struct ended_program newest = { .id = program, .measurement = m };
	struct thread_context *ctx;

	mutex_lock(&m->mutex);
	newest.size = m->baseline_size;
	list_for_each_entry(ctx, &m->contexts, node)
		newest.size += context_size(ctx);
	mutex_unlock(&m->mutex);

	/* One that never had a thread must not push out one that did. */
	if (newest.size) {
		kref_get(&m->ref);
		update(&newest);
	}
}

void ended_describe_one(const struct measurement *m, u64 program,
			struct pmcnode_program_info *info)
{
	info->id = program;
	info->measurement = m->id;
	graph_describe(m->graph, info);
}

static bool is_described(const struct pmcnode_program_info *infos, u32 count, u64 id)
{
	while (count--)
		if (infos[count].id == id)
			return true;
	return false;
}

/*
 * Add those that are kept to the @count programs in @infos, as far as @room goes.
 *
 * Return: how many that makes.
 */
u32 ended_describe(struct pmcnode_program_info *infos, u32 count, u32 room)
{
	u32 i, earlier = min(count, room);
	const struct measurement *m;

	spin_lock(&ended_lock);
	for (i = 0; i < nr_ended; i++) {
		m = ended[i].measurement;
		if (graph_is_visible(m->graph) &&
		    !is_described(infos, earlier, ended[i].id) && count++ < room)
			ended_describe_one(m, ended[i].id, &infos[count - 1]);
	}
	spin_unlock(&ended_lock);
	return count;
}

static int set_limit(const char *text, const struct kernel_param *param)
{
	int err = param_set_uint(text, param);

	if (!err)
		update(NULL);
	return err;
}

static const struct kernel_param_ops limit_ops = {
	.set = set_limit,
	.get = param_get_uint,
};
module_param_cb(ended_limit_mib, &limit_ops, &ended_limit_mib, 0644);
MODULE_PARM_DESC(ended_limit_mib,
		 "Most memory for the records of all programs that have ended, in MiB");

/* The parameter can be written until after the module's exit. */
void pmcnode_ended_exit(void)
{
	kernel_param_lock(THIS_MODULE);
	ended_limit_mib = 0;
	update(NULL);
	kernel_param_unlock(THIS_MODULE);
}
