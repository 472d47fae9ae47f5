/* The parts of the optimiser, which plans a query over several places. Private to core/plan. */
#pragma once

#include "plan/mr-planner.h"
#include "plan/optimizer/mr-optimization.h"

/* Fewer rows than this cross quickly as they are. */
#define MR_FEW_ROWS 500

/* mr-sending.c */

/* Returns: (nullable): where the rows of @rel itself lie, if it reads a source or a table. */
MrPlace *mr_planner_find_place (MrPlanner *self, const MrRel *rel);
/* Returns: (nullable): the place of the first source or table in @rel. */
MrPlace *mr_planner_first_place (MrPlanner *self, const MrRel *rel);
/* Fails if a connection to @place withholds what has no such name. */
gboolean mr_planner_check_withheld (MrPlanner *self, const MrPlace *place, GError **error);
/* Whether the user lets the optimiser do @what, and if @place is not NULL, ask it of that. */
gboolean mr_planner_allows (MrPlanner *self, const MrPlace *place, MrOptimization what);
/* Returns: (nullable): what @place, which runs SQL, cannot evaluate in @rel. */
const MrExpr *mr_place_find_unsupported (const MrPlace *place, const MrRel *rel, gboolean deep);
/* Whether @place, which runs SQL, has all that @rel needs, whatever the user allows. */
gboolean mr_planner_runs_in (MrPlanner *self, MrRel *rel, const MrPlace *place);
/* Whether it may be asked for @rel too. Nothing is withheld from @engine. */
gboolean mr_planner_can_send (MrPlanner *self, MrRel *rel, const MrPlace *place,
                              const MrPlace *engine);
/* Returns: (nullable): the one database that should compute all of @rel, which may be @engine. */
MrPlace *mr_planner_find_home (MrPlanner *self, MrRel *rel, MrPlace *engine);
/* Returns: the MrOptimization that sending @rel makes use of. */
guint mr_rel_list_work (const MrRel *rel);
gboolean mr_rel_contains (const MrRel *rel, MrRelKind kind);
/* Whether @expr may be evaluated on rows that the query would have dropped: it does not fail. */
gboolean mr_expr_is_harmless (MrExpr *expr);

/* mr-estimate.c */

typedef struct
{
  double distinct; /* at most; there may be fewer rows */
  double domain;   /* the same before any filter */
  double nulls;
  double low, high;
  double table_rows; /* of the table that stores the column, or 0 */
  gboolean measured, has_range, indexed;
} MrSpread;

typedef struct
{
  double rows;
  double work;         /* the most rows at any point on the way to those */
  GHashTable *spreads; /* a column's number -> MrSpread */
} MrEstimate;

const MrEstimate *mr_planner_estimate (MrPlanner *self, const MrRel *rel);
MrSpread mr_estimate_get_spread (const MrEstimate *self, MrExpr *expr);
/* Returns: how many different values @expr has. */
double mr_estimate_count_values (const MrEstimate *self, MrExpr *expr);
/* Returns: @self where only @n_values of the values of @expr are left, with their @share of rows.
 */
const MrEstimate *mr_estimate_restrict (MrPool *pool, const MrEstimate *self, MrExpr *expr,
                                        double n_values, double share);
/* Makes @estimate that of @rel, which has the columns that it is about. */
void mr_planner_set_estimate (MrPlanner *self, const MrRel *rel, const MrEstimate *estimate);
gint64 mr_estimate_round (const MrEstimate *self);

/* mr-implied.c */

/* Returns: @rel, with the filters that follow from the equalities of its joins. */
MrRel *mr_planner_imply_filters (MrPlanner *self, MrRel *rel, MrPlace *engine);

/* mr-top.c */

/* Returns: @sort, which has a limit, with sources beneath it that give no more rows than that. */
MrRel *mr_planner_send_limit (MrPlanner *self, MrRel *sort, MrPlace *engine);

/* mr-region.c */

/* The right side of a left, semi or anti join. */
typedef struct
{
  MrJoinKind kind;
  MrRel *rel;
  MrExpr *condition;
} MrAttached;

/* Joins, taken apart. No two of its parts have a column in common. */
typedef struct
{
  GPtrArray *leaves;    /* MrRel, which are joined in any order… */
  GPtrArray *conjuncts; /* …on these */
  GPtrArray *attached;  /* MrAttached, which follow in this order… */
  GPtrArray *late;      /* …as do these conjuncts */
  MrSlots *columns;     /* what the joins gave, in terms of the parts */
} MrRegion;

/* Returns: the rows of @rel, in a form in which fewer must be brought to @engine. */
MrRel *mr_planner_arrange (MrPlanner *self, MrRel *rel, MrPlace *engine);
/* Returns: (nullable): @rel, which @place computes, with a fact grouped before the joins that only
 * add to its rows. Databases seldom do that by themselves. Keys could then no longer reach the
 * fact. */
MrRel *mr_planner_group_inside (MrPlanner *self, MrRel *rel, MrPlace *place, MrPlace *engine);
/* Returns: the parts of @region joined, with all their columns. */
MrRel *mr_planner_join_region (MrPlanner *self, const MrRegion *region);

/* mr-eager.c */

/* Returns: (nullable): @aggregate over @region, with parts of that grouped in their sources, where
 * that leaves at most @share of their rows. */
MrRel *mr_planner_group_early (MrPlanner *self, const MrRel *aggregate, MrRegion *region,
                               double share, MrPlace *engine);
/* Has the source of a semi or anti join's right side drop the repeats among its rows. */
void mr_planner_drop_repeats (MrPlanner *self, MrAttached *attached, double share, MrPlace *engine);

/* mr-driving.c */

/* Rows in which @expr is not among the values of @key in @source may be left out. */
typedef struct
{
  MrExpr *expr;
  MrRel *source; /* as the engine runs it */
  MrExpr *key;
} MrRestriction;

/* Returns: the input of @rel to gather first, as its keys may spare reading the other. */
guint mr_planner_choose_first (MrPlanner *self, const MrRel *rel);
/* Returns: the MrRestriction for the input at @index of @rel: those of @inherited that hold there,
 * and those that @other (may be NULL), the gathered other side of a join, gives. */
GPtrArray *mr_planner_restrict_input (MrPlanner *self, const MrRel *rel, guint index,
                                      const GPtrArray *inherited, MrRel *other);
/* Gives @flow, which reads @rel, a drive by those of @restrictions that pay.
 * Returns: what is then expected of it. */
const MrEstimate *mr_planner_drive (MrPlanner *self, MrFlow *flow, MrRel *rel,
                                    const GPtrArray *restrictions, MrPlace *engine);
