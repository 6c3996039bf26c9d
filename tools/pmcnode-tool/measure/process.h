/* SPDX-License-Identifier: GPL-2.0 */
/* What /proc says of a program's process. All ids are in the tool's namespaces. */
#ifndef MEASURE_PROCESS_H
#define MEASURE_PROCESS_H

#include <sys/types.h>

#include "measure/requests.h"

/* The file @name of a thread of @pid, or NULL. Free it. */
char *task_read(pid_t pid, pid_t tid, const char *name);

/* Its name, likewise. */
char *task_name(pid_t pid, pid_t tid);

/* The last number on the line @key of a thread's status, or 0. */
uint64_t task_status(pid_t pid, pid_t tid, const char *key);

/* In a thread's stat, counted from the first field after its name. */
enum stat_field { STAT_FLAGS = 6, STAT_START_CODE = 23, STAT_END_CODE, STAT_PROCESSOR = 36 };

uint64_t task_stat(pid_t pid, pid_t tid, enum stat_field field);

/* The ids, in rising order, of all processes or else @only that one; or of the threads of @pid. */
GArray *process_list(pid_t only);
GArray *process_threads(pid_t pid);

/* The thread of @pid that has the id @own in its own PID namespace, or 0. */
pid_t process_find_thread(pid_t pid, pid_t own);

uint32_t task_last_cpu(pid_t pid, pid_t tid);
uid_t process_owner(pid_t pid);
/* Its letter in /proc, or 0 if it has gone. */
char task_state(pid_t tid);
bool process_has_ended(pid_t pid);
bool process_is_stopped(pid_t pid);
bool process_in_group(pid_t pid, const char *group);

/* Whether it has a capability of @mask, and not just in a namespace of its own. */
bool process_is_capable(pid_t pid, uint64_t mask);

/* CAP_PERFMON or CAP_SYS_ADMIN. */
bool process_has_perfmon(pid_t pid);

/* Fills in the command and the build id of @info->pid, as far as they can be read. */
void process_describe(struct measurement_info *info);

/*
 * For a child that is to outlive the tool, whatever ends that. It takes @name, and
 * keeps no file but @input, unless that is -1, which becomes its standard input.
 */
void process_detach(const char *name, int input);

/* The process at the other end of a socket, or none with a uid of -1. */
struct ucred peer_of(int socket);

/* The inode of the tool's PID namespace. */
uint64_t own_pid_namespace(void);

#endif /* MEASURE_PROCESS_H */
