// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>
#include <elfutils/libdwelf.h>

#include "symbols/confine.h"
#include "symbols/reading.h"

#define SYSTEM_DIRECTORY	"/usr/lib/debug"
#define COMPRESSED_WITH_ZSTD	2	/* ELFCOMPRESS_ZSTD, from glibc 2.37 on */
#define NO_ZSTD \
	"this libdw cannot read debug sections that are compressed with zstd; use zlib, or elfutils 0.189 or later"

/**
 * struct debug_info - the object that this process reads
 * @root: the program's root directory, or ""
 * @directories: where debug files may be; an empty one is the object's own
 * @elf: its own file; NULL if that is not ELF
 * @debug_elf: its debug file, or NULL
 * @bias: from the addresses in its DWARF to those in @elf
 * @loss: what every address suffers, or NULL
 * @symbols: see read_symbol_table()
 * @units: see read_dwarf_units()
 */
static struct debug_info {
	const char *root;
	char *directories;
	Elf *elf;
	Elf *debug_elf;
	Dwarf_Addr bias;
	const char *loss;
	struct ranges symbols;
	struct ranges units;
} info;

/* libdw's own search, and then the same as the program would see it. */
static int find_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			   const char *path, const char *link, GElf_Word crc, char **found)
{
	int fd = dwfl_standard_find_debuginfo(module, data, name, base, path, link, crc, found);

	if (fd < 0 && *info.root && path)
		fd = dwfl_standard_find_debuginfo(module, data, name, base,
						  concat(info.root, path, NULL), link, crc, found);
	if (fd >= 0 && !info.debug_elf)
		info.debug_elf = elf_begin(dup(fd), ELF_C_READ_MMAP, NULL);
	return fd;
}

static const char *why_refused(const char *directory, const char *below, const char *link)
{
	const char *path = concat(directory, "/", below, "/", link, NULL);

	if (access(path, F_OK))
		return NULL;
	return access(path, R_OK) ? "its debug file may not be read by this user" :
				    "its debug file is of another build";
}

/* libdw passes over a debug file without a word. To have none at all is no loss. */
static const char *why_no_debug_file(const char *path)
{
	const char *own = xstrndup(path, lbasename(path) - path), *loss = NULL, *link;
	char *directories = xstrdup(info.directories), *directory;
	GElf_Word crc;

	link = dwelf_elf_gnu_debuglink(info.elf, &crc);
	while (link && !loss && (directory = strsep(&directories, ":"))) {
		if (*directory == '/')
			loss = why_refused(directory, own, link) ?:
			       why_refused(directory, "", link);
		else if (*directory || strcmp(link, lbasename(path)))
			loss = why_refused(own, directory, link) ?:
			       why_refused(concat(info.root, own, NULL), directory, link);
	}
	return loss;
}

/* libdw has by now expanded each section that it can. */
static bool has_zstd(Elf *elf)
{
	GElf_Chdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getchdr(section, &header) && header.ch_type == COMPRESSED_WITH_ZSTD &&
		    elf_compress(section, 0, 0) < 0)
			return true;
	return false;
}

static const char *find_loss(Dwarf *dwarf, const char *path)
{
	Elf *elf = dwarf_getelf(dwarf) ?: info.debug_elf ?: info.elf;
	const void *build_id;
	const char *shared;

	if (has_zstd(elf))
		return NO_ZSTD;
	if (!dwarf && find_section(elf, "debug_info"))
		return "it is damaged";
	if (!dwarf)
		return info.debug_elf ? NULL : why_no_debug_file(path);
	if (dwelf_dwarf_gnu_debugaltlink(dwarf, &shared, &build_id) > 0 && !dwarf_getalt(dwarf))
		return "the debug file that it shares with others (.gnu_debugaltlink) is missing";
	return NULL;
}

static void open_dwo_files(Dwarf *dwarf)
{
	Dwarf_Die skeleton, split;
	Dwarf_CU *next = NULL;

	while (!dwarf_get_units(dwarf, next, &next, NULL, NULL, &skeleton, &split))
		;
}

void debug_info_open(int fd, const char *path, const char *root, const char *directories)
{
	static const Dwfl_Callbacks callbacks = {
		.find_debuginfo = find_debug_file,
		.debuginfo_path = &info.directories,
	};
	Dwfl *dwfl = dwfl_begin(&callbacks);
	Dwfl_Module *module = dwfl_report_elf(dwfl, path, path, fd, 0, true);
	GElf_Addr unused;
	Dwarf *dwarf;

	if (!module || dwfl_report_end(dwfl, NULL, NULL)) {
		give_up_root();
		return;
	}
	info.root = root;
	info.directories = concat(":.debug:" SYSTEM_DIRECTORY ":", directories, ":", root,
				  SYSTEM_DIRECTORY, NULL);
	info.elf = dwfl_module_getelf(module, &unused);
	dwarf = dwfl_module_getdwarf(module, &info.bias);
	dwfl_module_getsymtab(module);
	open_dwo_files(dwarf);
	info.loss = find_loss(dwarf, path);

	give_up_root();
	info.symbols = read_symbol_table(module, info.elf);
	info.units = read_dwarf_units(dwarf);
}

static bool find_address(uint64_t *offset)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(info.elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && *offset - segment.p_offset < segment.p_filesz) {
			*offset += segment.p_vaddr - segment.p_offset;
			return true;
		}
	}
	return false;
}

const char *debug_info_locate(struct location *location)
{
	const char *symbol, *loss;

	if (!find_address(&location->address))
		return info.loss;
	symbol = ranges_find(&info.symbols, location->address);
	loss = dwarf_units_locate(&info.units, location->address - info.bias, symbol, location);
	if (!location->function && symbol)
		location->function = name_of_symbol(symbol);
	if (location->file)
		location->file = lbasename(location->file);
	return info.loss ?: loss;
}
