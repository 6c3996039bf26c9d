// SPDX-License-Identifier: GPL-2.0
/* doctor, on machines that are made up as trees of files. */

#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "doctor/diagnosis.h"

#define RELEASE		"6.12.9-amd64"
#define MODULES		"lib/modules/" RELEASE
#define MODULE_FILE	MODULES "/updates/pmcnode.ko"
#define RDPMC		"sys/bus/event_source/devices/cpu/rdpmc"
#define LOCKDOWN	"sys/kernel/security/lockdown"
#define WATCHDOG	"proc/sys/kernel/nmi_watchdog"
#define SECURE_BOOT \
	"sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"

/* With no text, a file is removed. GID stands for the device's group id. */
struct file {
	const char *path;
	const char *text;
};

#define STATUS(uid, groups, capabilities)				\
	{ "proc/self/status",						\
	  "Uid:\t54321\t" uid "\t54321\t54321\nGid:\t54321\t54321\n"	\
	  "Groups:\t" groups "\nCapEff:\t" capabilities "\n" }
#define PERFMON		"0000004000000000"
#define NO_MODULE	{ "sys/module/pmcnode", NULL }
#define NO_DEVICE	{ "dev/pmcnode", NULL }
#define UNINSTALLED	{ MODULES "/modules.dep", "kernel/not-pmcnode.ko:\n" }
#define IN_GUEST	{ "proc/cpuinfo", "flags\t: fpu hypervisor sse\n" }
#define MAPPING(state)	"1000-2000 ---p 00000000 00:01 7  /memfd:pmcnode-" state " (deleted)\n"
#define LOCKED		{ LOCKDOWN, "none [integrity] confidentiality\n" }

