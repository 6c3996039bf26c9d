// SPDX-License-Identifier: GPL-2.0
/*
 * Chrome's trace event JSON: a slice for each spike, and counters for each node.
 * Times count from the start of the trace. Viewers read them as doubles of
 * microseconds, in which a Unix time has no room for nanoseconds.
 */
#include "output/section.h"
#include "result/json_put.h"

/* For what has no id of its own. It is above any that Linux gives. */
#define NO_ID		(1U << 30)

/**
 * struct trace - a document on its way out
 * @writer: in its array of events
 * @origin: its time 0, in Unix ns
 * @ended: when the last result did
 * @named: keys of the processes and threads that have been given their names
 * @counting: "PID NAME" for each counter that is not at rest
 */
struct trace {
	struct writer writer;
	uint64_t origin;
	uint64_t ended;
	GHashTable *named;
	GHashTable *counting;
};

static GHashTable *new_keys(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static void put_us(struct writer *w, const char *key, uint64_t ns)
{
	put_key(w, key);
	g_string_append_printf(w->text, "%" PRIu64 ".%03" PRIu64 ",", ns / 1000, ns % 1000);
}

/* Leaves the event open. */
static struct writer *begin_event(struct trace *trace, const char *phase, const char *name,
				  uint32_t pid, uint32_t tid, uint64_t time)
{
	struct writer *w = &trace->writer;

	put_object(w, NULL);
	put_string(w, "ph", phase);
	put_string(w, "name", name);
	put_count(w, "pid", pid);
	put_count(w, "tid", tid);
	put_us(w, "ts", growth(time, trace->origin));
	return w;
}

/* Ends an event whose "args" are open. */
static void end_event(struct writer *w)
{
	put_end(w);
	put_end(w);
}

static void give_name(struct trace *trace, const char *kind, uint32_t pid, uint32_t tid,
		      const char *name)
{
	if (!g_hash_table_add(trace->named, g_strdup_printf("%s %u %u", kind, pid, tid)))
		return;
	put_object(begin_event(trace, "M", kind, pid, tid, 0), "args");
	put_string(&trace->writer, "name", name);
	end_event(&trace->writer);
}

static uint32_t name_process(struct trace *trace, const struct result *result,
			     const struct thread *thread)
{
	g_autofree char *name = g_strconcat(thread->program ?: "all programs",
					    result->machine.modelled ? ", modelled" : "", NULL);
	uint32_t pid = thread->pid ?: NO_ID;

	give_name(trace, "process_name", pid, pid, name);
	return pid;
}

/* Slices of different threads may overlap, so those of a sum get a track for each @track. */
static struct writer *begin_thread_event(struct trace *trace, const struct result *result,
					 const struct thread *thread, const char *track,
					 const char *phase, const char *name, uint64_t time)
{
	uint32_t tid = thread->tid ?: NO_ID + g_str_hash(track) % NO_ID;
	uint32_t pid = name_process(trace, result, thread);

	give_name(trace, "thread_name", pid, tid, track);
	return begin_event(trace, phase, name, pid, tid, time);
}

/* A viewer takes only numbers, so what is not known is left out. */
static void put_call(struct writer *w, const struct result *result, const struct spike *spike,
		     const struct call *call)
{
	struct spike_count event;

	put_fields(w, call_fields, call);
	for (unsigned int i = 0; (event = spike_count(result, spike, i)).name; i++) {
		uint64_t count = call == spike->usual ? event.usual : event.count;

		if (count != NOT_COUNTED)
			put_named_count(w, event.name, count);
	}
}

static void put_spike(struct trace *trace, const struct result *result,
		      const struct listed_spike *each)
{
	const struct spike *spike = each->spike;
	struct writer *w = begin_thread_event(trace, result, each->thread, each->thread_name, "X",
					      spike->node, spike->unix_ns);

	put_string(w, "cat", "spike");
	put_us(w, "dur", result->tsc_hz ?
	       (__uint128_t)spike->call->clocks * NSEC_PER_SEC / result->tsc_hz : 0);
	put_object(w, "args");
	put_string(w, "cause", cause_names[each->cause]);
	put_string(w, "utc", spell_time(spike->unix_ns).text);
	put_call(w, result, spike, spike->call);
	if (spike->usual) {
		put_object(w, "usual");
		put_call(w, result, spike, spike->usual);
		put_end(w);
	}
	end_event(w);
}

static void put_warnings(struct trace *trace, const struct result *result,
			 const struct metrics *metrics, uint64_t time)
{
	g_autoptr(GArray) notes = mark_notes(result, metrics);
	struct writer *w = &trace->writer;

	for_each_mark_note(notes) {
		begin_event(trace, "i", mark_causes[note->mark.cause].name, 0, 0, time);
		put_string(w, "cat", "mark");
		put_string(w, "s", "g");
		put_object(w, "args");
		put_string(w, "warning", note->text);
		end_event(w);
	}
	for_each_thread(result->threads) {
		if (!thread->spikes_lost)
			continue;
		begin_thread_event(trace, result, thread, thread->name, "i", "spikes lost", time);
		put_string(w, "s", "t");
		put_object(w, "args");
		put_count(w, "count", thread->spikes_lost);
		end_event(w);
	}
}

static void put_figure(struct writer *w, const char *name, const char *unit, double value)
{
	g_autofree char *key = g_strconcat(name, unit, NULL);

	if (isfinite(value)) {
		put_name(w, key);
		put_real(w, NULL, value);
	}
}

static void put_figures(struct writer *w, const struct result *result,
			const struct metrics *metrics, const struct node *node)
{
	double seconds = (double)result->elapsed_ns / NSEC_PER_SEC;
	const char *unit = node->packets ? "/packet" : "/call";

	put_object(w, "args");
	put_figure(w, "packets", "/s", node->packets / seconds);
	put_figure(w, "calls", "/s", node->calls / seconds);
	put_figure(w, "ns", unit, clocks_to_ns(result, figure_per_unit(&node->busy.clocks)));
	if (node->busy.max)
		put_figure(w, "max us", "", clocks_to_us(result, node->busy.max));
	for (unsigned int i = METRIC_FIRST_EVENT; i < metrics->count; i++)
		if (metrics_shows(metrics, i))
			put_figure(w, metrics->all[i].name, metrics->all[i].bundle ? "" : unit,
				   value_or_nan(metric_value(metrics, node, i)));
	end_event(w);
}

/* A counter holds its value until the next, so those of @counting that have not run are told. */
static void put_at_rest(struct trace *trace, GHashTable *counting)
{
	g_autoptr(GList) keys = g_hash_table_get_keys(counting);

	for (GList *key = keys; key; key = key->next) {
		char *name;
		uint32_t pid = strtoul(key->data, &name, 10);

		put_object(begin_event(trace, "C", name + 1, pid, pid, trace->ended), "args");
		put_count(&trace->writer, "packets/s", 0);
		put_count(&trace->writer, "calls/s", 0);
		end_event(&trace->writer);
	}
}

static void put_counters(struct trace *trace, const struct result *result,
			 const struct metrics *metrics, const struct output *output, uint64_t time)
{
	g_autoptr(GHashTable) earlier = trace->counting;

	trace->counting = new_keys();
	for_each_thread(result->threads) {
		g_autoptr(GPtrArray) nodes = node_choice_apply(&output->nodes, metrics, thread);
		uint32_t pid = name_process(trace, result, thread);

		for_each_node(nodes) {
			char *key = !output->per_thread ?
				    g_strdup_printf("%u %s", pid, node->name) :
				g_strdup_printf("%u %s (%u): %s", pid, thread->name, thread->tid,
						node->name);

			put_figures(begin_event(trace, "C", strchr(key, ' ') + 1, pid, pid, time),
				    result, metrics, node);
			g_hash_table_remove(earlier, key);
			g_hash_table_add(trace->counting, key);
		}
	}
	put_at_rest(trace, earlier);
}

/* The trace's time begins with @first, which is still to be added. */
static struct trace *trace_begin(const struct result *first, FILE *out)
{
	struct trace *trace = g_new(struct trace, 1);
	struct writer *w = &trace->writer;
	uint64_t origin = first->started;
	g_autofree char *unix_ns = NULL;

	for_each_thread(first->threads)
		for_each_spike(thread->spikes)
			origin = MIN(origin ?: UINT64_MAX, spike->unix_ns);
	*trace = (struct trace){ writer_begin(out, false), origin, origin, new_keys(), new_keys() };
	unix_ns = g_strdup_printf("%" PRIu64, origin);
	put_string(w, "displayTimeUnit", "ns");
	put_object(w, "otherData");
	put_string(w, "origin_unix_ns", unix_ns);
	put_flag(w, "modelled", first->machine.modelled);
	put_end(w);
	put_array(w, "traceEvents");
	return trace;
}

void write_trace(const struct result *result, struct output *output, FILE *out)
{
	struct trace *trace = output->tracing ?: trace_begin(result, out);
	AUTO_RESULT struct result *totals = output->per_thread ? NULL : result_totals(result);
	g_autoptr(GArray) spikes = spike_list(result, output->nodes.globs);
	AUTO_METRICS struct metrics *metrics = metrics_new(result);
	uint64_t started = result->started ?: trace->ended;

	put_counters(trace, totals ?: result, metrics, output, started);
	put_warnings(trace, result, metrics, started);
	for_each_listed(spikes)
		put_spike(trace, result, each);
	trace->ended = started + result->elapsed_ns;
	writer_flush(&trace->writer);
	if (output->stream)
		output->tracing = trace;
	else
		trace_end(trace);
}

void trace_end(struct trace *trace)
{
	put_at_rest(trace, trace->counting);
	writer_end(&trace->writer);
	g_hash_table_unref(trace->counting);
	g_hash_table_unref(trace->named);
	g_free(trace);
}
