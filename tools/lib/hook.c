// SPDX-License-Identifier: MIT
/* Putting hooks in and taking them out, and when to. */

#include <errno.h>
#include <stdlib.h>

#include "hook.h"

/* While measuring, how often to see that the hooks are in: less often with many. */
#define CHECK_MS	10
#define NODES_PER_MS	20

struct hook pmcnode_hooks[NR_HOOKS];
struct hooking pmcnode_hooking;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool in_child;
static int start_error;
static unsigned int nr_hooks, nr_nodes;
static struct hook *spare;

/* Return: false in the child of a fork, whose DPDK memory is its parent's. */
bool pmcnode_lock_hooks(void)
{
	return !in_child && !pthread_mutex_lock(&lock);
}

void pmcnode_unlock_hooks(void)
{
	pthread_mutex_unlock(&lock);
}

static void *stub_of(const struct hook *hook)
{
	return (void *)(uintptr_t)pmcnode_stubs[hook - pmcnode_hooks];
}

/* The program's own function, given either that or a stub. */
void *pmcnode_unhooked(void *function)
{
	uintptr_t index = ((uintptr_t)function - (uintptr_t)pmcnode_stubs) / STUB_SIZE;

	return index < NR_HOOKS ? pmcnode_hooks[index].callee.function : function;
}

/* Here and below, @found is what the place's pointer was just seen to hold. */
bool pmcnode_is_in(const struct place *place, const void *found)
{
	return place->hook && found == stub_of(place->hook);
}

static struct hook **link_for(struct hook **link, const void *function)
{
	while (*link && (*link)->callee.function != function)
		link = &(*link)->next;
	return link;
}

/* Return: NULL if there are none left. */
struct hook *pmcnode_hook_for(struct place *place, void *found)
{
	void *function = pmcnode_unhooked(found);
	struct hook *hook = *link_for(&place->hooks, function), **link;

	if (hook)
		return hook;
	link = link_for(&spare, function);
	hook = *link;
	if (hook) {
		*link = hook->next;
	} else if (nr_hooks < NR_HOOKS) {
		hook = &pmcnode_hooks[nr_hooks++];
		hook->callee.function = function;
		hook->enter = pmcnode_enter_idle;
		hook->tag = nr_hooks;
	} else {
		return NULL;
	}
	/* So that no worker takes the page fault. */
	READ_ONCE(*(const char *)stub_of(hook));
	hook->owner = place;
	hook->next = place->hooks;
	place->hooks = hook;
	return hook;
}

/*
 * A program may have replaced the hook by a function that calls it. That call
 * must not count a second time.
 */
static void retire(struct place *place)
{
	if (place->hook)
		WRITE_ONCE(place->hook->enter, pmcnode_enter_idle);
	place->hook = NULL;
}

/* If the program has changed the pointer since, its change stands. */
static void swap(struct place *place, void *found, void *wanted)
{
	if (found != wanted)
		__atomic_compare_exchange_n(place->pointer, &found, wanted, false,
					    __ATOMIC_RELEASE, __ATOMIC_RELAXED);
}

void pmcnode_put_in(struct place *place, void *found, struct hook *hook, enter_fn *enter)
{
	if (place->hook != hook)
		retire(place);
	place->hook = hook;
	/* Workers read this cache line all the time. */
	if (hook->enter != enter)
		__atomic_store_n(&hook->enter, enter, __ATOMIC_RELEASE);
	swap(place, found, stub_of(hook));
}

void pmcnode_take_out(struct place *place, void *found)
{
	retire(place);
	swap(place, found, pmcnode_unhooked(found));
}

/* The pointer's memory is gone. */
void pmcnode_forget_place(struct place *place)
{
	retire(place);
	while (place->hooks) {
		struct hook *hook = place->hooks;

		place->hooks = hook->next;
		hook->owner = NULL;
		hook->next = spare;
		spare = hook;
	}
}

void pmcnode_check_locked(void)
{
	WRITE_ONCE(nr_nodes, pmcnode_check_graphs());
	pmcnode_check_ports();
	pmcnode_hooking.watching = pmcnode_hooking.measuring;
}

static unsigned int on_news(void *arg UNUSED, int measuring)
{
	if (!pmcnode_lock_hooks())
		return 0;
	pmcnode_hooking.measuring = measuring;
	pmcnode_check_locked();
	pmcnode_unlock_hooks();
	return measuring ? CHECK_MS + READ_ONCE(nr_nodes) / NODES_PER_MS : 0;
}

/* A short program may end before the helper has seen that calls were missed. */
static void check_at_exit(void)
{
	if (!pmcnode_lock_hooks())
		return;
	if (pmcnode_hooking.measuring)
		pmcnode_check_locked();
	pmcnode_unlock_hooks();
}

static void note_fork(void)
{
	in_child = true;
}

static void start(void)
{
	pmcnode_hooking.graph = pmcnode_open("dpdk");
	pthread_atfork(NULL, NULL, note_fork);
	atexit(check_at_exit);
	start_error = pmcnode_subscribe(pmcnode_hooking.graph, on_news, NULL);
}

/* Return: 0 with the lock held, or why nothing can ever be measured. */
int pmcnode_start_hooking(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, start);
	return start_error ?: pmcnode_lock_hooks() ? 0 : -ECHILD;
}
