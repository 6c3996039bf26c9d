// SPDX-License-Identifier: MIT
/*
 * The helper thread. It waits for the module to be loaded, and then for
 * measurements to start and stop, and tells the graph's subscribers. It runs
 * from the first pmcnode_subscribe() to the last pmcnode_unsubscribe().
 */

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <time.h>
#include <unistd.h>

#include "internal.h"

/* How often to look for the module, and for workers that have moved. */
#define CONNECT_MS	100
#define PLACE_MS	1000

#define NEVER		UINT64_MAX

/* In place of an id, from a module that cannot tell when it measures. */
#define ALWAYS		UINT64_MAX

/**
 * struct subscriber - one pmcnode_subscribe()
 * @next: in the helper's list
 * @function: to call
 * @arg: for it
 * @measurement: the one that it was last told of, or 0
 * @due_ms: when it wants to be called again, or NEVER
 */
struct subscriber {
	struct subscriber *next;
	pmcnode_subscriber_fn *function;
	void *arg;
	uint64_t measurement;
	uint64_t due_ms;
};

static uint64_t now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

static uint64_t earlier(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static void call(struct helper *helper, struct subscriber *subscriber)
{
	unsigned int wait = subscriber->function(subscriber->arg, helper->measurement != 0);

	subscriber->measurement = helper->measurement;
	subscriber->due_ms = wait ? now_ms() + wait : NEVER;
}

/* Return: whether the module had news. */
static bool read_news(struct pmcnode *graph)
{
	struct pollfd device = { .fd = READ_ONCE(graph->fd), .events = POLLIN };
	struct helper *helper = &graph->helper;

	if (helper->measurement == ALWAYS || poll(&device, 1, 0) <= 0)
		return false;
	if (read(device.fd, &helper->measurement, sizeof(helper->measurement)) < 0)
		helper->measurement = errno == EINVAL ? ALWAYS : 0;
	return true;
}

/* Return: when the next call is due. */
static uint64_t call_subscribers(struct helper *helper, bool all)
{
	uint64_t due = NEVER;

	for (struct subscriber *each = helper->subscribers; each; each = each->next) {
		if (all || each->measurement != helper->measurement || each->due_ms <= now_ms())
			call(helper, each);
		due = earlier(due, each->due_ms);
	}
	return due;
}

/* Return: false if the program has closed our files behind our back. */
static bool sleep_until(struct helper *helper, int device, uint64_t due)
{
	struct pollfd files[] = {
		{ .fd = helper->wake, .events = POLLIN },
		{ .fd = device, .events = POLLIN },
	};
	uint64_t now = now_ms();
	eventfd_t count;

	poll(files, 2, due == NEVER ? -1 : due > now ? (int)earlier(due - now, INT_MAX) : 0);
	if (files[0].revents & POLLIN)
		eventfd_read(helper->wake, &count);
	return !((files[0].revents | files[1].revents) & (POLLNVAL | POLLERR | POLLHUP));
}

static void *run(void *arg)
{
	struct pmcnode *graph = arg;
	struct helper *helper = &graph->helper;
	uint64_t due, placed_ms = 0;
	int device;

	/* Its creator may be a real-time worker. */
	pthread_setschedparam(pthread_self(), SCHED_OTHER, &(struct sched_param){});
	pthread_setname_np(pthread_self(), "pmcnode");
	WRITE_ONCE(helper->tid, gettid());
	do {
		bool connected;

		pthread_mutex_lock(&helper->calls);
		if (!helper->subscribers) {
			pthread_mutex_unlock(&helper->calls);
			break;
		}
		connected = pmcnode_connect_late(graph);
		if (read_news(graph) || now_ms() - placed_ms >= PLACE_MS) {
			pmcnode_lock();
			pmcnode_place_helper(graph);
			pmcnode_unlock();
			placed_ms = now_ms();
		}
		due = call_subscribers(helper, connected);
		device = helper->measurement == ALWAYS ? -1 : READ_ONCE(graph->fd);
		pthread_mutex_unlock(&helper->calls);

		if (READ_ONCE(graph->waiting))
			due = earlier(due, now_ms() + CONNECT_MS);
	} while (sleep_until(helper, device, due));

	pmcnode_lock();
	helper->placeable = false;
	pmcnode_unlock();
	return NULL;
}

static int start_helper(struct pmcnode *graph)
{
	struct helper *helper = &graph->helper;
	sigset_t all, before;
	int err;

	helper->wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (helper->wake < 0)
		return -errno;

	/* The thread begins by waiting for the lock, so it is placed before it works. */
	pmcnode_lock();
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	err = -pthread_create(&helper->thread, NULL, run, graph);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (err) {
		close(helper->wake);
	} else {
		sched_getaffinity(0, sizeof(helper->home), &helper->home);
		helper->placeable = true;
		pmcnode_place_helper(graph);
		graph->references++;
		pmcnode_mark_waiting(graph);
	}
	pmcnode_unlock();
	return err;
}

static int subscribe(struct pmcnode *graph, struct subscriber *subscriber)
{
	struct helper *helper = &graph->helper;
	int err = 0;

	pthread_mutex_lock(&helper->calls);
	if (!helper->subscribers) {
		pmcnode_connect_late(graph);
		err = start_helper(graph);
	}
	if (!err) {
		subscriber->next = helper->subscribers;
		helper->subscribers = subscriber;
		read_news(graph);
		call(helper, subscriber);
		eventfd_write(helper->wake, 1);
	}
	pthread_mutex_unlock(&helper->calls);
	return err;
}

int pmcnode_subscribe(struct pmcnode *graph, pmcnode_subscriber_fn *function, void *arg)
{
	struct subscriber *subscriber;
	int cancel_state, err;

	if (!function)
		return -EINVAL;
	pmcnode_lock();
	err = graph->fd >= 0 || graph->waiting ? 0 : graph->error;
	pmcnode_unlock();
	if (err)
		return err;
	subscriber = malloc(sizeof(*subscriber));
	if (!subscriber)
		return -ENOMEM;
	*subscriber = (struct subscriber){ .function = function, .arg = arg };

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	pthread_mutex_lock(&graph->helper.setup);
	err = subscribe(graph, subscriber);
	pthread_mutex_unlock(&graph->helper.setup);
	pthread_setcancelstate(cancel_state, NULL);
	if (err)
		free(subscriber);
	return err;
}

/* Return: true if it was the last. */
static bool remove_subscriber(struct helper *helper, pmcnode_subscriber_fn *function, void *arg)
{
	struct subscriber **link = &helper->subscribers, *found;

	pthread_mutex_lock(&helper->calls);
	while (*link && ((*link)->function != function || (*link)->arg != arg))
		link = &(*link)->next;
	found = *link;
	if (found) {
		*link = found->next;
		if (found->measurement)
			function(arg, 0);
	}
	pthread_mutex_unlock(&helper->calls);
	if (!found)
		return false;
	free(found);
	return !helper->subscribers;
}

void pmcnode_unsubscribe(struct pmcnode *graph, pmcnode_subscriber_fn *function, void *arg)
{
	struct helper *helper = &graph->helper;
	int cancel_state;
	bool last;

	/* The child of a fork has no helper, and its locks may be held for ever. */
	if (pmcnode_error(graph) == -ECHILD)
		return;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	pthread_mutex_lock(&helper->setup);
	last = remove_subscriber(helper, function, arg);
	if (last) {
		eventfd_write(helper->wake, 1);
		pthread_join(helper->thread, NULL);
		close(helper->wake);
	}
	pthread_mutex_unlock(&helper->setup);
	if (last) {
		pmcnode_lock();
		pmcnode_mark_waiting(graph);
		pmcnode_release(graph);
		pmcnode_unlock();
	}
	pthread_setcancelstate(cancel_state, NULL);
}
