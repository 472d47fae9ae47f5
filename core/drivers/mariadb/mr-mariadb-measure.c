#include "drivers/mariadb/mr-mariadb-measure.h"

#include "drivers/mariadb/mr-mariadb-session.h"
#include "drivers/mr-resource.h"

/* The first row is about the table, and the others about the columns that indexes start with. */
static const char query[] =
    "SELECT '', table_rows, '' FROM information_schema.tables"
    " WHERE table_schema = :schema AND table_name = :table"
    " UNION ALL SELECT column_name, cardinality, index_type FROM information_schema.statistics"
    " WHERE table_schema = :schema AND table_name = :table AND seq_in_index = 1"
    " AND index_type IN ('BTREE', 'HASH')";

/* The ends of an index are found at once. */
static gboolean
add_ranges (MrMariadb *self, MrStatistics *statistics, const GPtrArray *names, GError **error)
{
  g_autofree char *table =
      mr_resource_quote (mr_dialect_mariadb (), mr_datastore_get_resource (statistics->table));
  g_autoptr (GString) list = g_string_new (NULL);
  g_autoptr (GPtrArray) rows = NULL;

  for (guint i = 0; i < names->len; i++)
    {
      g_autofree char *name = mr_dialect_quote_name (mr_dialect_mariadb (), names->pdata[i]);

      g_string_append_printf (list, "%smin(%s), max(%s)", i > 0 ? ", " : "", name, name);
    }
  rows = mr_mariadb_fetch (self, error, "SELECT %s FROM %s", list->str, table);
  for (guint i = 0; rows != NULL && i < 2 * names->len; i++)
    mr_statistics_add_bound (statistics, names->pdata[i / 2], ((GStrv) rows->pdata[0])[i]);
  return rows != NULL;
}

static gboolean
measure_table (MrMariadb *self, MrStatistics *statistics, GError **error)
{
  g_autoptr (GPtrArray) rows =
      mr_mariadb_fetch_about (self, mr_datastore_get_resource (statistics->table), query, error);
  g_autoptr (GPtrArray) ranged = g_ptr_array_new ();

  for (guint i = 0; rows != NULL && i < rows->len; i++)
    {
      GStrv row = rows->pdata[i];
      double number = g_ascii_strtod (row[1], NULL);
      MrColumnStatistics *column;

      if (*row[0] == '\0')
        {
          statistics->rows = *row[1] != '\0' ? number : -1;
          continue;
        }
      column = mr_statistics_get_column (statistics, row[0]);
      if (g_str_equal (row[2], "BTREE") && mr_statistics_has_positions (statistics, row[0]))
        g_ptr_array_add (ranged, row[0]);
      column->distinct = MAX (column->distinct, number);
      column->indexed = TRUE;
    }
  return rows != NULL && (ranged->len == 0 || add_ranges (self, statistics, ranged, error));
}

gboolean
mr_mariadb_measure (MrSession *session, const GPtrArray *tables, GError **error)
{
  for (guint i = 0; i < tables->len; i++)
    if (!measure_table ((MrMariadb *) session, tables->pdata[i], error))
      return FALSE;
  return TRUE;
}
