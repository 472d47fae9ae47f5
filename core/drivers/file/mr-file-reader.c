#include "drivers/file/mr-file-reader.h"

#include "base/mr-names.h"
#include "drivers/file/mr-file-rejects.h"
#include "drivers/file/mr-folder.h"
#include "drivers/file/mr-report-rows.h"
#include "drivers/file/mr-spelling.h"

typedef struct
{
  MrColumn *column;
  guint index; /* in the open sheet */
  MrSpelling spelling;
} Field;

typedef struct
{
  MrReader reader;
  GCancellable *cancellable;
  GTimeZone *zone;
  MrDatastore *table;
  MrFileOptions options;
  Field *fields;

  GPtrArray *paths;
  GArray *ids; /* (nullable): for each path, the value of the first column */
  guint n_opened;
  MrSheet *sheet;         /* NULL after the last */
  MrReportRows *report;   /* of that sheet */
  MrFileRejects *rejects; /* (nullable): takes the rows that cannot be read */
} FileReader;

static gboolean
fail_dropped (const FileReader *self, const char *name, GError **error)
{
  g_autofree char *hint = mr_name_suggest (self->sheet->names, NULL, name);
  g_autofree char *reverse = mr_file_options_dup_reverse_command (&self->options);

  mr_fail (
      error, MR_ERROR_DRIFT,
      _ ("the header has no column “%s”, which datastore “%s” has. Put it back, or run “%s” and "
         "mend the mappings that use it.%s"),
      name, self->table->object.name, reverse, hint);
  return mr_prefix_line (error, self->sheet->path, self->sheet->line);
}

static gboolean
open_next_sheet (FileReader *self, GError **error)
{
  if (self->sheet != NULL && self->sheet->n_unsure > 0)
    {
      g_autofree char *message = mr_sheet_explain_notes (self->sheet, &self->options);

      return mr_fail (error, MR_ERROR_REFUSED, "%s", message);
    }
  g_clear_pointer (&self->sheet, mr_sheet_free);
  g_clear_pointer (&self->report, mr_report_rows_free);
  if (self->n_opened == self->paths->len)
    return TRUE;
  if (!mr_check_cancelled (self->cancellable, error))
    return FALSE;
  self->sheet = mr_sheet_open (self->paths->pdata[self->n_opened++], &self->options, error);
  if (self->sheet == NULL)
    return FALSE;

  self->report = mr_report_rows_new (self->sheet, &self->options);
  if (self->rejects != NULL)
    {
      mr_file_rejects_begin (self->rejects, self->paths->pdata[self->n_opened - 1]);
      mr_file_rejects_open (self->rejects, self->sheet, &self->options, self->zone);
    }
  for (Field *field = self->fields + (self->ids != NULL);
       field < self->fields + self->reader.n_columns; field++)
    {
      int index = mr_sheet_find_column (self->sheet, field->column->name);

      if (index < 0)
        return fail_dropped (self, field->column->name, error);
      field->index = (guint) index;
      mr_spelling_init (&field->spelling, field->column, &self->options, self->sheet->separator,
                        self->zone);
    }
  return TRUE;
}

static gboolean
add_row (FileReader *self, const MrCell *cells, MrBatch *batch, GError **error)
{
  gboolean is_data, readable = TRUE;
  MrScratch scratch;
  MrValue *row;

  if (!mr_report_rows_judge (self->report, cells, &is_data, error))
    return FALSE;
  if (!is_data)
    return TRUE;
  if (self->rejects != NULL && !mr_file_rejects_test (self->rejects, cells, &readable, error))
    return FALSE;
  if (!readable)
    return TRUE;
  row = mr_batch_add_row (batch);
  if (self->ids != NULL)
    row[0] = mr_value_integer (g_array_index (self->ids, gint64, self->n_opened - 1));
  for (guint i = self->ids != NULL; i < self->reader.n_columns; i++)
    {
      const Field *field = &self->fields[i];

      if (!mr_spelling_read (&field->spelling, &cells[field->index], &scratch, &row[i], error))
        {
          g_prefix_error (error, _ ("in column “%s”, "), field->column->name);
          return mr_prefix_line (error, self->sheet->path, self->sheet->line);
        }
      if (mr_kind_is_spelled (row[i].kind))
        mr_batch_keep (batch, &row[i]);
    }
  return TRUE;
}

