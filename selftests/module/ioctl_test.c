// SPDX-License-Identifier: GPL-2.0
/* Every ioctl and mapping refuses what is short, unknown or out of range. */

#include "support/fixture.h"

#define SIZE_OF(type)	sizeof(struct pmcnode_##type)
#define REQUEST(number, type)	{ #number, number, SIZE_OF(type), SIZE_OF(type) }
#define GROWN(number, type, first_size)	{ #number, number, SIZE_OF(type), first_size }

static const struct request_size {
	const char *name;
	unsigned long number;
	uint32_t size;
	uint32_t first_size;
} requests[] = {
	REQUEST(PMCNODE_GET_INFO, info),
	GROWN(PMCNODE_GET_PMU, pmu, FIRST_PMU_SIZE),
	REQUEST(PMCNODE_REGISTER, register),
	REQUEST(PMCNODE_ADD_NODE, add_node),
	GROWN(PMCNODE_ATTACH, attach, offsetof(struct pmcnode_attach, tid)),
	REQUEST(PMCNODE_MISSED, missed),
	REQUEST(PMCNODE_DETACH, detach),
	GROWN(PMCNODE_START, start, FIRST_START_SIZE),
	REQUEST(PMCNODE_STOP, stop),
	REQUEST(PMCNODE_CLEAR, clear),
	REQUEST(PMCNODE_LIST, list),
	GROWN(PMCNODE_GET_MEASUREMENT, measurement,
	      offsetof(struct pmcnode_measurement, out_spike_clocks)),
	GROWN(PMCNODE_MAP, map, offsetof(struct pmcnode_map, flags)),
	REQUEST(PMCNODE_OPEN_OBJECT, open_object),
};

/* An argument of @size bytes, all zero but for a last byte of @tail. */
static int call_sized(int fd, unsigned long number, uint32_t size, uint8_t tail)
{
	uint32_t words[2 * PMCNODE_PAGE_SIZE / 4] = { size };

	if (tail)
		((uint8_t *)words)[size - 1] = tail;
	return call(fd, number, words);
}

TEST_F(module, arguments_may_grow_but_not_shrink)
{
	int fd = open_device();

	for (size_t i = 0; i < ARRAY_SIZE(requests); i++) {
		unsigned long number = requests[i].number;
		uint32_t size = requests[i].size, first = requests[i].first_size;

		insist(call_sized(fd, number, 0, 0) == -EINVAL &&
		       call_sized(fd, number, first - 1, 0) == -EINVAL &&
		       call_sized(fd, number, first, 0) ==
		       call_sized(fd, number, size, 0) &&
		       call_sized(fd, number, size + 8, 0) ==
		       call_sized(fd, number, size, 0) &&
		       call_sized(fd, number, size + 8, 1) == -E2BIG &&
		       call_sized(fd, number, PMCNODE_PAGE_SIZE + 1, 0) == -E2BIG &&
		       call(fd, number, NULL) == -EFAULT, "%s", requests[i].name);
	}
}

#define UNTOUCHED	0xa5

static bool is_filled(const void *memory, size_t from, size_t to, uint8_t byte)
{
	while (from < to)
		if (((const uint8_t *)memory)[from++] != byte)
			return false;
	return true;
}

TEST_F(module, an_older_caller_learns_of_the_pmu_what_fits)
{
	struct pmcnode_pmu old = { .size = FIRST_PMU_SIZE }, whole = pmu_of(0);

	memset((char *)&old + FIRST_PMU_SIZE, UNTOUCHED, sizeof(old) - FIRST_PMU_SIZE);
	ASSERT_EQ(0, call(open_device(), PMCNODE_GET_PMU, &old));
	whole.size = FIRST_PMU_SIZE;
	EXPECT_EQ(0, memcmp(&old, &whole, FIRST_PMU_SIZE));
	EXPECT_TRUE(is_filled(&old, FIRST_PMU_SIZE, sizeof(old), UNTOUCHED));
	/* It knows nothing of taken counters, so none may be offered. */
	EXPECT_EQ(0, ((uint64_t)old.out_fixed << 32 | old.out_general) &
		     (whole.out_watchdog | whole.out_pinned | whole.out_firmware |
		      whole.out_broken));
}

