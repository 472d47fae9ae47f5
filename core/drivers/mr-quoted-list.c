#include "drivers/mr-quoted-list.h"

#include "base/mr-quoting.h"
#include "model/mr-datastore.h"

static void
append_name (GString *list, const char *name)
{
  g_string_append (list, list->len > 0 ? ", " : "");
  mr_append_quoted (list, name, strlen (name), '"');
}

char *
mr_quote_names (const char *const *names)
{
  GString *list = g_string_new (NULL);

  for (; *names != NULL; names++)
    append_name (list, *names);
  return g_string_free (list, FALSE);
}

char *
mr_quote_columns (const GPtrArray *columns)
{
  GString *list = g_string_new (NULL);

  for (guint i = 0; i < columns->len; i++)
    append_name (list, mr_column_get_name (columns->pdata[i]));
  return g_string_free (list, FALSE);
}
