// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "live/order.h"
#include "live/selection.h"
#include "util/printable.h"

/* The one given in our own PID namespace, or else one from a container. */
static const struct pmcnode_order_info *find_order(const GArray *orders, const char *name)
{
	const struct pmcnode_order_info *found = NULL;

	for (unsigned int i = 0; orders && i < orders->len; i++)
		if (!strcmp(order_at(orders, i)->name, name) && (!found || found->nested))
			found = order_at(orders, i);
	return found;
}

char *device_selection(struct device *device, uint64_t id)
{
	AUTO_RESULT struct result *description = device_description(device, id, NULL);

	return description ? describe_selection(description) : NULL;
}

const char *order_failure(const struct pmcnode_order_info *order)
{
	switch (order->error) {
	case EBUSY:
		return "too few counters were free; see 'pmcnode-tool doctor'";
	case ENXIO:
		return "sysfs had rdpmc at 0; see 'pmcnode-tool doctor'";
	case ENOSPC:
		return "its records would have passed the memory limit; count fewer events";
	default:
		return g_strerror(order->error);
	}
}

bool order_explain_already(struct device *device, const char *name, GError **error)
{
	g_autoptr(GArray) orders = device_orders(device, NULL);
	const struct pmcnode_order_info *order = find_order(orders, name);
	g_autofree char *what = order ? device_selection(device, order->id) : NULL;
	g_autofree char *shown = text_printable(name);

	return fail(error,
		    "there is already a standing order for %s, with %s; end it first with 'pmcnode-tool stop --program %s'",
		    shown, what ?: "other options", shown);
}

static void tell_if_foreign(struct device *device, const struct pmcnode_order_info *order,
			    const struct pmcnode_program_info *program)
{
	g_autofree char *label = NULL, *what = NULL;

	/* Ids only grow, so an older measurement is not the order's. */
	if (!program->running || program->measurement > order->id)
		return;
	label = program_label(program->name, program->pid);
	what = device_selection(device, program->measurement);
	notice("%s is already being measured, with %s, and stays so; the order is for its next run",
	       label, what ?: "other options");
}

void order_tell_gaps(struct device *device, uint64_t id)
{
	g_autoptr(GArray) programs = device_programs(device, NULL);
	g_autoptr(GArray) orders = device_orders(device, NULL);
	g_autoptr(GString) others = g_string_new(NULL);
	const struct pmcnode_order_info *order = NULL;
	g_autofree char *shown = NULL;
	bool any = false;

	for (unsigned int i = 0; orders && i < orders->len; i++)
		if (order_at(orders, i)->id == id)
			order = order_at(orders, i);
	if (!order || !programs)
		return;

	for (unsigned int i = 0; i < programs->len; i++) {
		const struct pmcnode_program_info *program = program_at(programs, i);

		if (strcmp(program->name, order->name)) {
			append_program(others, program);
		} else {
			any = true;
			tell_if_foreign(device, order, program);
		}
	}
	shown = text_printable(order->name);
	if (order->nr_failed)
		notice("the order stands, but a running %s could not be measured: %s", shown,
		       order_failure(order));
	if (!any)
		notice("no program named %s is attached yet, so the order waits for one%s%s",
		       shown, others->len ? "; these are attached: " : "", others->str);
}

bool order_stop(struct device *device, const char *name, GError **error)
{
	g_autoptr(GArray) orders = device_orders(device, error);
	const struct pmcnode_order_info *order = find_order(orders, name);
	g_autofree char *shown = text_printable(name);

	if (order)
		return measurement_stop(device, order->id, error);
	return orders &&
	       fail(error,
		    "there is no standing order for %s; 'pmcnode-tool status' lists them, and 'pmcnode-tool stop -p PID' stops one program's measurement",
		    shown);
}
