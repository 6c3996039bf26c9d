// SPDX-License-Identifier: GPL-2.0
// settings: guest= core=
/*
 * Fail each allocation and each MSR access of each step of a program's life in
 * turn. The step gives an errno and changes nothing, or gets by without; and
 * what is reported afterwards is right or marked. kmemleak looks for leaks.
 */

#include <fcntl.h>

#include "live/order.h"
#include "support/fixture.h"

#define FAIL_NTH	"/proc/thread-self/fail-nth"
#define FAIL_FUNCTION	"/sys/kernel/debug/fail_function/"

struct scene {
	struct raw raw;
	struct job job;
	struct job watch;
	void *window;
};

static int map(struct scene *scene, void *address, size_t size, int protection,
	       uint64_t offset)
{
	void *memory = mmap(NULL, size, protection, MAP_SHARED, scene->raw.fd, offset);

	memcpy(address, &memory, sizeof(memory));
	return memory == MAP_FAILED ? -errno : 0;
}

static int do_open(struct scene *scene)
{
	scene->raw.fd = open(PMCNODE_DEVICE, O_RDWR);
	return scene->raw.fd < 0 ? -errno : 0;
}

static int do_map_slots(struct scene *scene)
{
	return map(scene, &scene->raw.slots, slots_size(), PROT_READ, 0);
}

static int do_map_state(struct scene *scene)
{
	return map(scene, &scene->raw.state, PMCNODE_PAGE_SIZE, PROT_READ,
		   PMCNODE_OFF_WINDOW);
}

static int do_map_records(struct scene *scene)
{
	return map(scene, &scene->raw.records, PMCNODE_RECORDS_SIZE,
		   PROT_READ | PROT_WRITE, 2 * PMCNODE_OFF_WINDOW);
}

static int do_register(struct scene *scene)
{
	return CALL(scene->raw.fd, PMCNODE_REGISTER, register, .name = "program",
		    .layout = PMCNODE_LAYOUT, .slots = ADDRESS(scene->raw.slots));
}

static int do_add_node(struct scene *scene)
{
	return CALL(scene->raw.fd, PMCNODE_ADD_NODE, add_node, .name = "node");
}

static int do_attach(struct scene *scene)
{
	return CALL(scene->raw.fd, PMCNODE_ATTACH, attach, .name = "thread",
		    .state = ADDRESS(scene->raw.state),
		    .records = ADDRESS(scene->raw.records));
}

static int do_start(struct scene *scene)
{
	return job_issue(&scene->job);
}

static int do_watch(struct scene *scene)
{
	return job_issue(&scene->watch);
}

static int do_list(struct scene *scene)
{
	struct pmcnode_track_info tracks[4];

	return CALL(job_fd(&scene->job), PMCNODE_LIST, list, .of = scene->job.id,
		    .what = PMCNODE_LIST_TRACKS, .entries = ADDRESS(tracks),
		    .entry_size = sizeof(*tracks), .capacity = ARRAY_SIZE(tracks));
}

static int do_show(struct scene *scene)
{
	return CALL(job_fd(&scene->job), PMCNODE_MAP, map,
		    .measurement = scene->job.id, .window = ADDRESS(scene->window));
}

static int do_clear(struct scene *scene)
{
	return CALL(job_fd(&scene->job), PMCNODE_CLEAR, clear, .baseline_size = 1,
		    .measurement = scene->job.id, .baseline = ADDRESS(scene));
}

static int do_detach(struct scene *scene)
{
	return CALL(scene->raw.fd, PMCNODE_DETACH, detach);
}

static int do_stop(struct scene *scene)
{
	return CALL(job_fd(&scene->job), PMCNODE_STOP, stop,
		    .measurement = scene->job.id);
}

static const struct step {
	const char *name;
	int (*run)(struct scene *scene);
} steps[] = {
	{ "open", do_open },
	{ "mmap of the slots", do_map_slots },
	{ "mmap of the state", do_map_state },
	{ "mmap of the records", do_map_records },
	{ "REGISTER", do_register },
	{ "ADD_NODE", do_add_node },
	{ "ATTACH", do_attach },
	{ "START of a watch", do_watch },
	{ "START", do_start },
	{ "ADD_NODE while measuring", do_add_node },
	{ "LIST", do_list },
	{ "MAP", do_show },
	{ "CLEAR", do_clear },
	{ "DETACH", do_detach },
	{ "ATTACH while measuring", do_attach },
	{ "STOP", do_stop },
};

