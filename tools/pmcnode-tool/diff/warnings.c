// SPDX-License-Identifier: GPL-2.0
/* What differs between two runs, other than the code that they ran. */
#include "diff/comparison.h"

#define SIZE_TOLERANCE	0.10
#define TSC_TOLERANCE	0.01

/* @none stands for a NULL. Return: whether they differ. */
static bool warn_of_texts(struct comparison *c, const char *what, const char *old,
			  const char *new, const char *none)
{
	if (g_strcmp0(old, new))
		notes_add(c->warnings, "%s: %s in OLD, %s in NEW", what, old ?: none, new ?: none);
	return g_strcmp0(old, new);
}

/* Of what is true of only one run. */
static void warn_of_flags(struct comparison *c, const char *before, bool old, bool new,
			  const char *after)
{
	if (old != new)
		notes_add(c->warnings, "%s%s %s", before, old ? "OLD" : "NEW", after);
}

static void warn_of_machine(struct comparison *c, const struct result *old,
			    const struct result *new)
{
	if (!warn_of_texts(c, "the CPUs differ", old->machine.cpu, new->machine.cpu, "unknown"))
		warn_of_texts(c, "the CPUs differ", old->machine.cpu_name, new->machine.cpu_name,
			      "unknown");
	warn_of_flags(c, "", old->machine.modelled, new->machine.modelled,
		      "is modelled, and the other is from a real CPU");
	if (fabs((double)new->tsc_hz - old->tsc_hz) > TSC_TOLERANCE * old->tsc_hz)
		notes_add(c->warnings, "the TSC rates differ: %.3f GHz in OLD, %.3f GHz in NEW",
			  old->tsc_hz / 1e9, new->tsc_hz / 1e9);
}

static void warn_of_method(struct comparison *c, const struct result *old, const struct result *new)
{
	warn_of_flags(c, "only ", old->selection.precise, new->selection.precise,
		      "was measured with --precise");
	warn_of_flags(c, "only ", old->selection.histogram, new->selection.histogram,
		      "was measured with --histogram");
	if (MAX(old->selection.sample, 1) != MAX(new->selection.sample, 1))
		notes_add(c->warnings, "the runs differ in --sample: %u in OLD, %u in NEW",
			  MAX(old->selection.sample, 1), MAX(new->selection.sample, 1));
	warn_of_texts(c, "functions are not compared, since the runs differ in --profile",
		      old->selection.profile, new->selection.profile, "none");
	warn_of_texts(c, "the runs differ in -C", old->selection.cpus, new->selection.cpus, "all");
	warn_of_texts(c, "the runs differ in -t", old->selection.threads, new->selection.threads,
		      "all");
	warn_of_texts(c, "the runs differ in --node", old->selection.nodes, new->selection.nodes,
		      "all");
	warn_of_flags(c, "only ", run_is_repeated(&c->old), run_is_repeated(&c->new),
		      "was repeated with -r, so its spread is taken for both");
}

static void warn_of_run(struct comparison *c, const struct run_totals *run,
			const struct run_totals *other)
{
	g_autoptr(GArray) notes = mark_notes(run->totals, run->metrics);
	const char *name = c->metric->name;
	const char *errata = g_hash_table_lookup(run->totals->errata, name);
	double waiting = graph_waiting(run->result).share;
	struct name_list only = {};

	for_each_string(run->totals->events)
		if (result_find_event(other->totals, string) < 0)
			name_list_add(&only, "%s", string);
	name_list_note(&only, c->warnings, "the events differ: only %s has", run->label);
	for_each_mark_note(notes) {
		if (note->mark.cause == MARK_LOST)
			notes_add(c->warnings, "%s lost counters: %s", run->label,
				  note->mark.detail ?: "");
		else
			notes_add(c->warnings, "in %s, %s", run->label, note->text);
	}
	/* These bear on the very event that is compared. */
	if (waiting >= MUCH_WAITING && (run->metric == METRIC_CLOCKS || c->metric->ns_per_clock))
		notes_add(c->warnings, "in %s, the workers waited for a CPU for %.0f%% of their time awake; give each a CPU of its own",
			  run->label, 100 * waiting);
	if (errata)
		notes_add(c->warnings, "%s may miscount in %s; its CPU has errata %s", name,
			  run->label, errata);
	if (strings_contain(run->totals->suspect_events, name))
		notes_add(c->warnings, "%s stayed 0 in %s; a hypervisor may not be counting it",
			  name, run->label);
}

/* As when @whole is from a release that had no self figures. */
static bool only_one_is_self(const struct node *self, const struct node *whole)
{
	return self->busy.clocks.has_self && self->busy.clocks.self != self->busy.clocks.net &&
	       !whole->busy.clocks.has_self;
}

static void warn_of_nodes(struct comparison *c)
{
	struct name_list sizes = {}, unsteady = {}, unknown = {}, raw = {}, nested = {};

	for_each_change(c->changes) {
		const struct node *old = change->old_node, *new = change->new_node;
		double was = node_vector_size(old), is = node_vector_size(new);

		if (fabs(is - was) > SIZE_TOLERANCE * MIN(was, is))
			name_list_add(&sizes, "%s (%.1f to %.1f)", new->name, was, is);
		if (isnan(change->delta)) {
			if (old->packets || new->packets)
				name_list_add(&unknown, "%s", new->name);
			continue;
		}
		if (isnan(change->noise))
			name_list_add(&unsteady, "%s", new->name);
		if (old->busy.clocks.has_net != new->busy.clocks.has_net)
			name_list_add(&raw, "%s", new->name);
		if (only_one_is_self(old, new) || only_one_is_self(new, old))
			name_list_add(&nested, "%s", new->name);
	}
	name_list_note(&sizes, c->warnings,
		       "the vector sizes differ, which alone changes figures per packet:");
	name_list_note(&unsteady, c->warnings, "too few %s, so there is no noise estimate%s (%s) for",
		       comparison_is_repeated(c) ? "runs had the node" : "intervals",
		       comparison_is_gate(c) ? " and the threshold alone decides" : "",
		       comparison_is_repeated(c) ? "raise -r" : "measure for a second or more");
	name_list_note(&unknown, c->warnings, "a run has no %s per packet, so nothing is compared for",
		       c->metric->name);
	name_list_note(&raw, c->warnings, "only one run is net of the bracket's own cost for");
	name_list_note(&nested, c->warnings, "only one run leaves out the nodes inside");
	if (!c->changes->len)
		notes_add(c->warnings, "the runs have no node in common");
}

/* A pass says little where the runs are too few to show a rise of the size that matters. */
static void warn_of_hidden_rises(struct comparison *c)
{
	struct name_list nodes = {};

	if (change_is_past_threshold(c, &c->total) && fabs(c->total.delta) <= c->total.noise)
		name_list_add(&nodes, "the total");
	for_each_change(c->changes)
		if (change_is_past_threshold(c, change) && fabs(change->delta) <= change->noise)
			name_list_add(&nodes, "%s", change->name);
	name_list_note(&nodes, c->warnings,
		       "a rise past the threshold is within the spread between runs (raise -r to tell) in");
}

void comparison_warn(struct comparison *c)
{
	warn_of_machine(c, c->old.totals, c->new.totals);
	warn_of_method(c, c->old.totals, c->new.totals);
	warn_of_run(c, &c->old, &c->new);
	warn_of_run(c, &c->new, &c->old);
	warn_of_nodes(c);
	if (comparison_is_repeated(c))
		warn_of_hidden_rises(c);
}
