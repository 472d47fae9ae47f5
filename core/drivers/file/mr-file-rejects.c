#include "drivers/file/mr-file-rejects.h"

#include "drivers/file/mr-file-watch.h"
#include "drivers/file/mr-spelling.h"

typedef struct
{
  const MrColumn *column;
  guint index; /* in the sheet */
  MrSpelling spelling;
} Field;

struct _MrFileRejects
{
  MrRejectSink *sink; /* (nullable) */
  const MrDatastore *table;
  char *folder;
  char *part; /* (nullable): the file that is being read */

  const MrSheet *sheet;
  GArray *fields;
  gboolean wanted; /* the sink has not had this file's yet */
};

static const char *
name_part (const char *folder, const char *path)
{
  return g_str_has_prefix (path, folder)
             ? path + strlen (folder) + strspn (path + strlen (folder), "/")
             : path;
}

static void
list_paths (MrSession *session, const MrDatastore *table, const GPtrArray *paths)
{
  g_autoptr (GPtrArray) parts = g_ptr_array_new_with_free_func (g_free);

  for (guint i = 0; i < paths->len; i++)
    g_ptr_array_add (
        parts, g_utf8_make_valid (name_part (session->location->address, paths->pdata[i]), -1));
  session->rejects->list_parts (session->rejects, table->object.name, parts);
}

void
mr_file_rejects_list (MrSession *session, const MrDatastore *table, const GArray *files)
{
  g_autoptr (GPtrArray) paths = g_ptr_array_new ();

  if (session->rejects == NULL || !mr_datastore_rejects_bad_rows (table))
    return;
  for (guint i = 0; i < files->len; i++)
    g_ptr_array_add (paths, g_array_index (files, MrListedFile, i).path);
  list_paths (session, table, paths);
}

MrFileRejects *
mr_file_rejects_new (MrSession *session, const MrDatastore *table, const GPtrArray *paths)
{
  MrFileRejects *self = g_new (MrFileRejects, 1);

  *self = (MrFileRejects){ session->rejects, table, g_strdup (session->location->address),
                           .fields = g_array_new (FALSE, TRUE, sizeof (Field)) };
  if (paths != NULL && self->sink != NULL)
    list_paths (session, table, paths);
  return self;
}

void
mr_file_rejects_free (MrFileRejects *self)
{
  g_array_unref (self->fields);
  g_free (self->folder);
  g_free (self->part);
  g_free (self);
}

void
mr_file_rejects_begin (MrFileRejects *self, const char *path)
{
  g_free (self->part);
  self->part = g_utf8_make_valid (name_part (self->folder, path), -1);
  self->wanted = self->sink != NULL
                 && self->sink->begin_part (self->sink, self->table->object.name, self->part);
}

gboolean
mr_file_rejects_add (const MrFileRejects *self, gint64 line, const char *reason, const char *values,
                     GError **error)
{
  return !self->wanted
         || self->sink->add (
             self->sink, &(MrReject){ self->table->object.name, self->part, line, reason, values },
             error);
}

void
mr_file_rejects_open (MrFileRejects *self, const MrSheet *sheet, const MrFileOptions *options,
                      GTimeZone *zone)
{
  self->sheet = sheet;
  g_array_set_size (self->fields, 0);
  for (guint i = 0; i < self->table->columns->len; i++)
    {
      const MrColumn *column = self->table->columns->pdata[i];
      int index = mr_sheet_find_column (sheet, column->name);
      Field field = { column, (guint) index };

      if (index < 0)
        continue;
      mr_spelling_init (&field.spelling, column, options, sheet->separator, zone);
      g_array_append_val (self->fields, field);
    }
}

static gboolean
hand_over (const MrFileRejects *self, const MrCell *cells, guint n_cells, const char *reason,
           GError **error)
{
  const GPtrArray *names = self->sheet->names;
  g_autoptr (GString) values = g_string_new (NULL);

  for (guint i = 0; self->wanted && i < n_cells; i++)
    {
      g_autofree char *surplus = i < names->len ? NULL : g_strdup_printf ("#%u", i + 1);

      mr_reject_values_add (
          values, surplus != NULL ? surplus : names->pdata[i],
          &(MrValue){ .kind = MR_KIND_TEXT, .length = cells[i].length, .text = cells[i].text });
    }
  return mr_file_rejects_add (self, self->sheet->line, reason, values->str, error);
}

/* Reasons are stored, and tell one reject from another, so they are not translated. */
gboolean
mr_file_rejects_test (MrFileRejects *self, const MrCell *cells, gboolean *out_readable,
                      GError **error)
{
  for (guint i = 0; i < self->fields->len; i++)
    {
      const Field *field = &g_array_index (self->fields, Field, i);
      g_autofree char *type = NULL, *reason = NULL;
      MrScratch scratch;
      MrValue value;

      if (mr_spelling_read (&field->spelling, &cells[field->index], &scratch, &value, NULL))
        continue;
      *out_readable = FALSE;
      type = mr_type_to_string (field->column->type);
      reason = cells[field->index].length == 0
                   ? g_strdup_printf ("%s is empty", field->column->name)
                   : g_strdup_printf ("%s does not read as %s", field->column->name, type);
      return hand_over (self, cells, self->sheet->names->len, reason, error);
    }
  *out_readable = TRUE;
  return TRUE;
}

gboolean
mr_file_rejects_take_ragged (MrFileRejects *self, GError **error)
{
  const MrSheet *sheet = self->sheet;
  g_autofree char *reason =
      g_strdup_printf ("%u %s instead of %u", sheet->n_ragged,
                       sheet->n_ragged == 1 ? "field" : "fields", sheet->names->len);

  if (sheet->ragged == NULL)
    return FALSE;
  g_clear_error (error);
  return hand_over (self, sheet->ragged, sheet->n_ragged, reason, error);
}
