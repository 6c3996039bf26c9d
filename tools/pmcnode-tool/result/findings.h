/* SPDX-License-Identifier: GPL-2.0 */
/* What a report concludes. */
#ifndef RESULT_FINDINGS_H
#define RESULT_FINDINGS_H

#include "result/bundle_values.h"

/*
 * Sentences for the foot of a report: the costliest nodes over all threads,
 * what bounds each, and the bundle to run next. @bundles is from bundles_load(),
 * and @totals from result_totals(). Returns an array of char * that owns them, perhaps empty.
 * They hold node and thread names as they are, so escape them like names.
 * Only nodes that match @globs are spoken of; NULL means all.
 */
GPtrArray *findings_with_totals(const GPtrArray *bundles, const struct result *result,
				const struct result *totals, char **globs);

#endif /* RESULT_FINDINGS_H */
