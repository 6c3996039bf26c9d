// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output/sink.h"

static bool cannot_write(const char *name, GError **error)
{
	return fail(error, "cannot write %s: %s", name, g_strerror(errno ?: EIO));
}

static bool same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Replacing the file behind one of our own streams would cut that stream off. */
static FILE *own_stream(const char *file)
{
	FILE *streams[] = { stdout, stderr };
	struct stat named, opened;

	if (!file || !strcmp(file, "-"))
		return stdout;
	for (size_t i = 0; i < G_N_ELEMENTS(streams); i++)
		if (!stat(file, &named) && !fstat(fileno(streams[i]), &opened) &&
		    same_file(&named, &opened))
			return streams[i];
	return NULL;
}

static bool is_special(const char *file)
{
	struct stat status;

	return g_str_has_prefix(file, "/dev/fd/") ||
	       (!stat(file, &status) && !S_ISREG(status.st_mode));
}

void sink_discard(struct sink *sink)
{
	if (sink->file)
		replacement_free(sink->file);
	else if (sink->out && sink->out != stdout && sink->out != stderr)
		fclose(sink->out);
	g_free(sink->name);
	g_free(sink);
}

struct sink *sink_open(const char *file, GError **error)
{
	struct sink *sink = g_new0(struct sink, 1);

	sink->out = own_stream(file);
	sink->name = sink->out == stdout ? g_strdup("standard output") :
					   g_strdup_printf("'%s'", file);
	if (sink->out)
		return sink;

	if (is_special(file)) {
		sink->out = fopen(file, "ae");
		if (!sink->out)
			cannot_write(sink->name, error);
	} else {
		sink->file = replacement_open(file, error);
		sink->out = sink->file ? sink->file->out : NULL;
	}
	if (sink->out)
		return sink;
	sink_discard(sink);
	return NULL;
}

bool sink_flush(struct sink *sink, GError **error)
{
	return (!fflush(sink->out) && !ferror(sink->out)) || cannot_write(sink->name, error);
}

bool sink_commit(struct sink *sink, GError **error)
{
	return sink->file ? replacement_commit(sink->file, error) : sink_flush(sink, error);
}

bool sink_close(struct sink *sink, GError **error)
{
	bool ok = sink_commit(sink, error);

	sink_discard(sink);
	return ok;
}

bool sink_check(const char *file, GError **error)
{
	struct sink *sink;

	if (own_stream(file))
		return true;
	if (g_file_test(file, G_FILE_TEST_IS_DIR))
		return fail(error, "cannot write '%s': it is a directory; name a file in it",
			    file);
	/* To open a FIFO and close it again would end its reader. */
	if (is_special(file))
		return !access(file, W_OK) ||
		       fail(error, "cannot write '%s': %s", file, g_strerror(errno));

	sink = sink_open(file, error);
	if (!sink)
		return false;
	sink_discard(sink);
	return true;
}

bool sink_spares(const char *file, const char *input, GError **error)
{
	struct stat written, read;

	if (file && !stat(file, &written) && !stat(input, &read) &&
	    S_ISREG(read.st_mode) && same_file(&written, &read))
		return fail_usage(error, "-o would overwrite '%s', which is being read; name another file",
				  input);
	return true;
}
