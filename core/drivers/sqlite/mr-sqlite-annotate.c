/* A query over a stream of batches, through a virtual table. The last row of each batch has a
 * negative place, so the query gives it, and pauses there until the next batch is wanted. */
#include "drivers/sqlite/mr-sqlite-column.h"

#include "drivers/mr-quoted-list.h"
#include "drivers/sqlite/mr-sqlite-session.h"

typedef struct
{
  MrReader reader;
  MrSqlite *session;
  MrReader *rows;
  char *name, *declaration;
  MrSqliteStatement *statement;
  MrBatch *batch; /* that the query is in… */
  guint row;      /* …at this row */
  gboolean fresh; /* the query has yet to enter it */
} Annotator;

typedef struct
{
  sqlite3_vtab base;
  Annotator *owner;
} Table;

static Annotator *
get_owner (const sqlite3_vtab_cursor *cursor)
{
  return ((Table *) cursor->pVtab)->owner;
}

static int
table_connect (sqlite3 *db, void *owner, int argc, const char *const *argv,
               sqlite3_vtab **out_table, char **out_message)
{
  int code = sqlite3_declare_vtab (db, ((Annotator *) owner)->declaration);
  Table *table = code == SQLITE_OK ? g_new0 (Table, 1) : NULL;

  if (table != NULL)
    table->owner = owner;
  *out_table = (sqlite3_vtab *) table;
  return code;
}

static int
table_free (sqlite3_vtab *table)
{
  g_free (table);
  return SQLITE_OK;
}

static int
table_plan (sqlite3_vtab *table, sqlite3_index_info *info)
{
  info->estimatedRows = G_MAXINT32;
  info->estimatedCost = G_MAXINT32;
  return SQLITE_OK;
}

static int
cursor_open (sqlite3_vtab *table, sqlite3_vtab_cursor **out_cursor)
{
  *out_cursor = g_new0 (sqlite3_vtab_cursor, 1);
  return SQLITE_OK;
}

static int
cursor_close (sqlite3_vtab_cursor *cursor)
{
  g_free (cursor);
  return SQLITE_OK;
}

static int
enter_batch (sqlite3_vtab_cursor *cursor)
{
  Annotator *self = get_owner (cursor);

  if (!self->fresh)
    {
      cursor->pVtab->zErrMsg =
          sqlite3_mprintf ("%s", _ ("a stream can be read only once, in order"));
      return SQLITE_ERROR;
    }
  self->fresh = FALSE;
  self->row = 0;
  return SQLITE_OK;
}

static int
cursor_start (sqlite3_vtab_cursor *cursor, int index, const char *name, int argc,
              sqlite3_value **argv)
{
  return enter_batch (cursor);
}

static int
cursor_next (sqlite3_vtab_cursor *cursor)
{
  Annotator *self = get_owner (cursor);

  return self->fresh || ++self->row == self->batch->n_rows ? enter_batch (cursor) : SQLITE_OK;
}

/* The statement is simply left when the stream ends. */
static int
cursor_is_done (sqlite3_vtab_cursor *cursor)
{
  return FALSE;
}

static int
cursor_get (sqlite3_vtab_cursor *cursor, sqlite3_context *context, int column)
{
  const Annotator *self = get_owner (cursor);
  const MrValue *value = mr_batch_get_row (self->batch, self->row) + column;

  if ((guint) column == self->batch->n_columns)
    sqlite3_result_int64 (context, self->row + 1 == self->batch->n_rows ? -1 : (gint64) self->row);
  else if (value->kind == MR_KIND_INTEGER)
    sqlite3_result_int64 (context, value->integer);
  else
    mr_sqlite_result (context, value);
  return SQLITE_OK;
}

static int
cursor_get_id (sqlite3_vtab_cursor *cursor, sqlite3_int64 *out_id)
{
  *out_id = get_owner (cursor)->row;
  return SQLITE_OK;
}

static const sqlite3_module stream_module = {
  .xCreate = table_connect,
  .xConnect = table_connect,
  .xBestIndex = table_plan,
  .xDisconnect = table_free,
  .xDestroy = table_free,
  .xOpen = cursor_open,
  .xClose = cursor_close,
  .xFilter = cursor_start,
  .xNext = cursor_next,
  .xEof = cursor_is_done,
  .xColumn = cursor_get,
  .xRowid = cursor_get_id,
};

static gboolean
annotator_read (MrReader *reader, MrBatch *batch, GError **error)
{
  Annotator *self = (Annotator *) reader;
  sqlite3_stmt *handle = self->statement->handle;
  guint width = self->batch->n_columns;

  if (!self->rows->read (self->rows, self->batch, error))
    return FALSE;
  reader->progress = self->rows->progress;
  mr_batch_widen (batch, self->batch);
  self->fresh = TRUE;
  for (gint64 place = 0; batch->n_rows > 0 && place >= 0;)
    {
      MrValue *cell;

      if (sqlite3_step (handle) != SQLITE_ROW)
        return mr_sqlite_explain (self->session, self->statement->link->db, error);
      place = sqlite3_column_int64 (handle, 0);
      cell = mr_batch_get_row (batch, place >= 0 ? (guint) place : batch->n_rows - 1) + width;
      *cell = mr_value_text ((const char *) sqlite3_column_text (handle, 1));
      mr_batch_keep (batch, cell);
    }
  return TRUE;
}

static void
annotator_free (MrReader *reader)
{
  Annotator *self = (Annotator *) reader;

  g_clear_pointer (&self->statement, mr_sqlite_statement_release);
  g_hash_table_remove_all (self->session->link->idle);
  sqlite3_create_module (self->session->link->db, self->name, NULL, NULL);
  mr_reader_free (self->rows);
  mr_batch_free (self->batch);
  g_free (self->declaration);
  g_free (self->name);
  g_free (self);
}

MrReader *
mr_sqlite_annotate (MrSession *session, MrReader *rows, const MrDatastore *table, const char *sql,
                    GError **error)
{
  Annotator *self = g_new0 (Annotator, 1);
  g_autoptr (MrReader) reader = &self->reader;
  g_autofree char *columns = mr_quote_columns (table->columns);

  *self = (Annotator){ { annotator_read, annotator_free, rows->n_columns + 1, rows->progress },
                       (MrSqlite *) session,
                       rows,
                       g_strdup (mr_datastore_get_resource (table)),
                       g_strdup_printf ("CREATE TABLE x (%s)", columns),
                       .batch = mr_batch_new (rows->n_columns) };
  /* A module that needs no arguments is a table of its own name. */
  sqlite3_create_module (self->session->link->db, self->name, &stream_module, self);
  self->statement = mr_sqlite_prepare (self->session, sql, error);
  return self->statement != NULL ? g_steal_pointer (&reader) : NULL;
}
