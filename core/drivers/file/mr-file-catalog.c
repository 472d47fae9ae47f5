#include "drivers/file/mr-file-catalog.h"

#include "drivers/file/mr-folder.h"
#include "drivers/file/mr-inference.h"
#include "drivers/file/mr-report-rows.h"

#define ROWS_BETWEEN_CHECKS 4096

/* One pass over the files of a datastore. The columns are those of the first file. */
typedef struct
{
  MrSession *session;
  GPtrArray *warnings; /* (nullable) */
  MrFileOptions options;
  MrSheet *first;
  guint n_columns;
  MrTally *tallies;
  const MrColumn **known; /* each (nullable) */
  gboolean *dropped;      /* some file lacks it */
  MrConventions conventions;
} Survey;

static void
survey_clear (Survey *self)
{
  for (guint i = 0; i < self->n_columns; i++)
    mr_tally_clear (&self->tallies[i]);
  g_clear_pointer (&self->first, mr_sheet_free);
  g_free (self->tallies);
  g_free (self->known);
  g_free (self->dropped);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Survey, survey_clear)

static void warn (const Survey *self, const char *format, ...) G_GNUC_PRINTF (2, 3);

static void
warn (const Survey *self, const char *format, ...)
{
  va_list arguments;

  if (self->warnings == NULL)
    return;
  va_start (arguments, format);
  g_ptr_array_add (self->warnings, g_strdup_vprintf (format, arguments));
  va_end (arguments);
}

static gboolean
tally_rows (Survey *self, MrSheet *sheet, const int *indexes, GError **error)
{
  g_autoptr (MrReportRows) report = mr_report_rows_new (sheet, &self->options);
  g_autoptr (GError) doubt = NULL;
  gboolean is_data;
  const MrCell *cells;

  for (guint n_rows = 0;; n_rows++)
    {
      if (n_rows % ROWS_BETWEEN_CHECKS == 0
          && !mr_check_cancelled (self->session->cancellable, error))
        return FALSE;
      if (!sheet->next (sheet, &cells, error))
        {
          if (sheet->ragged == NULL || !mr_datastore_rejects_bad_rows (self->options.datastore))
            return FALSE;
          g_clear_error (error);
          continue;
        }
      if (cells == NULL)
        break;
      mr_report_rows_judge (report, cells, &is_data, doubt == NULL ? &doubt : NULL);
      if (!is_data)
        continue;
      for (guint i = 0; i < self->n_columns; i++)
        if (indexes[i] >= 0)
          mr_tally_add (&self->tallies[i], &cells[indexes[i]], sheet, &self->options);
    }

  if (sheet->n_unsure > 0)
    {
      g_autofree char *message = mr_sheet_explain_notes (sheet, &self->options);

      warn (self, "%s", message);
    }
  else if (sheet->notes_line > 0)
    warn (self,
          _ ("File “%s”: the rows from %lld on are taken for notes below the table. If that is "
             "wrong, set the “notes” property of datastore “%s”."),
          sheet->path, (long long) sheet->notes_line, self->options.datastore->object.name);
  if (doubt != NULL)
    warn (self, "%s", doubt->message);
  return TRUE;
}

static void
warn_of_partial_column (const Survey *self, const char *name, const char *path)
{
  warn (self, _ ("The file “%s” has no column “%s”, so datastore “%s” leaves that column out."),
        path, name, self->options.datastore->object.name);
}

static gboolean
has_numbers_for_names (const MrSheet *sheet)
{
  for (guint i = 0; i < sheet->n_named; i++)
    if (!g_ascii_isdigit (*(const char *) sheet->names->pdata[i]))
      return FALSE;
  return sheet->n_named > 0;
}

static gboolean
survey_sheet (Survey *self, MrSheet *sheet, gboolean examine, GError **error)
{
  g_autofree int *indexes = g_new (int, self->n_columns);
  guint n_shared = 0;

  for (guint i = 0; i < self->n_columns; i++)
    {
      indexes[i] = mr_sheet_find_column (sheet, self->first->names->pdata[i]);
      if (indexes[i] < 0 && !self->dropped[i] && i < self->first->n_named)
        warn_of_partial_column (self, self->first->names->pdata[i], sheet->path);
      self->dropped[i] |= indexes[i] < 0;
      n_shared += !self->dropped[i];
    }
  if (n_shared == 0)
    return mr_fail (
        error, MR_ERROR_DRIFT,
        _ ("The file “%s” shares no column with the other files of datastore “%s”. Move "
           "it away, or narrow the resource."),
        sheet->path, self->options.datastore->object.name);

  if (sheet->titled && sheet == self->first && self->options.datastore->columns->len == 0)
    warn (self,
          _ ("File “%s”: line %lld is taken for the header, and the text above it for a title. If "
             "that is wrong, set the “skip” property of datastore “%s”."),
          sheet->path, (long long) sheet->line, self->options.datastore->object.name);
  if (sheet == self->first && self->options.datastore->columns->len == 0
      && has_numbers_for_names (sheet))
    warn (self,
          _ ("File “%s”: line %lld is taken for the header, but looks like a row of values. If it "
             "is one, set the “header” property of datastore “%s” to false, and reverse it again."),
          sheet->path, (long long) sheet->line, self->options.datastore->object.name);
  return !examine || sheet->types != NULL || tally_rows (self, sheet, indexes, error);
}

