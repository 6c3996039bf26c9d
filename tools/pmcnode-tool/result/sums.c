// SPDX-License-Identifier: GPL-2.0
/* Adding and subtracting counts; result_private.h says how. */
#include "result/fields.h"
#include "result/profile.h"
#include "result/result_private.h"
#include "result/spikes.h"
#include "result/whole.h"

/* What is NOT_COUNTED in any of the three is so in the sum. */
static void add_count(uint64_t *sum, uint64_t now, uint64_t then)
{
	if (*sum == NOT_COUNTED || now == NOT_COUNTED || then == NOT_COUNTED)
		*sum = NOT_COUNTED;
	else
		*sum += growth(now, then);
}

static void add_counts(uint64_t *sum, const uint64_t *now, const uint64_t *then, size_t length)
{
	for (size_t i = 0; i < length; i++)
		add_count(&sum[i], now[i], then ? then[i] : 0);
}

void draws_add(struct draws *sum, const struct draws *other, double times)
{
	sum->count += times * other->count;
	sum->squares += times * other->squares;
	sum->products += times * other->products;
	sum->unit_squares += times * other->unit_squares;
}

void figure_add(struct figure *sum, const struct figure *other)
{
	if (other->measured && sum->measured) {
#pragma GCC unroll 16
		for (size_t i = 0; i < NR_FIGURE_FIELDS; i++)
			field_add(&figure_fields[i], sum, other, NULL);
		draws_add(&sum->draws, &other->draws, 1);
	} else if (other->measured) {
		*sum = *other;
	}
}

/* The share of @amount that falls to the brackets of @part among those of @whole. */
static uint64_t share(uint64_t amount, const struct figure *part, const struct figure *whole)
{
	uint64_t brackets = figure_readings(whole);

	return brackets ? (__uint128_t)amount * figure_readings(part) / brackets : 0;
}

static struct figure figure_since(const struct figure *now, const struct figure *then, bool folded)
{
	struct figure delta = { .draws = now->draws, .measured = true, .has_net = true,
				.has_self = true };

	if (!then->measured)
		return *now;
	fields_add(figure_fields, &delta, now, then);
	if (!delta.calls && !delta.partial_calls)
		return (struct figure){};
	if (delta.draws.count) {
		draws_add(&delta.draws, &then->draws, -1);
		/* A time slice that began before the interval is a draw of it too. */
		delta.draws.count = MAX(delta.draws.count, 1);
	}

	/*
	 * Folded threads have one bracket cost where each had its own, so their
	 * net sums of then and now do not compare.
	 */
	if (folded) {
		delta.has_net = now->has_net;
		delta.net = growth(delta.count, share(growth(now->count, now->net), &delta, now));
		delta.self = growth(delta.net,
				    growth(now->net - now->self, then->net - then->self));
		delta.noise = share(now->noise, &delta, now);
	}
	delta.net = delta.has_net ? MIN(delta.net, delta.count) : 0;
	delta.self = delta.has_self ? MIN(delta.self, delta.net) : 0;
	delta.noise = delta.has_net ? delta.noise : 0;
	return delta;
}

static void add_figure(struct figure *sum, const struct figure *now, const struct figure *then,
		       bool folded)
{
	struct figure delta;

	if (!now->measured)
		return;
	if (then)
		delta = figure_since(now, then, folded);
	figure_add(sum, then ? &delta : now);
}

static void add_histograms(struct result *result, struct stats *stats,
			   const struct histograms *now, const struct histograms *then)
{
	bool sound = !stats->histograms || stats->histograms->sums.brackets;
	struct histograms *sum = stats->histograms ?: result_add_histograms(result, stats);

	/* One sum that is void or overflows leaves nothing to regress on. */
	if (!sound || !now->sums.brackets || (then && !then->sums.brackets) ||
	    !fields_add(regression_fields, &sum->sums, &now->sums, then ? &then->sums : NULL))
		sum->sums = (struct regression_sums){};
	add_counts(sum->clocks, now->clocks, then ? then->clocks : NULL, PMCNODE_CLOCK_BUCKETS);
	add_counts(sum->sizes, now->sizes, then ? then->sizes : NULL, PMCNODE_SIZE_BUCKETS);
}

/* For an interval, @calls is how many it had. */
static void add_stats(struct result *result, struct stats *sum, const struct stats *now,
		      const struct stats *then, bool folded, uint64_t calls)
{
	/* These options time the calls that sampling leaves unread, too. */
	bool timed = result->selection.histogram || result->selection.slower_than_ns;
	bool sampled = result->selection.sample > 1 || result->selection.budget_ppm;

	add_figure(&sum->clocks, &now->clocks, then ? &then->clocks : NULL, folded);
	for (unsigned int i = 0; i < result->parts->len; i++)
		add_figure(&sum->parts[i], &now->parts[i], then ? &then->parts[i] : NULL, folded);
	if (then && !(timed ? calls : sum->clocks.measured))
		return;
	if (now->histograms)
		add_histograms(result, sum, now->histograms, then ? then->histograms : NULL);
	stats_add_slowest(result, sum, now, then, timed && sampled ? UINT64_MAX :
			  sum->clocks.count);
}

