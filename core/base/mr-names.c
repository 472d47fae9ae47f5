#include "base/mr-names.h"

#include "base/mr-quoting.h"

#include <glib/gi18n.h>

/* Longer names are not compared for likeness, which takes quadratic time. */
#define MAX_SUGGESTED 128

static const char *
name_at (const GPtrArray *items, MrNameFunc get_name, guint index)
{
  return get_name != NULL ? get_name (items->pdata[index]) : items->pdata[index];
}

char *
mr_name_fold (const char *name)
{
  g_autofree char *valid = g_utf8_make_valid (name, -1);

  return g_utf8_casefold (valid, -1);
}

gboolean
mr_name_equal (const char *a, const char *b)
{
  g_autofree char *folded_a = NULL;
  g_autofree char *folded_b = NULL;

  for (; ((*a | *b) & 0x80) == 0; a++, b++)
    {
      if (*a != *b && g_ascii_tolower (*a) != g_ascii_tolower (*b))
        return FALSE;
      if (*a == '\0')
        return TRUE;
    }
  folded_a = mr_name_fold (a);
  folded_b = mr_name_fold (b);
  return g_str_equal (folded_a, folded_b);
}

int
mr_name_find (const GPtrArray *items, MrNameFunc get_name, const char *name)
{
  int found = MR_NAME_MISSING;

  for (guint i = 0; i < items->len; i++)
    if (g_str_equal (name_at (items, get_name, i), name))
      return (int) i;
  for (guint i = 0; i < items->len; i++)
    if (mr_name_equal (name_at (items, get_name, i), name))
      found = found == MR_NAME_MISSING ? (int) i : MR_NAME_AMBIGUOUS;
  return found;
}

/* The bytes to add, drop, change or swap with a neighbour to turn @a into @b. */
static gsize
count_edits (const char *a, const char *b)
{
  gsize length_a = strlen (a), length_b = strlen (b);
  gsize rows[3][MAX_SUGGESTED + 1] = { { 0 } };

  if (length_a > MAX_SUGGESTED || length_b > MAX_SUGGESTED)
    return G_MAXSIZE;
  for (gsize i = 0; i <= length_a; i++)
    {
      gsize *row = rows[i % 3];
      const gsize *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];

      for (gsize j = 0; j <= length_b; j++)
        {
          if (i == 0 || j == 0)
            {
              row[j] = i + j;
              continue;
            }
          row[j] = MIN (above[j], row[j - 1]) + 1;
          row[j] = MIN (row[j], above[j - 1] + (a[i - 1] != b[j - 1]));
          if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
            row[j] = MIN (row[j], two_above[j - 2] + 1);
        }
    }
  return rows[length_a % 3][length_b];
}

char *
mr_name_suggest (const GPtrArray *items, MrNameFunc get_name, const char *name)
{
  g_autofree char *wanted = mr_name_fold (name);
  gsize fewest = MIN ((strlen (wanted) + 1) / 3, 4) + 1;
  const char *nearest = NULL;

  for (guint i = 0; i < items->len; i++)
    {
      g_autofree char *candidate = mr_name_fold (name_at (items, get_name, i));
      gsize edits = count_edits (wanted, candidate);

      if (edits < fewest)
        {
          fewest = edits;
          nearest = name_at (items, get_name, i);
        }
    }
  return nearest != NULL ? g_strdup_printf (_ (" Did you mean “%s”?"), nearest) : g_strdup ("");
}

char *
mr_name_make_unique (const GPtrArray *items, MrNameFunc get_name, const char *base)
{
  g_autoptr (GHashTable) taken = NULL;

  if (mr_name_find (items, get_name, base) == MR_NAME_MISSING)
    return g_strdup (base);

  taken = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  for (guint i = 0; i < items->len; i++)
    g_hash_table_add (taken, mr_name_fold (name_at (items, get_name, i)));
  for (guint number = 2;; number++)
    {
      g_autofree char *name = g_strdup_printf ("%s_%u", base, number);
      g_autofree char *folded = mr_name_fold (name);

      if (!g_hash_table_contains (taken, folded))
        return g_steal_pointer (&name);
    }
}

/* Returns: where the text goes on after the closing quote. */
static const char *
take_quoted (const char *p, GString *name)
{
  for (p++; *p != '\0'; p++)
    {
      if (*p == '"' && *++p != '"')
        break;
      g_string_append_c (name, *p);
    }
  return p;
}

GStrv
mr_name_list_parse (const char *text)
{
  g_autoptr (GStrvBuilder) names = g_strv_builder_new ();

  for (const char *p = text != NULL ? text : ""; *p != '\0'; p += *p == ',')
    {
      g_autoptr (GString) name = g_string_new (NULL);
      g_autofree char *bare = NULL;

      while (g_ascii_isspace (*p))
        p++;
      if (*p == '"')
        p = take_quoted (p, name);
      bare = g_strndup (p, strcspn (p, ","));
      p += strlen (bare);
      g_string_append (name, g_strchomp (bare));
      if (name->len > 0)
        g_strv_builder_add (names, name->str);
    }
  return g_strv_builder_end (names);
}

char *
mr_name_list_format (const char *const *names)
{
  GString *out = g_string_new (NULL);

  for (gsize i = 0; names != NULL && names[i] != NULL; i++)
    {
      const char *name = names[i];
      gsize length = strlen (name);

      g_string_append (out, i > 0 ? "," : "");
      if (length == 0 || strpbrk (name, ",\"") != NULL || g_ascii_isspace (name[0])
          || g_ascii_isspace (name[length - 1]))
        mr_append_quoted (out, name, length, '"');
      else
        g_string_append (out, name);
    }
  return g_string_free (out, FALSE);
}

void
mr_set_string (char **place, const char *text)
{
  char *copy = g_strdup (text);

  g_free (*place);
  *place = copy;
}

char *
mr_name_squeeze (const char *name)
{
  char *squeezed = mr_name_fold (name);
  char *end = squeezed;

  for (const char *p = squeezed; *p != '\0'; p++)
    if (*p != ' ' && *p != '_')
      *end++ = *p;
  *end = '\0';
  return squeezed;
}
