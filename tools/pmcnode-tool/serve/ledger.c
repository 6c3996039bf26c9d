// SPDX-License-Identifier: GPL-2.0
#include "result/marks.h"
#include "serve/exposition.h"
#include "serve/ledger.h"
#include "util/each.h"

#define MAX_FAMILIES	5

/* Series that share their labels, and are admitted together or not at all. */
enum group {
	GROUP_PROGRAM,
	GROUP_MARK,
	GROUP_STUCK,
	GROUP_THREAD,
	GROUP_NODE,
	GROUP_SPIKES,
	GROUP_CLOCKS,
	GROUP_EMPTY,
	GROUP_EVENT,
	GROUP_DURATIONS,
	NR_GROUPS,
};

/* Each ends with an entry that has no name. */
static const struct family families[NR_GROUPS][MAX_FAMILIES + 1] = {
	[GROUP_PROGRAM] = {
		[GAUGE_THREADS] = { "pmcnode_threads", "Threads that are attached now." },
		[GAUGE_MEASURING] = { "pmcnode_measuring", "1 while the program is measured." },
		[GAUGE_MODELLED] = { "pmcnode_modelled", "1 if the counts are an emulated CPU's." },
		[GAUGE_LOST] = { "pmcnode_lost_threads",
				 "Threads of the measurement that lost counters or had none." },
		[GAUGE_UNREADABLE] = { "pmcnode_unreadable",
				       "1 if this scrape could not read the measurement." },
	},
	[GROUP_MARK] = {
		{ "pmcnode_marks_total", "Scrapes that found counts missing or in doubt." },
	},
	[GROUP_STUCK] = {
		{ "pmcnode_stuck_seconds", "For how long the thread has been in one call." },
	},
	[GROUP_THREAD] = {
		{ "pmcnode_thread_clocks_total", "TSC clocks for which threads were measured." },
		{ "pmcnode_overhead_clocks_total", "Those of them that measuring took." },
	},
	[GROUP_NODE] = {
		{ "pmcnode_calls_total", "Calls of the node, empty ones included." },
		{ "pmcnode_empty_calls_total", "Calls that returned no packets." },
		{ "pmcnode_packets_total", "Packets that the node returned." },
		{ "pmcnode_suspends_total", "Times that the node was suspended." },
		{ "pmcnode_dropped_readings_total",
		  "Calls whose hardware reading could not be trusted." },
	},
	[GROUP_SPIKES] = {
		{ "pmcnode_spikes_total", "Calls that lasted longer than --slower-than." },
	},
	[GROUP_CLOCKS] = {
		{ "pmcnode_clocks_total", "Net TSC clocks, without empty calls." },
		{ "pmcnode_clocks_packets_total", "Packets that those clocks cover." },
		{ "pmcnode_clocks_calls_total", "Calls that those clocks cover." },
	},
	[GROUP_EMPTY] = {
		{ "pmcnode_empty_clocks_total", "Net TSC clocks of empty calls." },
		{ "pmcnode_empty_clocks_calls_total",
		  "Empty calls that those clocks cover." },
	},
	[GROUP_EVENT] = {
		{ "pmcnode_event_total", "Net count of the event, without empty calls." },
		{ "pmcnode_event_packets_total", "Packets that the event's count covers." },
		{ "pmcnode_event_calls_total", "Calls that the event's count covers." },
	},
	[GROUP_DURATIONS] = {
		{ "pmcnode_call_duration_seconds", "How long calls that had packets took.", true },
	},
};

static const struct family left_out_family = {
	.name = "pmcnode_series_left_out",
	.help = "At least so many series found no room in --max-size.",
};

/**
 * struct account - one program's series
 * @ledger: that it is in
 * @labels: of the program
 * @entries: for each group, from labels to values, by family
 * @bytes: the most text that those can take
 * @refused: series that found no room in this round
 * @left_out: the most that did in any round
 * @visited: in this round
 */
struct account {
	struct ledger *ledger;
	char *labels;
	GHashTable *entries[NR_GROUPS];
	size_t bytes;
	uint64_t refused;
	uint64_t left_out;
	bool visited;
};

/**
 * struct ledger - every program's
 * @accounts: of &struct account
 * @by_thread: series have a thread label
 * @room: how many more bytes of text may be admitted
 */
struct ledger {
	GPtrArray *accounts;
	bool by_thread;
	size_t room;
};

/* The body has each in turn as "family". */
#define for_each_family(group)						\
	for (const struct family *family = families[group]; family->name; family++)

