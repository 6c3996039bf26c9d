// SPDX-License-Identifier: MIT
/*
 * For programs whose call sites were compiled with PMCNODE_BRACKET_LAYOUT 1.
 * Those call the library for any bracket while the gate is open, as long as the
 * countdown that they know stays negative. So each call here is today's own.
 */

#define PMCNODE_PART	__attribute__((__noinline__, __section__("pmcnode_text")))
#include "internal.h"

struct mark_1 {
	int64_t gate;
	uint32_t node;
	uint32_t packets;
} __attribute__((__may_alias__));

struct call_site_1 {
	int64_t skip;
	uint64_t unused[4];
	bracket_fn *begin;
	bracket_fn *end;
	bracket_fn *next;
} __attribute__((__may_alias__));

static_assert(sizeof(struct call_site_1) == offsetof(struct pmcnode_thread, tally), "its room");

__bracket void pmcnode_close_unread(struct pmcnode_thread *self, struct pmcnode_mark *mark,
				    uint32_t node, uint32_t packets)
{
	pmcnode_finish(self, mark, node, packets);
}

__bracket void pmcnode_next_unread(struct pmcnode_thread *self, struct pmcnode_mark *mark,
				   int node, unsigned int packets)
{
	pmcnode_next(self, mark, node, packets);
}

/* Their close has stored its packets over @wide, which tells a tracked mark. */
static __bracket uint32_t take_packets(struct pmcnode_mark *opaque)
{
	uint32_t packets = ((const struct mark_1 *)opaque)->packets;
	struct mark *mark = (struct mark *)opaque;

	mark->offsets.wide = is_tracked(mark) * TRACKED_WIDE;
	return packets;
}

static __bracket void end(struct pmcnode_thread *self, struct pmcnode_mark *mark)
{
	uint32_t packets = take_packets(mark);

	pmcnode_finish(self, mark, mark->node, packets);
}

static __bracket void next(struct pmcnode_thread *self, struct pmcnode_mark *mark)
{
	uint32_t packets = take_packets(mark);

	pmcnode_next(self, mark, (int)mark->node, packets);
}

void pmcnode_serve_layout_1(struct pmcnode_thread *self)
{
	*(struct call_site_1 *)self->layout_1 = (struct call_site_1){
		.skip = -1,
		.begin = pmcnode_reopen,
		.end = end,
		.next = next,
	};
}
