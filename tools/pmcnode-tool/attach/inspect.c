// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <sys/uio.h>

#include "attach/inspect.h"

#define MAX_IMAGES	4096
#define MAX_SEGMENTS	64
#define MAX_SEARCH	(64U << 20)
#define PF_KTHREAD	0x00200000

/* A read that meets the end of a mapping is short. */
char *inspect_string(pid_t pid, uintptr_t address, size_t size)
{
	g_autofree char *text = g_malloc0(size);

	process_vm_readv(pid, &(struct iovec){ text, size - 1 }, 1,
			 &(struct iovec){ (void *)address, size - 1 }, 1, 0);
	return g_strdup(text);
}

uintptr_t inspect_find_code(pid_t pid, const char *object, const void *bytes, size_t size)
{
	g_autofree char *line = g_strconcat("(?m)^(\\w+)-(\\w+) r-x.*", object, NULL);
	g_autofree char *maps = task_read(pid, pid, "maps");
	g_auto(GStrv) parts = g_regex_split_simple(line, maps ?: "", G_REGEX_RAW, 0);

	/* Each match gives its two numbers, and then the text up to the next. */
	for (unsigned int i = 1; i < g_strv_length(parts); i += 3) {
		uintptr_t start = strtoull(parts[i], NULL, 16);
		size_t length = MIN(strtoull(parts[i + 1], NULL, 16) - start, MAX_SEARCH);
		g_autofree char *copy = g_malloc(length);
		const char *found = read_memory(pid, start, copy, length) ?
				    memmem(copy, length, bytes, size) : NULL;

		if (found)
			return start + (found - copy);
	}
	return 0;
}

bool fail_to_trace(pid_t pid, GError **error)
{
	g_autofree char *scope = NULL;

	if (!task_status(pid, pid, "Pid"))
		return fail(error, "there is no such process");
	if (g_file_get_contents("/proc/sys/kernel/yama/ptrace_scope", &scope, NULL, NULL) &&
	    *scope == '3')
		return fail(error,
			    "kernel.yama.ptrace_scope is 3, so no one may trace it; restart it with the adapter");
	return fail(error,
		    "this user may not trace it; run as root, with CAP_SYS_PTRACE in a container");
}

/* The dynamic loader; or the executable, in case it is the loader. */
static struct elf_image find_loader(pid_t pid, const Elf64_auxv_t *auxv, size_t count)
{
	uintptr_t base = 0, headers = 0;
	struct elf_image loader = { .pid = pid };
	Elf64_Ehdr header;
	Elf64_Phdr segment;

	for (size_t i = 0; i < count; i++) {
		if (auxv[i].a_type == AT_BASE)
			base = auxv[i].a_un.a_val;
		else if (auxv[i].a_type == AT_PHDR)
			headers = auxv[i].a_un.a_val;
	}
	loader.bias = base ?: headers - sizeof(header);
	if (!read_memory(pid, loader.bias, &header, sizeof(header)))
		return loader;
	for (size_t i = 0; i < MIN(header.e_phnum, MAX_SEGMENTS); i++)
		if (read_memory(pid, loader.bias + header.e_phoff + i * sizeof(segment), &segment,
				sizeof(segment)) && segment.p_type == PT_DYNAMIC)
			loader.dynamic = loader.bias + segment.p_vaddr;
	return loader;
}

static void clear_image(void *image)
{
	g_free((void *)(uintptr_t)((struct elf_image *)image)->path);
}

/* From the list that the loader keeps for debuggers. */
GArray *inspect_images(pid_t pid, GError **error)
{
	g_autoptr(GArray) images = g_array_new(FALSE, FALSE, sizeof(struct elf_image));
	g_autofree char *path = g_strdup_printf("/proc/%d/auxv", pid);
	struct elf_symbol debug = {};
	g_autofree char *auxv = NULL;
	struct r_debug list = {};
	struct elf_image loader;
	struct link_map entry;
	char byte;
	gsize size;

	if (task_stat(pid, pid, STAT_FLAGS) & PF_KTHREAD) {
		fail(error, "it is a kernel thread; give the id of a DPDK program");
		return NULL;
	}
	/* To read memory takes the right to trace, and that is checked before the address. */
	if (!g_file_get_contents(path, &auxv, &size, NULL) ||
	    (!read_memory(pid, 0, &byte, 1) && errno == EPERM)) {
		fail_to_trace(pid, error);
		return NULL;
	}
	loader = find_loader(pid, (void *)auxv, size / sizeof(Elf64_auxv_t));
	elf_find_exported(&loader, (const char *const[]){ "_r_debug", NULL }, &debug);
	read_memory(pid, debug.address, &list, sizeof(list));

	g_array_set_clear_func(images, clear_image);
	for (struct link_map *at = list.r_map; images->len < MAX_IMAGES &&
	     read_memory(pid, (uintptr_t)at, &entry, sizeof(entry)); at = entry.l_next) {
		struct elf_image image = {
			pid, entry.l_addr, (uintptr_t)entry.l_ld,
			inspect_string(pid, (uintptr_t)entry.l_name, PATH_MAX),
		};

		g_array_append_val(images, image);
	}
	if (images->len)
		return g_steal_pointer(&images);
	fail(error,
	     "it has no dynamic loader of glibc's; link it with a shared glibc, or build it with pmcnode-dpdk.h");
	return NULL;
}
