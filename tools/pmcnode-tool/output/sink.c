// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output/sink.h"
#include "util/printable.h"

#define MIN_WIDTH	20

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

/* Opens a new file beside what @file is or links to, with the same mode. */
static FILE *open_temporary(struct sink *sink, const char *file)
{
	g_autofree char *directory = NULL;
	struct stat old;
	bool exists = !stat(file, &old);
	int fd;

	if (exists ? access(file, W_OK) : errno != ENOENT || !*file)
		return NULL;
	sink->target = exists ? realpath(file, NULL) : strdup(file);
	if (!sink->target)
		return NULL;

	directory = g_path_get_dirname(sink->target);
	sink->temporary = g_build_filename(directory, ".pmcnode-XXXXXX", NULL);
	fd = g_mkstemp_full(sink->temporary, O_WRONLY | O_CLOEXEC,
			    exists ? 0600 : 0666);
	if (fd < 0)
		return NULL;
	/* If the owner cannot be kept, the file is ours, as a new one would be. */
	if (exists && (!fchown(fd, old.st_uid, old.st_gid) || errno == EPERM))
		fchmod(fd, old.st_mode & 0777);
	return fdopen(fd, "w");
}

static void sink_free(struct sink *sink)
{
	g_free(sink->name);
	g_free(sink->temporary);
	free(sink->target);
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

	sink->out = is_special(file) ? fopen(file, "ae") : open_temporary(sink, file);
	if (sink->out)
		return sink;
	cannot_write(sink->name, error);
	sink_free(sink);
	return NULL;
}

bool sink_flush(struct sink *sink, GError **error)
{
	if (fflush(sink->out) || ferror(sink->out))
		return cannot_write(sink->name, error);
	if (sink->temporary &&
	    (fsync(fileno(sink->out)) || rename(sink->temporary, sink->target)))
		return cannot_write(sink->name, error);
	g_clear_pointer(&sink->temporary, g_free);
	return true;
}

bool sink_close(struct sink *sink, GError **error)
{
	bool ok = sink_flush(sink, error);

	if (sink->out != stdout && sink->out != stderr && fclose(sink->out) && ok)
		ok = cannot_write(sink->name, error);
	if (sink->temporary)
		unlink(sink->temporary);
	sink_free(sink);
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
	fclose(sink->out);
	unlink(sink->temporary);
	sink_free(sink);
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

unsigned int sink_width(const struct sink *sink, unsigned int asked)
{
	const char *columns = getenv("COLUMNS");
	struct winsize window;
	guint64 width = asked;

	if (!width && columns && sink->out == stdout)
		g_ascii_string_to_unsigned(columns, 10, 1, ANY_WIDTH, &width, NULL);
	if (!width && !ioctl(fileno(sink->out), TIOCGWINSZ, &window))
		width = window.ws_col;
	return width ? CLAMP(width, MIN_WIDTH, ANY_WIDTH) : ANY_WIDTH;
}
