/* SPDX-License-Identifier: GPL-2.0 */
/* Finding bundle files: the user's own first, then those that are shipped. */
#ifndef BUNDLE_LOOKUP_H
#define BUNDLE_LOOKUP_H

#include "bundle/bundle_file.h"
#include "util/search_path.h"

/* The name of every bundle on the search path, sorted. Use g_strfreev(). */
char **bundle_names(void);

/* Reads the bundle of this name, or the file at this path. */
struct bundle_file *bundle_file_open(const char *name, GError **error);

#endif /* BUNDLE_LOOKUP_H */
