#include "edit/mr-edit-test-rows.h"

#include "base/mr-error.h"
#include "base/mr-names.h"
#include "model/mr-datastore.h"

/* A longer value does not widen its column. */
#define MAX_PADDED 30

static char *
format_cell (const char *text, gboolean is_name)
{
  g_autoptr (GPtrArray) one = g_ptr_array_new ();

  if (is_name && g_ascii_strcasecmp (text, "NULL") != 0
      && g_regex_match_simple ("\\A\\w+\\z", text, 0, 0))
    return g_strdup (text);
  g_ptr_array_add (one, (char *) text);
  return mr_cells_format (one);
}

char *
mr_row_set_to_text (const MrRowSet *self)
{
  guint n = g_strv_length (self->columns);
  g_autoptr (GPtrArray) cells = g_ptr_array_new_with_free_func (g_free);
  g_autofree int *widths = g_new0 (int, n + 1);
  GString *out = g_string_new (NULL);

  for (guint row = 0; row <= self->rows->len; row++)
    for (guint i = 0; i < n; i++)
      {
        char *cell = format_cell (row == 0 ? self->columns[i]
                                           : ((GPtrArray *) self->rows->pdata[row - 1])->pdata[i],
                                  row == 0);
        int width = (int) g_utf8_strlen (cell, -1);

        if (width <= MAX_PADDED)
          widths[i] = MAX (widths[i], width);
        g_ptr_array_add (cells, cell);
      }
  for (guint i = 0, column = 0; i < cells->len; i++)
    {
      int gap = widths[column] - (int) g_utf8_strlen (cells->pdata[i], -1);

      g_string_append (out, cells->pdata[i]);
      if (++column < n)
        g_string_append_printf (out, ", %*s", MAX (gap, 0), "");
      else if (i + 1 < cells->len)
        g_string_append_c (out, '\n');
      column = column < n ? column : 0;
    }
  return g_string_free (out, FALSE);
}

/* Returns: (transfer full): the cells of each line that is not blank, the names first. */
static GPtrArray *
parse_lines (const char *text, GError **error)
{
  g_auto (GStrv) lines = g_strsplit (text != NULL ? text : "", "\n", -1);
  g_autoptr (GPtrArray) rows = g_ptr_array_new_with_free_func ((GDestroyNotify) g_ptr_array_unref);

  for (guint i = 0; lines[i] != NULL; i++)
    {
      GPtrArray *cells;

      if (*g_strstrip (lines[i]) == '\0')
        continue;
      if ((cells = mr_cells_parse (lines[i], error)) == NULL)
        {
          g_prefix_error (error, _ ("Line %u: "), i + 1);
          return NULL;
        }
      g_ptr_array_add (rows, cells);
      if (cells->len != ((GPtrArray *) rows->pdata[0])->len)
        return mr_fail_null (error, MR_ERROR_SYNTAX,
                             _ ("Line %u needs a value for each column. Values: %u, columns: %u."),
                             i + 1, cells->len, ((GPtrArray *) rows->pdata[0])->len);
    }
  if (rows->len == 0 || g_ptr_array_find (rows->pdata[0], NULL, NULL))
    return mr_fail_null (error, MR_ERROR_SYNTAX, _ ("The first line must name the columns."));
  return g_steal_pointer (&rows);
}

/* Returns: (transfer full): a copy of @name, if it has that step, and that set unless negative. */
static MrMappingTest *
copy_test (MrEdit *self, const char *name, guint step, int set, GError **error)
{
  const MrMappingTest *test =
      mr_project_find (mr_edit_get_draft (self), MR_OBJECT_TEST, name, error);

  if (test == NULL)
    return NULL;
  if (step >= test->steps->len || set >= (int) ((MrTestStep *) test->steps->pdata[step])->sets->len)
    return mr_fail_null (error, MR_ERROR_NOT_FOUND, _ ("The test “%s” no longer has those rows."),
                         name);
  return mr_object_copy (test);
}

