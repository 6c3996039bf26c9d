/* SPDX-License-Identifier: GPL-2.0 */
/* Drawing an interval on top's screen. */
#ifndef TOP_VIEW_H
#define TOP_VIEW_H

#include "output/node_choice.h"
#include "top/screen.h"
#include "top/watch.h"

/**
 * struct view - what the keys have chosen; begins as all zero
 * @nodes: --node and --sort
 * @by_thread: a row for each node of each thread, and not their sums
 * @sort: the column to sort by; the first is the share of time
 * @by_name: sort by the rows' names instead
 * @reverse: smallest first, or names from the end of the alphabet
 * @first_row: at the top of the screen
 * @first_column: at its left
 * @page: how many rows were shown last
 * @cursor: the row that Enter would open
 * @node: its node's name
 * @thread: and the serial of its thread, or 0 in a sum
 * @open: that node is shown in place of the table
 * @first_line: of that node, at the top of the screen
 */
struct view {
	struct node_choice nodes;
	gboolean by_thread;
	int sort;
	bool by_name;
	bool reverse;
	int first_row;
	int first_column;
	int page;
	int cursor;
	char node[PMCNODE_NAME_SIZE];
	uint64_t thread;
	bool open;
	int first_line;
};

/* Below the title: which rows and columns are shown, and how they are sorted. */
#define SUMMARY_ROW	1

/* Sorts by the column that --sort names, or refuses one that @snapshot lacks. */
bool view_check(struct view *view, const struct result *snapshot, GError **error);

void view_move(struct view *view, int key);

/* Draws the whole screen, and brings @view within what that has. @message may be NULL. */
void view_draw(struct view *view, const struct watch *watch, const char *message);

/* The part of that which has @height rows from @y down: the table, or its open node. */
void view_draw_table(struct view *view, const struct result *interval, int y, int height);

#endif /* TOP_VIEW_H */
