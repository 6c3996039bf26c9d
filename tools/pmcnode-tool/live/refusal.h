/* SPDX-License-Identifier: GPL-2.0 */
/* Why the module would not count, or stopped, and what to do about it. */
#ifndef LIVE_REFUSAL_H
#define LIVE_REFUSAL_H

#include "live/device.h"

/* PMCNODE_START, with a refusal explained. */
bool device_start(struct device *device, struct pmcnode_start *request, GError **error);

/* Appends a clause to @text for each of a thread's PMCNODE_LOST_*. */
void explain_losses(const struct pmcnode_track_info *thread, GString *text);

#endif /* LIVE_REFUSAL_H */
