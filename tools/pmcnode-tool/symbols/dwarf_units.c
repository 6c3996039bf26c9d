// SPDX-License-Identifier: GPL-2.0
/*
 * A linker that discards a function leaves its DWARF behind, at address 0. In a
 * position-independent object a long one then lies over the real code, so both
 * its ranges and its lines have to be passed over.
 */
#include "symbols/reading.h"

#define HALVED \
	"its inlined functions are in .dwo files that are missing, or in a .dwp file, which needs elfutils 0.191 or later"

/**
 * struct unit - what was compiled from one source file
 * @die: has the lines
 * @code: has the functions: @die again, or its other half in a .dwo file
 * @halved: that other half is missing
 * @indexed: @functions has been read
 * @functions: each item is a Dwarf_Die
 */
struct unit {
	Dwarf_Die die;
	Dwarf_Die code;
	bool halved;
	bool indexed;
	struct ranges functions;
};

static void add_ranges(struct ranges *ranges, Dwarf_Die *die, const void *item, size_t size)
{
	Dwarf_Addr base, start, end;
	void *copy = NULL;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
		if (!start)
			continue;
		copy = copy ?: xmemdup(item, size, size);
		ranges_add(ranges, start, end, copy);
	}
}

/*
 * libdw sorts all of a unit's lines together, and then cannot say which were a
 * discarded function's. So move those far away before it reads them.
 */
static void move_discarded_lines(Elf_Data *lines)
{
	static const uint8_t set_address_0[11] = { 0, 9, DW_LNE_set_address };
	uint8_t *at = lines->d_buf, *end = at + lines->d_size;

	while ((at = memmem(at, end - at, set_address_0, sizeof(set_address_0)))) {
		at += sizeof(set_address_0);
		at[-1] = 0x40;
	}
}

/*
 * From the units themselves, since clang writes no .debug_aranges. Several may
 * claim one copy of an inline function; the linker kept the first one's.
 */
struct ranges read_dwarf_units(Dwarf *dwarf)
{
	Elf_Data *data = elf_getdata(find_section(dwarf_getelf(dwarf), "debug_line"), NULL);
	struct ranges units = {};
	struct unit unit = {};
	Dwarf_CU *next = NULL;
	uint8_t type;

	if (data && data->d_buf)
		move_discarded_lines(data);
	while (!dwarf_get_units(dwarf, next, &next, NULL, &type, &unit.die, &unit.code)) {
		unit.halved = type == DW_UT_skeleton && !unit.code.addr;
		if (type != DW_UT_skeleton || unit.halved)
			unit.code = unit.die;
		add_ranges(&units, &unit.die, &unit, sizeof(unit));
	}
	return units;
}

/* A lambda's code is described inside its class, inside another function. */
static void index_functions(struct ranges *functions, Dwarf_Die *parent)
{
	Dwarf_Die die;

	for (int end = dwarf_child(parent, &die); !end; end = dwarf_siblingof(&die, &die)) {
		switch (dwarf_tag(&die)) {
		case DW_TAG_subprogram:
			add_ranges(functions, &die, &die, sizeof(die));
			index_functions(functions, &die);
			break;
		case DW_TAG_class_type:
		case DW_TAG_lexical_block:
		case DW_TAG_module:
		case DW_TAG_namespace:
		case DW_TAG_structure_type:
		case DW_TAG_union_type:
			index_functions(functions, &die);
			break;
		}
	}
}

/* Steps from *@die into the function that is inlined in it at @address, if there is one. */
static bool enter_inlined(Dwarf_Die *die, uint64_t address)
{
	for (int end = dwarf_child(die, die); !end; end = dwarf_siblingof(die, die)) {
		int tag = dwarf_tag(die);

		if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
		    dwarf_haspc(die, address) > 0)
			return tag == DW_TAG_inlined_subroutine || enter_inlined(die, address);
	}
	return false;
}

/*
 * An intrinsic such as _mm_load_si128() asks to be seen as part of its caller.
 * gcc marks a lambda in the same way, though it is the user's code.
 */
static bool is_part_of_caller(Dwarf_Die *inlined)
{
	static const char lambda[] = "operator()";

	return dwarf_hasattr_integrate(inlined, DW_AT_artificial) &&
	       strncmp(dwarf_diename(inlined) ?: "", lambda, strlen(lambda));
}

static void move_to_call(struct location *location, Dwarf_Die *unit, Dwarf_Die *inlined)
{
	Dwarf_Word file = 0, line = 0;
	Dwarf_Attribute attribute;
	Dwarf_Files *files;

	dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file);
	dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line);
	location->file = dwarf_getsrcfiles(unit, &files, NULL) ? NULL :
			 dwarf_filesrc(files, file, NULL, NULL);
	location->line = line;
}

/* Names the functions that are inlined in @die, and leaves the line in the last of them. */
static void name_inlined(struct location *location, Dwarf_Die *unit, Dwarf_Die die,
			 uint64_t address)
{
	static const char *between[MAX_BETWEEN + 1];
	unsigned int count = 0;
	Dwarf_Die call = {};

	while (enter_inlined(&die, address)) {
		if (is_part_of_caller(&die)) {
			call = call.addr ? call : die;
			continue;
		}
		if (location->function && count < MAX_BETWEEN)
			between[count++] = location->function;
		location->function = name_of_function(&die, NULL);
		call.addr = NULL;
	}
	if (call.addr)
		move_to_call(location, unit, &call);
	between[count] = NULL;
	location->between = location->function ? between : NULL;
}

const char *dwarf_units_locate(const struct ranges *units, uint64_t address, const char *symbol,
			       struct location *location)
{
	struct unit *unit = ranges_find(units, address);
	Dwarf_Die *function;
	Dwarf_Line *row;

	if (!unit)
		return NULL;
	row = dwarf_getsrc_die(&unit->die, address);
	dwarf_lineno(row, (int *)&location->line);
	location->file = dwarf_linesrc(row, NULL, NULL);

	if (!unit->indexed)
		index_functions(&unit->functions, &unit->code);
	unit->indexed = true;
	function = ranges_find(&unit->functions, address);
	if (function)
		name_inlined(location, &unit->die, *function, address);
	if (location->function)
		location->inlined_in = name_of_function(function, symbol);
	else if (function)
		location->function = name_of_function(function, symbol);
	return unit->halved ? HALVED : NULL;
}
