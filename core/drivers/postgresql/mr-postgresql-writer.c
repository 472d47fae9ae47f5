/* Rows in, by COPY: binary unless a column has a type that only the server can read. When the wire
 * is wanted for something else, the COPY ends, and the next rows start another. */
#include "drivers/postgresql/mr-postgresql-ddl.h"

#include "drivers/mr-quoted-list.h"
#include "drivers/postgresql/mr-postgresql-insert.h"
#include "drivers/postgresql/mr-postgresql-script.h"
#include "drivers/postgresql/mr-postgresql-spread.h"

#define CHUNK_SIZE ((gsize) 64 * 1024)
/* The server hangs up on a message of 1 GB, and libpq silently drops one of 2 GB. */
#define LONGEST_ROW_MEGABYTES 1000

typedef struct
{
  MrWriter writer;
  MrPostgresqlStream stream;
  MrPostgresql *session;
  MrDatastore *table;
  GPtrArray *names;        /* of the columns */
  MrPostgresqlSlot *slots; /* (nullable): until they have been asked for */
  MrBatch *few;            /* (nullable): all rows so far, while they might do without a COPY */
  gboolean binary;
  gboolean copying;
  char *name; /* of the table, in SQL */
  char *list; /* of the columns, in SQL */
  char *probe;
  GString *chunk;
  gboolean undecided;         /* rows gather until it is known whether they are worth @spread */
  MrPostgresqlSpread *spread; /* (nullable) */
  gint64 n_rows;
  GError *failure;
} Writer;

static gboolean
send_bytes (Writer *self, const char *data, gsize size)
{
  return PQputCopyData (self->session->conn, data, (int) size) > 0;
}

static void
end_copy (Writer *self, const char *complaint)
{
  MrPostgresql *session = self->session;
  g_autoptr (PGresult) result = NULL;

  self->copying = FALSE;
  session->stream = NULL;
  if (self->binary && complaint == NULL)
    send_bytes (self, "\xff\xff", 2);
  PQputCopyEnd (session->conn, complaint);
  result = mr_postgresql_settle (session, NULL, -1);
  if (mr_postgresql_has_failed (result) && self->failure == NULL)
    mr_postgresql_explain (session, result, &self->failure);
}

static void
writer_yield (MrPostgresqlStream *stream)
{
  end_copy ((Writer *) ((char *) stream - G_STRUCT_OFFSET (Writer, stream)), NULL);
}

static char *
write_clause (const Writer *self)
{
  return g_strdup_printf ("(%s) FROM STDIN%s", self->list, self->binary ? " (FORMAT binary)" : "");
}

static void
send_chunk (Writer *self)
{
  static const char header[MR_POSTGRESQL_COPY_HEADER_SIZE] = MR_POSTGRESQL_COPY_SIGNATURE;

  if (self->chunk->len == 0 || self->failure != NULL)
    return;
  if (self->spread != NULL)
    {
      mr_postgresql_spread_send (self->spread, self->chunk, &self->failure);
      g_string_truncate (self->chunk, 0);
      return;
    }
  if (!self->copying)
    {
      g_autofree char *clause = write_clause (self);
      g_autofree char *sql = g_strdup_printf ("COPY %s %s", self->name, clause);

      if (!mr_postgresql_start_copy (self->session, sql, &self->failure))
        return;
      self->copying = TRUE;
      self->session->stream = &self->stream;
      if (self->binary)
        send_bytes (self, header, sizeof header);
    }
  if (!send_bytes (self, self->chunk->str, self->chunk->len)
      || !mr_postgresql_flush (self->session))
    end_copy (self, "abandoned");
  g_string_truncate (self->chunk, 0);
}

static gboolean
report (Writer *self, GError **error)
{
  if (self->failure == NULL)
    return TRUE;
  g_propagate_error (error, g_error_copy (self->failure));
  return FALSE;
}

static void
name_place (Writer *self, const MrValue *row, guint column)
{
  g_auto (GStrv) key = mr_datastore_dup_key (self->table);
  g_autoptr (GString) cells = g_string_new (NULL);

  for (guint i = 0; i < self->names->len; i++)
    if (key[0] != NULL ? g_strv_contains ((const char *const *) key, self->names->pdata[i])
                       : i == 0)
      {
        g_autofree char *value = mr_value_describe (&row[i]);

        g_string_append_printf (cells, ", %s = %s", (char *) self->names->pdata[i], value);
      }
  g_prefix_error (&self->failure, _ ("Column “%s” of “%s”, in row %lld%s: "),
                  (char *) self->names->pdata[column], self->table->object.name,
                  (long long) self->n_rows, cells->str);
}

static inline gboolean
check_size (Writer *self, gsize size)
{
  return G_LIKELY (size <= (gsize) LONGEST_ROW_MEGABYTES << 20)
         || mr_fail (&self->failure, MR_ERROR_LIMIT,
                     _ ("The row is longer than the %d MB that PostgreSQL takes. Leave out a "
                        "column, or cut its values."),
                     LONGEST_ROW_MEGABYTES);
}

