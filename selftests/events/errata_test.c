// SPDX-License-Identifier: GPL-2.0
/* Errata, from a plan to the saved result. intel_test.py checks which events have them. */
#include "fixture.h"

static const struct example {
	const char *cpu;
	const char *events;
	const char *errata;	/* as in the JSON, or NULL for none */
} examples[] = {
	{ SKYLAKE, "branches,branch-misses,cs", "{\"branches\":\"SKL091\"}" },
	{ SKYLAKE, "r00c4,cpu/event=0x2e,umask=0x41,cmask=1,name=x/",
	  "{\"r00c4\":\"SKL091\",\"x\":\"SKL057\"}" },
	/* The fixed counter has none, but the second event must take a general one. */
	{ SKYLAKE, "instructions,cycles", NULL },
	{ SKYLAKE, "instructions,instructions:k", "{\"instructions:k\":\"SKL091, SKL044\"}" },
	{ ICE_LAKE, "branches", NULL },
	{ ZEN4, "r00c4", NULL },
	{ SIERRA_FOREST, "branches", "{\"branches\":\"SRF6, SRF7\"}" },
	{ ALDER_LAKE, "cpu_core/r0820,name=p/,cpu_atom/r0820,name=e/", "{\"p\":\"ADL038\"}" },
};

static void errata_reach_the_json(const void *data)
{
	const struct example *example = data;
	AUTO_RUN struct run run = run_new(example->cpu, example->events, NULL);
	AUTO_RESULT struct result *interval = result_since(run.result, NULL);
	g_autofree char *json = result_to_json(interval);
	g_autofree char *found = NULL;
	const char *start = strstr(json, "\"errata\":");

	if (start) {
		start = strchr(start, '{');
		found = g_strndup(start, strcspn(start, "}") + 1);
	}
	g_assert_cmpstr(found, ==, example->errata);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
		g_autofree char *path = g_strdup_printf("/errata/%s/%zu", examples[i].cpu, i);

		g_test_add_data_func(path, &examples[i], errata_reach_the_json);
	}
	return g_test_run();
}
