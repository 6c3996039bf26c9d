// SPDX-License-Identifier: MIT
/*
 * Attaching a thread: all the system calls and faults that a bracket lacks.
 *
 * A thread may end without detaching. A later attach then unmaps its memory,
 * but the program may still pass its handle to pmcnode_detach(). So a handle is
 * looked up by its address, which no other gets until it has been detached.
 */

#include <errno.h>
#include <search.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/queue.h>
#include <time.h>
#include <unistd.h>

#include "internal.h"

/* More than the slow path needs. */
#define STACK_RESERVE	6144

/**
 * struct attachment - what is known of a handle that has not been detached
 * @handle: its address
 * @graph: that it is attached to, and holds a reference of
 * @references: attaches less detaches
 * @index: the module's for the thread
 * @tid: the thread, or 0 once its memory has been unmapped
 * @connected: the module knows of it. Until then its gate is a page of zeros.
 * @name: the thread's
 * @link: in the list of those that are mapped
 */
struct attachment {
	struct handle *handle;
	struct pmcnode *graph;
	unsigned int references;
	uint32_t index;
	pid_t tid;
	bool connected;
	char name[PMCNODE_NAME_SIZE];

	TAILQ_ENTRY(attachment) link;
};

/* Under pmcnode_lock(): a tsearch() tree of them all, and those that are mapped. */
static void *attachments;
static TAILQ_HEAD(, attachment) mapped = TAILQ_HEAD_INITIALIZER(mapped);
static size_t nr_mapped, nr_unmapped;

/* It may have been detached by another thread, so it is only a hint. */
static __thread struct handle *own_handle;

/*
 * Inert handles, each with a gate that never opens. A call site counts down even
 * then, so threads get different cache lines, as far as these go.
 */
#define INERT_SPACING	128
#define INERT_PER_BLOCK	(PMCNODE_PAGE_SIZE / INERT_SPACING)

static struct {
	char states[HANDLE_AT];
	char handles[RECORDS_AT - HANDLE_AT];
	char progress[PMCNODE_PAGE_SIZE];
} inert[8] __attribute__((__aligned__(INERT_SPACING)));

static_assert(sizeof(struct pmcnode_thread) <= INERT_SPACING, "an inert handle fits");

static __bracket void do_nothing(struct pmcnode_thread *self, struct pmcnode_mark *mark)
{
	mark->gate = (intptr_t)self;
}

static struct pmcnode_thread *inert_handle(void)
{
	static size_t count;
	size_t i = count++ % (sizeof(inert) / sizeof(*inert) * INERT_PER_BLOCK);
	struct pmcnode_thread *self =
		(void *)&inert[i / INERT_PER_BLOCK].handles[i % INERT_PER_BLOCK * INERT_SPACING];
	struct pmcnode_progress *progress = progress_of((struct handle *)self);

	if (self->begin)
		return self;
	self->begin = do_nothing;
	self->end = do_nothing;
	self->next = do_nothing;
	self->call[CALL_DIRECT] = pmcnode_direct_sampling;
	self->call[CALL_HOOKED] = pmcnode_hooked_sampling;
	pmcnode_serve_layout_1(self);
	progress->skip = SKIP_OFF;
	progress->nr_tallies = TALLIES_OFF;
	return self;
}

static int compare_handles(const void *a, const void *b)
{
	uintptr_t x = (uintptr_t)((const struct attachment *)a)->handle;
	uintptr_t y = (uintptr_t)((const struct attachment *)b)->handle;

	return (x > y) - (x < y);
}

static struct attachment *find_attachment(void *handle)
{
	struct attachment key = { .handle = handle };
	struct attachment **found = tfind(&key, &attachments, compare_handles);

	return found ? *found : NULL;
}

static void touch(const char *start, size_t size)
{
	for (size_t at = 0; at < size; at += PMCNODE_PAGE_SIZE)
		READ_ONCE(start[at]);
	READ_ONCE(start[size - 1]);
}

static __attribute__((__noinline__)) void fault_in(struct handle *self)
{
	char stack[STACK_RESERVE];

	explicit_bzero(stack, sizeof(stack));
	touch((const char *)state_of(self), 1);
	add(&progress_of(self)->closed, 0);
	touch(text_start, (uintptr_t)text_stop - (uintptr_t)text_start);
	touch((const char *)pmcnode_variants, sizeof(pmcnode_variants));
	touch((const char *)pmcnode_thunks, sizeof(pmcnode_thunks));
	touch((const char *)self->calibration.run, 1);
}

