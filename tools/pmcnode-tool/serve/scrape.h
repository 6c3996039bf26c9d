/* SPDX-License-Identifier: GPL-2.0 */
/* Answering scrapes over HTTP, with what is read from every attached program. */
#ifndef SERVE_SCRAPE_H
#define SERVE_SCRAPE_H

#include "util/util.h"

#define DEFAULT_HOST	"127.0.0.1"
#define DEFAULT_PORT	"9746"

/* The arguments are ledger_new()'s. It lasts as long as the process. */
struct collector *collector_new(bool by_thread, size_t max_bytes);

/* The text of one scrape. Free it. */
char *collector_scrape(struct collector *collector);

/*
 * Serves until SIGINT or SIGTERM. @address is "PORT", "HOST:PORT" or "[HOST]:PORT",
 * where HOST is a numeric address or localhost, and is loopback if it is left out.
 */
bool http_serve(const char *address, struct collector *collector, GError **error);

#endif /* SERVE_SCRAPE_H */
