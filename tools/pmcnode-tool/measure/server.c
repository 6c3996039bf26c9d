// SPDX-License-Identifier: GPL-2.0
/* A measurer's socket and its loop. Anyone may connect, so nothing here waits for a peer. */
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "measure/holdings.h"

/* Connections of one user that are still to say what they want. */
#define MAX_STRANGERS	256
#define MAX_PEERS	4096

static void peer_free(struct server *server, struct peer *peer)
{
	struct peer *other;

	for_each_pointer(other, server->peers)
		if (other->asker == peer)
			other->asker = NULL;
	if (peer->borrowed)
		server->search_ns = 0;
	fd_close(&peer->fd);
	introduction_clear(&peer->said);
	g_clear_pointer(&peer->order, g_rc_box_release);
	g_clear_pointer(&peer->listed, g_ptr_array_unref);
	g_free(peer);
}

static void admit(struct server *server)
{
	int fd = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
	unsigned int nr_strangers = 0;
	struct peer *peer, *other;

	if (fd < 0) {
		/* Out of descriptors, with the peer still waiting. */
		if (errno != EAGAIN)
			g_usleep(1000);
		return;
	}
	peer = peer_add(server, fd);
	for_each_pointer(other, server->peers)
		nr_strangers += other->deadline_ns && other->who.uid == peer->who.uid;
	if (nr_strangers > MAX_STRANGERS || server->peers->len > MAX_PEERS)
		orders_finish(server, peer, EAGAIN);
}

/* Takes one message, if there is one. Return: 0, or a negative errno if @peer is done with. */
static int hear(struct server *server, struct peer *peer)
{
	union {
		struct request_message request;
		struct pmcnode_message message;
	} got = {};
	unsigned int nr_files = 1;
	AUTO_FD int file = -1;
	ssize_t size = pmcnode_receive(peer->fd, &got, sizeof(got), &file, &nr_files);
	int done;

	if (size == sizeof(got.request) && got.request.type >= ASK_INFO && !peer->said.threads &&
	    !peer->helper.pid) {
		answer_request(server, peer, &got.request, file);
		return 0;
	}
	if (size == -EAGAIN)
		return 0;
	if (size != sizeof(got.message) || !peer->deadline_ns)
		return -ESRCH;
	done = introduction_add(&peer->said, peer->who.pid, &got.message);
	return done > 0 ? orders_meet(server, peer) : done;
}

/* Return: whether @peer is still wanted. */
static bool serve_peer(struct server *server, struct peer *peer, bool readable)
{
	int error = readable && peer->fd >= 0 ? -hear(server, peer) : 0;

	if (!error && peer->fd >= 0 && peer->deadline_ns && now_ns() > peer->deadline_ns)
		error = ETIMEDOUT;
	if (peer->measurement && !peer->measurement->starting)
		orders_finish(server, peer, peer->measurement->error);
	else if (error && peer->deadline_ns)
		orders_finish(server, peer, error);
	return !error && (peer->fd >= 0 || peer->measurement);
}

static void watch(GArray *files, int fd)
{
	g_array_append_val(files, ((struct pollfd){ .fd = fd, .events = POLLIN }));
}

/* Return: how many peers there were, which come first in @files. */
static unsigned int sleep_until_needed(struct server *server, GArray *files)
{
	uint64_t due = orders_search(server, NULL), now;
	unsigned int nr_peers = server->peers->len;
	const struct peer *peer;
	struct timespec timeout;
	struct measurement *m;

	g_array_set_size(files, 0);
	for_each_pointer(peer, server->peers) {
		watch(files, peer->fd);
		due = MIN(due, peer->deadline_ns ?: UINT64_MAX);
	}
	for_each_pointer(m, server->measurements) {
		uint64_t tick = measurement_tick(m, now_ns());

		if (m->link >= 0)
			watch(files, m->link);
		due = MIN(MIN(due, tick), m->deadline_ns ?: UINT64_MAX);
	}
	watch(files, server->bell);
	watch(files, server->listener);

	now = now_ns();
	due -= MIN(due, now);
	timeout = (struct timespec){ due / NSEC_PER_SEC, due % NSEC_PER_SEC };
	g_mutex_unlock(&server->lock);
	ppoll((void *)files->data, files->len, &timeout, NULL);
	g_mutex_lock(&server->lock);
	return nr_peers;
}

