// SPDX-License-Identifier: GPL-2.0
/* A result as tables for a terminal. */
#include "output/formats.h"
#include "output/section.h"
#include "util/printable.h"

/**
 * struct printer - one report on its way out
 * @text: what has not been written yet
 * @out: where to
 * @width: to fit
 * @marks: the MARK_* that have been printed
 */
struct printer {
	GString *text;
	FILE *out;
	unsigned int width;
	unsigned int marks;
};

static void flush(struct printer *p)
{
	fwrite(p->text->str, 1, p->text->len, p->out);
	g_string_truncate(p->text, 0);
}

static void print_lines(struct printer *p, const GPtrArray *lines)
{
	for (unsigned int i = 0; i < lines->len; i++)
		text_wrap(p->text, lines->pdata[i], p->width);
}

static void print_paragraph(struct printer *p, const GPtrArray *lines)
{
	if (lines->len)
		append(p->text, "\n");
	print_lines(p, lines);
}

static void print_title(struct printer *p, const char *title)
{
	append(p->text, "\n");
	text_wrap(p->text, title, p->width);
	for (unsigned int i = MIN(text_width(title), p->width); i; i--)
		append(p->text, "=");
	append(p->text, "\n");
}

/* Frees @section. */
static void print_section(struct printer *p, struct section *section)
{
	if (section->tables->len || section->notes->len) {
		print_title(p, section->title);
		print_lines(p, section->warnings);
	}
	for (unsigned int i = 0; i < section->tables->len; i++) {
		append(p->text, "\n");
		table_print(section->tables->pdata[i], p->width, p->text);
		flush(p);
	}
	print_paragraph(p, section->notes);
	p->marks |= section_marks(section);
	section_free(section);
}

static void print_ending(struct printer *p, const struct result *result,
			 const struct metrics *metrics)
{
	g_autoptr(GPtrArray) findings = notes_findings(result, metrics);
	g_autoptr(GPtrArray) legend = notes_legend(result, p->marks);

	print_paragraph(p, legend);
	if (!findings->len)
		return;
	print_title(p, result->machine.modelled ? "Findings, modelled" : "Findings");
	print_lines(p, findings);
}

void write_text(const struct result *result, const struct text_style *style,
		FILE *out)
{
	AUTO_METRICS struct metrics *metrics = metrics_new(result);
	g_autoptr(GPtrArray) summary = notes_summary(result);
	g_autoptr(GString) text = g_string_new(NULL);
	struct printer p = { text, out, style->width, 0 };

	print_lines(&p, summary);
	if (result->machine.modelled)
		text_wrap(text, MODELLED_NOTICE, p.width);

	for (unsigned int i = 0; i < result->threads->len; i++)
		print_section(&p, section_of_thread(result, metrics,
						    result->threads->pdata[i],
						    style->max));
	if (result->threads->len > 1) {
		AUTO_RESULT struct result *totals = result_totals(result);

		print_section(&p, section_of_thread(totals, metrics,
						    totals->threads->pdata[0],
						    style->max));
	}
	print_section(&p, section_of_system(result, metrics));

	if (style->brief)
		append(text, "\n");
	else
		print_ending(&p, result, metrics);
	flush(&p);
}