TEST_F(module, an_older_caller_starts_with_no_constraints)
{
	struct worker *worker = worker_thread("worker", 0, 100);
	struct job job = { .sets = "ib" };

	job_prepare(&job);
	job.start.extras = -4096L;
	EXPECT_EQ(-EFAULT, job_issue(&job));
	job.start.size = offsetof(struct pmcnode_start, extras);
	job.start.constraints = -4096L;
	EXPECT_EQ(-EFAULT, job_issue(&job));
	job.start.size = FIRST_START_SIZE;
	ASSERT_EQ(0, job_issue(&job));
	EXPECT_EQ(-4096L, job.start.constraints);
	worker_run(worker, 10);
	expect_worker(&job, worker, 10);
}

static int list_two_threads(struct job *job, void *entries, uint32_t entry_size)
{
	return CALL(job_fd(job), PMCNODE_LIST, list, .what = PMCNODE_LIST_TRACKS, .of = job->id,
		    .entries = ADDRESS(entries), .entry_size = entry_size, .capacity = 2);
}

TEST_F(module, threads_are_listed_in_entries_of_the_callers_size)
{
	const uint32_t ours = SIZE_OF(track_info);
	const uint32_t sizes[] = { FIRST_TRACK_INFO_SIZE, ours, ours + 8 };
	struct job job = { .flags = PMCNODE_START_FOLD };
	char entries[3 * sizeof(struct pmcnode_track_info)];

	worker_thread("one", 0, 100);
	worker_thread("two", 0, 100);
	job_start(&job);
	job_stop(&job);
	EXPECT_EQ(PMCNODE_START_FOLD, job_info(&job).out_flags);
	EXPECT_EQ(-EINVAL, list_two_threads(&job, entries, FIRST_TRACK_INFO_SIZE - 1));
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		memset(entries, UNTOUCHED, sizeof(entries));
		ASSERT_EQ(0, list_two_threads(&job, entries, sizes[i]));
		for (int n = 0; n < 2; n++) {
			struct pmcnode_track_info whole = job_track(&job, n);
			const char *entry = entries + n * sizes[i];

			EXPECT_STREQ(n ? "two" : "one", whole.name);
			EXPECT_EQ(0, memcmp(entry, &whole, MIN(sizes[i], ours)));
			EXPECT_TRUE(is_filled(entry, ours, sizes[i], 0));
		}
		EXPECT_TRUE(is_filled(entries, 2 * sizes[i], sizeof(entries), UNTOUCHED));
	}
}

/* The event's own counter is taken, so the start needs another that is allowed. */
TEST_F(module, an_event_moves_only_as_its_constraint_allows)
{
	uint32_t allowed[PMCNODE_MAX_CORE_TYPES][PMCNODE_MAX_COUNTERS] = {};
	struct worker *worker = worker_thread("worker", CPU(0), 100);
	struct job job = { .sets = "b" };
	uint32_t free;

	job_prepare(&job);
	job.start.constraints = ADDRESS(allowed);
	perf_pin(0, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, true);
	free = pmu_of(0).out_general;
	if (job.start.nr_sets > 1 || free & 1U << job.compiled->counters->index)
		skip_test("perf did not take the event's counter");
	EXPECT_EQ(-EBUSY, job_issue(&job));
	/* Counters that are taken, or that do not exist, are of no use. */
	allowed[0][0] = ~free;
	EXPECT_EQ(-EBUSY, job_issue(&job));
	allowed[0][0] = 1U << g_bit_nth_msf(free, -1);
	ASSERT_EQ(0, job_issue(&job));
	worker_run(worker, 10);
	expect_worker(&job, worker, 10);
}

