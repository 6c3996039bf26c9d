// SPDX-License-Identifier: GPL-2.0
#include "cpu/cores.h"
#include "cpu/encoding.h"
#include "util/spelling.h"

#define INTEL(models)	"GenuineIntel-6-(" models ")"
#define AMD(models)	"AuthenticAMD-" models
#define ALDER_LAKE	"97|9A|B7|BA|BF"

/* As much of a CPU's name as is wanted, with no leading zeros. */
#define CPU_PREFIX \
	"^(GenuineIntel|AuthenticAMD|HygonGenuine)(-[1-9][0-9]{0,2}(-[1-9A-F]?[0-9A-F](-[0-9A-F])?)?)?$"

#define LEVEL_1		PMCNODE_PMU_METRICS
#define LEVEL_2		(PMCNODE_PMU_METRICS | PMCNODE_PMU_METRICS_L2)

#define SANDY_BRIDGE	.rules = sandy_bridge_rules, .general = 0x0f, .fixed = 0x7
#define SKYLAKE		.rules = skylake_rules, .general = 0x0f, .fixed = 0x7
#define ICE_LAKE	.rules = ice_lake_rules, .general = 0xff, .fixed = 0xf, .flags = LEVEL_1
#define GOLDEN_COVE	.rules = golden_cove_rules, .general = 0xff, .fixed = 0xf, .flags = LEVEL_2
#define ZEN		.rules = zen_rules, .general = 0x3f, .flags = PMCNODE_PMU_AMD
#define ZEN3		.rules = zen3_rules, .general = 0x3f, .flags = PMCNODE_PMU_AMD

const struct core cores[] = {
	{ "sandy-bridge intel", INTEL("2A"), 0, "snb", SANDY_BRIDGE },
	{ "sandy-bridge intel", INTEL("2D"), 0, "snb_ep", SANDY_BRIDGE },
	{ "ivy-bridge intel", INTEL("3A"), 0, "ivb", SANDY_BRIDGE },
	{ "ivy-bridge intel", INTEL("3E"), 0, "ivb_ep", SANDY_BRIDGE },
	{ "haswell intel", INTEL("3C|45|46"), 0, "hsw", SANDY_BRIDGE },
	{ "haswell intel", INTEL("3F"), 0, "hsw_ep", SANDY_BRIDGE },
	{ "broadwell intel", INTEL("3D|47|56"), 0, "bdw", SANDY_BRIDGE },
	{ "broadwell intel", INTEL("4F"), 0, "bdw_ep", SANDY_BRIDGE },
	{ "skylake-client skylake intel", INTEL("4E|5E|8E|9E|A5|A6"), 0, "skl",
	  SKYLAKE },
	{ "cascade-lake skylake-server skylake intel", INTEL("55-[5-9A-F]"), 0,
	  "clx", SKYLAKE },
	{ "skylake-server skylake intel", INTEL("55"), 0, "skx", SKYLAKE },
	{ "ice-lake-client ice-lake intel", INTEL("7D|7E|8C|8D|A7"), 0, "icl",
	  ICE_LAKE },
	{ "ice-lake-server ice-lake intel", INTEL("6A|6C"), 0, "icx", ICE_LAKE },
	{ "sapphire-rapids golden-cove intel", INTEL("8F"), 0, "spr",
	  GOLDEN_COVE },
	{ "emerald-rapids golden-cove intel", INTEL("CF"), 0, "spr",
	  GOLDEN_COVE },
	{ "granite-rapids golden-cove intel", INTEL("AD|AE"), 0, "gnr",
	  GOLDEN_COVE },
	{ "alder-lake-p golden-cove intel", INTEL(ALDER_LAKE), CORE_TYPE_P,
	  "adl_glc", GOLDEN_COVE },
	{ "alder-lake-e intel", INTEL(ALDER_LAKE "|BE"), CORE_TYPE_E, "adl_grt",
	  atom_rules, 0x3f, 0x7, 0 },
	{ "goldmont intel", INTEL("5C|5F"), 0, "glm", atom_rules, 0x0f, 0x7, 0 },
	{ "snow-ridge intel", INTEL("86"), 0, "tmt", atom_rules, 0x0f, 0x7, 0 },
	{ "sierra-forest intel", INTEL("AF"), 0, NULL, atom_rules, 0xff, 0x7, 0 },

	{ "zen1 zen amd", AMD("23-[12]?."), 0, "amd64_fam17h_zen1", ZEN },
	{ "zen2 zen amd", AMD("23-.."), 0, "amd64_fam17h_zen2", ZEN },
	{ "zen3 zen amd", AMD("25-[2345]?."), 0, "amd64_fam19h_zen3", ZEN3 },
	{ "zen4 zen amd", AMD("25-.."), 0, "amd64_fam19h_zen4", ZEN },
	{ "zen5 zen amd", AMD("26-[123467]?."), 0, "amd64_fam1ah_zen5", ZEN },
	{ "zen amd", AMD("(2[6-9]|[3-9].)-..?"), 0, NULL, ZEN },

	{ "amd", "(AuthenticAMD|HygonGenuine)-.*", 0, NULL, NULL, 0x3f, 0,
	  PMCNODE_PMU_AMD },
	{ "intel", ".*", 0, NULL, NULL, 0x0f, 0x7, 0 },
	{ }
};

bool cpu_matches(const char *pattern, const char *cpu)
{
	g_autofree char *whole = g_strdup_printf("^(%s)(-[0-9A-F])?$", pattern);

	return g_regex_match_simple(whole, cpu, G_REGEX_CASELESS, 0);
}

const struct core *core_find(const char *cpu, uint32_t core_type)
{
	const struct core *core = cores;

	for (; core[1].names; core++)
		if ((!core_type || !core->core_type ||
		     core->core_type == core_type) &&
		    cpu_matches(core->cpus, cpu))
			break;
	return core;
}

/* Whether @text begins with @word, up to a @separator or its end. */
static bool begins_with(const char *text, const char *word, char separator)
{
	size_t length = strlen(word);

	return !g_ascii_strncasecmp(text, word, length) &&
	       (!text[length] || text[length] == separator);
}

bool core_is(const struct core *core, const char *cpu, const char *name)
{
	for (const char *at = core->names; at; at = strchr(at, ' ')) {
		at += *at == ' ';
		if (begins_with(at, name, ' '))
			return true;
	}
	return begins_with(cpu, name, '-');
}

bool core_check_name(const char *name, GError **error)
{
	struct nearest nearest = { .typed = name };

	for (const struct core *core = cores; core->names; core++)
		if (core_is(core, "", name))
			return true;
	if (g_regex_match_simple(CPU_PREFIX, name, G_REGEX_CASELESS, 0))
		return true;

	for (const struct core *core = cores; core->names; core++) {
		g_auto(GStrv) names = g_strsplit(core->names, " ", 0);

		for (char **known = names; *known; known++)
			nearest_consider(&nearest, *known);
	}
	return fail(error,
		    "unknown CPU '%s'%s; a model can also be given as GenuineIntel-6-8F or AuthenticAMD-25-1",
		    name, nearest.hint);
}

const char *core_type_name(uint32_t core_type)
{
	return core_type == CORE_TYPE_E ? "E-core" : "P-core";
}
