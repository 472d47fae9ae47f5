/* Expression trees. A tree is immutable once shared, so subtrees are shared freely. */
#pragma once

#include "base/mr-value.h"

typedef struct _MrExpr MrExpr;
typedef struct _MrFunction MrFunction;
typedef struct _MrSelect MrSelect;

/* Bytes [start, end) of the text that was parsed. */
typedef struct
{
  int start, end;
} MrSpan;

typedef enum
{
  MR_EXPR_LITERAL,
  MR_EXPR_COLUMN,
  MR_EXPR_PARAMETER, /* made by the type checker from var('name') and the clock */
  MR_EXPR_CALL,
  MR_EXPR_SUBQUERY, /* only within a parsed SELECT; a mapping draws it as components */
} MrExprKind;

/* Parameters are named MR_PARAMETER_VARIABLE + the variable's name, or MR_PARAMETER_NOW. */
#define MR_PARAMETER_VARIABLE "var_"
#define MR_PARAMETER_NOW "mr_now"

/* An element of a GArray made by mr_order_new(). */
typedef struct
{
  MrExpr *expr;
  gboolean descending;
  gboolean nulls_first; /* always resolved: the default is last ascending, first descending */
} MrOrder;

typedef enum
{
  MR_FRAME_RANGE,
  MR_FRAME_ROWS,
  MR_FRAME_GROUPS,
} MrFrameMode;

typedef enum
{
  MR_BOUND_UNBOUNDED_PRECEDING,
  MR_BOUND_PRECEDING,
  MR_BOUND_CURRENT_ROW,
  MR_BOUND_FOLLOWING,
  MR_BOUND_UNBOUNDED_FOLLOWING,
} MrBound;

typedef enum
{
  MR_EXCLUDE_NOTHING,
  MR_EXCLUDE_CURRENT_ROW,
  MR_EXCLUDE_GROUP,
  MR_EXCLUDE_TIES,
} MrExclusion;

/* OVER (...). The frame is always filled in: by default RANGE, unbounded to the current row. */
typedef struct
{
  GPtrArray *partition; /* MrExpr; never NULL */
  GArray *order;        /* MrOrder; never NULL */
  MrFrameMode mode;
  MrBound start, end;
  MrExpr *start_offset, *end_offset;
  MrExclusion exclusion;
  MrSpan span;    /* what follows OVER */
  gboolean named; /* that text names a window of the WINDOW clause */
} MrWindow;

/* Operators and special forms are calls too, under these names:
 *   + - * / % ^ || = <> < <= > >= ~ ~* !~ !~* -> ->> and the other operators; unary minus is "neg"
 *   "and", "or" (two or more arguments), "not"
 *   "is null", "is true", "is false", "is not distinct from", "between", "in" (value, choices…),
 *   "like", "ilike", "similar to" (value, pattern[, escape]); their negations are under a "not"
 *   "case" (when, then, when, then…, else): always searched, always with an else
 *   "cast" (value), to the node's @type, rounding as SQL does
 *   "fit" (value), to the node's @type, but an error where anything would be lost
 *   "fail" (message): an error when it is evaluated, of the node's @type
 *   "row" (values…); "count" with no argument is count(*)
 *   "current_date", "current_timestamp", "localtimestamp"
 * Other special syntax has the name and argument order that PostgreSQL's parser gives it, in lower
 * case: "extract" ('year', value), "substring", "position", "btrim", "timezone", "coalesce". */
struct _MrExpr
{
  MrExprKind kind;
  MrSpan span;
  MrType type;       /* before checking, set only on casts and on literals other than strings */
  gboolean nullable; /* after checking */

  char *name;      /* column (as typed; "*" for a star), parameter or call */
  char *qualifier; /* column: "l" in l.x, "shop.orders" in shop.orders.x, or NULL */
  int slot;        /* column, after checking: its place in the scope; in a plan, its number */
  MrValue *value;  /* literal */

  const MrFunction *function; /* call, after checking */
  GPtrArray *args;            /* call: MrExpr; never NULL */
  gboolean distinct;          /* aggregate: DISTINCT */
  GArray *order;              /* aggregate: its ORDER BY or WITHIN GROUP, or NULL */
  MrExpr *filter;             /* aggregate: FILTER (WHERE …), or NULL */
  MrWindow *over;             /* or NULL */

  MrSelect *select; /* subquery */
};

MrExpr *mr_expr_ref (MrExpr *self);
void mr_expr_unref (MrExpr *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrExpr, mr_expr_unref)

/* Returns: (transfer full): empty arrays that own their expressions. */
GPtrArray *mr_exprs_new (void);
GArray *mr_order_new (void);
/* Takes @expr. */
void mr_order_add (GArray *order, MrExpr *expr, gboolean descending, gboolean nulls_first);
/* Returns: (transfer full): an empty window with the default frame, for a node to own. */
MrWindow *mr_window_new (void);

/* Returns: (transfer full): a blank node, for the caller to fill. */
MrExpr *mr_expr_new (MrExprKind kind);
/* Returns: (transfer full): a copy with arrays and a window of its own, which shares the children
 * and may be changed. */
MrExpr *mr_expr_copy (const MrExpr *self);

/* These make nodes that count as checked. */
MrExpr *mr_expr_new_column (int slot, MrType type, gboolean nullable);
MrExpr *mr_expr_new_literal (const MrValue *value, MrType type);
MrExpr *mr_expr_new_null (MrType type);
MrExpr *mr_expr_new_boolean (gboolean value);
MrExpr *mr_expr_new_integer (gint64 value);
MrExpr *mr_expr_new_text (const char *value);

/* Returns: (nullable): the value of a literal other than NULL. */
static inline const MrValue *
mr_expr_get_constant (const MrExpr *expr)
{
  return expr->kind == MR_EXPR_LITERAL && expr->value->kind != MR_KIND_NULL ? expr->value : NULL;
}

gboolean mr_expr_is_call (const MrExpr *self, const char *name);
/* Structural equality, spans aside. Checked columns compare by slot, others by name. */
gboolean mr_expr_equal (const MrExpr *a, const MrExpr *b);

/* Visits @self and all below it (arguments, orders, filter, window), parents first, but does not
 * enter a subquery's SELECT. @visit returns whether to go below the node. */
typedef gboolean (*MrExprVisit) (MrExpr *expr, gpointer data);
void mr_expr_walk (MrExpr *self, MrExprVisit visit, gpointer data);

/* Returns: (transfer full): @self with nodes replaced, parents first. @replace returns a new
 * reference to put in the node's place, or NULL to go below it. */
typedef MrExpr *(*MrExprReplace) (MrExpr *expr, gpointer data);
MrExpr *mr_expr_rewrite (MrExpr *self, MrExprReplace replace, gpointer data);

/* Adds a reference to each operand of the ANDs at the top of @self to @conjuncts. */
void mr_expr_split_and (MrExpr *self, GPtrArray *conjuncts);
