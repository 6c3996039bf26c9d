/* SPDX-License-Identifier: GPL-2.0 */
/*
 * When a thread's event sets rotate, and to which. This is only arithmetic, so
 * that selftests/lib can run it against simulated loads. The caller gives the
 * time and the random numbers. Documentation/design.md says why it is unbiased.
 */
#ifndef PMCNODE_TURNS_H
#define PMCNODE_TURNS_H

#include "../uapi/pmcnode.h"

/* A rotation request lasts for this part of a time slice, or at least so long. */
#define REQUEST_SHARE		64
#define MIN_REQUEST_NS		20000ULL

/* The longest that the sets wait for a bracket, and at first for one with inner ones. */
#define MAX_WAIT_NS		10000000000ULL
#define FIRST_OUTER_WAIT_NS	1000000000ULL

/* So few tries say nothing of a thread. */
#define MIN_TRIES		8

/**
 * struct turns - one thread's rotation
 * @slice: picks the event set, modulo their number
 * @left: time slices until the end of this round of the sets
 * @tries: ends of a request after the event set's first bracket
 * @blocked: those of them at which one was still open
 * @closed: &pmcnode_progress.closed, when last seen
 * @since_ns: when the present wait began, or 0
 * @outer_wait_ns: how long to wait for a bracket with inner ones
 */
struct turns {
	__u32 slice;
	__u32 left;
	__u64 tries;
	__u64 blocked;
	__u64 closed;
	__u64 since_ns;
	__u64 outer_wait_ns;
};

static inline __u64 turns_request_ns(__u64 period_ns)
{
	return period_ns / REQUEST_SHARE > MIN_REQUEST_NS ? period_ns / REQUEST_SHARE :
							    MIN_REQUEST_NS;
}

/* From half to one and a half periods, so that requests keep step with no load. */
static inline __u64 turns_pause_ns(__u64 period_ns, __u32 random)
{
	return period_ns / 2 + (period_ns >> 8) * (random & 0xff) - turns_request_ns(period_ns);
}

/* Each round has every set once, and begins with any. */
static inline void turns_next(struct turns *turns, __u32 nr_sets, __u32 random)
{
	if (!turns->left) {
		turns->slice = random >> 1;
		turns->left = nr_sets;
	}
	turns->slice++;
	turns->left--;
	turns->since_ns = 0;
}

static inline void turns_start(struct turns *turns, __u32 nr_sets, __u32 random)
{
	*turns = (struct turns){ .outer_wait_ns = FIRST_OUTER_WAIT_NS };
	turns_next(turns, nr_sets, random);
}

static inline bool turns_waited(struct turns *turns, __u64 now_ns, __u64 most_ns)
{
	if (!turns->since_ns)
		turns->since_ns = now_ns;
	return now_ns - turns->since_ns >= most_ns;
}

/**
 * turns_may_rotate() - decide, as a rotation request ends
 * @turns: the thread's
 * @entered: it has opened a bracket with this event set
 * @open: its &pmcnode_progress.open
 * @closed: its &pmcnode_progress.closed
 * @now_ns: monotonic
 *
 * Return: whether to change the set, at the cost of any bracket that is open.
 */
static inline bool turns_may_rotate(struct turns *turns, bool entered, __u64 open, __u64 closed,
				    __u64 now_ns)
{
	if (!entered)
		return turns_waited(turns, now_ns, MAX_WAIT_NS);
	turns->tries++;
	if (!open || open & PMCNODE_OPEN_FREE)
		return true;

	turns->blocked++;
	if (turns->closed != closed)
		turns->since_ns = 0;
	turns->closed = closed;
	if (!(open & PMCNODE_OPEN_NESTED))
		return turns_waited(turns, now_ns, MAX_WAIT_NS);

	/* It may be abandoned, or last as long as the thread. If not, wait longer next time. */
	if (!turns_waited(turns, now_ns, turns->outer_wait_ns))
		return false;
	turns->outer_wait_ns = turns->outer_wait_ns < MAX_WAIT_NS / 2 ?
			       2 * turns->outer_wait_ns : MAX_WAIT_NS;
	return true;
}

/*
 * Brackets that outlast a time slice seldom open during a short request. So half
 * of such a thread's requests go on for the whole of the next slice.
 */
static inline bool turns_prolong_request(const struct turns *turns, __u32 random)
{
	return turns->tries >= MIN_TRIES && turns->blocked > turns->tries - turns->tries / 8 &&
	       random & 1;
}

#endif /* PMCNODE_TURNS_H */
