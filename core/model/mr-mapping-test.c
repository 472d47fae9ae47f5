#include "model/mr-mapping-test.h"

#include "base/mr-error.h"
#include "base/mr-names.h"

#define ESCAPED "\n\r\t"
#define ESCAPES "nrt"

const MrPropertySpec mr_mapping_test_specs[] = {
  { .name = "mapping",
    .kind = MR_PROPERTY_MAPPING,
    .title = N_ ("Mapping"),
    .help = N_ ("The mapping that is tested.") },
  { .name = "clock",
    .fallback = "2000-01-01 00:00:00",
    .title = N_ ("Clock"),
    .help = N_ ("What now() is at the first load, such as 2031-04-02 08:00.") },
  { .name = "strategies",
    .kind = MR_PROPERTY_NAMES,
    .title = N_ ("Strategies"),
    .help = N_ ("The strategies under which it is run. Unset, all that the mapping can have.") },
  MR_DESCRIPTION_SPEC,
  { 0 },
};

const char *
mr_row_role_get_name (MrRowRole role)
{
  static const char *const names[] = { "given", "insert", "update", "delete", "expect", "rejects" };

  return names[role];
}

static void
set_free (gpointer data)
{
  MrRowSet *self = data;

  g_free (self->datastore);
  g_free (self->input);
  g_strfreev (self->columns);
  g_strfreev (self->key);
  g_ptr_array_unref (self->rows);
  g_free (self);
}

static void
step_free (gpointer data)
{
  MrTestStep *self = data;

  g_free (self->name);
  g_free (self->clock);
  g_ptr_array_unref (self->sets);
  g_free (self);
}

MrTestStep *
mr_mapping_test_add_step (MrMappingTest *self, const char *name, const char *clock)
{
  MrTestStep *step = g_new (MrTestStep, 1);

  *step =
      (MrTestStep){ g_strdup (name), g_strdup (clock), g_ptr_array_new_with_free_func (set_free) };
  g_ptr_array_add (self->steps, step);
  return step;
}

MrRowSet *
mr_test_step_add_set (MrTestStep *self, MrRowRole role, const char *datastore,
                      const char *const *columns)
{
  MrRowSet *set = g_new (MrRowSet, 1);

  *set = (MrRowSet){
    .role = role,
    .datastore = g_strdup (datastore),
    .columns = columns != NULL ? g_strdupv ((GStrv) columns) : g_new0 (char *, 1),
    .key = g_new0 (char *, 1),
    .rows = g_ptr_array_new_with_free_func ((GDestroyNotify) g_ptr_array_unref),
  };
  g_ptr_array_add (self->sets, set);
  return set;
}

void
mr_mapping_test_init (MrMappingTest *self)
{
  self->variables = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  self->steps = g_ptr_array_new_with_free_func (step_free);
  mr_mapping_test_add_step (self, NULL, NULL);
}

static gpointer
copy_text (gconstpointer text, gpointer data)
{
  return g_strdup (text);
}

static void
copy_set (const MrRowSet *set, MrTestStep *step)
{
  MrRowSet *copy =
      mr_test_step_add_set (step, set->role, set->datastore, (const char *const *) set->columns);

  copy->input = g_strdup (set->input);
  g_strfreev (copy->key);
  copy->key = g_strdupv (set->key);
  for (guint i = 0; i < set->rows->len; i++)
    g_ptr_array_add (copy->rows, g_ptr_array_copy (set->rows->pdata[i], copy_text, NULL));
}

void
mr_mapping_test_copy_into (const MrMappingTest *self, MrMappingTest *copy)
{
  GHashTableIter iter;
  gpointer name, text;

  for (g_hash_table_iter_init (&iter, self->variables);
       g_hash_table_iter_next (&iter, &name, &text);)
    g_hash_table_insert (copy->variables, g_strdup (name), g_strdup (text));
  g_ptr_array_set_size (copy->steps, 0);
  for (guint s = 0; s < self->steps->len; s++)
    {
      const MrTestStep *step = self->steps->pdata[s];
      MrTestStep *own = mr_mapping_test_add_step (copy, step->name, step->clock);

      for (guint i = 0; i < step->sets->len; i++)
        copy_set (step->sets->pdata[i], own);
    }
}

