// SPDX-License-Identifier: GPL-2.0
/* A profile takes memory for each distinct place, however many samples it has. */

#include "profile.h"

static int compare(const struct pmcnode_place_info *a, const struct pmcnode_place_info *b)
{
	if (a->node != b->node)
		return a->node < b->node ? -1 : 1;
	if (a->object != b->object)
		return a->object < b->object ? -1 : 1;
	return (a->offset > b->offset) - (a->offset < b->offset);
}

/* Return: the link that has @info's place, or where that is to go. */
static struct rb_node **find_link(struct profile *profile,
				  const struct pmcnode_place_info *info,
				  struct rb_node **parent)
{
	struct rb_node **link = &profile->places.rb_node;
	int order;

	for (*parent = NULL; *link; link = order < 0 ? &(*link)->rb_left : &(*link)->rb_right) {
		order = compare(info, &rb_entry(*link, struct place, node)->info);
		if (!order)
			break;
		*parent = *link;
	}
	return link;
}

/**
 * profile_add() - count samples
 * @profile: where
 * @config: its measurement's
 * @info: the samples. Past PMCNODE_MAX_PLACES, only their node is kept.
 *
 * Return: their place, or NULL if they are counted as lost.
 */
struct place *profile_add(struct profile *profile, struct config *config,
			  const struct pmcnode_place_info *info)
{
	struct rb_node *parent, **link = find_link(profile, info, &parent);
	struct pmcnode_place_info key = { .node = info->node, .object = PMCNODE_NO_OBJECT };
	struct place *place;

	if (!*link && atomic_read(&config->nr_places) >= PMCNODE_MAX_PLACES) {
		link = find_link(profile, &key, &parent);
	} else {
		key.object = info->object;
		key.offset = info->offset;
	}

	place = rb_entry_safe(*link, struct place, node);
	if (!place) {
		place = kzalloc(sizeof(*place), GFP_PMCNODE);
		if (!place) {
			profile->faults.lost += info->samples;
			return NULL;
		}
		place->info = key;
		rb_link_node(&place->node, parent, link);
		rb_insert_color(&place->node, &profile->places);
		profile->nr_places++;
		atomic_inc(&config->nr_places);
	}
	place->info.samples += info->samples;
	place->info.weight += info->weight;
	return place;
}

/* Take some of @place's samples away. It is freed with the last. */
void profile_take(struct profile *profile, struct config *config, struct place *place,
		  u64 samples, u64 weight)
{
	place->info.samples -= samples;
	place->info.weight -= weight;
	if (place->info.samples)
		return;
	rb_erase(&place->node, &profile->places);
	kfree(place);
	profile->nr_places--;
	atomic_dec(&config->nr_places);
}

/* Empty @from into @to, which may be NULL. */
void profile_move(struct profile *to, struct profile *from, struct config *config)
{
	struct pmcnode_place_info info;
	struct place *place;

	while (from->nr_places) {
		place = rb_entry(from->places.rb_node, struct place, node);
		info = place->info;
		profile_take(from, config, place, info.samples, info.weight);
		if (to)
			profile_add(to, config, &info);
		cond_resched();
	}
	if (to) {
		to->faults.lost += from->faults.lost;
		to->faults.throttled += from->faults.throttled;
		to->faults.overlong += from->faults.overlong;
		to->faults.flags |= from->faults.flags;
	}
	from->faults = (struct pmcnode_profile_info){ .flags = from->faults.flags };
}

void profile_clear(struct profile *profile, struct config *config)
{
	profile_move(NULL, profile, config);
}

void profile_describe(const struct profile *profile, u64 track,
		      struct pmcnode_place_info *infos)
{
	struct rb_node *node;

	for (node = rb_first(&profile->places); node; node = rb_next(node), infos++) {
		*infos = rb_entry(node, struct place, node)->info;
		infos->track = track;
	}
}
