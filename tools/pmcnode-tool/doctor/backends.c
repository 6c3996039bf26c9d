// SPDX-License-Identifier: GPL-2.0
/* What each back end gave when it was tried, and how to get one that gave nothing. */

#include "doctor/diagnosis.h"

#define OLDEST_KERNEL	"5.10"
#define DKMS_KEY	"/var/lib/dkms/mok"
#define SIGNATURE_END	"~Module signature appended~\n"

#define SECURE_BOOT \
	"/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
/* An EFI variable's data follows four bytes of attributes. */
#define EFI_DATA	4

/* What makes the kernel ask for a signature, or NULL if nothing does. */
static const char *signature_demand(const struct survey *survey)
{
	bool enforced = survey_has(survey, "/sys/module/module/parameters/sig_enforce", "^(Y)");
	g_autofree char *lockdown = survey_find(survey, LOCKDOWN_FILE, "\\[(\\w+)\\]");
	bool locked = lockdown && strcmp(lockdown, "none");
	size_t size = 0;
	g_autofree char *secure_boot = survey_read(survey, SECURE_BOOT, &size);

	/* Distributions' kernels lock themselves down under Secure Boot. */
	if (size > EFI_DATA && secure_boot[EFI_DATA] && (locked || enforced || !lockdown))
		return "Secure Boot";
	if (locked)
		return "Lockdown";
	return enforced ? "module.sig_enforce" : NULL;
}

/* @file is the installed module, or NULL. A compressed one is not looked into. */
static void check_signing(const struct survey *survey, const char *modules, const char *file,
			  enum verdict verdict)
{
	const char *demand = signature_demand(survey);
	size_t size, length = strlen(SIGNATURE_END);
	g_autofree char *bytes = NULL;

	if (!demand)
		return;
	if (file && g_str_has_suffix(file, ".ko"))
		bytes = survey_read(survey, file, &size);
	if (bytes && (size < length || memcmp(bytes + size - length, SIGNATURE_END, length))) {
		tell(verdict, "signing",
		     "%s admits only signed modules, and %s has no signature. Sign it, here with DKMS's key; enrol the key, and confirm that at the next boot:",
		     demand, file);
		remedy("sudo %s/build/scripts/sign-file sha256 %s.key %s.pub %s", modules,
		       DKMS_KEY, DKMS_KEY, file);
	} else {
		tell(VERDICT_NOTE, "signing",
		     "%s admits only signed modules. DKMS signs what it builds. If modprobe says that the key was rejected, enrol the key, and confirm that at the next boot:",
		     demand);
	}
	remedy("sudo mokutil --import %s.pub", DKMS_KEY);
}

static void tell_how_to_load(const struct survey *survey, const char *release, enum verdict verdict)
{
	bool disabled = survey_has(survey, "/proc/sys/kernel/modules_disabled", "^(1)");
	g_autofree char *modules = g_build_filename("/lib/modules", release, NULL);
	g_autofree char *headers = g_build_filename(modules, "build", NULL);
	g_autofree char *index = g_build_filename(modules, "modules.dep", NULL);
	g_autofree char *entry = survey_find(survey, index, "^((?:\\S*/)?pmcnode\\.ko[.a-z]*):");
	g_autofree char *file = entry ? g_build_filename(modules, entry, NULL) : NULL;

	tell(verdict, "module", "It is not %s. It makes brackets cheaper than perf's. To have it%s:",
	     file ? "loaded" : "installed for this kernel",
	     disabled ? " at the next boot, as kernel.modules_disabled is set" : "");
	if (!file && !survey_has(survey, headers, NULL))
		remedy("sudo apt install linux-headers-%s", release);
	if (!file)
		remedy("%s", survey_has(survey, "/var/lib/dkms/pmcnode", NULL) ?
		       "sudo dkms autoinstall" : "make && sudo make install    # in pmcnode's source");
	remedy("%s", disabled ? "echo pmcnode | sudo tee /etc/modules-load.d/pmcnode.conf" :
				   "sudo modprobe pmcnode");
	check_signing(survey, modules, file, verdict);
}

static void tell_trial(const struct trial *trial, enum verdict verdict,
		       const char *topic, const char *success)
{
	if (trial->works)
		tell(VERDICT_OK, topic, "%s", success);
	else if (trial->failure)
		tell(verdict, topic, "It does not work: %s.", trial->failure);
}

static void check_module(const struct survey *survey, enum verdict verdict)
{
	const struct trial *trial = &survey->backends[BACKEND_MODULE];
	g_autofree char *release = survey_find(survey, "/proc/sys/kernel/osrelease", "^(.+)$") ?:
				   g_strdup("unknown");

	if (!trial->failure || survey_has(survey, PMCNODE_DEVICE, NULL)) {
		tell_trial(trial, verdict, "module", "It counts hardware events.");
	} else if (survey_has(survey, "/sys/module/pmcnode", NULL)) {
		tell(verdict, "module",
		     "It is loaded, but there is no %s. Give a container the device, as with docker's --device; elsewhere, make it:",
		     PMCNODE_DEVICE);
		remedy("sudo mknod -m 600 %s c $(tr : ' ' </sys/class/misc/pmcnode/dev)",
		       PMCNODE_DEVICE);
	} else if (g_ascii_isdigit(*release) && strverscmp(release, OLDEST_KERNEL) < 0) {
		tell(verdict, "module", "Linux %s is too old for it. Boot %s or later.", release,
		     OLDEST_KERNEL);
	} else if (!survey_has(survey, "/proc/modules", NULL)) {
		tell(verdict, "module", "Linux %s cannot load it. Boot one with CONFIG_MODULES.",
		     release);
	} else {
		tell_how_to_load(survey, release, verdict);
	}
}

static void tell_no_pmu(const struct survey *survey)
{
	if (survey_in_guest(survey)) {
		tell(VERDICT_PROBLEM, "counters",
		     "The hypervisor hides the PMU, so neither perf nor the module can count hardware events. Have it expose one (QEMU: -cpu host,pmu=on; libvirt: <pmu state='on'/>; VMware: vpmc.enable; a cloud: a metal or PMU-enabled instance).");
		return;
	}
	tell(VERDICT_PROBLEM, "counters",
	     "Linux has found no PMU, so neither perf nor the module can count hardware events. Its log says why:");
	remedy("sudo dmesg | grep -A3 '%s'", HOST_IS_ARM ? "perfevents" : "Performance Events");
}

void check_backends(const struct survey *survey)
{
	/* Either of the two will do. */
	enum verdict lack = counts_hardware(survey) ? VERDICT_NOTE : VERDICT_PROBLEM;

	tell_trial(&survey->backends[BACKEND_CLOCKS], VERDICT_PROBLEM, "clocks",
		   "It measures calls, packets and time.");
	tell_trial(&survey->profile, VERDICT_NOTE, "profile",
		   "--profile works, and so do software events.");
	if (survey->wanted == BACKEND_CLOCKS)
		return;
	if (!survey_has_pmu(survey) && !counts_hardware(survey)) {
		tell_no_pmu(survey);
		return;
	}
	tell_trial(&survey->backends[BACKEND_PERF], lack, "perf", "It counts hardware events.");
	if (!HOST_IS_ARM)
		check_module(survey, lack);
}
