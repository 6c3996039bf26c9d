// SPDX-License-Identifier: GPL-2.0
#include <sys/socket.h>

#include "serve/deadlines.h"

/* From the connection's start: to send a request, and to have read the answer. */
#define REQUEST_SECONDS		5
#define ANSWER_SECONDS		60

/* While every place is taken, others may be waiting, so clients get only this. */
#define CROWDED_SECONDS		2

void deadlines_add(struct deadlines *deadlines, int fd)
{
	g_mutex_lock(&deadlines->lock);
	if (deadlines->nr_clients < MAX_CONNECTIONS)
		deadlines->clients[deadlines->nr_clients++] =
			(struct client){ .fd = fd, .since_us = g_get_monotonic_time() };
	else
		shutdown(fd, SHUT_RDWR);
	g_mutex_unlock(&deadlines->lock);
}

void deadlines_remove(struct deadlines *deadlines, int fd)
{
	unsigned int kept = 0;

	g_mutex_lock(&deadlines->lock);
	for (unsigned int i = 0; i < deadlines->nr_clients; i++)
		if (deadlines->clients[i].fd != fd)
			deadlines->clients[kept++] = deadlines->clients[i];
	deadlines->nr_clients = kept;
	g_mutex_unlock(&deadlines->lock);
}

void deadlines_pause(struct deadlines *deadlines)
{
	g_mutex_lock(&deadlines->lock);
	deadlines->paused_us = g_get_monotonic_time();
}

void deadlines_resume(struct deadlines *deadlines, int fd)
{
	int64_t pause_us = g_get_monotonic_time() - deadlines->paused_us;

	for (unsigned int i = 0; i < deadlines->nr_clients; i++) {
		deadlines->clients[i].since_us += pause_us;
		deadlines->clients[i].answered |= deadlines->clients[i].fd == fd;
	}
	g_mutex_unlock(&deadlines->lock);
}

void deadlines_enforce(struct deadlines *deadlines)
{
	g_mutex_lock(&deadlines->lock);
	for (unsigned int i = 0; i < deadlines->nr_clients; i++) {
		const struct client *client = &deadlines->clients[i];
		int64_t seconds = client->answered ? ANSWER_SECONDS : REQUEST_SECONDS;

		if (deadlines->nr_clients == MAX_CONNECTIONS)
			seconds = CROWDED_SECONDS;
		if (g_get_monotonic_time() - client->since_us > seconds * G_USEC_PER_SEC)
			shutdown(client->fd, SHUT_RDWR);
	}
	g_mutex_unlock(&deadlines->lock);
}
