// SPDX-License-Identifier: GPL-2.0
// settings: core=
/*
 * Seeded ioctls that are nearly right, from two threads at once, among
 * mappings and files that come and go. PMCNODE_FUZZ_CALLS says how many.
 */

#include "support/fixture.h"

#define NR_REQUESTS	(PMCNODE_MISSED - PMCNODE_GET_INFO + 1)
#define LIST_ROOM	(64 * PMCNODE_PAGE_SIZE)

/* Ids of other programs on the machine are never in here. */
static struct {
	struct raw raw;
	struct job job;
	void *window;
	uint64_t measurement;
	unsigned int succeeded[NR_REQUESTS];
} world = {
	.job = { .sets = "ib bi", .software = ALL_SOFTWARE, .rotate_ms = 1 },
};

union argument {
	uint32_t words[64];
	struct pmcnode_info info;
	struct pmcnode_pmu pmu;
	struct pmcnode_register reg;
	struct pmcnode_add_node node;
	struct pmcnode_attach attach;
	struct pmcnode_detach detach;
	struct pmcnode_missed missed;
	struct pmcnode_start start;
	struct pmcnode_stop stop;
	struct pmcnode_clear clear;
	struct pmcnode_list list;
	struct pmcnode_measurement measurement;
	struct pmcnode_map map;
	struct pmcnode_open_object object;
};

struct fuzzer {
	GRand *random;
	uint64_t calls;
	struct pmcnode_set sets[4];
	uint32_t constraints[4][PMCNODE_MAX_COUNTERS];
	uint64_t extras[4][PMCNODE_MAX_COUNTERS];
	struct pmcnode_profile profile;
	char *room;
};

static uint32_t below(struct fuzzer *fuzzer, uint32_t bound)
{
	return g_rand_int_range(fuzzer->random, 0, bound);
}

static void mutate(struct fuzzer *fuzzer, void *memory, size_t size)
{
	static const uint32_t edges[] = {
		0, 1, 2, 12, 13, 16, 127, 128, 512, 4096, 4097, 1U << 30, INT32_MAX,
		1U << 31, UINT32_MAX,
	};
	uint32_t *word = (uint32_t *)memory + below(fuzzer, size / 4);

	if (below(fuzzer, 2))
		*word = edges[below(fuzzer, ARRAY_SIZE(edges))];
	else
		*word ^= 1U << below(fuzzer, 32);
}

/* As an older caller has it, as today's has, or anything up to a newer one's. */
static uint32_t any_size(struct fuzzer *fuzzer, uint32_t first, uint32_t today)
{
	if (below(fuzzer, 3))
		return below(fuzzer, 2) ? first : today;
	return first + below(fuzzer, today - first + 16);
}

