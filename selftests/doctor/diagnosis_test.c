// SPDX-License-Identifier: GPL-2.0
/* doctor, on machines that are made up as trees of files. */

#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "doctor/diagnosis.h"
#include "live/selection.h"

#define RELEASE		"6.12.9-amd64"
#define MODULES		"lib/modules/" RELEASE
#define MODULE_FILE	MODULES "/updates/pmcnode.ko"
#define RDPMC		"sys/bus/event_source/devices/cpu/rdpmc"
#define LOCKDOWN	"sys/kernel/security/lockdown"
#define SECURE_BOOT \
	"sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"

/* With no text, a file is removed. */
struct file {
	const char *path;
	const char *text;
};

#define NO_DEVICE	{ "dev/pmcnode", NULL }
#define NO_MODULE	{ "sys/module/pmcnode", NULL }
#define UNINSTALLED	{ MODULES "/modules.dep", "kernel/not-pmcnode.ko:\n" }
#define IN_GUEST	{ "proc/cpuinfo", "flags\t: fpu hypervisor sse\n" }
#define LOCKED		{ LOCKDOWN, "none [integrity] confidentiality\n" }

/* A server on which the user "ada" can measure. */
static const struct file healthy[] = {
	{ "proc/sys/kernel/osrelease", RELEASE "\n" },
	{ "proc/sys/kernel/modules_disabled", "0\n" },
	{ "proc/modules", "" },
	{ "proc/cpuinfo", "microcode\t: 0x2b000590\nflags\t: fpu sse\n" },
	{ "sys/module/pmcnode", "" },
	{ "sys/module/module/parameters/sig_enforce", "N\n" },
	{ LOCKDOWN, "[none] integrity confidentiality\n" },
	{ RDPMC, "1\n" },
	{ "dev/pmcnode", "" },
	{ MODULES "/build", "" },
	{ MODULES "/modules.dep", "kernel/fs/ext4.ko:\nupdates/pmcnode.ko:\n" },
	{ MODULE_FILE, "ELF" },
	{}
};

/**
 * struct machine_case - a machine, and what doctor must make of it
 * @name: of the test
 * @problems: the topics that stand in the way, each followed by a comma
 * @says: texts that the report has, however its lines are broken
 * @never: a text that it lacks
 * @files: where it differs from the healthy one
 * @cpu: its model, if not a Sapphire Rapids
 * @failing: the back ends whose trials fail, each with "NAME said no"
 * @wanted: the argument of --backend
 * @live: adds what else trying would tell
 */
struct machine_case {
	const char *name;
	const char *problems;
	const char *says[3];
	const char *never;
	struct file files[8];
	const char *cpu;
	const char *failing;
	const char *wanted;
	void (*live)(struct survey *survey);
};

static void take(struct survey *survey, enum taker taker, uint32_t index, uint32_t cpu)
{
	survey->machine.taken[taker].counters |= counter_bit(index);
	cpu_mask_add(&survey->machine.taken[taker].cpus, cpu);
}

static void watchdog_on_two(struct survey *survey)
{
	take(survey, TAKEN_BY_WATCHDOG, PMCNODE_FIXED | 1, 2);
	take(survey, TAKEN_BY_WATCHDOG, PMCNODE_FIXED | 1, 3);
}

static void pinned_on_two(struct survey *survey)
{
	take(survey, TAKEN_BY_PINNED_EVENT, 0, 2);
	take(survey, TAKEN_BY_PINNED_EVENT, 1, 3);
}

static void firmware_and_broken(struct survey *survey)
{
	take(survey, TAKEN_BY_FIRMWARE, 3, 0);
	take(survey, TAKEN_BROKEN, 7, 0);
}

static void perf_runs(struct survey *survey)
{
	survey->perf_users = g_strdup("perf (pid 90)");
}

static void perf_holds(struct survey *survey)
{
	perf_runs(survey);
	take(survey, TAKEN_BY_PINNED_EVENT, 0, 1);
}

static void rdpmc_traps(struct survey *survey)
{
	survey->rdpmc_clocks = 1500;
}

static void not_a_member(struct survey *survey)
{
	survey->in_group = false;
}

static void no_profile(struct survey *survey)
{
	survey->profile = (struct trial){ .failure = g_strdup("perf is forbidden") };
}

static void forked_program(struct survey *survey)
{
	struct outsider router = { 77, ECHILD, "router" };

	survey->outsiders = outsiders_new();
	g_array_append_val(survey->outsiders, router);
}

#define ONLY_PERF	.failing = "module"
#define NEEDS_MODULE	.failing = "module", .wanted = "module"

