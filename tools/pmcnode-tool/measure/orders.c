// SPDX-License-Identifier: GPL-2.0
/* Which programs get a measurement: the one that is named, descendants, or those of an order. */
#include "measure/holdings.h"

/* A program in a container cannot see our socket, so we look for those this often. */
#define SEARCH_NS	NSEC_PER_SEC

struct peer *peer_add(struct server *server, int fd)
{
	struct peer *peer = g_new0(struct peer, 1);

	peer->fd = fd;
	peer->deadline_ns = now_ns() + PMCNODE_TIMEOUT_S * NSEC_PER_SEC;
	peer->who = peer_of(fd);
	g_ptr_array_add(server->peers, peer);
	return peer;
}

static bool is_string(const char *name)
{
	return memchr(name, 0, PMCNODE_NAME_SIZE);
}

static bool is_sound(const struct config *config, size_t size)
{
	const struct pmcnode_settings *settings = &config->settings;
	bool sound;

	if (size < sizeof(*config) || size - sizeof(*config) != config->note_size ||
	    config->nr_selectors > MAX_SELECTORS || settings->nr_sets > PMCNODE_MAX_SETS)
		return false;
	sound = config->backend < NR_BACKENDS && config->reach <= REACH_NAME && config->tsc_hz &&
		(config->reach != REACH_NAME || *config->name) &&
		is_string(config->name) && settings->nr_counters <= PMCNODE_MAX_COUNTERS &&
		config->rotate_ns >= MIN_ROTATE_NS && config->rotate_ns <= MAX_ROTATE_NS &&
		config->profile_hz <= MAX_PROFILE_HZ && settings->profile_shift < 32 &&
		!config->profile_hz == !(settings->flags & PMCNODE_WITH_PROFILE) &&
		config->profile.nr_events <= PMCNODE_MAX_CORE_TYPES;
	for (uint32_t i = 0; i < config->nr_selectors; i++)
		sound &= is_string(config->selectors[i].name);
	for (uint32_t i = 0; i < settings->nr_sets; i++)
		sound &= config->sets[i].nr_counters == settings->set_sizes[i] &&
			 settings->set_sizes[i] <= settings->nr_counters;
	for (uint32_t i = 0; i < PMCNODE_MAX_CORE_TYPES; i++)
		sound &= settings->groups[i].first + settings->groups[i].count <= settings->nr_sets;
	return sound;
}

static struct order *read_order(int file)
{
	g_autoptr(GArray) bytes = g_array_new(false, false, 1);
	struct order *order;

	if (file_to_array(file, bytes, sizeof(struct config) + MAX_NOTE) ||
	    !is_sound((void *)bytes->data, bytes->len))
		return NULL;
	order = g_rc_box_alloc0(sizeof(*order) + bytes->len);
	memcpy(&order->config, bytes->data, bytes->len);
	order->budget.limit = memory_limit();
	order->info.id = new_id();
	order->info.counts = order->config.settings.nr_sets;
	memcpy(order->info.name, order->config.name, sizeof(order->info.name));
	return order;
}

/* @order is for that program alone, or NULL. Return: 0 or a negative errno. */
static int visit(struct server *server, const struct helper *helper, struct order *order,
		 struct peer *asker)
{
	int fd = helper_connect(helper);
	struct peer *peer;

	if (fd < 0)
		return fd;
	peer = peer_add(server, fd);
	peer->helper = *helper;
	peer->order = order ? g_rc_box_acquire(order) : NULL;
	peer->asker = asker;
	if (asker)
		asker->nr_awaited++;
	return 0;
}

static bool is_borrowed(const struct server *server, pid_t pid)
{
	const struct peer *peer;

	for_each_pointer(peer, server->peers)
		if (peer->borrowed == pid)
			return true;
	return false;
}