void
mr_mapping_test_clear (MrMappingTest *self)
{
  g_hash_table_unref (self->variables);
  g_ptr_array_unref (self->steps);
}

GPtrArray *
mr_mapping_test_list_sets (const MrMappingTest *self)
{
  GPtrArray *sets = g_ptr_array_new ();

  for (guint i = 0; i < self->steps->len; i++)
    g_ptr_array_extend (sets, ((MrTestStep *) self->steps->pdata[i])->sets, NULL, NULL);
  return sets;
}

GPtrArray *
mr_project_list_tests (const MrProject *project, const char *name)
{
  const GPtrArray *all = mr_project_list (project, MR_OBJECT_TEST);
  GPtrArray *tests = g_ptr_array_new ();

  for (guint i = 0; i < all->len; i++)
    {
      const char *mapping = mr_object_get (all->pdata[i], "mapping");

      if (mapping != NULL && mr_name_equal (mapping, name))
        g_ptr_array_add (tests, all->pdata[i]);
    }
  return tests;
}

static gboolean
is_bare (const char *cell)
{
  const char *digits = cell + (*cell == '-');

  return g_str_equal (cell, "true") || g_str_equal (cell, "false")
         || (g_ascii_isdigit (*digits) && digits[strspn (digits, "0123456789.")] == '\0');
}

static void
append_quoted (GString *line, const char *cell)
{
  gboolean escapes = strpbrk (cell, ESCAPED) != NULL;

  g_string_append (line, escapes ? "E'" : "'");
  for (const char *p = cell; *p != '\0'; p++)
    {
      const char *special = strchr (ESCAPED, *p);

      if (special != NULL || (escapes && *p == '\\'))
        g_string_append_c (line, '\\');
      else if (*p == '\'')
        g_string_append_c (line, '\'');
      g_string_append_c (line,
                         special != NULL ? ESCAPES[strcspn (ESCAPED, (char[]){ *p, 0 })] : *p);
    }
  g_string_append_c (line, '\'');
}

char *
mr_cells_format (const GPtrArray *cells)
{
  GString *line = g_string_new (NULL);

  for (guint i = 0; i < cells->len; i++)
    {
      const char *cell = cells->pdata[i];

      g_string_append (line, i > 0 ? ", " : "");
      if (cell == NULL || is_bare (cell))
        g_string_append (line, cell != NULL ? cell : "NULL");
      else
        append_quoted (line, cell);
    }
  return g_string_free (line, FALSE);
}

/* Returns: (nullable): what follows the closing quote. */
static const char *
read_quoted (const char *p, gboolean escapes, GString *cell)
{
  for (; *p != '\0'; p++)
    {
      gsize special = G_MAXSIZE;

      if (*p == '\'' && *++p != '\'')
        return p;
      if (escapes && *p == '\\' && p[1] != '\0')
        special = strcspn (ESCAPES, (char[]){ *++p, 0 });
      g_string_append_c (cell, special < strlen (ESCAPED) ? ESCAPED[special] : *p);
    }
  return NULL;
}

static const char *
skip_space (const char *p)
{
  return p + strspn (p, " " ESCAPED);
}

GPtrArray *
mr_cells_parse (const char *text, GError **error)
{
  g_autoptr (GPtrArray) cells = g_ptr_array_new_with_free_func (g_free);

  for (const char *p = skip_space (text);; p = skip_space (p + 1))
    {
      gboolean escapes = g_str_has_prefix (p, "E'");
      gboolean quoted = escapes || *p == '\'';
      g_autoptr (GString) cell = g_string_new_len (p, quoted ? 0 : (gssize) strcspn (p, ",'"));

      p = quoted ? read_quoted (p + 1 + escapes, escapes, cell) : p + cell->len;
      if (p != NULL)
        p = skip_space (p);
      if (p == NULL || (*p != ',' && *p != '\0') || (!quoted && *g_strchomp (cell->str) == '\0'))
        return mr_fail_null (error, MR_ERROR_SYNTAX,
                             _ ("Cannot read value %u of the row. Write NULL, a number, or text in "
                                "single quotes, with commas between them."),
                             cells->len + 1);
      g_ptr_array_add (cells, quoted || g_ascii_strcasecmp (cell->str, "NULL") != 0
                                  ? g_strdup (cell->str)
                                  : NULL);
      if (*p == '\0')
        return g_steal_pointer (&cells);
    }
}
