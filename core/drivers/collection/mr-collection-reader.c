#include "drivers/collection/mr-collection.h"

typedef struct
{
  MrReader reader;
  const MrCollectionTable *kind;
  MrDatastore *table;
  GPtrArray *columns; /* MrColumn */
  GArray *indexes;    /* int for each: its place in @kind, or -1 for the file's id */
  GArray *files;
  GHashTable *wanted; /* (nullable): the ids of those to read */
  guint n_opened;
  MrScanOrder order;
  MrScan *scan; /* (nullable) */
} Reader;

static gboolean
add_row (const Reader *self, const MrValue *values, MrBatch *batch, GError **error)
{
  MrValue *row = mr_batch_add_row (batch);

  for (guint i = 0; i < self->columns->len; i++)
    {
      const MrColumn *column = self->columns->pdata[i];
      int index = g_array_index (self->indexes, int, i);
      MrScratch scratch;

      if (index < 0)
        row[i] =
            mr_value_integer (g_array_index (self->files, MrListedFile, self->n_opened - 1).id);
      else if (values[index].kind == MR_KIND_NULL && column->required)
        return mr_fail (error, MR_ERROR_MISFIT,
                        _ ("“%s” gives no value for column “%s” of “%s”, which is required."),
                        self->order.path, column->name, self->table->object.name);
      else if (!mr_value_fit (&values[index], column->type, &scratch, &row[i], error))
        {
          g_prefix_error (error, _ ("“%s”, column “%s”: "), self->order.path, column->name);
          return FALSE;
        }
      mr_batch_keep (batch, &row[i]);
    }
  return TRUE;
}

static gboolean
open_next (Reader *self, GError **error)
{
  const MrListedFile *file = &g_array_index (self->files, MrListedFile, self->n_opened++);

  if (self->wanted != NULL && !g_hash_table_contains (self->wanted, &file->id))
    return TRUE;
  self->order.path = file->path;
  self->scan = self->kind->scan (&self->order, error);
  return self->scan != NULL;
}

static gboolean
advance (Reader *self, MrBatch *batch, GError **error)
{
  MrValue values[MR_COLLECTION_MAX_COLUMNS] = { 0 };
  gboolean ended = FALSE;

  if (self->scan == NULL)
    return open_next (self, error);
  if (!self->scan->next (self->scan, values, &ended, error))
    return FALSE;
  if (!ended)
    return add_row (self, values, batch, error);
  self->scan->free (self->scan);
  self->scan = NULL;
  return TRUE;
}

static gboolean
reader_read (MrReader *reader, MrBatch *batch, GError **error)
{
  Reader *self = (Reader *) reader;

  mr_batch_clear (batch);
  while ((self->scan != NULL || self->n_opened < self->files->len) && !mr_batch_is_full (batch))
    if (!mr_check_cancelled (self->order.session->cancellable, error)
        || !advance (self, batch, error))
      return FALSE;
  reader->progress = (self->n_opened - (self->scan != NULL) + 0.0) / MAX (self->files->len, 1);
  return TRUE;
}

static void
reader_free (MrReader *reader)
{
  Reader *self = (Reader *) reader;

  if (self->scan != NULL)
    self->scan->free (self->scan);
  g_clear_pointer (&self->wanted, g_hash_table_unref);
  g_array_unref (self->files);
  g_array_unref (self->indexes);
  g_ptr_array_unref (self->columns);
  mr_object_unref (self->table);
  g_free (self);
}

static int
find_column (const MrCollectionTable *kind, const char *name)
{
  for (int i = 0; kind->columns[i].name != NULL; i++)
    if (g_ascii_strcasecmp (kind->columns[i].name, name) == 0)
      return i;
  return -1;
}

MrReader *
mr_collection_reader_new (MrSession *session, const MrCollectionTable *kind,
                          const MrDatastore *table, const GPtrArray *columns, GArray *files,
                          const MrBatch *parts, gboolean numbered, GError **error)
{
  Reader *self = g_new0 (Reader, 1);
  g_autoptr (MrReader) reader = &self->reader;

  *reader = (MrReader){ reader_read, reader_free, columns->len, 0 };
  self->kind = kind;
  self->table = mr_object_copy (table);
  self->columns = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_column_free);
  self->indexes = g_array_new (FALSE, FALSE, sizeof (int));
  self->files = g_array_ref (files);
  self->order = (MrScanOrder){ session, self->table };
  if (parts != NULL)
    self->wanted = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL);
  for (guint i = 0; parts != NULL && i < parts->n_rows; i++)
    g_hash_table_add (self->wanted,
                      g_memdup2 (&mr_batch_get_row (parts, i)->integer, sizeof (gint64)));

  for (guint i = 0; i < columns->len; i++)
    {
      const MrColumn *column = columns->pdata[i];
      gboolean is_id = numbered && i == 0;
      int index = is_id ? -1 : find_column (kind, column->name);

      if (index < 0 && !is_id)
        return mr_fail_null (error, MR_ERROR_DRIFT,
                             _ ("Datastore “%s” cannot have a column “%s”. Read it in again with "
                                "“reverse”."),
                             table->object.name, column->name);
      if (index >= 0)
        self->order.used |= 1U << index;
      g_ptr_array_add (self->columns, mr_column_copy (column));
      g_array_append_val (self->indexes, index);
    }
  return g_steal_pointer (&reader);
}
