/* Rows out. A query streams, by COPY if it can. When the wire is wanted for something else, the
 * rest of its rows go to a temporary file, so that several can be open at once in bounded memory.
 */
#include "base/mr-scratch-file.h"
#include "drivers/mr-sql-scan.h"
#include "drivers/postgresql/mr-postgresql-ddl.h"
#include "drivers/postgresql/mr-postgresql-script.h"
#include "drivers/postgresql/mr-postgresql-value.h"

#include <errno.h>

/* From this many rows on, COPY saves more than its extra round trip costs. */
#define BULK_ROWS 1000
/* Rows that are put aside stay in memory up to this size. */
#define SPILL_SIZE ((gsize) 256 * 1024)

/* Whichever way they come, rows pass as in a binary COPY: a count, then lengths and bytes. */
typedef struct
{
  MrReader reader;
  MrPostgresqlStream stream;
  MrPostgresql *session; /* only while this has the wire */
  GCancellable *cancellable;
  char *sql;
  char *table; /* (nullable): for messages */
  GArray *fields;
  Oid *oids;
  gboolean binary, copies;
  PGresult *ahead; /* (nullable): the first row, which showed that the query runs */
  char *copied;    /* the row that libpq last gave */
  GString *row;
  GString *held; /* rows put aside, each after its size; they come after those of @spill */
  gsize held_read;
  FILE *spill;
  GError *failure;
  gint64 n_received, n_rows;
  double expected; /* rows, or 0 */
} Reader;

static void
leave_wire (Reader *self, PGresult *failed)
{
  MrPostgresql *session = g_steal_pointer (&self->session);
  MrPostgresqlScript *script = g_hash_table_lookup (session->scripts, self->sql);
  g_autoptr (PGresult) result = NULL;

  session->stream = NULL;
  result = mr_postgresql_settle (session, failed, -1);
  if (result != NULL && mr_postgresql_has_failed (result) && self->failure == NULL)
    mr_postgresql_explain (session, result, &self->failure);
  if (script != NULL)
    script->is_bulk = self->n_received >= BULK_ROWS;
}

static const char *
receive_copied (Reader *self, gsize *out_size)
{
  gsize header = self->n_received == 0 ? MR_POSTGRESQL_COPY_HEADER_SIZE : 0;
  int size;

  g_clear_pointer (&self->copied, PQfreemem);
  while ((size = PQgetCopyData (self->session->conn, &self->copied, TRUE)) == 0
         && mr_postgresql_await_input (self->session))
    ;
  if (size < (int) header + 2 || mr_postgresql_get (self->copied + header, 2) < 0)
    {
      leave_wire (self, NULL);
      return NULL;
    }
  *out_size = (gsize) size - header;
  return self->copied + header;
}

static const char *
receive_single (Reader *self, gsize *out_size)
{
  g_autoptr (PGresult) result = self->ahead != NULL ? g_steal_pointer (&self->ahead)
                                                    : mr_postgresql_get_result (self->session);

  if (PQresultStatus (result) != PGRES_SINGLE_TUPLE)
    {
      leave_wire (self, mr_postgresql_has_failed (result) ? g_steal_pointer (&result) : NULL);
      return NULL;
    }
  g_string_truncate (self->row, 0);
  mr_postgresql_put (self->row, (guint64) PQnfields (result), 2);
  for (int i = 0; i < PQnfields (result); i++)
    {
      int length = PQgetlength (result, 0, i);

      mr_postgresql_put (self->row, PQgetisnull (result, 0, i) ? G_MAXUINT32 : (guint32) length, 4);
      g_string_append_len (self->row, PQgetvalue (result, 0, i), length);
    }
  *out_size = self->row->len;
  return self->row->str;
}

/* Returns: (nullable): the next row on the wire, until the next call. */
static const char *
receive (Reader *self, gsize *out_size)
{
  const char *row =
      self->copies ? receive_copied (self, out_size) : receive_single (self, out_size);

  self->n_received += row != NULL;
  return row;
}

static void
fail_spill (Reader *self)
{
  if (self->failure == NULL)
    mr_fail (
        &self->failure, MR_ERROR_IO,
        _ ("Cannot keep the rows of a query in a temporary file: %s. Free some space, or point "
           "TMPDIR at a larger disk."),
        g_strerror (errno));
}

static void
spill_held (Reader *self)
{
  if (self->spill == NULL)
    self->spill = mr_scratch_file_open ();
  if (self->spill == NULL || fwrite (self->held->str, self->held->len, 1, self->spill) != 1)
    fail_spill (self);
  g_string_truncate (self->held, 0);
}

static void
abandon (Reader *self)
{
  MrPostgresql *session = self->session;
  gsize size;

  /* Few rows are sooner read than stopped. */
  for (int i = 0;
       i < BULK_ROWS && self->session != NULL && !PQisBusy (session->conn) && !self->copies; i++)
    receive (self, &size);
  if (self->session == NULL)
    return;
  mr_postgresql_interrupt (session);
  leave_wire (self, NULL);
}

