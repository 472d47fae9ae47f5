/* What a database can compute with the proper result. Private to core/plan. */
#pragma once

#include "drivers/mr-driver.h"
#include "plan/rel/mr-rel.h"

/* mr-support.c */

/* The dialect of @driver, which runs SQL, in the time zone that is planned for. */
const MrDialect *mr_driver_get_dialect (const MrDriver *driver, const MrPool *pool);
/* Returns: (nullable): the innermost part of @expr that @dialect cannot evaluate. */
const MrExpr *mr_expr_find_unsupported (MrExpr *expr, const MrDialect *dialect);
/* The same among the expressions of @rel itself, or with @deep of its inputs too. */
const MrExpr *mr_rel_find_unsupported (const MrRel *rel, const MrDialect *dialect, gboolean deep);
/* Returns: words that follow "as", and say that @driver cannot evaluate @expr. */
const char *mr_explain_unsupported (MrPool *pool, const MrDriver *driver, const MrExpr *expr);

/* mr-plain-sql.c */

/* Returns: (nullable): @rel as one SELECT that any product takes, or NULL if it needs more. */
const char *mr_rel_to_plain_sql (MrRel *rel, const MrSyntax *syntax);
