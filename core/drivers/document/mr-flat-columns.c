#include "drivers/document/mr-flat-columns.h"

#include "base/mr-names.h"

char *
mr_shape_dup_word (const MrShape *shape, MrDocumentFormat format)
{
  const char *local = shape->step.local;
  char *word;

  if (local == NULL || *local == '\0')
    return g_strdup ("value");
  if (g_str_equal (local, MR_DOCUMENT_ITEM))
    return g_strdup ("item");
  if (format == MR_DOCUMENT_XML && g_str_equal (local, MR_DOCUMENT_XSI_TYPE))
    return g_strdup ("type");
  word = format == MR_DOCUMENT_XML ? mr_document_dup_plain_name (local) : g_strdup (local);
  for (char *p = word; *p != '\0'; p++)
    if (g_ascii_iscntrl (*p))
      *p = ' ';
  return word;
}

char *
mr_words_join (GPtrArray *words, int room)
{
  char *name;

  while ((int) strlen (name = g_strjoinv ("_", (char **) words->pdata)) > room && words->len > 2)
    {
      g_free (name);
      g_ptr_array_remove_index (words, 1);
    }
  return name;
}

static char *
dup_column_name (const MrShape *shape, const MrShape *row, MrDocumentFormat format)
{
  g_autoptr (GPtrArray) words = g_ptr_array_new_null_terminated (4, g_free, TRUE);

  do
    g_ptr_array_insert (words, 0, mr_shape_dup_word (shape, format));
  while (shape != row && (shape = shape->parent) != row);
  return mr_words_join (words, MR_WORDS_MAX_NAME);
}

const MrColumn *
mr_flat_columns_find (const MrDatastore *table, const char *path)
{
  gsize length = strcspn (path, "=");

  for (guint i = 0; table != NULL && i < table->columns->len; i++)
    {
      const MrColumn *column = table->columns->pdata[i];

      if (column->path != NULL && strncmp (column->path, path, length) == 0
          && (column->path[length] == '\0' || column->path[length] == '='))
        return column;
    }
  return NULL;
}

static gboolean
is_required (const MrShape *shape, const MrShape *row)
{
  if (shape->schema == NULL || shape->is_mixed || shape->type.kind == MR_KIND_NULL)
    return FALSE;
  for (; shape != row; shape = shape->parent)
    if (!shape->required || shape->is_nillable)
      return FALSE;
  return !row->is_nillable;
}

static MrColumn *
column_new (const MrShape *shape, const MrShape *row)
{
  MrColumn *column =
      mr_column_new (NULL, shape->is_whole ? mr_type_of (MR_KIND_JSON)
                                           : mr_value_tally_get_type (&shape->tally, shape->type));
  g_autofree char *plain = mr_shape_dup_path (shape, row);
  GString *path = g_string_new (plain);
  gboolean untyped =
      shape->type.kind == MR_KIND_NULL && shape->tally.kinds == 0 && !shape->is_whole;

  if (shape->fallback != NULL)
    mr_document_path_append_default (path, shape->fallback);
  column->path = g_string_free (path, FALSE);
  column->required = is_required (shape, row);
  column->format = g_strdup (mr_form_get_name (untyped ? MR_FORM_EMPTY : shape->form));
  return column;
}

static void
keep_outer_columns (MrDatastore *table, const MrDatastore *known)
{
  for (guint i = 0; known != NULL && i < known->columns->len; i++)
    if (mr_column_is_outer (known->columns->pdata[i]))
      g_ptr_array_add (table->columns, mr_column_copy (known->columns->pdata[i]));
}

gboolean
mr_flat_columns_add (MrDatastore *table, const MrShape *row, const GPtrArray *values,
                     MrDocumentFormat format, const MrDatastore *known, GError **error)
{
  g_autoptr (GPtrArray) named = g_ptr_array_new ();
  guint first;

  if (values->len > MR_DOCUMENT_MAX_COLUMNS - 10)
    return mr_fail (
        error, MR_ERROR_LIMIT,
        _ ("Datastore “%s” would have more than the limit of %d columns. Pick the parts "
           "that you need with --path."),
        table->object.name, MR_DOCUMENT_MAX_COLUMNS);
  keep_outer_columns (table, known);
  g_ptr_array_extend (named, table->columns, NULL, NULL);
  first = table->columns->len;
  for (guint i = 0; i < values->len; i++)
    {
      MrColumn *column = column_new (values->pdata[i], row);
      const MrColumn *old = mr_flat_columns_find (known, column->path);

      if (old != NULL)
        {
          column->name = g_strdup (old->name);
          g_ptr_array_add (named, column);
        }
      g_ptr_array_add (table->columns, column);
    }
  for (guint i = 0; i < values->len; i++)
    {
      MrColumn *column = table->columns->pdata[first + i];
      g_autofree char *name = NULL;

      if (column->name != NULL)
        continue;
      name = dup_column_name (values->pdata[i], row, format);
      column->name = mr_name_make_unique (named, mr_column_get_name, name);
      g_ptr_array_add (named, column);
    }
  return TRUE;
}