static const struct machine_case cases[] = {
	{ "healthy", "", { "back end module. Nothing stands in the way", "is sapphire-rapids",
			   "8 general and 3 fixed" }, .never = "note" },
	{ "only-perf", "", { "back end perf.", "not loaded", "$ sudo modprobe pmcnode" },
	  .never = "make install", .files = { NO_MODULE, NO_DEVICE }, ONLY_PERF },
	{ "only-module", "", { "back end module.", "perf said no" }, .failing = "perf" },
	{ "only-clocks", "perf,module,", { "perf said no", "module said no", "no hardware event" },
	  .never = "It counts", .failing = "module perf" },
	{ "nothing", "clocks,perf,module,", { "3 problems stand in the way." },
	  .never = "can use", .failing = "module perf clocks" },
	{ "clocks-will-do", "", { "--self-test --backend clocks" }, .never = "module",
	  .files = { NO_MODULE, NO_DEVICE, { RDPMC, NULL } }, .failing = "module perf",
	  .wanted = "clocks" },
	{ "perf-or-nothing", "perf,", { "perf said no" }, .never = "module", .failing = "perf",
	  .wanted = "perf" },
	{ "no-profile", "", { "perf is forbidden" }, .never = "--profile works",
	  .live = no_profile },

	{ "old-kernel", "", { "5.4.0-91 is too old" }, .never = "modprobe", ONLY_PERF,
	  .files = { NO_MODULE, NO_DEVICE, { "proc/sys/kernel/osrelease", "5.4.0-91\n" } } },
	{ "oldest-kernel", "module,", { "linux-headers-5.10.0" }, .never = "too old", NEEDS_MODULE,
	  .files = { NO_MODULE, NO_DEVICE, { "proc/sys/kernel/osrelease", "5.10.0\n" } } },
	{ "kernel-10", "module,", { "linux-headers-10.0" }, NEEDS_MODULE,
	  .files = { NO_MODULE, NO_DEVICE, { "proc/sys/kernel/osrelease", "10.0\n" } } },
	{ "no-module-support", "", { "CONFIG_MODULES" }, .never = "modprobe", ONLY_PERF,
	  .files = { NO_MODULE, NO_DEVICE, { "proc/modules", NULL } } },
	{ "not-installed", "", { "$ make && sudo make install" }, .never = "linux-headers",
	  .files = { NO_MODULE, NO_DEVICE, UNINSTALLED }, ONLY_PERF },
	{ "kernel-upgraded", "module,",
	  { "not installed for this kernel", "$ sudo dkms autoinstall",
	    "$ sudo apt install linux-headers-" RELEASE }, NEEDS_MODULE,
	  .files = { NO_MODULE, NO_DEVICE, UNINSTALLED, { MODULES "/build", NULL },
		     { "var/lib/dkms/pmcnode", "" },
		     { "lib/modules/6.1.0-9/modules.dep", "updates/dkms/pmcnode.ko.xz:\n" } } },
	{ "modules-disabled", "module,", { "/etc/modules-load.d/" }, .never = "modprobe",
	  .files = { NO_MODULE, NO_DEVICE, { "proc/sys/kernel/modules_disabled", "1\n" } },
	  NEEDS_MODULE },
	{ "no-device", "module,", { "container", "$ sudo mknod" }, .files = { NO_DEVICE },
	  NEEDS_MODULE },

	{ "secure-boot-unsigned", "module,signing,",
	  { "Secure Boot", "mok.pub /" MODULE_FILE, "$ sudo mokutil --import" }, NEEDS_MODULE,
	  .files = { NO_MODULE, NO_DEVICE, LOCKED, { SECURE_BOOT, "attr\1" } } },
	{ "secure-boot-signed", "module,", { "$ sudo mokutil --import" }, .never = "sign-file",
	  .files = { NO_MODULE, NO_DEVICE, LOCKED, { SECURE_BOOT, "attr\1" },
		     { MODULE_FILE, "ELF~Module signature appended~\n" } }, NEEDS_MODULE },
	{ "secure-boot-loaded", "", .never = "mokutil",
	  .files = { LOCKED, { SECURE_BOOT, "attr\1" } } },
	{ "secure-boot-not-enforced", "module,", .never = "sign", NEEDS_MODULE,
	  .files = { NO_MODULE, NO_DEVICE, { SECURE_BOOT, "attr\1" } } },
	{ "lockdown-unsigned", "", { "Lockdown admits only" }, .never = "Secure Boot",
	  .files = { NO_MODULE, NO_DEVICE, LOCKED }, ONLY_PERF },
	{ "sig-enforce", "module,signing,", { "module.sig_enforce admits only" }, NEEDS_MODULE,
	  .files = { NO_MODULE, NO_DEVICE,
		     { "sys/module/module/parameters/sig_enforce", "Y\n" } } },
	{ "lockdown-confidentiality", "", { "Leave out :k" },
	  .files = { { LOCKDOWN, "none integrity [confidentiality]\n" } } },

	{ "not-a-member", "", { "standing orders", "usermod -aG pmcnode ada" },
	  .live = not_a_member },
	{ "forked-program", "program,", { "router (pid 77) was forked" }, .live = forked_program },

	{ "watchdog-on-some", "",
	  { "has fixed counter 1 on CPUs 2-3", "8 general and 2 fixed", "--pause-watchdog" },
	  .never = "note", .live = watchdog_on_two },
	{ "rdpmc-on", "", .says = { "rdpmc to 0 during a measurement will crash the program" } },
	{ "pinned-event", "", { "general counter 0 on CPU 1.", "perf (pid 90)", "7 general" },
	  .never = "sudo find", .live = perf_holds },
	{ "unseen-holder", "", { "counters 0-1 on CPUs 2-3", "KVM", "$ sudo find" },
	  .live = pinned_on_two },
	{ "firmware-and-broken", "",
	  { "Firmware has general counter 3", "Nothing is counted by general counter 7",
	    "6 general" }, .live = firmware_and_broken },
	{ "perf-yields", "", { "open in perf (pid 90). They pause" }, .live = perf_runs },
	{ "perf-shares", "", { "They share" }, .never = "pause", .live = perf_runs, ONLY_PERF },

	{ "hidden-pmu", "counters,", { "hypervisor hides", "pmu=on", "back end clocks" },
	  .never = "modprobe", .files = { IN_GUEST, NO_MODULE, NO_DEVICE, { RDPMC, NULL } },
	  .failing = "module perf" },
	{ "no-pmu", "counters,", { "$ sudo dmesg" }, .never = "hypervisor",
	  .files = { { RDPMC, NULL } }, .failing = "module perf" },
	{ "slow-rdpmc", "", { "rdpmc takes 1500 clocks", "--sample" },
	  .files = { IN_GUEST }, .live = rdpmc_traps },
	{ "fast-rdpmc", "", { "rdpmc takes 31 clocks" }, .never = "--sample",
	  .files = { IN_GUEST } },
	{ "unknown-intel", "", { "is unknown", "--event-tables" }, .cpu = "GenuineIntel-6-FE" },
	{ "unknown-amd", "", { "is unknown", "raw codes" }, .never = "--event-tables",
	  .cpu = "AuthenticAMD-27-1" },
};

