// SPDX-License-Identifier: GPL-2.0
#include "output/csv_field.h"
#include "util/append.h"
#include "util/printable.h"

void csv_append_field(GString *line, char separator, const char *text)
{
	g_autofree char *printable = text_printable(text);
	char first = printable[strspn(printable, " ")];
	bool quoted = strpbrk(printable, ",;\"") || strchr(printable, separator);

	if (quoted)
		append(line, "\"");
	if (first && strchr("=+-@", first))
		append(line, "'");
	for (const char *c = printable; *c; c++)
		append_bytes(line, *c == '"' ? "\"\"" : c, *c == '"' ? 2 : 1);
	if (quoted)
		append(line, "\"");
}