/* All that a step could change and an operator can see. */
struct census {
	struct pmcnode_info info;
	struct pmcnode_program_info program;
	int baseline;
};

static struct census take_census(struct scene *scene)
{
	int fd = job_fd(&scene->job);

	return (struct census){
		.info = module_info(),
		.program = find_program(fd, getpid()),
		.baseline = count_listed(fd, PMCNODE_LIST_BASELINE, scene->job.id),
	};
}

static bool same_census(const struct census *a, const struct census *b)
{
	return !memcmp(&a->info, &b->info, sizeof(a->info)) &&
	       !memcmp(&a->program, &b->program, sizeof(a->program)) &&
	       a->baseline == b->baseline;
}

/**
 * struct injector - a kind of failure
 * @err: what a step returns for it
 * @arm: fail the Nth from now
 * @disarm: returns whether that one was reached
 */
struct injector {
	int err;
	void (*arm)(unsigned int nth);
	bool (*disarm)(void);
};

static int fail_nth = -1;

/* Through a file that is open already, since an open would allocate. */
static void arm_allocation(unsigned int nth)
{
	char text[16];

	check(write(fail_nth, text, sprintf(text, "%u", nth)) > 0);
}

static bool disarm_allocation(void)
{
	char text[16] = {};

	while (pread(fail_nth, text, sizeof(text) - 1, 0) < 0)
		check(errno == EFAULT);
	while (write(fail_nth, "0", 1) < 0)
		check(errno == EFAULT);
	/* Those two calls may have used it up themselves, harmlessly. */
	return text[0] == '0';
}

/* Not fail-nth, which passes over interrupts and other CPUs. */
static void arm_msr(unsigned int nth)
{
	write_number(FAIL_FUNCTION "space", nth);
	write_number(FAIL_FUNCTION "times", 1);
}

static bool disarm_msr(void)
{
	bool reached = !read_number(FAIL_FUNCTION "times");

	write_number(FAIL_FUNCTION "times", 0);
	return reached;
}

static void prepare(struct scene *scene, const struct step *step)
{
	static const struct pmcnode_selector thread = { .name = "thread" };

	if (step->run != do_start && step->run != do_watch)
		return;
	scene->job.threads = &thread;
	job_prepare(&scene->job);
	scene->job.start.note = ADDRESS(scene);
	scene->job.start.note_size = 1;
	job_prepare(&scene->watch);
}

/* Return: 1 if the step failed, 0 if it got by, or -1 if it has no Nth. */
static int run_failing(struct scene *scene, const struct step *step,
		       const struct injector *injector, unsigned int nth)
{
	struct census before = take_census(scene), after;
	bool reached;
	int err;

	injector->arm(nth);
	err = step->run(scene);
	reached = injector->disarm();
	if (!err)
		return reached - 1;

	insist(reached && (err == injector->err || err == -EFAULT),
	       "%s, failure %u: %s", step->name, nth, strerror(-err));
	after = take_census(scene);
	if (same_census(&before, &after))
		insist(!step->run(scene), "%s does not work after failure %u",
		       step->name, nth);
	else if (err != -EFAULT)
		insist(false, "%s, failure %u: not rolled back", step->name, nth);
	/* Else the answer could not be written, which only its caller can cause. */
	else if (step->run == do_start)
		scene->job.id = after.program.measurement;
	return 1;
}