static void
survey_start (Survey *self)
{
  const GPtrArray *columns = self->options.datastore->columns;

  self->n_columns = self->first->names->len;
  self->tallies = g_new0 (MrTally, self->n_columns);
  self->known = g_new0 (const MrColumn *, self->n_columns);
  self->dropped = g_new0 (gboolean, self->n_columns);
  for (guint i = 0; i < columns->len; i++)
    {
      int index = mr_sheet_find_column (self->first, mr_column_get_name (columns->pdata[i]));

      if (index >= 0)
        self->known[index] = columns->pdata[i];
    }
}

static gboolean
survey_run (Survey *self, const MrDatastore *known, gboolean examine, GError **error)
{
  g_autoptr (GPtrArray) paths = NULL;

  if (!mr_file_options_init (&self->options, known, error))
    return FALSE;
  paths = mr_folder_find_sources (self->session->location->address, known, error);
  if (paths == NULL)
    return FALSE;
  self->first = mr_sheet_open (paths->pdata[0], &self->options, error);
  if (self->first == NULL)
    return FALSE;

  survey_start (self);
  if (!survey_sheet (self, self->first, examine, error))
    return FALSE;
  for (guint i = 1; i < paths->len; i++)
    {
      g_autoptr (MrSheet) sheet = mr_sheet_open (paths->pdata[i], &self->options, error);

      if (sheet == NULL || !survey_sheet (self, sheet, examine, error)
          || !mr_check_cancelled (self->session->cancellable, error))
        return FALSE;
    }
  mr_conventions_init (&self->conventions, self->tallies, self->n_columns, &self->options);
  return TRUE;
}

static gboolean
is_padding (const Survey *self, guint index)
{
  return index >= self->first->n_named && self->known[index] == NULL
         && mr_tally_count_values (&self->tallies[index]) == 0;
}

MrDatastore *
mr_file_describe (MrSession *session, const MrDatastore *known, gboolean examine, GError **error)
{
  g_auto (Survey) survey = { session, session->warnings };
  MrDatastore *described;

  if (!survey_run (&survey, known, examine, error))
    return NULL;

  described = mr_object_copy (known);
  g_ptr_array_set_size (described->columns, 0);
  for (guint i = 0; i < survey.n_columns; i++)
    {
      g_autofree char *warning = NULL;
      MrColumn *column;

      if (survey.dropped[i] || is_padding (&survey, i))
        continue;
      column = survey.known[i] != NULL
                   ? mr_column_copy (survey.known[i])
                   : mr_column_new (survey.first->names->pdata[i], mr_type_of (MR_KIND_TEXT));
      g_ptr_array_add (described->columns, column);
      if (survey.first->types != NULL
          && (survey.known[i] == NULL || (examine && !column->declared)))
        column->type = survey.first->types[i];
      if (examine && survey.first->types == NULL)
        warning = mr_column_infer (column, &survey.tallies[i], &survey.conventions);
      if (warning != NULL)
        warn (&survey, "%s", warning);
    }
  return described;
}

MrDatastore *
mr_file_widen (MrSession *session, const MrDatastore *known, GError **error)
{
  g_auto (Survey) survey = { session };
  g_autoptr (MrDatastore) widened = NULL;
  gboolean changed = FALSE;

  if (!survey_run (&survey, known, TRUE, error))
    return NULL;

  widened = mr_object_copy (known);
  for (guint i = 0; i < widened->columns->len; i++)
    {
      MrColumn *column = widened->columns->pdata[i];
      int index = mr_sheet_find_column (survey.first, column->name);

      if (index >= 0 && survey.first->types == NULL)
        changed |= mr_column_widen (column, &survey.tallies[index], &survey.conventions);
    }
  return changed ? g_steal_pointer (&widened) : NULL;
}
