// SPDX-License-Identifier: GPL-2.0
#include "serve/exposition.h"
#include "util/append.h"
#include "util/printable.h"

void labels_add(GString *labels, const char *name, const char *value)
{
	g_autofree char *printable = text_distinct(value);

	if (labels->len)
		append(labels, ",");
	append(labels, name);
	append(labels, "=\"");
	for (const char *c = printable; *c; c++) {
		if (*c == '"' || *c == '\\')
			g_string_append_c(labels, '\\');
		g_string_append_c(labels, *c);
	}
	append(labels, "\"");
}

void expose_family(GString *text, const struct family *family)
{
	g_string_append_printf(text, "# HELP %s %s\n# TYPE %s %s\n", family->name,
			       family->help, family->name,
			       g_str_has_suffix(family->name, "_total") ?
			       "counter" : "gauge");
}

void expose_sample(GString *text, const struct family *family, const char *labels,
		   uint64_t value)
{
	append(text, family->name);
	if (*labels) {
		append(text, "{");
		append(text, labels);
		append(text, "}");
	}
	append(text, " ");
	append_count(text, value);
	append(text, "\n");
}

void expose_alone(GString *text, const struct family *family, uint64_t value)
{
	expose_family(text, family);
	expose_sample(text, family, "", value);
}

size_t sample_size(const struct family *family, const char *labels)
{
	return strlen(family->name) + strlen(labels) +
	       strlen("{} 18446744073709551615\n");
}