/* Programs are heard first, so a command sees all that one did before the command asked. */
static void serve(struct server *server, const GArray *files, unsigned int nr_peers)
{
	const struct pollfd *polled = (void *)files->data;
	struct measurement *m;
	bool news = false;

	eventfd_read(server->bell, &(eventfd_t){ 0 });
	for_each_pointer(m, server->measurements) {
		link_serve(m);
		news |= !m->info.linked && !m->announced;
		m->announced = !m->info.linked;
	}
	for (unsigned int i = nr_peers; i--;) {
		if (!serve_peer(server, server->peers->pdata[i], polled[i].revents)) {
			peer_free(server, g_ptr_array_remove_index(server->peers, i));
			news = true;
		}
	}
	if (polled[files->len - 1].revents && server->listener >= 0)
		admit(server);
	if (news && server->news >= 0)
		eventfd_write(server->news, 1);
}

static void *run(void *data)
{
	g_autoptr(GArray) files = g_array_new(false, false, sizeof(struct pollfd));
	struct server *server = data;

	/* A rotation request may last only 20 us. */
	prctl(PR_SET_TIMERSLACK, 1);
	g_mutex_lock(&server->lock);
	while (!server->ending)
		serve(server, files, sleep_until_needed(server, files));
	g_mutex_unlock(&server->lock);
	return NULL;
}

char **server_sockets(void)
{
	g_autoptr(GDir) directory = g_dir_open(PMCNODE_MEASURERS, 0, NULL);
	g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
	const char *name;

	while (directory && (name = g_dir_read_name(directory))) {
		g_autofree char *path = g_build_filename(PMCNODE_MEASURERS, name, NULL);

		if (g_str_has_prefix(name, PMCNODE_MEASURER_PREFIX))
			g_strv_builder_add(paths, path);
	}
	return g_strv_builder_end(paths);
}

/* It gets its name once it listens, since a socket that refuses is taken to be left over. */
static bool listen_at(struct server *server)
{
	static const char *const prefixes[] = {
		[SERVER_PLAIN] = PMCNODE_MEASURER_PREFIX,
		[SERVER_WATCHER] = PMCNODE_WATCHER_PREFIX,
		[SERVER_DAEMON] = PMCNODE_DAEMON_PREFIX,
	};
	struct sockaddr_un early = { .sun_family = AF_UNIX };
	uint32_t random = g_random_int();
	bool bound, done;

	g_snprintf(early.sun_path, sizeof(early.sun_path), "%s/.pmcnode.%d.%08x", PMCNODE_MEASURERS,
		   getpid(), random);
	server->path = g_strdup_printf("%s/%s%d.%08x", PMCNODE_MEASURERS, prefixes[server->role],
				       getpid(), random);
	server->listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	bound = !bind(server->listener, (void *)&early, sizeof(early));
	done = bound && !chmod(early.sun_path, 0666) && !listen(server->listener, SOMAXCONN) &&
	       !rename(early.sun_path, server->path);
	if (bound && !done)
		unlink(early.sun_path);
	return done;
}

static void stop_listening(struct server *server)
{
	unlink(server->path);
	fd_close(&server->listener);
}

static void end_measurement(void *m)
{
	link_stop(m, false);
	measurement_free(m);
}

struct server *server_start(enum server_role role, int saved, int news, GError **error)
{
	struct server *server = g_new(struct server, 1);
	sigset_t all, before;

	*server = (struct server){
		.role = role,
		.saved = saved,
		.news = news,
		.bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
		.peers = g_ptr_array_new(),
		.measurements = g_ptr_array_new_with_free_func(end_measurement),
		.orders = g_ptr_array_new_with_free_func(g_rc_box_release),
		.met = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
	};
	if (!listen_at(server) || server->bell < 0) {
		fail(error, "cannot make a socket in %s: %s; programs find their measurer there, so it must be writable",
		     PMCNODE_MEASURERS, g_strerror(errno));
		server_end(server);
		return NULL;
	}
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	server->thread = g_thread_new("measurer", run, server);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return server;
}

const char *server_socket(const struct server *server)
{
	return server->path;
}

bool server_retire(struct server *server)
{
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&server->lock);

	if (server->peers->len > 1 || server->measurements->len || server->orders->len)
		return false;
	stop_listening(server);
	return true;
}

void server_end(struct server *server)
{
	g_mutex_lock(&server->lock);
	stop_listening(server);
	server->ending = true;
	eventfd_write(server->bell, 1);
	g_mutex_unlock(&server->lock);
	g_clear_pointer(&server->thread, g_thread_join);

	while (server->peers->len)
		peer_free(server, g_ptr_array_remove_index(server->peers, 0));
	g_ptr_array_unref(server->orders);
	g_ptr_array_unref(server->measurements);
	g_ptr_array_unref(server->peers);
	g_hash_table_unref(server->met);
	close(server->bell);
	g_free(server->path);
	g_free(server);
}