uint64_t orders_search(struct server *server, struct peer *asker)
{
	g_autoptr(GHashTable) earlier = NULL;
	g_autoptr(GArray) helpers = NULL;
	const struct helper *helper;
	uint64_t began = now_ns();

	if (server->role != SERVER_DAEMON || !server->orders->len)
		return UINT64_MAX;
	if (began < server->search_ns)
		return server->search_ns;
	helpers = helpers_find(0);
	earlier = server->met;
	server->met = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	for_each_element(helper, helpers) {
		if (is_borrowed(server, helper->pid))
			continue;
		if (!g_hash_table_contains(earlier, helper->socket)) {
			if (process_is_stopped(helper->pid))
				continue;
			visit(server, helper, NULL, asker);
		}
		g_hash_table_add(server->met, g_strdup(helper->socket));
	}
	/* On a machine of very many threads, it takes no more than 1% of our time. */
	server->search_ns = began + MAX(SEARCH_NS, 100 * (now_ns() - began));
	return server->search_ns;
}

/* A process that has two copies of the library has two helpers. One is for this order. */
static int visit_program(struct server *server, struct peer *asker, struct order *order)
{
	g_autoptr(GArray) helpers = helpers_find(order->config.pid);
	const struct helper *helper;
	int err = 0;

	for_each_element(helper, helpers)
		if (order->config.pid)
			err = visit(server, helper, order, asker);
	return err ?: -ESRCH;
}

static int add_order(struct server *server, struct peer *asker, struct order *order)
{
	const struct order *other;

	for_each_pointer(other, server->orders)
		if (!strcmp(other->info.name, order->info.name))
			return -EALREADY;
	if (server->role != (order->config.reach == REACH_NAME ? SERVER_DAEMON : SERVER_WATCHER))
		return -EINVAL;
	if (server->orders->len == MAX_ORDERS)
		return -EMLINK;
	g_ptr_array_add(server->orders, g_rc_box_acquire(order));
	asker->reply.value = order->info.id;
	g_hash_table_remove_all(server->met);
	server->search_ns = 0;
	orders_search(server, asker);
	return 0;
}

static void hold(struct server *server, struct measurement *m)
{
	m->info.starter = server->role == SERVER_DAEMON ? 0 : getpid();
	g_ptr_array_add(server->measurements, m);
}

static int measure_process(struct server *server, struct peer *asker, struct order *order)
{
	pid_t pid = order->config.pid;
	g_autoptr(GArray) none = g_array_new(false, false, 1);
	g_autofree char *name = task_name(pid, pid);
	struct introduction said = { .threads = none };
	struct measurement *m;
	int err;

	/* A command may have opened its graph already. */
	if (server->role == SERVER_WATCHER && server->measurements->len)
		return -EALREADY;
	if (!name || (geteuid() && process_owner(pid) != geteuid()))
		return name ? -EACCES : -ESRCH;
	g_strlcpy(said.hello.name, name, sizeof(said.hello.name));
	m = measurement_new(order, &(struct helper){ .pid = pid, .tid = pid }, &said, &err);
	if (m) {
		measurement_add_others(m);
		hold(server, m);
		asker->reply.value = m->info.id;
	}
	return err;
}

/* A reader may stay connected for ever, and must not keep the records. */
void orders_forget(struct server *server, struct measurement *m)
{
	struct peer *peer;

	for_each_pointer(peer, server->peers) {
		if (peer->listed_id == m->info.id)
			g_clear_pointer(&peer->listed, g_ptr_array_unref);
		if (peer->measurement == m)
			orders_finish(server, peer, 0);
	}
	g_ptr_array_remove(server->measurements, m);
}

/* Once a process opens a graph, or starts one that does, that is what is measured. */
static void forget_processes(struct server *server)
{
	for (unsigned int i = server->measurements->len; i--;)
		if (!((struct measurement *)server->measurements->pdata[i])->info.program)
			orders_forget(server, server->measurements->pdata[i]);
}

void orders_start(struct server *server, struct peer *asker, int file)
{
	struct order *order = read_order(file);

	asker->reply = (struct reply){};
	if (!order)
		asker->reply.error = EINVAL;
	else if (order->config.reach == REACH_PROGRAM)
		asker->reply.error = -visit_program(server, asker, order);
	else if (order->config.reach == REACH_PROCESS)
		asker->reply.error = -measure_process(server, asker, order);
	else
		asker->reply.error = -add_order(server, asker, order);
	g_clear_pointer(&order, g_rc_box_release);
	if (!asker->nr_awaited)
		peer_reply(asker, asker->reply, -1);
}

