/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of "list", and what they share. */
#ifndef COMMANDS_LIST_H
#define COMMANDS_LIST_H

#include "events/names.h"
#include "result/json_put.h"

/**
 * struct listing - one run of "list". Each entry is added in both forms.
 * @names: of the machine that it describes
 * @words: what follows "events", "bundles" or "metrics", NULL-terminated
 * @json: what --json prints; its array of entries is open
 * @text: what is printed without it
 * @title: to print before the next event, or NULL
 * @width: of the terminal
 */
struct listing {
	struct names *names;
	char **words;
	struct writer *json;
	GString *text;
	const char *title;
	unsigned int width;
};

bool list_events(struct listing *listing, GError **error);
bool list_bundles(struct listing *listing, GError **error);
bool list_metrics(struct listing *listing, GError **error);

/* Opens an object of the JSON, with a name and a description. */
void list_open(struct listing *listing, const char *name, const char *description);

/* Adds the code and the counters of @encoding to the object that is open. */
void list_put_encoding(struct writer *json, const struct target *target,
		       const struct encoding *encoding);

/* The same as "r8203 on counters 0-3". Free it with g_free(). */
char *list_encoding_text(const struct target *target,
			 const struct encoding *encoding);

/* Adds @text to the listing, wrapped and with each line indented. */
void list_paragraph(struct listing *listing, unsigned int indent,
		    const char *text);

#endif /* COMMANDS_LIST_H */
