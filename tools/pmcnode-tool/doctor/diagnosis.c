// SPDX-License-Identifier: GPL-2.0
#include "doctor/diagnosis.h"
#include "util/printable.h"

#define VERDICT_WIDTH	9
#define TOPIC_WIDTH	12
#define MARGIN		(VERDICT_WIDTH + TOPIC_WIDTH)
#define TEXT_WIDTH	(80 - MARGIN)

G_GNUC_PRINTF(1, 0)
static char *printable(const char *format, va_list args)
{
	g_autofree char *text = g_strdup_vprintf(format, args);

	return text_printable(text);
}

void tell(struct diagnosis *diagnosis, enum verdict verdict, const char *topic,
	  const char *format, ...)
{
	static const char *const words[] = {
		[VERDICT_OK] = "ok",
		[VERDICT_NOTE] = "note",
		[VERDICT_PROBLEM] = "PROBLEM",
	};
	g_autoptr(GString) wrapped = g_string_new(NULL);
	g_autofree char *text = NULL;
	g_auto(GStrv) lines = NULL;
	va_list args;

	va_start(args, format);
	text = printable(format, args);
	va_end(args);
	text_wrap(wrapped, text, TEXT_WIDTH);
	lines = g_strsplit(g_strchomp(wrapped->str), "\n", 0);

	fprintf(diagnosis->out, "%-*s%-*s", VERDICT_WIDTH, words[verdict],
		TOPIC_WIDTH, topic);
	for (char **line = lines; *line; line++)
		fprintf(diagnosis->out, "%*s%s\n", line == lines ? 0 : MARGIN, "",
			g_strchug(*line));
	diagnosis->nr_problems += verdict == VERDICT_PROBLEM;
}

/* A command stays on one line however long it is, so that it can be pasted. */
void remedy(struct diagnosis *diagnosis, const char *format, ...)
{
	g_autofree char *command = NULL;
	va_list args;

	va_start(args, format);
	command = printable(format, args);
	va_end(args);
	fprintf(diagnosis->out, "%*s$ %s\n", MARGIN, "", command);
}

unsigned int diagnose(const struct survey *survey, FILE *out)
{
	struct diagnosis diagnosis = { .survey = survey, .out = out };

	check_setup(&diagnosis);
	check_counters(&diagnosis);

	if (diagnosis.nr_problems == 1)
		fputs("\n1 problem stands in the way.\n", out);
	else if (diagnosis.nr_problems)
		fprintf(out, "\n%u problems stand in the way.\n",
			diagnosis.nr_problems);
	else
		fputs("\nNothing stands in the way. 'pmcnode-tool doctor --self-test' checks the counts.\n",
		      out);
	return diagnosis.nr_problems;
}
