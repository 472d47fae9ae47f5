/* The few relational operators that every component comes down to.
 *
 * A node never changes once it is used, so trees share subtrees. A column is known by its number.
 * The two sides of a join must have no number in common; mr_rel_renumber() sees to that. */
#pragma once

#include "model/mr-datastore.h"
#include "plan/mr-pool.h"

typedef enum
{
  MR_REL_SCAN,   /* a user's table or file */
  MR_REL_NATIVE, /* a query in a database's own dialect */
  MR_REL_TABLE,  /* a table of Millrace's own, in the working form */
  MR_REL_VALUES,
  MR_REL_FILTER,
  MR_REL_PROJECT,
  MR_REL_JOIN,
  MR_REL_AGGREGATE,
  MR_REL_UNION, /* all rows of all inputs, with columns matched by position */
  MR_REL_WINDOW,
  MR_REL_SORT,
  MR_REL_RECURSIVE, /* the seed and the step, with columns matched by position */
  MR_REL_PREVIOUS,
} MrRelKind;

typedef enum
{
  MR_JOIN_INNER,
  MR_JOIN_LEFT,
  MR_JOIN_SEMI,
  MR_JOIN_ANTI,
} MrJoinKind;

#define MR_NO_LIMIT G_MAXINT64

typedef struct _MrRel MrRel;
struct _MrRel
{
  MrRelKind kind;
  MrPool *pool;
  const char *name;   /* the component that it comes from */
  GPtrArray *columns; /* MrExpr: what comes out */
  GPtrArray *inputs;  /* MrRel */

  /* Project: one for each column. Aggregate: the same, the @n_groups groups first. Window: one for
   * each column after the input's. Values: a list of those for each row. */
  GPtrArray *exprs;
  guint n_groups;
  MrExpr *condition; /* filter; join, where NULL is true */
  MrJoinKind join;
  gboolean driven; /* join: the left side is small, and is read first */
  GArray *order;   /* sort; join: only the first @limit matches in this order count */
  gint64 limit, offset;
  gboolean tied;     /* window, sort: the order still needs tie-breakers */
  gboolean distinct; /* recursive: a row that was seen before is dropped */

  const MrDatastore *datastore; /* scan, native */
  GPtrArray *stored;            /* scan, native, table: the MrColumn behind each column */
  const char *sql;              /* native: the query; table: its quoted name */
  gpointer state;               /* table: the MrState that it reads, if any */
  const char *hint;             /* table: names the index to use */
  gconstpointer recursion;      /* recursive, previous: what pairs them */
};

static inline MrRel *
mr_rel_input (const MrRel *self, guint index)
{
  return self->inputs->pdata[index];
}

static inline MrExpr *
mr_rel_last_column (const MrRel *self)
{
  return self->columns->pdata[self->columns->len - 1];
}

/* A blank node, for the caller to fill. */
MrRel *mr_rel_new (MrPool *pool, MrRelKind kind, const char *name);
/* A copy over @inputs (NULL: the same ones), with the columns that pass through from them. */
MrRel *mr_rel_copy (const MrRel *self, GPtrArray *inputs);

/* Reads the @stored columns (MrColumn) of @datastore. */
MrRel *mr_rel_scan (MrPool *pool, const char *name, const MrDatastore *datastore,
                    const GPtrArray *stored);
MrRel *mr_rel_table (MrPool *pool, const char *name, const char *sql, const GPtrArray *stored);
/* @rows holds a list of constants for each row. */
MrRel *mr_rel_values (MrPool *pool, const char *name, GPtrArray *columns, GPtrArray *rows);
/* One row of no columns. */
MrRel *mr_rel_unit (MrPool *pool);
/* Returns: @input itself if @condition is NULL. */
MrRel *mr_rel_filter (MrRel *input, MrExpr *condition);
/* A column among @exprs keeps its number, the first time. @names and its items may be NULL. */
MrRel *mr_rel_project (MrRel *input, const GPtrArray *exprs, const GPtrArray *names);
/* Gives the values of @exprs under the numbers of @columns. */
MrRel *mr_rel_project_as (MrRel *input, const GPtrArray *exprs, const GPtrArray *columns);
/* Returns: @input, with a constant column if it has none: a table needs one. */
MrRel *mr_rel_with_a_column (MrRel *input);
/* The same rows, under new column numbers. */
MrRel *mr_rel_renumber (MrRel *input);
MrRel *mr_rel_join (MrJoinKind kind, MrRel *left, MrRel *right, MrExpr *condition);
/* @calls may be NULL. All columns are new. */
MrRel *mr_rel_aggregate (MrRel *input, const GPtrArray *groups, const GPtrArray *calls);
MrRel *mr_rel_union (GPtrArray *inputs);
MrRel *mr_rel_window (MrRel *input, GPtrArray *calls);
MrRel *mr_rel_sort (MrRel *input, GArray *order, gint64 limit, gint64 offset);

/* Returns: the columns of @self, each mapped to itself. */
MrSlots *mr_rel_get_slots (const MrRel *self);
/* Whether it is certain that no two rows are the same in all of @columns, NULLs aside. */
gboolean mr_rel_is_unique (const MrRel *self, const GPtrArray *columns);
/* Adds each node of @kind in the tree to @found. */
void mr_rel_collect (MrRel *self, MrRelKind kind, GPtrArray *found);

/* A join's condition, taken apart. */
typedef struct
{
  GPtrArray *equalities; /* each says that an item of @left equals that of @right */
  GPtrArray *left, *right;
  GPtrArray *left_only, *right_only, *mixed; /* the other conjuncts, by the sides that they use */
} MrJoinTerms;

MrJoinTerms mr_rel_split_condition (const MrRel *left, const MrRel *right, MrExpr *condition);
/* Returns: the conjuncts that are no equalities. */
GPtrArray *mr_join_terms_list_others (MrPool *pool, const MrJoinTerms *self);
/* Returns: the name of each equality's operator. */
GPtrArray *mr_join_terms_list_operators (MrPool *pool, const MrJoinTerms *self);
