/* Live queries: one SELECT over any connections and virtual mappings. An engine keeps connections
 * and compiled queries, and any number of threads may use it at once. Calls block. */
#pragma once

#include "plan/mr-plan.h"
#include "run/mr-run.h"

typedef struct _MrQueryEngine MrQueryEngine;
typedef struct _MrPrepared MrPrepared; /* a compiled query, which threads may share */
typedef struct _MrCursor MrCursor;     /* one execution, for one thread at a time */

/* One statement that a query sends to a source, or runs in embedded SQLite. */
typedef struct
{
  const char *connection; /* NULL: embedded SQLite */
  const char *into;       /* (nullable): the work table that takes its rows */
  const char *sql;
  double estimate; /* rows; negative where it is unknown */
  gint64 rows;     /* negative unless it has run */
  gint64 duration; /* microseconds */
  /* Where it fetched only the rows with the keys of a join's other side: */
  guint n_keys, n_queries;
} MrQueryPart;

typedef struct
{
  gint64 started;  /* microseconds since 1970 */
  gint64 duration; /* microseconds at work, without the time that the caller took between reads */
  gint64 rows;
  gboolean complete; /* the last row was read */
  GArray *parts;     /* MrQueryPart. The last gives the result. */
  /* (nullable): what the navigator had answer in place of the sources, and the time of its data. */
  char *answered_by;
  gint64 as_of; /* microseconds since 1970; 0: it is current */
  /* (nullable): sentences on why each aggregate was used or was not. */
  GStrv verdicts;
  GStrv aggregates; /* (nullable): the mappings that were */
  gboolean dry_run;
} MrQueryStats;

/* What differs from one execution to the next. All may be 0. */
typedef struct
{
  const MrValue *values; /* one for each parameter, in their order: NULL, or of its type */
  gint64 time_limit;     /* microseconds at work; 0: none */
  /* Microseconds by which the navigator's answer may be out of date. 0: as each aggregate allows.
   * Negative: not at all. */
  gint64 max_age;
  gboolean estimates; /* the sources are asked for statistics even if no choice hangs on them */
  gboolean dry_run;   /* it goes no further than that, and gives no rows */
} MrQueryRequest;

/* Another way to the rows of a query. */
typedef struct
{
  MrPrepared *prepared; /* (transfer full): with the same parameters and fields */
  char *answered_by;    /* (transfer full) */
  gint64 as_of;
  GStrv verdicts, aggregates; /* (transfer full) */
  MrBatch *rows;              /* (transfer full): the result itself, so that nothing is run */
  char *keep_as;              /* (transfer full): a key under which to keep the result */
  GCancellable *cancellable;  /* (nullable): the caller's, which the engine fills in */
} MrQueryRoute;

/* A larger result is not kept. */
#define MR_QUERY_MAX_KEPT_BYTES (1 << 20)

/* All may be 0. The functions are called on the thread that uses the cursor. */
typedef struct
{
  guint without; /* each MrOptimization that is switched off */
  /* Before each execution. It may fill @route, and may itself use the engine. */
  void (*navigate) (MrQueryEngine *engine, MrPrepared *asked, const MrQueryRequest *request,
                    MrQueryRoute *route, gpointer data);
  /* After each, however it ended. @failure may be NULL. */
  void (*record) (MrPrepared *asked, const MrQueryStats *stats, const GError *failure,
                  gpointer data);
  gpointer data;
  /* With the whole result of a route that has a key. */
  void (*keep) (const char *key, const MrBatch *rows, gint64 as_of, gpointer data);
  /* (nullable), borrowed: a connection to a cluster, which does what embedded SQLite would. */
  const char *cluster;
} MrQueryOptions;

/* Of @run it takes the context, the variables, the tag and the callbacks for notices and for
 * admitting sessions, and borrows what they point to. Both options may be NULL. */
MrQueryEngine *mr_query_engine_new (const MrProject *project, const MrRunOptions *run,
                                    const MrQueryOptions *options);