/* Returns: (nullable) */
static MrShape *
find_value (MrShape *top, MrShape *row, const MrColumn *column, MrDocumentFormat format)
{
  g_autofree char *fallback = NULL;
  g_autoptr (GArray) steps = mr_column_is_generated (column)
                                 ? NULL
                                 : mr_document_parse_column (column, format, &fallback, NULL);
  MrShape *start = mr_column_is_outer (column) ? top : row;

  return start != NULL && steps != NULL ? mr_shape_find (start, steps) : NULL;
}

static gboolean
fail_uncovered (const MrShape *shape, const MrDatastore *known, GError **error)
{
  g_autofree char *path = mr_shape_dup_path (shape, NULL);

  return mr_fail (error, MR_ERROR_REFUSED,
                  _ ("The file of datastore “%s” has data at “%s” that its rows cannot hold, and "
                     "writing it would lose that. Write another file."),
                  known->object.name, path);
}

/* Lists the values in the rows, of which JSON that no column leads into stays whole. */
static gboolean
list_held (MrShape *shape, const MrShape *row, gboolean inside, MrDocumentFormat format,
           const MrDatastore *known, GPtrArray *values, GError **error)
{
  gboolean is_list = shape->outer != NULL || (shape->repeats && shape->schema == NULL);

  if (inside && format != MR_DOCUMENT_XML
      && (is_list || (!shape->wanted && shape->children->len > 0)))
    shape->is_whole = shape->has_value = TRUE;
  else if (!shape->wanted && (inside ? is_list : shape->tally.kinds != 0))
    return fail_uncovered (shape, known, error);
  inside |= shape == row;
  if (inside && shape->has_value && (shape != row || shape->tally.kinds != 0))
    g_ptr_array_add (values, shape);
  for (guint i = 0; !shape->is_whole && i < shape->children->len; i++)
    if (((MrShape *) shape->children->pdata[i])->seen
        && !list_held (shape->children->pdata[i], row, inside, format, known, values, error))
      return FALSE;
  return TRUE;
}

MrDatastore *
mr_flat_columns_for_target (MrShape *top, MrDocumentFormat format, const MrDatastore *known,
                            GError **error)
{
  g_autoptr (MrDatastore) table = mr_object_copy (known);
  g_autoptr (GPtrArray) values = g_ptr_array_new ();
  g_autoptr (GPtrArray) covered = g_ptr_array_new ();
  MrShape *row = mr_shape_require (top, mr_document_get_row_path (known, format), NULL, NULL);

  if (row != NULL)
    row->wanted = TRUE;
  for (guint i = 0; i < known->columns->len; i++)
    {
      MrShape *value = find_value (top, row, known->columns->pdata[i], format);

      g_ptr_array_add (covered, value);
      if (value != NULL && value != row && format != MR_DOCUMENT_XML)
        value->is_whole = TRUE;
      for (MrShape *shape = value; shape != NULL; shape = shape->parent)
        shape->wanted = TRUE;
    }
  if (!list_held (top, row, FALSE, format, known, values, error))
    return NULL;
  for (guint i = 0; i < covered->len; i++)
    g_ptr_array_remove (values, covered->pdata[i]);
  if (!mr_flat_columns_add (table, row, values, format, NULL, error))
    return NULL;
  return g_steal_pointer (&table);
}

MrDatastore *
mr_flat_columns_widen (MrShape *top, MrDocumentFormat format, const MrDatastore *known)
{
  g_autoptr (MrDatastore) table = mr_object_copy (known);
  MrShape *row = mr_shape_require (top, mr_document_get_row_path (known, format), NULL, NULL);
  gboolean changed = FALSE;

  for (guint i = 0; i < table->columns->len; i++)
    {
      const MrShape *shape = find_value (top, row, table->columns->pdata[i], format);

      if (shape != NULL)
        changed |= mr_value_tally_widen (&shape->tally, shape->type, table->columns->pdata[i]);
    }
  return changed ? g_steal_pointer (&table) : NULL;
}
