#include "base/mr-names.h"
#include "drivers/document/mr-document-path.h"
#include "drivers/document/mr-xsd.h"
#include "drivers/file/mr-document-files.h"
#include "drivers/file/mr-file-rejects.h"
#include "drivers/file/mr-input.h"

typedef struct
{
  MrReader reader;
  GCancellable *cancellable;
  MrDatastore *table;
  MrFileOptions options;
  MrShredder *shredder;
  gsize folder_length;
  MrFileRejects *rejects; /* (nullable) */

  MrDocumentSet *set;
  GArray *picked; /* indexes in the set */
  guint n_opened;
  MrDocumentSource source;
} DocumentReader;

MrDocumentSet *
mr_document_set_new (GArray *files)
{
  MrDocumentSet *self = g_atomic_rc_box_new (MrDocumentSet);

  *self = (MrDocumentSet){ files, g_new0 (guint64, files->len) };
  return self;
}

static void
set_clear (gpointer data)
{
  MrDocumentSet *self = data;

  g_array_unref (self->files);
  g_free (self->stamps);
}

void
mr_document_set_unref (MrDocumentSet *self)
{
  g_atomic_rc_box_release_full (self, set_clear);
}

static gboolean
open_next (DocumentReader *self, GError **error)
{
  guint index = g_array_index (self->picked, guint, self->n_opened++);
  const MrListedFile *file = &g_array_index (self->set->files, MrListedFile, index);
  const char *name = file->path + self->folder_length;
  g_autofree char *escaped = NULL;
  guint64 before;

  if (!mr_document_source_open (&self->source, file->path, error))
    return FALSE;
  /* Readers of one set may run on different threads. */
  before = __atomic_exchange_n (&self->set->stamps[index], self->source.stamp, __ATOMIC_RELAXED);
  if (before != 0 && before != self->source.stamp)
    return mr_fail (error, MR_ERROR_BUSY,
                    _ ("The file “%s” changed between the readings of two of its datastores. Run "
                       "again once the program that writes it has finished."),
                    file->path);
  name += *name == '/';
  if (!g_utf8_validate (name, -1, NULL))
    name = escaped = g_uri_escape_string (name, "/", FALSE);
  if (self->rejects != NULL)
    mr_file_rejects_begin (self->rejects, file->path);
  mr_shredder_begin (self->shredder, name, file->id, self->source.flags);
  return TRUE;
}

static gboolean
read_piece (DocumentReader *self, MrBatch *batch, GError **error)
{
  gboolean last;
  gssize length = mr_document_source_read (&self->source, &last, error);
  gboolean well =
      length >= 0
      && mr_shredder_feed (self->shredder, self->source.piece, (gsize) length, last, &batch, error);

  return (well && !last) || mr_document_source_close (&self->source, well, error);
}

static gboolean
document_reader_read (MrReader *reader, MrBatch *batch, GError **error)
{
  DocumentReader *self = (DocumentReader *) reader;
  const MrInput *input;

  mr_batch_clear (batch);
  while (!mr_batch_is_full (batch)
         && (self->source.input != NULL || self->n_opened < self->picked->len))
    if (!mr_check_cancelled (self->cancellable, error)
        || (self->source.input == NULL && !open_next (self, error))
        || !read_piece (self, batch, error))
      return FALSE;
  input = self->source.input;
  reader->progress =
      self->picked->len == 0
          ? 1
          : (self->n_opened - (input != NULL ? 1 - mr_input_get_progress (input) : 0))
                / self->picked->len;
  return TRUE;
}

static void
document_reader_free (MrReader *reader)
{
  DocumentReader *self = (DocumentReader *) reader;

  g_clear_pointer (&self->source.input, mr_input_free);
  g_clear_pointer (&self->source.screen, mr_line_screen_free);
  g_clear_pointer (&self->rejects, mr_file_rejects_free);
  g_clear_pointer (&self->shredder, mr_shredder_free);
  g_clear_pointer (&self->source.schema, mr_xsd_unref);
  g_array_unref (self->picked);
  mr_document_set_unref (self->set);
  mr_object_unref (self->table);
  g_clear_object (&self->cancellable);
  g_free (self);
}

