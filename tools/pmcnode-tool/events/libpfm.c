// SPDX-License-Identifier: GPL-2.0
/* Names from libpfm4, for any CPU that it knows and not just this one. */
#include <perfmon/pfmlib.h>

#include "events/sources.h"

#define ENCODE_INACTIVE	"LIBPFM_ENCODE_INACTIVE"

/* libpfm4 sets user mode, interrupt and enable, which are the module's job. */
#define CONTROL_BITS	0x510000
#define KERNEL_BIT	0x020000

static bool start_libpfm(void)
{
	static int status = 1;

	if (status > 0) {
		bool inherited = g_getenv(ENCODE_INACTIVE);

		/* This is its only switch. A measured command must not get it. */
		g_setenv(ENCODE_INACTIVE, "1", TRUE);
		status = pfm_initialize();
		if (!inherited)
			g_unsetenv(ENCODE_INACTIVE);
	}
	return status == PFM_SUCCESS;
}

/* Finds the core PMU called @name; with NULL, that of this CPU's model. */
static bool find_pmu(const char *name, pfm_pmu_info_t *info)
{
	pfm_pmu_t pmu;

	if (!start_libpfm())
		return false;
	pfm_for_all_pmus(pmu) {
		*info = (pfm_pmu_info_t) { .size = sizeof(*info) };
		if (pfm_get_pmu_info(pmu, info) != PFM_SUCCESS ||
		    info->type != PFM_PMU_TYPE_CORE)
			continue;
		if (name ? !strcmp(info->name, name) :
			   info->is_present && pmu != PFM_PMU_INTEL_X86_ARCH)
			return true;
	}
	return false;
}

const char *libpfm_pmu(const struct core *core, const char *cpu)
{
	pfm_pmu_info_t info;
	struct machine here;

	if (core->libpfm)
		return find_pmu(core->libpfm, &info) ? core->libpfm : NULL;

	/* It may know a CPU that we do not, but not which core is which. */
	machine_identify(&here);
	if (strcmp(here.cpu, cpu) || !find_pmu(NULL, &info) ||
	    g_str_has_prefix(info.name, "adl_"))
		return NULL;
	return info.name;
}

static bool encode(const char *pmu, const char *name, pfm_pmu_encode_arg_t *arg)
{
	g_autofree char *text = g_strconcat(pmu, "::", name, NULL);

	arg->size = sizeof(*arg);
	return pfm_get_os_event_encoding(text, PFM_PLM3, PFM_OS_NONE,
					 arg) == PFM_SUCCESS &&
	       !(arg->codes[0] & KERNEL_BIT);
}

static const char *describe(int index, const char *name)
{
	pfm_event_info_t event = { .size = sizeof(event) };
	const char *umask = strchr(name, '.');

	if (pfm_get_event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS)
		return NULL;
	for (int i = 0; umask && i < event.nattrs; i++) {
		pfm_event_attr_info_t attr = { .size = sizeof(attr) };

		if (pfm_get_event_attr_info(index, i, PFM_OS_NONE,
					    &attr) == PFM_SUCCESS &&
		    !g_ascii_strcasecmp(attr.name, umask + 1))
			return attr.desc;
	}
	return event.desc;
}

struct named_event *libpfm_find(GHashTable *table, const char *pmu,
				const struct core *core, const char *name)
{
	uint64_t codes[4];
	pfm_pmu_encode_arg_t arg = { .codes = codes, .count = G_N_ELEMENTS(codes) };
	struct named_event *event;

	if (!encode(pmu, name, &arg))
		return NULL;
	event = event_table_add(table, name, describe(arg.idx, name), "libpfm4");
	event->present = true;
	event->encoding = core_encode(core, codes[0] & ~CONTROL_BITS);
	if (arg.count > 1 && event->encoding.needs.msrs)
		encoding_set_msr(&event->encoding, codes[1]);
	else if (arg.count > 1 && event->encoding.obstacle != obstacle_pebs)
		event->encoding.obstacle = obstacle_other_msr;
	else if (event->encoding.obstacle == obstacle_second_msr_elsewhere)
		event->encoding.obstacle = NULL;

	/* Its TOPDOWN events lack their event code, and pass for fixed ones. */
	if (g_str_has_prefix(name, "TOPDOWN") && !(codes[0] & SELECT_EVENT))
		event->encoding.obstacle = "libpfm4 has no true code for it";
	return event;
}

static void load_event(GHashTable *table, const char *pmu,
		       const struct core *core, int index)
{
	pfm_event_info_t event = { .size = sizeof(event) };
	g_autofree char *base = NULL;
	bool has_umasks = false;

	if (pfm_get_event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS)
		return;
	base = g_ascii_strup(event.name, -1);
	for (int i = 0; i < event.nattrs; i++) {
		pfm_event_attr_info_t attr = { .size = sizeof(attr) };
		g_autofree char *umask = NULL;
		g_autofree char *name = NULL;

		if (pfm_get_event_attr_info(index, i, PFM_OS_NONE,
					    &attr) != PFM_SUCCESS ||
		    attr.type != PFM_ATTR_UMASK)
			continue;
		has_umasks = true;
		umask = g_ascii_strup(attr.name, -1);
		name = g_strconcat(base, ".", umask, NULL);
		libpfm_find(table, pmu, core, name);
	}
	if (!has_umasks)
		libpfm_find(table, pmu, core, base);
}

void libpfm_load(GHashTable *table, const char *pmu, const struct core *core)
{
	pfm_pmu_info_t info;

	if (!find_pmu(pmu, &info))
		return;
	for (int i = info.first_event; i != -1; i = pfm_get_event_next(i))
		load_event(table, pmu, core, i);
}

bool libpfm_knows(const char *name)
{
	for (const struct core *core = cores; core->names; core++) {
		uint64_t codes[4];
		pfm_pmu_encode_arg_t arg = {
			.codes = codes,
			.count = G_N_ELEMENTS(codes),
		};

		if (core->libpfm && start_libpfm() &&
		    encode(core->libpfm, name, &arg))
			return true;
	}
	return false;
}
