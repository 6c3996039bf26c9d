// SPDX-License-Identifier: GPL-2.0
/* From sums to the figures that people read. */
#include <math.h>
#include <stdlib.h>

#include "result/fields.h"

void figure_add(struct figure *sum, const struct figure *other)
{
	if (other->measured && sum->measured)
		fields_add(figure_fields, sum, other);
	else if (other->measured)
		*sum = *other;
}

struct figure stats_event(const struct result *result, const struct stats *stats,
			  unsigned int event)
{
	struct figure sum = {};

	for (unsigned int i = 0; i < result->parts->len; i++)
		if (result_part(result, i)->event == event)
			figure_add(&sum, &stats->parts[i]);
	return sum;
}

double figure_value(const struct figure *figure)
{
	if (!figure->measured)
		return NAN;
	return figure->has_net ? figure->net : figure->count;
}

double figure_per_unit(const struct figure *figure)
{
	uint64_t units = figure->packets ?: figure->calls ?: figure->partial_calls;

	return units ? figure_value(figure) / units : NAN;
}

bool figure_is_noise(const struct figure *figure)
{
	return figure->measured && figure->has_net && figure->noise &&
	       figure->net <= figure->noise;
}

double node_vector_size(const struct node *node)
{
	if (node->calls <= node->empty_calls)
		return NAN;
	return (double)node->packets / (node->calls - node->empty_calls);
}

static double all_clocks(const struct figure *clocks, double brackets)
{
	double read = (double)clocks->calls + clocks->partial_calls;

	if (!clocks->measured || !read)
		return 0;
	return figure_value(clocks) * MAX(brackets / read, 1);
}

double node_busy_clocks(const struct node *node)
{
	return all_clocks(&node->busy.clocks, (double)node->calls -
			  node->empty_calls + node->suspends);
}

double node_empty_clocks(const struct node *node)
{
	return all_clocks(&node->empty.clocks, node->empty_calls);
}

struct ranked {
	double busy;
	const struct node *node;
};

static int costlier_first(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;
	double a_empty, b_empty;

	if (a->busy != b->busy)
		return a->busy > b->busy ? -1 : 1;
	a_empty = node_empty_clocks(a->node);
	b_empty = node_empty_clocks(b->node);
	if (a_empty != b_empty)
		return a_empty > b_empty ? -1 : 1;
	return strcmp(a->node->name, b->node->name);
}

const struct node **thread_by_cost(const struct thread *thread)
{
	unsigned int count = thread->nodes->len;
	g_autofree struct ranked *ranks = g_new(struct ranked, count + 1);
	const struct node **nodes = g_new0(const struct node *, count + 1);

	for (unsigned int i = 0; i < count; i++) {
		ranks[i].node = thread->nodes->pdata[i];
		ranks[i].busy = node_busy_clocks(ranks[i].node);
	}
	qsort(ranks, count, sizeof(*ranks), costlier_first);
	for (unsigned int i = 0; i < count; i++)
		nodes[i] = ranks[i].node;
	return nodes;
}
