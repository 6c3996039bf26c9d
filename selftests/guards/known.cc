// SPDX-License-Identifier: GPL-2.0
/* Nodes of known length, under the C++ guard. known.rs does the same in Rust. */

#include <type_traits>

#include <pmcnode.h>

static_assert(!std::is_copy_constructible<pmcnode_scope>::value, "a copy would end twice");
static_assert(!std::is_move_assignable<pmcnode_scope>::value, "so would a move");

#define WORK() __asm__ __volatile__(".rept 1000\n\tnop\n\t.endr")

static void returns_early(pmcnode_thread *self, int node, bool empty)
{
	pmcnode_scope scope(self, node);

	if (empty)
		return;
	scope.set_packets(3);
}

int main()
{
	pmcnode *graph = pmcnode_open("known");
	const int plain = pmcnode_node(graph, "plain"), first = pmcnode_node(graph, "first");
	const int second = pmcnode_node(graph, "second"), inner = pmcnode_node(graph, "inner");
	const int outer = pmcnode_node(graph, "outer"), early = pmcnode_node(graph, "early");
	const int unwound = pmcnode_node(graph, "unwound");
	pmcnode_thread *self = pmcnode_attach(graph, "main");

	for (int i = 0; i < 100; i++) {
		{
			pmcnode_scope scope(self, plain, 1);

			WORK();
		}
		{
			pmcnode_scope scope(self, first, 2);

			WORK();
			scope.next(second);
			WORK();
			scope.set_packets(4);
		}
		{
			pmcnode_scope around(self, outer, 5), within(self, inner, 6);

			WORK();
		}
		returns_early(self, early, i % 4);
	}
	try {
		pmcnode_scope scope(self, unwound, 7);

		throw 1;
	} catch (int) {
	}
	pmcnode_detach(self);
	pmcnode_close(graph);
}
