/* SPDX-License-Identifier: GPL-2.0 */
/* What a measurer holds, and who is connected to it. */
#ifndef MEASURE_HOLDINGS_H
#define MEASURE_HOLDINGS_H

#include "measure/measurement.h"
#include "measure/server.h"

/**
 * struct peer - a command, or a program that is not being measured yet
 * @fd: its socket; -1 once it is done with
 * @who: its process
 * @deadline_ns: by when a program must have introduced itself; 0 for a command
 * @said: what it has, so far
 * @helper: the program's, if we came to it
 * @order: for a program, the one that is for it, if that is known; held
 * @asker: for a program, the command that waits for its start; or NULL
 * @measurement: for a program, once it has been sent START
 * @nr_awaited: for a command, how many programs it waits for
 * @reply: and what it will then be told
 * @listed: of &struct buffer, from its last LIST_TOTALS; so they outlast a fold
 * @listed_id: the measurement that those are of
 * @borrowed: the process that it has taken from a standing order, or 0
 */
struct peer {
	int fd;
	struct ucred who;
	uint64_t deadline_ns;
	struct introduction said;
	struct helper helper;
	struct order *order;
	struct peer *asker;
	struct measurement *measurement;

	unsigned int nr_awaited;
	struct reply reply;
	GPtrArray *listed;
	uint64_t listed_id;
	pid_t borrowed;
};

/**
 * struct server - a measurer
 * @role: the measurer's
 * @saved: see server_start()
 * @news: likewise
 * @thread: its own
 * @lock: held by that thread but while it sleeps, and over all that is here
 * @ending: the thread is to return
 * @listener: its socket, or -1
 * @path: of that
 * @bell: an eventfd that ends the thread's sleep
 * @peers: of &struct peer
 * @measurements: of &struct measurement, oldest first
 * @orders: of &struct order: the standing ones, or one for descendants
 * @met: the sockets of the helpers that the orders have been offered
 * @search_ns: when to look for others; 0 for at once
 */
struct server {
	enum server_role role;
	int saved;
	int news;
	GThread *thread;
	GMutex lock;
	bool ending;
	int listener;
	char *path;
	int bell;
	GPtrArray *peers;
	GPtrArray *measurements;
	GPtrArray *orders;
	GHashTable *met;
	uint64_t search_ns;
};

/* orders.c */

/* Takes over @fd. */
struct peer *peer_add(struct server *server, int fd);

/* Reads a &struct config from @file. @asker is answered now or later. */
void orders_start(struct server *server, struct peer *asker, int file);

/* The program @peer has introduced itself. Return: 0 if it is being started, or -errno. */
int orders_meet(struct server *server, struct peer *peer);

/* That has ended with the errno @error, or 0. */
void orders_finish(struct server *server, struct peer *peer, int error);

/* Stops and frees a measurement that readers may have seen. */
void orders_forget(struct server *server, struct measurement *m);

/* Looks for programs that cannot reach us. Return: when that is next due. */
uint64_t orders_search(struct server *server, struct peer *asker);

/* answers.c */
void answer_request(struct server *server, struct peer *peer,
		    const struct request_message *request, int file);

/* Hangs up on a command that does not take it. */
static inline void peer_reply(struct peer *peer, struct reply reply, int file)
{
	if (peer->fd >= 0 && pmcnode_send(peer->fd, &reply, sizeof(reply), &file, file >= 0))
		shutdown(peer->fd, SHUT_RDWR);
}

#endif /* MEASURE_HOLDINGS_H */
