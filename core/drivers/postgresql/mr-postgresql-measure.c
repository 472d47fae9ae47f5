#include "drivers/postgresql/mr-postgresql-measure.h"

#include "drivers/postgresql/mr-postgresql-ask.h"

enum
{
  TABLE,
  ROWS,
  COLUMN,
  DISTINCT,
  NULLS,
  VALUES,
  INDEXED,
};

/* A table that was never analysed, or has grown since, is judged by its pages. pg_stats shows only
 * what the user may read; OFFSET keeps it to a lookup for each table. */
static const char query[] =
    "SELECT t.n, CASE WHEN c.relkind NOT IN ('r', 'm') THEN c.reltuples"
    "  WHEN c.relpages > 0 AND c.reltuples > 0 THEN c.reltuples / c.relpages * z.pages"
    "  ELSE z.pages * 80 END,"
    " s.attname, s.n_distinct, s.null_frac, s.spread,"
    " ARRAY(SELECT pg_get_indexdef(indexrelid, 1, false) FROM pg_index"
    "  WHERE indrelid = c.oid AND indisvalid AND indpred IS NULL) @> ARRAY[quote_ident(s.attname)]"
    " FROM (VALUES %s) t (n, id) JOIN pg_class c ON c.oid = t.id,"
    " LATERAL (SELECT pg_relation_size(c.oid) / 8192 AS pages) z LEFT JOIN LATERAL ("
    "  SELECT attname, n_distinct, null_frac, CASE WHEN avg_width <= 16"
    "   THEN concat(histogram_bounds, most_common_vals) END AS spread FROM pg_stats"
    "  WHERE tablename = c.relname"
    "  AND schemaname = (SELECT nspname FROM pg_namespace WHERE oid = c.relnamespace) OFFSET 0"
    " ) s ON true";

static double
get_number (const PGresult *result, int row, int field)
{
  return g_ascii_strtod (PQgetvalue (result, row, field), NULL);
}

static void
read_column (const PGresult *result, int row, MrStatistics *statistics)
{
  const char *name = PQgetvalue (result, row, COLUMN);
  MrColumnStatistics *column = mr_statistics_get_column (statistics, name);
  g_auto (GStrv) values = g_strsplit_set (PQgetvalue (result, row, VALUES), "{},\"", -1);
  double distinct = get_number (result, row, DISTINCT);

  /* A negative number is a share of the rows. */
  column->distinct = distinct < 0 ? -distinct * MAX (statistics->rows, 0) : distinct;
  column->nulls = get_number (result, row, NULLS);
  column->indexed = *PQgetvalue (result, row, INDEXED) == 't';
  for (guint i = 0; values[i] != NULL; i++)
    mr_statistics_add_bound (statistics, name, values[i]);
}

gboolean
mr_postgresql_measure (MrSession *session, const GPtrArray *tables, GError **error)
{
  g_autoptr (GString) wanted = g_string_new (NULL);
  g_autoptr (PGresult) result = NULL;
  g_autofree char *sql = NULL;

  for (guint i = 0; i < tables->len; i++)
    {
      g_autofree char *name =
          mr_postgresql_dup_table_name (((MrStatistics *) tables->pdata[i])->table);
      g_autofree char *text = mr_dialect_quote_text (mr_dialect_postgresql (), name);

      g_string_append_printf (wanted, "%s(%u, to_regclass(%s))", i > 0 ? ", " : "", i, text);
    }
  sql = g_strdup_printf (query, wanted->str);
  result = mr_postgresql_ask (session, error, sql, NULL);
  for (int row = 0; result != NULL && row < PQntuples (result); row++)
    {
      MrStatistics *statistics = tables->pdata[(guint) get_number (result, row, TABLE)];

      statistics->rows = get_number (result, row, ROWS);
      if (!PQgetisnull (result, row, COLUMN))
        read_column (result, row, statistics);
    }
  return result != NULL;
}
