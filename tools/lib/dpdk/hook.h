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

#include <stdbool.h>
#include <stddef.h>

#include "handle.h"

#define NR_HOOKS	16384
#define STUB_SIZE	16

#define UNUSED		__attribute__((__unused__))
#define INITIAL_EXEC	__attribute__((__tls_model__("initial-exec")))

struct hook;

typedef uint16_t enter_fn(void *a, void *b, void *c, uintptr_t d, struct hook *hook);

/**
 * struct hook - what one stub does
 * @callee: the function that it stands in for
 * @enter: where it jumps; pmcnode_enter_idle() while it is not in use
 * @tag: for a port; its high half changes whenever the hook is put in
 * @tally: for a node, its tally_of()
 * @nr_calls: and its count for pmcnode_favour()
 * @owner: the struct place that has it, or NULL
 * @next: among that place's hooks, or the spare ones
 */
struct hook {
	struct callee callee;
	enter_fn *enter;
	uint64_t tag;
	int64_t tally;
	uint32_t nr_calls;
	struct place *owner;
	struct hook *next;
};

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

#pragma GCC visibility push(hidden)

/* stubs.S */
extern const char pmcnode_stubs[NR_HOOKS][STUB_SIZE];
extern struct hook pmcnode_hooks[NR_HOOKS];
enter_fn pmcnode_enter_idle, pmcnode_enter_node, pmcnode_enter_sampled, pmcnode_enter_burst;

/* The handle for pmcnode_enter_node(). */
extern __thread struct pmcnode_thread *pmcnode_walker INITIAL_EXEC;

/* What pmcnode_enter_sampled() leaves to C. Return: @packets. */
uint16_t pmcnode_count_node(int64_t tally, uint16_t packets);

/* All under pmcnode_lock_hooks(). */
void *pmcnode_unhooked(void *function);
bool pmcnode_is_in(const struct place *place, const void *found);
struct hook *pmcnode_hook_for(struct place *place, void *found);
void pmcnode_put_in(struct place *place, void *found, struct hook *hook, enter_fn *enter);
void pmcnode_take_out(struct place *place, void *found);
void pmcnode_forget_place(struct place *place);

#pragma GCC visibility pop

#endif /* PMCNODE_HOOK_H */
