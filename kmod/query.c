// SPDX-License-Identifier: GPL-2.0
/* The ioctls that only look. No lock is held over a copy to user space. */

#include "client.h"

#include <linux/memcontrol.h>
#include <linux/nospec.h>
#include <linux/timekeeping.h>
#include <linux/uaccess.h>
#include <asm/tsc.h>

#include "probes.h"
#include "survey.h"

int query_info(struct client *client, void *arg)
{
	struct mem_cgroup *memcg = get_mem_cgroup_from_mm(current->mm);
	struct pmcnode_info *cmd = arg;

	cmd->out_layout = PMCNODE_LAYOUT;
	cmd->out_nr_cpus = nr_cpu_ids;
	cmd->out_nr_claimed = 0;
	cmd->out_nr_counting = probes_nr_counting();
	cmd->out_tsc_khz = tsc_khz;
	cmd->out_memory_limit = buffer_memory_limit(memcg);
	mem_cgroup_put(memcg);
	return 0;
}

int query_pmu(struct client *client, void *arg)
{
	return survey_describe(arg);
}

static void put_buffers(struct listed_buffers *listed)
{
	u32 i;

	for (i = 0; listed && i < listed->count; i++)
		buffer_put(listed->buffers[i]);
	kvfree(listed);
}

/* The caller holds the client's mutex and the measurement's. */
static int hold_buffers(struct client *client, struct measurement *m,
			struct listed_buffers **earlier)
{
	struct listed_buffers *listed;
	struct thread_context *ctx;

	listed = kvzalloc(struct_size(listed, buffers, m->nr_contexts), GFP_PMCNODE);
	if (!listed)
		return -ENOMEM;
	listed->measurement = m->id;
	list_for_each_entry(ctx, &m->contexts, node) {
		kref_get(&ctx->buffer->ref);
		listed->buffers[listed->count++] = ctx->buffer;
	}
	*earlier = client->listed;
	client->listed = listed;
	return 0;
}

void query_release(struct client *client)
{
	put_buffers(client->listed);
	client->listed = NULL;
}

/**
 * struct listing - the entries of a PMCNODE_LIST, on their way out
 * @cmd: the request
 * @entries: room for all of them, or NULL if the user has too little
 * @entry_size: ours
 * @dropped: buffers to let go of, once no measurement's mutex is held
 */
struct listing {
	struct pmcnode_list *cmd;
	void *entries;
	size_t entry_size;
	struct listed_buffers *dropped;
};

/* The size that an entry had when it was first released. */
static size_t first_size(u32 what, size_t entry_size)
{
	if (what == PMCNODE_LIST_TRACKS)
		return offsetofend(struct pmcnode_track_info, name);
	return entry_size;
}

/* Return: 1 if there are entries to fill in, 0 if not, or an error. */
static int make_room(struct listing *list, u32 count, size_t entry_size)
{
	struct pmcnode_list *cmd = list->cmd;

	if (cmd->entry_size < first_size(cmd->what, entry_size) ||
	    cmd->entry_size > PAGE_SIZE ||
	    (entry_size == 1 && cmd->entry_size != 1))
		return -EINVAL;
	cmd->out_count = count;
	kvfree(list->entries);
	list->entries = NULL;
	if (!count || count > cmd->capacity)
		return 0;
	list->entry_size = entry_size;
	list->entries = kvcalloc(count, entry_size, GFP_PMCNODE);
	return list->entries ? 1 : -ENOMEM;
}

/* Programs and threads are described under a spinlock, and may come meanwhile. */
static int list_programs(struct listing *list,
			 u32 (*describe)(struct pmcnode_program_info *infos, u32 room))
{
	u32 room, count = describe(NULL, 0);
	int ret;

	do {
		room = count;
		ret = make_room(list, room, sizeof(struct pmcnode_program_info));
		if (ret <= 0)
			return ret;
		count = describe(list->entries, room);
	} while (count > room);
	list->cmd->out_count = count;
	return 0;
}

