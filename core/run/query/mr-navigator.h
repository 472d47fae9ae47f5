/* Answers queries from stored aggregates and from the result cache, and records their usage. Any
 * number of threads may use it, through the engines that it is attached to.
 *
 * What it did is in each cursor's MrQueryStats: @answered_by, @as_of and @verdicts. */
#pragma once

#include "run/query/mr-query-engine.h"

typedef struct _MrNavigator MrNavigator;

typedef enum
{
  MR_NAVIGATE_AGGREGATES = 1 << 0,
  MR_NAVIGATE_CACHE = 1 << 1, /* only for requests with a @max_age */
  MR_NAVIGATE_USAGE = 1 << 2,
  MR_NAVIGATE_ALL = (1 << 3) - 1,
} MrNavigateFlags;

/* Usage and cached results are kept beside @history. With NULL, results are cached in memory and no
 * usage is recorded. */
MrNavigator *mr_navigator_new (const char *history, MrNavigateFlags flags);
/* Writes out the usage. Its engines must have been freed. */
void mr_navigator_free (MrNavigator *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrNavigator, mr_navigator_free)

/* Sets the functions and the data of @options, from which an engine is then made. */
void mr_navigator_attach (MrNavigator *self, MrQueryOptions *options);
/* Writes out the usage that is still in memory, which otherwise waits for a later query. */
void mr_navigator_flush (MrNavigator *self);

/* Returns: (transfer full) (nullable): a sentence on how old a result is, unless it is current. */
char *mr_query_stats_describe_age (const MrQueryStats *stats);
