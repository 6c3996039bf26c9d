// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <sys/ioctl.h>

#include "output/page.h"
#include "util/printable.h"

#define MIN_WIDTH	20

static const char style_sheet[] =
	":root{color-scheme:light dark;--page:#f4f5f7;--card:#fff;--ink:#1b2330;"
	"--faint:#5b6575;--rule:#dfe3e9;--bar:#2f6fce;--idle:#c3cad5;"
	"--alert:#fdf1d3;--alert-ink:#6b4700}\n"
	"@media(prefers-color-scheme:dark){:root{--page:#12161c;--card:#1b212a;"
	"--ink:#e4e8ee;--faint:#9aa5b5;--rule:#2e3744;--bar:#5b96ec;"
	"--idle:#475263;--alert:#3d3113;--alert-ink:#f3d68e}}\n"
	"*{box-sizing:border-box;print-color-adjust:exact}\n"
	"body{margin:0 auto;max-width:76rem;padding:1.5rem;background:var(--page);"
	"color:var(--ink);font:14px/1.45 system-ui,sans-serif;"
	"font-variant-numeric:tabular-nums;overflow-wrap:anywhere}\n"
	"h1{font-size:1.5rem;margin:0 0 .3rem}\n"
	"summary{font-size:1.05rem;font-weight:600;margin:0;cursor:pointer}\n"
	"h3{font-size:.95rem;margin:1.3rem 0 .3rem}\n"
	"p{margin:.15rem 0}\n"
	".finding{display:list-item;margin-left:1.2rem}\n"
	"details{background:var(--card);border:1px solid var(--rule);"
	"border-radius:8px;padding:.9rem 1.1rem;margin:.9rem 0}\n"
	".note{color:var(--faint);font-size:.85rem}\n"
	".alert{background:var(--alert);color:var(--alert-ink);border-radius:6px;"
	"padding:.35rem .7rem;margin:.5rem 0}\n"
	".scroll{overflow-x:auto;margin-bottom:.3rem}\n"
	"table{border-collapse:collapse;min-width:100%;overflow-wrap:normal}\n"
	"th,td{padding:.2rem .6rem;text-align:right;"
	"border-bottom:1px solid var(--rule)}\n"
	"thead th{color:var(--faint);font-size:.8rem;vertical-align:bottom}\n"
	"tr>:first-child{text-align:left;padding-left:0}\n"
	"tbody th{font-weight:400;white-space:nowrap}\n"
	"tbody tr:hover{background:var(--page)}\n"
	".bars{display:grid;grid-template-columns:fit-content(30%) 1fr repeat(3,auto);"
	"gap:.3rem .9rem;align-items:center;margin:.6rem 0}\n"
	".stacks{grid-template-columns:fit-content(30%) 1fr}\n"
	".figure{text-align:right;white-space:nowrap}\n"
	".bar{display:flex;height:1.2rem;color:#fff;font-size:.75rem;"
	"line-height:1.2rem;text-align:center}\n"
	".bar span{overflow:hidden;white-space:nowrap}\n"
	".key{margin-right:1rem;display:inline-block}\n"
	".key,.bars b{color:var(--faint);font-size:.85rem}\n"
	".key i{display:inline-block;width:.7rem;height:.7rem;margin-right:.3rem}\n"
	".busy{background:var(--bar)}.idle{background:var(--idle)}\n"
	".c0{background:#1d7a55}.c1{background:#b8432f}.c2{background:#7a4fb5}\n"
	".c3{background:#2f6fce}.c4{background:#9a6700}.c5{background:#0e7c8a}\n"
	".c6{background:#b03a7c}.c7{background:#5b6575}\n"
	".flame,.flame div{display:flex;align-items:flex-start;flex-wrap:wrap}\n"
	".flame{margin:.6rem 0}.flame div{flex:none}\n"
	".flame span{width:100%;color:#fff;font-size:.8rem;line-height:1.6rem;"
	"text-indent:.3rem;white-space:nowrap;overflow:hidden;"
	"box-shadow:inset -1px -1px var(--card)}\n"
	".d0{font-weight:600}.d1{opacity:.88}.d2{opacity:.76}.flame span:hover{opacity:1}\n"
	".plots{display:grid;gap:.8rem 1.5rem;margin-top:.6rem;"
	"grid-template-columns:repeat(auto-fill,minmax(13.5rem,1fr))}\n"
	"figure{margin:0}figure .note{font-size:.75rem}svg{width:100%;display:block}\n"
	"svg rect{fill:var(--bar)}svg line{stroke:var(--faint)}\n"
	"svg text{fill:var(--faint);font-size:10px}\n"
	".timeline figure{min-width:52rem;margin-top:.5rem}\n"
	".timeline figcaption{font-weight:600}.timeline .note{font-weight:400}\n"
	".grid{stroke:var(--rule)}.limit{stroke:var(--faint);stroke-dasharray:5 4}\n"
	".mean{stroke:var(--bar);stroke-width:2}.range{fill:var(--bar);opacity:.25}\n"
	".rate{fill:var(--idle)}circle{fill:currentColor;stroke:var(--card)}\n"
	".dot{background:currentColor;border-radius:50%}\n"
	".s0{color:#d6452b}.s1{color:#9b5de0}.s2{color:#1f9d6b}.s3{color:#d18f00}\n"
	".s4{color:#e0479e}.s5{color:#7c8797}\n"
	".spikes tr>:nth-child(n+4){text-align:left}\n"
	".spikes td:not(:last-child){white-space:nowrap}\n";

