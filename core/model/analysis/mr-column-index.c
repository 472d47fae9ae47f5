#include "model/analysis/mr-column-index.h"

#include "base/mr-error.h"
#include "base/mr-names.h"

struct _MrColumnIndex
{
  const GArray *columns;
  GHashTable *first; /* name -> slot + 1 */
  int *next;
};

static guint
hash_name (gconstpointer data)
{
  const char *name = data;
  g_autofree char *folded = NULL;
  guint hash = 0;

  if (!g_str_is_ascii (name))
    name = folded = mr_name_fold (name);
  for (const char *p = name; *p != '\0'; p++)
    hash = hash * 33 + (guchar) g_ascii_tolower (*p);
  return hash;
}

MrColumnIndex *
mr_column_index_new (const GArray *columns)
{
  MrColumnIndex *self = g_new0 (MrColumnIndex, 1);

  self->columns = columns;
  self->first = g_hash_table_new (hash_name, (GEqualFunc) mr_name_equal);
  self->next = g_new (int, columns->len);
  for (guint i = columns->len; i > 0; i--)
    {
      char *name = g_array_index (columns, MrScopeColumn, i - 1).name;

      self->next[i - 1] = mr_column_index_first (self, name);
      g_hash_table_insert (self->first, name, GUINT_TO_POINTER (i));
    }
  return self;
}

void
mr_column_index_free (MrColumnIndex *self)
{
  g_hash_table_unref (self->first);
  g_free (self->next);
  g_free (self);
}

int
mr_column_index_first (const MrColumnIndex *self, const char *name)
{
  return GPOINTER_TO_INT (g_hash_table_lookup (self->first, name)) - 1;
}

int
mr_column_index_next (const MrColumnIndex *self, int slot)
{
  return self->next[slot];
}

/* Returns: (nullable): a column that is among @namesakes twice, and that @qualifier would name. */
static const MrScopeColumn *
find_twin (const GArray *namesakes, const char *qualifier)
{
  for (guint i = 0; i < namesakes->len; i++)
    {
      const MrScopeColumn *a = &g_array_index (namesakes, MrScopeColumn, i);

      if (qualifier != NULL ? !mr_name_equal (qualifier, a->qualifier) : a->shadowed)
        continue;
      for (guint j = 0; j < i; j++)
        {
          const MrScopeColumn *b = &g_array_index (namesakes, MrScopeColumn, j);

          if (g_str_equal (a->qualifier, b->qualifier) && g_str_equal (a->name, b->name)
              && (qualifier != NULL || !b->shadowed))
            return a;
        }
    }
  return NULL;
}

int
mr_column_index_find (const MrColumnIndex *self, const char *qualifier, const char *name,
                      GError **error)
{
  g_autoptr (GArray) namesakes = g_array_new (FALSE, FALSE, sizeof (MrScopeColumn));
  int slot = mr_column_index_first (self, name);
  const MrScopeColumn *twin;
  int found;

  for (int i = slot; i >= 0; i = self->next[i])
    g_array_append_val (namesakes, g_array_index (self->columns, MrScopeColumn, i));

  twin = find_twin (namesakes, qualifier);
  if (twin != NULL)
    {
      mr_fail (
          error, MR_ERROR_INVALID,
          _ ("“%s.%s” is ambiguous, because “%s” reaches this component along two paths. Put an "
             "expression component on one path and use its name, or add a second source."),
          twin->qualifier, twin->name, twin->qualifier);
      return -1;
    }

  found = namesakes->len > 0 ? mr_scope_find (namesakes, qualifier, name, NULL) : -1;
  if (found < 0)
    return error != NULL ? mr_scope_find (self->columns, qualifier, name, error) : -1;
  while (found-- > 0)
    slot = self->next[slot];
  return slot;
}