/* Mappings of one file must not share offsets, and addresses never do. */
static int map_device(int fd, char *address, size_t size, int protection)
{
	return mmap(address, size, protection, MAP_SHARED | MAP_FIXED, fd,
		    (off_t)(PMCNODE_OFF_WINDOW + (uintptr_t)address)) ==
	       MAP_FAILED;
}

/*
 * Reserve a thread's range at an address that no handle has. With a spare page
 * for each handle that has been unmapped, there must be one.
 */
static char *reserve_range(void)
{
	size_t spare = nr_unmapped * PMCNODE_PAGE_SIZE, skipped = 0;
	char *range = mmap(NULL, THREAD_SIZE + spare, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS,
			   -1, 0);

	if (range == MAP_FAILED)
		return NULL;
	while (skipped < spare && find_attachment(range + skipped + HANDLE_AT))
		skipped += PMCNODE_PAGE_SIZE;
	if (skipped)
		munmap(range, skipped);
	if (skipped < spare)
		munmap(range + skipped + THREAD_SIZE, spare - skipped);
	return range + skipped;
}

/* The thread may be reading its gate meanwhile, and sees 0 throughout. */
static int connect_thread(struct attachment *attachment)
{
	char *range = (char *)attachment->handle - HANDLE_AT;
	struct pmcnode_attach attach = {
		.size = sizeof(attach),
		.state = (uintptr_t)range,
		.records = (uintptr_t)range + RECORDS_AT,
		.tid = attachment->tid == gettid() ? 0 : (uint32_t)attachment->tid,
		.flags = PMCNODE_ATTACH_NESTING,
	};
	int fd = attachment->graph->fd;

	attachment->handle->slots = attachment->graph->slots;
	memcpy(attach.name, attachment->name, sizeof(attach.name));
	if (map_device(fd, range + RECORDS_AT, PMCNODE_RECORDS_SIZE, PROT_READ | PROT_WRITE) ||
	    map_device(fd, range, PMCNODE_PAGE_SIZE, PROT_READ) ||
	    ioctl(fd, PMCNODE_ATTACH, &attach))
		return -errno;
	attachment->index = attach.out_index;
	attachment->connected = true;
	return 0;
}

static int map_thread(struct attachment *attachment)
{
	char *range = reserve_range();
	int err = 0;

	if (!range)
		return -errno;
	attachment->handle = (void *)(range + HANDLE_AT);
	attachment->tid = gettid();
	if (mprotect(range, HANDLE_AT, PROT_READ) ||
	    mprotect(range + HANDLE_AT, BUFFERS_AT - HANDLE_AT, PROT_READ | PROT_WRITE))
		err = -errno;
	else if (attachment->graph->fd >= 0)
		err = connect_thread(attachment);
	if (err) {
		munmap(range, THREAD_SIZE);
		return err;
	}
	TAILQ_INSERT_TAIL(&mapped, attachment, link);
	nr_mapped++;
	return 0;
}

static void unmap_thread(struct attachment *attachment)
{
	struct pmcnode_detach detach = { .size = sizeof(detach), .index = attachment->index };

	/* This fails only if the module has seen the thread exit. */
	if (attachment->connected && attachment->graph->fd >= 0)
		ioctl(attachment->graph->fd, PMCNODE_DETACH, &detach);
	munmap((char *)attachment->handle - HANDLE_AT, THREAD_SIZE);
	attachment->tid = 0;
	TAILQ_REMOVE(&mapped, attachment, link);
	nr_mapped--;
}

/*
 * Asking costs a system call for each thread, so it waits until their number
 * has grown by an eighth. Handles from before a fork are left alone, since the
 * child may still bracket with them.
 */
