/* SQL that finds rows by an index, whatever the technology. All results belong to the pool. */
#pragma once

#include "drivers/mr-driver.h"
#include "plan/mr-pool.h"

/* Past these, more terms of an order are not worth their room in an index. */
#define MR_MAX_INDEXED_ORDER 6

/* Returns: what an index holds so that @sql, a column, can be looked up: itself, or its search
 * form. */
const char *mr_sql_search_term (MrPool *pool, const MrSyntax *syntax, const char *sql, MrType type,
                                gboolean nullable);
/* Returns: (nullable): a condition by which an index on that term finds the rows whose @held may
 * equal @probe; NULL if the column is its own term. */
const char *mr_sql_narrow (MrPool *pool, const MrSyntax *syntax, const char *held,
                           const char *probe, MrType type, gboolean nullable);
/* Returns: whether @held is @probe, or both are NULL, in a way that such an index serves. */
const char *mr_sql_same (MrPool *pool, const MrSyntax *syntax, const char *held, const char *probe,
                         MrType type, gboolean nullable);
/* Returns: whether @value, one column of a table, is among the few rows of @query. */
const char *mr_sql_among (MrPool *pool, const MrSyntax *syntax, const char *value,
                          const char *query);
/* Returns: a query for the @ids (row id columns of t) of as many rows of @table as each negative
 * row of @changes counts. @match compares a row t of the first with a row c of the second. */
const char *mr_sql_pick_copies (MrPool *pool, const MrSyntax *syntax, const char *ids,
                                const char *table, const char *hint, const char *changes,
                                const char *count, const char *match);
/* Returns: a query for @select over c, which holds each positive row of @changes as often as it
 * counts. @names lists the columns before @count. */
const char *mr_sql_repeat_copies (MrPool *pool, const char *select, const char *names,
                                  const char *changes, const char *count);
/* Returns: the start of a statement that deletes from @table as t. */
const char *mr_sql_delete_from (MrPool *pool, const MrSyntax *syntax, const char *table);
/* Only with joins_to_change. Returns: a join that leads to those rows of @table, as t, whose @ids
 * (a list of @n_ids columns of t) @query gives. */
const char *mr_sql_join_found (MrPool *pool, const MrSyntax *syntax, const char *table,
                               const char *ids, guint n_ids, const char *query);
/* Returns: a statement that deletes the rows of @table whose column @id is among those of @query.
 */
const char *mr_sql_delete_among (MrPool *pool, const MrSyntax *syntax, const char *table,
                                 const char *id, const char *query);
