/* A parsed SELECT. No name in it is bound yet.
 *
 * Its expressions may hold MR_EXPR_SUBQUERY nodes, whose name is "scalar", "exists", "any" or
 * "all". The last two have the tested values as arguments, and the operator as qualifier: IN is
 * "any" with "=". */
#pragma once

#include "sql/mr-expr.h"

#define MR_SELECT_MAX_GROUPING_SETS 256

/* A name and where it was typed. */
typedef struct
{
  char *text;
  MrSpan span;
} MrWord;

typedef struct
{
  MrExpr *expr;
  MrWord name;    /* the alias, or else the name that PostgreSQL gives; NULL for a star */
  gboolean named; /* whether it has an alias */
} MrOutput;

typedef enum
{
  MR_FROM_TABLE,
  MR_FROM_SUBQUERY,
  MR_FROM_JOIN,
} MrFromKind;

typedef struct _MrFrom MrFrom;
struct _MrFrom
{
  MrFromKind kind;
  MrSpan span;     /* without the alias */
  MrWord alias;    /* its text may be NULL */
  GArray *columns; /* MrWord: the names after the alias */

  char *connection; /* table; (nullable) */
  char *table;

  MrSelect *select; /* subquery */
  gboolean lateral;

  const char *join; /* "inner", "left", "right", "full" or "cross" */
  MrFrom *left, *right;
  MrExpr *condition; /* (nullable) */
  GArray *using;     /* MrWord */
  gboolean natural;
};

typedef struct
{
  MrWord name;
  GArray *columns; /* MrWord */
  MrSelect *select;
} MrCte;

typedef enum
{
  MR_SELECT_PLAIN,
  MR_SELECT_VALUES,
  MR_SELECT_SET,
  MR_SELECT_SERIES, /* generate_series() in FROM, whose arguments are its one row */
} MrSelectKind;

/* Arrays are never NULL; expressions are where the clause is missing. */
struct _MrSelect
{
  MrSelectKind kind;
  MrSpan span; /* from its first to its last expression or table */

  GPtrArray *ctes; /* MrCte */
  gboolean recursive;

  gboolean distinct;      /* without ON */
  GPtrArray *distinct_on; /* MrExpr */
  GPtrArray *outputs;     /* MrOutput */
  GPtrArray *from;        /* MrFrom */
  MrExpr *where;
  GPtrArray *grouping_sets; /* arrays of MrExpr: one for a plain GROUP BY, none without */
  MrExpr *having;

  GPtrArray *rows; /* values: arrays of MrExpr */

  const char *operation; /* set: "union", "union all", "intersect"… */
  MrSelect *left, *right;

  GArray *order; /* MrOrder */
  MrExpr *limit, *offset;
  gboolean with_ties;
};

/* One SELECT, VALUES or TABLE statement, within the limits of mr-parse.h. */
MrSelect *mr_parse_select (const char *text, MrSpan *out_where, GError **error);

/* These give blank objects, for the parser to fill. */
MrSelect *mr_select_new (void);
MrFrom *mr_from_new (MrFromKind kind);
MrCte *mr_cte_new (void);

MrSelect *mr_select_ref (MrSelect *self);
void mr_select_unref (MrSelect *self);
void mr_from_free (MrFrom *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrSelect, mr_select_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrFrom, mr_from_free)
