#include "drivers/sqlite/mr-sqlite-ddl.h"

#include "sql/mr-sql-skip.h"

#include <string.h>

static const char *
skip_blanks (const char *p)
{
  return mr_sql_skip_blanks (p, MR_COMMENTS_PLAIN);
}

static const char *
skip_token (const char *p)
{
  if (*p == '[' || *p == '"' || *p == '\'' || *p == '`')
    return mr_sql_skip_quoted (p, FALSE);
  return mr_sql_is_word_byte (*p) ? mr_sql_skip_word (p) : p + (*p != '\0');
}

/* Skips a token, or a bracket with all that it encloses. */
static const char *
skip_term (const char *p)
{
  int depth = 0;

  do
    {
      p = skip_blanks (p);
      depth += (*p == '(') - (*p == ')');
      p = skip_token (p);
    }
  while (depth > 0 && *p != '\0');
  return p;
}

/* Returns: (nullable): the place after the next @mark outside brackets. */
static const char *
find_mark (const char *p, char mark)
{
  for (p = skip_blanks (p); *p != mark; p = skip_blanks (skip_term (p)))
    if (*p == '\0' || *p == ')')
      return NULL;
  return p + 1;
}

static gboolean
ends_type (const char *p)
{
  static const char *const words[] = { "CONSTRAINT", "PRIMARY",   "NOT",     "NULL",
                                       "UNIQUE",     "CHECK",     "DEFAULT", "COLLATE",
                                       "REFERENCES", "GENERATED", "AS",      ",",
                                       ")",          "",          NULL };
  g_autofree char *word = g_ascii_strup (p, skip_token (p) - p);

  return g_strv_contains (words, word);
}

gboolean
mr_sqlite_ddl_set_type (GString *sql, guint index, const char *type)
{
  g_autofree char *spaced = g_strconcat (" ", type, NULL);
  const char *start = find_mark (sql->str, '(');
  const char *end;
  gssize offset;

  for (guint i = 0; start != NULL && i < index; i++)
    start = find_mark (start, ',');
  if (start == NULL)
    return FALSE;
  start = skip_term (start);
  end = start;
  while (!ends_type (skip_blanks (end)))
    end = skip_term (end);

  offset = start - sql->str;
  g_string_erase (sql, offset, end - start);
  if (mr_sql_is_word_byte (sql->str[offset]))
    g_string_insert_c (sql, offset, ' ');
  g_string_insert (sql, offset, spaced);
  return TRUE;
}

static gboolean
is_word (const char *p, const char *word)
{
  gsize length = strlen (word);

  return (gsize) (skip_token (p) - p) == length && g_ascii_strncasecmp (p, word, length) == 0;
}

/* Copies up to the end of an item in a list, less any last comment, ASC or DESC. */
static char *
dup_item (const char *start)
{
  const char *end = start = skip_blanks (start);

  for (const char *p = start; strchr (",);", *p) == NULL; p = skip_blanks (end))
    {
      if (p > start && (is_word (p, "ASC") || is_word (p, "DESC"))
          && memchr (",)", *skip_blanks (skip_token (p)), 2) != NULL)
        break;
      end = skip_term (p);
    }
  return g_strndup (start, end - start);
}

char *
mr_sqlite_ddl_dup_index_term (const char *sql, guint place)
{
  const char *start = find_mark (sql, '(');

  for (guint i = 0; start != NULL && i < place; i++)
    start = find_mark (start, ',');
  return dup_item (start != NULL ? start : "");
}

char *
mr_sqlite_ddl_dup_index_filter (const char *sql)
{
  for (const char *p = skip_blanks (sql); *p != '\0'; p = skip_blanks (skip_term (p)))
    if (is_word (p, "WHERE"))
      return dup_item (skip_token (p));
  return NULL;
}

static gboolean
is_quoted_name (const char *p, const char *name)
{
  const char once[] = { *p, '\0' }, twice[] = { *p, *p, '\0' };
  g_autoptr (GString) inner = NULL;

  if (strchr ("\"`[", *p) == NULL || skip_token (p) < p + 2)
    return FALSE;
  inner = g_string_new_len (p + 1, skip_token (p) - p - 2);
  if (*p != '[')
    g_string_replace (inner, twice, once, 0);
  return g_ascii_strcasecmp (inner->str, name) == 0;
}

guint
mr_sqlite_ddl_count_name (const char *sql, const char *name)
{
  guint count = 0;

  for (const char *p = skip_blanks (sql); *p != '\0'; p = skip_blanks (skip_token (p)))
    count += mr_sql_is_word_byte (*p) ? is_word (p, name) : is_quoted_name (p, name);
  return count;
}
