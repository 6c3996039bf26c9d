/* SPDX-License-Identifier: MIT */
/*
 * Hooks in a program's own function pointers, as DPDK has them in the nodes of
 * a graph and in the table of its ports. Nothing here knows DPDK's structs:
 * pmcnode-dpdk.h says where the pointers are.
 *
 * A hook is a stub to put in such a pointer, and a struct hook that the stub
 * finds. A worker may be in a stub at any time, and the program may have kept a
 * copy of it. So a hook is never freed, and calls the same function for ever.
 */
#ifndef PMCNODE_HOOK_H
#define PMCNODE_HOOK_H

#define NR_HOOKS	16384
#define STUB_SIZE	16
#define HOOK_SIZE	48

/* A poller finds a queue by this many top bits of a 32-bit hash. */
#define QUEUE_HASH_BITS	12

#ifndef __ASSEMBLER__

#include "internal.h"

struct hook;

typedef uint16_t enter_fn(void *a, void *b, void *c, uintptr_t d, struct hook *hook);

/**
 * struct hook - what one stub does
 * @callee: the function that it stands in for
 * @enter: where it jumps; pmcnode_enter_idle() while it is not in use
 * @tag: for a port; its high half changes whenever the hook is put in
 * @owner: the struct place that has it, or NULL
 * @next: among that place's hooks, or the spare ones
 */
struct hook {
	struct callee callee;
	enter_fn *enter;
	uint64_t tag;
	struct place *owner;
	struct hook *next;
};

static_assert(sizeof(struct hook) == HOOK_SIZE, "stubs.S finds the hooks");

/**
 * struct place - one of the program's function pointers
 * @pointer: its address
 * @hook: the one that was put there and not yet taken out, or NULL
 * @hooks: one for each function that it has held
 */
struct place {
	void **pointer;
	struct hook *hook;
	struct hook *hooks;
};

/**
 * struct hooking - the state of all hooks, under pmcnode_lock_hooks()
 * @graph: the process's; NULL until something is to be hooked
 * @measuring: as the helper thread last said
 * @watching: it was so at the previous check too, so a hook that is not in
 *	      means calls that were missed
 * @has_graph: the program has had a DPDK graph, and so its ports are left alone
 */
struct hooking {
	struct pmcnode *graph;
	bool measuring;
	bool watching;
	bool has_graph;
};

/**
 * struct queue - a receive or transmit queue, as one thread knows it
 * @key: the address of its data, plus its hook's tag
 * @node: rx-P-Q or tx-P-Q
 * @work: the node that follows a burst with packets
 * @loop: the node that follows any other
 * @mask: of the burst's packets that @work gets: all or none
 * @place: the port's function pointer
 * @number: Q
 * @next: among the thread's queues
 */
struct queue {
	uint64_t key;
	int node;
	int work;
	int loop;
	uint32_t mask;
	const struct place *place;
	unsigned int number;
	struct queue *next;
};

/**
 * struct poller - a thread that receives or transmits
 * @packets: of its last burst; negative while it is in one
 * @multiplier: of the hash, chosen so that no two of @queues collide
 * @queue: of its last burst
 * @self: its handle
 * @mark: of the bracket that is always open: @own_mark, but for the probe
 * @own_mark: see there
 * @queues: a list of those that it has used
 * @table: the same by hash; no entry is NULL
 */
struct poller {
	int32_t packets;
	uint32_t multiplier;
	const struct queue *queue;
	struct pmcnode_thread *self;
	struct pmcnode_mark *mark;
	struct pmcnode_mark own_mark;
	struct queue *queues;
	const struct queue *table[];
};

#pragma GCC visibility push(hidden)

#define UNUSED		__attribute__((__unused__))
#define INITIAL_EXEC	__attribute__((__tls_model__("initial-exec")))

/* stubs.S */
extern const char pmcnode_stubs[NR_HOOKS][STUB_SIZE];
enter_fn pmcnode_enter_idle, pmcnode_enter_node, pmcnode_enter_burst;
uint16_t pmcnode_empty_burst(void *a, void *b, void *c, uintptr_t d, struct hook *hook,
			     struct poller *poller);

/* hook.c */
extern struct hook pmcnode_hooks[NR_HOOKS];
extern struct hooking pmcnode_hooking;
int pmcnode_start_hooking(void);
bool pmcnode_lock_hooks(void);
void pmcnode_unlock_hooks(void);
void pmcnode_check_locked(void);
void *pmcnode_unhooked(void *function);
bool pmcnode_is_in(const struct place *place, const void *found);
struct hook *pmcnode_hook_for(struct place *place, void *found);
void pmcnode_put_in(struct place *place, void *found, struct hook *hook, enter_fn *enter);
void pmcnode_take_out(struct place *place, void *found);
void pmcnode_forget_place(struct place *place);

/* hook_graph.c */
extern __thread struct pmcnode_thread *pmcnode_walker INITIAL_EXEC;
unsigned int pmcnode_check_graphs(void);

/* hook_port.c */
void pmcnode_check_ports(void);
bool pmcnode_find_queue(const struct hook *hook, const void *data, struct queue *queue);
void pmcnode_name_nodes(struct queue *queue);

/* poller.c */
extern __thread struct poller *pmcnode_poller INITIAL_EXEC;
extern const struct queue pmcnode_no_queue;
void pmcnode_step(struct poller *poller, int node, unsigned int packets);
bool pmcnode_learn_queue(struct poller *poller, const struct hook *hook, const void *data);
uint16_t pmcnode_burst_aside(void *a, void *b, void *c, uintptr_t d, struct hook *hook,
			     struct poller *poller);

#pragma GCC visibility pop

#endif /* __ASSEMBLER__ */
#endif /* PMCNODE_HOOK_H */
