/* SPDX-License-Identifier: GPL-2.0 */
/* The last measurements of programs that have ended. */
#ifndef PMCNODE_ENDED_H
#define PMCNODE_ENDED_H

#include "measurement.h"

static inline bool outlives_program(const struct measurement *m)
{
	return m && m->config->flags & PMCNODE_START_KEEP;
}

void ended_keep(struct measurement *m, u64 program);
void ended_describe_one(const struct measurement *m, u64 program,
			struct pmcnode_program_info *info);
u32 ended_describe(struct pmcnode_program_info *infos, u32 count, u32 room);
void pmcnode_ended_exit(void);

#endif /* PMCNODE_ENDED_H */
