// SPDX-License-Identifier: GPL-2.0
#include "cpu/encoding.h"
#include "events/spec.h"
#include "util/parse.h"
#include "util/ranges.h"

#define QUOTES		"'\""
#define BOTH_MODES	(PMCNODE_COUNT_USER | PMCNODE_COUNT_KERNEL)

/* perf's modifiers for sampling and scheduling, which change no count. */
#define PERF_MODIFIERS	"pPDWSHIeb"

/* The short names are libpfm4's and Intel's. */
static const struct {
	const char *names;
	uint64_t field;
} terms[] = {
	{ "event", SELECT_EVENT },
	{ "umask", SELECT_UMASK },
	{ "cmask c", SELECT_CMASK },
	{ "edge e", SELECT_EDGE },
	{ "inv i", SELECT_INVERT },
	{ "any t percore", SELECT_ANY_THREAD },
	{ "config", UINT64_MAX },
};

/* What goes in an MSR beside the select. */
#define SECOND_MSR_TERMS	"offcore_rsp ocr_msr_val frontend config1"

#define PEBS_TERMS		"ldlat fe_thres retire_latency"

/* These change no count either. */
#define IDLE_TERMS \
	"period freq sa time call-graph stack-size max-stack branch_type inherit no-inherit overwrite no-overwrite metric-id perf_metrics"

/* Intel's modifiers that are whole words, besides SUP and USER. */
#define INTEL_WORDS		"percore perf_metrics retire_latency"

void spec_free(void *data)
{
	struct event_spec *spec = data;

	g_free(spec->text);
	g_free(spec->name);
	g_free(spec->code);
	g_free(spec->label);
	g_free(spec->passed_over);
	g_free(spec);
}

uint32_t parse_modes(const char *text)
{
	uint32_t modes = 0;

	for (; *text; text++) {
		if (g_ascii_tolower(*text) == 'u')
			modes |= PMCNODE_COUNT_USER;
		else if (g_ascii_tolower(*text) == 'k')
			modes |= PMCNODE_COUNT_KERNEL;
		else
			return 0;
	}
	return modes;
}

const char *modes_suffix(uint32_t modes)
{
	if (modes == BOTH_MODES)
		return ":uk";
	return modes == PMCNODE_COUNT_KERNEL ? ":k" : "";
}

/* The bits of a select that a term sets, or 0. */
static uint64_t field_of(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(terms); i++)
		if (has_word(terms[i].names, name))
			return terms[i].field;
	return 0;
}

static bool pass_over(struct event_spec *spec, const char *what)
{
	g_autofree char *before = spec->passed_over;

	spec->passed_over = g_strdup_printf("%s%s'%s'", before ?: "", before ? ", " : "", what);
	return true;
}

static bool set_label(struct event_spec *spec, const char *value, GError **error)
{
	size_t length = strlen(value);
	bool quoted = length > 1 && strchr(QUOTES, *value) && value[length - 1] == *value;

	g_free(spec->label);
	spec->label = quoted ? g_strndup(value + 1, length - 2) : g_strdup(value);
	return is_name(spec->label, quoted ? "_.-:=,+ " : "_.-") ||
	       fail_usage(error,
			  "a name may have up to %d letters, digits, '_', '.' and '-', and in quotes also ':', '=', ',', '+' and spaces",
			  MAX_NAME_LENGTH);
}

