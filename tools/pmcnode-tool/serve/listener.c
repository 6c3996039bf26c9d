// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <unistd.h>

#include "serve/listener.h"
#include "util/printable.h"

#define BACKLOG	32

struct addrinfo *listener_parse(const char *text, GError **error)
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

int listener_open(const struct addrinfo *address, GError **error)
{
	g_autofree char *name = name_of(address->ai_addr, address->ai_addrlen);
	int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (fd >= 0 && !setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) &&
	    !bind(fd, address->ai_addr, address->ai_addrlen) && !listen(fd, BACKLOG))
		return fd;
	fail(error, "cannot listen on %s: %s; choose another address or port with --listen",
	     name, g_strerror(errno));
	if (fd >= 0)
		close(fd);
	return -1;
}

char *listener_name(int fd)
{
	struct sockaddr_storage address = {};
	socklen_t length = sizeof(address);

	getsockname(fd, (struct sockaddr *)&address, &length);
	return name_of((struct sockaddr *)&address, length);
}
