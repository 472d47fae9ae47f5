#include "plan/sql/mr-sql-search.h"

const char *
mr_sql_search_term (MrPool *pool, const MrSyntax *syntax, const char *sql, MrType type,
                    gboolean nullable)
{
  char *form = syntax->search_form != NULL ? syntax->search_form (sql, type, nullable) : NULL;

  return form != NULL ? mr_pool_text (pool, form) : sql;
}

const char *
mr_sql_narrow (MrPool *pool, const MrSyntax *syntax, const char *held, const char *probe,
               MrType type, gboolean nullable)
{
  const char *term = mr_sql_search_term (pool, syntax, held, type, nullable);

  if (term == held)
    return NULL;
  return mr_pool_printf (pool, "%s = %s", term,
                         mr_sql_search_term (pool, syntax, probe, type, nullable));
}

const char *
mr_sql_same (MrPool *pool, const MrSyntax *syntax, const char *held, const char *probe, MrType type,
             gboolean nullable)
{
  const char *narrow = mr_sql_narrow (pool, syntax, held, probe, type, nullable);

  return mr_pool_printf (pool, "%s%s%s %s %s%s", narrow != NULL ? narrow : "",
                         narrow != NULL ? " AND " : "", held,
                         nullable ? syntax->same_operator : "=", syntax->probe_prefix, probe);
}

const char *
mr_sql_among (MrPool *pool, const MrSyntax *syntax, const char *value, const char *query)
{
  if (syntax->among != NULL)
    return mr_pool_text (pool, syntax->among (value, query));
  return mr_pool_printf (pool, "%s IN (\n%s)", value, query);
}

const char *
mr_sql_delete_from (MrPool *pool, const MrSyntax *syntax, const char *table)
{
  return mr_pool_printf (pool, "DELETE %sFROM %s AS t", syntax->joins_to_change ? "t " : "", table);
}

const char *
mr_sql_join_found (MrPool *pool, const MrSyntax *syntax, const char *table, const char *ids,
                   guint n_ids, const char *query)
{
  GPtrArray *names = mr_pool_list (pool);
  const char *list;

  for (guint i = 0; i < n_ids; i++)
    g_ptr_array_add (names, (char *) mr_pool_printf (pool, "mr_id_%u", i + 1));
  list = mr_pool_join (pool, names, ", ");
  return mr_pool_printf (
      pool,
      "(WITH mr_ids (%s) AS (\n%s)\nSELECT * FROM mr_ids%s) AS mr_found\n%s %s AS t ON (%s) = (%s)",
      list, query, syntax->materializer, syntax->driven_join, table, ids, list);
}

const char *
mr_sql_delete_among (MrPool *pool, const MrSyntax *syntax, const char *table, const char *id,
                     const char *query)
{
  if (syntax->joins_to_change)
    return mr_pool_printf (
        pool, "DELETE t FROM %s",
        mr_sql_join_found (pool, syntax, table, mr_pool_printf (pool, "t.%s", id), 1, query));
  return mr_pool_printf (pool, "DELETE FROM %s WHERE %s", table,
                         mr_sql_among (pool, syntax, id, query));
}

/* One copy is found by one step along the index. For more, all are numbered. */
static const char *
number_copies (MrPool *pool, const MrSyntax *syntax, const char *first, const char *table,
               const char *changes, const char *count, const char *match)
{
  const char *id = syntax->row_id;

  return mr_pool_printf (
      pool,
      "  SELECT (%s LIMIT 1) FROM %s AS c WHERE c.%s = -1\n"
      "  UNION ALL\n"
      "  SELECT id FROM (\n"
      "    SELECT t.%s AS id, c.%s + row_number() OVER (PARTITION BY c.%s) AS kept\n"
      "    FROM %s AS c %s %s WHERE c.%s < -1 AND %s) AS mr_copies\n"
      "  WHERE kept <= 0",
      first, changes, count, id, count, id, changes, syntax->driven_join, table, count, match);
}

/* Each copy is found by one step along the index, however many there are. */
const char *
mr_sql_pick_copies (MrPool *pool, const MrSyntax *syntax, const char *ids, const char *table,
                    const char *hint, const char *changes, const char *count, const char *match)
{
  const char *id = syntax->row_id;
  const char *next =
      mr_pool_printf (pool, "SELECT %s FROM %s AS t%s WHERE %s", ids, table, hint, match);

  if (syntax->first_row_only)
    return number_copies (pool, syntax, next, mr_pool_printf (pool, "%s AS t%s", table, hint),
                          changes, count, match);
  if (syntax->lateral_fence != NULL)
    return mr_pool_printf (
        pool, "SELECT %s FROM %s AS c\nCROSS JOIN LATERAL (%s LIMIT -c.%s) AS t\nWHERE c.%s < 0",
        ids, changes, next, count, count);
  return mr_pool_printf (
      pool,
      "WITH RECURSIVE mr_pick (mr_change, id, more) AS (\n"
      "  SELECT c.%s, (%s ORDER BY t.%s LIMIT 1), -c.%s - 1\n  FROM %s AS c WHERE c.%s < 0\n"
      "  UNION ALL\n"
      "  SELECT c.%s, (%s AND t.%s > mr_pick.id ORDER BY t.%s LIMIT 1), mr_pick.more - 1\n"
      "  FROM mr_pick CROSS JOIN %s AS c WHERE mr_pick.more > 0 AND c.%s = mr_pick.mr_change)\n"
      "SELECT id FROM mr_pick",
      id, next, id, count, changes, count, id, next, id, id, changes, id);
}

const char *
mr_sql_repeat_copies (MrPool *pool, const char *select, const char *names, const char *changes,
                      const char *count)
{
  return mr_pool_printf (pool,
                         "WITH RECURSIVE c AS (\n  SELECT %s, %s FROM %s WHERE %s > 0\n"
                         "  UNION ALL SELECT %s, %s - 1 FROM c WHERE %s > 1)\nSELECT %s FROM c",
                         names, count, changes, count, names, count, count, select);
}
