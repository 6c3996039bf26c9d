/* SPDX-License-Identifier: GPL-2.0 */
/* From an offset in an ELF file to a function and a line, with elfutils' libdw. */
#ifndef SYMBOLS_DEBUG_INFO_H
#define SYMBOLS_DEBUG_INFO_H

#include "util/util.h"

/**
 * struct location - a place in a program's source; what is not known is NULL or 0
 * @function: the innermost one, inlined or not
 * @inlined_in: if it was inlined, the function whose machine code this is
 * @file: without its directory
 * @line: in that
 * @address: in the object as it was linked, which is what addr2line takes
 */
struct location {
	const char *function;
	const char *inlined_in;
	const char *file;
	uint32_t line;
	uint64_t address;
};

/*
 * Takes @fd over. @directories, with colons between them, is where separate
 * debug files are looked for. Nothing is ever freed, and a damaged file may
 * crash or hang these: they are for a process that does nothing else.
 */
struct debug_info *debug_info_open(int fd, const char *path, char *directories);
struct location debug_info_locate(struct debug_info *info, uint64_t offset);

#endif /* SYMBOLS_DEBUG_INFO_H */
