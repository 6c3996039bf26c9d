/* SPDX-License-Identifier: GPL-2.0 */
/* An open file of the device, and the ioctls on it. */
#ifndef PMCNODE_CLIENT_H
#define PMCNODE_CLIENT_H

#include "program.h"

/**
 * struct listed_buffers - the record buffers of one PMCNODE_LIST_TRACKS
 * @measurement: whose they are
 * @count: how many
 * @buffers: held, so that the reader can map them though they are folded
 */
struct listed_buffers {
	u64 measurement;
	u32 count;
	struct record_buffer *buffers[];
};

/**
 * struct client - an open file
 * @mapper: its mappings
 * @owner: the measurements that it holds
 * @mutex: over the next two
 * @program: what it registered, or NULL. Set once, so it is read with no lock.
 * @listed: what PMCNODE_MAP goes by, or NULL
 * @last_read: what read() last gave
 */
struct client {
	struct mapper *mapper;
	struct owner *owner;
	struct mutex mutex;	/* see above */
	struct program *program;
	struct listed_buffers *listed;
	atomic64_t last_read;
};

static inline struct program *client_program(struct client *client)
{
	/* Pairs with the store in control_register(). */
	return smp_load_acquire(&client->program);
}

/* control.c: the ioctls that change something. */
int control_register(struct client *client, void *arg);
int control_add_node(struct client *client, void *arg);
int control_attach(struct client *client, void *arg);
int control_detach(struct client *client, void *arg);
int control_missed(struct client *client, void *arg);
int control_start(struct client *client, void *arg);
int control_stop(struct client *client, void *arg);
int control_clear(struct client *client, void *arg);

/* query.c: those that only look. */
int query_info(struct client *client, void *arg);
int query_pmu(struct client *client, void *arg);
int query_list(struct client *client, void *arg);
int query_measurement(struct client *client, void *arg);
int query_map(struct client *client, void *arg);
int query_open_object(struct client *client, void *arg);
void query_release(struct client *client);

#endif /* PMCNODE_CLIENT_H */
