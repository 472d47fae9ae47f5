#include "drivers/mr-resource.h"

#include "base/mr-names.h"
#include "base/mr-quoting.h"

#include <string.h>

/* Returns: (nullable): the name in the quotes that start @text, if the end or a dot follows. */
static char *
unquote (const char *text, const char **out_end)
{
  g_autoptr (GString) name = g_string_new (NULL);
  const char *p = text + 1;

  if (*text != '"')
    return NULL;
  for (; *p != '\0' && (*p != '"' || p[1] == '"'); p += *p == '"' ? 2 : 1)
    g_string_append_c (name, *p);
  if (*p != '"' || (p[1] != '\0' && p[1] != '.') || name->len == 0)
    return NULL;
  *out_end = p + 1;
  return g_strdup (name->str);
}

char *
mr_resource_split (const char *resource, char **out_schema)
{
  const char *end = resource + strcspn (resource, ".");
  g_autofree char *first = unquote (resource, &end);
  g_autofree char *second = NULL;
  const char *rest;

  if (out_schema != NULL)
    *out_schema = NULL;
  if (first == NULL)
    first = g_strndup (resource, (gsize) (end - resource));
  if (*end == '\0')
    return g_steal_pointer (&first);
  rest = end + 1;
  if (*first == '\0' || *rest == '\0')
    return g_strdup (resource);
  if (out_schema != NULL)
    *out_schema = g_steal_pointer (&first);
  second = unquote (rest, &end);
  return second != NULL && *end == '\0' ? g_steal_pointer (&second) : g_strdup (rest);
}

static void
append_part (GString *out, const char *name)
{
  g_string_append (out, out->len > 0 ? "." : "");
  if (*name == '"' || strchr (name, '.') != NULL)
    mr_append_quoted (out, name, strlen (name), '"');
  else
    g_string_append (out, name);
}

char *
mr_resource_join (const char *schema, const char *table)
{
  GString *resource = g_string_new (NULL);

  if (schema != NULL)
    append_part (resource, schema);
  append_part (resource, table);
  return g_string_free (resource, FALSE);
}

char *
mr_resource_quote (const MrDialect *dialect, const char *resource)
{
  g_autofree char *schema = NULL;
  g_autofree char *table = mr_resource_split (resource, &schema);
  GString *sql = g_string_new (NULL);

  if (schema != NULL)
    {
      mr_dialect_append_name (dialect, schema, sql);
      g_string_append_c (sql, '.');
    }
  mr_dialect_append_name (dialect, table, sql);
  return g_string_free (sql, FALSE);
}

gboolean
mr_resource_matches (const char *pattern, const char *schema, gboolean is_default,
                     const char *table)
{
  g_autofree char *schemas = NULL;
  g_autofree char *tables = pattern != NULL ? mr_resource_split (pattern, &schemas) : NULL;

  return pattern == NULL
         || ((schemas != NULL ? schema != NULL && mr_pattern_matches (schemas, schema) : is_default)
             && mr_pattern_matches (tables, table));
}

gboolean
mr_pattern_matches (const char *pattern, const char *name)
{
  g_autofree char *folded_name = mr_name_fold (name);
  g_autofree char *folded_pattern = mr_name_fold (pattern);

  return g_pattern_match_simple (folded_pattern, folded_name);
}