/* A server on which the user "ada" can measure. */
static const struct file healthy[] = {
	{ "proc/sys/kernel/osrelease", RELEASE "\n" },
	{ "proc/sys/kernel/modules_disabled", "0\n" },
	{ WATCHDOG, "0\n" },
	{ "proc/modules", "" },
	{ "proc/cpuinfo", "microcode\t: 0x2b000590\nflags\t: fpu sse\n" },
	STATUS("54321", "54322 GID", PERFMON),
	{ "sys/module/pmcnode", "" },
	{ "sys/module/module/parameters/sig_enforce", "N\n" },
	{ LOCKDOWN, "[none] integrity confidentiality\n" },
	{ RDPMC, "1\n" },
	{ "dev/pmcnode", "" },
	{ "etc/group", "users:x:54322:\npmcnode:x:GID:bob,ada\n" },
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
 * @shut_out: the device's permissions keep the user out
 * @live: adds what the module and the CPU would say
 */
struct machine_case {
	const char *name;
	const char *problems;
	const char *says[3];
	const char *never;
	struct file files[8];
	const char *cpu;
	bool shut_out;
	void (*live)(struct survey *survey);
};

static void all_free(struct survey *survey)
{
	survey->pmu.asked = true;
	survey->pmu.rdpmc_clocks = 31;
}

static void take(struct survey *survey, enum taker taker, uint32_t index, uint32_t cpu)
{
	all_free(survey);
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
	all_free(survey);
	survey->pmu.perf_users = g_strdup("perf (pid 90)");
}

static void perf_holds(struct survey *survey)
{
	perf_runs(survey);
	take(survey, TAKEN_BY_PINNED_EVENT, 0, 1);
}

static void rdpmc_traps(struct survey *survey)
{
	all_free(survey);
	survey->pmu.rdpmc_clocks = 1500;
}

static void msrs_fault(struct survey *survey)
{
	all_free(survey);
	survey->pmu.refusal = g_strdup("an MSR faulted on CPU 7");
}

static void none_offered(struct survey *survey)
{
	survey->pmu.asked = true;
	survey->machine.nr_pmus = 0;
}

static void other_layout(struct survey *survey)
{
	survey->module.error = g_strdup("another layout");
}

static const struct machine_case cases[] = {
	{ "healthy", "", { "Nothing stands in the way", "is sapphire-rapids",
			   "8 general and 3 fixed" },
	  .never = "note", .live = all_free },
	{ "old-kernel", "kernel,", { "5.4.0-91 is too old" }, .never = "modprobe",
	  .files = { NO_MODULE, NO_DEVICE, { "proc/sys/kernel/osrelease", "5.4.0-91\n" } } },
	{ "oldest-kernel", "module,", { "Linux 5.10.0" }, .never = "too old",
	  .files = { NO_MODULE, NO_DEVICE, { "proc/sys/kernel/osrelease", "5.10.0\n" } } },
	{ "kernel-10", "module,", { "Linux 10.0" },
	  .files = { NO_MODULE, NO_DEVICE, { "proc/sys/kernel/osrelease", "10.0\n" } } },
	{ "no-module-support", "kernel,", { "CONFIG_MODULES", "$ make demo" },
	  .files = { NO_MODULE, NO_DEVICE, { "proc/modules", NULL } } },
	{ "not-loaded", "module,", { "$ sudo modprobe pmcnode" }, .never = "make",
	  .files = { NO_MODULE, NO_DEVICE } },
	{ "program-older-than-module", "program,", { "router (pid 77) has to be restarted" },
	  .files = { { "proc/77/maps", MAPPING("inert") }, { "proc/77/comm", "router\n" } } },
	{ "program-waiting", "module,", { "vpp (pid 78) is waiting" }, .never = "restarted",
	  .files = { NO_MODULE, NO_DEVICE, { "proc/78/maps", MAPPING("waiting") },
		     { "proc/78/comm", "vpp\n" } } },
	{ "not-installed", "module,", { "$ make && sudo make install" },
	  .never = "linux-headers", .files = { NO_MODULE, NO_DEVICE, UNINSTALLED } },
	{ "kernel-upgraded", "module,",
	  { "installed for Linux 6.1.0-9, but not", "$ sudo dkms autoinstall",
	    "$ sudo apt install linux-headers-" RELEASE },
	  .files = { NO_MODULE, NO_DEVICE, UNINSTALLED, { MODULES "/build", NULL },
		     { "var/lib/dkms/pmcnode", "" },
		     { "lib/modules/6.1.0-9/modules.dep",
		       "updates/dkms/pmcnode.ko.xz:\n" } } },
	{ "modules-disabled", "module,", { "/etc/modules-load.d/" },
	  .never = "modprobe",
	  .files = { NO_MODULE, NO_DEVICE, { "proc/sys/kernel/modules_disabled", "1\n" } } },
	{ "no-device", "module,", { "container", "$ sudo mknod" },
	  .files = { NO_DEVICE } },
	{ "other-layout", "module,", { "another layout" }, .live = other_layout },

	{ "secure-boot-unsigned", "module,signing,",
	  { "Secure Boot", "mok.pub /" MODULE_FILE, "$ sudo mokutil --import" },
	  .files = { NO_MODULE, NO_DEVICE, LOCKED, { SECURE_BOOT, "attr\1" } } },
	{ "secure-boot-signed", "module,", { "$ sudo mokutil --import" },
	  .never = "sign-file",
	  .files = { NO_MODULE, NO_DEVICE, LOCKED, { SECURE_BOOT, "attr\1" },
		     { MODULE_FILE, "ELF~Module signature appended~\n" } } },
	{ "secure-boot-loaded", "", { "this one is in" }, .never = "mokutil",
	  .files = { LOCKED, { SECURE_BOOT, "attr\1" } } },
	{ "secure-boot-not-enforced", "module,", { "asks for no signature" },
	  .files = { NO_MODULE, NO_DEVICE, { SECURE_BOOT, "attr\1" } } },
	{ "lockdown-unsigned", "module,signing,", { "Lockdown admits only" },
	  .never = "Secure Boot", .files = { NO_MODULE, NO_DEVICE, LOCKED } },
	{ "sig-enforce", "module,signing,", { "module.sig_enforce admits only" },
	  .files = { NO_MODULE, NO_DEVICE,
		     { "sys/module/module/parameters/sig_enforce", "Y\n" } } },
	{ "lockdown-confidentiality", "", { "Leave out :k" },
	  .files = { { LOCKDOWN, "none integrity [confidentiality]\n" } } },

	{ "no-group", "group,",
	  { "$ sudo groupadd --system pmcnode", "$ sudo chgrp pmcnode /dev/pmcnode",
	    "$ sudo usermod -aG pmcnode ada" },
	  .files = { { "etc/group", "users:x:54322:ada\n" } }, .shut_out = true },
	{ "not-a-member", "group,", { "$ sudo usermod -aG pmcnode ada" },
	  .never = "chgrp", .shut_out = true,
	  .files = { STATUS("54321", "54322 7GID7", PERFMON),
		     { "etc/group", "pmcnode:x:GID:adam\n" } } },
	{ "old-session", "group,", { "after this session began", "$ newgrp pmcnode" },
	  .never = "usermod", .shut_out = true,
	  .files = { STATUS("54321", "54322", PERFMON) } },
	{ "no-capability", "capability,", { "$ sudo setcap cap_perfmon+ep /" },
	  .files = { STATUS("54321", "GID", "0000000000003000") } },
	{ "sys-admin-will-do", "", { "has CAP_PERFMON" },
	  .files = { STATUS("54321", "GID", "0000000000200000") } },
	{ "root-in-a-container", "capability,", { "--cap-add PERFMON" },
	  .never = "setcap", .files = { STATUS("0", "", "00000000a80425fb") } },

	{ "watchdog", "", { "work around it", "--pause-watchdog" },
	  .files = { { WATCHDOG, "1\n" } } },
	{ "watchdog-on-some", "", { "has fixed counter 1 on CPUs 2-3", "8 general and 2 fixed" },
	  .never = "note", .files = { { WATCHDOG, "1\n" } }, .live = watchdog_on_two },
	{ "watchdog-harmless", "", { "holds no counter" },
	  .files = { { WATCHDOG, "1\n" } }, .live = all_free },
	{ "rdpmc-on", "", { "rdpmc to 0 during a measurement will crash the program" },
	  .live = all_free },
	{ "rdpmc-off", "rdpmc,", { "$ echo 1 | sudo tee /sys/" },
	  .files = { { RDPMC, "0\n" } } },
	{ "rdpmc-unreadable", "", { "Only root can see" },
	  .files = { { RDPMC, "" } } },
	{ "pinned-event", "", { "general counter 0 on CPU 1.", "perf (pid 90)", "7 general" },
	  .live = perf_holds },
	{ "unseen-holder", "", { "counters 0-1 on CPUs 2-3", "KVM" }, .live = pinned_on_two },
	{ "firmware-and-broken", "",
	  { "Firmware has general counter 3", "Nothing is counted by general counter 7",
	    "6 general" }, .live = firmware_and_broken },
	{ "perf-yields", "", { "open in perf (pid 90)" }, .live = perf_runs },

	{ "hidden-pmu", "counters,", { "hypervisor hides", "pmu=on", "still work" },
	  .never = "watchdog",
	  .files = { IN_GUEST, { RDPMC, NULL }, { WATCHDOG, "1\n" } } },
	{ "no-pmu", "counters,", { "$ sudo dmesg" }, .never = "hypervisor",
	  .files = { { RDPMC, NULL } } },
	{ "old-pmu", "counters,", { "perfmon 2 or later" }, .live = none_offered },
	{ "faulting-pmu", "counters,", { "cannot be measured: an MSR faulted on CPU 7" },
	  .live = msrs_fault },
	{ "slow-rdpmc", "", { "rdpmc takes 1500 clocks", "--sample" },
	  .files = { IN_GUEST }, .live = rdpmc_traps },
	{ "fast-rdpmc", "", { "rdpmc takes 31 clocks" }, .never = "--sample",
	  .files = { IN_GUEST }, .live = all_free },
	{ "unknown-intel", "", { "is unknown", "--event-tables" },
	  .cpu = "GenuineIntel-19-1" },
	{ "unknown-amd", "", { "is unknown", "raw codes" }, .never = "--event-tables",
	  .cpu = "AuthenticAMD-27-1" },
};

static void put_files(const char *root, const struct file *file)
{
	g_autofree char *gid = g_strdup_printf("%u", getegid());

	for (; file->path; file++) {
		g_autofree char *path = g_build_filename(root, file->path, NULL);
		g_autofree char *directory = g_path_get_dirname(path);
		g_autoptr(GString) text = g_string_new(file->text);

		if (!file->text) {
			g_assert_no_errno(unlink(path));
			continue;
		}
		g_string_replace(text, "GID", gid, 0);
		g_assert_no_errno(g_mkdir_with_parents(directory, 0700));
		g_assert_true(g_file_set_contents(path, text->str, -1, NULL));
		g_assert_no_errno(chmod(path, 0660));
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
	struct survey survey = {};
	char *report;
	size_t size;
	FILE *out;

	put_files(root, healthy);
	put_files(root, test->files);
	survey_files(&survey, root, "ada");
	g_assert_no_errno(nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS));

	g_assert_true(machine_from_name(&survey.machine,
					test->cpu ?: "GenuineIntel-6-8F", NULL));
	survey.user.may_open &= !test->shut_out;
	if (test->live)
		test->live(&survey);

	out = open_memstream(&report, &size);
	*nr_problems = diagnose(&survey, out);
	fclose(out);
	survey_clear(&survey);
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
