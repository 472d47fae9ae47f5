/* The record of what is asked: two files of bounded size beside the run history, to which several
 * processes may append at once. It holds no value from any query. Times are microseconds. */
#pragma once

#include "run/query/mr-query-engine.h"

/* All executions of the queries of one shape in one context. */
typedef struct
{
  char *shape; /* the SQL, with ? for each literal */
  char *context;
  GStrv sources;    /* datastores */
  GStrv aggregates; /* the mappings that have answered it */
  GStrv wishes;     /* aggregates that could, as mr-wish.h writes them */
  gint64 n_runs, n_failed;
  gint64 n_answered; /* by an aggregate or the cache */
  gint64 rows;
  gint64 total, longest;
  gint64 live; /* the part of @total in which the sources gave the whole result */
  gint64 first, last;
} MrUsage;

/* Returns: (transfer full): an MrUsage for each shape that was asked since @since (0: ever), the
 * most costly first. */
GPtrArray *mr_usage_list (const char *history, gint64 since, GError **error);
gboolean mr_usage_clear (const char *history, GError **error);

/* The writing side, for any number of threads. It never fails: what cannot be written is lost. */
typedef struct _MrUsageLog MrUsageLog;

MrUsageLog *mr_usage_log_new (const char *history);
void mr_usage_log_free (MrUsageLog *self);
/* @context and @wishes may be NULL. */
void mr_usage_log_add (MrUsageLog *self, const MrPrepared *asked, const char *context,
                       const char *const *wishes, const MrQueryStats *stats, gboolean failed);
void mr_usage_log_flush (MrUsageLog *self);
