// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <linux/mempolicy.h>

#include "events/sysfs.h"
#include "measure/buffer.h"

#define DEFAULT_LIMIT_MIB	4096
#define CGROUPS			"/sys/fs/cgroup"

/* The number after @key in a file, or UINT64_MAX. */
static uint64_t number_after(const char *path, const char *key)
{
	g_autofree char *text = sysfs_read(path, NULL, NULL);
	const char *at = text ? strstr(text, key) : NULL;
	char *end = NULL;
	uint64_t number = at ? g_ascii_strtoull(at + strlen(key), &end, 10) : 0;

	return at && end != at + strlen(key) ? number : UINT64_MAX;
}

uint64_t memory_limit(void)
{
	const char *chosen = g_getenv(MEMORY_VARIABLE);
	uint64_t limit = (uint64_t)(chosen ? MAX(atoi(chosen), 0) : DEFAULT_LIMIT_MIB) << 20;
	g_autofree char *groups = sysfs_read("/proc/self/cgroup", NULL, NULL);
	char *group = groups ? strstr(groups, "0::/") : NULL;

	limit = MIN(limit / 512, number_after("/proc/meminfo", "MemAvailable:")) * 512;
	/* The program may be in that cgroup too, so most of the cgroup's limit is left to it. */
	for (char *end = group ? strchrnul(group, '\n') : NULL; end; end = strrchr(group, '/')) {
		g_autofree char *path = NULL;

		*end = '\0';
		path = g_strconcat(CGROUPS, group + strlen("0::"), "/memory.max", NULL);
		limit = MIN(limit, number_after(path, "") / 4);
	}
	return limit;
}

int sealed_file(const char *name, size_t size)
{
	int err, fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);

	if (fd < 0)
		return -errno;
	if (!fchmod(fd, 0600) && !ftruncate(fd, size) &&
	    !fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL))
		return fd;
	err = -errno;
	close(fd);
	return err;
}

size_t buffer_size_for(const struct pmcnode_layout *layout, uint32_t nr_nodes)
{
	return PMCNODE_PAGE_SIZE + pmcnode_whole_pages(pmcnode_stats_offset(layout, nr_nodes, 0));
}

struct buffer *buffer_new(const struct pmcnode_layout *layout, struct budget *budget)
{
	int fd = sealed_file("pmcnode-records", PMCNODE_PAGE_SIZE + PMCNODE_MAX_BUFFER);
	struct buffer buffer = { .fd = fd, .layout = *layout, .budget = budget };

	if (fd < 0) {
		errno = -fd;
		return NULL;
	}
	return g_rc_box_dup(sizeof(buffer), &buffer);
}

static void buffer_clear(void *data)
{
	struct buffer *buffer = data;

	if (buffer->size)
		munmap(buffer->shared, buffer->size);
	close(buffer->fd);
	buffer->budget->used -= buffer->size;
}

void buffer_put(struct buffer *buffer)
{
	if (buffer)
		g_rc_box_release_full(buffer, buffer_clear);
}

static void prefer_node_of(uint32_t cpu, void *address, size_t size)
{
	g_autofree char *pattern = g_strdup_printf("/sys/devices/system/cpu/cpu%u/node*", cpu);
	unsigned int node = UINT_MAX;
	unsigned long mask;
	glob_t found;

	if (glob(pattern, 0, NULL, &found))
		return;
	node = atoi(strrchr(found.gl_pathv[0], 'e') + 1);
	globfree(&found);
	mask = node < 8 * sizeof(mask) ? 1UL << node : 0;
	syscall(SYS_mbind, address, size, MPOL_PREFERRED, &mask, 8 * sizeof(mask) + 1, 0);
}

int buffer_grow(struct buffer *buffer, uint32_t nr_nodes, uint32_t cpu)
{
	size_t had = buffer->size, size = buffer_size_for(&buffer->layout, nr_nodes);
	uint64_t *used = &buffer->budget->used;
	char *mapping;
	int err;

	if (size > had) {
		if (size > PMCNODE_PAGE_SIZE + PMCNODE_MAX_BUFFER ||
		    __atomic_load_n(used, __ATOMIC_RELAXED) + size - had > buffer->budget->limit)
			return -EOVERLIMIT;
		mapping = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, buffer->fd, 0);
		if (mapping == MAP_FAILED)
			return -errno;
		madvise(mapping, size, MADV_DONTFORK);
		prefer_node_of(cpu, mapping, size);
		/* Whoever first touches a page pays for it. A fault could not report a lack. */
		if (fallocate(buffer->fd, 0, had, size - had)) {
			err = errno == ENOSPC ? -ENOMEM : -errno;
			munmap(mapping, size);
			return err;
		}
		/* So that no bracket waits for swap, as far as our limit goes. */
		if (mlock(mapping, size))
			for (size_t at = had; at < size; at += PMCNODE_LEAST_PAGE)
				__atomic_load_n(mapping + at, __ATOMIC_RELAXED);
		if (had)
			munmap(buffer->shared, had);
		buffer->shared = (void *)mapping;
		buffer->records = mapping + PMCNODE_PAGE_SIZE;
		__atomic_add_fetch(used, size - had, __ATOMIC_RELAXED);
		buffer->size = size;
	}
	buffer->nr_nodes = MAX(buffer->nr_nodes, nr_nodes);
	return 0;
}

/* A store would take the cache line from the thread for nothing. */
static void reset_limit(__u64 *limit)
{
	if (__atomic_load_n(limit, __ATOMIC_RELAXED))
		__atomic_store_n(limit, 0, __ATOMIC_RELAXED);
}

void buffer_reset_limits(struct buffer *buffer)
{
	const struct pmcnode_layout *layout = &buffer->layout;

	/*
	 * The thread raises a limit and then checks the epoch and the interval,
	 * with a fence between. So it sees the new one, or we undo what it wrote.
	 */
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	for (uint32_t stats = 0; stats < 2 * buffer->nr_nodes; stats++) {
		char *at = buffer->records + pmcnode_stats_offset(layout, stats / 2, stats % 2);

		reset_limit(&((struct pmcnode_summary *)at)->limit);
		for (uint32_t i = 0; i < layout->nr_sets * PMCNODE_NR_OPENERS; i++)
			reset_limit(&((struct pmcnode_record *)
				      (at + pmcnode_record_offset(layout, i)))->limit);
	}
}

uint64_t buffer_sequences(const struct buffer *buffer)
{
	const struct pmcnode_layout *layout = &buffer->layout;
	uint64_t sum = 0;

	for (uint32_t i = 0; i < 2 * buffer->nr_nodes; i++) {
		const char *stats = buffer->records + pmcnode_stats_offset(layout, i / 2, i % 2);

		sum += ((const struct pmcnode_summary *)stats)->skipped +
		       ((const struct pmcnode_summary *)stats)->sequence;
		for (uint32_t index = 0; index < layout->nr_sets * PMCNODE_NR_OPENERS; index++)
			sum += *(const uint64_t *)(stats + pmcnode_record_offset(layout, index));
	}
	return sum;
}

int buffer_open_read_only(const struct buffer *buffer)
{
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", buffer->fd);
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	return fd < 0 ? -errno : fd;
}
