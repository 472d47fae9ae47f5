/* Rows out of SQLite. */
#include "base/mr-calendar.h"

#include "drivers/mr-quoted-list.h"
#include "drivers/sqlite/mr-sqlite-column.h"
#include "drivers/sqlite/mr-sqlite-session.h"

#define LONG_VALUE (16 << 20)
#define COPIES 3

typedef struct
{
  MrType type; /* MR_KIND_NULL takes any */
  MrSqliteAmounts amounts;
  gboolean required;
  gboolean plain; /* SQL takes it as it is stored, so no other spelling will do */
} Field;

typedef struct
{
  MrReader reader;
  MrSqlite *session;
  MrSqliteStatement *statement; /* NULL once it has ended */
  Field *fields;
  MrDatastore *table; /* (nullable): the table that is read, with just the columns that are */
} Reader;

static void
reader_free (MrReader *reader)
{
  Reader *self = (Reader *) reader;

  g_clear_pointer (&self->statement, mr_sqlite_statement_release);
  g_clear_pointer (&self->table, mr_object_unref);
  g_free (self->fields);
  g_free (self);
}

static gboolean
fail_cell (Reader *self, guint index, const MrValue *raw, GError **error)
{
  MrSqliteGuard guard;

  if (self->table == NULL)
    {
      mr_value_fail_misfit (raw, self->fields[index].type, error);
      g_prefix_error (error, _ ("Column “%s”: "),
                      sqlite3_column_name (self->statement->handle, (int) index));
      return FALSE;
    }
  guard = mr_sqlite_guard_for (self->table, self->table->columns->pdata[index]);
  return mr_sqlite_guard_fail_read (&guard, self->statement->link->db, raw, error);
}

/* A long value is copied a few times on its way, and GLib ends the process where that fails. */
static gboolean
check_room (Reader *self, guint index, const MrValue *raw, GError **error)
{
  g_autofree char *room = NULL;

  if (!mr_kind_is_spelled (raw->kind) || raw->length < LONG_VALUE
      || (room = g_try_malloc_n (raw->length, COPIES)) != NULL)
    return TRUE;
  return mr_fail (error, MR_ERROR_LIMIT,
                  _ ("Column “%s”: there is not enough memory for a value of %u MB. Leave it out, "
                     "or allow more memory."),
                  sqlite3_column_name (self->statement->handle, (int) index),
                  raw->length / 1000000);
}

static inline gboolean
take_text (const Field *field, sqlite3_value *value, MrBatch *batch, MrValue *cell)
{
  const char *text = (const char *) sqlite3_value_text (value);
  guint32 length = (guint32) sqlite3_value_bytes (value);

  if (field->type.kind == MR_KIND_DATE
          ? !mr_date_is_canonical (text, length)
          : field->type.kind != MR_KIND_TEXT || field->type.length > 0 || length >= LONG_VALUE)
    return FALSE;
  *cell = (MrValue){ .kind = field->type.kind, .length = length, .text = text };
  mr_batch_keep (batch, cell);
  return TRUE;
}

/* Answers for a value that plainly is of its type, which is nearly every one. The cell is
 * filled in place, as copying a value just made stalls the processor. */
static inline gboolean
take_as_stored (const Field *field, sqlite3_value *value, MrBatch *batch, MrValue *cell)
{
  int storage = sqlite3_value_type (value);
  gint64 units;

  if (storage == SQLITE_TEXT)
    return take_text (field, value, batch, cell);
  if (storage == SQLITE_INTEGER && field->type.kind == MR_KIND_INTEGER)
    {
      *cell = (MrValue){ .kind = MR_KIND_INTEGER };
      cell->integer = sqlite3_value_int64 (value);
    }
  else if ((storage == SQLITE_INTEGER || storage == SQLITE_FLOAT)
           && mr_sqlite_count_units (field->amounts, sqlite3_value_double (value), &units))
    *cell =
        (MrValue){ .kind = MR_KIND_DECIMAL, .scale = (guint8) field->type.scale, .digits = units };
  else
    return FALSE;
  return TRUE;
}

static gboolean
convert (Reader *self, guint index, sqlite3_value *value, MrBatch *batch, MrValue *cell,
         GError **error)
{
  const Field *field = &self->fields[index];
  MrValue raw = mr_sqlite_value_get_raw (value);
  MrScratch scratch;

  if (!check_room (self, index, &raw, error))
    return FALSE;
  if (raw.kind == MR_KIND_NULL ? field->required : field->plain && raw.kind != field->type.kind)
    return fail_cell (self, index, &raw, error);
  if (raw.kind == MR_KIND_NULL || (raw.kind == field->type.kind && field->type.length == 0))
    *cell = raw;
  else if (!mr_sqlite_from_raw (&raw, field->type, self->session->session.location->zone, &scratch,
                                cell, NULL))
    return fail_cell (self, index, &raw, error);
  mr_batch_keep (batch, cell);
  return TRUE;
}

static gboolean
add_row (Reader *self, MrBatch *batch, GError **error)
{
  MrValue *row = mr_batch_add_row (batch);

  for (guint i = 0; i < self->reader.n_columns; i++)
    {
      sqlite3_value *value = sqlite3_column_value (self->statement->handle, (int) i);

      if (!take_as_stored (&self->fields[i], value, batch, &row[i])
          && !convert (self, i, value, batch, &row[i], error))
        return FALSE;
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

static Field
field_of (MrType type)
{
  return (Field){ type, mr_sqlite_amounts_of (type) };
}

MrReader *
mr_sqlite_query (MrSession *session, const char *sql, const GArray *fields, GError **error)
{
  g_autoptr (MrSqliteStatement) statement = mr_sqlite_prepare ((MrSqlite *) session, sql, error);
  guint given, count;
  Reader *self;

  if (statement == NULL || !mr_sqlite_check_parameters (statement, error))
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
  self->fields = g_new0 (Field, count);
  for (guint i = 0; fields != NULL && i < count; i++)
    self->fields[i] = field_of (g_array_index (fields, MrField, i).type);
  return &self->reader;
}

MrReader *
mr_sqlite_read (MrSession *session, const MrDatastore *table, const GPtrArray *columns,
                GError **error)
{
  g_autofree char *list = mr_quote_columns (columns);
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
      self->fields[i] = field_of (column->type);
      self->fields[i].required = column->required;
      self->fields[i].plain = mr_sqlite_is_plain (table, column);
    }
  return &self->reader;
}
