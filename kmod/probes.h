/* SPDX-License-Identifier: GPL-2.0 */
/* The tracepoints that we listen to, while anything is measured. */
#ifndef PMCNODE_PROBES_H
#define PMCNODE_PROBES_H

#include "config.h"

int pmcnode_probes_init(void);
void pmcnode_probes_exit(void);

int probes_get(const struct config *config);
void probes_put(const struct config *config);
u32 probes_nr_counting(void);

#endif /* PMCNODE_PROBES_H */
