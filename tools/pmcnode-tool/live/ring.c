// SPDX-License-Identifier: GPL-2.0
/* Reading a thread's ring of spikes, which it may be overwriting as we look. */
#include "live/decode.h"
#include "result/spikes.h"

static const struct pmcnode_ring *ring_of(const struct record_reader *reader)
{
	return (const void *)(reader->buffer + reader->layout.ring);
}

static uint64_t number_at(const struct pmcnode_ring *ring, uint64_t number)
{
	return __atomic_load_n(&ring->spikes[(number - 1) % PMCNODE_NR_SPIKES].number,
			       __ATOMIC_ACQUIRE);
}

uint64_t ring_count(const struct record_reader *reader)
{
	uint64_t count = reader->flags & PMCNODE_WITH_SPIKES ?
			 __atomic_load_n(&ring_of(reader)->count, __ATOMIC_ACQUIRE) : 0;

	/* One that is being written is for the next reading to find. */
	if (count && reader->writing && number_at(ring_of(reader), count) < count)
		count--;
	return MIN(count, INT64_MAX);
}

/* Return: false if it has been overwritten, or was never finished. */
static bool copy_spike(const struct pmcnode_ring *ring, uint64_t number,
		       struct pmcnode_spike *copy)
{
	if (number_at(ring, number) != number)
		return false;
	*copy = ring->spikes[(number - 1) % PMCNODE_NR_SPIKES];
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	return number_at(ring, number) == number;
}

static void decode_counts(const struct record_reader *reader, const struct result *result,
			  const struct pmcnode_spike *from, struct spike *spike)
{
	for (unsigned int i = 0; i < result->parts->len; i++) {
		const struct part *part = result_part(result, i);
		uint64_t count = records_call_part(reader, &from->call, part);

		if (count != NOT_COUNTED)
			spike->call->events[part->event] = count;
	}
	if (reader->software_mask & 1U << PMCNODE_SW_CONTEXT_SWITCHES)
		spike->switches = from->call.software[PMCNODE_SW_CONTEXT_SWITCHES];
	if (reader->software_mask & 1U << PMCNODE_SW_PAGE_FAULTS)
		spike->faults = from->call.software[PMCNODE_SW_PAGE_FAULTS];
}

static void decode_spike(const struct record_reader *reader, const struct result *result,
			 const struct pmcnode_spike *from, struct spike *spike)
{
	__uint128_t began = (uint64_t)(from->call.tsc - from->call.clocks);

	spike->unix_ns = from->tsc_zero_ns + began * NSEC_PER_SEC / MAX(result->tsc_hz, 1);
	spike->partial = from->partial;
	spike->blocked = from->blocked;
	spike->call->clocks = from->call.clocks;
	spike->call->packets = from->call.packets;
	decode_counts(reader, result, from, spike);
}

void ring_read(const struct record_reader *reader, uint64_t cleared, const GArray *names,
	       struct result *result, struct thread *thread)
{
	uint64_t last = MAX(ring_count(reader), cleared);
	uint64_t number = last - MIN(last - cleared, PMCNODE_NR_SPIKES);
	struct pmcnode_spike copy;
	struct spike *spike;

	for (; number < last; number++) {
		if (!copy_spike(ring_of(reader), number + 1, &copy))
			continue;
		/* A node that is newer than @names waits for the next reading too. */
		if (copy.node >= names->len && reader->writing)
			break;
		if (copy.node >= names->len)
			continue;
		spike = result_add_spike(result, thread);
		spike->node = result_string(result,
					    g_array_index(names, struct node_info, copy.node).name);
		spike->number = number + 1 - cleared;
		decode_spike(reader, result, &copy, spike);
	}
	thread->spikes_lost = number - cleared - thread->spikes->len;
}
