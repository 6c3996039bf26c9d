// SPDX-License-Identifier: GPL-2.0
/* A formula is parsed by descent and kept as steps for a stack machine. */
#include <math.h>

#include "bundle/formula.h"
#include "util/parse.h"

enum operation {
	OP_NUMBER,
	OP_SYMBOL,
	OP_CLAMP,
	OP_ADD,
	OP_SUBTRACT,
	OP_MULTIPLY,
	OP_DIVIDE,
	OP_MIN,
	OP_MAX,
	OP_LESS,
	OP_AT_MOST,
	OP_MORE,
	OP_AT_LEAST,
	OP_AND,
	OP_OR,
	OP_IF,
};

struct step {
	enum operation operation;
	unsigned int symbol;
	double number;
};

struct formula {
	uint64_t symbols;
	unsigned int nr_steps;
	struct step steps[];
};

/* From the loosest binding to the tightest. */
enum level {
	LEVEL_OR,
	LEVEL_AND,
	LEVEL_COMPARISON,
	LEVEL_SUM,
	LEVEL_PRODUCT,
	LEVEL_OPERAND,
};

static const struct infix {
	const char *token;
	enum level level;
	enum operation operation;
} infixes[] = {
	{ "or", LEVEL_OR, OP_OR },
	{ "and", LEVEL_AND, OP_AND },
	{ "<=", LEVEL_COMPARISON, OP_AT_MOST },
	{ "<", LEVEL_COMPARISON, OP_LESS },
	{ ">=", LEVEL_COMPARISON, OP_AT_LEAST },
	{ ">", LEVEL_COMPARISON, OP_MORE },
	{ "+", LEVEL_SUM, OP_ADD },
	{ "-", LEVEL_SUM, OP_SUBTRACT },
	{ "*", LEVEL_PRODUCT, OP_MULTIPLY },
	{ "/", LEVEL_PRODUCT, OP_DIVIDE },
};

struct parser {
	const char *at;
	struct symbols *symbols;
	GError **error;
	unsigned int nesting;
	uint64_t used;
	unsigned int nr_steps;
	struct step steps[FORMULA_MAX_STEPS];
};

int symbols_find(const struct symbols *symbols, const char *name)
{
	for (unsigned int i = 0; i < symbols->count; i++)
		if (!g_ascii_strcasecmp(symbols->names[i], name))
			return i;
	return -1;
}

int symbols_add(struct symbols *symbols, const char *name, GError **error)
{
	int symbol = symbols_find(symbols, name);

	if (symbol >= 0)
		return symbol;
	if (symbols->count == FORMULA_MAX_SYMBOLS) {
		fail(error,
		     "too many names: the limit is %d, the built-in ones included",
		     FORMULA_MAX_SYMBOLS);
		return -1;
	}
	symbols->names[symbols->count] = g_ascii_strdown(name, -1);
	return symbols->count++;
}

void symbols_clear(struct symbols *symbols)
{
	while (symbols->count)
		g_free(symbols->names[--symbols->count]);
}

static size_t word_length(const char *text)
{
	size_t length = 0;

	while (g_ascii_isalnum(text[length]) || text[length] == '_')
		length++;
	return length;
}

static void advance(struct parser *parser, size_t length)
{
	parser->at += length;
	parser->at += strspn(parser->at, " ");
}

static bool take(struct parser *parser, const char *token)
{
	size_t length = strlen(token);

	if (g_ascii_strncasecmp(parser->at, token, length))
		return false;
	if (g_ascii_isalpha(*token) && word_length(parser->at) != length)
		return false;
	advance(parser, length);
	return true;
}

static bool expected(struct parser *parser, const char *what)
{
	g_autofree char *rest = excerpt(parser->at);

	if (!*rest)
		return fail(parser->error, "expected %s at the end of the line",
			    what);
	return fail(parser->error, "expected %s at '%s'", what, rest);
}

static bool emit(struct parser *parser, struct step step)
{
	if (parser->nr_steps == FORMULA_MAX_STEPS)
		return fail(parser->error,
			    "the formula has more than %d operands and operators; split it with 'let'",
			    FORMULA_MAX_STEPS);
	parser->steps[parser->nr_steps++] = step;
	return true;
}

static bool emit_operation(struct parser *parser, enum operation operation)
{
	return emit(parser, (struct step) { .operation = operation });
}

static bool parse_level(struct parser *parser, enum level level);

/* A whole formula within parentheses, up to the token that ends it. */
static bool parse_nested(struct parser *parser, const char *end)
{
	if (++parser->nesting > FORMULA_MAX_NESTING)
		return fail(parser->error,
			    "parentheses nest more than %d deep; split the formula with 'let'",
			    FORMULA_MAX_NESTING);
	if (!parse_level(parser, LEVEL_OR))
		return false;
	parser->nesting--;
	return take(parser, end) ||
	       expected(parser, *end == ',' ? "','" : "')'");
}

