// SPDX-License-Identifier: GPL-2.0
/*
 * dwfl_module_addrinfo() would read the whole table for each address, and knows
 * neither where a symbol with no size ends nor the stubs of the PLT.
 */
#include <sys/param.h>

#include "symbols/reading.h"

#define PLT_STUB_ALIGNMENT	8

/* Unless it is @sized, its @end is that of its section. */
struct symbol {
	const char *name;
	uint64_t start;
	uint64_t end;
	unsigned int rank;
	bool sized;
};

/**
 * struct symbols - those of an object's code, as they are gathered
 * @all: of them
 * @count: how many
 * @has_locals: so it has not been stripped of its static functions' names
 */
struct symbols {
	struct symbol *all;
	size_t count;
	bool has_locals;
};

/* The start of .eh_frame_hdr, in the encodings that linkers use. */
struct unwind_index {
	uint8_t version;
	uint8_t frames_encoding;
	uint8_t count_encoding;
	uint8_t entry_encoding;
	int32_t frames;
	uint32_t count;
	struct {
		int32_t function;
		int32_t frame;
	} entries[];
};

static void read_symbols(struct symbols *symbols, Dwfl_Module *module)
{
	int count = MAX(dwfl_module_getsymtab(module), 0);

	symbols->all = XNEWVEC(struct symbol, count);
	for (int i = 0; i < count; i++) {
		GElf_Addr start, bias;
		GElf_Shdr section;
		GElf_Word number;
		GElf_Sym entry;
		Elf *elf;
		const char *name = dwfl_module_getsym_info(module, i, &entry, &start, &number,
							   &elf, &bias);
		int type, binding;

		if (!name || !*name || !gelf_getshdr(elf_getscn(elf, number), &section) ||
		    !(section.sh_flags & SHF_EXECINSTR))
			continue;
		type = GELF_ST_TYPE(entry.st_info);
		binding = GELF_ST_BIND(entry.st_info);
		/* On arm64, "$x" and "$d" only say where code and data begin. */
		if (type == STT_SECTION || (type == STT_NOTYPE && *name == '$'))
			continue;
		symbols->has_locals |= type == STT_FUNC && binding == STB_LOCAL;
		symbols->all[symbols->count++] = (struct symbol){
			name, start, entry.st_size ? start + entry.st_size :
						     bias + section.sh_addr + section.sh_size,
			.rank = 8 * !!entry.st_size + 4 * (type == STT_FUNC) +
				(binding != STB_LOCAL) + (binding == STB_GLOBAL),
			.sized = entry.st_size,
		};
	}
}

/* A function that has lost its symbol is still in this. Its entries count from *@base. */
static const struct unwind_index *read_unwind_index(Elf *elf, uint64_t *base)
{
	static const struct unwind_index empty;
	const struct unwind_index *index;
	GElf_Phdr segment = {};
	Elf_Data *data = NULL;

	for (int i = 0; !data && gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_GNU_EH_FRAME && segment.p_filesz >= sizeof(*index))
			data = elf_getdata_rawchunk(elf, segment.p_offset, segment.p_filesz,
						    ELF_T_WORD);
	index = data ? data->d_buf : NULL;
	*base = segment.p_vaddr;
	if (!index || index->entry_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4) ||
	    index->count > (data->d_size - sizeof(*index)) / sizeof(*index->entries))
		return &empty;
	return index;
}

/* From the end down. Of several names for one address, objdump's choice comes first. */
static int by_start_and_rank(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	if (a->start != b->start)
		return a->start > b->start ? -1 : 1;
	if (a->rank != b->rank)
		return a->rank > b->rank ? -1 : 1;
	if (a->end != b->end)
		return a->end > b->end ? -1 : 1;
	return strcmp(a->name, b->name);
}

/* Where the code from @address on, up to @limit, stops having unwinding rules. */
static uint64_t end_of_frames(Dwarf_CFI *cfi, uint64_t address, uint64_t limit)
{
	Dwarf_Frame *frame;

	while (address < limit && !dwarf_cfi_addrframe(cfi, address, &frame)) {
		dwarf_frame_info(frame, NULL, &address, NULL);
		free(frame);
	}
	return MIN(address, limit);
}

/*
 * A symbol with no size, as assembly often has, names the code up to the next
 * function, unless it is a label inside one. In a stripped object anything may
 * follow it, so it gets only what its own unwinding rules cover.
 */
static void add_labels(struct ranges *table, const struct symbols *symbols, Elf *elf)
{
	uint64_t base, limit = UINT64_MAX, end;
	const struct unwind_index *index = read_unwind_index(elf, &base);
	Dwarf_CFI *cfi = dwarf_getcfi_elf(elf);
	uint32_t below = index->count;

	for (size_t i = 0; i < symbols->count; i++) {
		const struct symbol *each = &symbols->all[i];
		bool has_rules;

		for (; below && base + index->entries[below - 1].function > each->start; below--)
			limit = MIN(limit, base + index->entries[below - 1].function);
		has_rules = below && base + index->entries[below - 1].function == each->start;
		if (!each->sized && !ranges_find(table, each->start)) {
			end = MIN(each->end, limit);
			if (!symbols->has_locals)
				end = end_of_frames(has_rules ? cfi : NULL, each->start, end);
			ranges_add(table, each->start, end, (void *)each->name);
		}
		limit = each->start;
	}
}

