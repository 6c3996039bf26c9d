// SPDX-License-Identifier: MIT
/* The process's graph: its link to the module, and the names of its nodes. */

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <search.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "internal.h"

struct graph_node {
	struct graph_node *next;
	int id;
	char name[PMCNODE_NAME_SIZE];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static sigset_t holder_mask;
static int holder_cancel_state;

static struct pmcnode *current;

/* For when there cannot be a graph. These are never freed. */
static struct pmcnode no_memory = { .fd = -1, .error = -ENOMEM };
static struct pmcnode mismatch = { .fd = -1, .error = -EPROTO };

/*
 * The holder of the lock takes no signal and cannot be cancelled, since a
 * siglongjmp() or a cancellation would leave it held for ever.
 */
void pmcnode_lock(void)
{
	static const int faults[] = { SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP };
	sigset_t blocked, mask;
	int cancel_state;

	sigfillset(&blocked);
	for (size_t i = 0; i < sizeof(faults) / sizeof(*faults); i++)
		sigdelset(&blocked, faults[i]);
	pthread_sigmask(SIG_BLOCK, &blocked, &mask);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	pthread_mutex_lock(&lock);
	holder_mask = mask;
	holder_cancel_state = cancel_state;
}

void pmcnode_unlock(void)
{
	int cancel_state = holder_cancel_state;
	sigset_t mask = holder_mask;

	pthread_mutex_unlock(&lock);
	pthread_setcancelstate(cancel_state, NULL);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

/* The module has made the child's brackets inert; it may open a new graph. */
static void disown_in_child(void)
{
	if (current) {
		if (current->fd >= 0)
			close(current->fd);
		if (current->helper.placeable)
			close(current->helper.wake);
		current->fd = -1;
		current->error = -ECHILD;
		current->helper.placeable = false;
		current->waiting = false;
		pmcnode_mark_waiting(current);
	}
	current = NULL;
	pmcnode_unlock();
}

static void watch_forks(void)
{
	pthread_atfork(pmcnode_lock, pmcnode_unlock, disown_in_child);
}

static void say_mismatch(const char *ours, const char *theirs)
{
	fprintf(stderr,
		"pmcnode: %s and %s are from releases that do not match, so this program cannot be measured; build it against the pmcnode that is installed\n",
		ours, theirs);
}

bool pmcnode_layout_matches(unsigned int layout)
{
	bool known = layout == PMCNODE_BRACKET_LAYOUT || layout == 1;

	if (!known)
		say_mismatch("pmcnode.h", "libpmcnode");
	return known;
}

static int map_slots(struct pmcnode *graph)
{
	struct pmcnode_info info = { .size = sizeof(info) };
	void *slots;

	if (ioctl(graph->fd, PMCNODE_GET_INFO, &info))
		return -errno;
	if (info.out_layout != PMCNODE_LAYOUT) {
		say_mismatch("libpmcnode", "pmcnode.ko");
		return -EPROTO;
	}
	graph->slots_size = info.out_nr_cpus * sizeof(struct pmcnode_slot);
	slots = mmap(NULL, graph->slots_size, PROT_READ, MAP_SHARED, graph->fd,
		     PMCNODE_OFF_SLOTS);
	if (slots == MAP_FAILED)
		return -errno;
	graph->slots = slots;
	return 0;
}

static void disconnect(struct pmcnode *graph)
{
	if (graph->slots)
		munmap(graph->slots, graph->slots_size);
	if (graph->fd >= 0)
		close(graph->fd);
	graph->slots = NULL;
	graph->fd = -1;
}

/*
 * The module cannot list a program that has not reached it. So such a program
 * has a mapping whose name, in /proc/PID/maps, says whether it will try again.
 */
void pmcnode_mark_waiting(struct pmcnode *graph)
{
	void *marker;
	int fd;

	if (graph->marker)
		munmap(graph->marker, PMCNODE_PAGE_SIZE);
	graph->marker = NULL;
	if (!graph->waiting)
		return;
	fd = memfd_create(graph->helper.placeable ? "pmcnode-waiting" : "pmcnode-inert",
			  MFD_CLOEXEC);
	if (fd < 0)
		return;
	marker = mmap(NULL, PMCNODE_PAGE_SIZE, PROT_NONE, MAP_PRIVATE, fd, 0);
	if (marker != MAP_FAILED)
		graph->marker = marker;
	close(fd);
}

static int register_node(const struct pmcnode *graph, const struct graph_node *node)
{
	struct pmcnode_add_node add = { .size = sizeof(add) };

	memcpy(add.name, node->name, sizeof(add.name));
	return ioctl(graph->fd, PMCNODE_ADD_NODE, &add) ? -errno : 0;
}

static int connect_to_module(struct pmcnode *graph)
{
	struct pmcnode_register reg = {
		.size = sizeof(reg),
		.layout = PMCNODE_LAYOUT,
	};
	int err;

	graph->fd = open(PMCNODE_DEVICE, O_RDWR | O_CLOEXEC);
	graph->waiting = graph->fd < 0;
	if (graph->fd < 0)
		return -errno;
	err = map_slots(graph);
	if (!err) {
		reg.slots = (uintptr_t)graph->slots;
		memcpy(reg.name, graph->name, sizeof(reg.name));
		if (ioctl(graph->fd, PMCNODE_REGISTER, &reg))
			err = -errno;
	}
	for (const struct graph_node *node = graph->first; node && !err; node = node->next)
		err = register_node(graph, node);
	if (err)
		disconnect(graph);
	return err;
}

/* Return: true if the graph was waiting for the module, and now has it. */
bool pmcnode_connect_late(struct pmcnode *graph)
{
	bool connected = false;

	pmcnode_lock();
	if (graph->waiting) {
		WRITE_ONCE(graph->error, connect_to_module(graph));
		connected = !graph->error;
		if (connected)
			pmcnode_connect_threads(graph);
		if (!graph->waiting)
			pmcnode_mark_waiting(graph);
	}
	pmcnode_unlock();
	return connected;
}

static struct pmcnode *find_graph(const char *name, unsigned int layout)
{
	if (!pmcnode_layout_matches(layout))
		return &mismatch;
	if (current)
		return current;
	current = calloc(1, sizeof(*current));
	if (!current)
		return &no_memory;
	pthread_mutex_init(&current->helper.setup, NULL);
	pthread_mutex_init(&current->helper.calls, NULL);
	snprintf(current->name, sizeof(current->name), "%s", name && *name ? name : "program");
	current->error = connect_to_module(current);
	pmcnode_mark_waiting(current);
	return current;
}

struct pmcnode *pmcnode_open_layout(const char *name, unsigned int layout)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct pmcnode *graph;

	pthread_once(&once, watch_forks);
	pmcnode_lock();
	graph = find_graph(name, layout);
	graph->references++;
	pmcnode_unlock();
	return graph;
}

/* Drop a reference, under the lock. */
void pmcnode_release(struct pmcnode *graph)
{
	if (--graph->references || graph == &no_memory || graph == &mismatch)
		return;
	if (graph == current)
		current = NULL;
	disconnect(graph);
	graph->waiting = false;
	pmcnode_mark_waiting(graph);
	tdestroy(graph->nodes, free);
	free(graph);
}

void pmcnode_close(struct pmcnode *graph)
{
	if (!graph)
		return;
	pmcnode_lock();
	pmcnode_release(graph);
	pmcnode_unlock();
}

int pmcnode_error(const struct pmcnode *graph)
{
	return READ_ONCE(graph->error);
}

void pmcnode_missed(struct pmcnode *graph, int node)
{
	struct pmcnode_missed missed = { .size = sizeof(missed), .node = (uint32_t)node };

	pmcnode_lock();
	if (graph->fd >= 0)
		ioctl(graph->fd, PMCNODE_MISSED, &missed);
	pmcnode_unlock();
}

static int compare_nodes(const void *a, const void *b)
{
	return strcmp(((const struct graph_node *)a)->name,
		      ((const struct graph_node *)b)->name);
}

static int add_node(struct pmcnode *graph, const struct graph_node *key)
{
	struct graph_node *node;
	int err;

	if (graph->nr_nodes == PMCNODE_MAX_NODES)
		return -ENOSPC;
	node = malloc(sizeof(*node));
	if (!node)
		return -ENOMEM;
	*node = *key;
	if (!tsearch(node, &graph->nodes, compare_nodes)) {
		free(node);
		return -ENOMEM;
	}

	err = graph->fd >= 0 ? register_node(graph, node) : 0;
	if (err) {
		tdelete(node, &graph->nodes, compare_nodes);
		free(node);
		return err;
	}
	*(graph->last ? &graph->last->next : &graph->first) = node;
	graph->last = node;
	node->id = (int)graph->nr_nodes;
	WRITE_ONCE(graph->nr_nodes, graph->nr_nodes + 1);
	return node->id;
}

int pmcnode_node(struct pmcnode *graph, const char *name)
{
	struct graph_node key = {}, **found;
	int id;

	if (!name || !*name)
		return -EINVAL;
	if (!memccpy(key.name, name, 0, sizeof(key.name)))
		return -ENAMETOOLONG;

	pmcnode_lock();
	found = tfind(&key, &graph->nodes, compare_nodes);
	id = found ? (*found)->id : add_node(graph, &key);
	pmcnode_unlock();
	return id;
}