unsigned int page_width(FILE *out, unsigned int asked)
{
	const char *columns = getenv("COLUMNS");
	struct winsize window;
	guint64 width = asked;

	if (!width && columns && out == stdout)
		g_ascii_string_to_unsigned(columns, 10, 1, ANY_WIDTH, &width, NULL);
	if (!width && !ioctl(fileno(out), TIOCGWINSZ, &window))
		width = window.ws_col;
	return width ? CLAMP(width, MIN_WIDTH, ANY_WIDTH) : ANY_WIDTH;
}

struct page page_for_terminal(FILE *out, unsigned int width)
{
	return (struct page){ out, false, page_width(out, width), notes_new() };
}

struct page page_for_browser(FILE *out, const char *program, const char *subject)
{
	struct page page = { out, true, ANY_WIDTH, notes_new() };
	const char *title = page_text(&page, "%s: %s", program ?: "pmcnode", subject);

	html(&page, "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n");
	html(&page, "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n");
	fprintf(out, "<style>\n%s</style>\n", style_sheet);
	html(&page, "<title>%s</title>\n</head>\n<body>\n<h1>%s</h1>\n", title, title);
	return page;
}

void page_finish(struct page *page)
{
	html(page, "</body>\n</html>\n");
	g_ptr_array_unref(page->strings);
}

const char *page_text(struct page *page, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_ptr_array_add(page->strings, printable_vprintf(format, args));
	va_end(args);
	return page->strings->pdata[page->strings->len - 1];
}

void html(struct page *page, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list args;

	if (!page->html)
		return;
	va_start(args, format);
	text = g_markup_vprintf_escaped(format, args);
	va_end(args);
	fputs(text, page->out);
}

void html_name(struct page *page, const char *tag, const char *name)
{
	html(page, "<%s>%s</%s>", tag, page_text(page, "%s", name), tag);
}

void html_key(struct page *page, const char *class, const char *meaning)
{
	html(page, "<span class=\"key\"><i class=\"%s\"></i>%s</span>", class, meaning);
}

static void print_wrapped(struct page *page, const char *indent, const char *line)
{
	g_autoptr(GString) text = g_string_new(indent);

	text_wrap(text, line, page->width - MIN(text->len, page->width - 1));
	fputs(text->str, page->out);
}

void page_line(struct page *page, const char *class, const char *line)
{
	if (page->html)
		html(page, "<p class=\"%s\">%s</p>\n", class, line);
	else
		print_wrapped(page, "", line);
}

void page_gap(struct page *page)
{
	fputc('\n', page->out);
}

void page_lines(struct page *page, const char *class, GPtrArray *lines)
{
	for_each_string(lines)
		page_line(page, class, string);
	g_ptr_array_unref(lines);
}

/* A page may have a million of these, which html() would take seconds over. */
static void put_cell(struct page *page, const char *tags, const char *text)
{
	g_autofree char *escaped = g_markup_escape_text(text, -1);

	fputs(tags, page->out);
	fputs(escaped, page->out);
}

static void put_table(struct page *page, const struct table *table)
{
	html(page, "<h3>%s</h3>\n<div class=\"scroll\"><table>\n<thead><tr><th>%s</th>",
	     table->title, table->corner);
	for_each_string(table->headings)
		html_name(page, "th", string);
	html(page, "</tr></thead>\n<tbody>");
	for (unsigned int row = 0; row < table->names->len; row++) {
		put_cell(page, "\n<tr><th>", table->names->pdata[row]);
		for (unsigned int i = 0; i < table->headings->len; i++)
			put_cell(page, "<td>", table_cell(table, row, i));
	}
	html(page, "\n</tbody></table></div>\n");
}

/* Columns that do not fit go on below, under the same names. */
static void print_table(struct page *page, const struct table *table)
{
	g_autoptr(GString) text = g_string_new("\n");

	text_wrap(text, table->title, page->width);
	for (unsigned int first = 0; first < table->headings->len;) {
		append(text, first ? "\n" : "");
		first += table_print_band(table, page->width, first, text);
	}
	fputs(text->str, page->out);
}

void page_table(struct page *page, struct table *table)
{
	if (table->cells->len) {
		(page->html ? put_table : print_table)(page, table);
		page_lines(page, "note", table_legend(table));
	}
	table_free(table);
}

void page_section(struct page *page, const char *title, bool open)
{
	g_autofree char *rule = g_strnfill(MIN(text_width(title), page->width), '=');

	page_gap(page);
	html(page, "<details%s><summary>%s</summary>\n", open ? " open" : "", title);
	if (!page->html) {
		print_wrapped(page, "", title);
		fprintf(page->out, "%s\n", rule);
	}
}

void page_end_section(struct page *page)
{
	html(page, "</details>\n");
}

void page_findings(struct page *page, const char *title, GPtrArray *findings)
{
	if (findings->len)
		page_section(page, title, true);
	for_each_string(findings) {
		g_autofree char *finding = text_printable(string);
		/* The option to try next gets a line of its own, to be copied whole. */
		char *next = page->html ? NULL : g_strrstr(finding, ". Next: ");

		if (next)
			next[1] = '\0';
		page_line(page, "finding", finding);
		if (next)
			print_wrapped(page, "  ", next + 2);
	}
	if (findings->len)
		page_end_section(page);
	g_ptr_array_unref(findings);
}
