// SPDX-License-Identifier: MIT
/* What x86/stubs.S gives the library. A stub leaves its hook in x4, the fifth argument. */

#include "../dpdk/poller.h"

struct hook pmcnode_hooks[NR_HOOKS];

/* A branch to a stub does not order the loads of its hook after that of the pointer. */
static __attribute__((__used__)) void stubs(void)
{
	__asm__(".pushsection .text.stubs, \"ax\"\n"
		".balign 16; .globl pmcnode_stubs; .hidden pmcnode_stubs\n"
		"pmcnode_stubs: .set .Lhook, 0\n"
		".rept %c[count]\n"
		"hint 34; adrp x4, pmcnode_hooks + .Lhook\n"
		"add x4, x4, :lo12:pmcnode_hooks + .Lhook; b 1f\n"
		".set .Lhook, .Lhook + %c[size]\n"
		".endr\n"
		".section pmcnode_text, \"ax\"; .balign 4\n"
		"1: dmb ishld; add x16, x4, %c[enter]; ldar x16, [x16]; br x16\n"
		".popsection"
		: : [count] "i" (NR_HOOKS), [size] "i" (sizeof(struct hook)),
		    [enter] "i" (offsetof(struct hook, enter)));
}

__bracket uint16_t pmcnode_enter_idle(void *a, void *b, void *c, uintptr_t d, struct hook *hook)
{
	return hook->callee.function(a, b, c, d);
}

__bracket uint16_t pmcnode_enter_node(void *a, void *b, void *c, uintptr_t d, struct hook *hook)
{
	return (uint16_t)pmcnode_walker->call[CALL_HOOKED](a, b, c, d, (uintptr_t)hook,
							   pmcnode_walker);
}

enter_fn pmcnode_enter_sampled __attribute__((__alias__("pmcnode_enter_node")));

/* The first step closes the bracket that the last burst left open, and the second the driver's. */
static __bracket __attribute__((__noinline__, __noclone__))
uint16_t burst(void *a, void *b, void *c, uintptr_t d, struct hook *hook, struct poller *poller)
{
	int32_t last = READ_ONCE(poller->packets);
	const struct queue *queue;
	uint16_t packets;

	if (last < 0)
		return pmcnode_burst_aside(a, b, c, d, hook, poller);
	for (;;) {
		uint32_t work = (uint32_t)last & poller->queue->mask;
		uint64_t key;

		pmcnode_step(poller, work ? poller->queue->work : poller->queue->loop, work);
		key = (uintptr_t)a + READ_ONCE(hook->tag);
		queue = poller->table[queue_hash(poller, key)];
		if (queue->key == key)
			break;
		/* Then the bracket opens anew, so that this is in no node. */
		if (!pmcnode_learn_queue(poller, hook, a))
			return pmcnode_burst_aside(a, b, c, d, hook, poller);
	}
	poller->queue = queue;
	WRITE_ONCE(poller->packets, -1);
	packets = hook->callee.function(a, b, c, d);
	WRITE_ONCE(poller->packets, packets);
	pmcnode_step(poller, queue->node, packets);
	return packets;
}

__bracket uint16_t pmcnode_enter_burst(void *a, void *b, void *c, uintptr_t d, struct hook *hook)
{
	return burst(a, b, c, d, hook, pmcnode_poller);
}

static __bracket uint16_t no_driver(void *a, void *b UNUSED, void *c UNUSED, uintptr_t d UNUSED)
{
	return (uint16_t)(uintptr_t)a;
}

__bracket uint16_t pmcnode_empty_burst(void *a, void *b, void *c, uintptr_t d, struct hook *hook,
				       struct poller *poller)
{
	hook->callee.function = no_driver;
	return burst(a, b, c, d, hook, poller);
}
