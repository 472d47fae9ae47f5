/* What the parts of the type checker share. */
#pragma once

#include "base/mr-error.h"
#include "sql/mr-function.h"
#include "sql/mr-typing.h"

typedef struct
{
  const MrScope *scope; /* NULL for a generated call */
  MrAllow allow;        /* at this point of the tree */
  MrSpan where;
  GError *error;
} MrChecker;

/* Records the error. Returns NULL. */
gpointer mr_checker_fail (MrChecker *checker, const MrExpr *at, const char *format, ...)
    G_GNUC_PRINTF (3, 4);

/* Whether @expr is a string or NULL that has no type yet. */
static inline gboolean
mr_expr_is_untyped (const MrExpr *expr)
{
  return expr->type.kind == MR_KIND_NULL;
}

/* Every function below takes its expression, and returns a checked one or NULL. */

/* An implicit conversion: the value keeps its scale or length. */
MrExpr *mr_checker_convert (MrChecker *checker, MrExpr *expr, MrKind kind);
MrExpr *mr_checker_cast (MrChecker *checker, MrExpr *expr, MrType type);
/* Picks the signature for a call that is the caller's alone and whose arguments are checked. */
MrExpr *mr_checker_resolve (MrChecker *checker, MrExpr *call);
/* Checks the frame and offsets of a resolved call with OVER, in place. */
gboolean mr_checker_check_window (MrChecker *checker, MrExpr *call);

/* Returns: an unresolved call without arguments. */
MrExpr *mr_expr_new_bare_call (const char *name, MrSpan span);