static struct account *find_account(struct ledger *ledger, const char *labels)
{
	struct account *account;

	for_each_pointer(account, ledger->accounts)
		if (!strcmp(account->labels, labels))
			return account;
	account = g_new(struct account, 1);
	*account = (struct account){ .ledger = ledger, .labels = g_strdup(labels) };
	for (int group = 0; group < NR_GROUPS; group++)
		account->entries[group] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
								g_free);
	g_hash_table_insert(account->entries[GROUP_PROGRAM], g_strdup(labels),
			    g_new(uint64_t, MAX_FAMILIES));
	g_ptr_array_add(ledger->accounts, account);
	return account;
}

static void account_free(void *data)
{
	struct account *account = data;

	account->ledger->room += account->bytes;
	for (int group = 0; group < NR_GROUPS; group++)
		g_hash_table_unref(account->entries[group]);
	g_free(account->labels);
	g_free(account);
}

struct ledger *ledger_new(bool by_thread, size_t max_bytes)
{
	struct ledger ledger = {
		g_ptr_array_new_with_free_func(account_free), by_thread, max_bytes,
	};

	return g_memdup2(&ledger, sizeof(ledger));
}

void ledger_free(struct ledger *ledger)
{
	g_ptr_array_unref(ledger->accounts);
	g_free(ledger);
}

static bool admit(struct account *account, enum group group, const char *labels)
{
	uint64_t series = 0;
	size_t bytes = 0;

	for_each_family(group)
		bytes += sample_size(family, labels, &series);
	if (bytes > account->ledger->room) {
		account->refused += series;
		return false;
	}
	account->ledger->room -= bytes;
	account->bytes += bytes;
	return true;
}

static void credit(struct account *account, enum group group, const GString *labels,
		   const uint64_t *values)
{
	size_t count = group == GROUP_DURATIONS ? MAX_VALUES : MAX_FAMILIES;
	uint64_t *sums = g_hash_table_lookup(account->entries[group], labels->str);

	if (!sums && admit(account, group, labels->str))
		g_hash_table_insert(account->entries[group], g_strdup(labels->str),
				    g_memdup2(values, count * sizeof(*values)));
	for (size_t i = 0; sums && i < count; i++)
		counter_add(&sums[i], values[i]);
}

/*
 * What was not measured has no series, which is how it differs from 0. Nor is a
 * raw count added to net ones: it is left out, with its calls and packets.
 */
static void credit_figure(struct account *account, enum group group, const GString *labels,
			  struct figure figure)
{
	const uint64_t values[MAX_FAMILIES] = {
		figure.net, group == GROUP_EMPTY ? figure.calls : figure.packets, figure.calls,
	};

	if (figure.measured && figure.has_net)
		credit(account, group, labels, values);
}

static void credit_node(struct account *account, const struct metrics *metrics, GString *labels,
			const struct thread *thread, const struct node *node)
{
	const uint64_t spikes[MAX_FAMILIES] = { node->spikes };
	const uint64_t totals[MAX_FAMILIES] = {
		node->calls, node->empty_calls, node->packets, node->suspends, node->dropped,
	};
	size_t length = labels->len;

	credit(account, GROUP_NODE, labels, totals);
	if (thread->keeps_spikes)
		credit(account, GROUP_SPIKES, labels, spikes);
	credit_figure(account, GROUP_CLOCKS, labels, node->busy.clocks);
	credit_figure(account, GROUP_EMPTY, labels, node->empty.clocks);
	for (unsigned int i = 0; i < metrics->nr_events; i++) {
		g_string_truncate(labels, length);
		labels_add(labels, "event", metrics->all[METRIC_FIRST_EVENT + i].name);
		credit_figure(account, GROUP_EVENT, labels, metrics_event(metrics, &node->busy, i));
	}
}

/* Either name may be NULL. That of @thread is left out if threads are summed, unless @named. */
static GString *labels_of(const struct account *account, const char *thread, bool named,
			  const char *node)
{
	GString *labels = g_string_new(account->labels);

	if (thread && (named || account->ledger->by_thread))
		labels_add(labels, "thread", thread);
	if (node)
		labels_add(labels, "node", node);
	return labels;
}

