/* Finding the columns that an expression names. */
#include "base/mr-error.h"
#include "base/mr-names.h"
#include "sql/mr-parse.h"
#include "sql/mr-typing.h"

static void
clear_column (gpointer data)
{
  MrScopeColumn *column = data;

  g_free (column->qualifier);
  g_free (column->name);
}

GArray *
mr_scope_columns_new (void)
{
  GArray *columns = g_array_new (FALSE, TRUE, sizeof (MrScopeColumn));

  g_array_set_clear_func (columns, clear_column);
  return columns;
}

static gboolean
matches (const char *name, const char *typed, gboolean exactly)
{
  return name != NULL && (exactly ? g_str_equal (name, typed) : mr_name_equal (name, typed));
}

static gboolean
is_visible (const MrScopeColumn *column, const char *qualifier, gboolean exactly)
{
  return qualifier != NULL ? matches (column->qualifier, qualifier, exactly) : !column->shadowed;
}

static int
fail_missing (const GArray *columns, const char *qualifier, const char *name, GError **error)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new ();
  g_autoptr (GPtrArray) qualifiers = g_ptr_array_new ();
  g_autofree char *suggestion = NULL;

  for (guint i = 0; i < columns->len; i++)
    {
      const MrScopeColumn *column = &g_array_index (columns, MrScopeColumn, i);

      if (is_visible (column, qualifier, FALSE))
        g_ptr_array_add (names, column->name);
      if (column->qualifier != NULL)
        g_ptr_array_add (qualifiers, column->qualifier);
    }
  if (qualifier != NULL && names->len == 0)
    {
      suggestion = mr_name_suggest (qualifiers, NULL, qualifier);
      mr_fail (error, MR_ERROR_INVALID, _ ("There is no input “%s” to take column “%s” from.%s"),
               qualifier, name, suggestion);
      return -1;
    }
  suggestion = mr_name_suggest (names, NULL, name);
  if (qualifier != NULL)
    mr_fail (error, MR_ERROR_INVALID, _ ("There is no column “%s” in “%s”.%s"), name, qualifier,
             suggestion);
  else
    mr_fail (error, MR_ERROR_INVALID, _ ("There is no column “%s”.%s"), name, suggestion);
  return -1;
}

static int
fail_ambiguous (const char *name, const MrScopeColumn *a, const MrScopeColumn *b, GError **error)
{
  g_autofree char *first = mr_format_column (a->qualifier, a->name);
  g_autofree char *second = mr_format_column (b->qualifier, b->name);

  mr_fail (error, MR_ERROR_INVALID, _ ("Column “%s” is ambiguous: write %s or %s."), name, first,
           second);
  return -1;
}

/* Returns the first match or -1, and in @out_rival a second one or -1. */
static int
find (const GArray *columns, const char *qualifier, gboolean exact_qualifier, const char *name,
      gboolean exact_name, int *out_rival)
{
  int found = -1;

  *out_rival = -1;
  for (guint i = 0; i < columns->len && *out_rival < 0; i++)
    {
      const MrScopeColumn *column = &g_array_index (columns, MrScopeColumn, i);

      if (!matches (column->name, name, exact_name)
          || !is_visible (column, qualifier, exact_qualifier))
        continue;
      if (found < 0)
        found = (int) i;
      else
        *out_rival = (int) i;
    }
  return found;
}

int
mr_scope_find (const GArray *columns, const char *qualifier, const char *name, GError **error)
{
  /* From both parts spelled exactly to neither. */
  for (int loose = 0; loose < 4; loose++)
    {
      int rival;
      int found = find (columns, qualifier, !(loose & 2), name, !(loose & 1), &rival);

      if (rival >= 0)
        return fail_ambiguous (name, &g_array_index (columns, MrScopeColumn, found),
                               &g_array_index (columns, MrScopeColumn, rival), error);
      if (found >= 0)
        return found;
    }
  return fail_missing (columns, qualifier, name, error);
}
