// SPDX-License-Identifier: GPL-2.0
#include "output/name_list.h"
#include "output/notes.h"

void name_list_add(struct name_list *list, const char *format, ...)
{
	va_list args;

	if (++list->count > MAX_NAMED)
		return;
	list->names = list->names ? g_string_append(list->names, ", ") :
				    g_string_new(NULL);
	va_start(args, format);
	g_string_append_vprintf(list->names, format, args);
	va_end(args);
}

char *name_list_finish(struct name_list *list)
{
	if (list->count > MAX_NAMED)
		g_string_append_printf(list->names, " and %u more", list->count - MAX_NAMED);
	list->count = 0;
	return list->names ? g_string_free(g_steal_pointer(&list->names), FALSE) : NULL;
}

void name_list_note(struct name_list *list, GPtrArray *lines,
		    const char *format, ...)
{
	g_autofree char *names = name_list_finish(list);
	g_autofree char *opening = NULL;
	va_list args;

	if (!names)
		return;
	va_start(args, format);
	opening = g_strdup_vprintf(format, args);
	va_end(args);
	notes_add(lines, "%s %s", opening, names);
}
