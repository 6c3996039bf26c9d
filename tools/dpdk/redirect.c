// SPDX-License-Identifier: MIT
/* Rewriting an entry of each object's global offset table (GOT). */

#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "adapter.h"

#ifdef __aarch64__
#define FILLS_GOT(type)	((type) == R_AARCH64_JUMP_SLOT || (type) == R_AARCH64_GLOB_DAT)
#else
#define FILLS_GOT(type)	((type) == R_X86_64_JUMP_SLOT || (type) == R_X86_64_GLOB_DAT)
#endif

struct redirection {
	const char *name;
	void *function;
};

static const Elf64_Phdr *find_segment(const struct dl_phdr_info *object, Elf64_Word type)
{
	for (int i = 0; i < object->dlpi_phnum; i++)
		if (object->dlpi_phdr[i].p_type == type)
			return &object->dlpi_phdr[i];
	return NULL;
}

static uintptr_t dynamic_value(const Elf64_Dyn *entry, Elf64_Sxword tag)
{
	while (entry->d_tag != DT_NULL && entry->d_tag != tag)
		entry++;
	return entry->d_tag == tag ? entry->d_un.d_val : 0;
}

/* Some loaders relocate these in place, and some do not. */
static const void *dynamic_address(const struct dl_phdr_info *object, const Elf64_Dyn *dynamic,
				   Elf64_Sxword tag)
{
	uintptr_t address = dynamic_value(dynamic, tag);

	return (void *)(address < object->dlpi_addr ? address + object->dlpi_addr : address);
}

/* The loader has made the whole pages of the RELRO segment read-only. */
static void write_entry(const struct dl_phdr_info *object, uintptr_t offset, void *function)
{
	const Elf64_Phdr *relro = find_segment(object, PT_GNU_RELRO);
	uintptr_t size = (uintptr_t)getpagesize();
	void *page = (void *)((object->dlpi_addr + offset) & -size);
	bool read_only = relro && offset >= (relro->p_vaddr & -size) &&
			 offset < ((relro->p_vaddr + relro->p_memsz) & -size);

	if (read_only && mprotect(page, size, PROT_READ | PROT_WRITE))
		return;
	__atomic_store_n((void **)(object->dlpi_addr + offset), function, __ATOMIC_RELEASE);
	if (read_only)
		mprotect(page, size, PROT_READ);
}

static void redirect_in_table(const struct dl_phdr_info *object, const Elf64_Dyn *dynamic,
			      Elf64_Sxword table_tag, Elf64_Sxword size_tag,
			      const struct redirection *wanted)
{
	const Elf64_Rela *table = dynamic_address(object, dynamic, table_tag);
	const Elf64_Sym *symbols = dynamic_address(object, dynamic, DT_SYMTAB);
	const char *names = dynamic_address(object, dynamic, DT_STRTAB);
	size_t count = dynamic_value(dynamic, size_tag) / sizeof(*table);

	for (size_t i = 0; i < count; i++) {
		const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(table[i].r_info)];
		Elf64_Word type = ELF64_R_TYPE(table[i].r_info);

		if (FILLS_GOT(type) &&
		    symbol->st_shndx == SHN_UNDEF && !strcmp(names + symbol->st_name, wanted->name))
			write_entry(object, table[i].r_offset, wanted->function);
	}
}

/* DPDK's own libraries, of which there are hundreds, act only when called. */
static int redirect_in_object(struct dl_phdr_info *object, size_t size __attribute__((__unused__)),
			      void *wanted)
{
	const Elf64_Phdr *segment = find_segment(object, PT_DYNAMIC);
	const Elf64_Dyn *dynamic;

	if (!segment || strstr(object->dlpi_name, "/librte_"))
		return 0;
	dynamic = (void *)(object->dlpi_addr + segment->p_vaddr);
	redirect_in_table(object, dynamic, DT_JMPREL, DT_PLTRELSZ, wanted);
	redirect_in_table(object, dynamic, DT_RELA, DT_RELASZ, wanted);
	return 0;
}

void redirect_calls(const char *name, void *function)
{
	dl_iterate_phdr(redirect_in_object, &(struct redirection){ name, function });
}
