/* SPDX-License-Identifier: GPL-2.0 */
/* Standing orders: measuring each program of a name, now and later. */
#ifndef LIVE_ORDER_H
#define LIVE_ORDER_H

#include "live/device.h"

static inline const struct pmcnode_order_info *order_at(const GArray *orders, unsigned int index)
{
	return &g_array_index(orders, struct pmcnode_order_info, index);
}

/* Every order that stands, as struct pmcnode_order_info. */
static inline GArray *device_orders(struct device *device, GError **error)
{
	return device_list(device, PMCNODE_LIST_ORDERS, 0, error);
}

static inline bool is_by_order(const struct pmcnode_measurement *info)
{
	return info->out_flags & PMCNODE_START_WATCH && info->out_flags & PMCNODE_START_PERSIST;
}

/* What an order or a measurement counts, as options; or NULL if it has gone. Free it. */
char *device_selection(struct device *device, uint64_t id);

/* Why an order could not measure the last program that it failed on. */
const char *order_failure(const struct pmcnode_order_info *order);

/* Sets @error to say what the order for @name that is in the way counts. */
bool order_explain_already(struct device *device, const char *name, GError **error);

/* Says what a new order is not measuring, where its giver would expect it to. */
void order_tell_gaps(struct device *device, uint64_t id);

/* Withdraws the order for @name, and stops the measurements that it started. */
bool order_stop(struct device *device, const char *name, GError **error);

#endif /* LIVE_ORDER_H */
