// SPDX-License-Identifier: GPL-2.0
/*
 * A program, its threads and its latest measurement. All that programs share is
 * a list under a spinlock, so one that is stalled holds up no other.
 */

#include "program.h"

#include <linux/nospec.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>

#include "ended.h"
#include "perf.h"

static DEFINE_SPINLOCK(programs_lock);
static LIST_HEAD(programs);

static void program_free(struct kref *ref)
{
	struct program *program = container_of(ref, struct program, ref);

	graph_put(program->graph);
	mmdrop(program->mm);
	mutex_destroy(&program->mutex);
	kfree(program);
}

void program_put(struct program *program)
{
	kref_put(&program->ref, program_free);
}

static bool is_listed(const struct program *program)
{
	return graph_is_visible(program->graph) && !graph_has_ended(program->graph);
}

/* Return: a reference to it, or NULL. */
struct program *program_find(u64 id)
{
	struct program *program, *found = NULL;

	spin_lock(&programs_lock);
	list_for_each_entry(program, &programs, node) {
		if (program->id == id && is_listed(program)) {
			kref_get(&program->ref);
			found = program;
		}
	}
	spin_unlock(&programs_lock);
	return found;
}

/* Takes over the reference to @m, which may be NULL. */
static void set_measurement(struct program *program, struct measurement *m)
{
	spin_lock(&program->lock);
	swap(program->measurement, m);
	spin_unlock(&program->lock);
	measurement_put(m);
}

static void remove_thread(struct program *program, struct attached_thread *thread)
{
	if (program->measurement)
		measurement_remove_thread(program->measurement, thread);
	spin_lock(&program->lock);
	list_del(&thread->node);
	program->nr_threads--;
	spin_unlock(&program->lock);
	thread_free(thread);
}

/* Threads need not detach before they exit. */
static void remove_exited_threads(struct program *program)
{
	struct attached_thread *thread, *next;

	list_for_each_entry_safe(thread, next, &program->threads, node)
		if (thread_has_exited(thread))
			remove_thread(program, thread);
}

static void program_end(struct program *program)
{
	struct attached_thread *thread, *next;

	mutex_lock(&program->mutex);
	program->ended = true;
	if (program->measurement)
		measurement_stop(program->measurement);
	if (outlives_program(program->measurement))
		ended_keep(program->measurement, program->id);
	set_measurement(program, NULL);
	list_for_each_entry_safe(thread, next, &program->threads, node)
		remove_thread(program, thread);
	event_release(program->idle_event);
	program->idle_event = NULL;

	spin_lock(&programs_lock);
	list_del_init(&program->node);
	spin_unlock(&programs_lock);
	mutex_unlock(&program->mutex);
}

static void on_unmap(struct work_struct *work)
{
	program_end(container_of(work, struct program, end_work));
}

/* Its file is being closed, or could not register it. */
void program_close(struct program *program)
{
	mapper_unbind_slots(program->graph->mapper);
	cancel_work_sync(&program->end_work);
	program_end(program);
	program_put(program);
}

static struct program *program_new(struct mapper *mapper, const char *name)
{
	struct program *program = kzalloc(sizeof(*program), GFP_PMCNODE);

	if (!program)
		return NULL;
	program->graph = graph_new(mapper, name);
	if (!program->graph) {
		kfree(program);
		return NULL;
	}
	kref_init(&program->ref);
	INIT_LIST_HEAD(&program->node);
	program->id = pmcnode_new_id();
	program->mm = current->mm;
	mmgrab(program->mm);
	INIT_WORK(&program->end_work, on_unmap);
	mutex_init(&program->mutex);
	spin_lock_init(&program->lock);
	INIT_LIST_HEAD(&program->threads);
	return program;
}

/* Return: NULL once it is listed, or a reference to the one that is in the way. */
static struct program *try_to_list(struct program *program)
{
	struct program *other, *found = NULL;

	spin_lock(&programs_lock);
	list_for_each_entry(other, &programs, node)
		if (other->mm == program->mm || other->graph->pid == program->graph->pid)
			found = other;
	if (found)
		kref_get(&found->ref);
	else
		list_add_tail(&program->node, &programs);
	spin_unlock(&programs_lock);
	return found;
}

/* A thread has one set of counters, so a process is one program at a time. */
static int add_to_list(struct program *program)
{
	struct program *other;
	bool ended;

	while ((other = try_to_list(program))) {
		ended = graph_has_ended(other->graph);
		if (ended)
			program_end(other);
		program_put(other);
		if (!ended)
			return -EEXIST;
	}
	return 0;
}

/* List the program, measured from now on if an ancestor watches for it. */
static int publish(struct program *program)
{
	struct measurement *m;
	struct config *config;
	struct owner *owner;
	int err;

	owner = owner_find_watch(&config);
	if (!owner)
		return add_to_list(program);

	m = measurement_start(program->graph, config, NULL, NULL);
	err = PTR_ERR_OR_ZERO(m);
	if (!err) {
		set_measurement(program, m);
		err = add_to_list(program);
	}
	if (!err && !owner_add(owner, m)) {
		measurement_stop(m);
		set_measurement(program, NULL);
	}
	config_put(config);
	owner_put(owner);
	return err;
}

