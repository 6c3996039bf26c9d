// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdlib.h>

#include "live/samples.h"
#include "result/marks.h"
#include "result/profile.h"
#include "result/result_private.h"
#include "symbols/symbolizer.h"

/**
 * struct site - where a frame is
 * @at: with a function, if only by its offset
 * @object: the name of its file, or NULL
 */
struct site {
	struct location at;
	const char *object;
};

/**
 * struct reading - one pass over a measurement's samples
 * @result: that they go into
 * @client: through which
 * @measurement: whose they are
 * @objects: from LIST_OBJECTS
 * @frames: from LIST_FRAMES
 * @sites: a &struct site for each of those
 * @thread: in @result, that of the last place; or NULL
 * @nodes: its nodes, by &node.order
 */
struct reading {
	struct result *result;
	struct client *client;
	const struct measurement_info *measurement;
	const GArray *objects;
	const GArray *frames;
	struct site *sites;
	struct thread *thread;
	GHashTable *nodes;
};

/* The places of one thread are adjacent. */
static void turn_to_thread(struct reading *reading, uint64_t serial)
{
	struct thread *thread;
	struct node *node;

	for_each_pointer(thread, reading->result->threads)
		if (thread->serial == serial && thread->measurement == reading->measurement->id)
			break;
	reading->thread = thread;
	g_hash_table_remove_all(reading->nodes);
	if (thread)
		for_each_pointer(node, thread->nodes)
			g_hash_table_insert(reading->nodes, GUINT_TO_POINTER(node->order), node);
}

/* NULL for a thread or a node that is newer than the result, and is left for the next. */
static struct profile **profile_of(struct reading *reading, const struct place_info *place)
{
	struct node *node;

	if (!reading->thread || reading->thread->serial != place->thread)
		turn_to_thread(reading, place->thread);
	if (reading->thread && place->node == NO_NODE)
		return &reading->thread->outside;
	node = g_hash_table_lookup(reading->nodes, GUINT_TO_POINTER(place->node + 1));
	return node ? &node->profile : NULL;
}

/* The report says why an object that may well have symbols shows only offsets. */
static void locate(const struct reading *reading, uint32_t id, const char *path,
		   struct location *locations, size_t count)
{
	struct request_message request = { ASK_OBJECT, id, reading->measurement->id };
	AUTO_FD int fd = client_ask(reading->client, request, -1, NULL) ?: -ENODATA;
	struct object_file object = { .path = path, .fd = fd, .pid = reading->measurement->pid };
	g_autofree char *text = NULL;

	if (fd < 0 ? fd == -ENODATA : symbolize(&object, locations, count))
		return;
	text = g_strdup_printf("%s: %s", path, fd >= 0 ? object.loss :
			       fd == -ESTALE ? "it has been overwritten since it ran" :
			       g_strerror(-fd));
	result_add_mark(reading->result, &(struct mark){ MARK_UNREAD, .detail = text });
}

static const struct frame_info *frame_at(const struct reading *reading, uint32_t id)
{
	return &g_array_index(reading->frames, struct frame_info, id);
}

/* @ids are of frames that are all in one object. */
static void name_frames(const struct reading *reading, const uint32_t *ids, size_t count)
{
	g_autofree struct location *locations = g_new0(struct location, count);
	uint32_t id = frame_at(reading, *ids)->object;
	const char *path = id == KERNEL_OBJECT ? KERNEL_NAME :
			   id == TRUNCATED_OBJECT ? TRUNCATED_NAME : "";
	const char *object;

	for (size_t i = 0; i < count; i++)
		locations[i].address = frame_at(reading, ids[i])->offset;
	if (id < reading->objects->len) {
		path = g_array_index(reading->objects, struct object_info, id).path;
		locate(reading, id, path, locations, count);
	}
	object = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;

	for (size_t i = 0; i < count; i++) {
		struct site *site = &reading->sites[ids[i]];
		g_autofree char *offset = NULL;

		*site = (struct site){ locations[i],
				       *object && id != TRUNCATED_OBJECT ? object : NULL };
		if (site->at.function)
			continue;
		offset = g_strdup_printf("%s+%#" PRIx64, object, site->at.address);
		/* Code with no file, such as "[anonymous]", has no offsets to look up. */
		site->at.function = !*path ? UNKNOWN_NAME : *path == '[' ? path :
				    result_string(reading->result, offset);
	}
}