/* With @metrics, the nodes' counters; with NULL, their histograms. */
static void credit_nodes(struct account *account, const struct result *interval,
			 const struct metrics *metrics)
{
	for_each_thread(interval->threads) {
		g_autoptr(GPtrArray) nodes = thread_costliest(thread, NULL);

		for_each_node(nodes) {
			g_autoptr(GString) labels =
				labels_of(account, thread->name, false, node->name);
			uint64_t durations[MAX_VALUES] = {};

			if (metrics) {
				credit_node(account, metrics, labels, thread, node);
			} else if (node->busy.histograms) {
				histogram_values(&node->busy, interval->tsc_hz, durations);
				credit(account, GROUP_DURATIONS, labels, durations);
			}
		}
	}
}

static void credit_overhead(struct account *account, const struct thread *thread)
{
	const uint64_t clocks[MAX_FAMILIES] = { thread->whole.clocks, thread->overhead };
	g_autoptr(GString) labels = labels_of(account, thread->name, false, NULL);

	if (thread->nodes->len && thread->whole.clocks != NOT_COUNTED)
		credit(account, GROUP_THREAD, labels, clocks);
}

/* A thread is always named, unless the mark is of a node and threads are summed. */
static void credit_marks(struct account *account, const GArray *marks)
{
	g_autoptr(GHashTable) done = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for_each_mark(marks) {
		const uint64_t seconds[MAX_FAMILIES] = { mark->amount / NSEC_PER_SEC };
		const uint64_t once[MAX_FAMILIES] = { 1 };
		bool stuck = mark->cause == MARK_STUCK;
		g_autoptr(GString) labels =
			labels_of(account, mark->thread, stuck || !mark->node, mark->node);

		if (stuck && g_hash_table_add(done, g_strdup(labels->str)))
			credit(account, GROUP_STUCK, labels, seconds);
		labels_add(labels, "cause", mark_causes[mark->cause].name);
		if (g_hash_table_add(done, g_strdup(labels->str)))
			credit(account, GROUP_MARK, labels, once);
	}
}

static void credit_interval(struct account *account, const struct result *interval)
{
	AUTO_RESULT struct result *totals = account->ledger->by_thread ? NULL :
					    result_totals(interval);
	AUTO_METRICS struct metrics *metrics = metrics_new(interval);
	g_autoptr(GArray) marks = result_marks(interval, metrics);

	credit_marks(account, marks);
	for_each_thread(interval->threads)
		credit_overhead(account, thread);
	credit_nodes(account, totals ?: interval, metrics);
	/* A histogram is large, so it gets only the room that the counters leave. */
	if (interval->selection.histogram)
		credit_nodes(account, totals ?: interval, NULL);
}

static void zero_gauges(void *labels G_GNUC_UNUSED, void *values, void *data G_GNUC_UNUSED)
{
	memset(values, 0, MAX_FAMILIES * sizeof(uint64_t));
}

uint64_t *ledger_visit(struct ledger *ledger, const char *program, const struct result *interval)
{
	struct account *account = find_account(ledger, program);

	if (!account->visited) {
		g_hash_table_foreach(account->entries[GROUP_STUCK], zero_gauges, NULL);
		g_hash_table_foreach(account->entries[GROUP_PROGRAM], zero_gauges, NULL);
		account->refused = 0;
		account->visited = true;
	}
	if (interval)
		credit_interval(account, interval);
	account->left_out = MAX(account->left_out, account->refused);
	return g_hash_table_lookup(account->entries[GROUP_PROGRAM], program);
}

void ledger_end_round(struct ledger *ledger)
{
	for (unsigned int i = ledger->accounts->len; i--;) {
		struct account *account = ledger->accounts->pdata[i];

		if (account->visited)
			account->visited = false;
		else
			g_ptr_array_remove_index(ledger->accounts, i);
	}
}

static void write_samples(const struct ledger *ledger, enum group group,
			  const struct family *family, GString *text)
{
	const struct account *account;
	GHashTableIter entries;
	uint64_t *values;
	char *labels;

	expose_family(text, family);
	for_each_pointer(account, ledger->accounts) {
		g_hash_table_iter_init(&entries, account->entries[group]);
		while (g_hash_table_iter_next(&entries, (void **)&labels, (void **)&values))
			expose_sample(text, family, labels, &values[family - families[group]]);
	}
}

void ledger_write(const struct ledger *ledger, GString *text)
{
	const struct account *account;
	uint64_t left_out = 0;

	for_each_pointer(account, ledger->accounts)
		left_out += account->left_out;
	expose_alone(text, &left_out_family, left_out);
	for (int group = 0; group < NR_GROUPS; group++)
		for_each_family(group)
			write_samples(ledger, group, family, text);
}
