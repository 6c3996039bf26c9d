// SPDX-License-Identifier: GPL-2.0
/* Answering the requests of commands. */
#include <fcntl.h>

#include "measure/holdings.h"

/* One whose program has yet to answer its START is not there for readers. */
static bool is_visible(const struct measurement *m)
{
	return !m->starting && !m->error;
}

static struct measurement *find(const struct server *server, uint64_t id)
{
	struct measurement *m;

	for_each_pointer(m, server->measurements)
		if (m->info.id == id && is_visible(m))
			break;
	return m;
}

static uint32_t nr_nodes_of(const struct measurement *m)
{
	uint32_t count = __atomic_load_n(&m->file->nr_nodes, __ATOMIC_ACQUIRE);

	return MIN(count, PMCNODE_MAX_NODES);
}

static void describe(const struct measurement *m, GArray *infos)
{
	struct measurement_info info = m->info;
	uint32_t nr_inert = MIN(m->file->nr_inert, UINT32_MAX - info.nr_unmeasured);
	const struct worker *worker;

	if (info.running)
		info.elapsed_ns = now_ns() - m->start_ns;
	info.nr_nodes = nr_nodes_of(m);
	for_each_pointer(worker, m->workers)
		info.nr_threads += worker->totals.writing && !worker->totals.other;
	if (nr_inert && !info.nr_unmeasured)
		info.why_unmeasured = EUSERS;
	info.nr_unmeasured += nr_inert;
	g_array_append_val(infos, info);
}

static void list_totals(struct measurement *m, struct peer *peer, GArray *totals)
{
	g_clear_pointer(&peer->listed, g_ptr_array_unref);
	peer->listed = g_ptr_array_new_with_free_func((GDestroyNotify)buffer_put);
	peer->listed_id = m->info.id;
	measurement_collect(m);
	measurement_reap(m, true);
	/* Twice over, so that those that have attached come first. */
	for (unsigned int i = 0; i < 2 * m->workers->len; i++) {
		struct worker *worker = m->workers->pdata[i % m->workers->len];
		bool attached = i < m->workers->len;

		if (!worker->start_ns || worker->totals.other == attached)
			continue;
		if (worker->ops)
			worker_read(worker);
		g_array_append_val(totals, worker->totals);
		g_ptr_array_add(peer->listed, g_rc_box_acquire(worker->buffer));
	}
}

static void list_nodes(const struct measurement *m, GArray *nodes)
{
	for (uint32_t id = 0, count = nr_nodes_of(m); id < count; id++) {
		struct node_info node = { .input = m->file->input[id],
					  .missed = m->file->missed[id] };

		memcpy(node.name, m->file->names[id], sizeof(node.name) - 1);
		g_array_append_val(nodes, node);
	}
}

static int list_places(struct measurement *m, GArray *places)
{
	const struct worker *worker;

	measurement_collect(m);
	if (!m->info.running && m->store.unwinder)
		return -EAGAIN;
	for_each_pointer(worker, m->workers)
		sampler_describe(&worker->sampler, worker->totals.id, places);
	return 0;
}

/* Return: 0 or a negative errno. */
static int list_of(struct measurement *m, struct peer *peer, enum list what, GArray *entries)
{
	if (what == LIST_MEASUREMENTS)
		describe(m, entries);
	else if (what == LIST_NOTE)
		g_array_append_vals(entries, m->config->note, m->config->note_size);
	else if (what == LIST_TOTALS)
		list_totals(m, peer, entries);
	else if (what == LIST_NODES)
		list_nodes(m, entries);
	else if (what == LIST_FRAMES)
		store_describe_frames(&m->store, entries);
	else if (what == LIST_OBJECTS && m->store.objects)
		objects_describe(m->store.objects, entries);
	return what == LIST_PLACES ? list_places(m, entries) : 0;
}

/* Return: a file with the entries, or a negative errno. */
static int list(struct server *server, struct peer *peer, enum list what, uint64_t id)
{
	g_autoptr(GArray) entries = list_new(what);
	struct measurement *m = find(server, id);
	const struct order *order;
	int err = 0;

	for_each_pointer(order, server->orders) {
		if (what == LIST_NOTE && order->info.id == id)
			return bytes_to_file(order->config.note, order->config.note_size);
		if (what == LIST_ORDERS)
			g_array_append_val(entries, order->info);
		if (what == LIST_CONFIGS)
			g_array_append_vals(entries, &order->config, config_size(&order->config));
	}
	if (what == LIST_BASELINE && m && m->baseline)
		return bytes_to_file(m->baseline->data, m->baseline->len);
	if (what == LIST_MEASUREMENTS && !id) {
		for_each_pointer(m, server->measurements)
			if (is_visible(m))
				describe(m, entries);
	} else if (what != LIST_ORDERS && what != LIST_CONFIGS) {
		err = m ? list_of(m, peer, what, entries) : -ESRCH;
	}
	return err ?: bytes_to_file(entries->data,
				    (size_t)entries->len * g_array_get_element_size(entries));
}