static bool set_term(struct event_spec *spec, const char *name, const char *text, GError **error)
{
	uint64_t field = field_of(name), value;

	if (has_word("name", name))
		return set_label(spec, text, error);
	if (has_word("counters", name))
		return parse_counters(text, "+", &spec->counters) ||
		       fail_usage(error, "write counters as 0-3 or 0+2-3, not '%s'", text);
	if (has_word(IDLE_TERMS, name))
		return pass_over(spec, name);
	if (has_word(PEBS_TERMS, name))
		return fail_usage(error, "%s cannot be counted: it needs PEBS", name);
	if (has_word(SECOND_MSR_TERMS, name))
		return parse_number(text, UINT64_MAX, &spec->second_msr) ||
		       fail_usage(error, "%s takes a number, not '%s'", name, text);
	if (!field)
		return fail_usage(error,
				  "unknown term '%s'; there are event, umask, cmask, edge, inv, config, offcore_rsp, frontend, name and counters",
				  name);
	if (!parse_number(text, UINT64_MAX, &value) || !field_put(&spec->select, field, value))
		return fail_usage(error,
				  "%s takes a number from 0 to %#" G_GINT64_MODIFIER "x, not '%s'",
				  name, field_get(UINT64_MAX, field), text);
	spec->fields |= field;
	return true;
}

/* Takes "name=value", which it cuts in two. */
static bool parse_term(struct event_spec *spec, char *value, GError **error)
{
	char *name = strsep(&value, "=");

	return set_term(spec, g_strstrip(name), g_strstrip(value), error);
}

/* A name, or a raw code such as "r01c4" or "r0x01c4". */
static bool set_name(struct event_spec *spec, const char *word, GError **error)
{
	const char *digits = word + (g_ascii_strncasecmp(word, "r0x", 3) ? 1 : 3);

	if (spec->name)
		return fail_usage(error, "it names two events");
	if (g_ascii_tolower(*word) == 'r' &&
	    g_ascii_string_to_unsigned(digits, 16, 0, UINT64_MAX, &spec->select, NULL)) {
		spec->fields = UINT64_MAX;
		return true;
	}
	if (!is_name(word, "_.-:"))
		return fail_usage(error, "that is neither a name nor a code");
	spec->name = g_strdelimit(g_ascii_strup(word, -1), ":", '.');
	return true;
}

static bool bad_modifier(const char *text, GError **error)
{
	g_autofree char *shown = excerpt(text);

	return fail_usage(error, "unknown modifier '%s'; " MODIFIERS_HINT, shown);
}

/* Takes perf's "k" or "upp", or Intel's "SUP" or "USER", if @word is one. */
static bool take_modes(struct event_spec *spec, const char *word)
{
	g_autoptr(GString) idle = g_string_new(":");
	unsigned int precise = 0;

	if (!g_ascii_strcasecmp(word, "SUP"))
		word = "k";
	else if (!g_ascii_strcasecmp(word, "USER"))
		word = "u";
	if (!*word || word[strspn(word, "ukUK" PERF_MODIFIERS)])
		return false;
	for (; *word; word++) {
		if (*word == 'p')
			precise++;
		else if (*word == 'P')
			precise = MAX_PRECISE;
		else if (*word == 'W')
			spec->weak = true;
		else if (strchr(PERF_MODIFIERS, *word))
			g_string_append_c(idle, *word);
		else
			spec->modes |= parse_modes((char []){ *word, '\0' });
	}
	spec->precise = CLAMP(precise, spec->precise, MAX_PRECISE);
	return idle->len == 1 || pass_over(spec, idle->str);
}

/* The term for Intel's "c1", "e1", "i1" or "u0x80", or NULL. "C01" is a unit mask. */
static const char *intel_term(const char *word)
{
	char letter = g_ascii_tolower(*word);
	uint64_t value;

	if (!letter || !parse_number(word + 1, UINT64_MAX, &value) ||
	    (word[1] == '0' && g_ascii_isdigit(word[2])))
		return NULL;
	return letter == 'c' ? "cmask" : letter == 'e' ? "edge" : letter == 'i' ? "inv" :
	       letter == 'u' ? "umask" : NULL;
}

/* In "L2_LINES_IN:S", it is not perf's modifier. */
static bool is_unit_mask(const GString *name, const char *word)
{
	return strchr(name->str, '_') && !strpbrk(name->str, ".:") &&
	       !word[strspn(word, PERF_MODIFIERS)] && word[strspn(word, "p")];
}

