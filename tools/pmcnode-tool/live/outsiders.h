/* SPDX-License-Identifier: GPL-2.0 */
/* Processes that have called pmcnode_open() and could not open the device. */
#ifndef LIVE_OUTSIDERS_H
#define LIVE_OUTSIDERS_H

#include "util/util.h"

/**
 * struct outsider - one of them
 * @pid: its id
 * @waiting: it has subscribed, and tries again; else it has to be restarted
 * @name: its command's
 */
struct outsider {
	uint32_t pid;
	bool waiting;
	char name[16];
};

/* Return: whether @pid is one. @root is "/" or a copy of it. */
bool outsider_read(const char *root, uint32_t pid, struct outsider *outsider);

/* All that the caller may look at, by pid. @attached has programs to pass over, or is NULL. */
GArray *outsiders_find(const char *root, const GArray *attached);

/* What is wrong and what to do, as a sentence with no full stop. Use g_free(). */
char *outsider_advice(const struct outsider *outsider);

#endif /* LIVE_OUTSIDERS_H */
