/* SPDX-License-Identifier: GPL-2.0 */
/* From a sampler's log to its thread's profile. */
#ifndef PMCNODE_CLAIMS_H
#define PMCNODE_CLAIMS_H

#include "graph.h"
#include "objects.h"
#include "sampler.h"

/* All under the measurement's mutex, and for any context, profiled or not. */
void claims_collect(struct thread_context *ctx, struct objects *objects,
		    const struct graph *graph);
void claims_close(struct thread_context *ctx, struct objects *objects,
		  const struct graph *graph);
void claims_clear(struct thread_context *ctx);

#endif /* PMCNODE_CLAIMS_H */