/* "NAME:UMASK:c=1:k", "NAME:c1:e1:SUP" or "r01c4:k", cut down to what is before the modes. */
static bool parse_plain_form(struct event_spec *spec, char *text, GError **error)
{
	g_autofree char *words = g_strdup(text);
	char *rest = words, *word;

	g_autoptr(GString) name = g_string_new(strsep(&rest, ":"));

	while ((word = strrchr(text, ':')) && !strchr(word, '='))
		*word = '\0';
	while ((word = strsep(&rest, ":"))) {
		bool good = true;

		/* OFFCORE_RESPONSE:request=A:response=B is OFFCORE_RESPONSE.A.B. */
		if (!g_ascii_strncasecmp(word, "request=", strlen("request=")) ||
		    !g_ascii_strncasecmp(word, "response=", strlen("response=")))
			append_item(name, ":", "%s", strchr(word, '=') + 1);
		else if (strchr(word, '='))
			good = parse_term(spec, word, error);
		else if (intel_term(word))
			good = set_term(spec, intel_term(word), word + 1, error);
		else if (has_word(INTEL_WORDS, word))
			good = set_term(spec, word, "1", error);
		else if (is_unit_mask(name, word) || !take_modes(spec, word))
			g_string_append_printf(name, ":%s", word);
		if (!good)
			return false;
	}
	if (!spec->fields)
		return set_name(spec, name->str, error);
	return set_name(spec, name->str, error) &&
	       (spec->name || fail_usage(error, "a raw code takes no terms"));
}

/* Cuts the next term off @rest, which is NULL after the last. */
static char *take_term(char **rest)
{
	char *term = *rest, *at = term;

	for (; *at && *at != ','; at++)
		if (strchr(QUOTES, *at))
			at = strchr(at + 1, *at) ?: at;
	*rest = *at ? at + 1 : NULL;
	*at = '\0';
	return g_strstrip(term);
}

/* perf prints a hybrid CPU's events with their modifiers inside: "cpu_core/cycles:u/". */
static bool parse_pmu_term(struct event_spec *spec, char *word, GError **error)
{
	char after_name = word[strcspn(word, ":=")];

	if (after_name == ':')
		return parse_plain_form(spec, word, error);
	if (after_name == '=')
		return parse_term(spec, word, error);
	if (field_of(word) || has_word(IDLE_TERMS " " PEBS_TERMS, word))
		return set_term(spec, word, "1", error);
	return set_name(spec, word, error);
}

/* "cpu/event=0x3,umask=0x82/k", cut down to what is before the modifier. */
static bool parse_pmu_form(struct event_spec *spec, char *text, GError **error)
{
	char *open = strchr(text, '/'), *close = strchr(open + 1, '/');
	g_autofree char *pmu = g_ascii_strdown(text, open - text);
	g_autofree char *inside = NULL;

	if (!strcmp(pmu, "cpu_core"))
		spec->core_type = CORE_TYPE_P;
	else if (!strcmp(pmu, "cpu_atom"))
		spec->core_type = CORE_TYPE_E;
	else if (strcmp(pmu, "cpu"))
		return fail_usage(error,
				  "only cpu, cpu_core and cpu_atom count for a node; other PMUs need a system bundle");
	if (!close)
		return fail_usage(error, "it has no closing '/'");
	if (close[1] && !take_modes(spec, close + 1 + (close[1] == ':')))
		return bad_modifier(close + 1, error);
	close[1] = '\0';

	inside = g_strndup(open + 1, close - open - 1);
	for (char *rest = *inside ? inside : NULL; rest;) {
		if (!parse_pmu_term(spec, take_term(&rest), error))
			return false;
	}
	return true;
}

