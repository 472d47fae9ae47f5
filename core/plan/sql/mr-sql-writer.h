/* Relational operators to SQL, in as few SELECTs as they allow. */
#pragma once

#include "drivers/mr-driver.h"
#include "plan/rel/mr-rel.h"

/* Returns: a query that gives the columns of @rel in the working form, under @names (may be NULL).
 * It is borrowed from the pool. */
const char *mr_rel_to_sql (MrRel *rel, const MrSyntax *syntax, const GPtrArray *names);

/* Returns: @expr as SQL, where @columns are spelled as the strings in @spellings. */
const char *mr_expr_to_sql (MrPool *pool, MrExpr *expr, const MrSyntax *syntax,
                            const GPtrArray *columns, const GPtrArray *spellings);

/* Returns: a name for each of @columns, none the same as another in any letter case. */
GPtrArray *mr_columns_name_uniquely (MrPool *pool, const GPtrArray *columns);
