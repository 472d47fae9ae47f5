#include "drivers/sqlite/mr-sqlite-measure.h"

#include "drivers/sqlite/mr-sqlite-session.h"

/* Counting reads the table, so it stops here. */
#define MAX_COUNTED 20000

static gboolean
count_rows (MrSqlite *self, MrStatistics *statistics, GError **error)
{
  const char *name = mr_datastore_get_resource (statistics->table);
  gint64 count, span = 0;

  if (!mr_sqlite_fetch_number (self, &count, error,
                               "SELECT count(*) FROM (SELECT 1 FROM main.\"%w\" LIMIT %d)", name,
                               MAX_COUNTED))
    return FALSE;
  /* This fails for a table without rowids, whose size then stays unknown. */
  if (count == MAX_COUNTED)
    mr_sqlite_fetch_number (self, &span, NULL,
                            "SELECT (SELECT max(_rowid_) FROM main.\"%w\")"
                            " - (SELECT min(_rowid_) FROM main.\"%w\") + 1",
                            name, name);
  statistics->rows = count < MAX_COUNTED ? (double) count : span >= count ? (double) span : -1;
  return TRUE;
}

static gboolean
add_range (MrSqlite *self, MrStatistics *statistics, const char *column, GError **error)
{
  const char *name = mr_datastore_get_resource (statistics->table);
  g_autoptr (GPtrArray) rows = mr_sqlite_fetch (
      self, error,
      "SELECT (SELECT min(\"%w\") FROM main.\"%w\"), (SELECT max(\"%w\") FROM main.\"%w\")", column,
      name, column, name);

  for (guint i = 0; rows != NULL && i < 2; i++)
    mr_statistics_add_bound (statistics, column, ((GStrv) rows->pdata[0])[i]);
  return rows != NULL;
}

/* An entry of sqlite_stat1 starts with the rows, and the rows for each value of the first column.
 */
static void
read_entry (const char *entry, MrStatistics *statistics, MrColumnStatistics *column)
{
  char *rest;
  double rows = g_ascii_strtod (entry, &rest);
  double each = g_ascii_strtod (rest, NULL);

  if (each <= 0)
    return;
  column->distinct = rows / each;
  if (statistics->rows < 0)
    statistics->rows = rows;
}

static gboolean
measure_table (MrSqlite *self, MrStatistics *statistics, gboolean analyzed, GError **error)
{
  const char *name = mr_datastore_get_resource (statistics->table);
  g_autoptr (GPtrArray) rows = NULL;

  /* Even the first rows of a view may take long. */
  if (mr_properties_get_boolean (statistics->table->object.properties, "view"))
    return TRUE;
  if (!count_rows (self, statistics, error))
    return FALSE;
  rows = mr_sqlite_fetch (
      self, error,
      "SELECT c.name, %s FROM pragma_index_list(%Q, 'main') i, pragma_index_info(i.name, 'main') c"
      " WHERE c.seqno = 0 AND NOT i.partial AND c.name NOT NULL"
      " UNION ALL SELECT name, '' FROM pragma_table_info(%Q, 'main') WHERE pk = 1",
      analyzed ? "(SELECT stat FROM main.sqlite_stat1 WHERE idx = i.name)" : "''", name, name);
  for (guint i = 0; rows != NULL && i < rows->len; i++)
    {
      GStrv row = rows->pdata[i];
      MrColumnStatistics *column = mr_statistics_get_column (statistics, row[0]);

      read_entry (row[1], statistics, column);
      if (!column->indexed && mr_statistics_has_positions (statistics, row[0])
          && !add_range (self, statistics, row[0], error))
        return FALSE;
      column->indexed = TRUE;
    }
  return rows != NULL;
}

gboolean
mr_sqlite_measure (MrSession *session, const GPtrArray *tables, GError **error)
{
  MrSqlite *self = (MrSqlite *) session;
  gint64 analyzed;

  if (!mr_sqlite_fetch_number (self, &analyzed, error,
                               "SELECT 1 FROM main.sqlite_schema WHERE name = 'sqlite_stat1'"))
    return FALSE;
  for (guint i = 0; i < tables->len; i++)
    if (!measure_table (self, tables->pdata[i], analyzed != 0, error))
      return FALSE;
  return TRUE;
}
