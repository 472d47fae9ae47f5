/* Relational operators to SQL, in as few SELECTs as they allow. */
#pragma once

#include "drivers/mr-driver.h"
#include "plan/rel/mr-rel.h"

/* Returns: a query that gives the columns of @rel in the working form, under @names (may be NULL).
 * It is borrowed from the pool. */
const char *mr_rel_to_sql (MrRel *rel, const MrSyntax *syntax, const GPtrArray *names);

/* Returns: (nullable): the same for @rel, which orders one table by its key, but in the order of
 * that key's index. It starts after the parameters in @after (MrExpr), unless that is empty. NULL
 * if @rel does more, or if the order is bytewise anyway. */
const char *mr_rel_to_page_sql (MrRel *rel, const MrSyntax *syntax, const GPtrArray *names,
                                const GPtrArray *after);

/* Returns: @expr as SQL, where @columns are spelled as the strings in @spellings. */
const char *mr_expr_to_sql (MrPool *pool, MrExpr *expr, const MrSyntax *syntax,
                            const GPtrArray *columns, const GPtrArray *spellings);

/* Returns: a name for each of @columns, none the same as another in any letter case. */
GPtrArray *mr_columns_name_uniquely (MrPool *pool, const GPtrArray *columns);
