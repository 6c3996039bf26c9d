/* SPDX-License-Identifier: GPL-2.0 */
/* Trying the counters out, for doctor and its self-test. */
#ifndef DOCTOR_PROBE_H
#define DOCTOR_PROBE_H

#include "live/device.h"

/* The clocks that rdpmc takes for counter @index; 0 if it faults, -1 if unknown. */
double probe_rdpmc(struct device *device, uint32_t index);

#endif /* DOCTOR_PROBE_H */
