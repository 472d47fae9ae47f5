/* A table that follows changes has a watch, and its seal is its place among the group's targets.
 * That of a batch has none, so its seal is a checksum of its rows. */
#include "run/target/mr-seal.h"

#include "base/mr-row-record.h"
#include "plan/target/mr-watch-name.h"
#include "run/load/mr-step-run.h"
#include "run/target/mr-vacancy.h"

/* Most groupings are never asked for within an age, so a larger one is summed only if it has one.
 */
#define MAX_SUMMED 100000
#define MAX_COLUMNS 64
#define MANY "many"

/* Takes @sql. */
static gboolean
gives_rows (MrSession *session, char *sql, gboolean *out_any, GError **error)
{
  g_autofree char *query = sql;
  g_autoptr (MrBatch) rows = mr_session_fetch (session, query, NULL, 0, error);

  *out_any = rows != NULL && rows->n_rows > 0;
  return rows != NULL;
}

static gboolean
has_more_than (MrSession *session, const MrDatastore *table, guint count, gboolean *out_more,
               GError **error)
{
  g_autofree char *name =
      session->driver->syntax->table_name (mr_datastore_get_resource (table), MR_TABLE_USER);

  return gives_rows (session, g_strdup_printf ("SELECT 1 FROM %s LIMIT 1 OFFSET %u", name, count),
                     out_more, error);
}

/* @filled has a bit for each of the first columns of @table to take in. Others are the user's. */
static char *
sum_rows (MrSession *session, const MrDatastore *table, guint64 filled, GError **error)
{
  const MrSyntax *syntax = session->driver->syntax;
  g_autofree char *name = syntax->table_name (mr_datastore_get_resource (table), MR_TABLE_USER);
  g_autoptr (GString) sql = g_string_new ("SELECT 1");
  g_autoptr (MrReader) reader = NULL;
  g_autoptr (MrBatch) rows = NULL;
  MrRecordBuffer buffer = { 0 };
  guint64 sum = 0;
  guint width = 1;
  gboolean well;

  for (guint i = 0; i < table->columns->len; i++)
    if (i >= MAX_COLUMNS || (filled >> i & 1) != 0)
      {
        mr_dialect_append_name (syntax->get_dialect (),
                                mr_column_get_name (table->columns->pdata[i]),
                                g_string_append (sql, ", "));
        width++;
      }
  g_string_append_printf (sql, " FROM %s", name);
  if ((reader = session->driver->query (session, sql->str, NULL, error)) == NULL)
    return NULL;
  rows = mr_batch_new (width);
  while ((well = reader->read (reader, rows, error)) && rows->n_rows > 0)
    for (guint i = 0; i < rows->n_rows; i++)
      sum += mr_row_encode (&buffer, mr_batch_get_row (rows, i), width, width, width)->hash;
  g_free (buffer.record);
  return well ? g_strdup_printf ("%" G_GINT64_MODIFIER "x-%" G_GINT64_MODIFIER "x", filled, sum)
              : NULL;
}

char *
mr_seal_make (const MrProject *project, MrSession *session, const MrTarget *target,
              gboolean follows, GError **error)
{
  const MrDatastore *table =
      mr_project_get (project, MR_OBJECT_DATASTORE, target->datastore->object.name);
  guint64 filled = 0;
  gboolean many = FALSE;

  if (follows)
    return g_strdup_printf ("%u", target->index);
  if (table == NULL)
    table = target->datastore;
  if (mr_object_get (target->mapping, "max-age") == NULL
      && !has_more_than (session, table, MAX_SUMMED, &many, error))
    return NULL;
  if (many)
    return g_strdup (MANY);
  for (guint i = 0; i < MIN (table->columns->len, MAX_COLUMNS); i++)
    if (mr_datastore_find_column (target->datastore, mr_column_get_name (table->columns->pdata[i]))
        != NULL)
      filled |= (guint64) 1 << i;
  return sum_rows (session, table, filled, error);
}

static gboolean
check_watch (MrSession *session, const MrDatastore *table, guint index, const char *group,
             GHashTable *positions, gboolean *out_intact, GError **error)
{
  g_autofree char *watch = g_strdup_printf (MR_WATCH_NAME, group, index);
  gboolean unwatched;

  if (!gives_rows (session, session->driver->syntax->is_unwatched (table, watch), &unwatched,
                   error))
    return FALSE;
  *out_intact = !unwatched;
  return unwatched || !mr_vacancy_had_rows (positions, index)
         || has_more_than (session, table, 0, out_intact, error);
}

gboolean
mr_seal_check (MrSession *session, const MrDatastore *table, const char *seal, const char *group,
               GHashTable *positions, gboolean *out_intact, GError **error)
{
  g_autofree char *now = NULL;

  if (group != NULL)
    return check_watch (session, table, (guint) g_ascii_strtoull (seal, NULL, 10), group, positions,
                        out_intact, error);
  if (g_str_equal (seal, MANY))
    return mr_fail (error, MR_ERROR_GAP,
                    _ ("a batch of over %d rows is checked for changes by others only if it is "
                       "loaded with a max-age of its own"),
                    MAX_SUMMED);
  now = sum_rows (session, table, g_ascii_strtoull (seal, NULL, 16), error);
  *out_intact = g_strcmp0 (now, seal) == 0;
  return now != NULL;
}
