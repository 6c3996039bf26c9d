// SPDX-License-Identifier: GPL-2.0
#include <microhttpd.h>
#include <netdb.h>
#include <signal.h>

#include "measure/requests.h"
#include "serve/exposition.h"
#include "serve/scrape.h"
#include "util/printable.h"

#define BACKLOG			32
#define TICK_MS			100

/* Each may hold a whole scrape in memory until it is read. */
#define MAX_CONNECTIONS		16

/*
 * The library only drops a client that is idle, so one that trickles bytes would keep
 * its place for ever. From its start it has so long to ask, and to have read the answer.
 */
#define IDLE_SECONDS		10
#define REQUEST_SECONDS		5
#define ANSWER_SECONDS		60

/* While every place is taken, others may be waiting, so clients get only this. */
#define CROWDED_SECONDS		2

/**
 * struct caller - one connection
 * @fd: its socket
 * @since_ns: when it came, put later by each scrape, which is no client's delay
 * @answered: a scrape has been made for it
 */
struct caller {
	int fd;
	uint64_t since_ns;
	bool answered;
};

/* What the library's callbacks share. */
struct http {
	struct collector *collector;
	GArray *callers;
};

static struct addrinfo *parse_address(const char *text, GError **error)
{
	const struct addrinfo hints = {
		.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV,
		.ai_socktype = SOCK_STREAM,
	};
	const char *colon = strrchr(text, ':');
	const char *port = colon ? colon + 1 : text;
	g_autofree char *copy = g_strndup(text, colon ? colon - text : 0);
	g_autofree char *shown = text_printable(text);
	struct addrinfo *address;
	const char *host = copy;

	if (*copy == '[' && g_str_has_suffix(copy, "]")) {
		copy[strlen(copy) - 1] = '\0';
		host++;
	} else if (!*copy || !strcmp(copy, "localhost")) {
		host = DEFAULT_HOST;
	} else if (strchr(copy, ':')) {
		host = "";
	}
	if (g_ascii_string_to_unsigned(port, 10, 0, UINT16_MAX, NULL, NULL) &&
	    !getaddrinfo(host, port, &hints, &address))
		return address;
	fail_usage(error, "--listen: '%s' is not an address and a port; write it as %s, 0.0.0.0:%s or [::1]:%s",
		   shown, DEFAULT_PORT, DEFAULT_PORT, DEFAULT_PORT);
	return NULL;
}

static char *name_of(const struct sockaddr *address, socklen_t length)
{
	char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";

	getnameinfo(address, length, host, sizeof(host), port, sizeof(port),
		    NI_NUMERICHOST | NI_NUMERICSERV);
	return g_strdup_printf(strchr(host, ':') ? "[%s]:%s" : "%s:%s", host, port);
}

static int listen_on(const char *text, GError **error)
{
	struct addrinfo *address = parse_address(text, error);
	AUTO_FD int fd = -1;

	if (!address)
		return -1;
	fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) ||
	    bind(fd, address->ai_addr, address->ai_addrlen) || listen(fd, BACKLOG)) {
		const char *why = g_strerror(errno);
		g_autofree char *name = name_of(address->ai_addr, address->ai_addrlen);

		fail(error, "cannot listen on %s: %s; choose another address or port with --listen",
		     name, why);
	}
	freeaddrinfo(address);
	return *error ? -1 : g_steal_fd(&fd);
}

static int socket_of(struct MHD_Connection *connection)
{
	return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

static void note_connection(void *data, struct MHD_Connection *connection,
			    void **state G_GNUC_UNUSED, enum MHD_ConnectionNotificationCode code)
{
	struct caller caller = { .fd = socket_of(connection), .since_ns = now_ns() };
	GArray *callers = data;

	for (unsigned int i = callers->len; i--;)
		if (g_array_index(callers, struct caller, i).fd == caller.fd)
			g_array_remove_index(callers, i);
	if (code == MHD_CONNECTION_NOTIFY_STARTED)
		g_array_append_val(callers, caller);
}

static void drop_slow_callers(const GArray *callers)
{
	const struct caller *caller;

	for_each_element(caller, callers) {
		uint64_t seconds = callers->len >= MAX_CONNECTIONS ? CROWDED_SECONDS :
				   caller->answered ? ANSWER_SECONDS : REQUEST_SECONDS;

		if (now_ns() - caller->since_ns > seconds * NSEC_PER_SEC)
			shutdown(caller->fd, SHUT_RDWR);
	}
}

/* Takes over @body. */
static enum MHD_Result respond(struct MHD_Connection *connection, unsigned int status, char *body)
{
	struct MHD_Response *response =
		MHD_create_response_from_buffer_with_free_callback(strlen(body), body, g_free);
	enum MHD_Result queued;

	if (!response) {
		g_free(body);
		return MHD_NO;
	}
	MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, EXPOSITION_TYPE);
	MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
	MHD_add_response_header(response, MHD_HTTP_HEADER_CONNECTION, "close");
	queued = MHD_queue_response(connection, status, response);
	MHD_destroy_response(response);
	return queued;
}

static enum MHD_Result answer(void *data, struct MHD_Connection *connection, const char *url,
			      const char *method, const char *version G_GNUC_UNUSED,
			      const char *upload G_GNUC_UNUSED, size_t *upload_size G_GNUC_UNUSED,
			      void **state G_GNUC_UNUSED)
{
	const struct http *http = data;
	uint64_t began = now_ns();
	struct caller *caller;
	char *metrics;

	if (strcmp(method, MHD_HTTP_METHOD_GET) && strcmp(method, MHD_HTTP_METHOD_HEAD))
		return respond(connection, MHD_HTTP_METHOD_NOT_ALLOWED,
			       g_strdup("Use GET /metrics.\n"));
	if (strcmp(url, "/metrics"))
		return respond(connection, MHD_HTTP_NOT_FOUND,
			       g_strdup("The metrics are at /metrics.\n"));
	metrics = collector_scrape(http->collector);
	for_each_element(caller, http->callers) {
		caller->since_ns += now_ns() - began;
		caller->answered |= caller->fd == socket_of(connection);
	}
	return respond(connection, MHD_HTTP_OK, metrics);
}

bool http_serve(const char *address, struct collector *collector, GError **error)
{
	g_autoptr(GArray) callers = g_array_new(false, false, sizeof(struct caller));
	struct http http = { collector, callers };
	int fd = listen_on(address, error);
	struct sockaddr_storage bound;
	socklen_t length = sizeof(bound);
	g_autofree char *name = NULL;
	struct MHD_Daemon *daemon;
	sigset_t endings;

	if (fd < 0)
		return false;
	getsockname(fd, (struct sockaddr *)&bound, &length);
	name = name_of((struct sockaddr *)&bound, length);
	daemon = MHD_start_daemon(MHD_USE_EPOLL, 0, NULL, NULL, answer, &http,
				  MHD_OPTION_LISTEN_SOCKET, fd,
				  MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS,
				  MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS,
				  MHD_OPTION_NOTIFY_CONNECTION, note_connection, callers,
				  MHD_OPTION_END);
	if (!daemon)
		return fail(error, "cannot start the HTTP server on %s", name);

	sigemptyset(&endings);
	sigaddset(&endings, SIGINT);
	sigaddset(&endings, SIGTERM);
	sigprocmask(SIG_BLOCK, &endings, NULL);
	notice("serving http://%s/metrics", name);
	while (sigtimedwait(&endings, NULL, &(struct timespec){}) < 0) {
		MHD_run_wait(daemon, TICK_MS);
		drop_slow_callers(callers);
	}
	MHD_stop_daemon(daemon);
	return true;
}