/*
 * The program is listed before it looks for an order, and an order before it
 * looks for programs, so at least one finds the other.
 */
static void look_for_order(struct program *program)
{
	struct order *order = order_for(program->graph);

	if (order) {
		set_measurement(program, order_carry_out(order, program->graph, NULL));
		order_put(order);
	}
}

/* Return: the calling process's program, or an ERR_PTR() and nothing changed. */
struct program *program_register(struct mapper *mapper,
				 const struct pmcnode_register *cmd)
{
	struct program *program = program_new(mapper, cmd->name);
	int err;

	if (!program)
		return ERR_PTR(-ENOMEM);

	mutex_lock_nested(&program->mutex, SINGLE_DEPTH_NESTING);
	err = mapper_bind_slots(mapper, cmd->slots, &program->end_work) ?:
	      publish(program);
	if (!err)
		program->idle_event = event_create_idle();
	if (!err && !program->measurement)
		look_for_order(program);
	mutex_unlock(&program->mutex);

	if (!err)
		return program;
	program_close(program);
	return ERR_PTR(err);
}

/* A file that went to another process, by fork or otherwise, is not its own. */
static int lock_own(struct program *program)
{
	if (!program || program->mm != current->mm ||
	    program->graph->pid != task_tgid(current) ||
	    graph_has_ended(program->graph))
		return -ESRCH;
	if (mutex_lock_killable(&program->mutex))
		return -EINTR;
	if (!program->ended)
		return 0;
	mutex_unlock(&program->mutex);
	return -ESRCH;
}

int program_add_node(struct program *program, struct pmcnode_add_node *cmd)
{
	int id, err = pmcnode_check_name(cmd->name) ?: lock_own(program);

	if (err)
		return err;
	id = graph_add_node(program->graph, cmd->name);
	if (id >= 0) {
		cmd->out_id = id;
		if (program->measurement)
			measurement_add_node(program->measurement);
	}
	mutex_unlock(&program->mutex);
	return min(id, 0);
}

/* A measurement that has just stopped may have lost those calls too. */
int program_note_missed(struct program *program, u32 node)
{
	int err = lock_own(program);

	if (err)
		return err;
	if (node >= program->graph->nr_nodes)
		err = -ENOENT;
	else if (program->measurement)
		set_bit(array_index_nospec(node, PMCNODE_MAX_NODES),
			program->measurement->missed_nodes);
	mutex_unlock(&program->mutex);
	return err;
}

static int attach_locked(struct program *program, struct task_struct *task,
			 struct pmcnode_attach *cmd)
{
	struct attached_thread *thread;

	remove_exited_threads(program);
	list_for_each_entry(thread, &program->threads, node)
		if (thread->task == task)
			return -EEXIST;
	if (program->nr_threads == PMCNODE_MAX_THREADS)
		return -ENOSPC;

	thread = thread_new(program->graph->mapper, task, cmd);
	if (IS_ERR(thread))
		return PTR_ERR(thread);
	thread->index = program->next_index++;
	cmd->out_index = thread->index;

	spin_lock(&program->lock);
	list_add_tail(&thread->node, &program->threads);
	program->nr_threads++;
	spin_unlock(&program->lock);

	if (program->measurement)
		measurement_add_thread(program->measurement, thread);
	return 0;
}

/* Return: a reference to a live thread of the calling process, or NULL. */
static struct task_struct *find_own_thread(u32 tid)
{
	struct task_struct *task;

	rcu_read_lock();
	task = tid ? pid_task(find_vpid(tid), PIDTYPE_PID) : current;
	if (task && same_thread_group(task, current) &&
	    !(READ_ONCE(task->flags) & PF_EXITING))
		get_task_struct(task);
	else
		task = NULL;
	rcu_read_unlock();
	return task;
}

int program_attach(struct program *program, struct pmcnode_attach *cmd)
{
	struct task_struct *task;
	int err;

	if (cmd->flags & ~PMCNODE_ATTACH_NESTING)
		return -EINVAL;
	err = pmcnode_check_name(cmd->name) ?: lock_own(program);
	if (err)
		return err;
	task = find_own_thread(cmd->tid);
	err = task ? attach_locked(program, task, cmd) : -ESRCH;
	mutex_unlock(&program->mutex);
	if (task)
		put_task_struct(task);
	return err;
}

int program_detach(struct program *program, u32 index)
{
	struct attached_thread *thread;
	int err = lock_own(program);

	if (err)
		return err;
	err = -ENOENT;
	list_for_each_entry(thread, &program->threads, node) {
		if (thread->index == index) {
			remove_thread(program, thread);
			err = 0;
			break;
		}
	}
	mutex_unlock(&program->mutex);
	return err;
}