static void
reader_yield (MrPostgresqlStream *stream)
{
  Reader *self = (Reader *) ((char *) stream - G_STRUCT_OFFSET (Reader, stream));
  const char *row;
  gsize size;

  while (self->failure == NULL && mr_check_cancelled (self->cancellable, &self->failure)
         && (row = receive (self, &size)) != NULL)
    {
      mr_postgresql_put (self->held, size, 4);
      g_string_append_len (self->held, row, (gssize) size);
      if (self->held->len >= SPILL_SIZE)
        spill_held (self);
    }
  if (self->session != NULL)
    abandon (self);
  if (self->spill != NULL && fseek (self->spill, 0, SEEK_SET) != 0)
    fail_spill (self);
}

static const char *
next_row (Reader *self)
{
  char prefix[4];
  const char *row;
  gsize size;

  if (self->session != NULL)
    return receive (self, &size);
  if (self->failure != NULL)
    return NULL;
  if (self->spill != NULL && fread (prefix, sizeof prefix, 1, self->spill) == 1)
    {
      g_string_set_size (self->row, (gsize) mr_postgresql_get (prefix, 4));
      if (fread (self->row->str, self->row->len, 1, self->spill) == 1)
        return self->row->str;
      fail_spill (self);
    }
  if (self->spill != NULL && ferror (self->spill))
    fail_spill (self);
  if (self->failure != NULL || self->held_read == self->held->len)
    return NULL;
  row = self->held->str + self->held_read;
  self->held_read += 4 + (gsize) mr_postgresql_get (row, 4);
  return row + 4;
}

static void
name_place (Reader *self, const MrValue *values, guint column)
{
  const MrField *fields = (const MrField *) self->fields->data;
  g_autofree char *first = column > 0 ? mr_value_describe (&values[0]) : NULL;
  g_autofree char *row = first != NULL
                             ? g_strdup_printf (_ ("the row with %s = %s"), fields[0].name, first)
                             : g_strdup_printf (_ ("row %lld"), (long long) self->n_rows);
  g_autoptr (GError) cause = g_steal_pointer (&self->failure);

  mr_fail (&self->failure, MR_ERROR_MISFIT,
           _ ("%s%sColumn “%s”, in %s: %s Declare the source's column as text to pass such values "
              "through."),
           self->table != NULL ? self->table : "", self->table != NULL ? ": " : "",
           fields[column].name, row, cause->message);
}

static void
decode_row (Reader *self, const char *row, MrBatch *batch)
{
  const MrField *fields = (const MrField *) self->fields->data;
  MrValue *values = mr_batch_add_row (batch);

  self->n_rows++;
  row += 2;
  for (guint i = 0; i < self->reader.n_columns; i++)
    {
      gint64 length = mr_postgresql_get (row, 4);

      row += 4;
      if (!mr_postgresql_decode (self->oids[i], self->binary, length >= 0 ? row : NULL,
                                 (gsize) length, fields[i].type, batch, &values[i], &self->failure))
        {
          name_place (self, values, i);
          return;
        }
      row += MAX (length, 0);
    }
}

static gboolean
reader_read (MrReader *reader, MrBatch *batch, GError **error)
{
  Reader *self = (Reader *) reader;
  const char *row;

  mr_batch_clear (batch);
  if (!mr_check_cancelled (self->cancellable, error))
    return FALSE;
  while (self->failure == NULL && !mr_batch_is_full (batch) && (row = next_row (self)) != NULL)
    decode_row (self, row, batch);
  if (self->expected > 0)
    reader->progress = MIN ((double) self->n_rows / self->expected, 1);
  if (self->failure == NULL)
    return TRUE;
  g_propagate_error (error, g_error_copy (self->failure));
  return FALSE;
}

static void
reader_free (MrReader *reader)
{
  Reader *self = (Reader *) reader;

  if (self->session != NULL)
    abandon (self);
  g_clear_object (&self->cancellable);
  g_free (self->sql);
  g_free (self->table);
  g_clear_pointer (&self->fields, g_array_unref);
  g_free (self->oids);
  PQclear (self->ahead);
  PQfreemem (self->copied);
  g_string_free (self->row, TRUE);
  g_string_free (self->held, TRUE);
  g_clear_pointer (&self->spill, fclose);
  g_clear_error (&self->failure);
  g_free (self);
}

static gboolean
take_shape (Reader *self, const PGresult *shape, const GArray *fields, GError **error)
{
  guint count = fields != NULL ? fields->len : (guint) PQnfields (shape);

  if (count > (guint) PQnfields (shape))
    return mr_fail (error, MR_ERROR_INVALID, _ ("A query gives %d columns, where %u are needed."),
                    PQnfields (shape), count);
  self->reader.n_columns = count;
  self->oids = g_renew (Oid, self->oids, count);
  g_clear_pointer (&self->fields, g_array_unref);
  self->fields = mr_fields_new ();
  self->binary = TRUE;
  for (guint i = 0; i < count; i++)
    {
      const MrField *field = fields != NULL ? &g_array_index (fields, MrField, i) : NULL;

      mr_fields_add (self->fields, field != NULL ? field->name : PQfname (shape, (int) i),
                     field != NULL ? field->type : mr_type_of (MR_KIND_NULL));
      self->oids[i] = PQftype (shape, (int) i);
      self->binary &= mr_postgresql_get_kind (self->oids[i]) != MR_KIND_NULL;
    }
  return TRUE;
}

