// SPDX-License-Identifier: MIT
/*
 * Giving a profile's samples to a node. Each sample moves the generation on, so
 * every bracket that is open over it closes on the slow path. There it claims
 * the samples taken since it opened. The innermost bracket closes first, and
 * the module gives a sample to its first claim.
 */

#include "internal.h"

/* The bracket opened in the generation @opened. */
__bracket void pmcnode_claim_samples(struct handle *self, const struct snapshot *now,
				     uint64_t opened, uint32_t node)
{
	struct pmcnode_progress *progress = progress_of(self);
	__u64 claim = pmcnode_claim(opened, node & ~PMCNODE_SUSPENDED);
	__u64 count, old, *entry;

	if (opened >= now->state.sampled)
		return;
	/* If a signal handler makes a claim at any point in this, ours comes after it. */
	do {
		count = READ_ONCE(progress->nr_claims);
		entry = &progress->claims[count % PMCNODE_MAX_CLAIMS];
		old = READ_ONCE(*entry);
		pmcnode_barrier();
	} while (READ_ONCE(progress->nr_claims) != count ||
		 !__sync_bool_compare_and_swap(entry, old, claim) ||
		 !__sync_bool_compare_and_swap(&progress->nr_claims, count, count + 1));
}