static int prepare_to_measure(struct program *program)
{
	struct measurement *m = program->measurement;

	if (program->ended)
		return -ESRCH;
	/* It is said to have stopped only once it has let go of its threads. */
	if (m && smp_load_acquire(&m->running))
		return -EALREADY;
	remove_exited_threads(program);
	return 0;
}

static int measure_locked(struct program *program, struct config *config,
			  struct owner *owner, struct pmcnode_start *cmd)
{
	int err = prepare_to_measure(program);
	struct measurement *m;

	if (err)
		return err;
	m = measurement_start(program->graph, config, &program->threads,
			      &cmd->out_cpu);
	if (IS_ERR(m))
		return PTR_ERR(m);
	if (owner)
		owner_add(owner, m);
	cmd->out_measurement = m->id;
	set_measurement(program, m);
	return 0;
}

/* With no @owner, the measurement goes on until it is stopped. */
int program_measure(struct program *program, struct config *config,
		    struct owner *owner, struct pmcnode_start *cmd)
{
	int err;

	if (mutex_lock_killable(&program->mutex))
		return -EINTR;
	err = measure_locked(program, config, owner, cmd);
	mutex_unlock(&program->mutex);
	return err;
}

/* Return: a reference to the one with the least id above @id, or NULL. */
static struct program *next_covered(const struct order *order, u64 id)
{
	struct program *program, *found = NULL;

	spin_lock(&programs_lock);
	list_for_each_entry(program, &programs, node)
		if (program->id > id && (!found || program->id < found->id) &&
		    order_covers(order, program->graph))
			found = program;
	if (found)
		kref_get(&found->ref);
	spin_unlock(&programs_lock);
	return found;
}

static void obey_locked(struct program *program, struct order *order)
{
	struct order *standing = order_for(program->graph);
	struct measurement *m = program->measurement;

	if (m && m->config == order->config) {
		if (!order_stands(order))
			measurement_stop(m);
	} else if (standing == order && !prepare_to_measure(program)) {
		m = order_carry_out(order, program->graph, &program->threads);
		if (m)
			set_measurement(program, m);
	}
	if (standing)
		order_put(standing);
}

/*
 * @order has just been placed or withdrawn: start or stop its measurements. A
 * program that someone else is measuring is left alone.
 */
void programs_obey(struct order *order)
{
	struct program *program;
	u64 id = 0;

	while ((program = next_covered(order, id))) {
		id = program->id;
		mutex_lock(&program->mutex);
		obey_locked(program, order);
		mutex_unlock(&program->mutex);
		program_put(program);
	}
}

/* Return: how many threads there are. The first @room of them are described. */
u32 program_describe_threads(struct program *program,
			     struct pmcnode_thread_info *infos, u32 room)
{
	const struct attached_thread *thread;
	struct pmcnode_thread_info *info;
	u32 count = 0;

	spin_lock(&program->lock);
	list_for_each_entry(thread, &program->threads, node) {
		if (thread_has_exited(thread) || count++ >= room)
			continue;
		info = &infos[count - 1];
		info->index = thread->index;
		info->tid = pid_vnr(thread->pid);
		info->cpu = task_cpu(thread->task);
		info->measured = READ_ONCE(thread->measured);
		memcpy(info->name, thread->name, sizeof(info->name));
	}
	spin_unlock(&program->lock);
	return count;
}

static void describe(struct program *program, struct pmcnode_program_info *info)
{
	info->id = program->id;
	info->nr_threads = program_describe_threads(program, NULL, 0);
	graph_describe(program->graph, info);

	spin_lock(&program->lock);
	if (program->measurement) {
		info->measurement = program->measurement->id;
		info->running = READ_ONCE(program->measurement->running);
	}
	spin_unlock(&program->lock);
}

/* Return: how many programs there are. The first @room of them are described. */
u32 programs_describe(struct pmcnode_program_info *infos, u32 room)
{
	struct program *program;
	u32 count = 0;

	spin_lock(&programs_lock);
	list_for_each_entry(program, &programs, node)
		if (is_listed(program) && count++ < room)
			describe(program, &infos[count - 1]);
	spin_unlock(&programs_lock);
	return count;
}

/*
 * The same for those that have ended, newest first. One that has only just done
 * so is still on our list, and its parent may be asking already.
 */
u32 programs_describe_ended(struct pmcnode_program_info *infos, u32 room)
{
	struct program *program;
	u32 count = 0;

	spin_lock(&programs_lock);
	list_for_each_entry_reverse(program, &programs, node) {
		if (!graph_is_visible(program->graph) || !graph_has_ended(program->graph))
			continue;
		spin_lock(&program->lock);
		if (outlives_program(program->measurement) && count++ < room)
			ended_describe_one(program->measurement, program->id,
					   &infos[count - 1]);
		spin_unlock(&program->lock);
	}
	spin_unlock(&programs_lock);
	return ended_describe(infos, count, room);
}