static gboolean
can_copy (const MrPostgresqlScript *script)
{
  const MrPostgresqlStatement *statement = script->statements->pdata[0];

  return script->statements->len == 1 && script->is_plain && statement->names->len == 0
         && (script->n_uses == 0 || script->is_bulk);
}

static gboolean
start_copy (Reader *self, MrPostgresql *session, MrPostgresqlScript *script, GError **error)
{
  g_autofree char *sql =
      g_strdup_printf ("COPY (%s) TO STDOUT (FORMAT binary)",
                       ((MrPostgresqlStatement *) script->statements->pdata[0])->text);

  script->n_uses++;
  self->copies = TRUE;
  return mr_postgresql_start_copy (session, sql, error);
}

/* Returns: (transfer full): the query's first row, its end, or what failed before that. */
static PGresult *
await_first (MrPostgresql *session, int number)
{
  for (int i = 0; i < number; i++)
    {
      g_autoptr (PGresult) result = mr_postgresql_get_result (session);

      if (mr_postgresql_has_failed (result))
        return g_steal_pointer (&result);
      PQclear (mr_postgresql_get_result (session));
    }
  PQsetSingleRowMode (session->conn);
  return mr_postgresql_get_result (session);
}

static gboolean
start (Reader *self, MrPostgresql *session, const GArray *fields, GError **error)
{
  MrPostgresqlScript *script = mr_postgresql_get_script (session, self->sql, error);
  GHashTable *parameters = session->session.parameters;

  while (script != NULL)
    {
      g_autoptr (PGresult) result = NULL;
      gboolean copies = can_copy (script);
      int number;

      /* A COPY does not say what types it sends, so they are asked for afresh. */
      if (copies)
        mr_postgresql_unprepare (script);
      if (!mr_postgresql_prepare (session, script, parameters, error)
          || !take_shape (self, script->shape, fields, error))
        break;
      if (copies && self->binary && PQnfields (script->shape) > 0)
        return start_copy (self, session, script, error);
      if ((number = mr_postgresql_send (session, script, parameters, self->binary, error)) < 0)
        break;
      result = await_first (session, number);
      if (!mr_postgresql_has_failed (result))
        {
          self->ahead = g_steal_pointer (&result);
          return TRUE;
        }
      result = mr_postgresql_settle (session, result, -1);
      if (!mr_postgresql_adjust (script, result))
        return mr_postgresql_explain (session, result, error);
    }
  return FALSE;
}

MrReader *
mr_postgresql_query (MrSession *session, const char *sql, const GArray *fields, GError **error)
{
  Reader *self = g_new0 (Reader, 1);
  g_autoptr (MrReader) reader = &self->reader;

  *reader = (MrReader){ reader_read, reader_free, 0, -1 };
  self->stream.yield = reader_yield;
  g_set_object (&self->cancellable, session->cancellable);
  self->sql = g_strdup (sql);
  self->row = g_string_new (NULL);
  self->held = g_string_new (NULL);
  if (!start (self, (MrPostgresql *) session, fields, error))
    return NULL;
  self->session = (MrPostgresql *) session;
  self->session->stream = &self->stream;
  return g_steal_pointer (&reader);
}

MrReader *
mr_postgresql_read (MrSession *session, const MrDatastore *table, const GPtrArray *columns,
                    GError **error)
{
  g_autofree char *name =
      mr_postgresql_table_name (mr_datastore_get_resource (table), MR_TABLE_USER);
  g_autoptr (PGresult) size = mr_postgresql_fetch (
      (MrPostgresql *) session, error,
      "SELECT reltuples FROM pg_class WHERE oid = to_regclass(:name)", "name", name, NULL);
  g_autoptr (GString) sql = g_string_new ("SELECT");
  g_autoptr (GArray) fields = mr_fields_new ();
  Reader *self;

  if (size == NULL
      || (PQntuples (size) == 0
          && !mr_postgresql_fail_no_table ((MrPostgresql *) session, table, error)))
    return NULL;
  for (guint i = 0; i < columns->len; i++)
    {
      const MrColumn *column = columns->pdata[i];
      g_autofree char *quoted = mr_dialect_quote_name (mr_dialect_postgresql (), column->name);
      g_autofree char *value = mr_postgresql_syntax.read_column (table, column, quoted, NULL);

      g_string_append_printf (sql, "%s %s", i > 0 ? "," : "", value);
      mr_fields_add (fields, column->name, column->type);
    }
  g_string_append_printf (sql, " FROM %s", name);
  self = (Reader *) mr_postgresql_query (session, sql->str, fields, error);
  if (self == NULL)
    return NULL;
  self->table = g_strdup (table->object.name);
  self->expected = g_ascii_strtod (PQgetvalue (size, 0, 0), NULL);
  return &self->reader;
}
