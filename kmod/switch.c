// SPDX-License-Identifier: GPL-2.0
/*
 * A thread's event set comes off the CPU that it leaves, and goes onto the CPU
 * that it comes to. Every other change is made in the same way, as an unload
 * and a load on the thread's CPU with interrupts off.
 *
 * We hear of a switch before perf does, and perf may then write any counter. So
 * the load is left to an irq_work, which runs as soon as the switch turns
 * interrupts on, still in the kernel.
 *
 * Much of this runs under the runqueue lock: nothing here may allocate, wake a
 * task or print.
 */

#include "switch.h"

#include <linux/hashtable.h>
#include <linux/sched/clock.h>
#include <linux/suspend.h>
#include <linux/timekeeping.h>

#include "counters.h"
#include "cpu.h"

/**
 * struct cpu_switch - one CPU; written only there, with interrupts off
 * @ctx: of the thread that runs there, if it is measured
 * @load_due: its set has yet to be loaded
 * @work: loads that set, or checks it after another's write to a counter
 */
struct cpu_switch {
	struct thread_context *ctx;
	bool load_due;
	struct irq_work work;
};

static DEFINE_PER_CPU_ALIGNED(struct cpu_switch, cpu_switches);

/* Sparse, so that most other tasks cost one load of an empty bucket. */
static DEFINE_READ_MOSTLY_HASHTABLE(running, 11);
static DEFINE_SPINLOCK(running_lock);

/* A system suspend may reset the TSC. Odd while one is under way. */
static u32 clock_breaks;

static void lose(struct thread_context *ctx, int err)
{
	if (err == -EBUSY)
		ctx->totals.lost |= PMCNODE_LOST_BUSY;
	else if (err == -ESTALE)
		ctx->totals.lost |= PMCNODE_LOST_EVICTED;
	else
		ctx->totals.lost |= PMCNODE_LOST_FAULT;
	ctx->totals.lost_cpu = smp_processor_id();
}

/* The caller holds the context's lock, here and in load(). */
static void unload(struct thread_context *ctx)
{
	u64 unused[PMCNODE_MAX_COUNTERS] = {};
	struct pmcnode_state *state = ctx->state;
	int err;

	if (state) {
		ctx->away = true;
		state_write_begin(ctx);
	}
	if (!ctx->loaded)
		return;
	ctx->loaded = false;
	pmcnode_slots[smp_processor_id()].nr_counters = 0;

	err = counters_unload(anchor_counter(&ctx->anchor),
			      state ? state->base : unused, &ctx->totals);
	if (err && state)
		state->set = PMCNODE_NO_SET;
	/* A counter that was taken just now costs only the open bracket. */
	if (err && (err != -EBUSY || ctx->config->metrics))
		lose(ctx, err);
}

/* Return: the set that is now counting, or PMCNODE_NO_SET. */
static u32 start_counting(struct thread_context *ctx)
{
	const struct config *config = ctx->config;
	u32 index;
	int err;

	ctx->starved = false;
	if (!ctx->selected)
		return PMCNODE_NO_SET;
	if (!config->nr_sets)
		return 0;
	index = config_pick_set(config, this_cpu_read(pmcnode_cpus.pmu.core_type),
				ctx->slice);
	if (index == PMCNODE_NO_SET || !config->sets[index].nr_events)
		return index;

	err = counters_load(&config->sets[index], anchor_counter(&ctx->anchor),
			    ctx->state->base, &pmcnode_slots[ctx->cpu]);
	if (err) {
		lose(ctx, err);
		ctx->starved = true;
		return PMCNODE_NO_SET;
	}
	ctx->loaded = true;
	return index;
}

static void load(struct thread_context *ctx)
{
	struct pmcnode_state *state = ctx->state;
	u32 set, breaks = READ_ONCE(clock_breaks);
	bool was_selected = ctx->selected;

	if (!state)
		return;
	state_write_begin(ctx);
	ctx->selected = cpumask_test_cpu(ctx->cpu, ctx->config->cpus);
	if (ctx->selected != was_selected)
		thread_divert(ctx->thread);
	if (ctx->selected && ctx->last_cpu >= 0 && ctx->last_cpu != ctx->cpu)
		ctx->totals.software[PMCNODE_SW_CPU_MIGRATIONS]++;
	ctx->last_cpu = ctx->cpu;
	state->cpu = ctx->cpu;

	set = start_counting(ctx);
	if (set != state->set) {
		state->set = set;
		state->counting_since = state->generation;
	}
	if (ctx->clock_breaks != breaks || breaks & 1) {
		ctx->clock_breaks = breaks;
		state->clock_since = state->generation;
	}
	ctx->away = false;
	state_write_end(ctx);
}

