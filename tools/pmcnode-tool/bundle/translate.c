// SPDX-License-Identifier: GPL-2.0
/*
 * A vendor's metric, put into the language of bundles.
 *
 * The vendors' arithmetic is ours, but for its names and "A if C else B". Each
 * name becomes a term, vN, and a condition that is constant picks its branch.
 * Only the terms that are then left are defined, so the other branch may name
 * what cannot be counted.
 */
#include "bundle/resolve.h"
#include "events/vendor.h"

#define MAX_DEPTH	64
#define MAX_TERMS	1024
#define PERCENT_DECIMALS 1
#define OTHER_DECIMALS	4

#define ALONE_NOTICE \
	"some metrics are those for SMT off, and hold only while the core's other thread is idle"

/**
 * struct translator - the work on one metric
 * @metric: which
 * @names: the machine's events
 * @target: its kind of core
 * @smt: formulas are taken as for SMT on
 * @scan: the place in the formula that is being read
 * @depth: of parentheses, conditions and metrics within metrics
 * @terms: of char *: each name as the vendor has it, less its escapes
 * @defined: by term: its statement has been written
 * @text: the statements so far
 */
struct translator {
	struct json_object *metric;
	struct names *names;
	unsigned int target;
	bool smt;
	struct scanner scan;
	unsigned int depth;
	GPtrArray *terms;
	bool defined[MAX_TERMS];
	GString *text;
};

/* A node's counts are its own thread's, so with SMT they are not those of a whole core. */
static const struct constant {
	const char *name;
	const char *value;
	const char *with_smt;
} constants[] = {
	{ "HYPERTHREADING_ON", "0", "1" },	{ "#SMT_on", "0", "1" },
	{ "THREADS_PER_CORE", "1", "2" },	{ "#core_wide", "1", "0" },
	{ "#has_pmem", "0", "0" },		{ "TSC", "clocks", "clocks" },
	{ "msr/tsc/", "clocks", "clocks" },
};

static const struct named_event *find_event(const struct translator *work, const char *name)
{
	g_autofree char *upper = g_ascii_strup(name, -1);

	return target_find(&work->names->targets[work->target], upper);
}

/* Intel's formulas have short names for their events and constants. */
static const char *unalias(const struct translator *work, const char *word)
{
	static const char *const keys[] = { "Constants", "Events" };

	for (size_t k = 0; k < G_N_ELEMENTS(keys); k++) {
		struct json_object *list = json_object_object_get(work->metric, keys[k]);
		bool good = json_object_is_type(list, json_type_array);

		for (size_t i = 0; good && i < json_object_array_length(list); i++) {
			struct json_object *item = json_object_array_get_idx(list, i);

			if (!strcmp(entry_text(item, "Alias", ""), word))
				return entry_text(item, "Name", "");
		}
	}
	return word;
}

/* The section is for one kind of core already, and slots need no modifier here. */
static char *simplify(const char *name)
{
	GString *text = g_string_new(name);

	g_string_replace(text, ":perf_metrics", "", 1);
	g_string_replace(text, ",cpu=cpu_core", "", 1);
	g_string_replace(text, ",cpu=cpu_atom", "", 1);
	g_string_replace(text, "cpu_core/", "cpu/", 1);
	g_string_replace(text, "cpu_atom/", "cpu/", 1);
	if (g_str_has_prefix(text->str, "cpu/") && g_str_has_suffix(text->str, "/") &&
	    !strpbrk(text->str, ",="))
		g_string_erase(g_string_truncate(text, MAX(text->len - 1, strlen("cpu/"))), 0,
			       strlen("cpu/"));
	return g_string_free(text, FALSE);
}

static void put_name(struct translator *work, GString *out, const char *word)
{
	g_autofree char *name = simplify(unalias(work, word));
	unsigned int term = work->terms->len;
	const char *value = NULL;
	char *end;

	g_ascii_strtod(name, &end);
	if (g_ascii_isdigit(*name) && !*end)
		value = name;
	for (size_t i = 0; i < G_N_ELEMENTS(constants); i++)
		if (!g_ascii_strcasecmp(name, constants[i].name))
			value = work->smt ? constants[i].with_smt : constants[i].value;
	if (value) {
		g_string_append(out, value);
		return;
	}
	if (!g_ptr_array_find_with_equal_func(work->terms, name, g_str_equal, &term))
		g_ptr_array_add(work->terms, g_steal_pointer(&name));
	if (term == MAX_TERMS)
		scan_fail(&work->scan, "its formula has more than %d names", MAX_TERMS);
	g_string_append_printf(out, "v%u", term);
}

static bool is_in_word(char c)
{
	return c && (g_ascii_isalnum(c) || strchr("_.:#@\\", c));
}