static int open_records(struct measurement *m, const struct peer *peer,
			const struct request_message *request, uint64_t *interval)
{
	const struct buffer *buffer;
	struct worker *worker;

	if (!peer->listed || peer->listed_id != m->info.id || request->what >= peer->listed->len)
		return -ENOENT;
	buffer = peer->listed->pdata[request->what];
	for_each_pointer(worker, m->workers)
		if (request->type == ASK_INTERVAL && worker->buffer == buffer && worker->ops)
			*interval = worker_begin_interval(worker);
	return buffer_open_read_only(buffer);
}

static int copy_of(int fd)
{
	int copy = fd < 0 ? fd : fcntl(fd, F_DUPFD_CLOEXEC, 0);

	return fd >= 0 && copy < 0 ? -errno : copy;
}

static int stop(struct server *server, uint64_t id)
{
	struct measurement *m;
	bool found = !id;

	for (unsigned int i = server->orders->len; i--;) {
		if (!id || ((struct order *)server->orders->pdata[i])->info.id == id) {
			g_ptr_array_remove_index(server->orders, i);
			found = true;
		}
	}
	for_each_pointer(m, server->measurements)
		if (!id || m->info.id == id || (found && m->info.order == id))
			link_stop(m, true);
	return found || find(server, id) ? 0 : -ESRCH;
}

static int clear(struct measurement *m, int file)
{
	g_autoptr(GArray) baseline = list_new(LIST_BASELINE);
	int err = file_to_array(file, baseline, MAX_LIST);

	if (!err)
		measurement_take_baseline(m, g_steal_pointer(&baseline));
	return err;
}

static bool is_owner(const struct peer *peer)
{
	return !peer->who.uid || peer->who.uid == geteuid();
}

/* So that an exporter need not be root. */
static bool may_read(const struct peer *peer)
{
	return is_owner(peer) || (peer->who.pid && process_has_perfmon(peer->who.pid) &&
				  process_in_group(peer->who.pid, GROUP));
}

/* Return: a negative errno; or else, for those before ASK_START, a file to send and close. */
static int answer(struct server *server, struct peer *peer, const struct request_message *request,
		  int file, uint64_t *value)
{
	struct measurement *m = find(server, request->id);

	if (request->type == ASK_LIST)
		return request->what < NR_LISTS ? list(server, peer, request->what, request->id) :
						  -EINVAL;
	if (request->type == ASK_SAVED)
		return copy_of(server->saved < 0 ? -ENOENT : server->saved);
	if (request->type == ASK_STOP)
		return stop(server, request->id);
	if (!m)
		return -ESRCH;
	switch (request->type) {
	case ASK_RECORDS:
	case ASK_INTERVAL:
		return open_records(m, peer, request, value);
	case ASK_OBJECT:
		return m->store.objects ? copy_of(objects_file(m->store.objects, request->what)) :
					  -ESRCH;
	case ASK_BORROW:
		peer->borrowed = m->helper.pid;
		g_hash_table_remove(server->met, m->helper.socket);
		return stop(server, request->id);
	case ASK_CLEAR:
		return clear(m, file);
	case ASK_FORGET:
		if (request->what != m->info.epoch)
			return -EAGAIN;
		orders_forget(server, m);
		return 0;
	default:
		return -EINVAL;
	}
}

/* @file may be -1. */
void answer_request(struct server *server, struct peer *peer,
		    const struct request_message *request, int file)
{
	/* A command has no deadline once it has been let in. */
	bool refused = (peer->deadline_ns && !may_read(peer)) ||
		       (request->type >= ASK_START && !is_owner(peer)) || peer->nr_awaited;
	struct reply reply = {};
	AUTO_FD int sent = -1;
	int result = 0;

	if (!refused && request->type == ASK_START) {
		orders_start(server, peer, file);
		return;
	}
	if (refused) {
		result = -EACCES;
	} else if (request->type == ASK_INFO) {
		peer->deadline_ns = 0;
		reply.value = own_pid_namespace();
	} else {
		result = answer(server, peer, request, file, &reply.value);
		sent = request->type < ASK_START ? result : -1;
	}
	reply.error = MAX(-result, 0);
	peer_reply(peer, reply, sent);
}
