// SPDX-License-Identifier: GPL-2.0
#include "live/order.h"
#include "live/programs.h"
#include "live/snapshot.h"
#include "measure/backend.h"
#include "result/marks.h"
#include "serve/exposition.h"
#include "serve/ledger.h"
#include "serve/scrape.h"

/* For how long an ended program's series stay: two of Prometheus's default intervals. */
#define LINGER_NS	(120 * NSEC_PER_SEC)

static const struct family tsc_family = {
	.name = "pmcnode_tsc_hertz", .help = "The rate of TSC clocks.",
};

static const struct family order_family = {
	.name = "pmcnode_standing_order", .help = "1 for each name that has a standing order.",
};

/**
 * struct progress - how far one measurement has been counted
 * @snapshot: as it was last read; NULL before that, and once it is @complete
 * @complete: it has stopped, and all of it is in the ledger
 * @modelled: its counts are
 * @nr_lost: its threads that lost counters or had none
 * @listed_ns: when the last scrape that found it began
 */
struct progress {
	struct result *snapshot;
	bool complete;
	bool modelled;
	uint64_t nr_lost;
	uint64_t listed_ns;
};

/**
 * struct collector - what lasts from one scrape to the next
 * @ledger: the counters
 * @progress: from a measurement's id to its &struct progress
 * @began_ns: when this scrape began, on the wall clock as a measurement's times are
 * @scraped_ns: when the last one did, or else the collector
 * @tsc_hz: as a measurement has it, or 0
 */
struct collector {
	struct ledger *ledger;
	GHashTable *progress;
	uint64_t began_ns;
	uint64_t scraped_ns;
	uint64_t tsc_hz;
};

static void progress_free(void *progress)
{
	result_free(((struct progress *)progress)->snapshot);
	g_free(progress);
}

struct collector *collector_new(bool by_thread, size_t max_bytes)
{
	struct collector *collector = g_new0(struct collector, 1);

	collector->ledger = ledger_new(by_thread, max_bytes);
	collector->progress = g_hash_table_new_full(NULL, NULL, NULL, progress_free);
	collector->scraped_ns = wall_ns();
	return collector;
}

/* What a measurement has counted since the last scrape, or NULL. */
static struct result *read_interval(struct client *client, const struct measurement_info *info,
				    struct progress *progress)
{
	struct result *now = measurement_read(client, info->id, SINCE_START, NULL);
	struct result *interval;

	if (!now)
		return NULL;
	interval = result_since(now, progress->snapshot);
	result_free(progress->snapshot);
	progress->snapshot = now;
	progress->modelled = now->machine.modelled;
	progress->nr_lost = result_nr_lost_threads(interval);
	progress->complete = !info->running && !info->linked;
	if (progress->complete)
		g_clear_pointer(&progress->snapshot, result_free);
	return interval;
}

/* A process may open two graphs of one name; they share their series. */
static uint64_t *visit(struct collector *collector, const char *name, uint32_t pid,
		       const struct result *interval)
{
	g_autoptr(GString) labels = g_string_new(NULL);

	labels_add(labels, "program", name);
	g_string_append_printf(labels, ",pid=\"%u\"", pid);
	return ledger_visit(collector->ledger, labels->str, interval);
}

/* What a program counted just before it crashed is what its operator most wants. */
static bool is_recent(const struct collector *collector, const struct measurement_info *info)
{
	uint64_t end = info->started + info->elapsed_ns;

	return info->running || end >= collector->scraped_ns ||
	       (info->order && collector->began_ns < end + LINGER_NS);
}

/* Its @program, if that is attached, may have had several since the last scrape. */
static void visit_measurement(struct collector *collector, struct client *client,
			      const struct measurement_info *info,
			      const struct program_info *program)
{
	void *id = GSIZE_TO_POINTER(info->id);
	struct progress *progress = g_hash_table_lookup(collector->progress, id);
	AUTO_RESULT struct result *interval = NULL;
	uint64_t *gauges;

	if (!progress) {
		progress = g_new0(struct progress, 1);
		g_hash_table_insert(collector->progress, id, progress);
	}
	/* It is listed twice while it is being saved. */
	if (progress->listed_ns == collector->began_ns)
		return;
	progress->listed_ns = collector->began_ns;
	if (!program && !progress->snapshot && !is_recent(collector, info))
		return;

	if (!progress->complete)
		interval = read_interval(client, info, progress);
	if (interval)
		collector->tsc_hz = interval->tsc_hz;
	gauges = visit(collector, info->name, info->pid, interval);
	if (program && program->measurement != info->id)
		return;
	gauges[GAUGE_MODELLED] |= progress->modelled;
	gauges[GAUGE_UNREADABLE] |= !interval && !progress->complete;
	gauges[GAUGE_LOST] += progress->nr_lost;
}

/* A measurer may fail to answer for a while, and its counts must not then come twice. */
static gboolean is_gone(void *id G_GNUC_UNUSED, void *progress, void *scraped_ns)
{
	return ((struct progress *)progress)->listed_ns + LINGER_NS < *(uint64_t *)scraped_ns;
}

static void write_orders(struct client *client, GString *text)
{
	g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GArray) orders = orders_list(client);
	struct order_info *order;

	expose_family(text, &order_family);
	for_each_element(order, orders) {
		g_autoptr(GString) labels = g_string_new(NULL);

		labels_add(labels, "program", order->name);
		/* Root and this user may each have an order for one name. */
		if (g_hash_table_add(names, order->name))
			expose_sample(text, &order_family, labels->str, &(uint64_t){ 1 });
	}
}

char *collector_scrape(struct collector *collector)
{
	AUTO_CLIENT struct client *client = client_new();
	g_autoptr(GArray) programs = NULL;
	GString *text = g_string_new(NULL);
	const struct measurement_info *info;
	const struct program_info *program;

	collector->began_ns = wall_ns();
	client->no_samples = true;
	programs = programs_find(client, 0, NULL);
	for_each_element(program, programs) {
		uint64_t *gauges = visit(collector, program->name, program->pid, NULL);

		gauges[GAUGE_THREADS] += program->nr_threads;
		gauges[GAUGE_MEASURING] |= program->running;
	}
	for_each_element(info, client->measurements)
		visit_measurement(collector, client, info, program_of(programs, info));
	ledger_end_round(collector->ledger);
	g_hash_table_foreach_remove(collector->progress, is_gone, &collector->scraped_ns);
	collector->scraped_ns = collector->began_ns;

	expose_alone(text, &tsc_family, collector->tsc_hz ?: backend_tsc_hz(NULL));
	write_orders(client, text);
	ledger_write(collector->ledger, text);
	return g_string_free(text, false);
}