/* Its cursors must have been freed. */
void mr_query_engine_free (MrQueryEngine *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrQueryEngine, mr_query_engine_free)

/* Compiles @sql without I/O, unless it has lately. @parameters (MrField; nullable) declare each
 * :name in it. Returns: (transfer full). An error has its place in @sql, for mr_error_get_place().
 */
MrPrepared *mr_query_engine_prepare (MrQueryEngine *self, const char *sql, const GArray *parameters,
                                     GError **error);
/* The same for @sql that orders one table by its key, but in the order of the server's index, and
 * after the key in the last @n_after (may be 0) of @parameters. Returns: NULL if that cannot be
 * done, whatever @n_after, or if that order is bytewise. */
MrPrepared *mr_query_engine_prepare_page (MrQueryEngine *self, const char *sql,
                                          const GArray *parameters, guint n_after);
/* Compiles the first @limit (0: all) rows of the output or first target of @mapping, which need not
 * be in the project. It takes the parameters of @like (nullable), under the same variables. */
MrPrepared *mr_query_engine_prepare_mapping (MrQueryEngine *self, const MrMapping *mapping,
                                             const MrPrepared *like, guint limit, GError **error);
/* Starts @prepared, and waits for its first rows. @request may be NULL, and is not kept. */
MrCursor *mr_query_engine_open (MrQueryEngine *engine, MrPrepared *prepared,
                                const MrQueryRequest *request, GCancellable *cancellable,
                                GError **error);
/* The same in one go. Returns: (transfer full): the first @limit (0: all) rows. */
MrRows *mr_query_engine_fetch (MrQueryEngine *self, MrPrepared *prepared,
                               const MrQueryRequest *request, guint limit,
                               GCancellable *cancellable, GError **error);

MrPrepared *mr_prepared_ref (MrPrepared *self);
void mr_prepared_unref (MrPrepared *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrPrepared, mr_prepared_unref)

/* Returns: (nullable): as it was typed. */
const char *mr_prepared_get_sql (const MrPrepared *self);
/* Returns: MrField. */
const GArray *mr_prepared_get_fields (const MrPrepared *self);
/* The query as a graph. */
const MrMapping *mr_prepared_get_mapping (const MrPrepared *self);
/* It was made without statistics. Its @reads say which columns of which datastores are used. */
const MrPlan *mr_prepared_get_plan (const MrPrepared *self);

/* MrField. They are wider than those prepared where the types of a file had to widen. */
const GArray *mr_cursor_get_fields (const MrCursor *self);
/* The plan that is run, by the statistics of the sources. */
const MrPlan *mr_cursor_get_plan (const MrCursor *self);
/* Clears @batch, which has a column for each field, and fills it. A batch of no rows is the end,
 * and only then is the result known to be whole. After an error, each read gives it again. */
gboolean mr_cursor_read (MrCursor *self, MrBatch *batch, GError **error);
/* They are final once a read has given the end or an error. */
const MrQueryStats *mr_cursor_get_stats (const MrCursor *self);
/* Stops the query in its sources, if it is still running. */
void mr_cursor_free (MrCursor *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrCursor, mr_cursor_free)

/* Parameters as users type them. */
typedef struct
{
  GArray *fields;  /* MrField, to prepare with */
  MrBatch *values; /* one row, for the request */
} MrQueryArguments;

/* Reads @settings, up to a NULL: each is NAME=VALUE or NAME:TYPE=VALUE, or without "=VALUE" NULL.
 * One without a type gets the first that both its value and its use in @sql allow. */
MrQueryArguments *mr_query_arguments_parse (MrQueryEngine *engine, const char *sql,
                                            const char *const *settings, GError **error);
void mr_query_arguments_free (MrQueryArguments *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrQueryArguments, mr_query_arguments_free)
/* Returns: (transfer full): the name of each :parameter in @sql, once. */
GStrv mr_query_list_parameters (const char *sql);
