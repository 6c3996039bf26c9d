/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of debug_info.c. The rules of debug_info.h hold for all of them. */
#ifndef SYMBOLS_READING_H
#define SYMBOLS_READING_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <libiberty/libiberty.h>

#include "symbols/debug_info.h"

/* Ranges of addresses, each with an item. It begins as zero. */
struct ranges {
	void *tree;
};

/* Of the ranges that hold an address, it belongs to the first added of those that start last. */
void ranges_add(struct ranges *ranges, uint64_t start, uint64_t end, void *item);
void *ranges_find(const struct ranges *ranges, uint64_t address);

/* For "NAME", finds ".NAME", or ".zNAME" as it is called when it is compressed. */
Elf_Scn *find_section(Elf *elf, const char *name);

/* Each item is a mangled name. A stub that calls another object is "NAME@plt". */
struct ranges read_symbol_table(Dwfl_Module *module, Elf *elf);

/* The bytes of its .debug_line are changed. */
struct ranges read_dwarf_units(Dwarf *dwarf);

/*
 * Fills in what DWARF knows of @address. @symbol is the one there, or NULL.
 * Returns NULL, or why that is too little.
 */
const char *dwarf_units_locate(const struct ranges *units, uint64_t address, const char *symbol,
			       struct location *location);

/* Demangled, and without what tells one copy of a function from another. */
const char *name_of_symbol(const char *symbol);

/* @symbol is the one at @function's code, or NULL. Returns NULL if neither has a name. */
const char *name_of_function(Dwarf_Die *function, const char *symbol);

#endif /* SYMBOLS_READING_H */
