/* SPDX-License-Identifier: GPL-2.0 */
/* Standing orders: watches that go by a program's name, and outlive their file. */
#ifndef PMCNODE_ORDER_H
#define PMCNODE_ORDER_H

#include "measurement.h"

/**
 * struct order - a request to measure each program of one name
 * @ref: held by the list of orders, and by whoever is carrying it out
 * @id: for operators
 * @config: held. Its starter's PID namespace is as far as the order reaches.
 * @name: of the programs
 * @node: in the list of orders, while it stands. This and all below is under
 *	  one spinlock that all orders share.
 * @nr_measured: programs that it has started to measure
 * @nr_failed: and those that it could not
 * @error: why not, the last time
 */
struct order {
	struct kref ref;
	u64 id;
	struct config *config;
	char name[PMCNODE_NAME_SIZE];

	struct list_head node;
	u64 nr_measured;
	u64 nr_failed;
	int error;
};

void order_put(struct order *order);
void pmcnode_orders_exit(void);

/* For an operator. Those that return an order return a reference to it. */
struct order *order_place(struct config *config, struct pmcnode_start *cmd);
struct order *order_find(u64 id);
void order_withdraw(struct order *order);
u32 orders_describe(struct pmcnode_order_info *infos, u32 room);

/* For a program, which holds its own mutex. */
bool order_stands(const struct order *order);
bool order_covers(const struct order *order, const struct graph *graph);
struct order *order_for(const struct graph *graph);
struct measurement *order_carry_out(struct order *order, struct graph *graph,
				    struct list_head *threads);

#endif /* PMCNODE_ORDER_H */
