/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From an offset in an ELF file to a function and a line, with elfutils' libdw.
 *
 * This and all that it calls are for a child process that does nothing else.
 * Nothing is ever freed, and a damaged file may crash or hang them. They use no
 * GLib, whose locks another thread may have held at the fork.
 */
#ifndef SYMBOLS_DEBUG_INFO_H
#define SYMBOLS_DEBUG_INFO_H

#include <stdint.h>

#define MAX_BETWEEN	126

/**
 * struct location - a place in a program's source; what is not known is NULL or 0
 * @function: the innermost one, inlined or not
 * @inlined_in: if it was inlined, the function whose machine code this is
 * @between: the functions inlined between those two, outermost first; NULL ends them
 * @file: without its directory
 * @line: in that
 * @address: in the object as it was linked, which is what addr2line takes
 */
struct location {
	const char *function;
	const char *inlined_in;
	const char **between;
	const char *file;
	uint32_t line;
	uint64_t address;
};

/*
 * Takes @fd over, opens every other file that will be needed, and gives up root.
 * @root is the program's root directory, or "". @directories, with colons between
 * them, are more places to look for debug files.
 */
void debug_info_open(int fd, const char *path, const char *root, const char *directories);

/*
 * @location->address is at first an offset in the file. Returns NULL, or why there
 * is less to say of it than the object's build meant there to be.
 */
const char *debug_info_locate(struct location *location);

#endif /* SYMBOLS_DEBUG_INFO_H */