static void add_node(struct result *result, struct node *sum, const struct node *now,
		     const struct node *then, bool folded)
{
	fields_add(node_fields, sum, now, then);
	sum->empty_calls = MIN(sum->empty_calls, sum->calls);
	sum->order = sum->order ?: now->order;
	sum->input |= now->input;
	sum->torn |= now->torn || (then && then->torn);
	profile_add(result, &sum->profile, now->profile, then ? then->profile : NULL);
	add_stats(result, &sum->busy, &now->busy, then ? &then->busy : NULL, folded,
		  node_busy_calls(sum) + sum->suspends);
	add_stats(result, &sum->empty, &now->empty, then ? &then->empty : NULL, folded,
		  sum->empty_calls);
}

static void add_nodes(struct result *result, struct thread *sum, const struct thread *now,
		      const struct thread *then)
{
	g_autoptr(GHashTable) before = then ? thread_nodes_by_name(then) : NULL;

	sum->by_name = sum->by_name ?: thread_nodes_by_name(sum);
	for (unsigned int i = 0; i < now->nodes->len; i++) {
		const struct node *node = thread_next_node(now, i);
		const struct node *old = then ? g_hash_table_lookup(before, node->name) : NULL;
		struct node *total = g_hash_table_lookup(sum->by_name, node->name);

		if (old && node->calls <= old->calls && node->suspends <= old->suspends)
			continue;
		if (!total) {
			total = result_add_node(result, sum, node->name);
			g_hash_table_insert(sum->by_name, (char *)total->name, total);
		}
		add_node(result, total, node, old, now->nr_folded);
	}
}

/* The first @earlier of the spikes of @now, lost ones included, are left out. */
static void add_spikes(struct result *result, struct thread *sum, const struct thread *now,
		       uint64_t earlier)
{
	unsigned int had = sum->spikes->len;

	for_each_spike(now->spikes) {
		if (earlier && spike->number <= earlier)
			continue;
		spike = result_copy_spike(result, sum, spike);
		if (!spike->thread && g_strcmp0(sum->name, now->name))
			spike->thread = result_string(result, now->name);
	}
	sum->keeps_spikes |= now->keeps_spikes;
	sum->spikes_lost += growth(thread_nr_spikes(now), earlier + sum->spikes->len - had);
}

/* Whether nothing at all is on record for it, as in a sum that has just begun. */
static bool is_blank(const struct thread *thread)
{
	return !thread->elapsed_ns && !thread->nodes->len &&
	       (!thread->whole.clocks || thread->whole.clocks == NOT_COUNTED);
}

/* A blank thread's whole is not counted, but must not make that of the sum unknown. */
static void add_whole(struct thread *thread, const struct thread *now, const struct thread *then)
{
	const struct whole *old = then && !is_blank(then) ? &then->whole : NULL;
	struct whole *sum = &thread->whole;

	if (is_blank(now))
		return;
	if (is_blank(thread)) {
		sum->clocks = 0;
		sum->asleep = 0;
		sum->waiting = 0;
		memset(sum->events, 0, sum->nr_events * sizeof(*sum->events));
	}
	add_count(&sum->clocks, now->whole.clocks, old ? old->clocks : 0);
	add_count(&sum->asleep, now->whole.asleep, old ? old->asleep : 0);
	add_count(&sum->waiting, now->whole.waiting, old ? old->waiting : 0);
	for (unsigned int i = 0; i < sum->nr_events; i++)
		add_count(&sum->events[i], whole_event(&now->whole, i),
			  old ? whole_event(old, i) : 0);
}

void thread_add(struct result *result, struct thread *sum, const struct thread *now,
		const struct thread *then)
{
	add_whole(sum, now, then);
	fields_add(thread_fields, sum, now, then);
	add_counts(sum->metrics, now->metrics, then ? then->metrics : NULL, PMCNODE_NR_METRICS);
	add_counts(sum->software, now->software, then ? then->software : NULL,
		   PMCNODE_NR_SOFTWARE);
	add_spikes(result, sum, now, then ? thread_nr_spikes(then) : 0);
	profile_add(result, &sum->outside, now->outside, then ? then->outside : NULL);
	add_nodes(result, sum, now, then);
}

/* The search begins at @index, since results that count alike have their rows in one order. */
static struct system_row *find_row(const struct result *result, unsigned int index,
				   const struct system_row *like)
{
	for (unsigned int i = 0; result && i < result->system->len; i++) {
		struct system_row *row = result->system->pdata[(index + i) % result->system->len];

		if (row->nr_counts == like->nr_counts && !strcmp(row->unit, like->unit) &&
		    !strcmp(row->bundle, like->bundle))
			return row;
	}
	return NULL;
}

void result_add_system_rows(struct result *sum, const struct result *now,
			    const struct result *then)
{
	for (unsigned int i = 0; i < now->system->len; i++) {
		const struct system_row *row = now->system->pdata[i], *old = find_row(then, i, row);
		struct system_row *total = find_row(sum, i, row) ?:
			result_add_system_row(sum, row->bundle, row->unit, row->nr_counts);

		add_count(&total->elapsed_ns, row->elapsed_ns, old ? old->elapsed_ns : 0);
		for (unsigned int c = 0; c < row->nr_counts; c++) {
			total->counts[c].event = result_string(sum, row->counts[c].event);
			add_count(&total->counts[c].count, row->counts[c].count,
				  old ? old->counts[c].count : 0);
		}
	}
}
