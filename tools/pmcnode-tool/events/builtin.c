// SPDX-License-Identifier: GPL-2.0
#include "events/builtin.h"

const struct builtin_event builtin_events[NR_BUILTIN_EVENTS] = {
	[PMCNODE_SW_PAGE_FAULTS] = {
		.name = "page-faults",
		.description = "Page faults in user mode",
	},
	[PMCNODE_SW_CONTEXT_SWITCHES] = {
		.name = "context-switches",
		.description = "Times that the thread left its CPU",
	},
	[PMCNODE_SW_CPU_MIGRATIONS] = {
		.name = "cpu-migrations",
		.description = "Times that the thread moved to another CPU",
	},
	[PMCNODE_SW_MINOR_FAULTS] = {
		.name = "minor-pagefaults",
		.description = "Page faults that needed no I/O",
	},
	[PMCNODE_SW_MAJOR_FAULTS] = {
		.name = "major-pagefaults",
		.description = "Page faults that waited for I/O",
	},
	[PMCNODE_SW_EMULATION_FAULTS] = {
		.name = "emulation-faults",
		.description = "Instructions that the kernel emulated; never any on x86",
	},
	{ .name = "cpu-clock", .description = "Nanoseconds, by the TSC" },
	{ .name = "task-clock", .description = "The same: time off the CPU is not left out" },
	{ "instructions-per-clock", "Instructions retired for each core cycle",
	  "instructions", "cpu-cycles", "IPC", 2 },
	{ "branch-mispredict-rate", "The fraction of branches that were mispredicted",
	  "branch-misses", "branches", "Mispredict rate", 4 },
};

static const struct {
	const char *perf;
	const char *ours;
} perf_spellings[] = {
	{ "cycles", "CPU-CYCLES" },
	{ "branch-instructions", "BRANCHES" },
	{ "stalled-cycles-frontend", "STALL-FRONTEND" },
	{ "idle-cycles-frontend", "STALL-FRONTEND" },
	{ "stalled-cycles-backend", "STALL-BACKEND" },
	{ "idle-cycles-backend", "STALL-BACKEND" },
	{ "ref-cycles", "REF-CPU-CYCLES" },
	{ "slots", "TOPDOWN.SLOTS" },
	{ "faults", "PAGE-FAULTS" },
	{ "minor-faults", "MINOR-PAGEFAULTS" },
	{ "major-faults", "MAJOR-PAGEFAULTS" },
	{ "cs", "CONTEXT-SWITCHES" },
	{ "migrations", "CPU-MIGRATIONS" },
	{ "L1-dcache-misses", "L1-DCACHE-LOAD-MISSES" },
	{ "L1-icache-misses", "L1-ICACHE-LOAD-MISSES" },
	{ "LLC-misses", "LLC-LOAD-MISSES" },
	{ "dTLB-misses", "DTLB-LOAD-MISSES" },
	{ "iTLB-misses", "ITLB-LOAD-MISSES" },
	{ "PERF_METRICS.RETIRING", "TOPDOWN-RETIRING" },
	{ "PERF_METRICS.BAD_SPECULATION", "TOPDOWN-BAD-SPEC" },
	{ "PERF_METRICS.FRONTEND_BOUND", "TOPDOWN-FE-BOUND" },
	{ "PERF_METRICS.BACKEND_BOUND", "TOPDOWN-BE-BOUND" },
	{ "PERF_METRICS.HEAVY_OPERATIONS", "TOPDOWN-HEAVY-OPS" },
	{ "PERF_METRICS.BRANCH_MISPREDICTS", "TOPDOWN-BR-MISPREDICT" },
	{ "PERF_METRICS.FETCH_LATENCY", "TOPDOWN-FETCH-LAT" },
	{ "PERF_METRICS.MEMORY_BOUND", "TOPDOWN-MEM-BOUND" },
};

static const struct {
	const char *perf;
	const char *instead;
} perf_only[] = {
	{ "duration_time", "every report has the run's length, and cpu-clock is a node's time" },
	{ "user_time", "use cycles:u, or cpu-clock for both modes" },
	{ "system_time", "use cycles:k, or cpu-clock for both modes" },
	{ "alignment-faults", "x86 has none" },
	{ "cgroup-switches", "use context-switches" },
	{ "mem-loads", "it is for sampling with PEBS; L1-dcache-loads counts loads" },
	{ "mem-stores", "it is for sampling with PEBS; L1-dcache-stores counts stores" },
};

const char *builtin_instead(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(perf_only); i++)
		if (!g_ascii_strcasecmp(name, perf_only[i].perf))
			return perf_only[i].instead;
	return NULL;
}

const char *canonical_name(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(perf_spellings); i++)
		if (!g_ascii_strcasecmp(name, perf_spellings[i].perf))
			return perf_spellings[i].ours;
	return name;
}

int find_builtin(const char *name)
{
	for (int i = 0; name && i < NR_BUILTIN_EVENTS; i++)
		if (!g_ascii_strcasecmp(canonical_name(name), builtin_events[i].name))
			return i;
	return -1;
}

const struct builtin_event *find_ratio(const struct event_spec *spec)
{
	int builtin = find_builtin(spec->name);

	return builtin >= FIRST_BUILTIN_RATIO ? &builtin_events[builtin] : NULL;
}

void consider_builtin(struct nearest *nearest)
{
	for (int i = 0; i < NR_BUILTIN_EVENTS; i++)
		nearest_consider(nearest, builtin_events[i].name);
	for (size_t i = 0; i < G_N_ELEMENTS(perf_spellings); i++)
		nearest_consider(nearest, perf_spellings[i].perf);
}