static bool parse_call(struct parser *parser, const char *name)
{
	bool min = !g_ascii_strcasecmp(name, "min");

	if (!g_ascii_strcasecmp(name, "if"))
		return parse_nested(parser, ",") && parse_nested(parser, ",") &&
		       parse_nested(parser, ")") && emit_operation(parser, OP_IF);
	if (!min && g_ascii_strcasecmp(name, "max"))
		return fail(parser->error,
			    "unknown function '%s'; there are min, max and if", name);
	return parse_nested(parser, ",") && parse_nested(parser, ")") &&
	       emit_operation(parser, min ? OP_MIN : OP_MAX);
}

static bool parse_name(struct parser *parser)
{
	size_t length = word_length(parser->at);
	g_autofree char *name = g_strndup(parser->at, length);
	int symbol;

	if (!is_name(name, "_"))
		return expected(parser, "a number, a name or '('");
	advance(parser, length);
	if (take(parser, "("))
		return parse_call(parser, name);

	symbol = symbols_add(parser->symbols, name, parser->error);
	if (symbol < 0)
		return false;
	parser->used |= SYMBOL_BIT(symbol);
	return emit(parser, (struct step) { OP_SYMBOL, .symbol = symbol });
}

static bool parse_operand(struct parser *parser)
{
	double number;
	char *end;

	if (take(parser, "("))
		return parse_nested(parser, ")");
	if (!g_ascii_isdigit(parser->at[parser->at[0] == '.']))
		return parse_name(parser);

	number = g_ascii_strtod(parser->at, &end);
	if (!isfinite(number))
		return expected(parser, "a smaller number");
	advance(parser, end - parser->at);
	return emit(parser, (struct step) { OP_NUMBER, .number = number });
}

static const struct infix *take_infix(struct parser *parser, enum level level)
{
	for (size_t i = 0; i < G_N_ELEMENTS(infixes); i++)
		if (infixes[i].level == level && take(parser, infixes[i].token))
			return &infixes[i];
	return NULL;
}

static bool parse_level(struct parser *parser, enum level level)
{
	const struct infix *infix;
	bool subtracts = false;

	if (level == LEVEL_OPERAND)
		return parse_operand(parser);
	if (!parse_level(parser, level + 1))
		return false;
	while ((infix = take_infix(parser, level))) {
		if (!parse_level(parser, level + 1) ||
		    !emit_operation(parser, infix->operation))
			return false;
		subtracts |= infix->operation == OP_SUBTRACT;
	}
	/* Only a whole sum is clamped, so that a - b + c is a + c - b. */
	return !subtracts || emit_operation(parser, OP_CLAMP);
}

struct formula *formula_parse(const char **text, struct symbols *symbols,
			      GError **error)
{
	struct parser parser = { .at = *text, .symbols = symbols, .error = error };
	struct formula *formula;
	size_t size;

	advance(&parser, 0);
	if (!parse_level(&parser, LEVEL_OR))
		return NULL;

	size = parser.nr_steps * sizeof(struct step);
	formula = g_malloc(sizeof(*formula) + size);
	formula->symbols = parser.used;
	formula->nr_steps = parser.nr_steps;
	memcpy(formula->steps, parser.steps, size);
	*text = parser.at;
	return formula;
}

uint64_t formula_symbols(const struct formula *formula)
{
	return formula->symbols;
}

double fraction_value(struct fraction fraction)
{
	double value;

	if (!(fraction.below > 0))
		return NAN;
	value = fraction.above / fraction.below;
	return isfinite(value) ? value : NAN;
}

static double apply(enum operation operation, double a, double b)
{
	if (operation == OP_OR && (a > 0 || b > 0))
		return 1;
	if (!isfinite(a) || !isfinite(b))
		return NAN;

	switch (operation) {
	case OP_ADD:
		return a + b;
	case OP_SUBTRACT:
		return a - b;
	case OP_MULTIPLY:
		return a * b;
	case OP_DIVIDE:
		return fraction_value((struct fraction) { a, b });
	case OP_MIN:
		return MIN(a, b);
	case OP_MAX:
		return MAX(a, b);
	case OP_LESS:
		return a < b;
	case OP_AT_MOST:
		return a <= b;
	case OP_MORE:
		return a > b;
	case OP_AT_LEAST:
		return a >= b;
	case OP_AND:
		return a > 0 && b > 0;
	default:
		return 0;
	}
}

struct fraction formula_evaluate(const struct formula *formula,
				 const double *values)
{
	const struct step *last = &formula->steps[formula->nr_steps - 1];
	double stack[FORMULA_MAX_STEPS], top = NAN;
	unsigned int depth = 0;

	for (const struct step *step = formula->steps; step <= last; step++) {
		switch (step->operation) {
		case OP_NUMBER:
			stack[depth++] = top;
			top = step->number;
			break;
		case OP_SYMBOL:
			stack[depth++] = top;
			top = values[step->symbol];
			break;
		case OP_CLAMP:
			top = top < 0 ? 0 : top;
			break;
		case OP_IF:
			depth -= 2;
			if (!isfinite(stack[depth]))
				top = NAN;
			else if (stack[depth] > 0)
				top = stack[depth + 1];
			break;
		default:
			depth--;
			if (step == last && step->operation == OP_DIVIDE &&
			    isfinite(top))
				return (struct fraction) { stack[depth], top };
			top = apply(step->operation, stack[depth], top);
		}
	}
	return (struct fraction) { top, 1 };
}
