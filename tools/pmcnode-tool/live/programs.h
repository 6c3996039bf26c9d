/* SPDX-License-Identifier: GPL-2.0 */
/* The programs that have called pmcnode_open(), and choosing among them. */
#ifndef LIVE_PROGRAMS_H
#define LIVE_PROGRAMS_H

#include "live/client.h"

/**
 * struct program_info - one graph
 * @id: random
 * @measurement: its latest that this user may read, or 0
 * @unreadable: one that it says is running, and that this user may not read; or 0
 * @pid: its process
 * @nr_nodes: that it has registered
 * @nr_threads: that are attached
 * @running: @measurement is
 * @name: as given to pmcnode_open()
 * @label: such as "router (pid 812)", safe for a terminal
 */
struct program_info {
	uint64_t id;
	uint64_t measurement;
	uint64_t unreadable;
	uint32_t pid;
	uint32_t nr_nodes;
	uint32_t nr_threads;
	bool running;
	char name[PMCNODE_NAME_SIZE];
	char label[5 * PMCNODE_NAME_SIZE];
};

/*
 * Those of process @pid, or with 0 all that this user may measure or read. Helpers
 * that do not answer are added to @outsiders, unless that is NULL.
 */
GArray *programs_find(struct client *client, pid_t pid, GArray *outsiders);

/*
 * After programs_find() has given @running for @pid: the ended programs whose counts
 * are kept, newest first.
 */
GArray *programs_ended(struct client *client, pid_t pid, const GArray *running);

/* The one of @programs that @info is a measurement of, or NULL. */
struct program_info *program_of(const GArray *programs, const struct measurement_info *info);

/* Its &struct thread_info, as of the last programs_find(). */
const GArray *program_threads(struct client *client, uint64_t program);

static inline const struct program_info *program_at(const GArray *programs, unsigned int index)
{
	return &g_array_index(programs, struct program_info, index);
}

/* The argument of -p. NULL gives a @pid of 0. */
bool parse_pid(const char *text, uint32_t *pid, GError **error);

/* Fails for the id of a thread, of a process that has ended, or of nothing. */
bool process_check(uint32_t pid, GError **error);

/* The program that the argument of -p names; with NULL, the only one. */
bool program_find(struct client *client, const char *pid, struct program_info *program,
		  GError **error);

/* The same, but a process that has no graph will do. Its @program has an id of 0. */
bool process_find(struct client *client, const char *pid, struct program_info *program,
		  GError **error);

/* Their labels, with commas. Free it. */
char *programs_list(const GArray *programs);

#endif /* LIVE_PROGRAMS_H */