static bool parse_spec(struct event_spec *spec, GError **error)
{
	g_autofree char *text = g_strdup(spec->text);
	GString *code;

	if (strlen(text) > MAX_SPEC_LENGTH)
		return fail_usage(error, "it is longer than %d bytes",
				  MAX_SPEC_LENGTH);
	for (const char *at = text; *at; at++)
		if (!g_ascii_isprint(*at) || *at == '#' || *at == '\\')
			return fail_usage(error, "that is neither a name nor a code");
	if (strchr(text, '/') ? !parse_pmu_form(spec, text, error) :
				!parse_plain_form(spec, text, error))
		return false;

	if (spec->name)
		return !(spec->fields & SELECT_EVENT) ||
		       fail_usage(error, "give a name or a code, not both");
	if (!(spec->fields & SELECT_EVENT))
		return fail_usage(error, "it has no 'event='");
	code = g_string_ascii_down(g_string_new(text));
	g_string_replace(code, " ", "", 0);
	spec->code = g_string_free(code, FALSE);
	return true;
}

struct event_spec *spec_parse(const char *text, GError **error)
{
	struct event_spec *spec = g_new0(struct event_spec, 1);
	g_autofree char *shown = NULL;

	spec->text = g_strstrip(g_strdup(text));
	if (parse_spec(spec, error))
		return spec;
	shown = excerpt(spec->text);
	g_prefix_error(error, "event '%s': ", shown);
	spec_free(spec);
	return NULL;
}

/* Up to the next comma or brace that is not between slashes. */
static char *take_item(struct scanner *scan)
{
	const char *start = scan->at;

	for (bool inside = false; *scan->at && (inside || !strchr(",{}", *scan->at)); scan->at++)
		inside ^= *scan->at == '/';
	return g_strstrip(g_strndup(start, scan->at - start));
}

static bool parse_item(struct scanner *scan, GPtrArray *specs, unsigned int group, GError **error)
{
	g_autofree char *text = take_item(scan);
	struct event_spec *spec;

	if (!*text && *scan->at == '{')
		return fail_usage(error, "-e: groups do not nest");
	if (!*text)
		return fail_usage(error,
				  "-e: an event is missing; look for a stray comma or brace");
	if (specs->len == MAX_EVENTS)
		return fail_usage(error, "-e: the limit is %d events", MAX_EVENTS);
	spec = spec_parse(text, error);
	if (!spec)
		return false;
	spec->group = group;
	g_ptr_array_add(specs, spec);
	return true;
}

/* After a '{'. */
static bool parse_group(struct scanner *scan, GPtrArray *specs, GError **error)
{
	g_autofree char *modifier = NULL;
	unsigned int first = specs->len;

	do {
		if (!parse_item(scan, specs, first + 1, error))
			return false;
	} while (scan_take(scan, ","));
	if (!scan_take(scan, "}"))
		return fail_usage(error, "-e: a '{' has no '}'");
	if (!scan_take(scan, ":"))
		return true;

	modifier = take_item(scan);
	for (unsigned int i = first; i < specs->len; i++)
		if (!take_modes(specs->pdata[i], modifier))
			return bad_modifier(modifier, error);
	return true;
}

static bool parse_list(const char *list, GPtrArray *specs, GError **error)
{
	struct scanner scan = { .at = list };
	g_autofree char *rest = NULL;

	if (strlen(list) > MAX_LIST_SIZE)
		return fail_usage(error, "-e: a list may have at most %d KiB", MAX_LIST_SIZE >> 10);
	scan_skip(&scan, 0);
	do {
		if (scan_take(&scan, "{") ? !parse_group(&scan, specs, error) :
					    !parse_item(&scan, specs, 0, error))
			return false;
	} while (scan_take(&scan, ","));
	rest = excerpt(scan.at);
	return !*rest || fail_usage(error, "-e: expected a comma at '%s'", rest);
}

GPtrArray *spec_parse_lists(char *const *lists, GError **error)
{
	g_autoptr(GPtrArray) specs = g_ptr_array_new_with_free_func(spec_free);

	for (; lists && *lists; lists++)
		if (!parse_list(*lists, specs, error))
			return NULL;
	return g_steal_pointer(&specs);
}
