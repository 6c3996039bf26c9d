// SPDX-License-Identifier: GPL-2.0
/* The module cannot know of them, so the library leaves a mapping with a telling name. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <linux/pmcnode.h>

#include "live/outsiders.h"
#include "util/printable.h"

#define MARKER(state)	" /memfd:pmcnode-" state " (deleted)\n"

static char *read_of(const char *root, uint32_t pid, const char *file)
{
	g_autofree char *path = g_strdup_printf("%s/proc/%u/%s", root, pid, file);
	char *text = NULL;

	g_file_get_contents(path, &text, NULL, NULL);
	return text;
}

bool outsider_read(const char *root, uint32_t pid, struct outsider *outsider)
{
	g_autofree char *maps = read_of(root, pid, "maps");
	g_autofree char *name = NULL;

	*outsider = (struct outsider){
		.pid = pid,
		.waiting = maps && strstr(maps, MARKER("waiting")),
	};
	if (!outsider->waiting && !(maps && strstr(maps, MARKER("inert"))))
		return false;
	name = read_of(root, pid, "comm");
	g_strlcpy(outsider->name, name ? g_strchomp(name) : "", sizeof(outsider->name));
	return true;
}

/* To read the maps of a stalled program would be to wait for it. */
static bool is_attached(const GArray *attached, uint32_t pid)
{
	for (unsigned int i = 0; attached && i < attached->len; i++)
		if (g_array_index(attached, struct pmcnode_program_info, i).pid == pid)
			return true;
	return false;
}

static int by_pid(const void *a, const void *b)
{
	return (int)(((const struct outsider *)a)->pid - ((const struct outsider *)b)->pid);
}

GArray *outsiders_find(const char *root, const GArray *attached)
{
	GArray *found = g_array_new(FALSE, FALSE, sizeof(struct outsider));
	g_autofree char *path = g_build_filename(root, "proc", NULL);
	g_autoptr(GDir) proc = g_dir_open(path, 0, NULL);
	struct outsider outsider;
	const char *entry;

	while (proc && (entry = g_dir_read_name(proc))) {
		uint32_t pid = strtoul(entry, NULL, 10);

		if (pid && !is_attached(attached, pid) && outsider_read(root, pid, &outsider))
			g_array_append_val(found, outsider);
	}
	g_array_sort(found, by_pid);
	return found;
}

char *outsider_advice(const struct outsider *outsider)
{
	g_autofree char *name = text_printable(outsider->name);

	return g_strdup_printf(outsider->waiting ?
			       "%s (pid %u) is waiting, and attaches once its user can open %s" :
			       "%s (pid %u) has to be restarted: it could not open %s when it started, and does not try again",
			       name, outsider->pid, PMCNODE_DEVICE);
}
