// SPDX-License-Identifier: GPL-2.0
#include "result/fields.h"
#include "result/marks.h"
#include "result/result_private.h"

/*
 * Now and then a context switch voids the counters' reading of one call, and a
 * rotation that of a fair sample. That is a loss only if a node has no reading
 * left, or if the former are this many and this share, or had this share of its time.
 */
#define MANY_DROPPED		10
#define MANY_DROPPED_PERCENT	10
#define LONG_DROPPED_PERCENT	25

const struct mark_cause_text mark_causes[NR_MARK_CAUSES] = {
	[MARK_UNMEASURED] = {
		"unmeasured",
		"the counts leave out {threads}, which could not be measured: {detail}",
	},
	[MARK_LOST] = { "lost", "counts were lost in {threads}: {detail}" },
	[MARK_CLEARED] = {
		"cleared",
		"someone else cleared the measurement, so the counts before that are missing",
	},
	[MARK_STOPPED] = {
		"stopped",
		"someone else stopped the measurement, so the counts after that are missing",
	},
	[MARK_STUCK] = {
		"stuck",
		"{threads} has been inside one bracket for {time}, which is in no count yet",
	},
	[MARK_MISSED] = {
		"missed",
		"calls were missed while a hook was out, so the counts may be too low for: {nodes}",
	},
	[MARK_UNREAD] = { "unread", "the profile lacks names or lines for {detail}" },
	[MARK_OTHER] = { "other", "a newer pmcnode-tool marked the result as '{detail}'" },
	[MARK_SUSPECT] = {
		"suspect",
		"the hypervisor may be filtering events that never counted: {details}",
	},
	[MARK_IMPLAUSIBLE] = {
		"implausible",
		"implausible counts put {details} at up to {most}%, so there is no finding from them for {nodes}{where}",
	},
	[MARK_TANGLED] = {
		"tangled",
		"brackets overlapped or were left open, so inner ones may be counted again in {nodes}{where}",
	},
	[MARK_DROPPED] = {
		"dropped",
		"hardware events may not be typical, since the counters could not be read for many calls of {nodes}{where}",
	},
	[MARK_TORN] = {
		"torn",
		"a thread stopped while it recorded a call, which is in only some sums of {nodes}{where}",
	},
	[MARK_SPIKES_LOST] = {
		"spikes-lost",
		"{sum} more spike{s} {were} lost{where}, since a thread keeps only its last few; raise --slower-than, or use 'spikes --follow'",
	},
	[MARK_SPIKES_UNSEEN] = {
		"spikes-unseen",
		"spikes were missed{where} and not counted as lost, since {detail}",
	},
	[MARK_UNPROFILED] = {
		"unprofiled",
		"{threads} could not be profiled, for want of memory or because perf refused the event",
	},
	[MARK_SAMPLES_LOST] = {
		"samples-lost",
		"the profile lost {sum} sample{s}{where}, for want of time or memory; lower --profile-hz",
	},
	[MARK_THROTTLED] = {
		"throttled",
		"perf throttled the profile {sum} time{s}{where}, so it has gaps; lower --profile-hz, or raise kernel.perf_event_max_sample_rate",
	},
	[MARK_OVERLONG] = {
		"overlong",
		"{sum} call{s} lasted so long{where} that the first samples are shown outside any node; lower --profile-hz",
	},
	[MARK_UNCLAIMED] = {
		"unclaimed",
		"the program's libpmcnode is too old to say which node a sample is in, so {sum} {were} put outside any{where}; link it with a newer one",
	},
};

static int by_cause(const void *left, const void *right)
{
	return (int)((const struct mark *)left)->cause - (int)((const struct mark *)right)->cause;
}

static int by_place(const void *left, const void *right)
{
	const struct mark *a = left, *b = right;

	return by_cause(a, b) ?: larger_first(a->tid, b->tid) ?: g_strcmp0(a->thread, b->thread) ?:
	       g_strcmp0(a->node, b->node) ?: g_strcmp0(a->detail, b->detail);
}

void result_add_mark(struct result *result, const struct mark *mark)
{
	struct result_private *own = result->private;
	struct mark copy = *mark, *kept = set_find(own->mark_set, mark);

	if (kept) {
		kept->amount = MAX(kept->amount, mark->amount);
		return;
	}
	fields_copy(mark_fields, result, &copy, mark);
	g_ptr_array_add(own->marks, set_add(result, &own->mark_set, by_place, &copy, sizeof(copy)));
}

static bool is_of_thread(const struct mark *mark, const struct thread *thread)
{
	if (!mark->thread || (!thread->tid && !strcmp(thread->name, ALL_THREADS)))
		return true;
	return !strcmp(mark->thread, thread->name) &&
	       (!mark->tid || !thread->tid || mark->tid == thread->tid);
}

bool mark_touches(const struct mark *mark, const struct thread *thread, const char *node)
{
	if (!is_of_thread(mark, thread))
		return false;
	if (!mark->node || !node)
		return !mark->node;
	return !strcmp(mark->node, node) ||
	       (mark->cause == MARK_MISSED && !fnmatch(mark->node, node, 0));
}

/* Adds a mark for @thread, unless there is one that says as much. */
static void add_reason(GArray *marks, unsigned int nr_kept, const struct thread *thread,
		       enum mark_cause cause, const char *detail)
{
	struct mark mark = { cause, thread->name, thread->tid, .detail = detail };

