/* SPDX-License-Identifier: GPL-2.0 */
/* Where output goes: standard output, a pipe or device, or a file. */
#ifndef OUTPUT_SINK_H
#define OUTPUT_SINK_H

#include "util/replace.h"

/**
 * struct sink - an open destination
 * @out: write here
 * @name: for messages
 * @file: what @out belongs to, if that is a regular file
 */
struct sink {
	FILE *out;
	char *name;
	struct replacement *file;
};

/* Whether @file could be written. NULL and "-" are standard output. */
bool sink_check(const char *file, GError **error);

/* Refuses a @file that is @input, which writing would destroy. */
bool sink_spares(const char *file, const char *input, GError **error);

/* A regular file stays as it was until a commit or the close has succeeded. */
struct sink *sink_open(const char *file, GError **error);
bool sink_flush(struct sink *sink, GError **error);
bool sink_commit(struct sink *sink, GError **error);

/* Frees @sink, whatever it returns. */
bool sink_close(struct sink *sink, GError **error);

/* Frees @sink. A regular file stays as the last commit left it. */
void sink_discard(struct sink *sink);

/* Whether a commit would take the place of something that was there before. */
static inline bool sink_would_replace(const struct sink *sink)
{
	return sink->file && sink->file->old_size;
}

#endif /* OUTPUT_SINK_H */
