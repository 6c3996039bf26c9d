// SPDX-License-Identifier: GPL-2.0
#include "result/fields.h"

#define TYPE_OF(value) _Generic((value), uint64_t : FIELD_U64, uint32_t : FIELD_U32, \
				bool : FIELD_BOOL, const char * : FIELD_STRING)

/* The key, type and offset of a member of "struct @tag". */
#define FIELD(name, tag, member) \
	.key = (name), .type = TYPE_OF(((struct tag *)0)->member), \
	.offset = offsetof(struct tag, member)

const struct field figure_fields[] = {
	{ FIELD("count", figure, count), FIELD_SUM, offsetof(struct figure, measured) },
	{ FIELD("net", figure, net), FIELD_SUM, offsetof(struct figure, has_net) },
	{ FIELD("calls", figure, calls), FIELD_SUM },
	{ FIELD("packets", figure, packets), FIELD_SUM },
	{ FIELD("stretches", figure, partial_calls), FIELD_SUM | FIELD_OPTIONAL },
	{ FIELD("noise", figure, noise), FIELD_SUM | FIELD_OPTIONAL },
	{ }
};

const struct field regression_fields[] = {
	{ FIELD("brackets", regression_sums, brackets), FIELD_SUM },
	{ FIELD("packets", regression_sums, packets), FIELD_SUM },
	{ FIELD("clocks", regression_sums, clocks), FIELD_SUM },
	{ FIELD("packets_squared", regression_sums, packets_squared), FIELD_SUM },
	{ FIELD("packets_by_clocks", regression_sums, packets_by_clocks), FIELD_SUM },
	{ }
};

const struct field slow_call_fields[] = {
	{ FIELD("time_ns", slow_call, time_ns) },
	{ FIELD("clocks", slow_call, clocks) },
	{ FIELD("packets", slow_call, packets) },
	{ }
};

const struct field node_fields[] = {
	{ FIELD("name", node, name), FIELD_REQUIRED },
	{ FIELD("calls", node, calls), FIELD_SUM | FIELD_REQUIRED },
	{ FIELD("empty_calls", node, empty_calls), FIELD_SUM },
	{ FIELD("packets", node, packets), FIELD_SUM },
	{ FIELD("suspends", node, suspends), FIELD_SUM },
	{ FIELD("dropped", node, dropped), FIELD_SUM },
	{ FIELD("torn", node, torn), FIELD_OPTIONAL },
	{ }
};

const struct field thread_fields[] = {
	{ FIELD("name", thread, name), FIELD_REQUIRED },
	{ FIELD("tid", thread, tid), FIELD_ZERO_NULL },
	{ FIELD("program", thread, program) },
	{ FIELD("pid", thread, pid), FIELD_ZERO_NULL },
	{ FIELD("lost", thread, lost) },
	{ FIELD("elapsed_ns", thread, elapsed_ns), FIELD_SUM },
	{ FIELD("folded", thread, nr_folded), FIELD_OPTIONAL },
	{ }
};

const struct field result_fields[] = {
	{ FIELD("tsc_hz", result, tsc_hz), FIELD_ZERO_NULL },
	{ FIELD("started_ns", result, started), FIELD_ZERO_NULL },
	{ FIELD("elapsed_ns", result, elapsed_ns) },
	{ FIELD("running", result, running) },
	{ }
};

const struct field machine_fields[] = {
	{ FIELD("cpu", result, machine.cpu) },
	{ FIELD("cpu_name", result, machine.cpu_name) },
	{ FIELD("host", result, machine.host) },
	{ FIELD("kernel", result, machine.kernel) },
	{ FIELD("modelled", result, machine.modelled) },
	{ }
};

const struct field selection_fields[] = {
	{ FIELD("events", result, selection.events) },
	{ FIELD("bundles", result, selection.bundles) },
	{ FIELD("cpus", result, selection.cpus) },
	{ FIELD("threads", result, selection.threads) },
	{ FIELD("nodes", result, selection.nodes), FIELD_OPTIONAL },
	{ FIELD("rotate_ns", result, selection.rotate_ns) },
	{ FIELD("sample", result, selection.sample) },
	{ FIELD("precise", result, selection.precise) },
	{ FIELD("histogram", result, selection.histogram) },
	{ }
};

void fields_copy(const struct field *table, struct result *owner, void *to, const void *from)
{
	for_each_field(field, table) {
		size_t at = field->offset;

		switch (field->type) {
		case FIELD_U64:
			MEMBER(uint64_t, to, at) = MEMBER(uint64_t, from, at);
			break;
		case FIELD_U32:
			MEMBER(uint32_t, to, at) = MEMBER(uint32_t, from, at);
			break;
		case FIELD_BOOL:
			MEMBER(bool, to, at) = MEMBER(bool, from, at);
			break;
		case FIELD_STRING:
			MEMBER(const char *, to, at) =
				result_string(owner, MEMBER(const char *, from, at));
			break;
		}
		if (field->known)
			MEMBER(bool, to, field->known) = field_is_known(field, from);
	}
}

bool fields_add(const struct field *table, void *sum, const void *other)
{
	bool overflow = false;

	for_each_field(field, table) {
		uint64_t *count = G_STRUCT_MEMBER_P(sum, field->offset);

		if (!(field->flags & FIELD_SUM))
			continue;
		overflow |= __builtin_add_overflow(*count, MEMBER(uint64_t, other, field->offset),
						   count);
		if (!field_is_known(field, other))
			MEMBER(bool, sum, field->known) = false;
	}
	return !overflow;
}

void fields_subtract(const struct field *table, void *sum, const void *other)
{
	for_each_field(field, table) {
		uint64_t *count = G_STRUCT_MEMBER_P(sum, field->offset);

		if (!(field->flags & FIELD_SUM))
			continue;
		*count = growth(*count, MEMBER(uint64_t, other, field->offset));
		if (!field_is_known(field, other))
			MEMBER(bool, sum, field->known) = false;
	}
}
