/* SPDX-License-Identifier: GPL-2.0 */
/* --pause-watchdog: gaining the counter that the NMI watchdog has on each CPU. */
#ifndef LIVE_WATCHDOG_H
#define LIVE_WATCHDOG_H

#include "live/device.h"

/*
 * Switches it off until no hardware counter is measured any more, whatever
 * becomes of the tool. It cannot come back before watchdog_release(), or
 * before @device is closed.
 */
bool watchdog_pause(struct device *device, GError **error);
void watchdog_release(struct device *device);

/* If measuring has ended, waits for @guardian, if any, to have restored it. */
void watchdog_await(pid_t guardian);

#endif /* LIVE_WATCHDOG_H */
