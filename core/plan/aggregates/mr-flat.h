/* Joins, filters and projections as one list of tables and one of conditions, in which two queries
 * can be compared however they were written. Private to core/plan. */
#pragma once

#include "plan/aggregates/mr-navigate.h"
#include "plan/mr-planner.h"

/* A table, or whatever else is not taken apart. */
typedef struct
{
  MrRel *rel;        /* with column numbers that nothing else has */
  const MrRel *node; /* the same as it was found */
  const char *print; /* (nullable): the same for leaves with the same rows and columns */
  MrJoinKind kind;   /* how it is joined to those before it */
  MrExpr *condition; /* (nullable): of any but an inner join */
} MrLeaf;

typedef struct
{
  MrPool *pool;
  GPtrArray *leaves;
  GPtrArray *conjuncts;
  MrSlots *columns; /* those of the relation, over the leaves */
} MrFlat;

MrFlat mr_flat_new (MrRel *rel);
/* Returns: @first (nullable) joined with @leaves, and filtered by @conjuncts. */
MrRel *mr_flat_join (MrPool *pool, MrRel *first, const GPtrArray *leaves,
                     const GPtrArray *conjuncts);
/* Whether equal values of @type can still be told apart, as 1.0 and 1.00 can. */
gboolean mr_type_is_loose (MrType type);
/* Whether @conjunct makes two columns stand in for each other. */
gboolean mr_expr_equates_columns (const MrExpr *conjunct);

/* mr-rel-print.c */

typedef struct
{
  MrPlanner *planner;   /* (nullable): to tell where each table lies, and how it is read */
  MrValueLookup lookup; /* (nullable): to tell the values of variables */
  gconstpointer data;
  /* It is set by what may give other rows for the same data: the clock, a variable with a query,
   * native SQL, or ties that are yet to be broken. */
  gboolean unsteady;
} MrRelPrinter;

/* Returns: a hash that is the same for trees that differ only in their columns' numbers. */
const char *mr_rel_print (const MrRel *rel, MrRelPrinter *printer);

/* mr-entail.c */

/* Whether @wanted is true of each row of which all @given are. */
gboolean mr_exprs_entail (const GPtrArray *given, MrExpr *wanted);
/* Returns: (nullable): @expr over @column, if that holds @group, which is a time cut to a unit, and
 * @expr itself needs no finer one. */
MrExpr *mr_expr_coarsen (MrPool *pool, MrExpr *expr, MrExpr *group, MrExpr *column);
/* Returns: @group < @limit, if possible as a condition on the time that @group cuts to a unit. */
MrExpr *mr_expr_uncut (MrPool *pool, MrExpr *group, MrExpr *limit);

/* mr-rollup.c */

/* What an aggregate mapping holds. */
typedef struct
{
  MrFlat flat;
  const MrDatastore *datastore;
  GPtrArray *exprs; /* its groups and then its calls, over @flat */
  guint n_groups;
  GPtrArray *stored; /* for each of those, its MrColumn or NULL */
  int live;          /* the index of the group from which the sources may take over, or -1 */
  const MrValue *until;
} MrSummary;

/* What is left to do after reading one. */
typedef struct
{
  gboolean merged; /* the sources add the rows that it lacks */
  guint n_joined;  /* the tables that are read beside it */
  guint n_groups;
} MrRollupCost;

/* Returns: (nullable): the rows of @aggregate, read from @summary. Otherwise @out_obstacle, which
 * may hold an earlier reason, says why not. */
MrRel *mr_rollup (const MrRel *aggregate, const MrSummary *summary, MrRollupCost *out_cost,
                  const char **out_obstacle);

/* mr-plan-read.c */

typedef MrRel *(*MrRelRewrite) (MrPlanner *planner, MrRel *rel, gpointer data);

/* Like mr_plan_new_for_rows(), for what @rewrite (nullable) makes of the rows. If that is NULL, so
 * is the result, without an error. */
MrPlan *mr_plan_new_rewritten (const MrProject *project, const MrMapping *mapping,
                               const char *component, guint limit, const MrPlanOptions *options,
                               MrRelRewrite rewrite, gpointer data, GError **error);