#define GOOD(type, ...) \
	(*(struct pmcnode_##type *)arg = \
	 (struct pmcnode_##type){ .size = sizeof(struct pmcnode_##type), __VA_ARGS__ })

static void add_profile(struct fuzzer *fuzzer, struct pmcnode_start *start)
{
	uint32_t source = below(fuzzer, PMCNODE_PROFILE_CLOCK + 1);

	fuzzer->profile = (struct pmcnode_profile){ source, 1000, source == PMCNODE_PROFILE_EVENT,
						    .events = { { .select = 0xc4 } } };
	if (!below(fuzzer, 3))
		mutate(fuzzer, &fuzzer->profile, offsetof(struct pmcnode_profile, events[1]));
	start->flags |= PMCNODE_START_PROFILE;
	start->profile = ADDRESS(&fuzzer->profile);
}

static void make_good(struct fuzzer *fuzzer, unsigned long request, union argument *arg)
{
	uint64_t id = world.measurement;
	uint32_t what = below(fuzzer, PMCNODE_LIST_MISSED + 1);

	switch (request) {
	case PMCNODE_GET_INFO:
		GOOD(info);
		break;
	case PMCNODE_GET_PMU:
		GOOD(pmu);
		arg->pmu.size = any_size(fuzzer, FIRST_PMU_SIZE, sizeof(arg->pmu));
		break;
	case PMCNODE_REGISTER:
		GOOD(register, .layout = PMCNODE_LAYOUT, .slots = ADDRESS(world.raw.slots),
		     .name = "fuzz");
		break;
	case PMCNODE_ADD_NODE:
		GOOD(add_node, .name = "node");
		break;
	case PMCNODE_ATTACH:
		GOOD(attach, .state = ADDRESS(world.raw.state),
		     .records = ADDRESS(world.raw.records), .name = "thread");
		break;
	case PMCNODE_DETACH:
		GOOD(detach, .index = below(fuzzer, 4));
		break;
	case PMCNODE_MISSED:
		GOOD(missed, .node = below(fuzzer, 4));
		break;
	case PMCNODE_START:
		memcpy(fuzzer->sets, world.job.compiled, sizeof(fuzzer->sets));
		if (!below(fuzzer, 3))
			mutate(fuzzer, fuzzer->sets, 48);
		arg->start = world.job.start;
		arg->start.program = find_program(job_fd(&world.job), getpid()).id;
		arg->start.sets = ADDRESS(fuzzer->sets);
		arg->start.flags = below(fuzzer, 2 * PMCNODE_START_FOLD);
		arg->start.size = any_size(fuzzer, FIRST_START_SIZE, sizeof(arg->start));
		mutate(fuzzer, fuzzer->constraints[below(fuzzer, 2)], 2 * sizeof(uint32_t));
		arg->start.constraints = below(fuzzer, 2) ? ADDRESS(fuzzer->constraints) : 0;
		mutate(fuzzer, fuzzer->extras[below(fuzzer, 2)], 2 * sizeof(uint64_t));
		arg->start.extras = below(fuzzer, 8) ? 0 : ADDRESS(fuzzer->extras);
		if (!below(fuzzer, 4))
			add_profile(fuzzer, &arg->start);
		break;
	case PMCNODE_STOP:
		GOOD(stop, .measurement = id);
		break;
	case PMCNODE_CLEAR:
		GOOD(clear, .measurement = id, .baseline = ADDRESS(fuzzer->room),
		     .baseline_size = below(fuzzer, 9000));
		break;
	case PMCNODE_LIST:
		GOOD(list, .what = what, .of = what >= PMCNODE_LIST_TRACKS ? id : 0,
		     .entry_size = what >= PMCNODE_LIST_NOTE ? 1 : 512, .capacity = 256);
		if (what >= PMCNODE_LIST_ORDERS)
			GOOD(list, .what = what, .of = what >= PMCNODE_LIST_PLACES ? id : 0,
			     .entry_size = 512, .capacity = 256);
		if (what == PMCNODE_LIST_TRACKS)
			arg->list.entry_size = any_size(fuzzer, FIRST_TRACK_INFO_SIZE,
							sizeof(struct pmcnode_track_info));
		break;
	case PMCNODE_GET_MEASUREMENT:
		GOOD(measurement, .id = id);
		break;
	case PMCNODE_MAP:
		GOOD(map, .measurement = id, .window = ADDRESS(world.window));
		break;
	case PMCNODE_OPEN_OBJECT:
		GOOD(open_object, .measurement = id, .object = below(fuzzer, 4));
		break;
	}
}

static void fuzz_once(struct fuzzer *fuzzer)
{
	unsigned int number = below(fuzzer, NR_REQUESTS);
	unsigned long request = PMCNODE_GET_INFO + number;
	bool operator = request >= PMCNODE_START && request != PMCNODE_MISSED;
	union argument arg = {};
	uint32_t size;
	int err;

	make_good(fuzzer, request, &arg);
	size = arg.words[0];
	while (!below(fuzzer, 2))
		mutate(fuzzer, &arg, size);
	/* The module would write wherever it was told to in this process. */
	if (request == PMCNODE_LIST)
		arg.list.entries = below(fuzzer, 8) ? ADDRESS(fuzzer->room) : -4096L;
	if (request == PMCNODE_OPEN_OBJECT)
		arg.object.path = below(fuzzer, 8) ? ADDRESS(fuzzer->room) : -4096L;

	err = call(operator == !!below(fuzzer, 16) ? job_fd(&world.job) : world.raw.fd,
		   request, &arg);
	insist(err > -134, "request %#lx returned %d", request, err);
	if (!err)
		world.succeeded[number]++;
	if (!err && request == PMCNODE_START && arg.start.out_measurement)
		world.measurement = arg.start.out_measurement;
}

/* What a program can do to its windows behind the module's back. */
static void disturb(struct fuzzer *fuzzer)
{
	struct raw *raw = &world.raw;

	switch (below(fuzzer, 3)) {
	case 0:
		raw->records[below(fuzzer, 3 * PMCNODE_PAGE_SIZE)] = below(fuzzer, 256);
		break;
	case 1:
		check(mmap(raw->records, PMCNODE_RECORDS_SIZE, PROT_READ | PROT_WRITE,
			   MAP_SHARED | MAP_FIXED, raw->fd, PMCNODE_OFF_WINDOW +
			   below(fuzzer, 4) * PMCNODE_PAGE_SIZE) == raw->records);
		break;
	default:
		madvise(raw->records, PMCNODE_RECORDS_SIZE, MADV_DONTNEED);
	}
}

static void *fuzz(void *data)
{
	struct fuzzer *fuzzer = data;

	for (uint64_t i = 0; i < fuzzer->calls; i++) {
		fuzz_once(fuzzer);
		if (!below(fuzzer, 50))
			disturb(fuzzer);
	}
	return NULL;
}

static void live_once(struct fuzzer *fuzzers)
{
	pthread_t other;

	raw_map(&world.raw);
	world.window = map_window(job_fd(&world.job), PMCNODE_BANK_SIZE, PROT_READ);
	job_prepare(&world.job);
	check(!pthread_create(&other, NULL, fuzz, &fuzzers[1]));
	fuzz(&fuzzers[0]);
	check(!pthread_join(other, NULL));
	munmap(world.window, PMCNODE_BANK_SIZE);
	job_close(&world.job);
	raw_close(&world.raw);
}

TEST_F_TIMEOUT(module, nearly_right_ioctls_do_no_harm, 7200)
{
	uint64_t calls = tunable("PMCNODE_FUZZ_CALLS", 10000);
	struct job job = { .sets = every_counter() };
	GRand *seeds = seeded_random();
	struct fuzzer fuzzers[2];
	struct worker *worker;

	if (count_listed(job_fd(&job), PMCNODE_LIST_PROGRAMS, 0))
		skip_test("a wrong id could stop another program's measurement");
	change_setting(MEMORY_LIMIT, "8");
	for (int i = 0; i < 2; i++) {
		fuzzers[i] = (struct fuzzer){
			.random = g_rand_new_with_seed(g_rand_int(seeds)),
			.calls = 250,
			.room = shared_memory(LIST_ROOM + PMCNODE_PAGE_SIZE),
		};
		check(!mprotect(fuzzers[i].room + LIST_ROOM, PMCNODE_PAGE_SIZE, PROT_NONE));
	}
	for (uint64_t made = 0; made < calls; made += 2 * fuzzers->calls)
		live_once(fuzzers);

	/* An object is there to open only if a profile has lasted until a sample. */
	for (unsigned int i = 0; i < NR_REQUESTS; i++)
		insist(world.succeeded[i] || PMCNODE_GET_INFO + i == PMCNODE_OPEN_OBJECT,
		       "request %u never succeeded", i);
	note("%lu calls; %u starts succeeded", calls,
	     world.succeeded[PMCNODE_START - PMCNODE_GET_INFO]);
	EXPECT_TRUE(module_is_idle());
	worker = worker_thread("worker", 0, 100);
	job_start(&job);
	worker_run(worker, 10);
	expect_worker(&job, worker, 10);
}

TEST_HARNESS_MAIN