static int list_threads(struct listing *list)
{
	struct program *program = program_find(list->cmd->of);
	u32 room, count;
	int ret;

	if (!program)
		return -ESRCH;
	count = program_describe_threads(program, NULL, 0);
	do {
		room = count;
		ret = make_room(list, room, sizeof(struct pmcnode_thread_info));
		if (ret > 0)
			count = program_describe_threads(program, list->entries, room);
	} while (count > room);
	list->cmd->out_count = count;
	program_put(program);
	return min(ret, 0);
}

static int list_orders(struct listing *list)
{
	u32 room, count = orders_describe(NULL, 0);
	int ret;

	do {
		room = count;
		ret = make_room(list, room, sizeof(struct pmcnode_order_info));
		if (ret <= 0)
			return ret;
		count = orders_describe(list->entries, room);
	} while (count > room);
	list->cmd->out_count = count;
	return 0;
}

static int list_owned(struct listing *list, struct owner *owner)
{
	/* Pairs with the store in owner_add(). */
	u32 i = 0, count = smp_load_acquire(&owner->nr_measurements);
	int ret = make_room(list, count, sizeof(u64));
	struct measurement *m;
	u64 *ids = list->entries;

	if (ret <= 0)
		return ret;
	list_for_each_entry_lockless(m, &owner->measurements, owner_node)
		if (i < count)
			ids[i++] = m->id;
	return 0;
}

static int list_contexts(struct listing *list, struct client *client,
			 struct measurement *m)
{
	struct pmcnode_track_info *info;
	struct thread_context *ctx;
	int ret;

	ret = make_room(list, m->nr_contexts, sizeof(*info));
	if (ret <= 0)
		return ret;
	info = list->entries;
	list_for_each_entry(ctx, &m->contexts, node)
		measurement_describe_thread(m, ctx, info++);
	return hold_buffers(client, m, &list->dropped);
}

static int list_places(struct listing *list, struct measurement *m)
{
	struct pmcnode_place_info *infos;
	struct thread_context *ctx;
	u32 count = 0;
	int ret;

	measurement_collect(m);
	list_for_each_entry(ctx, &m->contexts, node)
		count += ctx->profile.nr_places;
	ret = make_room(list, count, sizeof(*infos));
	if (ret <= 0)
		return ret;
	infos = list->entries;
	list_for_each_entry(ctx, &m->contexts, node) {
		profile_describe(&ctx->profile, ctx->totals.id, infos);
		infos += ctx->profile.nr_places;
	}
	return 0;
}

static int list_profiles(struct listing *list, struct measurement *m)
{
	struct pmcnode_profile_info *info;
	struct thread_context *ctx;
	int ret;

	ret = make_room(list, m->nr_contexts, sizeof(*info));
	if (ret <= 0)
		return ret;
	info = list->entries;
	list_for_each_entry(ctx, &m->contexts, node) {
		*info = ctx->profile.faults;
		info++->track = ctx->totals.id;
	}
	return 0;
}

static int list_nodes(struct listing *list, struct graph *graph)
{
	u32 id, count = graph_nr_nodes(graph);
	int ret = make_room(list, count, PMCNODE_NAME_SIZE);

	for (id = 0; ret > 0 && id < count; id++)
		strscpy(list->entries + id * PMCNODE_NAME_SIZE,
			xa_load(&graph->nodes, id), PMCNODE_NAME_SIZE);
	return min(ret, 0);
}

static int list_missed(struct listing *list, struct measurement *m)
{
	u32 id, count = 0, room = bitmap_weight(m->missed_nodes, PMCNODE_MAX_NODES);
	int ret = make_room(list, room, sizeof(id));
	u32 *ids = list->entries;

	if (ret <= 0)
		return ret;
	/* Bits may be set and cleared meanwhile. */
	for_each_set_bit(id, m->missed_nodes, PMCNODE_MAX_NODES)
		if (count < room)
			ids[count++] = id;
	list->cmd->out_count = count;
	return 0;
}

