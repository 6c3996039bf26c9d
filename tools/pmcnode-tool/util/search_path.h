/* SPDX-License-Identifier: GPL-2.0 */
/* Where bundles and the event catalog are: the user's own first, then those shipped. */
#ifndef UTIL_SEARCH_PATH_H
#define UTIL_SEARCH_PATH_H

#include "util/util.h"

#define BUNDLE_PATH_VARIABLE	"PMCNODE_BUNDLE_PATH"

/* The directories, in the order to search them. Use g_strfreev(). */
char **search_path(void);

/* The path of the first @file in them, in any letter case; or NULL. */
char *search_path_find(const char *file);

#endif /* UTIL_SEARCH_PATH_H */
