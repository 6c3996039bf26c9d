// SPDX-License-Identifier: GPL-2.0
/* Adding up a profile's lines and stacks, and grouping lines by function. */
#include "result/fields.h"
#include "result/profile.h"
#include "result/result_private.h"

static int by_function(const struct profile_line *a, const struct profile_line *b)
{
	return strcmp(a->function, b->function) ?: g_strcmp0(a->object, b->object);
}

static int by_place(const void *left, const void *right)
{
	const struct profile_line *a = left, *b = right;

	/* A saved result has all of a function's samples with no line as one. */
	if (!a->file && !b->file)
		return by_function(a, b);
	return by_function(a, b) ?: g_strcmp0(a->file, b->file) ?:
	       larger_first(b->line, a->line) ?: g_strcmp0(a->inlined_in, b->inlined_in);
}

int stack_frame_compare(const void *left, const void *right)
{
	const struct stack_frame *a = left, *b = right;

	return strcmp(a->function, b->function) ?: g_strcmp0(a->object, b->object);
}

static int by_frames(const void *left, const void *right)
{
	const struct profile_stack *a = left, *b = right;
	int order = 0;

	for (unsigned int i = 0; !order && i < MIN(a->depth, b->depth); i++)
		order = stack_frame_compare(&a->frames[i], &b->frames[i]);
	return order ?: (int)a->depth - (int)b->depth;
}

void profile_add_stack(struct result *result, struct profile *profile,
		       const struct profile_stack *stack)
{
	struct profile_stack *sum;

	if (!profile || !stack->tally.samples)
		return;
	sum = set_find(profile->stacks, stack);
	if (sum) {
		tally_add(&sum->tally, &stack->tally);
		return;
	}
	sum = set_add(result, &profile->stacks, by_frames, stack, sizeof(*stack));
	sum->frames = result_alloc(result, stack->depth * sizeof(*sum->frames));
	for (unsigned int i = 0; i < stack->depth; i++) {
		sum->frames[i].function = result_string(result, stack->frames[i].function);
		sum->frames[i].object = result_string(result, stack->frames[i].object);
	}
}

void profile_add_line(struct result *result, struct profile **profile,
		      const struct profile_line *line)
{
	struct profile_line *sum;

	if (!line->tally.samples)
		return;
	*profile = *profile ?: result_alloc(result, sizeof(**profile));
	tally_add(&(*profile)->tally, &line->tally);
	sum = set_find((*profile)->lines, line);
	if (sum) {
		tally_add(&sum->tally, &line->tally);
		return;
	}
	sum = set_add(result, &(*profile)->lines, by_place, line, sizeof(*line));
	sum->function = result_string(result, line->function);
	sum->object = result_string(result, line->object);
	sum->file = result_string(result, line->file);
	sum->inlined_in = result_string(result, line->inlined_in);
}

/* An open bracket's samples are outside any node until it closes, so a tally can fall. */
void tally_subtract(struct tally *now, const struct tally *then)
{
	now->samples = growth(now->samples, then->samples);
	now->weight = growth(now->weight, then->weight);
}

void profile_add(struct result *result, struct profile **profile, const struct profile *now,
		 const struct profile *then)
{
	g_autoptr(GPtrArray) lines = NULL, stacks = NULL;

	if (!now)
		return;
	lines = set_values(now->lines);
	for_each_line(lines) {
		struct profile_line more = *line, *old = then ? set_find(then->lines, line) : NULL;

		if (old)
			tally_subtract(&more.tally, &old->tally);
		profile_add_line(result, profile, &more);
	}
	stacks = set_values(now->stacks);
	for_each_stack(stacks) {
		struct profile_stack more = *stack, *old = then ? set_find(then->stacks, stack) :
					    NULL;

		if (old)
			tally_subtract(&more.tally, &old->tally);
		profile_add_stack(result, *profile, &more);
	}
}

/* Of two pointers to things with a tally at @offset. Equal ones keep the order of their names. */
static int heaviest_first(const void *left, const void *right, void *offset)
{
	return larger_first(MEMBER(struct tally, *(void **)left, GPOINTER_TO_SIZE(offset)).weight,
			    MEMBER(struct tally, *(void **)right, GPOINTER_TO_SIZE(offset)).weight);
}

void sort_by_weight(GPtrArray *array, size_t tally_offset)
{
	g_ptr_array_sort_with_data(array, heaviest_first, GSIZE_TO_POINTER(tally_offset));
}

static void free_function(void *function)
{
	g_ptr_array_unref(((struct profile_function *)function)->lines);
	g_free(function);
}

GPtrArray *profile_functions(const struct profile *profile)
{
	g_autoptr(GPtrArray) lines = set_values(profile ? profile->lines : NULL);
	GPtrArray *functions = g_ptr_array_new_with_free_func(free_function);
	struct profile_function *last = NULL;

	for_each_line(lines) {
		if (!last || by_function(line, last->lines->pdata[0])) {
			last = g_new(struct profile_function, 1);
			*last = (struct profile_function){ line->function, line->object,
							   .lines = g_ptr_array_new() };
			g_ptr_array_add(functions, last);
		}
		tally_add(&last->tally, &line->tally);
		g_ptr_array_add(last->lines, line);
	}
	for_each_function(functions)
		sort_by_weight(function->lines, offsetof(struct profile_line, tally));
	sort_by_weight(functions, offsetof(struct profile_function, tally));
	return functions;
}

GPtrArray *profile_stacks(const struct profile *profile)
{
	GPtrArray *stacks = set_values(profile ? profile->stacks : NULL);

	sort_by_weight(stacks, offsetof(struct profile_stack, tally));
	return stacks;
}

struct tally thread_tally(const struct thread *thread)
{
	struct tally sum = thread->outside ? thread->outside->tally : (struct tally){};

	for_each_node(thread->nodes)
		if (node->profile)
			tally_add(&sum, &node->profile->tally);
	return sum;
}

bool profile_is_of_time(const struct result *result)
{
	static const char *const events[] = { "ref-cpu-cycles", "cpu-cycles", "cpu-clock", NULL };

	return result->selection.profile && g_strv_contains(events, result->selection.profile);
}

double profile_per_unit(const struct node *node, double weight)
{
	uint64_t units = node->packets ?: node->calls ?: node->suspends;

	return units ? weight / units : NAN;
}
