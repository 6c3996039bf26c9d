// SPDX-License-Identifier: GPL-2.0
#include "output/name_list.h"
#include "output/section.h"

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

void name_list_note(struct name_list *list, GPtrArray *lines,
		    const char *format, ...)
{
	g_autoptr(GString) names = g_steal_pointer(&list->names);
	g_autofree char *opening = NULL;
	va_list args;

	if (!names)
		return;
	if (list->count > MAX_NAMED)
		g_string_append_printf(names, " and %u more", list->count - MAX_NAMED);
	va_start(args, format);
	opening = g_strdup_vprintf(format, args);
	va_end(args);
	notes_add(lines, "%s %s", opening, names->str);
}
