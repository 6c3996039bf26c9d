// SPDX-License-Identifier: GPL-2.0
/* A profile as "node;outer;...;inner count" lines, which flame graph tools read. */
#include "output/section.h"
#include "util/printable.h"

/* A semicolon would begin another frame, and the format has no escape for it. */
static void put_frame(FILE *out, const char *name, char after)
{
	g_autofree char *printable = text_printable(name);

	fprintf(out, "%s%c", g_strdelimit(printable, ";", ':'), after);
}

static void put_stack(const struct result *result, const char *thread, const char *node,
		      const struct profile_stack *stack, FILE *out)
{
	if (thread)
		put_frame(out, thread, ';');
	put_frame(out, node, ';');
	for (unsigned int i = 0; i < stack->depth; i++)
		put_frame(out, stack->frames[i].function, i + 1 < stack->depth ? ';' : ' ');
	/* Samples are evenly spread in time, but not over other events. */
	fprintf(out, "%" PRIu64 "\n",
		profile_is_of_time(result) ? stack->tally.samples : stack->tally.weight);
}

static void put_thread(const struct result *result, const struct thread *thread,
		       const struct output *output, FILE *out)
{
	g_autoptr(GPtrArray) nodes = list_profiled(thread, output->nodes.globs);
	const char *name = output->per_thread ? thread->name : NULL;

	for_each_node(nodes) {
		g_autoptr(GPtrArray) stacks = profile_stacks(node->profile);
		g_autoptr(GPtrArray) functions =
			profile_functions(stacks->len ? NULL : node->profile);

		for_each_stack(stacks)
			put_stack(result, name, node->name, stack, out);
		for_each_function(functions) {
			struct stack_frame frame = { function->name, function->object };

			put_stack(result, name, node->name,
				  &(struct profile_stack){ &frame, 1, function->tally }, out);
		}
	}
}

void write_folded(const struct result *result, const struct output *output, FILE *out)
{
	AUTO_RESULT struct result *totals = output->per_thread ? NULL : result_totals(result);
	AUTO_METRICS struct metrics *metrics = metrics_new(result);
	g_autoptr(GArray) notes = mark_notes(result, metrics);

	/* The format has no comments, and a stack of no weight changes no graph. */
	for_each_mark_note(notes) {
		fputs("(warning);", out);
		put_frame(out, note->text, ' ');
		fputs("0\n", out);
		notice("warning: %s", note->text);
	}
	for_each_thread((totals ?: result)->threads)
		put_thread(result, thread, output, out);
}
