/* A grouping of a query, as it is matched with a stored one. Private to core/plan. */
#pragma once

#include "plan/aggregates/mr-flat.h"

typedef struct
{
  MrPool *pool;
  const MrSummary *summary;
  const MrRel *aggregate;
  MrFlat flat;      /* of the query */
  GPtrArray *asked; /* its groups and calls, over that */
  MrLeaf **pairs;   /* for each leaf of the summary, the query's */
  guint n_pairings;
  const char *obstacle;
  gboolean merged;

  /* For one pairing. All is over the query's columns. */
  MrSlots *covered; /* the columns of the paired leaves */
  MrSlots *classes; /* a column -> one that the summary's joins make equal to it */
  GPtrArray *held;  /* the summary's groups and calls */
  GPtrArray *read;  /* for each of those, its value in the stored table, or NULL */
  MrExpr *missing;  /* (nullable): a column that was needed, and is no group */

  /* Each call is made of parts, which are grouped once more. */
  GPtrArray *values; /* a part, in a stored row */
  GPtrArray *live;   /* the call that gives it for rows of the sources, or NULL */
  GPtrArray *inputs; /* its column */
  GPtrArray *calls, *outputs;
} MrMatch;

/* Returns: NULL. */
gpointer mr_match_refuse (MrMatch *self, const char *obstacle);
/* Returns: each column -> one that @conjuncts make equal to it. */
MrSlots *mr_classes_new (MrPool *pool, const GPtrArray *conjuncts);
/* Whether @conjunct equates two different columns of one class. */
gboolean mr_classes_imply (MrSlots *classes, const MrExpr *conjunct);
/* These put one column of each class in place of the others. */
MrExpr *mr_match_normalize (const MrMatch *self, MrExpr *expr);
GPtrArray *mr_match_normalize_all (const MrMatch *self, const GPtrArray *exprs);
/* Returns: (nullable): the stored value of the group or call @expr, which is normalized. */
MrExpr *mr_match_find_held (const MrMatch *self, const MrExpr *expr);
/* Returns: (nullable): @expr, which is no aggregate, over the stored groups and the other leaves.
 */
MrExpr *mr_match_express (MrMatch *self, MrExpr *expr, gboolean compared);
/* Returns: (nullable): @call, over the outputs of the parts that it adds. */
MrExpr *mr_match_roll_up (MrMatch *self, MrExpr *call);
