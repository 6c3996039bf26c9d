/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How long a client may hold a connection. The HTTP library only drops one that
 * is idle, so a client that trickles bytes would keep its place for ever.
 */
#ifndef SERVE_DEADLINES_H
#define SERVE_DEADLINES_H

#include "util/util.h"

/* Each connection may hold a whole scrape in memory until it is read. */
#define MAX_CONNECTIONS		16

/**
 * struct deadlines - the open connections; begins as all zero
 * @lock: for the rest, which the server's thread and the main one share
 * @clients: each socket, when it was accepted, and whether it has its answer
 * @nr_clients: how many
 * @paused_us: when the last scrape began; @lock is held until it ends
 */
struct deadlines {
	GMutex lock;
	struct client {
		int fd;
		int64_t since_us;
		bool answered;
	} clients[MAX_CONNECTIONS];
	unsigned int nr_clients;
	int64_t paused_us;
};

/* Remove a socket before it is closed. */
void deadlines_add(struct deadlines *deadlines, int fd);
void deadlines_remove(struct deadlines *deadlines, int fd);

/* Between these the server works on @fd's answer, which is no client's delay. */
void deadlines_pause(struct deadlines *deadlines);
void deadlines_resume(struct deadlines *deadlines, int fd);

/* Shuts down each socket that is overdue. Call it a few times a second. */
void deadlines_enforce(struct deadlines *deadlines);

#endif /* SERVE_DEADLINES_H */
