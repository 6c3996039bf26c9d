/* SPDX-License-Identifier: GPL-2.0 */
/* What was meant by a name that this machine does not have as it was typed. */
#ifndef EVENTS_UNKNOWN_NAME_H
#define EVENTS_UNKNOWN_NAME_H

#include "events/names.h"

/*
 * For a vendor's event with no unit mask, sets @whole to its name with the only
 * mask, or the one that covers the rest. Fails with the masks if there is a
 * choice to make, and leaves @whole alone for any other name.
 */
bool add_unit_mask(const struct names *names, const struct event_spec *spec, char **whole,
		   GError **error);

/* Fails with a usage error, and what else to try. */
bool unknown_event(const struct names *names, const struct event_spec *spec, GError **error);

#endif /* EVENTS_UNKNOWN_NAME_H */
