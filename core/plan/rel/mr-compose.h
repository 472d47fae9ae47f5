/* Operations that are made of several relational operators. Each keeps its result the same from run
 * to run, by breaking ties with the input's @key, or where that is NULL with all columns in use. */
#pragma once

#include "plan/rel/mr-rel.h"

MrRel *mr_compose_right_join (MrRel *left, MrRel *right, MrExpr *condition);
MrRel *mr_compose_full_join (MrRel *left, MrRel *right, MrExpr *condition);
/* INTERSECT for a semi join, EXCEPT for an anti join. */
MrRel *mr_compose_set (MrJoinKind kind, MrRel *left, MrRel *right, gboolean all);

typedef struct
{
  const char *name;
  MrExpr *condition;
  GArray *order;
  GPtrArray *key;  /* of the table */
  gboolean strict; /* several matches are an error */
} MrLookup;

/* Whether the equalities of a join are certain to find at most one row of @table. */
gboolean mr_compose_matches_at_most_one (const MrRel *table, const MrJoinTerms *terms);
MrRel *mr_compose_lookup (MrRel *input, MrRel *table, const MrLookup *lookup);
/* The first row of each partition. */
MrRel *mr_compose_first (MrRel *input, const GPtrArray *partition, const GArray *order,
                         const GPtrArray *key);

/* These compute the aggregate or window calls within @exprs, and rewrite each item of that list to
 * be over the result. */
MrRel *mr_compose_aggregate (MrRel *input, const GPtrArray *groups, GPtrArray *exprs);
MrRel *mr_compose_window (MrRel *input, GPtrArray *exprs, const GPtrArray *key);

/* Appends those of @columns (may be NULL) that neither @order nor @settled (may be NULL) has. */
void mr_order_break_ties (GArray *order, const GPtrArray *columns, const GPtrArray *settled);
/* Returns: window @calls, with @columns as tie-breakers in those that need them. */
GPtrArray *mr_window_break_ties (MrPool *pool, const GPtrArray *calls, const GPtrArray *columns);