gboolean
mr_edit_set_test_rows (MrEdit *self, const char *test, guint step, guint set, const char *text,
                       GError **error)
{
  g_autoptr (GPtrArray) lines = parse_lines (text, error);
  MrMappingTest *copy = lines != NULL ? copy_test (self, test, step, (int) set, error) : NULL;
  g_autoptr (GPtrArray) names = NULL;
  MrRowSet *rows;

  if (copy == NULL)
    return FALSE;
  rows = ((MrTestStep *) copy->steps->pdata[step])->sets->pdata[set];
  names = g_ptr_array_steal_index (lines, 0);
  g_ptr_array_add (names, NULL);
  g_strfreev (rows->columns);
  rows->columns = g_strdupv ((GStrv) names->pdata);
  g_ptr_array_unref (rows->rows);
  rows->rows = g_steal_pointer (&lines);
  return mr_edit_put (self, copy, error);
}

gboolean
mr_edit_add_test_rows (MrEdit *self, const char *test, guint step, MrRowRole role,
                       const char *datastore, GError **error)
{
  const MrDatastore *table =
      mr_project_find (mr_edit_get_draft (self), MR_OBJECT_DATASTORE, datastore, error);
  MrMappingTest *copy = table != NULL ? copy_test (self, test, step, -1, error) : NULL;
  g_autoptr (GPtrArray) names = g_ptr_array_new ();

  if (copy == NULL)
    return FALSE;
  for (guint i = 0; i < table->columns->len; i++)
    g_ptr_array_add (names, ((MrColumn *) table->columns->pdata[i])->name);
  g_ptr_array_add (names, NULL);
  mr_test_step_add_set (copy->steps->pdata[step], role, table->object.name,
                        (const char *const *) names->pdata);
  return mr_edit_put (self, copy, error);
}

gboolean
mr_edit_add_test_step (MrEdit *self, const char *test, GError **error)
{
  MrMappingTest *copy = copy_test (self, test, 0, -1, error);

  if (copy == NULL)
    return FALSE;
  mr_mapping_test_add_step (copy, NULL, NULL);
  return mr_edit_put (self, copy, error);
}

gboolean
mr_edit_remove_test_part (MrEdit *self, const char *test, guint step, int set, GError **error)
{
  MrMappingTest *copy;

  g_return_val_if_fail (step > 0 || set >= 0, FALSE);

  if ((copy = copy_test (self, test, step, set, error)) == NULL)
    return FALSE;
  if (set < 0)
    g_ptr_array_remove_index (copy->steps, step);
  else
    g_ptr_array_remove_index (((MrTestStep *) copy->steps->pdata[step])->sets, (guint) set);
  return mr_edit_put (self, copy, error);
}

gboolean
mr_edit_set_test_step (MrEdit *self, const char *test, guint step, const char *property,
                       const char *value, GError **error)
{
  MrMappingTest *copy;
  MrTestStep *own;

  g_return_val_if_fail (step > 0, FALSE);

  if ((copy = copy_test (self, test, step, -1, error)) == NULL)
    return FALSE;
  own = copy->steps->pdata[step];
  mr_set_string (g_str_equal (property, "clock") ? &own->clock : &own->name, value);
  return mr_edit_put (self, copy, error);
}

gboolean
mr_edit_set_test_key (MrEdit *self, const char *test, guint step, guint set, const char *value,
                      GError **error)
{
  MrMappingTest *copy = copy_test (self, test, step, (int) set, error);
  MrRowSet *rows;

  if (copy == NULL)
    return FALSE;
  rows = ((MrTestStep *) copy->steps->pdata[step])->sets->pdata[set];
  g_strfreev (rows->key);
  rows->key = mr_name_list_parse (value != NULL ? value : "");
  return mr_edit_put (self, copy, error);
}

gboolean
mr_edit_set_test_variable (MrEdit *self, const char *test, const char *variable, const char *value,
                           GError **error)
{
  MrMappingTest *copy = copy_test (self, test, 0, -1, error);

  if (copy == NULL)
    return FALSE;
  if (value != NULL)
    g_hash_table_insert (copy->variables, g_strdup (variable), g_strdup (value));
  else
    g_hash_table_remove (copy->variables, variable);
  return mr_edit_put (self, copy, error);
}
