// SPDX-License-Identifier: MIT
/* What comes before a thunk: bringing it up to date, and choosing the samples. */

#include "internal.h"

PMCNODE_INLINE uint32_t call_node(int way, void *a, void *b, void *c, uintptr_t d, uintptr_t e)
{
	if (way == CALL_DIRECT)
		return (uint32_t)((pmcnode_node_fn *)e)(a, b, c);
	return ((const struct callee *)e)->function(a, b, c, d);
}

/* An inert handle is no more than its gate and its call site. */
PMCNODE_INLINE uint64_t again(int way, void *a, void *b, void *c, uintptr_t d, uintptr_t e,
			      struct pmcnode_thread *thread)
{
	struct handle *self = (struct handle *)thread;

	if (!pmcnode_gate(thread) || !pmcnode_begin_slow(self, NULL))
		return call_node(way, a, b, c, d, e);
	return self->fast.thunk[way](a, b, c, d, e, thread);
}

PMCNODE_INLINE uint64_t sampling(int way, void *a, void *b, void *c, uintptr_t d, uintptr_t e,
				 struct pmcnode_thread *self)
{
	struct pmcnode_mark mark;
	uint32_t packets, node;

	if (pmcnode_is_read(self, &mark, pmcnode_gate(self)))
		return (way == CALL_DIRECT ? pmcnode_direct_sample : pmcnode_hooked_sample)
			(a, b, c, d, e, self);
	node = (uint32_t)(way == CALL_DIRECT ? d : (uintptr_t)((const struct callee *)e)->node);
	packets = call_node(way, a, b, c, d, e);
	pmcnode_end(self, &mark, (int)node, packets);
	return packets;
}

__bracket uint64_t pmcnode_direct_again(void *a, void *b, void *c, uintptr_t d, uintptr_t e,
					struct pmcnode_thread *self)
{
	return again(CALL_DIRECT, a, b, c, d, e, self);
}

__bracket uint64_t pmcnode_hooked_again(void *a, void *b, void *c, uintptr_t d, uintptr_t e,
					struct pmcnode_thread *self)
{
	return again(CALL_HOOKED, a, b, c, d, e, self);
}

__bracket uint64_t pmcnode_direct_sampling(void *a, void *b, void *c, uintptr_t d, uintptr_t e,
					   struct pmcnode_thread *self)
{
	return sampling(CALL_DIRECT, a, b, c, d, e, self);
}

__bracket uint64_t pmcnode_hooked_sampling(void *a, void *b, void *c, uintptr_t d, uintptr_t e,
					   struct pmcnode_thread *self)
{
	return sampling(CALL_HOOKED, a, b, c, d, e, self);
}

/* No thunk chains its brackets, so a chained one is the program's own. */
__bracket void pmcnode_probe_call(struct pmcnode_thread *self, struct pmcnode_mark *mark,
				  int node, unsigned int packets, int chain)
{
	if (chain)
		pmcnode_probe(self, mark, node, packets, chain);
	else
		pmcnode_direct_empty(self, mark, node);
}

__bracket void pmcnode_probe_hooked(struct pmcnode_thread *self, struct pmcnode_mark *mark,
				    int node, unsigned int packets, int chain)
{
	if (chain)
		pmcnode_probe(self, mark, node, packets, chain);
	else
		pmcnode_hooked_empty(self, mark, node);
}
