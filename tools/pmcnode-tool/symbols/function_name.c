// SPDX-License-Identifier: GPL-2.0
#include <libiberty/demangle.h>

#include "symbols/reading.h"

/* What compilers add to the name of a part or a copy of a function. */
static const char *const clone_suffixes[] = {
	".cold", ".constprop", ".isra", ".llvm", ".localalias", ".lto_priv", ".part",
	".specialized", ".__part", ".__uniq",
};

/* Other dots are part of a name, as in Go's "main.run". */
static bool is_clone_suffix(const char *dot)
{
	for (size_t i = 0; i < ARRAY_SIZE(clone_suffixes); i++) {
		size_t length = strlen(clone_suffixes[i]);

		if (!strncmp(dot, clone_suffixes[i], length) && strchr(".", dot[length]))
			return true;
	}
	return dot[1] && !dot[1 + strspn(dot + 1, "0123456789")];
}

const char *name_of_symbol(const char *symbol)
{
	/* NASM's "..@12.loop" has no version. */
	const char *version = strchrnul(symbol, *symbol == '.' ? '\0' : '@');
	char *name = xstrndup(symbol, version - symbol), *dot;

	for (dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.')) {
		if (dot > name && dot[-1] != '.' && is_clone_suffix(dot)) {
			*dot = '\0';
			break;
		}
	}
	/* Without DMGL_VERBOSE, it leaves out Rust's hashes. */
	name = cplus_demangle(name, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI) ?: name;
	return strcmp(version, "@plt") ? name : concat(name, version, NULL);
}

static bool is_mangled(const char *symbol)
{
	return symbol && (!strncmp(symbol, "_Z", 2) || !strncmp(symbol, "_R", 2));
}

static const char *linkage_name(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute) ?:
				dwarf_attr_integrate(function, DW_AT_MIPS_linkage_name,
						     &attribute));
}

static bool is_class(Dwarf_Die *die)
{
	int tag = dwarf_tag(die);

	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type;
}

/*
 * The nearest DIE round @die that is not a block. dwarf_getscopes_die() would
 * read the whole unit; this enters only the child whose bytes hold @die.
 */
static Dwarf_Die scope_of(Dwarf_Die *die)
{
	Dwarf_Die scope = {}, at, next;

	for (dwarf_diecu(die, &at, NULL, NULL); at.addr != die->addr;) {
		if (dwarf_tag(&at) != DW_TAG_lexical_block)
			scope = at;
		if (dwarf_child(&at, &at))
			break;
		while (!dwarf_siblingof(&at, &next) && next.addr <= die->addr)
			at = next;
	}
	return scope;
}

static uint64_t position_of(Dwarf_Die *die)
{
	int line = 0, column = 0;

	dwarf_decl_line(die, &line);
	dwarf_decl_column(die, &column);
	return (uint64_t)line << 32 | (uint32_t)column;
}

/* A lambda is a class with no name. A number, unlike its line, outlasts most edits. */
static unsigned int lambdas_before(Dwarf_Die *scope, uint64_t position)
{
	unsigned int count = 0;
	Dwarf_Die die;

	for (int end = dwarf_child(scope, &die); !end; end = dwarf_siblingof(&die, &die)) {
		if (dwarf_tag(&die) == DW_TAG_lexical_block)
			count += lambdas_before(&die, position);
		else if (is_class(&die) && !dwarf_diename(&die))
			count += position_of(&die) < position;
	}
	return count;
}

/* From a copy to the function, and from a definition to the declaration in its class. */
static Dwarf_Die declaration_of(Dwarf_Die die)
{
	Dwarf_Attribute link;

	for (int hops = 0; hops < 8; hops++)
		if (!dwarf_formref_die(dwarf_attr(&die, DW_AT_abstract_origin, &link) ?:
				       dwarf_attr(&die, DW_AT_specification, &link), &die))
			break;
	return die;
}

/* gcc gives no linkage name to what other files cannot see, such as a lambda. */
static const char *qualified_name(Dwarf_Die *die)
{
	const char *name = dwarf_diename(die), *outer;
	Dwarf_Die declaration, scope;

	if (dwarf_tag(die) == DW_TAG_subprogram || dwarf_tag(die) == DW_TAG_inlined_subroutine) {
		if (is_mangled(linkage_name(die)))
			return name_of_symbol(linkage_name(die));
		if (!name)
			return NULL;
	}
	declaration = declaration_of(*die);
	scope = scope_of(&declaration);
	if (!scope.addr)
		return NULL;
	if (!name && dwarf_tag(die) == DW_TAG_namespace)
		name = "(anonymous namespace)";
	else if (!name && is_class(die))
		name = xasprintf("{lambda#%u}", lambdas_before(&scope, position_of(die)) + 1);
	outer = qualified_name(&scope);
	return outer && name ? concat(outer, "::", name, NULL) : name;
}

const char *name_of_function(Dwarf_Die *function, const char *symbol)
{
	if (!symbol || is_mangled(linkage_name(function)))
		return qualified_name(function);
	/* Of a C function's aliases, the source has the best known. */
	return (is_mangled(symbol) ? NULL : dwarf_diename(function)) ?: name_of_symbol(symbol);
}