TEST_F(module, unknown_commands)
{
	struct pmcnode_info info = { .size = sizeof(info) };
	int fd = open_device();

	EXPECT_EQ(-ENOTTY, call(fd, PMCNODE_GET_INFO - 1, &info));
	EXPECT_EQ(-ENOTTY, call(fd, PMCNODE_MISSED + 1, &info));
	EXPECT_EQ(-ENOTTY, call(fd, _IOR(PMCNODE_TYPE, 0x40, int), &info));
	EXPECT_EQ(-EINVAL, CALL(fd, PMCNODE_GET_PMU, pmu, .cpu = UINT32_MAX));
	EXPECT_EQ(-EINVAL, CALL(fd, PMCNODE_GET_PMU, pmu,
				.cpu = module_info().out_nr_cpus));
}

static int register_at(int fd, const void *slots, uint32_t layout)
{
	return CALL(fd, PMCNODE_REGISTER, register, .layout = layout,
		    .slots = ADDRESS(slots), .name = "raw");
}

static int attach_at(int fd, const void *state, const void *records)
{
	return CALL(fd, PMCNODE_ATTACH, attach, .state = ADDRESS(state),
		    .records = ADDRESS(records), .name = "thread");
}

TEST_F(module, a_program_registers_once_and_in_order)
{
	struct raw raw, other;

	raw_map(&raw);
	raw_map(&other);
	EXPECT_EQ(-ESRCH, CALL(raw.fd, PMCNODE_ADD_NODE, add_node, .name = "node"));
	EXPECT_EQ(-ESRCH, attach_at(raw.fd, raw.state, raw.records));
	EXPECT_EQ(-ESRCH, CALL(raw.fd, PMCNODE_DETACH, detach));
	EXPECT_EQ(-EPROTO, register_at(raw.fd, raw.slots, PMCNODE_LAYOUT + 1));
	EXPECT_EQ(-EINVAL, register_at(raw.fd, raw.state, PMCNODE_LAYOUT));
	EXPECT_EQ(-EINVAL, register_at(raw.fd, other.slots, PMCNODE_LAYOUT));
	ASSERT_EQ(0, register_at(raw.fd, raw.slots, PMCNODE_LAYOUT));
	EXPECT_EQ(-EEXIST, register_at(raw.fd, raw.slots, PMCNODE_LAYOUT));
	EXPECT_EQ(-EEXIST, register_at(other.fd, other.slots, PMCNODE_LAYOUT));
}

TEST_F(module, a_register_that_is_refused_under_a_watch_changes_nothing)
{
	struct job watch = { .flags = PMCNODE_START_WATCH };
	int fd = job_fd(&watch);
	struct raw raw, other;
	pid_t program;

	watch.sets = pmu_of(0).out_version ? "i" : NULL;
	job_start(&watch);
	program = spawn();
	if (!program) {
		uint32_t counting = module_info().out_nr_counting;

		raw_map(&raw);
		raw_map(&other);
		check(register_at(raw.fd, other.slots, PMCNODE_LAYOUT) == -EINVAL);
		check(register_at(raw.fd, NULL, PMCNODE_LAYOUT) == -EINVAL);
		check(!find_program(fd, getpid()).id && !count_listed(fd, PMCNODE_LIST_OWNED, 0));
		check(module_info().out_nr_counting == counting);
		check(!register_at(raw.fd, raw.slots, PMCNODE_LAYOUT));

		/* This one fails last of all, when its measurement has begun. */
		counting = module_info().out_nr_counting;
		check(register_at(other.fd, other.slots, PMCNODE_LAYOUT) == -EEXIST);
		check(module_info().out_nr_counting == counting);
		check(find_program(fd, getpid()).running);
		_exit(0);
	}
	reap(program);
	EXPECT_EQ(1, count_listed(fd, PMCNODE_LIST_OWNED, 0));
}

