/* What the parts of the query engine share. Private to core/run/query. */
#pragma once

#include "run/load/mr-sessions.h"
#include "run/query/mr-currency.h"
#include "run/query/mr-query-engine.h"
#include "run/query/mr-watchdog.h"

struct _MrQueryEngine
{
  MrProject *project;
  MrRunOptions run;
  MrQueryOptions options;
  MrWatchdog *watchdog;
  MrProver *prover;

  GMutex mutex;
  GHashTable *recent, *older; /* the declarations and SQL of a query -> MrPrepared */
  GPtrArray *idle;            /* MrLane */
};

/* What a query needs of one source. */
typedef struct
{
  const MrPlace *place;
  GPtrArray *tables; /* MrDatastore */
  guint n_flows;
  gboolean repeats; /* more than one statement reads it */
} MrSourceUse;

/* What the navigator keeps of a query. */
typedef struct _MrCourse MrCourse;
void mr_course_free (MrCourse *self);

struct _MrPrepared
{
  char *sql;
  MrProject *project;
  MrMapping *mapping;
  guint limit;
  GArray *parameters;
  GPtrArray *bound; /* for each of those, its name in statements */
  /* guint: the parameters that are a LIMIT or an OFFSET, if it was compiled without their values */
  GArray *counts;
  GArray *page;  /* (nullable): as in MrPlanOptions */
  guint without; /* MrOptimization, beyond those of the engine */
  MrPlan *plan;
  GPtrArray *steps;       /* MrStep: those that set up come first */
  guint n_set_up;         /* so many */
  GArray *parts;          /* one for each of the other steps, and one for the result */
  GArray *sources;        /* MrSourceUse */
  const MrPlace *scratch; /* NULL if it lies wholly in one source */
  gboolean in_order;      /* a step does more than fetch rows or work on the scratch database */

  GHashTable *statistics; /* (nullable): by which it was planned */
  /* Under the engine's lock. (nullable): the same, as it was planned by statistics at that time. */
  MrPrepared *weighed;
  gint64 weighed_at;
  /* Likewise. (nullable): the same, for sources that were found to have outgrown the design. */
  MrPrepared *renewed;

  GArray *permits;  /* (nullable): the MrPermit of the aggregates that it may read */
  MrCourse *course; /* (nullable); set once, atomically */
};

/* Takes nothing. @project has the variables of @parameters, and @like (nullable) has those. */
MrPrepared *mr_prepared_new_for_mapping (MrQueryEngine *engine, const MrProject *project,
                                         const MrMapping *mapping, const MrPrepared *like,
                                         guint limit, GError **error);
/* Returns: (transfer full): an empty array of MrPermit, which owns their values. */
GArray *mr_permits_new (void);
/* Returns: (transfer full): @self, planned again over the aggregates of @permits. */
MrPrepared *mr_prepared_navigate (MrPrepared *self, MrQueryEngine *engine, GArray *permits,
                                  GError **error);
/* Returns: (transfer full): @self, planned again by @statistics. */
MrPrepared *mr_prepared_weigh (MrPrepared *self, MrQueryEngine *engine, GHashTable *statistics,
                               GError **error);
/* Returns: (transfer full) (nullable): what that last gave, unless it was long ago. */
MrPrepared *mr_prepared_dup_weighed (MrPrepared *self, MrQueryEngine *engine);
/* Returns: (transfer full): @self, planned again without the MrOptimization @without. */
MrPrepared *mr_prepared_forgo (MrPrepared *self, MrQueryEngine *engine, guint without,
                               GError **error);
/* Of @values (nullable) it takes only those that are a LIMIT or an OFFSET. @n_after is -1 unless it
 * is a page. */
MrPrepared *mr_prepared_new (MrQueryEngine *engine, const char *sql, const GArray *parameters,
                             const MrValue *values, int n_after, GError **error);
/* Returns: (transfer full): @prepared, with its counts as they are in @values. */
MrPrepared *mr_query_engine_fix_counts (MrQueryEngine *self, MrPrepared *prepared,
                                        const MrValue *values, GError **error);

/* mr-query-parameters.c */

/* Returns: (transfer full): @project with a variable for each of @parameters (nullable). The names
 * of those are added to @variables. */
MrProject *mr_parameters_declare (const MrProject *project, const GArray *parameters,
                                  GPtrArray *variables, GError **error);
/* Returns: (transfer full): @sql as a mapping over that project. A LIMIT or an OFFSET is taken from
 * @values. Without those it is 1, and its parameter is added to @counts (nullable). */
MrMapping *mr_parameters_import (const MrProject *declared, const char *sql,
                                 const GArray *parameters, const GPtrArray *variables,
                                 const MrValue *values, GArray *counts, GError **error);
/* Sets @error to @cause, with the line of @sql that it is about. Returns: NULL. */
gpointer mr_query_fail_at (const char *sql, MrSpan where, const GError *cause, GError **error);

/* The connections of one execution at a time. One that was cancelled is not used again. */
typedef struct
{
  GCancellable *cancellable;
  MrSessions *sessions;
  gboolean connected;
  gboolean used; /* by an earlier execution, so that its connections may have gone stale */
} MrLane;

MrLane *mr_lane_new (MrQueryEngine *engine, GError **error);
void mr_lane_free (MrLane *self);
/* Returns: (transfer full) (nullable): one that is idle. */
MrLane *mr_query_engine_take_lane (MrQueryEngine *self);
/* Takes @lane, which has no transaction open. */
void mr_query_engine_return_lane (MrQueryEngine *self, MrLane *lane);

/* mr-pass.c: one try at a query, on one lane. */

typedef struct _MrPass MrPass;

/* Borrows its arguments, and fills in @parts. Without @copies it is brisk: it reads a source that
 * blocks its writers in place, and gives up if that takes long. */
MrPass *mr_pass_new (MrQueryEngine *engine, MrPrepared *prepared, MrLane *lane, GArray *parts,
                     gboolean copies);
/* Returns: (transfer full): the statistics of the sources. After that it can only be freed. */
GHashTable *mr_pass_measure (MrPass *self, GError **error);
/* Runs the steps, and reads the first rows. */
gboolean mr_pass_start (MrPass *self, GError **error);
/* Whether it did not start because a source has outgrown the design. Its lane is then still good.
 */
gboolean mr_pass_is_outdated (const MrPass *self);
gboolean mr_pass_read (MrPass *self, MrBatch *batch, GError **error);
/* Whether it failed for having been brisk. */
gboolean mr_pass_needs_copies (MrPass *self);
/* Returns: (transfer full) (nullable): the quoted names of the sources that were cut short. */
char *mr_pass_list_unfinished (MrPass *self);
/* Unless the last row was read, this cancels the lane. */
void mr_pass_free (MrPass *self);

/* For mr-fetch.c. Each may be called from the thread of that source. */
gboolean mr_pass_enter_source (MrPass *self, const MrPlace *place, GError **error);
void mr_pass_leave_source (MrPass *self, const MrPlace *place);
/* Names @place in @error, unless it does. Returns: FALSE. */
gboolean mr_pass_blame (MrPass *self, const MrPlace *place, GError **error);

/* mr-fetch.c */

/* Whether @step only streams rows from a source into the scratch database. */
gboolean mr_step_is_fetch (const MrStep *step);
/* Runs the steps of @prepared after those that set up, with all sources at work at once. */
gboolean mr_fetch_all (MrPass *pass, const MrPrepared *prepared, MrLane *lane, GArray *parts,
                       GError **error);
