/* The type checker: binds names, picks functions and makes every conversion explicit. */
#pragma once

#include "sql/mr-expr.h"

/* A column that an expression can name. */
typedef struct
{
  char *qualifier; /* the component that made it */
  char *name;
  MrType type;
  gboolean nullable;
  gboolean shadowed; /* a later column has its name, so it is found only with its qualifier */
} MrScopeColumn;

typedef enum
{
  MR_ALLOW_SCALAR = 0,
  MR_ALLOW_AGGREGATE = 1 << 0,
  MR_ALLOW_WINDOW = 1 << 1,
} MrAllow;

typedef struct
{
  const GArray *columns; /* MrScopeColumn; a checked column's slot is its index here */
  MrAllow allow;
  /* Gives a variable's type and (transfer none) proper spelling, or fails. May be NULL. */
  gboolean (*find_variable) (gconstpointer data, const char *name, const char **out_name,
                             MrType *out_type, GError **error);
  gconstpointer data;
} MrScope;

/* Returns: (transfer full): an empty array of MrScopeColumn, which owns the names. */
GArray *mr_scope_columns_new (void);
/* Returns: the slot of a column, or -1 with an error that suggests the near name. */
int mr_scope_find (const GArray *columns, const char *qualifier, const char *name, GError **error);

/* Returns: (transfer full): the checked tree. A string or NULL that nothing else gives a type takes
 * @wanted, or text if that is MR_KIND_NULL. */
MrExpr *mr_expr_check (MrExpr *parsed, const MrScope *scope, MrKind wanted, MrSpan *out_where,
                       GError **error);

/* Builds a checked call from checked arguments, which it takes, up to a NULL. For generated trees:
 * a call that does not check is a programming error. The caller sets the @order, @filter and @over
 * of the new node, where it needs them. */
MrExpr *mr_expr_call (const char *name, ...) G_GNUC_NULL_TERMINATED;
MrExpr *mr_expr_callv (const char *name, MrExpr *const *args, guint n_args);

/* These take @expr, and give it back unchanged if it has @type already. */
MrExpr *mr_expr_cast (MrExpr *expr, MrType type);
MrExpr *mr_expr_fit (MrExpr *expr, MrType type);
/* The same, with @label, such as column “total” of dw.sales, at the start of the error. */
MrExpr *mr_expr_fit_labelled (MrExpr *expr, MrType type, const char *label);
/* Takes @message, a text. */
MrExpr *mr_expr_fail (MrExpr *message, MrType type);
/* Whether mr_expr_fit() can turn some values of @from into @to. */
gboolean mr_type_can_fit (MrType from, MrType to);

/* Whether a checked node is itself an aggregate without OVER. */
gboolean mr_expr_is_aggregate (const MrExpr *expr);
/* Whether a checked aggregate or window call can depend on the order among ties. */
gboolean mr_expr_depends_on_ties (const MrExpr *expr);