	for (unsigned int i = 0; i < nr_kept; i++) {
		const struct mark *kept = &g_array_index(marks, struct mark, i);

		if (kept->cause == cause && !g_strcmp0(kept->detail, detail) &&
		    is_of_thread(kept, thread))
			return;
	}
	g_array_append_val(marks, mark);
}

/* The marks that adding up counts would not carry over. */
static GArray *lasting_marks(const struct result *result)
{
	GArray *marks = g_array_new(false, false, sizeof(struct mark));
	const GPtrArray *kept = result->private->marks;
	bool wants_spikes = result->selection.slower_than_ns;

	for (unsigned int i = 0; i < kept->len; i++)
		g_array_append_vals(marks, kept->pdata[i], 1);
	for_each_thread(result->threads) {
		if (thread->lost)
			add_reason(marks, kept->len, thread, MARK_LOST, thread->lost);
		if (wants_spikes && !thread->keeps_spikes && thread->nodes->len)
			add_reason(marks, kept->len, thread, MARK_SPIKES_UNSEEN,
				   "the program's libpmcnode is too old to keep spikes");
	}
	return marks;
}

void result_add_marks(struct result *sum, const struct result *other)
{
	g_autoptr(GArray) marks = lasting_marks(other);

	for_each_mark(marks)
		result_add_mark(sum, mark);
}

uint64_t result_nr_lost_threads(const struct result *result)
{
	g_autoptr(GArray) marks = lasting_marks(result);
	uint64_t count = 0;

	for_each_thread(result->threads)
		count += !!thread->lost;
	for_each_mark(marks)
		if (mark->cause == MARK_UNMEASURED)
			count += mark->amount ?: 1;
	return count;
}

/* Adds a mark of @cause in @place, unless @amount is 0. */
static inline void add_counted(GArray *marks, struct mark place, enum mark_cause cause,
			       uint64_t amount)
{
	place.cause = cause;
	place.amount = amount;
	if (amount)
		g_array_append_val(marks, place);
}

static void find_dropped(GArray *marks, struct mark place, const struct node *node)
{
	const struct figure *busy = &node->busy.clocks, *empty = &node->empty.clocks;
	uint64_t unfair = growth(node->dropped, node->dropped_by_chance);
	double clocks = (double)busy->count + empty->count;

	place.out_of = figure_readings(busy) + figure_readings(empty);
	if (node->dropped >= place.out_of ||
	    node->dropped_clocks > clocks * LONG_DROPPED_PERCENT / 100 ||
	    (unfair >= MANY_DROPPED && unfair > (double)place.out_of * MANY_DROPPED_PERCENT / 100))
		add_counted(marks, place, MARK_DROPPED, node->dropped);
}

static void find_implausible(GArray *marks, struct mark place, const struct bundle *bundle,
			     const struct bundle_value *values)
{
	for (unsigned int i = 0; i < bundle->nr_columns; i++) {
		place.detail = bundle->columns[i].metric;
		if (value_is_implausible(&bundle->columns[i], values[i]))
			add_counted(marks, place, MARK_IMPLAUSIBLE,
				    fmin(round(values[i].number), 0x1p53));
	}
}

static void check_shares(GArray *marks, struct mark place, const struct bundle *bundle,
			 const struct thread *thread)
{
	struct bundle_value values[BUNDLE_MAX_COLUMNS];
	bool has_share = false;

	for (unsigned int i = 0; i < bundle->nr_columns; i++)
		has_share |= isfinite(bundle->columns[i].most);
	if (!has_share)
		return;
	bundle_thread_values(bundle, thread, values);
	find_implausible(marks, place, bundle, values);
	for_each_node(thread->nodes) {
		place.node = node->name;
		bundle_node_values(bundle, node, values);
		find_implausible(marks, place, bundle, values);
	}
}

static void check_thread(GArray *marks, const struct metrics *metrics, const struct thread *thread)
{
	const struct profile_faults *faults = &thread->profile_faults;
	struct mark place = { .thread = thread->name, .tid = thread->tid };

	for_each_bundle(metrics->bundles)
		check_shares(marks, place, bundle, thread);
	add_counted(marks, place, MARK_SPIKES_LOST, thread->spikes_lost);
	add_counted(marks, place, MARK_UNPROFILED, faults->failed);
	add_counted(marks, place, MARK_SAMPLES_LOST, faults->lost);
	add_counted(marks, place, MARK_THROTTLED, faults->throttled);
	add_counted(marks, place, MARK_OVERLONG, faults->overlong);
	add_counted(marks, place, MARK_UNCLAIMED, faults->unclaimed);
	for_each_node(thread->nodes) {
		place.node = node->name;
		add_counted(marks, place, MARK_TANGLED, node->tangled);
		add_counted(marks, place, MARK_TORN, node->torn);
		if (node->dropped)
			find_dropped(marks, place, node);
	}
}

GArray *result_marks(const struct result *result, const struct metrics *metrics)
{
	GArray *marks = lasting_marks(result);

	for_each_string(result->suspect_events)
		g_array_append_vals(marks, &(struct mark){ MARK_SUSPECT, .detail = string }, 1);
	for_each_thread(result->threads)
		check_thread(marks, metrics, thread);
	g_array_sort(marks, by_cause);
	return marks;
}