static int list_bytes(struct listing *list, const void *bytes, u32 size)
{
	int ret = make_room(list, size, 1);

	if (ret > 0)
		memcpy(list->entries, bytes, size);
	return min(ret, 0);
}

static int list_note_of_order(struct listing *list)
{
	struct order *order = order_find(list->cmd->of);
	int err;

	if (!order)
		return -ESRCH;
	err = list_bytes(list, order->config->note, order->config->note_size);
	order_put(order);
	return err;
}

static int list_locked(struct listing *list, struct client *client,
		       struct measurement *m)
{
	switch (list->cmd->what) {
	case PMCNODE_LIST_TRACKS:
		return list_contexts(list, client, m);
	case PMCNODE_LIST_PLACES:
		return list_places(list, m);
	case PMCNODE_LIST_PROFILES:
		return list_profiles(list, m);
	default:
		return list_bytes(list, m->baseline, m->baseline_size);
	}
}

static int list_of_measurement(struct listing *list, struct client *client)
{
	struct measurement *m = measurement_find(list->cmd->of);
	u32 what = list->cmd->what;
	int err;

	if (!m)
		return what == PMCNODE_LIST_NOTE ? list_note_of_order(list) : -ESRCH;
	if (what == PMCNODE_LIST_NODES) {
		err = list_nodes(list, m->graph);
	} else if (what == PMCNODE_LIST_MISSED) {
		err = list_missed(list, m);
	} else if (what == PMCNODE_LIST_NOTE) {
		err = list_bytes(list, m->config->note, m->config->note_size);
	} else if (mutex_lock_killable(&m->mutex)) {
		err = -EINTR;
	} else {
		err = list_locked(list, client, m);
		mutex_unlock(&m->mutex);
	}
	measurement_put(m);
	return err;
}

static int fill_listing(struct listing *list, struct client *client)
{
	switch (list->cmd->what) {
	case PMCNODE_LIST_PROGRAMS:
		return list->cmd->of ? -EINVAL : list_programs(list, programs_describe);
	case PMCNODE_LIST_ENDED:
		return list->cmd->of ? -EINVAL : list_programs(list, programs_describe_ended);
	case PMCNODE_LIST_ORDERS:
		return list->cmd->of ? -EINVAL : list_orders(list);
	case PMCNODE_LIST_THREADS:
		return list_threads(list);
	case PMCNODE_LIST_OWNED:
		return list->cmd->of ? -EINVAL : list_owned(list, client->owner);
	case PMCNODE_LIST_TRACKS:
	case PMCNODE_LIST_NODES:
	case PMCNODE_LIST_MISSED:
	case PMCNODE_LIST_NOTE:
	case PMCNODE_LIST_BASELINE:
	case PMCNODE_LIST_PLACES:
	case PMCNODE_LIST_PROFILES:
		return list_of_measurement(list, client);
	default:
		return -EOPNOTSUPP;
	}
}

/* A caller gets as much of each entry as it knows of, and zeroes past ours. */
static int copy_listing(const struct listing *list)
{
	u8 __user *to = u64_to_user_ptr(list->cmd->entries);
	size_t theirs = list->cmd->entry_size;
	size_t ours = list->entry_size;
	size_t size = min(ours, theirs);
	u32 i, count = list->cmd->out_count;

	if (theirs == ours)
		return copy_to_user(to, list->entries, count * ours) ? -EFAULT : 0;
	for (i = 0; i < count; i++, to += theirs)
		if (copy_to_user(to, list->entries + i * ours, size) ||
		    clear_user(to + size, theirs - size))
			return -EFAULT;
	return 0;
}