TEST_F(module, a_thread_needs_its_own_windows)
{
	struct raw raw, other;

	raw_register(&raw);
	raw_map(&other);
	EXPECT_EQ(-EINVAL, attach_at(raw.fd, raw.records, raw.state));
	EXPECT_EQ(-EINVAL, attach_at(raw.fd, raw.state, other.records));
	EXPECT_EQ(-EINVAL, attach_at(raw.fd, raw.slots, raw.records));
	EXPECT_EQ(-EINVAL, attach_at(raw.fd, shared_memory(4096), raw.records));
	EXPECT_EQ(-EINVAL, attach_at(raw.fd, raw.state, raw.records + 4096));
	EXPECT_EQ(-EINVAL, attach_at(raw.fd, (void *)-4096L, raw.records));
	ASSERT_EQ(0, attach_at(raw.fd, raw.state, raw.records));
	EXPECT_EQ(-EEXIST, attach_at(raw.fd, raw.state, raw.records));
	EXPECT_EQ(-ENOENT, CALL(raw.fd, PMCNODE_DETACH, detach, .index = 1));
	EXPECT_EQ(0, CALL(raw.fd, PMCNODE_DETACH, detach, .index = 0));
}

TEST_F(module, missed_nodes_are_listed_once_and_until_a_clear)
{
	struct job job = {};
	struct raw raw;

	raw_register(&raw);
	ASSERT_EQ(0, CALL(raw.fd, PMCNODE_ADD_NODE, add_node, .name = "node"));
	EXPECT_EQ(0, CALL(raw.fd, PMCNODE_MISSED, missed));
	job_start(&job);
	EXPECT_EQ(0, job_read(&job)->missed_nodes->len);
	EXPECT_EQ(-ESRCH, CALL(job_fd(&job), PMCNODE_MISSED, missed));
	EXPECT_EQ(-ENOENT, CALL(raw.fd, PMCNODE_MISSED, missed, .node = 1));
	EXPECT_EQ(0, CALL(raw.fd, PMCNODE_MISSED, missed));
	EXPECT_EQ(0, CALL(raw.fd, PMCNODE_MISSED, missed));
	ASSERT_EQ(1, job_read(&job)->missed_nodes->len);
	EXPECT_STREQ("node", job.result->missed_nodes->pdata[0]);
	job_clear(&job);
	EXPECT_EQ(0, job_read(&job)->missed_nodes->len);
}

TEST_F(module, a_name_is_not_empty_and_ends)
{
	struct pmcnode_add_node node = { .size = sizeof(node) };
	struct raw raw;

	raw_register(&raw);
	EXPECT_EQ(-EINVAL, call(raw.fd, PMCNODE_ADD_NODE, &node));
	memset(node.name, 'x', sizeof(node.name));
	EXPECT_EQ(-EINVAL, call(raw.fd, PMCNODE_ADD_NODE, &node));
	node.name[sizeof(node.name) - 1] = '\0';
	EXPECT_EQ(0, call(raw.fd, PMCNODE_ADD_NODE, &node));
}

/* A good start with one thing changed. */
#define REFUSED(err, ...) do {						\
	job_prepare(&job);						\
	__VA_ARGS__;							\
	EXPECT_EQ(-(err), job_issue(&job));				\
	EXPECT_TRUE(module_is_idle());					\
} while (0)

TEST_F(module, a_start_out_of_range)
{
	struct pmcnode_selector backwards = { .first = 2, .last = 1 };
	struct job job = {};
	struct pmcnode_start *start = &job.start;
	uint8_t cpus[4096] = { [4095] = 1 };

	attach_self("main");
	REFUSED(EOPNOTSUPP, start->flags = 1U << 31);
	REFUSED(EINVAL, start->flags = PMCNODE_START_KEEP);
	REFUSED(EOPNOTSUPP, start->software_mask = ALL_SOFTWARE + 1);
	REFUSED(EINVAL, start->flags = PMCNODE_START_WATCH);
	REFUSED(EINVAL, start->reserved = 1);
	REFUSED(EINVAL, start->sample = 0);
	REFUSED(EINVAL, start->sample = PMCNODE_MAX_SAMPLE + 1);
	REFUSED(EINVAL, start->rotate_ns = PMCNODE_MIN_ROTATE_NS - 1);
	REFUSED(EINVAL, start->rotate_ns = PMCNODE_MAX_ROTATE_NS + 1);
	REFUSED(EINVAL, start->nr_sets = PMCNODE_MAX_SETS + 1);
	REFUSED(EINVAL, start->nr_selectors = PMCNODE_MAX_SELECTORS + 1);
	REFUSED(EINVAL, start->note_size = PMCNODE_MAX_NOTE + 1);
	REFUSED(EINVAL, start->cpus_size = UINT32_MAX);
	REFUSED(EINVAL, start->cpus_size = 1);
	REFUSED(EINVAL, start->spike_clocks = 1);
	REFUSED(EINVAL, start->cpus = ADDRESS(cpus), start->cpus_size = sizeof(cpus));
	REFUSED(EINVAL, start->selectors = ADDRESS(&backwards), start->nr_selectors = 1);
	REFUSED(EFAULT, start->nr_selectors = 1);
	REFUSED(EFAULT, start->note_size = 1);
	REFUSED(EFAULT, start->sets = -4096L, start->nr_sets = 1);
	REFUSED(ESRCH, start->program = UINT64_MAX);
	job_start(&job);
}

