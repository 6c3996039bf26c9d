/* SPDX-License-Identifier: GPL-2.0 */
/* Where the tool's own files are, and the user's bundles. */
#ifndef UTIL_SEARCH_PATH_H
#define UTIL_SEARCH_PATH_H

#include "util/util.h"

#define BUNDLE_PATH_VARIABLE	"PMCNODE_BUNDLE_PATH"

/* Where each is or, if it is missing, where it should be. Use g_free(). */
char *shipped_bundles(void);
char *dpdk_adapter(void);

/* The directories of bundles and the event catalog, the user's first. Use g_strfreev(). */
char **search_path(void);

/* The path of the first @file in them, in any letter case; or NULL. */
char *search_path_find(const char *file);

#endif /* UTIL_SEARCH_PATH_H */