int query_list(struct client *client, void *arg)
{
	struct listing list = { .cmd = arg };
	int err;

	if (list.cmd->reserved)
		return -EINVAL;
	if (mutex_lock_killable(&client->mutex))
		return -EINTR;
	if (client->listed && !measurement_exists(client->listed->measurement))
		query_release(client);
	err = fill_listing(&list, client);
	mutex_unlock(&client->mutex);

	put_buffers(list.dropped);
	if (!err && list.entries)
		err = copy_listing(&list);
	kvfree(list.entries);
	return err;
}

static u32 living_pid(struct pid *pid)
{
	return pid_has_task(pid, PIDTYPE_TGID) ? pid_vnr(pid) : 0;
}

/* With no mutex, whose holder may be waiting for a stalled program. */
int query_measurement(struct client *client, void *arg)
{
	struct pmcnode_measurement *cmd = arg;
	struct measurement *m = measurement_find(cmd->id);

	if (!m)
		return -ESRCH;
	cmd->out_flags = m->config->flags;
	cmd->out_pid = pid_vnr(m->graph->pid);
	cmd->out_starter = living_pid(m->config->starter);
	cmd->out_spike_clocks = m->config->spike_clocks;
	cmd->out_shape = m->config->layout;
	memcpy(cmd->out_name, m->graph->name, sizeof(cmd->out_name));

	cmd->out_started = m->started;
	cmd->out_started_tsc = m->started_tsc;
	/* Pairs with the store in stop_locked(). */
	cmd->out_running = smp_load_acquire(&m->running);
	cmd->out_elapsed_ns = (cmd->out_running ? ktime_get_ns() : m->stop_ns) -
			      m->start_ns;
	cmd->out_epoch = READ_ONCE(m->epoch);
	cmd->out_nr_missed = READ_ONCE(m->nr_missed);
	measurement_put(m);
	return 0;
}

/* A caller that did not list the threads, or not this one, gets them as now. */
static int map_listed(struct client *client, struct measurement *m,
		      struct pmcnode_map *cmd)
{
	struct listed_buffers *dropped = NULL;
	struct mapping mapping = {
		.mapper = client->mapper,
		.address = cmd->window,
		.size = PMCNODE_BANK_SIZE,
	};
	struct record_buffer *buffer;
	u32 index;
	int err;

	if (!client->listed || client->listed->measurement != m->id ||
	    cmd->track >= client->listed->count) {
		if (mutex_lock_killable(&m->mutex))
			return -EINTR;
		err = hold_buffers(client, m, &dropped);
		mutex_unlock(&m->mutex);
		put_buffers(dropped);
		if (err)
			return err;
	}
	if (cmd->track >= client->listed->count)
		return -ENOENT;
	index = array_index_nospec(cmd->track, client->listed->count);
	buffer = client->listed->buffers[index];
	err = mapping_bind(&mapping) ?: buffer_show(buffer, &mapping);
	if (err || !(cmd->flags & PMCNODE_MAP_NEW_INTERVAL))
		return err;
	/* Last, so that the reader's copy follows as soon as can be. */
	return measurement_begin_interval(m, buffer, &cmd->out_interval);
}

int query_map(struct client *client, void *arg)
{
	struct pmcnode_map *cmd = arg;
	struct measurement *m;
	int err;

	if (cmd->flags & ~PMCNODE_MAP_NEW_INTERVAL)
		return -EOPNOTSUPP;
	cmd->out_interval = 0;
	m = measurement_find(cmd->measurement);
	if (!m)
		return -ESRCH;
	err = mutex_lock_killable(&client->mutex);
	if (!err) {
		err = map_listed(client, m, cmd);
		mutex_unlock(&client->mutex);
	}
	measurement_put(m);
	return err;
}

int query_open_object(struct client *client, void *arg)
{
	struct pmcnode_open_object *cmd = arg;
	struct measurement *m = measurement_find(cmd->measurement);
	int ret;

	if (!m)
		return -ESRCH;
	ret = objects_open(&m->objects, cmd);
	measurement_put(m);
	return ret;
}