static void put_files(const char *root, const struct file *file)
{
	for (; file->path; file++) {
		g_autofree char *path = g_build_filename(root, file->path, NULL);
		g_autofree char *directory = g_path_get_dirname(path);

		if (!file->text) {
			g_assert_no_errno(unlink(path));
			continue;
		}
		g_assert_no_errno(g_mkdir_with_parents(directory, 0700));
		g_assert_true(g_file_set_contents(path, file->text, -1, NULL));
	}
}

static int remove_entry(const char *path, const struct stat *file G_GNUC_UNUSED,
			int type G_GNUC_UNUSED, struct FTW *walk G_GNUC_UNUSED)
{
	return remove(path);
}

static char *report_on(const struct machine_case *test, unsigned int *nr_problems)
{
	g_autofree char *root = g_dir_make_tmp("doctor-XXXXXX", NULL);
	struct survey survey = {
		.user = "ada", .in_group = true, .rdpmc_clocks = 31, .profile.works = true,
	};
	char *report;
	size_t size;
	FILE *out;

	put_files(root, healthy);
	put_files(root, test->files);
	survey.root = root;

	g_assert_true(machine_from_name(&survey.machine,
					test->cpu ?: "GenuineIntel-6-8F", NULL));
	g_assert_true(parse_backend(&survey.wanted, test->wanted, NULL));
	for (enum backend_kind kind = 0; kind < NR_BACKENDS; kind++) {
		if (test->wanted && kind != survey.wanted)
			continue;
		if (strstr(test->failing ?: "", backend_names[kind]))
			survey.backends[kind].failure = g_strconcat(backend_names[kind], " said no",
								    NULL);
		else
			survey.backends[kind].works = true;
	}
	if (test->live)
		test->live(&survey);

	out = open_memstream(&report, &size);
	*nr_problems = diagnose(&survey, out);
	fclose(out);
	g_assert_no_errno(nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS));
	return report;
}

static void check_case(const void *data)
{
	g_autoptr(GRegex) blanks = g_regex_new("\\s+", 0, 0, NULL);
	g_autoptr(GString) problems = g_string_new(NULL);
	const struct machine_case *test = data;
	g_autofree char *report = NULL;
	g_autofree char *flat = NULL;
	g_auto(GStrv) lines = NULL;
	unsigned int nr_problems;

	report = report_on(test, &nr_problems);
	flat = g_regex_replace_literal(blanks, report, -1, 0, " ", 0, NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(test->says) && test->says[i]; i++)
		if (!strstr(flat, test->says[i]))
			g_test_fail_printf("no '%s' in: %s", test->says[i], flat);
	if (test->never && strstr(flat, test->never))
		g_test_fail_printf("'%s' in: %s", test->never, flat);

	lines = g_strsplit(report, "\n", 0);
	for (char **line = lines; *line; line++) {
		g_autofree char *topic = NULL;

		if (!strstr(*line, "$ "))
			g_assert_cmpuint(strlen(*line), <=, 80);
		if (!g_str_has_prefix(*line, "PROBLEM"))
			continue;
		topic = g_strndup(*line + strlen("PROBLEM"), 14);
		g_string_append_printf(problems, "%s,", g_strstrip(topic));
		nr_problems--;
	}
	g_assert_cmpstr(problems->str, ==, test->problems);
	g_assert_cmpuint(nr_problems, ==, 0);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_set_nonfatal_assertions();
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *path = g_strconcat("/doctor/", cases[i].name, NULL);

		g_test_add_data_func(path, &cases[i], check_case);
	}
	return g_test_run();
}
