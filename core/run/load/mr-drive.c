#include "run/load/mr-drive.h"

/* Servers limit the size of a statement, and all keys are held in memory. */
#define MAX_LIST_BYTES ((gsize) 256 * 1024)
#define MAX_KEY_BYTES ((gsize) 8 * 1024 * 1024)

typedef struct
{
  MrReader reader;
  const MrFlow *flow;
  MrSession *source;
  GPtrArray *lists[MR_DRIVE_MAX_KEYS]; /* SQL; NULL for a key that is not sent */
  guint used;                          /* a bit for each that is */
  guint next, n_queries;
  MrReader *rows; /* (nullable): of the query before @next */
} Reader;

static gboolean
spell_value (const MrDrive *drive, const MrValue *value, MrType type, GString *out)
{
  g_autoptr (MrExpr) literal = mr_expr_new_literal (value, type);

  if (!mr_dialect_supports (drive->dialect, literal))
    return FALSE;
  mr_print_expr (&(MrPrinter){ drive->dialect }, literal, out);
  return TRUE;
}

/* Sets @out_lists to the values of @key as literals, a batch to a list, or to NULL if there are too
 * many or the source cannot hold one. */
static gboolean
read_lists (const MrDrive *drive, const MrDriveKey *key, MrSession *engine, GPtrArray **out_lists,
            guint *out_count, GError **error)
{
  const GArray *fields = key->values->fields;
  g_autoptr (MrReader) reader = engine->driver->query (engine, key->values->sql, fields, error);
  g_autoptr (MrBatch) batch = mr_batch_new (1);
  g_autoptr (GPtrArray) lists = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GString) list = g_string_new (NULL);
  guint n_listed = 0;
  gsize n_bytes = 0;

  do
    {
      if (reader == NULL || !reader->read (reader, batch, error))
        return FALSE;
      for (guint i = 0; i < batch->n_rows; i++)
        {
          if (n_listed == drive->batch || list->len > MAX_LIST_BYTES)
            {
              n_bytes += list->len;
              g_ptr_array_add (lists, g_strdup (list->str));
              g_string_truncate (list, n_listed = 0);
            }
          if (++*out_count > key->most || n_bytes > MAX_KEY_BYTES
              || !spell_value (drive, &batch->values[i], g_array_index (fields, MrField, 0).type,
                               g_string_append (list, n_listed++ > 0 ? ", " : "")))
            return TRUE;
        }
    }
  while (batch->n_rows > 0);
  if (n_listed > 0)
    g_ptr_array_add (lists, g_strdup (list->str));
  *out_lists = g_steal_pointer (&lists);
  return TRUE;
}

/* One pass, as a value may look like a marker. */
static char *
write_query (const Reader *self, guint index)
{
  const MrDrive *drive = self->flow->drive;
  GString *sql = g_string_new (NULL);

  for (const char *at = drive->queries[self->used]; *at != '\0';)
    {
      guint k = 0;

      while (k < drive->n_keys
             && (self->lists[k] == NULL
                 || strncmp (at, drive->keys[k].marker, strlen (drive->keys[k].marker)) != 0))
        k++;
      if (k == drive->n_keys)
        {
          g_string_append_c (sql, *at++);
          continue;
        }
      g_string_append (sql, self->lists[k]->pdata[self->lists[k]->len > 1 ? index : 0]);
      at += strlen (drive->keys[k].marker);
    }
  return g_string_free (sql, FALSE);
}

static gboolean
reader_read (MrReader *reader, MrBatch *batch, GError **error)
{
  Reader *self = (Reader *) reader;

  mr_batch_clear (batch);
  while (batch->n_rows == 0 && (self->rows != NULL || self->next < self->n_queries))
    {
      if (self->rows == NULL)
        {
          g_autofree char *sql = write_query (self, self->next++);

          self->rows = self->source->driver->query (self->source, sql, self->flow->fields, error);
        }
      if (self->rows == NULL || !self->rows->read (self->rows, batch, error))
        return FALSE;
      if (batch->n_rows == 0)
        g_clear_pointer (&self->rows, mr_reader_free);
    }
  return TRUE;
}

static void
reader_free (MrReader *reader)
{
  Reader *self = (Reader *) reader;

  g_clear_pointer (&self->rows, mr_reader_free);
  for (guint k = 0; k < MR_DRIVE_MAX_KEYS; k++)
    g_clear_pointer (&self->lists[k], g_ptr_array_unref);
  g_free (self);
}

MrReader *
mr_drive_reader_new (const MrFlow *flow, MrSession *engine, MrSession *source,
                     MrDriveOutcome *out_outcome, GError **error)
{
  const MrDrive *drive = flow->drive;
  Reader *self = g_new0 (Reader, 1);
  g_autoptr (MrReader) reader = &self->reader;
  guint n_sent = 0;

  *self = (Reader){ { reader_read, reader_free, flow->fields->len, -1 }, flow, source };
  self->n_queries = 1;
  for (guint k = 0; k < drive->n_keys && self->n_queries > 0; k++)
    {
      guint count = 0;

      if (!read_lists (drive, &drive->keys[k], engine, &self->lists[k], &count, error))
        return NULL;
      /* Batches of two keys would multiply. */
      if (self->lists[k] != NULL && self->lists[k]->len > 1 && self->n_queries > 1)
        g_clear_pointer (&self->lists[k], g_ptr_array_unref);
      if (self->lists[k] == NULL)
        continue;
      self->used |= 1U << k;
      self->n_queries *= self->lists[k]->len;
      n_sent += count;
    }
  if (out_outcome != NULL)
    *out_outcome = (MrDriveOutcome){ n_sent, self->n_queries, self->used == 0 };
  return g_steal_pointer (&reader);
}