static gboolean
reject_line (gint64 line, const GString *text, gpointer data, GError **error)
{
  g_autoptr (GString) values = g_string_new (NULL);

  mr_reject_values_add (
      values, "line",
      &(MrValue){ .kind = MR_KIND_TEXT, .length = (guint32) text->len, .text = text->str });
  return mr_file_rejects_add (((DocumentReader *) data)->rejects, line, "malformed JSON",
                              values->str, error);
}

/* A reject is known by its values, so those that tell only of its place are left out. */
static gboolean
reject_row (gint64 line, const char *reason, const GPtrArray *columns, const MrValue *row,
            gpointer data, GError **error)
{
  DocumentReader *self = data;
  g_autoptr (GString) values = g_string_new (NULL);

  for (guint i = 0; i < self->table->columns->len; i++)
    {
      const MrColumn *column = self->table->columns->pdata[i];

      if (!mr_column_is_generated (column))
        mr_reject_values_add (values, column->name,
                              &row[mr_name_find (columns, mr_column_get_name, column->name)]);
    }
  return mr_file_rejects_add (self->rejects, line, reason, values->str, error);
}

/* The columns that a mapping leaves out are read too, so that all readers see the same rows. */
static gboolean
add_rejecting (DocumentReader *self, const GPtrArray *columns, gboolean tagged, GError **error)
{
  g_autoptr (GPtrArray) all = g_ptr_array_new ();

  g_ptr_array_extend (all, (GPtrArray *) columns, NULL, NULL);
  for (guint i = 0; i < self->table->columns->len; i++)
    {
      MrColumn *column = self->table->columns->pdata[i];
      int index = mr_name_find (columns, mr_column_get_name, column->name);

      if (!mr_column_is_generated (column)
          && (index < 0 || !g_str_equal (mr_column_get_name (columns->pdata[index]), column->name)))
        g_ptr_array_add (all, column);
    }
  if (!mr_shredder_add_table (self->shredder, self->table, all, tagged, error))
    return FALSE;
  mr_shredder_divert (self->shredder, reject_row, self);
  self->source.on_bad_line = reject_line;
  self->source.data = self;
  return TRUE;
}

MrReader *
mr_document_reader_new (MrSession *session, const MrDatastore *table, const GPtrArray *columns,
                        MrDocumentSet *set, GHashTable *wanted, gboolean tagged, GError **error)
{
  DocumentReader *self = g_new0 (DocumentReader, 1);
  g_autoptr (MrReader) reader = &self->reader;
  g_autoptr (GPtrArray) paths = g_ptr_array_sized_new (set->files->len);
  MrDocumentFormat format;

  *reader = (MrReader){ document_reader_read, document_reader_free, columns->len, 0 };
  g_set_object (&self->cancellable, session->cancellable);
  self->table = mr_object_copy (table);
  self->folder_length = strlen (session->location->address);
  self->set = g_atomic_rc_box_acquire (set);
  self->picked = g_array_new (FALSE, FALSE, sizeof (guint));
  self->source.options = &self->options;
  for (guint i = 0; i < set->files->len; i++)
    {
      const MrListedFile *file = &g_array_index (set->files, MrListedFile, i);

      g_ptr_array_add (paths, file->path);
      if (wanted == NULL || g_hash_table_contains (wanted, &file->id))
        g_array_append_val (self->picked, i);
    }

  if (!mr_file_options_init (&self->options, self->table, error)
      || !mr_document_files_prepare (session->location->home, table, paths, &format,
                                     &self->source.schema, error))
    return NULL;
  self->shredder = mr_shredder_new (format, self->source.schema, session->location->zone);
  if (mr_datastore_rejects_bad_rows (table))
    self->rejects = mr_file_rejects_new (session, self->table, tagged ? NULL : paths);
  return (self->rejects != NULL
              ? add_rejecting (self, columns, tagged, error)
              : mr_shredder_add_table (self->shredder, table, columns, tagged, error))
             ? g_steal_pointer (&reader)
             : NULL;
}