TEST_F(module, a_set_out_of_range)
{
	struct job job = { .sets = "ib" };
	struct pmcnode_set *set = job.compiled;
	struct pmcnode_counter *counter = set->counters;

	attach_self("main");
	REFUSED(EOPNOTSUPP, set->flags = PMCNODE_SET_METRICS << 1);
	REFUSED(EOPNOTSUPP, set->core_type = 0x77);
	REFUSED(EINVAL, set->reserved = 1);
	REFUSED(EINVAL, set->nr_counters = PMCNODE_MAX_COUNTERS + 1);
	REFUSED(EINVAL, set->nr_counters = 1);
	REFUSED(EINVAL, counter[1].index = counter[0].index);
	REFUSED(EINVAL, counter->modes = 0);
	REFUSED(EOPNOTSUPP, counter->modes = PMCNODE_COUNT_PAIR << 1);
	REFUSED(EOPNOTSUPP, counter->index = 15);
	REFUSED(EOPNOTSUPP, counter->index = 64);
	REFUSED(EOPNOTSUPP, counter->index = PMCNODE_FIXED | 16);
	REFUSED(EOPNOTSUPP, counter->index = 1U << 29);
	REFUSED(EOPNOTSUPP, counter->index = pmu_of(0).out_anchor);
	job_start(&job);
}

/* Above all the interrupt, pin control and any-thread bits. */
TEST_F(module, select_bits_are_allow_listed)
{
	const uint64_t always = 0xff84ffff, perhaps = 0xff0f00000000;
	uint64_t allowed = pmu_of(0).out_select_mask;
	struct job job = { .sets = "i" };

	need_pmu();
	attach_self("main");
	EXPECT_EQ(always, allowed & ~perhaps);
	for (int bit = 0; bit < 64; bit++)
		if (!(allowed >> bit & 1))
			REFUSED(EOPNOTSUPP, job.compiled->counters->select |= 1ULL << bit);
}

TEST_F(module, readers_out_of_range)
{
	struct job job = {};
	int fd = job_fd(&job);
	uint64_t window = ADDRESS(map_window(fd, PMCNODE_BANK_SIZE, PROT_READ));
	uint64_t writable = ADDRESS(map_window(fd, PMCNODE_BANK_SIZE, PROT_WRITE));

	attach_self("main");
	job_start(&job);
	EXPECT_EQ(-EINVAL, CALL(fd, PMCNODE_STOP, stop, .reserved = 1));
	EXPECT_EQ(-ESRCH, CALL(fd, PMCNODE_STOP, stop, .measurement = UINT64_MAX));
	EXPECT_EQ(-ESRCH, CALL(fd, PMCNODE_CLEAR, clear, .measurement = UINT64_MAX));
	EXPECT_EQ(-EINVAL, CALL(fd, PMCNODE_CLEAR, clear, .measurement = job.id,
				.baseline_size = UINT32_MAX));
	EXPECT_EQ(-EFAULT, CALL(fd, PMCNODE_CLEAR, clear, .measurement = job.id,
				.baseline_size = 1));
	EXPECT_EQ(-ESRCH, CALL(fd, PMCNODE_GET_MEASUREMENT, measurement));

	EXPECT_EQ(-EOPNOTSUPP, count_listed(fd, PMCNODE_LIST_MISSED + 1, job.id));
	EXPECT_EQ(-EINVAL, count_listed(fd, PMCNODE_LIST_PROGRAMS, 1));
	EXPECT_EQ(-ESRCH, count_listed(fd, PMCNODE_LIST_THREADS, job.id));
	EXPECT_EQ(-EINVAL, CALL(fd, PMCNODE_LIST, list, .entry_size = 8));
	EXPECT_EQ(-EINVAL, CALL(fd, PMCNODE_LIST, list, .entry_size = 1024, .reserved = 1));
	EXPECT_EQ(-EFAULT, CALL(fd, PMCNODE_LIST, list, .entry_size = 1024, .capacity = 99));

	EXPECT_EQ(-ESRCH, CALL(fd, PMCNODE_MAP, map, .window = window));
	EXPECT_EQ(-ENOENT, CALL(fd, PMCNODE_MAP, map, .measurement = job.id,
				.track = 1, .window = window));
	EXPECT_EQ(-EINVAL, CALL(fd, PMCNODE_MAP, map, .measurement = job.id,
				.window = writable));
	EXPECT_EQ(0, CALL(fd, PMCNODE_MAP, map, .measurement = job.id,
			  .window = window));
	EXPECT_EQ(1, job_info(&job).out_running);
}