static void leave(struct cpu_switch *cpu, bool switched)
{
	struct thread_context *ctx = cpu->ctx;

	WRITE_ONCE(cpu->ctx, NULL);
	raw_spin_lock(&ctx->lock);
	unload(ctx);
	if (switched && ctx->selected)
		ctx->totals.software[PMCNODE_SW_CONTEXT_SWITCHES]++;
	if (ctx->config->flags & PMCNODE_START_PROFILE)
		ctx->ran_ns += local_clock() - ctx->entered_ns;
	ctx->cpu = -1;
	raw_spin_unlock(&ctx->lock);
}

static void enter(struct cpu_switch *cpu, struct task_struct *task, bool switched)
{
	struct thread_context *ctx;

	hash_for_each_possible_rcu_notrace(running, ctx, hash, (unsigned long)task) {
		if (ctx->task != task)
			continue;
		raw_spin_lock(&ctx->lock);
		if (ctx->state) {
			ctx->cpu = smp_processor_id();
			if (ctx->config->flags & PMCNODE_START_PROFILE)
				ctx->entered_ns = local_clock();
			WRITE_ONCE(cpu->ctx, ctx);
			cpu->load_due = switched && ctx->config->counts;
			if (cpu->load_due)
				irq_work_queue(&cpu->work);
			else
				load(ctx);
		}
		raw_spin_unlock(&ctx->lock);
		return;
	}
}

void switch_tasks(struct task_struct *next)
{
	struct cpu_switch *cpu = this_cpu_ptr(&cpu_switches);

	if (cpu->ctx)
		leave(cpu, true);
	enter(cpu, next, true);
}

/* Any context, an NMI too. The work runs before the thread does again. */
void switch_note_msr_write(u32 msr)
{
	struct cpu_switch *cpu = this_cpu_ptr(&cpu_switches);

	if (READ_ONCE(cpu->ctx) && counters_note_write(msr))
		irq_work_queue(&cpu->work);
}

static bool needs_reload(struct thread_context *ctx)
{
	if (!ctx->loaded)
		return ctx->starved;
	return counters_check(anchor_counter(&ctx->anchor));
}

static void load_or_check(struct irq_work *work)
{
	struct cpu_switch *cpu = container_of(work, struct cpu_switch, work);
	struct thread_context *ctx = cpu->ctx;

	if (!ctx)
		return;
	raw_spin_lock(&ctx->lock);
	if (cpu->load_due || needs_reload(ctx)) {
		cpu->load_due = false;
		unload(ctx);
		load(ctx);
	}
	raw_spin_unlock(&ctx->lock);
}

static void reload_here(void *task)
{
	struct cpu_switch *cpu = this_cpu_ptr(&cpu_switches);

	if (current != task)
		return;
	if (cpu->ctx)
		leave(cpu, false);
	enter(cpu, task, false);
}

/*
 * Add up and check a thread's counters, and load what is due now. If it is off
 * its CPU, or leaves before the call arrives, its next switch does that.
 */
void switch_reload(struct thread_context *ctx)
{
	int cpu;

	raw_spin_lock_irq(&ctx->lock);
	cpu = ctx->cpu;
	raw_spin_unlock_irq(&ctx->lock);
	if (cpu >= 0)
		smp_call_function_single(cpu, reload_here, ctx->task, true);
	ctx->reloaded_ns = ktime_get_ns();
}

void switch_add(struct thread_context *ctx)
{
	spin_lock(&running_lock);
	hash_add_rcu(running, &ctx->hash, (unsigned long)ctx->task);
	spin_unlock(&running_lock);
	/* Either its next switch finds the entry, or we see where it runs. */
	smp_mb();
	smp_call_function_single(task_cpu(ctx->task), reload_here, ctx->task, true);
}

/* On return, no CPU has the context, and none will take it again. */
void switch_remove(struct thread_context *ctx)
{
	context_shut(ctx);
	spin_lock(&running_lock);
	hash_del_rcu(&ctx->hash);
	spin_unlock(&running_lock);
	switch_reload(ctx);
}

/* Threads are frozen in a suspend, so no set is loaded while MSRs are lost. */
static int on_power_event(struct notifier_block *block, unsigned long event,
			  void *data)
{
	bool going_down = event == PM_SUSPEND_PREPARE ||
			  event == PM_HIBERNATION_PREPARE ||
			  event == PM_RESTORE_PREPARE;

	WRITE_ONCE(clock_breaks, (clock_breaks | 1) + 1 + going_down);
	return NOTIFY_OK;
}

static struct notifier_block power_notifier = {
	.notifier_call = on_power_event,
};

int __init pmcnode_switch_init(void)
{
	int cpu;

	/* A pointer in a module's per-CPU initialiser would not be relocated. */
	for_each_possible_cpu(cpu)
		per_cpu(cpu_switches, cpu).work = IRQ_WORK_INIT_HARD(load_or_check);
	return register_pm_notifier(&power_notifier);
}

void pmcnode_switch_exit(void)
{
	int cpu;

	unregister_pm_notifier(&power_notifier);
	for_each_possible_cpu(cpu)
		irq_work_sync(&per_cpu(cpu_switches, cpu).work);
}
