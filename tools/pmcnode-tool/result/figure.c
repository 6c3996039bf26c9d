// SPDX-License-Identifier: GPL-2.0
/* From sums to the figures that people read. */
#include "result/result.h"

/* A figure is thin below either of these, or above this error as a part of its value. */
#define FEW_BRACKETS	30
#define FEW_DRAWS	3
#define LARGE_ERROR	0.1

struct figure stats_event(const struct result *result, const struct stats *stats,
			  unsigned int event)
{
	struct figure sum = {};

	for (unsigned int i = 0; i < result->parts->len; i++)
		if (result_part(result, i)->event == event)
			figure_add(&sum, &stats->parts[i]);
	return sum;
}

double figure_per_unit(const struct figure *figure)
{
	return figure_units(figure) ? figure_value(figure) / figure_units(figure) : NAN;
}

/* That of a ratio of sums, from how far each draw is from the ratio times its units. */
double figure_error(const struct figure *figure)
{
	const struct draws *draws = &figure->draws;
	double ratio, residuals;

	if (!draws->count)
		return 0;
	if (draws->count < 2 || !figure_units(figure))
		return NAN;
	ratio = (double)figure->count / (figure->packets ?: figure->calls + figure->partial_calls);
	residuals = draws->squares - 2 * ratio * draws->products +
		    ratio * ratio * draws->unit_squares;
	if (residuals < 0)
		return 0;
	return sqrt(residuals * draws->count / (draws->count - 1)) / figure_units(figure);
}

/* Its error as a part of its value, up to 1. It is that too if too little was seen to tell. */
static double figure_doubt(const struct figure *figure)
{
	if (!figure->measured || !figure->draws.count)
		return 0;
	if (figure_readings(figure) < FEW_BRACKETS || figure->draws.count < FEW_DRAWS)
		return 1;
	return fmin(fmax(figure_error(figure) / figure_per_unit(figure), 0), 1);
}

bool figure_is_thin(const struct figure *figure)
{
	return figure_doubt(figure) > LARGE_ERROR;
}

double node_sum_add(struct node_sum *all, const struct figure *figure, double count)
{
	double error;

	count = fmax(count, 0);
	error = count * figure_doubt(figure);
	all->sum += count;
	all->variance += error * error;
	return count;
}

bool node_sum_is_thin(const struct node_sum *all)
{
	return sqrt(all->variance) > LARGE_ERROR * all->sum;
}

unsigned int result_nr_attached(const struct result *result)
{
	unsigned int count = 0;

	for_each_thread(result->threads)
		count += !thread->unattached;
	return count;
}

bool result_sampling_saves(const struct result *result)
{
	for (unsigned int i = 0; i < result->parts->len; i++)
		if (result_part(result, i)->set != SOFTWARE_SET)
			return true;
	return !result->selection.histogram && !result->selection.slower_than_ns;
}

double node_read_share(const struct node *node)
{
	return node->unread ? 1 - MIN(node->unread / ((double)node->calls + node->suspends), 1) : 1;
}

double node_vector_size(const struct node *node)
{
	return node_busy_calls(node) ? (double)node->packets / node_busy_calls(node) : NAN;
}

double figure_over_brackets(const struct figure *figure, double brackets)
{
	if (!brackets)
		return 0;
	return figure_readings(figure) ?
	       figure_value(figure) * brackets / figure_readings(figure) : NAN;
}

double figure_over_node(const struct figure *figure, const struct node *node)
{
	if (figure->packets && !node->suspends)
		return figure_value(figure) * node->packets / figure->packets;
	return figure_over_brackets(figure, (double)node_busy_calls(node) + node->suspends);
}

double node_busy_clocks(const struct node *node)
{
	return fmax(figure_over_node(&node->busy.clocks, node), 0);
}

double node_empty_clocks(const struct node *node)
{
	return fmax(figure_over_brackets(&node->empty.clocks, node->empty_calls), 0);
}

static int costlier_first(const void *left, const void *right)
{
	const struct node *const *a = left, *const *b = right;

	return larger_first(node_busy_clocks(*a), node_busy_clocks(*b)) ?:
	       larger_first(node_empty_clocks(*a), node_empty_clocks(*b)) ?:
	       strcmp((*a)->name, (*b)->name);
}

GPtrArray *thread_costliest(const struct thread *thread, char *const *globs)
{
	GPtrArray *nodes = g_ptr_array_new();

	for_each_node(thread->nodes)
		if (name_matches(globs, node->name))
			g_ptr_array_add(nodes, node);
	g_ptr_array_sort(nodes, costlier_first);
	return nodes;
}
