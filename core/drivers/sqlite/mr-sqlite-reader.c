/* Rows out of SQLite. */
#include "drivers/sqlite/mr-sqlite-column.h"
#include "drivers/sqlite/mr-sqlite-session.h"

typedef struct
{
  MrReader reader;
  MrSqlite *session;
  MrSqliteStatement *statement; /* NULL once it has ended */
  MrType *types;                /* MR_KIND_NULL takes any */
  gboolean *required;
  MrDatastore *table; /* (nullable): the table that is read, with just the columns that are */
} Reader;

static void
reader_free (MrReader *reader)
{
  Reader *self = (Reader *) reader;

  g_clear_pointer (&self->statement, mr_sqlite_statement_release);
  g_clear_pointer (&self->table, mr_object_unref);
  g_free (self->types);
  g_free (self->required);
  g_free (self);
}

static gboolean
fail_cell (Reader *self, guint index, const MrValue *raw, GError **error)
{
  MrSqliteGuard guard;

  if (self->table == NULL)
    {
      mr_value_fail_misfit (raw, self->types[index], error);
      g_prefix_error (error, _ ("Column “%s”: "),
                      sqlite3_column_name (self->statement->handle, (int) index));
      return FALSE;
    }
  guard = mr_sqlite_guard_for (self->table, self->table->columns->pdata[index]);
  return mr_sqlite_guard_fail_read (&guard, self->statement->link->db, raw, error);
}

static gboolean
add_row (Reader *self, MrBatch *batch, GError **error)
{
  MrValue *row = mr_batch_add_row (batch);

  for (guint i = 0; i < self->reader.n_columns; i++)
    {
      MrValue raw =
          mr_sqlite_value_get_raw (sqlite3_column_value (self->statement->handle, (int) i));
      MrType type = self->types[i];
      MrScratch scratch;

      if (raw.kind == MR_KIND_NULL && self->required[i])
        return fail_cell (self, i, &raw, error);
      if (raw.kind == MR_KIND_NULL || (raw.kind == type.kind && type.length == 0))
        row[i] = raw;
      else if (!mr_sqlite_from_raw (&raw, type, self->session->session.location->zone, &scratch,
                                    &row[i], NULL))
        return fail_cell (self, i, &raw, error);
      if (mr_kind_is_spelled (row[i].kind))
        mr_batch_keep (batch, &row[i]);
    }
  return TRUE;
}

static gboolean
reader_read (MrReader *reader, MrBatch *batch, GError **error)
{
  Reader *self = (Reader *) reader;

  mr_batch_clear (batch);
  if (!mr_check_cancelled (self->session->session.cancellable, error))
    return FALSE;
  while (self->statement != NULL && !mr_batch_is_full (batch))
    {
      int code = sqlite3_step (self->statement->handle);

      if (code == SQLITE_DONE)
        g_clear_pointer (&self->statement, mr_sqlite_statement_release);
      else if (code != SQLITE_ROW)
        return mr_sqlite_explain (self->session, self->statement->link->db, error);
      else if (!add_row (self, batch, error))
        return FALSE;
    }
  return TRUE;
}

MrReader *
mr_sqlite_query (MrSession *session, const char *sql, const GArray *fields, GError **error)
{
  g_autoptr (MrSqliteStatement) statement = mr_sqlite_prepare ((MrSqlite *) session, sql, error);
  guint given, count;
  Reader *self;

  if (statement == NULL)
    return NULL;
  given = (guint) sqlite3_column_count (statement->handle);
  count = fields != NULL ? fields->len : given;
  if (given == 0 || (count != given && count > 0))
    return mr_fail_null (error, MR_ERROR_INVALID,
                         _ ("A query in database “%s” gives %u columns, where %u are expected."),
                         mr_sqlite_get_place ((MrSqlite *) session), given, MAX (count, 1));

  self = g_new0 (Reader, 1);
  self->reader = (MrReader){ reader_read, reader_free, count, -1 };
  self->session = (MrSqlite *) session;
  self->statement = g_steal_pointer (&statement);
  self->types = g_new0 (MrType, count);
  self->required = g_new0 (gboolean, count);
  for (guint i = 0; fields != NULL && i < count; i++)
    self->types[i] = g_array_index (fields, MrField, i).type;
  return &self->reader;
}

MrReader *
mr_sqlite_read (MrSession *session, const MrDatastore *table, const GPtrArray *columns,
                GError **error)
{
  g_autofree char *list = mr_sqlite_format_columns (columns);
  g_autofree char *sql =
      mr_sqlite_format ("SELECT %s FROM \"main\".\"%w\"", columns->len > 0 ? list : "1",
                        mr_datastore_get_resource (table));
  Reader *self = (Reader *) mr_sqlite_query (session, sql, NULL, error);

  if (self == NULL)
    {
      g_prefix_error (error, _ ("Cannot read “%s”. "), table->object.name);
      return NULL;
    }
  self->reader.n_columns = columns->len;
  self->table = mr_object_copy (table);
  g_ptr_array_set_size (self->table->columns, 0);
  for (guint i = 0; i < columns->len; i++)
    {
      const MrColumn *column = columns->pdata[i];

      g_ptr_array_add (self->table->columns, mr_column_copy (column));
      self->types[i] = column->type;
      self->required[i] = column->required;
    }
  return &self->reader;
}
