#include "base/mr-names.h"
#include "drivers/document/mr-composer.h"
#include "drivers/document/mr-xsd.h"
#include "drivers/file/mr-document-files.h"
#include "drivers/file/mr-key-guard.h"

/* The nodes at one depth around the rows. Two with the same values are one whose rows came apart.
 */
typedef struct
{
  guint level;
  MrKeyGuard *guard;
} Parents;

typedef struct
{
  MrWriter writer;
  const MrDatastore *table;
  MrOutput *output;
  MrXsd *schema;
  MrComposer *composer;
  GArray *parents;
  MrBatch *previous; /* the last row that started a parent */
} DocumentWriter;

static gboolean
prefix_name (const DocumentWriter *self, GError **error)
{
  g_prefix_error (error, _ ("Cannot write datastore “%s”: "), self->table->object.name);
  return FALSE;
}

static gboolean
explain_scatter (const DocumentWriter *self, GError **error)
{
  if (error == NULL || !g_error_matches (*error, MR_ERROR, MR_ERROR_DUPLICATE))
    return FALSE;
  g_clear_error (error);
  mr_fail (error, MR_ERROR_INVALID,
           _ ("the rows of one parent do not come together. End the mapping with an ORDER BY of "
              "the parent’s key."));
  return prefix_name (self, error);
}

static gboolean
note_parents (DocumentWriter *self, const MrValue *row, GError **error)
{
  guint level = self->previous->n_rows > 0
                    ? mr_composer_compare (self->composer, self->previous->values, row)
                    : 0;
  gboolean copied = FALSE;

  for (guint i = 0; i < self->parents->len; i++)
    {
      const Parents *parents = &g_array_index (self->parents, Parents, i);

      if (parents->level < level)
        continue;
      if (!copied)
        {
          mr_batch_clear (self->previous);
          mr_batch_copy_row (self->previous, row);
        }
      copied = TRUE;
      if (!mr_key_guard_add (parents->guard, self->previous, error))
        return explain_scatter (self, error);
    }
  return TRUE;
}

static gboolean
compose (DocumentWriter *self, const MrBatch *batch, GError **error)
{
  const GString *text = mr_composer_write (self->composer, batch, error);

  if (text == NULL)
    return prefix_name (self, error);
  return text->len == 0 || mr_output_write (self->output, text->str, text->len, error);
}

static gboolean
document_writer_write (MrWriter *writer, const MrBatch *batch, GError **error)
{
  DocumentWriter *self = (DocumentWriter *) writer;

  for (guint i = 0; self->parents->len > 0 && i < batch->n_rows; i++)
    if (!note_parents (self, mr_batch_get_row (batch, i), error))
      return FALSE;
  return compose (self, batch, error);
}

static gboolean
document_writer_finish (MrWriter *writer, GError **error)
{
  DocumentWriter *self = (DocumentWriter *) writer;

  for (guint i = 0; i < self->parents->len; i++)
    if (!mr_key_guard_finish (g_array_index (self->parents, Parents, i).guard, error))
      return explain_scatter (self, error);
  return compose (self, NULL, error);
}

static void
document_writer_free (MrWriter *writer)
{
  DocumentWriter *self = (DocumentWriter *) writer;

  for (guint i = 0; i < self->parents->len; i++)
    mr_key_guard_free (g_array_index (self->parents, Parents, i).guard);
  g_array_unref (self->parents);
  mr_batch_free (self->previous);
  g_clear_pointer (&self->composer, mr_composer_free);
  g_clear_pointer (&self->schema, mr_xsd_unref);
  g_free (self);
}

static void
guard_parents (DocumentWriter *self, const GPtrArray *columns, GCancellable *cancellable)
{
  g_autoptr (MrDatastore) keyed = mr_object_copy (self->table);
  g_autoptr (GPtrArray) names = g_ptr_array_new_null_terminated (1, NULL, TRUE);
  g_autofree MrValue *blank = g_new0 (MrValue, columns->len);
  guint row_level = mr_composer_compare (self->composer, blank, blank);

  for (guint level = 0; level < row_level; level++)
    {
      guint n_before = names->len;
      g_autofree char *key = NULL;

      for (guint i = 0; i < columns->len; i++)
        if (mr_composer_get_level (self->composer, i) == level)
          g_ptr_array_add (names, ((MrColumn *) columns->pdata[i])->name);
      if (names->len == n_before)
        continue;
      key = mr_name_list_format ((const char *const *) names->pdata);
      mr_properties_set (keyed->object.properties, "key", key);
      g_array_append_vals (self->parents,
                           &(Parents){ level, mr_key_guard_new (keyed, columns, cancellable) }, 1);
    }
}

MrWriter *
mr_document_writer_new (MrSession *session, MrOutput *output, const char *path,
                        const MrDatastore *table, const GPtrArray *columns, GError **error)
{
  DocumentWriter *self = g_new0 (DocumentWriter, 1);
  g_autoptr (MrWriter) writer = &self->writer;
  g_autoptr (GPtrArray) paths = g_ptr_array_new ();
  MrDocumentFormat format;

  *self = (DocumentWriter){ { document_writer_write, document_writer_finish, document_writer_free },
                            table,
                            output,
                            .parents = g_array_new (FALSE, FALSE, sizeof (Parents)),
                            .previous = mr_batch_new (columns->len) };
  g_ptr_array_add (paths, (char *) path);
  if (!mr_document_files_prepare (session->location->home, table, paths, &format, &self->schema,
                                  error))
    return NULL;
  if (mr_object_get (table, "encoding") != NULL)
    mr_fail (error, MR_ERROR_INVALID, _ ("XML and JSON are written in UTF-8. Unset its encoding."));
  else
    self->composer = mr_composer_new (format, self->schema, table, columns, error);
  if (self->composer == NULL)
    {
      prefix_name (self, error);
      return NULL;
    }
  guard_parents (self, columns, session->cancellable);
  return g_steal_pointer (&writer);
}