/* Adds the slots that a section of relocations fills: by a symbol, or else by a resolver. */
static void add_slots(struct ranges *slots, Elf *elf, Elf_Scn *section, const GElf_Shdr *header,
		      const struct ranges *table)
{
	Elf_Scn *symbols = elf_getscn(elf, header->sh_link);
	GElf_Shdr symbols_header = {};
	GElf_Rela entry;
	GElf_Sym symbol;

	gelf_getshdr(symbols, &symbols_header);
	for (int i = 0; gelf_getrela(elf_getdata(section, NULL), i, &entry); i++) {
		void *name = ranges_find(table, entry.r_addend);

		if (GELF_R_SYM(entry.r_info) &&
		    gelf_getsym(elf_getdata(symbols, NULL), GELF_R_SYM(entry.r_info), &symbol))
			name = elf_strptr(elf, symbols_header.sh_link, symbol.st_name);
		if (name)
			ranges_add(slots, entry.r_offset, entry.r_offset + 1, name);
	}
}

/* The slot that the stub at @address jumps through, or 0. A short one ends at the next. */
#ifdef __aarch64__
#define PLT_STUB_SIZE	24

/* "[bti c] adrp x16, page; ldr x17, [x16, offset]; ..." */
static uint64_t slot_of_stub(const void *stub, uint64_t address)
{
	const uint32_t *code = stub;
	unsigned int at = code[0] == 0xd503245f;
	int64_t pages = (int32_t)(code[at] << 8) >> 13;

	if ((code[at] & 0x9f00001f) != 0x90000010 || (code[at + 1] & 0xffc003ff) != 0xf9400211)
		return 0;
	pages = pages * 4 + (code[at] >> 29 & 3);
	return (((address >> 12) + pages) << 12) + (code[at + 1] >> 10 & 0xfff) * 8;
}
#else
#define PLT_STUB_SIZE	16

/* "[endbr64] [bnd] jmp *slot(%rip)" */
static uint64_t slot_of_stub(const void *stub, uint64_t address)
{
	size_t at = memcmp(stub, "\xf3\x0f\x1e\xfa", 4) ? 0 : 4;
	const uint8_t *code = stub;
	int32_t distance;

	at += code[at] == 0xf2;
	memcpy(&distance, code + at + 2, sizeof(distance));
	return memcmp(code + at, "\xff\x25", 2) ? 0 : address + at + 6 + distance;
}
#endif

static void add_stubs(struct ranges *table, Elf_Scn *section, const struct ranges *slots)
{
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Shdr header;

	if (!data || !data->d_buf || !gelf_getshdr(section, &header))
		return;
	for (size_t n = data->d_size / PLT_STUB_ALIGNMENT; n--;) {
		size_t at = n * PLT_STUB_ALIGNMENT, size = MIN(data->d_size - at, PLT_STUB_SIZE);
		uint64_t address = header.sh_addr + at;
		uint32_t stub[PLT_STUB_SIZE / sizeof(uint32_t)] = {};
		const char *name;

		memcpy(stub, data->d_buf + at, size);
		name = ranges_find(slots, slot_of_stub(stub, address));
		if (name)
			ranges_add(table, address, address + size,
				   xasprintf("%.*s@plt", (int)strcspn(name, "@"), name));
	}
}

Elf_Scn *find_section(Elf *elf, const char *name)
{
	size_t names = 0;
	GElf_Shdr header;

	elf_getshdrstrndx(elf, &names);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *own = gelf_getshdr(section, &header) ?
				  elf_strptr(elf, names, header.sh_name) : NULL;

		if (own && *own && !strcmp(own + 1 + (own[1] == 'z'), name))
			return section;
	}
	return NULL;
}

static void add_plt(struct ranges *table, Elf *elf)
{
	static const char *const parts[] = { "plt", "plt.got", "plt.sec", "plt.bnd", "iplt" };
	struct ranges slots = {};
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA &&
		    header.sh_flags & SHF_ALLOC)
			add_slots(&slots, elf, section, &header, table);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		add_stubs(table, find_section(elf, parts[i]), &slots);
}

struct ranges read_symbol_table(Dwfl_Module *module, Elf *elf)
{
	struct symbols symbols = {};
	struct ranges table = {};

	read_symbols(&symbols, module);
	qsort(symbols.all, symbols.count, sizeof(*symbols.all), by_start_and_rank);
	for (const struct symbol *each = symbols.all; each < symbols.all + symbols.count; each++)
		if (each->sized)
			ranges_add(&table, each->start, each->end, (void *)each->name);
	add_plt(&table, elf);
	add_labels(&table, &symbols, elf);
	return table;
}