/* perf writes "cpu/A,cmask=1/" as "cpu@A\,cmask\=1@". */
static char *take_token(struct scanner *scan)
{
	GString *token = g_string_new(NULL);
	const char *at = scan->at;
	char *end;

	if (g_ascii_isdigit(*at)) {
		g_ascii_strtod(at, &end);
		g_string_append_len(token, at, end - at);
		at = end;
	} else if (*at && !is_in_word(*at)) {
		g_string_append_c(token, *at++);
	} else {
		for (bool inside = false; *at && (inside || is_in_word(*at)); at++) {
			inside ^= *at == '@';
			while (*at == '\\' && at[1])
				at++;
			g_string_append_c(token, *at == '@' ? '/' : *at);
		}
	}
	scan_skip(scan, at - scan->at);
	return g_string_free(token, FALSE);
}

/* Returns 1 or 0, or -1 if it depends on counts. */
static int decide(const char *condition)
{
	struct scanner scan = { .at = condition };
	struct symbols symbols = { };
	g_autofree struct formula *formula = formula_parse(&scan, &symbols);

	if (!scan_finish(&scan, NULL) || *scan.at || symbols.count)
		return -1;
	return fraction_value(formula_evaluate(formula, NULL)) > 0;
}

static char put_expression(struct translator *work, GString *out);

/* @out has the first branch from @start on, and "if" has just been read. */
static char put_choice(struct translator *work, GString *out, size_t start)
{
	g_autoptr(GString) condition = g_string_new(NULL);
	g_autoptr(GString) otherwise = g_string_new(NULL);
	g_autofree char *then = g_strdup(out->str + start);
	int decided;
	char closer;

	if (put_expression(work, condition) != 'e')
		scan_fail(&work->scan, "its formula has an 'if' with no 'else'");
	closer = put_expression(work, otherwise);

	decided = decide(condition->str);
	g_string_truncate(out, start);
	if (decided < 0)
		g_string_append_printf(out, "if(%s,%s,%s)", condition->str, then, otherwise->str);
	else
		g_string_append(out, decided ? then : otherwise->str);
	return closer;
}

/* "(" has just been read, after @function or "". perf's d_ratio(a, b) is a / b. */
static void put_call(struct translator *work, GString *out, const char *function)
{
	bool ratio = !strcmp(function, "d_ratio");
	char closer;

	if (!strcmp(function, "has_event")) {
		g_autofree char *name = take_token(&work->scan);

		g_string_append(out, find_event(work, name) ? "(1" : "(0");
	} else {
		if (has_word("min max", function))
			g_string_append(out, function);
		else if (*function && !ratio)
			put_name(work, out, function);
		g_string_append(out, ratio ? "((" : "(");
	}
	while ((closer = put_expression(work, out)) == ',')
		g_string_append(out, ratio ? ")/(" : ",");
	if (closer != ')')
		scan_fail(&work->scan, "its formula has a '(' with no ')'");
	g_string_append(out, ratio ? "))" : ")");
}

/* Up to a ',', a ')', an "else" or the end. Return: the first character of that. */
static char put_expression(struct translator *work, GString *out)
{
	size_t start = out->len;
	int closer = -1;

	if (++work->depth > MAX_DEPTH)
		scan_fail(&work->scan, "its formula nests more than %d deep", MAX_DEPTH);
	while (closer < 0) {
		g_autofree char *token = take_token(&work->scan);

		if (!*token || *token == ',' || *token == ')' || !strcmp(token, "else"))
			closer = *token;
		else if (!strcmp(token, "if"))
			closer = put_choice(work, out, start);
		else if (*token == '(')
			put_call(work, out, "");
		else if (*token == '&' || *token == '|')
			g_string_append(out, *token == '&' ? " and " : " or ");
		else if (strchr("+-*/<>=", *token))
			g_string_append(out, token);
		else if (scan_take(&work->scan, "("))
			put_call(work, out, token);
		else
			put_name(work, out, token);
	}
	work->depth--;
	return closer;
}

/* The vendor's formula for a name, or NULL for an event. Free it with g_free(). */
static char *formula_of(const struct translator *work, const char *name)
{
	const GPtrArray *metrics = work->names->targets[work->target].metrics;
	const struct named_event *starved =
		find_event(work, "IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE") ?:
		find_event(work, "IDQ_BUBBLES.CYCLES_0_UOPS_DELIV.CORE");

	/* Two parts of PERF_METRICS have no event on some cores, and follow from others. */
	if (has_word("PERF_METRICS.BAD_SPECULATION topdown-bad-spec", name))
		return g_strdup("TOPDOWN.SLOTS - PERF_METRICS.RETIRING - PERF_METRICS.FRONTEND_BOUND - PERF_METRICS.BACKEND_BOUND");
	/* Its counter mask is the width of the core. */
	if (has_word("PERF_METRICS.FETCH_LATENCY topdown-fetch-lat", name) && starved)
		return g_strdup_printf("%s * %d", starved->name,
				       (int)field_get(starved->encoding.select, SELECT_CMASK));

	/* Only perf's formulas name other metrics. */
	for (unsigned int i = 0; i < metrics->len; i++)
		if (!strcmp(metric_name(metrics->pdata[i]), name))
			return g_strdup(entry_text(metrics->pdata[i], "MetricExpr", NULL));
	return NULL;
}