static int by_object(const void *left, const void *right, void *reading)
{
	uint32_t a = frame_at(reading, *(const uint32_t *)left)->object;
	uint32_t b = frame_at(reading, *(const uint32_t *)right)->object;

	return (a > b) - (a < b);
}

static void name_all_frames(struct reading *reading)
{
	uint32_t count = reading->frames->len;
	g_autofree uint32_t *ids = g_new(uint32_t, count + 1);

	for (uint32_t i = 0; i < count; i++)
		ids[i] = i;
	qsort_r(ids, count, sizeof(*ids), by_object, reading);
	for (uint32_t first = 0, end = 1; first < count; end++) {
		if (end == count || by_object(ids + first, ids + end, reading)) {
			name_frames(reading, ids + first, end - first);
			first = end;
		}
	}
}

/* The stack grows from the end of @frames, and what does not fit is truncated. */
static void add_caller(struct profile_stack *stack, const char *name, const char *object)
{
	if (stack->depth == MAX_STACK_DEPTH) {
		*stack->frames = (struct stack_frame){ TRUNCATED_NAME, NULL };
	} else if (name) {
		*--stack->frames = (struct stack_frame){ name, object };
		stack->depth++;
	}
}

static void add_stack(const struct reading *reading, struct profile *profile, uint32_t id,
		      struct tally tally)
{
	struct stack_frame frames[MAX_STACK_DEPTH];
	struct profile_stack stack = { frames + MAX_STACK_DEPTH, 0, tally };

	/* A caller comes earlier in the list, so a loop in that ends the stack. */
	for (uint32_t end = reading->frames->len; id < end; id = frame_at(reading, id)->caller) {
		const struct site *site = &reading->sites[id];
		char **between = (char **)site->at.between;

		add_caller(&stack, site->at.function, site->object);
		for (unsigned int i = between ? g_strv_length(between) : 0; i--;)
			add_caller(&stack, between[i], site->object);
		if (site->at.inlined_in)
			add_caller(&stack, site->at.inlined_in, site->object);
		end = id;
	}
	if (!stack.depth)
		add_caller(&stack, UNKNOWN_NAME, NULL);
	profile_add_stack(reading->result, profile, &stack);
}

static void add_place(struct reading *reading, const struct place_info *place)
{
	static const struct site unknown = { .at.function = UNKNOWN_NAME };
	const struct site *site = place->frame < reading->frames->len ?
				  &reading->sites[place->frame] : &unknown;
	struct profile_line line = { site->at.function, site->object,
				     .tally = { place->samples, place->weight } };
	struct profile **profile = profile_of(reading, place);

	if (!profile)
		return;
	if (site->at.file && site->at.line) {
		line.file = site->at.file;
		line.line = site->at.line;
		line.inlined_in = site->at.inlined_in;
	}
	profile_add_line(reading->result, profile, &line);
	if (reading->result->selection.call_graph)
		add_stack(reading, *profile, place->frame, line.tally);
}

bool samples_add(struct result *result, struct client *client,
		 const struct measurement_info *measurement, GError **error)
{
	g_autoptr(GArray) places = NULL, frames = NULL, objects = NULL;
	g_autoptr(GHashTable) nodes = g_hash_table_new(NULL, NULL);
	g_autofree struct site *sites = NULL;
	const struct place_info *place;
	struct reading reading;

	if (!(measurement->flags & PMCNODE_WITH_PROFILE) || client->no_samples)
		return true;
	places = client_list(client, LIST_PLACES, measurement->id, error);
	frames = places ? client_list(client, LIST_FRAMES, measurement->id, error) : NULL;
	objects = frames ? client_list(client, LIST_OBJECTS, measurement->id, error) : NULL;
	if (!objects)
		return false;
	sites = g_new(struct site, frames->len);
	reading = (struct reading){ result, client, measurement, objects, frames, sites, NULL,
				    nodes };
	name_all_frames(&reading);
	for_each_element(place, places)
		add_place(&reading, place);
	return true;
}