static void unmap_ended_threads(const struct pmcnode *graph)
{
	struct attachment *attachment, *next;
	static size_t nr_alive;
	pid_t pid = getpid();

	if (nr_alive > nr_mapped)
		nr_alive = nr_mapped;
	if (nr_mapped < nr_alive + nr_alive / 8)
		return;
	for (attachment = TAILQ_FIRST(&mapped); attachment; attachment = next) {
		next = TAILQ_NEXT(attachment, link);
		if (attachment->graph == graph && tgkill(pid, attachment->tid, 0) &&
		    errno == ESRCH) {
			unmap_thread(attachment);
			nr_unmapped++;
		}
	}
	nr_alive = nr_mapped;
}

/* The module has come. It numbers threads as they attach, so go oldest first. */
void pmcnode_connect_threads(struct pmcnode *graph)
{
	struct attachment *attachment;

	TAILQ_FOREACH(attachment, &mapped, link) {
		int err = attachment->graph == graph ? connect_thread(attachment) : 0;

		if (err && err != -ESRCH)
			WRITE_ONCE(graph->error, err);
	}
}

/* Add the CPUs of each attached thread that may run on no more than @most. */
void pmcnode_worker_cpus(const struct pmcnode *graph, int most, cpu_set_t *all)
{
	const struct attachment *attachment;
	cpu_set_t cpus;

	TAILQ_FOREACH(attachment, &mapped, link)
		if (attachment->graph == graph &&
		    !sched_getaffinity(attachment->tid, sizeof(cpus), &cpus) &&
		    CPU_COUNT(&cpus) <= most)
			CPU_OR(all, all, &cpus);
}

static int new_attachment(struct pmcnode *graph, const char *name, struct attachment **made)
{
	struct attachment *attachment = calloc(1, sizeof(*attachment));
	int err;

	if (!attachment)
		return -ENOMEM;
	unmap_ended_threads(graph);
	attachment->graph = graph;
	snprintf(attachment->name, sizeof(attachment->name), "%s",
		 name && *name ? name : "thread");
	err = map_thread(attachment);
	if (!err && !tsearch(attachment, &attachments, compare_handles)) {
		unmap_thread(attachment);
		err = -ENOMEM;
	}
	if (err) {
		free(attachment);
		return err;
	}
	graph->references++;
	*made = attachment;
	return 0;
}

/* Threads, and runs of a program, must not all sample the same brackets. */
static uint64_t seed_for(const struct attachment *attachment)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)attachment->tid << 32 | (uint32_t)now.tv_nsec;
}

struct pmcnode_thread *
pmcnode_attach_layout(struct pmcnode *graph, const char *name, unsigned int layout,
		      void (*probe)(struct pmcnode_thread *self, struct pmcnode_mark *mark,
				    int node, unsigned int packets, int chain))
{
	struct attachment *attachment;
	struct handle *self;
	int err = 0;

	pmcnode_lock();
	attachment = find_attachment(own_handle);
	if (graph->fd < 0 && !graph->waiting)
		err = graph->error;
	else if (!pmcnode_layout_matches(layout))
		err = -EPROTO;
	else if (!attachment || attachment->graph != graph || attachment->tid != gettid())
		err = new_attachment(graph, name, &attachment);
	if (err) {
		WRITE_ONCE(graph->error, err);
		self = (struct handle *)inert_handle();
		pmcnode_unlock();
		touch((const char *)state_of(self), 1);
		return &self->fast.call_site;
	}

	self = attachment->handle;
	if (!attachment->references++) {
		pmcnode_set_up(self, seed_for(attachment));
		self->graph = graph;
		self->calibration.run = probe;
		own_handle = self;
		fault_in(self);
		pmcnode_place_helper(graph);
	}
	pmcnode_unlock();
	return &self->fast.call_site;
}

void pmcnode_set_probe(struct pmcnode_thread *self, pmcnode_probe_fn *probe)
{
	if ((uintptr_t)self - (uintptr_t)inert < sizeof(inert))
		return;
	touch((const char *)probe, 1);
	WRITE_ONCE(((struct handle *)self)->calibration.run, probe);
}

void pmcnode_detach(struct pmcnode_thread *self)
{
	struct attachment *attachment;

	pmcnode_lock();
	attachment = find_attachment(self);
	if (attachment && !--attachment->references) {
		if (attachment->tid)
			unmap_thread(attachment);
		else
			nr_unmapped--;
		tdelete(attachment, &attachments, compare_handles);
		pmcnode_release(attachment->graph);
		free(attachment);
	}
	pmcnode_unlock();
}