static int try_map(int fd, size_t size, int protection, int flags, off_t offset)
{
	return mmap(NULL, size, protection, flags, fd, offset) == MAP_FAILED ? -errno : 0;
}

TEST_F(module, mappings_out_of_range)
{
	size_t size = slots_size();
	struct raw raw;

	raw_attach(&raw);
	EXPECT_EQ(-EACCES, try_map(raw.fd, size, PROT_WRITE, MAP_SHARED, 0));
	EXPECT_EQ(-EINVAL, try_map(raw.fd, size, PROT_READ, MAP_PRIVATE, 0));
	EXPECT_NE(0, try_map(raw.fd, size, PROT_EXEC, MAP_SHARED, 0));
	EXPECT_EQ(-EINVAL, try_map(raw.fd, size + 4096, PROT_READ, MAP_SHARED, 0));
	EXPECT_EQ(-EINVAL, try_map(raw.fd, size, PROT_READ, MAP_SHARED, 4096));
	EXPECT_EQ(-EINVAL, try_map(raw.fd, PMCNODE_RECORDS_SIZE + 1, PROT_READ,
				   MAP_SHARED, PMCNODE_OFF_WINDOW));
	EXPECT_EQ(-1, mprotect(raw.slots, size, PROT_WRITE));
	EXPECT_EQ(-1, mprotect(raw.state, 4096, PROT_WRITE));
	EXPECT_EQ(-1, munmap(raw.records, 4096));
	EXPECT_EQ(MAP_FAILED, mremap(raw.state, 4096, 8192, MREMAP_MAYMOVE));
}

/* As the manual has it. */
static uint64_t read_first_counter(const struct raw *raw)
{
	const struct pmcnode_state *state = raw->state;
	uint64_t generation, count;

	do {
		generation = __atomic_load_n(&state->generation, __ATOMIC_ACQUIRE);
		check(state->gate && state->set != PMCNODE_NO_SET);
		count = read_counter(raw->slots[state->cpu].index[0]);
		count += state->base[0];
	} while (generation & 1 ||
		 __atomic_load_n(&state->generation, __ATOMIC_ACQUIRE) != generation);
	return count;
}

TEST_F(module, counters_can_be_read_without_the_library)
{
	const uint64_t length = 100000 * LOOP_INSTRUCTIONS;
	struct job job = { .sets = "i" };
	struct raw raw;
	uint64_t count;

	pin(0, CPU(0));
	raw_attach(&raw);
	job_start(&job);
	count = read_first_counter(&raw);
	spin(50000);
	usleep(1000);
	spin(50000);
	count = read_first_counter(&raw) - count;
	count &= UINT64_MAX >> (64 - raw.slots[0].width[0]);
	EXPECT_GE(count, length);
	EXPECT_LT(count, length + 300);
}

TEST_HARNESS_MAIN