static void
add_row (Writer *self, const MrValue *row)
{
  guint count = self->names->len;
  gsize start = self->chunk->len;

  self->n_rows++;
  if (self->binary)
    mr_postgresql_put (self->chunk, count, 2);
  for (guint i = 0; i < count; i++)
    {
      if (!mr_postgresql_encode (&self->slots[i], self->binary, &row[i], self->chunk,
                                 &self->failure)
          || !check_size (self, self->chunk->len - start))
        {
          name_place (self, row, i);
          return;
        }
      if (!self->binary)
        g_string_append_c (self->chunk, i + 1 < count ? '\t' : '\n');
    }
  if (self->undecided && self->chunk->len >= MR_POSTGRESQL_WORTH_SPREADING)
    {
      g_autofree char *clause = write_clause (self);

      self->undecided = FALSE;
      self->spread = mr_postgresql_spread_new (self->session, self->name, clause, self->binary);
    }
  if (!self->undecided && self->chunk->len >= CHUNK_SIZE)
    send_chunk (self);
}

static void
add_rows (Writer *self, const MrBatch *batch)
{
  for (guint i = 0; i < batch->n_rows && self->failure == NULL; i++)
    add_row (self, mr_batch_get_row (batch, i));
}

static void
ask_about_money (Writer *self, MrPostgresqlSlot *slot)
{
  g_autoptr (PGresult) form = mr_postgresql_fetch (
      self->session, &self->failure,
      "SELECT scale(0::money::numeric), substring(0::money::text FROM '0([^0])0')", NULL);

  if (form == NULL)
    return;
  slot->typmod = (int) g_ascii_strtoll (PQgetvalue (form, 0, 0), NULL, 10);
  slot->point = *PQgetvalue (form, 0, 1);
}

/* Binary values must have exactly the table's types. A prepared query that gives none of its rows
 * tells them, and fails once they have changed. */
static void
choose_copy (Writer *self)
{
  g_autoptr (MrBatch) few = g_steal_pointer (&self->few);
  g_autoptr (PGresult) shape =
      mr_postgresql_fetch (self->session, &self->failure, self->probe, NULL);

  if (shape == NULL)
    return;
  self->slots = g_new0 (MrPostgresqlSlot, self->names->len);
  self->binary = mr_postgresql_read_slots (shape, self->slots);
  for (guint i = 0; i < self->names->len && self->failure == NULL; i++)
    if (self->slots[i].oid == MR_OID_MONEY)
      ask_about_money (self, &self->slots[i]);
  if (few != NULL)
    add_rows (self, few);
}

static gboolean
writer_write (MrWriter *writer, const MrBatch *batch, GError **error)
{
  Writer *self = (Writer *) writer;

  if (!mr_check_cancelled (self->session->session.cancellable, error))
    return FALSE;
  if (self->names->len == 0)
    return mr_postgresql_run (self->session, error,
                              "INSERT INTO %s SELECT FROM generate_series(1, %u)", self->name,
                              batch->n_rows);
  if (self->few != NULL
      && (self->few->n_rows + batch->n_rows > MR_POSTGRESQL_FEW_ROWS || mr_batch_is_full (batch)))
    choose_copy (self);
  if (self->few == NULL)
    add_rows (self, batch);
  for (guint i = 0; self->few != NULL && i < batch->n_rows; i++)
    mr_batch_copy_row (self->few, mr_batch_get_row (batch, i));
  return report (self, error);
}

static gboolean
writer_finish (MrWriter *writer, GError **error)
{
  Writer *self = (Writer *) writer;

  if (self->few != NULL && self->few->n_rows > 0
      && !mr_postgresql_insert (self->session, self->probe, self->name, self->list, self->few,
                                &self->failure)
      && self->failure == NULL)
    choose_copy (self);
  send_chunk (self);
  if (self->copying && self->failure == NULL)
    end_copy (self, NULL);
  if (self->spread != NULL && self->failure == NULL)
    mr_postgresql_spread_finish (self->spread, &self->failure);
  return report (self, error);
}

static void
writer_free (MrWriter *writer)
{
  Writer *self = (Writer *) writer;

  if (self->copying)
    end_copy (self, "abandoned");
  mr_object_unref (self->table);
  g_ptr_array_unref (self->names);
  g_free (self->slots);
  g_free (self->name);
  g_clear_pointer (&self->spread, mr_postgresql_spread_free);
  g_free (self->list);
  g_free (self->probe);
  g_clear_pointer (&self->few, mr_batch_free);
  g_string_free (self->chunk, TRUE);
  g_clear_error (&self->failure);
  g_free (self);
}

MrWriter *
mr_postgresql_write (MrSession *session, const MrDatastore *table, MrTableRole role,
                     const GPtrArray *columns, GError **error)
{
  Writer *self = g_new0 (Writer, 1);
  g_autoptr (MrWriter) writer = &self->writer;

  *writer = (MrWriter){ writer_write, writer_finish, writer_free };
  self->stream.yield = writer_yield;
  self->session = (MrPostgresql *) session;
  self->table = mr_object_copy (table);
  self->name = mr_postgresql_table_name (mr_datastore_get_resource (table), role);
  self->chunk = g_string_new (NULL);
  self->names = g_ptr_array_new_with_free_func (g_free);
  for (guint i = 0; i < columns->len; i++)
    g_ptr_array_add (self->names, g_strdup (mr_column_get_name (columns->pdata[i])));
  self->list = mr_quote_columns (columns);
  self->undecided = session->spreads && role == MR_TABLE_USER;
  self->probe = g_strdup_printf ("SELECT %s FROM %s WHERE false", self->list, self->name);
  if (mr_postgresql_knows_types (self->session, self->probe))
    self->few = mr_batch_new (columns->len);
  else
    choose_copy (self);
  return report (self, error) ? g_steal_pointer (&writer) : NULL;
}
