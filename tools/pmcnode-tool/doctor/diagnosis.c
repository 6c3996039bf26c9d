// SPDX-License-Identifier: GPL-2.0
#include "doctor/diagnosis.h"
#include "measure/server.h"
#include "util/printable.h"

#define VERDICT_WIDTH	9
#define TOPIC_WIDTH	12
#define MARGIN		(VERDICT_WIDTH + TOPIC_WIDTH)
#define WIDTH		80

/* Of the report that is on its way out. */
static FILE *report;
static unsigned int nr_problems;

G_GNUC_PRINTF(1, 0)
static char *printable(const char *format, va_list args)
{
	g_autofree char *text = g_strdup_vprintf(format, args);

	return text_printable(text);
}

void tell(enum verdict verdict, const char *topic, const char *format, ...)
{
	static const char *const words[] = {
		[VERDICT_OK] = "ok",
		[VERDICT_NOTE] = "note",
		[VERDICT_PROBLEM] = "PROBLEM",
	};
	g_autoptr(GString) wrapped = g_string_new(NULL);
	g_autofree char *text = NULL;
	va_list args;

	va_start(args, format);
	text = printable(format, args);
	va_end(args);
	text_wrap_at(wrapped, text, WIDTH, MARGIN, MARGIN);
	fprintf(report, "%-*s%-*s%s", VERDICT_WIDTH, words[verdict], TOPIC_WIDTH, topic,
		wrapped->str + MARGIN);
	nr_problems += verdict == VERDICT_PROBLEM;
}

/* A command stays on one line however long it is, so that it can be pasted. */
void remedy(const char *format, ...)
{
	g_autofree char *command = NULL;
	va_list args;

	va_start(args, format);
	command = printable(format, args);
	va_end(args);
	fprintf(report, "%*s$ %s\n", MARGIN, "", command);
}

static void check_programs(const struct survey *survey)
{
	if (!survey->in_group) {
		tell(VERDICT_NOTE, "group",
		     "This session is not in the " GROUP " group. Root's standing orders reach only its members' programs, and 'serve' needs it to read root's daemon. For those, join it and log in again:");
		remedy("sudo groupadd -fr %s && sudo usermod -aG %s %s", GROUP, GROUP,
		       survey->user);
	}
	if (survey->switched_off) {
		tell(VERDICT_PROBLEM, "program", "None that inherits PMCNODE=off can be measured.");
		remedy("unset PMCNODE");
	}
	for (unsigned int i = 0; survey->outsiders && i < survey->outsiders->len; i++) {
		g_autofree char *advice = outsider_advice(outsider_at(survey->outsiders, i));

		tell(VERDICT_PROBLEM, "program", "%s.", advice);
	}
}

unsigned int diagnose(const struct survey *survey, FILE *out)
{
	enum backend_kind best = 0;

	report = out;
	nr_problems = 0;
	check_backends(survey);
	check_counters(survey);
	check_programs(survey);

	while (best < NR_BACKENDS && !survey->backends[best].works)
		best++;
	fputc('\n', out);
	if (best < NR_BACKENDS)
		fprintf(out, "Measurements can use the back end %s%s.\n", backend_names[best],
			best == BACKEND_CLOCKS ? ", which counts no hardware event" : "");
	if (nr_problems)
		fprintf(out, "%u problem%s in the way%s.\n", nr_problems,
			nr_problems == 1 ? " stands" : "s stand",
			best < NR_BACKENDS ? " of the rest" : "");
	else
		fprintf(out,
			"Nothing stands in the way. To check the counts:\n$ pmcnode-tool doctor --self-test --backend %s\n",
			backend_names[best]);
	return nr_problems;
}