static char *translate(struct translator *work, const char *formula);

static void define_term(struct translator *work, unsigned int term)
{
	const char *name = work->terms->pdata[term];
	g_autofree char *theirs = formula_of(work, name);
	g_autofree char *ours = theirs ? translate(work, theirs) : NULL;
	g_autofree char *shown = excerpt(name);
	const struct event *event;

	work->defined[term] = true;
	if (ours) {
		g_string_append_printf(work->text, "let v%u = %s\n", term, ours);
		return;
	}
	event = names_parse(work->names, name, 0, 1U << work->target, NULL);
	if (!event || !event_is_measured(event, work->target) || builtin_is_clock(event->software))
		scan_fail(&work->scan, "it needs %s, which cannot be counted for a node on this CPU",
			  shown);
	g_string_append_printf(work->text, "event v%u %s\n", term, name);
}

/* Returns @formula in our language, and writes a statement for each term that it has. */
static char *translate(struct translator *work, const char *formula)
{
	GString *out = g_string_new(NULL);

	work->scan.at = formula + strspn(formula, " \t\r\n");
	if (put_expression(work, out))
		scan_fail(&work->scan, "its formula has a stray ')', ',' or 'else'");
	work->depth++;
	for (const char *at = out->str; !work->scan.error && (at = strchr(at, 'v'));) {
		unsigned int term = g_ascii_strtoull(++at, NULL, 10);

		if (!work->defined[term])
			define_term(work, term);
	}
	work->depth--;
	return g_string_free(out, FALSE);
}

/* The statements for one target, up to the column; NULL if it needs what a node lacks. */
static char *translate_metric(struct json_object *metric, struct names *names, unsigned int target,
			      bool smt, GError **error)
{
	g_autoptr(GPtrArray) terms = g_ptr_array_new_with_free_func(g_free);
	struct translator work = {
		metric, names, target, smt, .terms = terms, .text = g_string_new(NULL),
	};
	g_autofree char *formula = translate(&work, metric_formula(metric));
	char number[G_ASCII_DTOSTR_BUF_SIZE], *unit;
	double scale = g_ascii_strtod(entry_text(metric, "ScaleUnit", "1"), &unit) ?: 1;
	bool percent = *unit == '%' || !strcmp(entry_text(metric, "UnitOfMeasure", ""), "percent");

	g_string_append_printf(work.text, "column value \"%s%.*s\" decimals %d = %s * (%s)\n",
			       percent ? "% " : "", BUNDLE_MAX_HEADING - 2, metric_name(metric),
			       percent ? PERCENT_DECIMALS : OTHER_DECIMALS,
			       g_ascii_dtostr(number, sizeof(number), scale), formula);
	return g_string_free(work.text, !scan_finish(&work.scan, error));
}

/* Adds a section for target @t, if that has the metric. */
static bool write_section(GString *text, struct names *names, unsigned int t, const char *name,
			  GError **error)
{
	struct json_object *metric = find_metric(names->targets[t].metrics, name);
	const struct core *core = names->targets[t].core;
	bool smt = names->machine.traits & TRAIT_SMT;
	g_autofree char *section = NULL;

	if (!metric)
		return true;
	if (names->nr_targets > 1 && !core->core_type)
		return fail(error, "this CPU's kinds of core are not known");
	section = translate_metric(metric, names, t, smt, smt ? NULL : error);
	if (!section && smt) {
		section = translate_metric(metric, names, t, false, error);
		if (section && !g_ptr_array_find_with_equal_func(names->notices, ALONE_NOTICE,
								 g_str_equal, NULL))
			add_printf(names->notices, ALONE_NOTICE);
	}
	if (section)
		g_string_append_printf(text, "on %.*s\n%s", (int)strcspn(core->names, " "),
				       core->names, section);
	return section;
}

struct resolved_bundle *resolved_metric(struct names *names, struct json_object *metric,
					GError **error)
{
	g_autofree char *description = excerpt(entry_text(metric, "BriefDescription", ""));
	g_autofree char *name = g_strdelimit(g_strdup(metric_name(metric)), ".", '_');
	g_autoptr(GString) text = g_string_new(NULL);
	struct bundle_file *file;

	g_string_printf(text, "name %s\ndescription %s\n", name,
			g_strdelimit(description, "\\", ' '));
	for (unsigned int t = 0; t < names->nr_targets; t++)
		if (!write_section(text, names, t, metric_name(metric), error))
			return NULL;
	file = bundle_file_parse(metric_name(metric), text, BUNDLE_WRITTEN, NULL);
	/* It is shown as a ratio is: as a column beside the events. */
	if (file)
		file->ratio = true;
	else
		fail(error, "its formula cannot be put in a bundle: it is too long, or has a mistake");
	return resolved_new(names, file, 0, error);
}