static int live_once(const struct step *failing, const struct injector *injector,
		     unsigned int nth)
{
	struct scene scene = {
		.job = { .sets = "fib", .software = ALL_SOFTWARE, .cpus = all_cpus(),
			 .flags = PMCNODE_START_HISTOGRAM },
		.watch = { .sets = "i", .flags = PMCNODE_START_WATCH },
	};
	int outcome = -1;

	if (!(pmu_of(0).out_fixed & 1))
		scene.job.sets++;
	scene.window = map_window(job_fd(&scene.job), PMCNODE_BANK_SIZE, PROT_READ);
	for (const struct step *step = steps; step < steps + ARRAY_SIZE(steps); step++) {
		prepare(&scene, step);
		if (step == failing)
			outcome = run_failing(&scene, step, injector, nth);
		else
			insist(!step->run(&scene), "%s, after failure %u of %s: %m",
			       step->name, nth, failing->name);
	}
	munmap(scene.window, PMCNODE_BANK_SIZE);
	job_close(&scene.watch);
	job_close(&scene.job);
	raw_close(&scene.raw);
	check(module_is_idle());
	return outcome;
}

static void expect_recovery(void)
{
	struct worker *worker = worker_thread("worker", 0, 100);
	struct job job = { .sets = every_counter() };

	job_start(&job);
	worker_run(worker, 10);
	expect_worker(&job, worker, 10);
	job_close(&job);
	expect_perf_works(0);
}

static void sweep(const struct injector *injector)
{
	unsigned int points = 0, errors = 0, nth;
	int outcome;

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		for (nth = 1; (outcome = live_once(&steps[i], injector, nth)) >= 0; nth++)
			errors += outcome;
		note("%s: %u", steps[i].name, nth - 1);
		points += nth - 1;
	}
	note("%u failures, of which %u gave an errno", points, errors);
	check(errors > 10);
	expect_recovery();
}

static void inject_into_allocations(void)
{
	need_file(FAIL_NTH, "this kernel has no fault injection");
	change_setting("/sys/kernel/debug/failslab/ignore-gfp-wait", "N");
	change_setting("/sys/kernel/debug/failslab/verbose", "0");
	change_setting("/sys/kernel/debug/fail_page_alloc/ignore-gfp-wait", "N");
	change_setting("/sys/kernel/debug/fail_page_alloc/ignore-gfp-highmem", "N");
	change_setting("/sys/kernel/debug/fail_page_alloc/min-order", "0");
	change_setting("/sys/kernel/debug/fail_page_alloc/verbose", "0");
	change_setting("/sys/kernel/debug/fail_usercopy/verbose", "0");
	fail_nth = open(FAIL_NTH, O_RDWR);
	check(fail_nth >= 0);
}

TEST_F_TIMEOUT(module, each_allocation_fails_in_turn, 1000)
{
	inject_into_allocations();
	sweep(&(struct injector){ -ENOMEM, arm_allocation, disarm_allocation });
}

/* Return: as run_failing(). The parent's @watch is on, through a file that we share. */
static int register_failing(struct job *watch, unsigned int nth)
{
	int err, fd = job_fd(watch), owned = count_listed(fd, PMCNODE_LIST_OWNED, 0);
	struct scene scene = {};
	bool reached;

	raw_map(&scene.raw);
	arm_allocation(nth);
	err = do_register(&scene);
	reached = disarm_allocation();
	if (err) {
		insist(reached && (err == -ENOMEM || err == -EFAULT), "failure %u: %s", nth,
		       strerror(-err));
		insist(!find_program(fd, getpid()).id && module_info().out_nr_counting == 1 &&
		       count_listed(fd, PMCNODE_LIST_OWNED, 0) == owned,
		       "failure %u: not rolled back", nth);
		check(!do_register(&scene));
	}
	check(find_program(fd, getpid()).running);
	check(count_listed(fd, PMCNODE_LIST_OWNED, 0) == owned + 1);
	raw_close(&scene.raw);
	return err ? 1 : reached - 1;
}

TEST_F(module, each_allocation_of_a_watched_register_fails_in_turn)
{
	struct job watch = { .sets = "i", .flags = PMCNODE_START_WATCH };
	unsigned int errors = 0;
	pid_t program;
	int outcome;

	need_file(FAIL_NTH, "this kernel has no fault injection");
	job_start(&watch);
	program = spawn();
	if (!program) {
		inject_into_allocations();
		for (unsigned int nth = 1; (outcome = register_failing(&watch, nth)) >= 0; nth++)
			errors += outcome;
		/* The program, its graph and its measurement, at least. */
		insist(errors >= 3, "only %u failures gave an errno", errors);
		_exit(0);
	}
	reap(program);
}

