/* SPDX-License-Identifier: GPL-2.0 */
/* The facts that doctor judges, and the trials that give them. */
#ifndef DOCTOR_SURVEY_H
#define DOCTOR_SURVEY_H

#include "live/outsiders.h"
#include "measure/backend.h"

#define LOCKDOWN_FILE	"/sys/kernel/security/lockdown"

/**
 * struct trial - the tool's attempt to measure itself in one way
 * @works: it did
 * @failure: or else why not, as a clause. NULL if there was no attempt.
 */
struct trial {
	bool works;
	char *failure;
};

/**
 * struct survey - one machine; begins as all zero, and is never freed
 * @root: what /proc, /sys, /dev, /lib/modules and /var are under
 * @wanted: the only back end to judge, or NR_BACKENDS
 * @backends: a trial of the default events on each
 * @profile: a trial of a profile and a software event
 * @machine: the CPU, with its counters as the first back end that has any sees them
 * @rdpmc_clocks: what one reading takes, or 0 if that was not timed
 * @perf_users: from host_perf_users()
 * @modelled: the CPU is QEMU's emulator
 * @user: the login name of whoever runs the tool
 * @in_group: that is root, or this session has the group
 * @switched_off: it has PMCNODE=off
 * @outsiders: of &struct outsider, or NULL
 */
struct survey {
	const char *root;
	enum backend_kind wanted;
	struct trial backends[NR_BACKENDS];
	struct trial profile;
	struct machine machine;
	double rdpmc_clocks;
	char *perf_users;
	bool modelled;
	const char *user;
	bool in_group;
	bool switched_off;
	GArray *outsiders;
};

/* A file under the root, or NULL if it cannot be read. @size may be NULL. Use g_free(). */
char *survey_read(const struct survey *survey, const char *path, size_t *size);

/* The first group of @pattern's first match in the lines of such a file, or NULL. Likewise. */
char *survey_find(const struct survey *survey, const char *path, const char *pattern);

/* Whether there is such a match; with no @pattern, whether any file matches @path. */
bool survey_has(const struct survey *survey, const char *path, const char *pattern);

bool survey_in_guest(const struct survey *survey);

/* Whether Linux has a driver for the CPU's counters. */
bool survey_has_pmu(const struct survey *survey);

/* Fills in what only trying will tell. */
void survey_live(struct survey *survey);

/* The clocks that rdpmc takes for counter @index; 0 if it faults, -1 if unknown. */
double probe_rdpmc(const struct backend *backend, uint32_t index);

/*
 * Measures this very thread on each type of core, and prints the report.
 * Returns whether all was right; @error is set only if the test could not be finished.
 */
bool self_test(const struct survey *survey, bool pause_watchdog, GError **error);

#endif /* DOCTOR_SURVEY_H */
