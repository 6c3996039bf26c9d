// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include "symbols/debug_info.h"

#define MAX_SCOPES	128

/* The C++ runtime's; its header is not for C. */
char *cxa_demangle(const char *name, char *buffer, size_t *size, int *status)
	__asm__("__cxa_demangle");

/**
 * struct debug_info - one object
 * @directories: for @callbacks
 * @callbacks: for libdw
 * @module: the object
 * @elf: its own file
 * @dwarf: from that or from its debug file; NULL if it has none
 * @bias: from the addresses in @dwarf to those in @elf
 */
struct debug_info {
	char *directories;
	Dwfl_Callbacks callbacks;
	Dwfl_Module *module;
	Elf *elf;
	Dwarf *dwarf;
	Dwarf_Addr bias;
};

/**
 * struct scopes - the functions that an address is in
 * @count: how many
 * @dies: the one that has the machine code, then each that is inlined in the last
 */
struct scopes {
	unsigned int count;
	Dwarf_Die dies[MAX_SCOPES];
};

struct debug_info *debug_info_open(int fd, const char *path, char *directories)
{
	struct debug_info *info = g_new0(struct debug_info, 1);
	GElf_Addr unused;
	Dwfl *dwfl;

	info->directories = directories;
	info->callbacks.debuginfo_path = &info->directories;
	info->callbacks.find_debuginfo = dwfl_standard_find_debuginfo;
	dwfl = dwfl_begin(&info->callbacks);
	info->module = dwfl_report_elf(dwfl, path, path, fd, 0, true);
	if (info->module && !dwfl_report_end(dwfl, NULL, NULL)) {
		info->elf = dwfl_module_getelf(info->module, &unused);
		info->dwarf = dwfl_module_getdwarf(info->module, &info->bias);
		dwfl_module_getsymtab(info->module);
	}
	return info;
}

static bool find_address(Elf *elf, uint64_t offset, uint64_t *address)
{
	GElf_Phdr segment;

	for (int i = 0; elf && gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz) {
			*address = offset - segment.p_offset + segment.p_vaddr;
			return true;
		}
	}
	return false;
}

/* Without what tells one build's copy from another's: ".cold", or Rust's hash. */
static const char *plain_name(const char *symbol)
{
	char *name, *hash;

	if (!symbol)
		return NULL;
	name = cxa_demangle(g_str_has_prefix(symbol, "_Z") ? symbol : "", NULL, NULL, NULL);
	if (!name)
		return g_strndup(symbol, strcspn(symbol + !!*symbol, ".@") + !!*symbol);
	hash = g_strrstr(name, "::h");
	if (hash && strspn(hash + 3, "0123456789abcdef") == 16)
		*hash = '\0';
	name[(strstr(name, " [clone") ?: name + strlen(name)) - name] = '\0';
	return name;
}

static const char *symbol_at(const struct debug_info *info, uint64_t address)
{
	GElf_Off offset;
	GElf_Sym symbol;
	const char *name = dwfl_module_addrinfo(info->module, address, &offset, &symbol,
						NULL, NULL, NULL);

	/* In a stripped object, the nearest symbol is most often another function's. */
	return name && offset < symbol.st_size ? plain_name(name) : NULL;
}

/* @code is @unit itself, or its other half in a .dwo file. */
static bool find_unit(Dwarf *dwarf, uint64_t address, Dwarf_Die *unit, Dwarf_Die *code)
{
	bool found = dwarf_addrdie(dwarf, address, unit);
	Dwarf_CU *next = NULL;

	/* clang writes no index of addresses. */
	while (!found && !dwarf_get_units(dwarf, next, &next, NULL, NULL, unit, NULL))
		found = dwarf_haspc(unit, address) > 0;
	if (found && (dwarf_cu_info(unit->cu, NULL, NULL, NULL, code, NULL, NULL, NULL) ||
		      !code->addr))
		*code = *unit;
	return found;
}

static bool find_scopes(Dwarf_Die *parent, uint64_t address, struct scopes *scopes)
{
	Dwarf_Die die;

	for (int end = dwarf_child(parent, &die); !end; end = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);
		bool function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;

		if (tag == DW_TAG_namespace && find_scopes(&die, address, scopes))
			return true;
		if ((!function && tag != DW_TAG_lexical_block) || dwarf_haspc(&die, address) <= 0)
			continue;
		if (function && scopes->count < MAX_SCOPES)
			scopes->dies[scopes->count++] = die;
		find_scopes(&die, address, scopes);
		return true;
	}
	return false;
}

static const char *name_of(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	const char *linkage =
		dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));

	return linkage && g_str_has_prefix(linkage, "_Z") ? plain_name(linkage) :
							    dwarf_diename(die);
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

static void read_dwarf(const struct debug_info *info, struct location *location)
{
	uint64_t address = location->address - info->bias;
	struct scopes scopes = {};
	Dwarf_Die unit, code;
	Dwarf_Line *row;
	int line = 0;

	if (!info->dwarf || !find_unit(info->dwarf, address, &unit, &code))
		return;
	row = dwarf_getsrc_die(&unit, address);
	dwarf_lineno(row, &line);
	location->file = dwarf_linesrc(row, NULL, NULL);
	location->line = line;

	find_scopes(&code, address, &scopes);
	/* An intrinsic such as _mm_load_si128() asks to be seen as part of its caller. */
	while (scopes.count > 1 &&
	       dwarf_hasattr_integrate(&scopes.dies[scopes.count - 1], DW_AT_artificial))
		move_to_call(location, &unit, &scopes.dies[--scopes.count]);
	if (scopes.count)
		location->function = name_of(&scopes.dies[scopes.count - 1]);
	if (scopes.count > 1)
		location->inlined_in = name_of(&scopes.dies[0]);
}

struct location debug_info_locate(struct debug_info *info, uint64_t offset)
{
	struct location location = { .address = offset };

	if (!find_address(info->elf, offset, &location.address))
		return location;
	read_dwarf(info, &location);
	if (!location.function)
		location.function = symbol_at(info, location.address);
	if (location.file && strrchr(location.file, '/'))
		location.file = strrchr(location.file, '/') + 1;
	return location;
}
