// SPDX-License-Identifier: GPL-2.0
/* A thread's spikes in JSON, both ways. */
#include "result/json_get.h"
#include "result/json_put.h"
#include "result/spikes.h"

static void put_counted(struct writer *w, const char *name, uint64_t count)
{
	quoted_key(w, writer_quoted(w, name));
	count_value(w, count, count != NOT_COUNTED);
}

/* Leaves the object of its events open. */
static void put_call(struct writer *w, const struct call *call)
{
	put_fields(w, call_fields, call);
	open_with(w, "events", "{");
	for (unsigned int i = 0; i < w->result->events->len; i++)
		put_counted(w, w->result->events->pdata[i], call->events[i]);
}

static void put_spike(struct writer *w, const struct spike *spike)
{
	struct cause cause = spike_cause(w->result, spike);

	writer_new_line(w);
	put(w, "{");
	put_fields(w, spike_fields, spike);
	put_call(w, spike->call);
	if (result_find_event(w->result, SWITCHES_KEY) < 0)
		put_counted(w, SWITCHES_KEY, spike->switches);
	if (result_find_event(w->result, FAULTS_KEY) < 0)
		put_counted(w, FAULTS_KEY, spike->faults);
	close_with(w, '}');

	put_string(w, "cause", cause.figure ? cause_names[cause.kind] : NULL);
	if (spike->usual) {
		open_with(w, "usual", "{");
		put_call(w, spike->usual);
		close_with(w, '}');
		close_with(w, '}');
	}
	close_with(w, '}');
}

void put_spikes(struct writer *w, const struct thread *thread)
{
	if (!thread->keeps_spikes) {
		if (w->result->selection.slower_than_ns)
			put(w, "\"spikes\":null,\"spikes_lost\":null,");
		return;
	}
	open_with(w, "spikes", "[");
	for (unsigned int i = 0; i < thread->spikes->len; i++)
		put_spike(w, thread->spikes->pdata[i]);
	close_with(w, ']');
	put_count(w, "spikes_lost", thread->spikes_lost);
}

static uint64_t get_event(struct reader *r, struct json_object *call, const char *name)
{
	return as_maybe_count(r, get_member(get_object(r, call, "events"), name), name);
}

static void get_call(struct reader *r, struct json_object *object, struct call *call)
{
	get_fields(r, object, call_fields, call);
	for (unsigned int i = 0; i < r->result->events->len; i++)
		call->events[i] = get_event(r, object, r->result->events->pdata[i]);
}

static void get_spike(struct reader *r, struct json_object *object, struct thread *thread)
{
	struct json_object *usual = get_object(r, object, "usual");
	struct spike *spike = result_add_spike(r->result, thread);

	get_fields(r, object, spike_fields, spike);
	get_call(r, object, spike->call);
	spike->switches = get_event(r, object, SWITCHES_KEY);
	spike->faults = get_event(r, object, FAULTS_KEY);
	if (usual) {
		spike->usual = result_new_call(r->result);
		get_call(r, usual, spike->usual);
	}
}

void get_spikes(struct reader *r, struct json_object *object, struct thread *thread)
{
	size_t size = sizeof(struct spike) + 2 * r->result->events->len * sizeof(uint64_t);
	struct json_object *spikes = get_array(r, object, "spikes");

	thread->keeps_spikes = spikes;
	thread->spikes_lost = get_up_to(r, object, "spikes_lost", INT64_MAX);
	for (size_t i = 0; i < get_length(spikes) && reader_charge(r, size); i++)
		get_spike(r, as_type(r, get_element(spikes, i), "spikes", json_type_object),
			  thread);
	if (!r->error)
		thread_find_usual(r->result, thread);
}