static bool is_watcher(char *const *sockets, pid_t pid)
{
	g_autofree char *prefix = g_strdup_printf(PMCNODE_MEASURERS "/" PMCNODE_WATCHER_PREFIX "%d.",
						  pid);

	for (; *sockets; sockets++)
		if (g_str_has_prefix(*sockets, prefix))
			return true;
	return false;
}

/* The nearest stat above a program is the one that measures it. */
static bool is_our_descendant(pid_t pid)
{
	g_auto(GStrv) sockets = server_sockets();

	for (int depth = 0; depth < 1000; depth++) {
		pid = task_status(pid, pid, "PPid");
		if (pid == getpid())
			return true;
		if (!pid || is_watcher(sockets, pid))
			break;
	}
	return false;
}

/* Return: whether there is an order for @peer, which then has that. */
static bool find_order(const struct server *server, struct peer *peer)
{
	const struct pmcnode_message *hello = &peer->said.hello;
	struct order *order;

	if (peer->order)
		return peer->order->config.program == hello->id;
	for_each_pointer(order, server->orders)
		if (order->config.reach == REACH_NAME ? !strcmp(order->info.name, hello->name) :
							is_our_descendant(peer->who.pid))
			break;
	if (order && !hello->measurement)
		peer->order = g_rc_box_acquire(order);
	return peer->order;
}

/* A program chooses its own name, so the name alone must not get it counters. */
static bool may_have_order(const struct peer *peer)
{
	return !peer->who.uid || peer->who.uid == geteuid() ||
	       process_in_group(peer->who.pid, GROUP);
}

/* One that came to us has not said which helper it is. Any will do to see its filters. */
static bool find_helper(struct server *server, struct peer *peer)
{
	g_autoptr(GArray) helpers = peer->helper.pid ? NULL : helpers_find(peer->who.pid);

	for (unsigned int i = 0; helpers && i < helpers->len; i++) {
		peer->helper = g_array_index(helpers, struct helper, i);
		g_hash_table_add(server->met, g_strdup(peer->helper.socket));
	}
	return peer->helper.pid;
}

int orders_meet(struct server *server, struct peer *peer)
{
	int err;

	if (!peer->who.pid || !find_order(server, peer) || !find_helper(server, peer))
		return -ESRCH;
	if (peer->order->config.reach == REACH_DESCENDANTS)
		forget_processes(server);
	if (peer->said.hello.measurement)
		return -EALREADY;
	if (server->measurements->len >= MAX_MEASUREMENTS)
		return -EMLINK;
	if (peer->order->config.reach == REACH_NAME && !may_have_order(peer))
		return -ENOTINGROUP;
	peer->measurement = measurement_new(peer->order, &peer->helper, &peer->said, &err);
	if (err)
		return err;
	hold(server, peer->measurement);
	link_start(peer->measurement, g_steal_fd(&peer->fd), server->bell);
	peer->deadline_ns = 0;
	return 0;
}

void orders_finish(struct server *server, struct peer *peer, int error)
{
	struct measurement *m = g_steal_pointer(&peer->measurement);
	struct peer *asker = g_steal_pointer(&peer->asker);
	struct order *order = peer->order;

	/* No one may be there to be told of a failure, so the order counts it. */
	if (order && !error) {
		order->info.nr_measured++;
	} else if (order && error != ESRCH) {
		order->info.nr_failed++;
		order->info.error = error;
	}
	/* A standing order's asker has its answer already. */
	if (asker && !asker->reply.value && error != ESRCH)
		asker->reply = (struct reply){ .error = error, .value = error ? 0 : m->info.id };
	if (asker && !--asker->nr_awaited)
		peer_reply(asker, asker->reply, -1);
	if (m && error)
		g_ptr_array_remove(server->measurements, m);
	fd_close(&peer->fd);
}
