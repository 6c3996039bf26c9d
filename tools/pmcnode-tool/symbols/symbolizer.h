/* SPDX-License-Identifier: GPL-2.0 */
/* Finding where offsets in a measured program's files are, without trusting those files. */
#ifndef SYMBOLS_SYMBOLIZER_H
#define SYMBOLS_SYMBOLIZER_H

#include "symbols/debug_info.h"
#include "util/util.h"

/* A longer name loses its middle. */
#define MAX_SYMBOL_LENGTH	511

/**
 * struct object_file - an executable or a shared library
 * @fd: open for reading
 * @path: where it is or was; a debug file may lie beside it
 * @pid: a process whose root directory may have debug files, or 0
 * @loss: set by symbolize(): why names or lines are missing, or NULL
 */
struct object_file {
	int fd;
	const char *path;
	uint32_t pid;
	const char *loss;
};

/*
 * Fills in @count @locations, whose @address is at first an offset in @object.
 * Their strings are kept until the tool exits, and so are the answers. Returns
 * false if it has set @object->loss. One thread at a time may call it.
 */
bool symbolize(struct object_file *object, struct location *locations, size_t count);

/* For a command that asks again and again: a file is then read once, and stays open. */
void symbolizer_keep_readers(void);

#endif /* SYMBOLS_SYMBOLIZER_H */