/* Return: whether the Nth was reached. @unmeasured counts programs that ran on so. */
static bool order_failing(unsigned int nth, bool while_placing, unsigned int *unmeasured)
{
	struct job order = { .sets = "i", .flags = PMCNODE_START_WATCH | PMCNODE_START_PERSIST };
	struct scene scene = {};
	bool reached;
	int err;

	job_prepare(&order);
	order.start.program_name = ADDRESS("program");
	raw_map(&scene.raw);
	if (while_placing)
		check(!do_register(&scene) && !do_add_node(&scene) && !do_attach(&scene));
	else
		check(!job_issue(&order));
	arm_allocation(nth);
	err = while_placing ? job_issue(&order) : do_register(&scene);
	reached = disarm_allocation();
	insist(!err || err == -ENOMEM || err == -EFAULT, "failure %u gave %d", nth, err);
	*unmeasured += !err && !find_program(job_fd(&order), getpid()).running;

	/* Only the last copy can fail once the order stands. */
	if (count_listed(job_fd(&order), PMCNODE_LIST_ORDERS, 0)) {
		g_autoptr(GArray) orders = device_orders(order.device, NULL);

		check(!while_placing || err != -ENOMEM);
		check(measurement_stop(order.device, order_at(orders, 0)->id, NULL));
	}
	check(module_is_idle());
	job_close(&order);
	raw_close(&scene.raw);
	return reached;
}

TEST_F_TIMEOUT(module, each_allocation_of_a_standing_order_fails_in_turn, 1000)
{
	inject_into_allocations();
	for (int while_placing = 0; while_placing <= 1; while_placing++) {
		unsigned int nth = 1, unmeasured = 0;

		while (order_failing(nth, while_placing, &unmeasured))
			nth++;
		EXPECT_GT(unmeasured, 0);
	}
}

static void inject_into(const char *function)
{
	g_autofree char *path = g_strdup_printf(FAIL_FUNCTION "%s/retval", function);
	g_autofree char *value = g_strdup_printf("%#lx", (long)-EIO);

	check(!try_write(FAIL_FUNCTION "inject", function) && !try_write(path, value));
}

static void inject_into_msr_accesses(void)
{
	need_file(FAIL_FUNCTION "inject", "this kernel cannot fail a function");
	need_pmu();
	change_setting(FAIL_FUNCTION "times", "0");
	change_setting(FAIL_FUNCTION "verbose", "0");
	change_setting(FAIL_FUNCTION "probability", "100");
	check(!try_write(FAIL_FUNCTION "inject", "\n"));
	inject_into("pmcnode_read_msr");
	inject_into("pmcnode_write_msr");
}

TEST_F_TIMEOUT(module, each_msr_access_of_an_ioctl_fails_in_turn, 1000)
{
	inject_into_msr_accesses();
	sweep(&(struct injector){ -EIO, arm_msr, disarm_msr });
	check(!try_write(FAIL_FUNCTION "inject", "\n"));
}

TEST_F(module, each_msr_access_of_a_switch_fails_in_turn)
{
	struct worker *worker = worker_thread("worker", CPU(0), 1000);
	struct job job = { .sets = every_counter() };
	unsigned int nth, lost = 0;

	inject_into_msr_accesses();
	pin(0, CPU(0));
	for (nth = 1; nth <= 60; nth++) {
		job_start(&job);
		worker_run(worker, 5);
		arm_msr(nth);
		worker_hold(worker);
		worker_release(worker);
		disarm_msr();
		worker_run(worker, 5);
		expect_true_counts(&job, worker);
		if (thread_named(&job, "worker")->lost)
			lost++;
		else
			expect_worker(&job, worker, 11);
		job_stop(&job);
		expect_counters_wiped(0);
	}
	note("%u of %u runs were marked as lost", lost, nth - 1);
	EXPECT_GT(lost, 10);
	check(!try_write(FAIL_FUNCTION "inject", "\n"));
	expect_recovery();
}

TEST_HARNESS_MAIN
