/* SPDX-License-Identifier: GPL-2.0 */
/* The socket that --listen asks for. */
#ifndef SERVE_LISTENER_H
#define SERVE_LISTENER_H

#include <netdb.h>

#include "util/util.h"

#define DEFAULT_HOST	"127.0.0.1"
#define DEFAULT_PORT	"9746"

/*
 * Reads "PORT", "HOST:PORT" or "[HOST]:PORT", where HOST is a numeric address or
 * localhost, and is loopback if it is left out. Free with freeaddrinfo().
 */
struct addrinfo *listener_parse(const char *text, GError **error);

/* A listening socket, or -1. */
int listener_open(const struct addrinfo *address, GError **error);

/* Where @fd listens, as HOST:PORT. Free it with g_free(). */
char *listener_name(int fd);

#endif /* SERVE_LISTENER_H */