static gboolean
file_reader_read (MrReader *reader, MrBatch *batch, GError **error)
{
  FileReader *self = (FileReader *) reader;

  mr_batch_clear (batch);
  if (!mr_check_cancelled (self->cancellable, error))
    return FALSE;

  while (self->sheet != NULL && !mr_batch_is_full (batch))
    {
      const MrCell *cells;

      if (self->sheet->next (self->sheet, &cells, error))
        {
          if (!(cells != NULL ? add_row (self, cells, batch, error)
                              : open_next_sheet (self, error)))
            return FALSE;
        }
      else if (self->rejects == NULL || !mr_file_rejects_take_ragged (self->rejects, error))
        return FALSE;
    }

  reader->progress =
      self->sheet == NULL
          ? 1
          : (self->n_opened - 1 + self->sheet->get_progress (self->sheet)) / self->paths->len;
  return TRUE;
}

static void
file_reader_free (MrReader *reader)
{
  FileReader *self = (FileReader *) reader;

  for (guint i = 0; i < reader->n_columns; i++)
    mr_column_free (self->fields[i].column);
  g_free (self->fields);
  g_clear_pointer (&self->rejects, mr_file_rejects_free);
  g_clear_pointer (&self->sheet, mr_sheet_free);
  g_clear_pointer (&self->report, mr_report_rows_free);
  g_clear_pointer (&self->paths, g_ptr_array_unref);
  g_clear_pointer (&self->ids, g_array_unref);
  g_clear_pointer (&self->zone, g_time_zone_unref);
  g_clear_object (&self->cancellable);
  mr_object_unref (self->table);
  g_free (self);
}

static void
use_files (FileReader *self, const GArray *files)
{
  self->paths = g_ptr_array_new_with_free_func (g_free);
  self->ids = g_array_new (FALSE, FALSE, sizeof (gint64));
  for (guint i = 0; i < files->len; i++)
    {
      const MrListedFile *file = &g_array_index (files, MrListedFile, i);

      g_ptr_array_add (self->paths, g_strdup (file->path));
      g_array_append_val (self->ids, file->id);
    }
}

MrReader *
mr_file_reader_new_for (MrSession *session, const MrDatastore *table, const GPtrArray *columns,
                        const GArray *files, GError **error)
{
  FileReader *self = g_new0 (FileReader, 1);
  g_autoptr (MrReader) reader = &self->reader;

  *reader = (MrReader){ file_reader_read, file_reader_free, columns->len, 0 };
  g_set_object (&self->cancellable, session->cancellable);
  if (session->location->zone != NULL)
    self->zone = g_time_zone_ref (session->location->zone);
  self->table = mr_object_copy (table);
  self->fields = g_new0 (Field, columns->len + 1);
  for (guint i = 0; i < columns->len; i++)
    self->fields[i].column = mr_column_copy (columns->pdata[i]);

  if (!mr_file_options_init (&self->options, self->table, error))
    return NULL;
  if (files != NULL)
    use_files (self, files);
  else
    self->paths = mr_folder_find_sources (session->location->address, table, error);
  if (self->paths != NULL && mr_datastore_rejects_bad_rows (table))
    self->rejects = mr_file_rejects_new (session, self->table, files == NULL ? self->paths : NULL);
  if (self->paths == NULL || !open_next_sheet (self, error))
    return NULL;
  return g_steal_pointer (&reader);
}

MrReader *
mr_file_reader_new (MrSession *session, const MrDatastore *table, const GPtrArray *columns,
                    GError **error)
{
  return mr_file_reader_new_for (session, table, columns, NULL, error);
}

typedef struct
{
  MrReader reader;
  GArray *files;
  guint next;
} ListReader;

static gboolean
list_reader_read (MrReader *reader, MrBatch *batch, GError **error)
{
  ListReader *self = (ListReader *) reader;

  mr_batch_clear (batch);
  while (self->next < self->files->len && !mr_batch_is_full (batch))
    {
      const MrListedFile *file = &g_array_index (self->files, MrListedFile, self->next++);

      mr_batch_copy_row (batch,
                         (MrValue[]){ mr_value_integer (file->id), mr_value_text (file->mark) });
    }
  return TRUE;
}

static void
list_reader_free (MrReader *reader)
{
  g_array_unref (((ListReader *) reader)->files);
  g_free (reader);
}

MrReader *
mr_file_list_reader_new (GArray *files)
{
  ListReader *self = g_new0 (ListReader, 1);

  self->reader = (MrReader){ list_reader_read, list_reader_free, 2, -1 };
  self->files = g_array_ref (files);
  return &self->reader;
}
